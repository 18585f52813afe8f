package dev.pawl.spi.rows;

import dev.pawl.spi.rows.DataType.Kind;
import java.math.BigDecimal;
import java.nio.charset.StandardCharsets;
import java.util.HexFormat;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Turns text into a column's type, exactly or not at all. */
public final class ValueReader {
    public static final ValueReader PLAIN = new ValueReader(TextStyle.PLAIN);

    private static final int MAX_NUMBER_LENGTH = 4100;
    /** A long of up to this many digits is a double exactly, so that one division rounds correctly. */
    private static final int DOUBLE_DIGITS = 15;

    private static final Pattern NUMBER = Pattern.compile("[+-]?(\\d+\\.?\\d*|\\.\\d+)([eE][+-]?\\d{1,4})?");
    private static final Pattern NOT_FINITE = Pattern.compile("(?i)nan|[+-]?inf(inity)?");
    private static final Pattern LEDGER = Pattern.compile("\\(([^()+-]+)\\)|([^()+-]+)([+-])|-(.+)");
    private static final Pattern HEX = Pattern.compile("\\\\x\\p{XDigit}*");

    private final TextStyle style;
    private final byte point;
    private final MomentReader moments;
    private final Pattern grouped;

    public ValueReader(TextStyle style) {
        this.style = style;
        this.point = (byte) style.decimalSeparator();
        this.moments = new MomentReader(style);
        this.grouped = Pattern.compile("[+-]?\\d{1,3}(%1$s\\d{2}){0,9}(%1$s\\d{3}){1,20}(%2$s\\d*)?"
                .formatted(Pattern.quote(style.thousandsSeparator()), Pattern.quote("" + style.decimalSeparator())));
    }

    public void read(String text, Column into) {
        byte[] bytes = text.getBytes(StandardCharsets.UTF_8);
        read(bytes, 0, bytes.length, into);
    }

    /** Adds one value. Around all but text and binary, blanks are ignored, and blanks alone are NULL. */
    public void read(byte[] text, int from, int to, Column into) {
        Kind kind = into.type().kind();
        int start = from;
        int end = to;
        if (!into.type().isBytes()) {
            while (start < end && isBlank(text[start])) {
                start++;
            }
            while (start < end && isBlank(text[end - 1])) {
                end--;
            }
            if (start == end) {
                into.addNull();
                return;
            }
        }
        switch (kind) {
            case TEXT -> into.addBytes(text, start, end - start);
            case INTEGER, DECIMAL, REAL, DOUBLE -> readNumber(text, start, end, into);
            case DATE, TIME, TIMESTAMP, TIMESTAMPTZ -> moments.read(text, start, end, into);
            case BOOLEAN -> into.addNumber(truth(string(text, start, end)));
            case BINARY -> readBinary(text, start, end, into);
        }
    }

    private void readNumber(byte[] text, int start, int end, Column into) {
        boolean negative = text[start] == '-';
        int first = negative ? start + 1 : start;
        int pointAt = -1;
        long unscaled = 0;
        for (int at = first; at < end; at++) {
            int digit = text[at] - '0';
            if (digit >= 0 && digit <= 9) {
                unscaled = unscaled * 10 + digit;
            } else if (text[at] == point && pointAt < 0) {
                pointAt = at;
            } else {
                readUnusualNumber(string(text, start, end), into);
                return;
            }
        }
        int digits = end - first - (pointAt < 0 ? 0 : 1);
        int scale = pointAt < 0 ? 0 : end - pointAt - 1;
        Kind kind = into.type().kind();
        // "1.000" is as likely a thousand as one, so an integer column looks at it more closely.
        boolean exact = kind == Kind.DECIMAL || (kind == Kind.INTEGER && scale != 3);
        if (exact && digits > 0 && digits <= Column.LONG_DIGITS) {
            into.addScaled(negative ? -unscaled : unscaled, scale);
        } else if (kind == Kind.DOUBLE && digits > 0 && digits <= DOUBLE_DIGITS) {
            double magnitude = (double) unscaled / Column.powerOfTen(scale);
            into.addFloating(negative ? -magnitude : magnitude);
        } else {
            readUnusualNumber(string(text, start, end), into);
        }
    }

    private void readUnusualNumber(String value, Column into) {
        Kind kind = into.type().kind();
        boolean floating = kind == Kind.REAL || kind == Kind.DOUBLE;
        if (floating && NOT_FINITE.matcher(value).matches()) {
            double infinity = value.startsWith("-") ? Double.NEGATIVE_INFINITY : Double.POSITIVE_INFINITY;
            into.addFloating(value.equalsIgnoreCase("nan") ? Double.NaN : infinity);
            return;
        }
        if (into.type().equals(DataType.SMALLINT) && value.matches("(?i)true|false")) {
            // MariaDB's BOOLEAN is a small integer.
            into.addNumber(truth(value));
            return;
        }
        String plain = plainNumber(withSignFirst(value), into.type());
        if (floating) {
            double number = kind == Kind.REAL ? Float.parseFloat(plain) : Double.parseDouble(plain);
            if (Double.isInfinite(number)) {
                throw new BadValue("is out of the range of " + into.type());
            }
            into.addFloating(number);
        } else if (into.type().scale() == 0 && into.type().precision() > 0 && plain.matches(".*\\..*[eE].*")) {
            throw new BadValue("has an exponent, and may have lost digits in a spreadsheet; export it as text");
        } else if (kind == Kind.INTEGER
                && style.thousandsSeparator().isEmpty()
                && plain.matches("-?[1-9]\\d{0,2}\\.\\d{3}")) {
            throw new BadValue("could be a fraction or thousands; set thousands-separator, or declare a decimal");
        } else {
            into.addDecimal(new BigDecimal(plain));
        }
    }

    /** Ledgers write 7.75-, (7.75), or a typographer's minus. */
    private static String withSignFirst(String value) {
        Matcher ledger = LEDGER.matcher(value.replace('\u2212', '-'));
        return value.length() > MAX_NUMBER_LENGTH || !ledger.matches()
                ? value
                : ledger.group(2) != null
                        ? ledger.group(3) + ledger.group(2).strip()
                        : "-" + (ledger.group(1) != null ? ledger.group(1).strip() : ledger.group(4));
    }

    /** The number with a point and no grouping. */
    private String plainNumber(String value, DataType type) {
        if (value.length() <= MAX_NUMBER_LENGTH) {
            String bare = grouped.matcher(value).matches() ? value.replace(style.thousandsSeparator(), "") : value;
            String plain = bare.replace(style.decimalSeparator(), '.');
            if ((point == '.' || bare.indexOf('.') < 0) && NUMBER.matcher(plain).matches()) {
                return plain;
            }
        }
        throw new BadValue("is not " + (type.equals(DataType.INTEGER) ? "an " : "a ") + type + advice(value));
    }

    private String advice(String value) {

        String marks = value.replaceAll("[\\d+-]", "");
        if (value.length() > MAX_NUMBER_LENGTH || !marks.matches("[.,' \\u00A0\\u202F]+")) {
            return value.matches("(?i)null|n/?a|\\\\N|none|-")
                    ? "; if it means no value, set null-text: \"" + value + "\""
                    : "";
        }
        String first = marks.substring(0, 1);
        String last = marks.substring(marks.length() - 1);
        String decimal = "decimal-separator: \"" + last + "\"";
        String thousands = "thousands-separator: \"" + first + "\"";
        if (!first.equals(last)) {
            boolean set = first.equals(style.thousandsSeparator()) && last.charAt(0) == style.decimalSeparator();
            return set ? "; its digits are not in groups of three" : "; set " + decimal + " and " + thousands;
        }
        if (marks.length() > 1 || !".,".contains(last)) {
            return "; set " + thousands;
        }
        return "; set " + decimal + (value.matches("-?\\d{1,3}.\\d{3}") ? " or " + thousands : "");
    }

    private static void readBinary(byte[] text, int start, int end, Column into) {
        String value = string(text, start, end);
        if (value.length() % 2 == 0 && HEX.matcher(value).matches()) {
            byte[] bytes = HexFormat.of().parseHex(value, 2, value.length());
            into.addBytes(bytes, 0, bytes.length);
        } else {
            into.addBytes(text, start, end - start);
        }
    }

    private static long truth(String value) {
        return switch (value.toLowerCase(Locale.ROOT)) {
            case "true", "t", "yes", "y", "1" -> 1;
            case "false", "f", "no", "n", "0" -> 0;
            default -> throw new BadValue("is not true or false");
        };
    }

    private static boolean isBlank(byte character) {
        return character == ' ' || character == '\t';
    }

    private static String string(byte[] text, int start, int end) {
        return new String(text, start, end - start, StandardCharsets.UTF_8);
    }
}
