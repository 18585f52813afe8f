package dev.pawl.connectors.mariadb;

import dev.pawl.spi.Host;
import dev.pawl.spi.database.Cursor;
import dev.pawl.spi.database.Dialect;
import dev.pawl.spi.database.Filtering;
import dev.pawl.spi.database.Query;
import dev.pawl.spi.database.Routines;
import dev.pawl.spi.database.RowWriter;
import dev.pawl.spi.database.Sieve;
import dev.pawl.spi.database.Staging;
import dev.pawl.spi.database.TableColumn;
import dev.pawl.spi.database.TableName;
import dev.pawl.spi.database.WatchfulSockets;
import dev.pawl.spi.rows.Column;
import dev.pawl.spi.rows.DataType;
import dev.pawl.spi.rows.Moments;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.sql.SQLSyntaxErrorException;
import java.sql.Statement;
import java.sql.Types;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Properties;
import java.util.Set;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.mariadb.jdbc.Driver;

/** MariaDB and MySQL, through MariaDB's driver. Sessions run in strict mode, and in UTC. */
public final class MariaDbDialect extends Dialect {
    private static final int LOCK_WAIT_TIMEOUT = 1205;
    private static final int NO_SUCH_THREAD = 1094;
    /** Too many connections, shutting down, deadlock, read-only after a failover, and killed. */
    private static final Set<Integer> TRANSIENT = Set.of(1040, 1053, 1213, 1290, 1927, LOCK_WAIT_TIMEOUT);
    /** Truncated, not in its character set, wrong for its type, signalled by a trigger, and against a check. */
    static final Set<Integer> ABOUT_DATA = Set.of(1265, 1267, 1366, 1526, 1643, 1644, 3819, 4025);

    /** The native type of a double with so many decimal places, which follow. */
    private static final String FIXED_DOUBLE = "double with places ";

    private static final int ANY_PLACES = 31;
    private static final Set<String> SPELLED = Set.of("date", "datetime", "timestamp", "time", "bit");

    /** By the server's own defaults, a 0 may become a new key, an empty text NULL, a warning unseen, a query short. */
    private static final String SETTINGS = """
            SET net_write_timeout = 3600, max_error_count = 64, sql_notes = 1,
              sql_select_limit = 18446744073709551615, sql_auto_is_null = 0,
              sql_mode = CONCAT_WS(',', 'STRICT_ALL_TABLES,NO_AUTO_VALUE_ON_ZERO',
                NULLIF(REPLACE(@@sql_mode, 'EMPTY_STRING_IS_NULL', 'STRICT_ALL_TABLES'), SPACE(0)))
            """;

    private static final Routines ROUTINES = new Routines(
            "SELECT coalesce(nullif(routine_definition, ''), '@x') FROM information_schema.routines"
                    + " WHERE routine_name = ? AND routine_schema <> 'sys'",
            "(?<![@\\w])@\\w|\\btemporary\\b|\\bset\\s+(@@|session\\b|names\\b|\\w+_(checks|zone|bin)\\b)");

    @Override
    public Map<String, String> defaultProperties() {
        return Map.of(
                "tinyInt1isBit", "false",
                "yearIsDateType", "false",
                // The text protocol cuts a FLOAT to six digits.
                "useServerPrepStmts", "true",
                "allowMultiQueries", "true",
                "allowLocalInfile", "true",
                "tcpKeepIdle", Integer.toString(WatchfulSockets.IDLE_SECONDS),
                "tcpKeepInterval", Integer.toString(WatchfulSockets.PROBE_SECONDS),
                "tcpKeepCount", Integer.toString(WatchfulSockets.PROBES));
    }

    @Override
    public Connection connect(String url, Properties properties, Host host) throws SQLException {
        String own = url.replaceFirst("^jdbc:mysql:", "jdbc:mariadb:");
        try {
            return new Driver().connect(own, properties);
        } catch (SQLException e) {
            boolean chosen =
                    (url + properties.keySet()).toLowerCase(Locale.ROOT).matches("(?s).*(sslmode|usessl).*");
            if (chosen || !String.valueOf(e.getMessage()).contains("RSA public key is not available")) {
                throw e;
            }
            // MySQL wants the password itself. As MySQL's own clients do, send it only over TLS.
            Properties encrypted = new Properties();
            encrypted.putAll(properties);
            encrypted.put("sslMode", "trust");
            return new Driver().connect(own, encrypted);
        }
    }

    @Override
    public void configure(Connection connection, Host host) throws SQLException {
        execute(connection, SETTINGS + ", time_zone = '+00:00'");
        // Repeatable read locks the gaps between keys, on which partitions would deadlock.
        connection.setTransactionIsolation(Connection.TRANSACTION_READ_COMMITTED);
    }

    /** A user's time zone is left, since NOW() follows it. Only what it would make wrong is refused. */
    @Override
    public void keepSafe(Connection connection, Host host) throws SQLException {
        execute(connection, SETTINGS);
    }

    @Override
    public Routines routines() {
        return ROUTINES;
    }

    @Override
    public Cursor read(Connection connection, Query query, Predicate<String> asText) throws SQLException {
        requireUtc(connection);
        return super.read(connection, query, asText);
    }

    private static void requireUtc(Connection connection) throws SQLException {
        String zone = ask(connection, "SELECT @@time_zone").orElseThrow();
        if (!zone.equals("+00:00") && !zone.equals("UTC")) {
            throw new SQLException("on-connect or a pre-sql has set time_zone to " + zone + ", which would shift the"
                    + " values of TIMESTAMP columns; leave that out, and set the session's time-zone");
        }
    }

    @Override
    public int keyCharacters() {
        return 750;
    }

    @Override
    public Query adapt(Connection connection, Query query) throws SQLException {
        return MariaDbParameters.adapt(connection, query);
    }

    @Override
    public void forbidWrites(Connection connection) throws SQLException {
        execute(connection, "SET SESSION TRANSACTION READ ONLY");
    }

    @Override
    public boolean isTransient(SQLException e) {
        // The driver also gives a connection up whose character set a statement has changed. It names whichever of
        // the settings the server reports first.
        return (hasState(e, "08") && !String.valueOf(e.getMessage()).matches("(?s).*character[ _]set.*"))
                || TRANSIENT.contains(e.getErrorCode());
    }

    /** A full disk or table, an error of the engine, and no memory. */
    @Override
    public boolean isFaultOfServer(SQLException e) {
        return Set.of(1021, 1114, 1030, 1037, 1038, 1041).contains(e.getErrorCode());
    }

    @Override
    public Duration waitedBefore(SQLException e) {
        return Duration.ofSeconds(e.getErrorCode() == LOCK_WAIT_TIMEOUT ? 50 : 0);
    }

    @Override
    public boolean isAboutData(SQLException e) {
        return super.isAboutData(e) || ABOUT_DATA.contains(e.getErrorCode());
    }

    @Override
    public String describe(SQLException e) {
        return super.describe(e).replaceAll("\\(conn=\\d+\\) ", "");
    }

    @Override
    public String quote(String name) {
        return '`' + name.replace("`", "``") + '`';
    }

    @Override
    public String typeName(DataType type) {
        return switch (type.kind()) {
            case REAL -> "float";
            case TIMESTAMP, TIMESTAMPTZ -> "datetime(" + type.scale() + ")";
            case TEXT -> type.precision() == 0 ? "longtext" : type.toString();
            case BINARY -> "longblob";
            case BOOLEAN, INTEGER, DECIMAL, DOUBLE, DATE, TIME -> super.typeName(type);
        };
    }

    @Override
    public String tableOptions() {
        return " ENGINE = InnoDB CHARACTER SET utf8mb4";
    }

    @Override
    public List<TableColumn> describe(Connection connection, TableName table, ResultSetMetaData described)
            throws SQLException {
        List<TableColumn> columns = columns(described);
        if (columns.stream().anyMatch(column -> column.nativeType().equals("timestamp"))) {
            requireUtc(connection);
        }
        return new MariaDbColumns(connection, this, table.sql(this)).complete(columns);
    }

    @Override
    public List<String> hiddenColumns(Connection connection, TableName table) throws SQLException {
        List<String> hidden = new ArrayList<>();
        try (Statement statement = connection.createStatement();
                ResultSet column = statement.executeQuery("SHOW COLUMNS FROM " + table.sql(this))) {
            while (column.next()) {
                if (column.getString("Extra").contains("INVISIBLE")) {
                    hidden.add(column.getString("Field"));
                }
            }
        }
        return hidden;
    }

    @Override
    public Optional<String> whyUnsafe(Connection connection, TableName table) throws SQLException {
        return ask(
                connection,
                "SELECT CONCAT('is a ', engine, ' table, which cannot roll back') FROM information_schema.tables"
                        + " JOIN information_schema.engines USING (engine)"
                        + " WHERE table_schema = ? AND table_name = ? AND transactions <> 'YES'",
                Objects.requireNonNullElse(table.schema(), connection.getCatalog()),
                table.table());
    }

    @Override
    public String nativeType(ResultSetMetaData described, int column) throws SQLException {
        boolean fixed = described.getColumnType(column) == Types.DOUBLE && described.getScale(column) < ANY_PLACES;
        return fixed ? FIXED_DOUBLE + described.getScale(column) : super.nativeType(described, column);
    }

    @Override
    public DataType type(ResultSetMetaData described, int column, String nativeType) throws SQLException {
        return switch (nativeType) {
            case "bigint unsigned" -> DataType.decimal(20, 0);
            case "int unsigned", "integer unsigned" -> DataType.BIGINT;
            case "smallint unsigned" -> DataType.INTEGER;
            case "year" -> DataType.SMALLINT;
            case "bit" ->
                switch (described.getPrecision(column)) {
                    case 1 -> DataType.BOOLEAN;
                    case Long.SIZE -> DataType.decimal(20, 0);
                    default -> DataType.BIGINT;
                };
            case "timestamp" -> DataType.TIMESTAMPTZ.withFraction(described.getScale(column));
            case "decimal unsigned" -> DataType.decimal(described.getPrecision(column) + 1, described.getScale(column));
            default ->
                nativeType.endsWith("text") || described.getColumnType(column) == Types.OTHER
                        ? DataType.TEXT
                        : super.type(described, column, nativeType);
        };
    }

    /** The driver turns a zero date into NULL, and moves a TIMESTAMP into the node's zone. */
    @Override
    public boolean readsAsText(TableColumn column) {
        return switch (column.typeOr(DataType.TEXT).kind()) {
            case DATE, TIME, TIMESTAMP, TIMESTAMPTZ -> true;
            default -> column.nativeType().equals("bit") || column.nativeType().startsWith(FIXED_DOUBLE);
        };
    }

    @Override
    public @Nullable String text(ResultSet row, int at, TableColumn column) throws SQLException {
        if (column.nativeType().startsWith(FIXED_DOUBLE)) {
            double stored = row.getDouble(at);
            int places = Integer.parseInt(column.nativeType().substring(FIXED_DOUBLE.length()));
            return row.wasNull() ? null : MariaDbSpelling.fixed(stored, places);
        }
        if (!SPELLED.contains(column.nativeType())) {
            return row.getString(at);
        }
        MariaDbSpelling.Spelled value = row.getObject(at, MariaDbSpelling.Spelled.class);
        return value == null ? null : value.text();
    }

    @Override
    public void bind(PreparedStatement statement, int parameter, Column values, int row) throws SQLException {
        if (values.type().kind() == DataType.Kind.TIMESTAMPTZ && !Moments.isInfinite(values.number(row))) {
            statement.setObject(parameter, Moments.dateTime(values.number(row)));
        } else {
            super.bind(statement, parameter, values, row);
        }
    }

    @Override
    public String firstRows(String table, long rows) {
        return "SELECT 1 AS one FROM " + table + " LIMIT " + rows;
    }

    @Override
    public Filtering filtering() {
        return new Filtering() {
            @Override
            public int mostKeys() {
                return 50_000;
            }
        };
    }

    @Override
    public Optional<Sieve> sieve(Connection connection, TableName table, List<TableColumn> columns)
            throws SQLException {
        // MySQL runs loops only in stored routines.
        return connection.getMetaData().getDatabaseProductName().equals("MariaDB")
                ? Optional.of(new MariaDbSieve(
                        connection, this, table, columns, MariaDbConstraints.of(connection, this, table, columns)))
                : Optional.empty();
    }

    @Override
    public RowWriter inserter(Connection connection, String table, List<TableColumn> columns) throws SQLException {
        boolean textual = columns.stream().noneMatch(column -> DataType.BINARY.equals(column.type()));
        return textual
                        && ask(connection, "SELECT 1 FROM DUAL WHERE @@local_infile")
                                .isPresent()
                ? new MariaDbLoadData(connection, this, table, columns)
                : super.inserter(connection, table, columns);
    }

    @Override
    public Optional<Staging> staging() {
        return Optional.of(new Staging() {
            @Override
            public String create(Connection connection, TableName table, List<TableColumn> columns)
                    throws SQLException {
                // A rollback does not remove a temporary table.
                execute(connection, clear("pawl_staged"));
                // A server can be set to refuse a table that has no primary key.
                execute(
                        connection,
                        ("CREATE TEMPORARY TABLE pawl_staged (pawl_row bigint AUTO_INCREMENT PRIMARY KEY)"
                                        + " SELECT %s FROM %s LIMIT 0")
                                .formatted(quoted(columns), table.sql(MariaDbDialect.this)));
                return "pawl_staged";
            }

            @Override
            public String update(String table, String staged, List<String> columns, String joined) {
                String set = columns.stream()
                        .map(column -> "t." + column + " = s." + column)
                        .collect(Collectors.joining(", "));
                return "UPDATE pawl_staged s JOIN " + table + " t ON " + joined + " SET " + set;
            }

            @Override
            public String delete(String table, String staged, List<String> key, String joined) {
                return "DELETE t FROM pawl_staged s JOIN " + table + " t ON " + joined;
            }

            @Override
            public String clear(String staged) {
                return "DROP TEMPORARY TABLE IF EXISTS " + staged;
            }
        });
    }

    @Override
    public Optional<String> sessionOf(Connection connection) throws SQLException {
        return ask(connection, "SELECT CONNECTION_ID()");
    }

    /** The locks of rows show only to a user with the PROCESS privilege. */
    @Override
    public Optional<String> lockHolder(Connection connection, String session) throws SQLException {
        Optional<String> ofTable = ask(
                connection,
                "SELECT 'another session' FROM information_schema.PROCESSLIST WHERE ID = ? AND STATE"
                        + " LIKE 'Waiting for%lock'",
                session);
        try {
            return ofTable.isPresent()
                    ? ofTable
                    : ask(
                            connection,
                            "SELECT 'another transaction' FROM information_schema.INNODB_TRX WHERE"
                                    + " trx_mysql_thread_id = ? AND trx_state = 'LOCK WAIT'",
                            session);
        } catch (SQLSyntaxErrorException denied) {
            return Optional.empty();
        }
    }

    @Override
    public void takeOver(Connection connection, String target, String load) throws SQLException {
        for (String lock : List.of("pawl " + target, "pawl " + target + " " + load)) {
            endHolder(connection, lock);
            ask(connection, "SELECT GET_LOCK(?, 1)", lock);
        }
    }

    @Override
    public void evict(Connection connection, String target, String load) throws SQLException {
        endHolder(connection, "pawl " + target + " " + load);
    }

    private static void endHolder(Connection connection, String lock) throws SQLException {
        Optional<String> holder = ask(connection, "SELECT NULLIF(IS_USED_LOCK(?), CONNECTION_ID())", lock);
        try {
            if (holder.isPresent()) {
                execute(connection, "KILL " + Long.parseLong(holder.get()));
            }
        } catch (SQLException e) {
            if (e.getErrorCode() != NO_SUCH_THREAD) {
                throw e;
            }
        }
    }

    @Override
    public Optional<Pattern> wordsBeforeFile() {
        return Optional.of(Pattern.compile("(?is)\\blocal\\b.*?\\binfile\\b"));
    }
}
