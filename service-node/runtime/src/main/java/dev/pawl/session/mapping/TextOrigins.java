package dev.pawl.session.mapping;

import com.google.gson.JsonObject;
import dev.pawl.spi.rows.DataType;
import dev.pawl.spi.rows.Field;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Follows text from the sources through queries, since it stays spelled as in its own file. Where it cannot tell, it
 * names more sources. A constant has no origin.
 */
final class TextOrigins {
    /** The origin of typed values, and of text that the SQL has made or respelled. */
    static final String SQL = "";

    /** They give their first argument's text, spelled as it was. */
    private static final Set<String> PASS_FIRST = Syntax.words("""
            trim ltrim rtrim upper lower ucase lcase nullif min max first last any_value arbitrary mode arg_min arg_max
            argmin argmax min_by max_by arg_min_null arg_max_null first_value last_value nth_value unnest list
            array_agg list_extract array_extract""");

    private static final Set<String> PASS_ALL = Set.of("ifnull", "greatest", "least", "list_value");
    private static final Set<String> MAKE_ANEW = Set.of("strptime", "try_strptime", "strftime", "count", "length");

    private static final Set<String> MAKE_LISTS = Syntax.words("list array_agg list_value");

    record Named(String name, Set<String> origins) {}

    /** @param others the origins of further columns, whose names and number are not known; null if there are none */
    private record Columns(List<Named> columns, @Nullable Set<String> others) {
        static Columns unknown(Set<String> origins) {
            return new Columns(List.of(), origins);
        }

        Set<String> all() {
            return union(Stream.concat(columns.stream().map(Named::origins), Stream.ofNullable(others)));
        }

        Optional<Set<String>> find(String name) {
            List<Set<String>> found = Stream.concat(
                            columns.stream()
                                    .filter(column -> column.name().equals(name))
                                    .map(Named::origins),
                            Stream.ofNullable(others))
                    .toList();
            return found.isEmpty() ? Optional.empty() : Optional.of(union(found.stream()));
        }

        Columns and(Columns more) {
            return new Columns(
                    Stream.concat(columns.stream(), more.columns.stream()).toList(),
                    others == null
                            ? more.others
                            : more.others == null ? others : union(Stream.of(others, more.others)));
        }

        Columns renamed(List<String> names) {
            return others != null && !names.isEmpty()
                    ? unknown(all())
                    : new Columns(
                            IntStream.range(0, columns.size())
                                    .mapToObj(at -> at < names.size()
                                            ? new Named(
                                                    names.get(at),
                                                    columns.get(at).origins())
                                            : columns.get(at))
                                    .toList(),
                            others);
        }
    }

    /** What the expressions of one SELECT can name. */
    private static final class Visible {
        final @Nullable Visible outer;
        final Map<String, Columns> tables = new HashMap<>();
        Columns from = NOTHING;
        Columns selected = NOTHING;

        Visible(@Nullable Visible outer) {
            this.outer = outer;
        }

        Set<String> all() {
            return union(Stream.concat(
                    tables.values().stream().map(Columns::all),
                    Stream.of(from.all(), outer == null ? Set.<String>of() : outer.all())));
        }

        Optional<Set<String>> find(List<String> path) {
            Columns table = path.size() > 1 ? tables.get(path.get(0)) : null;
            return (table != null ? table.find(path.get(1)) : from.find(path.get(0)))
                    .or(() -> selected.find(path.get(0)))
                    .or(() -> outer == null ? Optional.empty() : outer.find(path));
        }
    }

    private static final Columns NOTHING = new Columns(List.of(), null);

    private final Map<String, Columns> relations = new HashMap<>();
    private final Map<JsonObject, Set<String>> expressions = new IdentityHashMap<>();
    private final Map<JsonObject, Columns> definitions = new IdentityHashMap<>();
    private final Map<JsonObject, Columns> tables = new IdentityHashMap<>();
    private final Map<JsonObject, Collection<String>> sharedColumns = new IdentityHashMap<>();
    private final Map<JsonObject, Columns> queries = new IdentityHashMap<>();
    private final Set<JsonObject> aliases = Collections.newSetFromMap(new IdentityHashMap<>());
    private final Map<String, String> spellings = new HashMap<>();
    private final boolean ofPadding;
    private Map<JsonObject, JsonObject> commonTables = Map.of();

    /** @param ofPadding it follows {@linkplain Padding padding}, and not spelling */
    TextOrigins(boolean ofPadding) {
        this.ofPadding = ofPadding;
    }

    /** @param origin of each column that is text */
    void source(String name, List<Field> fields, Function<DataType, String> origin) {
        define(
                name,
                Field.names(fields),
                fields.stream()
                        .map(field ->
                                Set.of(field.type().kind() == DataType.Kind.TEXT ? origin.apply(field.type()) : SQL))
                        .toList());
    }

    void define(String relation, List<String> columns, List<Set<String>> origins) {
        columns.forEach(column -> spellings.put(Syntax.fold(column), column));
        relations.put(
                Syntax.fold(relation),
                new Columns(
                        IntStream.range(0, columns.size())
                                .mapToObj(at -> new Named(Syntax.fold(columns.get(at)), origins.get(at)))
                                .toList(),
                        null));
    }

    /** For each of the query's columns, which are so many. */
    List<Set<String>> ofColumns(JsonObject query, int count) {
        Columns shape = follow(query);
        return shape.others() == null && shape.columns().size() == count
                ? shape.columns().stream().map(Named::origins).toList()
                : Collections.nCopies(count, shape.all());
    }

    /** For each expression in the query, by the identity of its node. */
    Map<JsonObject, Set<String>> ofExpressions(JsonObject query) {
        follow(query);
        return new IdentityHashMap<>(expressions);
    }

    /** Whether a name in the last query is that of an item of its SELECT, and of no table's column. */
    boolean namesAlias(JsonObject node) {
        return aliases.contains(node);
    }

    /** The columns of a query or a star in the last one; none if they are not all known. */
    List<Named> columnsOf(JsonObject query) {
        Columns shape = queries.getOrDefault(query, NOTHING);
        return shape.others() == null ? shape.columns() : List.of();
    }

    /** A column's name in the letter case that a source, a step or a query gave it. */
    String spelling(String column) {
        return spellings.getOrDefault(column, column);
    }

    /** The columns that a join of the last query matches by name. */
    Collection<String> sharedBy(JsonObject join) {
        return sharedColumns.getOrDefault(join, List.of());
    }

    /** The first table in a side of one of its joins that is known to have the column. */
    Optional<JsonObject> tableWith(String column, JsonObject side) {
        return Syntax.is(side, "JOIN")
                ? tableWith(column, Syntax.child(side, "left")).or(() -> tableWith(column, Syntax.child(side, "right")))
                : tables.getOrDefault(side, NOTHING).columns().stream()
                        .filter(each -> each.name().equals(column))
                        .findFirst()
                        .map(found -> side);
    }

    Set<String> of(JsonObject table, String column) {
        return tables.getOrDefault(table, NOTHING).find(column).orElse(Set.of());
    }

    private Columns follow(JsonObject query) {
        tables.clear();
        queries.clear();
        aliases.clear();
        sharedColumns.clear();
        expressions.clear();
        definitions.clear();
        commonTables = Syntax.commonTables(query);
        return query(query, null);
    }

    private Columns query(JsonObject node, @Nullable Visible outer) {
        Columns shape = shape(node, outer);
        queries.put(node, shape);
        return shape;
    }

    private Columns shape(JsonObject node, @Nullable Visible outer) {
        for (JsonObject entry : Syntax.list(Syntax.child(node, "cte_map"), "map")) {
            JsonObject definition = Syntax.child(entry, "value");
            JsonObject body = Syntax.child(definition, "query_node");
            definitions.put(definition, Columns.unknown(named(body)));
            definitions.put(definition, query(body, outer).renamed(Syntax.names(definition, "aliases")));
        }
        if (Syntax.is(node, "SELECT_NODE")) {
            return select(node, new Visible(outer));
        }
        List<JsonObject> parts = node.has("left")
                ? List.of(Syntax.child(node, "left"), Syntax.child(node, "right"))
                : Syntax.list(node, "children");
        return parts.stream()
                .map(part -> query(part, outer))
                .reduce((a, b) -> stacked(a, b, Syntax.text(node, "setop_type").equals("UNION_BY_NAME")))
                .orElseGet(() -> Columns.unknown(everything()));
    }

    private static Columns stacked(Columns top, Columns bottom, boolean byName) {
        Columns both = top.and(bottom);
        if (both.others() != null
                || (!byName && top.columns().size() != bottom.columns().size())) {
            return Columns.unknown(both.all());
        }
        Stream<Named> columns = byName
                ? both.columns().stream()
                        .map(Named::name)
                        .distinct()
                        .map(name -> new Named(name, both.find(name).orElseThrow()))
                : IntStream.range(0, top.columns().size())
                        .mapToObj(at -> new Named(
                                top.columns().get(at).name(),
                                union(Stream.of(top, bottom)
                                        .map(shape -> shape.columns().get(at).origins()))));
        return new Columns(columns.toList(), null);
    }

    private Columns select(JsonObject node, Visible scope) {
        scope.from = table(Syntax.child(node, "from_table"), scope);
        for (JsonObject item : Syntax.list(node, "select_list")) {
            scope.selected = scope.selected.and(item(item, scope));
        }
        node.asMap().forEach((key, clause) -> {
            if (!Set.of("from_table", "select_list", "cte_map").contains(key)) {
                expression(Syntax.holding("clause", clause), scope);
            }
        });
        return scope.selected;
    }

    private Columns item(JsonObject item, Visible scope) {
        if (Syntax.isClass(item, "STAR") && !item.has("expr")) {
            Columns all = star(item, scope);
            queries.put(item, all);
            return all;
        }
        Set<String> origins = expression(item, scope);
        if (Syntax.own(item).stream().anyMatch(part -> Syntax.isClass(part, "STAR"))) {
            return Columns.unknown(origins);
        }
        List<String> path = Syntax.names(item, "column_names");
        String name = item.has("alias") || path.isEmpty() ? Syntax.name(item, "alias") : path.get(path.size() - 1);
        if (item.has("alias")) {
            spellings.put(name, Syntax.text(item, "alias"));
        }
        return new Columns(List.of(new Named(name, origins)), null);
    }

    private Columns star(JsonObject star, Visible scope) {
        Columns all = star.has("relation_name")
                ? scope.tables.getOrDefault(Syntax.name(star, "relation_name"), Columns.unknown(scope.all()))
                : scope.from;
        Map<String, Set<String>> replaced = new HashMap<>();
        Syntax.list(star, "replace_list")
                .forEach(entry -> replaced.put(Syntax.name(entry, "key"), expression(entry, scope)));
        if (all.others() != null || star.has("qualified_exclude_list") || star.has("alias")) {
            return Columns.unknown(union(Stream.concat(Stream.of(all.all()), replaced.values().stream())));
        }
        Map<String, String> renamed = new HashMap<>();
        Syntax.list(star, "rename_list")
                .forEach(entry ->
                        renamed.put(Syntax.name(Syntax.child(entry, "key"), "column"), Syntax.name(entry, "value")));
        List<String> excluded = Syntax.names(star, "exclude_list");
        return new Columns(
                all.columns().stream()
                        .filter(column -> !excluded.contains(column.name()))
                        .map(column -> new Named(
                                renamed.getOrDefault(column.name(), column.name()),
                                replaced.getOrDefault(column.name(), column.origins())))
                        .toList(),
                null);
    }

    private Columns table(JsonObject table, Visible scope) {
        Columns shape = switch (Syntax.text(table, "type")) {
            case "EMPTY" -> NOTHING;
            case "JOIN" -> join(table, scope);
            case "SUBQUERY" -> query(Syntax.child(table, "subquery", "node"), scope);
            case "BASE_TABLE" -> {
                JsonObject definition = commonTables.get(table);
                Columns known = definition != null
                        ? definitions.get(definition)
                        : relations.get(Relations.written(Syntax.name(table, "table_name")));
                yield known != null ? known : Columns.unknown(everything());
            }
            case "PIVOT" -> pivot(table, new Visible(scope));
            default ->
                Columns.unknown(
                        Syntax.function(Syntax.child(table, "function")).startsWith("query")
                                ? everything()
                                : expression(table, scope));
        };
        Columns renamed = shape.renamed(Syntax.names(table, "column_name_alias"));
        tables.put(table, renamed);
        scope.tables.merge(Syntax.alias(table), renamed, Columns::and);
        return renamed;
    }

    private Columns pivot(JsonObject pivot, Visible own) {
        own.from = table(Syntax.child(pivot, "source"), own);
        Syntax.list(pivot, "pivots").forEach(each -> expression(each, own));
        return Columns.unknown(own.from.all());
    }

    private Columns join(JsonObject join, Visible scope) {
        Columns before = scope.from;
        Columns left = table(Syntax.child(join, "left"), scope);
        scope.from = before.and(left);
        Columns right = table(Syntax.child(join, "right"), scope);
        scope.from = scope.from.and(right);
        expression(Syntax.child(join, "condition"), scope);
        scope.from = before;
        Collection<String> shared = Syntax.text(join, "ref_type").equals("NATURAL")
                ? left.columns().stream().map(Named::name).toList()
                : Syntax.names(join, "using_columns");
        sharedColumns.put(join, shared);
        String kind = Syntax.text(join, "join_type");
        if (kind.equals("SEMI") || kind.equals("ANTI")) {
            return left;
        }
        Columns both = left.and(right);
        List<Named> columns = new ArrayList<>();
        left.columns()
                .forEach(column -> columns.add(
                        shared.contains(column.name()) && !kind.equals("INNER") && !kind.equals("LEFT")
                                ? new Named(
                                        column.name(), both.find(column.name()).orElseThrow())
                                : column));
        right.columns().stream()
                .filter(column -> !shared.contains(column.name()))
                .forEach(columns::add);
        return new Columns(columns, both.others());
    }

    private Set<String> expression(JsonObject node, Visible scope) {
        Set<String> origins = compute(node, scope);
        expressions.put(node, origins);
        return origins;
    }

    private Set<String> compute(JsonObject node, Visible scope) {
        if (Syntax.text(node, "type").endsWith("_NODE")) {
            return query(node, scope).all();
        }
        Set<String> inner = union(Syntax.children(node).stream().map(child -> expression(child, scope)));
        return switch (Syntax.text(node, "class")) {
            case "", "COLLATE", "LAMBDA" -> inner;
            case "CONSTANT" ->
                ofPadding && Syntax.text(Syntax.child(node, "literal"), "kind").equals("STRING")
                        ? Set.of(Padding.NONE)
                        : inner;
            case "COLUMN_REF" -> column(node, scope);
            case "STAR", "POSITIONAL_REFERENCE" -> union(Stream.of(inner, scope.all()));
            case "CAST" ->
                DataType.parse(Syntax.text(Syntax.child(node, "type_expr"), "type_name"))
                                .filter(type -> type.kind() != DataType.Kind.TEXT)
                                .isPresent()
                        ? Set.of(SQL)
                        : of(List.of(Syntax.child(node, "child")));
            case "CASE" ->
                of(Stream.concat(
                                Syntax.list(node, "case_checks").stream()
                                        .map(check -> Syntax.child(check, "then_expr")),
                                Stream.of(Syntax.child(node, "else_expr")))
                        .toList());
            case "SUBQUERY" -> Syntax.text(node, "subquery_type").equals("SCALAR") ? inner : Set.of(SQL);
            case "OPERATOR" ->
                Syntax.is(node, "OPERATOR_COALESCE") || Syntax.is(node, "OPERATOR_TRY") ? inner : made(inner);
            case "FUNCTION", "WINDOW" -> call(node, scope);
            default -> Set.of(SQL);
        };
    }

    private Set<String> column(JsonObject node, Visible scope) {
        List<String> path = Syntax.names(node, "column_names");
        if (path.size() == 1
                && scope.from.find(path.get(0)).isEmpty()
                && scope.selected.find(path.get(0)).isPresent()) {
            aliases.add(node);
        }
        return scope.find(path).orElseGet(() -> made(scope.all()));
    }

    private Set<String> call(JsonObject node, Visible scope) {
        String function = Syntax.function(node);
        List<Set<String>> given = new ArrayList<>();
        List<String> path = Syntax.names(Syntax.child(node, "qualified_name"), "path");
        if (path.size() > 1) {
            scope.find(path.subList(0, path.size() - 1)).ifPresent(given::add);
        }
        Syntax.arguments(node).forEach(argument -> given.add(of(List.of(argument))));
        if (given.isEmpty() || MAKE_ANEW.contains(function)) {
            return Set.of(SQL);
        }
        if (ofPadding && Set.of("trim", "rtrim").contains(function) && given.size() == 1) {
            return Set.of(Padding.NONE);
        }
        if (ofPadding && MAKE_LISTS.contains(function)) {
            return made(union(given.stream()));
        }
        if (function.equals("lag") || function.equals("lead")) {
            return union(Stream.concat(Stream.of(given.get(0)), given.stream().skip(2)));
        }
        if (PASS_FIRST.contains(function)) {
            return given.get(0);
        }
        Set<String> all = union(given.stream().skip(function.equals("if") ? 1 : 0));
        return PASS_ALL.contains(function) || function.equals("if") ? all : made(all);
    }

    private Set<String> of(List<JsonObject> nodes) {
        return union(nodes.stream().map(node -> expressions.getOrDefault(node, Set.of())));
    }

    /** Of all the sources and steps that a query names. */
    private Set<String> named(JsonObject query) {
        return union(Syntax.all(query).stream()
                .filter(node -> Syntax.is(node, "BASE_TABLE"))
                .map(node -> commonTables.containsKey(node)
                        ? definitions.getOrDefault(commonTables.get(node), NOTHING)
                        : relations.getOrDefault(Syntax.name(node, "table_name"), NOTHING))
                .map(Columns::all));
    }

    private Set<String> everything() {
        return union(relations.values().stream().map(Columns::all));
    }

    private Set<String> made(Set<String> origins) {
        return Stream.concat(origins.stream().map(origin -> ofPadding ? Padding.made(origin) : origin), Stream.of(SQL))
                .collect(Collectors.toCollection(TreeSet::new));
    }

    private static Set<String> union(Stream<Set<String>> sets) {
        return sets.flatMap(Set::stream).collect(Collectors.toCollection(TreeSet::new));
    }
}
