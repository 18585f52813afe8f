/** MariaDB and MySQL: their types, LOAD DATA, and their changes from the binary log. It uses only the SPI. */
@NullMarked
package dev.pawl.connectors.mariadb;

import org.jspecify.annotations.NullMarked;
