package dev.pawl.engine;

import dev.pawl.v1.Status;
import dev.pawl.wire.TaskState;

/** A task, or with the empty path a run, has changed its status. For logs, metrics and those who wait. */
public record Transition(String workflow, Status from, TaskState task) {
    public boolean isRun() {
        return task.getPath().equals(LiveRun.ROOT);
    }
}
