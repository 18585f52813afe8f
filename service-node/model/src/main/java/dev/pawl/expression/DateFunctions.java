package dev.pawl.expression;

import dev.pawl.spi.rows.ExpressionException;
import dev.pawl.spi.rows.Value;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.time.Duration;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.time.temporal.ChronoField;
import java.time.temporal.ChronoUnit;
import java.time.temporal.TemporalAdjusters;
import java.util.Optional;

/**
 * Functions of dates. Any NULL gives NULL. A time that is moved keeps its offset, but a day that is picked from the
 * calendar has none, since the clocks may have changed in between.
 */
final class DateFunctions {
    private static final double NANOS_IN_DAY = 86_400e9;
    private static final int LAST_YEAR = 9999;

    private DateFunctions() {}

    static Value apply(Operation operation, Arguments given) {
        if (given.anyNull()) {
            return Value.NULL;
        }
        return switch (operation) {
            case TO_DATE ->
                given.get(0).hasOffset()
                        ? given.get(0)
                        : Value.of(read(given)
                                .orElseThrow(() ->
                                        new ExpressionException("'" + given.text(0) + "' is not a date in the format "
                                                + given.text(1, DateFormat.DEFAULT.toString()))));
            case IS_DATE -> Value.of(read(given).isPresent());
            case ADD_TO_DATE ->
                given.get(0)
                        .withClock(inRange(given.time(0)
                                .plus(
                                        given.number(2)
                                                .setScale(0, RoundingMode.DOWN)
                                                .longValueExact(),
                                        DateFormat.unit(given.text(1)))));
            case LAST_DAY -> Value.of(given.time(0).with(TemporalAdjusters.lastDayOfMonth()));
            case DATE_DIFF ->
                Value.of(BigDecimal.valueOf(difference(
                                given.time(0),
                                clockOf(given.get(1), given.get(0), given.zone()),
                                DateFormat.unit(given.text(2))))
                        .stripTrailingZeros());
            case DATE_COMPARE -> Value.of(Integer.signum(given.get(0).compareTime(given.get(1), given.zone())));
            case GET_DATE_PART -> Value.of(given.time(0).getLong(field(given.text(1))));
            case SET_DATE_PART -> Value.of(set(given.time(0), field(given.text(1)), given.integer(2)));
            case MAKE_DATE_TIME ->
                Value.of(LocalDateTime.of(
                        given.integer(0),
                        given.integer(1),
                        given.integer(2),
                        given.integer(3, 0),
                        given.integer(4, 0),
                        given.integer(5, 0)));
            case TRUNC, ROUND -> {
                ChronoUnit unit = DateFormat.unit(given.text(1, "DD"));
                LocalDateTime clock =
                        operation == Operation.TRUNC ? truncate(given.time(0), unit) : round(given.time(0), unit);
                yield unit.isTimeBased() ? given.get(0).withClock(clock) : Value.of(clock);
            }
            default -> throw new IllegalArgumentException(operation.name());
        };
    }

    /** The time as the other's clock shows it. */
    private static LocalDateTime clockOf(Value time, Value other, ZoneId zone) {
        return time.hasOffset() || other.hasOffset()
                ? time.asMoment(zone)
                        .withOffsetSameInstant(other.asMoment(zone).getOffset())
                        .toLocalDateTime()
                : time.asTime();
    }

    private static Optional<LocalDateTime> read(Arguments given) {
        if (given.get(0).type().isTime()) {
            return Optional.of(given.time(0));
        }
        return (given.has(1) ? DateFormat.of(given.text(1)) : DateFormat.DEFAULT).parse(given.text(0));
    }

    /** Part of a month counts in days of the later date's month. */
    private static double difference(LocalDateTime first, LocalDateTime second, ChronoUnit unit) {
        if (unit != ChronoUnit.YEARS && unit != ChronoUnit.MONTHS) {
            Duration between = Duration.between(second, first);
            return (between.getSeconds() * 1e9 + between.getNano())
                    / unit.getDuration().toNanos();
        }
        int days = (first.isAfter(second) ? first : second).toLocalDate().lengthOfMonth();
        double months = first.getLong(ChronoField.PROLEPTIC_MONTH)
                - second.getLong(ChronoField.PROLEPTIC_MONTH)
                + (dayOfMonth(first) - dayOfMonth(second)) / days;
        return unit == ChronoUnit.YEARS ? months / 12 : months;
    }

    private static double dayOfMonth(LocalDateTime time) {
        return time.getDayOfMonth() + time.toLocalTime().toNanoOfDay() / NANOS_IN_DAY;
    }

    private static ChronoField field(String part) {
        return switch (DateFormat.unit(part)) {
            case YEARS -> ChronoField.YEAR;
            case MONTHS -> ChronoField.MONTH_OF_YEAR;
            case DAYS -> ChronoField.DAY_OF_MONTH;
            case HOURS -> ChronoField.HOUR_OF_DAY;
            case MINUTES -> ChronoField.MINUTE_OF_HOUR;
            case SECONDS -> ChronoField.SECOND_OF_MINUTE;
            case MILLIS -> ChronoField.MILLI_OF_SECOND;
            case MICROS -> ChronoField.MICRO_OF_SECOND;
            default -> ChronoField.NANO_OF_SECOND;
        };
    }

    private static LocalDateTime set(LocalDateTime time, ChronoField field, int value) {
        LocalDateTime changed = time.with(field, value);
        if (field != ChronoField.DAY_OF_MONTH && changed.getDayOfMonth() != time.getDayOfMonth()) {
            throw new ExpressionException("SET_DATE_PART: that month has no day " + time.getDayOfMonth());
        }
        return changed;
    }

    private static LocalDateTime truncate(LocalDateTime time, ChronoUnit unit) {
        return switch (unit) {
            case YEARS -> time.toLocalDate().withDayOfYear(1).atStartOfDay();
            case MONTHS -> time.toLocalDate().withDayOfMonth(1).atStartOfDay();
            default -> time.truncatedTo(unit);
        };
    }

    private static LocalDateTime round(LocalDateTime time, ChronoUnit unit) {
        LocalDateTime down = truncate(time, unit);
        LocalDateTime half = switch (unit) {
            case YEARS -> down.plusMonths(6);
            case MONTHS -> down.plusDays(15);
            default -> down.plus(unit.getDuration().dividedBy(2));
        };
        return time.isBefore(half) || time.equals(down) ? down : down.plus(1, unit);
    }

    private static LocalDateTime inRange(LocalDateTime time) {
        if (time.getYear() < 1 || time.getYear() > LAST_YEAR) {
            throw new ExpressionException("ADD_TO_DATE gives a date outside the years 1 to " + LAST_YEAR);
        }
        return time;
    }
}
