package dev.pawl.connectors.mariadb;

import dev.pawl.spi.database.Query;
import dev.pawl.spi.database.ZonedColumns;
import dev.pawl.spi.rows.Value;
import dev.pawl.spi.rows.ValueType;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;

/**
 * MariaDB takes only clock times. A TIMESTAMP is compared with one in the connection's zone, which is UTC, and a
 * DATETIME as it stands, which is in the session's.
 */
final class MariaDbParameters {
    private static final String COLUMNS = "SELECT table_name, column_name, data_type = 'timestamp'"
            + " FROM information_schema.columns WHERE data_type IN ('timestamp', 'datetime', 'date')"
            + " AND (table_schema = DATABASE() OR INSTR(REPLACE(?, '`', ''), LOWER(CONCAT(table_schema, '.'))) > 0)";

    private MariaDbParameters() {}

    static Query adapt(Connection connection, Query query) throws SQLException {
        ZonedColumns columns = query.dependsOnZone() ? new ZonedColumns(connection, COLUMNS, query) : null;
        List<Value> values = new ArrayList<>();
        for (Value value : query.values()) {
            if (value.isNull() || value.type() != ValueType.TIMESTAMP) {
                values.add(value);
                continue;
            }
            boolean instants =
                    columns == null || columns.meetsInstants(values.size()).orElse(value.hasOffset());
            ZoneId clock = instants ? ZoneOffset.UTC : query.zone();
            values.add(
                    instants || value.hasOffset()
                            ? Value.of(value.asMoment(query.zone())
                                    .atZoneSameInstant(clock)
                                    .toLocalDateTime())
                            : value);
        }
        return new Query(query.pieces(), values, query.zone());
    }
}
