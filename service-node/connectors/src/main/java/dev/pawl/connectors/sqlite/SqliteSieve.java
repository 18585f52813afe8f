package dev.pawl.connectors.sqlite;

import dev.pawl.spi.database.BatchedStatement;
import dev.pawl.spi.database.Dialect;
import dev.pawl.spi.database.Sieve;
import dev.pawl.spi.database.TableColumn;
import dev.pawl.spi.rows.Batch;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.util.List;
import java.util.SortedMap;
import java.util.TreeMap;

/** Inserts row by row, which costs little in the same process. */
record SqliteSieve(Connection connection, Dialect dialect, String table, List<TableColumn> columns) implements Sieve {
    @Override
    public SortedMap<Integer, String> insert(Batch batch) throws SQLException {
        SortedMap<Integer, String> refused = new TreeMap<>();
        // A trigger can refuse a row and keep what it has changed.
        boolean guarded = dialect.mayDropRows(connection, table);
        try (PreparedStatement insert = connection.prepareStatement(
                        dialect.strict(connection, table, BatchedStatement.insert(dialect, table, columns)));
                PreparedStatement mark = connection.prepareStatement("SAVEPOINT pawl_row");
                PreparedStatement release = connection.prepareStatement("RELEASE pawl_row")) {
            for (int row = 0; row < batch.size(); row++) {
                if (guarded) {
                    mark.execute();
                }
                try {
                    BatchedStatement.bind(dialect, insert, 0, columns, batch, row);
                    if (insert.executeUpdate() == 0) {
                        throw Dialect.droppedRow();
                    }
                } catch (SQLException e) {
                    if (!dialect.isAboutData(e)) {
                        throw e;
                    }
                    refused.put(row, dialect.describe(e));
                    if (guarded) {
                        Dialect.execute(connection, "ROLLBACK TO pawl_row");
                    }
                }
                if (guarded) {
                    release.execute();
                }
            }
        }
        return refused;
    }
}
