package dev.pawl.connectors.mariadb;

import dev.pawl.spi.database.Dialect;
import dev.pawl.spi.database.TableColumn;
import dev.pawl.spi.database.TableName;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;

/**
 * A table's constraints, as conditions that hold for a staged row {@code s} that breaks one.
 *
 * @param broken for each CHECK
 * @param taken for each unique key of loaded columns: the table has it already, or an earlier row has
 */
record MariaDbConstraints(List<String> broken, List<String> taken) {
    private static final String QUERY = """
            SELECT check_clause, NULL FROM information_schema.check_constraints
            WHERE constraint_schema = ? AND table_name = ?
            UNION ALL
            SELECT NULL, group_concat(column_name SEPARATOR '\n') FROM information_schema.statistics
            WHERE table_schema = ? AND table_name = ? AND non_unique = 0 GROUP BY index_name
            """;

    private static final String TAKEN = "%s AND (row_number() OVER (PARTITION BY %s ORDER BY pawl_row) > 1"
            + " OR (SELECT 1 FROM %s t WHERE %s LIMIT 1))";

    static MariaDbConstraints of(Connection connection, Dialect dialect, TableName table, List<TableColumn> columns)
            throws SQLException {
        MariaDbConstraints found = new MariaDbConstraints(new ArrayList<>(), new ArrayList<>());
        try (PreparedStatement query = connection.prepareStatement(QUERY)) {
            for (int first : List.of(1, 3)) {
                query.setString(first, dialect.schemaOf(connection, table));
                query.setString(first + 1, table.table());
            }
            try (ResultSet each = query.executeQuery()) {
                while (each.next()) {
                    if (each.getString(1) != null) {
                        found.broken.add("(" + each.getString(1) + ") IS FALSE");
                        continue;
                    }
                    List<String> names = each.getString(2).lines().toList();
                    List<TableColumn> key = columns.stream()
                            .filter(column -> names.contains(column.name()))
                            .toList();
                    if (key.size() == names.size()) {
                        found.taken.add(TAKEN.formatted(
                                dialect.each(key, "%s IS NOT NULL", " AND "),
                                dialect.quoted(key),
                                table.sql(dialect),
                                dialect.each(key, "t.%s = s.%1$s", " AND ")));
                    }
                }
            }
        }
        return found;
    }
}
