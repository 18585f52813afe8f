package dev.pawl.spi.rows;

import java.math.BigDecimal;
import java.math.RoundingMode;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.OffsetDateTime;
import java.time.ZoneId;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeFormatterBuilder;
import java.time.temporal.TemporalAccessor;
import java.util.Locale;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * A typed value, or a NULL of that type.
 *
 * @param content a String, Long, BigDecimal, Boolean, LocalDate or LocalDateTime, by type; null for NULL. A timestamp
 *     that names an instant is an OffsetDateTime
 */
public record Value(ValueType type, @Nullable Object content) {
    /** Values are stored in the journal and put in commands' environments, where one entry holds 128 KiB at most. */
    public static final int MAX_TEXT_LENGTH = 100_000;

    private static final int MAX_DIGITS = 400;

    private static final DateTimeFormatter WITH_OFFSET = new DateTimeFormatterBuilder()
            .append(DateTimeFormatter.ISO_LOCAL_DATE_TIME)
            .appendOffset("+HH:MM:ss", "+00:00")
            .toFormatter(Locale.ROOT);

    public static final Value NULL = nullOf(ValueType.STRING);

    public static Value nullOf(ValueType type) {
        return new Value(type, null);
    }

    public static Value of(String text) {
        if (text.length() > MAX_TEXT_LENGTH) {
            throw new ExpressionException("a string is longer than the limit of " + MAX_TEXT_LENGTH + " characters");
        }
        return new Value(ValueType.STRING, text);
    }

    public static Value of(long number) {
        return new Value(ValueType.INTEGER, number);
    }

    public static Value of(BigDecimal number) {
        if (Math.abs((long) number.scale()) > MAX_DIGITS || number.precision() > MAX_DIGITS) {
            throw new ExpressionException("a number has more than the limit of " + MAX_DIGITS + " digits");
        }
        return new Value(ValueType.DECIMAL, number);
    }

    public static Value of(boolean truth) {
        return new Value(ValueType.BOOLEAN, truth);
    }

    public static Value of(LocalDate date) {
        return new Value(ValueType.DATE, date);
    }

    public static Value of(LocalDateTime time) {
        return new Value(ValueType.TIMESTAMP, time);
    }

    public static Value of(OffsetDateTime time) {
        return new Value(ValueType.TIMESTAMP, time);
    }

    /** Whether it is a timestamp that names an instant, and not only what a clock shows. */
    public boolean hasOffset() {
        return content instanceof OffsetDateTime;
    }

    public boolean isNull() {
        return content == null;
    }

    /** The test of a condition: NULL and zero are false. */
    public boolean isTrue() {
        return !isNull() && asNumber().signum() != 0;
    }

    /** The canonical text, which {@link ValueType#parse} reads back; null for NULL. */
    public @Nullable String text() {
        if (content == null) {
            return null;
        }
        return switch (type) {
            case STRING, SQL, INTEGER, BOOLEAN, DATE -> content.toString();
            case DECIMAL -> asNumber().toPlainString();
            case TIMESTAMP ->
                (hasOffset() ? WITH_OFFSET : DateTimeFormatter.ISO_LOCAL_DATE_TIME).format((TemporalAccessor) content);
        };
    }

    /** The canonical text, with nothing for NULL. */
    public String asText() {
        return Objects.requireNonNullElse(text(), "");
    }

    public BigDecimal asNumber() {
        Object held = present();
        return switch (type) {
            case INTEGER -> BigDecimal.valueOf((Long) held);
            case DECIMAL -> (BigDecimal) held;
            case BOOLEAN -> (Boolean) held ? BigDecimal.ONE : BigDecimal.ZERO;
            case STRING, SQL, DATE, TIMESTAMP -> throw new ExpressionException("'" + held + "' is not a number");
        };
    }

    /** What the clock shows, at its own offset if it has one. A date counts as its midnight. */
    public LocalDateTime asTime() {
        Object held = present();
        return switch (type) {
            case DATE -> ((LocalDate) held).atStartOfDay();
            case TIMESTAMP -> LocalDateTime.from((TemporalAccessor) held);
            case STRING, SQL, INTEGER, DECIMAL, BOOLEAN ->
                throw new ExpressionException("'" + held + "' is not a date");
        };
    }

    /** @param zone of a time that has no offset of its own */
    public OffsetDateTime asMoment(ZoneId zone) {
        return present() instanceof OffsetDateTime moment
                ? moment
                : asTime().atZone(zone).toOffsetDateTime();
    }

    /** The time that the clock shows at the same offset, if this one has any. */
    public Value withClock(LocalDateTime clock) {
        return present() instanceof OffsetDateTime moment ? of(clock.atOffset(moment.getOffset())) : of(clock);
    }

    /** Orders two times. One without an offset is in the zone where it meets one that has. */
    public int compareTime(Value other, ZoneId zone) {
        return hasOffset() || other.hasOffset()
                ? asMoment(zone).toInstant().compareTo(other.asMoment(zone).toInstant())
                : asTime().compareTo(other.asTime());
    }

    /**
     * Converts for assignment to a variable: an integer is rounded, and a date loses the time of day.
     *
     * @throws ExpressionException if the value does not fit the type
     */
    public Value to(ValueType target) {
        if (isNull() || !type.isLike(target)) {
            return target.parse(text());
        }
        return switch (target) {
            case STRING, SQL -> target.parse(text());
            case INTEGER ->
                target.parse(asNumber().setScale(0, RoundingMode.HALF_UP).toPlainString());
            case DECIMAL -> of(asNumber());
            case BOOLEAN -> of(isTrue());
            case DATE -> of(asTime().toLocalDate());
            case TIMESTAMP -> withClock(asTime());
        };
    }

    private Object present() {
        if (content == null) {
            throw new ExpressionException("the value is NULL");
        }
        return content;
    }
}
