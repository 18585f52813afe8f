package dev.pawl.benchmark;

import static dev.pawl.v1.Status.SUCCEEDED;
import static org.assertj.core.api.Assertions.assertThat;

import dev.pawl.harness.TestCluster;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Whether ten times the tasks, or ten times the waiting runs, cost at most twice as much for each. */
public final class ScaleBenchmark {
    private static final int SMALL = 1000;
    private static final int LARGE = 10_000;

    private interface Job {
        void run(int size) throws Exception;
    }

    private ScaleBenchmark() {}

    public static void main(String[] arguments) throws Exception {
        ExecutorService clients = Executors.newFixedThreadPool(Orchestrator.SLOTS);
        try (TestCluster cluster = new TestCluster().start(1)) {
            Map<String, String> files = new HashMap<>(Map.of(
                    "waits.yaml",
                    "workflow: waits\nconcurrent: true\ntasks: {file: {wait: {file: go}}, then: {after:"
                            + " [file], command: \"true\"}}"));
            for (int size : List.of(SMALL, LARGE)) {
                files.put("loop" + size + ".yaml", """
                        workflow: loop%d
                        tasks: {each: {for-each: {in: {from: 1, to: %1$d}, as: N, parallel: 16,
                          tasks: {t: {command: "true"}}}}}
                        """.formatted(size));
                files.put(
                        "row" + size + ".yaml",
                        PawlOrchestrator.workflow("row" + size, size, true, "command: \"true\""));
                files.put(
                        "wide" + size + ".yaml",
                        PawlOrchestrator.workflow("wide" + size, size, false, "command: \"true\"")
                                + IntStream.range(0, size)
                                        .mapToObj(i -> "t" + i)
                                        .collect(Collectors.joining(
                                                ", ", "  join: {decision: 1 = 1, after: [", "]}\n")));
            }
            Path go = cluster.deploy("scale", files).resolve("go");
            compare("tasks in a row", size -> succeeds(cluster, cluster.startRun("scale/row" + size)));
            compare("tasks side by side, and a join", size -> succeeds(cluster, cluster.startRun("scale/wide" + size)));
            compare("items of a loop", size -> succeeds(cluster, cluster.startRun("scale/loop" + size)));
            compare("runs that all wait, and then finish", size -> {
                List<Future<Long>> ids =
                        clients.invokeAll(Collections.nCopies(size, () -> cluster.startRun("scale/waits")));
                assertThat(cluster.client().getCluster().getActiveRuns()).isEqualTo(size);
                Files.createFile(go);
                for (Future<Long> id : ids) {
                    succeeds(cluster, id.get());
                }
                Files.delete(go);
            });
        } finally {
            clients.shutdownNow();
        }
    }

    private static void succeeds(TestCluster cluster, long id) {
        assertThat(cluster.client().await(id).getStatus()).isEqualTo(SUCCEEDED);
    }

    /** The small size is timed last, when the code is warmest, so the ratio errs against the large one. */
    private static void compare(String what, Job job) throws Exception {
        job.run(SMALL);
        double large = millisEach(job, LARGE);
        double small = millisEach(job, SMALL);
        System.out.printf(
                "%s: %.2f ms each at %,d, %.2f at %,d; ratio %.2f (target 2)%n",
                what, small, SMALL, large, LARGE, large / small);
    }

    private static double millisEach(Job job, int size) throws Exception {
        long began = System.nanoTime();
        job.run(size);
        return (System.nanoTime() - began) / 1e6 / size;
    }
}
