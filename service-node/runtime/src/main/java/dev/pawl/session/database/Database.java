package dev.pawl.session.database;

import dev.pawl.session.context.SessionContext;
import dev.pawl.spi.ErrorClass;
import dev.pawl.spi.Outage;
import dev.pawl.spi.SessionException;
import dev.pawl.spi.Sql;
import dev.pawl.spi.database.DatabaseLink;
import dev.pawl.spi.database.Dialect;
import dev.pawl.spi.database.Query;
import dev.pawl.spi.database.TableName;
import dev.pawl.wire.Work;
import java.io.IOException;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Properties;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * One connection to a database that connections.yaml names. It is made when first needed and again after it was lost,
 * and never commits by itself. For one thread at a time.
 */
public final class Database implements DatabaseLink {
    private final SessionContext context;
    private final dev.pawl.spi.Endpoint definition;
    private final Dialect dialect;
    private volatile @Nullable Connection connection;
    private Set<Object> held = new HashSet<>();
    private Runnable unwatch = () -> {};
    private boolean pooled;
    private boolean begun;
    private boolean creating;
    private boolean readOnly;
    private boolean failed;
    private boolean watched = true;
    private @Nullable LockWatch lockWatch;
    private Object login = "";

    public Database(SessionContext context, String name) {
        this.context = context;
        this.definition = context.connection(name);
        this.dialect = context.connectors().dialect(definition);
    }

    public SessionContext context() {
        return context;
    }

    @Override
    public dev.pawl.spi.Endpoint definition() {
        return definition;
    }

    @Override
    public Dialect dialect() {
        return dialect;
    }

    @Override
    public Database another() {
        return new Database(context, definition.name());
    }

    /** Lets the next connection make the database, if that is a file and there is none. */
    public void allowCreation() {
        creating = true;
    }

    /** Has the database refuse changes on the next connection, which is to be rolled back and would lose them. */
    public void forbidWrites() {
        readOnly = true;
    }

    @Override
    public Connection connection() {
        Connection open = open();
        if (pooled && !begun) {
            begun = true;
            try {
                setUp(open);
            } catch (SQLException e) {
                throw failure("beginning a transaction", e);
            }
        }
        return open;
    }

    @Override
    public boolean isPooled() {
        open();
        return pooled;
    }

    /** The caller's notes of what the server's connection holds. They are replaced when that is. */
    public Set<Object> held() {
        return isPooled() ? new HashSet<>() : held;
    }

    /** Refuses a user's SQL that would open a file out of the session's reach. */
    public void checkFiles(Sql sql) {
        dialect.wordsBeforeFile().ifPresent(words -> FilesInSql.check(sql, words, context));
    }

    /** Runs a user's SQL in the current transaction. */
    public void execute(Query sql) throws SQLException {
        run(sql);
        begun &= !dialect.mayCommit(sql.code());
    }

    private void run(Query sql) throws SQLException {
        for (Query statement : isPooled() ? new ConnectionEffects(sql).confinedToTransaction() : List.of(sql)) {
            statement.execute(connection(), dialect);
        }
        dialect.keepSafe(connection(), context);
    }

    @Override
    public TableName tableName(String written) throws SQLException {
        return TableName.parse(written, open().getMetaData());
    }

    /** A name for a new column, quoted, in the letter case that the database would give it. */
    public String columnName(String written) throws SQLException {
        return dialect.quote(TableName.fold(written, open().getMetaData()));
    }

    /**
     * Does the work as one transaction, and again after an outage; so a commit whose answer was lost must be harmless
     * to repeat.
     *
     * @param doing starts the message of an error, such as "table orders"
     */
    public <T extends @Nullable Object> T transact(String doing, Work<T> work) throws IOException {
        return Outage.rideOut(context, () -> transactOnce(doing, work));
    }

    @Override
    public <T extends @Nullable Object> T transactOnce(String doing, Work<T> work) throws IOException {
        boolean committed = false;
        try {
            T result = work.run(connection());
            connection().commit();
            committed = true;
            begun = false;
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
        begun = false;
        try {
            if (connection != null) {
                connection.rollback();
            }
        } catch (SQLException e) {
            close();
        }
    }

    @Override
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
        return new SessionException(
                dialect.isFaultOfServer(e) ? ErrorClass.EXTERNAL : ErrorClass.USER,
                doing + " (connection " + definition.name() + "): " + dialect.describe(e));
    }

    @Override
    public void abort() {
        failed = true;
        cancel();
        close();
    }

    @Override
    public void close() {
        Connection open = connection;
        connection = null;
        unwatch.run();
        Optional.ofNullable(lockWatch).ifPresent(LockWatch::close);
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
            // An abort may be about to cancel whatever runs on it.
            reusable = !failed
                    && !pooled
                    && !context.supervisor().isStopping()
                    && context.connections() != SessionContext.Connections.FEWEST
                    && dialect.reset(open);
        } finally {
            if (reusable) {
                IdleConnections.keep(login, open);
            } else {
                open.close();
            }
        }
    }

    private void cancel() {
        Connection open = connection;
        try {
            if (open != null) {
                dialect.cancel(open);
            }
        } catch (SQLException unsupported) {
            context.log(
                    "The driver of " + definition.name() + " cannot cut its connection: " + unsupported.getMessage());
        }
    }

    private Connection open() {
        Connection open = connection;
        return open == null ? connect() : open;
    }

    private void setUp(Connection open) throws SQLException {
        dialect.configure(open, context);
        for (Sql sql : definition.onConnect()) {
            try {
                checkFiles(sql);
                Query query = Query.of(sql.text());
                if (pooled && new ConnectionEffects(query).leavesMore(this)) {
                    throw new SQLException("behind a pooler, it can only make settings with constant values");
                }
                run(query);
            } catch (SQLException e) {
                if (dialect.isTransient(e)) {
                    throw e;
                }
                abort();
                throw new SessionException(
                        sql.place() + ": on-connect of " + definition.name() + ": " + dialect.describe(e));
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
            String url = definition.address();
            login = List.of(url, Map.copyOf(properties));
            failed = false;
            Optional<Connection> idle = IdleConnections.take(login);
            Connection open = idle.isPresent() ? idle.get() : dialect.connect(url, properties, context);
            connection = open;
            unwatch = context.supervisor().onAbort(this::cancel);
            held = new HashSet<>();
            begun = false;
            pooled = idle.isEmpty() && dialect.isPooled(open);
            if (!pooled) {
                setUp(open);
            }
            if (watched && !pooled && context.connections() == SessionContext.Connections.WATCHED) {
                Database asker = another();
                asker.watched = false;
                lockWatch = dialect.sessionOf(open)
                        .map(session -> new LockWatch(asker, session))
                        .orElse(null);
            }
            if (readOnly) {
                dialect.forbidWrites(open);
            }
            open.setAutoCommit(false);
            return open;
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
