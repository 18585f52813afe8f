package dev.pawl.connectors.postgres;

import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * A table as PostgreSQL's catalog has it at one moment. Reading it waits for no lock.
 *
 * @param tree the table itself, and then its partitions or children at every level
 * @param uniqueKeys the sets of columns that no two rows share at any moment, and that hold no NULL
 */
record PostgresTable(List<Relation> tree, List<Attribute> columns, List<List<String>> uniqueKeys) {
    private static final String INDEXED = "ARRAY(SELECT attname::text FROM pg_attribute"
            + " WHERE attrelid = indrelid AND attnum = ANY (indkey[0:indnkeyatts - 1]) ORDER BY 1)";

    // ATTACH rewrites the catalog's row of each column, while PARTITION OF writes them along with the system columns.
    private static final String TREE = """
            WITH RECURSIVE tree (oid, links, born) AS (
                SELECT CAST(? AS oid), '', true
                UNION ALL
                SELECT inhrelid, links || i.xmin || '/', born AND EXISTS (
                    SELECT FROM pg_attribute own JOIN pg_attribute sys USING (attrelid) WHERE attrelid = inhrelid
                    AND own.attnum > 0 AND sys.attnum = -1 AND own.xmin = sys.xmin AND own.cmin = sys.cmin)
                FROM pg_inherits i JOIN tree ON inhparent = tree.oid)
            SELECT c.oid, format('%%I.%%I', nspname, relname), relkind = 'p',
                relkind = 'p' OR relkind = 'r' AND relpersistence = 'p', relfilenode, links, born, relreplident = 'f',
                coalesce((SELECT %1$s FROM pg_index WHERE indrelid = c.oid AND indimmediate AND indisvalid AND
                    CASE relreplident WHEN 'i' THEN indisreplident WHEN 'n' THEN false ELSE indisprimary END), '{}'),
                coalesce((SELECT %1$s FROM pg_index WHERE indrelid = c.oid AND indisprimary), '{}'),
                ARRAY(SELECT attname::text FROM pg_attribute WHERE attrelid = c.oid AND atthasmissing)
            FROM tree JOIN pg_class c USING (oid) JOIN pg_namespace n ON n.oid = relnamespace
            ORDER BY links, c.oid""".formatted(INDEXED);
    private static final String COLUMNS = "SELECT attname, attnum, xmin, attgenerated FROM pg_attribute"
            + " WHERE attrelid = CAST(? AS oid) AND attnum > 0 AND NOT attisdropped ORDER BY attnum";
    private static final String UNIQUE_KEYS = """
            SELECT %s FROM pg_index WHERE indrelid = CAST(? AS oid)
            AND indisunique AND indimmediate AND indisvalid AND indpred IS NULL AND indexprs IS NULL
            AND NOT EXISTS (SELECT FROM pg_attribute
                WHERE attrelid = indrelid AND attnum = ANY (indkey[0:indnkeyatts - 1]) AND NOT attnotnull)
            """.formatted(INDEXED);

    /**
     * @param file changes when its rows are written anew
     * @param links changes when it is detached and attached again
     * @param born whether it was made as a partition, and so never had rows outside the table
     * @param full whether its log has the whole of each old row
     * @param key the columns by which its log names a row; if it is full, any primary key that is not deferrable
     * @param filled the columns that were added with a value for the rows that it had
     */
    record Relation(
            long oid,
            String name,
            boolean partitioned,
            boolean logged,
            long file,
            String links,
            boolean born,
            boolean full,
            List<String> key,
            List<String> primaryKey,
            List<String> filled) {}

    /** @param version changes with each ALTER of it */
    record Attribute(String name, int number, String version, boolean generated, boolean virtual) {}

    interface RowReader<T> {
        T read(ResultSet row) throws SQLException;
    }

    /** Empty if there is no such table. */
    static Optional<PostgresTable> read(Connection connection, long oid) throws SQLException {
        List<Relation> tree = rows(
                connection,
                TREE,
                oid,
                row -> new Relation(
                        row.getLong(1),
                        row.getString(2),
                        row.getBoolean(3),
                        row.getBoolean(4),
                        row.getLong(5),
                        row.getString(6),
                        row.getBoolean(7),
                        row.getBoolean(8),
                        names(row, 9),
                        names(row, 10),
                        names(row, 11)));
        List<Attribute> columns = rows(
                connection,
                COLUMNS,
                oid,
                row -> new Attribute(
                        row.getString(1),
                        row.getInt(2),
                        row.getString(3),
                        !row.getString(4).isEmpty(),
                        row.getString(4).equals("v")));
        List<List<String>> keys = rows(connection, UNIQUE_KEYS, oid, row -> names(row, 1));
        return tree.isEmpty() ? Optional.empty() : Optional.of(new PostgresTable(tree, columns, keys));
    }

    static <T> List<T> rows(Connection connection, String query, Object parameter, RowReader<T> reader)
            throws SQLException {
        try (PreparedStatement statement = connection.prepareStatement(query)) {
            statement.setObject(1, parameter);
            try (ResultSet result = statement.executeQuery()) {
                List<T> rows = new ArrayList<>();
                while (result.next()) {
                    rows.add(reader.read(result));
                }
                return rows;
            }
        }
    }

    private static List<String> names(ResultSet row, int column) throws SQLException {
        return List.of((String[]) row.getArray(column).getArray());
    }

    Relation root() {
        return tree.get(0);
    }

    /** The relations that hold its own rows, and under whose names the log has them. */
    List<Relation> leaves() {
        return root().partitioned()
                ? tree.stream().filter(each -> !each.partitioned()).toList()
                : List.of(root());
    }

    /** Whether each partition that it is given later will have a key, which a replica identity does not pass on. */
    boolean handsDownKey() {
        return root().partitioned() && uniqueKeys.contains(root().primaryKey());
    }

    List<String> generated() {
        return columns.stream()
                .filter(Attribute::generated)
                .map(Attribute::name)
                .toList();
    }

    boolean logsWholeRows() {
        return leaves().stream().allMatch(Relation::full);
    }

    /** The columns that the log has of every old row, beside which it may have others. */
    List<String> loggedKey() {
        return leaves().stream()
                .filter(leaf -> !leaf.full())
                .findFirst()
                .orElse(root())
                .key();
    }

    /** Why PostgreSQL would refuse the application's updates and deletes, were the table published. */
    Optional<String> hazard() {
        for (Relation leaf : leaves()) {
            if (!leaf.full() && leaf.key().isEmpty()) {
                return Optional.of(("%s has no key that names its rows in the log; give it a primary key that is not"
                                + " deferrable, or run ALTER TABLE %1$s REPLICA IDENTITY FULL%s")
                        .formatted(leaf.name(), root().partitioned() ? ", and so for each partition" : ""));
            }
            for (Attribute column : columns) {
                if (column.virtual() && leaf.full()) {
                    return Optional.of(("%s has REPLICA IDENTITY FULL and the virtual column %s, and PostgreSQL refuses"
                                    + " to update such a table once it is published; store the column, or give the"
                                    + " table a primary key and run ALTER TABLE %1$s REPLICA IDENTITY DEFAULT")
                            .formatted(leaf.name(), column.name()));
                }
            }
        }
        return Optional.empty();
    }

    /** Why the table cannot be captured. */
    Optional<String> obstacle() {
        if (!root().partitioned() && tree.size() > 1) {
            return Optional.of(("%s inherits from %s, whose keys and log do not cover its rows; make it a partition, or"
                            + " end that with ALTER TABLE %1$s NO INHERIT %2$s and capture each by itself")
                    .formatted(tree.get(1).name(), root().name()));
        }
        for (Relation relation : tree) {
            if (!relation.logged()) {
                return Optional.of(relation.name() + " is a view, a foreign table or an unlogged table, whose changes"
                        + " are in no log");
            }
        }
        if (loggedKey().stream().anyMatch(generated()::contains) && !logsWholeRows()) {
            return Optional.of("the key of %s has a generated column, which is not captured; run ALTER TABLE %1$s"
                            .formatted(root().name())
                    + " REPLICA IDENTITY FULL");
        }
        return hazard().or(() -> leaves().stream()
                .filter(leaf -> !leaf.full() && !leaf.key().equals(loggedKey()))
                .findFirst()
                .map(leaf -> "the partitions of %s name their rows by different columns; run ALTER TABLE %s"
                                .formatted(root().name(), leaf.name())
                        + " REPLICA IDENTITY FULL"));
    }
}
