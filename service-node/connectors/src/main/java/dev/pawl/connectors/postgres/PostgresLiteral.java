package dev.pawl.connectors.postgres;

import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Takes apart the text of an array, a row, a range or an hstore. The server refuses what is malformed. */
public final class PostgresLiteral {
    private PostgresLiteral() {}

    /** Those that are not NULL, of all dimensions. */
    public static List<String> elements(String array) {
        return present(split(array.substring(array.indexOf('{') + 1), "{},", true));
    }

    /** With null for NULL. */
    public static List<@Nullable String> fields(String row) {
        return split(row.substring(row.indexOf('(') + 1), ",)", false);
    }

    /** Of a range or a multirange. */
    public static List<String> bounds(String range) {
        return present(split(range, "{}[](),", false)).stream()
                .filter(bound -> !bound.isBlank() && !bound.strip().equalsIgnoreCase("empty"))
                .toList();
    }

    /** Of an hstore. */
    static List<String> keys(String pairs) {
        List<@Nullable String> parts = split(pairs, "=,", true);
        return IntStream.range(0, parts.size())
                .filter(at -> at % 2 == 0)
                .mapToObj(at -> Objects.requireNonNullElse(parts.get(at), "NULL"))
                .toList();
    }

    private static List<String> present(List<@Nullable String> parts) {
        return parts.stream().filter(Objects::nonNull).toList();
    }

    /** What comes before each of the marks that is not quoted. */
    private static List<@Nullable String> split(String text, String marks, boolean inArray) {
        List<@Nullable String> parts = new ArrayList<>();
        StringBuilder part = new StringBuilder();
        boolean inQuotes = false;
        // The length of the part up to its last quoted character; negative while it has none.
        int quoted = -1;
        for (int at = 0; at < text.length(); at++) {
            char character = text.charAt(at);
            if (character == '\\' ? at + 1 < text.length() : inQuotes && text.startsWith("\"\"", at)) {
                quoted = part.append(text.charAt(++at)).length();
            } else if (character == '"') {
                inQuotes = !inQuotes;
                quoted = part.length();
            } else if (!inQuotes && marks.indexOf(character) >= 0) {
                parts.add(ended(part, quoted, inArray));
                part.setLength(0);
                quoted = -1;
            } else if (inQuotes || !inArray || !part.isEmpty() || character > ' ') {
                part.append(character);
            }
        }
        return parts;
    }

    private static @Nullable String ended(StringBuilder part, int quoted, boolean inArray) {
        int end = part.length();
        while (inArray && end > Math.max(quoted, 0) && part.charAt(end - 1) <= ' ') {
            end--;
        }
        String text = part.substring(0, end);
        return quoted < 0 && (text.isEmpty() || (inArray && text.equalsIgnoreCase("null"))) ? null : text;
    }
}
