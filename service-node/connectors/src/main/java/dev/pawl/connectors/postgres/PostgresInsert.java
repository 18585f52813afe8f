package dev.pawl.connectors.postgres;

import dev.pawl.spi.database.BatchedStatement;
import dev.pawl.spi.database.Dialect;
import dev.pawl.spi.database.RowWriter;
import dev.pawl.spi.database.TableColumn;
import dev.pawl.spi.rows.Batch;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.List;

/**
 * Inserts rows as INSERT would. COPY does that for a plain table only: it refuses views and row security, and passes
 * rules over. For the first two the rows are copied into a temporary table; under a rule each takes a statement.
 */
final class PostgresInsert implements RowWriter {
    /** The server's own count for this transaction, which includes the rows that a trigger or a rule sends on. */
    private static final String INSERTED =
            PostgresDialect.FAMILY + "SELECT sum(pg_stat_get_xact_tuples_inserted(id)) FROM family";

    private final Connection connection;
    private final String table;
    private final long insertedBefore;
    private final RowWriter rows;
    private long sent;

    PostgresInsert(Connection connection, PostgresDialect dialect, String table, List<TableColumn> columns)
            throws SQLException {
        this.connection = connection;
        this.table = table;
        insertedBefore = inserted();
        rows = switch (dialect.route(connection, table)) {
            case DIRECT -> new PostgresCopyIn(connection, dialect, table, columns);
            case FILTERED -> staged(dialect, columns);
            case REWRITTEN -> singly(dialect, columns);
        };
    }

    @Override
    public void write(Batch batch) throws SQLException {
        sent += batch.size();
        rows.write(batch);
    }

    @Override
    public long finish() throws SQLException {
        if (rows.finish() < sent && inserted() - insertedBefore < sent) {
            throw Dialect.droppedRow();
        }
        return sent;
    }

    @Override
    public void close() throws SQLException {
        rows.close();
    }

    private RowWriter staged(PostgresDialect dialect, List<TableColumn> columns) throws SQLException {
        PostgresStaging staging = new PostgresStaging(dialect);
        String staged = PostgresStaging.create(connection, "pawl_inserted_", table, dialect.quoted(columns));
        RowWriter copy = new PostgresCopyIn(connection, dialect, staged, columns);
        return new RowWriter() {
            @Override
            public void write(Batch batch) throws SQLException {
                copy.write(batch);
            }

            @Override
            public long finish() throws SQLException {
                copy.finish();
                long inserted = Dialect.execute(connection, staging.insert(table, dialect.quoted(columns), staged));
                Dialect.execute(connection, staging.clear(staged));
                return inserted;
            }

            @Override
            public void close() throws SQLException {
                copy.close();
            }
        };
    }

    private RowWriter singly(PostgresDialect dialect, List<TableColumn> columns) throws SQLException {
        String insert = "INSERT INTO %s (%s) OVERRIDING SYSTEM VALUE VALUES %s"
                .formatted(table, dialect.quoted(columns), BatchedStatement.parameters(columns));
        BatchedStatement statement = new BatchedStatement(connection, dialect, insert, columns);
        return new RowWriter() {
            private long counted;

            @Override
            public void write(Batch batch) throws SQLException {
                counted += Arrays.stream(statement.execute(batch))
                        .filter(count -> count != 0)
                        .count();
            }

            @Override
            public long finish() {
                return counted;
            }

            @Override
            public void close() throws SQLException {
                statement.close();
            }
        };
    }

    private long inserted() throws SQLException {
        return Long.parseLong(Dialect.ask(connection, INSERTED, table).orElseThrow());
    }
}
