package dev.pawl.engine;

import static dev.pawl.v1.Status.RUNNING;
import static dev.pawl.v1.Status.SUCCEEDED;

import dev.pawl.v1.Status;
import dev.pawl.wire.AttemptState;
import dev.pawl.wire.Item;
import dev.pawl.wire.TaskState;
import dev.pawl.wire.TaskStateOrBuilder;
import java.util.stream.IntStream;

/** A task's attempts as users see them. One attempt spans the items of a partition that follow each other unbroken. */
final class AttemptRecords {
    private AttemptRecords() {}

    static AttemptState latest(TaskStateOrBuilder state, int partition) {
        for (int i = state.getAttemptsCount() - 1; i >= 0; i--) {
            if (state.getAttempts(i).getPartition() == partition) {
                return state.getAttempts(i);
            }
        }
        return AttemptState.getDefaultInstance();
    }

    /** The item goes to a node: in the attempt that is open, or in a new one. */
    static void dispatched(TaskState.Builder state, Item item, String node, long now) {
        AttemptState latest = latest(state, item.getPartition());
        if (latest.getStatus() == RUNNING) {
            state.getAttemptsBuilder(state.getAttemptsList().lastIndexOf(latest))
                    .setNode(node);
            return;
        }
        state.addAttempts(AttemptState.newBuilder()
                .setNumber(latest.getNumber() + 1)
                .setPartition(item.getPartition())
                .setNode(node)
                .setStatus(RUNNING)
                .setStartMillis(now)
                .setLogId(item.getToken()));
        if (state.getAttemptsCount() > EngineLimits.REMEMBERED) {
            // A partition's latest attempt stays, since it names the log and gives the next its number.
            IntStream.range(0, state.getAttemptsCount())
                    .filter(index -> !latest(state, state.getAttempts(index).getPartition())
                            .equals(state.getAttempts(index)))
                    .findFirst()
                    .ifPresent(state::removeAttempts);
        }
    }

    static void end(TaskState.Builder state, int partition, Status status, String error, long now) {
        AttemptState latest = latest(state, partition);
        if (latest.getStatus() == RUNNING) {
            state.getAttemptsBuilder(state.getAttemptsList().lastIndexOf(latest))
                    .setStatus(status)
                    .setError(error)
                    .setEndMillis(now);
        }
    }

    /** A partition that has done all that was asked of it has succeeded, whatever becomes of the others. */
    static void endIfDone(TaskState.Builder state, int partition, long now) {
        if (partition != 0
                && state.getItemsList().stream()
                        .allMatch(item -> item.getPartition() != partition || item.getStatus() == SUCCEEDED)) {
            end(state, partition, SUCCEEDED, "", now);
        }
    }

    /** The task has ended. */
    static void endAll(TaskState.Builder state, Status status, long now) {
        for (AttemptState attempt : state.getAttemptsList()) {
            if (attempt.getStatus() == RUNNING) {
                endIfDone(state, attempt.getPartition(), now);
                end(state, attempt.getPartition(), status, "", now);
            }
        }
    }
}
