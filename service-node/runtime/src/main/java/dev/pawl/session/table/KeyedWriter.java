package dev.pawl.session.table;

import dev.pawl.spi.database.BatchedStatement;
import dev.pawl.spi.database.Dialect;
import dev.pawl.spi.database.Equality;
import dev.pawl.spi.database.Route;
import dev.pawl.spi.database.RowOperation;
import dev.pawl.spi.database.RowWriter;
import dev.pawl.spi.database.Staging;
import dev.pawl.spi.database.TableColumn;
import dev.pawl.spi.rows.Batch;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Updates, upserts or deletes rows, no two of which have the same key. Many rows are bulk-loaded into a temporary table
 * and joined to the target; a few, or those of a database with no such path, take a statement each. Neither way needs
 * a unique index.
 */
final class KeyedWriter implements RowWriter {
    private static final int ROWS_WORTH_STAGING = 200;

    private final Connection connection;
    private final Dialect dialect;
    private final TableTarget target;
    private final String table;
    private final RowOperation operation;
    private final List<TableColumn> columns;
    private final List<TableColumn> changed;
    private final @Nullable Staging staging;
    private @Nullable RowWriter stager;
    private String staged = "";
    private long affected;

    /** @param columns of the batches; for a delete, only the key's */
    KeyedWriter(
            Connection connection,
            Dialect dialect,
            TableTarget target,
            RowOperation operation,
            List<TableColumn> columns) {
        this.connection = connection;
        this.dialect = dialect;
        this.target = target;
        this.table = target.name().sql(dialect);
        this.operation = operation;
        this.columns = columns;
        this.changed = target.changedOf(columns);
        this.staging = dialect.staging().orElse(null);
    }

    @Override
    public void write(Batch batch) throws SQLException {
        if (stager == null
                && staging != null
                && (batch.size() >= ROWS_WORTH_STAGING || hasUnusualKey())
                && dialect.route(connection, table) != Route.REWRITTEN) {
            staged = staging.create(connection, target.name(), columns);
            stager = dialect.inserter(connection, staged, columns);
        }
        if (stager != null) {
            stager.write(batch);
        } else {
            writeEach(batch);
        }
    }

    @Override
    public long finish() throws SQLException {
        if (stager != null && staging != null) {
            long rows = stager.finish();
            close();
            staging.filled(connection, staged);
            affected += applyStaged(staging, rows);
            Dialect.execute(connection, staging.clear(staged));
        }
        return affected;
    }

    @Override
    public void close() throws SQLException {
        RowWriter open = stager;
        stager = null;
        if (open != null) {
            open.close();
        }
    }

    /** Such a key is only sure to be compared as its column's type once it is in a column of that type. */
    private boolean hasUnusualKey() {
        return target.key().stream().anyMatch(column -> column.equality() == Equality.OWN);
    }

    private long applyStaged(Staging sql, long rows) throws SQLException {
        String joined = joined();
        if (operation == RowOperation.DELETE) {
            long deleted = Dialect.execute(connection, sql.delete(table, staged, quoted(target.key()), joined));
            if (dialect.mayDropRows(connection, table) && count(matched()) > 0) {
                throw Dialect.droppedRow();
            }
            return deleted;
        }
        if (operation == RowOperation.UPSERT && sql.merge(connection, table, staged, columns, changed, joined)) {
            return rows;
        }
        long updated = changed.isEmpty() ? 0 : execute(sql.update(table, staged, quoted(changed), joined));
        boolean mayDrop = dialect.mayDropRows(connection, table);
        if (mayDrop && !changed.isEmpty()) {
            updated = checkUpdated(sql, updated);
        }
        if (operation == RowOperation.UPDATE) {
            return updated;
        }
        String insert = sql.insert(table, dialect.quoted(columns), staged);
        String unmatched = " WHERE NOT EXISTS (SELECT 1 FROM " + table + " t WHERE " + joined + ")";
        if (!mayDrop) {
            return updated + execute(updated == 0 && !changed.isEmpty() ? insert : insert + unmatched);
        }
        String missing = "SELECT count(*) FROM " + staged + " s" + unmatched;
        long wanted = count(missing);
        if (execute(insert + unmatched) < wanted && count(missing) > 0) {
            throw Dialect.droppedRow();
        }
        return updated + wanted;
    }

    /**
     * An update that a trigger passes over, or carries out itself, is not counted. Then the rows must be seen to have
     * their values. Gives the number that the staged rows match.
     */
    private long checkUpdated(Staging sql, long counted) throws SQLException {
        long wanted = count(matched());
        if (counted < wanted && count(matched() + " WHERE " + sql.differs(quoted(changed))) > 0) {
            throw Dialect.droppedRow();
        }
        return wanted;
    }

    private String matched() {
        return "SELECT count(*) FROM " + staged + " s JOIN " + table + " t ON " + joined();
    }

    private String joined() {
        return dialect.each(target.key(), "t.%s = s.%1$s", " AND ");
    }

    private long execute(String change) throws SQLException {
        return Dialect.execute(connection, dialect.strict(connection, table, change));
    }

    private long count(String query) throws SQLException {
        return Long.parseLong(Dialect.ask(connection, query).orElseThrow());
    }

    private void writeEach(Batch batch) throws SQLException {
        String where = target.key().stream()
                .map(column -> dialect.quote(column.name()) + " = " + dialect.keyParameter(column))
                .collect(Collectors.joining(" AND ", " WHERE ", ""));
        List<TableColumn> parameters = new ArrayList<>(changed);
        parameters.addAll(target.key());
        String set = dialect.each(changed, "%s = ?", ", ");
        String sql = operation == RowOperation.DELETE
                ? "DELETE FROM " + table + where
                : "UPDATE " + table + " SET " + set + where;
        if (changed.isEmpty() && operation != RowOperation.DELETE) {
            writeKeys(batch, where);
            return;
        }
        int[] counts;
        try (BatchedStatement statement =
                dialect.batched(connection, table, dialect.strict(connection, table, sql), parameters)) {
            counts = statement.execute(
                    batch.project(parameters.stream().mapToInt(columns::indexOf).toArray()));
        }
        affected += Arrays.stream(counts).filter(count -> count != 0).count();
        Batch missing = batch.filter(row -> counts[row] == 0);
        if (operation == RowOperation.DELETE) {
            if (missing.size() > 0
                    && dialect.mayDropRows(connection, table)
                    && !find(missing, where).isEmpty()) {
                throw Dialect.droppedRow();
            }
            return;
        }
        if (operation == RowOperation.UPSERT && Arrays.stream(counts).anyMatch(count -> count < 0)) {
            throw new SQLException("its driver does not say which rows a batch updated, which an upsert must know");
        }
        if (missing.size() > 0 && staging != null && dialect.mayDropRows(connection, table)) {
            missing = absent(staging, missing, where);
        }
        if (operation == RowOperation.UPSERT) {
            insert(missing);
        }
    }

    /** With nothing to set, an update is not needed to find the keys, and an identity column would refuse it. */
    private void writeKeys(Batch batch, String where) throws SQLException {
        BitSet found = find(batch, where);
        affected += found.cardinality();
        if (operation == RowOperation.UPSERT) {
            insert(batch.filter(row -> !found.get(row)));
        }
    }

    private void insert(Batch rows) throws SQLException {
        if (rows.size() > 0) {
            try (RowWriter inserter = dialect.inserter(connection, table, columns)) {
                inserter.write(rows);
                affected += inserter.finish();
            }
        }
    }

    private BitSet find(Batch rows, String where) throws SQLException {
        try (BatchedStatement query =
                new BatchedStatement(connection, dialect, "SELECT 1 FROM " + table + where, target.key())) {
            return query.find(rows.project(
                    target.key().stream().mapToInt(columns::indexOf).toArray()));
        }
    }

    /** Of the rows whose update was not counted, those whose key is not there. The others are checked. */
    private Batch absent(Staging sql, Batch rows, String where) throws SQLException {
        BitSet found = find(rows, where);
        if (!found.isEmpty() && !changed.isEmpty()) {
            staged = sql.create(connection, target.name(), columns);
            try (RowWriter inserter = dialect.inserter(connection, staged, columns)) {
                inserter.write(rows.filter(found::get));
                inserter.finish();
            }
            checkUpdated(sql, 0);
            Dialect.execute(connection, sql.clear(staged));
        }
        affected += found.cardinality();
        return rows.filter(row -> !found.get(row));
    }

    private List<String> quoted(List<TableColumn> some) {
        return some.stream().map(column -> dialect.quote(column.name())).toList();
    }
}
