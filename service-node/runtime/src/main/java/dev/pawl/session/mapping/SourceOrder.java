package dev.pawl.session.mapping;

import com.google.gson.JsonObject;
import dev.pawl.definition.Session;
import dev.pawl.spi.Sql;
import java.util.Collection;
import java.util.List;
import java.util.stream.IntStream;

/**
 * Tells from a query's tree whether it only filters one source and computes its columns, and so keeps its order. A
 * join, a grouping, a window or a common table may give rows in any.
 */
record SourceOrder(SessionSql sql, Collection<String> sources) {
    boolean isKeptBy(Sql query) {
        return isKeptBy(query, sql.session.steps().size());
    }

    /** @param steps how many of the session's it may read */
    private boolean isKeptBy(Sql query, int steps) {
        return !sql.of(query).opaque && isKeptBy(sql.of(query).tree(), steps);
    }

    private boolean isKeptBy(JsonObject query, int steps) {
        if (!Syntax.is(query, "SELECT_NODE")
                || Selects.merging(sql.grammar, query).isPresent()
                || !Syntax.list(Syntax.child(query, "cte_map"), "map").isEmpty()
                || Syntax.list(query, "modifiers").stream().anyMatch(each -> !Syntax.is(each, "LIMIT_MODIFIER"))
                || Syntax.own(query).stream().anyMatch(this::mayReorder)) {
            return false;
        }
        JsonObject from = Syntax.child(query, "from_table");
        if (Syntax.is(from, "SUBQUERY")) {
            return isKeptBy(Syntax.child(from, "subquery", "node"), steps);
        }
        String table = Syntax.is(from, "BASE_TABLE") ? Syntax.name(from, "table_name") : "";
        return sources.stream().anyMatch(table::equalsIgnoreCase)
                || IntStream.range(0, steps)
                        .anyMatch(step -> sql.session.steps().get(step).name().equalsIgnoreCase(table)
                                && isKeptBy(sql.session.steps().get(step).sql(), step));
    }

    /** A subquery becomes a join, also from inside a macro. One macro may call another, so all are looked at. */
    private boolean mayReorder(JsonObject node) {
        List<Session.Query> macros = sql.session.macros();
        boolean callsMacro = Syntax.isClass(node, "FUNCTION")
                && macros.stream()
                        .anyMatch(macro -> macro.name().split("\\(", 2)[0].equalsIgnoreCase(Syntax.function(node)));
        return gathers(node)
                || (callsMacro
                        && macros.stream()
                                .flatMap(macro -> Syntax.all(sql.body(macro).tree()).stream())
                                .anyMatch(this::gathers));
    }

    private boolean gathers(JsonObject node) {
        return Syntax.isClass(node, "SUBQUERY")
                || Syntax.isClass(node, "WINDOW")
                || node.has("sample")
                || sql.grammar.isAggregate(node);
    }
}
