package dev.pawl.definition;

import com.google.common.collect.Sets;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** The tables that a database's SQL names, told from its words alone, so that any dialect will do. */
final class SqlTables {
    private static final String PART = "(?:[\\p{L}\\p{N}_$#\\x{E000}]++|\"[^\"]*+\"|`[^`]*+`|\\[[^]]*+])";
    private static final Pattern TOKEN =
            Pattern.compile("(?s)'[^']*+'|--[^\\n]*+|/\\*.*?\\*/|(" + PART + "(?:\\." + PART + "){0,3}|[(),;])");
    private static final Set<String> PASSED =
            Set.of("only", "table", "if", "not", "exists", "lateral", "into", "ignore", "materialized", "view");
    private static final Set<String> ENDS_LIST = Set.of(
            "where",
            "group",
            "order",
            "having",
            "union",
            "intersect",
            "except",
            "select",
            "set",
            "values",
            "returning",
            "window",
            "limit",
            "when",
            "for",
            ";");
    private static final Set<String> NO_TABLE =
            Set.of("select", "values", "set", "of", "with", "(", ")", ",", ";", "dual", "stdin");
    private static final Set<String> FUNCTIONS_WITH_FROM =
            Set.of("extract", "substring", "trim", "overlay", "position");

    /** Stands in the text for what is not known, and comes out as a star. */
    static final String UNKNOWN = "\uE000";

    final Set<String> read = new LinkedHashSet<>();
    final Set<String> written = new LinkedHashSet<>();

    /** In lower case: those that it inserts into, deletes from or empties, and empties. */
    final Set<String> inserted = new LinkedHashSet<>();

    final Set<String> cleared = new LinkedHashSet<>();
    final Set<String> emptied = new LinkedHashSet<>();

    private final List<String> tokens;
    private final Set<String> defined = new HashSet<>();

    SqlTables(String sql) {
        tokens = TOKEN.matcher(sql)
                .results()
                .map(token -> token.group(1))
                .filter(Objects::nonNull)
                .toList();
        // For each open bracket: the word before it, or the clause that lists tables in it.
        Deque<String> clauses = new ArrayDeque<>(List.of(""));
        for (int at = 0; at < tokens.size(); at++) {
            String word = word(at);
            if (word.equals("(")) {
                clauses.push(FUNCTIONS_WITH_FROM.contains(word(at - 1)) ? "function" : "");
            } else if (word.equals(")") && clauses.size() > 1) {
                clauses.pop();
            } else if (word.equals("as")
                    && (word(at + 1).equals("(") || word(at + 1).equals("materialized"))) {
                define(at - 1);
            } else if (!clauses.element().equals("function")) {
                clauses.push(follow(at, clauses.pop()));
            }
        }
        read.removeIf(name -> defined.contains(Names.fold(name)));
    }

    /** Whether the name stands in the SQL at all; as a function's, if {@code called}. */
    boolean mentions(String name, boolean called) {
        return IntStream.range(0, tokens.size())
                .anyMatch(at -> unquoted(word(at)).equalsIgnoreCase(name)
                        && called == word(at + 1).equals("("));
    }

    /** Gives the clause that goes on after the word. */
    private String follow(int at, String clause) {
        String word = word(at).equals(",") ? clause : word(at);
        String before = word(at - 1);
        switch (word) {
            case "from", "join", "using" -> {
                if (!before.equals("distinct")) {
                    Optional<String> table = take(at, before.equals("delete") ? written : read);
                    if (before.equals("delete")) {
                        table.ifPresent(name -> deleted(name, at));
                    }
                }
                return word.equals("using") ? clause : "from";
            }
            case "insert" ->
                take(at, written)
                        .filter(name -> rest(at).noneMatch(
                                        each -> each.matches("conflict|duplicate|exists|except|minus|ignore")))
                        .map(Names::fold)
                        .ifPresent(inserted::add);
            case "merge", "into" -> take(at, written);
            case "to" -> {
                if (before.equals("rename")
                        || word(at - 2).equals("table") && word(at - 3).equals("rename")) {
                    read.add(unquoted(tokens.get(before.equals("rename") ? at - 2 : at - 1)));
                    take(at, written);
                }
            }
            case "update" -> {
                if (!before.matches("for|do|key|then|on")) {
                    take(at, written);
                }
            }
            case "truncate" -> {
                take(at, written).map(Names::fold).ifPresent(name -> {
                    cleared.add(name);
                    emptied.add(name);
                });
                return word;
            }
            case "table", "view" -> {
                if (before.matches("create|replace|drop|alter|temp|temporary|unlogged|materialized")) {
                    take(at, written)
                            .filter(name -> before.matches("create|replace|drop|temp|temporary")
                                    && !word(at + 1).equals("if"))
                            .map(Names::fold)
                            .ifPresent(cleared::add);
                } else if (before.equals("as")) {
                    take(at, read);
                }
            }
            default -> {
                return ENDS_LIST.contains(word) ? "" : clause;
            }
        }
        return clause;
    }

    private void deleted(String table, int at) {
        cleared.add(Names.fold(table));
        if (rest(at).noneMatch(word -> word.matches("where|using"))) {
            emptied.add(Names.fold(table));
        }
        if (rest(at).anyMatch("returning"::equals)) {
            read.add(table);
        }
    }

    /** The tables that get rows which nothing has made room for. */
    Set<String> added() {
        return Sets.difference(inserted, cleared);
    }

    /** The words to the end of the statement. */
    private Stream<String> rest(int from) {
        return IntStream.range(from, tokens.size()).mapToObj(this::word).takeWhile(word -> !word.equals(";"));
    }

    private Optional<String> take(int keyword, Set<String> into) {
        int at = keyword + 1;
        while (PASSED.contains(word(at))) {
            at++;
        }
        boolean isFunction = into == read && word(at + 1).equals("(");
        if (at >= tokens.size() || NO_TABLE.contains(word(at)) || isFunction) {
            return Optional.empty();
        }
        String name = unquoted(tokens.get(at)).replace(UNKNOWN, "*");
        into.add(name);
        return Optional.of(name);
    }

    /** Notes the name of a WITH query, which may have its columns after it. */
    private void define(int last) {
        int at = last;
        if (word(at).equals(")")) {
            at = tokens.subList(0, at).lastIndexOf("(") - 1;
        }
        if (word(at - 1).matches("with|recursive|,")) {
            defined.add(unquoted(word(at)));
        }
    }

    static String unquoted(String name) {
        return name.replaceAll("[\"`\\[\\]]", "");
    }

    private String word(int at) {
        return at < 0 || at >= tokens.size() ? "" : Names.fold(tokens.get(at));
    }
}
