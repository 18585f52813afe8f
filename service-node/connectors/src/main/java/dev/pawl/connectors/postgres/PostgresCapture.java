package dev.pawl.connectors.postgres;

import dev.pawl.spi.Host;
import dev.pawl.spi.Outage;
import dev.pawl.spi.SessionException;
import dev.pawl.spi.capture.Capture;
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
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Properties;
import java.util.Set;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import org.postgresql.Driver;

/** Logical decoding, through a replication slot and a publication that are the session's own. */
public final class PostgresCapture extends Capture {
    private static final String SLOT = " FROM pg_replication_slots WHERE slot_name = ?";
    /** What else decides how a value is spelled. The stream takes these from an ordinary connection. */
    private static final String SETTINGS = "SELECT string_agg(format('set_config(%L, %L, false)', name,"
            + " current_setting(name)), ', ') FROM unnest('{TimeZone,lc_monetary,search_path}'::text[]) name";

    private static final String INSUFFICIENT_PRIVILEGE = "42501";
    private static final String IN_USE = "55006";

    /** Of the slot, and of the publication. */
    private final String name;

    /** These three are by a table's id, as of the last look at the catalog. */
    private final Map<String, PostgresTable> described = new HashMap<>();

    private final Map<String, RestartPoint> latest = new HashMap<>();
    private final Map<String, Set<Long>> firstParts = new HashMap<>();

    public PostgresCapture(Host host, DatabaseLink database, List<CapturedSource> sources, String key) {
        super(host, database, sources, key);
        this.name = "pawl_" + key;
    }

    @Override
    public void attach(List<Map.Entry<String, RestartPoint>> tokens) throws IOException {
        checkSettings();
        latest.clear();
        firstParts.clear();
        inspect(tokens);
        evictReader();
        for (Map.Entry<String, RestartPoint> token : tokens) {
            checkSlotHas(LogPosition.parse(token.getValue().position()));
        }
    }

    @Override
    public LogPosition beginSnapshot(DatabaseLink reader) throws IOException {
        // Only making a slot gives a snapshot with its place in the log. A slot that is there is never made anew: an
        // attempt that was replaced could otherwise take it from its successor.
        boolean first = slot("1").isEmpty();
        String slot = first ? name : name + "_" + Long.toHexString(System.nanoTime()) + " TEMPORARY";
        host.waitingFor("transactions that are open in " + database.definition().name() + " to end");
        try (Connection replication = replicationConnection();
                Statement statement = replication.createStatement();
                ResultSet made = statement.executeQuery(
                        "CREATE_REPLICATION_SLOT " + slot + " LOGICAL pgoutput EXPORT_SNAPSHOT")) {
            made.next();
            Dialect.execute(reader.connection(), "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ");
            Dialect.execute(reader.connection(), "SET TRANSACTION SNAPSHOT '" + made.getString("snapshot_name") + "'");
            // With a policy in force the snapshot would silently lack rows that the stream then changes.
            Dialect.execute(reader.connection(), "SET LOCAL row_security = off");
            for (String setting : PostgresValues.SPELLINGS) {
                Dialect.execute(reader.connection(), "SET LOCAL " + setting);
            }
            if (first) {
                host.log("Made the replication slot " + name + "; it keeps the source's log until `pawl reset`");
            }
            return LogPosition.parse(made.getString("consistent_point"));
        } catch (SQLException e) {
            throw database.failure("making a replication slot", e);
        } finally {
            host.waitingFor("");
        }
    }

    @Override
    public RestartPoint token(Table table, LogPosition position) {
        return RestartPoint.at(position.toString())
                .withCatalog(Objects.requireNonNull(latest.get(table.id())).catalog());
    }

    @Override
    public Map<String, RestartPoint> stamp(Map<String, RestartPoint> tokens) {
        latest.replaceAll(
                (table, known) -> Objects.requireNonNull(tokens.get(table)).withCatalog(known.catalog()));
        return latest;
    }

    /** Writes a transaction of its own, so that the slot moves on although no captured table changes. */
    @Override
    public LogPosition probe() throws IOException {
        LogPosition position = LogPosition.parse(
                value("SELECT pg_logical_emit_message(true, 'pawl', '')").orElseThrow());
        inspectAgain();
        return position;
    }

    @Override
    public void release() throws IOException {
        evictReader();
        if (slot("pg_drop_replication_slot(slot_name)").isPresent()) {
            host.log("Dropped the replication slot " + name);
        }
        // One that an administrator made is theirs to keep.
        if (value("SELECT 1 FROM pg_publication WHERE pubname = ? AND pg_has_role(pubowner, 'USAGE')", name)
                .isPresent()) {
            ask(connection -> Dialect.execute(connection, "DROP PUBLICATION " + name));
        }
    }

    @Override
    public ChangeStream open(LogCursor cursors) throws IOException {
        List<Set<Long>> parts = new ArrayList<>();
        tables().forEach(table -> parts.add(new HashSet<>(Objects.requireNonNull(firstParts.get(table.id())))));
        String settings = value(SETTINGS).orElseThrow();
        try {
            Connection replication = replicationConnection();
            try {
                Dialect.execute(replication, "SELECT " + settings);
                for (String setting : PostgresValues.SPELLINGS) {
                    Dialect.execute(replication, "SET " + setting);
                }
                return new PostgresStream(this, new PgOutput(this, parts), replication, name, cursors.mark());
            } catch (SQLException e) {
                replication.close();
                throw e;
            }
        } catch (SQLException e) {
            throw failure(e);
        }
    }

    @Override
    public List<String> identity(Table table) {
        List<String> logged = described(table).loggedKey();
        return uniqueKeys(table).stream().anyMatch(logged::containsAll) ? logged : List.of();
    }

    @Override
    public List<List<String>> uniqueKeys(Table table) {
        return described(table).uniqueKeys();
    }

    @Override
    public boolean logsWholeRows(Table table) {
        return described(table).logsWholeRows();
    }

    @Override
    public List<String> unloggedColumns(Connection connection, Table table) throws SQLException {
        String generated =
                "SELECT attname FROM pg_attribute WHERE attrelid = CAST(? AS regclass) AND attgenerated <> ''";
        return PostgresTable.rows(connection, generated, table.name().sql(database.dialect()), row -> row.getString(1));
    }

    @Override
    public boolean marksBeginnings() {
        return false;
    }

    /** Decoding a large transaction on other tables shows nothing, and the driver notices a broken connection. */
    @Override
    public Duration longestSilence() {
        return Duration.ofDays(1);
    }

    @Override
    public boolean isLostStream(Throwable cause) {
        return cause instanceof SQLException e && IN_USE.equals(e.getSQLState());
    }

    PostgresTable described(Table table) {
        return Objects.requireNonNull(described.get(table.id()));
    }

    /** The captured table whose rows a relation holds. Empty for one that is published but no longer captured. */
    Optional<Integer> owner(long relation, String relationName) throws IOException {
        List<Table> tables = tables();
        Optional<Table> partitioned = tables.stream()
                .filter(table -> described(table).root().partitioned())
                .findFirst();
        if (owners(relation).isEmpty() && partitioned.isPresent()) {
            inspectAgain();
            if (owners(relation).isEmpty()
                    && ask(connection -> new Publication(connection, name))
                            .entry(relation)
                            .isEmpty()) {
                throw new SessionException(
                        "the log has changes of " + relationName + ", which may have been a partition" + " of "
                                + partitioned.get().id() + " that was then dropped or detached; " + RESET);
            }
        }
        List<Integer> owners = owners(relation);
        if (owners.size() > 1) {
            throw new SessionException(
                    relationName + " is part of more than one source of the session; capture it once");
        }
        return owners.stream().findFirst();
    }

    /** Refuses changes that were logged while a column that matters had another name. */
    void checkNames(Table table, long relation, Set<String> logged) throws IOException {
        if (misnamed(table, relation, logged).isEmpty()) {
            return;
        }
        // A column may have been dropped since the last look.
        inspectAgain();
        Optional<String> column = misnamed(table, relation, logged);
        if (column.isPresent()) {
            throw new SessionException("the log has changes of %s from when its column %s may have had another name; %s"
                    .formatted(table.id(), column.get(), RESET));
        }
    }

    private Optional<String> misnamed(Table table, long relation, Set<String> logged) throws IOException {
        Map<String, String> facts =
                Objects.requireNonNull(latest.get(table.id())).catalog();
        List<String> names = new ArrayList<>(logged);
        names.removeAll(described(table).generated());
        List<String> misnamed = ask(connection ->
                LoggedColumns.misnamed(connection, relation, names, name -> UnloggedChanges.wasDropped(facts, name)));
        return misnamed.stream().filter(column -> isUsed(table, column)).findFirst();
    }

    private List<Integer> owners(long relation) throws IOException {
        List<Table> tables = tables();
        return IntStream.range(0, tables.size())
                .filter(table -> described(tables.get(table)).tree().stream().anyMatch(part -> part.oid() == relation))
                .boxed()
                .toList();
    }

    private void inspectAgain() throws IOException {
        inspect(List.copyOf(Map.copyOf(latest).entrySet()));
    }

    /** Looks at the catalog. The publication is made harmless before anything is refused. */
    private void inspect(List<Map.Entry<String, RestartPoint>> tokens) throws IOException {
        List<Table> tables = tables();
        Publication found = ask(connection -> look(connection, tables));
        if (found.isForeign()) {
            throw notSetUp("the publication " + name + " must publish every kind of change, and name its tables one by"
                    + " one; have its owner run DROP PUBLICATION " + name + ", then " + RESET);
        }
        List<String> repairs = found.repairs(tables.stream()
                .filter(table -> described.containsKey(table.id())
                        && described(table).obstacle().isEmpty())
                .filter(table -> !wasTakenOut(table, tokens, found))
                .map(this::described)
                .toList());
        repair(repairs);
        for (Table table : tables) {
            if (wasTakenOut(table, tokens, found)) {
                throw new SessionException(table.id() + " is no longer in the publication " + name
                        + ": it was dropped, renamed or replaced, and changes may be missing; " + RESET);
            }
        }
        ask(connection -> {
            Publication publication = look(connection, tables);
            for (Table table : tables) {
                check(connection, table, tokensOf(table, tokens), found, publication);
            }
            return true;
        });
    }

    private Publication look(Connection connection, List<Table> tables) throws SQLException {
        Dialect.execute(connection, "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ");
        described.clear();
        for (Table table : tables) {
            Optional<String> oid = Dialect.ask(
                    connection, "SELECT to_regclass(?)::oid", table.name().sql(database.dialect()));
            if (oid.isPresent()) {
                PostgresTable.read(connection, Long.parseLong(oid.get()))
                        .ifPresent(read -> described.put(table.id(), read));
            }
        }
        return new Publication(connection, name);
    }

    /** A token with facts would show a table that was put back; one without them would not. */
    private boolean wasTakenOut(Table table, List<Map.Entry<String, RestartPoint>> tokens, Publication publication) {
        return tokensOf(table, tokens).stream()
                .anyMatch(token -> !described.containsKey(table.id())
                        || (token.catalog().isEmpty() && !publication.covers(described(table))));
    }

    private void check(
            Connection connection, Table table, List<RestartPoint> tokens, Publication before, Publication publication)
            throws SQLException {
        if (!described.containsKey(table.id())) {
            throw new SessionException(table.source().place() + ": connection "
                    + database.definition().name() + " has no table " + table.id()
                    + "; it does not exist, or its name has another letter case");
        }
        Optional<String> obstacle = described(table).obstacle();
        if (obstacle.isPresent()) {
            throw notSetUp(obstacle.get());
        }
        UnloggedChanges unlogged = new UnloggedChanges(connection, described(table), publication);
        Map<String, String> earlier = new HashMap<>();
        for (RestartPoint token : tokens) {
            Optional<String> change = token.catalog().isEmpty()
                    ? unlogged.sinceSlot(name)
                    : unlogged.since(
                            token.catalog(),
                            column -> isUsed(table, column),
                            relation -> before.entry(relation).isPresent());
            if (change.isPresent()) {
                throw cannotFollow(table, change.get(), tokens);
            }
            earlier.putAll(token.catalog());
        }
        Map<String, String> now = unlogged.facts(earlier);
        RestartPoint known = tokens.isEmpty() ? RestartPoint.at("") : tokens.get(tokens.size() - 1);
        latest.put(table.id(), known.withCatalog(now));
        firstParts.putIfAbsent(table.id(), UnloggedChanges.parts(earlier.isEmpty() ? now : earlier));
    }

    private static SessionException cannotFollow(Table table, String change, List<RestartPoint> tokens) {
        List<String> places =
                tokens.stream().map(RestartPoint::shown).distinct().toList();
        // The log does not show where the statement was, so the changes before it would be applied after it.
        String onward = !change.startsWith(UnloggedChanges.FILLED)
                        || places.size() > 1
                        || places.get(0).isEmpty()
                ? ""
                : ". Or do the same to the targets yourself, and go on with `pawl reset WORKFLOW --token %s=%s`"
                        .formatted(table.source().name(), places.get(0));
        return new SessionException("rows of %s may have changed with no trace in the log: %s; %s%s"
                .formatted(table.id(), change, RESET, onward));
    }

    private static List<RestartPoint> tokensOf(Table table, List<Map.Entry<String, RestartPoint>> tokens) {
        return tokens.stream()
                .filter(token -> token.getKey().equals(table.id()))
                .map(Map.Entry::getValue)
                .toList();
    }

    private void repair(List<String> statements) throws IOException {
        if (statements.isEmpty()) {
            return;
        }
        String script = String.join("; ", statements);
        ask(connection -> {
            try {
                return Dialect.execute(connection, script);
            } catch (SQLException e) {
                if (INSUFFICIENT_PRIVILEGE.equals(e.getSQLState())) {
                    throw notSetUp("its user may not publish the tables, or change their publication; have the owner"
                            + " run BEGIN; " + script + "; COMMIT");
                }
                throw e;
            }
        });
        host.log("Ran " + script);
    }

    private void checkSettings() throws IOException {
        if (Outage.rideOut(host, database::isPooled)) {
            throw notSetUp("it leads to a pooler; connect to the server itself");
        }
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
        Properties parsed =
                Objects.requireNonNull(Driver.parseURL(database.definition().address(), connectionProperties()));
        if (parsed.getProperty("PGHOST").contains(",")) {
            throw notSetUp("its URL names several hosts, and a replication slot is on one; name that one");
        }
    }

    private void checkSlotHas(LogPosition position) throws IOException {
        Optional<String> confirmed = slot("CASE WHEN restart_lsn IS NOT NULL THEN confirmed_flush_lsn END");
        if (confirmed.isEmpty()) {
            throw new SessionException("the replication slot " + name + " on connection "
                    + database.definition().name() + " is gone or invalid, and with it the changes after " + position
                    + "; " + RESET);
        }
        if (position.isBefore(LogPosition.parse(confirmed.get()))) {
            throw new SessionException("the targets need the changes after " + position + ", but the replication slot "
                    + name + " has only those after " + confirmed.get() + "; " + RESET);
        }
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

    private Connection replicationConnection() throws SQLException {
        Properties properties = connectionProperties();
        properties.putAll(
                Map.of("replication", "database", "preferQueryMode", "simple", "assumeMinServerVersion", "12"));
        properties.putIfAbsent("tcpKeepAlive", "true");
        return new Driver().connect(database.definition().address(), properties);
    }

    private Properties connectionProperties() {
        Properties properties = new Properties();
        properties.putAll(database.definition().properties());
        Optional.ofNullable(database.definition().user()).ifPresent(user -> properties.put("user", user));
        Optional.ofNullable(host.password(database.definition())).ifPresent(word -> properties.put("password", word));
        return properties;
    }
}
