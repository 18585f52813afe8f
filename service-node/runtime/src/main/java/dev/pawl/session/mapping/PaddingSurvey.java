package dev.pawl.session.mapping;

import com.google.gson.JsonObject;
import dev.pawl.spi.format.SqlEngine;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Rewrites one query so that blanks at the end do not count where a {@code char(n)} column meets other text, as they do
 * not in its database. To DuckDB every character counts, so that 'AB  ' is not 'AB'.
 *
 * <p>A value keeps its blanks wherever it can, since earlier loads have stored keys and hashes of it. It loses them
 * only where the query makes one value of several.
 */
final class PaddingSurvey {
    /** They look for their second argument in their first. */
    private static final Set<String> LIST_SEARCHES = Syntax.words("""
        contains list_contains list_has array_contains array_has list_position list_indexof array_position
        array_indexof""");

    /** They take equal values of their argument for one, as DISTINCT does. */
    private static final Set<String> COUNT_EQUALS =
            Syntax.words("mode histogram entropy approx_count_distinct approx_top_k");

    private static final String STRIPPED_LIST = """
        CASE WHEN typeof($1) <> 'VARCHAR[]' THEN $1
        ELSE cast_to_type(list_transform(CAST($1 AS VARCHAR[]), lambda pawl_text: rtrim(pawl_text, ' ')), $1) END""";

    private final Grammar grammar;
    private final TextOrigins origins;
    private final JsonObject written;
    private final JsonObject query;
    private final QueryChanges changes;
    private final Map<JsonObject, Set<String>> expressions;

    /** One of the values that meet: an expression, or a column of a table or of a query. */
    private record Operand(Padding padding, Runnable strip) {}

    PaddingSurvey(Grammar grammar, TextOrigins origins, JsonObject written) {
        this.grammar = grammar;
        this.origins = origins;
        this.written = written;
        query = written.deepCopy();
        changes = new QueryChanges(grammar);
        expressions = origins.ofExpressions(query);
    }

    JsonObject rewritten() {
        Syntax.all(query).forEach(this::survey);
        return changes.isEmpty() ? written : changes.applyTo(query);
    }

    private void survey(JsonObject node) {
        List<JsonObject> arguments = Syntax.arguments(node);
        Stream.of(
                        Syntax.list(node, "partitions"),
                        Syntax.flag(node, "distinct") || COUNT_EQUALS.contains(Syntax.function(node))
                                ? arguments
                                : List.<JsonObject>of(),
                        sortKeys(node))
                .flatMap(List::stream)
                .flatMap(key -> values(key).stream())
                .filter(key -> key.padding().isUneven())
                .forEach(key -> key.strip().run());
        Syntax.list(node, "pivot_expressions").stream()
                .filter(key -> padding(key).isPossible())
                .forEach(this::strip);
        if (Syntax.isComparison(node)) {
            compare(Syntax.children(node).stream().map(this::values).toList());
        } else if (Syntax.text(node, "subquery_type").equals("ANY")) {
            compare(List.of(values(Syntax.child(node, "child")), columns(Syntax.child(node, "subquery", "node"))));
        } else if (arguments.size() == 2
                && arguments.stream().anyMatch(each -> padding(each).isPossible())) {
            surveyCall(node, arguments.get(0), arguments.get(1));
        } else if (Syntax.is(node, "SET_OPERATION_NODE")) {
            surveyStack(node);
        } else if (Syntax.is(node, "SELECT_NODE")) {
            surveyGroups(node);
        } else if (Syntax.is(node, "JOIN")) {
            for (String column : origins.sharedBy(node)) {
                merge(Stream.of("left", "right")
                        .flatMap(side -> origins.tableWith(column, Syntax.child(node, side)).stream())
                        .map(table -> shared(table, column))
                        .toList());
            }
        }
    }

    /** Inside an expression, a name that is both an item's and a column's would come to mean the column. */
    private List<JsonObject> sortKeys(JsonObject node) {
        Set<List<String>> aliases = Syntax.list(node, "select_list").stream()
                .map(item -> List.of(Syntax.name(item, "alias")))
                .collect(Collectors.toSet());
        Stream<JsonObject> own = Syntax.is(node, "ORDER_MODIFIER") ? Stream.of() : Stream.of(node);
        return Stream.of(own, Syntax.list(node, "modifiers").stream(), Stream.of(Syntax.child(node, "order_bys")))
                .flatMap(holders -> holders)
                .flatMap(holder -> Syntax.list(holder, "orders").stream())
                .map(order -> Syntax.child(order, "expression"))
                .filter(key -> !Syntax.isClass(key, "STAR")
                        && (origins.namesAlias(key) || !aliases.contains(Syntax.names(key, "column_names"))))
                .toList();
    }

    private void surveyCall(JsonObject call, JsonObject first, JsonObject second) {
        if (LIST_SEARCHES.contains(Syntax.function(call)) && !Syntax.isClass(first, "CONSTANT")) {
            changes.add(first, rendered -> grammar.expression(STRIPPED_LIST, rendered));
        }
        if (LIST_SEARCHES.contains(Syntax.function(call))
                && (padding(second).isPossible() || !Syntax.function(call).equals("contains"))) {
            strip(second);
        } else if (Syntax.function(call).equals("nullif")) {
            // Its first argument is also its result, which keeps its blanks.
            String sql = "CASE WHEN %s = %s THEN NULL ELSE $1 END"
                    .formatted(
                            padding(first).stripped(),
                            padding(second).stripped().replace("$1", "$2"));
            changes.add(
                    call,
                    rendered -> Syntax.aliased(
                            grammar.expression(sql, Syntax.arguments(rendered).toArray(JsonObject[]::new)),
                            Syntax.text(call, "alias")));
        }
    }

    private void surveyStack(JsonObject node) {
        boolean byName = Syntax.text(node, "setop_type").equals("UNION_BY_NAME");
        boolean isUnion = Syntax.text(node, "setop_type").startsWith("UNION");
        Map<Object, List<Operand>> stacks = new LinkedHashMap<>();
        for (JsonObject part :
                isUnion && Syntax.flag(node, "setop_all") ? List.<JsonObject>of() : Syntax.list(node, "children")) {
            List<Operand> columns = columns(part);
            for (int at = 0; at < columns.size(); at++) {
                Object key = byName ? origins.columnsOf(part).get(at).name() : at;
                stacks.computeIfAbsent(key, unused -> new ArrayList<>()).add(columns.get(at));
            }
        }
        // A UNION of made texts is most likely one of a file's lines.
        stacks.values().stream()
                .filter(stack -> !isUnion || paddingOf(stack).isOfColumn())
                .forEach(this::merge);
    }

    /** What is grouped by must be spelled alike wherever the SELECT repeats it. */
    private void surveyGroups(JsonObject select) {
        List<JsonObject> keys = groupKeys(select)
                .filter(key -> padding(key).isUneven() || Syntax.isClass(key, "STAR"))
                .toList();
        if (keys.isEmpty()) {
            return;
        }
        Set<JsonObject> shapes = keys.stream().map(Syntax::shape).collect(Collectors.toSet());
        JsonObject clauses = Syntax.withChildren(select, child -> child);
        List.of("from_table", "where_clause", "cte_map").forEach(clauses::remove);
        for (JsonObject part : Syntax.own(clauses)) {
            if (Syntax.isClass(part, "STAR")) {
                stripUneven(part);
            } else if (!origins.namesAlias(part) && shapes.contains(Syntax.shape(part))) {
                strip(part);
            }
        }
    }

    private Stream<JsonObject> groupKeys(JsonObject select) {
        List<JsonObject> items = Syntax.list(select, "select_list");
        List<JsonObject> keys = new ArrayList<>(Syntax.list(select, "group_expressions"));
        for (JsonObject modifier : Syntax.list(select, "modifiers")) {
            if (Syntax.is(modifier, "DISTINCT_MODIFIER")) {
                keys.addAll(modifier.has("distinct_on_targets") ? Syntax.list(modifier, "distinct_on_targets") : items);
            }
        }
        if (Syntax.text(select, "aggregate_handling").equals("FORCE_AGGREGATES")) {
            items.stream()
                    .filter(item -> Syntax.own(item).stream().noneMatch(grammar::isAggregate))
                    .forEach(keys::add);
        }
        return keys.stream()
                .map(key -> IntStream.range(0, items.size())
                        .filter(at -> origins.namesAlias(key)
                                ? Syntax.names(key, "column_names").contains(Syntax.name(items.get(at), "alias"))
                                : OperatorChain.numeral(key).equals(Integer.toString(at + 1)))
                        .mapToObj(items::get)
                        .findFirst()
                        .orElse(key));
    }

    private void stripUneven(JsonObject star) {
        for (TextOrigins.Named column : origins.columnsOf(star)) {
            Padding padding = new Padding(column.origins());
            if (padding.isUneven()) {
                changes.add(star, rendered -> {
                    List<JsonObject> entries = new ArrayList<>(Syntax.list(rendered, "replace_list"));
                    JsonObject value = star.has("relation_name")
                            ? Syntax.column(Syntax.text(star, "relation_name"), column.name())
                            : Syntax.column(column.name());
                    Optional<JsonObject> given = entries.stream()
                            .filter(each -> Syntax.name(each, "key").equals(column.name()))
                            .findFirst();
                    given.ifPresent(entries::remove);
                    JsonObject entry = Syntax.holding(
                            "value",
                            grammar.expression(
                                    padding.stripped(),
                                    given.map(each -> Syntax.child(each, "value"))
                                            .orElse(value)));
                    entry.addProperty("key", origins.spelling(column.name()));
                    entries.add(entry);
                    return Syntax.with(rendered, "replace_list", Syntax.array(entries));
                });
            }
        }
    }

    /** @param rows of which the first values meet each other, and the second, and so on */
    private void compare(List<List<Operand>> rows) {
        IntStream.range(0, rows.stream().mapToInt(List::size).max().orElse(0))
                .mapToObj(at -> rows.stream()
                        .flatMap(row -> row.stream().skip(at).limit(1))
                        .toList())
                .filter(operands -> paddingOf(operands).isUneven()
                        || (paddingOf(operands).isPossible()
                                && !paddingOf(operands).isOfColumn()))
                .forEach(operands -> operands.forEach(operand -> operand.strip().run()));
    }

    /** For values of which the query makes one. */
    private void merge(List<Operand> operands) {
        Padding all = paddingOf(operands);
        if (all.isUneven()
                || (all.isPossible()
                        && operands.stream().anyMatch(each -> !each.padding().equals(all)))) {
            operands.forEach(operand -> operand.strip().run());
        }
    }

    private List<Operand> values(JsonObject expression) {
        return (Syntax.function(expression).equals("row") ? Syntax.arguments(expression) : List.of(expression))
                .stream()
                        .map(value -> new Operand(padding(value), () -> strip(value)))
                        .toList();
    }

    /** A constant stays one, since DuckDB gives only constants the type of what they meet. */
    private void strip(JsonObject value) {
        String text = Syntax.text(Syntax.child(value, "literal"), "text");
        boolean constant = Syntax.isClass(value, "CONSTANT");
        if (!constant || text.endsWith(" ")) {
            String sql = constant
                    ? SqlEngine.literal(text.replaceFirst(" +\\z", ""))
                    : padding(value).stripped();
            changes.add(
                    value, rendered -> Syntax.aliased(grammar.expression(sql, rendered), Syntax.text(value, "alias")));
        }
    }

    private List<Operand> columns(JsonObject part) {
        List<TextOrigins.Named> columns = origins.columnsOf(part);
        return IntStream.range(0, columns.size())
                .mapToObj(changed -> {
                    Padding padding = new Padding(columns.get(changed).origins());
                    String name = origins.spelling(columns.get(changed).name());
                    String item = padding.stripped() + (name.isEmpty() ? "" : " AS " + SqlEngine.quote(name));
                    return new Operand(
                            padding,
                            () -> changes.add(
                                    part,
                                    rendered -> grammar.selecting(
                                            IntStream.range(0, columns.size())
                                                    .mapToObj(at ->
                                                            (at == changed ? item : "$1").replace("$1", "#" + (at + 1)))
                                                    .collect(Collectors.joining(", ")),
                                            rendered)));
                })
                .toList();
    }

    /** A USING has no condition to change, and changing its columns would change them for the whole query. */
    private Operand shared(JsonObject table, String column) {
        String refusal = SqlEngine.literal(
                ("the join by the name %s compares a char(n) with other text, and a value has blanks at its end;"
                                + " write the join with ON, where they do not count, or set blanks-count: true")
                        .formatted(origins.spelling(column)));
        String sql = "CASE WHEN ends_with(CAST($1 AS VARCHAR), ' ') THEN error(" + refusal + ") ELSE $1 END";
        return new Operand(
                new Padding(origins.of(table, column)),
                () -> changes.replaceColumn(
                        table, origins.spelling(column), grammar.expression(sql, Syntax.column(column))));
    }

    private Padding padding(JsonObject expression) {
        return new Padding(expressions.getOrDefault(expression, Set.of()));
    }

    private static Padding paddingOf(List<Operand> operands) {
        return Padding.ofAll(operands.stream().map(Operand::padding));
    }
}
