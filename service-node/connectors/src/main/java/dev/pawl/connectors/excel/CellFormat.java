package dev.pawl.connectors.excel;

import com.google.common.base.CharMatcher;
import java.util.Locale;
import java.util.regex.Pattern;

/**
 * What a cell's format says about its number. Rounding, grouping and units are only how it looks.
 *
 * @param width for {@link Kind#CODE}, the digits that zeros fill it up to
 */
record CellFormat(Kind kind, int width) {
    static final CellFormat NUMBER = new CellFormat(Kind.NUMBER, 0);
    private static final Pattern ELAPSED = Pattern.compile("\\[(h+|m+|s+)]");
    private static final Pattern LITERAL = Pattern.compile("\"[^\"]*\"|\\\\.|[_*].|\\[[^]]*]|general|e[+-]");

    enum Kind {
        NUMBER,
        CODE,
        DATE,
        TIMESTAMP,
        TIME,
        DURATION
    }

    static CellFormat ofCode(String written) {
        String code = written.toLowerCase(Locale.ROOT);
        String letters = LITERAL.matcher(code).replaceAll("");
        boolean clock = CharMatcher.anyOf("hs").matchesAnyOf(letters);
        if (ELAPSED.matcher(code).find()) {
            return new CellFormat(Kind.DURATION, 0);
        } else if (CharMatcher.anyOf(clock ? "dy" : "dmy").matchesAnyOf(letters)) {
            return new CellFormat(clock ? Kind.TIMESTAMP : Kind.DATE, 0);
        } else if (clock) {
            return new CellFormat(Kind.TIME, 0);
        }
        int zeros = CharMatcher.is('0').countIn(code);
        return zeros > 1 && code.matches("[0\\\\ ()/\"-]+") ? new CellFormat(Kind.CODE, zeros) : NUMBER;
    }

    /** Those from 27 to 36, and from 50 on, are East Asian and Thai. */
    static CellFormat builtIn(String id) {
        if (id.matches("1[4-7]|2[7-9]|3[016]|5[0-47-8]|7[1-4]|81")) {
            return new CellFormat(Kind.DATE, 0);
        } else if (id.matches("1[89]|2[01]|3[2-5]|4[57]|5[56]|7[568]|80")) {
            return new CellFormat(Kind.TIME, 0);
        } else if (id.matches("22|77")) {
            return new CellFormat(Kind.TIMESTAMP, 0);
        }
        return id.matches("46|79") ? new CellFormat(Kind.DURATION, 0) : NUMBER;
    }
}
