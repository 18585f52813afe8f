/** Text files with fields of fixed widths. It uses only the SPI. */
@NullMarked
package dev.pawl.connectors.fixed;

import org.jspecify.annotations.NullMarked;
