/**
 * The Java client of a Pawl cluster. It alone makes request ids, retries and waits. It knows the public API and nothing
 * of the node.
 */
@NullMarked
package dev.pawl.client;

import org.jspecify.annotations.NullMarked;
