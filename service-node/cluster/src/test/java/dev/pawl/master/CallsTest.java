package dev.pawl.master;

import static dev.pawl.v1.Status.ABORTED;
import static dev.pawl.v1.Status.RUNNING;
import static dev.pawl.v1.Status.STOPPED;
import static dev.pawl.v1.Status.SUCCEEDED;
import static dev.pawl.v1.Status.SUSPENDED;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.pawl.v1.Run;
import dev.pawl.v1.Task;
import dev.pawl.wire.Caller;

class CallsTest {
    private static final String CALLER =
            "parameters: {DAY: {default: mon}}\ntasks: {bill: {call: {workflow: close, with: {D:"
                    + " $$DAY}}}, then: {after: bill, command: x}}";
    private static final String CALLEE =
            "workflow: close\nparameters: {D: {}}\ntasks: {first: {command: a}, load: {after: first, INSERT}}";

    @Scenario
    void callStartsOneRunWithItsArgumentsAndDateAndHoldsNoSlot(Operator operator) {
        operator.deploy(CALLER, CALLEE);
        Run run = operator.run(request -> request.setRunDate("2026-12-24"));
        Run called = operator.status(Operator.task(run, "bill").getCalledRun());
        assertThat(run.getStatus()).isEqualTo(SUCCEEDED);
        assertThat(operator.runs()).hasSize(2);
        assertThat(operator.executed()).containsExactly("first", "load", "then");
        assertThat(called.getParametersMap()).containsEntry("D", "mon");
        assertThat(called.getRunDate()).isEqualTo("2026-12-24");
        assertThat(called.getCalledBy()).isEqualTo(run.getId());
    }

    @Scenario
    void recoveringTheCallerRecoversTheSameRun(Operator operator) {
        operator.deploy(CALLER, CALLEE);
        operator.breaks("load");
        Run run = operator.run();
        assertThat(run.getError()).contains("run 2 of etl/close FAILED", "the table is full");
        operator.idle();
        assertThatThrownBy(() -> operator.recover(run, request -> request.addRestartTasks("bill")))
                .hasMessageContaining("add those rows again");

        operator.fixes("load");
        assertThat(operator.recover(run, request -> request.putParameters("DAY", "tue"))
                        .getStatus())
                .isEqualTo(SUCCEEDED);
        assertThat(operator.executed()).containsExactly("first", "load", "load", "then");
        assertThat(operator.rows(operator.status(2), "load")).isEqualTo(SimulatedWork.ROWS);
        assertThat(operator.status(2).getParametersMap()).containsEntry("D", "tue");
    }

    @Scenario
    void runThatWasRecoveredByItselfIsNotStartedAgain(Operator operator) {
        operator.deploy(CALLER, CALLEE);
        operator.breaks("load");
        Run run = operator.run();
        operator.fixes("load");
        operator.recover(operator.status(2));
        operator.idle();
        assertThat(operator.recover(run).getStatus()).isEqualTo(SUCCEEDED);
        assertThat(operator.runs()).hasSize(2);
    }

    @Scenario
    void stopAbortAndDiscardReachTheCalledRun(Operator operator) {
        operator.deploy(CALLER, CALLEE);
        operator.holds("load");
        long id = operator.start();
        operator.nodeOf("load");
        operator.stop(id);
        assertThat(operator.await(id).getStatus()).isEqualTo(STOPPED);
        assertThat(operator.status(2).getStatus()).isEqualTo(STOPPED);

        operator.beginRecovery(id, request -> {});
        operator.nodeOf("load");
        operator.abort(id);
        assertThat(operator.await(id).getStatus()).isEqualTo(ABORTED);
        assertThat(operator.status(2).getStatus()).isEqualTo(ABORTED);

        operator.discard(id);
        assertThat(operator.status(2).getDiscarded()).isTrue();
    }

    @Scenario
    void discardedRunIsReplacedOnlyWhenAsked(Operator operator) {
        operator.deploy(CALLER, CALLEE);
        operator.breaks("first");
        Run run = operator.run();
        operator.discard(2);
        operator.fixes("first");
        assertThatThrownBy(() -> operator.recover(run)).hasMessageContaining("--restart-task bill");
        assertThat(Operator.task(operator.recover(run, request -> request.addRestartTasks("bill")), "bill")
                        .getCalledRun())
                .isEqualTo(3);
    }

    @Scenario
    void callerIsSuspendedWithItsCallee(Operator operator) {
        String keep = "\nrecovery: {suspend-on-error: true, suspended-on-failover: keep}";
        operator.deploy(CALLER + keep, CALLEE + keep);
        operator.breaks("first");
        Run run = operator.run();
        assertThat(run.getStatus()).isEqualTo(SUSPENDED);
        operator.fixes("first");
        operator.breaks("load");
        assertThat(operator.recover(run).getError()).contains("load FAILED");
        operator.discard(run.getId());
        assertThat(operator.runs()).allMatch(Run::getDiscarded).allMatch(each -> each.getStatus() == STOPPED);
    }

    @Scenario
    void callsOfAWorkflowThatRunsAloneTakeTurns(Operator operator) {
        operator.deploy(
                "tasks: {each: {for-each: {in: [a, b, c], as: I, parallel: 3, tasks: {c: {call:"
                        + " {workflow: close, with: {D: $$I}}}}}}}",
                CALLEE);
        operator.holds("first");
        long id = operator.start();
        operator.nodeOf("first");
        assertThat(operator.status(id).getTasksList())
                .map(Task::getWaitingFor)
                .filteredOn(text -> !text.isEmpty())
                .hasSize(2)
                .containsOnly("run 2 of etl/close, which is RUNNING, to end");
        operator.releases("first");
        assertThat(operator.await(id).getStatus()).isEqualTo(SUCCEEDED);
        assertThat(operator.valuesGiven("first", "D")).containsExactlyInAnyOrder("a", "b", "c");
    }

    @Scenario
    void waitEndsWithTheSuccessForItsOwnDate(Operator operator) {
        operator.deploy(
                "concurrent: true\ntasks: {staged: {wait: {workflow: stage}}}",
                "workflow: stage\ntasks: {a: {command: a}}");
        operator.run(request -> request.setWorkflow("etl/stage").setRunDate("2027-01-01"));
        assertThat(operator.run(request -> request.setRunDate("2027-01-01")).getStatus())
                .isEqualTo(SUCCEEDED);

        long id = operator.start(request -> request.setRunDate("2027-01-02"));
        operator.breaks("a");
        Run failed = operator.run(request -> request.setWorkflow("etl/stage").setRunDate("2027-01-02"));
        assertThat(Operator.task(operator.status(id), "staged").getWaitingFor())
                .isEqualTo("the success of etl/stage for 2027-01-02");
        operator.fixes("a");
        operator.recover(failed);
        assertThat(operator.await(id).getStatus()).isEqualTo(SUCCEEDED);

        operator.holds("a");
        operator.start(request -> request.setWorkflow("etl/stage").setRunDate("2027-01-01"));
        id = operator.start(request -> request.setRunDate("2027-01-01"));
        operator.idle();
        assertThat(operator.status(id).getStatus())
                .as("the day is being loaded again")
                .isEqualTo(RUNNING);
    }

    @Scenario
    void cycleAcrossFoldersIsRefused(Operator operator) {
        operator.deploy("tasks: {c: {call: {workflow: other/wf}}}");
        assertThat(operator.run().getError()).contains("there is no workflow other/wf");
        assertThat(operator.refused(operator.deployment("other", "tasks: {w: {wait: {workflow: etl/wf}}}")))
                .contains("in a cycle: other/wf, etl/wf, other/wf");
    }

    @Scenario
    void deployerNeedsTheRoleInTheCalledFolderAndItsValuesAreConfinedThere(Operator operator) {
        operator.call("Deploy", operator.deployment("other", "parameters: {F: {}}\ntasks: {c: {command: x}}"));
        operator.call(
                "Deploy", operator.deployment("etl", "tasks: {c: {command: x}}").setOsUser("etl"));
        String calling = "tasks: {c: {call: {workflow: other/wf, with: {F: /etc/passwd}}}}";
        operator.caller = Caller.newBuilder()
                .setUser("dev")
                .addFolders("etl")
                .addDevelops("etl")
                .addViews("other")
                .build();
        assertThat(operator.refused(operator.deployment("etl", calling)))
                .contains("pawl user grant dev operator:other");

        operator.caller = operator.caller.toBuilder().addOperates("other").build();
        operator.deploy(calling);
        assertThat(operator.run().getStatus()).isEqualTo(SUCCEEDED);
        assertThat(operator.work.begun.get(0).getBindings(0).getConfined()).isTrue();
    }
}
