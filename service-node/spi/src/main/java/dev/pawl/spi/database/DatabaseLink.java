package dev.pawl.spi.database;

import dev.pawl.spi.Endpoint;
import java.io.IOException;
import java.sql.Connection;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

/**
 * One connection to a database. It is made when first needed and again after it was lost, and never commits by itself.
 * For one thread at a time.
 */
public interface DatabaseLink extends AutoCloseable {
    /** Work on a connection. */
    @FunctionalInterface
    interface Work<T extends @Nullable Object> {
        T run(Connection connection) throws SQLException, IOException;
    }

    Endpoint definition();

    Dialect dialect();

    /** @throws dev.pawl.spi.Outage if the database cannot be reached */
    Connection connection();

    /** A second connection to the same database. */
    DatabaseLink another();

    /** Whether a pooler may give each transaction to another connection of the server. */
    boolean isPooled();

    TableName tableName(String written) throws SQLException;

    /**
     * Does the work as one transaction, and leaves an outage to the caller.
     *
     * @param doing starts the message of an error, such as "table orders"
     */
    <T extends @Nullable Object> T transactOnce(String doing, Work<T> work) throws IOException;

    /**
     * What to throw for an error: an {@link dev.pawl.spi.Outage}, after which the connection is closed, or the
     * session's failure.
     */
    RuntimeException failure(String doing, SQLException e);

    /** Cuts the connection, whatever it is in the middle of. */
    void abort();

    @Override
    void close();
}
