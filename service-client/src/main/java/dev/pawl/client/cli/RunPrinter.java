package dev.pawl.client.cli;

import dev.pawl.api.Statuses;
import dev.pawl.api.UsersText;
import dev.pawl.client.PawlClient;
import dev.pawl.v1.Attempt;
import dev.pawl.v1.Run;
import dev.pawl.v1.Status;
import dev.pawl.v1.Task;
import dev.pawl.v1.WaitRunRequest;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Waits for a run and shows it: its tasks, the cause of a failure or a wait, and what to type next. */
public final class RunPrinter {
    private static final int LIVE_POLL_MILLIS = 250;
    /** Further failed tasks get one line for each cause. */
    private static final int MOST_IN_FULL = 5;

    private static final int LONGEST_LINE = 200;

    private final PawlClient client;
    private final Output output;
    private final Function<Run, List<String>> nextSteps;
    private final UnaryOperator<String> wording;

    /** {@code nextSteps} gives the commands to suggest, one a line. */
    public RunPrinter(PawlClient client, Output output, Function<Run, List<String>> nextSteps) {
        this(client, output, nextSteps, UnaryOperator.identity());
    }

    /** {@code wording} adapts the commands that a warning names. */
    public RunPrinter(
            PawlClient client, Output output, Function<Run, List<String>> nextSteps, UnaryOperator<String> wording) {
        this.wording = wording;
        this.client = client;
        this.output = output;
        this.nextSteps = nextSteps;
    }

    /** Waits until the run has ended or is suspended, prints it, and gives the exit code. */
    public int await(Run run) {
        return await(run.getId(), "");
    }

    int await(long runId, String task) {
        Run run = watch(WaitRunRequest.newBuilder().setRunId(runId).setTask(task));
        print(run);
        return Statuses.of(run, task) == Status.SUCCEEDED ? Pawl.DONE : Pawl.NOT_SUCCEEDED;
    }

    /** Waits, with live progress on a terminal. */
    Run watch(WaitRunRequest.Builder request) {
        if (!output.isLive()) {
            return client.await(request.build(), run -> {});
        }
        try (LiveLines progress = new LiveLines(System.out)) {
            return client.await(request.setTimeoutMillis(LIVE_POLL_MILLIS).build(), progress::show);
        }
    }

    public void print(Run run) {
        output.print(run, () -> report(run));
    }

    /** Shows a run's warnings as it starts, while there is time to stop it. */
    public static void warn(Run run, Output output) {
        run.getWarningsList().forEach(warning -> output.note("Warning: " + UsersText.oneLine(warning)));
    }

    static String headline(Run run) {
        String instance = run.getInstance().isEmpty() ? "" : " [" + UsersText.oneLine(run.getInstance()) + "]";
        return "Run " + run.getId() + " of " + run.getWorkflow() + instance
                + (run.getService().isEmpty() ? "" : " on " + run.getService()) + ": " + run.getStatus()
                + (run.getDiscarded() ? ", discarded" : "")
                + (Statuses.hasEnded(run.getStatus()) ? " after " : " for ")
                + SessionTables.time(run.getWorkingMillis())
                + (Statuses.blemishes(run).isEmpty() ? "" : ", but " + Statuses.blemishes(run));
    }

    private String report(Run run) {
        StringBuilder text = new StringBuilder(headline(run)).append('\n');
        text.append("Started ")
                .append(Times.text(run.getStartTime()))
                .append(" by ")
                .append(run.getStartedBy().isEmpty() ? "its schedule" : run.getStartedBy())
                .append(run.getFailoversCount() == 0 ? "" : "; failovers: " + run.getFailoversCount())
                .append(run.getRecoveriesCount() == 0 ? "" : "; recoveries: " + run.getRecoveriesCount())
                .append(origin(run))
                .append(parameters(run))
                .append(recoveries(run))
                .append("\n\n")
                .append(tasks(run))
                .append(SessionTables.rows(run))
                .append(SessionTables.times(run));
        List<Task> culprits = Statuses.culprits(run).toList();
        if (!run.getError().isEmpty()
                && culprits.stream()
                        .noneMatch(task ->
                                !task.getError().isEmpty() && run.getError().contains(task.getError()))) {
            text.append('\n').append(indented(run.getError())).append('\n');
        }
        for (Task task : culprits.subList(0, Math.min(culprits.size(), MOST_IN_FULL))) {
            text.append('\n')
                    .append(task.getPath())
                    .append(' ')
                    .append(task.getStatus())
                    .append(task.getCaught() ? " (caught)" : "");
            text.append(task.getError().isEmpty() ? "" : ": " + indented(task.getError()))
                    .append('\n');
        }
        if (culprits.size() > MOST_IN_FULL) {
            text.append("\n").append(culprits.size() - MOST_IN_FULL).append(" more:\n");
        }
        culprits.stream()
                .skip(MOST_IN_FULL)
                .collect(Collectors.groupingBy(
                        task -> task.getStatus() + (task.getError().isEmpty() ? "" : ": " + brief(task.getError())),
                        LinkedHashMap::new,
                        Collectors.mapping(Task::getPath, Collectors.toList())))
                .forEach((cause, paths) -> text.append("  " + paths.get(0)
                        + (paths.size() > 1 ? " and " + (paths.size() - 1) + " others " : " ") + cause + "\n"));
        run.getWarningsList()
                .forEach(warning -> text.append("\nWarning: ")
                        .append(wording.apply(warning))
                        .append('\n'));
        List<String> steps = nextSteps.apply(run);
        if (!steps.isEmpty()) {
            text.append("\nNext:\n");
            steps.forEach(step -> text.append("  ").append(step).append('\n'));
        }
        return text.toString();
    }

    private static String origin(Run run) {
        return "\n" + (run.getRunDate().isEmpty() ? "Folder" : "Run date " + run.getRunDate() + "; folder")
                + " version " + run.getFolderVersion()
                + (run.getCalledBy() == 0 ? "" : "; called by run " + run.getCalledBy())
                + (run.getBackfill() == 0 ? "" : "; backfill " + run.getBackfill());
    }

    private static String parameters(Run run) {
        return run.getParametersCount() == 0
                ? ""
                : new TreeMap<>(run.getParametersMap())
                        .entrySet().stream()
                                .map(parameter -> parameter.getKey() + "=" + brief(parameter.getValue()))
                                .collect(Collectors.joining(", ", "\nParameters: ", ""));
    }

    private static String recoveries(Run run) {
        return run.getRecoveryRecordsList().stream()
                .skip(Math.max(0, run.getRecoveryRecordsCount() - MOST_IN_FULL))
                .map(each -> "\nRecovered " + Times.text(each.getTime()) + " by "
                        + (each.getBy().isEmpty() ? "its schedule" : each.getBy())
                        + each.getValuesList().stream()
                                .map(value -> "; " + value.getName() + " was " + brief(value.getBefore()))
                                .distinct()
                                .collect(Collectors.joining()))
                .collect(Collectors.joining());
    }

    /** The start and the end, which for a command's output is the cause. */
    private static String brief(String text) {
        String line = UsersText.oneLine(text);
        return line.length() <= LONGEST_LINE
                ? line
                : line.substring(0, LONGEST_LINE / 2) + " ... " + line.substring(line.length() - LONGEST_LINE / 2);
    }

    private static String indented(String error) {
        return error.lines().map(UsersText::oneLine).collect(Collectors.joining("\n  "));
    }

    private static String tasks(Run run) {
        Table table = new Table("TASK", "STATUS", "TIME", "USUAL", "NODE", "ROWS", "REJECTED", "NOTE");
        for (Task task : run.getTasksList()) {
            int attempts = task.getAttemptsList().stream()
                    .mapToInt(Attempt::getNumber)
                    .max()
                    .orElse(0);
            String note = Stream.of(
                            task.getItem(),
                            task.getCalledRun() == 0 ? "" : "run " + task.getCalledRun(),
                            task.getWaitingFor(),
                            task.getPhase(),
                            attempts > 1 ? attempts + " attempts" : "",
                            task.getLagMillis() == 0 ? "" : "lag " + Times.text(Duration.ofMillis(task.getLagMillis())),
                            task.getCheckpoint().isEmpty() ? "" : "checkpoint " + task.getCheckpoint())
                    .filter(part -> !part.isEmpty())
                    .collect(Collectors.joining("; "));
            table.add(
                    task.getPath(),
                    Statuses.shown(task),
                    task.hasStartTime() ? SessionTables.time(task.getWorkingMillis()) : "",
                    task.getUsualMillis() == 0 ? "" : SessionTables.time(task.getUsualMillis()),
                    task.getAttemptsList().stream()
                            .map(Attempt::getNode)
                            .distinct()
                            .collect(Collectors.joining(",")),
                    task.getType().equals("session") && attempts > 0 ? Table.count(task.getRowsCommitted()) : "",
                    task.getRowsRejected() == 0 ? "" : Table.count(task.getRowsRejected()),
                    note);
        }
        return table.or("");
    }
}
