package dev.pawl.session.table;

import dev.pawl.definition.Target;
import dev.pawl.session.database.Database;
import dev.pawl.spi.SessionException;
import dev.pawl.spi.Sql;
import dev.pawl.spi.database.Dialect;
import dev.pawl.spi.database.Query;
import dev.pawl.spi.database.RowOperation;
import dev.pawl.spi.database.RowWriter;
import dev.pawl.spi.database.Sieve;
import dev.pawl.spi.database.TableColumn;
import dev.pawl.spi.database.TableName;
import dev.pawl.spi.rows.Batch;
import dev.pawl.spi.rows.RejectSink;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.BitSet;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SortedMap;
import org.jspecify.annotations.Nullable;

/**
 * What one try at a transaction may do.
 *
 * <p>The first try sends rows in bulk. If the database refuses one, it does not say which, so the {@link Loader} rolls
 * back and makes a careful try: each batch behind a savepoint, and the refused rows found by the dialect's sieve, or
 * else by trial.
 *
 * <p>On SQL Server a refusal can end the whole transaction, savepoints and all. Then the try is given up too, and the
 * next one knows what was refused and does not send it again.
 */
public final class Transaction {
    /** Each costs up to two more tries. */
    private static final int MOST_FATAL_ROWS = 100;

    /** Of refused changes by key, so many are tried in bulk again before the database takes them one by one. */
    private static final int PIECE_ROWS = 1024;

    private final Database database;
    private final Dialect dialect;
    private final boolean careful;
    private @Nullable TableTarget target;
    private @Nullable RowWriter writer;
    private final Map<Slice, String> fatal;
    private final Map<TableTarget, Sifting> siftings = new IdentityHashMap<>();
    private int batches;
    private boolean dirty;
    private long unmatched;
    private boolean repeatable = true;

    /** Some rows of one of the batches that each try is given, in the same order. */
    public record Slice(int batch, int from, int to) {
        int size() {
            return to - from;
        }
    }

    /** Ends a try that was not careful, or whose transaction the database has ended. */
    public static final class RowRefused extends RuntimeException {
        private static final long serialVersionUID = 1;

        RowRefused() {
            super(null, null, false, false);
        }
    }

    /** @param fatal the refusals that ended earlier tries, with their reasons; it adds its own */
    public Transaction(Database database, boolean careful, Map<Slice, String> fatal) {
        this.fatal = fatal;
        this.database = database;
        this.dialect = database.dialect();
        this.careful = careful;
    }

    /**
     * Applies rows that a {@link RowFitter} gave. In an update or upsert, the rows that one transaction writes to a
     * table in a row must have different keys.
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
            // A table that cannot roll back would keep the rows of each trial.
            if (careful && table.whyUnsafe().isEmpty()) {
                writeCarefully(table, batch, rejects);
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
        execute(sql, database.context().query(sql.text()));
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

    /** Has the loader roll this try back, and make another. */
    public RuntimeException again() {
        return new RowRefused();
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
    public boolean isRepeatable() {
        return repeatable;
    }

    /** Lets go of a write that an error interrupted, so that the connection can roll back. */
    public void abandon() {
        try {
            if (writer != null) {
                writer.close();
            }
        } catch (SQLException e) {
            database.close();
        }
    }

    static RowWriter writer(
            Connection connection,
            Dialect dialect,
            TableTarget table,
            RowOperation operation,
            List<TableColumn> columns)
            throws SQLException {
        return operation == RowOperation.INSERT
                ? dialect.inserter(connection, table.name().sql(dialect), columns)
                : new KeyedWriter(connection, dialect, table, operation, columns);
    }

    private RowWriter writer(TableTarget table, Batch batch) throws SQLException {

        if (table.definition().updateSql() != null) {
            return new OwnUpdates(database, table, table.definition().updateSql());
        }
        RowOperation operation = table.operation();
        return operation == null
                ? new DataDrivenWriter(database, table)
                : writer(database.connection(), dialect, table, operation, table.columnsOf(batch.fields()));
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

    private void writeCarefully(TableTarget table, Batch batch, RejectSink rejects) throws SQLException {
        Sifting sifting = siftings.computeIfAbsent(table, unused -> new Sifting(database, table));

        if (!sifting.canTake(batch)) {
            search(table, batch, rejects);
        } else if (needsSifting(table, batch)) {
            sift(table, sifting, batch, rejects);
        }
    }

    private void sift(TableTarget table, Sifting sifting, Batch batch, RejectSink rejects) throws SQLException {
        if (table.definition().mode() == Target.Mode.INSERT) {
            Optional<SortedMap<Integer, String>> refused = sifting.insert(batch);
            if (refused.isPresent()) {
                refused.get().forEach((row, reason) -> reject(batch, row, reason, rejects));
            } else {
                search(table, batch, rejects);
            }
            return;
        }

        BitSet suspects = sifting.suspects(batch);
        Batch rest = batch.filter(row -> !suspects.get(row));
        if (rest.size() > 0 && (suspects.isEmpty() || isRefused(table, rest))) {
            for (int from = 0; from < rest.size(); from += PIECE_ROWS) {
                Batch piece = rest.slice(from, Math.min(rest.size(), from + PIECE_ROWS));
                if (needsSifting(table, piece)) {
                    changeSingly(table, sifting, piece, rejects);
                }
            }
        }
        changeSingly(table, sifting, batch.filter(suspects::get), rejects);
    }

    private void changeSingly(TableTarget table, Sifting sifting, Batch rows, RejectSink rejects) throws SQLException {
        Optional<Sieve.Changed> changed = sifting.change(rows);
        if (changed.isPresent()) {
            changed.get().refused().forEach((row, reason) -> reject(rows, row, reason, rejects));
            unmatched += changed.get().unmatched();
        } else {
            search(table, rows, rejects);
        }
    }

    /** If they do not, they are written. Bad rows come in company, so after some the next are not tried in bulk. */
    private boolean needsSifting(TableTarget table, Batch rows) throws SQLException {
        boolean doubtful = dirty;
        dirty = false;
        return doubtful || isRefused(table, rows);
    }

    /** If they are not, they are written. */
    private boolean isRefused(TableTarget table, Batch rows) throws SQLException {
        return refusal(table, rows, new Slice(batches++, 0, rows.size())) != null;
    }

    private void search(TableTarget table, Batch batch, RejectSink rejects) throws SQLException {
        int number = batches++;
        BadRowSearch.run(
                batch.size(),
                (from, to) -> refusal(table, batch.slice(from, to), new Slice(number, from, to)),
                (reason, row) -> reject(batch, row, reason, rejects),
                // Halving would lose the transaction again at every step.
                (from, to) -> fatal.containsKey(new Slice(number, from, to)));
    }

    private void reject(Batch batch, int row, String reason, RejectSink rejects) {
        dirty = true;
        rejects.reject(batch.place(row), reason, batch.describe(row));
    }

    private @Nullable String refusal(TableTarget table, Batch rows, Slice slice) throws SQLException {
        return fatal.containsKey(slice)
                ? fatal.get(slice)
                : BadRowSearch.refusalOf(
                        database,
                        () -> {
                            try (RowWriter once = writer(table, rows)) {
                                once.write(rows);
                                unmatched += rows.size() - once.finish();
                            }
                        },
                        refusal -> ended(table, slice, refusal));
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
