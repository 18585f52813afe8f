package dev.pawl.spi.rows;

import java.time.Instant;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.ZoneOffset;
import java.time.temporal.ChronoUnit;

/** Dates and times as the longs that columns hold. */
public final class Moments {
    /** The date or timestamp after all others. Its negation is the one before them. */
    public static final long INFINITY = Long.MAX_VALUE;

    public static final long MICROS_PER_SECOND = 1_000_000;
    public static final long MICROS_PER_DAY = 86_400 * MICROS_PER_SECOND;

    private Moments() {}

    public static boolean isInfinite(long moment) {
        return Math.abs(moment) == INFINITY;
    }

    public static long micros(LocalTime time) {
        return time.toSecondOfDay() * MICROS_PER_SECOND + wholeMicros(time.getNano());
    }

    public static long micros(LocalDateTime time) {
        return micros(time.toInstant(ZoneOffset.UTC));
    }

    public static long micros(Instant instant) {
        try {
            return Math.multiplyExact(instant.getEpochSecond(), MICROS_PER_SECOND) + wholeMicros(instant.getNano());
        } catch (ArithmeticException e) {
            throw new BadValue("is too far from today");
        }
    }

    public static Instant instant(long micros) {
        return Instant.EPOCH.plus(micros, ChronoUnit.MICROS);
    }

    public static LocalDateTime dateTime(long micros) {
        return LocalDateTime.ofInstant(instant(micros), ZoneOffset.UTC);
    }

    private static int wholeMicros(int nanos) {
        if (nanos % 1000 != 0) {
            throw new BadValue("is finer than a microsecond; read it as text, or round it first");
        }
        return nanos / 1000;
    }
}
