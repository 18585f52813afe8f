package dev.pawl.client.pmcmd;

import com.google.protobuf.Timestamp;
import dev.pawl.v1.Status;
import java.io.PrintStream;
import java.time.Instant;
import java.time.ZoneId;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeFormatterBuilder;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** Standard output, in the shapes that scripts parse. */
final class Screen {
    private static final String DEFAULT_DATES = "DY MON DD HH24:MI:SS YYYY";

    /** PowerCenter's date tokens and Java's, longest first. */
    private static final String[][] TOKENS = {
        {"MONTH", "MMMM"},
        {"YYYY", "uuuu"},
        {"HH24", "HH"},
        {"HH12", "hh"},
        {"MON", "MMM"},
        {"DAY", "EEEE"},
        {"DDD", "DDD"},
        {"YY", "uu"},
        {"RR", "uu"},
        {"MM", "MM"},
        {"DD", "dd"},
        {"DY", "EEE"},
        {"HH", "hh"},
        {"MI", "mm"},
        {"SS", "ss"},
        {"MS", "SSS"},
        {"US", "SSSSSS"},
        {"NS", "SSSSSSSSS"},
        {"AM", "a"},
        {"PM", "a"}
    };

    private final PrintStream out;
    private final DateTimeFormatter dates;

    Screen(PrintStream out, Map<String, String> environment) {
        this.out = out;
        this.dates =
                dates(FoundService.variable(environment, "INFATOOL_DATEFORMAT").orElse(DEFAULT_DATES));
    }

    /** Always one line, so that a task's error cannot pass for a line with a label. */
    void line(String text) {
        out.println(text.replaceAll("\\p{Cc}+", " "));
    }

    void prompt() {
        out.print("pmcmd> ");
        out.flush();
    }

    void field(String label, Object value) {
        line(label + ": [" + value + "]");
    }

    /** Empty brackets for a time that is not set. */
    void time(String label, Timestamp time) {
        field(
                label,
                time.getSeconds() == 0 ? "" : dates.format(Instant.ofEpochSecond(time.getSeconds(), time.getNanos())));
    }

    void status(String label, Status status) {
        field(label, word(status));
    }

    String now() {
        return dates.format(Instant.now());
    }

    static String word(Status status) {
        return status == Status.NOTSTARTED ? "Unknown Status" : capitalised(status.name());
    }

    static String capitalised(String word) {
        return word.isEmpty()
                ? ""
                : word.substring(0, 1).toUpperCase(Locale.ROOT)
                        + word.substring(1).toLowerCase(Locale.ROOT);
    }

    private static DateTimeFormatter dates(String format) {
        DateTimeFormatterBuilder builder = new DateTimeFormatterBuilder();
        int position = 0;
        while (position < format.length()) {
            int at = position;
            Optional<String[]> token = Stream.of(TOKENS)
                    .filter(pair -> format.regionMatches(true, at, pair[0], 0, pair[0].length()))
                    .findFirst();
            token.ifPresentOrElse(
                    pair -> builder.appendPattern(pair[1]), () -> builder.appendLiteral(format.charAt(at)));
            position += token.map(pair -> pair[0].length()).orElse(1);
        }
        return builder.toFormatter(Locale.US).withZone(ZoneId.systemDefault());
    }
}
