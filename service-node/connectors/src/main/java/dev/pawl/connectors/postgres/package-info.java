/** PostgreSQL: its types, COPY, and its changes through logical replication. It uses only the SPI. */
@NullMarked
package dev.pawl.connectors.postgres;

import org.jspecify.annotations.NullMarked;
