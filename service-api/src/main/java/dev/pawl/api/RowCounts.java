package dev.pawl.api;

import dev.pawl.v1.SourceRows;
import dev.pawl.v1.TargetRows;
import dev.pawl.v1.TaskOrBuilder;

/** A session's figures over all its sources or targets, as expressions and pmcmd both give them. */
public final class RowCounts {
    private RowCounts() {}

    /** Read, and not rejected before the targets. Release 0.1.0 kept no sources, and counted no unreadable row. */
    public static long sourceSuccess(TaskOrBuilder task) {
        return task.getSourcesCount() == 0
                ? task.getRowsRead()
                : task.getSourcesList().stream().mapToLong(RowCounts::success).sum();
    }

    public static long success(SourceRows source) {
        return Math.max(0, source.getRowsRead() - source.getRowsRejected());
    }

    public static long sourceRead(TaskOrBuilder task) {
        return task.getSourcesCount() == 0
                ? task.getRowsRead()
                : task.getSourcesList().stream()
                        .mapToLong(SourceRows::getRowsRead)
                        .sum();
    }

    /** Every reject that is no target's, also one that cannot be traced to a single source. */
    public static long sourceFailed(TaskOrBuilder task) {
        return Math.max(0, task.getRowsRejected() - targetFailed(task));
    }

    public static long targetFailed(TaskOrBuilder task) {
        return task.getTargetsList().stream()
                .mapToLong(TargetRows::getRowsRejected)
                .sum();
    }
}
