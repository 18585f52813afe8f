package dev.pawl.spi.rows;

import java.math.BigDecimal;
import java.time.DateTimeException;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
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

    /** An offset as ISO 8601 or a database's client writes it: Z, +02, +0200 or +02:00. */
    private static final Pattern OFFSET = Pattern.compile("(.*:[\\d.]+) ?(Z|[+-][\\d:]+)");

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
                case TIMESTAMP -> parseTimestamp(bare);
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
            case TIMESTAMP -> "a timestamp, such as 2027-01-31T23:59:00 or 2027-01-31T23:59:00+01:00";
        };
    }

    private static Value parseTimestamp(String text) {
        if (text.length() == "2027-01-31".length()) {
            return Value.of(LocalDate.parse(text).atStartOfDay());
        }
        Matcher parts = OFFSET.matcher(text);
        boolean hasOffset = parts.matches();
        LocalDateTime clock = LocalDateTime.parse((hasOffset ? parts.group(1) : text).replace(' ', 'T'));
        return hasOffset ? Value.of(clock.atOffset(ZoneOffset.of(parts.group(2)))) : Value.of(clock);
    }

    private static boolean parseBoolean(String text) {
        return switch (text.toLowerCase(Locale.ROOT)) {
            case "true", "yes", "1" -> true;
            case "false", "no", "0" -> false;
            default -> throw new IllegalArgumentException(text);
        };
    }
}
