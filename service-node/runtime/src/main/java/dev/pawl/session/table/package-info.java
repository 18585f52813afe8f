/** Fits rows to a table and writes them in a transaction, which others commit. */
@NullMarked
package dev.pawl.session.table;

import org.jspecify.annotations.NullMarked;
