/** The monitor in a real browser, on clusters of real nodes. */
package dev.pawl.monitor;
