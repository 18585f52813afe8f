package dev.pawl.session.mapping;

import com.google.gson.JsonObject;
import dev.pawl.session.mapping.ColumnTrace.Hop;
import dev.pawl.session.mapping.ColumnTrace.Traced;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.IntStream;

/**
 * Finds comparisons in a session's SQL that a source's row must pass to have any effect: those in a WHERE, and those
 * of a join that drops the row if it has no match. Nothing else may read the row on its way there.
 */
final class RowDemands {
    enum Kind {
        EQUAL,
        EQUAL_OR_NULL,
        AT_LEAST,
        AT_MOST;

        Kind mirrored() {
            return this == AT_LEAST ? AT_MOST : this == AT_MOST ? AT_LEAST : this;
        }
    }

    /** @param keys what the subject is compared with: constants, or one expression of another source's columns */
    record Demand(Traced subject, Kind kind, List<Traced> keys) {}

    private static final Map<String, Kind> KINDS = Map.of(
            "COMPARE_EQUAL",
            Kind.EQUAL,
            "COMPARE_NOT_DISTINCT_FROM",
            Kind.EQUAL_OR_NULL,
            "COMPARE_GREATERTHAN",
            Kind.AT_LEAST,
            "COMPARE_GREATERTHANOREQUALTO",
            Kind.AT_LEAST,
            "COMPARE_LESSTHAN",
            Kind.AT_MOST,
            "COMPARE_LESSTHANOREQUALTO",
            Kind.AT_MOST);

    private final ColumnTrace trace;
    private final List<Demand> found = new ArrayList<>();

    /** Where a comparison stands: its subject is of a table in the side, and its keys of any in the scope. */
    private record Site(JsonObject select, JsonObject join, JsonObject side, JsonObject scope) {}

    private RowDemands(ColumnTrace trace) {
        this.trace = trace;
    }

    static List<Demand> of(SessionSql sql, Map<String, List<String>> sources) {
        if (sql.all().stream().anyMatch(query -> query.opaque)) {
            return List.of();
        }
        RowDemands demands = new RowDemands(new ColumnTrace(sql, sources));
        sql.uses().stream()
                .flatMap(use -> Syntax.all(sql.of(use).tree()).stream())
                .filter(node -> Syntax.is(node, "SELECT_NODE") && !node.has("sample"))
                .forEach(demands::survey);
        return demands.found;
    }

    private void survey(JsonObject select) {
        JsonObject from = Syntax.child(select, "from_table");
        survey(Syntax.child(select, "where_clause"), new Site(select, new JsonObject(), from, from));
        for (JsonObject join : Syntax.own(from)) {
            String type = Syntax.text(join, "ref_type").equals("REGULAR") ? Syntax.text(join, "join_type") : "";
            JsonObject left = Syntax.child(join, "left");
            JsonObject right = Syntax.child(join, "right");
            if (Set.of("INNER", "LEFT", "SEMI", "ANTI").contains(type)) {
                surveyJoin(new Site(select, join, right, left));
            }
            if (Set.of("INNER", "RIGHT", "SEMI").contains(type)) {
                surveyJoin(new Site(select, join, left, right));
            }
        }
    }

    private void surveyJoin(Site site) {
        survey(Syntax.child(site.join(), "condition"), site);
        for (String column : Syntax.names(site.join(), "using_columns")) {
            note(Syntax.column(column), Kind.EQUAL, List.of(Syntax.column(column)), site);
        }
    }

    private void survey(JsonObject condition, Site site) {
        List<JsonObject> children = Syntax.list(condition, "children");
        Kind kind = KINDS.get(Syntax.text(condition, "type"));
        if (kind != null && Syntax.isClass(condition, "COMPARISON")) {
            note(Syntax.child(condition, "left"), kind, List.of(Syntax.child(condition, "right")), site);
            note(Syntax.child(condition, "right"), kind.mirrored(), List.of(Syntax.child(condition, "left")), site);
        } else if (Syntax.is(condition, "CONJUNCTION_AND")) {
            children.forEach(child -> survey(child, site));
        } else if (Syntax.is(condition, "COMPARE_IN")) {
            note(children.get(0), Kind.EQUAL, children.subList(1, children.size()), site);
        } else if (Syntax.is(condition, "COMPARE_BETWEEN")) {
            note(Syntax.child(condition, "input"), Kind.AT_LEAST, List.of(Syntax.child(condition, "lower")), site);
            note(Syntax.child(condition, "input"), Kind.AT_MOST, List.of(Syntax.child(condition, "upper")), site);
        }
    }

    private void note(JsonObject compared, Kind kind, List<JsonObject> with, Site site) {
        Optional<Traced> subject =
                trace.of(compared, site.select(), site.side(), site.join()).filter(this::canBeFiltered);
        List<Traced> keys = subject.stream()
                .flatMap(any -> with.stream())
                .flatMap(key -> trace.of(key, site.select(), site.scope(), site.join()).stream())
                .filter(key -> key.source().isEmpty()
                        || (with.size() == 1
                                && !key.source().equals(subject.get().source())))
                .toList();
        if (keys.size() == with.size()) {
            found.add(new Demand(subject.orElseThrow(), kind, keys));
        }
    }

    /** Whether leaving out the source's rows with one value only leaves out the rows with that value above. */
    private boolean canBeFiltered(Traced subject) {
        List<Hop> hops = subject.hops();
        return subject.source().isPresent()
                && !subject.padded()
                && subject.tables().stream().allMatch(trace::isOnlyReader)
                && IntStream.range(0, hops.size())
                        .allMatch(at -> keepsValuesApart(
                                hops.get(at),
                                at == 0
                                        ? Optional.empty()
                                        : Optional.of(hops.get(at - 1).select())));
    }

    private static boolean keepsValuesApart(Hop hop, Optional<JsonObject> reader) {
        JsonObject select = hop.select();
        boolean alone = !Syntax.is(Syntax.child(select, "from_table"), "JOIN");
        return !select.has("sample")
                && Syntax.list(select, "modifiers").stream()
                        .allMatch(modifier -> Syntax.is(modifier, "ORDER_MODIFIER")
                                || (Syntax.is(modifier, "DISTINCT_MODIFIER") && !modifier.has("distinct_on_targets")))
                && Syntax.own(select).stream()
                        .filter(node -> Syntax.isClass(node, "WINDOW"))
                        .allMatch(window -> alone
                                && (Syntax.list(window, "partitions").stream()
                                                .map(Syntax::shape)
                                                .anyMatch(Syntax.shape(hop.item())::equals)
                                        || reader.filter(above -> onlyBreaksTies(window, select, above))
                                                .isPresent()));
    }

    /** Rows that are numbered as they come get other numbers when there are fewer, but in the same order. */
    private static boolean onlyBreaksTies(JsonObject window, JsonObject select, JsonObject reader) {
        String name = Syntax.name(window, "alias");
        Predicate<JsonObject> reads = node -> Syntax.isClass(node, "STAR")
                || Syntax.isClass(node, "POSITIONAL_REFERENCE")
                || Syntax.names(node, "column_names").contains(name)
                || Syntax.names(node, "column_names").equals(List.of(Syntax.alias(Syntax.child(reader, "from_table"))));
        long inOrders = Syntax.own(reader).stream()
                .filter(node ->
                        Syntax.isClass(node, "WINDOW") && Syntax.function(node).equals("row_number"))
                .flatMap(node -> Syntax.list(node, "orders").stream())
                .filter(order -> Syntax.names(Syntax.child(order, "expression"), "column_names")
                        .equals(List.of(name)))
                .count();
        return Syntax.function(window).equals("row_number")
                && !name.isEmpty()
                && !Syntax.is(Syntax.child(reader, "from_table"), "JOIN")
                && Syntax.all(select).stream()
                        .noneMatch(node -> Syntax.names(node, "column_names").contains(name))
                && Syntax.children(reader).stream()
                                .filter(part -> part != reader.get("from_table") && part != reader.get("cte_map"))
                                .flatMap(part -> Syntax.all(part).stream())
                                .filter(reads)
                                .count()
                        == inOrders;
    }
}
