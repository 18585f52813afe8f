package dev.pawl.session.target;

import dev.pawl.session.database.Dialect;
import dev.pawl.session.database.RowWriter;
import dev.pawl.session.database.TableColumn;
import dev.pawl.session.rows.Batch;
import dev.pawl.session.rows.Column;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;

/**
 * Does with each row what its {@code _op} says. Rows are taken in rounds that end before a key comes again, so that a
 * round can be applied in bulk and each key still sees its changes in order.
 */
final class DataDrivenWriter implements RowWriter {
    private final Connection connection;
    private final Dialect dialect;
    private final TableTarget target;
    private final List<TableColumn> columns;
    private final int[] key;
    private long affected;

    /** @param columns of the batches, but for the {@code _op} that follows them */
    DataDrivenWriter(Connection connection, Dialect dialect, TableTarget target, List<TableColumn> columns) {
        this.connection = connection;
        this.dialect = dialect;
        this.target = target;
        this.columns = columns;
        this.key = target.key().stream().mapToInt(columns::indexOf).toArray();
    }

    @Override
    public void write(Batch batch) throws SQLException {
        Set<List<Object>> keys = new HashSet<>();
        int first = 0;
        for (int row = 0; row < batch.size(); row++) {
            List<Object> values = keyOf(batch, row);
            if (values.size() == key.length && !keys.add(values)) {
                apply(batch, first, row);
                first = row;
                keys = new HashSet<>(Set.of(values));
            }
        }
        apply(batch, first, batch.size());
    }

    @Override
    public long finish() {
        return affected;
    }

    @Override
    public void close() {}

    /** Shorter than the key for a new row that leaves it to the database. */
    private List<Object> keyOf(Batch batch, int row) {
        List<Object> values = new ArrayList<>(key.length);
        for (int position : key) {
            if (!batch.column(position).isNull(row)) {
                values.add(Keys.loosely(batch.column(position), row));
            }
        }
        return values;
    }

    private void apply(Batch batch, int from, int to) throws SQLException {
        if (new Keys(target)
                .haveTwins(connection, dialect, List.of(batch.project(key).slice(from, to)))) {
            apply(batch, from, (from + to) / 2);
            apply(batch, (from + to) / 2, to);
            return;
        }
        Column operations = batch.column(columns.size());
        for (Operation operation : Operation.values()) {
            int[] rows = IntStream.range(from, to)
                    .filter(row -> Operation.of(operations, row) == operation)
                    .toArray();
            if (rows.length == 0) {
                continue;
            }
            boolean keyOnly = operation == Operation.DELETE;
            int[] used = keyOnly ? key : IntStream.range(0, columns.size()).toArray();
            try (RowWriter writer =
                    Transaction.writer(connection, dialect, target, operation, keyOnly ? target.key() : columns)) {
                writer.write(batch.project(used).select(rows));
                affected += writer.finish();
            }
        }
    }
}
