package dev.pawl.api;

import dev.pawl.v1.RecoveryPlan;
import dev.pawl.v1.Run;
import dev.pawl.v1.Status;
import dev.pawl.v1.Task;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** The commands that a person is likely to want after seeing a run. */
public final class NextSteps {
    private static final String ACCEPT = "go on, accepting what the error describes";

    /** The options of a recovery that has a session read its sources again, and what comes of them. */
    private record Restart(String options, String effect) {
        static Restart of(String path, List<String> repeats) {
            String options = " --restart-task " + quoted(path);
            String effect = "read its sources again, as after mending a row";
            return repeats.isEmpty()
                    ? new Restart(options, effect)
                    : new Restart(
                            options + " --force",
                            effect + "; first remove the rows that it put into "
                                    + UsersText.oneLine(String.join(", ", repeats)) + ", or they are added twice");
        }
    }

    private NextSteps() {}

    /** {@code suffix} is added to each command. */
    public static List<String> after(Run run, String suffix) {
        Map<String, String> steps = new LinkedHashMap<>();
        String id = " " + run.getId();
        Optional<Task> culprit = Statuses.culprits(run).findFirst();
        culprit.filter(task -> task.getAttemptsCount() > 0)
                .ifPresent(task -> steps.put("logs" + id + " --task " + quoted(task.getPath()), "read its whole log"));
        if (run.getTasksList().stream().anyMatch(task -> task.getRowsRejected() > 0)) {
            steps.put("rejects" + id, "see the rejected rows");
        }
        run.getTasksList().stream()
                .filter(task -> task.getCalledRun() != 0 && task.getStatus() != Status.SUCCEEDED)
                .limit(1)
                .forEach(task -> steps.put(
                        "status " + task.getCalledRun(),
                        "see the run that " + UsersText.oneLine(task.getPath()) + " started"));
        if (run.getRecoverable() && run.getCalledBy() != 0) {
            steps.put("recover " + run.getCalledBy(), "go on with its caller, and so with this run");
        }
        if (run.getRecoverable()) {
            steps.put("recover" + id, goOn(run) + " (--dry-run shows the plan)");
            restart(run).ifPresent(restart -> steps.put("recover" + id + restart.options(), restart.effect()));
            forced(run).ifPresent(options -> steps.putIfAbsent("recover" + id + options, ACCEPT));
            culprit.ifPresent(task ->
                    steps.put("recover" + id + " --skip-task " + quoted(task.getPath()), "go on without that task"));
            steps.put("discard" + id, "give the run up");
        } else if (!Statuses.hasEnded(run.getStatus())) {
            steps.put("wait" + id, "wait for its end");
            steps.put("logs" + id + " --follow", "follow its logs");
        }
        return lines(steps, "pawl ", suffix);
    }

    /**
     * The same for {@code pawl run}.
     *
     * @param typed the command as far as its file and its home
     */
    public static List<String> afterLocal(Run run, String typed) {
        Map<String, String> steps = new LinkedHashMap<>();
        steps.put(" -- logs " + run.getId(), "read the logs");
        if (run.getTasksList().stream().anyMatch(task -> task.getRowsRejected() > 0)) {
            steps.put(" -- rejects " + run.getId(), "see the rejected rows");
        }
        if (run.getRecoverable() && run.getStatus() != Status.SUCCEEDED) {
            steps.put(localRecover(run), goOn(run));
        }
        restart(run).ifPresent(restart -> steps.put(localRecover(run) + restart.options(), restart.effect()));
        forced(run).ifPresent(options -> steps.putIfAbsent(localRecover(run) + options, ACCEPT));
        return lines(steps, typed, "");
    }

    /** What to type instead if the plan keeps spools, and their sources have been mended. */
    public static List<String> insteadOf(RecoveryPlan plan, long runId, String suffix) {
        Map<String, String> steps = new LinkedHashMap<>();
        plan.getStepsList().stream()
                .filter(RecoveryPlan.Step::getKeepsSpool)
                .map(step -> Restart.of(step.getPath(), step.getRestartRepeatsList()))
                .forEach(restart -> steps.put("recover " + runId + restart.options(), restart.effect()));
        return lines(steps, "pawl ", suffix);
    }

    private static String localRecover(Run run) {
        return (run.getInstance().isEmpty() ? "" : " --instance " + quoted(run.getInstance()))
                + (run.getOnlyTask().isEmpty() ? "" : " --only " + quoted(run.getOnlyTask())) + " --recover";
    }

    private static String goOn(Run run) {
        if (Statuses.culprits(run).anyMatch(Task::getKeepsSpool)) {
            return "go on with the rows already spooled; their sources are not read again";
        }
        boolean unspooled = Statuses.culprits(run)
                .anyMatch(task -> task.getType().equals("session")
                        && task.getStatus() == Status.FAILED
                        && task.getRowsCommitted() == 0
                        && task.getRowsTotal() == 0);
        return "go on, keeping finished work" + (unspooled ? "; the failed session's sources are read again" : "");
    }

    /** For the first session that a plain recovery would not let read its sources. */
    private static Optional<Restart> restart(Run run) {
        return Statuses.culprits(run)
                .filter(Task::getKeepsSpool)
                .min(Comparator.comparing(task -> task.getStatus() != Status.FAILED))
                .map(task -> Restart.of(task.getPath(), task.getRestartRepeatsList()));
    }

    /** The options for a session whose error says that it goes on only with --force. */
    private static Optional<String> forced(Run run) {
        return Statuses.culprits(run)
                .filter(task -> run.getRecoverable()
                        && task.getType().equals("session")
                        && task.getError().contains("--force"))
                .findFirst()
                .map(task ->
                        (task.getError().contains("--restart-task") ? " --restart-task " + quoted(task.getPath()) : "")
                                + " --force");
    }

    private static List<String> lines(Map<String, String> steps, String prefix, String suffix) {
        int width = steps.keySet().stream().mapToInt(String::length).max().orElse(0);
        return steps.entrySet().stream()
                .map(step -> prefix + step.getKey() + suffix
                        + " ".repeat(width - step.getKey().length()) + "  # " + step.getValue())
                .toList();
    }

    /** As one word for a shell. */
    public static String quoted(String word) {
        return word.matches("[\\w./:@=+-]+") ? word : "'" + word.replace("'", "'\\''") + "'";
    }
}
