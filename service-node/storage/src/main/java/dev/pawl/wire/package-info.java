/** The messages between master, worker and runner, and the journal's records. Generated, and used as they are. */
package dev.pawl.wire;
