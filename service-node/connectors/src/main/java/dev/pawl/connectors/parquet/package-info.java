/** Parquet files. It uses only the SPI. */
@NullMarked
package dev.pawl.connectors.parquet;

import org.jspecify.annotations.NullMarked;
