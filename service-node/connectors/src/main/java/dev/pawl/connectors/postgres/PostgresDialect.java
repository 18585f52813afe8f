package dev.pawl.connectors.postgres;

import dev.pawl.spi.Host;
import dev.pawl.spi.database.Cursor;
import dev.pawl.spi.database.Dialect;
import dev.pawl.spi.database.Filtering;
import dev.pawl.spi.database.Query;
import dev.pawl.spi.database.Route;
import dev.pawl.spi.database.Routines;
import dev.pawl.spi.database.RowWriter;
import dev.pawl.spi.database.Sieve;
import dev.pawl.spi.database.Staging;
import dev.pawl.spi.database.TableColumn;
import dev.pawl.spi.database.TableName;
import dev.pawl.spi.database.WatchfulSockets;
import dev.pawl.spi.rows.ByteSink;
import dev.pawl.spi.rows.Column;
import dev.pawl.spi.rows.DataType;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.sql.Types;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Properties;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.postgresql.Driver;
import org.postgresql.PGConnection;
import org.postgresql.util.PSQLException;
import org.postgresql.util.ServerErrorMessage;

/** PostgreSQL: COPY in both directions, and DDL that rolls back. */
public final class PostgresDialect extends Dialect {
    private static final String END_OTHERS = "SELECT count(pg_terminate_backend(pid)) FROM pg_stat_activity"
            + " WHERE application_name LIKE ? AND pid <> pg_backend_pid() AND usename = session_user"
            + " AND (state <> 'idle' OR pg_backend_pid() = CAST(? AS integer))";

    /** A commit that is answered before it is on disk could be lost after the journal holds the success. */
    private static final String DURABLE = "SELECT set_config('synchronous_commit', 'local', pg_backend_pid()"
            + " <> CAST(? AS integer)) WHERE current_setting('synchronous_commit') = 'off'";

    /**
     * The driver takes the zone of whichever node it runs on. A statement that has waited for a lock must see what its
     * holder committed, and one whose client is gone should not wait. The rest keep the texts of values exact, and the
     * same on every server.
     */
    private static final String SETTINGS = """
            SELECT set_config(name, value, CAST(? AS boolean)) FROM (VALUES ('TimeZone', ?),
              ('synchronous_commit', CASE current_setting('synchronous_commit') WHEN 'off' THEN 'local' END),
              ('default_transaction_isolation', 'read committed'),
              ('client_connection_check_interval', CASE WHEN version() LIKE '%linux%'
                AND CAST(current_setting('server_version_num') AS integer) >= 140000 THEN '1s' END),
              ('IntervalStyle', 'postgres'), ('extra_float_digits', '3'), ('bytea_output', 'hex'), ('array_nulls', 'on')
            ) AS wanted (name, value) WHERE value IS NOT NULL
            """;

    /** Of a table, its partitions, the tables that inherit from it, and those that its rules or its view name. */
    static final String FAMILY = """
            WITH RECURSIVE family (id) AS (SELECT CAST(CAST(? AS regclass) AS oid)
              UNION SELECT next FROM family, LATERAL (SELECT inhrelid FROM pg_inherits WHERE inhparent = id
                UNION ALL SELECT refobjid FROM pg_rewrite r JOIN pg_depend ON objid = r.oid
                WHERE ev_class = id AND classid = r.tableoid AND refclassid = CAST('pg_class' AS regclass)) n (next))
            """;

    /** The bits 2 and 64 of a trigger's type are BEFORE and INSTEAD OF, and 1 is FOR EACH ROW. */
    private static final String MAY_DROP_ROWS = FAMILY + """
            SELECT 1 FROM family WHERE EXISTS (SELECT FROM pg_rewrite WHERE ev_class = id AND ev_type <> '1')
              OR EXISTS (SELECT FROM pg_trigger WHERE tgrelid = id AND tgtype & 1 > 0 AND tgtype & 66 > 0)
              OR row_security_active(id) LIMIT 1
            """;

    private static final String ROUTE = """
            SELECT CASE WHEN NOT relhasrules AND NOT row_security_active(oid) THEN 'DIRECT'
              WHEN EXISTS (%s SELECT FROM family JOIN pg_rewrite ON ev_class = id AND ev_type <> '1') THEN 'REWRITTEN'
              WHEN relkind = 'v' OR row_security_active(oid) THEN 'FILTERED' ELSE 'DIRECT' END
            FROM pg_class WHERE oid = CAST(? AS regclass)
            """.formatted(FAMILY);

    /** TRUNCATE refuses a view, and takes also the rows that row security hides. */
    private static final String SHOWS_A_PART =
            "SELECT 1 FROM pg_class WHERE oid = CAST(? AS regclass) AND (relkind = 'v' OR row_security_active(oid))";

    private static final Routines ROUTINES = new Routines(
            "SELECT pg_get_functiondef(oid) FROM pg_proc WHERE lower(proname) = ? AND prokind IN ('f', 'p')"
                    + " AND pronamespace <> CAST('pg_catalog' AS regnamespace)",
            "\\bset_config\\b|\\btemp(orary)?\\s+(table|view|sequence)\\b"
                    + "|(;|\\$|\\b(begin|then|else|loop|execute\\s+(format\\s*\\()?'))(\\s|--.*)*+set\\s");

    /** The states of PL/pgSQL's own errors, and those that a trigger's author has made up. */
    static final String RAISED = "(P0|45|[I-OQ-WYZ]).*";

    /** Where an error arose, if that was in reading a value: some types give their syntax errors odd states. */
    private static final Pattern IN_A_VALUE =
            Pattern.compile("COPY .*, line \\d+, column |.*portal.* parameter \\$\\d");

    @Override
    public Map<String, String> defaultProperties() {
        return Map.of(
                "ApplicationName",
                "pawl",
                "tcpKeepAlive",
                "true",
                "assumeMinServerVersion",
                "12",
                "socketFactory",
                WatchfulSockets.class.getName());
    }

    @Override
    public Connection connect(String url, Properties properties, Host host) throws SQLException {
        return new Driver().connect(url, properties);
    }

    @Override
    public boolean reset(Connection connection) throws SQLException {
        connection.setAutoCommit(true);
        connection.setReadOnly(false);
        execute(connection, "DISCARD ALL");
        return true;
    }

    /** A pooler makes up the process id that it tells a client. */
    @Override
    public boolean isPooled(Connection connection) throws SQLException {
        boolean pooled =
                !ask(connection, "SELECT pg_backend_pid()").orElseThrow().equals(toldId(connection));
        if (pooled) {
            // A statement that one of the server's connections has prepared is unknown to the next.
            connection.unwrap(PGConnection.class).setPrepareThreshold(0);
        }
        return pooled;
    }

    @Override
    public void configure(Connection connection, Host host) throws SQLException {
        boolean inTransaction = !connection.getAutoCommit();
        if (inTransaction) {
            execute(connection, "SET TRANSACTION ISOLATION LEVEL READ COMMITTED");
        }
        String zone = host.zone().getId();
        ask(connection, SETTINGS, Boolean.toString(inTransaction), zone.equals("Z") ? "UTC" : zone);
    }

    @Override
    public void keepSafe(Connection connection, Host host) throws SQLException {
        ask(connection, DURABLE, toldId(connection));
    }

    @Override
    public void cancel(Connection connection) throws SQLException {
        connection.unwrap(PGConnection.class).cancelQuery();
        super.cancel(connection);
    }

    @Override
    public Routines routines() {
        return ROUTINES;
    }

    private static String toldId(Connection connection) throws SQLException {
        return Integer.toString(connection.unwrap(PGConnection.class).getBackendPID());
    }

    @Override
    public boolean isTransient(SQLException e) {
        // Rejected connections (08004) are a matter of pg_hba.conf, TLS or a missing password.
        return hasState(e, "08", "40001", "40P01", "53300", "57P01", "57P02", "57P03", "57P05", "25P03", "25006")
                && !hasState(e, "08004", "08P01");
    }

    @Override
    public boolean isAboutData(SQLException e) {
        ServerErrorMessage error = serverError(e);
        String where = error == null ? "" : Objects.requireNonNullElse(error.getWhere(), "");
        return super.isAboutData(e)
                || String.valueOf(error == null ? "" : error.getSQLState()).matches(RAISED)
                || (error != null && "ExecWithCheckOptions".equals(error.getRoutine()))
                || (hasState(e, "42601", "XX000") && IN_A_VALUE.matcher(where).lookingAt());
    }

    @Override
    public String describe(SQLException e) {
        ServerErrorMessage error = serverError(e);
        if (error == null) {
            return super.describe(e);
        }
        String more = error.getDetail() != null ? error.getDetail() : error.getHint();
        return error.getMessage() + (more == null ? "" : ". " + more.replace('\n', ' '));
    }

    private static @Nullable ServerErrorMessage serverError(SQLException e) {
        SQLException first = e.getNextException() == null ? e : e.getNextException();
        return first instanceof PSQLException reported ? reported.getServerErrorMessage() : null;
    }

    @Override
    public String typeName(DataType type) {
        return switch (type.kind()) {
            case BINARY -> "bytea";
            case DOUBLE -> "double precision";
            default -> type.toString();
        };
    }

    @Override
    public List<TableColumn> describe(Connection connection, TableName table, ResultSetMetaData described)
            throws SQLException {
        return new PostgresColumns(connection).complete(table.sql(this), columns(described));
    }

    @Override
    public String schemaOf(Connection connection, TableName table) throws SQLException {
        String query = "SELECT nspname FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace"
                + " WHERE c.oid = to_regclass(?)";
        Optional<String> found = ask(connection, query, table.sql(this));
        return found.isPresent() ? found.get() : super.schemaOf(connection, table);
    }

    @Override
    public List<String> primaryKey(Connection connection, TableName table) throws SQLException {
        String query = "SELECT string_agg(attname, chr(10)) FROM pg_index JOIN pg_attribute ON attrelid = indrelid"
                + " AND attnum = ANY (indkey[0:indnkeyatts - 1]) WHERE indisprimary AND indrelid = CAST(? AS regclass)";
        return ask(connection, query, table.sql(this)).stream()
                .flatMap(String::lines)
                .toList();
    }

    @Override
    public Optional<String> whyUnsafe(Connection connection, TableName table) throws SQLException {
        return ask(
                connection,
                FAMILY + "SELECT 'is unlogged, so a crash of the database empties it' FROM family"
                        + " JOIN pg_class ON oid = id WHERE relpersistence = 'u'",
                table.sql(this));
    }

    @Override
    public DataType type(ResultSetMetaData described, int column, String nativeType) throws SQLException {
        if (!PostgresBinary.TYPES.contains(nativeType)) {
            return nativeType.equals("bit") || nativeType.equals("varbit") ? DataType.BITS : DataType.TEXT;
        }
        DataType type = super.type(described, column, nativeType);
        return nativeType.equals("timestamptz") ? DataType.TIMESTAMPTZ.withFraction(type.scale()) : type;
    }

    @Override
    public Cursor read(Connection connection, Query query, Predicate<String> asText) throws SQLException {
        return new PostgresCopyOut(connection, this, query, asText);
    }

    @Override
    public Query adapt(Connection connection, Query query) {
        return RoutineCalls.adapt(query);
    }

    /** Sent with no type, so that the column's own reads it: that covers enums, arrays, jsonb and the rest. */
    @Override
    public void bind(PreparedStatement statement, int parameter, Column values, int row) throws SQLException {
        ByteSink text = new ByteSink();
        PostgresCopyIn.spell(values, row, text);
        statement.setObject(parameter, text.toString(), Types.OTHER);
    }

    @Override
    public void bindNull(PreparedStatement statement, int parameter, TableColumn column) throws SQLException {
        statement.setNull(parameter, Types.OTHER);
    }

    @Override
    public Route route(Connection connection, String table) throws SQLException {
        return Route.valueOf(ask(connection, ROUTE, table, table).orElseThrow());
    }

    @Override
    public boolean mayDropRows(Connection connection, String table) throws SQLException {
        return ask(connection, MAY_DROP_ROWS, table).isPresent();
    }

    @Override
    public Filtering filtering() {
        return new Filtering() {
            /** This form reads the same whatever the server's settings are. */
            @Override
            public Optional<String> constant(String text) {
                return Optional.of("E'" + text.replace("\\", "\\\\").replace("'", "''") + "'");
            }

            @Override
            public int mostKeys() {
                return 50_000;
            }
        };
    }

    @Override
    public Optional<Sieve> sieve(Connection connection, TableName table, List<TableColumn> columns)
            throws SQLException {
        return route(connection, table.sql(this)) == Route.DIRECT
                ? Optional.of(new PostgresSieve(connection, this, table.sql(this), columns))
                : Optional.empty();
    }

    @Override
    public RowWriter inserter(Connection connection, String table, List<TableColumn> columns) throws SQLException {
        return new PostgresInsert(connection, this, table, columns);
    }

    @Override
    public Optional<Staging> staging() {
        return Optional.of(new PostgresStaging(this));
    }

    @Override
    public void truncate(Connection connection, List<TableName> tables) throws SQLException {
        for (TableName table : tables) {
            if (ask(connection, SHOWS_A_PART, table.sql(this)).isPresent()) {
                deleteAll(connection, tables);
                return;
            }
        }
        execute(
                connection,
                "TRUNCATE " + tables.stream().map(table -> table.sql(this)).collect(Collectors.joining(", ")));
    }

    private void deleteAll(Connection connection, List<TableName> tables) throws SQLException {
        super.truncate(connection, tables);
        for (TableName table : tables) {
            if (ask(connection, firstRows(table.sql(this), 1)).isPresent()) {
                throw new SQLException("a policy, a rule or a trigger keeps rows of " + table + " from being deleted");
            }
        }
    }

    @Override
    public boolean mayCommit(String sql) {
        return namesCommit(sql);
    }

    @Override
    public boolean returnsOutValuesAsRow() {
        return true;
    }

    @Override
    public Optional<String> sessionOf(Connection connection) throws SQLException {
        return Optional.of(
                Integer.toString(connection.unwrap(PGConnection.class).getBackendPID()));
    }

    @Override
    public Optional<String> lockHolder(Connection connection, String session) throws SQLException {
        return ask(connection, "SELECT 'process ' || (pg_blocking_pids(CAST(? AS integer)))[1]", session);
    }

    @Override
    public boolean insertsWithoutBlocking() {
        return true;
    }

    @Override
    public void share(Connection connection, String table, String user) throws SQLException {
        String mayCreate =
                "SELECT 1 FROM pg_roles WHERE rolname = ? AND has_schema_privilege(oid, current_schema(), 'CREATE')";
        if (ask(connection, mayCreate, user).isPresent()) {
            execute(connection, "GRANT SELECT, INSERT, UPDATE, DELETE ON " + table + " TO " + quote(user));
        }
    }

    @Override
    public void takeOver(Connection connection, String target, String load) throws SQLException {
        ask(connection, "SELECT set_config('application_name', ?, false)", "pawl " + target + " " + load);
        evict(connection, target, "%");
    }

    @Override
    public void evict(Connection connection, String target, String load) throws SQLException {
        ask(connection, END_OTHERS, "pawl " + target + " " + load, toldId(connection));
    }

    @Override
    public int typeOfAnyText() {
        return Types.OTHER;
    }
}
