/**
 * The state that a target commits with its rows, and the fence around it. Real-time sessions and loads to queues use
 * it.
 */
@NullMarked
package dev.pawl.session.state;

import org.jspecify.annotations.NullMarked;
