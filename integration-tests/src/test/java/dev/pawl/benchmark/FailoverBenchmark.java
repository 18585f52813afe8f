package dev.pawl.benchmark;

import static dev.pawl.harness.TestCluster.await;
import static org.assertj.core.api.Assertions.assertThat;

import dev.pawl.harness.Command;
import dev.pawl.harness.TestCluster;
import dev.pawl.v1.EndRunRequest;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/**
 * How long the loss of the master takes to mend, on default settings with 1,000 live runs: until a new master answers,
 * and until a command of the lost node runs elsewhere. The argument is the number of rounds.
 */
public final class FailoverBenchmark {
    private static final int LIVE_RUNS = 1000;
    /** Until the nodes that have just started are idle, as they would be on the day. */
    private static final Duration SETTLING = Duration.ofSeconds(5);

    private FailoverBenchmark() {}

    public static void main(String[] arguments) throws Exception {
        int rounds = arguments.length > 0 ? Integer.parseInt(arguments[0]) : 5;
        try (TestCluster cluster = new TestCluster().start(3)) {
            cluster.deploy(
                    "bench",
                    Map.of(
                            "waits.yaml", PawlOrchestrator.workflow("waits", 1, false, "timer: {delay: 10h}"),
                            "busy.yaml",
                                    PawlOrchestrator.workflow(
                                            "busy", 3, false, "command: echo $PAWL_NODE >> trace; sleep 600")));
            IntStream.range(0, LIVE_RUNS).forEach(run -> cluster.startRun("bench/waits"));
            measure(cluster, rounds, "kill -9", "KILL", 1);
            measure(cluster, rounds, "a freeze", "STOP", 7);
        }
    }

    private static void measure(TestCluster cluster, int rounds, String fault, String signal, double most)
            throws Exception {
        double[] answered = new double[rounds];
        double[] running = new double[rounds];
        for (int round = 0; round < rounds; round++) {
            cluster.restartAll();
            Thread.sleep(SETTLING.toMillis());
            Path trace = Files.writeString(cluster.workDirectory("bench").resolve("trace"), "");
            String master = cluster.master();
            List<Long> busy = new ArrayList<>();
            while (!Files.readAllLines(trace).contains(master)) {
                busy.add(cluster.startRun("bench/busy"));
                await("its commands").until(() -> Files.readAllLines(trace).size() == 3 * busy.size());
            }
            long epoch = cluster.client().getCluster().getEpoch();
            long pid = cluster.pid(master);

            long began = System.nanoTime();
            Command.signal(signal, pid);
            await("a new master")
                    .pollInterval(Duration.ofMillis(2))
                    .until(() -> cluster.client().getCluster().getEpoch() > epoch);
            answered[round] = (System.nanoTime() - began) / 1e9;
            await("the lost command")
                    .pollInterval(Duration.ofMillis(5))
                    .until(() -> Files.readAllLines(trace).size() > 3 * busy.size());
            running[round] = (System.nanoTime() - began) / 1e9;

            ProcessHandle.of(pid).ifPresent(ProcessHandle::destroyForcibly);
            cluster.awaitExit(master);
            busy.forEach(id -> cluster.client()
                    .abortRun(EndRunRequest.newBuilder().setRunId(id).build()));
            busy.forEach(cluster.client()::await);
            assertThat(cluster.client().getCluster().getActiveRuns()).isEqualTo(LIVE_RUNS);
        }
        Arrays.sort(answered);
        Arrays.sort(running);
        System.out.printf(
                "after %s: a new master answers in %.2f s (worst %.2f); the lost command runs again in %.2f s"
                        + " (worst %.2f)%n",
                fault, answered[rounds / 2], answered[rounds - 1], running[rounds / 2], running[rounds - 1]);
        Goal.under("a new master after " + fault, answered[rounds / 2], most, "s");
    }
}
