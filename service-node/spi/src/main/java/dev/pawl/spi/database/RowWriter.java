package dev.pawl.spi.database;

import dev.pawl.spi.rows.Batch;
import java.sql.SQLException;

/** Sends batches to one table. It has the connection to itself until it is closed. */
public interface RowWriter extends AutoCloseable {
    /** The database may get the rows later, and report a bad one only then. */
    void write(Batch batch) throws SQLException;

    /** Returns once the database has taken every row, with the number that it added, changed or removed. */
    long finish() throws SQLException;

    /** Abandons what was not finished. */
    @Override
    void close() throws SQLException;
}
