package dev.pawl.session.target;

import dev.pawl.definition.Target;
import dev.pawl.session.database.Database;
import dev.pawl.session.database.RowWriter;
import dev.pawl.session.database.TableColumn;
import dev.pawl.session.rows.Batch;
import dev.pawl.session.rows.Column;
import dev.pawl.session.rows.DataType;
import dev.pawl.session.rows.Field;
import dev.pawl.session.rows.ValueWriter;
import java.sql.SQLDataException;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** What a micro-batch comes to for one table: each key's last change, so that all can be applied in bulk. */
public final class NetChanges {
    private final TableTarget table;
    private final List<Batch> batches;
    private final List<TableColumn> columns;
    /** For each batch and row; null for a row that a later one replaces. */
    private final List<@Nullable Operation[]> operations = new ArrayList<>();

    private record Seen(List<Object> key, int batch, int row, boolean isNew) {}

    private NetChanges(TableTarget table, List<Field> fields, List<Batch> batches) {
        this.table = table;
        this.batches = batches;
        this.columns = fields.stream()
                .filter(field -> !TableTarget.isOperation(table.definition(), field))
                .map(field -> table.column(field.name()))
                .toList();
    }

    /**
     * @param batches as a {@link Fitting} gave them
     * @param inOrder whether later rows are later changes
     * @return empty if it cannot be told which change of some key is the last; fewer rows at a time will do
     */
    public static Optional<NetChanges> of(TableTarget table, List<Field> fields, List<Batch> batches, boolean inOrder) {
        NetChanges changes = new NetChanges(table, fields, batches);
        return table.definition().mode() == Target.Mode.INSERT || changes.collapse(inOrder)
                ? Optional.of(changes)
                : Optional.empty();
    }

    /**
     * Applies all but the deletes.
     *
     * @param trustInserts whether a data-driven insert may skip the search for its key, because the table would refuse
     *     one that it has
     */
    public void writeRows(Database database, boolean trustInserts) throws SQLException {
        if (table.definition().mode() == Target.Mode.INSERT) {
            write(
                    database,
                    Operation.INSERT,
                    columns,
                    batches.stream().filter(batch -> batch.size() > 0).toList());
            return;
        }
        int[] key = table.key().stream().mapToInt(columns::indexOf).toArray();
        List<Batch> keys = IntStream.range(0, batches.size())
                .mapToObj(index ->
                        batches.get(index).project(key).filter(row -> operations.get(index)[row] != null))
                .toList();
        if (new Keys(table).haveTwins(database.connection(), database.dialect(), keys)) {
            throw new SQLDataException("it gives the same key of " + table.name() + " more than once", "22000");
        }
        write(database, Operation.UPDATE, columns, select(columns, Operation.UPDATE, Operation.UPDATE));
        write(
                database,
                Operation.UPSERT,
                columns,
                select(columns, Operation.UPSERT, trustInserts ? Operation.UPSERT : Operation.INSERT));
        if (trustInserts) {
            write(database, Operation.INSERT, columns, select(columns, Operation.INSERT, Operation.INSERT));
        }
    }

    public void writeDeletes(Database database) throws SQLException {
        if (table.definition().mode() != Target.Mode.INSERT) {
            write(database, Operation.DELETE, table.key(), select(table.key(), Operation.DELETE, Operation.DELETE));
        }
    }

    private boolean collapse(boolean inOrder) {
        int[] key = table.key().stream().mapToInt(columns::indexOf).toArray();
        Operation ofAll = Operation.of(table.definition().mode());
        Map<List<Object>, Seen> latest = new HashMap<>();
        for (int index = 0; index < batches.size(); index++) {
            Batch batch = batches.get(index);
            operations.add(new Operation[batch.size()]);
            for (int row = 0; row < batch.size(); row++) {
                Operation operation = ofAll != null ? ofAll : Operation.of(batch.column(columns.size()), row);
                List<Object> values = keyOf(batch, key, row);
                if (values.size() < key.length) {
                    // A new row whose key the database is to give.
                    operations.get(index)[row] = operation;
                    continue;
                }
                int at = row;
                List<Object> loose = IntStream.of(key)
                        .mapToObj(position -> Keys.loosely(batch.column(position), at))
                        .toList();
                Seen before = latest.get(loose);
                if (before != null) {
                    if (!inOrder || !before.key().equals(values)) {
                        return false;
                    }
                    operations.get(before.batch())[before.row()] = null;
                }
                boolean isNew = before == null ? operation == Operation.INSERT : before.isNew();
                latest.put(loose, new Seen(values, index, row, isNew));
                boolean stands = ofAll != null || operation == Operation.DELETE;
                operations.get(index)[row] = stands ? operation : isNew ? Operation.INSERT : Operation.UPSERT;
            }
        }
        return true;
    }

    private static List<Object> keyOf(Batch batch, int[] key, int row) {
        List<Object> values = new ArrayList<>(key.length);
        for (int position : key) {
            Column column = batch.column(position);
            if (!column.isNull(row)) {
                boolean plain = !column.type().isBytes() && column.type().kind() != DataType.Kind.DECIMAL;
                values.add(plain ? (Object) column.number(row) : ValueWriter.PLAIN.text(column, row));
            }
        }
        return values;
    }

    private List<Batch> select(List<TableColumn> wanted, Operation one, Operation other) {
        int[] positions = wanted.stream().mapToInt(columns::indexOf).toArray();
        return IntStream.range(0, batches.size())
                .mapToObj(index -> batches.get(index)
                        .project(positions)
                        .filter(row ->
                                operations.get(index)[row] == one || operations.get(index)[row] == other))
                .filter(batch -> batch.size() > 0)
                .toList();
    }

    private void write(Database database, Operation operation, List<TableColumn> written, List<Batch> rows)
            throws SQLException {
        if (!rows.isEmpty()) {
            try (RowWriter writer =
                    Transaction.writer(database.connection(), database.dialect(), table, operation, written)) {
                for (Batch batch : rows) {
                    writer.write(batch);
                }
                writer.finish();
            }
        }
    }
}
