package dev.pawl.session.mapping;

import dev.pawl.session.context.SessionValues;
import dev.pawl.spi.rows.Value;
import java.io.IOException;
import java.math.BigDecimal;
import java.util.HashMap;
import java.util.Map;

/** A run's values in a mapping's SQL. Each is a variable of DuckDB's, so that no text of theirs is parsed. */
final class SqlVariables {
    private final SessionValues values;
    private final Map<Value, String> names = new HashMap<>();

    SqlVariables(SessionValues values) {
        this.values = values;
    }

    String bind(String text) {
        return values.bind(
                text, value -> "getvariable('" + names.computeIfAbsent(value, key -> "value" + names.size()) + "')");
    }

    /** Gives the engine those that were bound. */
    void set(DuckDb engine) throws IOException {
        for (Map.Entry<Value, String> variable : names.entrySet()) {
            Value value = variable.getKey();
            engine.ask("SET VARIABLE %s = CAST(? AS %s)".formatted(variable.getValue(), sqlType(value)), value.text());
        }
    }

    private static String sqlType(Value value) {
        return switch (value.type()) {
            case STRING, SQL -> "VARCHAR";
            // As for a literal, so that it can be added to a date or given to a function of an integer.
            case INTEGER -> value.isNull() || value.asNumber().toBigInteger().bitLength() < 32 ? "INTEGER" : "BIGINT";
            case DECIMAL -> {
                BigDecimal number = value.isNull() ? BigDecimal.ZERO : new BigDecimal(value.asText());
                int precision = Math.max(number.precision(), number.scale() + 1);
                yield "DECIMAL(" + precision + ", " + number.scale() + ")";
            }
            case BOOLEAN, DATE, TIMESTAMP ->
                value.hasOffset() ? "TIMESTAMPTZ" : value.type().key();
        };
    }
}
