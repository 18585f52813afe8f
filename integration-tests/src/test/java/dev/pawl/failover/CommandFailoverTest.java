package dev.pawl.failover;

import static dev.pawl.harness.TestCluster.ZOOKEEPER;
import static dev.pawl.harness.TestCluster.await;
import static dev.pawl.v1.Status.RUNNING;
import static dev.pawl.v1.Status.SUCCEEDED;
import static dev.pawl.v1.Status.TERMINATED;
import static org.assertj.core.api.Assertions.assertThat;

import dev.pawl.faults.CrashPoints.Action;
import dev.pawl.harness.Command;
import dev.pawl.harness.TestCluster;
import dev.pawl.storage.DurableFiles;
import dev.pawl.v1.Attempt;
import dev.pawl.v1.ListRunsRequest;
import dev.pawl.v1.Run;
import dev.pawl.v1.SetScheduleRequest;
import dev.pawl.v1.StartRunRequest;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Commands through the loss of masters, workers and ZooKeeper, on default settings. */
@Timeout(value = 4, unit = TimeUnit.MINUTES)
class CommandFailoverTest {
    @RegisterExtension
    static final TestCluster CLUSTER = new TestCluster();

    @BeforeAll
    static void start() {
        CLUSTER.withCrashPoints().start(3);
    }

    @BeforeEach
    void mend() {
        CLUSTER.restartAll();
    }

    private static String otherThan(String node) {
        return CLUSTER.nodes().stream()
                .filter(each -> !each.equals(node))
                .findFirst()
                .orElseThrow();
    }

    private static void awaitDeathAt(String point) {
        ProcessHandle.of(CLUSTER.awaitReached(point))
                .ifPresent(process -> await("its end").until(() -> !process.isAlive()));
    }

    private static long epoch() {
        return CLUSTER.client().getCluster().getEpoch();
    }

    @Test
    void commandOnAHealthyNodeRunsOnceThroughTheMastersDeathAndTheWaitingClientGetsZero() throws IOException {
        String master = CLUSTER.master();
        Chain chain = Chain.deploy(CLUSTER, otherThan(master));
        try (Command.Running client = CLUSTER.pawl(
                        "start",
                        chain.workflow(),
                        "--wait",
                        "--address",
                        CLUSTER.process(master).address() + ","
                                + CLUSTER.process(otherThan(master)).address())
                .start()) {
            chain.awaitExecution(1);
            CLUSTER.kill(master);
            assertThat(CLUSTER.master()).isNotEqualTo(master);
            chain.letGo();
            client.await().succeeded();
        }
        assertThat(chain.executions()).isEqualTo("AB");
    }

    @Test
    @Tag("long")
    void commandRunsOnceThroughAnOutageOfZooKeeperWhichComesBackEmpty() throws Exception {
        Chain chain = Chain.deploy(CLUSTER, "");
        long id = CLUSTER.startRun(chain.workflow());
        chain.awaitExecution(1);

        CLUSTER.kill(ZOOKEEPER);
        await("three zkSession timeouts, with the attempt running throughout")
                .during(Duration.ofSeconds(15))
                .pollInterval(Duration.ofMillis(500))
                .until(() ->
                        CLUSTER.client().getRun(id).getTasks(0).getAttempts(0).getStatus() == RUNNING);
        Path data = CLUSTER.process(ZOOKEEPER).directory().resolve("data");
        assertThat(data).isNotEmptyDirectory();
        DurableFiles.deleteTree(data);
        CLUSTER.restart(ZOOKEEPER);
        await("a zkSession timeout and a lease, with the attempt running throughout")
                .during(Duration.ofSeconds(12))
                .pollInterval(Duration.ofMillis(500))
                .until(() ->
                        CLUSTER.client().getRun(id).getTasks(0).getAttempts(0).getStatus() == RUNNING);

        chain.letGo();
        assertThat(CLUSTER.client().await(id).getStatus()).isEqualTo(SUCCEEDED);
        assertThat(chain.executions()).isEqualTo("AB");
        long epoch = epoch();
        CLUSTER.kill(CLUSTER.master());
        assertThat(epoch()).as("the new ZooKeeper elects").isGreaterThan(epoch);
    }

    @Test
    @Tag("long")
    void commandThatLosesItsNodeSixTimesIsTerminatedWithItsRunAndEachLogIsKept() throws IOException {
        Chain chain = Chain.deploy(CLUSTER, "");
        long id = CLUSTER.startRun(chain.workflow());
        for (int execution = 1; execution <= 6; execution++) {
            String node = chain.awaitExecution(execution);
            // The next attempt then has only nodes that have joined to go to.
            CLUSTER.restartAll();
            CLUSTER.kill(node);
        }
        Run run = CLUSTER.client().await(id);
        assertThat(run.getStatus()).isEqualTo(TERMINATED);
        assertThat(run.getTasks(0).getStatus()).isEqualTo(TERMINATED);
        assertThat(run.getTasks(0).getAttemptsList())
                .extracting(Attempt::getStatus)
                .containsExactlyElementsOf(Collections.nCopies(6, TERMINATED));
        assertThat(chain.executions()).isEqualTo("AAAAAA");
        assertThat(CLUSTER.pawl("logs", id).run().succeeded().out())
                .as("read while its node is down")
                .contains("attempt 6 of A");
    }

    @Test
    @Tag("long")
    void killingEveryProcessLosesNoAcknowledgedRun() throws Exception {
        Chain chain = Chain.deploy(CLUSTER, "");
        chain.letGo();
        Map<String, Long> acknowledged = new ConcurrentHashMap<>();
        AtomicBoolean killed = new AtomicBoolean();
        CompletableFuture<Void> starts = CompletableFuture.runAsync(() -> {
            for (int job = 0; !killed.get(); job++) {
                acknowledged.put("job-" + job, start(chain, "job-" + job));
            }
        });
        await("some runs").until(() -> acknowledged.size() >= 30);
        long epoch = epoch();
        CLUSTER.killAll();
        killed.set(true);
        CLUSTER.restartAll();
        starts.join();

        assertThat(epoch()).isGreaterThan(epoch);
        acknowledged.forEach((request, id) -> {
            assertThat(start(chain, request)).isEqualTo(id);
            assertThat(CLUSTER.client().await(id).getStatus()).isEqualTo(SUCCEEDED);
        });
        assertThat(CLUSTER.client()
                        .listRuns(ListRunsRequest.newBuilder()
                                .setWorkflow(chain.workflow())
                                .setLimit(1000)
                                .build())
                        .getRunsList())
                .as("no request made a second run")
                .hasSize(acknowledged.size());
    }

    @Test
    void frozenMasterIsReplacedAndChangesNothingWhenItThaws() throws IOException {
        String master = CLUSTER.master();
        Chain chain = Chain.deploy(CLUSTER, otherThan(master));
        long id = CLUSTER.startRun(chain.workflow());
        chain.awaitExecution(1);
        long epoch = epoch();

        CLUSTER.freeze(master);
        // Its result goes to the frozen master first, which would dispatch B when it thaws.
        chain.letGo();
        assertThat(CLUSTER.client().await(id).getStatus()).isEqualTo(SUCCEEDED);
        assertThat(epoch()).isGreaterThan(epoch);
        int logged = CLUSTER.log(master).length();
        CLUSTER.thaw(master);
        await("it to step down")
                .until(() -> CLUSTER.log(master).substring(logged).contains("no longer the master"));
        CLUSTER.restartAll();
        assertThat(chain.executions()).isEqualTo("AB");
    }

    @Test
    void startWhoseMasterDiesBetweenSyncAndAnswerMakesOneRun() throws IOException {
        Chain chain = Chain.deploy(CLUSTER, "");
        chain.letGo();
        CLUSTER.arm("journal.after-sync", 1, Action.HALT);
        long id = start(chain, "once");
        awaitDeathAt("journal.after-sync");
        assertThat(CLUSTER.client().await(id).getStatus()).isEqualTo(SUCCEEDED);
        assertThat(chain.executions()).isEqualTo("AB");
    }

    @Test
    @Tag("long")
    void scheduleFiresEachTimeOnceWhileMastersDie() throws IOException {
        CLUSTER.deploy(
                "timed",
                Map.of(
                        "wf.yaml",
                        "workflow: wf\nconcurrent: true\nschedule: {every: 2s, missed: skip}\ntasks: {a:"
                                + " {decision: 1 = 1}}"));
        ListRunsRequest all =
                ListRunsRequest.newBuilder().setWorkflow("timed/wf").build();
        for (String point : List.of("journal.after-sync", "journal.before-write", "journal.after-sync")) {
            // The next commit is the next fire: its master dies before it can tell anyone.
            CLUSTER.arm(point, 1, Action.HALT);
            awaitDeathAt(point);
            CLUSTER.restartAll();
        }
        CLUSTER.client()
                .setSchedule(SetScheduleRequest.newBuilder()
                        .setWorkflow("timed/wf")
                        .setOn(false)
                        .build());
        assertThat(CLUSTER.client().listRuns(all).getRunsList())
                .extracting(run -> run.getStartTime().getSeconds() / 2)
                .isNotEmpty()
                .doesNotHaveDuplicates();
    }

    private static long start(Chain chain, String requestId) {
        return CLUSTER.client()
                .startRun(StartRunRequest.newBuilder()
                        .setWorkflow(chain.workflow())
                        .setRequestId(requestId)
                        .build())
                .getId();
    }
}
