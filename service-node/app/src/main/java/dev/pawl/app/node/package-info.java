/** Wires a node together, and runs it or a ZooKeeper server. */
@NullMarked
package dev.pawl.app.node;

import org.jspecify.annotations.NullMarked;
