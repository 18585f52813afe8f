package dev.pawl.spi.database;

import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.StringJoiner;
import java.util.regex.Pattern;

/**
 * Reads a database's procedures and functions, to tell whether calling one may leave something with the connection.
 *
 * @param sources a query for the text of those that have a name, which is given in lower case. For one that it cannot
 *     read it gives a text that counts as leaving something
 * @param leavesState finds the words that do so
 */
public record Routines(String sources, Pattern leavesState) {
    private static final Pattern WORD = Pattern.compile("(?U)\\w[\\w$#]*");
    private static final int MOST_WORDS = 5000;

    public Routines(String sources, String leavesState) {
        this(sources, Pattern.compile(leavesState, Pattern.CASE_INSENSITIVE | Pattern.MULTILINE));
    }

    /** Looks at the SQL, at the routines that any of its words name, and so on. */
    public boolean mayLeaveState(Connection connection, String sql) throws SQLException {
        Set<String> seen = new HashSet<>();
        Deque<String> texts = new ArrayDeque<>(List.of(sql));
        try (PreparedStatement query = connection.prepareStatement(sources)) {
            while (!texts.isEmpty()) {
                String text = texts.pop().toLowerCase(Locale.ROOT);
                if (leavesState.matcher(text).find() || seen.size() > MOST_WORDS) {
                    return true;
                }
                for (var words = WORD.matcher(text); words.find(); ) {
                    if (seen.add(words.group())) {
                        texts.add(source(query, words.group()));
                    }
                }
            }
        }
        return false;
    }

    private static String source(PreparedStatement query, String name) throws SQLException {
        query.setString(1, name);
        StringJoiner text = new StringJoiner("\n");
        try (ResultSet rows = query.executeQuery()) {
            while (rows.next()) {
                text.add(rows.getString(1));
            }
        }
        return text.toString();
    }
}
