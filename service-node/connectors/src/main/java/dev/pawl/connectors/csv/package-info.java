/** Delimited text files. It uses only the SPI. */
@NullMarked
package dev.pawl.connectors.csv;

import org.jspecify.annotations.NullMarked;
