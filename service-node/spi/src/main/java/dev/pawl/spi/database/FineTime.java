package dev.pawl.spi.database;

import dev.pawl.spi.rows.Column;
import dev.pawl.spi.rows.DataType;
import dev.pawl.spi.rows.DataType.Kind;
import dev.pawl.spi.rows.Moments;
import dev.pawl.spi.rows.ValueReader;
import dev.pawl.spi.rows.ValueRule;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.time.temporal.TemporalAccessor;
import java.util.Objects;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The rule of a column of times with seven digits of a second. Pawl's times have six, so its values travel as text,
 * spelled as Pawl spells a time. Such texts sort as their times do.
 *
 * @param coarse the type that holds all but the last digit
 * @param limits the column's other rules, for a value of that type
 */
public record FineTime(DataType coarse, ValueRule limits) implements ValueRule.Reading {
    private static final int NANOS_PER_TICK = 100;
    private static final Pattern SEVEN_DIGITS = Pattern.compile("(.*:\\d\\d\\.\\d{6})([1-9])0* ?(Z|[+-][\\d:]+)?");

    /** A time, timestamp or instant of the current row with all its digits; null for NULL. */
    public static @Nullable String read(ResultSet row, int at, Kind kind) throws SQLException {
        TemporalAccessor value = switch (kind) {
            case TIME -> row.getObject(at, LocalTime.class);
            case TIMESTAMPTZ -> row.getObject(at, OffsetDateTime.class);
            default -> row.getObject(at, LocalDateTime.class);
        };
        return value == null ? null : spelled(value, kind);
    }

    static String spelled(TemporalAccessor value, Kind kind) {
        return switch (kind) {
            case TIME -> DateTimeFormatter.ISO_LOCAL_TIME.format(value);
            case TIMESTAMPTZ ->
                spelled(OffsetDateTime.from(value).withOffsetSameInstant(ZoneOffset.UTC), Kind.TIMESTAMP) + "+00:00";
            default -> DateTimeFormatter.ISO_LOCAL_DATE_TIME.format(value).replace('T', ' ');
        };
    }

    @Override
    public DataType type() {
        return DataType.TEXT;
    }

    @Override
    public void read(Column from, int row, Function<DataType, Column> converted, Column into) {
        Matcher fine = SEVEN_DIGITS.matcher(from.type().kind() == Kind.TEXT ? from.text(row) : "");
        Column value;
        int ticks = 0;
        if (fine.matches() && (fine.group(3) != null) == (coarse.kind() == Kind.TIMESTAMPTZ)) {
            value = new Column(coarse, 1);
            ValueReader.PLAIN.read(fine.group(1) + Objects.requireNonNullElse(fine.group(3), ""), value);
            ticks = Integer.parseInt(fine.group(2));
        } else {
            value = converted.apply(coarse);
        }
        limits.check(value, 0);
        Instant instant = Moments.instant(value.number(0)).plusNanos((long) ticks * NANOS_PER_TICK);
        into.addText(spelled(instant.atOffset(ZoneOffset.UTC), coarse.kind()));
    }
}
