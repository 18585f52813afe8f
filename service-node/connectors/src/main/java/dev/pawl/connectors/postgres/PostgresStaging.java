package dev.pawl.connectors.postgres;

import com.google.common.hash.Hashing;
import dev.pawl.spi.database.Dialect;
import dev.pawl.spi.database.Staging;
import dev.pawl.spi.database.TableColumn;
import dev.pawl.spi.database.TableName;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.stream.Collectors;

/** Keyed changes to a PostgreSQL table, by way of a temporary one. */
public record PostgresStaging(Dialect dialect) implements Staging {
    /**
     * Whether nothing can tell a MERGE that passes over unchanged rows from an UPDATE and an INSERT. A trigger, a rule
     * or a policy could; so could a unique index on a column that an update may free for an insert.
     */
    private static final String MAY_MERGE = """
            SELECT 1 FROM pg_class c
            WHERE oid IN (SELECT CAST(? AS regclass) UNION SELECT relid FROM pg_partition_tree(CAST(? AS regclass)))
            HAVING CAST(current_setting('server_version_num') AS integer) >= 150000 AND bool_and(
              (relkind = 'p' OR relkind = 'r' AND NOT relhassubclass) AND NOT relhasrules AND NOT relrowsecurity
              AND NOT EXISTS (SELECT FROM pg_trigger WHERE tgrelid = c.oid AND NOT tgisinternal)
              AND NOT EXISTS (SELECT FROM pg_index JOIN pg_attribute ON attrelid = indrelid
                WHERE indrelid = c.oid AND (indisunique OR indisexclusion)
                AND (indexprs IS NOT NULL OR indpred IS NOT NULL OR attnum = ANY (indkey)
                  AND (attgenerated <> '' OR attname = ANY (string_to_array(?, chr(10)))))))
            """;

    @Override
    public String create(Connection connection, TableName table, List<TableColumn> columns) throws SQLException {
        return create(connection, "pawl_staged_", table.sql(dialect), dialect.quoted(columns));
    }

    static String create(Connection connection, String prefix, String table, String items) throws SQLException {
        // Each table that a transaction makes holds locks until its end, so one is used again.
        String shape = "SELECT " + items + " FROM " + table;
        String staged = prefix + Hashing.farmHashFingerprint64().hashUnencodedChars(shape);
        Dialect.execute(
                connection,
                "CREATE TEMPORARY TABLE IF NOT EXISTS %s ON COMMIT DROP AS %s WITH NO DATA".formatted(staged, shape));
        return staged;
    }

    @Override
    public void filled(Connection connection, String staged) throws SQLException {
        Dialect.execute(connection, "SET LOCAL default_statistics_target = 10; ANALYZE " + staged);
    }

    @Override
    public String update(String table, String staged, List<String> columns, String joined) {
        return Staging.updateFrom(table, staged, columns, joined);
    }

    /** As COPY does, it gives an identity column the row's own value. */
    @Override
    public String insert(String table, String columns, String staged) {
        return "INSERT INTO %s (%s) OVERRIDING SYSTEM VALUE SELECT %2$s FROM %s s".formatted(table, columns, staged);
    }

    @Override
    public String delete(String table, String staged, List<String> key, String joined) {
        return "DELETE FROM " + table + " t USING " + staged + " s WHERE " + joined;
    }

    @Override
    public boolean merge(
            Connection connection,
            String table,
            String staged,
            List<TableColumn> columns,
            List<TableColumn> changed,
            String joined)
            throws SQLException {
        String names = changed.stream().map(TableColumn::name).collect(Collectors.joining("\n"));
        if (changed.isEmpty()
                || Dialect.ask(connection, MAY_MERGE, table, table, names).isEmpty()) {
            return false;
        }
        Dialect.execute(connection, """
                MERGE INTO %s t USING %s s ON %s
                WHEN MATCHED AND %s THEN UPDATE SET %s
                WHEN NOT MATCHED THEN INSERT (%s) OVERRIDING SYSTEM VALUE VALUES (%s)
                """.formatted(
                        table,
                        staged,
                        joined,
                        differs(quoted(changed)),
                        dialect.each(changed, "%s = s.%1$s", ", "),
                        dialect.quoted(columns),
                        dialect.each(columns, "s.%s", ", ")));
        return true;
    }

    /** This compares stored bytes, so it works for every type, and tells 1.0 from 1.00 and a from A. */
    @Override
    public String differs(List<String> columns) {
        return "CAST(ROW(%s) AS record) *<> CAST(ROW(%s) AS record)"
                .formatted("t." + String.join(", t.", columns), "s." + String.join(", s.", columns));
    }

    @Override
    public String clear(String staged) {
        return "TRUNCATE " + staged;
    }

    private List<String> quoted(List<TableColumn> columns) {
        return columns.stream().map(column -> dialect.quote(column.name())).toList();
    }
}
