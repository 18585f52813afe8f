package dev.pawl.master;

import static dev.pawl.master.Operator.statuses;
import static dev.pawl.master.Operator.task;
import static dev.pawl.master.SimulatedWork.ROWS;
import static dev.pawl.master.SimulatedWork.ROWS_PER_COMMIT;
import static dev.pawl.v1.Status.ABORTED;
import static dev.pawl.v1.Status.FAILED;
import static dev.pawl.v1.Status.STOPPING;
import static dev.pawl.v1.Status.SUCCEEDED;
import static dev.pawl.v1.Status.TERMINATED;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.pawl.v1.Attempt;
import dev.pawl.v1.Run;
import dev.pawl.wire.Entry;
import java.time.Duration;

/** What resume, restart and fail do, and what keeps rows from being added twice. */
class StrategiesTest {
    private static final String LOAD = """
            tasks:
              before: {command: x}
              load: {after: [before], INSERT}
              later: {after: [load], command: x}
            """;

    @Scenario
    void failedSessionResumesAtItsCheckpointAndNothingThatSucceededRunsAgain(Operator operator) {
        operator.deploy(LOAD);
        operator.breaks("load");
        Run failed = operator.run();
        assertThat(statuses(failed)).isEqualTo("before SUCCEEDED, load FAILED, later NOTSTARTED");
        assertThat(failed.getError()).isEqualTo("load FAILED: the table is full");
        assertThat(task(failed, "load").getRowsCommitted()).isEqualTo(ROWS_PER_COMMIT);

        operator.fixes("load");
        Run run = operator.recover(failed);
        assertThat(run.getStatus()).isEqualTo(SUCCEEDED);
        assertThat(operator.executed()).containsExactly("before", "load", "load", "later");
        assertThat(operator.rows(run, "load")).isEqualTo(ROWS);
        assertThat(task(run, "load").getRowsCommitted()).isEqualTo(ROWS);
        assertThat(task(run, "load").getAttemptsList())
                .extracting(Attempt::getStatus)
                .containsExactly(FAILED, SUCCEEDED);
    }

    @Scenario
    void stoppedAndAbortedSessionsResume(Operator operator) {
        operator.deploy(LOAD);
        operator.holds("load");
        long id = operator.start();
        operator.nodeOf("load");
        operator.stop(id);
        assertThat(statuses(operator.await(id))).isEqualTo("before SUCCEEDED, load STOPPED, later NOTSTARTED");

        operator.beginRecovery(id, request -> {});
        operator.nodeOf("load");
        operator.abort(id);
        Run aborted = operator.await(id);
        assertThat(aborted.getStatus()).isEqualTo(ABORTED);

        operator.releases("load");
        assertThat(operator.recover(aborted).getStatus()).isEqualTo(SUCCEEDED);
        assertThat(operator.rows(aborted, "load")).isEqualTo(ROWS);
    }

    @Scenario
    void stopLetsACommandFinishAndRecoveryStartsWhatWasPending(Operator operator) {
        operator.deploy("tasks: {a: {command: [one, two]}, b: {after: [a], command: three}}");
        operator.holds("one");
        long id = operator.start();
        operator.nodeOf("a");
        assertThat(operator.stop(id).getStatus()).isEqualTo(STOPPING);
        operator.releases("one");
        Run stopped = operator.await(id);
        assertThat(statuses(stopped)).isEqualTo("a STOPPED, b NOTSTARTED");

        assertThat(operator.recover(stopped).getStatus()).isEqualTo(SUCCEEDED);
        assertThat(operator.work.begun)
                .extracting(each -> each.getWork().getCommand())
                .containsExactly("one", "two", "three");
    }

    @Scenario
    void listOfCommandsRestartsAtTheOneThatDidNotFinish(Operator operator) {
        operator.deploy("tasks: {a: {command: [one, two, three]}}");
        operator.holds("two");
        long id = operator.start();
        operator.cluster.until("two has begun", () -> operator.work.begun.size() == 2);
        operator.killNodeOf("a");
        operator.releases("two");
        assertThat(task(operator.await(id), "a").getAttemptsList())
                .extracting(Attempt::getStatus)
                .containsExactly(TERMINATED, SUCCEEDED);
        assertThat(operator.work.begun)
                .extracting(each -> each.getWork().getCommand())
                .containsExactly("one", "two", "two", "three");
    }

    @Scenario
    void restartedSessionBeginsANewLoadAndTheOldOneIsRemoved(Operator operator) {
        operator.deploy("""
                tasks:
                  load:
                    recovery: restart
                    session: {sources: {s: {file: in.csv}}, targets: [{connection: db, table: facts, truncate: true}]}
                """);
        operator.holds("load");
        long id = operator.start();
        operator.killNodeOf("load");
        operator.releases("load");
        assertThat(operator.await(id).getStatus()).isEqualTo(SUCCEEDED);
        operator.idle();
        assertThat(operator.work.begun)
                .extracting(each -> each.getWork().getSession().getLoadId())
                .hasSize(2)
                .doesNotHaveDuplicates();
        assertThat(operator.work.spools).isEmpty();
    }

    @Scenario
    void failStrategyFailsTheLostTaskAndTheWorkflowGoesOn(Operator operator) {
        operator.deploy("""
                tasks:
                  a: {command: x, recovery: fail, retries: 2}
                  page: {after: [{task: a, status: failed}], command: x}
                """);
        operator.holds("a");
        long id = operator.start();
        operator.killNodeOf("a");
        Run run = operator.await(id);
        assertThat(statuses(run)).isEqualTo("a FAILED, page SUCCEEDED");

        assertThat(operator.recover(run).getStatus()).isEqualTo(FAILED);
        assertThat(operator.executed()).containsExactly("a", "page");
    }

    @Scenario
    void manualRecoveryFailsAnAbortedTaskWhoseStrategyIsFail(Operator operator) {
        operator.deploy("""
                tasks:
                  a: {command: x, recovery: fail, fail-parent: false}
                  b: {after: [{task: a, status: any}], command: x}
                """);
        operator.holds("a");
        long id = operator.start();
        operator.nodeOf("a");
        operator.abort(id);
        Run run = operator.recover(operator.await(id));
        assertThat(run.getStatus()).isEqualTo(SUCCEEDED);
        assertThat(statuses(run)).isEqualTo("a FAILED, b SUCCEEDED");
    }

    @Scenario
    void oneTaskOfARunIsRecoveredAlone(Operator operator) {
        operator.deploy("tasks: {a: {command: x}, b: {command: x}, c: {after: [a], command: x}}");
        operator.breaks("a", "b");
        Run failed = operator.run();
        operator.fixes("a", "b");
        assertThat(statuses(operator.recover(failed, request -> request.setTask("a"))))
                .isEqualTo("a SUCCEEDED, b FAILED, c SUCCEEDED");
    }

    @Scenario
    void succeededRunLeavesTheStateAndStaysInTheHistory(Operator operator) {
        operator.deploy(LOAD);
        Run run = operator.run();
        operator.idle();
        assertThat(operator.cluster.world.history).containsKey(run.getId());
        assertThat(operator.status(run.getId())).isEqualTo(run);
        assertThat(operator.runs()).extracting(Run::getId).containsExactly(run.getId());
        assertThatThrownBy(() -> operator.recover(run)).hasMessageContaining("cannot be recovered");
        operator.cluster.failOver();
        assertThat(operator.cluster.world.journal).noneMatch(Entry::hasRun);
    }

    @Scenario
    void eachPartitionRecoversAlone(Operator operator) {
        operator.deploy("tasks: {partitioned: {INSERT}}");
        operator.holds("partitioned");
        long id = operator.start();
        operator.cluster.until("all three load", () -> operator.work.rows.containsValue(3 * ROWS_PER_COMMIT));
        int lost = operator.nodeOf("partitioned").live.size();
        operator.killNodeOf("partitioned");
        operator.releases("partitioned");
        Run run = operator.await(id);
        assertThat(run.getStatus()).isEqualTo(SUCCEEDED);
        assertThat(operator.executed()).hasSize(3 + lost);
        assertThat(operator.rows(run, "partitioned")).isEqualTo(3 * ROWS);
        assertThat(task(run, "partitioned").getRowsCommitted()).isEqualTo(3 * ROWS);
    }

    @Scenario
    void finishedPartitionShowsAsSucceededWhileAnotherLoads(Operator operator) {
        operator.deploy("tasks: {partitioned: {INSERT}}");
        operator.holds("partitioned/2");
        long id = operator.start();
        operator.cluster.until("two have loaded", () -> operator.work.rows.containsValue(2 * ROWS + ROWS_PER_COMMIT));
        Run run = operator.until(
                id,
                "two to end",
                each -> task(each, "partitioned").getAttemptsList().stream()
                                .filter(attempt -> attempt.getPartition() > 0 && attempt.getStatus() == SUCCEEDED)
                                .count()
                        == 2);
        assertThat(task(run, "partitioned").getAttemptsList())
                .filteredOn(attempt -> attempt.getPartition() == 2)
                .allMatch(attempt -> !attempt.hasEndTime())
                .isNotEmpty();
    }

    @Scenario
    void failedPartitionStopsTheOthersAndAllResume(Operator operator) {
        operator.deploy("tasks: {partitioned: {INSERT}}");
        operator.holds("partitioned");
        operator.breaks("partitioned/2");
        Run failed = operator.run();
        assertThat(task(failed, "partitioned").getError()).isEqualTo("partition 2: the table is full");
        operator.fixes("partitioned/2");
        operator.releases("partitioned");
        assertThat(operator.rows(operator.recover(failed), "partitioned")).isEqualTo(3 * ROWS);
    }

    @Scenario
    void halfLoadedTargetRefusesAStartUntilItsRunIsGivenUp(Operator operator) {
        operator.deploy(LOAD);
        operator.breaks("load");
        Run first = operator.run();
        assertThatThrownBy(operator::start).hasMessageContaining("run 1 has left facts on db half loaded");
        operator.cluster.setClock(operator.cluster.clock().plus(Duration.ofDays(100)));
        operator.idle();
        assertThatThrownBy(operator::start).hasMessageContaining("pawl recover 1");

        assertThat(operator.discard(first.getId()).getDiscarded()).isTrue();
        Run second = operator.run();
        operator.fixes("load");
        assertThat(operator.run(request -> request.setFresh(true)).getStatus()).isEqualTo(SUCCEEDED);
        assertThat(operator.status(second.getId()).getDiscarded()).isTrue();
        operator.idle();
        assertThat(operator.work.spools).isEmpty();
    }

    @Scenario
    void runThatTruncatesMayStartOverAHalfLoadedTarget(Operator operator) {
        operator.deploy("tasks: {load: {session: {sources: {s: {file: in.csv}}, targets: [{connection: db, table:"
                + " facts, truncate: true}]}}}");
        operator.breaks("load");
        operator.run();
        operator.fixes("load");
        assertThat(operator.run().getStatus()).isEqualTo(SUCCEEDED);
    }

    @Scenario
    void toleratedFailureThatHalfLoadedATargetStillBlocksAndCanBeRecovered(Operator operator) {
        operator.deploy("tasks: {inner: {worklet: {tasks: {load: {fail-parent: false, INSERT}}}}}");
        operator.breaks("inner.load");
        Run run = operator.run();
        assertThat(run.getStatus()).isEqualTo(SUCCEEDED);
        assertThatThrownBy(operator::start).hasMessageContaining("half loaded");
        operator.fixes("inner.load");
        assertThat(operator.rows(operator.recover(run), "inner.load")).isEqualTo(ROWS);
    }

    @Scenario
    void restartingAHalfLoadedSessionNeedsForce(Operator operator) {
        operator.deploy(LOAD);
        operator.breaks("load");
        Run failed = operator.run();
        operator.fixes("load");
        assertThatThrownBy(() -> operator.recover(failed, request -> request.addRestartTasks("load")))
                .hasMessageContaining("--force");
        Run run = operator.recover(
                failed, request -> request.addRestartTasks("load").setForce(true));
        assertThat(operator.rows(run, "load")).isEqualTo(ROWS_PER_COMMIT + ROWS);
    }

    @Scenario
    void runThatNobodyRecoversIsGivenUpAfterItsTime(Operator operator) {
        operator.deploy("tasks: {a: {command: x}}");
        operator.breaks("a");
        Run failed = operator.run();
        assertThat(failed.getRecoverable()).isTrue();
        operator.cluster.setClock(operator.cluster.clock().plus(Duration.ofDays(15)));
        operator.idle();
        assertThat(operator.status(failed.getId()).getRecoverable()).isFalse();
    }
}
