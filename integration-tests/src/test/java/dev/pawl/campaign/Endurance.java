package dev.pawl.campaign;

import static dev.pawl.harness.TestCluster.await;
import static org.assertj.core.api.Assertions.assertThat;

import dev.pawl.client.PawlClient;
import dev.pawl.faults.CrashPoints;
import dev.pawl.harness.TestCluster;
import dev.pawl.storage.DurableFiles;
import dev.pawl.v1.EndRunRequest;
import dev.pawl.v1.ListRunsRequest;
import dev.pawl.v1.RecoverRunRequest;
import dev.pawl.v1.Run;
import dev.pawl.v1.Status;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * What a cluster must outlast. The tests do a little of each; integration-tests/campaign does as much as it is told.
 */
public final class Endurance {
    private Endurance() {}

    /** Takes failed-runs or scratch, and how many runs. */
    public static void main(String[] arguments) throws IOException {
        long start = System.nanoTime();
        if (arguments[0].equals("scratch")) {
            leaveNoScratch(Integer.parseInt(arguments[1]));
        } else {
            failRuns(Integer.parseInt(arguments[1]), "256m");
        }
        System.out.printf(
                "%s runs were outlasted, in %d s%n", arguments[1], (System.nanoTime() - start) / 1_000_000_000);
        System.exit(0);
    }

    /** Runs of 2,000 tasks fail. Then the cluster restarts, and recovers the newest. */
    static void failRuns(int count, String heap) throws IOException {
        try (TestCluster cluster =
                new TestCluster().env("PAWL_JAVA_OPTS", "-Xmx" + heap).start(2)) {
            String tasks = IntStream.range(1, 2000)
                    .mapToObj(n -> "  d" + n + ": {decision: 1 = 1}\n")
                    .collect(Collectors.joining());
            Path work = cluster.deploy(
                    "etl",
                    Map.of(
                            "wf.yaml",
                            "workflow: wf\nconcurrent: true\ntasks:\n  last: {command: test -e mended}\n" + tasks));
            PawlClient client = cluster.client();
            List<Long> pids = cluster.nodes().stream().map(cluster::pid).toList();
            long newest = 0;
            for (int run = 0; run < count; run++) {
                newest = cluster.startRun("etl/wf");
            }
            await("the runs to fail").until(() -> client.getCluster().getActiveRuns() == 0);
            assertThat(client.getCluster().getEpoch()).isEqualTo(1);
            assertThat(cluster.nodes().stream().map(cluster::pid)).isEqualTo(pids);

            cluster.killAll();
            cluster.restartAll();

            assertThat(client.listRuns(
                                    ListRunsRequest.newBuilder().setLimit(1000).build())
                            .getRunsList())
                    .hasSize(Math.min(count, 1000))
                    .allMatch(run -> run.getStatus() == Status.FAILED);
            Files.createFile(work.resolve("mended"));
            client.recoverRun(RecoverRunRequest.newBuilder().setRunId(newest).build());
            Run recovered = client.await(newest);
            assertThat(recovered.getTasksList()).hasSize(2000).allMatch(task -> task.getStatus() == Status.SUCCEEDED);
        }
    }

    /** Sessions that have loaded every native library end in turn by themselves, by an abort, and by each kill. */
    static void leaveNoScratch(int count) throws IOException {
        try (TestCluster cluster = new TestCluster()) {
            Path scratch = Files.createDirectory(cluster.directory().resolve("scratch"));
            cluster.env("TMPDIR", scratch).withCrashPoints().start(1);
            Path work = cluster.deploy(
                    "etl",
                    Map.of("connections.yaml", "connections: {db: {url: 'jdbc:sqlite:out.db'}}", "wf.yaml", """
                    workflow: wf
                    tasks:
                      load:
                        session:
                          sources: {s: {file: in.csv}}
                          targets: [{connection: db, table: t, create: true, truncate: true, sql: FROM s ORDER BY n}]
                    """));
            Files.writeString(work.resolve("in.csv"), "n\n1\n2\n");
            for (int run = 0; run < count; run++) {
                cluster.arm("load.before-commit", 1, CrashPoints.Action.PAUSE);
                long id = cluster.startRun("etl/wf");
                long runner = cluster.awaitReached("load.before-commit");
                assertThat(Files.readString(Path.of("/proc/" + runner + "/maps")))
                        .contains("libduckdb_java", "libsqlitejdbc", "libarrow_cdata_jni")
                        .doesNotContain(scratch.toString());
                assertThat(DurableFiles.list(scratch)).isNotEmpty();
                end(cluster, run % 4, id, runner);
            }

            cluster.killAll();

            assertThat(scratch).isEmptyDirectory();
        }
    }

    private static void end(TestCluster cluster, int way, long id, long runner) {
        switch (way) {
            case 0 -> cluster.kill("node1");
            case 1 -> ProcessHandle.of(runner).orElseThrow().destroyForcibly();
            case 2 ->
                cluster.client()
                        .await(cluster.client()
                                .abortRun(
                                        EndRunRequest.newBuilder().setRunId(id).build())
                                .getId());
            default -> {}
        }
        cluster.release("load.before-commit");
        cluster.restartAll();
        assertThat(cluster.client().await(id).getStatus()).isEqualTo(way == 2 ? Status.ABORTED : Status.SUCCEEDED);
    }
}
