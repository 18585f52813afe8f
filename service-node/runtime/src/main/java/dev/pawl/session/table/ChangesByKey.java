package dev.pawl.session.table;

import dev.pawl.session.database.Database;
import dev.pawl.spi.database.RowOperation;
import dev.pawl.spi.database.RowWriter;
import dev.pawl.spi.database.TableColumn;
import dev.pawl.spi.rows.Batch;
import dev.pawl.spi.rows.Column;
import dev.pawl.spi.rows.DataType;
import dev.pawl.spi.rows.Field;
import dev.pawl.spi.rows.ValueWriter;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Rows that each change a table by its key. They are applied in bulk, an operation at a time, which is right only while
 * no key comes twice: a load {@linkplain DataDrivenWriter cuts them into rounds}, and a real-time session {@linkplain
 * NetChanges keeps each key's last change}.
 */
final class ChangesByKey {
    private final Database database;
    private final TableTarget table;
    private final List<Batch> batches;
    private final List<TableColumn> columns;
    private final int[] key;
    /** For each batch and row; null for a row that is left out. */
    private final List<@Nullable RowOperation[]> operations = new ArrayList<>();

    /** @param batches as a {@link RowFitter} gave them */
    ChangesByKey(Database database, TableTarget table, List<Field> fields, List<Batch> batches) {
        this.database = database;
        this.table = table;
        this.batches = batches;
        this.columns = table.columnsOf(fields);
        this.key = table.key().stream().mapToInt(columns::indexOf).toArray();
        RowOperation ofAll = table.operation();
        for (Batch batch : batches) {
            @Nullable RowOperation[] own = new RowOperation[batch.size()];
            Arrays.setAll(own, row -> ofAll != null ? ofAll : RowOperation.of(batch.column(columns.size()), row));
            operations.add(own);
        }
    }

    @Nullable
    RowOperation operation(int batch, int row) {
        return operations.get(batch)[row];
    }

    void set(int batch, int row, @Nullable RowOperation operation) {
        operations.get(batch)[row] = operation;
    }

    /** The same for keys that the table may take for one. Null for a new row that leaves its key to the database. */
    @Nullable
    List<Object> looseKey(int batch, int row) {
        List<Object> values = new ArrayList<>(key.length);
        for (int position : key) {
            Column column = batches.get(batch).column(position);
            if (column.isNull(row)) {
                return null;
            }
            values.add(Keys.loosely(column, row));
        }
        return values;
    }

    /** Whether two rows with one loose key spell it alike. */
    boolean spellAlike(int batch, int row, int otherBatch, int otherRow) {
        return IntStream.of(key).allMatch(position -> {
            Column one = batches.get(batch).column(position);
            boolean plain = !one.type().isBytes() && one.type().kind() != DataType.Kind.DECIMAL;
            Column other = batches.get(otherBatch).column(position);
            return plain
                    ? one.number(row) == other.number(otherRow)
                    : ValueWriter.PLAIN.text(one, row).equals(ValueWriter.PLAIN.text(other, otherRow));
        });
    }

    /** Whether the database takes two of the keys for one, although they differ even loosely. */
    boolean haveTwins() throws SQLException {
        return new Keys(table).haveTwins(database.connection(), database.dialect(), select(key, Objects::nonNull));
    }

    /**
     * Applies the rows that have one of some operations, as this one. Gives the number of the table's rows that it met.
     */
    long write(RowOperation as, Predicate<@Nullable RowOperation> wanted) throws SQLException {
        boolean keyOnly = as == RowOperation.DELETE;
        List<Batch> rows =
                select(keyOnly ? key : IntStream.range(0, columns.size()).toArray(), wanted);
        if (rows.isEmpty()) {
            return 0;
        }
        try (RowWriter writer = Transaction.writer(
                database.connection(), database.dialect(), table, as, keyOnly ? table.key() : columns)) {
            for (Batch batch : rows) {
                writer.write(batch);
            }
            return writer.finish();
        }
    }

    long write(RowOperation operation) throws SQLException {
        return write(operation, own -> own == operation);
    }

    private List<Batch> select(int[] positions, Predicate<@Nullable RowOperation> wanted) {
        return IntStream.range(0, batches.size())
                .mapToObj(batch ->
                        batches.get(batch).project(positions).filter(row -> wanted.test(operation(batch, row))))
                .filter(batch -> batch.size() > 0)
                .toList();
    }
}
