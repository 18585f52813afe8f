package dev.pawl.session.database;

import dev.pawl.session.rows.BadValue;
import dev.pawl.session.rows.Column;
import dev.pawl.session.rows.DataType;
import dev.pawl.session.rows.ValueRule;
import java.sql.Connection;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.sql.Savepoint;
import java.sql.Types;

/** Oracle, whose driver has type codes of its own, and whose DATE has a time of day. */
final class OracleDialect extends Dialect {
    private static final int TIMESTAMP_WITH_ZONE = -101;
    private static final int TIMESTAMP_WITH_LOCAL_ZONE = -102;
    private static final int BINARY_FLOAT = 100;
    private static final int BINARY_DOUBLE = 101;
    private static final int FLOATING_SCALE = -127;
    private static final int KEPT_DIGITS = 38;
    private static final int DEADLOCK = 60;
    private static final int VALUE_TOO_LARGE = 12_899;

    @Override
    boolean isTransient(SQLException e) {
        return super.isTransient(e) || e.getErrorCode() == DEADLOCK;
    }

    @Override
    public boolean isAboutData(SQLException e) {
        boolean raisedByTrigger = e.getErrorCode() >= 20_000 && e.getErrorCode() <= 20_999;
        return super.isAboutData(e) || e.getErrorCode() == VALUE_TOO_LARGE || raisedByTrigger;
    }

    @Override
    public String typeName(DataType type) {
        return switch (type.kind()) {
            case BOOLEAN -> "number(1)";
            case INTEGER -> "number(19)";
            case DECIMAL -> type.precision() == 0 ? "number" : type.toString();
            case REAL -> "binary_float";
            case DOUBLE -> "binary_double";
            case TIME -> "varchar2(15)";
            case TEXT -> type.precision() == 0 ? "clob" : "varchar2(" + type.precision() + " char)";
            case DATE, TIMESTAMP, TIMESTAMPTZ, BINARY -> super.typeName(type);
        };
    }

    @Override
    ValueRule rule(TableColumn column, int size, int scale) {
        if (!column.typeOr(DataType.TEXT).isBytes()) {
            return scale == FLOATING_SCALE || size == 0 ? OracleDialect::checkDigits : super.rule(column, size, scale);
        }
        return (values, row) -> {
            if (values.length(row) == 0) {
                throw new BadValue("is empty, which Oracle would store as NULL; if that is meant, write nullif("
                        + column.name() + ", '') in the mapping");
            }
        };
    }

    private static void checkDigits(Column values, int row) {
        if (values.type().kind() == DataType.Kind.DECIMAL
                && values.decimal(row).stripTrailingZeros().precision() > KEPT_DIGITS) {
            throw new BadValue("has more than the " + KEPT_DIGITS + " digits that Oracle keeps; round it first");
        }
    }

    /** It has no such statement: savepoints end with their transaction. */
    @Override
    public void release(Connection connection, Savepoint savepoint) {}

    @Override
    DataType type(ResultSetMetaData described, int column, String nativeType) throws SQLException {
        return switch (described.getColumnType(column)) {
            case TIMESTAMP_WITH_ZONE, TIMESTAMP_WITH_LOCAL_ZONE ->
                DataType.TIMESTAMPTZ.withFraction(described.getScale(column));
            case BINARY_FLOAT -> DataType.REAL;
            case BINARY_DOUBLE -> DataType.DOUBLE;
            case Types.DATE -> DataType.TIMESTAMP.withFraction(0);
            default -> super.type(described, column, nativeType);
        };
    }
}
