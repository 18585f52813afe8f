package dev.pawl.session.mapping;

import com.google.common.cache.Cache;
import com.google.common.cache.CacheBuilder;
import dev.pawl.definition.RowCall;
import dev.pawl.definition.Session;
import dev.pawl.session.call.Caller;
import dev.pawl.session.call.RowValues;
import dev.pawl.session.context.SessionContext;
import dev.pawl.spi.SessionException;
import dev.pawl.spi.format.DeclaredColumn;
import dev.pawl.spi.format.SqlEngine;
import dev.pawl.spi.rows.BadValue;
import dev.pawl.spi.rows.Batch;
import dev.pawl.spi.rows.Column;
import dev.pawl.spi.rows.DataType;
import dev.pawl.spi.rows.Field;
import dev.pawl.spi.rows.RowStream;
import dev.pawl.spi.rows.TextStyle;
import dev.pawl.spi.rows.Value;
import dev.pawl.spi.rows.ValueReader;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Computes a step that makes a call for each row of its query. Rows and answers pass through memory a page at a time.
 */
final class CallingStep {
    private static final int PAGE = 2048;
    private static final long KEPT_ANSWER_BYTES = 16 << 20;
    private static final String ROW = "pawl row";

    private final SessionContext context;
    private final DuckDb engine;
    private final RowCall call;
    private final String place;
    private final Session.Query step;
    private final String asked;
    private final String answers;
    private final List<Field> fields = new ArrayList<>(List.of(new Field(ROW, DataType.BIGINT)));
    /** Of a call that only reads, for rows that ask the same. */
    private final Cache<Map<String, Value>, List<List<Optional<String>>>> known = CacheBuilder.newBuilder()
            .concurrencyLevel(1)
            .maximumWeight(KEPT_ANSWER_BYTES)
            .<Map<String, Value>, List<List<Optional<String>>>>weigher((row, answer) ->
                    200 + 4 * (row.toString().length() + answer.toString().length()))
            .build();

    CallingStep(SessionContext context, DuckDb engine, Session.Query step, RowCall call) {
        this.context = context;
        this.engine = engine;
        this.call = call;
        this.step = step;
        place = step.sql().place() + ": step " + step.name();
        asked = SqlEngine.quote("pawl asked " + step.name());
        answers = SqlEngine.quote("pawl answers " + step.name());
        DeclaredColumn.fields(call.allColumns(), step.sql().place())
                .forEach(field -> fields.add(
                        field.type().equals(DataType.NUMERIC)
                                ? new Field(field.name(), DataType.decimal(Formula.DIGITS, Formula.QUOTIENT_SCALE))
                                : field));
    }

    /** Makes the calls, and gives the query of the step's rows. */
    String run(String each) throws IOException {
        engine.execute(place, "CREATE OR REPLACE TABLE " + asked + " AS " + each);
        engine.execute(
                place,
                "CREATE OR REPLACE TABLE " + answers + " AS "
                        + engine.store(place, RowStream.of(fields, List.of()), "pawl_page"));
        List<String> columns = Field.names(engine.describe(place, "FROM " + asked));

        long rows = Long.parseLong(engine.ask("SELECT count(*), ? FROM " + asked, ""));
        try (Caller caller = Caller.of(context, call, step.sql().place())) {
            List<String> read = caller.reads(columns);
            String select = read.stream()
                    .map(name -> ", " + SqlEngine.quote(name))
                    .collect(Collectors.joining("", "SELECT rowid", " FROM " + asked));
            for (long first = 0; first < rows; first += PAGE) {
                List<Batch> page = new ArrayList<>();
                try (RowStream stream = engine.query(
                        place,
                        select + " WHERE rowid BETWEEN " + first + " AND " + (first + PAGE - 1) + " ORDER BY rowid",
                        "")) {
                    for (Batch batch = stream.next(); batch != null; batch = stream.next()) {
                        page.add(batch);
                    }
                }
                for (Batch batch : page) {
                    answer(caller, read, batch);
                }
            }
        }
        return "SELECT q.*%s%s FROM %s q LEFT JOIN %s a ON a.%s = q.rowid ORDER BY q.rowid, a.rowid"
                .formatted(
                        without(columns),
                        fields.stream()
                                .skip(1)
                                .map(field -> ", a." + SqlEngine.quote(field.name()))
                                .collect(Collectors.joining()),
                        asked,
                        answers,
                        SqlEngine.quote(ROW));
    }

    /** An EXCLUDE for the columns that the answer has too, and so replaces. */
    private String without(List<String> columns) {
        List<String> both = call.allColumns().stream()
                .map(DeclaredColumn::name)
                .filter(name -> Field.find(columns, name) >= 0)
                .map(SqlEngine::quote)
                .toList();
        return both.isEmpty() ? "" : " EXCLUDE (" + String.join(", ", both) + ")";
    }

    private void answer(Caller caller, List<String> read, Batch rows) throws IOException {
        Batch.Builder given = new Batch.Builder(fields);
        ValueReader reader = new ValueReader(TextStyle.in(context.zone()));
        for (int row = 0; row < rows.size(); row++) {
            context.checkStop();
            Map<String, Value> values = new HashMap<>();
            for (int at = 0; at < read.size(); at++) {
                values.put(read.get(at), RowValues.of(rows.column(at + 1), row, context.zone()));
            }
            for (List<Optional<String>> answer : answer(caller, values)) {
                given.column(0).addNumber(rows.column(0).number(row));
                int bytes = 0;
                for (int at = 1; at < fields.size(); at++) {
                    Optional<String> text = at <= answer.size() ? answer.get(at - 1) : Optional.empty();
                    Column column = given.column(at);
                    bytes += text.map(String::length).orElse(0);
                    try {
                        text.ifPresentOrElse(value -> reader.read(value, column), column::addNull);
                    } catch (BadValue e) {
                        throw new SessionException(
                                place + ": " + e.about(fields.get(at).name(), text.orElse(""))
                                        + "; give it another type in columns");
                    }
                }
                given.endRow(row, bytes);
                if (given.isFull()) {
                    store(given);
                }
            }
        }
        store(given);
    }

    private List<List<Optional<String>>> answer(Caller caller, Map<String, Value> row) throws IOException {
        boolean repeatable = call.statement().filter(RowCall.Statement::cached).isPresent();
        List<List<Optional<String>>> answer = repeatable ? known.getIfPresent(row) : null;
        try {
            answer = answer != null ? answer : caller.answer(row);
        } catch (SessionException e) {
            context.checkStop();
            // Anything else, such as a missing procedure, would be the same for every row.
            if (!call.keepsErrors() || !caller.isAboutRow(e)) {
                throw e;
            }
            return List.of(Stream.concat(
                            call.columns().stream().map(column -> Optional.<String>empty()),
                            Stream.of(Optional.ofNullable(e.getMessage())))
                    .toList());
        }
        if (repeatable) {
            known.put(row, answer);
        }
        return answer;
    }

    private void store(Batch.Builder given) throws IOException {
        if (given.size() > 0) {
            engine.execute(
                    place,
                    "INSERT INTO " + answers + " "
                            + engine.store(place, RowStream.of(fields, List.of(given.build(""))), "pawl_page"));
        }
    }
}
