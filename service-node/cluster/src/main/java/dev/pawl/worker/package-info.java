/**
 * Runs the attempts that the master dispatches, as children of this node, and sees to it that none outlives the node or
 * its lease. It decides nothing about workflows, and knows a session only as work for a runner. Linux only.
 */
package dev.pawl.worker;
