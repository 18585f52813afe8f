package dev.pawl.session.database;

import dev.pawl.session.rows.BadValue;
import dev.pawl.session.rows.DataType;
import dev.pawl.session.rows.Moments;
import dev.pawl.session.rows.ValueRule;
import java.sql.Connection;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.sql.Savepoint;
import java.util.Set;
import java.util.function.LongPredicate;

/** Microsoft SQL Server. */
final class SqlServerDialect extends Dialect {
    private static final int DATETIMEOFFSET = -155;

    @Override
    public String typeName(DataType type) {
        return switch (type.kind()) {
            case BOOLEAN -> "bit";
            case TIMESTAMP -> "datetime2(" + type.scale() + ")";
            case TIMESTAMPTZ -> "datetimeoffset(" + type.scale() + ")";
            case TEXT ->
                "nvarchar(" + (type.precision() == 0 || type.precision() > 4000 ? "max" : type.precision()) + ")";
            case BINARY -> "varbinary(max)";
            case INTEGER, DECIMAL, REAL, DOUBLE, DATE, TIME -> super.typeName(type);
        };
    }

    /** A datetime counts in three-hundredths of a second, which it shows as milliseconds that end in 0, 3 or 7. */
    @Override
    ValueRule rule(TableColumn column, int size, int scale) {
        return switch (column.nativeType()) {
            case "datetime" ->
                keeping(micros -> Set.of(0L, 3000L, 7000L).contains(Math.floorMod(micros, 10_000L)), column);
            case "smalldatetime" -> keeping(micros -> micros % (60 * Moments.MICROS_PER_SECOND) == 0, column);
            default -> super.rule(column, size, scale);
        };
    }

    private static ValueRule keeping(LongPredicate kept, TableColumn column) {
        return (values, row) -> {
            if (!kept.test(values.number(row))) {
                throw new BadValue("would be rounded by a " + column.nativeType()
                        + "; cut it with date_trunc in the mapping, or make the column a datetime2");
            }
        };
    }

    @Override
    String firstRows(String table, long rows) {
        return "SELECT TOP " + rows + " 1 AS one FROM " + table;
    }

    /** It has no such statement: savepoints end with their transaction. */
    @Override
    public void release(Connection connection, Savepoint savepoint) {}

    @Override
    DataType type(ResultSetMetaData described, int column, String nativeType) throws SQLException {
        return described.getColumnType(column) == DATETIMEOFFSET
                ? DataType.TIMESTAMPTZ.withFraction(described.getScale(column))
                : super.type(described, column, nativeType);
    }
}
