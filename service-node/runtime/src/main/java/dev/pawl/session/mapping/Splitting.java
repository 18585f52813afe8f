package dev.pawl.session.mapping;

import com.google.gson.JsonObject;
import dev.pawl.definition.Session;
import dev.pawl.spi.Sql;
import java.util.ArrayList;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** Tells whether a mapping gives the same, when it is run on each part of one source, as when it is run on all. */
final class Splitting {
    private static final Set<String> JOINABLE = Set.of("min", "max", "sum", "count", "count_star");

    private final SessionSql sql;
    private final String source;
    private final Map<JsonObject, JsonObject> commonTables = new IdentityHashMap<>();

    Splitting(SessionSql sql, String source) {
        this.sql = sql;
        this.source = Syntax.fold(source);
        sql.all().forEach(query -> commonTables.putAll(Syntax.commonTables(query.tree())));
    }

    /** Empty only where it is certain. */
    Optional<String> obstacle() {
        Session session = sql.session;
        List<Optional<String>> found = new ArrayList<>();
        sql.uses().forEach(query -> found.add(unrepeatable(query).map(why -> "the SQL at " + query.place() + why)));
        if (found.stream().allMatch(Optional::isEmpty)) {
            session.checks().stream()
                    .filter(check -> reads(check.sql()))
                    .forEach(check -> found.add(Optional.of("check " + check.name() + " reads " + source)));
            sql.targets()
                    .forEach(target -> found.add(
                            ofQuery(tree(target), false).map(why -> "the target at " + target.place() + why)));
            session.rejects()
                    .forEach(query ->
                            found.add(ofQuery(tree(query.sql()), true).map(why -> "rejects " + query.name() + why)));
            session.set().forEach(query -> found.add(ofSet(tree(query.sql())).map(why -> "set " + query.name() + why)));
        }
        return found.stream().flatMap(Optional::stream).findFirst();
    }

    /** Each part would have its own idea of these. */
    private Optional<String> unrepeatable(Sql query) {
        if (sql.of(query).opaque) {
            return Optional.of(" finds its tables or columns as it runs");
        }
        for (JsonObject node : Syntax.all(tree(query))) {
            if (node.has("sample")) {
                return Optional.of(" takes a sample");
            }
            if (sql.grammar.isUnsteady(node)) {
                return Optional.of(" asks for the time or for a random value");
            }
        }
        return Optional.empty();
    }

    private Optional<String> ofSet(JsonObject query) {
        List<JsonObject> items = Syntax.list(query, "select_list");
        if (items.size() != 1
                || !Syntax.isClass(items.get(0), "FUNCTION")
                || !JOINABLE.contains(Syntax.function(items.get(0)))
                || Syntax.flag(items.get(0), "distinct")
                || Syntax.arguments(items.get(0)).size() > 1) {
            return Optional.of(" is not a plain min, max, sum or count");
        }
        JsonObject rows = Syntax.with(query, "select_list", Syntax.array(Syntax.children(items.get(0))));
        return ofQuery(rows, false);
    }

    /** @param alone no other table may drive a join, since it could be that one's rows which are rejected */
    private Optional<String> ofQuery(JsonObject query, boolean alone) {
        if (!reads(query)) {
            return Optional.of(" does not read " + source);
        }
        if (!Syntax.is(query, "SELECT_NODE")) {
            return Optional.of(" has a UNION, INTERSECT or EXCEPT");
        }
        Optional<String> gathering = Selects.merging(sql.grammar, query)
                .or(() -> Syntax.list(query, "modifiers").stream()
                        .map(each -> Syntax.is(each, "ORDER_MODIFIER") ? "ORDER BY" : "LIMIT")
                        .findFirst())
                .or(() -> Syntax.own(query).stream()
                        .filter(node -> Syntax.isClass(node, "WINDOW"))
                        .map(node -> "a window")
                        .findFirst());
        if (gathering.isPresent()) {
            return gathering.map(what -> " has " + what);
        }
        if (Syntax.own(query).stream().anyMatch(node -> Syntax.isClass(node, "SUBQUERY") && mayGather(node))) {
            return Optional.of(" has a subquery that reads " + source + " or may aggregate it");
        }
        JsonObject from = Syntax.child(query, "from_table");
        List<JsonObject> split =
                Selects.tables(from).stream().filter(this::reads).toList();
        List<JsonObject> driving = Selects.driving(from);
        if (split.size() != 1) {
            return Optional.of(" reads " + source + " more than once");
        }
        if (driving.stream().noneMatch(table -> table == split.get(0)) || (alone && driving.size() > 1)) {
            return Optional.of(" has a join that " + source + " does not drive");
        }
        return ofTable(split.get(0), alone);
    }

    private Optional<String> ofTable(JsonObject table, boolean alone) {
        JsonObject definition = commonTables.get(table);
        if (definition != null) {
            return ofQuery(Syntax.child(definition, "query_node"), alone);
        }
        if (Syntax.is(table, "SUBQUERY")) {
            return ofQuery(Syntax.child(table, "subquery", "node"), alone);
        }
        if (!Syntax.is(table, "BASE_TABLE")) {
            return Optional.of(" reads " + source + " in a PIVOT or a table function");
        }
        return sql.step(Syntax.name(table, "table_name"))
                .flatMap(step ->
                        ofQuery(tree(step.sql()), alone).map(why -> " reads step " + step.name() + ", which" + why));
    }

    /** An aggregate in a subquery is the outer query's if its columns are, which only qualified names rule out. */
    private boolean mayGather(JsonObject subquery) {
        List<String> aliases = Syntax.all(subquery).stream()
                .filter(node -> Syntax.is(node, "BASE_TABLE"))
                .map(Syntax::alias)
                .toList();
        return reads(subquery)
                || Syntax.all(Syntax.child(subquery, "subquery")).stream()
                        .filter(sql.grammar::isAggregate)
                        .flatMap(call -> Syntax.all(call).stream())
                        .map(node -> Syntax.names(node, "column_names"))
                        .anyMatch(path -> !path.isEmpty() && (path.size() == 1 || !aliases.contains(path.get(0))));
    }

    private boolean reads(Sql query) {
        return sql.reached(List.of(query)).contains(source);
    }

    private boolean reads(JsonObject node) {
        return named(node, Collections.newSetFromMap(new IdentityHashMap<>()))
                .anyMatch(relation -> relation.equals(source)
                        || sql.step(relation).filter(step -> reads(step.sql())).isPresent());
    }

    private Stream<String> named(JsonObject node, Set<JsonObject> seen) {
        return Syntax.all(node).stream()
                .filter(each -> Syntax.is(each, "BASE_TABLE"))
                .flatMap(table -> {
                    JsonObject definition = commonTables.get(table);
                    if (definition == null) {
                        return Stream.of(Syntax.name(table, "table_name"));
                    }
                    return seen.add(definition) ? named(definition, seen) : Stream.empty();
                });
    }

    private JsonObject tree(Sql query) {
        return sql.of(query).tree();
    }
}
