package dev.pawl.spi.database;

import dev.pawl.spi.rows.DataType;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.sql.Types;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** What any driver tells about a table. */
public final class JdbcCatalog {
    private final Connection connection;
    private final String table;
    private final @Nullable String catalog;
    private final @Nullable String schema;

    JdbcCatalog(Connection connection, TableName name) throws SQLException {
        boolean hasSchemas = connection.getMetaData().supportsSchemasInTableDefinitions();
        String owner = name.schema() == null && hasSchemas ? connection.getSchema() : name.schema();
        this.connection = connection;
        this.table = name.table();
        String named = hasSchemas ? name.catalog() : owner;
        this.catalog = named == null ? connection.getCatalog() : named;
        this.schema = hasSchemas ? owner : null;
    }

    List<String> primaryKey() throws SQLException {
        SortedMap<Integer, String> key = new TreeMap<>();
        try (ResultSet part = connection.getMetaData().getPrimaryKeys(catalog, schema, table)) {
            while (part.next()) {
                key.put(part.getInt("KEY_SEQ"), part.getString("COLUMN_NAME"));
            }
        }
        return List.copyOf(key.values());
    }

    /** @param described by a query of the whole table */
    List<TableColumn> columns(Dialect dialect, ResultSetMetaData described) throws SQLException {
        Set<String> computed = computed();
        List<TableColumn> columns = new ArrayList<>();
        for (TableColumn column : dialect.columns(described)) {
            int at = columns.size() + 1;
            boolean folds = column.typeOr(DataType.TEXT).kind() == DataType.Kind.TEXT && !described.isCaseSensitive(at);
            columns.add(column.with(
                    computed.contains(column.name()),
                    dialect.rule(column, described.getPrecision(at), described.getScale(at)),
                    folds ? Equality.FOLDED : isPadded(column) ? Equality.PADDED : Equality.EXACT));
        }
        return columns;
    }

    public static boolean isPadded(TableColumn column) {
        return column.jdbcType() == Types.CHAR || column.jdbcType() == Types.NCHAR;
    }

    private Set<String> computed() throws SQLException {
        Set<String> names = new HashSet<>();
        try (ResultSet column = connection.getMetaData().getColumns(catalog, schema, table, "%")) {
            // The name is taken as a pattern, and drivers older than JDBC 4.1 lack the last field.
            while (column.getMetaData().getColumnCount() >= 24 && column.next()) {
                if (column.getString("TABLE_NAME").equalsIgnoreCase(table)
                        && "NO".equals(column.getString("IS_AUTOINCREMENT"))
                        && "YES".equals(column.getString("IS_GENERATEDCOLUMN"))) {
                    names.add(column.getString("COLUMN_NAME"));
                }
            }
        }
        return names;
    }
}
