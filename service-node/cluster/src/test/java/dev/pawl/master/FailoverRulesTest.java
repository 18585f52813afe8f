package dev.pawl.master;

import static dev.pawl.master.Operator.statuses;
import static dev.pawl.master.Operator.task;
import static dev.pawl.v1.Status.NOTSTARTED;
import static dev.pawl.v1.Status.RUNNING;
import static dev.pawl.v1.Status.SUCCEEDED;
import static dev.pawl.v1.Status.TERMINATED;
import static dev.pawl.v1.Status.WAITING;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.pawl.v1.GetClusterRequest;
import dev.pawl.v1.Mode;
import dev.pawl.v1.Run;
import dev.pawl.v1.StartRunRequest;
import dev.pawl.wire.Caller;
import dev.pawl.wire.Dispatch;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

/** What the loss of a master or of a node does to a run. */
class FailoverRulesTest {
    private static final String CHAIN = "tasks: {a: {command: x}, b: {after: [a], command: x}}";

    @Scenario
    void runGoesOnThroughAFailoverAndItsRunningTaskIsAdopted(Operator operator) {
        operator.deploy(CHAIN);
        operator.holds("a");
        long id = operator.start();
        operator.nodeOf("a");
        operator.cluster.failOver();
        operator.cluster.runFor(Duration.ofMinutes(1));
        operator.releases("a");
        Run run = operator.await(id);
        assertThat(run.getStatus()).isEqualTo(SUCCEEDED);
        assertThat(run.getFailoversList()).isNotEmpty();
        assertThat(operator.executed()).containsExactly("a", "b");
    }

    @Test
    void runWithoutHaIsTerminatedByAFailoverWhichStillInterruptsNoTask() {
        Operator operator = Operator.undisturbed();
        operator.deploy("recovery: {ha: false}\n" + CHAIN);
        operator.holds("a");
        long id = operator.start();
        operator.nodeOf("a");
        operator.cluster.failOver();
        assertThat(operator.await(id).getStatus()).isEqualTo(TERMINATED);
        assertThatThrownBy(operator::start).hasMessageContaining("still finishing a task");

        operator.releases("a");
        Run terminated = operator.awaitTask(id, "a", SUCCEEDED);
        assertThat(terminated.getStatus()).isEqualTo(TERMINATED);
        assertThat(task(terminated, "b").getStatus()).isEqualTo(NOTSTARTED);
        assertThat(operator.recover(terminated).getStatus()).isEqualTo(SUCCEEDED);
        assertThat(operator.executed()).containsExactly("a", "b");
    }

    @Test
    void terminatedRunIsRecoveredWhileItsTaskStillRuns() {
        Operator operator = Operator.undisturbed();
        operator.deploy("recovery: {ha: false}\ntasks: {w: {worklet: {" + CHAIN + "}}}");
        operator.holds("w.a");
        long id = operator.start();
        operator.nodeOf("w.a");
        operator.cluster.failOver();
        assertThat(operator.beginRecovery(id, request -> {}).getStatus()).isEqualTo(RUNNING);
        operator.releases("w.a");
        assertThat(operator.await(id).getStatus()).isEqualTo(SUCCEEDED);
        assertThat(operator.executed()).containsExactly("w.a", "w.b");
    }

    @Test
    void plannedHandOverTerminatesNoRun() {
        Operator operator = Operator.undisturbed();
        operator.deploy("recovery: {ha: false}\n" + CHAIN);
        operator.holds("a");
        long id = operator.start();
        operator.nodeOf("a");
        CompletableFuture<Boolean> prepared = operator.cluster.master().prepareHandOver();
        operator.cluster.until("the hand-over is recorded", prepared::isDone);
        operator.cluster.failOver();
        operator.releases("a");
        assertThat(operator.await(id).getStatus()).isEqualTo(SUCCEEDED);
    }

    @Scenario
    void taskThatKeepsLosingItsNodeIsTerminatedAfterSixExecutions(Operator operator) {
        operator.deploy(CHAIN);
        operator.holds("a");
        long id = operator.start();
        for (int i = 0; i < 6; i++) {
            operator.killNodeOf("a");
        }
        Run run = operator.await(id);
        assertThat(run.getStatus()).isEqualTo(TERMINATED);
        assertThat(statuses(run)).isEqualTo("a TERMINATED, b NOTSTARTED");
        assertThat(operator.work.begun).extracting(Dispatch::getAttempt).containsExactly(1, 2, 3, 4, 5, 6);

        operator.beginRecovery(id, request -> {});
        operator.killNodeOf("a");
        operator.releases("a");
        assertThat(operator.await(id).getStatus())
                .as("a manual recovery resets the count")
                .isEqualTo(SUCCEEDED);
    }

    @Scenario
    void withoutAutoRecoverALostTaskWaitsForAPerson(Operator operator) {
        operator.deploy("recovery: {auto-recover: false}\n" + CHAIN);
        operator.holds("a");
        long id = operator.start();
        operator.killNodeOf("a");
        assertThat(operator.await(id).getStatus()).isEqualTo(TERMINATED);
        assertThat(operator.executed()).containsExactly("a");
    }

    @Scenario
    void plannedShutdownDoesNotUseUpRecoveries(Operator operator) {
        operator.deploy("recovery: {max-attempts: 1}\n" + CHAIN);
        operator.holds("a");
        long id = operator.start();
        for (int i = 0; i < 3; i++) {
            SimulatedWork.Execution execution =
                    operator.nodeOf("a").live.values().iterator().next();
            execution.end(execution.result(TERMINATED).setPlanned(true));
        }
        operator.releases("a");
        assertThat(task(operator.await(id), "a").getAttemptsCount()).isEqualTo(4);
    }

    @Scenario
    void checkpointOfARealTimeSessionResetsTheCountAndStopDrainsIt(Operator operator) {
        operator.deploy("""
                recovery: {max-attempts: 1}
                tasks:
                  feed:
                    session: {sources: {q: {connection: mq, queue: orders}}, targets: [{connection: db, table: facts}]}
                """);
        long id = operator.start();
        for (int i = 0; i < 4; i++) {
            operator.nodeOf("feed");
            operator.cluster.runFor(Duration.ofSeconds(1));
            operator.killNodeOf("feed");
        }
        operator.nodeOf("feed");
        operator.stop(id);
        assertThat(operator.await(id).getStatus()).isEqualTo(SUCCEEDED);
    }

    @Test
    void sessionOfASilentNodeMovesBeforeItsCommandWhichWaitsForTheLease() {
        Operator operator = Operator.undisturbed();
        operator.deploy("tasks: {a: {command: x, resources: [edge]}, load: {resources: [edge], INSERT}}");
        SimulatedWorker silent = operator.cluster.addNode("edge1", 4, "edge");
        operator.holds("a", "load");
        long id = operator.start();
        operator.nodeOf("a");
        operator.nodeOf("load");
        operator.cluster.addNode("edge2", 4, "edge");
        operator.cluster.cutOff(silent);

        operator.cluster.until(
                "the session has moved", () -> operator.executed().size() == 3);
        assertThat(operator.executed().get(2)).isEqualTo("load");
        assertThat(silent.dead).isFalse();
        operator.cluster.until(
                "the command has moved", () -> operator.executed().size() == 4);
        assertThat(silent.dead).isTrue();
        operator.releases("a", "load");
        assertThat(operator.rows(operator.await(id), "load")).isEqualTo(SimulatedWork.ROWS);
    }

    @Scenario
    void resultThatANodeCouldOnlyStoreIsFoundAndNotRunAgain(Operator operator) {
        operator.deploy(CHAIN);
        operator.holds("a");
        long id = operator.start();
        operator.cluster.cutOff(operator.nodeOf("a"));
        operator.cluster.runFor(Duration.ofMillis(100));
        operator.releases("a");
        assertThat(operator.await(id).getStatus()).isEqualTo(SUCCEEDED);
        assertThat(operator.executed()).containsExactly("a", "b");
    }

    @Scenario
    void nodeThatOnlyLostItsZnodeKeepsItsTask(Operator operator) {
        operator.deploy(CHAIN);
        operator.holds("a");
        long id = operator.start();
        operator.cluster.world.withoutZnode.add(operator.nodeOf("a").incarnation);
        operator.cluster.runFor(Duration.ofMinutes(1));
        operator.releases("a");
        assertThat(task(operator.await(id), "a").getAttemptsCount()).isEqualTo(1);
    }

    @Scenario
    void safeModeHoldsInterruptedRunsUntilTheModeIsNormal(Operator operator) {
        operator.deploy("concurrent: true\n" + CHAIN);
        operator.holds("a");
        long id = operator.start();
        operator.nodeOf("a");
        operator.cluster.safeModeOnFailover = true;
        operator.cluster.failOver();
        operator.cluster.safeModeOnFailover = false;
        operator.releases("a");
        operator.idle();
        Run held = operator.status(id);
        assertThat(held.getStatus()).isEqualTo(WAITING);
        assertThat(held.getError()).contains("pawl mode normal");
        assertThat(statuses(held)).isEqualTo("a SUCCEEDED, b NOTSTARTED");

        operator.caller =
                Caller.newBuilder().setUser("scheduler").setAllFolders(true).build();
        assertThatThrownBy(operator::start).hasMessageContaining("only administrators");
        operator.mode(Mode.NORMAL);
        assertThat(operator.await(id).getStatus()).isEqualTo(SUCCEEDED);
    }

    @Test
    void administratorsRunInSafeModeRecoversItsTasksAsEver() {
        Operator operator = Operator.undisturbed();
        operator.deploy(CHAIN);
        operator.mode(Mode.SAFE);
        operator.holds("a");
        long id = operator.start();
        operator.killNodeOf("a");
        operator.releases("a");
        assertThat(operator.await(id).getStatus()).isEqualTo(SUCCEEDED);
    }

    @Scenario
    void suspendedRunIsTerminatedByAFailoverAndWaitsForAPerson(Operator operator) {
        operator.deploy("recovery: {suspend-on-error: true}\ntasks: {w: {worklet: {" + CHAIN + "}}}");
        operator.breaks("w.a");
        long id = operator.run().getId();
        operator.fixes("w.a");
        operator.cluster.failOver();
        operator.idle();
        Run terminated = operator.status(id);
        assertThat(terminated.getStatus()).isEqualTo(TERMINATED);
        assertThat(statuses(terminated)).isEqualTo("w TERMINATED, w.a FAILED, w.b NOTSTARTED");
        assertThat(operator.recover(terminated).getStatus()).isEqualTo(SUCCEEDED);
    }

    @Test
    void frozenMasterAnswersNothingAfterATakeover() {
        Operator operator = Operator.undisturbed();
        operator.deploy(CHAIN);
        Master frozen = operator.cluster.freezeMaster();
        CompletableFuture<?> question =
                frozen.call(Operator.ADMINISTRATOR, "GetCluster", GetClusterRequest.getDefaultInstance());
        Master frozenToo = operator.cluster.freezeMaster();
        CompletableFuture<?> start = frozenToo.call(
                Operator.ADMINISTRATOR,
                "StartRun",
                StartRunRequest.newBuilder().setWorkflow(Operator.WORKFLOW).build());
        operator.cluster.until("both have thawed", () -> question.isDone() && start.isDone());
        assertThatThrownBy(question::join).hasMessageContaining("not the master");
        assertThatThrownBy(start::join).hasMessageContaining("not the master");
        assertThat(operator.runs()).isEmpty();
    }
}
