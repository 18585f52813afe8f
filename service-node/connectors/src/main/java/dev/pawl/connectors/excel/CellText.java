package dev.pawl.connectors.excel;

import dev.pawl.spi.SessionException;
import dev.pawl.spi.text.XmlInput;
import java.io.IOException;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Text as a workbook stores it: in runs, and with {@code _x000D_} for a character that XML would lose. */
final class CellText {
    private static final Pattern ESCAPED = Pattern.compile("_x(\\p{XDigit}{4})_");
    private static final Pattern UNSAFE =
            Pattern.compile("[\\x00-\\x08\\x0B-\\x1F\\uFFFE\\uFFFF]|_(?=x\\p{XDigit}{4})");

    private CellText() {}

    /** From the element that has just started. Readings, which Japanese text has beside it, are left out. */
    static String read(XmlInput xml) throws IOException {
        int depth = xml.at().getDepth();
        StringBuilder text = new StringBuilder();
        while (xml.nextAt(depth + 1)) {
            if (xml.is("t")) {
                text.append(xml.text());
            } else if (xml.is("r")) {
                text.append(read(xml).replace("_", "_x005F_"));
            }
            if (text.length() > XmlInput.MOST_CHARACTERS) {
                throw new SessionException(xml.place() + ": a cell is longer than the limit of "
                        + XmlInput.MOST_CHARACTERS + " characters");
            }
        }
        return unescaped(text.toString());
    }

    static String unescaped(String text) {
        return !text.contains("_x")
                ? text
                : ESCAPED.matcher(text)
                        .replaceAll(match ->
                                Matcher.quoteReplacement(Character.toString(Integer.parseInt(match.group(1), 16))));
    }

    static String escaped(String text) {
        return UNSAFE.matcher(text)
                .replaceAll(match -> "_x%04X_".formatted((int) match.group().charAt(0)));
    }
}
