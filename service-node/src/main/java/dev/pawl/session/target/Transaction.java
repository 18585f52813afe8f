package dev.pawl.session.target;

import dev.pawl.definition.Sql;
import dev.pawl.session.database.Database;
import dev.pawl.session.database.Dialect;
import dev.pawl.session.database.Query;
import dev.pawl.session.database.RowWriter;
import dev.pawl.session.database.TableColumn;
import dev.pawl.session.database.TableName;
import dev.pawl.session.rows.Batch;
import dev.pawl.session.rows.RejectSink;
import dev.pawl.session.rows.SessionException;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Savepoint;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What one try at a transaction may do.
 *
 * <p>The first try sends rows in bulk. If the database refuses one, it does not say which, so the {@link Loader} rolls
 * back and makes a careful try: each batch behind a savepoint, halved until the refused rows stand alone.
 *
 * <p>On SQL Server a refusal can end the whole transaction, savepoints and all. Then the try is given up too, and the
 * next one knows what was refused and does not send it again.
 */
public final class Transaction {
    /** Each costs up to two more tries. */
    private static final int MOST_FATAL_ROWS = 100;

    private final Database database;
    private final Dialect dialect;
    private final boolean careful;
    private @Nullable TableTarget target;
    private @Nullable RowWriter writer;
    private final Map<Slice, String> fatal;
    private int batches;
    private long unmatched;
    private boolean repeatable = true;

    /** Some rows of one of the batches that each try is given, in the same order. */
    record Slice(int batch, int from, int to) {
        int size() {
            return to - from;
        }
    }

    /** Ends a try that was not careful, or whose transaction the database has ended. */
    static final class RowRefused extends RuntimeException {
        private static final long serialVersionUID = 1;

        RowRefused() {
            super(null, null, false, false);
        }
    }

    /** @param fatal the refusals that ended earlier tries, with their reasons; it adds its own */
    Transaction(Database database, boolean careful, Map<Slice, String> fatal) {
        this.fatal = fatal;
        this.database = database;
        this.dialect = database.dialect();
        this.careful = careful;
    }

    /**
     * Applies rows that a {@link Fitting} gave. In an update or upsert, the rows that one transaction writes to a table
     * in a row must have different keys.
     *
     * @param rejects takes the rows that the database refuses
     */
    public void write(TableTarget table, Batch batch, RejectSink rejects) {
        if (batch.size() == 0) {
            return;
        }
        if (table != target) {
            flush();
        }
        target = table;
        repeatable &= table.whyUnsafe().isEmpty();
        try {
            if (careful) {
                writeCarefully(table, batch, new Slice(batches++, 0, batch.size()), rejects);
            } else {
                writer = writer != null ? writer : writer(table, batch);
                writer.write(batch);
                unmatched += batch.size();
            }
        } catch (SQLException e) {
            throw failure(table, e);
        }
    }

    /** Runs a user's statement. */
    public void execute(Sql sql) {
        execute(sql, Query.of(sql.text(), database.context()));
    }

    /** Runs a part of one. */
    public void execute(Sql sql, Query part) {
        database.checkFiles(sql);
        flush();
        try {
            database.execute(part);
        } catch (SQLException e) {
            throw database.failure(sql.place().toString(), e);
        }
    }

    /** Empties tables, which are listed parents first. */
    public void truncate(List<TableTarget> tables) {
        List<TableName> names =
                tables.stream().map(TableTarget::name).distinct().toList();
        try {
            dialect.truncate(connection(), names);
        } catch (SQLException e) {
            throw database.failure(tables.get(0).definition().place() + ": truncating " + names, e);
        }
    }

    /** The connection, once the database has taken all rows so far. */
    public Connection connection() {
        flush();
        return database.connection();
    }

    /** Rows that changed nothing, such as updates of keys that the table lacks. Known once the rows are taken. */
    public long unmatched() {
        return Math.max(0, unmatched);
    }

    /** False once it has written to a table that may not roll back, or may lose what was committed. */
    boolean isRepeatable() {
        return repeatable;
    }

    /** Lets go of a write that an error interrupted, so that the connection can roll back. */
    void abandon() {
        try {
            if (writer != null) {
                writer.close();
            }
        } catch (SQLException e) {
            database.close();
        }
    }

    static RowWriter writer(
            Connection connection, Dialect dialect, TableTarget table, Operation operation, List<TableColumn> columns)
            throws SQLException {
        return operation == Operation.INSERT
                ? dialect.inserter(connection, table.name().sql(dialect), columns)
                : new KeyedWriter(connection, dialect, table, operation, columns);
    }

    private RowWriter writer(TableTarget table, Batch batch) throws SQLException {
        List<TableColumn> columns = batch.fields().stream()
                .filter(field -> !TableTarget.isOperation(table.definition(), field))
                .map(field -> table.column(field.name()))
                .toList();
        Operation operation = Operation.of(table.definition().mode());
        return operation == null
                ? new DataDrivenWriter(database.connection(), dialect, table, columns)
                : writer(database.connection(), dialect, table, operation, columns);
    }

    private void flush() {
        if (writer == null || target == null) {
            return;
        }
        try {
            unmatched -= writer.finish();
            writer.close();
            writer = null;
        } catch (SQLException e) {
            throw failure(target, e);
        }
    }

    private void writeCarefully(TableTarget table, Batch batch, Slice slice, RejectSink rejects) throws SQLException {
        Batch rows = batch.slice(slice.from(), slice.to());
        String refusal = fatal.containsKey(slice) ? fatal.get(slice) : refusal(table, rows, slice);
        if (refusal != null && slice.size() == 1) {
            rejects.reject(rows.place(0), refusal, rows.describe(0));
        } else if (refusal != null) {
            // Halving would lose the transaction again at every step.
            int step = fatal.containsKey(slice) ? 1 : (slice.size() + 1) / 2;
            for (int from = slice.from(); from < slice.to(); from += step) {
                writeCarefully(
                        table, batch, new Slice(slice.batch(), from, Math.min(from + step, slice.to())), rejects);
            }
        }
    }

    /** Writes all the rows, or none and says why. */
    private @Nullable String refusal(TableTarget table, Batch rows, Slice slice) throws SQLException {
        Connection connection = database.connection();
        Savepoint savepoint = connection.setSavepoint();
        String refusal = null;
        try (RowWriter once = writer(table, rows)) {
            once.write(rows);
            unmatched += rows.size() - once.finish();
        } catch (SQLException e) {
            if (!dialect.isAboutData(e)) {
                throw e;
            }
            refusal = dialect.describe(e);
            if (!dialect.rollBack(connection, savepoint)) {
                throw ended(table, slice, refusal);
            }
        }
        dialect.release(connection, savepoint);
        return refusal;
    }

    private RuntimeException ended(TableTarget table, Slice slice, String refusal) {
        fatal.put(slice, refusal);
        if (repeatable
                && fatal.keySet().stream().filter(each -> each.size() == 1).count() <= MOST_FATAL_ROWS) {
            return new RowRefused();
        }
        return new SessionException(("%s: table %s refuses rows by ending the transaction, which is tried again for"
                        + " %d of them at most: %s. Filter such rows out in the mapping, or lower commit-interval")
                .formatted(table.definition().place(), table.name(), MOST_FATAL_ROWS, refusal));
    }

    private RuntimeException failure(TableTarget table, SQLException e) {
        return dialect.isAboutData(e) && !careful && repeatable
                ? new RowRefused()
                : database.failure(table.definition().place() + ": table " + table.name(), e);
    }
}
