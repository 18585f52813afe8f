package dev.pawl.session.fence;

import dev.pawl.ids.FenceToken;
import dev.pawl.session.context.GoneBack;
import dev.pawl.session.database.Database;
import dev.pawl.spi.SessionException;
import java.io.IOException;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;

/**
 * A claim's row in {@code PM_TGT_RUN_ID}: the highest token that has come, its load, and the number of transactions
 * that the load has committed. The row outlives its run, so that the attempts of earlier runs stay shut out.
 */
public final class Fence {

    private static final String NO_LOAD = "(ended)";

    private final Database database;
    private final Claim claim;
    private final FenceRow own;
    private final String table;

    private record Row(FenceToken token, String load, long position) {}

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
        this.own = new FenceRow(database, RecoveryTables.FENCES, claim.key());
        this.table = RecoveryTables.FENCES.name(database);
    }

    /**
     * Shuts out every attempt of a load, in all its rows. No token is raised: a newer load of the same target may be
     * under way with a lower token than the caller's.
     *
     * @return the keys of those rows
     */
    public static List<String> end(Database database, String cluster, String load) throws SQLException {
        Connection connection = database.connection();
        String table = RecoveryTables.FENCES.name(database);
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
            new FenceRow(database, RecoveryTables.FENCES, key).update("LOAD_ID = ?", "LOAD_ID = ?", NO_LOAD, load);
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
            fence.insert(new FenceToken(0), NO_LOAD, 0);
        }
    }

    /** Whether the claim has a row, of any load. It uses its own transactions, and leaves an outage to the caller. */
    public static boolean exists(Database database, Claim claim) throws IOException {
        Fence fence = new Fence(database, claim);
        return RecoveryTables.FENCES.exists(database)
                && database.transactOnce(fence.table, connection -> fence.find().isPresent());
    }

    /** Ends the connections of earlier attempts before anything looks at a table that they may have locked. */
    public static boolean clearTheWay(Database database, Claim claim) throws IOException {
        Fence fence = new Fence(database, claim);
        return exists(database, claim)
                && fence.own.takeOver(
                        connection -> fence.checkNotOvertaken().isPresent(), fence.own.key(), Claim.mark(claim.load()));
    }

    /** Raises the token, in transactions of its own, and gives the load's position. */
    long raise(Resumption resumption) throws IOException {
        OptionalLong former = own.takeOver(
                connection -> checkNotOvertaken().stream()
                        .mapToLong(row -> row.token().value())
                        .findFirst(),
                own.key(),
                Claim.mark(claim.load()));
        return database.transactOnce(table, connection -> {
            // Writing first waits for a commit that is still under way, and so settles it.
            own.update(
                    "FENCE_TOKEN = ?",
                    "FENCE_TOKEN <= ?",
                    claim.token().value(),
                    claim.token().value());
            Optional<Row> row = checkNotOvertaken();
            boolean ours = row.isPresent() && row.get().load().equals(claim.load());
            long position = resumption.start(
                    connection, ours ? OptionalLong.of(row.get().position()) : OptionalLong.empty(), former);
            if (row.isEmpty()) {
                insert(claim.token(), claim.load(), position);
            } else if (!ours || !row.get().token().equals(claim.token())) {
                if (!own.update(
                        "LOAD_ID = ?, CHECK_POINT = ?",
                        "FENCE_TOKEN = ?",
                        claim.load(),
                        position,
                        claim.token().value())) {
                    throw own.raced();
                }
            }
            return position;
        });
    }

    /** Moves the row on by one in the current transaction, which must not commit if this throws. */
    void advance(long position) throws SQLException {
        if (!own.update(
                "CHECK_POINT = ?",
                "FENCE_TOKEN = ? AND LOAD_ID = ? AND CHECK_POINT = ?",
                position + 1,
                claim.token().value(),
                claim.load(),
                position)) {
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
        if (row.isPresent() && row.get().token().isAfter(claim.token())) {
            throw SessionException.terminated(
                    "a later attempt has taken %s over: its token in %s is %s, and this attempt's is %s"
                            .formatted(claim.target(), table, row.get().token(), claim.token()));
        }
        return row;
    }

    private Optional<Row> find() throws SQLException {
        return own.read(
                "FENCE_TOKEN, LOAD_ID, CHECK_POINT",
                row -> new Row(new FenceToken(row.getLong(1)), String.valueOf(row.getString(2)), row.getLong(3)));
    }

    private void insert(FenceToken token, String load, long position) throws SQLException {
        own.insert(
                claim.cluster(),
                shown(claim.workflow()),
                shown(claim.instance()),
                shown(claim.task()),
                shown(claim.target()),
                claim.partition(),
                token.value(),
                load,
                position);
    }

    /** The names are only for people who look at the table, so they are cut to what any database can store. */
    static String shown(String name) {
        return name.substring(0, Math.min(name.length(), 250)).replaceAll("[^ -~]", "?");
    }
}
