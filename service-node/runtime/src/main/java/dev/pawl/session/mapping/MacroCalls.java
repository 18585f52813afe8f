package dev.pawl.session.mapping;

import com.google.gson.JsonArray;
import com.google.gson.JsonObject;
import dev.pawl.spi.SessionException;
import dev.pawl.spi.format.SqlEngine;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** Puts macros' bodies in the place of their calls, so that a query's tree shows all that it does. */
final class MacroCalls {
    private static final int MAX_NODES = 2_000_000;

    /** DuckDB's own macros that divide. */
    private static final Map<String, String> DIVIDING = Map.of(
            "fdiv", "floor($1 / $2)",
            "fmod", "$1 - $2 * floor($1 / $2)",
            "list_avg", "list_sum($1) / list_count($1)",
            "weighted_avg", "sum($1 * $2) / sum(CASE WHEN $1 IS NOT NULL THEN $2 ELSE 0 END)",
            "wavg", "sum($1 * $2) / sum(CASE WHEN $1 IS NOT NULL THEN $2 ELSE 0 END)");

    private record Macro(List<String> parameters, JsonObject body) {}

    private final Grammar grammar;
    private final Map<String, Macro> macros = new HashMap<>();

    MacroCalls(Grammar grammar) {
        this.grammar = grammar;
    }

    /**
     * @param signature such as {@code net(gross, tax)}
     * @param body may call the macros before it
     */
    void define(String signature, JsonObject body) {
        List<String> words = List.of(Syntax.fold(signature).split("[(), ]+"));
        macros.put(words.get(0), new Macro(words.subList(1, words.size()), expanded(body)));
    }

    /** Whether the function or macro of this name divides or averages. */
    boolean divides(String name) {
        Macro macro = macros.get(name);
        return macro != null
                ? Syntax.all(macro.body()).stream().anyMatch(ExactNumbers::divides)
                : DIVIDING.containsKey(name) || ExactNumbers.AVERAGES.contains(name);
    }

    Set<String> names() {
        return macros.keySet();
    }

    /** The same query, with the same names for its columns. */
    JsonObject expanded(JsonObject node) {
        JsonObject copy = Syntax.withChildren(node, this::expanded);
        keepLabels(grammar, node, copy);
        return body(copy)
                .map(body -> Syntax.aliased(body, Syntax.text(node, "alias")))
                .orElse(copy);
    }

    /** Gives each unnamed column of a changed query the name that it had. */
    static void keepLabels(Grammar grammar, JsonObject before, JsonObject after) {
        List<JsonObject> items = Syntax.list(before, "select_list");
        for (int position = 0; position < items.size(); position++) {
            JsonObject item = items.get(position);
            JsonObject changed = Syntax.list(after, "select_list").get(position);
            if (!item.has("alias")
                    && !item.equals(changed)
                    && Syntax.own(item).stream().noneMatch(part -> Syntax.isClass(part, "STAR"))) {
                after.getAsJsonArray("select_list").set(position, Syntax.aliased(changed, label(grammar, item)));
            }
        }
    }

    private static String label(Grammar grammar, JsonObject item) {
        JsonArray path = item.getAsJsonArray("column_names");
        return path != null ? path.get(path.size() - 1).getAsString() : grammar.label(item);
    }

    private Optional<JsonObject> body(JsonObject call) {
        String function = Syntax.function(call);
        List<JsonObject> given = new ArrayList<>(Syntax.arguments(call));
        List<String> path = Syntax.names(Syntax.child(call, "qualified_name"), "path");
        if (path.size() > 1 && !Set.of("main", "system").contains(path.get(0))) {
            // x.f(y) is f(x, y).
            given.add(0, Syntax.column(path.subList(0, path.size() - 1).toArray(String[]::new)));
        }
        Macro macro = macros.get(function);
        if (macro == null) {
            return Optional.ofNullable(DIVIDING.get(function))
                    .filter(template -> Syntax.isClass(call, "FUNCTION")
                            && !call.has("filter")
                            && given.size() == (template.contains("$2") ? 2 : 1))
                    .map(template -> grammar.expression(template, given.toArray(JsonObject[]::new)));
        }
        Map<String, JsonObject> values = new LinkedHashMap<>();
        for (int position = 0;
                position < Math.min(given.size(), macro.parameters().size());
                position++) {
            JsonObject value = given.get(position);
            values.put(
                    value.has("alias")
                            ? Syntax.name(value, "alias")
                            : macro.parameters().get(position),
                    value);
        }
        if (given.size() != values.size() || !values.keySet().equals(Set.copyOf(macro.parameters()))) {
            throw new SessionException("the macro %s takes (%s), but is given %d values"
                    .formatted(function, String.join(", ", macro.parameters()), given.size()));
        }
        JsonObject body = filled(macro.body(), values);
        if (Syntax.all(body).size() > MAX_NODES) {
            throw new SessionException("macros that call each other make this query too large; use steps");
        }
        return Optional.of(Syntax.isClass(call, "WINDOW") ? windowed(body, call) : body);
    }

    private JsonObject windowed(JsonObject body, JsonObject call) {
        return Syntax.changed(body, node -> {
            if (!grammar.isAggregate(node)) {
                return node;
            }
            JsonObject over = Syntax.calling(call, Syntax.function(node), Syntax.arguments(node));
            Stream.of("distinct", "filter")
                    .filter(key ->
                            Syntax.flag(node, key) || !Syntax.child(node, key).isEmpty())
                    .forEach(key -> over.add(key.equals("filter") ? "filter_expr" : key, node.get(key)));
            return over;
        });
    }

    /** The names in a value keep their meaning, whatever names the body has of its own. */
    private JsonObject filled(JsonObject node, Map<String, JsonObject> values) {
        List<String> path = Syntax.names(node, "column_names");
        JsonObject value = path.isEmpty() ? null : values.get(path.get(0));
        if (value != null) {
            for (String field : path.subList(1, path.size())) {
                value = grammar.expression("struct_extract($1, " + SqlEngine.literal(field) + ")", value);
            }
            return Syntax.aliased(value, Syntax.text(node, "alias"));
        }
        if (Syntax.isClass(node, "SUBQUERY")) {
            return sheltered(node, values);
        }
        Map<String, JsonObject> inner = new HashMap<>(values);
        if (Syntax.text(node, "syntax_type").equals("LAMBDA_KEYWORD")) {
            Syntax.all(Syntax.child(node, "lhs")).stream()
                    .flatMap(part -> Syntax.names(part, "column_names").stream())
                    .forEach(name -> inner.put(name, Syntax.column("pawl " + name)));
        }
        List<String> called = Syntax.names(Syntax.child(node, "qualified_name"), "path");
        JsonObject copy = Syntax.withChildren(node, child -> filled(child, inner));
        if (Syntax.isClass(node, "FUNCTION") && called.size() == 2 && values.containsKey(called.get(0))) {
            List<JsonObject> arguments = new ArrayList<>(Syntax.arguments(copy));
            arguments.add(0, filled(Syntax.column(called.get(0)), values));
            return Syntax.aliased(Syntax.calling(copy, called.get(1), arguments), Syntax.text(node, "alias"));
        }
        return copy;
    }

    /** A subquery's tables would take a value's column names for their own, so the values are computed outside it. */
    private JsonObject sheltered(JsonObject subquery, Map<String, JsonObject> values) {
        String table = "pawl values";
        Map<String, JsonObject> inner = new HashMap<>(values);
        List<JsonObject> items = new ArrayList<>();
        values.forEach((name, value) -> {
            if (Syntax.all(value).stream().anyMatch(part -> part.has("column_names"))
                    && Syntax.all(subquery).stream()
                            .anyMatch(part -> Syntax.names(part, "column_names").contains(name))) {
                items.add(Syntax.aliased(value, "pawl " + name));
                inner.put(name, Syntax.column(table, "pawl " + name));
            }
        });
        JsonObject body = Syntax.withChildren(subquery, child -> filled(child, inner));
        if (items.isEmpty()) {
            return body;
        }
        JsonObject outer = grammar.expression("(SELECT $1 FROM (SELECT 1) AS " + SqlEngine.quote(table) + ")", body);
        Syntax.child(outer, "subquery", "node", "from_table", "subquery", "node")
                .add("select_list", Syntax.array(items));
        return Syntax.aliased(outer, Syntax.text(subquery, "alias"));
    }
}
