package dev.pawl.session.mapping;

import dev.pawl.definition.Session;
import dev.pawl.definition.Sql;
import dev.pawl.definition.Target;
import dev.pawl.expression.Value;
import dev.pawl.expression.ValueType;
import dev.pawl.session.context.Context;
import dev.pawl.session.rows.Batch;
import dev.pawl.session.rows.Column;
import dev.pawl.session.rows.Conversion;
import dev.pawl.session.rows.DataType;
import dev.pawl.session.rows.Field;
import dev.pawl.session.rows.RejectSink;
import dev.pawl.session.rows.RowStream;
import dev.pawl.session.rows.SessionException;
import dev.pawl.session.rows.TextStyle;
import dev.pawl.session.rows.ValueWriter;
import java.io.Closeable;
import java.io.IOException;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * A session's SQL. {@link #supply} each source, {@link #runSteps}, and then ask for each result once. A real-time
 * session repeats that for each micro-batch, supplying only the sources that changed.
 */
public final class Mapping implements Closeable {
    private final Context context;
    private final Session session;
    private final Engine engine;
    private final Map<Sql, Bound> queries = new LinkedHashMap<>();
    private final Map<Value, String> variables = new HashMap<>();
    private final Map<String, List<String>> suppliedColumns = new LinkedHashMap<>();
    private final Set<String> mentioned = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
    private boolean macrosMade;

    private record Bound(String text, ParsedQuery parsed) {}

    /** Parses every query, so that a mistake shows before any source is read. */
    public Mapping(Context context, Session session) throws IOException {
        this.context = context;
        this.session = session;
        this.engine = new Engine(
                context.settings(),
                context.settings().mappingMemory(),
                context.zone(),
                // A real-time session that is stopped still has its last micro-batch to map.
                () -> context.supervisor().isStopping() && !session.isRealTime());
        try {
            engine.confine();
            for (Session.Query macro : session.macros()) {
                parse(macro.sql(), "SELECT ");
            }
            for (Sql sql : uses()) {
                parse(sql, "");
            }
        } catch (IOException | RuntimeException e) {
            engine.close();
            throw e;
        }
    }

    /** False for a copy to one target, whose rows need not pass through DuckDB. */
    public static boolean isNeeded(Session session) {
        return Stream.of(session.steps(), session.checks(), session.rejects(), session.set())
                        .anyMatch(queries -> !queries.isEmpty())
                || session.targets().stream().anyMatch(target -> target.sql() != null)
                || session.targets().stream().filter(Target::takesRows).count() > 1;
    }

    /** Whether a query over a {@linkplain #stream streamed} source failed, and needs it supplied to tell why. */
    public static boolean isUnexplained(SessionException e) {
        return Engine.isLost(e);
    }

    /** The column names in the session's SQL. */
    public List<String> mentionedColumns() {
        return List.copyOf(mentioned);
    }

    /** Makes rows the table of a source, in place of any that it had. They are read now, and not closed. */
    public void supply(String source, RowStream rows) throws IOException {
        RowStream used = usedColumns(source, rows);
        createView(source, engine.store("source " + source, used, Engine.quote("pawl source " + source)));
    }

    /**
     * As {@link #supply}, but if the SQL reads the source only once, its rows flow through that query and are never
     * stored. The caller reads whatever is left of them afterwards.
     *
     * @param expectedRows for planning joins with other sources; 0 where there are none
     */
    public void stream(String source, RowStream rows, long expectedRows) throws IOException {
        if (reads(source) > 1 || rows.fields().stream().anyMatch(field -> ArrowInput.isUnbounded(field.type()))) {
            supply(source, rows);
            return;
        }
        RowStream used = usedColumns(source, rows);
        Engine.Input input = engine.register(used);
        String query = Engine.select(input, used.fields(), input.table());
        if (expectedRows > 0) {
            // DuckDB takes a stream for one row, and would build a join's table of it. This adds only to its estimate.
            query += " UNION ALL SELECT %s FROM range(%d), (FROM range(5) WHERE random() < 0)"
                    .formatted(
                            String.join(", ", Collections.nCopies(used.fields().size(), "NULL")), expectedRows);
        }
        createView(source, query);
    }

    /** A step that is read more than once is stored, so that all who read it see the same rows. */
    public void runSteps() throws IOException {
        for (Session.Query macro : macrosMade ? List.<Session.Query>of() : session.macros()) {
            String body = bound(macro.sql()).text().substring("SELECT ".length());
            engine.execute(macro.sql().place().toString(), "CREATE MACRO " + macro.name() + " AS (" + body + "\n)");
        }
        macrosMade = true;
        for (Session.Query step : session.steps()) {
            String form = reads(step.name()) > 1 || bound(step.sql()).parsed().opaque ? "TABLE" : "VIEW";
            String create = "CREATE OR REPLACE %s %s AS %s"
                    .formatted(
                            form, Engine.quote(step.name()), bound(step.sql()).text());
            explained(() -> {
                engine.execute(step.sql().place() + ": step " + step.name(), create);
                return true;
            });
        }
    }

    /** Fails for a query that names what is not there, without running any. */
    public void bindAll() throws IOException {
        for (Sql sql : uses()) {
            explained(() -> engine.describe(sql.place().toString(), bound(sql).text()));
        }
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

    /** Rejects every row of one of the session's {@code rejects} queries. */
    public void reject(Session.Query query, RejectSink rejects) throws IOException {
        try (RowStream rows = rows(query.sql(), label(query, "rejects"), "rejects " + query.name() + ", row ")) {
            int reason = Field.find(Field.names(rows.fields()), "reason");
            int[] others = IntStream.range(0, rows.fields().size())
                    .filter(position -> position != reason)
                    .toArray();
            for (Batch batch = rows.next(); batch != null; batch = rows.next()) {
                Batch shown = batch.project(others);
                for (int row = 0; row < batch.size(); row++) {
                    boolean given = reason >= 0 && !batch.column(reason).isNull(row);
                    String why = given ? ValueWriter.PLAIN.text(batch.column(reason), row) : query.name();
                    rejects.reject(batch.place(row), why, shown.describe(row));
                }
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
        String function = aggregate(query);
        if (type.isNumber() && row.get().column(0).type().isBytes() && function.matches("min|max")) {
            throw new SessionException(label(query, "set") + " takes the " + function + " of text, where \"9\" is after"
                    + " \"10\"; give the column a type in its source's columns");
        }
        DataType wanted = type.isText()
                ? DataType.TEXT
                : type == ValueType.INTEGER
                        ? DataType.BIGINT
                        : DataType.parse(type.key()).orElseThrow();
        Column value = new Conversion(List.of(new Field(query.name(), wanted)), TextStyle.in(context.zone()))
                .apply(row.get(), RejectSink.NONE)
                .column(0);
        return type.parse(ValueWriter.PLAIN.text(value, 0));
    }

    /** The function that gives the value of a {@code set} query, such as {@code max}; empty if none does. */
    public String aggregate(Session.Query query) {
        return bound(query.sql()).parsed().aggregate();
    }

    /** A target's rows, in the order of its query. With no ORDER BY, join or grouping that is the source's. */
    public RowStream rows(Target target, String name) throws IOException {
        Sql sql = sqlOf(target);
        return rows(sql, sql.place().toString(), "target " + name + ", row ");
    }

    @Override
    public void close() throws IOException {
        engine.close();
    }

    private RowStream rows(Sql sql, String place, String origin) throws IOException {
        return explained(() -> engine.query(place, bound(sql).text(), origin));
    }

    private Optional<Batch> onlyRow(Session.Query query, String role) throws IOException {
        try (RowStream rows = rows(query.sql(), label(query, role), label(query, role) + ", row ")) {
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

    /** Each query, once for every time that it is run. */
    private List<Sql> uses() {
        List<Sql> uses = new ArrayList<>();
        Stream.of(session.steps(), session.checks(), session.rejects(), session.set())
                .flatMap(List::stream)
                .forEach(query -> uses.add(query.sql()));
        session.targets().stream().filter(Target::takesRows).forEach(target -> uses.add(sqlOf(target)));
        return uses;
    }

    private Sql sqlOf(Target target) {
        Sql given = target.sql();
        return given != null
                ? given
                : new Sql("FROM " + Engine.quote(session.sources().get(0).name()), target.place());
    }

    private int reads(String table) {
        // A macro may be called any number of times.
        return uses().stream().mapToInt(sql -> bound(sql).parsed().reads(table)).sum()
                + session.macros().stream()
                        .mapToInt(macro -> 2 * bound(macro.sql()).parsed().reads(table))
                        .sum();
    }

    private Bound bound(Sql sql) {
        return Objects.requireNonNull(queries.get(sql));
    }

    private void parse(Sql sql, String prefix) throws IOException {
        Map<Value, String> added = new LinkedHashMap<>();
        String text = prefix
                + context.values().bind(sql.text(), value -> {
                    String name = variables.computeIfAbsent(value, key -> "value" + variables.size());
                    added.put(value, name);
                    return "getvariable('" + name + "')";
                });
        for (Map.Entry<Value, String> variable : added.entrySet()) {
            Value value = variable.getKey();
            engine.ask("SET VARIABLE %s = CAST(? AS %s)".formatted(variable.getValue(), sqlType(value)), value.text());
        }
        ParsedQuery parsed = new ParsedQuery(engine, text);
        parsed.fault(sql.place()).ifPresent(fault -> {
            throw new SessionException(fault.toString());
        });
        mentioned.addAll(parsed.columns);
        queries.put(sql, new Bound(text, parsed));
    }

    private static String sqlType(Value value) {
        return switch (value.type()) {
            case STRING, SQL -> "VARCHAR";
            // As for a literal, so that it can be added to a date or given to a function of an integer.
            case INTEGER -> value.isNull() || value.asNumber().toBigInteger().bitLength() < 32 ? "INTEGER" : "BIGINT";
            case DECIMAL -> {
                BigDecimal number = value.isNull() ? BigDecimal.ZERO : new BigDecimal(value.asText());
                int precision = Math.max(number.precision(), number.scale() + 1);
                yield "DECIMAL(" + precision + ", " + number.scale() + ")";
            }
            case BOOLEAN, DATE, TIMESTAMP -> value.type().key();
        };
    }

    /** Leaves out the columns that no query can use, which DuckDB would otherwise store. */
    private RowStream usedColumns(String source, RowStream rows) {
        List<Field> fields = rows.fields();
        suppliedColumns.put(source, Field.names(fields));
        if (fields.isEmpty()) {
            throw new SessionException(
                    "source " + source + " has no rows to show its columns; declare them in columns");
        }
        boolean all = queries.values().stream().anyMatch(query -> query.parsed().usesAllColumns);
        int[] used = IntStream.range(0, fields.size())
                .filter(position -> all
                        || position == 0
                        || mentioned.contains(fields.get(position).name()))
                .toArray();
        return rows.map(IntStream.of(used).mapToObj(fields::get).toList(), batch -> batch.project(used));
    }

    private void createView(String source, String query) throws IOException {
        engine.execute("source " + source, "CREATE OR REPLACE VIEW " + Engine.quote(source) + " AS " + query);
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
                suppliedColumns.forEach((source, names) ->
                        known.append(" Source " + source + " has " + String.join(", ", names) + "."));
                throw new SessionException(known.toString());
            }
            if (message.matches("(?s).*(No function matches|Cannot compare|Cannot mix).*VARCHAR.*")) {
                throw new SessionException(message.replaceFirst("\\.? You might need to add explicit type casts.*", "")
                        + ". A file's column is text unless its source's columns give it a type");
            }
            throw e;
        }
    }
}
