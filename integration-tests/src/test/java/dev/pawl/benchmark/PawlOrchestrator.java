package dev.pawl.benchmark;

import static dev.pawl.v1.Status.SUCCEEDED;
import static org.assertj.core.api.Assertions.assertThat;

import dev.pawl.harness.TestCluster;
import dev.pawl.v1.Run;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Pawl, through gRPC, with its journal and task logs. */
final class PawlOrchestrator implements Orchestrator {
    private final TestCluster cluster = new TestCluster();
    private final ExecutorService clients = Executors.newFixedThreadPool(SLOTS);

    PawlOrchestrator(int nodes, int syncMillis) {
        cluster.tampering().withSlowSyncs(Duration.ofMillis(syncMillis));
        cluster.set("max-tasks", (SLOTS + nodes - 1) / nodes).start(nodes);
        cluster.deploy(
                "bench",
                Map.of(
                        "chain.yaml", workflow("chain", Workload.CHAIN.size, true, "command: \"true\""),
                        "parallel.yaml", workflow("parallel", Workload.PARALLEL.size, false, "command: \"true\""),
                        "runs.yaml", workflow("runs", 3, true, "command: \"true\"")));
    }

    /** A workflow of like tasks, in a row or side by side, whose runs may overlap. */
    static String workflow(String name, int tasks, boolean inARow, String task) {
        return IntStream.range(0, tasks)
                .mapToObj(
                        i -> "  t" + i + ": {" + (inARow && i > 0 ? "after: [t" + (i - 1) + "], " : "") + task + "}\n")
                .collect(Collectors.joining("", "workflow: " + name + "\nconcurrent: true\ntasks:\n", ""));
    }

    TestCluster cluster() {
        return cluster;
    }

    @Override
    public double run(Workload workload) throws Exception {
        Callable<Run> run = () -> cluster.client()
                .await(cluster.startRun("bench/" + workload.name().toLowerCase(Locale.ROOT)));
        long began = System.nanoTime();
        List<Future<Run>> runs =
                clients.invokeAll(Collections.nCopies(workload == Workload.RUNS ? workload.size : 1, run));
        double seconds = (System.nanoTime() - began) / 1e9;
        long succeeded = 0;
        for (Future<Run> each : runs) {
            succeeded += each.get().getTasksList().stream()
                    .filter(task -> task.getStatus() == SUCCEEDED && task.getAttemptsCount() == 1)
                    .count();
        }
        assertThat(succeeded).isEqualTo(workload.tasks);
        return seconds;
    }

    @Override
    public void close() {
        clients.shutdownNow();
        cluster.close();
    }
}
