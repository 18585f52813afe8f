package dev.pawl.expression;

import java.math.BigDecimal;
import java.time.DateTimeException;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** The types of parameters, variables and expressions. */
public enum ValueType {
    STRING,
    INTEGER,
    DECIMAL,
    BOOLEAN,
    DATE,
    TIMESTAMP,
    /** Text that is pasted into SQL, where any other value is bound. In an expression it is a string. */
    SQL;

    /** The type with this name in YAML, which is also its name in a binding. */
    public static ValueType of(String key) {
        return valueOf(key.toUpperCase(Locale.ROOT));
    }

    public String key() {
        return name().toLowerCase(Locale.ROOT);
    }

    /**
     * Reads what a user typed, or what {@link Value#text()} gave. Dates are ISO 8601.
     *
     * @param text null gives NULL
     * @throws ExpressionException if the text is not of this type; the message shows what would be
     */
    public Value parse(@Nullable String text) {
        if (text == null) {
            return Value.nullOf(this);
        }
        String bare = text.strip();
        try {
            return switch (this) {
                case STRING, SQL -> new Value(this, text);
                case INTEGER -> Value.of(Long.parseLong(bare));
                case DECIMAL -> Value.of(new BigDecimal(bare));
                case BOOLEAN -> Value.of(parseBoolean(bare));
                case DATE -> Value.of(LocalDate.parse(bare));
                case TIMESTAMP ->
                    Value.of(
                            bare.length() == "2027-01-31".length()
                                    ? LocalDate.parse(bare).atStartOfDay()
                                    : LocalDateTime.parse(bare.replace(' ', 'T')));
            };
        } catch (IllegalArgumentException | DateTimeException e) {
            throw new ExpressionException("\"" + text + "\" is not " + described());
        }
    }

    /** What a variable holds when nothing gave it a value. These are PowerCenter's. */
    public Value initial() {
        return switch (this) {
            case STRING, SQL -> parse("");
            case INTEGER, DECIMAL, BOOLEAN -> parse("0");
            case DATE, TIMESTAMP -> parse("1753-01-01");
        };
    }

    /** True for booleans too, which count as 1 and 0. */
    public boolean isNumber() {
        return this == INTEGER || this == DECIMAL || this == BOOLEAN;
    }

    public boolean isText() {
        return this == STRING || this == SQL;
    }

    public boolean isTime() {
        return this == DATE || this == TIMESTAMP;
    }

    /** Whether values of the two types can be compared, and assigned to each other. */
    public boolean isLike(ValueType other) {
        return isNumber() == other.isNumber() && isText() == other.isText();
    }

    private String described() {
        return switch (this) {
            case STRING, SQL -> "text";
            case INTEGER -> "an integer, such as 42";
            case DECIMAL -> "a decimal, such as 12.50";
            case BOOLEAN -> "true or false";
            case DATE -> "a date, such as 2027-01-31";
            case TIMESTAMP -> "a timestamp with no zone, such as 2027-01-31T23:59:00";
        };
    }

    private static boolean parseBoolean(String text) {
        return switch (text.toLowerCase(Locale.ROOT)) {
            case "true", "yes", "1" -> true;
            case "false", "no", "0" -> false;
            default -> throw new IllegalArgumentException(text);
        };
    }
}
