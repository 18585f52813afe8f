package dev.pawl.engine;

import dev.pawl.definition.Schedule;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneId;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The times that a backfill has a run for: its workflow's fire times, or else the start of each day.
 *
 * @param schedule null for none
 */
record FireTimes(@Nullable Schedule schedule, ZoneId zone, LocalDate last) {
    /** 0 if there is none. */
    long firstOn(LocalDate day) {
        return after(day.atStartOfDay(zone).toInstant().toEpochMilli() - 1);
    }

    /** 0 if there is none. */
    long after(long millis) {
        Optional<Instant> next = schedule == null || schedule.isContinuous()
                ? Optional.of(dayOf(millis).plusDays(1).atStartOfDay(zone).toInstant())
                : schedule.next(Instant.ofEpochMilli(millis));
        return next.map(Instant::toEpochMilli)
                .filter(time -> !dayOf(time).isAfter(last))
                .orElse(0L);
    }

    boolean firesOftenOn(LocalDate day) {
        long second = after(firstOn(day));
        return firstOn(day) != 0 && second != 0 && dayOf(second).equals(day);
    }

    LocalDate dayOf(long millis) {
        return RunDates.dayOf(millis, zone);
    }
}
