package dev.pawl.session.mapping;

import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import com.google.gson.JsonPrimitive;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** DuckDB's parser, from text to {@linkplain Syntax tree} and back, and the names of its own functions. */
final class Grammar {
    private static final String SELECT = "SELECT ";
    private static final Map<String, Set<String>> CATALOG = new ConcurrentHashMap<>();

    /** DuckDB's macros that call an aggregate, which its catalog does not tell from the others. */
    private static final Set<String> GATHERING_MACROS = Set.of(
            "json_group_array",
            "json_group_object",
            "json_group_structure",
            "variant_group_array",
            "geomean",
            "geometric_mean",
            "weighted_avg",
            "wavg");

    private final DuckDb engine;
    private final Map<String, JsonObject> templates = new HashMap<>();

    Grammar(DuckDb engine) {
        this.engine = engine;
    }

    /** The parser's whole answer, which has either statements or an error. */
    JsonObject answer(String sql) {
        return json("SELECT json_serialize_sql(CAST(? AS VARCHAR), skip_null := true, skip_empty := true)", sql);
    }

    /** The binder's whole answer, which has either plans or an error. */
    JsonObject plan(String sql) {
        return json("SELECT json_serialize_plan(CAST(? AS VARCHAR), skip_null := true, skip_empty := true)", sql);
    }

    /** Of a query that is known to parse. */
    JsonObject query(String sql) {
        JsonObject answer = answer(sql);
        if (!answer.has("statements")) {
            throw new IllegalArgumentException(Syntax.text(answer, "error_message") + " in " + sql);
        }
        return Syntax.child(Syntax.list(answer, "statements").get(0), "node");
    }

    /** An expression in which {@code $1}, {@code $2} and so on stand for the parts. */
    JsonObject expression(String template, JsonObject... parts) {
        JsonObject tree = templates.computeIfAbsent(
                template,
                text -> Syntax.list(query(SELECT + text), "select_list").get(0));
        return Syntax.changed(
                tree,
                node -> Syntax.isClass(node, "PARAMETER")
                        ? Syntax.aliased(
                                parts[Integer.parseInt(Syntax.text(node, "identifier")) - 1],
                                Syntax.text(node, "alias"))
                        : node);
    }

    /** A SELECT of these items from the query, which goes by the name {@code "pawl part"}. */
    JsonObject selecting(String items, JsonObject query) {
        JsonObject select = templates
                .computeIfAbsent(SELECT + items + " FROM (SELECT 1) AS \"pawl part\"", this::query)
                .deepCopy();
        Syntax.child(select, "from_table", "subquery").add("node", query);
        return select;
    }

    String sql(JsonObject query) {
        JsonObject statements = Syntax.holding("statements", Syntax.array(List.of(Syntax.holding("node", query))));
        statements.add("error", new JsonPrimitive(false));
        return ask("SELECT json_deserialize_sql(CAST(? AS VARCHAR))", statements.toString());
    }

    /** The name that DuckDB gives a column of this expression. */
    String label(JsonObject expression) {
        JsonObject empty = templates.computeIfAbsent("", unused -> query(SELECT + "1"));
        return sql(Syntax.with(empty, "select_list", Syntax.array(List.of(expression))))
                .substring(SELECT.length());
    }

    Set<String> functions() {
        return listed("duckdb_functions()", "function_name", "true");
    }

    Set<String> types() {
        return listed("duckdb_types()", "type_name", "true");
    }

    /** The tables that DuckDB has of itself, such as {@code pg_tables}. */
    Set<String> views() {
        return listed("duckdb_views()", "view_name", "internal");
    }

    /** Whether the node makes one value of a group's rows. */
    boolean isAggregate(JsonObject node) {
        return Syntax.isClass(node, "FUNCTION")
                && (GATHERING_MACROS.contains(Syntax.function(node))
                        || listed("duckdb_functions()", "function_name", "function_type = 'aggregate'")
                                .contains(Syntax.function(node)));
    }

    /** Whether the node may give another value at another time, as {@code random()} and {@code now()} do. */
    boolean isUnsteady(JsonObject node) {
        String function = Syntax.function(node);
        return !Set.of("", "getvariable", "error").contains(function)
                        && (function.matches("current_.*|today|ago")
                                || listed("duckdb_functions()", "function_name", "stability <> 'CONSISTENT'")
                                        .contains(function))
                || Syntax.names(node, "column_names").stream()
                        .anyMatch(name -> name.matches("current_(date|time|timestamp)|localtime(stamp)?"));
    }

    /** Asked once in a process, since it takes longer than a small session does. */
    private Set<String> listed(String table, String column, String condition) {
        return CATALOG.computeIfAbsent(
                "SELECT string_agg(DISTINCT lower(%s), ?) FROM %s WHERE database_name = 'system' AND %s"
                        .formatted(column, table, condition),
                query -> Set.of(ask(query, "\n").split("\n", -1)));
    }

    private JsonObject json(String query, String sql) {
        return JsonParser.parseString(ask(query, sql)).getAsJsonObject();
    }

    private String ask(String query, String parameter) {
        try {
            return engine.ask(query, parameter);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
