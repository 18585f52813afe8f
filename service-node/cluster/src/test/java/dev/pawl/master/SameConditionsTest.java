package dev.pawl.master;

import static dev.pawl.master.Operator.statuses;
import static dev.pawl.master.Operator.task;
import static dev.pawl.v1.Status.FAILED;
import static dev.pawl.v1.Status.NOTSTARTED;
import static dev.pawl.v1.Status.SUCCEEDED;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.pawl.v1.RecoverRunRequest;
import dev.pawl.v1.RecoveryPlan;
import dev.pawl.v1.Run;
import dev.pawl.v1.StartRunRequest;
import java.time.Duration;
import java.util.Set;
import java.util.function.Consumer;

/** A recovered run works under the conditions of the original, but for what a person changes. */
class SameConditionsTest {
    /** A variable is set in a try and set otherwise by its catch, and a later branch depends on it. */
    private static String branchingOnATry(boolean reevaluate) {
        return """
                variables: {I: {type: integer, default: 5}}
                tasks:
                  guard:
                    try:
                      reevaluate: %s
                      tasks:
                        ten: {assign: {I: 10}}
                        first: {after: [ten], command: x}
                        second: {after: [first], command: x}
                      catch:
                        zero: {assign: {I: 0}}
                  large: {after: [guard], decision: $$I > 1}
                  high: {after: [{task: large, when: $large.Condition}], command: x}
                  low: {after: [{task: large, when: NOT $large.Condition}], command: x}
                """.formatted(reevaluate);
    }

    @Scenario
    void recoveredRunHasTheOriginalsInputsAndTakesItsBranches(Operator operator) {
        operator.deploy("""
                parameter-file: run.param
                parameters: {DAY: {type: date}, REGION: {type: string, default: EU}}
                tasks:
                  early: {decision: "GET_DATE_PART(SYSDATE, 'HH24') < 13"}
                  a: {after: [{task: early, when: $early.Condition}], command: x}
                  b: {after: [{task: early, when: NOT $early.Condition}], command: x}
                """);
        operator.writeFile("run.param", "[etl.WF:wf]\n$$DAY=01/03/2027\n");
        operator.breaks("a");
        Run failed = operator.run();
        operator.writeFile("run.param", "[etl.WF:wf]\n$$DAY=01/04/2027\n");
        operator.cluster.setClock(operator.cluster.clock().plus(Duration.ofHours(5)));
        operator.run(request -> request.setRecover(true));
        operator.fixes("a");
        Run run = operator.recover(failed, request -> request.putParameters("region", "US"));

        assertThat(operator.executed()).containsExactly("a", "a", "a");
        assertThat(operator.valuesGiven("a", "DAY")).containsOnly("2027-01-03");
        assertThat(operator.valuesGiven("a", "REGION")).containsExactly("EU", "EU", "US");
        assertThat(Set.copyOf(operator.valuesGiven("a", "WORKFLOWSTARTTIME"))).hasSize(1);
        assertThat(run.getStartTime()).isEqualTo(failed.getStartTime());
    }

    @Scenario
    void caughtStepRunsAgainAndTheOriginalPathIsKept(Operator operator) {
        operator.deploy(branchingOnATry(false));
        operator.breaks("guard.first", "low");
        Run failed = operator.run();
        operator.fixes("guard.first", "low");
        Run run = operator.recover(failed);
        assertThat(run.getStatus()).isEqualTo(SUCCEEDED);
        assertThat(operator.executed()).containsExactly("guard.first", "low", "guard.first", "guard.second", "low");
        assertThat(operator.valuesGiven("low", "I"))
                .as("a task that had begun keeps its values")
                .containsExactly("0", "0");
        assertThat(run.getVariablesMap()).containsEntry("I", "10");
    }

    @Scenario
    void caughtStepRunsAgainAndWithReevaluateThePathIsDecidedAnew(Operator operator) {
        operator.deploy(branchingOnATry(true));
        operator.breaks("guard.first", "low");
        Run failed = operator.run();
        operator.fixes("guard.first");
        Run run = operator.recover(failed);
        assertThat(run.getStatus()).isEqualTo(SUCCEEDED);
        assertThat(operator.executed()).containsExactly("guard.first", "low", "guard.first", "guard.second", "high");
        assertThat(task(run, "low").getStatus()).isEqualTo(NOTSTARTED);
    }

    @Scenario
    void errorThatComesAgainIsCaughtAgain(Operator operator) {
        operator.deploy(branchingOnATry(true));
        operator.breaks("guard.first", "low");
        Run failed = operator.run();
        operator.fixes("low");
        assertThat(operator.recover(failed).getVariablesMap()).containsEntry("I", "0");
        assertThat(operator.executed()).containsExactly("guard.first", "low", "guard.first", "low");
    }

    @Scenario
    void halfLoadedSessionThatTheNewPathLeavesOutFailsTheRun(Operator operator) {
        operator.deploy(
                branchingOnATry(true).replace("NOT $large.Condition}], command: x", "NOT $large.Condition}], INSERT"));
        operator.breaks("guard.first", "low");
        Run failed = operator.run();
        operator.fixes("guard.first");
        Run again = operator.recover(failed);
        assertThat(again.getError()).contains("low has half loaded facts on db", "--skip-task low");
        assertThat(operator.recover(again, request -> request.addSkipTasks("low"))
                        .getStatus())
                .isEqualTo(SUCCEEDED);
    }

    @Scenario
    void recoveryKeepsOrderThroughATaskThatSucceeded(Operator operator) {
        operator.deploy("""
                tasks:
                  a: {command: x}
                  b: {after: [{task: a, status: any}], command: x}
                  c: {after: [b], command: x}
                  giveUp: {after: [{task: a, status: failed}], control: fail-workflow}
                """);
        operator.breaks("a", "c");
        Run failed = operator.run();
        operator.fixes("a", "c");
        operator.holds("a");
        operator.beginRecovery(failed.getId(), request -> {});
        operator.idle();
        assertThat(operator.executed()).containsExactly("a", "b", "c", "a");
        operator.releases("a");
        assertThat(operator.await(failed.getId()).getStatus()).isEqualTo(SUCCEEDED);
        assertThat(operator.executed()).containsExactly("a", "b", "c", "a", "c");
    }

    @Scenario
    void recoveryUnitRunsAgainWholeButForWhatIsExecuteOnce(Operator operator) {
        operator.deploy("""
                variables: {N: {type: integer, default: 0}}
                tasks:
                  unit:
                    worklet:
                      recovery-unit: true
                      tasks:
                        once: {command: x, execute-once: true}
                        count: {after: [once], assign: {N: $$N + 1}}
                        a: {after: [count], command: x}
                        b: {after: [a], command: x}
                """);
        operator.breaks("unit.b");
        Run failed = operator.run();
        RecoveryPlan plan =
                operator.call("PlanRecovery", RecoverRunRequest.newBuilder().setRunId(failed.getId()));
        assertThat(plan.getStepsList())
                .extracting(step -> step.getPath() + " " + step.getAction())
                .containsExactly("unit RESET", "unit.once KEEP", "unit.count RESET", "unit.a RESET", "unit.b RESET");
        operator.fixes("unit.b");
        assertThat(operator.recover(failed).getVariablesMap()).containsEntry("N", "1");
        assertThat(operator.executed()).containsExactly("unit.once", "unit.a", "unit.b", "unit.a", "unit.b");
    }

    @Scenario
    void automaticRecoveryInARecoveryUnitRunsOnlyTheLostTask(Operator operator) {
        operator.deploy("tasks: {unit: {worklet: {recovery-unit: true, tasks: {a: {command: x}, b: {after: [a],"
                + " command: x}}}}}");
        operator.holds("unit.b");
        long id = operator.start();
        operator.killNodeOf("unit.b");
        operator.releases("unit.b");
        operator.await(id);
        assertThat(operator.executed()).containsExactly("unit.a", "unit.b", "unit.b");
    }

    @Scenario
    void executeOnceWorkletRunsOnceForAllItsUses(Operator operator) {
        operator.deploy("""
                tasks:
                  left: {worklet: {use: dimensions}}
                  right: {worklet: {use: dimensions}}
                  facts: {after: [right], command: x}
                  again: {after: [facts], worklet: {use: dimensions}}
                """, "worklet: dimensions\nexecute-once: true\ntasks: {a: {command: x}}");
        operator.breaks("left.a");
        Run failed = operator.run();
        assertThat(task(failed, "right").getStatus()).isEqualTo(FAILED);
        operator.fixes("left.a");
        assertThat(operator.recover(failed).getStatus()).isEqualTo(SUCCEEDED);
        assertThat(operator.executed()).containsExactly("left.a", "left.a", "facts");
    }

    @Scenario
    void startWithRecoverTakesTheLastRunOnlyIfItFailed(Operator operator) {
        operator.deploy("recovery: {on-start: recover}\ntasks: {a: {command: x}, b: {after: [a], command: x}}");
        operator.breaks("b");
        assertThat(operator.run().getId()).isEqualTo(1);
        assertThat(operator.run().getId()).isEqualTo(1);
        assertThat(operator.run(request -> request.setFresh(true)).getId()).isEqualTo(2);
        operator.fixes("b");
        assertThat(operator.run().getId()).isEqualTo(2);
        assertThat(operator.run().getId()).isEqualTo(3);
        assertThat(operator.executed()).containsExactly("a", "b", "b", "a", "b", "b", "a", "b");
    }

    @Scenario
    void schedulersRerunAttachesRecoversOrReportsAndTomorrowsJobStartsAnew(Operator operator) {
        operator.deploy("tasks: {a: {command: x}}");
        Consumer<StartRunRequest.Builder> today =
                request -> request.setRequestId("order-1").setRecover(true);
        operator.holds("a");
        operator.breaks("a");
        long id = operator.start(today);
        assertThat(operator.start(today)).isEqualTo(id);
        operator.releases("a");
        assertThat(operator.await(id).getStatus()).isEqualTo(FAILED);
        assertThat(operator.run(today.andThen(request -> request.setRecover(false)))
                        .getStatus())
                .isEqualTo(FAILED);
        assertThat(operator.run(today.andThen(request -> request.setRequestId("order-2")))
                        .getId())
                .isEqualTo(id + 1);

        operator.fixes("a");
        assertThat(operator.run(today).getStatus()).isEqualTo(SUCCEEDED);
        operator.idle();
        assertThat(operator.run(today)).extracting(Run::getId, Run::getStatus).containsExactly(id, SUCCEEDED);
        assertThat(operator.executed()).hasSize(3);
    }

    @Scenario
    void automaticRecoveryKeepsTheDefinitionAndManualRecoveryTakesTheFix(Operator operator) {
        operator.deploy("tasks: {a: {command: old}}");
        operator.holds("old");
        operator.breaks("old");
        long id = operator.start();
        operator.nodeOf("a");
        operator.deploy("tasks: {a: {command: fixed}}");
        operator.killNodeOf("a");
        operator.releases("old");
        Run run = operator.recover(operator.await(id));
        assertThat(run.getFolderVersion()).isEqualTo(2);
        assertThat(operator.work.begun)
                .extracting(each -> each.getWork().getCommand())
                .containsExactly("old", "old", "fixed");
    }

    @Scenario
    void recoveryIsRefusedWhenLinksOrAHalfLoadedMappingHaveChanged(Operator operator) {
        String original = "tasks: {a: {command: x}, load: {after: [a], INSERT}}";
        operator.deploy(original);
        operator.breaks("load");
        Run failed = operator.run();
        operator.fixes("load");

        operator.deploy("tasks: {a: {command: x}, load: {INSERT}}");
        assertThatThrownBy(() -> operator.recover(failed))
                .hasMessageContainingAll("the links to load have changed", "--from");
        operator.deploy(original.replace(
                "INSERT", Operator.INSERT.replace("table: facts", "table: facts, sql: FROM s LIMIT 5")));
        assertThatThrownBy(() -> operator.recover(failed))
                .hasMessageContainingAll("the mapping of load has changed", "--restart-task load");
        operator.deploy("# only moved\n" + original);
        assertThat(operator.rows(operator.recover(failed), "load")).isEqualTo(SimulatedWork.ROWS);
    }

    @Scenario
    void tasksAreSkippedAndRestartedWhileAnotherBranchRuns(Operator operator) {
        operator.deploy("""
                parameters: {P: {type: string, default: old}}
                tasks:
                  fetch: {command: x}
                  use: {after: [fetch], command: x}
                  ready: {wait: {file: never}}
                  slow: {command: x}
                """);
        operator.holds("slow");
        operator.breaks("use");
        long id = operator.start();
        operator.awaitTask(id, "use", FAILED);
        operator.fixes("use");
        assertThatThrownBy(() -> operator.beginRecovery(id, request -> request.addRestartTasks("slow")))
                .hasMessageContaining("slow is RUNNING");
        operator.beginRecovery(
                id,
                request ->
                        request.addRestartTasks("fetch").addSkipTasks("ready").putParameters("P", "new"));
        assertThat(statuses(operator.awaitTask(id, "use", SUCCEEDED)))
                .isEqualTo("fetch SUCCEEDED, use SUCCEEDED, ready SUCCEEDED, slow RUNNING");
        assertThat(operator.executed())
                .filteredOn(task -> !task.equals("slow"))
                .containsExactly("fetch", "use", "fetch", "use");
        assertThat(operator.valuesGiven("fetch", "P")).containsExactly("old", "new");
        assertThatThrownBy(() -> operator.beginRecovery(id, request -> {}))
                .hasMessageContaining("none of its tasks needs recovery");
    }
}
