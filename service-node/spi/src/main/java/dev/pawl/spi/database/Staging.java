package dev.pawl.spi.database;

import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.stream.Collectors;

/** A temporary table that rows are bulk-loaded into, to be joined to their target. */
public interface Staging {
    /** Makes it, empty, with the given columns of the table, and gives its name. */
    String create(Connection connection, TableName table, List<TableColumn> columns) throws SQLException;

    /** Tells the planner what it holds, if that is needed. */
    default void filled(Connection connection, String staged) throws SQLException {}

    /** Updates the table, called {@code t}, from the staged rows, called {@code s}. */
    String update(String table, String staged, List<String> columns, String joined);

    /** Inserts the staged rows, called {@code s}. A condition may follow. */
    default String insert(String table, String columns, String staged) {
        return "INSERT INTO %s (%s) SELECT %2$s FROM %s s".formatted(table, columns, staged);
    }

    /** The condition that {@code t} and {@code s} do not hold the very same values. */
    default String differs(List<String> columns) {
        return columns.stream()
                .map("t.%s IS NOT s.%1$s COLLATE BINARY"::formatted)
                .collect(Collectors.joining(" OR "));
    }

    /** The staged rows for a FROM clause, with the collations of the table's columns. */
    default String collated(String table, String staged, List<TableColumn> columns) {
        return staged;
    }

    String delete(String table, String staged, List<String> key, String joined);

    /**
     * Upserts in one pass, where the database can and that does the same as an update and then an insert.
     *
     * @param changed the columns that an update sets
     * @return whether it did
     */
    default boolean merge(
            Connection connection,
            String table,
            String staged,
            List<TableColumn> columns,
            List<TableColumn> changed,
            String joined)
            throws SQLException {
        return false;
    }

    /** Gets rid of the rows once they are applied. */
    String clear(String staged);

    /** {@code UPDATE ... FROM}, for the databases that have it. */
    static String updateFrom(String table, String staged, List<String> columns, String joined) {
        return "UPDATE " + table + " AS t SET "
                + columns.stream().map("%s = s.%1$s"::formatted).collect(Collectors.joining(", ")) + " FROM " + staged
                + " s WHERE " + joined;
    }
}
