package dev.pawl.client.cli;

import com.google.protobuf.Timestamp;
import com.google.protobuf.util.Timestamps;
import dev.pawl.api.Refusal;
import dev.pawl.v1.Reason;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.OffsetDateTime;
import java.time.ZoneId;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeParseException;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Times and durations as people type and read them, in this machine's zone. */
final class Times {
    private static final Pattern DURATION = Pattern.compile("(\\d{1,9}) ?([smhd]?)");

    private Times() {}

    static Duration duration(String text) {
        Matcher matcher = DURATION.matcher(text.toLowerCase(Locale.ROOT));
        if (!matcher.matches()) {
            throw new Refusal(Reason.BAD_REQUEST, "\"" + text + "\" is not a length of time; write 30s, 5m, 2h or 7d");
        }
        long amount = Long.parseLong(matcher.group(1));
        return switch (matcher.group(2)) {
            case "d" -> Duration.ofDays(amount);
            case "h" -> Duration.ofHours(amount);
            case "m" -> Duration.ofMinutes(amount);
            default -> Duration.ofSeconds(amount);
        };
    }

    /** A date, a date with a time and perhaps an offset, or a length of time before now. */
    static Timestamp since(String text) {
        String iso = text.replace(' ', 'T');
        try {
            Instant instant;
            if (text.matches("\\d{1,5} ?[smhdSMHD]")) {
                instant = Instant.now().minus(duration(text));
            } else if (iso.matches(".*T.*[Z+-].*")) {
                instant = OffsetDateTime.parse(iso).toInstant();
            } else {
                instant = LocalDateTime.parse(iso.contains("T") ? iso : iso + "T00:00")
                        .atZone(ZoneId.systemDefault())
                        .toInstant();
            }
            return Timestamps.fromMillis(instant.toEpochMilli());
        } catch (DateTimeParseException | IllegalArgumentException e) {
            throw new Refusal(
                    Reason.BAD_REQUEST,
                    "\"" + text + "\" is not a time; write 2027-01-31, 2027-01-31T02:00, 12h or 7d");
        }
    }

    /** Empty for a time that is not set. */
    static String text(Timestamp time) {
        return time.getSeconds() == 0
                ? ""
                : DateTimeFormatter.ofPattern("uuuu-MM-dd HH:mm:ss", Locale.ROOT)
                        .format(Instant.ofEpochSecond(time.getSeconds()).atZone(ZoneId.systemDefault()));
    }

    /** For a time that stands beside a schedule, which may be in another zone. */
    static String withZone(Timestamp time) {
        return time.getSeconds() == 0
                ? ""
                : text(time)
                        + DateTimeFormatter.ofPattern(" z", Locale.ROOT)
                                .format(Instant.ofEpochSecond(time.getSeconds()).atZone(ZoneId.systemDefault()));
    }

    /** Up to now if there is no end, and empty if there is no start. */
    static String between(Timestamp start, Timestamp end) {
        long until = end.getSeconds() == 0 ? System.currentTimeMillis() : Timestamps.toMillis(end);
        return start.getSeconds() == 0 ? "" : text(Duration.ofMillis(Math.max(0, until - Timestamps.toMillis(start))));
    }

    static String text(Duration duration) {
        if (duration.toMinutes() == 0) {
            return duration.toSeconds() + "." + duration.toMillisPart() / 100 + "s";
        }
        return duration.toHours() == 0
                ? duration.toMinutes() + "m " + duration.toSecondsPart() + "s"
                : duration.toHours() + "h " + duration.toMinutesPart() + "m";
    }
}
