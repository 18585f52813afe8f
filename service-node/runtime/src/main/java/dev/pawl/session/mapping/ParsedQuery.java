package dev.pawl.session.mapping;

import com.google.gson.JsonObject;
import dev.pawl.definition.DefinitionFault;
import dev.pawl.spi.Place;
import dev.pawl.spi.SessionException;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** What DuckDB's parser says about a query: whether it is one, and which tables and columns it names. */
final class ParsedQuery {
    /** Quoted text, a comment, a slash, or the name in a call. */
    private static final Pattern TOKEN =
            Pattern.compile("(?s)'[^']*'|\"[^\"]*\"|--[^\\n]*|/\\*.*?\\*/|/|(\\w++)\\s*\\(");

    final String sql;
    /** Once for each time that it is named, in lower case. */
    final List<String> tables = new ArrayList<>();

    final Set<String> columns = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);

    /** The planner may make it read a table more often than it names it. */
    boolean mayRepeat;
    /** What it reads is only known when it runs. */
    boolean opaque;

    /** It may use columns that it does not name, other than by a {@code *}. */
    private boolean usesAllColumns;

    private final Set<String> rowNames = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
    private final Set<String> bareNames = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);

    private JsonObject root = new JsonObject();
    private String aggregate = "";
    private @Nullable String fault;
    private int faultLinesIn;

    ParsedQuery(Grammar grammar, MacroCalls macros, String sql) {
        this.sql = sql;
        JsonObject tree = grammar.answer(sql);
        if (Syntax.text(tree, "error_type").equals("parser")) {
            int offset = Math.min(tree.has("position") ? tree.get("position").getAsInt() : 0, sql.length());
            faultLinesIn = (int) sql.substring(0, offset)
                    .chars()
                    .filter(each -> each == '\n')
                    .count();
            fault = Syntax.text(tree, "error_message");
        } else if (!tree.has("statements") && sql.toLowerCase(Locale.ROOT).contains("pivot")) {
            // A PIVOT that finds its own columns is several statements inside.
            opaque = true;
            usesAllColumns = true;
            mayRepeat = true;
            if (divides(sql, macros)) {
                fault = "a PIVOT that finds its own columns cannot divide or average exactly; list its values with"
                        + " IN (...), or divide in another step";
            }
        } else if (!tree.has("statements") || tree.getAsJsonArray("statements").size() != 1) {
            fault = "this must be one query; statements for a database go in pre-sql or post-sql";
        } else {
            read(Syntax.child(Syntax.list(tree, "statements").get(0), "node"), macros);
        }
    }

    private static boolean divides(String sql, MacroCalls macros) {
        return TOKEN.matcher(sql)
                .results()
                .anyMatch(token -> token.group().equals("/")
                        || (token.group(1) != null && macros.divides(Syntax.fold(token.group(1)))));
    }

    private void read(JsonObject written, MacroCalls macros) {
        try {
            root = macros.expanded(written).deepCopy();
        } catch (SessionException e) {
            fault = e.getMessage();
            return;
        }
        tables.addAll(Syntax.tables(root));
        Syntax.all(root).forEach(this::note);
        usesAllColumns |= bareNames.stream().anyMatch(rowNames::contains);
        aggregate = Syntax.list(root, "select_list").stream()
                .limit(1)
                .filter(first -> Syntax.isClass(first, "FUNCTION") && !Syntax.flag(first, "distinct"))
                .map(Syntax::function)
                .findFirst()
                .orElse("");
    }

    /** With macros' bodies in the place of their calls. It is empty for a PIVOT that finds its own columns. */
    JsonObject tree() {
        return root;
    }

    /** @param place of the query's first line */
    Optional<DefinitionFault> fault(Place place) {
        int line = place.line() + faultLinesIn;
        return Optional.ofNullable(fault).map(message -> new DefinitionFault(place.file(), line, message, false));
    }

    /** The function that gives its first column, such as {@code max}; empty if none does. */
    String aggregate() {
        return aggregate;
    }

    /** How often running it reads the table, where anything but 0 and 1 only means "more". */
    int reads(String table) {
        String name = table.toLowerCase(Locale.ROOT);
        int named = (int) tables.stream().filter(name::equals).count();
        return opaque ? 2 : mayRepeat ? 2 * named : named;
    }

    /** Whether it may use columns of the table that it does not name, as {@code *} does. */
    boolean usesAllColumnsOf(String table) {
        if (opaque || reads(table) == 0) {
            return opaque;
        }
        List<JsonObject> nodes = Syntax.all(root);
        Predicate<JsonObject> named = node -> Syntax.name(node, "table_name").equals(Syntax.fold(table));
        Set<String> aliases = nodes.stream().filter(named).map(Syntax::alias).collect(Collectors.toSet());
        return usesAllColumns
                || nodes.stream()
                        .anyMatch(star ->
                                Syntax.isClass(star, "STAR") && aliases.contains(Syntax.name(star, "relation_name")))
                || nodes.stream()
                        .filter(select -> Syntax.is(select, "SELECT_NODE"))
                        .map(Syntax::own)
                        .anyMatch(own -> own.stream().anyMatch(named)
                                && own.stream()
                                        .anyMatch(star -> Syntax.isClass(star, "STAR") && !star.has("relation_name")));
    }

    private void note(JsonObject node) {
        String type = Syntax.text(node, "type");
        String kind = Syntax.text(node, "class");
        if (type.equals("BASE_TABLE")) {
            rowNames.addAll(List.of(Syntax.text(node, "table_name"), Syntax.text(node, "alias")));
        }
        for (String list : List.of("column_names", "using_columns")) {
            if (node.has(list)) {
                node.getAsJsonArray(list).forEach(name -> columns.add(name.getAsString()));
            }
        }
        List<String> called = Syntax.names(Syntax.child(node, "qualified_name"), "path");
        if (!Syntax.function(node).isEmpty() && called.size() > 1) {
            // x.f(y) is f(x, y).
            columns.addAll(called.subList(0, called.size() - 1));
        }
        if (node.has("column_names") && node.getAsJsonArray("column_names").size() == 1) {
            bareNames.add(node.getAsJsonArray("column_names").get(0).getAsString());
        }
        opaque |= type.equals("TABLE_FUNCTION")
                && Syntax.function(Syntax.child(node, "function")).startsWith("query");
        usesAllColumns |= opaque
                || Set.of("POSITIONAL_REFERENCE", "PIVOT", "SHOW_REF").contains(type)
                || Syntax.text(node, "ref_type").equals("NATURAL")
                || node.has("column_name_alias");
        mayRepeat |= kind.equals("WINDOW")
                || kind.equals("SUBQUERY")
                || type.equals("PIVOT")
                || (node.has("cte_map") && !node.getAsJsonObject("cte_map").isEmpty());
    }
}
