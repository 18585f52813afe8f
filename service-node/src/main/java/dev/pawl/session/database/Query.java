package dev.pawl.session.database;

import dev.pawl.expression.Value;
import dev.pawl.expression.ValueType;
import dev.pawl.session.context.Context;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiFunction;

/**
 * A statement with values in it. The two are kept apart, so that a value is never read as SQL.
 *
 * @param pieces the text around the values: one more than there are values
 * @param zone of the timestamps that have no offset
 */
public record Query(List<String> pieces, List<Value> values, ZoneId zone) {
    private static final String GAP = "\u0000";

    public static Query of(String sql) {
        return new Query(List.of(sql), List.of(), ZoneOffset.UTC);
    }

    /** The user's SQL, with its {@code $$NAME}s looked up. */
    public static Query of(String sql, Context context) {
        List<Value> values = new ArrayList<>();
        String text = context.values().bind(sql, value -> {
            values.add(value);
            return GAP;
        });
        return new Query(List.of(text.split(GAP, -1)), values, context.zone());
    }

    /** Whether it has a timestamp that a clock in UTC and one in its zone would show differently. */
    boolean dependsOnZone() {
        return !zone.normalized().equals(ZoneOffset.UTC)
                && values.stream().anyMatch(value -> value.type() == ValueType.TIMESTAMP && !value.isNull());
    }

    /** @param placeholder takes a value and its position */
    String text(BiFunction<Value, Integer, String> placeholder) {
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
        if (values.isEmpty()) {
            try (Statement statement = connection.createStatement()) {
                dialect.executeScript(statement, pieces.get(0));
            }
        } else {
            try (PreparedStatement statement = prepare(connection, dialect)) {
                statement.execute();
            }
        }
    }
}
