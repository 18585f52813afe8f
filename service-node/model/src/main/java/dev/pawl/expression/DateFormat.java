package dev.pawl.expression;

import dev.pawl.spi.rows.DatePart;
import dev.pawl.spi.rows.ExpressionException;
import java.time.DateTimeException;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.format.DateTimeFormatterBuilder;
import java.time.temporal.ChronoField;
import java.time.temporal.ChronoUnit;
import java.time.temporal.JulianFields;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.EnumMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/**
 * A PowerCenter date format, such as {@code MM/DD/YYYY HH24:MI:SS}. In reading, any separator stands for any other. The
 * interpreter and the SQL of imported mappings read dates by the same regular expression.
 */
public final class DateFormat {

    /** A token as it is written; for TEXT, what it stands for. */
    public record Part(DatePart token, String text) {}

    public static final String MONTHS = "JANFEBMARAPRMAYJUNJULAUGSEPOCTNOVDEC";

    private static final String DEFAULT_TEXT = "MM/DD/YYYY HH24:MI:SS.US";
    private static final Pattern PART = Pattern.compile("(?i)\"([^\"]*)\"|([^A-Z\"])|"
            + Arrays.stream(DatePart.values())
                    .filter(each -> each != DatePart.TEXT)
                    .map(DatePart::name)
                    .collect(Collectors.joining("|")));

    /** For where no format is given. In reading, the time or its fraction may be left out. */
    public static final DateFormat DEFAULT = of(DEFAULT_TEXT);

    private final String text;
    private final List<Part> parts;

    private DateFormat(String text, List<Part> parts) {
        this.text = text;
        this.parts = parts;
    }

    /** @throws ExpressionException if the format has a token that is unknown */
    public static DateFormat of(String text) {
        List<Part> parts = new ArrayList<>();
        Matcher part = PART.matcher(text);
        for (int at = 0; at < text.length(); at = part.end()) {
            if (!part.region(at, text.length()).lookingAt()) {
                throw new ExpressionException(
                        "the date format '" + text + "' cannot be read from '" + text.substring(at)
                                + "'; write it like 'YYYY-MM-DD HH24:MI:SS', with other letters in double quotes");
            }
            String literal = part.group(1) != null ? part.group(1) : part.group(2);
            parts.add(
                    literal != null
                            ? new Part(DatePart.TEXT, literal)
                            : new Part(DatePart.valueOf(part.group().toUpperCase(Locale.ROOT)), part.group()));
        }
        return new DateFormat(text, List.copyOf(parts));
    }

    /** The unit that a token names in ADD_TO_DATE and its like. */
    public static ChronoUnit unit(String token) {
        return switch (token.strip().toUpperCase(Locale.ROOT)) {
            case "Y", "YY", "YYY", "YYYY" -> ChronoUnit.YEARS;
            case "MM", "MON", "MONTH" -> ChronoUnit.MONTHS;
            case "D", "DD", "DDD", "DY", "DAY" -> ChronoUnit.DAYS;
            case "HH", "HH12", "HH24" -> ChronoUnit.HOURS;
            case "MI" -> ChronoUnit.MINUTES;
            case "SS" -> ChronoUnit.SECONDS;
            case "MS" -> ChronoUnit.MILLIS;
            case "US" -> ChronoUnit.MICROS;
            case "NS" -> ChronoUnit.NANOS;
            default ->
                throw new ExpressionException(
                        "'" + token + "' is no part of a date; use YYYY, MM, DD, HH, MI, SS, MS or US");
        };
    }

    public List<Part> parts() {
        return parts;
    }

    /** The tokens that the groups of {@link #regex()} hold, in order. */
    public List<DatePart> fields() {
        return parts.stream()
                .map(Part::token)
                .filter(token -> token != DatePart.TEXT)
                .toList();
    }

    /** Matches a whole text in this format, in Java's syntax and RE2's. */
    public String regex() {
        if (text.equalsIgnoreCase(DEFAULT_TEXT)) {
            return "^\\s*(\\d{1,2})\\W(\\d{1,2})\\W(\\d{4})"
                    + "(?:\\W+(\\d{1,2})\\W(\\d{1,2})\\W(\\d{1,2})(?:\\W(\\d{1,6})\\d*)?)?\\s*$";
        }
        StringBuilder regex = new StringBuilder("^\\s*");
        for (int i = 0; i < parts.size(); i++) {
            Part part = parts.get(i);
            if (part.token() != DatePart.TEXT) {
                // With nothing between two numbers, only their widths tell them apart.
                boolean packed = part.token().hasOneOrTwoDigits() && (isNumber(i - 1) || isNumber(i + 1));
                regex.append('(')
                        .append(packed ? "\\d{2}" : part.token().pattern())
                        .append(')');
            } else if (part.text().equals(" ")) {
                regex.append("[\\W_] *");
            } else {
                regex.append(part.text().matches("[\\W_]") ? "[\\W_]" : Pattern.quote(part.text()));
            }
        }
        return regex.append("\\s*$").toString();
    }

    private boolean isNumber(int position) {
        return position >= 0
                && position < parts.size()
                && parts.get(position).token().pattern().startsWith("\\d");
    }

    /** Empty when the text is no date in this format. */
    public Optional<LocalDateTime> parse(String date) {
        Matcher match = Pattern.compile(regex()).matcher(date);
        if (!match.matches()) {
            return Optional.empty();
        }
        Map<DatePart, String> found = new EnumMap<>(DatePart.class);
        List<DatePart> fields = fields();
        for (int i = 0; i < fields.size(); i++) {
            found.put(
                    fields.get(i),
                    Objects.requireNonNullElse(match.group(i + 1), "0").toUpperCase(Locale.ROOT));
        }
        try {
            return Optional.of(day(found).atTime(time(found)));
        } catch (DateTimeException e) {
            return Optional.empty();
        }
    }

    /** YY is in this century, and what the format lacks is the first day of it. */
    private static LocalDate day(Map<DatePart, String> found) {
        if (found.containsKey(DatePart.J)) {
            return LocalDate.EPOCH.with(JulianFields.JULIAN_DAY, number(found, 0, DatePart.J));
        }
        int year = number(
                found, 2000 + number(found, 0, DatePart.YYY, DatePart.YY, DatePart.Y), DatePart.YYYY, DatePart.RR);
        if (found.getOrDefault(DatePart.RR, "").length() == 2) {
            year += year < 50 ? 2000 : 1900;
        }
        ChronoField.YEAR_OF_ERA.checkValidValue(year);
        if (found.containsKey(DatePart.DDD)) {
            return LocalDate.ofYearDay(year, number(found, 1, DatePart.DDD));
        }
        String name = found.getOrDefault(DatePart.MON, found.getOrDefault(DatePart.MONTH, "JAN"));
        int index = MONTHS.indexOf(name.substring(0, 3));
        return LocalDate.of(
                year, number(found, index % 3 == 0 ? index / 3 + 1 : 0, DatePart.MM), number(found, 1, DatePart.DD));
    }

    private static LocalTime time(Map<DatePart, String> found) {
        String fraction =
                found.getOrDefault(DatePart.NS, found.getOrDefault(DatePart.US, found.getOrDefault(DatePart.MS, "")));
        int nanos = Integer.parseInt(fraction + "0".repeat(9 - fraction.length()));
        if (found.containsKey(DatePart.SSSSS)) {
            return LocalTime.ofSecondOfDay(number(found, 0, DatePart.SSSSS)).withNano(nanos);
        }
        int clock = ChronoField.CLOCK_HOUR_OF_AMPM.checkValidIntValue(number(found, 12, DatePart.HH12, DatePart.HH));
        boolean afternoon = found.getOrDefault(DatePart.AM, found.getOrDefault(DatePart.PM, ""))
                .startsWith("P");
        return LocalTime.of(
                number(found, clock % 12 + (afternoon ? 12 : 0), DatePart.HH24),
                number(found, 0, DatePart.MI),
                number(found, 0, DatePart.SS),
                nanos);
    }

    private static int number(Map<DatePart, String> found, int otherwise, DatePart... tokens) {
        return Arrays.stream(tokens)
                .map(found::get)
                .filter(Objects::nonNull)
                .map(Integer::parseInt)
                .findFirst()
                .orElse(otherwise);
    }

    public String format(LocalDateTime time) {
        DateTimeFormatterBuilder format = new DateTimeFormatterBuilder();
        parts.forEach(part ->
                part.token().appendTo(format, true).appendLiteral(part.token() == DatePart.TEXT ? part.text() : ""));
        try {
            return format.toFormatter(Locale.US).format(time);
        } catch (DateTimeException e) {
            throw new ExpressionException(
                    "the year " + time.getYear() + " does not fit the date format '" + text + "'");
        }
    }

    @Override
    public String toString() {
        return text;
    }
}
