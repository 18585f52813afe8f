package dev.pawl.spi.rows;

import dev.pawl.spi.rows.DataType.Kind;
import java.nio.charset.StandardCharsets;
import java.time.DateTimeException;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeFormatterBuilder;
import java.time.format.ResolverStyle;
import java.time.temporal.ChronoField;
import java.time.temporal.TemporalAccessor;
import java.time.temporal.TemporalQueries;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reads dates and times: by the file's {@code date-format}, or in the spellings that can be read only one way. */
final class MomentReader {
    private static final int DATE_LENGTH = "2027-01-31".length();
    private static final int SECONDS_LENGTH = "2027-01-31 23:59:59".length();

    private final TextStyle style;
    private final boolean readsIso;

    /** Apart, so that files of ISO dates do not pay for making them. */
    private static final class Spellings {
        static final DateTimeFormatter ISO = strict(time(new DateTimeFormatterBuilder()
                        .parseCaseInsensitive()
                        .append(DateTimeFormatter.ISO_LOCAL_DATE)
                        .appendPattern("[[ ]['T']"))
                .appendPattern("[ ]['UTC']")
                .parseLenient()
                .optionalStart()
                .appendOffset("+HH", "Z"));
        static final List<DateTimeFormatter> TIMES = List.of(
                strict(time(new DateTimeFormatterBuilder())),
                strict(new DateTimeFormatterBuilder().parseCaseInsensitive().appendPattern("h:mm[:ss] a")));
        static final List<DatePattern> OTHERS = Stream.of(
                        "yyyy-MM-dd",
                        "yyyy/MM/dd",
                        "yyyy.MM.dd",
                        "yyyyMMdd",
                        "dd-MMM-yyyy",
                        "dd MMM yyyy",
                        "dd MMMM yyyy",
                        "MMM dd, yyyy",
                        "MMMM dd, yyyy")
                .map(DatePattern::new)
                .toList();

        private static DateTimeFormatterBuilder time(DateTimeFormatterBuilder builder) {
            return builder.appendPattern("H:mm[:ss")
                    .appendFraction(ChronoField.NANO_OF_SECOND, 0, 9, true)
                    .optionalEnd();
        }

        private static DateTimeFormatter strict(DateTimeFormatterBuilder builder) {
            return builder.toFormatter(Locale.ENGLISH).withResolverStyle(ResolverStyle.STRICT);
        }
    }

    MomentReader(TextStyle style) {
        this.style = style;
        this.readsIso = style.dates() == null || !style.dates().isYearFirst();
    }

    void read(byte[] text, int start, int end, Column into) {
        Kind kind = into.type().kind();
        if (readsIso && kind != Kind.TIME && readCommonIso(text, start, end, into)) {
            return;
        }
        String value = new String(text, start, end - start, StandardCharsets.UTF_8);
        if (kind == Kind.TIME) {
            into.addMicros(value.equals("24:00:00") ? Moments.MICROS_PER_DAY : Moments.micros(timeOfDay(value)));
        } else if (value.equalsIgnoreCase("infinity") || value.equalsIgnoreCase("-infinity")) {
            into.addNumber(value.startsWith("-") ? -Moments.INFINITY : Moments.INFINITY);
        } else {
            TemporalAccessor parsed = parse(value).orElseThrow(() -> unreadable(value, into.type()));
            LocalDate date = parsed.query(TemporalQueries.localDate());
            if (date == null) {
                throw unreadable(value, into.type());
            }
            LocalTime time = Objects.requireNonNullElse(parsed.query(TemporalQueries.localTime()), LocalTime.MIDNIGHT);
            add(date.atTime(time), parsed.query(TemporalQueries.offset()), into);
        }
    }

    /** Takes a date, with or without a time and an offset in hours, without the cost of a formatter. */
    private boolean readCommonIso(byte[] text, int start, int end, Column into) {
        int length = end - start;
        if (length < DATE_LENGTH || text[start + 4] != '-' || text[start + 7] != '-') {
            return false;
        }
        try {
            int century = twoDigits(text, start);
            LocalDate date = LocalDate.of(
                    century * 100 + twoDigits(text, start + 2), twoDigits(text, start + 5), twoDigits(text, start + 8));
            if (length == DATE_LENGTH && into.type().kind() == Kind.DATE) {
                into.addNumber(date.toEpochDay());
                return true;
            }
            return length >= SECONDS_LENGTH && readCommonTime(date, text, start + DATE_LENGTH, end, into);
        } catch (DateTimeException e) {
            return false;
        }
    }

    private boolean readCommonTime(LocalDate date, byte[] text, int start, int end, Column into) {
        if ((text[start] != ' ' && text[start] != 'T') || text[start + 3] != ':' || text[start + 6] != ':') {
            return false;
        }
        int at = start + SECONDS_LENGTH - DATE_LENGTH;
        int nanos = 0;
        if (at + 1 < end && text[at] == '.') {
            at++;
            for (int unit = 100_000_000; unit > 0 && at < end && isDigit(text[at]); unit /= 10) {
                nanos += (text[at++] - '0') * unit;
            }
        }
        ZoneOffset offset = null;
        if (end - at == 1 && text[at] == 'Z') {
            offset = ZoneOffset.UTC;
        } else if ((end - at == 3 || (end - at == 6 && text[at + 3] == ':')) && (text[at] == '+' || text[at] == '-')) {
            int sign = text[at] == '-' ? -1 : 1;
            int minutes = end - at == 6 ? twoDigits(text, at + 4) : 0;
            offset = ZoneOffset.ofHoursMinutes(sign * twoDigits(text, at + 1), sign * minutes);
        } else if (at != end) {
            return false;
        }
        LocalTime time =
                LocalTime.of(twoDigits(text, start + 1), twoDigits(text, start + 4), twoDigits(text, start + 7), nanos);
        add(date.atTime(time), offset, into);
        return true;
    }

    private Optional<TemporalAccessor> parse(String value) {
        DatePattern given = style.dates();
        if (given != null) {
            return given.parse(value).or(() -> readsIso ? parse(Spellings.ISO, value) : Optional.empty());
        }
        return parse(Spellings.ISO, value)
                .or(() -> Spellings.OTHERS.stream()
                        .flatMap(pattern -> pattern.parse(value).stream())
                        .findFirst());
    }

    private static Optional<TemporalAccessor> parse(DateTimeFormatter formatter, String value) {
        try {
            return Optional.of(formatter.parse(value));
        } catch (DateTimeException e) {
            return Optional.empty();
        }
    }

    private static LocalTime timeOfDay(String value) {
        return Spellings.TIMES.stream()
                .flatMap(formatter -> parse(formatter, value).stream())
                .map(LocalTime::from)
                .findFirst()
                .orElseThrow(() -> new BadValue("is not a time, such as 23:59:00"));
    }

    private void add(LocalDateTime time, @Nullable ZoneOffset offset, Column into) {
        if (into.type().kind() == Kind.TIMESTAMPTZ) {
            into.addMicros(Moments.micros(time.toInstant(offset != null ? offset : zoneOffset(time))));
            return;
        }
        if (offset != null && !style.zone().getRules().isValidOffset(time, offset)) {
            throw new BadValue("has an offset that a " + into.type() + " would lose; make the column a timestamptz");
        }
        if (into.type().kind() == Kind.TIMESTAMP) {
            into.addMicros(Moments.micros(time));
        } else if (time.toLocalTime().equals(LocalTime.MIDNIGHT)) {
            into.addNumber(time.toLocalDate().toEpochDay());
        } else {
            throw new BadValue("has a time of day that a date would lose; read it as a timestamp and cast it");
        }
    }

    /** In the hour that is repeated or skipped when the clocks change, the offset from before the change. */
    private ZoneOffset zoneOffset(LocalDateTime time) {
        return style.zone().getRules().getOffset(time);
    }

    private BadValue unreadable(String value, DataType type) {
        if (style.dates() != null) {
            return new BadValue("is not a " + type + " in the date-format \"" + style.dates() + "\"");
        }
        if (value.matches("\\d{1,2}[/.-]\\d{1,2}[/.-]\\d{2,4}\\b.*")) {
            String mark = value.replaceFirst("\\d+(.).*", "$1");
            String year = value.matches("\\d+.\\d+.\\d{4}.*") ? "yyyy" : "yy";
            return new BadValue("could have its day or its month first; set date-format: \"%s\" or \"%s\""
                    .formatted(String.join(mark, "dd", "MM", year), String.join(mark, "MM", "dd", year)));
        }
        return new BadValue("is not a " + type + " like 2027-01-31; if it is another spelling, set date-format");
    }

    private static int twoDigits(byte[] text, int at) {
        if (!isDigit(text[at]) || !isDigit(text[at + 1])) {
            throw new DateTimeException("not a digit");
        }
        return (text[at] - '0') * 10 + text[at + 1] - '0';
    }

    private static boolean isDigit(byte character) {
        return character >= '0' && character <= '9';
    }
}
