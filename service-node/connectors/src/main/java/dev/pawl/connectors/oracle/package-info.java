/** Oracle, through a driver that the user supplies. It uses only the SPI. */
@NullMarked
package dev.pawl.connectors.oracle;

import org.jspecify.annotations.NullMarked;
