package dev.pawl.session.mapping;

import com.google.gson.JsonObject;
import dev.pawl.definition.DefinitionFault;
import dev.pawl.definition.Session;
import dev.pawl.spi.SessionException;
import dev.pawl.spi.Sql;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Pattern;
import java.util.regex.PatternSyntaxException;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Tells whose rows each {@code rejects} query names, so that they can be taken out of that source or step before the
 * targets read it. That is the relation which the query reads, unless a target gets the same rows by another way: then
 * it is the one that they come from.
 */
final class Rejections {
    /** The column that numbers the rows of a relation while they are judged. */
    static final String ROW = "pawl row";

    /**
     * @param query reads the {@linkplain #judged judged} relation, and gives each row's place and number last
     * @param bareNames names of its tables that it uses as values, which is right only if they are columns' names too
     */
    record Removal(Session.Query rejects, String relation, JsonObject query, Set<String> bareNames) {}

    /** What following one query to its rows has come upon. */
    private record Found(Set<String> relations, Set<String> bareNames) {}

    final List<Removal> removals = new ArrayList<>();
    /** Of the queries whose rows cannot be told. */
    final List<DefinitionFault> faults = new ArrayList<>();

    private final SessionSql sql;
    private final Lineage lineage;
    private final Map<Sql, Set<String>> giving = new HashMap<>();
    private final Set<String> loaded;
    private final Set<String> reduced = new HashSet<>();
    private final Set<String> recomputed = new HashSet<>();

    Rejections(SessionSql sql) {
        this.sql = sql;
        this.lineage = new Lineage(sql);
        this.loaded = sql.session.rejects().isEmpty() ? Set.of() : loaded("");
        for (Session.Query rejects : sql.session.rejects()) {
            try {
                follow(rejects);
            } catch (SessionException e) {
                faults.add(DefinitionFault.error(
                        rejects.sql().place(),
                        "rejects " + rejects.name() + " must name the rows to keep from the targets, but "
                                + e.getMessage()));
            }
        }
        removals.forEach(removal -> reduced.add(removal.relation()));
        for (Session.Query step : sql.session.steps()) {
            if (loaded.contains(Syntax.fold(step.name())) && readsReduced(step.sql())) {
                reduced.add(Syntax.fold(step.name()));
                recomputed.add(Syntax.fold(step.name()));
                if (step.call() != null) {
                    faults.add(DefinitionFault.error(
                            step.sql().place(),
                            "step " + step.name()
                                    + " makes its calls before rows are rejected; leave those rows out in its"
                                    + " own query, or reject them from this step"));
                }
            }
        }
        sql.targets().forEach(this::readsReduced);
    }

    /** The table of a relation's numbered rows. */
    static String judged(String relation) {
        return "pawl judged " + relation;
    }

    /** Whether the targets see other rows of the relation than the checks do. */
    boolean isReduced(String relation) {
        return reduced.contains(relation);
    }

    /** Whether it is a step that the targets need computed without rows that were rejected before it. */
    boolean isRecomputed(String relation) {
        return recomputed.contains(relation);
    }

    List<Removal> from(String relation) {
        return removals.stream()
                .filter(removal -> removal.relation().equals(relation))
                .toList();
    }

    /** Empty for a query that names no row which a target could get. */
    Optional<Removal> by(Session.Query rejects) {
        return removals.stream()
                .filter(removal -> removal.rejects().equals(rejects))
                .findFirst();
    }

    private boolean readsReduced(Sql query) {
        boolean reads = !Collections.disjoint(giving(query), reduced);
        if (reads && sql.of(query).opaque) {
            faults.add(DefinitionFault.error(
                    query.place(),
                    "rejected rows cannot be kept from SQL that finds its tables or columns as it runs; name its"
                            + " tables, and list a PIVOT's values with IN (...)"));
        }
        return reads;
    }

    private Set<String> giving(Sql query) {
        return giving.computeIfAbsent(
                query,
                unused -> sql.of(query).opaque
                        ? Set.copyOf(sql.mentionedIn(query))
                        : Lineage.givingTables(sql.of(query).tree()).stream()
                                .map(table -> Syntax.name(table, "table_name"))
                                .collect(Collectors.toSet()));
    }

    /** The relations whose rows bear on a target's, other than through the avoided one. */
    private Set<String> loaded(String avoided) {
        Set<String> found = new HashSet<>();
        List<Sql> pending = new ArrayList<>(sql.targets());
        while (!pending.isEmpty()) {
            for (String relation : giving(pending.remove(pending.size() - 1))) {
                if (!relation.equals(avoided) && found.add(relation)) {
                    sql.step(relation).ifPresent(step -> pending.add(step.sql()));
                }
            }
        }
        return found;
    }

    private void follow(Session.Query rejects) {
        ParsedQuery parsed = sql.of(rejects.sql());
        if (isRowError(rejects.name(), parsed.tree()) || !touchesLoaded(rejects.sql())) {
            return;
        }
        if (parsed.opaque) {
            throw new SessionException("it finds its tables or columns as it runs; select from one source or step");
        }
        JsonObject query = parsed.tree().deepCopy();
        Found found = new Found(new TreeSet<>(), new TreeSet<>());
        Set<String> relations = found.relations();
        follow(query, Syntax.commonTables(query), "it", found);
        if (relations.size() > 1) {
            throw new SessionException(
                    "it has rows of " + String.join(" and ", relations) + "; write a rejects query for each");
        }
        removals.add(new Removal(rejects, relations.iterator().next(), query, found.bareNames()));
    }

    /** False if its rows are rows of what no target reads, such as a file of control totals. */
    private boolean touchesLoaded(Sql query) {
        JsonObject tree = sql.of(query).tree();
        Map<JsonObject, JsonObject> common = Syntax.commonTables(tree);
        Set<String> behind = lineage.behind(tree, common);
        Selects.tables(Syntax.child(tree, "from_table")).stream()
                .filter(table -> shownTables(tree).equals(Set.of(Syntax.alias(table))))
                .forEach(table -> behind.addAll(lineage.behind(table, common)));
        boolean ofSources =
                behind.stream().anyMatch(relation -> sql.step(relation).isEmpty());
        return !Collections.disjoint(ofSources ? behind : sql.reached(List.of(query)), loaded);
    }

    /**
     * Whether it is the importer's report of the rows that failed in a transformation. The importer's own SQL keeps
     * them from what follows that transformation, while the same step may carry them on to another branch.
     */
    private static boolean isRowError(String name, JsonObject query) {
        return Syntax.name(Syntax.child(query, "from_table"), "table_name").equalsIgnoreCase(name)
                && Syntax.list(query, "select_list").stream()
                        .limit(1)
                        .anyMatch(first -> Syntax.isClass(first, "COLUMN_REF")
                                && Syntax.name(first, "alias").equals("reason"))
                && Syntax.list(query, "modifiers").stream()
                        .flatMap(modifier -> Syntax.list(modifier, "orders").stream())
                        .anyMatch(order -> Syntax.names(Syntax.child(order, "expression"), "column_names")
                                .equals(List.of("_row")));
    }

    /** @param subject what to call the query in a message */
    private void follow(JsonObject query, Map<JsonObject, JsonObject> common, String subject, Found found) {
        if (Syntax.text(query, "setop_type").startsWith("UNION")) {
            Syntax.list(query, "children").forEach(part -> follow(part, common, subject, found));
            return;
        }
        if (!Syntax.is(query, "SELECT_NODE")) {
            throw new SessionException(
                    subject + " has an EXCEPT, an INTERSECT or a recursion; use ANTI JOIN or SEMI JOIN");
        }
        Selects.grouping(sql.grammar, query).ifPresent(what -> {
            throw new SessionException(subject + " has " + what + ", and so gives groups; select the rows themselves,"
                    + " as in FROM orders QUALIFY count(*) OVER (PARTITION BY id) > 1");
        });
        JsonObject table = namedTable(query, common, subject);
        for (JsonObject node : Syntax.all(query)) {
            if (Syntax.isClass(node, "STAR") && node.has("expr") && mayMatchOwnColumn(Syntax.child(node, "expr"))) {
                throw new SessionException(subject + " picks COLUMNS by a wide pattern; use COLUMNS(* EXCLUDE (...))");
            }
            if (Syntax.names(node, "column_names").equals(List.of(Syntax.alias(table)))) {
                found.bareNames().add(Syntax.alias(table));
            }
        }
        Lineage.carry(query, table, List.of(Lineage.PLACE, ROW));
        Optional<JsonObject> inside = Lineage.inside(table, common);
        if (Lineage.isShared(table, common)) {
            throw new SessionException(subject + " reads " + Syntax.text(table, "table_name")
                    + " of its WITH more than once; make that a step");
        } else if (inside.isPresent()) {
            followInner(inside.get(), common, subject, found);
        } else if (Syntax.is(table, "BASE_TABLE")) {
            followRelation(table, found);
        } else {
            throw new SessionException(subject + " has a PIVOT or an UNPIVOT; select the rows themselves");
        }
    }

    /** The rows' numbers would make them all distinct, and so change what the query around them sees. */
    private void followInner(JsonObject query, Map<JsonObject, JsonObject> common, String subject, Found found) {
        if (isDistinct(query)) {
            throw new SessionException(subject + " makes one row of equal ones; select the rows themselves, or let"
                    + " the targets and the rejects read one step that does so");
        }
        follow(query, common, subject, found);
    }

    private static boolean isDistinct(JsonObject query) {
        return (query.has("setop_type") && !Syntax.flag(query, "setop_all"))
                || Syntax.list(query, "children").stream().anyMatch(Rejections::isDistinct)
                || Syntax.list(query, "modifiers").stream()
                        .anyMatch(each -> Syntax.is(each, "DISTINCT_MODIFIER") && !each.has("distinct_on_targets"));
    }

    private static boolean mayMatchOwnColumn(JsonObject choice) {
        try {
            Pattern pattern = Pattern.compile(Syntax.text(Syntax.child(choice, "literal"), "text"));
            return !Syntax.function(choice).equals("list_value")
                    && Stream.of(Lineage.PLACE, ROW).anyMatch(pattern.asPredicate());
        } catch (PatternSyntaxException e) {
            return true;
        }
    }

    private void followRelation(JsonObject table, Found found) {
        String relation = Syntax.name(table, "table_name");
        if (loaded.contains(relation) && Collections.disjoint(lineage.behind(relation), loaded(relation))) {
            found.relations().add(relation);
            Syntax.rename(table, judged(relation));
            return;
        }
        ParsedQuery step = sql.of(sql.step(relation)
                .orElseThrow(() -> new SessionException(
                        "it has rows of " + relation + " and of another table; write a rejects query for each"))
                .sql());
        // Computed again without the rejected rows, such a step would give rows that were never judged.
        boolean picks = Syntax.all(step.tree()).stream()
                .anyMatch(node -> node.has("sample")
                        || Syntax.function(node).equals("random")
                        || node.has("qualify")
                        || node.has("distinct_on_targets")
                        || Syntax.text(node, "type").startsWith("LIMIT_"));
        if (step.opaque || (picks && loaded.contains(relation))) {
            throw new SessionException("step " + relation + " picks among rows that a target also reads without it;"
                    + " select them from their source, or let every target read " + relation);
        }
        JsonObject body = step.tree().deepCopy();
        Map<JsonObject, JsonObject> common = Syntax.commonTables(body);
        followInner(body, common, "step " + relation, found);
        Syntax.inline(table, body);
    }

    /** The one table of a SELECT's join whose rows it names. */
    private JsonObject namedTable(JsonObject select, Map<JsonObject, JsonObject> common, String subject) {
        List<JsonObject> driving = Selects.driving(Syntax.child(select, "from_table"));
        List<JsonObject> candidates = driving.size() == 1
                ? driving
                : driving.stream()
                        .filter(table -> !Collections.disjoint(lineage.behind(table, common), loaded))
                        .toList();
        Set<String> shown = subject.equals("it") && Syntax.is(Syntax.child(select, "from_table"), "JOIN")
                ? shownTables(select)
                : Set.of();
        if (candidates.size() > 1 || (shown.size() == 1 && !shown.contains(""))) {
            candidates = candidates.stream()
                    .filter(table -> shown.equals(Set.of(Syntax.alias(table))))
                    .toList();
        }
        if (candidates.size() != 1 || Syntax.is(candidates.get(0), "EMPTY")) {
            throw new SessionException(subject + " does not show which table's rows are meant; select from that table"
                    + " alone, as in SELECT o.* FROM orders o JOIN ..., or FROM orders WHERE id IN (...)");
        }
        return candidates.get(0);
    }

    /** The tables that are selected whole, or else those of the columns but the reason; empty for an unnamed one. */
    private static Set<String> shownTables(JsonObject select) {
        List<JsonObject> items = Syntax.list(select, "select_list");
        Set<String> starred = items.stream()
                .filter(item -> Syntax.isClass(item, "STAR"))
                .map(star -> Syntax.name(star, "relation_name"))
                .collect(Collectors.toSet());
        return !starred.isEmpty()
                ? starred
                : items.stream()
                        .filter(item -> !Syntax.name(item, "alias").equals("reason"))
                        .flatMap(item -> Syntax.own(item).stream())
                        .map(node -> Syntax.names(node, "column_names"))
                        .flatMap(
                                path -> path.isEmpty() ? Stream.empty() : Stream.of(path.size() > 1 ? path.get(0) : ""))
                        .collect(Collectors.toSet());
    }
}
