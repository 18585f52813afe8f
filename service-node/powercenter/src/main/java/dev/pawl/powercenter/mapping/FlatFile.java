package dev.pawl.powercenter.mapping;

import dev.pawl.expression.DateFormat;
import dev.pawl.powercenter.export.Element;
import dev.pawl.powercenter.export.MappingInstance;
import dev.pawl.powercenter.export.Unconvertible;
import dev.pawl.powercenter.sql.PortType;
import dev.pawl.powercenter.sql.Scalar;
import java.nio.charset.Charset;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The layout of a flat file, as its definition and its session give it. */
record FlatFile(MappingInstance node) {
    private static final Pattern DATE_FORMAT = Pattern.compile("[AF] +(\\d+) +(.+)");
    private static final Pattern OCTAL = Pattern.compile("\\\\([0-7]{3})");

    FlatFile {
        if (!node.flatFile().exists()) {
            throw new Unconvertible("the export does not give its file's layout");
        }
        Element layout = node.flatFile();
        if (!Set.of(0, 10, 13).contains(layout.number("ROWDELIMITER"))) {
            throw new Unconvertible("its rows end with something other than a line end");
        }

        node.settings().refuse("Codepage Parameter");
    }

    boolean isDelimited() {
        return node.flatFile().is("DELIMITED");
    }

    /** What a writer puts between two fields. */
    String delimiter() {
        String delimiters = unescaped(node.flatFile().get("DELIMITERS"));
        if (delimiters.isEmpty()) {
            throw new Unconvertible("its file has no delimiter");
        }
        return node.flatFile().is("MULTIDELIMITERSASAND") ? delimiters : delimiters.substring(0, 1);
    }

    /** Whether a CSV reader can split its lines: there is one delimiter, which always ends a field outside quotes. */
    boolean isPlain() {
        Element layout = node.flatFile();
        return delimiter().equals(unescaped(layout.get("DELIMITERS")))
                && !layout.is("CONSECDELIMITERSASONE")
                && layout.get("ESCAPE_CHARACTER").isEmpty();
    }

    /** SQL for the list of a line's fields, in a file that is not plain. */
    String split(String line) {
        Element layout = node.flatFile();
        if (delimiter().length() > 1) {
            throw new Unconvertible("its file has a delimiter of several characters, and escapes or runs of them");
        }
        String ends = coded(unescaped(layout.get("DELIMITERS")));
        String escape = coded(unescaped(layout.get("ESCAPE_CHARACTER")));
        String quote = coded(quote());
        String escaped = escape.isEmpty() ? "" : escape + ".|";
        String field = (quote.isEmpty() ? "" : quote + "(?:" + escaped + "[^" + quote + "])*" + quote + "|") + "(?:"
                + escaped + "[^" + ends + "])*";
        String value = quote.isEmpty() ? "f" : "regexp_replace(f, '^" + quote + "(.*)" + quote + "$', '\\1')";
        if (!escape.isEmpty() && !layout.is("KEEPESCAPECHAR")) {
            value = "regexp_replace(" + value + ", '" + escape + "([" + ends + quote + escape + "])', '\\1', 'g')";
        }
        return "list_transform(\nregexp_extract_all(" + line + " || " + Scalar.literal(delimiter()) + ", '(" + field
                + ")[" + ends + "]" + (layout.is("CONSECDELIMITERSASONE") ? "+" : "") + "', 1),\nlambda f: " + value
                + ")";
    }

    /** Characters by their codes, so that none means anything in a regular expression. */
    private static String coded(String characters) {
        return characters
                .codePoints()
                .mapToObj(code -> "\\x{" + Integer.toHexString(code) + "}")
                .collect(Collectors.joining());
    }

    /** Empty for none. */
    String quote() {
        return switch (node.flatFile().get("QUOTE_CHARACTER")) {
            case "DOUBLE" -> "\"";
            case "SINGLE" -> "'";
            default -> "";
        };
    }

    /** What stands for NULL in a fixed-width field of this width. */
    String nullField(int width) {
        return nullField(node.flatFile(), width);
    }

    static String nullField(Element layout, int width) {
        String mark = unescaped(layout.get("NULL_CHARACTER"));
        if (layout.get("NULLCHARTYPE").equals("BINARY")) {
            mark = Character.toString(Math.floorMod(layout.number("NULL_CHARACTER"), 256));
        }
        String one = mark.isEmpty() ? " " : mark.substring(0, 1);
        return layout.is("REPEATABLE") ? one.repeat(width) : one;
    }

    /** Seven-bit files are read as Latin-1, which like PowerCenter passes any byte through. */
    String encoding() {
        return encoding(node.flatFile().get("CODEPAGE"));
    }

    static String encoding(String page) {
        if (page.matches("MS125[0-8]")) {
            return page;
        }
        String name = switch (page) {
            case "", "UTF-8" -> "UTF-8";
            case "Latin1", "US-ASCII" -> "ISO-8859-1";
            default -> page.replaceFirst("^IBM-?0*(37|273|500|1047)$", "IBM$1").replace("IBM37", "IBM037");
        };
        if (!name.matches("\\w[\\w.-]*") || !Charset.isSupported(name)) {
            throw new Unconvertible("its code page " + page + " is unknown");
        }
        return name;
    }

    /** Such as "A  19 mm/dd/yyyy hh24:mi:ss", from the field or else from the file. */
    private Optional<Matcher> dateSetting(Element field) {
        return Stream.of(field.get("PICTURETEXT"), node.settings().get("Datetime Format"))
                .map(DATE_FORMAT::matcher)
                .filter(Matcher::matches)
                .findFirst();
    }

    DateFormat dateFormat(Element field) {
        return DateFormat.of(dateSetting(field).map(setting -> setting.group(2)).orElse("MM/DD/YYYY HH24:MI:SS"));
    }

    /** In a fixed-width file. */
    int width(Element field) {
        if (field.number("LENGTH") > 0) {
            return field.number("LENGTH");
        }
        return PortType.of(field).is(PortType.Kind.TIME)
                ? dateSetting(field)
                        .map(setting -> Integer.parseInt(setting.group(1)))
                        .orElse(19)
                : field.number("PRECISION");
    }

    /** Empty for none. */
    String thousandsSeparator() {
        String mark = node.settings().get("Thousand Separator");
        return mark.length() == 1 ? mark : "";
    }

    String decimalSeparator() {
        return node.settings().get("Decimal Separator").equals(",") ? "," : ".";
    }

    private static String unescaped(String text) {
        return OCTAL.matcher(text)
                .replaceAll(code -> Matcher.quoteReplacement(Character.toString(Integer.parseInt(code.group(1), 8))))
                .replace("\\\\", "\\");
    }
}
