package dev.pawl.connectors.postgres;

import dev.pawl.spi.rows.BadValue;
import dev.pawl.spi.rows.DataType;
import java.math.BigDecimal;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The type {@code interval}, which drops whatever is finer than its last field.
 *
 * @param modifier as the catalog has it: a bit for each field, above the digits of a second; -1 for none
 */
record PostgresInterval(int modifier) {
    private static final int MONTH = 1 << 17;
    private static final int DAY = 1 << 19;
    private static final int HOUR = 1 << 26;
    private static final int MINUTE = 1 << 27;
    private static final int SECOND = 1 << 28;
    private static final int DIGITS = 0xFFFF;
    private static final List<String> UNITS = List.of("year", "mon", "week", "day", "hour", "min", "sec");
    private static final Pattern AMOUNT =
            Pattern.compile("\\G\\s*([+-]?\\d{1,18}(?:\\.\\d{1,18})?)\\s*(" + String.join("|", UNITS) + ")[a-z]*");
    private static final Pattern CLOCK = Pattern.compile("([+-]?)(\\d+):(\\d+)(?::([\\d.]+))?");
    private static final Pattern ISO = Pattern.compile("p(?:(-?\\d+)y)?(?:(-?\\d+)m)?(?:(-?\\d+)w)?(?:(-?\\d+)d)?"
            + "(?:t(?:(-?\\d+)h)?(?:(-?\\d+)m)?(?:(-?[\\d.]+)s)?)?");
    private static final Pattern TOO_FINE = Pattern.compile("\\.\\d{6}0*[1-9]|\\.(?!(25|5|75)?0*\\D)\\d+ *[yY]");

    void check(String text) {
        if (TOO_FINE.matcher(text).find()) {
            throw tooFine();
        }
        if (modifier < 0 || (has(SECOND) && text.strip().matches("[+-]?\\d+"))) {
            return;
        }
        String words = inWords(text.strip().toLowerCase(Locale.ROOT));
        Matcher amount = AMOUNT.matcher(words);
        int end = 0;
        while (amount.find()) {
            if (!keeps(new BigDecimal(amount.group(1)).stripTrailingZeros(), amount.group(2))) {
                throw tooFine();
            }
            end = amount.end();
        }
        if (end < words.length()) {
            throw new BadValue("is not an interval like 1 year 2 mons 3 days 04:05:06");
        }
    }

    private boolean keeps(BigDecimal amount, String unit) {
        if (unit.equals("sec") && has(SECOND)) {
            return amount.scale() <= Math.min(modifier & DIGITS, DataType.MICROSECOND_DIGITS);
        }
        if (amount.scale() > 0) {
            return false;
        }
        long whole = amount.longValueExact();
        return whole == 0
                || switch (unit) {
                    case "year" -> true;
                    case "mon" -> has(MONTH | DAY | HOUR | MINUTE | SECOND) || whole % 12 == 0;
                    case "week", "day" -> has(DAY | HOUR | MINUTE | SECOND);
                    case "hour" -> has(HOUR | MINUTE | SECOND);
                    case "min" -> has(MINUTE | SECOND) || (has(HOUR) && whole % 60 == 0);
                    default -> (has(MINUTE) && whole % 60 == 0) || (has(HOUR) && whole % 3600 == 0);
                };
    }

    private boolean has(int anyField) {
        return (modifier & anyField) != 0;
    }

    private static String inWords(String text) {
        Matcher iso = ISO.matcher(text);
        if (!iso.matches()) {
            return CLOCK.matcher(text)
                    .replaceAll(clock -> "$1$2 hour $1$3 min" + (clock.group(4) == null ? "" : " $1$4 sec"));
        }
        StringBuilder words = new StringBuilder();
        for (int unit = 0; unit < UNITS.size(); unit++) {
            words.append(iso.group(unit + 1) == null ? "" : " " + iso.group(unit + 1) + UNITS.get(unit));
        }
        return words.toString();
    }

    private static BadValue tooFine() {
        return new BadValue("is finer than its interval column keeps; cut it in the mapping, or widen the column");
    }
}
