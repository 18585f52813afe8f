package dev.pawl.engine;

import com.google.protobuf.MessageLite;
import dev.pawl.api.Refusal;
import dev.pawl.api.Troubles;
import dev.pawl.definition.WorkflowDefinition;
import dev.pawl.ids.RunId;
import dev.pawl.v1.Reason;
import dev.pawl.wire.RunState;
import dev.pawl.wire.TaskState;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Keeps the state within the memory that the master may use. Sizes are estimates on the high side. Work is only taken
 * while a quarter of the budget is left, so that what has begun can end, be explained and be given up.
 */
record MemoryBudget(DecisionLog decisions) {
    /** Kept for each task of an open run, whether or not it has begun. */
    private static final int BYTES_FOR_A_TASK = 1000;

    private static final int MOST_IN_A_BATCH = 2000;
    private static final int SHORT_ERROR = 200;

    static long bytesOf(@Nullable MessageLite record) {
        return record == null ? 0 : 300 + 2L * record.getSerializedSize();
    }

    static long bytesOfTask(@Nullable TaskState task) {
        return task == null ? 0 : bytesOf(task) + 200L * (task.getItemsCount() + task.getAttemptsCount());
    }

    static long bytesOfRun(RunState run, long ofTasks, boolean open) {
        return 2000
                + bytesOf(run)
                + Math.max(ofTasks, open ? (long) BYTES_FOR_A_TASK * (run.getTaskCount() + run.getLoopTasks()) : 0);
    }

    /**
     * @throws TryAgain if a run of the workflow will fit once those that have ended have left memory
     * @throws Refusal if it will not
     */
    void checkRoomFor(WorkflowDefinition workflow, RunState.Builder run) {
        long wanted = bytesOfRun(run.setTaskCount(workflow.allTasks().size()).build(), 0, true);
        if (isLeavingRoomFor(wanted)) {
            throw new TryAgain("the master is moving ended runs to storage, to make room for this one");
        }
        if (used() + wanted > forNewWork()) {
            throw new Refusal(
                    Reason.LIMIT_EXCEEDED,
                    (Troubles.MEMORY + "this run, which needs %s: %d open runs, %d ended ones and the"
                                    + " deployed folders take %s of %s. Let some runs end or discard them, or give"
                                    + " the nodes a"
                                    + " larger heap (-Xmx in PAWL_JAVA_OPTS)")
                            .formatted(
                                    size(wanted),
                                    decisions.state().openRuns(),
                                    decisions.state().runs().size()
                                            - decisions.state().openRuns(),
                                    size(used()),
                                    size(forNewWork())));
        }
    }

    boolean hasRoomForTasks(long tasks, long ofItems) {
        return used() - decisions.state().bytesLeaving() + tasks * BYTES_FOR_A_TASK + 2 * ofItems <= forNewWork();
    }

    /** For what is kept besides runs. It may use the last quarter, since a deployment may be what lets runs end. */
    void checkRoomFor(String what, long bytes) {
        if (used() + bytes > decisions.settings().memory()) {
            throw new Refusal(
                    Reason.LIMIT_EXCEEDED,
                    Troubles.MEMORY + what + ", which needs " + size(bytes)
                            + "; let some runs end, or give the nodes a larger heap" + " (-Xmx in PAWL_JAVA_OPTS)");
        }
    }

    /** Whether so many ended runs are waiting to leave memory that no more should come. */
    boolean hasBacklog() {
        return decisions.state().bytesLeaving() > decisions.settings().memory() / 8;
    }

    boolean isFull() {
        return decisions.state().bytes() > forNewWork();
    }

    /** The first of the runs: at least one, and no more than may be copied at once. */
    List<LiveRun> batchOf(Collection<RunId> ids) {
        List<LiveRun> batch = new ArrayList<>();
        long bytes = 0;
        for (RunId id : ids) {
            LiveRun run = decisions.state().run(id);
            bytes += run.bytes();
            if (!batch.isEmpty() && (bytes > decisions.settings().memory() / 8 || batch.size() == MOST_IN_A_BATCH)) {
                break;
            }
            batch.add(run);
        }
        return batch;
    }

    /** Thousands of tasks that fail with long messages would outgrow the room that was kept. Their logs have all. */
    TaskState.Builder fitted(TaskState.Builder task) {
        if (decisions.state().bytes() > decisions.settings().memory()) {
            task.setError(cut(task.getError()));
            task.getItemsBuilderList().forEach(item -> item.setError(cut(item.getError())));
            task.getAttemptsBuilderList().forEach(attempt -> attempt.setError(cut(attempt.getError())));
        }
        return task;
    }

    private boolean isLeavingRoomFor(long wanted) {
        return used() + wanted > forNewWork() && used() - decisions.state().bytesLeaving() + wanted <= forNewWork();
    }

    private long used() {
        return decisions.state().bytes() + decisions.catalog().bytes();
    }

    private long forNewWork() {
        return decisions.settings().memory() / 4 * 3;
    }

    private static String cut(String error) {
        return error.length() <= SHORT_ERROR ? error : error.substring(0, SHORT_ERROR - 3) + "...";
    }

    private static String size(long bytes) {
        return bytes < 10 << 20 ? (bytes >> 10) + " KiB" : (bytes >> 20) + " MiB";
    }
}
