package dev.pawl.engine;

import static dev.pawl.v1.Status.NOTSTARTED;
import static dev.pawl.v1.Status.SUCCEEDED;
import static dev.pawl.v1.Status.WAITING;

import dev.pawl.wire.Result;
import dev.pawl.wire.RunState;
import dev.pawl.wire.TaskState;
import dev.pawl.wire.Work;
import java.time.Duration;

/**
 * Work that a run owes although it is no task of its workflow: notifications, and giving up loads. A chore is placed
 * and fenced as any item is. It changes no status; if it cannot be done, the run gets a warning.
 */
record FollowUpWork(RunAdvance advance) {
    private static final int TRIES = 6;
    private static final Duration FIRST_DELAY = Duration.ofSeconds(5);

    void add(Work.Builder work) {
        add(work, TaskState.newBuilder());
    }

    /** Leaves the task with no items, and has a worker remove what its load left behind. */
    void giveUpLoad(TaskState.Builder task) {
        TaskWork.discard(task)
                .ifPresent(work -> add(
                        work,
                        TaskState.newBuilder()
                                .setVariables(task.getVariables())
                                .setFolderDigest(task.getFolderDigest())
                                .setStartMillis(task.getStartMillis())
                                .addAllResources(task.getResourcesList())
                                .addAllPools(task.getPoolsList())
                                .addAllConnections(task.getConnectionsList())));
        task.clearItems().clearAssignments().clearHalfLoaded().clearFolderDigest();
    }

    void ended(TaskState chore, Result result) {
        DecisionLog decisions = advance.decisions();
        if (result.getStatus() != SUCCEEDED && chore.getRetries() + 1 < TRIES) {
            TaskState.Builder state = chore.toBuilder().setStatus(WAITING).setRetries(chore.getRetries() + 1);
            state.getItemsBuilder(0).setStatus(NOTSTARTED);
            state.getWaitBuilder().setRetryMillis(decisions.now() + (FIRST_DELAY.toMillis() << chore.getRetries()));
            decisions.write(state.setError(EngineLimits.shorten(result.getError())));
            return;
        }
        decisions.removeTask(TaskKey.of(chore));
        if (result.getStatus() != SUCCEEDED) {
            warn(describe(chore) + " failed " + TRIES + " times: " + result.getError());
        }
    }

    void wake(TaskState.Builder chore) {
        chore.getItemsBuilder(0)
                .setStatus(WAITING)
                .setReadyMillis(advance.decisions().now());
        advance.decisions().write(chore.setStatus(WAITING).clearWait().clearInPools());
    }

    void warn(String warning) {
        RunState run = advance.run().state();
        advance.decisions()
                .write(run.toBuilder()
                        .clearWarnings()
                        .addAllWarnings(EngineLimits.append(run.getWarningsList(), EngineLimits.shorten(warning))));
    }

    static String describe(TaskState chore) {
        Work work = chore.getItems(0).getWork();
        return work.hasSession()
                ? "removing the spool and checkpoints of " + work.getSession().getTask()
                : work.hasMail()
                        ? "sending mail to " + String.join(", ", work.getMail().getToList())
                        : work.getWebhook().getTokenEnv().isEmpty()
                                ? "calling the webhook"
                                : "sending an OpenLineage event";
    }

    private void add(Work.Builder work, TaskState.Builder chore) {
        wake(chore.setRunId(advance.run().id().value())
                .setPath(LiveRun.CHORE_PREFIX + advance.decisions().nextToken())
                .addItems(TaskWork.item(0, work)));
    }
}
