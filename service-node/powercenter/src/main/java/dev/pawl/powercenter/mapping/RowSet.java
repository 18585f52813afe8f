package dev.pawl.powercenter.mapping;

import dev.pawl.powercenter.sql.Scalar;
import dev.pawl.powercenter.sql.UniqueNames;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;

/**
 * The rows between two active transformations. Each passive transformation adds its columns to them, so branches that
 * meet again need no join. The column {@code _row} holds their order.
 */
final class RowSet {
    static final String ORDER = "_row";
    static final String OPERATION = "_op";
    static final String TRANSACTION = "_transaction";
    static final String INSERT = "'insert'";

    /**
     * An output port's value.
     *
     * @param errors the columns that say why a row failed on its way here; the row counts where all are NULL
     */
    record Cell(RowSet rows, Set<String> errors, Scalar value) {}

    private final UniqueNames columns = new UniqueNames(ORDER, OPERATION, TRANSACTION);
    private final String operation;
    private String relation = "";
    private final boolean inTransactions;

    /**
     * @param operation what a target is to do with each row: a literal, or the column {@code _op}
     * @param inTransactions the column {@code _transaction} numbers those of a transaction control
     */
    RowSet(String operation, boolean inTransactions) {
        this.inTransactions = inTransactions;
        this.operation = operation;
    }

    /** A name for a new column, ready for SQL. */
    String column(String wanted) {
        return Scalar.name(columns.take(wanted));
    }

    /** Those of its columns whose names are in the SQL, ready for SQL. */
    List<String> columnsIn(String sql) {
        return columns.all().stream()
                .map(Scalar::name)
                .filter(column -> Pattern.compile("(?<!\\w)" + Pattern.quote(column) + "(?!\\w)")
                        .matcher(sql)
                        .find())
                .toList();
    }

    /** The latest step, which has every column. */
    String relation() {
        return relation;
    }

    void advance(String step) {
        relation = step;
    }

    /** SQL for the number of a row's transaction; empty if there is only one. */
    String transaction() {
        return inTransactions ? TRANSACTION : "";
    }

    String operation() {
        return operation;
    }
}
