package dev.pawl.session.mapping;

import com.google.gson.JsonObject;
import dev.pawl.spi.format.SqlEngine;
import java.util.IdentityHashMap;
import java.util.Map;
import java.util.function.UnaryOperator;

/** Changes to the nodes of one query, which are noted by the nodes' identity and then made in one pass. */
final class QueryChanges {
    private final Grammar grammar;
    private final Map<JsonObject, UnaryOperator<JsonObject>> changes = new IdentityHashMap<>();

    QueryChanges(Grammar grammar) {
        this.grammar = grammar;
    }

    /** The change is given the node with the changes in it, and with those that were noted for it before. */
    void add(JsonObject node, UnaryOperator<JsonObject> change) {
        changes.merge(node, change, (first, then) -> rendered -> then.apply(first.apply(rendered)));
    }

    /** A USING has no expressions to change, so its table is replaced by a query of it. */
    void replaceColumn(JsonObject table, String column, JsonObject value) {
        add(table, rendered -> {
            JsonObject query = select("* REPLACE (1 AS " + SqlEngine.quote(column) + ")", rendered);
            Syntax.list(Syntax.list(query, "select_list").get(0), "replace_list")
                    .get(0)
                    .add("value", value);
            return Syntax.aliased(Syntax.child(grammar.selecting("1", query), "from_table"), Syntax.alias(rendered));
        });
    }

    JsonObject select(String items, JsonObject table) {
        return Syntax.with(grammar.query("SELECT " + items + " FROM t").deepCopy(), "from_table", table);
    }

    boolean isEmpty() {
        return changes.isEmpty();
    }

    JsonObject applyTo(JsonObject node) {
        JsonObject result = Syntax.withChildren(node, this::applyTo);
        MacroCalls.keepLabels(grammar, node, result);
        return changes.getOrDefault(node, same -> same).apply(result);
    }
}
