package dev.pawl.powercenter.mapping;

import com.google.common.base.CharMatcher;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Lays SQL out for people: comments, and lines that fit a screen. */
final class SqlLayout {
    private static final int WIDTH = 100;
    private static final int SHORTEST = 40;
    private static final Pattern BREAK =
            Pattern.compile("'[^']*+'|\"[^\"]*+\"|(?<word> (?=(?:THEN|ELSE|WHEN|AND|OR|OVER|FROM|ON) ))|(?<blank> )");

    private static final Pattern PIECE = Pattern.compile("(.{1," + WIDTH + "}(?=\\s|$)|.{" + WIDTH + "}) ?");

    private SqlLayout() {}

    static String comments(Stream<String> texts) {
        return texts.flatMap(String::lines)
                .map(line -> line.replaceAll("\\p{Cntrl}", " ").stripTrailing())
                .filter(line -> !line.isEmpty())
                .flatMap(SqlLayout::prose)
                .map(piece -> "-- " + piece + "\n")
                .collect(Collectors.joining());
    }

    static Stream<String> prose(String line) {
        return PIECE.matcher(line).results().map(piece -> piece.group(1));
    }

    /** A user's SQL for a database is left alone if a line end could fall into a comment, a text or a quoted name. */
    static String wrappedIfPlain(String sql) {
        boolean plain = !Pattern.compile("[\\[`#\\\\]|--|\\$\\w*\\$(?!\\w)")
                        .matcher(sql)
                        .find()
                && sql.lines()
                        .allMatch(line -> Stream.of('\'', '"')
                                .allMatch(quote -> CharMatcher.is(quote).countIn(line) % 2 == 0));
        return plain ? wrapped(sql) : sql;
    }

    /** Breaks long lines at blanks outside quotes, by choice before a keyword or after a comma. */
    static String wrapped(String sql) {
        return sql.lines()
                .map(line -> line.length() <= WIDTH || line.stripLeading().startsWith("--") ? line : broken(line))
                .collect(Collectors.joining("\n"));
    }

    private static String broken(String line) {
        int indent = line.length() - line.stripLeading().length();
        List<String> pieces = new ArrayList<>();
        int start = 0;
        int good = 0;
        int any = 0;
        for (Matcher part = BREAK.matcher(line + " ").region(indent, line.length() + 1); part.find(); ) {
            if (part.group().equals(" ")) {
                if (part.start() - start > WIDTH - (start == 0 ? 0 : Math.min(indent, SHORTEST)) && any > start) {
                    int end = good - start > SHORTEST ? good : any;
                    pieces.add(line.substring(start, end));
                    start = end + 1;
                }
                any = part.start();
                good = part.group("word") != null || line.startsWith(",", any - 1) ? any : good;
            }
        }
        pieces.add(line.substring(start));
        return String.join("\n" + " ".repeat(indent + 2), pieces);
    }
}
