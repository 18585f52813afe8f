package dev.pawl.expression;

import java.time.DateTimeException;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.format.TextStyle;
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
    /** In the order in which they are tried, so each comes before those that it starts with. */
    public enum Token {
        YYYY("\\d{4}"),
        YYY("\\d{3}"),
        YY("\\d{2}"),
        Y("\\d"),
        RR("\\d{4}|\\d{2}"),
        MONTH("[A-Za-z]{3,9}"),
        MON("[A-Za-z]{3}"),
        MM,
        MI,
        MS("\\d{1,3}"),
        DDD("\\d{1,3}"),
        DD,
        DAY("[A-Za-z]{6,9}"),
        DY("[A-Za-z]{3}"),
        D("\\d"),
        HH24,
        HH12,
        HH,
        SSSSS("\\d{1,5}"),
        SS,
        US("\\d{1,6}"),
        NS("\\d{1,9}"),
        AM("[AaPp]\\.?[Mm]\\.?"),
        PM("[AaPp]\\.?[Mm]\\.?"),
        J("\\d{1,7}"),
        Q("\\d"),
        WW,
        W("\\d"),
        /** Separators, or words in double quotes. */
        TEXT("");

        private static final String ONE_OR_TWO_DIGITS = "\\d{1,2}";

        private final String pattern;

        Token() {
            this(ONE_OR_TWO_DIGITS);
        }

        Token(String pattern) {
            this.pattern = pattern;
        }
    }

    /** A token as it is written; for TEXT, what it stands for. */
    public record Part(Token token, String text) {}

    public static final String MONTHS = "JANFEBMARAPRMAYJUNJULAUGSEPOCTNOVDEC";

    private static final String DEFAULT_TEXT = "MM/DD/YYYY HH24:MI:SS.US";
    private static final Pattern PART = Pattern.compile("(?i)\"([^\"]*)\"|([^A-Z\"])|"
            + Arrays.stream(Token.values())
                    .filter(each -> each != Token.TEXT)
                    .map(Token::name)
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
                            ? new Part(Token.TEXT, literal)
                            : new Part(Token.valueOf(part.group().toUpperCase(Locale.ROOT)), part.group()));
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
    public List<Token> fields() {
        return parts.stream()
                .map(Part::token)
                .filter(token -> token != Token.TEXT)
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
            if (part.token() != Token.TEXT) {
                // With nothing between two numbers, only their widths tell them apart.
                boolean packed =
                        part.token().pattern.equals(Token.ONE_OR_TWO_DIGITS) && (isNumber(i - 1) || isNumber(i + 1));
                regex.append('(')
                        .append(packed ? "\\d{2}" : part.token().pattern)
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
                && parts.get(position).token().pattern.startsWith("\\d");
    }

    /** Empty when the text is no date in this format. */
    public Optional<LocalDateTime> parse(String date) {
        Matcher match = Pattern.compile(regex()).matcher(date);
        if (!match.matches()) {
            return Optional.empty();
        }
        Map<Token, String> found = new EnumMap<>(Token.class);
        List<Token> fields = fields();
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
    private static LocalDate day(Map<Token, String> found) {
        if (found.containsKey(Token.J)) {
            return LocalDate.EPOCH.with(JulianFields.JULIAN_DAY, number(found, 0, Token.J));
        }
        int year = number(found, 2000 + number(found, 0, Token.YYY, Token.YY, Token.Y), Token.YYYY, Token.RR);
        if (found.getOrDefault(Token.RR, "").length() == 2) {
            year += year < 50 ? 2000 : 1900;
        }
        ChronoField.YEAR_OF_ERA.checkValidValue(year);
        if (found.containsKey(Token.DDD)) {
            return LocalDate.ofYearDay(year, number(found, 1, Token.DDD));
        }
        String name = found.getOrDefault(Token.MON, found.getOrDefault(Token.MONTH, "JAN"));
        int index = MONTHS.indexOf(name.substring(0, 3));
        return LocalDate.of(
                year, number(found, index % 3 == 0 ? index / 3 + 1 : 0, Token.MM), number(found, 1, Token.DD));
    }

    private static LocalTime time(Map<Token, String> found) {
        String fraction = found.getOrDefault(Token.NS, found.getOrDefault(Token.US, found.getOrDefault(Token.MS, "")));
        int nanos = Integer.parseInt(fraction + "0".repeat(9 - fraction.length()));
        if (found.containsKey(Token.SSSSS)) {
            return LocalTime.ofSecondOfDay(number(found, 0, Token.SSSSS)).withNano(nanos);
        }
        int clock = ChronoField.CLOCK_HOUR_OF_AMPM.checkValidIntValue(number(found, 12, Token.HH12, Token.HH));
        boolean afternoon =
                found.getOrDefault(Token.AM, found.getOrDefault(Token.PM, "")).startsWith("P");
        return LocalTime.of(
                number(found, clock % 12 + (afternoon ? 12 : 0), Token.HH24),
                number(found, 0, Token.MI),
                number(found, 0, Token.SS),
                nanos);
    }

    private static int number(Map<Token, String> found, int otherwise, Token... tokens) {
        return Arrays.stream(tokens)
                .map(found::get)
                .filter(Objects::nonNull)
                .map(Integer::parseInt)
                .findFirst()
                .orElse(otherwise);
    }

    public String format(LocalDateTime time) {
        return parts.stream().map(part -> format(part, time)).collect(Collectors.joining());
    }

    private static String format(Part part, LocalDateTime time) {
        return switch (part.token()) {
            case TEXT -> part.text();
            case YYYY, YYY, YY, Y, RR -> digits(time.getYear(), part.text().length());
            case MONTH -> time.getMonth().getDisplayName(TextStyle.FULL, Locale.US);
            case MON -> time.getMonth().getDisplayName(TextStyle.SHORT, Locale.US);
            case DAY -> time.getDayOfWeek().getDisplayName(TextStyle.FULL, Locale.US);
            case DY -> time.getDayOfWeek().getDisplayName(TextStyle.SHORT, Locale.US);
            case MM -> digits(time.getMonthValue(), 2);
            case DDD -> digits(time.getDayOfYear(), 3);
            case DD -> digits(time.getDayOfMonth(), 2);
            case D -> digits(time.getDayOfWeek().getValue() % 7 + 1, 1);
            case HH24 -> digits(time.getHour(), 2);
            case HH12, HH -> digits(time.get(ChronoField.CLOCK_HOUR_OF_AMPM), 2);
            case MI -> digits(time.getMinute(), 2);
            case SS -> digits(time.getSecond(), 2);
            case SSSSS -> digits(time.toLocalTime().toSecondOfDay(), 5);
            case MS -> digits(time.get(ChronoField.MILLI_OF_SECOND), 3);
            case US -> digits(time.get(ChronoField.MICRO_OF_SECOND), 6);
            case NS -> digits(time.getNano(), 9);
            case AM, PM -> time.getHour() < 12 ? "AM" : "PM";
            case J -> Long.toString(time.getLong(JulianFields.JULIAN_DAY));
            case Q -> digits((time.getMonthValue() + 2) / 3, 1);
            case WW -> digits(time.get(ChronoField.ALIGNED_WEEK_OF_YEAR), 2);
            case W -> digits(time.get(ChronoField.ALIGNED_WEEK_OF_MONTH), 1);
        };
    }

    /** The last digits of a number, with zeros in front. */
    private static String digits(int number, int count) {
        String padded = "0".repeat(count) + number;
        return padded.substring(padded.length() - count);
    }

    @Override
    public String toString() {
        return text;
    }
}
