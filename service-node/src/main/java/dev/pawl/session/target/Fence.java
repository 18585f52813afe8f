package dev.pawl.session.target;

import static dev.pawl.session.target.RecoveryTable.number;
import static dev.pawl.session.target.RecoveryTable.text;

import dev.pawl.session.context.GoneBack;
import dev.pawl.session.context.Outage;
import dev.pawl.session.database.Database;
import dev.pawl.session.rows.SessionException;
import dev.pawl.v1.Status;
import java.io.IOException;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;

/**
 * A claim's row in {@code PM_TGT_RUN_ID}: the highest token that has come, its load, and the number of transactions
 * that the load has committed. The row outlives its run, so that the attempts of earlier runs stay shut out.
 */
public final class Fence {
    public static final RecoveryTable TABLE = new RecoveryTable(
            "TGT_RUN_ID",
            List.of(
                    RecoveryTable.TARGET_KEY,
                    text("CLUSTER_ID", 100),
                    text("WORKFLOW_NAME", 250),
                    text("INSTANCE_NAME", 250),
                    text("TASK_PATH", 250),
                    text("TARGET_NAME", 250),
                    number("PARTITION_ID"),
                    number("FENCE_TOKEN"),
                    text("LOAD_ID", 100),
                    number("CHECK_POINT")),
            1);

    private static final String NO_LOAD = "(ended)";

    private final Database database;
    private final Claim claim;
    private final String key;
    private final String table;

    private record Row(long token, String load, long position) {}

    /** Decides the position that an attempt starts from, in the transaction that raises the token. */
    @FunctionalInterface
    public interface Resumption {
        /**
         * An exception leaves the fence as it was.
         *
         * @param position empty if the row is missing or another load's
         * @param formerToken the row's, before it was raised
         */
        long start(Connection connection, OptionalLong position, OptionalLong formerToken)
                throws SQLException, IOException;
    }

    Fence(Database database, Claim claim) {
        this.database = database;
        this.claim = claim;
        this.key = claim.key();
        this.table = TABLE.name(database);
    }

    /**
     * Shuts out every attempt of a load, in all its rows. No token is raised: a newer load of the same target may be
     * under way with a lower token than the caller's.
     *
     * @return the keys of those rows
     */
    public static List<String> end(Database database, String cluster, String load) throws SQLException {
        Connection connection = database.connection();
        String table = TABLE.name(database);
        List<String> keys = new ArrayList<>();
        String query = "SELECT TARGET_KEY FROM " + table + " WHERE CLUSTER_ID = ? AND LOAD_ID = ?";
        try (PreparedStatement statement = RecoveryTable.prepare(connection, query, cluster, load);
                ResultSet rows = statement.executeQuery()) {
            while (rows.next()) {
                keys.add(rows.getString(1));
            }
        }
        for (String key : keys) {
            database.dialect().evict(connection, key, Claim.mark(load));
            database.dialect().lockRow(connection, table, key);
            String update = "UPDATE " + table + " SET LOAD_ID = ? WHERE TARGET_KEY = ? AND LOAD_ID = ?";
            RecoveryTable.update(connection, update, NO_LOAD, key, load);
        }
        return keys;
    }

    /**
     * Gives a claim its row ahead of need, with no token, in the current transaction. A database that goes back to
     * before the claim's first commit then shows that, where a missing row could as well have been deleted.
     */
    public static void reserve(Database database, Claim claim) throws SQLException {
        Fence fence = new Fence(database, claim);
        if (fence.find().isEmpty()) {
            fence.insert(0, NO_LOAD, 0);
        }
    }

    /** Whether the claim has a row, of any load. It uses its own transactions, and leaves an outage to the caller. */
    public static boolean exists(Database database, Claim claim) throws IOException {
        Fence fence = new Fence(database, claim);
        return TABLE.exists(database)
                && database.transactOnce(fence.table, connection -> fence.find().isPresent());
    }

    /** Raises the token, in transactions of its own, and gives the load's position. */
    long raise(Resumption resumption) throws IOException {
        OptionalLong former = database.transactOnce(table, connection -> {
            Optional<Row> row = checkNotOvertaken();
            database.dialect().takeOver(connection, key, Claim.mark(claim.load()));
            return row.stream().mapToLong(Row::token).findFirst();
        });
        return database.transactOnce(table, connection -> {
            database.dialect().lockRow(connection, table, key);
            // Writing first waits for a commit that is still under way, and so settles it.
            String raise = "UPDATE " + table + " SET FENCE_TOKEN = ? WHERE TARGET_KEY = ? AND FENCE_TOKEN <= ?";
            RecoveryTable.update(connection, raise, claim.token(), key, claim.token());
            Optional<Row> row = checkNotOvertaken();
            boolean ours = row.isPresent() && row.get().load().equals(claim.load());
            long position = resumption.start(
                    connection, ours ? OptionalLong.of(row.get().position()) : OptionalLong.empty(), former);
            if (row.isEmpty()) {
                insert(claim.token(), claim.load(), position);
            } else if (!ours || row.get().token() != claim.token()) {
                String take = "UPDATE " + table
                        + " SET LOAD_ID = ?, CHECK_POINT = ? WHERE TARGET_KEY = ? AND FENCE_TOKEN = ?";
                if (RecoveryTable.update(connection, take, claim.load(), position, key, claim.token()) != 1) {
                    throw raced();
                }
            }
            return position;
        });
    }

    /** Moves the row on by one in the current transaction, which must not commit if this throws. */
    void advance(long position) throws SQLException {
        String sql = "UPDATE " + table + " SET CHECK_POINT = ?"
                + " WHERE TARGET_KEY = ? AND FENCE_TOKEN = ? AND LOAD_ID = ? AND CHECK_POINT = ?";
        int matched = RecoveryTable.update(
                database.connection(), sql, position + 1, key, claim.token(), claim.load(), position);
        if (matched != 1) {
            checkNotOvertaken();
            throw changed();
        }
    }

    /** Fails if a later attempt has come. It uses a transaction of its own. */
    void requireOurs() throws IOException {
        database.transactOnce(table, connection -> checkNotOvertaken());
    }

    /** Whether the load was discarded, the table edited or the database restored shows when the load starts again. */
    GoneBack changed() {
        return new GoneBack("the row of %s in %s is no longer as this load left it".formatted(claim.target(), table));
    }

    private Optional<Row> checkNotOvertaken() throws SQLException {
        Optional<Row> row = find();
        if (row.isPresent() && row.get().token() > claim.token()) {
            throw new SessionException(
                    Status.TERMINATED,
                    "a later attempt has taken %s over: its token in %s is %d, and this attempt's is %d"
                            .formatted(claim.target(), table, row.get().token(), claim.token()));
        }
        return row;
    }

    private Optional<Row> find() throws SQLException {
        String query = "SELECT FENCE_TOKEN, LOAD_ID, CHECK_POINT FROM " + table + " WHERE TARGET_KEY = ?";
        try (PreparedStatement statement = RecoveryTable.prepare(database.connection(), query, key);
                ResultSet result = statement.executeQuery()) {
            return result.next()
                    ? Optional.of(new Row(result.getLong(1), String.valueOf(result.getString(2)), result.getLong(3)))
                    : Optional.empty();
        }
    }

    private void insert(long token, String load, long position) throws SQLException {
        try {
            TABLE.insert(
                    database,
                    key,
                    claim.cluster(),
                    shown(claim.workflow()),
                    shown(claim.instance()),
                    shown(claim.task()),
                    shown(claim.target()),
                    claim.partition(),
                    token,
                    load,
                    position);
        } catch (SQLException e) {
            if (database.dialect().isAboutData(e)) {
                throw raced();
            }
            throw e;
        }
    }

    private Outage raced() {
        return new Outage(database.definition(), "another attempt came for its row in " + table, Duration.ZERO);
    }

    /** The names are only for people who look at the table, so they are cut to what any database can store. */
    static String shown(String name) {
        return name.substring(0, Math.min(name.length(), 250)).replaceAll("[^ -~]", "?");
    }
}
