package dev.pawl.session.database;

import dev.pawl.session.context.Context;
import dev.pawl.session.context.Outage;
import dev.pawl.session.rows.SessionException;
import java.io.IOException;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Properties;
import org.jspecify.annotations.Nullable;

/**
 * One connection to a database that connections.yaml names. It is made when first needed and again after it was lost,
 * and never commits by itself. For one thread at a time.
 */
public final class Database implements AutoCloseable {
    private final Context context;
    private final dev.pawl.definition.Connection definition;
    private final Dialect dialect;
    private @Nullable Connection connection;
    private boolean creating;
    private boolean readOnly;
    private boolean failed;
    private Object login = "";

    /** Work on a connection. */
    @FunctionalInterface
    public interface Work<T extends @Nullable Object> {
        T run(Connection connection) throws SQLException, IOException;
    }

    public Database(Context context, String name) {
        this.context = context;
        this.definition = context.connection(name);
        this.dialect = Dialect.of(definition);
    }

    public Context context() {
        return context;
    }

    public dev.pawl.definition.Connection definition() {
        return definition;
    }

    public Dialect dialect() {
        return dialect;
    }

    /** Lets the next connection make the database, if that is a file and there is none. */
    public void allowCreation() {
        creating = true;
    }

    /** Has the database refuse changes on the next connection, which is to be rolled back and would lose them. */
    public void forbidWrites() {
        readOnly = true;
    }

    /** @throws Outage if the database cannot be reached */
    public Connection connection() {
        if (connection == null) {
            connection = connect();
        }
        return connection;
    }

    public TableName tableName(String written) throws SQLException {
        return TableName.parse(written, connection().getMetaData());
    }

    /** A name for a new column, quoted, in the letter case that the database would give it. */
    public String columnName(String written) throws SQLException {
        return dialect.quote(TableName.fold(written, connection().getMetaData()));
    }

    /**
     * Does the work as one transaction, and again after an outage; so a commit whose answer was lost must be harmless
     * to repeat.
     *
     * @param doing starts the message of an error, such as "table orders"
     */
    public <T extends @Nullable Object> T transact(String doing, Work<T> work) throws IOException {
        return Outage.rideOut(context.supervisor(), () -> transactOnce(doing, work));
    }

    /** As {@link #transact}, but leaves an outage to the caller. */
    public <T extends @Nullable Object> T transactOnce(String doing, Work<T> work) throws IOException {
        boolean committed = false;
        try {
            T result = work.run(connection());
            connection().commit();
            committed = true;
            return result;
        } catch (SQLException e) {
            throw failure(doing, e);
        } finally {
            if (!committed) {
                rollBack();
            }
        }
    }

    /** Gives the transaction up, if need be with its connection. */
    public void rollBack() {
        try {
            if (connection != null) {
                connection.rollback();
            }
        } catch (SQLException e) {
            close();
        }
    }

    /** What to throw for an error: an {@link Outage}, after which the connection is closed, or a user's error. */
    public RuntimeException failure(String doing, SQLException e) {
        if (readOnly && dialect.isForbiddenWrite(e)) {
            return new SessionException(("%s (connection %s): a source may only read, and its query tries to write: %s."
                            + " Make the change in an earlier task, or in a target's pre-sql or post-sql")
                    .formatted(doing, definition.name(), dialect.describe(e)));
        }
        if (dialect.isTransient(e)) {
            failed = true;
            close();
            return new Outage(definition, dialect.describe(e), dialect.waitedBefore(e));
        }
        return new SessionException(doing + " (connection " + definition.name() + "): " + dialect.describe(e));
    }

    /** Cuts the connection, whatever it is in the middle of. */
    public void abort() {
        failed = true;
        try {
            if (connection != null) {
                connection.abort(Runnable::run);
            }
        } catch (SQLException unsupported) {
            context.log(
                    "The driver of " + definition.name() + " cannot cut its connection: " + unsupported.getMessage());
        }
        close();
    }

    @Override
    public void close() {
        Connection open = connection;
        connection = null;
        if (open != null) {
            try {
                release(open);
            } catch (SQLException alreadyLost) {
                return;
            }
        }
    }

    private void release(Connection open) throws SQLException {
        boolean reusable = false;
        try {
            // Oracle commits an open transaction when its connection is closed.
            open.rollback();
            reusable = !failed && dialect.reset(open);
        } finally {
            if (reusable) {
                IdleConnections.keep(login, open);
            } else {
                open.close();
            }
        }
    }

    private Connection connect() {
        String password = context.password(definition);
        Properties properties = new Properties();
        properties.putAll(dialect.defaultProperties());
        properties.putAll(creating ? dialect.creatingProperties() : Map.of());
        properties.putAll(definition.properties());
        if (definition.user() != null) {
            properties.put("user", definition.user());
        }
        if (password != null) {
            properties.put("password", password);
        }
        Instant start = Instant.now();
        try {
            String url = Objects.requireNonNull(definition.url());
            login = List.of(url, Map.copyOf(properties));
            failed = false;
            Optional<Connection> idle = IdleConnections.take(login);
            connection = idle.isPresent() ? idle.get() : dialect.connect(url, properties, context);
            dialect.configure(connection, context);
            if (readOnly) {
                dialect.forbidWrites(connection);
            }
            connection.setAutoCommit(false);
            return connection;
        } catch (SQLException e) {
            close();
            String cause = dialect.describe(e);
            if (password != null && !password.isEmpty()) {
                cause = cause.replace(password, "***");
            }
            if (dialect.isTransient(e)) {
                throw new Outage(definition, cause, Duration.between(start, Instant.now()));
            }
            throw new SessionException(definition.place() + ": cannot connect to " + definition.name() + ": " + cause);
        }
    }
}
