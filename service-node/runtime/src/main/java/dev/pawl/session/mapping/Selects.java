package dev.pawl.session.mapping;

import com.google.gson.JsonObject;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** How the rows of one SELECT stand to those of the tables in its FROM. */
final class Selects {
    private Selects() {}

    /** The tables, subqueries and table functions that are joined. */
    static List<JsonObject> tables(JsonObject from) {
        return Syntax.is(from, "JOIN")
                ? both(tables(Syntax.child(from, "left")), tables(Syntax.child(from, "right")))
                : List.of(from);
    }

    /** Those of them of which each joined row has one row, and whose rows are joined each by itself. */
    static List<JsonObject> driving(JsonObject from) {
        if (!Syntax.is(from, "JOIN")) {
            return List.of(from);
        }
        String how = Syntax.text(from, "ref_type");
        boolean plain = Set.of("REGULAR", "NATURAL", "CROSS").contains(how);
        List<JsonObject> left = plain || how.equals("ASOF") ? driving(Syntax.child(from, "left")) : List.of();
        List<JsonObject> right = plain ? driving(Syntax.child(from, "right")) : List.of();
        return switch (Syntax.text(from, "join_type")) {
            case "INNER" -> both(left, right);
            case "LEFT", "SEMI", "ANTI" -> left;
            case "RIGHT" -> right;
            default -> List.of();
        };
    }

    /** What makes one row of several, if anything does. */
    static Optional<String> merging(Grammar grammar, JsonObject select) {
        return grouping(grammar, select)
                .or(() -> Syntax.list(select, "modifiers").stream()
                        .filter(each -> Syntax.is(each, "DISTINCT_MODIFIER"))
                        .map(each -> "DISTINCT")
                        .findFirst());
    }

    /** What makes a SELECT give groups, if anything does. */
    static Optional<String> grouping(Grammar grammar, JsonObject select) {
        if (!Syntax.is(select, "SELECT_NODE")) {
            return Optional.empty();
        }
        if (select.has("group_expressions")
                || select.has("group_sets")
                || select.has("having")
                || Syntax.text(select, "aggregate_handling").equals("FORCE_AGGREGATES")) {
            return Optional.of("GROUP BY");
        }
        return Syntax.own(select).stream()
                .filter(grammar::isAggregate)
                .map(call -> "the aggregate " + Syntax.function(call).replace("_star", ""))
                .findFirst();
    }

    private static List<JsonObject> both(List<JsonObject> left, List<JsonObject> right) {
        return Stream.concat(left.stream(), right.stream()).toList();
    }
}
