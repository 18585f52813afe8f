package dev.pawl.spi.format;

import dev.pawl.spi.rows.Field;
import dev.pawl.spi.rows.RowStream;
import java.io.Closeable;
import java.io.IOException;
import java.util.List;

/**
 * A DuckDB of its own, for a format that DuckDB reads or writes. It can reach any file, so it must be given no SQL of a
 * user's. Each {@code place} starts the message of an error.
 */
public interface SqlEngine extends Closeable {
    @FunctionalInterface
    interface Starter {
        SqlEngine start() throws IOException;
    }

    /** The columns of a query, which is not run. */
    List<Field> describe(String place, String sql) throws IOException;

    /** @param origin starts the place of each row */
    RowStream query(String place, String sql, String origin) throws IOException;

    void execute(String place, String sql) throws IOException;

    /** A query that gives these rows, once. */
    String queryOf(String place, RowStream rows) throws IOException;

    static String quote(String name) {
        return '"' + name.replace("\"", "\"\"") + '"';
    }

    static String literal(String text) {
        return "'" + text.replace("'", "''") + "'";
    }
}
