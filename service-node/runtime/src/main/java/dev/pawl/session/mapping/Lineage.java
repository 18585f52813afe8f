package dev.pawl.session.mapping;

import com.google.gson.JsonArray;
import com.google.gson.JsonObject;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** Which rows stand behind a query's rows, and how to make the query say so in a further column. */
final class Lineage {
    /** The column that says where in its source a row is. */
    static final String PLACE = "pawl place";

    private final SessionSql sql;
    private final Map<String, Set<String>> behindSteps = new HashMap<>();

    Lineage(SessionSql sql) {
        this.sql = sql;
    }

    /**
     * Makes the query give the {@link #PLACE} of one table's rows last, and gives the node that names that table. If no
     * one row of a relation that has places stands behind each of its rows, the query stays as it is.
     */
    Optional<JsonObject> carryPlace(JsonObject query, Predicate<String> hasPlaces) {
        Map<JsonObject, JsonObject> common = Syntax.commonTables(query);
        List<JsonObject> selects = new ArrayList<>();
        List<JsonObject> tables = new ArrayList<>();
        for (Optional<JsonObject> next = Optional.of(query); next.isPresent(); ) {
            JsonObject select = next.get();
            List<JsonObject> driving = Selects.driving(Syntax.child(select, "from_table")).stream()
                    .filter(table -> !Syntax.is(table, "TABLE_FUNCTION"))
                    .toList();
            if (!Syntax.is(select, "SELECT_NODE")
                    || driving.size() != 1
                    || Selects.merging(sql.grammar, select).isPresent()
                    || wouldShowMore(select, driving.get(0))
                    || isShared(driving.get(0), common)) {
                return Optional.empty();
            }
            selects.add(select);
            tables.add(driving.get(0));
            next = inside(driving.get(0), common);
        }
        JsonObject last = tables.get(tables.size() - 1);
        if (!Syntax.is(last, "BASE_TABLE") || !hasPlaces.test(Syntax.name(last, "table_name"))) {
            return Optional.empty();
        }
        for (int level = 0; level < selects.size(); level++) {
            carry(selects.get(level), tables.get(level), List.of(PLACE));
        }
        return Optional.of(last);
    }

    /** Makes a SELECT give these further columns of one of its tables, last. */
    static void carry(JsonObject select, JsonObject table, List<String> columns) {
        // The star of ORDER BY ALL is left as it is, since it means what is selected.
        for (JsonObject star : Syntax.own(Syntax.with(select, "modifiers", new JsonArray()))) {
            if (Syntax.isClass(star, "STAR")
                    && !star.has("expr")
                    && Set.copyOf(List.of("", Syntax.alias(table))).contains(Syntax.name(star, "relation_name"))) {
                JsonArray excluded = Syntax.strings(columns);
                excluded.addAll(Syntax.strings(Syntax.names(star, "exclude_list")));
                star.add("exclude_list", excluded);
            }
        }
        columns.forEach(column -> select.getAsJsonArray("select_list").add(Syntax.column(column)));
    }

    /** The query that a subquery or a WITH gives a table. */
    static Optional<JsonObject> inside(JsonObject table, Map<JsonObject, JsonObject> common) {
        return Syntax.is(table, "SUBQUERY")
                ? Optional.of(Syntax.child(table, "subquery", "node"))
                : Optional.ofNullable(common.get(table)).map(definition -> Syntax.child(definition, "query_node"));
    }

    /** Whether a WITH defines the table, and others read it too. */
    static boolean isShared(JsonObject table, Map<JsonObject, JsonObject> common) {
        JsonObject definition = common.get(table);
        return common.values().stream().filter(other -> other == definition).count() > 1;
    }

    /** Whether a further column of the table would get into the SELECT's own values. */
    private static boolean wouldShowMore(JsonObject select, JsonObject table) {
        return Syntax.all(select).stream()
                .anyMatch(node -> Syntax.isClass(node, "POSITIONAL_REFERENCE")
                        || (Syntax.isClass(node, "STAR") && node.has("expr"))
                        || Syntax.names(node, "column_names").size() > 2
                        || Syntax.names(node, "column_names").equals(List.of(Syntax.alias(table)))
                        || Syntax.names(node, "column_names").equals(List.of("unnamed_subquery"))
                        || Syntax.names(node, "column_names").contains("rowid"));
    }

    /** The sources and steps of which a query's or a table's rows may be rows. A group is a new row. */
    Set<String> behind(JsonObject node, Map<JsonObject, JsonObject> common) {
        Set<String> found = new HashSet<>();
        collectBehind(node, common, identities(), found);
        return found;
    }

    /** The same for a step, without the step itself. */
    Set<String> behind(String relation) {
        Set<String> known = behindSteps.get(relation);
        if (known == null) {
            behindSteps.put(relation, Set.of());
            known = sql.step(relation)
                    .map(step -> sql.of(step.sql()).tree())
                    .map(tree -> behind(tree, Syntax.commonTables(tree)))
                    .orElse(Set.of());
            behindSteps.put(relation, known);
        }
        return known;
    }

    private void collectBehind(
            JsonObject node, Map<JsonObject, JsonObject> common, Set<JsonObject> seen, Set<String> found) {
        List<JsonObject> next;
        if (!seen.add(node) || Selects.grouping(sql.grammar, node).isPresent()) {
            next = List.of();
        } else if (Syntax.is(node, "SELECT_NODE")) {
            JsonObject from = Syntax.child(node, "from_table");
            next = Selects.driving(from).isEmpty() ? Selects.tables(from) : Selects.driving(from);
        } else if (Syntax.is(node, "BASE_TABLE") && !common.containsKey(node)) {
            found.add(Syntax.name(node, "table_name"));
            found.addAll(behind(Syntax.name(node, "table_name")));
            next = List.of();
        } else {
            next = inside(node, common).map(List::of).orElseGet(() -> giving(node));
        }
        next.forEach(each -> collectBehind(each, common, seen, found));
    }

    /**
     * The nodes that name sources and steps whose rows bear on the query's own. Left out are those that can only keep
     * rows away, as in NOT IN, NOT EXISTS, EXCEPT and an anti join.
     */
    static Set<JsonObject> givingTables(JsonObject query) {
        Map<JsonObject, JsonObject> common = Syntax.commonTables(query);
        Set<JsonObject> seen = identities();
        Set<JsonObject> tables = identities();
        List<JsonObject> pending = new ArrayList<>(List.of(query));
        while (!pending.isEmpty()) {
            JsonObject node = pending.remove(pending.size() - 1);
            if (seen.add(node)) {
                seen.addAll(unmatched(node));
                pending.addAll(giving(node));
                Optional.ofNullable(common.get(node)).ifPresent(pending::add);
                if (Syntax.is(node, "BASE_TABLE") && !common.containsKey(node)) {
                    tables.add(node);
                }
            }
        }
        return tables;
    }

    private static List<JsonObject> giving(JsonObject node) {
        if (Syntax.text(node, "setop_type").equals("EXCEPT")) {
            return Syntax.list(node, "children").subList(0, 1);
        }
        return Syntax.children(node).stream()
                .filter(child -> child != node.get("cte_map")
                        && !(Syntax.is(node, "OPERATOR_NOT") && Syntax.isClass(child, "SUBQUERY"))
                        && !(Syntax.text(node, "join_type").equals("ANTI") && child == node.get("right")))
                .toList();
    }

    /** The tables of a SELECT's LEFT JOIN whose key it wants to be NULL, which is an anti join too. */
    private static List<JsonObject> unmatched(JsonObject select) {
        List<List<String>> absent = conjuncts(Syntax.child(select, "where_clause"))
                .filter(test -> Syntax.is(test, "OPERATOR_IS_NULL"))
                .map(test -> Syntax.names(Syntax.list(test, "children").get(0), "column_names"))
                .toList();
        return absent.isEmpty()
                ? List.of()
                : Syntax.own(Syntax.child(select, "from_table")).stream()
                        .filter(join -> Syntax.text(join, "join_type").equals("LEFT")
                                && !Collections.disjoint(absent, rightKeys(join)))
                        .map(join -> Syntax.child(join, "right"))
                        .toList();
    }

    private static Collection<List<String>> rightKeys(JsonObject join) {
        String right = Syntax.alias(Syntax.child(join, "right"));
        return Stream.concat(
                        Syntax.names(join, "using_columns").stream().map(column -> List.of(right, column)),
                        conjuncts(Syntax.child(join, "condition"))
                                .filter(test -> Syntax.is(test, "COMPARE_EQUAL"))
                                .flatMap(test -> Syntax.children(test).stream())
                                .map(side -> Syntax.names(side, "column_names")))
                .filter(path -> path.size() == 2 && path.get(0).equals(right))
                .toList();
    }

    private static Stream<JsonObject> conjuncts(JsonObject condition) {
        return Syntax.is(condition, "CONJUNCTION_AND")
                ? Syntax.list(condition, "children").stream().flatMap(Lineage::conjuncts)
                : Stream.of(condition);
    }

    private static Set<JsonObject> identities() {
        return Collections.newSetFromMap(new IdentityHashMap<>());
    }
}
