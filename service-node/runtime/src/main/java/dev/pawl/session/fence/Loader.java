package dev.pawl.session.fence;

import dev.pawl.session.database.Database;
import dev.pawl.session.table.Transaction;
import dev.pawl.spi.Outage;
import dev.pawl.spi.SessionException;
import java.io.IOException;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Commits rows with their checkpoint, each transaction exactly once. Every transaction moves the claim's {@link Fence}
 * from one position to the next, so an attempt that was overtaken cannot commit, and after a lost connection the
 * position tells whether the commit happened.
 */
public final class Loader {
    private final Database database;
    private final Fence fence;
    private long position;
    private boolean connected = true;
    private boolean inDoubt;
    private boolean repeatable = true;

    /** A transaction's work. It is called again, to do all the same again, each time that a try is rolled back. */
    @FunctionalInterface
    public interface Rows {
        void writeTo(Transaction transaction) throws SQLException, IOException;
    }

    /** Records how far the rows go. It is called last, once they are all taken and the fence has let them pass. */
    @FunctionalInterface
    public interface Checkpoint {
        void save(Connection connection, long position) throws SQLException, IOException;
    }

    private Loader(Database database, Fence fence, long position) {
        this.database = database;
        this.fence = fence;
        this.position = position;
    }

    /**
     * Makes the recovery tables if they are missing, and raises the fence, riding out an outage.
     *
     * @param tables those that the checkpoints are kept in
     */
    public static Loader open(Database database, Claim claim, List<RecoveryTable> tables, Fence.Resumption resumption)
            throws IOException {
        Fence fence = new Fence(database, claim);
        long position = Outage.rideOut(database.context(), () -> {
            RecoveryTables.FENCES.ensure(database);
            for (RecoveryTable table : tables) {
                table.ensure(database);
            }
            return fence.raise(resumption);
        });
        return new Loader(database, fence, position);
    }

    /** The number of transactions that the load has committed, over all its attempts. */
    public long position() {
        return position;
    }

    /** Whether the last call of {@link #commit} failed without learning if its transaction committed. */
    public boolean isInDoubt() {
        return inDoubt;
    }

    /** Returns once the transaction is known to have committed, riding out an outage. */
    public void commit(Rows rows, Checkpoint checkpoint) throws IOException {
        Outage.rideOut(database.context(), () -> {
            if (connected || !reconnectFindsCommit()) {
                tryUntilTaken(rows, checkpoint);
            }
            return true;
        });
        position++;
    }

    private boolean reconnectFindsCommit() throws IOException {
        if (!RecoveryTables.FENCES.exists(database)) {
            throw fence.changed();
        }
        long found = fence.raise((connection, standing, token) -> standing.orElseThrow(fence::changed));
        if (found != position && !(found == position + 1 && inDoubt)) {
            throw fence.changed();
        }
        connected = true;
        inDoubt = false;
        database.context()
                .log("Connected again; the interrupted transaction " + (found > position ? "had" : "had not")
                        + " committed");
        return found > position;
    }

    private void tryUntilTaken(Rows rows, Checkpoint checkpoint) throws IOException {
        Map<Transaction.Slice, String> fatal = new HashMap<>();
        for (boolean careful = false; ; careful = true) {
            try {
                tryOnce(rows, checkpoint, new Transaction(database, careful, fatal));
                return;
            } catch (Transaction.RowRefused e) {
                // The rows may be refused only because a later attempt has loaded them.
                fence.requireOurs();
            }
        }
    }

    private void tryOnce(Rows rows, Checkpoint checkpoint, Transaction transaction) throws IOException {
        try {
            database.transactOnce("committing", connection -> {
                try {
                    rows.writeTo(transaction);
                    transaction.connection();
                } finally {
                    transaction.abandon();
                }
                // Last, so that a frozen attempt seldom holds the row that its successor needs.
                fence.advance(position);
                checkpoint.save(connection, position + 1);
                inDoubt = true;
                return true;
            });
            inDoubt = false;
        } catch (SessionException refused) {
            inDoubt = false;
            throw refused;
        } catch (Outage outage) {
            connected = false;
            if (!repeatable || !transaction.isRepeatable()) {
                throw SessionException.terminated("the connection was lost: " + outage.getMessage());
            }
            throw outage;
        } finally {
            repeatable &= transaction.isRepeatable();
        }
    }
}
