package dev.pawl.deploy;

import static dev.pawl.harness.TestCluster.await;
import static org.assertj.core.api.Assertions.assertThat;

import dev.pawl.client.PawlClient;
import dev.pawl.harness.Command;
import dev.pawl.harness.Programs;
import dev.pawl.harness.TestCluster;
import dev.pawl.storage.DurableFiles;
import dev.pawl.v1.Mode;
import dev.pawl.v1.Run;
import dev.pawl.v1.SetModeRequest;
import dev.pawl.v1.Status;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class OperationsTest {
    @RegisterExtension
    final TestCluster cluster = new TestCluster();

    @Test
    @Tag("long")
    void rollingRestartFailsNoRunAndRepeatsNoTask() throws IOException {
        // With ha off and no automatic recovery, any interruption would end a run.
        Path work = cluster.start(3).deploy("sales", Map.of("wf.yaml", """
                workflow: wf
                concurrent: true
                recovery: {ha: false, auto-recover: false}
                tasks:
                  a: {command: 'echo $PAWL_RUN_ID a >> steps; sleep 1'}
                  b: {after: [a], command: 'echo $PAWL_RUN_ID b >> steps; sleep 1'}
                """));
        List<Long> before = cluster.nodes().stream().map(cluster::pid).toList();
        Path directory = cluster.profileFile().getParent();
        String restart = ("pid=$(cat '%s'/$NODE/pid); kill $pid; while [ -e /proc/$pid/cwd ]; do sleep 0.1;"
                        + " done; pawl cluster up --dir '%1$s'")
                .formatted(directory);

        List<Long> runs = new ArrayList<>();
        while (runs.size() < 50) {
            runs.add(cluster.startRun("sales/wf"));
        }
        try (Command.Running rolling = Command.of(
                        Command.CHECKOUT.resolve("deploy/rolling-restart"), restart, cluster.nodes())
                .env("PAWL_PROFILE", cluster.profileFile())
                .start()) {
            await("the restart")
                    .atMost(Duration.ofMinutes(4))
                    .pollInterval(Duration.ofMillis(250))
                    .until(() -> {
                        runs.add(cluster.startRun("sales/wf"));
                        return !rolling.process().isAlive();
                    });
            rolling.await().succeeded();
        }

        assertThat(cluster.nodes().stream().map(cluster::pid)).doesNotContainAnyElementsOf(before);
        assertThat(runs.stream().map(cluster.client()::await))
                .allSatisfy(run -> assertThat(run.getStatus()).as("%s", run).isEqualTo(Status.SUCCEEDED));
        assertThat(Files.readAllLines(work.resolve("steps")))
                .hasSize(2 * runs.size())
                .doesNotHaveDuplicates();
    }

    @Test
    void restoredClusterKnowsItsRunsWaitsInSafeModeAndReusesNoNumber() throws IOException {
        Gate gate = new Gate(cluster.start(1)
                .deploy(
                        "sales",
                        Map.of(
                                "wf_gate.yaml",
                                Gate.WORKFLOW,
                                "quick.yaml",
                                "workflow: quick\ntasks: {a: {command: echo hello}}\n")));
        PawlClient client = cluster.client();
        Run finished = client.await(cluster.startRun("sales/quick"));
        long active = cluster.startRun("sales/wf_gate");
        await("the gate").until(() -> client.getRun(active).getTasks(0).getStatus() == Status.SUCCEEDED);
        Path backup = cluster.directory().resolve("backup");
        Path settings = cluster.process("node1").config();

        Command.pawl("backup", backup, "--config", settings).run().succeeded();
        long forgotten = client.await(cluster.startRun("sales/quick")).getId();
        assertThat(Command.pawl("restore", backup, "--config", settings)
                        .run()
                        .exited(2)
                        .err())
                .contains("not empty");
        cluster.killAll();
        Files.move(cluster.storage().root(), cluster.directory().resolve("lost"));
        gate.open();
        Command.pawl("restore", backup, "--config", settings).run().succeeded();
        cluster.restartAll();

        assertThat(client.getCluster().getMode()).isEqualTo(Mode.SAFE);
        assertThat(client.getRun(finished.getId())).isEqualTo(finished);
        assertThat(cluster.pawl("logs", finished.getId()).run().succeeded().out())
                .contains("hello");
        assertThat(client.await(cluster.startRun("sales/quick")).getId()).isGreaterThan(forgotten);
        assertThat(client.getRun(active).getStatus()).isEqualTo(Status.WAITING);
        client.setMode(SetModeRequest.newBuilder().setMode(Mode.NORMAL).build());
        assertThat(client.await(active).getStatus()).isEqualTo(Status.SUCCEEDED);
        assertThat(gate.steps()).isEqualTo(Gate.EACH_STEP_ONCE);
    }

    @Test
    void killedSchedulerJobStopsItsRunAndItsRerunFinishesThatRun() throws IOException {
        Gate gate = new Gate(cluster.start(1).deploy("sales", Map.of("wf_gate.yaml", Gate.WORKFLOW)));
        Command job = Command.of(Command.CHECKOUT.resolve("deploy/run-workflow"), "sales/wf_gate", "order 17")
                .env("PAWL_PROFILE", cluster.profileFile());
        try (Command.Running first = job.start()) {
            await("the start").until(() -> first.out().contains("is run 1"));
            first.signal("TERM");
            first.await().exited(1);
        }
        assertThat(cluster.client().getRun(1).getStatus()).isEqualTo(Status.STOPPED);

        gate.open();
        assertThat(job.run().succeeded().out()).contains("is run 1", "SUCCEEDED");
        assertThat(gate.steps()).isEqualTo(Gate.EACH_STEP_ONCE);
    }

    /** The service's control group is a file here, in a mount namespace of the script's own. */
    @Test
    void serviceStopWaitsForTheWatchdogAndThenEndsWhatIsLeft() throws IOException {
        Programs.needRoot();
        ProcessHandle watchdog = ProcessHandle.of(cluster.start(1).pid("node1"))
                .orElseThrow()
                .children()
                .filter(child ->
                        Command.read(Path.of("/proc/" + child.pid() + "/comm")).startsWith("pawl-watchdog"))
                .findFirst()
                .orElseThrow();
        Path own = Files.writeString(cluster.directory().resolve("cgroup"), "0::/pawl.service\n");
        Path group = Files.createDirectories(cluster.directory().resolve("groups/pawl.service"));
        try (Command.Running stray = Command.of("sleep", 600).start()) {
            Files.writeString(
                    group.resolve("cgroup.procs"),
                    watchdog.pid() + "\n" + stray.process().pid() + "\n");
            String enter = "mount --bind $0 /proc/$$/cgroup && mount --bind $1 /sys/fs/cgroup && exec sh -x $2";
            try (Command.Running script = Command.of(
                            "unshare",
                            "--mount",
                            "sh",
                            "-c",
                            enter,
                            own,
                            group.getParent(),
                            Command.CHECKOUT.resolve("deploy/libexec/await-watchdog"))
                    .start()) {
                await("the script to wait").until(() -> script.err().contains("sleep"));
                assertThat(stray.process().isAlive()).isTrue();

                cluster.kill("node1");

                script.await().succeeded();
            }
            assertThat(stray.await().exitCode()).isEqualTo(128 + 9);
            assertThat(DurableFiles.list(cluster.storage().root().resolve("incarnations")))
                    .anyMatch(file -> file.toString().endsWith(".dead"));
        }
    }

    @Test
    void nodesShowsWhatIsDown() {
        cluster.start(2).kill(cluster.master().equals("node1") ? "node2" : "node1");
        await("the node to show as down")
                .untilAsserted(() -> assertThat(cluster.pawl("nodes").run().out())
                        .contains("down since", "ZooKeeper: connected", "standalone"));

        cluster.kill(TestCluster.ZOOKEEPER);

        await("ZooKeeper to show as down")
                .untilAsserted(() -> assertThat(cluster.pawl("nodes").run().out())
                        .containsPattern("ZooKeeper: NOT connected.* down"));
    }

    @Test
    void doctorNamesAStoppedZooKeeperAndABadConnection() throws IOException {
        Path work = cluster.start(1).deploy("sales", Map.of("wf_gate.yaml", Gate.WORKFLOW, "connections.yaml", """
                connections:
                  good: {url: "jdbc:sqlite:good.db"}
                  bad: {url: "jdbc:sqlite:good.db", password-file: absent}
                """));
        Files.createFile(work.resolve("good.db"));
        cluster.kill(TestCluster.ZOOKEEPER);

        assertThat(cluster.pawl("doctor", "--config", cluster.process("node1").config())
                        .run()
                        .exited(1)
                        .out())
                .containsPattern("ok +storage +all 1 nodes")
                .containsPattern("ok +sales/good")
                .containsPattern("fault +sales/bad .*absent")
                .containsPattern("fault +zookeeper +0 of 1");
    }
}
