package dev.pawl.client.cli;

import dev.pawl.client.Statuses;
import dev.pawl.v1.Run;
import dev.pawl.v1.Task;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** The commands that a person is likely to want after seeing a run. */
final class NextSteps {
    private NextSteps() {}

    /** {@code suffix} is added to each command. */
    static List<String> after(Run run, String suffix) {
        Map<String, String> steps = new LinkedHashMap<>();
        String id = " " + run.getId();
        Optional<Task> culprit = RunPrinter.culprits(run).findFirst();
        culprit.filter(task -> task.getAttemptsCount() > 0)
                .ifPresent(task -> steps.put("logs" + id + " --task " + quoted(task.getPath()), "read its whole log"));
        if (run.getTasksList().stream().anyMatch(task -> task.getRowsRejected() > 0)) {
            steps.put("rejects" + id, "see the rejected rows");
        }
        if (run.getRecoverable()) {
            steps.put("recover" + id, "go on, keeping finished work (--dry-run shows the plan)");
            culprit.ifPresent(task ->
                    steps.put("recover" + id + " --skip-task " + quoted(task.getPath()), "go on without that task"));
            steps.put("discard" + id, "give the run up");
        } else if (!Statuses.hasEnded(run.getStatus())) {
            steps.put("wait" + id, "wait for its end");
            steps.put("logs" + id + " --follow", "follow its logs");
        }
        int width = steps.keySet().stream().mapToInt(String::length).max().orElse(0);
        return steps.entrySet().stream()
                .map(step -> "pawl " + step.getKey() + suffix
                        + " ".repeat(width - step.getKey().length()) + "  # " + step.getValue())
                .toList();
    }

    /** As one word for a shell. */
    static String quoted(String word) {
        return word.matches("[\\w./:@=+-]+") ? word : "'" + word.replace("'", "'\\''") + "'";
    }
}
