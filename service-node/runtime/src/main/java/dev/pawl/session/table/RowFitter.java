package dev.pawl.session.table;

import dev.pawl.definition.Target;
import dev.pawl.spi.SessionException;
import dev.pawl.spi.database.RowOperation;
import dev.pawl.spi.database.TableColumn;
import dev.pawl.spi.rows.BadValue;
import dev.pawl.spi.rows.Batch;
import dev.pawl.spi.rows.Column;
import dev.pawl.spi.rows.ColumnStyles;
import dev.pawl.spi.rows.Conversion;
import dev.pawl.spi.rows.DataType;
import dev.pawl.spi.rows.Field;
import dev.pawl.spi.rows.RejectSink;
import dev.pawl.spi.rows.ValueRule;
import java.util.ArrayList;
import java.util.List;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Gives rows the names and types of their table's columns, and rejects those that it is sure to refuse. A data-driven
 * load's {@code _op} comes last. Rows that already fit pass unchanged, at almost no cost.
 */
public final class RowFitter {
    private static final int ABSENT = -1;

    private final TableTarget table;
    private final @Nullable RowOperation operation;
    private final @Nullable LongSupplier keys;
    private final List<TableColumn> columns = new ArrayList<>();
    private final List<Integer> origins = new ArrayList<>();
    private final List<Field> fields = new ArrayList<>();
    private final int sequence;
    private final Conversion conversion;

    /**
     * @param styles of text that goes into columns of other types
     * @param keys gives the values of the target's sequence column; null leaves them for a later fitting
     */
    public RowFitter(TableTarget table, List<Field> given, ColumnStyles styles, @Nullable LongSupplier keys) {
        Target.Table definition = table.definition();
        this.table = table;
        this.operation = table.operation();
        this.keys = keys;
        for (int position = 0; position < given.size(); position++) {
            if (!TableTarget.isOperation(definition, given.get(position))) {
                add(
                        table.column(given.get(position).name()),
                        position,
                        given.get(position).type());
            }
        }
        TableColumn numbered = definition.sequence() == null ? null : table.column(definition.sequence());
        if (numbered != null && !columns.contains(numbered)) {
            add(numbered, ABSENT, DataType.BIGINT);
        }
        sequence = columns.indexOf(numbered);
        DataType numbers =
                sequence == ABSENT ? DataType.BIGINT : fields.get(sequence).type();
        if (numbers.kind() != DataType.Kind.INTEGER && numbers.kind() != DataType.Kind.DECIMAL) {
            throw error("sequence needs a column of whole numbers, and this is " + numbers);
        }
        for (TableColumn column : table.key()) {
            if (!columns.contains(column)) {
                throw error("the rows lack " + column.name() + ", which is part of the key of " + table.name());
            }
        }
        if (operation == RowOperation.UPDATE && table.key().containsAll(columns)) {
            throw error("the rows have only the key of " + table.name() + ", so there is nothing to update");
        }
        if (operation == null) {
            addOperation(given);
        }
        conversion = new Conversion(
                fields,
                styles,
                origins::get,
                position -> position < columns.size() ? columns.get(position).rule() : ValueRule.NONE);
    }

    public List<Field> fields() {
        return fields;
    }

    public Batch apply(Batch batch, RejectSink rejects) {
        List<Column> taken = new ArrayList<>();
        for (int origin : origins) {
            taken.add(origin == ABSENT ? nulls(batch.size()) : batch.column(origin));
        }
        SortedMap<Integer, String> faults = new TreeMap<>();
        Batch fitted = conversion.apply(new Batch(fields, taken, batch.size(), batch.origin()), faults);
        for (int row = 0; operation == null && row < batch.size(); row++) {
            if (operationOf(fitted, row) == null) {
                faults.putIfAbsent(row, TableTarget.OPERATION + " is not insert, update, upsert or delete");
            }
        }
        if (sequence != ABSENT && keys != null) {
            fitted = numbered(fitted, keys, faults);
        }
        for (int position = 0; position < columns.size(); position++) {
            checkNulls(fitted, position, faults);
        }
        return Conversion.without(faults, fitted, batch, rejects);
    }

    private void add(TableColumn column, int origin, DataType type) {
        if (columns.contains(column)) {
            throw error("the rows have two columns for " + column.name() + "; leave one out, as with * EXCLUDE (...)");
        }
        if (column.computed() && operation != RowOperation.DELETE) {
            leaveOut(column);
        } else if (operation != RowOperation.DELETE || table.key().contains(column)) {
            columns.add(column);
            origins.add(origin);
            fields.add(new Field(
                    column.name(), column.rule() instanceof ValueRule.Reading own ? own.type() : column.typeOr(type)));
        }
    }

    /** A copy leaves a generated column to its table. A value that SQL gave for one is not dropped in silence. */
    private void leaveOut(TableColumn column) {
        String generated = column.name() + " is a generated column of " + table.name();
        if (table.key().contains(column)) {
            throw error(generated + ", so rows cannot be matched by it; name the columns that it is made from in key");
        }
        if (table.definition().sql() != null) {
            throw error(generated + ", and takes no value; leave it out, as with * EXCLUDE (" + column.name() + ")");
        }
    }

    private void addOperation(List<Field> given) {
        int position = Field.names(given).stream()
                .map(TableTarget.OPERATION::equalsIgnoreCase)
                .toList()
                .indexOf(true);
        if (position < 0) {
            throw error("mode: data-driven needs a column _op that holds insert, update, upsert or delete");
        }
        origins.add(position);
        fields.add(new Field(TableTarget.OPERATION, DataType.TEXT));
    }

    private @Nullable RowOperation operationOf(Batch fitted, int row) {
        return operation != null ? operation : RowOperation.of(fitted.column(columns.size()), row);
    }

    private Batch numbered(Batch fitted, LongSupplier next, SortedMap<Integer, String> faults) {
        Column given = fitted.column(sequence);
        Column filled = new Column(given.type(), fitted.size());
        for (int row = 0; row < fitted.size(); row++) {
            RowOperation done = operationOf(fitted, row);
            if (given.isNull(row) && done != null && done.adds() && !faults.containsKey(row)) {
                long key = next.getAsLong();
                try {
                    filled.addScaled(key, 0);
                } catch (BadValue e) {
                    throw error("the sequence has run out: "
                            + e.about(fields.get(sequence).name(), "" + key));
                }
            } else {
                filled.addFrom(given, row);
            }
        }
        List<Column> all = new ArrayList<>(fitted.columns());
        all.set(sequence, filled);
        return new Batch(fields, all, fitted.size(), fitted.origin());
    }

    private void checkNulls(Batch fitted, int position, SortedMap<Integer, String> faults) {
        TableColumn column = columns.get(position);
        boolean isKey = table.key().contains(column);
        Column values = fitted.column(position);
        int first = isKey || column.required() ? values.firstNull() : -1;
        for (int row = first; first >= 0 && row < fitted.size(); row++) {
            RowOperation done = values.isNull(row) ? operationOf(fitted, row) : null;
            if (position == sequence && keys == null && done != null && done.adds()) {
                continue;
            }
            boolean keepsValue = done == RowOperation.UPDATE
                    && column.name().equalsIgnoreCase(table.definition().sequence());
            if (done != null && isKey && done != RowOperation.INSERT) {
                faults.putIfAbsent(row, column.name() + " is empty, and is part of the key");
            } else if (done != null && column.required() && done != RowOperation.DELETE && !keepsValue) {
                faults.putIfAbsent(row, column.name() + " is empty, and is NOT NULL in " + table.name());
            }
        }
    }

    private static Column nulls(int size) {
        Column column = new Column(DataType.BIGINT, size);
        for (int row = 0; row < size; row++) {
            column.addNull();
        }
        return column;
    }

    private SessionException error(String message) {
        return new SessionException(table.definition().place() + ": " + message);
    }
}
