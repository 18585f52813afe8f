package dev.pawl.campaign;

import static dev.pawl.harness.TestCluster.await;

import dev.pawl.harness.Command;
import dev.pawl.harness.TestCluster;
import dev.pawl.threads.Threads;
import dev.pawl.v1.EndRunRequest;
import dev.pawl.v1.Run;
import dev.pawl.v1.Status;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;

/** Times out and aborts commands of several statements, in turns, while every core is busy. */
final class Kills {
    private static final Path DOOMED =
            Command.CHECKOUT.resolve("service-node/cluster/src/test/resources/dev/pawl/worker/doomed.txt");
    private static final String WORKFLOW = """
            workflow: %s
            parameters:
              READY: {default: 'echo >> ready.$PAWL_RUN_ID'}
              WOKE: {default: 'echo $PAWL_RUN_ID $PAWL_TASK >> woke'}
            tasks:
            """;

    /**
     * @param underWay how many commands had begun when they were killed
     * @param woke the run and task of each that ran a further statement
     */
    record Outcome(Map<Status, Integer> statuses, int underWay, List<String> woke) {}

    private Kills() {}

    /** Takes the least number of kills. */
    public static void main(String[] arguments) throws IOException {
        for (int core = 0; core < Runtime.getRuntime().availableProcessors(); core++) {
            Threads.named("busy").newThread(Kills::spin).start();
        }
        Outcome outcome;
        try (TestCluster cluster = new TestCluster()) {
            outcome = run(cluster, Integer.parseInt(arguments[0]));
        }
        System.out.printf(
                "%s; %d were under way; %d ran a further statement%n",
                outcome.statuses(), outcome.underWay(), outcome.woke().size());
        System.exit(outcome.woke().isEmpty() && !outcome.statuses().containsKey(Status.SUCCEEDED) ? 0 : 1);
    }

    static Outcome run(TestCluster cluster, int kills) throws IOException {
        List<String> commands = Files.readAllLines(DOOMED).stream().skip(1).toList();
        Path work = cluster.set("max-tasks", commands.size())
                .start(1)
                .deploy(
                        "kills",
                        Map.of(
                                "timed.yaml", workflow("timed", commands, "1s"),
                                "aborted.yaml", workflow("aborted", commands, "1h")));
        Map<Status, Integer> statuses = new EnumMap<>(Status.class);
        int underWay = 0;
        for (int round = 0; round * commands.size() < kills; round++) {
            long id = cluster.startRun(round % 2 == 0 ? "kills/aborted" : "kills/timed");
            Path ready = work.resolve("ready." + id);
            if (round % 2 == 0) {
                await("the commands").until(() -> lines(ready).size() == commands.size());
                cluster.client()
                        .abortRun(EndRunRequest.newBuilder().setRunId(id).build());
            }
            Run run = cluster.client().await(id);
            run.getTasksList().forEach(task -> statuses.merge(task.getStatus(), 1, Integer::sum));
            underWay += lines(ready).size();
        }
        return new Outcome(
                statuses,
                underWay,
                lines(work.resolve("woke")).stream().distinct().toList());
    }

    private static String workflow(String name, List<String> commands, String timeout) {
        StringBuilder text = new StringBuilder(WORKFLOW.formatted(name));
        for (int line = 0; line < commands.size(); line++) {
            text.append("  line%d: {timeout: %s, command: '%s'}%n"
                    .formatted(line + 2, timeout, commands.get(line).replace("'", "''")));
        }
        return text.toString();
    }

    private static List<String> lines(Path file) throws IOException {
        return Files.exists(file) ? Files.readAllLines(file) : List.of();
    }

    private static void spin() {
        while (!Thread.currentThread().isInterrupted()) {
            Thread.onSpinWait();
        }
    }
}
