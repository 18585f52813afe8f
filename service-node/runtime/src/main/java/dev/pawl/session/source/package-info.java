/**
 * Reads files and queries into batches. Text files are read here and not by DuckDB, so that no type is guessed, no
 * value is rounded, and each bad row has its line.
 */
@NullMarked
package dev.pawl.session.source;

import org.jspecify.annotations.NullMarked;
