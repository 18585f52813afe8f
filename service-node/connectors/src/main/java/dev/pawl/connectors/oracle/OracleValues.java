package dev.pawl.connectors.oracle;

import com.google.common.collect.Range;
import dev.pawl.spi.database.TableColumn;
import dev.pawl.spi.database.ValueRules;
import dev.pawl.spi.rows.BadValue;
import dev.pawl.spi.rows.Column;
import dev.pawl.spi.rows.DataType;
import dev.pawl.spi.rows.ValueRule;
import java.math.BigDecimal;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.time.LocalDate;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** What Oracle's columns would change in silence. */
final class OracleValues {
    private static final int FLOATING_SCALE = -127;

    /** A NUMBER is twenty digits in base 100, with an exponent. */
    private static final int PAIRS = 20;

    private static final Range<Integer> EXPONENTS = Range.closed(-130, 125);

    /** Oracle's calendar is Julian up to 4 October 1582, and Gregorian from the next day, which is the 15th. */
    private static final Range<Long> SKIPPED_DAYS = Range.closed(
            LocalDate.of(1582, 10, 5).toEpochDay(), LocalDate.of(1582, 10, 14).toEpochDay());

    private static final Pattern NUMBERED = Pattern.compile(".*(ISO8859P|MSWIN)(\\d+)");
    private static final Map<String, String> CHARSETS = Map.of(
            "JA16SJIS", "windows-31j",
            "JA16SJISTILDE", "windows-31j",
            "JA16EUC", "EUC-JP",
            "JA16EUCTILDE", "EUC-JP",
            "ZHS16GBK", "GBK",
            "ZHT16BIG5", "Big5",
            "KO16KSC5601", "EUC-KR",
            "TH8TISASCII", "TIS-620",
            "CL8KOI8R", "KOI8-R");

    private OracleValues() {}

    /** Empty where the column is like any database's. */
    static Optional<ValueRule> rule(TableColumn column, int size, int scale) {
        return switch (column.typeOr(DataType.TEXT).kind()) {
            case TEXT, BINARY -> Optional.of((values, row) -> checkNotEmpty(column, values.length(row)));
            case DATE, TIMESTAMP, TIMESTAMPTZ ->
                Optional.of(ValueRules.both(ValueRules.yearsFrom(1), OracleValues::checkDay));
            case DECIMAL ->
                scale == FLOATING_SCALE || size == 0
                        ? Optional.of((values, row) -> checkNumber(values.decimal(row), size))
                        : Optional.empty();
            case BOOLEAN, INTEGER, REAL, DOUBLE, TIME -> Optional.empty();
        };
    }

    /** For a database's character set; empty if it has every character. Of one that is not known, ASCII is sure. */
    static Optional<Charset> narrowCharset(String name) {
        if (name.contains("UTF") || name.endsWith("GB18030")) {
            return Optional.empty();
        }
        Matcher numbered = NUMBERED.matcher(name);
        String known = numbered.matches()
                ? (numbered.group(1).equals("MSWIN") ? "windows-" : "ISO-8859-") + numbered.group(2)
                : CHARSETS.getOrDefault(name, "US-ASCII");
        return Optional.of(Charset.isSupported(known) ? Charset.forName(known) : StandardCharsets.US_ASCII);
    }

    private static void checkNotEmpty(TableColumn column, int length) {
        if (length == 0) {
            throw new BadValue("is empty, which Oracle would store as NULL; if that is meant, write nullif("
                    + column.name() + ", '') in the mapping");
        }
    }

    private static void checkDay(Column values, int row) {
        if (SKIPPED_DAYS.contains(ValueRules.day(values, row))) {
            throw new BadValue("is one of the ten days of October 1582 that Oracle's calendar lacks");
        }
    }

    /** @param bits of a FLOAT, which keeps the decimal digits that they amount to; 0 for a NUMBER */
    private static void checkNumber(BigDecimal given, int bits) {
        BigDecimal number = given.stripTrailingZeros();
        int exponent = number.precision() - number.scale() - 1;
        if (!EXPONENTS.contains(exponent)) {
            throw new BadValue("is out of the range of Oracle's NUMBER");
        }
        // The first pair is half empty if the first digit stands for an even power of ten.
        int kept = bits > 0 ? (int) Math.ceil(bits * Math.log10(2)) : 2 * PAIRS - 1 + Math.floorMod(exponent, 2);
        if (number.precision() > kept) {
            throw new BadValue("has more than the " + kept + " digits that its column keeps; round it first");
        }
    }
}
