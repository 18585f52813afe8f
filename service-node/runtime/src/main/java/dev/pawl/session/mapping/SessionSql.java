package dev.pawl.session.mapping;

import com.google.gson.JsonObject;
import dev.pawl.definition.DefinitionFault;
import dev.pawl.definition.Session;
import dev.pawl.definition.Source;
import dev.pawl.definition.Target;
import dev.pawl.spi.Sql;
import dev.pawl.spi.format.SqlEngine;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/** A session's queries, parsed, and which reads which. A relation is a source or a step, named in lower case. */
final class SessionSql {
    final Session session;
    final Grammar grammar;
    final MacroCalls macros;
    /** Of the queries that do not parse. Nothing else is to be asked unless it is empty. */
    final List<DefinitionFault> faults = new ArrayList<>();

    private final Map<Sql, ParsedQuery> queries = new HashMap<>();
    private final Map<Sql, ParsedQuery> bodies = new HashMap<>();

    /** @param bind puts something in the place of each {@code $$NAME} */
    SessionSql(Grammar grammar, Session session, UnaryOperator<String> bind) {
        this.session = session;
        this.grammar = grammar;
        this.macros = new MacroCalls(grammar);
        for (Session.Query macro : session.macros()) {
            ParsedQuery body = new ParsedQuery(
                    grammar, macros, "SELECT " + bind.apply(macro.sql().text()));
            body.fault(macro.sql().place()).ifPresent(faults::add);
            bodies.put(macro.sql(), body);
            List<JsonObject> items = Syntax.list(body.tree(), "select_list");
            if (items.size() == 1) {
                macros.define(macro.name(), items.get(0));
            }
        }
        for (Sql sql : uses()) {
            queries.computeIfAbsent(sql, unused -> new ParsedQuery(grammar, macros, bind.apply(sql.text())))
                    .fault(sql.place())
                    .ifPresent(faults::add);
        }
    }

    ParsedQuery of(Sql sql) {
        return Objects.requireNonNull(queries.get(sql));
    }

    ParsedQuery body(Session.Query macro) {
        return Objects.requireNonNull(bodies.get(macro.sql()));
    }

    /** With the macros, which a PIVOT may call unseen. */
    List<ParsedQuery> all() {
        return Stream.concat(queries.values().stream(), bodies.values().stream())
                .toList();
    }

    Sql sqlOf(Target target) {
        Sql given = target.sql();
        return given != null
                ? given
                : new Sql("FROM " + SqlEngine.quote(session.sources().get(0).name()), target.place());
    }

    /** Those whose rows are written: of each target, and of its first and last lines. */
    List<Sql> targets() {
        return session.targets().stream()
                .filter(Target::takesRows)
                .flatMap(target -> Stream.concat(Stream.of(sqlOf(target)), target.lines().stream()))
                .toList();
    }

    /** Each query, once for every time that it is run. */
    List<Sql> uses() {
        return Stream.concat(
                        Stream.of(session.steps(), session.checks(), session.rejects(), session.set())
                                .flatMap(List::stream)
                                .map(Session.Query::sql),
                        targets().stream())
                .toList();
    }

    /** The sources, and then the steps in their order. */
    List<String> relations() {
        return Stream.concat(
                        session.sources().stream().map(Source::name),
                        session.steps().stream().map(Session.Query::name))
                .map(Syntax::fold)
                .toList();
    }

    Optional<Session.Query> step(String relation) {
        return session.steps().stream()
                .filter(step -> step.name().equalsIgnoreCase(relation))
                .findFirst();
    }

    /** How often the queries read a relation, where anything but 0 and 1 only means "more". */
    int reads(String relation) {
        return uses().stream().mapToInt(sql -> of(sql).reads(relation)).sum();
    }

    /** The relations that the queries read, also through steps. */
    Set<String> reached(Collection<Sql> from) {
        Set<String> reached = new LinkedHashSet<>();
        from.forEach(sql -> reach(sql, reached));
        return reached;
    }

    private void reach(Sql sql, Set<String> reached) {
        for (String relation : of(sql).opaque ? mentionedIn(sql) : of(sql).tables) {
            if (reached.add(relation)) {
                step(relation).ifPresent(step -> reach(step.sql(), reached));
            }
        }
    }

    /** What a query with no tree may read: any relation before it whose name is in its text. */
    List<String> mentionedIn(Sql sql) {
        String text = Syntax.fold(of(sql).sql);
        return relations().stream()
                .takeWhile(relation ->
                        step(relation).filter(step -> step.sql().equals(sql)).isEmpty())
                .filter(relation -> !of(sql).tree().isEmpty() || text.contains(relation))
                .toList();
    }
}
