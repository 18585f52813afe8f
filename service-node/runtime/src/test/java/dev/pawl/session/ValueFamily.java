package dev.pawl.session;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.charset.StandardCharsets;
import java.time.DateTimeException;
import java.time.LocalDate;
import java.time.ZoneOffset;
import java.util.HexFormat;
import java.util.List;
import java.util.Objects;
import java.util.Random;
import java.util.TreeSet;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/**
 * What the text that a database shows for a value means, so that two databases' texts can be compared. It shares no
 * code with Pawl. Each family has the texts at its edges, and the first of them is ordinary.
 */
enum ValueFamily {
    TEXT("ab¦AB¦ab ¦ ab¦¦ ¦äb¦aß¦ass¦😀¦😁¦a\\b¦\\N¦\\.¦a\tb¦a\nb¦a\r\nb¦a\"b¦a,b¦it's¦NULL¦¥¦a\u200Bb¦00123"
            + "¦12e3456¦1.50"
            + "¦+5¦ 5¦5¦1e2¦-0¦12345678901234567890¦0x1F¦abcdefghi   ¦a" + " ".repeat(300) + "¦"
            + "é".repeat(40)),
    /** Text whose blanks at the end are only padding. */
    PADDED(TEXT.edges),
    NUMBER("1¦0¦-1¦5¦10¦49¦69¦100¦127¦128¦255¦256¦1901¦2155¦32768¦-32768¦8388608¦2147483648¦4294967295¦4294967296"
            + "¦9007199254740993¦1234567890123450000¦9223372036854775807¦-9223372036854775808¦18446744073709551615"
            + "¦1.0¦1.00¦1.5¦1.25¦1.005¦0.001¦-0.05¦1234.56¦1234567890123.456¦92233720368547758.07¦1e400¦1e-400¦NaN"
            + "¦12345678901234567890123456789012345678¦0.12345678901234567890123456789"),
    SINGLE("1.5¦0.1¦-0.0¦0¦1.005¦1.234¦16777217¦3.4028235e38¦1e39¦1e-45¦1e-50¦NaN¦Infinity¦-Infinity"),
    DOUBLE(SINGLE.edges + "¦0.30000000000000004¦1.7976931348623157e308¦4.9e-324¦1e23¦9007199254740993¦1e-400"),
    BOOLEAN("1¦0¦true¦false¦2"),
    /** A date or a timestamp, in UTC unless it has an offset. */
    MOMENT("2027-01-31¦2027-01-31 23:59:59¦2027-01-31 23:59:59.5¦2027-01-31 23:59:59.999999¦2027-03-28 02:30:00"
            + "¦2027-01-31 12:00:00+05:30¦1969-12-31 23:59:59.25¦1970-01-01¦2038-01-19 03:14:08¦1582-10-10¦0001-01-01"
            + "¦0069-01-01¦0000-01-01¦9999-12-31¦10000-01-01¦67563-01-31¦+67563-01-31¦294276-12-31 23:59:59"
            + "¦0044-03-15 BC¦0001-02-29 12:00:00 BC¦infinity¦-infinity¦0000-00-00¦1980-00-00¦1980-05-00 10:00:00"
            + "¦2027-02-30"),
    TIME("12:00:00¦00:00:00¦23:59:59.5¦23:59:59.999999¦24:00:00¦100:00:00¦-01:00:00¦-00:00:00.5¦00:00:00.0000001"),
    BYTES("\\x01020304¦\\x¦\\x00¦\\x6162¦\\x61620000¦\\xff5c0a09¦\\x20202020¦\\xc328"),
    /** Digits of base 2. */
    BITS("00110001¦00000010¦11111111¦0¦1¦101¦001100010"),
    /** Members with commas between them, in any order. */
    MEMBERS("a¦a,5¦5,a¦¦1¦2¦3¦5¦A¦a ¦c"),
    /** A type that only its own database can compare. */
    NATIVE("");

    private static final Pattern DATE =
            Pattern.compile("([+-]?\\d{4,})-(\\d+)-(\\d+)( \\(BC\\))?(?:[ T]([\\d:.]+))?([+-][\\d:]+|Z)?( BC)?");
    private static final Pattern CLOCK = Pattern.compile("(-?)(\\d+):(\\d+):([\\d.]+)");

    final String edges;

    ValueFamily(String edges) {
        this.edges = edges;
    }

    boolean isText() {
        return this == TEXT || this == PADDED;
    }

    String random(Random random) {
        return switch (this) {
            case TEXT, PADDED ->
                random.ints(random.nextInt(9), 0, 14)
                        .mapToObj(at -> "aA1.e -é\\\",\t\n€".substring(at, at + 1))
                        .collect(Collectors.joining());
            case NUMBER ->
                BigDecimal.valueOf(random.nextLong() >> random.nextInt(64), random.nextInt(5))
                        .toPlainString();
            case SINGLE, DOUBLE -> Double.toString(random.nextGaussian() * Math.pow(10, random.nextInt(-30, 30)));
            case MOMENT -> LocalDate.ofEpochDay(random.nextInt(-700_000, 2_900_000)) + " " + TIME.random(random);
            case TIME -> "%02d:%02d:30.%d".formatted(random.nextInt(24), random.nextInt(60), random.nextInt(2000));
            case BYTES -> "\\x" + HexFormat.of().toHexDigits(random.nextInt());
            case BOOLEAN, BITS, MEMBERS, NATIVE -> "" + random.nextInt(2);
        };
    }

    /** Equal for texts that mean the same. One that means nothing in this family stands for itself. */
    Object meaning(String text) {
        String bare = text.strip();
        try {
            return switch (this) {
                case TEXT, NATIVE -> text;
                case PADDED -> text.replaceAll(" +\\z", "");
                case NUMBER, BOOLEAN -> number(bare).stripTrailingZeros();
                case SINGLE -> Float.parseFloat(floating(bare)) + 0f;
                case DOUBLE -> Double.parseDouble(floating(bare)) + 0d;
                case MOMENT -> bare.matches("(?i)-?inf(inity)?") ? floating(bare) : moment(bare);
                case TIME -> seconds(bare).stripTrailingZeros();
                case BYTES ->
                    text.matches("\\\\x(\\p{XDigit}{2})*")
                            ? text
                            : "\\x" + HexFormat.of().formatHex(text.getBytes(StandardCharsets.UTF_8));
                case BITS -> new BigDecimal(new BigInteger(bare, 2)).stripTrailingZeros();
                case MEMBERS -> new TreeSet<>(List.of(text.split(",", -1)));
            };
        } catch (NumberFormatException | DateTimeException e) {
            return text;
        }
    }

    private static BigDecimal number(String text) {
        return new BigDecimal(text.matches("t|true") ? "1" : text.matches("f|false") ? "0" : text);
    }

    private static String floating(String text) {
        return text.replaceAll("(?i)inf(inity)?", "Infinity").replaceAll("(?i)nan", "NaN");
    }

    private static BigDecimal moment(String text) {
        Matcher parts = DATE.matcher(text.replaceFirst("^(\\d{4})(\\d\\d)(\\d\\d)$", "$1-$2-$3"));
        if (!parts.matches()) {
            throw new DateTimeException(text);
        }
        int year = Integer.parseInt(parts.group(1));
        LocalDate date = LocalDate.of(
                parts.group(4) != null || parts.group(7) != null ? 1 - year : year,
                Integer.parseInt(parts.group(2)),
                Integer.parseInt(parts.group(3)));
        int offset =
                ZoneOffset.of(Objects.requireNonNullElse(parts.group(6), "Z")).getTotalSeconds();
        return seconds(Objects.requireNonNullElse(parts.group(5), "0:0:0"))
                .add(BigDecimal.valueOf(date.toEpochDay() * 86_400 - offset))
                .stripTrailingZeros();
    }

    private static BigDecimal seconds(String text) {
        Matcher parts = CLOCK.matcher(text);
        if (!parts.matches()) {
            throw new DateTimeException(text);
        }
        BigDecimal seconds = new BigDecimal(parts.group(4))
                .add(BigDecimal.valueOf(Long.parseLong(parts.group(2)) * 3600 + Long.parseLong(parts.group(3)) * 60));
        return parts.group(1).isEmpty() ? seconds : seconds.negate();
    }
}
