package dev.pawl.connectors.sqlite;

import dev.pawl.spi.database.Dialect;
import dev.pawl.spi.database.Query;
import dev.pawl.spi.database.ZonedColumns;
import dev.pawl.spi.rows.ExpressionException;
import dev.pawl.spi.rows.Value;
import dev.pawl.spi.rows.ValueType;
import java.math.BigDecimal;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import org.sqlite.Collation;

/**
 * SQLite compares times as text, where a T, a trailing zero or another offset changes the order. So a timestamp brings
 * a collation that goes by the time itself.
 */
final class SqliteParameters {
    private static final String ZONED_COLUMNS = "SELECT t.name, c.name, c.type LIKE '%tz%' OR c.type LIKE '%with time%'"
            + " FROM (SELECT name FROM sqlite_master WHERE type IN ('table', 'view') AND instr(?, lower(name))) t,"
            + " pragma_table_info(t.name) c WHERE c.type LIKE '%date%' OR c.type LIKE '%timestamp%'";
    /** A double holds every whole number of up to this many bits. */
    private static final int EXACT_BITS = 53;

    private SqliteParameters() {}

    static Query adapt(Connection connection, Query query) throws SQLException {
        ZonedColumns columns = query.dependsOnZone() ? new ZonedColumns(connection, ZONED_COLUMNS, query) : null;
        List<String> pieces = new ArrayList<>(query.pieces());
        List<Value> values = new ArrayList<>(query.values());
        for (int position = 0; position < values.size(); position++) {
            Value value = values.get(position);
            if (!value.isNull() && value.type() == ValueType.DECIMAL && isLargeInteger(value.asNumber())) {
                values.set(position, value.to(ValueType.INTEGER));
            } else if (!value.isNull() && value.type() == ValueType.TIMESTAMP) {
                // Text with no offset in a column of instants is in UTC, as CURRENT_TIMESTAMP writes it.
                boolean instants =
                        columns != null && columns.meetsInstants(position).orElse(false);
                if (instants) {
                    values.set(position, Value.of(value.asMoment(query.zone())));
                }
                String collation = collation(connection, instants ? ZoneOffset.UTC : query.zone());
                pieces.set(position + 1, " COLLATE \"" + collation + "\"" + pieces.get(position + 1));
            }
        }
        return new Query(pieces, values, query.zone());
    }

    private static boolean isLargeInteger(BigDecimal number) {
        int bits = number.toBigInteger().bitLength();
        return number.stripTrailingZeros().scale() <= 0 && bits > EXACT_BITS && bits < Long.SIZE;
    }

    private static String collation(Connection connection, ZoneId zone) throws SQLException {
        String name = "time in " + zone.getId();
        if (Dialect.ask(connection, "SELECT name FROM pragma_collation_list WHERE name = ?", name)
                .isEmpty()) {
            Collation.create(connection, name, new ByTime(zone));
        }
        return name;
    }

    private static final class ByTime extends Collation {
        private final ZoneId zone;

        ByTime(ZoneId zone) {
            this.zone = zone;
        }

        @Override
        protected int xCompare(String left, String right) {
            try {
                return Integer.signum(
                        ValueType.TIMESTAMP.parse(left).compareTime(ValueType.TIMESTAMP.parse(right), zone));
            } catch (ExpressionException notATime) {
                return left.compareTo(right);
            }
        }
    }
}
