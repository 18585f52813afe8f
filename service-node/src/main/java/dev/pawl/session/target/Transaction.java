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
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Savepoint;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What one try at a transaction may do.
 *
 * <p>The first try sends rows in bulk. If the database refuses one, it does not say which, so the {@link Loader} rolls
 * back and makes a careful try: each batch behind a savepoint, halved until the refused rows stand alone.
 */
public final class Transaction {
    private final Database database;
    private final Dialect dialect;
    private final boolean careful;
    private @Nullable TableTarget target;
    private @Nullable RowWriter writer;
    private long unmatched;
    private boolean repeatable = true;

    /** Ends a try that was not careful. */
    static final class RowRefused extends RuntimeException {
        private static final long serialVersionUID = 1;

        RowRefused() {
            super(null, null, false, false);
        }
    }

    Transaction(Database database, boolean careful) {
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
        try {
            Query.of(sql.text(), database.context()).execute(connection(), dialect);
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

    private void writeCarefully(TableTarget table, Batch batch, RejectSink rejects) throws SQLException {
        Connection connection = database.connection();
        Savepoint savepoint = connection.setSavepoint();
        SQLException refusal = null;
        try (RowWriter once = writer(table, batch)) {
            once.write(batch);
            unmatched += batch.size() - once.finish();
        } catch (SQLException e) {
            if (!dialect.isAboutData(e)) {
                throw e;
            }
            connection.rollback(savepoint);
            refusal = e;
        }
        dialect.release(connection, savepoint);
        if (refusal != null && batch.size() == 1) {
            rejects.reject(batch.place(0), dialect.describe(refusal), batch.describe(0));
        } else if (refusal != null) {
            writeCarefully(table, batch.slice(0, batch.size() / 2), rejects);
            writeCarefully(table, batch.slice(batch.size() / 2, batch.size()), rejects);
        }
    }

    private RuntimeException failure(TableTarget table, SQLException e) {
        return dialect.isAboutData(e) && !careful && repeatable
                ? new RowRefused()
                : database.failure(table.definition().place() + ": table " + table.name(), e);
    }
}
