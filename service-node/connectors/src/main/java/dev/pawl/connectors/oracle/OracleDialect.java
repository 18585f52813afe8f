package dev.pawl.connectors.oracle;

import dev.pawl.spi.Host;
import dev.pawl.spi.database.BatchedStatement;
import dev.pawl.spi.database.Dialect;
import dev.pawl.spi.database.FineTime;
import dev.pawl.spi.database.JdbcCatalog;
import dev.pawl.spi.database.Peculiarities;
import dev.pawl.spi.database.Query;
import dev.pawl.spi.database.Routines;
import dev.pawl.spi.database.TableColumn;
import dev.pawl.spi.database.TableName;
import dev.pawl.spi.database.ValueRules;
import dev.pawl.spi.database.WatchfulSockets;
import dev.pawl.spi.rows.Column;
import dev.pawl.spi.rows.DataType;
import dev.pawl.spi.rows.ValueRule;
import java.math.BigDecimal;
import java.nio.charset.Charset;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.sql.Savepoint;
import java.sql.Types;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Oracle, whose driver has type codes of its own, and whose DATE has a time of day. A database that only imitates it
 * gets its types and its SQL, and is not asked for its catalog.
 */
public final class OracleDialect extends Dialect {
    public static final String PRODUCT = "Oracle";

    private static final int TIMESTAMP_WITH_ZONE = -101;
    private static final int TIMESTAMP_WITH_LOCAL_ZONE = -102;
    private static final int BINARY_FLOAT = 100;
    private static final int BINARY_DOUBLE = 101;

    /** A CHAR holds 2,000 bytes, and a character takes up to four. */
    private static final int LONGEST_CHAR = 500;

    /** Only SELECT can be told how long to wait for a row, so a change is limited as a whole. */
    private static final Duration BATCH_LIMIT = Duration.ofMinutes(30);

    private static final Duration LOCK_WAIT = Duration.ofSeconds(50);
    private static final Pattern PL_SQL = Pattern.compile("<<|(?:begin|declare|create\\s+(?:or\\s+replace\\s+)?"
            + "(?:(?:non)?editionable\\s+)?(?:procedure|function|package|trigger|type))\\b");
    private static final Pattern SLASH_LINE = Pattern.compile("\\n\\s*/\\z");
    private static final String MARKED = "SELECT LISTAGG(sid || ',' || serial# || ',@' || inst_id, ' ')"
            + " WITHIN GROUP (ORDER BY sid) FROM gv$session"
            + " WHERE client_info LIKE ? AND username = USER AND status <> 'KILLED'"
            + " AND NOT (sid = SYS_CONTEXT('USERENV', 'SID') AND inst_id = SYS_CONTEXT('USERENV', 'INSTANCE'))";

    /** No view of the sessions, no right to end one, gone already, and ending as soon as it can. */
    private static final Set<Integer> NOT_ENDED = Set.of(942, 1031, 30, 31);

    @Override
    public Map<String, String> defaultProperties() {
        return Map.of(
                // Otherwise a double travels as a NUMBER, which has no NaN and nothing beyond 1e126.
                "SetFloatAndDoubleUseBinary",
                "true",
                "oracle.net.CONNECT_TIMEOUT",
                "30000",
                "oracle.net.keepAlive",
                "true",
                "oracle.net.TCP_KEEPIDLE",
                Integer.toString(WatchfulSockets.IDLE_SECONDS),
                "oracle.net.TCP_KEEPINTERVAL",
                Integer.toString(WatchfulSockets.PROBE_SECONDS),
                "oracle.net.TCP_KEEPCOUNT",
                Integer.toString(WatchfulSockets.PROBES));
    }

    @Override
    public void configure(Connection connection, Host host) throws SQLException {
        if (isOracle(connection)) {
            // A server can be set to answer a commit before its log is on disk.
            execute(connection, "ALTER SESSION SET COMMIT_WAIT = FORCE_WAIT");
        }
    }

    /** Cutting the connection does not end a statement that waits for a lock. */
    @Override
    public void cancel(Connection connection) throws SQLException {
        try {
            Class<?> own = Class.forName(
                    "oracle.jdbc.OracleConnection", false, connection.getClass().getClassLoader());
            own.getMethod("cancel").invoke(connection.unwrap(own));
        } catch (ReflectiveOperationException e) {
            throw new SQLException("its statement could not be cancelled: " + e, e);
        } finally {
            super.cancel(connection);
        }
    }

    /** A package may have variables, which last as long as the connection. */
    @Override
    public Routines routines() {
        return new Routines(
                "SELECT CASE WHEN type LIKE 'PACKAGE%' THEN 'set_context' ELSE text END FROM all_source WHERE name"
                        + " = upper(?) AND name NOT IN ('DBMS_STATS', 'DBMS_OUTPUT', 'DBMS_MVIEW') ORDER BY type, line",
                "\\balter\\s+session\\b|\\bset_context\\b|\\bset\\s+role\\b|\\bwrapped\\b");
    }

    @Override
    public int keyCharacters() {
        return 1000;
    }

    @Override
    public boolean isTransient(SQLException e) {
        return super.isTransient(e) || OracleErrors.isTransient(e.getErrorCode());
    }

    @Override
    public Duration waitedBefore(SQLException e) {
        return switch (e.getErrorCode()) {
            case OracleErrors.BUSY, OracleErrors.WAIT_EXPIRED -> LOCK_WAIT;
            case OracleErrors.CANCELLED -> BATCH_LIMIT;
            default -> Duration.ZERO;
        };
    }

    @Override
    public boolean isAboutData(SQLException e) {
        return !isTransient(e) && OracleErrors.isAboutRow(e.getErrorCode(), super.isAboutData(e));
    }

    @Override
    public String describe(SQLException e) {
        return super.describe(e).replaceAll(" ?(?:Help: )?https://docs\\.oracle\\.com/error-help/\\S*", "")
                + OracleErrors.advice(e.getErrorCode());
    }

    @Override
    public String typeName(DataType type) {
        return switch (type.kind()) {
            case BOOLEAN -> "number(1)";
            case INTEGER -> "number(19)";
            case DECIMAL -> type.precision() == 0 || type.precision() > 38 ? "number" : type.toString();
            case REAL -> "binary_float";
            case DOUBLE -> "binary_double";
            case TIME -> "varchar2(15)";
            case TEXT ->
                type.precision() == 0 || type.precision() > 4000 ? "clob" : "varchar2(" + type.precision() + " char)";
            case DATE, TIMESTAMP, TIMESTAMPTZ, BINARY -> super.typeName(type);
        };
    }

    @Override
    public List<TableColumn> describe(Connection connection, TableName table, ResultSetMetaData described)
            throws SQLException {
        List<TableColumn> columns = super.describe(connection, table, described);
        String characterSet = "SELECT value FROM nls_database_parameters WHERE parameter = 'NLS_CHARACTERSET'";
        Optional<Charset> narrow = isOracle(connection)
                ? ask(connection, characterSet).flatMap(OracleValues::narrowCharset)
                : Optional.empty();
        if (narrow.isEmpty()) {
            return columns;
        }
        ValueRule encodable = ValueRules.encodable(narrow.get(), "make the column an NVARCHAR2");
        return columns.stream()
                .map(column -> column.typeOr(DataType.TEXT).kind() == DataType.Kind.TEXT && !isNational(column)
                        ? column.with(column.computed(), ValueRules.both(column.rule(), encodable), column.equality())
                        : column)
                .toList();
    }

    @Override
    public ValueRule rule(TableColumn column, int size, int scale) {
        return OracleValues.rule(column, size, scale).orElseGet(() -> super.rule(column, size, scale));
    }

    @Override
    public Optional<String> whyUnsafe(Connection connection, TableName table) throws SQLException {
        String query = "SELECT 'is temporary, so its rows go with their connection' FROM all_tables"
                + " WHERE owner = ? AND table_name = ? AND temporary = 'Y'";
        return isOracle(connection)
                ? ask(connection, query, schemaOf(connection, table), table.table())
                : Optional.empty();
    }

    @Override
    public DataType type(ResultSetMetaData described, int column, String nativeType) throws SQLException {
        return switch (described.getColumnType(column)) {
            case TIMESTAMP_WITH_ZONE, TIMESTAMP_WITH_LOCAL_ZONE ->
                DataType.TIMESTAMPTZ.withFraction(described.getScale(column));
            case BINARY_FLOAT -> DataType.REAL;
            case BINARY_DOUBLE -> DataType.DOUBLE;
            case Types.DATE -> DataType.TIMESTAMP.withFraction(0);
            default ->
                nativeType.equals("date")
                        ? DataType.TIMESTAMP.withFraction(0)
                        : super.type(described, column, nativeType);
        };
    }

    /** FETCH FIRST is only known since release 12. */
    @Override
    public String firstRows(String table, long rows) {
        return "SELECT 1 AS one FROM " + table + " WHERE ROWNUM <= " + rows;
    }

    /** The driver has spellings of its own for these, such as a region's name in place of an offset. */
    @Override
    public @Nullable String text(ResultSet row, int at, TableColumn column) throws SQLException {
        return switch (column.typeOr(DataType.TEXT).kind()) {
            case DECIMAL -> {
                BigDecimal number = row.getBigDecimal(at);
                yield number == null ? null : number.toPlainString();
            }
            case TIMESTAMP, TIMESTAMPTZ ->
                FineTime.read(row, at, column.typeOr(DataType.TEXT).kind());
            default -> row.getString(at);
        };
    }

    /** A text in SQL is a CHAR, and so matches a padded column. A bound one is a VARCHAR2, and would miss its rows. */
    @Override
    public Query adapt(Connection connection, Query query) {
        if (PL_SQL.matcher(query.code()).lookingAt()) {
            return query;
        }
        return query.castCompared((value, position) -> {
            int length = value.content() instanceof String text ? text.codePointCount(0, text.length()) : 0;
            return length > 0 && length <= LONGEST_CHAR ? Optional.of("CHAR(" + length + " CHAR)") : Optional.empty();
        });
    }

    /** Other text would pass through the database's character set. */
    @Override
    public void bind(PreparedStatement statement, int parameter, TableColumn column, Column values, int row)
            throws SQLException {
        if (isNational(column)) {
            statement.setNString(parameter, values.text(row));
        } else {
            bind(statement, parameter, values, row);
        }
    }

    /** Blanks at the end are ignored only between two CHARs, and a DATE's index serves no TIMESTAMP. */
    @Override
    public String keyParameter(TableColumn column) {
        int length = column.typeOr(DataType.TEXT).precision();
        if (JdbcCatalog.isPadded(column)) {
            return isNational(column) ? "CAST(? AS NCHAR(" + length + "))" : "CAST(? AS CHAR(" + length + " CHAR))";
        }
        return column.nativeType().equals("date") ? "CAST(? AS DATE)" : "?";
    }

    @Override
    public BatchedStatement batched(Connection connection, String table, String sql, List<TableColumn> columns)
            throws SQLException {
        return super.batched(connection, table, sql, columns).within(BATCH_LIMIT);
    }

    /** It has no such statement: savepoints end with their transaction. */
    @Override
    public void release(Connection connection, Savepoint savepoint) {}

    /** SQL must not end in a semicolon, and PL/SQL must. The slash that SQL*Plus wants after it is no part of it. */
    @Override
    public Query terminated(Query statement) {
        if (!PL_SQL.matcher(statement.code()).lookingAt()) {
            return statement;
        }
        List<String> pieces = new ArrayList<>(statement.pieces());
        int last = pieces.size() - 1;
        pieces.set(last, SLASH_LINE.matcher(pieces.get(last)).replaceFirst(""));
        Query block = new Query(pieces, statement.values(), statement.zone());
        return block.code().endsWith(";") ? block : block.then("\n;");
    }

    @Override
    public void takeOver(Connection connection, String target, String load) throws SQLException {
        if (isOracle(connection)) {
            try (PreparedStatement mark =
                    connection.prepareStatement("BEGIN DBMS_APPLICATION_INFO.SET_CLIENT_INFO(?); END;")) {
                mark.setString(1, "pawl " + target + " " + load);
                mark.execute();
            }
            evict(connection, target, "%");
        }
    }

    /** A user who may not end sessions waits for their locks instead. */
    @Override
    public void evict(Connection connection, String target, String load) throws SQLException {
        try {
            Optional<String> found =
                    isOracle(connection) ? ask(connection, MARKED, "pawl " + target + " " + load) : Optional.empty();
            for (String session : found.map(list -> List.of(list.split(" "))).orElse(List.of())) {
                execute(connection, "ALTER SYSTEM KILL SESSION '" + session + "' IMMEDIATE");
            }
        } catch (SQLException e) {
            if (!NOT_ENDED.contains(e.getErrorCode())) {
                throw e;
            }
        }
    }

    @Override
    public void lockRow(Connection connection, String table, String keyColumn, String key) throws SQLException {
        String query =
                "SELECT 1 FROM " + table + " WHERE " + keyColumn + " = ? FOR UPDATE WAIT " + LOCK_WAIT.toSeconds();
        ask(connection, query, key);
    }

    private static boolean isNational(TableColumn column) {
        return Set.of("nchar", "nvarchar2", "nclob").contains(column.nativeType());
    }

    private static boolean isOracle(Connection connection) throws SQLException {
        return connection.getMetaData().getDatabaseProductName().equals(PRODUCT);
    }

    @Override
    public Peculiarities peculiarities(Connection connection) throws SQLException {
        return new Peculiarities(
                OracleCases.TYPES,
                connection.getMetaData().getDatabaseProductName().equals(PRODUCT) ? OracleCases.LOADS : List.of());
    }
}
