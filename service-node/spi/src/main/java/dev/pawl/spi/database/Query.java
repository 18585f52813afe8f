package dev.pawl.spi.database;

import dev.pawl.spi.Sql;
import dev.pawl.spi.rows.Value;
import dev.pawl.spi.rows.ValueType;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A statement with values in it. The two are kept apart, so that a value is never read as SQL.
 *
 * @param pieces the text around the values: one more than there are values
 * @param zone of the timestamps that have no offset
 */
public record Query(List<String> pieces, List<Value> values, ZoneId zone) {
    /** Stands for a value, while the pieces are one text. */
    public static final String GAP = "\u0000";

    private static final Pattern BLOCK = Pattern.compile("\\b(?:begin|declare)\\b");
    private static final Pattern DOLLAR_QUOTE = Pattern.compile("\\$\\w*\\$");
    private static final Pattern STATEMENT_END = Pattern.compile(Sql.PART.pattern() + "|;");
    private static final Pattern COMPARISON = Pattern.compile("(?i)(?:[<>=]|\\bbetween|\\bin\\s*\\()\\z");
    private static final Pattern LIST_GOES_ON = Pattern.compile("(?i)\\s*(?:,|and)");

    public static Query of(String sql) {
        return new Query(List.of(sql), List.of(), ZoneOffset.UTC);
    }

    /** One for each of its statements. Where a semicolon might be inside a block or a text, it stays whole. */
    public List<Query> statements() {
        String text = String.join(GAP, pieces);
        if (text.contains("\\'")
                || BLOCK.matcher(code()).find()
                || DOLLAR_QUOTE.matcher(text).find()) {
            return List.of(this);
        }
        List<Query> statements = new ArrayList<>();
        int start = 0;
        int value = 0;
        for (Matcher end = STATEMENT_END.matcher(text + "\n;"); end.find(); ) {
            if (end.group().equals(";")) {
                List<String> own = List.of(text.substring(start, Math.min(end.start(), text.length()))
                        .split(GAP, -1));
                statements.add(new Query(own, values.subList(value, value + own.size() - 1), zone));
                value += own.size() - 1;
                start = end.end();
            }
        }
        statements.removeIf(statement -> statement.code().isEmpty());
        return statements;
    }

    public Query replace(Pattern words, String replacement) {
        Pattern outsideTexts = Pattern.compile("(?<kept>" + Sql.PART.pattern() + ")|" + words.pattern());
        return new Query(
                pieces.stream()
                        .map(piece -> outsideTexts
                                .matcher(piece)
                                .replaceAll(found -> found.group(1) == null ? replacement : "$1"))
                        .toList(),
                values,
                zone);
    }

    public Query after(String sql) {
        List<String> longer = new ArrayList<>(pieces);
        longer.set(0, sql + longer.get(0));
        return new Query(longer, values, zone);
    }

    public Query then(String sql) {
        List<String> longer = new ArrayList<>(pieces);
        longer.set(longer.size() - 1, longer.get(longer.size() - 1) + sql);
        return new Query(longer, values, zone);
    }

    /** Its words and signs in lower case, with no comments, and with {@code ?} for values, texts and quoted names. */
    public String code() {
        return Sql.PART
                .matcher(String.join("?", pieces))
                .replaceAll(part -> "-/".indexOf(part.group().charAt(0)) >= 0 ? " " : "?")
                .strip()
                .toLowerCase(Locale.ROOT);
    }

    /**
     * With a cast around values that something is compared with.
     *
     * @param type takes a value that is not NULL and its position; empty leaves it as it is
     */
    public Query castCompared(BiFunction<Value, Integer, Optional<String>> type) {
        List<String> cast = new ArrayList<>(pieces);
        boolean compared = false;
        for (int position = 0; position < values.size(); position++) {
            String before = pieces.get(position).stripTrailing();
            compared = COMPARISON.matcher(before).find()
                    || (compared && LIST_GOES_ON.matcher(before).matches());
            Value value = values.get(position);
            Optional<String> wanted = compared && !value.isNull() ? type.apply(value, position) : Optional.empty();
            if (wanted.isPresent()) {
                cast.set(position, cast.get(position) + "CAST(");
                cast.set(position + 1, " AS " + wanted.get() + ")" + cast.get(position + 1));
            }
        }
        return new Query(cast, values, zone);
    }

    /** Whether it has a timestamp that a clock in UTC and one in its zone would show differently. */
    public boolean dependsOnZone() {
        return !zone.normalized().equals(ZoneOffset.UTC)
                && values.stream().anyMatch(value -> value.type() == ValueType.TIMESTAMP && !value.isNull());
    }

    /** @param placeholder takes a value and its position */
    public String text(BiFunction<Value, Integer, String> placeholder) {
        StringBuilder text = new StringBuilder(pieces.get(0));
        for (int position = 0; position < values.size(); position++) {
            text.append(placeholder.apply(values.get(position), position)).append(pieces.get(position + 1));
        }
        return text.toString();
    }

    public PreparedStatement prepare(Connection connection, Dialect dialect) throws SQLException {
        Query sent = dialect.adapt(connection, this);
        PreparedStatement statement = connection.prepareStatement(sent.text((value, position) -> "?"));
        for (int position = 0; position < values.size(); position++) {
            dialect.bind(statement, position + 1, sent.values.get(position));
        }
        return statement;
    }

    /** Runs it for its effect. */
    public void execute(Connection connection, Dialect dialect) throws SQLException {
        Query whole = dialect.terminated(this);
        if (values.isEmpty()) {
            try (Statement statement = connection.createStatement()) {
                dialect.executeScript(statement, whole.pieces.get(0));
            }
        } else {
            try (PreparedStatement statement = whole.prepare(connection, dialect)) {
                BatchedStatement.lastCount(statement, statement.execute());
            }
        }
    }
}
