/**
 * Databases over JDBC. Whatever differs between them is in a {@link dev.pawl.session.database.Dialect}. It knows no
 * checkpoint and no spool.
 */
@NullMarked
package dev.pawl.session.database;

import org.jspecify.annotations.NullMarked;
