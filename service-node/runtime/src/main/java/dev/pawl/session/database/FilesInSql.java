package dev.pawl.session.database;

import dev.pawl.session.context.SessionContext;
import dev.pawl.spi.SessionException;
import dev.pawl.spi.Sql;
import dev.pawl.spi.database.Query;
import java.nio.file.Path;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Holds the files that a driver opens for a statement, such as SQLite's {@code ATTACH}, to the session's reach. */
final class FilesInSql {
    private static final String GAP = "\0";
    /** One text or one value, and nothing that could add to it. */
    private static final Pattern NAME = Pattern.compile(
            "(?i)\\s*(?:'([^'\\\\]*+)'|\"([^\"\\\\]*+)\"|\0)\\s*(?:;|\\z|(?:as|into|replace|ignore)\\b)");

    private FilesInSql() {}

    static void check(Sql sql, Pattern wordsBeforeFile, SessionContext context) {
        Query query = context.query(sql.text());
        boolean confined = context.values().isConfinedSql(sql.text());
        String text = String.join(GAP, query.pieces());
        // Pasted SQL could hide its words in what only looks like a text or a comment.
        boolean pasted = confined && context.values().pastesConfined(sql.text());
        String code = pasted
                ? text
                : Sql.PART
                        .matcher(text)
                        .replaceAll(part -> " ".repeat(part.group().length()));
        for (Matcher words = wordsBeforeFile.matcher(code); words.find(); ) {
            Matcher name = NAME.matcher(text).region(words.end(), text.length());
            String file = name.lookingAt() ? named(name, query, text) : "file:";
            if (confined && file.startsWith("file:")) {
                throw new SessionException(sql.place()
                        + ": this statement opens a file, and has a value from a user who may not deploy the folder;"
                        + " give the file's path as one plain text or one parameter");
            }
            if (!file.matches("file:|:memory:|")) {
                context.reach()
                        .check(
                                Path.of(file.replaceFirst("^file:([^?]*).*", "$1"))
                                        .toAbsolutePath(),
                                confined);
            }
        }
    }

    private static String named(Matcher name, Query query, String text) {
        if (name.group(1) != null || name.group(2) != null) {
            return name.group(name.group(1) != null ? 1 : 2);
        }
        var value = query.values().get(text.substring(0, name.start()).split(GAP, -1).length - 1);
        return value.isNull() ? "" : value.asText();
    }
}
