/** Many workflows together, on real processes: loops, calls, pools, backfills, versions and tests. */
package dev.pawl.estate;
