/** Whole clusters of real processes, killed, frozen and cut off. */
package dev.pawl.failover;
