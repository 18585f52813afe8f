package dev.pawl.engine;

import dev.pawl.wire.TaskState;

/** Names a task of a run. */
public record TaskKey(long runId, String path) implements Comparable<TaskKey> {
    static TaskKey of(TaskState task) {
        return new TaskKey(task.getRunId(), task.getPath());
    }

    @Override
    public int compareTo(TaskKey other) {
        return runId != other.runId ? Long.compare(runId, other.runId) : path.compareTo(other.path);
    }
}
