package dev.pawl.definition;

import com.cronutils.model.CronType;
import com.cronutils.model.definition.CronDefinitionBuilder;
import com.cronutils.model.time.ExecutionTime;
import com.cronutils.parser.CronParser;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.time.temporal.ChronoUnit;
import java.time.zone.ZoneOffsetTransition;
import java.time.zone.ZoneRules;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * When a workflow starts by itself.
 *
 * @param holidays days, in the zone, on which nothing fires
 * @param enabled whether it is on until somebody switches it
 */
public record Schedule(Trigger trigger, ZoneId zone, Set<LocalDate> holidays, boolean enabled, Missed missed) {
    /** What becomes of fire times that passed while no run could start. */
    public enum Missed {
        /** One run makes up for all of them. */
        ONCE,
        SKIP
    }

    public sealed interface Trigger {
        /** The first fire time strictly after the instant, holidays aside. */
        Optional<Instant> next(Instant after, ZoneId zone);

        String describe(ZoneId zone);
    }

    /**
     * Times on the zone's clock. A time that the clock skips fires when the clock jumps, and a time that it repeats
     * fires the first time only. A line that names every hour means elapsed time, so it fires in the repeated hour too.
     */
    public static final class Cron implements Trigger {
        private final String line;
        private final ExecutionTime times;
        private final boolean everyHour;

        /** @throws IllegalArgumentException if these are not cron's five fields */
        public Cron(String line) {
            this.line = line.strip();
            this.times = parse(this.line);
            this.everyHour = Set.of("*", "*/1", "0-23").contains(this.line.split("\\s+", -1)[1]);
        }

        private static ExecutionTime parse(String line) {
            // The library counts SUN as day 7, so it would take SUN-THU for a range that runs backwards.
            String sundayFirst = line.replaceAll("(?i)\\bSUN-(?!SUN|7)", "0-");
            try {
                return ExecutionTime.forCron(
                        new CronParser(CronDefinitionBuilder.instanceDefinitionFor(CronType.UNIX)).parse(sundayFirst));
            } catch (IllegalArgumentException e) {
                throw e;
            } catch (RuntimeException e) {
                // The library trips over some malformed fields, such as a lone bar, before it has checked them.
                throw new IllegalArgumentException("a field is not a number, name, list, range or step", e);
            }
        }

        @Override
        public Optional<Instant> next(Instant after, ZoneId zone) {
            // The library sees only fixed offsets, so that the rule for a change of offset is this one alone.
            ZoneRules rules = zone.getRules();
            Instant from = after;
            ZoneOffset offset = rules.getOffset(after);
            ZoneOffsetTransition change = rules.nextTransition(after);
            while (true) {
                Optional<ZonedDateTime> next =
                        times.nextExecution(from.truncatedTo(ChronoUnit.SECONDS).atZone(offset));
                if (next.isEmpty()) {
                    return Optional.empty();
                }
                Instant time = next.get().toInstant();
                LocalDateTime clock = next.get().toLocalDateTime();
                if (change == null || time.isBefore(change.getInstant())) {
                    ZoneOffsetTransition overlap = rules.getTransition(clock);
                    if (everyHour || overlap == null || offset.equals(overlap.getOffsetBefore())) {
                        return Optional.of(time);
                    }
                    from = time;
                } else if (!everyHour && change.isGap() && clock.isBefore(change.getDateTimeAfter())) {
                    return Optional.of(change.getInstant());
                } else {
                    from = change.getInstant().minusSeconds(1);
                    offset = change.getOffsetAfter();
                    change = rules.nextTransition(change.getInstant());
                }
            }
        }

        @Override
        public String describe(ZoneId zone) {
            return "cron " + line + " (" + zone + ")";
        }

        @Override
        public boolean equals(@Nullable Object other) {
            return other instanceof Cron cron && line.equals(cron.line);
        }

        @Override
        public int hashCode() {
            return line.hashCode();
        }
    }

    /** Elapsed time, counted from a fixed instant, so that every master works out the same fire times. */
    public record Every(Duration interval, Instant from) implements Trigger {
        @Override
        public Optional<Instant> next(Instant after, ZoneId zone) {
            if (after.isBefore(from)) {
                return Optional.of(from);
            }
            return Optional.of(from.plus(
                    interval.multipliedBy(Duration.between(from, after).dividedBy(interval) + 1)));
        }

        @Override
        public String describe(ZoneId zone) {
            return "every " + Durations.spell(interval);
        }
    }

    /** A run starts when the one before it has ended. Ask for the fire time after that end: it is a second later. */
    public record Continuous() implements Trigger {
        @Override
        public Optional<Instant> next(Instant after, ZoneId zone) {
            return Optional.of(after.plusSeconds(1));
        }

        @Override
        public String describe(ZoneId zone) {
            return "continuous";
        }
    }

    public boolean isContinuous() {
        return trigger instanceof Continuous;
    }

    /** The first fire time strictly after the instant that is not on a holiday; empty if there is never one. */
    public Optional<Instant> next(Instant after) {
        Optional<Instant> next = trigger.next(after, zone);
        while (next.isPresent() && holidays.contains(LocalDate.ofInstant(next.get(), zone))) {
            Instant midnight = LocalDate.ofInstant(next.get(), zone)
                    .plusDays(1)
                    .atStartOfDay(zone)
                    .toInstant();
            next = trigger.next(midnight.minusNanos(1), zone);
        }
        return next;
    }

    /** The last fire time up to now, of which the first is one. A run that makes up for several stands for that. */
    public Instant last(Instant first, Instant now) {
        Instant last = first;
        for (Instant bound = now; next(last).filter(next -> !next.isAfter(now)).isPresent(); ) {
            Instant middle = last.plus(Duration.between(last, bound).dividedBy(2));
            Optional<Instant> later = next(middle).filter(next -> !next.isAfter(now));
            if (later.isPresent()) {
                last = later.get();
            } else {
                bound = middle;
            }
        }
        return last;
    }

    /** The schedule in words. */
    public String describe() {
        return trigger.describe(zone) + (holidays.isEmpty() ? "" : ", except on holidays");
    }
}
