package dev.pawl.session.mapping;

import com.google.gson.JsonObject;
import dev.pawl.definition.Session;
import dev.pawl.spi.Place;
import dev.pawl.spi.SessionException;
import dev.pawl.spi.Sql;
import dev.pawl.spi.format.SqlEngine;
import dev.pawl.spi.rows.DataType;
import dev.pawl.spi.rows.Field;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.stream.Collectors;

/**
 * A session's sources and steps as DuckDB has them, and its queries as DuckDB runs them.
 *
 * <p>Under its own name a relation has all its rows, for checks, {@code set} and {@code rejects}. If rows are rejected
 * from it, or from what it reads, the targets get a <em>kept</em> form of it. Either has a <em>placed</em> form, with a
 * further column, if one row of a source stands behind each of its rows.
 */
final class Relations {
    private static final String PLACE = SqlEngine.quote(Lineage.PLACE);
    private static final String ROW = SqlEngine.quote(Rejections.ROW);
    /** A join may name a row several times. */
    private static final String FIRST_OF_EACH_ROW = """
            CREATE OR REPLACE TABLE %s AS SELECT DISTINCT ON (%3$s) * EXCLUDE ("pawl order")
            FROM (SELECT *, row_number() OVER () AS "pawl order" FROM (%2$s)) ORDER BY "pawl order"
            """;

    /** @param source the one whose places the last column has, if it has that column */
    record Compiled(String sql, Optional<String> source) {}

    enum Reader {
        /** Sees all rows. */
        JUDGE,
        STEP,
        /** Sees the rows that are kept. */
        TARGET
    }

    private record Use(Sql query, Reader reader) {}

    private final DuckDb engine;
    private final SessionSql sql;
    private final Rejections rejections;
    private final Lineage lineage;
    private final Formulas formulas;
    private final BiFunction<Place, JsonObject, JsonObject> conversions;
    /** For each relation that has a placed form, the source of its rows. */
    private final Map<String, String> sources = new HashMap<>();
    /** What is compiled depends on the sources' types, which may change between micro-batches. */
    private final Map<String, String> shapes = new HashMap<>();

    private final Map<Use, Compiled> compiled = new HashMap<>();
    private final Map<Sql, String> removals = new HashMap<>();
    private final boolean dividesExactly;

    /** It has a {@code //}, which gives a quotient only for decimals. */
    private final boolean dividesWhole;

    /** It has parameters or calls, whose types are not known here. */
    private final boolean mayBeGivenDecimals;

    private boolean decimals;

    /** @param conversions rewrites the query that stands at a place */
    Relations(
            DuckDb engine,
            SessionSql sql,
            Rejections rejections,
            BiFunction<Place, JsonObject, JsonObject> conversions) {
        this.conversions = conversions;
        this.engine = engine;
        this.sql = sql;
        this.rejections = rejections;
        this.lineage = new Lineage(sql);
        this.formulas = new Formulas(engine);
        List<JsonObject> nodes = sql.all().stream()
                .flatMap(query -> Syntax.all(query.tree()).stream())
                .toList();
        dividesExactly = nodes.stream()
                .anyMatch(node -> ExactNumbers.AVERAGES.contains(Syntax.function(node))
                        || (OperatorChain.operator(node).equals("/")
                                && new OperatorChain(node, part -> false).has("/")));
        mayBeGivenDecimals = sql.session.calls().findAny().isPresent()
                || nodes.stream().anyMatch(node -> Syntax.function(node).equals("getvariable"));
        dividesWhole =
                nodes.stream().anyMatch(node -> OperatorChain.operator(node).equals("//"));
        decimals = nodes.stream()
                .anyMatch(node -> Syntax.name(node, "type_name").matches("dec(imal)?|numeric")
                        || OperatorChain.numeral(node).contains("."));
    }

    /** Whether a column of this type holds quotients, whose trailing zeros mean nothing. */
    boolean isQuotient(DataType type) {
        return hasQuotients() && type.equals(DataType.decimal(Formula.DIGITS, Formula.QUOTIENT_SCALE));
    }

    /** Where none can arise, the SQL needs far fewer questions about its types. */
    private boolean hasQuotients() {
        return dividesExactly || (dividesWhole && (decimals || mayBeGivenDecimals));
    }

    /** @param query of the fields, of which the last is the place */
    void defineSource(String source, List<Field> fields, String query) throws IOException {
        String name = Syntax.fold(source);
        decimals |= fields.stream().anyMatch(field -> field.type().kind() == DataType.Kind.DECIMAL);
        String shape = fields + query;
        if (!shape.equals(shapes.put(name, shape))) {
            compiled.clear();
            removals.clear();
            define("source " + source, "VIEW", name, new Compiled(query, Optional.of(name)));
        }
    }

    /**
     * With all its rows. A step that is read more than once is stored, so that all who read it see the same rows. Says
     * whether it is.
     */
    boolean defineStep(Session.Query step) throws IOException {
        String name = Syntax.fold(step.name());
        // It may fail on the very rows that are rejected, so it is computed only as far as something asks for it.
        define(label(step), isStored(step) ? "TABLE" : "VIEW", name, compile(step.sql(), Reader.STEP));
        return isStored(step);
    }

    /** Says that it is stored. Its rows are no source's, since one may have several answers. */
    boolean defineStep(Session.Query step, CallingStep calls) throws IOException {
        define(
                label(step),
                "TABLE",
                Syntax.fold(step.name()),
                new Compiled(calls.run(compile(step.sql(), Reader.JUDGE).sql()), Optional.empty()));
        return true;
    }

    boolean isStored(Session.Query step) {
        return step.call() != null
                || !rejections.isRecomputed(Syntax.fold(step.name()))
                        && form(step).equals("TABLE");
    }

    /** Runs the rejects queries, once all steps are defined, and makes the kept relations. */
    void removeRejected() throws IOException {
        for (String relation : sql.relations()) {
            String unjudged = relation;
            if (rejections.isRecomputed(relation)) {
                Session.Query step = sql.step(relation).orElseThrow();
                boolean judged = !rejections.from(relation).isEmpty();
                unjudged = judged ? "pawl unjudged " + relation : kept(relation);
                define(label(step), judged ? "VIEW" : form(step), unjudged, compile(step.sql(), Reader.TARGET));
            }
            if (!rejections.from(relation).isEmpty()) {
                judge(relation, unjudged);
            }
        }
    }

    /** The rows that a rejects query took away and no earlier one did, with their places last. */
    String removedBy(Rejections.Removal removal) {
        return "SELECT * EXCLUDE (%s) FROM %s".formatted(ROW, named(removal));
    }

    Optional<String> sourceOf(String relation) {
        return Optional.ofNullable(sources.get(relation));
    }

    Compiled compile(Sql query, Reader reader) throws IOException {
        Compiled known = compiled.get(new Use(query, reader));
        if (known == null) {
            known = compileAnew(query, reader);
            compiled.put(new Use(query, reader), known);
        }
        return known;
    }

    /** For a query of sources that is not one of the session's. */
    String compile(Place place, JsonObject query) throws IOException {
        return sql.grammar.sql(exact(place, query));
    }

    private Compiled compileAnew(Sql query, Reader reader) throws IOException {
        ParsedQuery parsed = sql.of(query);
        JsonObject tree = parsed.tree().deepCopy();
        if (reader == Reader.TARGET) {
            Lineage.givingTables(tree).stream()
                    .filter(table -> rejections.isReduced(Syntax.name(table, "table_name")))
                    .forEach(table -> Syntax.rename(table, kept(Syntax.name(table, "table_name"))));
            MacroCalls.keepLabels(sql.grammar, parsed.tree(), tree);
        }
        JsonObject exact = exact(query.place(), tree).deepCopy();
        Optional<JsonObject> table = reader == Reader.JUDGE || parsed.opaque
                ? Optional.empty()
                : lineage.carryPlace(exact, sources::containsKey);
        Optional<String> source = table.flatMap(each -> sourceOf(Syntax.name(each, "table_name")));
        table.ifPresent(each -> Syntax.rename(each, placed(Syntax.name(each, "table_name"))));
        return new Compiled(exact.equals(parsed.tree()) ? parsed.sql : sql.grammar.sql(exact), source);
    }

    private JsonObject exact(Place place, JsonObject written) throws IOException {
        JsonObject tree = conversions.apply(place, written);
        return new ExactNumbers(sql.grammar, formulas, hasQuotients(), decimals)
                .rewrite(engine, place.toString(), tree)
                .orElse(tree);
    }

    /** Deleting, unlike an anti join, leaves the other rows in their order. */
    private void judge(String relation, String unjudged) throws IOException {
        String judged = SqlEngine.quote(Rejections.judged(relation));
        Optional<String> source = sourceOf(unjudged);
        engine.execute(
                sql.step(relation).map(Relations::label).orElse("source " + relation),
                "CREATE OR REPLACE TABLE %s AS SELECT *, %s row_number() OVER () AS %s FROM %s"
                        .formatted(
                                judged,
                                source.isPresent() ? "" : "CAST(NULL AS BIGINT) AS " + PLACE + ",",
                                ROW,
                                SqlEngine.quote(source.isPresent() ? placed(unjudged) : unjudged)));
        List<String> earlier = new ArrayList<>();
        for (Rejections.Removal removal : rejections.from(relation)) {
            Sql written = removal.rejects().sql();
            String place = written.place() + ": rejects " + removal.rejects().name();
            if (!removals.containsKey(written)) {
                List<String> columns = Field.names(engine.describe(place, "FROM " + judged));
                for (String name : removal.bareNames()) {
                    if (columns.stream().noneMatch(name::equalsIgnoreCase)) {
                        throw new SessionException(
                                place + " takes a whole row of " + name + " as one value; write row(*COLUMNS(*))");
                    }
                }
                removals.put(written, sql.grammar.sql(exact(written.place(), removal.query())));
            }
            String table = named(removal);
            engine.execute(place, FIRST_OF_EACH_ROW.formatted(table, removals.get(written), ROW));
            for (String other : earlier) {
                engine.execute(place, delete(table, other));
            }
            earlier.add(table);
        }
        engine.execute(
                "rejects of " + relation,
                earlier.stream().map(other -> delete(judged, other)).collect(Collectors.joining()));
        String hidden = source.isPresent() ? ROW : ROW + ", " + PLACE;
        define(
                "rejects of " + relation,
                "VIEW",
                kept(relation),
                new Compiled("SELECT * EXCLUDE (" + hidden + ") FROM " + judged, source));
    }

    private static String delete(String table, String rows) {
        return "DELETE FROM %1$s WHERE %2$s IN (SELECT %2$s FROM %3$s);".formatted(table, ROW, rows);
    }

    private void define(String place, String form, String name, Compiled query) throws IOException {
        String create = "CREATE OR REPLACE " + form + " ";
        if (query.source().isEmpty()) {
            engine.execute(place, create + SqlEngine.quote(name) + " AS " + query.sql());
            return;
        }
        sources.put(name, query.source().get());
        String placed = SqlEngine.quote(placed(name));
        engine.execute(
                place,
                create + placed + " AS " + query.sql()
                        + "; CREATE OR REPLACE VIEW %s AS SELECT * EXCLUDE (%s) FROM %s"
                                .formatted(SqlEngine.quote(name), PLACE, placed));
    }

    private String form(Session.Query step) {
        return sql.session.storesSteps() || sql.reads(step.name()) > 1 || sql.of(step.sql()).opaque ? "TABLE" : "VIEW";
    }

    private static String label(Session.Query step) {
        return step.sql().place() + ": step " + step.name();
    }

    private static String named(Rejections.Removal removal) {
        return SqlEngine.quote("pawl rejects " + removal.rejects().name());
    }

    /** The source or step of which a table is a form. */
    static String written(String table) {
        return table.replaceFirst("^pawl \\w+ ", "");
    }

    static String kept(String relation) {
        return "pawl kept " + relation;
    }

    private static String placed(String relation) {
        return "pawl placed " + relation;
    }
}
