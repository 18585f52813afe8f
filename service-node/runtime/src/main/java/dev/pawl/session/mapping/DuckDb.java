package dev.pawl.session.mapping;

import dev.pawl.session.context.RunnerSettings;
import dev.pawl.session.context.SessionContext;
import dev.pawl.spi.Background;
import dev.pawl.spi.SessionException;
import dev.pawl.spi.Sql;
import dev.pawl.spi.format.SqlEngine;
import dev.pawl.spi.rows.Batch;
import dev.pawl.spi.rows.DataType;
import dev.pawl.spi.rows.Field;
import dev.pawl.spi.rows.RowStream;
import java.io.IOException;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.StringJoiner;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BooleanSupplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.arrow.c.ArrowArrayStream;
import org.apache.arrow.c.Data;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.memory.RootAllocator;
import org.apache.arrow.vector.ipc.ArrowReader;
import org.duckdb.DuckDBChunkedResult;
import org.duckdb.DuckDBConnection;
import org.duckdb.DuckDBPreparedStatement;
import org.duckdb.DuckDBResultSet;
import org.duckdb.DuckDBScalarFunction;
import org.jspecify.annotations.Nullable;

/** DuckDB for one job. Nothing that the job makes outlives it. */
public final class DuckDb implements SqlEngine {
    static final String OUT_OF_MEMORY =
            "the query needs more memory than it can spill; raise the node's mapping-memory";

    private static final AtomicLong NUMBERS = new AtomicLong();
    private static final ScheduledExecutorService WATCH = Background.timer("mapping-watch");
    private static final long WATCH_MILLIS = 100;
    /** It filters a join's input by the other side's keys even below a DISTINCT ON, which then picks other rows. */
    private static final String UNSOUND = "join_filter_pushdown";

    private static final Pattern DIVISION_BY_ZERO =
            Pattern.compile("Division by zero in expression (\\(.*?\\))\\. Use");
    private static final Pattern TRY = Pattern.compile("(?i)\\btry\\s*\\(");
    private static final Pattern GATHERS_ROWS =
            Pattern.compile("\"name\": \"\\w*(ORDER_BY|GROUP_BY|AGGREGATE|WINDOW|TOP_N|CTE)");

    private final DuckDBConnection connection;
    private final DuckDbInstance instance;
    private final long threads;
    private final Set<Statement> running = ConcurrentHashMap.newKeySet();
    private final Future<?> watch;
    private volatile boolean interrupted;
    private volatile boolean failed;
    private volatile BooleanSupplier further = () -> false;
    private int storedRowsInABatch = Batch.ROWS;
    private final List<ArrowInput> inputs = new ArrayList<>();
    private final List<ArrowArrayStream> streams = new ArrayList<>();

    /** Apart, so that checking SQL does not load Arrow. */
    private static final class Memory {
        static final BufferAllocator ARROW = new RootAllocator();
    }

    /** A stream that can be scanned once, under a name. */
    public record Input(String table, ArrowInput reader) {}

    /**
     * For users' SQL, which can reach no file, no network and no setting. Once {@code stopping} is true, queries are
     * cancelled.
     */
    DuckDb(RunnerSettings settings, long memory, ZoneId zone, BooleanSupplier stopping) throws IOException {
        this(settings, memory, zone, stopping, true);
    }

    private DuckDb(RunnerSettings settings, long memory, ZoneId zone, BooleanSupplier stopping, boolean confined)
            throws IOException {
        threads = threads(memory);
        try {
            instance = DuckDbInstance.take(settings, confined);
            instance.set("memory_limit", memory + " bytes");
            instance.set("threads", Long.toString(threads));
            instance.set("disabled_optimizers", UNSOUND);
            connection = instance.begin(zone);
        } catch (SQLException e) {
            throw new SessionException("the mapping's engine: " + explain(String.valueOf(e.getMessage())));
        }
        watch = WATCH.scheduleWithFixedDelay(
                () -> cancelIf(() -> stopping.getAsBoolean() || further.getAsBoolean()),
                WATCH_MILLIS,
                WATCH_MILLIS,
                TimeUnit.MILLISECONDS);
    }

    /** Loads DuckDB and Arrow in the background, so that the first session need not wait for them. */
    public static void warmUp(RunnerSettings settings) {
        Background.thread("warm-up").execute(() -> {
            try {
                rehearse(settings);
            } catch (IOException | RuntimeException | LinkageError e) {
                // A session that needs DuckDB will meet this again, and report it; one that does not may run.
                System.err.println("DuckDB does not work here: " + e);
            }
        });
    }

    /** Passes one row through DuckDB and Arrow, which loads them. */
    public static void rehearse(RunnerSettings settings) throws IOException {
        List<Field> fields = List.of(new Field("text", DataType.TEXT));
        Batch.Builder row = new Batch.Builder(fields);
        row.column(0).addText("");
        row.endRow(1, 0);
        try (DuckDb engine = new DuckDb(settings, settings.mappingMemory(), ZoneOffset.UTC, () -> false)) {
            Input input = engine.register(RowStream.of(fields, List.of(row.build(""))));
            try (RowStream result = engine.query("", "FROM " + input.table(), "")) {
                result.drain();
            }
        }
    }

    void alsoStopWhen(BooleanSupplier condition) {
        further = condition;
    }

    /** Call it before any of these queries runs. */
    void expect(Stream<Sql> queries) throws IOException {
        if (queries.anyMatch(sql -> TRY.matcher(sql.text()).find())) {
            // DuckDB moves a call that comes twice out of its try(), where its error then fails the query.
            try {
                instance.set("disabled_optimizers", UNSOUND + ",common_subexpressions");
            } catch (SQLException e) {
                throw failure("the mapping's engine", e);
            }
        }
    }

    @Override
    public void execute(String place, String sql) throws IOException {
        try (Statement statement = connection.createStatement()) {
            running.add(statement);
            try {
                statement.execute(sql);
            } finally {
                running.remove(statement);
            }
        } catch (SQLException e) {
            throw failure(place, e);
        }
    }

    /** The rows of a table or a view. It can be cancelled. */
    long count(String table) throws IOException {
        try (Statement statement = connection.createStatement()) {
            running.add(statement);
            try (ResultSet result = statement.executeQuery("SELECT count(*) FROM " + SqlEngine.quote(table))) {
                return result.next() ? result.getLong(1) : 0;
            } finally {
                running.remove(statement);
            }
        } catch (SQLException e) {
            throw failure(table, e);
        }
    }

    /** Runs a statement with a text as its parameter, and gives the first value of its result, if it has one. */
    String ask(String sql, @Nullable String parameter) throws IOException {
        try (PreparedStatement statement = connection.prepareStatement(sql)) {
            statement.setString(1, parameter);
            if (!statement.execute()) {
                return "";
            }
            try (ResultSet result = statement.getResultSet()) {
                return result.next() ? result.getString(1) : "";
            }
        } catch (SQLException e) {
            throw failure("the mapping's engine", e);
        }
    }

    /** Adds a function, which DuckDB calls on threads of its own, and gives its name. */
    String register(List<String> parameters, String result, DuckDBScalarFunction body) {
        return SqlFunctions.register(connection, instance.newFunctionName(), parameters, result, body);
    }

    /** DuckDB's own words for why a query does not bind; empty if it does. */
    String bindingError(String sql) {
        try {
            connection.prepareStatement(sql).close();
            return "";
        } catch (SQLException e) {
            return String.valueOf(e.getMessage());
        }
    }

    Input register(RowStream rows) {
        ArrowInput reader = new ArrowInput(Memory.ARROW, rows);
        ArrowArrayStream stream = ArrowArrayStream.allocateNew(Memory.ARROW);
        Data.exportArrayStream(Memory.ARROW, reader, stream);
        String table = "pawl_input_" + NUMBERS.incrementAndGet();
        inputs.add(reader);
        streams.add(stream);
        connection.registerArrowStream(table, stream);
        return new Input(table, reader);
    }

    /** A query of an input's columns, under their own names and types, from the table that holds its rows. */
    public static String select(Input input, List<Field> fields, String table) {
        StringJoiner columns = new StringJoiner(", ", "SELECT ", " FROM " + table);
        for (int position = 0; position < fields.size(); position++) {
            columns.add(input.reader().expression(position) + " AS "
                    + SqlEngine.quote(fields.get(position).name()));
        }
        return columns.toString();
    }

    @Override
    public String queryOf(String place, RowStream rows) throws IOException {
        if (rows.fields().stream().anyMatch(field -> ArrowInput.isUnbounded(field.type()))) {
            return store(place, rows, "stored");
        }
        Input input = register(rows);
        return select(input, rows.fields(), input.table());
    }

    /** For formats, which share a session's memory with its mapping. */
    public static SqlEngine.Starter forFormats(SessionContext context) {
        return () -> new DuckDb(
                context.settings(),
                context.memory().bytes() / 2,
                context.zone(),
                context.supervisor()::isStopping,
                false);
    }

    /** Copies rows into a table, which can be read any number of times, and gives the query of them. */
    public String store(String place, RowStream rows, String table) throws IOException {
        Input input = register(rows);
        execute(place, "CREATE OR REPLACE TABLE %s AS FROM %s; DROP VIEW %2$s".formatted(table, input.table()));
        storedRowsInABatch =
                Math.min(storedRowsInABatch, inputs.remove(inputs.size() - 1).rowsInABatch());
        streams.remove(streams.size() - 1).close();
        return select(input, rows.fields(), table);
    }

    @Override
    public List<Field> describe(String place, String sql) throws IOException {
        try (PreparedStatement statement = connection.prepareStatement(sql)) {
            return ResultTypes.fields(statement.getMetaData());
        } catch (SQLException e) {
            throw failure(place, e);
        }
    }

    @Override
    public RowStream query(String place, String sql, String origin) throws IOException {
        try {
            PreparedStatement statement = connection.prepareStatement(sql);
            List<Field> fields = ResultTypes.fields(statement.getMetaData());
            if (!inputs.isEmpty()) {
                instance.set("threads", Long.toString(isRowByRow(sql) ? 1 : threads));
            }
            String cast = ResultTypes.castToPlainTypes(statement.getMetaData());
            if (!cast.isEmpty()) {
                statement.close();
                statement = connection.prepareStatement("SELECT " + cast + " FROM (" + sql + "\n)");
            }
            return new Result(place, sql, statement, fields, origin);
        } catch (SQLException e) {
            throw failure(place, e);
        }
    }

    @Override
    public void close() throws IOException {
        watch.cancel(false);
        try {
            connection.close();
            instance.end(failed);
        } catch (SQLException e) {
            throw new IOException(e);
        }
        for (ArrowArrayStream stream : streams) {
            if (stream.snapshot().release != 0) {
                stream.release();
            }
            stream.close();
        }
    }

    /** DuckDB maps a stream row by row on one thread, and if that is not the caller's, the caller spins meanwhile. */
    private boolean isRowByRow(String sql) throws SQLException {
        try (Statement statement = connection.createStatement();
                ResultSet plan = statement.executeQuery("EXPLAIN (FORMAT json) " + sql)) {
            return plan.next() && !GATHERS_ROWS.matcher(plan.getString(2)).find();
        }
    }

    private void cancelIf(BooleanSupplier stopping) {
        for (Statement statement : running) {
            try {
                if (stopping.getAsBoolean()) {
                    interrupted = true;
                    statement.cancel();
                }
            } catch (SQLException alreadyEnded) {
                running.remove(statement);
            }
        }
    }

    /** Each thread needs room of its own to sort and join in. */
    private static long threads(long memory) {
        return Math.max(1, Math.min(Runtime.getRuntime().availableProcessors(), memory / (100 << 20)));
    }

    private SessionException failure(String place, Exception e) throws IOException {
        failed = true;
        for (ArrowInput input : inputs) {
            input.rethrow();
        }
        if (interrupted) {
            return SessionException.stopped("stopped on request");
        }
        return new SessionException(place + ": " + explain(String.valueOf(e.getMessage())));
    }

    /** The driver says only this of an error that a streamed query meets before its first rows. */
    static boolean isLost(Exception e) {
        return String.valueOf(e.getMessage()).endsWith("Invalid result set");
    }

    /** DuckDB's message on one line, without its echo of the SQL, which has been rewritten by then. */
    static String explain(String message) {
        if (message.contains("Out of Memory Error")) {
            return OUT_OF_MEMORY;
        }
        String[] marked = message.split(SqlFunctions.MARK, -1);
        if (marked.length > 2) {
            return marked[1];
        }
        Matcher zero = DIVISION_BY_ZERO.matcher(message);
        if (zero.find()) {
            return "division by zero " + zero.group(1) + Formula.ZERO_ADVICE;
        }
        if (message.contains("Permission Error")) {
            return "a mapping reads only the session's sources; declare the file under sources";
        }
        return message.replaceFirst("(?s)^.*CDataJniException\\{.*?message=(.*)}$", "$1")
                .replaceFirst("(?s)^.*closed pending query result\\s*Error: ", "")
                .replaceFirst("(?s)\\s*LINE \\d+:.*", "")
                .replaceFirst("^(Binder|Catalog|Parser|Conversion|Invalid Input) Error: ", "")
                .replaceAll("\\s*\\R\\s*", " ");
    }

    /** A result that is computed as it is read. */
    private final class Result implements RowStream {
        private final String place;
        private final String sql;
        private final PreparedStatement statement;
        private final List<Field> fields;
        private final String origin;
        private @Nullable ArrowOutput reader;

        Result(String place, String sql, PreparedStatement statement, List<Field> fields, String origin) {
            this.sql = sql;
            this.place = place;
            this.statement = statement;
            this.fields = fields;
            this.origin = origin;
        }

        @Override
        public List<Field> fields() {
            return fields;
        }

        @Override
        public @Nullable Batch next() throws IOException {
            try {
                if (reader == null) {
                    running.add(statement);
                    DuckDBResultSet result = (DuckDBResultSet) statement.executeQuery();
                    int rows =
                            inputs.stream().mapToInt(ArrowInput::rowsInABatch).reduce(storedRowsInABatch, Math::min);
                    reader =
                            new ArrowOutput((ArrowReader) result.arrowExportStream(Memory.ARROW, rows), fields, origin);
                }
                return reader.next();
            } catch (SQLException | IOException e) {
                throw failure(place, inputs.isEmpty() && !interrupted && isLost(e) ? repeated(e) : e);
            }
        }

        /** Runs the query again by the one call of the driver that keeps an early error's message. */
        private Exception repeated(Exception lost) {
            try (PreparedStatement anew = connection.prepareStatement(sql);
                    DuckDBChunkedResult again =
                            anew.unwrap(DuckDBPreparedStatement.class).query()) {
                boolean more = true;
                while (more) {
                    more = again.nextChunk();
                }
                return lost;
            } catch (SQLException e) {
                return e;
            }
        }

        @Override
        public void close() throws IOException {
            running.remove(statement);
            try (statement) {
                if (reader != null) {
                    reader.close();
                }
            } catch (SQLException e) {
                throw failure(place, e);
            }
        }
    }
}
