package dev.pawl.session.realtime;

import dev.pawl.session.context.SessionContext;
import dev.pawl.session.database.Database;
import dev.pawl.session.database.QueryRows;
import dev.pawl.spi.capture.Capture;
import dev.pawl.spi.capture.Capture.Table;
import dev.pawl.spi.capture.ChangeStream;
import dev.pawl.spi.capture.LogPosition;
import dev.pawl.spi.database.Query;
import dev.pawl.spi.rows.Batch;
import dev.pawl.spi.rows.Column;
import dev.pawl.spi.rows.Field;
import dev.pawl.spi.rows.RejectSink;
import dev.pawl.wire.RestartToken;
import java.io.IOException;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Finds each sink's restart tokens, and gives it those that it lacks: a cold start, for the whole session or for a
 * table or connection that is new in it. A snapshot commits whole, with the token of its place in the log.
 */
final class ChangeStart {
    private final SessionContext context;
    private final Capture capture;
    private final List<Sink> sinks;
    private final Mapper mapper;
    private final Feed.Observer observer;
    private final List<Table> tables;
    private final List<Map<String, RestartToken>> tokens = new ArrayList<>();
    private final List<TargetKeys> keys = new ArrayList<>();

    ChangeStart(SessionContext context, Capture capture, List<Sink> sinks, Mapper mapper, Feed.Observer observer)
            throws IOException {
        this.context = context;
        this.capture = capture;
        this.sinks = sinks;
        this.mapper = mapper;
        this.observer = observer;
        this.tables = capture.tables();
        for (Sink sink : sinks) {
            Map<String, RestartToken> known = new HashMap<>(sink.state().getTokensMap());
            known.keySet().retainAll(tables.stream().map(Table::id).toList());
            tokens.add(known);
        }
    }

    Cursors run() throws IOException {
        tables.forEach(this::report);
        for (Sink sink : sinks) {
            FedTargets.admit(sink, mapper, tables);
        }
        capture.attach(RestartTokens.points(
                tokens.stream().flatMap(known -> known.entrySet().stream()).toList()));
        for (int table = 0; table < tables.size(); table++) {
            keys.add(new TargetKeys(capture, table, sinks, mapper));
        }
        for (Table table : tables) {
            if (!table.source().snapshot()) {
                tokensOf(table)
                        .findFirst()
                        .ifPresent(oldest -> tokens.forEach(known -> known.putIfAbsent(table.id(), oldest)));
            }
        }
        if (tokens.stream().anyMatch(known -> known.size() < tables.size())) {
            startCold();
        }
        return new Cursors(tables.stream().map(Table::id).toList(), tokens);
    }

    private void report(Table table) {
        String source = "Source " + table.source().name() + " (" + table.id() + ")";
        for (int sink = 0; sink < sinks.size(); sink++) {
            RestartToken token = tokens.get(sink).get(table.id());
            String where = sinks.get(sink).store().describe();
            context.log(
                    token == null
                            ? "Cold start. " + source + " has no restart token in " + where
                            : "Warm start. " + source + " has the restart token " + Cursors.show(token) + " in "
                                    + where);
        }
        List<String> found = tokensOf(table).map(Cursors::show).distinct().toList();
        if (found.size() > 1) {
            context.log(source
                    + ": the targets must be brought back in step. The changes from %s to %s are read again"
                            .formatted(found.get(0), found.get(found.size() - 1))
                    + " for those that lack them");
        }
    }

    /** Oldest first. */
    private Stream<RestartToken> tokensOf(Table table) {
        return tokens.stream()
                .map(known -> known.get(table.id()))
                .filter(Objects::nonNull)
                .sorted(Comparator.comparing((RestartToken token) -> LogPosition.parse(token.getPosition()))
                        .thenComparingLong(RestartToken::getChangesAfter));
    }

    private void startCold() throws IOException {
        Map<String, RestartToken> fresh = new HashMap<>();
        try (Database reader =
                new Database(context, capture.database.definition().name())) {
            LogPosition position = capture.beginSnapshot(reader);
            List<Batch> none = new ArrayList<>();
            for (Table table : tables) {
                fresh.put(table.id(), RestartTokens.stored(capture.token(table, position)));
                List<Field> fields = new ArrayList<>(capture.fields(table));
                fields.add(Changes.OPERATION);
                none.add(new Batch.Builder(fields).build(""));
            }
            for (int sink = 0; sink < sinks.size(); sink++) {
                emptyTargets(sink);
            }
            for (int table = 0; table < tables.size(); table++) {
                if (tables.get(table).source().snapshot() && !lacking(table).isEmpty()) {
                    context.log("Reading the snapshot of " + tables.get(table).id() + " at " + position);
                    keys.get(table).checkSnapshot(reader);
                    copy(reader, table, none);
                }
            }
        }
        for (int sink = 0; sink < sinks.size(); sink++) {
            Map<String, RestartToken> known = tokens.get(sink);
            fresh.forEach(known::putIfAbsent);
            sinks.get(sink).commit((found, next) -> {
                next.clearTokens().putAllTokens(known);
                return true;
            });
        }
    }

    /** A target with {@code truncate} is emptied when all the tables that feed it start cold. */
    private void emptyTargets(int sink) throws IOException {
        List<Integer> emptied = sinks.get(sink).targets().stream()
                .filter(mapper::truncates)
                .filter(target -> IntStream.range(0, tables.size())
                        .noneMatch(table ->
                                mapper.mayRead(target, table) && !lacking(table).contains(sinks.get(sink))))
                .toList();
        if (!emptied.isEmpty()) {
            sinks.get(sink).empty(emptied);
        }
    }

    private List<Sink> lacking(int table) {
        return IntStream.range(0, sinks.size())
                .filter(sink -> !tokens.get(sink).containsKey(tables.get(table).id()))
                .mapToObj(sinks::get)
                .toList();
    }

    private void copy(Database reader, int table, List<Batch> none) throws IOException {
        List<Field> fields = none.get(table).fields();
        List<Sink> wanting = lacking(table);
        String columns = fields.subList(0, fields.size() - 1).stream()
                .map(field -> reader.dialect().quote(field.name()))
                .collect(Collectors.joining(", "));
        Query query = Query.of(
                "SELECT " + columns + " FROM " + tables.get(table).name().sql(reader.dialect()));
        RejectSink rejects =
                (place, reason, row) -> wanting.get(wanting.size() - 1).reject(table, place, reason, row);
        boolean whole = false;
        QueryRows rows = open(reader, tables.get(table), query, rejects);
        try {
            for (Batch batch = rows.next(); batch != null; batch = rows.next()) {
                context.supervisor().checkStop();
                List<Batch> batches = new ArrayList<>(none);
                batches.set(table, asInserts(batch, fields));
                for (Sink sink : wanting) {
                    sink.apply(MicroBatch.of(batches, table));
                }
                observer.wrote("snapshot of " + tables.get(table).id());
            }
            whole = true;
        } finally {
            // Closing the rows closes the connection, whose snapshot the next table needs.
            if (!whole) {
                rows.close();
            }
        }
    }

    private static QueryRows open(Database reader, Table table, Query query, RejectSink rejects) {
        try {
            return new QueryRows(reader, table.id(), query, List.of(), rejects);
        } catch (SQLException e) {
            throw reader.failure("the snapshot of " + table.id(), e);
        }
    }

    private static Batch asInserts(Batch batch, List<Field> fields) {
        Column operation = new Column(Changes.OPERATION.type(), batch.size());
        for (int row = 0; row < batch.size(); row++) {
            operation.addText(ChangeStream.INSERT);
        }
        List<Column> columns = new ArrayList<>(batch.columns());
        columns.add(operation);
        return new Batch(fields, columns, batch.size(), batch.origin());
    }
}
