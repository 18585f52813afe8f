package dev.pawl.connectors.sqlite;

import dev.pawl.spi.database.BatchedStatement;
import dev.pawl.spi.database.Dialect;
import dev.pawl.spi.database.RowOperation;
import dev.pawl.spi.database.Sieve;
import dev.pawl.spi.database.TableColumn;
import dev.pawl.spi.rows.Batch;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.Stream;

/** Applies row by row, which costs little in the same process. */
final class SqliteSieve implements Sieve {
    private final Connection connection;
    private final Dialect dialect;
    private final String table;
    private final List<TableColumn> columns;

    SqliteSieve(Connection connection, Dialect dialect, String table, List<TableColumn> columns) {
        this.connection = connection;
        this.dialect = dialect;
        this.table = table;
        this.columns = columns;
    }

    @Override
    public SortedMap<Integer, String> insert(Batch batch) throws SQLException {
        return change(batch, new ByKey(List.of(), List.of(), Collections.nCopies(batch.size(), RowOperation.INSERT)))
                .refused();
    }

    @Override
    public Changed change(Batch batch, ByKey changes) throws SQLException {
        SortedMap<Integer, String> refused = new TreeMap<>();
        int unmatched = 0;
        // A trigger can refuse a row and keep what it has changed.
        boolean guarded = dialect.mayDropRows(connection, table);
        try (Statements statements = new Statements(batch, changes)) {
            for (int row = 0; row < batch.size(); row++) {
                if (guarded) {
                    statements.execute("SAVEPOINT pawl_row");
                }
                try {
                    unmatched += statements.apply(row, guarded) ? 0 : 1;
                } catch (SQLException e) {
                    if (!dialect.isAboutData(e)) {
                        throw e;
                    }
                    refused.put(row, dialect.describe(e));
                    if (guarded) {
                        statements.execute("ROLLBACK TO pawl_row");
                    }
                }
                if (guarded) {
                    statements.execute("RELEASE pawl_row");
                }
            }
        }
        return new Changed(refused, unmatched);
    }

    /** Each is prepared when it is first needed. */
    private final class Statements implements AutoCloseable {
        private final Map<String, PreparedStatement> prepared = new HashMap<>();
        private final ByKey changes;
        private final Batch batch;
        private final Change insert;
        private final Change update;
        private final Change delete;
        private final Change find;

        private record Change(String sql, List<TableColumn> parameters, Batch values) {}

        Statements(Batch batch, ByKey changes) {
            this.batch = batch;
            this.changes = changes;
            String where = " WHERE " + dialect.each(changes.key(), "%s = ?", " AND ");
            insert = change(BatchedStatement.insert(dialect, table, columns), columns);
            update = change(
                    "UPDATE " + table + " SET " + dialect.each(changes.changed(), "%s = ?", ", ") + where,
                    Stream.concat(changes.changed().stream(), changes.key().stream())
                            .toList());
            delete = change("DELETE FROM " + table + where, changes.key());
            find = change("SELECT 1 FROM " + table + where, changes.key());
        }

        /** Says whether the row found its key, or needed none. */
        boolean apply(int row, boolean guarded) throws SQLException {
            RowOperation operation = changes.operations().get(row);
            boolean sets =
                    operation == RowOperation.DELETE || !changes.changed().isEmpty();
            if (operation != RowOperation.INSERT) {
                if (sets
                        && bound(operation == RowOperation.DELETE ? delete : update, row)
                                        .executeUpdate()
                                > 0) {
                    return true;
                }
                if ((guarded || !sets) && isThere(row)) {
                    if (sets) {
                        throw new SQLException("a trigger passes over rows, or changes them itself");
                    }
                    return true;
                }
            }
            if (operation.adds() && bound(insert, row).executeUpdate() == 0) {
                throw Dialect.droppedRow();
            }
            return operation.adds();
        }

        void execute(String sql) throws SQLException {
            prepared(sql).execute();
        }

        @Override
        public void close() throws SQLException {
            for (PreparedStatement statement : prepared.values()) {
                statement.close();
            }
        }

        private Change change(String sql, List<TableColumn> parameters) {
            return new Change(
                    sql,
                    parameters,
                    batch.project(parameters.stream().mapToInt(columns::indexOf).toArray()));
        }

        private boolean isThere(int row) throws SQLException {
            try (ResultSet found = bound(find, row).executeQuery()) {
                return found.next();
            }
        }

        private PreparedStatement bound(Change change, int row) throws SQLException {
            PreparedStatement statement = prepared(change.sql());
            BatchedStatement.bind(dialect, statement, 0, change.parameters(), change.values(), row);
            return statement;
        }

        private PreparedStatement prepared(String sql) throws SQLException {
            PreparedStatement statement = prepared.get(sql);
            if (statement == null) {
                statement = connection.prepareStatement(dialect.strict(connection, table, sql));
                prepared.put(sql, statement);
            }
            return statement;
        }
    }
}
