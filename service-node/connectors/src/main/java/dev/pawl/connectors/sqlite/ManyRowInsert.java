package dev.pawl.connectors.sqlite;

import dev.pawl.spi.database.BatchedStatement;
import dev.pawl.spi.database.Dialect;
import dev.pawl.spi.database.RowWriter;
import dev.pawl.spi.database.TableColumn;
import dev.pawl.spi.rows.Batch;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.util.List;

/** Inserts many rows with each statement, for a database in the same process, where a JDBC batch saves nothing. */
final class ManyRowInsert implements RowWriter {
    private static final int PARAMETERS = 512;

    private final Dialect dialect;
    private final List<TableColumn> columns;
    private final int rows;
    private final PreparedStatement many;
    private final BatchedStatement single;
    private long inserted;

    ManyRowInsert(Connection connection, Dialect dialect, String table, List<TableColumn> columns) throws SQLException {
        this.dialect = dialect;
        this.columns = columns;
        rows = Math.max(1, Integer.highestOneBit(PARAMETERS / columns.size()));
        String insert = dialect.strict(connection, table, BatchedStatement.insert(dialect, table, columns));
        many = connection.prepareStatement(insert + (", " + BatchedStatement.parameters(columns)).repeat(rows - 1));
        single = new BatchedStatement(connection, dialect, insert, columns);
    }

    @Override
    public void write(Batch batch) throws SQLException {
        int whole = batch.size() - batch.size() % rows;
        for (int first = 0; first < whole; first += rows) {
            for (int row = 0; row < rows; row++) {
                BatchedStatement.bind(dialect, many, row * columns.size(), columns, batch, first + row);
            }
            if (many.executeUpdate() < rows) {
                throw Dialect.droppedRow();
            }
            inserted += rows;
        }
        single.write(batch.slice(whole, batch.size()));
    }

    @Override
    public long finish() {
        return inserted + single.finish();
    }

    @Override
    public void close() throws SQLException {
        try (many) {
            single.close();
        }
    }
}
