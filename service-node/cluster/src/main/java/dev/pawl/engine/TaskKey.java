package dev.pawl.engine;

import dev.pawl.ids.RunId;
import dev.pawl.wire.TaskState;

/** Names a task of a run. */
public record TaskKey(RunId runId, String path) implements Comparable<TaskKey> {
    static TaskKey of(TaskState task) {
        return new TaskKey(new RunId(task.getRunId()), task.getPath());
    }

    @Override
    public int compareTo(TaskKey other) {
        return runId.equals(other.runId) ? path.compareTo(other.path) : runId.compareTo(other.runId);
    }
}
