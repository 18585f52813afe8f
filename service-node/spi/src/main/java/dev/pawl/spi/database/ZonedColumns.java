package dev.pawl.spi.database;

import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Tells whether a value in a query meets a column of instants or one of clock times, for a database whose parameters
 * cannot say which of the two they are.
 */
public final class ZonedColumns {
    private static final String NAME = "[`\"\\[]?([\\p{L}\\p{N}_$]+)[`\"\\]]?";
    private static final Pattern WORD = Pattern.compile(NAME);
    private static final Pattern BEFORE =
            Pattern.compile("(?i)" + NAME + "\\s*(?:[<>=!]+|(?:not\\s+)?between(?:\\s+\\S+\\s+and)?)\\s*$");
    private static final Pattern AFTER = Pattern.compile("\\s*[<>=!]+\\s*(?:\\S+?\\.)?" + NAME);
    /** Characters before a value in which its column is looked for. */
    private static final int REACH = 300;

    private final List<String> pieces;
    private final Map<String, Set<Boolean>> named = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);

    /**
     * @param catalog gives table, column and whether it holds instants, for the columns of dates and times in at least
     *     those tables whose names are in its parameter, which is the query in lower case
     */
    public ZonedColumns(Connection connection, String catalog, Query query) throws SQLException {
        pieces = query.pieces();
        String sql = String.join("?", pieces).toLowerCase(Locale.ROOT);
        Set<String> words = new HashSet<>();
        WORD.matcher(sql).results().forEach(word -> words.add(word.group(1)));
        try (PreparedStatement statement = connection.prepareStatement(catalog)) {
            statement.setString(1, sql);
            try (ResultSet column = statement.executeQuery()) {
                while (column.next()) {
                    if (isNamed(column.getString(1), sql, words) && isNamed(column.getString(2), sql, words)) {
                        named.computeIfAbsent(column.getString(2), name -> new HashSet<>())
                                .add(column.getBoolean(3));
                    }
                }
            }
        }
    }

    /** By the column that the value is compared with, or else by all that the query names; empty if that is unclear. */
    public Optional<Boolean> meetsInstants(int position) {
        String text = String.join("?", pieces.subList(0, position + 1));
        Matcher before = BEFORE.matcher(text.substring(Math.max(0, text.length() - REACH)));
        Matcher after = AFTER.matcher(pieces.get(position + 1));
        String compared = before.find() ? before.group(1) : after.lookingAt() ? after.group(1) : "";
        Set<Boolean> kinds = new HashSet<>(named.getOrDefault(compared, Set.of()));
        if (kinds.isEmpty()) {
            named.values().forEach(kinds::addAll);
        }
        return kinds.size() == 1 ? kinds.stream().findFirst() : Optional.empty();
    }

    private static boolean isNamed(String name, String sql, Set<String> words) {
        String folded = name.toLowerCase(Locale.ROOT);
        return WORD.matcher(folded).matches() ? words.contains(folded) : sql.contains(folded);
    }
}
