/** SQL Server, through a driver that the user supplies. It uses only the SPI. */
@NullMarked
package dev.pawl.connectors.sqlserver;

import org.jspecify.annotations.NullMarked;
