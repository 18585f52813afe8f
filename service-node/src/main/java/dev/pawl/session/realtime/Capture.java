package dev.pawl.session.realtime;

import dev.pawl.definition.Connection;
import dev.pawl.definition.Source;
import dev.pawl.session.context.Context;
import dev.pawl.session.context.Outage;
import dev.pawl.session.database.Database;
import dev.pawl.session.database.TableColumn;
import dev.pawl.session.database.TableName;
import dev.pawl.session.rows.DataType;
import dev.pawl.session.rows.Field;
import dev.pawl.session.rows.SessionException;
import dev.pawl.wire.RealTimeState;
import dev.pawl.wire.RestartToken;
import java.io.IOException;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.BiPredicate;

/** What differs between the databases whose changes can be captured. */
abstract sealed class Capture implements AutoCloseable permits PostgresCapture, BinlogCapture {
    static final String RESET = "bring the targets in step, then give the session a cold start with `pawl reset`";

    /** A captured table. */
    record Table(Source.Changes source, TableName name) {
        String schema() {
            return name.parts().get(0);
        }

        String table() {
            return name.parts().get(1);
        }

        /** The key of its restart token. */
        String id() {
            return schema() + "." + table();
        }
    }

    /** The records that a stream has beside its changes. */
    enum Boundary {
        BEGIN,
        END,
        HEARTBEAT
    }

    final Context context;
    final Database database;
    /** Names this session's things in the source. */
    final String key;

    private final List<Source.Changes> sources;
    private final List<Table> tables = new ArrayList<>();
    private BiPredicate<Integer, String> used = (table, column) -> true;

    Capture(Context context, List<Source.Changes> sources, String key) {
        this.context = context;
        this.sources = sources;
        this.key = key;
        this.database = new Database(context, sources.get(0).connection());
    }

    static Capture of(Context context, List<Source.Changes> sources, String key) {
        Connection connection = context.connection(sources.get(0).connection());
        String[] url = Objects.requireNonNullElse(connection.url(), "").split(":", 3);
        return switch (url.length > 1 ? url[1] : "") {
            case "postgresql" -> new PostgresCapture(context, sources, key);
            case "mariadb", "mysql" -> new BinlogCapture(context, sources, key);
            default ->
                throw new SessionException(sources.get(0).place() + ": changes can be captured from PostgreSQL,"
                        + " MariaDB and MySQL, and connection " + connection.name() + " is none of those");
        };
    }

    /** In the order of the session's sources. */
    final List<Table> tables() throws IOException {
        if (tables.isEmpty()) {
            tables.addAll(ask(connection -> {
                List<Table> found = new ArrayList<>();
                for (Source.Changes source : sources) {
                    TableName name = database.tableName(source.table());
                    if (name.parts().size() != 2) {
                        throw new SessionException(source.place() + ": write changes as SCHEMA.TABLE");
                    }
                    found.add(new Table(source, name));
                }
                return found;
            }));
        }
        return tables;
    }

    /** The columns that the log carries, as the table has them now. */
    final List<Field> fields(Table table) throws IOException {
        return database.transactOnce("source " + table.source().name(), connection -> {
            List<String> unlogged = unloggedColumns(connection, table);
            List<Field> fields = new ArrayList<>();
            for (TableColumn column : database.dialect().columns(connection, table.name())) {
                DataType type = column.typeOr(DataType.TEXT);
                if (!unlogged.contains(column.name())) {
                    fields.add(new Field(column.name(), type.anyLength()));
                }
            }
            return fields;
        });
    }

    /** The columns by which the log names a row. */
    List<String> identity(Table table) throws IOException {
        return ask(connection -> database.dialect().primaryKey(connection, table.name()));
    }

    /** The sets of columns that no two rows share at any moment. */
    List<List<String>> uniqueKeys(Table table) throws IOException {
        List<String> key = identity(table);
        return key.isEmpty() ? List.of() : List.of(key);
    }

    /** Whether the log has all the values that a row had before its change. */
    boolean logsWholeRows(Table table) {
        return true;
    }

    /** Until this is called, every column is taken to matter. */
    final void useOnly(BiPredicate<Integer, String> columnsByTable) {
        used = columnsByTable;
    }

    final boolean isUsed(Table table, String column) {
        return used.test(tables.indexOf(table), column);
    }

    /** Adds to the tokens that are about to be committed what is known of their tables beside the log. */
    void stamp(RealTimeState.Builder state) {}

    List<String> unloggedColumns(java.sql.Connection connection, Table table) throws SQLException {
        return List.of();
    }

    /**
     * Checks that the database is set up for capture and still has the log that the tokens point into, and takes its
     * stream from any earlier attempt.
     *
     * @param tokens with the id of each one's table
     */
    abstract void attach(List<Map.Entry<String, RestartToken>> tokens) throws IOException;

    /** Starts a transaction on the reader, and gives the place in the log whose state it sees. */
    abstract Position beginSnapshot(Database reader) throws IOException;

    /** A token for a table as it is now. */
    abstract RestartToken token(Table table, Position position) throws IOException;

    /** A place, at or after all that is committed, which the stream will reach. Also proves the source alive. */
    abstract Position probe() throws IOException;

    /** Gives up what the source keeps for this session. */
    abstract void release() throws IOException;

    /** The log from the cursors' mark. */
    abstract ChangeStream open(Cursors cursors) throws IOException;

    /** Whether a transaction's place is known when it begins. If not, only the end of the one before it is. */
    abstract boolean marksBeginnings();

    /** How long a stream can be silent before it must be broken. */
    abstract Duration longestSilence();

    /** Whether an error that ended the stream means only that its connection is gone. */
    abstract boolean isLostStream(Throwable cause);

    final RuntimeException failure(Throwable failure) {
        Throwable root = failure;
        for (Throwable cause = failure; cause != null; cause = cause.getCause()) {
            root = cause;
            if (isLostStream(cause)) {
                return outage(String.valueOf(cause.getMessage()));
            } else if (cause instanceof SQLException refused) {
                return database.failure("change capture", refused);
            }
        }

        return new SessionException("change capture (connection "
                + database.definition().name() + "): " + (root.getMessage() == null ? root : root.getMessage()));
    }

    final Outage outage(String cause) {
        return new Outage(database.definition(), cause, Duration.ZERO);
    }

    final SessionException notSetUp(String cause) {
        return new SessionException(
                "connection " + database.definition().name() + " is not set up for change capture: " + cause);
    }

    final <T> T ask(Database.Work<T> work) throws IOException {
        return database.transactOnce("change capture", work);
    }

    @Override
    public final void close() {
        database.close();
    }
}
