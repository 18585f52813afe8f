/**
 * The loop around the engine: takeover, commit, placement, timers and the liveness of workers. It holds no rule about
 * workflows, and knows nothing of how a call arrived or who may make it.
 */
package dev.pawl.master;
