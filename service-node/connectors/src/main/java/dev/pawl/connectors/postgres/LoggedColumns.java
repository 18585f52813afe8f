package dev.pawl.connectors.postgres;

import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.function.Predicate;

/**
 * The log names a relation's columns as they were named at each change. A renaming that was undone leaves no trace in
 * the catalog, but columns never change their order, so it shows as a name in the wrong place.
 */
final class LoggedColumns {
    private static final String DROPPED = "";
    private static final String PLACES = "SELECT CASE WHEN attisdropped THEN '' ELSE attname END FROM pg_attribute"
            + " WHERE attrelid = CAST(? AS oid) AND attnum > 0 AND (attisdropped OR attgenerated = '') ORDER BY attnum";

    private LoggedColumns() {}

    /**
     * The relation's columns whose values the log has under another name, or whose names it gives to other values.
     *
     * @param logged without the generated columns
     * @param wasDropped whether a column of that name is known to have been dropped
     */
    static List<String> misnamed(
            Connection connection, long relation, List<String> logged, Predicate<String> wasDropped)
            throws SQLException {
        List<String> places = PostgresTable.rows(connection, PLACES, relation, row -> row.getString(1));
        Deque<String> present = new ArrayDeque<>(
                places.stream().filter(name -> !name.equals(DROPPED)).toList());
        List<String> misnamed = new ArrayList<>();
        int place = 0;
        for (int at = 0; at < logged.size() && !present.isEmpty(); at++) {
            String name = logged.get(at);
            boolean fits = name.equals(present.element());
            boolean gone = wasDropped.test(name) || (!places.contains(name) && logged.indexOf(present.element()) > at);
            if (!fits && gone && places.get(place).equals(DROPPED)) {
                place++;
                continue;
            }
            String column = present.remove();
            place = places.indexOf(column) + 1;
            if (!fits) {
                misnamed.addAll(places.contains(name) ? List.of(column, name) : List.of(column));
            }
        }
        return misnamed;
    }
}
