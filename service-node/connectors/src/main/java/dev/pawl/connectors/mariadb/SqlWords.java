package dev.pawl.connectors.mariadb;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** A statement of MariaDB or MySQL as its words, without comments, and a place among them. */
final class SqlWords {
    private static final long ANSI_QUOTES = 1 << 2;
    private static final long NO_BACKSLASH_ESCAPES = 1 << 20;
    /** What is in a comment that starts with an exclamation mark is run, so only the marks around it are dropped. */
    private static final Pattern BLANK =
            Pattern.compile("(?s)\\s+|/\\*M?!(\\d{5,6})?|\\*/(?!\\*)|/\\*.*?\\*/|(--(?=\\s|$)|#)[^\n]*|;");

    private static final Pattern BARE = Pattern.compile("[\\w$\\x{80}-\\x{10ffff}]+");

    /** @param quote none for a keyword, number, sign or bare name; a backquote for a name; a single one for text */
    private record Word(String text, String quote) {
        boolean is(String keyword) {
            return quote.isEmpty() && text.equalsIgnoreCase(keyword);
        }

        @Override
        public String toString() {
            String plain = quote.equals("'") ? text.replace("\\", "\\\\") : text;
            return quote.isEmpty() ? plain : quote + plain.replace(quote, quote + quote) + quote;
        }
    }

    private final List<Word> words;
    private int at;

    private SqlWords(List<Word> words) {
        this.words = words;
    }

    static SqlWords of(String statement) {
        return of(statement, 0);
    }

    static SqlWords of(String statement, long sqlMode) {
        List<Word> words = new ArrayList<>();
        Matcher blank = BLANK.matcher(statement);
        Matcher bare = BARE.matcher(statement);
        int at = 0;
        while (at < statement.length()) {
            char first = statement.charAt(at);
            if (first == '`' || first == '\'' || first == '"') {
                boolean name = first == '`' || (first == '"' && (sqlMode & ANSI_QUOTES) != 0);
                StringBuilder text = new StringBuilder();
                at = unquote(statement, at, !name && (sqlMode & NO_BACKSLASH_ESCAPES) == 0, text);
                words.add(new Word(text.toString(), name ? "`" : "'"));
            } else if (blank.region(at, statement.length()).lookingAt()) {
                at = blank.end();
            } else {
                int end = bare.region(at, statement.length()).lookingAt() ? bare.end() : at + 1;
                words.add(new Word(statement.substring(at, end), ""));
                at = end;
            }
        }
        return new SqlWords(words);
    }

    private static int unquote(String statement, int start, boolean escapes, StringBuilder text) {
        char quote = statement.charAt(start);
        int at = start + 1;
        while (at < statement.length()) {
            char next = statement.charAt(at++);
            boolean more = at < statement.length();
            if (next == '\\' && escapes && more) {
                char escaped = statement.charAt(at++);
                int known = "0bnrtZ".indexOf(escaped);
                text.append(escaped == '%' || escaped == '_' ? "\\" : "");
                text.append(known < 0 ? escaped : "\0\b\n\r\t\032".charAt(known));
            } else if (next != quote) {
                text.append(next);
            } else if (more && statement.charAt(at) == quote) {
                text.append(statement.charAt(at++));
            } else {
                break;
            }
        }
        return at;
    }

    boolean isAtEnd() {
        return at >= words.size();
    }

    /** Whether one of the phrases comes next. A phrase is keywords or signs, with blanks between them. */
    boolean sees(String... phrases) {
        return copy().take(phrases);
    }

    /** Passes the first of the phrases that comes next. */
    boolean take(String... phrases) {
        for (String phrase : phrases) {
            int next = at;
            boolean matches = true;
            for (String keyword : phrase.split(" ", -1)) {
                matches &= next < words.size() && words.get(next++).is(keyword);
            }
            if (matches) {
                at = next;
                return true;
            }
        }
        return false;
    }

    /** Passes everything up to and with one of the phrases, outside parentheses. */
    boolean seek(String... phrases) {
        while (!isAtEnd()) {
            if (take(phrases)) {
                return true;
            }
            skip();
        }
        return false;
    }

    boolean has(String... phrases) {
        return copy().seek(phrases);
    }

    /** Whether the keyword is anywhere, also in parentheses. */
    boolean hasAnywhere(String keyword) {
        return words.stream().anyMatch(word -> word.is(keyword));
    }

    /** The next word, unquoted; empty at the end. */
    String name() {
        return isAtEnd() ? "" : words.get(at++).text();
    }

    /** The next word in lower case. */
    String keyword() {
        return name().toLowerCase(Locale.ROOT);
    }

    /** A name with its database, which is the given one unless it is written. */
    List<String> tableName(String database) {
        String first = name();
        return take(".") ? List.of(first, name()) : List.of(database, first);
    }

    /** All the words that could be names, in lower case. */
    Set<String> names() {
        return words.stream()
                .filter(word -> !word.quote().equals("'"))
                .map(word -> word.text().toLowerCase(Locale.ROOT))
                .collect(Collectors.toSet());
    }

    /** The words that are not in quotes, with blanks between them. */
    String keywords() {
        return new SqlWords(
                        words.stream().filter(word -> word.quote().isEmpty()).toList())
                .toString();
    }

    /** Passes a word, or all that is in the parentheses which come next. */
    void skip() {
        int depth = 0;
        do {
            Word word = words.get(at++);
            depth += word.is("(") ? 1 : word.is(")") ? -1 : 0;
        } while (depth > 0 && !isAtEnd());
    }

    /** Passes the parentheses that come next, and gives the list in them; empty if none do. */
    List<SqlWords> list() {
        if (!sees("(")) {
            return List.of();
        }
        int start = at;
        skip();
        return new SqlWords(words.subList(start + 1, Math.max(start + 1, at - 1))).split();
    }

    /** The rest, cut at the commas outside parentheses. */
    List<SqlWords> split() {
        List<SqlWords> parts = new ArrayList<>();
        while (!isAtEnd()) {
            int start = at;
            boolean comma = seek(",");
            parts.add(new SqlWords(words.subList(start, comma ? at - 1 : at)));
        }
        return parts;
    }

    /** The rest, with a place of its own. */
    SqlWords copy() {
        return new SqlWords(words.subList(at, words.size()));
    }

    /** Spelled so that it means the same whatever the sql_mode was. */
    @Override
    public String toString() {
        return words.stream().map(Word::toString).collect(Collectors.joining(" "));
    }
}
