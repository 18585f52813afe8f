package dev.pawl.spi.database;

import dev.pawl.spi.rows.Batch;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.BitSet;
import java.util.List;
import java.util.Optional;
import java.util.SortedMap;
import java.util.stream.Collectors;

/**
 * Tells the rows that one table refuses from the others, in a few round trips for each batch. It is used within one
 * transaction, behind a savepoint. If a call fails, it is undone and the rows are searched for by trial.
 */
public interface Sieve {
    /**
     * @param changed the columns that an update sets
     * @param operations for each row
     */
    record ByKey(List<TableColumn> key, List<TableColumn> changed, List<RowOperation> operations) {
        /** The table, called {@code t}, and the condition for the key of the row {@code pawl_each}. */
        public String matching(Dialect dialect, String table) {
            return table + " t" + where(dialect);
        }

        /** Empty if it sets nothing. */
        public Optional<String> update(Dialect dialect, String table) {
            return changed.isEmpty()
                    ? Optional.empty()
                    : Optional.of("UPDATE " + table + " t SET " + dialect.each(changed, "%s = pawl_each.%1$s", ", ")
                            + where(dialect));
        }

        /** The condition that the row with a number, counted from 1, has the operation. */
        public String has(RowOperation operation, String number) {
            return !operations.contains(operation)
                    ? "false"
                    : operations.stream()
                            .map(each -> each == operation ? "1" : "0")
                            .collect(Collectors.joining("", "substr('", "', " + number + ", 1) = '1'"));
        }

        private String where(Dialect dialect) {
            return " WHERE " + dialect.each(key, "t.%s = pawl_each.%1$s", " AND ");
        }
    }

    /** @param unmatched the rows that changed nothing, since the table lacks their keys */
    record Changed(SortedMap<Integer, String> refused, int unmatched) {}

    /**
     * Inserts the rows that the table would take one after another. Gives why it refuses each other one, by its number.
     */
    SortedMap<Integer, String> insert(Batch batch) throws SQLException;

    /** Makes the changes by key that the table would take one after another. */
    Changed change(Batch batch, ByKey changes) throws SQLException;

    /**
     * The rows whose values break a constraint, as far as the catalogue tells; empty if it tells nothing. A wrong
     * answer only costs time.
     *
     * @param inserted all are to be inserted, so a unique key is broken too if the table or an earlier row has it
     */
    default Optional<BitSet> suspects(Batch batch, boolean inserted) throws SQLException {
        return Optional.empty();
    }

    /** Runs a query of rows' numbers, which it counts from 1. */
    static BitSet numbers(Connection connection, String query) throws SQLException {
        BitSet rows = new BitSet();
        try (Statement statement = connection.createStatement();
                ResultSet numbers = statement.executeQuery(query)) {
            while (numbers.next()) {
                rows.set(numbers.getInt(1) - 1);
            }
        }
        return rows;
    }
}
