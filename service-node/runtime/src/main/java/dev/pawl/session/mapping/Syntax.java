package dev.pawl.session.mapping;

import com.google.gson.JsonArray;
import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/** Reads and builds the trees that DuckDB's parser gives. What a node lacks reads as empty. */
final class Syntax {
    private Syntax() {}

    static String text(JsonObject node, String key) {
        return node.has(key) && node.get(key).isJsonPrimitive() ? node.get(key).getAsString() : "";
    }

    /** A name, which SQL compares in any letter case. */
    static String name(JsonObject node, String key) {
        return fold(text(node, key));
    }

    static String fold(String name) {
        return name.toLowerCase(Locale.ROOT);
    }

    static Set<String> words(String text) {
        return Set.of(text.split("\\s+"));
    }

    static boolean is(JsonObject node, String type) {
        return text(node, "type").equals(type);
    }

    static boolean isClass(JsonObject node, String kind) {
        return text(node, "class").equals(kind);
    }

    /** Whether the nodes directly in it are values that it compares with each other. */
    static boolean isComparison(JsonObject node) {
        return isClass(node, "COMPARISON")
                || isClass(node, "BETWEEN")
                || is(node, "COMPARE_IN")
                || is(node, "COMPARE_NOT_IN");
    }

    static boolean flag(JsonObject node, String key) {
        return text(node, key).equals("true");
    }

    static JsonObject child(JsonObject node, String... path) {
        JsonObject at = node;
        for (String key : path) {
            at = at.has(key) && at.get(key).isJsonObject() ? at.getAsJsonObject(key) : new JsonObject();
        }
        return at;
    }

    static List<JsonObject> list(JsonObject node, String key) {
        return elements(node, key).map(JsonElement::getAsJsonObject).toList();
    }

    static List<String> names(JsonObject node, String key) {
        return elements(node, key).map(each -> fold(each.getAsString())).toList();
    }

    /** The name of the function that the node calls, with or without a window; empty for other nodes. */
    static String function(JsonObject node) {
        return name(node, "function_name");
    }

    static List<JsonObject> arguments(JsonObject call) {
        return list(call, "arguments").stream()
                .map(argument -> child(argument, "expression"))
                .toList();
    }

    /** What a table goes by in its query. */
    static String alias(JsonObject table) {
        return table.has("alias") ? name(table, "alias") : name(table, "table_name");
    }

    /** The node and all that are in it, each before its own. */
    static List<JsonObject> all(JsonElement root) {
        return within(root, node -> true);
    }

    /** As {@link #all}, but for the queries that are nested in it. */
    static List<JsonObject> own(JsonObject root) {
        return within(root, node -> node == root || !text(node, "type").endsWith("_NODE"));
    }

    /** The nodes directly in this one. */
    static List<JsonObject> children(JsonObject node) {
        List<JsonObject> children = new ArrayList<>();
        node.asMap().values().forEach(value -> addNodes(value, children));
        return children;
    }

    /** A copy in which each node has been through the change, after the nodes in it. */
    static JsonObject changed(JsonObject node, UnaryOperator<JsonObject> change) {
        return change.apply(withChildren(node, child -> changed(child, change)));
    }

    /** A copy of the node alone, with others for the nodes directly in it. */
    static JsonObject withChildren(JsonObject node, UnaryOperator<JsonObject> change) {
        JsonObject copy = new JsonObject();
        node.asMap().forEach((key, value) -> copy.add(key, withNodes(value, change)));
        return copy;
    }

    static JsonObject with(JsonObject node, String key, JsonElement value) {
        JsonObject copy = withChildren(node, child -> child);
        copy.add(key, value);
        return copy;
    }

    /** @param alias empty for none */
    static JsonObject aliased(JsonObject node, String alias) {
        JsonObject copy = withChildren(node, child -> child);
        copy.remove("alias");
        if (!alias.isEmpty()) {
            copy.addProperty("alias", alias);
        }
        return copy;
    }

    /** The same call, with its window, filter and order, of another function. */
    static JsonObject calling(JsonObject call, String function, List<JsonObject> arguments) {
        JsonObject copy = aliased(call, "");
        copy.remove("schema");
        copy.addProperty("function_name", function);
        copy.add("qualified_name", holding("path", strings(List.of(function))));
        copy.add(
                "arguments",
                array(arguments.stream()
                        .map(argument -> holding("expression", argument))
                        .toList()));
        return copy;
    }

    /** Makes the node name another table, which goes by the same name in its query. */
    static void rename(JsonObject table, String name) {
        table.addProperty("alias", table.has("alias") ? text(table, "alias") : text(table, "table_name"));
        qualify(table, name);
    }

    /** Makes the node that names a table a subquery, whose own tables no WITH around it can take for its own. */
    static void inline(JsonObject table, JsonObject query) {
        Map<JsonObject, JsonObject> common = commonTables(query);
        all(query).stream()
                .filter(node -> is(node, "BASE_TABLE") && !common.containsKey(node) && !node.has("schema_name"))
                .forEach(node -> qualify(node, text(node, "table_name")));
        rename(table, "");
        List.of("table_name", "schema_name", "qualified_name").forEach(table::remove);
        table.addProperty("type", "SUBQUERY");
        table.add("subquery", holding("node", query));
    }

    private static void qualify(JsonObject table, String name) {
        table.addProperty("schema_name", "main");
        table.addProperty("table_name", name);
        table.add("qualified_name", holding("path", strings(List.of("main", name))));
    }

    /** An expression without what differs between two spellings of it: its place, aliases and columns' tables. */
    static JsonObject shape(JsonObject expression) {
        return changed(expression, node -> {
            List<String> path = names(node, "column_names");
            List.of("query_location", "query_location_length", "alias").forEach(node::remove);
            return path.isEmpty() ? node : column(path.get(path.size() - 1));
        });
    }

    static JsonObject column(String... names) {
        JsonObject column = holding("column_names", strings(List.of(names)));
        column.addProperty("class", "COLUMN_REF");
        column.addProperty("type", "COLUMN_REF");
        return column;
    }

    static JsonObject holding(String key, JsonElement value) {
        JsonObject node = new JsonObject();
        node.add(key, value);
        return node;
    }

    static JsonArray array(List<JsonObject> nodes) {
        JsonArray array = new JsonArray();
        nodes.forEach(array::add);
        return array;
    }

    static JsonArray strings(List<String> texts) {
        JsonArray array = new JsonArray();
        texts.forEach(array::add);
        return array;
    }

    /** The sources and steps that it names, in lower case, once for each time. */
    static List<String> tables(JsonObject root) {
        Map<JsonObject, JsonObject> common = commonTables(root);
        return all(root).stream()
                .filter(node -> is(node, "BASE_TABLE") && !common.containsKey(node))
                .map(node -> name(node, "table_name"))
                .toList();
    }

    /** For each table that a WITH defines, by the identity of the node that names it, that definition. */
    static Map<JsonObject, JsonObject> commonTables(JsonObject root) {
        Map<JsonObject, JsonObject> found = new IdentityHashMap<>();
        resolve(root, Map.of(), found);
        return found;
    }

    private static void resolve(JsonObject node, Map<String, JsonObject> outer, Map<JsonObject, JsonObject> found) {
        JsonObject definition = outer.get(name(node, "table_name"));
        if (is(node, "BASE_TABLE") && definition != null && !node.has("schema_name")) {
            found.put(node, definition);
        }
        Map<String, JsonObject> scope = outer;
        for (JsonObject entry : list(child(node, "cte_map"), "map")) {
            JsonObject value = child(entry, "value");
            Map<String, JsonObject> after = new HashMap<>(scope);
            after.put(name(entry, "key"), value);
            resolve(value, is(child(value, "query_node"), "RECURSIVE_CTE_NODE") ? after : scope, found);
            scope = after;
        }
        for (JsonObject child : children(node)) {
            if (child != node.get("cte_map")) {
                resolve(child, scope, found);
            }
        }
    }

    private static List<JsonObject> within(JsonElement root, Predicate<JsonObject> entered) {
        List<JsonObject> found = new ArrayList<>();
        collect(root, entered, found);
        return found;
    }

    private static void collect(JsonElement element, Predicate<JsonObject> entered, List<JsonObject> found) {
        if (element.isJsonArray()) {
            element.getAsJsonArray().forEach(each -> collect(each, entered, found));
        } else if (element.isJsonObject() && entered.test(element.getAsJsonObject())) {
            found.add(element.getAsJsonObject());
            element.getAsJsonObject().asMap().values().forEach(each -> collect(each, entered, found));
        }
    }

    private static void addNodes(JsonElement element, List<JsonObject> nodes) {
        if (element.isJsonObject()) {
            nodes.add(element.getAsJsonObject());
        } else if (element.isJsonArray()) {
            element.getAsJsonArray().forEach(each -> addNodes(each, nodes));
        }
    }

    private static JsonElement withNodes(JsonElement element, UnaryOperator<JsonObject> change) {
        if (element.isJsonArray()) {
            JsonArray copy = new JsonArray();
            element.getAsJsonArray().forEach(each -> copy.add(withNodes(each, change)));
            return copy;
        }
        return element.isJsonObject() ? change.apply(element.getAsJsonObject()) : element;
    }

    private static Stream<JsonElement> elements(JsonObject node, String key) {
        return node.has(key) && node.get(key).isJsonArray() ? node.getAsJsonArray(key).asList().stream() : Stream.of();
    }
}
