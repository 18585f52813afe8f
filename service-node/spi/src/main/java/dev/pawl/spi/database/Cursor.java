package dev.pawl.spi.database;

import dev.pawl.spi.rows.BadValue;
import dev.pawl.spi.rows.Column;
import java.sql.SQLException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The rows of a query as they arrive. */
public interface Cursor extends AutoCloseable {
    List<TableColumn> columns();

    boolean next() throws SQLException;

    /**
     * Adds a value of the current row, and gives about its size. Each is taken once, in order.
     *
     * @throws BadValue if the column cannot hold it
     */
    int take(int column, Column into) throws SQLException;

    /** A value of the current row for a message, as far as it can still be had. */
    @Nullable
    String show(int column) throws SQLException;

    @Override
    void close() throws SQLException;
}
