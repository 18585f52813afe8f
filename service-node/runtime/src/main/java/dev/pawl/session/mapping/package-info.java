/**
 * Runs a session's SQL in DuckDB, which sees the declared sources and nothing else. Rows go in and out as Arrow.
 */
@NullMarked
package dev.pawl.session.mapping;

import org.jspecify.annotations.NullMarked;
