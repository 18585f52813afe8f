package dev.pawl.session.realtime;

import com.github.shyiko.mysql.binlog.network.ServerException;
import dev.pawl.definition.Source;
import dev.pawl.session.context.Context;
import dev.pawl.session.database.Database;
import dev.pawl.session.database.Dialect;
import dev.pawl.session.rows.SessionException;
import dev.pawl.wire.RestartToken;
import java.io.EOFException;
import java.io.IOException;
import java.net.SocketException;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Properties;
import java.util.Set;
import java.util.function.Function;
import java.util.logging.Level;
import java.util.logging.Logger;
import java.util.regex.Pattern;
import org.apache.kafka.connect.data.Schema;
import org.mariadb.jdbc.Configuration;
import org.mariadb.jdbc.export.SslMode;

/** The binary log of MariaDB or MySQL, read as a replica reads it, by file and offset. */
final class BinlogCapture extends Capture {
    private static final Map<String, String> REQUIRED = Map.of(
            "log_bin", "ON",
            "binlog_format", "ROW",
            "binlog_row_image", "FULL",
            "log_bin_compress", "OFF",
            "binlog_row_value_options", "");
    /** Shutting down, killed, and replaced by a reader with the same id. */
    private static final Set<Integer> STREAM_ENDED = Set.of(1053, 1317, 1927, 4052);

    private static final Pattern CASCADES = Pattern.compile("(?i)\\bon\\s+(delete|update)\\s+(cascade|set\\s+null)\\b");
    private static final int ACCESS_DENIED = 1227;
    private static final int SYNTAX_ERROR = 1064;

    // It would report each connection on standard error. The field keeps the logger, and so its level, alive.
    private static final Logger CLIENT_LOG = Logger.getLogger("com.github.shyiko.mysql.binlog");

    static {
        CLIENT_LOG.setLevel(Level.SEVERE);
    }

    private Map<String, String> variables = Map.of();

    BinlogCapture(Context context, List<Source.Changes> sources, String key) {
        super(context, sources, key);
    }

    @Override
    void attach(List<Map.Entry<String, RestartToken>> tokens) throws IOException {
        variables = ask(connection -> pairs(connection, "SHOW GLOBAL VARIABLES"));
        for (String setting : REQUIRED.keySet().stream().sorted().toList()) {
            String wanted = REQUIRED.get(setting);
            String actual = variables.getOrDefault(setting, wanted);
            if (!Objects.equals(actual, wanted)) {
                throw notSetUp(setting + " is " + actual + "; set " + setting + "=" + wanted
                        + " in the server's configuration, and restart it");
            }
        }
        if (!isMariaDb() && BinlogCapture.class.getResource("/com/mysql/cj/jdbc/Driver.class") == null) {
            throw notSetUp("MySQL's log is read with MySQL Connector/J; put its jar into Pawl's lib/node directory");
        }
        Set<String> files =
                privileged(connection -> pairs(connection, "SHOW BINARY LOGS")).keySet();
        for (Map.Entry<String, RestartToken> entry : tokens) {
            RestartToken token = entry.getValue();
            if (!token.getServer().equals(server())) {
                throw new SessionException("the restart token of " + entry.getKey() + " points into the log of server "
                        + token.getServer() + ", but this server's server_id is " + server() + "; " + RESET);
            }
            Position position = Position.parse(token.getPosition());
            if (!files.contains(position.file()) || probe().isBefore(position)) {
                throw new SessionException("the server no longer has its binary log from " + position + ", where "
                        + entry.getKey() + " must go on; keep logs longer, " + RESET);
            }
        }
    }

    @Override
    Position beginSnapshot(Database reader) throws IOException {
        try {
            Connection connection = reader.connection();
            connection.setTransactionIsolation(Connection.TRANSACTION_REPEATABLE_READ);
            if (isMariaDb()) {
                Dialect.execute(connection, "START TRANSACTION WITH CONSISTENT SNAPSHOT");
                Map<String, String> status = pairs(connection, "SHOW STATUS LIKE 'binlog_snapshot_%'");
                return Position.parse(
                        status.get("Binlog_snapshot_file") + ":" + status.get("Binlog_snapshot_position"));
            }
            // MySQL does not say where a snapshot is in the log, so writers have to stand still for a moment.
            Dialect.execute(connection, "SET lock_wait_timeout = 10");
            Dialect.execute(connection, "FLUSH TABLES WITH READ LOCK");
            Dialect.execute(connection, "START TRANSACTION WITH CONSISTENT SNAPSHOT");
            Position position = end(connection);
            Dialect.execute(connection, "UNLOCK TABLES");
            return position;
        } catch (SQLException e) {
            throw reader.failure("starting the snapshot", e);
        }
    }

    @Override
    RestartToken token(Table table, Position position) throws IOException {
        Map<String, String> shown = ask(connection -> {
            // Other modes make the server leave out the character set, or quote names in a way of their own.
            Dialect.execute(connection, "SET sql_mode = '', sql_quote_show_create = 1");
            return pairs(connection, "SHOW CREATE TABLE " + table.name().sql(database.dialect()));
        });
        String definition = shown.values().iterator().next();
        if (!definition.startsWith("CREATE TABLE")) {
            throw notSetUp(table.id() + " is not a table, so its changes are in no log");
        }
        refuseCascades(table, definition);
        return RestartToken.newBuilder()
                .setPosition(position.toString())
                .setServer(server())
                .addDefinition(definition)
                .build();
    }

    /** @param definition a statement that makes or alters the table */
    static void refuseCascades(Table table, String definition) {
        if (!table.source().ignoresCascades() && CASCADES.matcher(definition).find()) {
            throw new SessionException(table.source().place() + ": " + table.id() + " has a cascading foreign key, and"
                    + " the server does not log the rows that such a key changes. Give the target the same key, or"
                    + " accept the loss; then set cascades: ignore");
        }
    }

    @Override
    Position probe() throws IOException {
        return privileged(BinlogCapture::end);
    }

    @Override
    void release() {}

    @Override
    Optional<Position> mark(Boundary boundary, Map<String, ?> offset) {
        Position position = new Position(
                (String) Objects.requireNonNull(offset.get("file")),
                ((Number) Objects.requireNonNull(offset.get("pos"))).longValue());
        return boundary == Boundary.END ? Optional.empty() : Optional.of(position);
    }

    @Override
    boolean marksBeginnings() {
        return true;
    }

    /** The server sends heartbeats, and the client does not report a connection that was closed in order. */
    @Override
    Duration longestSilence() {
        return Duration.ofSeconds(30);
    }

    @Override
    Map<String, String> connectorSettings() {
        Configuration url = parseUrl();
        if (url.addresses().size() != 1) {
            throw notSetUp("its URL must name one host, because a place in a binary log means nothing on another");
        }
        String user = Objects.requireNonNullElse(database.definition().user(), Objects.toString(url.user(), ""));
        Map<String, String> settings = new HashMap<>(access(user));
        settings.put("database.hostname", url.addresses().get(0).host);
        settings.put("database.port", Integer.toString(url.addresses().get(0).port));
        // The same for each attempt: the server drops a reader when another comes with its id.
        settings.put("database.server.id", Long.toString((1L << 30) + Long.parseLong(key.substring(0, 7), 16)));
        if (isMariaDb()) {
            settings.put("connector.class", "io.debezium.connector.mariadb.MariaDbConnector");
            settings.put(
                    "database.ssl.mode",
                    url.sslMode() == SslMode.ALLOW ? "disable" : url.sslMode().getValue());
        } else {
            settings.put("connector.class", "io.debezium.connector.mysql.MySqlConnector");
            settings.put("database.ssl.mode", mySqlMode(url));
        }
        Optional.ofNullable(url.trustStore()).ifPresent(store -> settings.put("database.ssl.truststore", store));
        Optional.ofNullable(url.trustStorePassword())
                .ifPresent(word -> settings.put("database.ssl.truststore.password", word));
        // Its own reconnection would start again in the middle of a transaction.
        settings.put("connect.keep.alive", "false");
        settings.put("connect.keep.alive.interval.ms", "250");
        settings.put("heartbeat.interval.ms", "100");
        settings.put("binlog.net.write.timeout", "3600");
        settings.put("include.schema.changes", "true");
        settings.put("schema.history.internal.skip.unparseable.ddl", "true");
        settings.put("decimal.handling.mode", "string");
        settings.put("bigint.unsigned.handling.mode", "precise");
        settings.put("converters", "raw");
        settings.put("raw.type", BinlogValues.class.getName());
        return settings;
    }

    @Override
    Map<String, Object> startOffset(Position position) {
        return Map.of("file", position.file(), "pos", position.offset());
    }

    @Override
    Map<String, Object> acknowledgedOffset(Position position) {
        return startOffset(position);
    }

    @Override
    Function<Object, String> speller(Schema column) {
        return BinlogValues.speller(column);
    }

    @Override
    boolean isLostStream(Throwable cause) {
        return cause instanceof ServerException refused
                ? STREAM_ENDED.contains(refused.getErrorCode())
                : cause instanceof EOFException || cause instanceof SocketException;
    }

    private boolean isMariaDb() {
        return variables.getOrDefault("version", "").contains("MariaDB");
    }

    private String server() {
        return variables.getOrDefault("server_id", "");
    }

    private Configuration parseUrl() {
        Properties properties = new Properties();
        properties.putAll(database.definition().properties());
        String url = Objects.requireNonNull(database.definition().url()).replaceFirst("^jdbc:mysql:", "jdbc:mariadb:");
        try {
            return Configuration.parse(url, properties);
        } catch (SQLException e) {
            throw database.failure("change capture", e);
        }
    }

    private static String mySqlMode(Configuration url) {
        return switch (url.sslMode()) {
            case DISABLE, ALLOW -> "preferred";
            case TRUST -> "required";
            case VERIFY_CA -> "verify_ca";
            case VERIFY_FULL -> "verify_identity";
        };
    }

    private <T> T privileged(Database.Work<T> work) throws IOException {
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

    private static Position end(Connection connection) throws SQLException {
        Map<String, String> status;
        try {
            status = pairs(connection, "SHOW MASTER STATUS");
        } catch (SQLException e) {
            if (e.getErrorCode() != SYNTAX_ERROR) {
                throw e;
            }
            // Its name since MySQL 8.4.
            status = pairs(connection, "SHOW BINARY LOG STATUS");
        }
        Map.Entry<String, String> current = status.entrySet().iterator().next();
        return new Position(current.getKey(), Long.parseLong(current.getValue()));
    }

    /** The first two columns of a result. */
    private static Map<String, String> pairs(Connection connection, String query) throws SQLException {
        Map<String, String> pairs = new HashMap<>();
        try (Statement statement = connection.createStatement();
                ResultSet result = statement.executeQuery(query)) {
            while (result.next()) {
                pairs.put(result.getString(1), result.getString(2));
            }
        }
        return pairs;
    }
}
