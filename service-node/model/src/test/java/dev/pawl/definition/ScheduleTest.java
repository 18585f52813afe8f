package dev.pawl.definition;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pawl.spi.registry.Connectors;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.time.format.DateTimeFormatter;
import java.time.temporal.ChronoUnit;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ScheduleTest {
    private static final ZoneId BERLIN = ZoneId.of("Europe/Berlin");

    private static Schedule schedule(Schedule.Trigger trigger, LocalDate... holidays) {
        return new Schedule(trigger, BERLIN, Set.of(holidays), true, Schedule.Missed.ONCE);
    }

    private static String times(Schedule schedule, String after, int count) {
        Instant start = LocalDateTime.parse(after).atZone(BERLIN).toInstant();
        return Stream.iterate(start, time -> schedule.next(time).orElseThrow())
                .skip(1)
                .limit(count)
                .map(DateTimeFormatter.ofPattern("dd/HH:mmx").withZone(BERLIN)::format)
                .collect(Collectors.joining(" "));
    }

    /** Berlin skips from 02:00 to 03:00 on 28 March 2027, and has that hour twice on 31 October. */
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            30 1 * * *   | 2027-03-27T00:00 | 27/01:30+01 28/01:30+01 29/01:30+02
            30 2 * * *   | 2027-03-27T00:00 | 27/02:30+01 28/03:00+02 29/02:30+02
            30 2,3 * * * | 2027-03-28T00:00 | 28/03:00+02 28/03:30+02 29/02:30+02
            0 */4 * * *  | 2027-03-27T23:00 | 28/00:00+01 28/04:00+02 28/08:00+02
            30 * * * *   | 2027-03-28T01:00 | 28/01:30+01 28/03:30+02 28/04:30+02
            30 1 * * *   | 2027-10-30T00:00 | 30/01:30+02 31/01:30+02 01/01:30+01
            30 2 * * *   | 2027-10-30T00:00 | 30/02:30+02 31/02:30+02 01/02:30+01
            0 */4 * * *  | 2027-10-30T23:00 | 31/00:00+02 31/04:00+01 31/08:00+01
            0 * * * *    | 2027-10-31T01:30 | 31/02:00+02 31/02:00+01 31/03:00+01
            0 6 1 * MON  | 2027-04-25T00:00 | 26/06:00+02 01/06:00+02 03/06:00+02
            0 6 * * 5-7  | 2027-04-25T00:00 | 25/06:00+02 30/06:00+02 01/06:00+02
            0 6 * * SUN-THU | 2027-04-29T00:00 | 29/06:00+02 02/06:00+02 03/06:00+02
            0 6 * * sun-sat/3 | 2027-04-25T00:00 | 25/06:00+02 28/06:00+02 01/06:00+02
            0 6 * * FRI,SUN-MON | 2027-04-25T00:00 | 25/06:00+02 26/06:00+02 30/06:00+02
            0 6 * * SUN-SUN | 2027-04-25T00:00 | 25/06:00+02 02/06:00+02 09/06:00+02
            0 0 29 2 *   | 2027-01-01T00:00 | 29/00:00+01 29/00:00+01 29/00:00+01
            """)
    void cronFiresOnceForEachTimeOnTheClock(String line, String after, String expected) {
        assertThat(times(schedule(new Schedule.Cron(line)), after, 3)).isEqualTo(expected);
    }

    @Test
    void aMalformedCronLineIsAFaultOfTheDefinition() {
        List<String> pieces =
                List.of("*", "1", "7", "0", "-", ",", "/", "|", "#", "L", "W", "?", "SUN", "JAN", "@", " ");
        Random random = new Random(3);
        Set<String> faults = new HashSet<>();
        for (int i = 0; i < 3000; i++) {
            String[] fields = {"0", "2", "*", "*", "*"};
            fields[random.nextInt(fields.length)] = random.ints(1 + random.nextInt(4), 0, pieces.size())
                    .mapToObj(pieces::get)
                    .collect(Collectors.joining());
            String workflow = "{workflow: w, schedule: {cron: '%s'}, tasks: {a: {command: 'true'}}}"
                    .formatted(String.join(" ", fields));

            Definitions.check("f", Map.of("w.yaml", workflow), Connectors.builtIn())
                    .faults()
                    .forEach(fault -> faults.add(fault.toString()));
        }

        assertThat(faults)
                .allMatch(fault -> fault.contains("cron"))
                .anyMatch(fault -> fault.contains("a field is not a number, name, list, range or step"));
    }

    @Test
    void anIntervalIsElapsedTime() {
        Schedule every = schedule(new Schedule.Every(Duration.ofHours(4), Instant.parse("2026-12-31T23:00:00Z")));

        assertThat(times(every, "2027-03-27T23:00", 3)).isEqualTo("28/00:00+01 28/05:00+02 28/09:00+02");
    }

    @Test
    void holidaysAreSkippedAndTheMidnightAfterThemIsNot() {
        Schedule daily =
                schedule(new Schedule.Cron("0 0 * * *"), LocalDate.of(2027, 12, 25), LocalDate.of(2027, 12, 26));

        assertThat(times(daily, "2027-12-23T12:00", 3)).isEqualTo("24/00:00+01 27/00:00+01 28/00:00+01");
    }

    @Test
    void cronAgreesWithTryingEveryHour() {
        Random random = new Random(2);
        for (int i = 0; i < 300; i++) {
            int step = 1 + random.nextInt(12);
            int day = 1 + random.nextInt(31);
            int weekday = random.nextInt(7);
            boolean byDay = random.nextBoolean();
            boolean byWeekday = random.nextBoolean();
            String line = "0 */" + step + " " + (byDay ? day : "*") + " * " + (byWeekday ? weekday : "*");
            ZonedDateTime after = Instant.ofEpochSecond(1_800_000_000L + random.nextInt(100_000_000))
                    .atZone(ZoneOffset.UTC);
            Optional<Instant> expected = Stream.iterate(
                            after.truncatedTo(ChronoUnit.HOURS).plusHours(1), time -> time.plusHours(1))
                    .filter(time -> time.getHour() % step == 0)
                    .filter(time -> (!byDay && !byWeekday)
                            || (byDay && time.getDayOfMonth() == day)
                            || (byWeekday && time.getDayOfWeek().getValue() % 7 == weekday))
                    .findFirst()
                    .map(ZonedDateTime::toInstant);

            assertThat(new Schedule.Cron(line).next(after.toInstant(), ZoneOffset.UTC))
                    .as(line + " after " + after)
                    .isEqualTo(expected);
        }
    }
}
