package dev.pawl.benchmark;

import dev.pawl.harness.Command;
import dev.pawl.harness.TestCluster;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;

/** The whole process of {@code pawl run} for one command and for a small load, and the memory of an idle node. */
public final class StartBenchmark {
    private static final int ROUNDS = 7;
    private static final Duration IDLE = Duration.ofSeconds(25);

    private StartBenchmark() {}

    public static void main(String[] arguments) throws IOException, InterruptedException {
        try (TestCluster cluster = new TestCluster()) {
            Path folder = cluster.workDirectory("small");
            Files.writeString(folder.resolve("in.csv"), "id\n1\n2\n");
            time("one command (target 2.5 s)", folder, "{command: cp in.csv out.csv}");
            time(
                    "a two-row session",
                    folder,
                    "{session: {sources: {a: {file: in.csv}}, targets: [{file: out.csv, sql: FROM a}]}}");

            cluster.start(3);
            Thread.sleep(IDLE.toMillis());
            for (String node : cluster.nodes()) {
                ProcessHandle process = ProcessHandle.of(cluster.pid(node)).orElseThrow();
                System.out.printf(
                        "idle %s: %d MiB, and its watchdog %d MiB (target 250 MiB)%n",
                        node,
                        residentMebibytes(process),
                        process.descendants()
                                .mapToLong(StartBenchmark::residentMebibytes)
                                .sum());
            }
        }
    }

    private static void time(String what, Path folder, String task) throws IOException {
        Path workflow = Files.writeString(folder.resolve("wf.yaml"), "workflow: wf\ntasks: {only: " + task + "}\n");
        // Not timed: it may build, and make the class-data archive.
        Command.pawl("run", workflow).within(Duration.ofMinutes(10)).run().succeeded();
        double[] seconds = new double[ROUNDS];
        for (int round = 0; round < ROUNDS; round++) {
            Files.delete(folder.resolve("out.csv"));
            long start = System.nanoTime();
            Command.pawl("run", workflow).run().succeeded();
            seconds[round] = (System.nanoTime() - start) / 1e9;
            if (Files.mismatch(folder.resolve("in.csv"), folder.resolve("out.csv")) >= 0) {
                throw new IllegalStateException("the copy differs from its input");
            }
        }
        Arrays.sort(seconds);
        System.out.printf(
                "pawl run of %s: median %.2f s, from %.2f to %.2f%n",
                what, seconds[ROUNDS / 2], seconds[0], seconds[ROUNDS - 1]);
    }

    private static long residentMebibytes(ProcessHandle process) {
        return Long.parseLong(Command.of("ps", "-o", "rss=", "-p", process.pid())
                        .run()
                        .succeeded()
                        .out()
                        .strip())
                >> 10;
    }
}
