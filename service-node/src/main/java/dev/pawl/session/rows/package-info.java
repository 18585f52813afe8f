/**
 * Rows in memory: batches of typed columns, and their exact conversion to and from text. Nothing here rounds, cuts or
 * guesses; a value that does not fit is a {@link dev.pawl.session.rows.BadValue}. It knows no file and no database.
 */
@NullMarked
package dev.pawl.session.rows;

import org.jspecify.annotations.NullMarked;
