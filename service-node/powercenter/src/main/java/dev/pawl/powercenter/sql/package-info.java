/** Turns PowerCenter's expressions into DuckDB's SQL. It knows no mapping. */
@NullMarked
package dev.pawl.powercenter.sql;

import org.jspecify.annotations.NullMarked;
