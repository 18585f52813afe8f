package dev.pawl.spi.rows;

import java.time.format.DateTimeFormatterBuilder;
import java.time.format.SignStyle;
import java.time.temporal.ChronoField;
import java.time.temporal.IsoFields;
import java.time.temporal.JulianFields;
import java.time.temporal.WeekFields;

/**
 * The parts of every date format, by PowerCenter's names. They are in the order in which they are tried, so each comes
 * before those that it starts with.
 */
public enum DatePart {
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

    DatePart() {
        this(ONE_OR_TWO_DIGITS);
    }

    DatePart(String pattern) {
        this.pattern = pattern;
    }

    /** A regular expression for its values. */
    public String pattern() {
        return pattern;
    }

    /** Whether only its width tells it from a number beside it. */
    public boolean hasOneOrTwoDigits() {
        return pattern.equals(ONE_OR_TWO_DIGITS);
    }

    /**
     * Has a formatter write it, and read it strictly.
     *
     * @param padded whether a number of one or two digits has two, and a fraction all its places
     */
    public DateTimeFormatterBuilder appendTo(DateTimeFormatterBuilder format, boolean padded) {
        int least = padded ? 2 : 1;
        SignStyle unsigned = SignStyle.NOT_NEGATIVE;
        return switch (this) {
            case YYYY -> format.appendValue(ChronoField.YEAR, 4);
            case YYY -> format.appendValueReduced(ChronoField.YEAR, 3, 3, 2000);
            case YY, RR -> format.appendValueReduced(ChronoField.YEAR, 2, 2, 1950);
            case Y -> format.appendValueReduced(ChronoField.YEAR, 1, 1, 2000);
            case MONTH -> format.appendPattern("MMMM");
            case MON -> format.appendPattern("MMM");
            case DAY -> format.appendPattern("EEEE");
            case DY -> format.appendPattern("EEE");
            case MM -> format.appendValue(ChronoField.MONTH_OF_YEAR, least, 2, unsigned);
            case DDD -> format.appendValue(ChronoField.DAY_OF_YEAR, 3);
            case DD -> format.appendValue(ChronoField.DAY_OF_MONTH, least, 2, unsigned);
            case D -> format.appendValue(WeekFields.SUNDAY_START.dayOfWeek(), 1);
            case HH24 -> format.appendValue(ChronoField.HOUR_OF_DAY, least, 2, unsigned);
            case HH12, HH -> format.appendValue(ChronoField.CLOCK_HOUR_OF_AMPM, least, 2, unsigned);
            case MI -> format.appendValue(ChronoField.MINUTE_OF_HOUR, 2);
            case SS -> format.appendValue(ChronoField.SECOND_OF_MINUTE, 2);
            case SSSSS -> format.appendValue(ChronoField.SECOND_OF_DAY, 5);
            case MS -> format.appendFraction(ChronoField.NANO_OF_SECOND, padded ? 3 : 1, 3, false);
            case US -> format.appendFraction(ChronoField.NANO_OF_SECOND, padded ? 6 : 1, 6, false);
            case NS -> format.appendFraction(ChronoField.NANO_OF_SECOND, padded ? 9 : 1, 9, false);
            case AM, PM -> format.appendPattern("a");
            case J -> format.appendValue(JulianFields.JULIAN_DAY);
            case Q -> format.appendValue(IsoFields.QUARTER_OF_YEAR, 1);
            case WW -> format.appendValue(ChronoField.ALIGNED_WEEK_OF_YEAR, 2);
            case W -> format.appendValue(ChronoField.ALIGNED_WEEK_OF_MONTH, 1);
            case TEXT -> format;
        };
    }
}
