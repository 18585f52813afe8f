/** SQLite. It uses only the SPI. */
@NullMarked
package dev.pawl.connectors.sqlite;

import org.jspecify.annotations.NullMarked;
