package dev.pawl.connectors.sqlite;

import dev.pawl.spi.database.BatchedStatement;
import dev.pawl.spi.database.Dialect;
import dev.pawl.spi.database.RowWriter;
import dev.pawl.spi.database.TableColumn;
import dev.pawl.spi.rows.Batch;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import org.sqlite.SQLiteConnection;
import org.sqlite.core.DB;

/** Inserts into a view. SQLite counts no row for that, so each must be seen to make the view's trigger change one. */
final class SqliteViewInsert implements RowWriter {
    private final DB database;
    private final BatchedStatement insert;
    private long inserted;

    SqliteViewInsert(Connection connection, Dialect dialect, String view, List<TableColumn> columns)
            throws SQLException {
        database = connection.unwrap(SQLiteConnection.class).getDatabase();
        insert = new BatchedStatement(connection, dialect, BatchedStatement.insert(dialect, view, columns), columns);
    }

    @Override
    public void write(Batch batch) throws SQLException {
        for (int row = 0; row < batch.size(); row++) {
            long before = database.total_changes();
            insert.execute(batch.slice(row, row + 1));
            if (database.total_changes() == before) {
                throw Dialect.droppedRow();
            }
        }
        inserted += batch.size();
    }

    @Override
    public long finish() {
        return inserted;
    }

    @Override
    public void close() throws SQLException {
        insert.close();
    }
}
