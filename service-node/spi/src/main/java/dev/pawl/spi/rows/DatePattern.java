package dev.pawl.spi.rows;

import dev.pawl.spi.SessionException;
import java.time.DateTimeException;
import java.time.ZonedDateTime;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeFormatterBuilder;
import java.time.format.ResolverStyle;
import java.time.temporal.ChronoField;
import java.time.temporal.TemporalAccessor;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;

/**
 * A {@code date-format}, in any of the three spellings that users know: {@code dd/MM/yyyy HH:mm}, {@code DD/MM/YYYY
 * HH24:MI} and {@code %d/%m/%Y %H:%M}. A pattern with no time also reads a time after the date.
 */
public final class DatePattern {

    private static final Pattern TOKEN =
            Pattern.compile("%-?.|'[^']*'|(?i:HH24|HH12|MONTH|MON|MI|MS|US|AM|PM|TZ|RR)|([A-Za-z])\\1*|.");
    private static final Map<String, String> STRFTIME = Map.ofEntries(
            Map.entry("Y", "YYYY"),
            Map.entry("y", "YY"),
            Map.entry("m", "MM"),
            Map.entry("b", "MON"),
            Map.entry("B", "MONTH"),
            Map.entry("d", "DD"),
            Map.entry("H", "HH24"),
            Map.entry("I", "HH12"),
            Map.entry("M", "MI"),
            Map.entry("S", "SS"),
            Map.entry("f", "US"),
            Map.entry("p", "AM"),
            Map.entry("z", "TZ"));

    private final String text;
    private final DateTimeFormatter reader;
    private final DateTimeFormatter writer;
    private final boolean hasTime;
    private final boolean yearFirst;

    /** @throws SessionException if it is no pattern */
    public DatePattern(String text) {
        this.text = text;
        List<String> tokens =
                TOKEN.matcher(text).results().map(MatchResult::group).toList();
        List<String> parts = new ArrayList<>();
        for (String token : tokens) {
            parts.add(part(token, parts));
        }
        hasTime = parts.stream().anyMatch(part -> part.startsWith("HH"));
        yearFirst = !parts.isEmpty() && parts.get(0).equals("YYYY");
        writer = build(parts, false).toFormatter(Locale.ENGLISH);
        DateTimeFormatterBuilder reading = build(parts, true);
        if (!hasTime) {
            reading.appendPattern("[[ ]['T']h:mm[:ss] a]")
                    .appendPattern("[[ ]['T']H:mm[:ss")
                    .appendFraction(ChronoField.NANO_OF_SECOND, 0, 9, true)
                    .appendPattern("][XXX]]");
        }
        reader = reading.toFormatter(Locale.ENGLISH).withResolverStyle(ResolverStyle.STRICT);
    }

    Optional<TemporalAccessor> parse(String value) {
        try {
            return Optional.of(reader.parse(value));
        } catch (DateTimeException e) {
            return Optional.empty();
        }
    }

    String format(ZonedDateTime time) {
        return writer.format(time);
    }

    boolean hasTime() {
        return hasTime;
    }

    /** If it is, a date that looks like ISO 8601 may mean something else. */
    boolean isYearFirst() {
        return yearFirst;
    }

    @Override
    public String toString() {
        return text;
    }

    /** The token's name among those that {@link #append} knows, or a quoted literal. */
    private String part(String token, List<String> before) {
        if (token.startsWith("%") && token.length() > 1) {
            return STRFTIME.getOrDefault(token.substring(token.length() - 1), token);
        }
        if (token.startsWith("'") && token.length() > 1) {
            return token;
        }
        if (!Character.isLetter(token.charAt(0)) || token.equals("T")) {
            return "'" + token + "'";
        }
        String last = before.stream().filter(part -> !part.startsWith("'")).reduce("", (earlier, later) -> later);
        String upper = token.toUpperCase(Locale.ROOT);
        if (last.equals("SS") && upper.matches("[SF]+")) {
            return token.length() <= 3 ? "MS" : "US";
        }
        return switch (upper) {
            case "M", "MM" -> last.startsWith("HH") ? "MI" : upper;
            case "MMM" -> "MON";
            case "MMMM" -> "MONTH";
            case "H" -> "HH";
            case "S" -> "SS";
            case "A", "PM" -> "AM";
            case "RR" -> "YY";
            case "X", "XX", "XXX", "Z" -> "TZ";
            default -> upper;
        };
    }

    private DateTimeFormatterBuilder build(List<String> parts, boolean reading) {
        DateTimeFormatterBuilder builder = new DateTimeFormatterBuilder().parseCaseInsensitive();
        DatePart hour = parts.contains("AM") ? DatePart.HH12 : DatePart.HH24;
        for (int at = 0; at < parts.size(); at++) {
            // A leading zero may be missing wherever separators show where the number ends.
            boolean apart = (at == 0 || parts.get(at - 1).startsWith("'"))
                    && (at + 1 == parts.size() || parts.get(at + 1).startsWith("'"));
            append(builder, parts.get(at), hour, !reading || !apart);
        }
        return builder;
    }

    private void append(DateTimeFormatterBuilder builder, String part, DatePart hour, boolean padded) {
        if (part.startsWith("'")) {
            builder.appendLiteral(part.substring(1, part.length() - 1));
            return;
        }
        switch (part) {
            case "M", "D" -> DatePart.valueOf(part + part).appendTo(builder, false);
            case "HH", "HH12", "HH24" -> hour.appendTo(builder, padded);
            case "YYYY", "YY", "MM", "MON", "MONTH", "DD", "MI", "SS", "MS", "US", "AM" ->
                DatePart.valueOf(part).appendTo(builder, padded);
            case "TZ" -> builder.parseLenient().appendOffset("+HH:MM", "Z").parseStrict();
            default ->
                throw new SessionException("date-format \"%s\" has the unknown part %s; write it like %s"
                        .formatted(text, part, "\"dd/MM/yyyy\" or \"dd/MM/yyyy HH:mm:ss\""));
        }
    }
}
