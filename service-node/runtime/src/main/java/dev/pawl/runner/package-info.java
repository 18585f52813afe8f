/**
 * The child JVM in which a worker's sessions run, so that a native crash or an out-of-memory costs one task and never
 * the node.
 */
@NullMarked
package dev.pawl.runner;

import org.jspecify.annotations.NullMarked;
