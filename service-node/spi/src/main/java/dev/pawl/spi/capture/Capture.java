package dev.pawl.spi.capture;

import dev.pawl.spi.Host;
import dev.pawl.spi.Outage;
import dev.pawl.spi.SessionException;
import dev.pawl.spi.database.DatabaseLink;
import dev.pawl.spi.database.TableColumn;
import dev.pawl.spi.database.TableName;
import dev.pawl.spi.rows.Field;
import java.io.IOException;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.BiPredicate;

/** What differs between the databases whose changes can be captured. */
public abstract class Capture implements AutoCloseable {
    public static final String RESET =
            "bring the targets in step, then give the session a cold start with `pawl reset`";

    /** A captured table. */
    public record Table(CapturedSource source, TableName name) {
        public String schema() {
            return name.parts().get(0);
        }

        public String table() {
            return name.parts().get(1);
        }

        /** The key of its restart token. */
        public String id() {
            return schema() + "." + table();
        }
    }

    /** The records that a stream has beside its changes. */
    public enum Boundary {
        BEGIN,
        END,
        HEARTBEAT
    }

    public final Host host;
    public final DatabaseLink database;
    /** Names this session's things in the source. */
    public final String key;

    private final List<CapturedSource> sources;
    private final List<Table> tables = new ArrayList<>();
    private BiPredicate<Integer, String> used = (table, column) -> true;

    public Capture(Host host, DatabaseLink database, List<CapturedSource> sources, String key) {
        this.host = host;
        this.sources = sources;
        this.key = key;
        this.database = database;
    }

    /** In the order of the session's sources. */
    public final List<Table> tables() throws IOException {
        if (tables.isEmpty()) {
            tables.addAll(ask(connection -> {
                List<Table> found = new ArrayList<>();
                for (CapturedSource source : sources) {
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
    public final List<Field> fields(Table table) throws IOException {
        return database.transactOnce("source " + table.source().name(), connection -> {
            List<String> unlogged = unloggedColumns(connection, table);
            List<Field> fields = new ArrayList<>();
            for (TableColumn column : database.dialect().columns(connection, table.name())) {

                if (!unlogged.contains(column.name())) {
                    fields.add(new Field(column.name(), column.typeAsRead()));
                }
            }
            return fields;
        });
    }

    /** The columns by which the log names a row. */
    public List<String> identity(Table table) throws IOException {
        return ask(connection -> database.dialect().primaryKey(connection, table.name()));
    }

    /** The sets of columns that no two rows share at any moment. */
    public List<List<String>> uniqueKeys(Table table) throws IOException {
        List<String> key = identity(table);
        return key.isEmpty() ? List.of() : List.of(key);
    }

    /** Whether the log has all the values that a row had before its change. */
    public boolean logsWholeRows(Table table) {
        return true;
    }

    /** Until this is called, every column is taken to matter. */
    public final void useOnly(BiPredicate<Integer, String> columnsByTable) {
        used = columnsByTable;
    }

    public final boolean isUsed(Table table, String column) {
        return used.test(tables.indexOf(table), column);
    }

    /** The tokens that are about to be committed, with what is known of their tables beside the log. */
    public Map<String, RestartPoint> stamp(Map<String, RestartPoint> tokens) {
        return tokens;
    }

    public List<String> unloggedColumns(java.sql.Connection connection, Table table) throws SQLException {
        return List.of();
    }

    /**
     * Checks that the database is set up for capture and still has the log that the tokens point into, and takes its
     * stream from any earlier attempt.
     *
     * @param tokens with the id of each one's table
     */
    public abstract void attach(List<Map.Entry<String, RestartPoint>> tokens) throws IOException;

    /** Starts a transaction on the reader, and gives the place in the log whose state it sees. */
    public abstract LogPosition beginSnapshot(DatabaseLink reader) throws IOException;

    /** A token for a table as it is now. */
    public abstract RestartPoint token(Table table, LogPosition position) throws IOException;

    /** A place, at or after all that is committed, which the stream will reach. Also proves the source alive. */
    public abstract LogPosition probe() throws IOException;

    /** Gives up what the source keeps for this session. */
    public abstract void release() throws IOException;

    /** The log from the cursors' mark. */
    public abstract ChangeStream open(LogCursor cursors) throws IOException;

    /** Whether a transaction's place is known when it begins. If not, only the end of the one before it is. */
    public abstract boolean marksBeginnings();

    /** How long a stream can be silent before it must be broken. */
    public abstract Duration longestSilence();

    /** Whether an error that ended the stream means only that its connection is gone. */
    public abstract boolean isLostStream(Throwable cause);

    public final RuntimeException failure(Throwable failure) {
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

    public final Outage outage(String cause) {
        return new Outage(database.definition(), cause, Duration.ZERO);
    }

    public final SessionException notSetUp(String cause) {
        return new SessionException(
                "connection " + database.definition().name() + " is not set up for change capture: " + cause);
    }

    public final <T> T ask(DatabaseLink.Work<T> work) throws IOException {
        return database.transactOnce("change capture", work);
    }

    @Override
    public final void close() {
        database.close();
    }
}
