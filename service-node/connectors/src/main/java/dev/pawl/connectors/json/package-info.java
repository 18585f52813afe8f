/** JSON and JSON Lines files. It uses only the SPI. */
@NullMarked
package dev.pawl.connectors.json;

import org.jspecify.annotations.NullMarked;
