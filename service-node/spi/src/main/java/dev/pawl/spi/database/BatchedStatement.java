package dev.pawl.spi.database;

import dev.pawl.spi.rows.Batch;
import dev.pawl.spi.rows.Column;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Collections;
import java.util.List;

/** A statement that runs once for each row, with the row's values as its parameters. */
public final class BatchedStatement implements RowWriter {
    private final Dialect dialect;
    private final List<TableColumn> columns;
    private final PreparedStatement statement;
    private boolean singly;
    private long affected;

    public BatchedStatement(Connection connection, Dialect dialect, String sql, List<TableColumn> columns)
            throws SQLException {
        this.dialect = dialect;
        this.columns = columns;
        this.statement = connection.prepareStatement(sql);
    }

    public static String insert(Dialect dialect, String table, List<TableColumn> columns) {
        return "INSERT INTO " + table + " (" + dialect.quoted(columns) + ") VALUES " + parameters(columns);
    }

    public static String parameters(List<TableColumn> columns) {
        return "(" + String.join(", ", Collections.nCopies(columns.size(), "?")) + ")";
    }

    /** Has it send each row alone and read all its results, for a driver that reads only a batched row's first. */
    public BatchedStatement singly() {
        singly = true;
        return this;
    }

    /** Has the driver cancel a batch that takes longer. */
    public BatchedStatement within(Duration limit) throws SQLException {
        statement.setQueryTimeout(Math.toIntExact(limit.toSeconds()));
        return this;
    }

    /**
     * Reads all results of an execution, since a later statement's error is only reported when its result is asked
     * for. Gives the last update count, which follows those of any triggers.
     *
     * @param gaveRows what {@code execute} returned
     */
    public static int lastCount(Statement statement, boolean gaveRows) throws SQLException {
        int last = Statement.SUCCESS_NO_INFO;
        for (boolean isRows = gaveRows; ; isRows = statement.getMoreResults()) {
            int count = isRows ? last : statement.getUpdateCount();
            if (!isRows && count == -1) {
                return last;
            }
            last = count;
        }
    }

    /** The number of table rows that each row affected; negative where the driver does not say. */
    public int[] execute(Batch batch) throws SQLException {
        int[] counts = new int[batch.size()];
        for (int row = 0; row < batch.size(); row++) {
            bind(dialect, statement, 0, columns, batch, row);
            if (singly) {
                counts[row] = lastCount(statement, statement.execute());
            } else {
                statement.addBatch();
            }
        }
        return singly || batch.size() == 0 ? counts : statement.executeBatch();
    }

    /** The rows for which the statement, a query, gives any. */
    public BitSet find(Batch batch) throws SQLException {
        BitSet found = new BitSet();
        for (int row = 0; row < batch.size(); row++) {
            bind(dialect, statement, 0, columns, batch, row);
            try (ResultSet result = statement.executeQuery()) {
                found.set(row, result.next());
            }
        }
        return found;
    }

    /** Binds a row to the parameters that follow the first {@code before}. */
    public static void bind(
            Dialect dialect, PreparedStatement statement, int before, List<TableColumn> columns, Batch batch, int row)
            throws SQLException {
        for (int position = 0; position < columns.size(); position++) {
            Column values = batch.column(position);
            if (values.isNull(row)) {
                dialect.bindNull(statement, before + position + 1, columns.get(position));
            } else {
                dialect.bind(statement, before + position + 1, columns.get(position), values, row);
            }
        }
    }

    /** For an insert. */
    @Override
    public void write(Batch batch) throws SQLException {
        if (Arrays.stream(execute(batch)).anyMatch(count -> count == 0)) {
            throw Dialect.droppedRow();
        }
        affected += batch.size();
    }

    @Override
    public long finish() {
        return affected;
    }

    @Override
    public void close() throws SQLException {
        statement.close();
    }
}
