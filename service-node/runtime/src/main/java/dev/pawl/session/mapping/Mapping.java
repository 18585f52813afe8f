package dev.pawl.session.mapping;

import dev.pawl.definition.MappingParts;
import dev.pawl.definition.RowCall;
import dev.pawl.definition.Session;
import dev.pawl.definition.Source;
import dev.pawl.definition.Target;
import dev.pawl.definition.VariableUses;
import dev.pawl.session.context.SessionContext;
import dev.pawl.session.context.SourceStyles;
import dev.pawl.session.context.Stopwatch;
import dev.pawl.session.mapping.Relations.Compiled;
import dev.pawl.session.mapping.Relations.Reader;
import dev.pawl.spi.SessionException;
import dev.pawl.spi.Sql;
import dev.pawl.spi.format.FileName;
import dev.pawl.spi.format.SqlEngine;
import dev.pawl.spi.rows.Batch;
import dev.pawl.spi.rows.Column;
import dev.pawl.spi.rows.DataType;
import dev.pawl.spi.rows.Field;
import dev.pawl.spi.rows.RejectSink;
import dev.pawl.spi.rows.RowStream;
import dev.pawl.spi.rows.Value;
import dev.pawl.spi.rows.ValueType;
import dev.pawl.spi.rows.ValueWriter;
import java.io.Closeable;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * A session's SQL. {@link #supply} each source, {@link #runSteps}, and then ask for each result once. A real-time
 * session repeats that for each micro-batch, supplying only the sources that changed.
 */
public final class Mapping implements Closeable {

    private final SessionContext context;
    private final Session session;
    private final DuckDb engine;
    private final SessionSql sql;
    private final Rejections rejections;
    private final Relations relations;
    private final Places places = new Places();
    private final TextOrigins origins = new TextOrigins(false);
    private final PaddedTexts padding;

    private final SourceNeeds needs;

    private final StepRows stepRows;
    private boolean macrosMade;

    /** Parses every query, so that a mistake shows before any source is read. */
    public Mapping(SessionContext context, Session session) throws IOException {
        this.context = context;
        this.session = session;
        this.engine = new DuckDb(
                context.settings(),
                context.memory().bytes(),
                context.zone(),
                // A real-time session that is stopped still has its last micro-batch to map.
                () -> context.supervisor().isStopping() && !session.isRealTime());
        try {
            engine.expect(VariableUses.queries(session));
            SqlVariables variables = new SqlVariables(context.values());
            sql = new SessionSql(new Grammar(engine), session, variables::bind);
            if (!sql.faults.isEmpty()) {
                throw new SessionException(sql.faults.get(0).toString());
            }
            rejections = new Rejections(sql);
            if (!rejections.faults.isEmpty()) {
                throw new SessionException(rejections.faults.get(0).toString());
            }
            Respellings respellings = new Respellings(engine);
            Grammar grammar = sql.grammar;
            padding = new PaddedTexts(sql);
            relations = new Relations(
                    engine,
                    sql,
                    rejections,
                    (place, query) -> new TextConversions(
                                    grammar,
                                    respellings,
                                    origins,
                                    from -> new SourceStyles(context, session, List.of(from)),
                                    place)
                            .rewrite(padding.rewrite(query)));
            stepRows = new StepRows(engine, sql, rejections, relations::isStored, context.stopwatch());
            variables.set(engine);
            needs = new SourceNeeds(engine, sql, relations, padding);
        } catch (IOException | RuntimeException e) {
            engine.close();
            throw e;
        }
    }

    /** False for a copy to one target, whose rows need not pass through DuckDB. */
    public static boolean isNeeded(Session session) {
        return Stream.of(session.steps(), session.checks(), session.rejects(), session.set())
                        .anyMatch(queries -> !queries.isEmpty())
                || session.targets().stream()
                        .anyMatch(target ->
                                target.sql() != null || !target.lines().isEmpty())
                || session.targets().stream().filter(Target::takesRows).count() > 1;
    }

    /** Whether a query over a {@linkplain #stream streamed} source failed, and needs it supplied to tell why. */
    public static boolean isUnexplained(SessionException e) {
        return DuckDb.isLost(e);
    }

    /** Whether a query failed for want of memory. */
    public static boolean isOutOfMemory(SessionException e) {
        return e.getMessage().contains(DuckDb.OUT_OF_MEMORY);
    }

    public SourceNeeds needs() {
        return needs;
    }

    /**
     * Empty only if it is certain that running the mapping on parts of the source, each with all of the other sources,
     * gives the rows and rejects of one run, and {@code set} values that join to its values. No rows are needed.
     */
    public Optional<String> whyNotSplittable(String source) {
        return session.calls().findAny().isPresent()
                ? Optional.of("a step makes calls")
                : new Splitting(sql, source).obstacle();
    }

    /**
     * For each of a target's columns, once the steps have run, the sources whose text may reach it; none if it is not
     * text. The empty name stands for text that the SQL made or respelled.
     */
    public List<Set<String>> origins(Target target) throws IOException {
        return origins(sql.sqlOf(target), Reader.TARGET);
    }

    private List<Set<String>> origins(Sql query, Reader reader) throws IOException {
        List<Field> fields = describe(query, reader);
        List<Set<String>> found = origins.ofColumns(sql.of(query).tree(), fields.size());
        return IntStream.range(0, fields.size())
                .mapToObj(at -> fields.get(at).type().kind() == DataType.Kind.TEXT ? found.get(at) : Set.<String>of())
                .toList();
    }

    private List<Field> describe(Sql query, Reader reader) throws IOException {
        return explained(() -> {
            Compiled compiled = relations.compile(query, reader);
            List<Field> fields = engine.describe(query.place().toString(), compiled.sql());
            return fields.subList(0, fields.size() - (compiled.source().isPresent() ? 1 : 0));
        });
    }

    /**
     * The source, as it is declared, whose rows a {@code rejects} query takes away, once the steps have run. Empty if
     * no one row of a source stands behind each of them, or no target would get them anyway.
     */
    public Optional<String> rejectedFrom(Session.Query rejects) {
        return rejections
                .by(rejects)
                .flatMap(removal -> relations.sourceOf(removal.relation()))
                .flatMap(name -> session.sources().stream()
                        .map(Source::name)
                        .filter(name::equalsIgnoreCase)
                        .findFirst());
    }

    /** Makes rows the table of a source, in place of any that it had. They are read now, and not closed. */
    public void supply(String source, RowStream rows) throws IOException {
        RowStream used = usedColumns(source, rows);
        relations.defineSource(
                source,
                used.fields(),
                engine.store("source " + source, used, SqlEngine.quote("pawl source " + source)));
    }

    /**
     * As {@link #supply}, but if the SQL reads the source only once, its rows flow through that query and are never
     * stored. The caller reads whatever is left of them afterwards.
     *
     * @param expectedRows for planning joins with other sources; 0 where there are none
     */
    public void stream(String source, RowStream rows, long expectedRows) throws IOException {
        if (sql.reads(source) > 1
                || session.calls().findAny().isPresent()
                || !rejections.removals.isEmpty()
                || rows.fields().stream().anyMatch(field -> ArrowInput.isUnbounded(field.type()))) {
            supply(source, rows);
            return;
        }
        List<Batch> first = new ArrayList<>();
        if (stepRows.readsWhole(rows, first)) {
            supply(source, RowStream.of(rows.fields(), first));
            return;
        }
        RowStream used = usedColumns(source, rows.after(first));
        DuckDb.Input input = engine.register(used);
        String query = DuckDb.select(input, used.fields(), input.table());
        if (expectedRows > 0) {
            query += estimatedAt(expectedRows, used.fields().size());
        }
        relations.defineSource(source, used.fields(), query);
    }

    /**
     * What follows a query to raise the planner's estimate of its rows, and adds none. DuckDB takes a stream for one
     * row, and would build a join's table of it. It has no hints, and folds any condition but a random one. The limit
     * keeps that from being tried for each of the rows.
     */
    static String estimatedAt(long rows, int columns) {
        return " UNION ALL SELECT %s FROM range(%d), (FROM range(5) WHERE random() < 0 LIMIT 5)"
                .formatted(String.join(", ", Collections.nCopies(columns, "NULL")), rows);
    }

    /** Also takes away from the targets the rows that the {@code rejects} queries name. */
    public void runSteps() throws IOException {
        for (Session.Query macro : macrosMade ? List.<Session.Query>of() : session.macros()) {
            String body = sql.body(macro).sql.substring("SELECT ".length());
            engine.execute(macro.sql().place().toString(), "CREATE MACRO " + macro.name() + " AS (" + body + "\n)");
        }
        macrosMade = true;
        for (Session.Query step : session.steps()) {
            RowCall call = step.call();
            if (call != null && needs.isSupplied(step.name())) {
                continue;
            }
            boolean stored = context.stopwatch()
                    .time(
                            Stopwatch.STEP,
                            step.name(),
                            () -> explained(() -> call == null
                                    ? relations.defineStep(step)
                                    : relations.defineStep(step, new CallingStep(context, engine, step, call))));
            if (stored && !session.isRealTime()) {

                shareTime(step.sql(), step.name());
            }
            List<Field> fields = engine.describe("step " + step.name(), "FROM " + SqlEngine.quote(step.name()));
            origins.define(
                    step.name(),
                    Field.names(fields),
                    call != null
                            ? Collections.nCopies(fields.size(), Set.of(""))
                            : origins.ofColumns(sql.of(step.sql()).tree(), fields.size()));
            padding.step(step.name(), Field.names(fields), sql.of(step.sql()).tree());
        }
        explained(() -> {
            relations.removeRejected();
            return true;
        });
        if (!session.isRealTime()) {
            stepRows.countStored();
        }
    }

    /** Fails for a query that names what is not there, without running any. */
    public void bindAll() throws IOException {
        for (Sql query : sql.uses()) {
            describe(query, Reader.JUDGE);
        }
    }

    /** Whether a target gets a row, as from a count, although the sources were supplied with none. */
    public boolean makesRows() throws IOException {
        for (Sql query : sql.targets()) {
            try (RowStream rows = lines(query)) {
                if (rows.next() != null) {
                    return true;
                }
            }
        }
        return false;
    }

    /** @throws SessionException for the first check that does not give true */
    public void check() throws IOException {
        for (Session.Query check : session.checks()) {
            Optional<Batch> row = onlyRow(check, "check");
            if (row.isPresent() && !row.get().fields().get(0).type().equals(DataType.BOOLEAN)) {
                throw new SessionException(label(check, "check") + " must give true or false, as count(*) > 0 does");
            }
            if (row.isEmpty() || !Boolean.TRUE.equals(row.get().column(0).object(0))) {
                String message = row.filter(values ->
                                values.columns().size() > 1 && !values.column(1).isNull(0))
                        .map(values -> ": " + ValueWriter.PLAIN.text(values.column(1), 0))
                        .orElse("");
                throw new SessionException(label(check, "check") + " failed" + message + "; no target was changed");
            }
        }
    }

    /** Reports the rows of one of the session's {@code rejects} queries, but for those that an earlier one names. */
    public void reject(Session.Query query, RejectSink rejects) throws IOException {
        String origin = "rejects " + query.name() + ", row ";
        Optional<String> removed = rejections.by(query).map(relations::removedBy);
        try (RowStream rows = removed.isPresent()
                ? trimmed(places.taken(engine.query(label(query, "rejects"), removed.get(), origin)))
                : trimmed(rows(query.sql(), Reader.STEP, label(query, "rejects"), origin))) {
            long named = 0;
            int reason = Field.find(Field.names(rows.fields()), "reason");
            int[] others = IntStream.range(0, rows.fields().size())
                    .filter(position -> position != reason)
                    .toArray();
            for (Batch batch = rows.next(); batch != null; batch = rows.next()) {
                Batch shown = batch.project(others);
                named += batch.size();
                for (int row = 0; row < batch.size(); row++) {
                    boolean given = reason >= 0 && !batch.column(reason).isNull(row);
                    String why = given ? ValueWriter.PLAIN.text(batch.column(reason), row) : query.name();
                    rejects.reject(batch.place(row), why, shown.describe(row));
                }
            }
            if (!session.isRealTime()) {
                context.stopwatch().setRows(Stopwatch.STEP, "rejects " + query.name(), named);
            }
        }
    }

    /** The value of one of the session's {@code set} queries, in its variable's type; NULL if it gives no row. */
    public Value evaluate(Session.Query query) throws IOException {
        ValueType type = context.values().variable(query.name()).type();
        Optional<Batch> row = onlyRow(query, "set");
        if (row.isEmpty() || row.get().column(0).isNull(0)) {
            return Value.nullOf(type);
        }
        SourceStyles styles = new SourceStyles(context, session, origins(query.sql(), Reader.JUDGE));
        return new MarkValues(label(query, "set"), styles, context.zone())
                .value(query.name(), type, row.get(), aggregate(query));
    }

    /** The function that gives the value of a {@code set} query, such as {@code max}; empty if none does. */
    public String aggregate(Session.Query query) {
        return sql.of(query.sql()).aggregate();
    }

    /** The target's rows, whose making is timed as a step of its own. */
    public RowStream timed(Target target, int position, RowStream rows) {
        String name = MappingParts.queryName(position);
        shareTime(sql.sqlOf(target), name);
        return context.stopwatch().timed(Stopwatch.STEP, name, rows);
    }

    /** A step that is not stored has no time of its own. */
    private void shareTime(Sql query, String name) {
        session.steps().stream()
                .filter(step -> sql.of(query).reads(step.name()) > 0 && !relations.isStored(step))
                .forEach(step -> {
                    context.stopwatch().share(step.name(), name);
                    shareTime(step.sql(), name);
                });
    }

    /** Whether a target's rows come in the order in which one of these sources gave them. */
    public boolean keepsOrder(Target target, Collection<String> sources) {
        return new SourceOrder(sql, sources).isKeptBy(sql.sqlOf(target));
    }

    /** A target's rows, in the order of its query. With no ORDER BY, join or grouping that is the source's. */
    public RowStream rows(Target target, String name) throws IOException {
        Sql query = sql.sqlOf(target);
        RowStream rows = rows(query, Reader.TARGET, query.place().toString(), "target " + name + ", row ");
        // A file that stores its decimals' scale must not have one that depends on the values of a run.
        boolean storesTypes = target instanceof Target.File file
                && context.connectors()
                        .format(new FileName(file.name().text()), file.layout())
                        .storesTypes();
        return storesTypes ? rows : trimmed(rows);
    }

    public StepRows stepRows() {
        return stepRows;
    }

    @Override
    public void close() throws IOException {
        engine.close();
    }

    /** The rows of a target's first-lines or last-lines. They see what the target sees. */
    public RowStream lines(Sql query) throws IOException {
        return trimmed(rows(query, Reader.TARGET, query.place().toString(), "line "));
    }

    private RowStream rows(Sql query, Reader reader, String place, String origin) throws IOException {
        return explained(() -> {
            Compiled compiled = relations.compile(query, reader);
            RowStream rows = engine.query(place, compiled.sql(), origin);
            return compiled.source().isPresent() ? places.taken(rows) : rows;
        });
    }

    /** Gives each quotient only the places that it needs. */
    private RowStream trimmed(RowStream rows) {
        List<Field> fields = rows.fields().stream()
                .map(field -> relations.isQuotient(field.type()) ? new Field(field.name(), DataType.NUMERIC) : field)
                .toList();
        return rows.map(
                fields,
                batch -> new Batch(
                        fields,
                        batch.columns().stream()
                                .map(column -> relations.isQuotient(column.type()) ? trimmed(column) : column)
                                .toList(),
                        batch.size(),
                        batch.origin()));
    }

    private static Column trimmed(Column quotients) {
        Column column = new Column(DataType.NUMERIC, quotients.size());
        for (int row = 0; row < quotients.size(); row++) {
            if (quotients.isNull(row)) {
                column.addNull();
            } else {
                column.addDecimal(quotients.decimal(row).stripTrailingZeros());
            }
        }
        return column;
    }

    private Optional<Batch> onlyRow(Session.Query query, String role) throws IOException {
        shareTime(query.sql(), role + " " + query.name());
        try (RowStream rows = context.stopwatch()
                .timed(
                        Stopwatch.STEP,
                        role + " " + query.name(),
                        trimmed(rows(query.sql(), Reader.JUDGE, label(query, role), label(query, role) + ", row ")))) {
            Batch first = rows.next();
            if (first != null && (first.size() > 1 || rows.next() != null)) {
                throw new SessionException(label(query, role) + " gives more than one row; use an aggregate");
            }
            return Optional.ofNullable(first);
        }
    }

    private static String label(Session.Query query, String role) {
        return query.sql().place() + ": " + role + " " + query.name();
    }

    /** Leaves out the columns that no query can use, which DuckDB would otherwise store. */
    private RowStream usedColumns(String source, RowStream rows) {
        List<Field> fields = rows.fields();
        needs.supplied(source, Field.names(fields));
        if (fields.isEmpty()) {
            throw new SessionException(
                    "source " + source + " has no rows to show its columns; declare them in columns");
        }
        int[] used = IntStream.range(0, fields.size())
                .filter(position -> position == 0
                        || needs.mayUse(source, fields.get(position).name()))
                .toArray();
        List<Field> kept = IntStream.of(used).mapToObj(fields::get).toList();
        origins.source(source, kept, type -> source);
        padding.source(source, kept);
        return places.added(rows.map(kept, batch -> batch.project(used)));
    }

    private interface Binding<T> {
        T run() throws IOException;
    }

    /** Adds what a person needs to the two commonest mistakes. DuckDB does not see the columns that were left out. */
    private <T> T explained(Binding<T> binding) throws IOException {
        try {
            return binding.run();
        } catch (SessionException e) {
            String message = e.getMessage();
            if (message.matches("(?s).*([Cc]olumn.*not (found|exist)|not have a column).*")) {
                StringBuilder known = new StringBuilder(message.replaceFirst(" Candidate bindings:.*", ""));
                needs.described()
                        .forEach((source, names) ->
                                known.append(" Source " + source + " has " + String.join(", ", names) + "."));
                throw new SessionException(known.toString());
            }
            if (message.matches("(?s).*(No function matches|Cannot compare|Cannot mix).*VARCHAR.*")) {
                throw new SessionException(message.replaceFirst("\\.? You might need to add explicit type casts.*", "")
                        + ". To use a text as a number or a date, give it a type in its source's columns");
            }
            throw e;
        }
    }
}
