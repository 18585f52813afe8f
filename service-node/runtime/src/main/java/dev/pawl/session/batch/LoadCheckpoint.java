package dev.pawl.session.batch;

import com.google.common.hash.Hashing;
import dev.pawl.session.database.Database;
import dev.pawl.session.fence.Claim;
import dev.pawl.session.fence.RecoveryTable;
import dev.pawl.session.fence.RecoveryTables;
import dev.pawl.spi.database.Dialect;
import java.nio.charset.StandardCharsets;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** How far the load of some targets has come: a row of {@code PM_RECOVERY}. A transaction moves a copy on. */
public final class LoadCheckpoint {

    /** Transactions committed. */
    long checkpoint;
    /** The attempt whose spool is being loaded. */
    long spool;
    /** The steps that are done, and the spooled rows of the next that are. */
    int step;

    long stepRows;
    /** By target, in the order of those that share the transactions. */
    final long[] committed;

    final long[] rejected;
    /** False for a row that Pawl did not write as it is. */
    boolean intact = true;

    LoadCheckpoint(int targets) {
        committed = new long[targets];
        rejected = new long[targets];
    }

    static Optional<LoadCheckpoint> read(Database database, Claim claim, int targets) throws SQLException {
        String query =
                "SELECT CHECK_POINT, SPOOL_TOKEN, STEP_NUMBER, STEP_ROWS, ROW_COUNT, TARGET_COUNTS, CHECK_SUM FROM "
                        + RecoveryTables.CHECKPOINTS.name(database) + " WHERE TARGET_KEY = ? AND LOAD_ID = ?";
        try (PreparedStatement statement =
                        RecoveryTable.prepare(database.connection(), query, claim.key(), claim.load());
                ResultSet row = statement.executeQuery()) {
            if (!row.next()) {
                return Optional.empty();
            }
            LoadCheckpoint position = new LoadCheckpoint(targets);
            position.checkpoint = row.getLong(1);
            position.spool = row.getLong(2);
            position.step = (int) row.getLong(3);
            position.stepRows = row.getLong(4);
            long rows = row.getLong(5);
            String[] counts = Objects.requireNonNullElse(row.getString(6), "").split("[ /]", -1);
            if (counts.length == 2 * targets && Arrays.stream(counts).allMatch(count -> count.matches("\\d{1,18}"))) {
                Arrays.setAll(position.committed, target -> Long.parseLong(counts[2 * target]));
                Arrays.setAll(position.rejected, target -> Long.parseLong(counts[2 * target + 1]));
            }
            position.intact = row.getLong(7) == position.checksum() && rows == position.rows();
            return Optional.of(position);
        }
    }

    static boolean hasAny(Database database, String cluster, String load) throws SQLException {
        String query =
                "SELECT 1 FROM " + RecoveryTables.CHECKPOINTS.name(database) + " WHERE CLUSTER_ID = ? AND LOAD_ID = ?";
        return Dialect.ask(database.connection(), query, cluster, load).isPresent();
    }

    static void remove(Database database, String cluster, String load) throws SQLException {
        String delete =
                "DELETE FROM " + RecoveryTables.CHECKPOINTS.name(database) + " WHERE CLUSTER_ID = ? AND LOAD_ID = ?";
        RecoveryTable.update(database.connection(), delete, cluster, load);
    }

    void save(Database database, Claim claim) throws SQLException {
        String delete =
                "DELETE FROM " + RecoveryTables.CHECKPOINTS.name(database) + " WHERE TARGET_KEY = ? AND LOAD_ID = ?";
        RecoveryTable.update(database.connection(), delete, claim.key(), claim.load());
        RecoveryTables.CHECKPOINTS.insert(
                database,
                claim.key(),
                claim.load(),
                claim.cluster(),
                checkpoint,
                spool,
                step,
                stepRows,
                rows(),
                counts(),
                checksum());
    }

    LoadCheckpoint copy() {
        LoadCheckpoint copy = new LoadCheckpoint(committed.length);
        copy.checkpoint = checkpoint;
        copy.spool = spool;
        copy.step = step;
        copy.stepRows = stepRows;
        System.arraycopy(committed, 0, copy.committed, 0, committed.length);
        System.arraycopy(rejected, 0, copy.rejected, 0, rejected.length);
        return copy;
    }

    long rows() {
        return Arrays.stream(committed).sum();
    }

    private String counts() {
        return IntStream.range(0, committed.length)
                .mapToObj(target -> committed[target] + "/" + rejected[target])
                .collect(Collectors.joining(" "));
    }

    private long checksum() {
        String content = checkpoint + " " + spool + " " + step + " " + stepRows + " " + counts();
        return Hashing.crc32c().hashString(content, StandardCharsets.UTF_8).padToLong();
    }
}
