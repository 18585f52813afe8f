package dev.pawl.api;

import dev.pawl.v1.Run;
import dev.pawl.v1.Status;
import dev.pawl.v1.Task;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** What the statuses of runs and tasks mean to someone who waits for them. */
public final class Statuses {
    /** Those of a run that has begun and not ended. */
    public static final List<Status> ACTIVE = List.of(
            Status.WAITING, Status.RUNNING, Status.SUSPENDING, Status.SUSPENDED, Status.STOPPING, Status.ABORTING);

    private static final List<Status> BAD_ENDS =
            List.of(Status.FAILED, Status.STOPPED, Status.ABORTED, Status.TERMINATED);

    private Statuses() {}

    /** A task's status in a word, by which one that was skipped does not pass for one that has run. */
    public static String shown(Task task) {
        return task.getSkipped() ? "SKIPPED" : task.getStatus().name();
    }

    public static boolean hasEnded(Status status) {
        return status == Status.SUCCEEDED || status == Status.DISABLED || endedBadly(status);
    }

    public static boolean endedBadly(Status status) {
        return BAD_ENDS.contains(status);
    }

    /**
     * What went wrong in a run that has succeeded, such as "1 task failed and 3 rows were rejected"; empty if nothing
     * did.
     */
    public static String blemishes(Run run) {
        return Stream.of(
                        run.getFailedTasks() == 0
                                ? ""
                                : run.getFailedTasks() + (run.getFailedTasks() == 1 ? " task" : " tasks") + " failed",
                        run.getRowsRejected() == 0
                                ? ""
                                : run.getRowsRejected() + (run.getRowsRejected() == 1 ? " row was" : " rows were")
                                        + " rejected")
                .filter(each -> !each.isEmpty())
                .collect(Collectors.joining(" and "));
    }

    /** Never 0 for a task that went wrong, as scripts test it. */
    public static int errorCode(Task task) {
        return task.getErrorCode() == 0 && endedBadly(task.getStatus()) ? 1 : task.getErrorCode();
    }

    /** The task; or the session of its name inside it, as an import writes one that has commands around it. */
    public static Task sessionOf(Run run, Task task) {
        String inner =
                task.getPath() + "." + task.getPath().substring(task.getPath().lastIndexOf('.') + 1);
        return task(run, inner).filter(each -> each.getType().equals("session")).orElse(task);
    }

    public static Optional<Task> task(Run run, String path) {
        return run.getTasksList().stream()
                .filter(task -> task.getPath().equals(path))
                .findFirst();
    }

    /** The status of the task, or of the run when the path is empty. */
    public static Status of(Run run, String path) {
        return path.isEmpty()
                ? run.getStatus()
                : task(run, path).map(Task::getStatus).orElse(Status.NOTSTARTED);
    }

    /**
     * The tasks that went wrong themselves, not through a task inside them. Those that failed come before those that
     * were ended, and caught errors come last.
     */
    public static Stream<Task> culprits(Run run) {
        return run.getStatus() == Status.SUCCEEDED
                ? Stream.empty()
                : failures(run.getTasksList())
                        .sorted(Comparator.comparing(Task::getCaught)
                                .thenComparing(task ->
                                        task.getStatus() == Status.STOPPED || task.getStatus() == Status.ABORTED));
    }

    /** The same, whatever became of their run. */
    public static Stream<Task> failures(List<Task> tasks) {
        List<Task> bad =
                tasks.stream().filter(task -> endedBadly(task.getStatus())).toList();
        Set<String> parents = bad.stream()
                .map(task -> task.getPath().substring(0, task.getPath().lastIndexOf('.') + 1))
                .collect(Collectors.toSet());
        return bad.stream().filter(task -> !parents.contains(task.getPath() + "."));
    }
}
