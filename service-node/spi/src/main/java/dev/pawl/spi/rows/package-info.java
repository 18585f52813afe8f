/** Types, columns and batches, and values as text. It knows no file and no database. */
@NullMarked
package dev.pawl.spi.rows;

import org.jspecify.annotations.NullMarked;
