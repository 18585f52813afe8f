package dev.pawl.client;

import dev.pawl.v1.Attempt;
import dev.pawl.v1.Task;

/** Names an attempt for a person. */
public final class AttemptNames {
    private AttemptNames() {}

    /** Such as {@code partition 2, attempt 1 on node3}. */
    public static String name(Attempt attempt) {
        String partition = attempt.getPartition() == 0 ? "" : "partition " + attempt.getPartition() + ", ";
        return partition + "attempt " + attempt.getNumber() + " on " + attempt.getNode();
    }

    /** The line above an attempt's log, where several are shown together. */
    public static String heading(Task task, Attempt attempt) {
        return "==> " + task.getPath() + ", " + name(attempt) + " <==";
    }
}
