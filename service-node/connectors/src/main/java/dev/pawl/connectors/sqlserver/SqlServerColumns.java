package dev.pawl.connectors.sqlserver;

import dev.pawl.spi.database.Dialect;
import dev.pawl.spi.database.Equality;
import dev.pawl.spi.database.TableColumn;
import dev.pawl.spi.database.TableName;
import dev.pawl.spi.database.ValueRules;
import dev.pawl.spi.rows.BadValue;
import dev.pawl.spi.rows.Column;
import dev.pawl.spi.rows.DataType;
import dev.pawl.spi.rows.Moments;
import dev.pawl.spi.rows.ValueRule;
import java.nio.charset.Charset;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.LongPredicate;
import org.jspecify.annotations.Nullable;

/** What SQL Server's columns would change in silence, and what its catalog says of a table. */
final class SqlServerColumns {
    private static final int UTF_8 = 65_001;
    private static final int DOS_LATIN = 850;
    private static final int FIRST_DATETIME_YEAR = 1753;

    /** A datetime counts in three-hundredths of a second, which it shows as milliseconds that end in 0, 3 or 7. */
    private static final Set<Long> DATETIME_ENDINGS = Set.of(0L, 3000L, 7000L);

    private static final String COLUMNS = """
            SELECT name, collation_name, CAST(COLLATIONPROPERTY(collation_name, 'CodePage') AS int),
              COLUMNPROPERTY(object_id, name, 'GeneratedAlwaysType')
            FROM %ssys.columns WHERE object_id = OBJECT_ID(?)""";

    /** The rule of a char or varchar column, which has only the characters of its collation's code page. */
    record Narrow(String collation, ValueRule encodable) implements ValueRule {
        @Override
        public void check(Column values, int row) {
            encodable.check(values, row);
        }
    }

    private SqlServerColumns() {}

    /** Empty where the column is like any database's. */
    static Optional<ValueRule> rule(String nativeType, DataType type) {
        if (nativeType.equals("datetime")) {
            return Optional.of(ValueRules.both(
                    ValueRules.yearsFrom(FIRST_DATETIME_YEAR), keeping(SqlServerColumns::isDatetime, nativeType)));
        }
        if (nativeType.equals("smalldatetime")) {
            return Optional.of(ValueRules.both(
                    ValueRules.yearsFrom(1900),
                    keeping(micros -> micros % (60 * Moments.MICROS_PER_SECOND) == 0, nativeType)));
        }
        return switch (type.kind()) {
            case DATE, TIMESTAMP, TIMESTAMPTZ -> Optional.of(ValueRules.yearsFrom(1));
            case TIME -> Optional.of(SqlServerColumns::checkTime);
            case REAL, DOUBLE -> Optional.of(SqlServerColumns::checkFloating);
            case BOOLEAN, INTEGER, DECIMAL, TEXT, BINARY -> Optional.empty();
        };
    }

    static boolean isDatetime(long micros) {
        return DATETIME_ENDINGS.contains(Math.floorMod(micros, 10_000L));
    }

    /** Adds what only the server's catalog knows. */
    static List<TableColumn> complete(Connection connection, Dialect dialect, TableName table, List<TableColumn> given)
            throws SQLException {
        Map<String, TableColumn> columns = new LinkedHashMap<>();
        given.forEach(column -> columns.put(column.name(), column));
        String database = table.catalog() == null ? "" : dialect.quote(table.catalog()) + ".";
        try (PreparedStatement statement = connection.prepareStatement(COLUMNS.formatted(database))) {
            statement.setString(1, table.sql(dialect));
            try (ResultSet row = statement.executeQuery()) {
                while (row.next()) {
                    TableColumn column = columns.get(row.getString(1));
                    if (column != null) {
                        columns.put(
                                column.name(), complete(column, row.getString(2), row.getInt(3), row.getInt(4) > 0));
                    }
                }
            }
        }
        return List.copyOf(columns.values());
    }

    /** @param period it is one of a temporal table's, which the server fills */
    private static TableColumn complete(TableColumn column, @Nullable String collation, int codePage, boolean period) {
        boolean computed = column.computed() || period || column.nativeType().equals("timestamp");
        if (collation == null) {
            return column.with(computed, column.rule(), column.equality());
        }
        ValueRule rule = column.rule();
        if (Set.of("char", "varchar", "text").contains(column.nativeType())) {
            rule = new Narrow(
                    collation,
                    codePage == UTF_8
                            ? ValueRule.NONE
                            : ValueRules.encodable(
                                    Charset.forName((codePage == DOS_LATIN ? "IBM" : "windows-") + codePage),
                                    "make the column an nvarchar"));
        }
        // Every collation ignores blanks at the end, also in a varchar.
        return column.with(computed, rule, collation.contains("_CI") ? Equality.FOLDED : Equality.PADDED);
    }

    private static ValueRule keeping(LongPredicate kept, String nativeType) {
        return (values, row) -> {
            if (!kept.test(values.number(row))) {
                throw new BadValue("would be rounded by a " + nativeType
                        + "; cut it with date_trunc in the mapping, or make the column a datetime2");
            }
        };
    }

    private static void checkTime(Column values, int row) {
        if (values.number(row) >= Moments.MICROS_PER_DAY) {
            throw new BadValue("is the end of a day, which SQL Server's time lacks");
        }
    }

    /** The server takes any other for an error in the protocol, and names no row. */
    private static void checkFloating(Column values, int row) {
        double size = Math.abs(values.floating(row));
        double least = values.type().kind() == DataType.Kind.REAL ? Float.MIN_NORMAL : Double.MIN_NORMAL;
        if (!Double.isFinite(size) || (size > 0 && size < least)) {
            throw new BadValue("is out of the range of SQL Server's floating-point numbers");
        }
    }
}
