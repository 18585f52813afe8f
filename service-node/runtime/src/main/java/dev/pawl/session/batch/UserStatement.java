package dev.pawl.session.batch;

import dev.pawl.session.context.SessionContext;
import dev.pawl.spi.Sql;
import java.util.List;
import java.util.Objects;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;

/**
 * What can be told of a pre-sql or post-sql from its words. What a procedure or a trigger does cannot.
 *
 * @param text with pasted parameters, and without comments
 */
record UserStatement(String text) {
    private static final String PART = "(?:[\\w$#]++|\"[^\"]++\"|`[^`]++`|\\[[^]]++])";
    private static final Pattern NAME = Pattern.compile("(?U)" + PART + "(?:\\." + PART + "){0,2}");
    private static final Pattern EMPTIES =
            Pattern.compile(("(?iU)\\b(?:TRUNCATE(?:\\s+TABLE)?|DROP\\s+TABLE(?:\\s+IF\\s+EXISTS)?"
                            + "|REPLACE\\s+TABLE)\\s+(?:ONLY\\s+)?(%1$s(?:\\s*,\\s*%1$s)*+)"
                            + "|\\bDELETE\\s+(?:FROM\\s+)?(%1$s)(?:\\s+WHERE\\s+(?:true|1\\s*=\\s*1))?\\s*(?:[;']|$)")
                    .formatted(NAME.pattern()));
    private static final Pattern COMMENT = Pattern.compile("(?s)('[^']*+')|--[^\n]*+|/\\*.*?\\*/");

    static UserStatement of(Sql sql, SessionContext context) {
        return new UserStatement(COMMENT.matcher(context.values().bind(sql.text(), value -> "?"))
                .replaceAll(found -> found.group(1) == null ? " " : "$1"));
    }

    /** The tables that it takes all rows out of, as it writes them. */
    List<String> emptied() {
        return EMPTIES.matcher(text)
                .results()
                .map(found -> Objects.requireNonNullElseGet(found.group(1), () -> found.group(2)))
                .flatMap(names -> NAME.matcher(names).results())
                .map(MatchResult::group)
                .toList();
    }
}
