/** One dispatch of a session, and its rejects. Batch and real-time sessions both build on it. */
@NullMarked
package dev.pawl.session.attempt;

import org.jspecify.annotations.NullMarked;
