package dev.pawl.session.realtime;

import dev.pawl.definition.Source;
import dev.pawl.session.context.Context;
import dev.pawl.session.database.Database;
import dev.pawl.session.database.Dialect;
import dev.pawl.session.realtime.Capture.Boundary;
import dev.pawl.session.realtime.Capture.Table;
import dev.pawl.session.rows.SessionException;
import dev.pawl.wire.RestartToken;
import java.io.IOException;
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
import java.util.concurrent.locks.LockSupport;
import java.util.function.Function;
import org.apache.kafka.connect.data.Schema;
import org.postgresql.Driver;

/** Logical decoding, through a replication slot and a publication that are the session's own. */
final class PostgresCapture extends Capture {
    private static final String SLOT = " FROM pg_replication_slots WHERE slot_name = ?";
    private static final String IS_PUBLISHED =
            "SELECT 1 FROM pg_publication_tables" + " WHERE pubname = ? AND schemaname = ? AND tablename = ?";
    private static final String IDENTITY = "SELECT string_agg(attname, chr(10)) FROM pg_class c"
            + " JOIN pg_index ON indrelid = c.oid AND CASE relreplident WHEN 'i' THEN indisreplident"
            + " WHEN 'n' THEN false ELSE indisprimary AND indimmediate END"
            + " JOIN pg_attribute ON attrelid = c.oid AND attnum = ANY (indkey[0:indnkeyatts - 1])"
            + " WHERE c.oid = CAST(? AS regclass)";
    private static final String INSUFFICIENT_PRIVILEGE = "42501";
    private static final String IN_USE = "55006";
    private static final int PARTITION_ROOT_VERSION = 13;

    /** Of the slot, and of the publication. */
    private final String name;

    PostgresCapture(Context context, List<Source.Changes> sources, String key) {
        super(context, sources, key);
        this.name = "pawl_" + key;
    }

    @Override
    void attach(List<Map.Entry<String, RestartToken>> tokens) throws IOException {
        checkSettings();
        for (Table table : tables()) {
            checkIdentity(table);
        }
        evictReader();
        for (Map.Entry<String, RestartToken> token : tokens) {
            checkSlotHas(Position.parse(token.getValue().getPosition()));
        }
        for (Table table : tables()) {
            if (tokens.stream().anyMatch(token -> token.getKey().equals(table.id()))) {
                checkPublished(table);
            } else if (!isPublished(table)) {
                publish(table);
            }
        }
    }

    @Override
    Position beginSnapshot(Database reader) throws IOException {
        // Only making a slot gives a snapshot with its place in the log. A slot that is there is never made anew: an
        // attempt that was replaced could otherwise take it from its successor.
        boolean first = slot("1").isEmpty();
        String slot = first ? name : name + "_" + Long.toHexString(System.nanoTime()) + " TEMPORARY";
        context.supervisor()
                .waitingFor(
                        "transactions that are open in " + database.definition().name() + " to end");
        Properties properties = connectionProperties();
        properties.putAll(
                Map.of("replication", "database", "preferQueryMode", "simple", "assumeMinServerVersion", "12"));
        try (Connection replication = new Driver().connect(database.definition().url(), properties);
                Statement statement = replication.createStatement();
                ResultSet made = statement.executeQuery(
                        "CREATE_REPLICATION_SLOT " + slot + " LOGICAL pgoutput EXPORT_SNAPSHOT")) {
            made.next();
            Dialect.execute(reader.connection(), "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ");
            Dialect.execute(reader.connection(), "SET TRANSACTION SNAPSHOT '" + made.getString("snapshot_name") + "'");
            // With a policy in force the snapshot would silently lack rows that the stream then changes.
            Dialect.execute(reader.connection(), "SET LOCAL row_security = off");
            if (first) {
                context.log("Made the replication slot " + name + "; it keeps the source's log until `pawl reset`");
            }
            return Position.parse(made.getString("consistent_point"));
        } catch (SQLException e) {
            throw database.failure("making a replication slot", e);
        } finally {
            context.supervisor().waitingFor("");
        }
    }

    @Override
    RestartToken token(Table table, Position position) {
        return RestartToken.newBuilder().setPosition(position.toString()).build();
    }

    /** Writes a transaction of its own, so that the slot moves on although no captured table changes. */
    @Override
    Position probe() throws IOException {
        for (Table table : tables()) {
            checkPublished(table);
        }
        return Position.parse(
                value("SELECT pg_logical_emit_message(true, 'pawl', '')").orElseThrow());
    }

    @Override
    void release() throws IOException {
        evictReader();
        if (slot("pg_drop_replication_slot(slot_name)").isPresent()) {
            context.log("Dropped the replication slot " + name);
        }
        // One that an administrator made is theirs to keep.
        if (value("SELECT 1 FROM pg_publication WHERE pubname = ? AND pg_has_role(pubowner, 'USAGE')", name)
                .isPresent()) {
            ask(connection -> Dialect.execute(connection, "DROP PUBLICATION " + name));
        }
    }

    @Override
    List<String> identity(Table table) throws IOException {
        return value(IDENTITY, table.name().sql(database.dialect())).stream()
                .flatMap(String::lines)
                .toList();
    }

    @Override
    List<String> unloggedColumns(Connection connection, Table table) throws SQLException {
        String generated = "SELECT string_agg(attname, chr(10)) FROM pg_attribute"
                + " WHERE attrelid = CAST(? AS regclass) AND attgenerated <> ''";
        return Dialect.ask(connection, generated, table.name().sql(database.dialect())).stream()
                .flatMap(String::lines)
                .toList();
    }

    @Override
    ChangeStream open(Cursors cursors) throws IOException {
        return new DebeziumStream(this, cursors.mark());
    }

    /** The place, if this boundary gives one, from which a stream would give exactly the records that follow it. */
    Optional<Position> mark(Boundary boundary, Map<String, ?> offset) {
        return boundary == Boundary.END
                ? Optional.of(Position.inWal((Long) Objects.requireNonNull(offset.get("lsn_commit"))))
                : Optional.empty();
    }

    @Override
    boolean marksBeginnings() {
        return false;
    }

    /** Decoding a large transaction on other tables shows nothing, and the driver notices a broken connection. */
    @Override
    Duration longestSilence() {
        return Duration.ofDays(1);
    }

    Map<String, String> connectorSettings() {
        Properties parsed =
                Objects.requireNonNull(Driver.parseURL(database.definition().url(), connectionProperties()));
        if (parsed.getProperty("PGHOST").contains(",")) {
            throw notSetUp("its URL names several hosts, and a replication slot is on one; name that one");
        }
        Map<String, String> settings = new HashMap<>();
        parsed.stringPropertyNames().stream()
                .filter(property -> !property.startsWith("PG")
                        && !List.of("user", "password").contains(property))
                .forEach(property -> settings.put("database." + property, parsed.getProperty(property)));
        if (parsed.getProperty("sslmode") == null
                && parsed.getProperty("ssl", "false").matches("|true")) {
            settings.put("database.sslmode", "verify-full");
        }
        settings.putAll(access(parsed.getProperty("user", System.getProperty("user.name"))));
        settings.put("connector.class", "io.debezium.connector.postgresql.PostgresConnector");
        settings.put("database.hostname", parsed.getProperty("PGHOST"));
        settings.put("database.port", parsed.getProperty("PGPORT"));
        settings.put("database.dbname", parsed.getProperty("PGDBNAME"));
        settings.put("plugin.name", "pgoutput");
        settings.put("slot.name", name);
        settings.put("slot.max.retries", "0");
        settings.put("publication.name", name);
        settings.put("publication.autocreate.mode", "disabled");
        // Otherwise the driver may confirm a position by itself, which the targets have not committed.
        settings.put("lsn.flush.mode", "connector");
        settings.put("status.update.interval.ms", "1000");
        settings.put("message.prefix.include.list", "none");
        settings.put("include.unknown.datatypes", "true");
        settings.put("converters", "text");
        settings.put("text.type", PostgresValues.class.getName());
        return settings;
    }

    /** With no last event named, Debezium filters nothing, and the server sends each transaction that ends later. */
    Map<String, Object> startOffset(Position position) {
        return Map.of("lsn", position.offset());
    }

    Map<String, Object> acknowledgedOffset(Position position) {
        return Map.of("lsn", position.offset(), "lsn_commit", position.offset());
    }

    @Override
    Function<Object, String> speller(Schema column) {
        return Object::toString;
    }

    @Override
    boolean isLostStream(Throwable cause) {
        return cause instanceof SQLException e && IN_USE.equals(e.getSQLState());
    }

    private void checkSettings() throws IOException {
        String level = value("SELECT current_setting('wal_level')").orElseThrow();
        if (!level.equals("logical")) {
            throw notSetUp("wal_level is " + level + "; set wal_level = logical in postgresql.conf, and restart");
        }
        if (value("SELECT 1 WHERE pg_is_in_recovery()").isPresent()) {
            throw notSetUp("it leads to a standby; connect to the primary");
        }
        Optional<String> unable = value("SELECT quote_ident(rolname) FROM pg_roles WHERE rolname = current_user"
                + " AND NOT rolsuper AND NOT rolreplication AND NOT EXISTS (SELECT FROM pg_roles r"
                + " WHERE r.rolname = 'rds_replication' AND pg_has_role(r.oid, 'MEMBER'))");
        if (unable.isPresent()) {
            throw notSetUp("its user may not read the log; run ALTER ROLE " + unable.get() + " REPLICATION");
        }
    }

    /** Publishing a table that has no identity would make the application's own updates fail. */
    private void checkIdentity(Table table) throws IOException {
        String sql = table.name().sql(database.dialect());
        fields(table);
        String relation = "SELECT 1 FROM pg_class WHERE oid = CAST(? AS regclass) AND ";
        if (value(relation + "relkind IN ('r', 'p') AND relpersistence = 'p'", sql)
                .isEmpty()) {
            throw notSetUp(table.id() + " is a view or an unlogged table, whose changes are in no log");
        }
        if (identity(table).isEmpty()
                && value(relation + "relreplident = 'f'", sql).isEmpty()) {
            throw notSetUp(table.id() + " has no key that names its rows in the log; give it a primary key, or run"
                    + " ALTER TABLE " + sql + " REPLICA IDENTITY FULL");
        }
    }

    private void checkSlotHas(Position position) throws IOException {
        Optional<String> confirmed = slot("CASE WHEN restart_lsn IS NOT NULL THEN confirmed_flush_lsn END");
        if (confirmed.isEmpty()) {
            throw new SessionException("the replication slot " + name + " on connection "
                    + database.definition().name() + " is gone or invalid, and with it the changes after " + position
                    + "; " + RESET);
        }
        if (position.isBefore(Position.parse(confirmed.get()))) {
            throw new SessionException("the targets need the changes after " + position + ", but the replication slot "
                    + name + " has only those after " + confirmed.get() + "; " + RESET);
        }
    }

    private boolean isPublished(Table table) throws IOException {
        return value(IS_PUBLISHED, name, table.schema(), table.table()).isPresent();
    }

    private void checkPublished(Table table) throws IOException {
        if (!isPublished(table)) {
            throw new SessionException(table.id() + " is no longer in the publication " + name
                    + ": it was dropped, renamed or replaced, and changes may be missing; " + RESET);
        }
    }

    private void publish(Table table) throws IOException {
        boolean exists =
                value("SELECT 1 FROM pg_publication WHERE pubname = ?", name).isPresent();
        ask(connection -> {
            boolean partitions = connection.getMetaData().getDatabaseMajorVersion() >= PARTITION_ROOT_VERSION;
            String sql = table.name().sql(database.dialect());
            String statement = exists
                    ? "ALTER PUBLICATION " + name + " ADD TABLE " + sql
                    : "CREATE PUBLICATION " + name + " FOR TABLE " + sql
                            + (partitions ? " WITH (publish_via_partition_root)" : "");
            try {
                return Dialect.execute(connection, statement);
            } catch (SQLException e) {
                if (INSUFFICIENT_PRIVILEGE.equals(e.getSQLState())) {
                    throw notSetUp("its user may not publish " + table.id() + "; have the owner run " + statement);
                }
                throw e;
            }
        });
    }

    /** A slot serves one connection, which a frozen attempt would keep for a minute. */
    private void evictReader() throws IOException {
        for (int tries = 0;
                tries < 100 && slot("pg_terminate_backend(active_pid)").isPresent();
                tries++) {
            LockSupport.parkNanos(Duration.ofMillis(20).toNanos());
        }
    }

    private Optional<String> slot(String expression) throws IOException {
        return value("SELECT " + expression + SLOT, name);
    }

    private Optional<String> value(String query, String... parameters) throws IOException {
        return ask(connection -> Dialect.ask(connection, query, parameters));
    }

    private Properties connectionProperties() {
        Properties properties = new Properties();
        properties.putAll(database.definition().properties());
        Optional.ofNullable(database.definition().user()).ifPresent(user -> properties.put("user", user));
        Optional.ofNullable(context.password(database.definition()))
                .ifPresent(word -> properties.put("password", word));
        return properties;
    }
}
