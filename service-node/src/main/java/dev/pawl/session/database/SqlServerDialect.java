package dev.pawl.session.database;

import dev.pawl.session.rows.DataType;
import java.sql.Connection;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.sql.Savepoint;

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
