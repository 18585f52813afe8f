package dev.pawl.session.fence;

import dev.pawl.session.database.Database;
import dev.pawl.session.database.TableFacts;
import dev.pawl.spi.SessionException;
import java.io.IOException;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Stream;

/**
 * Keeps a load and its neighbours on the same tables from spoiling each other's rows.
 *
 * <p>Each table has a row in {@code PM_TGT_RUN_ID}, which every load locks before it commits. Its FENCE_TOKEN counts
 * the times that the table was emptied, its names say by whom, and its CHECK_POINT is the last key that a sequence
 * gave. A load that changes a table notes that count beside its checkpoints, and cannot commit once it has moved.
 *
 * <p>Tables are named as the session writes them. All but {@link #prepare} work in the current transaction.
 */
public final class SharedTables {
    private static final String NO_LOAD = "(table)";

    private final Database database;
    private final Claim claim;
    private final RecoveryTable notes;
    private final Set<String> loaded;
    private final Map<String, String> keys = new TreeMap<>();
    private final Set<String> loadedUnnoted = new HashSet<>();

    /** How often a table has been emptied, and by whom last. */
    public record Emptyings(long count, String by) {}

    /** @param seen the count that this load has noted; -1 for none */
    private record Row(long emptied, long lastKey, String by, long seen) {}

    /**
     * @param notes the table of the checkpoints
     * @param loaded the tables that get rows
     * @param named the others that the load's statements empty
     */
    public SharedTables(
            Database database, Claim claim, RecoveryTable notes, Collection<String> loaded, Collection<String> named) {
        this.database = database;
        this.claim = claim;
        this.notes = notes;
        this.loaded = new TreeSet<>(loaded);
        Stream.concat(loaded.stream(), named.stream()).forEach(table -> keys.put(table, ""));
    }

    /** Gives each table its row, in transactions of its own. */
    public void prepare() throws IOException {
        for (String table : List.copyOf(keys.keySet())) {
            database.transact(RecoveryTables.FENCES.name(database), connection -> {
                String identity = new TableFacts(database, database.tableName(table)).identity();
                keys.put(table, Claim.digest("table\n" + identity, 32));
                return find(table).isPresent() || insert(table, identity);
            });
        }
    }

    /** Says that the table holds rows of this load. One that 0.1.0 began has no note of it, and no count existed. */
    public void holdsRows(String table) {
        loadedUnnoted.add(table);
    }

    /** Fails if another load has emptied a table that this one has changed. */
    public void check() throws SQLException {
        for (String table : loaded) {
            Row row = row(table);
            long seen = row.seen() < 0 && loadedUnnoted.contains(table) ? 0 : row.seen();
            if (seen >= 0 && seen != row.emptied()) {
                throw new SessionException(("%s was emptied by %s after this load had begun to commit to it, so those"
                                + " rows are gone. To load all rows, recover with --restart-task and --force; to load"
                                + " only the rest, with --force")
                        .formatted(table, row.by()));
            }
        }
    }

    /** Waits for other loads' transactions that hold these tables, keeps them out until this one ends, and checks. */
    public void lock() throws SQLException {
        hold();
        check();
    }

    /** Takes the tables as they are now, whoever has emptied them. */
    public void accept() throws SQLException {
        hold();
        loadedUnnoted.clear();
        for (String table : loaded) {
            renote(table);
        }
    }

    /** Notes, under the lock, that this transaction has changed the table. */
    public void changed(String table) throws SQLException {
        Row row = row(table);
        if (row.seen() < 0) {
            notes.insert(database, key(table), claim.load(), claim.cluster(), row.emptied(), 0, 0, 0, 0, NO_LOAD, 0);
        }
    }

    /** Tells other loads that this transaction empties the tables. Call it first, so that none commits meanwhile. */
    public void empty(Collection<String> tables) throws SQLException {
        lock();
        for (String table : tables) {
            update(
                    table,
                    "FENCE_TOKEN = FENCE_TOKEN + 1, CHECK_POINT = 0, WORKFLOW_NAME = ?, TASK_PATH = ?",
                    Fence.shown(claim.workflow()),
                    Fence.shown(claim.task()));
            renote(table);
        }
        for (String table : loaded) {
            if (tables.stream().map(keys::get).anyMatch(key(table)::equals)) {
                changed(table);
            }
        }
    }

    /** For a session that keeps its own note of the count. */
    public Emptyings emptyings(String table) throws SQLException {
        Row row = row(table);
        return new Emptyings(row.emptied(), row.by());
    }

    /** The last key that any load's sequence gave in the table. */
    public long lastKey(String table) throws SQLException {
        return row(table).lastKey();
    }

    public void gaveKeys(String table, long last) throws SQLException {
        update(table, "CHECK_POINT = ?", last);
    }

    /** All loads take the locks in one order. */
    private void hold() throws SQLException {
        for (String key : new TreeSet<>(keys.values())) {
            new FenceRow(database, RecoveryTables.FENCES, key).lock();
        }
    }

    private void renote(String table) throws SQLException {
        String sql = "UPDATE " + notes.name(database) + " SET CHECK_POINT = ? WHERE TARGET_KEY = ? AND LOAD_ID = ?";
        RecoveryTable.update(database.connection(), sql, row(table).emptied(), key(table), claim.load());
    }

    private void update(String table, String assignments, Object... values) throws SQLException {
        new FenceRow(database, RecoveryTables.FENCES, key(table)).update(assignments, "", values);
    }

    private boolean insert(String table, String identity) throws SQLException {
        new FenceRow(database, RecoveryTables.FENCES, key(table))
                .insert("-", "-", "-", "-", Fence.shown(identity), 0, 0, NO_LOAD, 0);
        return true;
    }

    private Row row(String table) throws SQLException {
        return find(table)
                .orElseThrow(() -> new SessionException("the row of table %s in %s was removed under this load"
                        .formatted(table, RecoveryTables.FENCES.name(database))));
    }

    private Optional<Row> find(String table) throws SQLException {
        String query = ("SELECT t.FENCE_TOKEN, t.CHECK_POINT, t.WORKFLOW_NAME, t.TASK_PATH, COALESCE(n.CHECK_POINT, -1)"
                        + " FROM %s t LEFT JOIN %s n ON n.TARGET_KEY = t.TARGET_KEY AND n.LOAD_ID = ?"
                        + " WHERE t.TARGET_KEY = ?")
                .formatted(RecoveryTables.FENCES.name(database), notes.name(database));
        try (PreparedStatement statement =
                        RecoveryTable.prepare(database.connection(), query, claim.load(), key(table));
                ResultSet row = statement.executeQuery()) {
            if (!row.next()) {
                return Optional.empty();
            }
            String by = "task " + row.getString(4) + " of " + row.getString(3);
            return Optional.of(new Row(row.getLong(1), row.getLong(2), by, row.getLong(5)));
        }
    }

    private String key(String table) {
        return Objects.requireNonNull(keys.get(table));
    }
}
