package dev.pawl.failover;

import static dev.pawl.harness.TestCluster.await;
import static dev.pawl.v1.Status.SUCCEEDED;
import static org.assertj.core.api.Assertions.assertThat;

import dev.pawl.faults.CrashPoints.Action;
import dev.pawl.harness.Command;
import dev.pawl.harness.Programs;
import dev.pawl.harness.TestCluster;
import dev.pawl.v1.ListRunsRequest;
import dev.pawl.v1.Run;
import dev.pawl.v1.StartRunRequest;
import dev.pawl.v1.Status;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Shared storage that hangs or fills up: nodes live and say so, and nothing unwritten is acknowledged. */
@Timeout(value = 4, unit = TimeUnit.MINUTES)
class StorageFaultsTest {
    private static final String BEFORE_WRITE = "journal.before-write";

    @RegisterExtension
    final TestCluster cluster = new TestCluster().withCrashPoints();

    @Test
    @Tag("long")
    void masterWhoseJournalHangsGivesWayAndItsLateWriteCountsForNothing() throws IOException {
        cluster.start(2);
        Chain chain = Chain.deploy(cluster, "");
        chain.letGo();
        cluster.arm(BEFORE_WRITE, 1, Action.PAUSE);
        CompletableFuture<Long> start = CompletableFuture.supplyAsync(() -> cluster.startRun(chain.workflow()));
        String stuck = cluster.awaitPaused(BEFORE_WRITE);
        assertThat(start).isNotDone();

        assertThat(cluster.client().await(start.join()).getStatus()).isEqualTo(SUCCEEDED);
        assertThat(cluster.master()).isNotEqualTo(stuck);
        assertThat(cluster.log(stuck)).contains("shared storage has not answered");
        cluster.release(BEFORE_WRITE);
        cluster.kill(cluster.master());
        assertThat(cluster.client()
                        .listRuns(ListRunsRequest.getDefaultInstance())
                        .getRunsList())
                .extracting(Run::getStatus)
                .containsExactly(SUCCEEDED);
        assertThat(chain.executions()).isEqualTo("AB");
    }

    @Test
    @Tag("long")
    void fullDiskAcknowledgesNothingAndTheClusterGoesOnWhenThereIsRoom() throws IOException {
        Path storage = smallStorage(4);
        try {
            cluster.start(2);
            Path work = cluster.deploy(
                    "etl",
                    Map.of(
                            "wf.yaml",
                            "workflow: wf\nparameters: {TEXT: {type: string}}\ntasks: {a: {command: echo ran >>"
                                    + " trace}}"));
            List<Long> pids = cluster.nodes().stream().map(cluster::pid).toList();
            Command.of("dd", "if=/dev/zero", "of=" + storage.resolve("ballast"), "bs=4k")
                    .run()
                    .exited(1);

            // Its record is larger than the room that is left in the journal's last page.
            StartRunRequest request = StartRunRequest.newBuilder()
                    .setWorkflow("etl/wf")
                    .putParameters("TEXT", "x".repeat(80_000))
                    .build();
            CompletableFuture<Run> start =
                    CompletableFuture.supplyAsync(() -> cluster.client().startRun(request));
            await("both nodes to say so")
                    .until(() -> cluster.nodes().stream()
                            .allMatch(node -> cluster.log(node).contains("No space left on device")));
            assertThat(start).isNotDone();
            assertThat(work.resolve("trace")).doesNotExist();

            Files.delete(storage.resolve("ballast"));
            assertThat(cluster.client().await(start.join().getId()).getStatus()).isEqualTo(SUCCEEDED);
            assertThat(work.resolve("trace")).hasContent("ran");
            assertThat(cluster.nodes().stream().map(cluster::pid)).containsExactlyElementsOf(pids);
        } finally {
            cluster.killAll();
            Command.of("umount", "--lazy", storage).run().succeeded();
        }
    }

    @Test
    void logsAndRejectsLeaveTheReserveToTheJournal() throws IOException {
        Path storage = smallStorage(24);
        try {
            Path work = cluster.set("free-space-reserve", "8MiB")
                    .start(1)
                    .deploy(
                            "etl",
                            Map.of(
                                    "noisy.yaml",
                                    "workflow: noisy\ntasks: {a: {command: 'yes | head -c 60000000; touch said;"
                                            + " sleep 600'}}",
                                    "dirty.yaml",
                                    """
workflow: dirty
tasks:
  a:
    session:
      reject-limit: 1000000
      sources: {s: {file: in.csv, columns: {n: integer}}}
      targets: [{file: out.csv}]
"""));

            long noisy = cluster.startRun("etl/noisy");
            await("all its output").until(() -> Files.exists(work.resolve("said")));
            assertThat(Files.getFileStore(storage).getUsableSpace())
                    .as("half the room")
                    .isGreaterThan(14 << 20);
            cluster.pawl("abort", noisy).run().succeeded();

            assertThat(cluster.client().await(noisy).getStatus()).isEqualTo(Status.ABORTED);
            assertThat(cluster.pawl("logs", noisy).run().out().lines().filter(line -> line.length() > 1))
                    .anyMatch(line -> line.contains("Output is missing here"));

            Files.writeString(work.resolve("in.csv"), "n\n" + ("x".repeat(1000) + "\n").repeat(40_000));
            assertThat(cluster.client().await(cluster.startRun("etl/dirty")).getError())
                    .contains("free-space-reserve");
            assertThat(Files.getFileStore(storage).getUsableSpace()).isGreaterThan(7 << 20);
            assertThat(cluster.client().getCluster().getEpoch()).isOne();
        } finally {
            cluster.killAll();
            Command.of("umount", "--lazy", storage).run().succeeded();
        }
    }

    private Path smallStorage(int mebibytes) throws IOException {
        Programs.needRoot();
        Path storage = Files.createDirectories(cluster.directory().resolve("cluster/storage"));
        Command.of("mount", "-t", "tmpfs", "-o", "size=" + mebibytes + "m", "tmpfs", storage)
                .run()
                .succeeded();
        return storage;
    }
}
