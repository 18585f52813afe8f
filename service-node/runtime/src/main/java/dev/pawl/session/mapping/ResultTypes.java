package dev.pawl.session.mapping;

import dev.pawl.spi.rows.DataType;
import dev.pawl.spi.rows.Field;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.StringJoiner;

/** The types of a DuckDB result's columns, as Pawl holds them. */
final class ResultTypes {
    /** The types that Arrow carries as Pawl holds them. Others are cast. */
    private static final Set<String> PLAIN_TYPES = Set.of(
            "BOOLEAN",
            "SMALLINT",
            "INTEGER",
            "BIGINT",
            "DOUBLE",
            "DATE",
            "TIME",
            "TIMESTAMP",
            "VARCHAR",
            "BLOB",
            "TIMESTAMP WITH TIME ZONE",
            "REAL");

    private static final Map<String, String> CASTS = Map.of(
            "FLOAT", "REAL",
            "TINYINT", "SMALLINT",
            "UTINYINT", "SMALLINT",
            "USMALLINT", "INTEGER",
            "UINTEGER", "BIGINT",
            "UBIGINT", "DECIMAL(20,0)",
            "HUGEINT", "DECIMAL(38,0)",
            "TIMESTAMP_S", "TIMESTAMP",
            "TIMESTAMP_MS", "TIMESTAMP");

    private ResultTypes() {}

    static List<Field> fields(ResultSetMetaData columns) throws SQLException {
        List<Field> fields = new ArrayList<>();
        for (int column = 1; column <= columns.getColumnCount(); column++) {
            String type = plainType(columns.getColumnTypeName(column));
            fields.add(new Field(
                    columns.getColumnLabel(column), DataType.parse(type).orElseThrow()));
        }
        return fields;
    }

    private static String plainType(String type) {
        return PLAIN_TYPES.contains(type) || type.matches("DECIMAL\\([\\d,]+\\)")
                ? type
                : CASTS.getOrDefault(type, "VARCHAR");
    }

    /** Empty when no column needs it. Lists, structs and maps become JSON text. */
    static String castToPlainTypes(ResultSetMetaData columns) throws SQLException {
        StringJoiner selected = new StringJoiner(", ");
        boolean needed = false;
        for (int column = 1; column <= columns.getColumnCount(); column++) {
            String type = columns.getColumnTypeName(column);
            boolean nested = type.endsWith("]") || type.startsWith("STRUCT") || type.startsWith("MAP");
            needed |= !plainType(type).equals(type);
            selected.add((nested ? "CAST(to_json(#%d) AS %s) AS c%1$d" : "CAST(#%d AS %s) AS c%1$d")
                    .formatted(column, plainType(type)));
        }
        return needed ? selected.toString() : "";
    }
}
