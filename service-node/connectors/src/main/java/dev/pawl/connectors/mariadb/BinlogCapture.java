package dev.pawl.connectors.mariadb;

import dev.pawl.spi.Host;
import dev.pawl.spi.SessionException;
import dev.pawl.spi.capture.Capture;
import dev.pawl.spi.capture.Capture.Table;
import dev.pawl.spi.capture.CapturedSource;
import dev.pawl.spi.capture.ChangeStream;
import dev.pawl.spi.capture.LogCursor;
import dev.pawl.spi.capture.LogPosition;
import dev.pawl.spi.capture.RestartPoint;
import dev.pawl.spi.database.DatabaseLink;
import dev.pawl.spi.database.Dialect;
import java.io.IOException;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Properties;
import java.util.Set;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.mariadb.jdbc.Configuration;

/** The binary log of MariaDB or MySQL, read as a replica reads it, by file and offset. */
public final class BinlogCapture extends Capture {
    private static final Map<String, String> REQUIRED = Map.of(
            "log_bin", "ON",
            "binlog_format", "ROW",
            "binlog_row_image", "FULL",
            "binlog_alter_two_phase", "OFF",
            "binlog_row_value_options", "");
    /** Shutting down, killed, and replaced by a reader with the same id. */
    private static final Set<Integer> STREAM_ENDED = Set.of(1053, 1317, 1927, 4052);
    /** Those that keep rows of their own, and log each change of them. */
    private static final Set<String> ENGINES = Set.of("innodb", "myisam", "aria");

    private static final Pattern CASCADES = Pattern.compile("(?i) on (delete|update) (cascade|set null)\\b");
    private static final Pattern GTIDS = Pattern.compile("[\\w:,\\s-]+");
    private static final int ACCESS_DENIED = 1227;
    private static final int SYNTAX_ERROR = 1064;
    private static final int FIRST_EVENT = 4;

    private Map<String, String> variables = Map.of();

    public BinlogCapture(Host host, DatabaseLink database, List<CapturedSource> sources, String key) {
        super(host, database, sources, key);
    }

    @Override
    public void attach(List<Map.Entry<String, RestartPoint>> tokens) throws IOException {
        variables = ask(connection -> pairs(connection, "SHOW GLOBAL VARIABLES"));
        for (String setting : REQUIRED.keySet().stream().sorted().toList()) {
            String wanted = REQUIRED.get(setting);
            String actual = variables.getOrDefault(setting, wanted);
            if (!Objects.equals(actual, wanted)) {
                throw notSetUp(setting + " is " + actual + "; set " + setting + "=" + wanted
                        + " in the server's configuration, and restart it");
            }
        }
        if (parseUrl().addresses().size() != 1) {
            throw notSetUp("its URL must name one host, because a place in a binary log means nothing on another");
        }
        refuseUnloggedChanges();
        Map<String, Long> begun = new HashMap<>();
        Map<String, String> sizes = fileSizes();
        for (Map.Entry<String, RestartPoint> entry : tokens) {
            RestartPoint token = entry.getValue();
            if (!token.server().equals(server())) {
                throw new SessionException("the restart token of " + entry.getKey() + " points into the log of server "
                        + token.server() + ", but this server's server_id is " + server() + "; " + RESET);
            }
            LogPosition position = LogPosition.parse(token.position());
            boolean there = position.offset() <= Long.parseLong(sizes.getOrDefault(position.file(), "-1"));
            if (there && !begun.containsKey(position.file())) {
                begun.put(position.file(), fileBegun(position.file()));
            }
            // A log that was reset, or restored from a backup, soon has the same names and offsets again.
            if (!there
                    || (token.logBegun() != 0 && !Objects.equals(begun.get(position.file()), token.logBegun()))
                    || !hasExecuted(token.executed())) {
                throw new SessionException("the server no longer has its binary log from " + position + ", where "
                        + entry.getKey() + " must go on; keep logs longer, " + RESET);
            }
        }
    }

    private void refuseUnloggedChanges() throws IOException {
        List<String> status = privileged(BinlogCapture::status);
        for (Table table : tables()) {
            Predicate<String> lists =
                    names -> Stream.of(names.split(",", -1)).anyMatch(name -> isSame(name, table.schema()));
            if ((!status.get(2).isEmpty() && !lists.test(status.get(2))) || lists.test(status.get(3))) {
                throw notSetUp("binlog_do_db or binlog_ignore_db keeps " + table.schema() + " out of the log");
            }
        }
        // MySQL logs what it replicates unless it is told not to; MariaDB does not.
        if (variables.getOrDefault("log_slave_updates", "ON").equals("OFF") && isReplica()) {
            throw notSetUp("the server is a replica, and does not log what it replicates; set log_slave_updates=ON");
        }
    }

    private boolean isReplica() throws IOException {
        if (!isMariaDb()) {
            return !value("SELECT count(*) FROM performance_schema.replication_connection_configuration")
                    .equals("0");
        }
        return "ON".equals(variables.get("wsrep_on"))
                || !value("SELECT @@gtid_slave_pos").isEmpty()
                || ask(connection -> pairs(connection, "SHOW GLOBAL STATUS LIKE 'Slaves_running'")).values().stream()
                        .anyMatch(count -> !count.equals("0"));
    }

    private boolean hasExecuted(String gtids) throws IOException {
        return !GTIDS.matcher(gtids).matches()
                || value("SELECT GTID_SUBSET('" + gtids + "', @@gtid_executed)").equals("1");
    }

    private long fileBegun(String file) throws IOException {
        try (BinlogDump dump = new BinlogDump(this, new LogPosition(file, FIRST_EVENT), BinlogDump.TO_THE_END)) {
            return dump.take().map(BinlogDump.Placed::fileBegun).orElse(0L);
        }
    }

    private Map<String, String> fileSizes() throws IOException {
        return privileged(connection -> pairs(connection, "SHOW BINARY LOGS"));
    }

    /** The last place before this one at which a file starts. */
    Optional<LogPosition> fileStartBefore(LogPosition place) throws IOException {
        return fileSizes().keySet().stream()
                .map(file -> new LogPosition(file, FIRST_EVENT))
                .filter(start -> start.isBefore(place))
                .max(Comparator.naturalOrder());
    }

    @Override
    public LogPosition beginSnapshot(DatabaseLink reader) throws IOException {
        try {
            Connection connection = reader.connection();
            connection.setTransactionIsolation(Connection.TRANSACTION_REPEATABLE_READ);
            // The log has a CHAR without its padding.
            Dialect.execute(connection, "SET sql_mode = REPLACE(@@sql_mode, 'PAD_CHAR_TO_FULL_LENGTH', '')");
            // Using a table keeps it from being altered until the transaction ends.
            String hold = tables().stream()
                    .map(table -> "(SELECT 1 FROM " + table.name().sql(reader.dialect()) + " LIMIT 1)")
                    .collect(Collectors.joining(", ", "SELECT ", ""));
            if (isMariaDb()) {
                Dialect.execute(connection, "START TRANSACTION WITH CONSISTENT SNAPSHOT");
                Dialect.execute(connection, hold);
                Map<String, String> status = pairs(connection, "SHOW STATUS LIKE 'binlog_snapshot_%'");
                return LogPosition.parse(
                        status.get("Binlog_snapshot_file") + ":" + status.get("Binlog_snapshot_position"));
            }
            // MySQL does not say where a snapshot is in the log, so writers have to stand still for a moment.
            Dialect.execute(connection, "SET lock_wait_timeout = 10");
            Dialect.execute(connection, "FLUSH TABLES WITH READ LOCK");
            Dialect.execute(connection, "START TRANSACTION WITH CONSISTENT SNAPSHOT");
            LogPosition position = end(connection);
            Dialect.execute(connection, hold);
            Dialect.execute(connection, "UNLOCK TABLES");
            return position;
        } catch (SQLException e) {
            throw reader.failure("starting the snapshot", e);
        }
    }

    @Override
    public RestartPoint token(Table table, LogPosition position) throws IOException {
        Map<String, String> shown = ask(connection -> {
            // Other modes make the server leave out the character set, or quote names in a way of their own.
            Dialect.execute(connection, "SET sql_mode = '', sql_quote_show_create = 1");
            return pairs(connection, "SHOW CREATE TABLE " + table.name().sql(database.dialect()));
        });
        String definition = shown.values().iterator().next();
        if (!definition.startsWith("CREATE TABLE")) {
            throw notSetUp(table.id() + " is not a table, so its changes are in no log");
        }
        refuseCascades(table, SqlWords.of(definition));
        BinlogTable parsed = new BinlogTable(List.of(definition));
        if (parsed.isVersioned()) {
            throw notSetUp(table.id() + " is system-versioned, so its log has old rows as if they were new ones");
        } else if (!parsed.rollsBack() && (table.source().snapshot() || !ENGINES.contains(parsed.engine()))) {
            throw notSetUp(table.id() + " has the engine " + parsed.engine() + ", so its rows cannot be matched with"
                    + " a place in the log; convert it to InnoDB"
                    + (ENGINES.contains(parsed.engine()) ? ", or set initial: none" : ""));
        }
        return new RestartPoint(
                position.toString(), 0, server(), fileBegun(position.file()), "", List.of(definition), Map.of());
    }

    /** @param definition a statement that makes or alters the table */
    static void refuseCascades(Table table, SqlWords definition) {
        if (!table.source().ignoresCascades()
                && CASCADES.matcher(definition.keywords()).find()) {
            throw new SessionException(table.source().place() + ": " + table.id() + " has a cascading foreign key, and"
                    + " the server does not log the rows that such a key changes. Give the target the same key, or"
                    + " accept the loss; then set cascades: ignore");
        }
    }

    @Override
    public LogPosition probe() throws IOException {
        return privileged(BinlogCapture::end);
    }

    @Override
    public void release() {}

    @Override
    public ChangeStream open(LogCursor cursors) throws IOException {
        // The same for each attempt: the server drops a reader when another comes with its id.
        return new BinlogStream(this, cursors, (1 << 30) + Integer.parseInt(key.substring(0, 7), 16));
    }

    @Override
    public boolean marksBeginnings() {
        return true;
    }

    /** The server sends heartbeats. */
    @Override
    public Duration longestSilence() {
        return Duration.ofSeconds(30);
    }

    @Override
    public boolean isLostStream(Throwable cause) {
        // MySQL has one code for every error of a log's reader.
        return cause instanceof SQLException refused
                && (STREAM_ENDED.contains(refused.getErrorCode())
                        || String.valueOf(refused.getMessage()).contains("with the same server_uuid/server_id"));
    }

    boolean isMariaDb() {
        return variables.getOrDefault("version", "").contains("MariaDB");
    }

    /** The table's position among the captured ones, or -1. */
    int find(String schema, String name) throws IOException {
        List<Table> tables = tables();
        for (int table = 0; table < tables.size(); table++) {
            if (isSame(tables.get(table).table(), name)
                    && isSame(tables.get(table).schema(), schema)) {
                return table;
            }
        }
        return -1;
    }

    /** Whether two names of a table or database are one to the server. */
    boolean isSame(String one, String other) {
        return "0".equals(variables.get("lower_case_table_names")) ? one.equals(other) : one.equalsIgnoreCase(other);
    }

    String value(String query) throws IOException {
        return values(query).get(0);
    }

    /** The first column of a result, with NULL as empty text. */
    List<String> values(String query) throws IOException {
        return ask(connection -> rows(connection, query)).stream()
                .map(row -> row.get(0))
                .toList();
    }

    private String server() {
        return variables.getOrDefault("server_id", "");
    }

    private Configuration parseUrl() {
        Properties properties = new Properties();
        properties.putAll(database.definition().properties());
        String url =
                Objects.requireNonNull(database.definition().address()).replaceFirst("^jdbc:mysql:", "jdbc:mariadb:");
        try {
            return Configuration.parse(url, properties);
        } catch (SQLException e) {
            throw database.failure("change capture", e);
        }
    }

    private <T> T privileged(DatabaseLink.Work<T> work) throws IOException {
        return ask(connection -> {
            try {
                return work.run(connection);
            } catch (SQLException e) {
                if (e.getErrorCode() == ACCESS_DENIED) {
                    throw notSetUp("its user may not read the log; GRANT REPLICATION SLAVE, REPLICATION CLIENT ON *.*");
                }
                throw e;
            }
        });
    }

    private static LogPosition end(Connection connection) throws SQLException {
        List<String> status = status(connection);
        return new LogPosition(status.get(0), Long.parseLong(status.get(1)));
    }

    /** The log's file and offset, and the databases that it is limited to and that it leaves out. */
    private static List<String> status(Connection connection) throws SQLException {
        try {
            return rows(connection, "SHOW MASTER STATUS").get(0);
        } catch (SQLException e) {
            if (e.getErrorCode() != SYNTAX_ERROR) {
                throw e;
            }
            // Its name since MySQL 8.4.
            return rows(connection, "SHOW BINARY LOG STATUS").get(0);
        }
    }

    /** The first two columns of a result. */
    private static Map<String, String> pairs(Connection connection, String query) throws SQLException {
        Map<String, String> pairs = new HashMap<>();
        rows(connection, query).forEach(row -> pairs.put(row.get(0), row.get(1)));
        return pairs;
    }

    private static List<List<String>> rows(Connection connection, String query) throws SQLException {
        List<List<String>> rows = new ArrayList<>();
        try (Statement statement = connection.createStatement();
                ResultSet result = statement.executeQuery(query)) {
            while (result.next()) {
                List<String> row = new ArrayList<>();
                for (int column = 1; column <= result.getMetaData().getColumnCount(); column++) {
                    row.add(Objects.requireNonNullElse(result.getString(column), ""));
                }
                rows.add(row);
            }
        }
        return rows;
    }
}
