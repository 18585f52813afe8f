package dev.pawl.session.batch;

import dev.pawl.definition.Target;
import dev.pawl.session.attempt.SessionAttempt;
import dev.pawl.session.state.QueueStore;
import dev.pawl.session.state.StateFence;
import dev.pawl.session.state.Store;
import dev.pawl.spi.Outage;
import dev.pawl.spi.SessionException;
import dev.pawl.spi.rows.Batch;
import dev.pawl.spi.rows.ColumnStyles;
import dev.pawl.spi.rows.RowStream;
import dev.pawl.spi.rows.TextStyle;
import dev.pawl.spi.stream.Stream;
import dev.pawl.spi.stream.StreamWriter;
import dev.pawl.wire.Dispatch;
import dev.pawl.wire.ReaderState;
import dev.pawl.wire.RealTimeState;
import java.io.IOException;
import java.util.List;
import java.util.function.LongConsumer;

/**
 * Sends a target's spooled rows to a queue or topic. Each of the broker's transactions also replaces a state that
 * counts the rows sent, as a real-time session's does. The state is this load's own, and goes with it.
 */
final class QueueLoad {
    private final SessionAttempt attempt;
    private final int position;
    private final Store store;
    private final StateFence fence;
    private long rowsInTransaction;

    QueueLoad(SessionAttempt attempt, Target.Queue target, int position) {
        this.attempt = attempt;
        this.position = position;
        Dispatch dispatch = attempt.dispatch();
        store = new QueueStore(
                attempt.context(),
                attempt.session(),
                "%s/%s %s, load %s"
                        .formatted(dispatch.getFolder(), dispatch.getWorkflow(), dispatch.getTask(), attempt.loadId()),
                target.connection());
        fence = new StateFence(
                store,
                attempt,
                attempt.load().attemptDirectory(attempt.token()).resolveSibling(""),
                "queue-" + position);
        rowsInTransaction = Math.min(attempt.session().rowsInTransaction(), Stream.MOST_MESSAGES - 2);
    }

    /** @param progress hears how many rows have been sent, over all attempts */
    void send(SealedRows rows, int partition, LongConsumer progress) throws IOException {
        while (!Outage.rideOut(attempt.context(), () -> trySending(rows, partition, progress))) {
            attempt.context().log("Going on with at most " + rowsInTransaction + " messages in a transaction");
        }
    }

    void end() throws IOException {
        Outage.rideOut(attempt.context(), () -> {
            try (store) {
                fence.remove();
                return true;
            }
        });
    }

    private boolean trySending(SealedRows sealed, int partition, LongConsumer progress) throws IOException {
        try (store;
                RowStream rows = sealed.all(position)) {
            RealTimeState state = fence.enter(false);
            long skipped = sent(state);
            progress.accept(skipped);
            for (Batch batch = rows.next(); batch != null; batch = rows.next()) {
                for (long from = skipped; from < batch.size(); from += rowsInTransaction) {
                    attempt.context().checkStop();
                    state = commit(
                            state,
                            batch.slice((int) from, (int) Math.min(batch.size(), from + rowsInTransaction)),
                            partition);
                    progress.accept(sent(state));
                }
                skipped = Math.max(0, skipped - batch.size());
            }
            return true;
        } catch (StreamWriter.TooMany full) {
            if (rowsInTransaction == 1) {
                throw new SessionException(full.getMessage() + "; raise " + full.limit());
            }
            rowsInTransaction = Math.max(1, rowsInTransaction / 4);
            return false;
        }
    }

    private RealTimeState commit(RealTimeState last, Batch rows, int partition) throws IOException {
        store.write(List.of(
                new Store.Output(position, rows.fields(), List.of(rows), true, ColumnStyles.all(TextStyle.PLAIN))));
        ReaderState reader = reader(last);
        RealTimeState found = fence.lock(reader.getCommits());
        if (!attempt.load().isTouched(position, partition)) {
            attempt.load().touch(position, partition, attempt.token());
        }
        attempt.load().checkLive();
        RealTimeState next = found.toBuilder()
                .setCommitNumber(found.getCommitNumber() + 1)
                .putReaders(
                        attempt.dispatch().getPartition(),
                        reader.toBuilder()
                                .setCommits(reader.getCommits() + 1)
                                .putRowsCommitted(position, sent(last) + rows.size())
                                .build())
                .build();
        store.commit(next);
        return next;
    }

    private ReaderState reader(RealTimeState state) {
        return state.getReadersOrThrow(attempt.dispatch().getPartition());
    }

    private long sent(RealTimeState state) {
        return reader(state).getRowsCommittedOrDefault(position, 0);
    }
}
