/** Settings, the wiring of a node, and the commands that need the node's code. Nothing else knows of this package. */
@NullMarked
package dev.pawl.app;

import org.jspecify.annotations.NullMarked;
