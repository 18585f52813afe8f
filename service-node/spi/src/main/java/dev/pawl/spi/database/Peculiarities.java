package dev.pawl.spi.database;

import java.util.List;

/**
 * What a dialect does for its database alone, as cases for the contract.
 *
 * @param types beyond those that every database has
 * @param loads that only the database itself, and none that imitates it, can take
 */
public record Peculiarities(List<Sample> types, List<Load> loads) {
    /**
     * Values that a column must hold, and be matched by.
     *
     * @param declared the column's type in the database's SQL
     * @param read the type that Pawl reads it as, in a session's words
     */
    public record Sample(String declared, String read, List<String> values) {}

    /**
     * An upsert of the rows {@code 1,new} to {@code 4,new}. In its SQL, {@code %1$s} is the table.
     *
     * @param setUp makes the table, with the columns id and v
     * @param postSql empty for none
     * @param expected the table's rows afterwards
     */
    public record Load(String about, List<String> setUp, String postSql, String expected, int rejects) {}

    public static final String TABLE = "CREATE TABLE %1$s (id integer PRIMARY KEY, v varchar(9))";
    public static final String OLD_ROW = "INSERT INTO %1$s (id, v) VALUES (1, 'old')";
    public static final String ALL = "1|new 2|new 3|new 4|new";
    public static final String ALL_BUT_THIRD = "1|new 2|new 4|new";
}
