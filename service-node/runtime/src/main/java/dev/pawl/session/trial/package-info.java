/**
 * Runs a mapping on the rows of a test, and says how the result differs from what is expected. It opens no connection.
 */
@NullMarked
package dev.pawl.session.trial;

import org.jspecify.annotations.NullMarked;
