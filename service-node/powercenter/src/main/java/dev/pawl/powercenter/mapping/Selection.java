package dev.pawl.powercenter.mapping;

import dev.pawl.powercenter.sql.Scalar;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;

/** The columns of the new rows that an active transformation gives. */
final class Selection {
    private final RowSet rows;
    private final List<String> items = new ArrayList<>();
    private final Map<String, Scalar> columns = new HashMap<>();
    private final Map<String, RowSet.Cell> cells = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);

    /** @param operation SQL for what a target is to do with each row */
    Selection(String operation) {
        this(operation, "");
    }

    /** @param transaction SQL for the number of each row's; empty if there is only one */
    Selection(String operation, String transaction) {
        if (!transaction.isEmpty()) {
            items.add(Scalar.alias(transaction, RowSet.TRANSACTION));
        }
        boolean fixed = operation.startsWith("'");
        this.rows = new RowSet(fixed ? operation : RowSet.OPERATION, !transaction.isEmpty());
        if (!fixed) {
            items.add(Scalar.alias(operation, RowSet.OPERATION));
        }
    }

    /** Selects a value once, however many ports have it. */
    Scalar add(String wanted, Scalar value) {
        return columns.computeIfAbsent(value.sql(), sql -> {
            String column = rows.column(wanted);
            items.add(Scalar.alias(sql, column));
            return Scalar.of(column, value.type());
        });
    }

    void output(String port, String wanted, Scalar value) {
        cells.put(port, new RowSet.Cell(rows, Set.of(), add(wanted, value)));
    }

    /** As a column of its own, also where another port has the same value. */
    void outputApart(String port, Scalar value) {
        columns.remove(value.sql());
        output(port, port, value);
    }

    /** The select list, with SQL for the rows' order. */
    List<String> items(String order) {
        return Stream.concat(items.stream(), Stream.of(Scalar.alias(order, RowSet.ORDER)))
                .toList();
    }

    RowSet rows() {
        return rows;
    }

    Map<String, RowSet.Cell> cells() {
        return cells;
    }
}
