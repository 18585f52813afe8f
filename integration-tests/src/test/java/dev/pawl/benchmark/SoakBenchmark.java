package dev.pawl.benchmark;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pawl.harness.Command;
import dev.pawl.harness.TestCluster;
import dev.pawl.storage.DurableFiles;
import dev.pawl.storage.Journal;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.TimeUnit;

/** A node's memory, threads and open files, and the time of a takeover, after 10,000, 50,000 and 100,000 runs. */
public final class SoakBenchmark {
    private SoakBenchmark() {}

    public static void main(String[] arguments) throws Exception {
        try (PawlOrchestrator pawl = new PawlOrchestrator(1, 0)) {
            int runs = 0;
            for (int mark : List.of(10_000, 50_000, 100_000)) {
                for (; runs < mark; runs += Orchestrator.Workload.RUNS.size) {
                    pawl.run(Orchestrator.Workload.RUNS);
                }
                report(pawl.cluster(), runs);
            }
        }
    }

    private static void report(TestCluster cluster, int runs) throws Exception {
        // Until the history has taken the last runs.
        Thread.sleep(3000);
        long pid = cluster.pid("node1");
        String[] histogram = Command.of("jcmd", pid, "GC.class_histogram")
                .run()
                .succeeded()
                .out()
                .strip()
                .split("\\s+");
        Path process = Path.of("/proc/" + pid);
        System.out.printf(
                "after %,d runs: %d MiB of live heap, %d MiB resident, %d threads, %d open files, a takeover in"
                        + " %d ms%n",
                runs,
                Long.parseLong(histogram[histogram.length - 1]) >> 20,
                Long.parseLong(Command.of("ps", "-o", "rss=", "-p", pid)
                                .run()
                                .out()
                                .strip())
                        >> 10,
                DurableFiles.list(process.resolve("task")).size(),
                DurableFiles.list(process.resolve("fd")).size(),
                takeoverMillis(cluster));
    }

    /** Claims an epoch, which deposes the master, so that the same process must take over again. */
    private static long takeoverMillis(TestCluster cluster) throws IOException {
        long began = System.nanoTime();
        try (Journal claim = Journal.claim(cluster.storage(), "the benchmark")) {
            assertThat(cluster.client().getCluster().getEpoch())
                    .isGreaterThan(claim.epoch().value());
        }
        return TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - began);
    }
}
