package dev.pawl.connectors.sqlserver;

import dev.pawl.spi.Host;
import dev.pawl.spi.database.BatchedStatement;
import dev.pawl.spi.database.Dialect;
import dev.pawl.spi.database.Equality;
import dev.pawl.spi.database.FineTime;
import dev.pawl.spi.database.Peculiarities;
import dev.pawl.spi.database.Query;
import dev.pawl.spi.database.Routines;
import dev.pawl.spi.database.RowWriter;
import dev.pawl.spi.database.TableColumn;
import dev.pawl.spi.database.TableName;
import dev.pawl.spi.database.ZonedColumns;
import dev.pawl.spi.rows.Batch;
import dev.pawl.spi.rows.Column;
import dev.pawl.spi.rows.DataType;
import dev.pawl.spi.rows.DataType.Kind;
import dev.pawl.spi.rows.Value;
import dev.pawl.spi.rows.ValueRule;
import java.nio.charset.StandardCharsets;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.sql.Savepoint;
import java.sql.Statement;
import java.sql.Types;
import java.time.Duration;
import java.time.LocalDateTime;
import java.time.format.DateTimeFormatter;
import java.time.temporal.TemporalAccessor;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Microsoft SQL Server. A database that only imitates it gets its types and its SQL, and is not asked for its catalog.
 */
public final class SqlServerDialect extends Dialect {
    public static final String PRODUCT = "Microsoft SQL Server";

    private static final int DATETIMEOFFSET = -155;
    private static final int LONGEST_VARCHAR = 8000;
    private static final Duration LOCK_WAIT = Duration.ofSeconds(50);

    /** By a server's own defaults, rows may go uncounted, a long text be cut, and any error end the transaction. */
    private static final String SETTINGS = "SET NOCOUNT OFF; SET XACT_ABORT OFF; SET ANSI_WARNINGS ON;"
            + " SET ANSI_NULLS ON; SET NUMERIC_ROUNDABORT OFF; SET LOCK_TIMEOUT " + LOCK_WAIT.toMillis();

    /** Finds a table whose changes run no trigger: no view, and none of its own or behind a cascade. */
    private static final String RUNS_NO_TRIGGER = """
            SELECT 1 FROM sys.tables t WHERE t.object_id = OBJECT_ID(?)
              AND COALESCE(PARSENAME(?, 3), DB_NAME()) = DB_NAME()
              AND NOT EXISTS (SELECT 1 FROM sys.triggers WHERE parent_id = t.object_id AND is_disabled = 0)
              AND NOT EXISTS (SELECT 1 FROM sys.foreign_keys WHERE referenced_object_id = t.object_id
                AND (delete_referential_action > 0 OR update_referential_action > 0))""";

    private static final String TIME_COLUMNS =
            "SELECT TABLE_NAME, COLUMN_NAME, CASE WHEN DATA_TYPE = 'datetime' THEN 1 ELSE 0 END"
                    + " FROM INFORMATION_SCHEMA.COLUMNS"
                    + " WHERE DATA_TYPE LIKE 'datetime%' AND CHARINDEX(LOWER(TABLE_NAME), ?) > 0";

    /** A user who may not see other sessions finds none. */
    private static final String END_MARKED = """
            DECLARE @kill varchar(max) = '';
            SELECT @kill = @kill + 'KILL ' + CAST(session_id AS varchar(9)) + ';' FROM sys.dm_exec_sessions
              WHERE session_id <> @@SPID AND login_name = SUSER_SNAME() AND SUBSTRING(context_info, 1, %d) = 0x%s;
            IF @@TRANCOUNT > 0 COMMIT;
            IF @kill <> '' AND HAS_PERMS_BY_NAME(NULL, NULL, 'ALTER ANY CONNECTION') = 1 EXEC (@kill);""";

    private static final int SESSION_GONE = 6106;
    private static final Set<Integer> NO_SUCH_SAVEPOINT = Set.of(3903, 6401);
    private static final Pattern CALL = Pattern.compile("\\b(?:exec|execute|call)\\b|^\\S+\\s+@");

    @Override
    public Map<String, String> defaultProperties() {
        return Map.of(
                "sendTimeAsDatetime", "false",
                // Otherwise the driver makes question marks of what the database's code page lacks.
                "sendStringParametersAsUnicode", "true",
                "xopenStates", "false",
                // Its bulk copy passes over triggers and constraints, and its errors have no numbers.
                "useBulkCopyForBatchInsert", "false",
                // Pawl connects again itself, and then raises its fence.
                "connectRetryCount", "0");
    }

    @Override
    public void configure(Connection connection, Host host) throws SQLException {
        if (isSqlServer(connection)) {
            execute(connection, SETTINGS);
        }
    }

    /** A source holds nobody up, so it may wait for a writer as long as that takes. */
    @Override
    public void forbidWrites(Connection connection) throws SQLException {
        super.forbidWrites(connection);
        if (isSqlServer(connection)) {
            execute(connection, "SET LOCK_TIMEOUT -1");
        }
    }

    /** A procedure's own settings and temporary tables end with it. */
    @Override
    public Routines routines() {
        return new Routines(
                "SELECT COALESCE(definition, '##') FROM sys.sql_modules WHERE LOWER(OBJECT_NAME(object_id)) = ?",
                "##|\\bcontext_info\\b|session_context\\b|\\bset\\s+(dateformat|datefirst|language)\\b");
    }

    @Override
    public int keyCharacters() {
        return 430;
    }

    @Override
    public boolean isTransient(SQLException e) {
        return (super.isTransient(e) && !SqlServerErrors.isUntrusted(e)) || SqlServerErrors.isTransient(e);
    }

    @Override
    public Duration waitedBefore(SQLException e) {
        return e.getErrorCode() == SqlServerErrors.LOCK_TIMEOUT ? LOCK_WAIT : Duration.ZERO;
    }

    @Override
    public boolean isAboutData(SQLException e) {
        return super.isAboutData(e) || SqlServerErrors.isAboutRow(e);
    }

    /** The first of its errors is the cause. The connection's id would make each try's message a new one. */
    @Override
    public String describe(SQLException e) {
        return super.describe(new SQLException(e.getMessage())).replaceAll(" ClientConnectionId:\\S+", "")
                + SqlServerErrors.advice(e);
    }

    @Override
    public String typeName(DataType type) {
        return switch (type.kind()) {
            case BOOLEAN -> "bit";
            case TIMESTAMP -> "datetime2(" + type.scale() + ")";
            case TIMESTAMPTZ -> "datetimeoffset(" + type.scale() + ")";
            case TEXT ->
                "nvarchar(" + (type.precision() == 0 || type.precision() > 4000 ? "max" : type.precision()) + ")";
            case BINARY -> "varbinary(max)";
            case INTEGER, DECIMAL, REAL, DOUBLE, DATE, TIME -> super.typeName(type);
        };
    }

    @Override
    public List<TableColumn> describe(Connection connection, TableName table, ResultSetMetaData described)
            throws SQLException {
        List<TableColumn> columns = super.describe(connection, table, described);
        return isSqlServer(connection) ? SqlServerColumns.complete(connection, this, table, columns) : columns;
    }

    @Override
    public ValueRule rule(TableColumn column, int size, int scale) {
        Optional<DataType> time = timeType(column.jdbcType());
        ValueRule rule = SqlServerColumns.rule(column.nativeType(), time.orElse(column.typeOr(DataType.TEXT)))
                .orElseGet(() -> super.rule(column, size, scale));
        return time.isPresent() && scale > DataType.MICROSECOND_DIGITS ? new FineTime(time.get(), rule) : rule;
    }

    /** The driver says that they always are, whatever the database's collation. */
    @Override
    public boolean tellsNamesByCase(Connection connection) throws SQLException {
        return !isSqlServer(connection)
                || ask(connection, "SELECT 1 WHERE N'a' <> N'A'").isPresent();
    }

    @Override
    public Optional<String> whyUnsafe(Connection connection, TableName table) throws SQLException {
        if (table.table().startsWith("#")) {
            return Optional.of("is temporary, so its rows go with their connection");
        }
        String query =
                "SELECT 'is kept only in memory' FROM sys.tables WHERE object_id = OBJECT_ID(?) AND durability = 1";
        return isSqlServer(connection) ? ask(connection, query, table.sql(this)) : Optional.empty();
    }

    @Override
    public DataType type(ResultSetMetaData described, int column, String nativeType) throws SQLException {
        Optional<DataType> time = timeType(described.getColumnType(column));
        if (time.isEmpty()) {
            return nativeType.equals("geometry") || nativeType.equals("geography")
                    ? DataType.BINARY
                    : super.type(described, column, nativeType);
        }
        int scale = described.getScale(column);
        return scale > DataType.MICROSECOND_DIGITS ? DataType.TEXT : time.get().withFraction(scale);
    }

    @Override
    public String firstRows(String table, long rows) {
        return "SELECT TOP " + rows + " 1 AS one FROM " + table;
    }

    @Override
    public @Nullable String text(ResultSet row, int at, TableColumn column) throws SQLException {
        Optional<DataType> time = timeType(column.jdbcType());
        return time.isPresent() ? FineTime.read(row, at, time.get().kind()) : row.getString(at);
    }

    /**
     * The driver sends text as nvarchar, which keeps a varchar's index from being used, and a timestamp as datetime2,
     * which no datetime that ends in 3 or 7 equals. A procedure's arguments cannot be cast.
     */
    @Override
    public Query adapt(Connection connection, Query query) throws SQLException {
        if (CALL.matcher(query.code()).find()) {
            return query;
        }
        boolean hasThirds = query.values().stream().anyMatch(SqlServerDialect::standsForThirds);
        ZonedColumns old = hasThirds ? new ZonedColumns(connection, TIME_COLUMNS, query) : null;
        return query.castCompared((value, position) -> {
            if (value.content() instanceof String text) {
                return text.length() <= LONGEST_VARCHAR && Equality.FOLDED.isPlain(text)
                        ? Optional.of("varchar(" + LONGEST_VARCHAR + ")")
                        : Optional.empty();
            }
            return old != null
                            && standsForThirds(value)
                            && old.meetsInstants(position).orElse(false)
                    ? Optional.of("datetime")
                    : Optional.empty();
        });
    }

    /**
     * A date or a time goes as text, which the server reads as its column's type. The driver would move those before
     * 1583 by days, and compare a datetime as a datetime2.
     */
    @Override
    public void bind(PreparedStatement statement, int parameter, Column values, int row) throws SQLException {
        DateTimeFormatter format = switch (values.type().kind()) {
            case DATE -> DateTimeFormatter.ISO_LOCAL_DATE;
            case TIME -> DateTimeFormatter.ISO_LOCAL_TIME;
            case TIMESTAMP -> DateTimeFormatter.ISO_LOCAL_DATE_TIME;
            case TIMESTAMPTZ -> DateTimeFormatter.ISO_OFFSET_DATE_TIME;
            case BOOLEAN, INTEGER, DECIMAL, REAL, DOUBLE, TEXT, BINARY -> null;
        };
        if (format != null) {
            statement.setNString(parameter, format.format((TemporalAccessor) values.object(row)));
        } else if (values.type().kind() == Kind.TEXT) {
            statement.setNString(parameter, values.text(row));
        } else {
            super.bind(statement, parameter, values, row);
        }
    }

    /** With the type that its values are sent as, since the driver prepares a statement again when one changes. */
    @Override
    public void bindNull(PreparedStatement statement, int parameter, TableColumn column) throws SQLException {
        statement.setNull(
                parameter,
                switch (column.typeOr(DataType.TEXT).kind()) {
                    case TEXT, DATE, TIME, TIMESTAMP, TIMESTAMPTZ -> Types.NVARCHAR;
                    case INTEGER -> Types.BIGINT;
                    case BINARY -> Types.VARBINARY;
                    case BOOLEAN, DECIMAL, REAL, DOUBLE -> column.jdbcType();
                });
    }

    /** Compared with an nvarchar, a varchar column would be scanned for every row. */
    @Override
    public String keyParameter(TableColumn column) {
        return column.rule() instanceof SqlServerColumns.Narrow narrow
                ? "CAST(? COLLATE " + narrow.collation() + " AS varchar(" + LONGEST_VARCHAR + "))"
                : "?";
    }

    /** In a batch, the driver takes a trigger's first update count for the row's, and drops any error after it. */
    @Override
    public BatchedStatement batched(Connection connection, String table, String sql, List<TableColumn> columns)
            throws SQLException {
        boolean plain = isSqlServer(connection)
                && ask(connection, RUNS_NO_TRIGGER, table, table).isPresent();
        BatchedStatement statement = super.batched(connection, table, sql, columns);
        return plain ? statement : statement.singly();
    }

    /** Rows that have a value for the identity column keep it. One table at a time can be open to that. */
    @Override
    public RowWriter inserter(Connection connection, String table, List<TableColumn> columns) throws SQLException {
        String query = "SELECT name FROM sys.identity_columns WHERE object_id = OBJECT_ID(?)";
        Optional<String> identity = isSqlServer(connection) ? ask(connection, query, table) : Optional.empty();
        if (columns.stream().noneMatch(column -> column.name().equals(identity.orElse(null)))) {
            return super.inserter(connection, table, columns);
        }
        execute(connection, "SET IDENTITY_INSERT " + table + " ON");
        RowWriter rows = super.inserter(connection, table, columns);
        return new RowWriter() {
            @Override
            public void write(Batch batch) throws SQLException {
                rows.write(batch);
            }

            @Override
            public long finish() throws SQLException {
                return rows.finish();
            }

            @Override
            public void close() throws SQLException {
                rows.close();
                execute(connection, "SET IDENTITY_INSERT " + table + " OFF");
            }
        };
    }

    /**
     * A failed conversion or a trigger's error ends the transaction, and the driver then passes over a rollback to a
     * savepoint in silence. If a later row of the batch has begun another, that one lacks the savepoint.
     */
    @Override
    public boolean rollBack(Connection connection, Savepoint savepoint) throws SQLException {
        if (isSqlServer(connection) && !ask(connection, "SELECT XACT_STATE()").equals(Optional.of("1"))) {
            return false;
        }
        try {
            return super.rollBack(connection, savepoint);
        } catch (SQLException e) {
            if (NO_SUCH_SAVEPOINT.contains(e.getErrorCode())) {
                return false;
            }
            throw e;
        }
    }

    /** It has no such statement: savepoints end with their transaction. */
    @Override
    public void release(Connection connection, Savepoint savepoint) {}

    /** MERGE must end in a semicolon, and any other statement may. A call in JDBC's braces is the driver's to read. */
    @Override
    public Query terminated(Query statement) {
        String code = statement.code();
        return code.endsWith(";") || code.startsWith("{") ? statement : statement.then("\n;");
    }

    @Override
    public void takeOver(Connection connection, String target, String load) throws SQLException {
        if (isSqlServer(connection)) {
            execute(connection, "SET CONTEXT_INFO 0x" + hex("pawl " + target + " " + load));
            evict(connection, target, "");
        }
    }

    /** KILL is refused within a transaction, so this commits what came before. */
    @Override
    public void evict(Connection connection, String target, String load) throws SQLException {
        if (!isSqlServer(connection)) {
            return;
        }
        String mark = "pawl " + target + " " + load;
        try (Statement statement = connection.createStatement()) {
            executeScript(statement, END_MARKED.formatted(mark.length(), hex(mark)));
        } catch (SQLException e) {
            if (e.getErrorCode() != SESSION_GONE) {
                throw e;
            }
        }
    }

    private static boolean standsForThirds(Value value) {
        return value.content() instanceof LocalDateTime time
                && time.getNano() % 10_000_000 != 0
                && time.getNano() % 1000 == 0
                && SqlServerColumns.isDatetime(time.getNano() / 1000);
    }

    private static Optional<DataType> timeType(int jdbcType) {
        return switch (jdbcType) {
            case Types.TIME -> Optional.of(DataType.TIME);
            case Types.TIMESTAMP -> Optional.of(DataType.TIMESTAMP);
            case DATETIMEOFFSET, Types.TIMESTAMP_WITH_TIMEZONE -> Optional.of(DataType.TIMESTAMPTZ);
            default -> Optional.empty();
        };
    }

    private static String hex(String mark) {
        return HexFormat.of().formatHex(mark.getBytes(StandardCharsets.US_ASCII));
    }

    private static boolean isSqlServer(Connection connection) throws SQLException {
        return connection.getMetaData().getDatabaseProductName().equals(PRODUCT);
    }

    @Override
    public Peculiarities peculiarities(Connection connection) throws SQLException {
        return new Peculiarities(
                SqlServerCases.TYPES,
                connection.getMetaData().getDatabaseProductName().equals(PRODUCT) ? SqlServerCases.LOADS : List.of());
    }
}
