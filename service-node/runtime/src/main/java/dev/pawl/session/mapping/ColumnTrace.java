package dev.pawl.session.mapping;

import com.google.common.base.Equivalence;
import com.google.common.collect.Iterables;
import com.google.gson.JsonObject;
import java.util.Collections;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Follows an expression down through subqueries, common tables and steps, to the same value as an expression of one
 * source's columns. It gives up wherever it is not sure.
 */
final class ColumnTrace {
    private static final int MOST_NODES = 500;
    private static final Set<String> ROW_WISE =
            Syntax.words("COLUMN_REF CONSTANT CAST TYPE FUNCTION OPERATOR CASE COMPARISON CONJUNCTION BETWEEN");

    /** A SELECT on the way, with the item that gives the value. */
    record Hop(JsonObject select, JsonObject item) {}

    /**
     * @param tables the node that names each table on the way, from the top; the last is the source. None for a
     *     constant
     * @param hops one between each two of those
     * @param padded an outer join may give NULL in its place
     */
    record Traced(JsonObject expression, List<JsonObject> tables, List<Hop> hops, boolean padded) {
        Optional<String> source() {
            return tables.isEmpty()
                    ? Optional.empty()
                    : Optional.of(Syntax.name(tables.get(tables.size() - 1), "table_name"));
        }
    }

    private static final class Unsure extends RuntimeException {
        private static final long serialVersionUID = 1;

        Unsure() {
            super(null, null, false, false);
        }
    }

    private final SessionSql sql;
    private final Map<String, List<String>> sources;
    private final Map<JsonObject, JsonObject> common = new IdentityHashMap<>();
    private final Map<JsonObject, Map<String, Optional<JsonObject>>> items = new IdentityHashMap<>();

    /** @param sources the columns of each, by its name in any letter case */
    ColumnTrace(SessionSql sql, Map<String, List<String>> sources) {
        this.sql = sql;
        this.sources = sources;
        sql.all().forEach(query -> common.putAll(Syntax.commonTables(query.tree())));
    }

    /** @param scope the tables that its columns may be of: all of the SELECT's, or one side of a join */
    Optional<Traced> of(JsonObject expression, JsonObject select, JsonObject scope, JsonObject ownJoin) {
        try {
            return Optional.of(trace(expression, select, scope, ownJoin));
        } catch (Unsure unsure) {
            return Optional.empty();
        }
    }

    /** Whether nothing but this node reads what it names. */
    boolean isOnlyReader(JsonObject table) {
        JsonObject definition = common.get(table);
        if (definition != null) {
            return common.values().stream().filter(each -> each == definition).count() == 1;
        }
        String name = Syntax.name(table, "table_name");
        return !Syntax.is(table, "BASE_TABLE")
                || sql.uses().stream()
                                .mapToInt(use -> Collections.frequency(sql.of(use).tables, name))
                                .sum()
                        == 1;
    }

    private Traced trace(JsonObject expression, JsonObject select, JsonObject scope, JsonObject ownJoin) {
        List<JsonObject> nodes = Syntax.all(expression);
        require(nodes.stream().allMatch(this::isRowWise));
        Map<JsonObject, JsonObject> values = new HashMap<>();
        Traced way = null;
        for (JsonObject column : nodes.stream()
                .filter(node -> Syntax.isClass(node, "COLUMN_REF"))
                .toList()) {
            List<String> path = Syntax.names(column, "column_names");
            String name = path.get(path.size() - 1);
            List<JsonObject> owners = Selects.tables(scope).stream()
                    .filter(table -> (path.size() == 1 || Syntax.alias(table).equals(path.get(0))) && has(table, name))
                    .toList();
            require(path.size() <= 2 && owners.size() == 1 && !isShared(name, select, ownJoin));
            Traced own = descend(
                    owners.get(0), name, Selects.driving(scope).stream().noneMatch(table -> table == owners.get(0)));
            require(way == null || Iterables.elementsEqual(identities(way.tables()), identities(own.tables())));
            require(column == expression || !own.padded());
            way = own;
            values.put(column, own.expression());
        }
        JsonObject whole = Syntax.aliased(Syntax.changed(expression, node -> values.getOrDefault(node, node)), "");
        require(Syntax.all(whole).size() <= MOST_NODES);
        return way == null
                ? new Traced(whole, List.of(), List.of(), false)
                : new Traced(whole, way.tables(), way.hops(), way.padded());
    }

    private Traced descend(JsonObject table, String name, boolean padded) {
        Optional<JsonObject> select = selectOf(table);
        if (select.isEmpty()) {
            return new Traced(Syntax.column(name), List.of(table), List.of(), padded);
        }
        JsonObject item = item(select.get(), name).orElseThrow();
        Traced below = trace(item, select.get(), Syntax.child(select.get(), "from_table"), new JsonObject());
        require(!below.tables().isEmpty()
                && (!select.get().has("group_sets")
                        || select.get().getAsJsonArray("group_sets").size() == 1));
        return new Traced(
                below.expression(),
                before(table, below.tables()),
                before(new Hop(select.get(), item), below.hops()),
                padded || below.padded());
    }

    /** A quotient has other digits when it is a step's column than inside an expression. */
    private boolean isRowWise(JsonObject node) {
        return !node.has("class")
                || (ROW_WISE.contains(Syntax.text(node, "class"))
                        && !ExactNumbers.divides(node)
                        && !Set.of("unnest", "unlist", "error").contains(Syntax.function(node))
                        && !sql.grammar.isAggregate(node)
                        && !sql.grammar.isUnsteady(node));
    }

    /** A column that a join shares may be respelled for it. */
    private static boolean isShared(String name, JsonObject select, JsonObject ownJoin) {
        return Syntax.own(select).stream()
                .anyMatch(join -> join != ownJoin
                        && (Syntax.text(join, "ref_type").equals("NATURAL")
                                || Syntax.names(join, "using_columns").contains(name)));
    }

    private boolean has(JsonObject table, String name) {
        return selectOf(table)
                .map(select -> item(select, name).isPresent())
                .orElseGet(() -> Objects.requireNonNull(sources.get(Syntax.name(table, "table_name"))).stream()
                        .anyMatch(name::equalsIgnoreCase));
    }

    /** Empty for a source. */
    private Optional<JsonObject> selectOf(JsonObject table) {
        require(!table.has("column_name_alias") && !table.has("sample"));
        String name = Syntax.name(table, "table_name");
        JsonObject definition = common.get(table);
        JsonObject select;
        if (definition != null) {
            require(!definition.has("aliases"));
            select = Syntax.child(definition, "query_node");
        } else if (Syntax.is(table, "SUBQUERY")) {
            select = Syntax.child(table, "subquery", "node");
        } else if (sources.containsKey(name) && sql.step(name).isEmpty()) {
            return Optional.empty();
        } else {
            select = sql.of(sql.step(name)
                            .filter(step -> step.call() == null)
                            .orElseThrow(Unsure::new)
                            .sql())
                    .tree();
        }
        require(Syntax.is(select, "SELECT_NODE"));
        return Optional.of(select);
    }

    /** The first of that name, which is the one that keeps it. */
    private Optional<JsonObject> item(JsonObject select, String name) {
        Map<String, Optional<JsonObject>> known = items.computeIfAbsent(select, unused -> new HashMap<>());
        Optional<JsonObject> item = known.get(name);
        if (item == null) {
            item = Syntax.list(select, "select_list").stream()
                    .flatMap(each -> giving(each, select, name).stream())
                    .findFirst();
            known.put(name, item);
        }
        return item;
    }

    private Optional<JsonObject> giving(JsonObject item, JsonObject select, String name) {
        if (!Syntax.isClass(item, "STAR")) {
            require(Syntax.own(item).stream()
                    .noneMatch(node -> Syntax.isClass(node, "STAR")
                            || Syntax.function(node).equals("unnest")));
            String own = item.has("alias")
                    ? Syntax.name(item, "alias")
                    : Iterables.getLast(Syntax.names(item, "column_names"), "");
            return name.equals(own) ? Optional.of(item) : Optional.empty();
        }
        require(!Syntax.flag(item, "columns")
                && Stream.of("replace_list", "rename_list", "qualified_exclude_list", "expr")
                        .noneMatch(item::has));
        String of = Syntax.name(item, "relation_name");
        List<JsonObject> tables = Selects.tables(Syntax.child(select, "from_table")).stream()
                .filter(table -> of.isEmpty() || Syntax.alias(table).equals(of))
                .toList();
        require(!tables.isEmpty());
        return Syntax.names(item, "exclude_list").contains(name)
                        || tables.stream().noneMatch(table -> has(table, name))
                ? Optional.empty()
                : Optional.of(of.isEmpty() ? Syntax.column(name) : Syntax.column(of, name));
    }

    private static List<Equivalence.Wrapper<JsonObject>> identities(List<JsonObject> nodes) {
        return nodes.stream().map(Equivalence.identity()::wrap).toList();
    }

    private static <T> List<T> before(T first, List<T> rest) {
        return Stream.concat(Stream.of(first), rest.stream()).toList();
    }

    private static void require(boolean sure) {
        if (!sure) {
            throw new Unsure();
        }
    }
}
