package dev.pawl.master;

import static dev.pawl.master.Operator.statuses;
import static dev.pawl.v1.Status.FAILED;
import static dev.pawl.v1.Status.RUNNING;
import static dev.pawl.v1.Status.STOPPED;
import static dev.pawl.v1.Status.SUCCEEDED;
import static dev.pawl.v1.Status.SUSPENDED;
import static dev.pawl.v1.Status.SUSPENDING;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.pawl.v1.Run;

/** Suspend on error. */
class SuspensionTest {
    private static final String SUSPENDS = """
            recovery: {suspend-on-error: true, suspended-on-failover: keep, suspension-email: {to: ops@example.com}}
            """;

    @Scenario
    void failureSuspendsItsPathWhileOthersGoOn(Operator operator) {
        operator.deploy(SUSPENDS + """
                tasks:
                  a: {command: x}
                  afterA: {after: [{task: a, status: any}], command: x}
                  b: {command: x}
                  afterB: {after: [b], command: x}
                """);
        operator.breaks("a");
        operator.holds("b");
        long id = operator.start();
        assertThat(operator.awaitTask(id, "a", FAILED).getStatus()).isEqualTo(SUSPENDING);
        operator.releases("b");
        Run suspended = operator.await(id);
        assertThat(suspended.getStatus()).isEqualTo(SUSPENDED);
        assertThat(statuses(suspended)).isEqualTo("a FAILED, afterA NOTSTARTED, b SUCCEEDED, afterB SUCCEEDED");
        assertThatThrownBy(operator::start).hasMessageContaining("run 1 is SUSPENDED");

        operator.fixes("a");
        assertThat(operator.recover(suspended).getStatus()).isEqualTo(SUCCEEDED);
        assertThat(operator.executed()).containsExactlyInAnyOrder("a", "b", "afterB", "a", "afterA");
    }

    @Scenario
    void suspendingRunIsRecoveredWhileAnotherBranchRuns(Operator operator) {
        operator.deploy(SUSPENDS + "tasks: {w: {worklet: {tasks: {a: {command: x}, b: {command: x}}}}}");
        operator.breaks("w.a");
        operator.holds("w.b");
        long id = operator.start();
        assertThat(statuses(operator.awaitTask(id, "w.a", FAILED))).startsWith("w SUSPENDING");
        operator.fixes("w.a");
        operator.beginRecovery(id, request -> {});
        Run recovered = operator.awaitTask(id, "w.a", SUCCEEDED);
        assertThat(recovered.getStatus()).isEqualTo(RUNNING);
        assertThat(statuses(recovered)).isEqualTo("w RUNNING, w.a SUCCEEDED, w.b RUNNING");
        operator.releases("w.b");
        assertThat(operator.await(id).getStatus()).isEqualTo(SUCCEEDED);
        assertThat(operator.executed()).containsExactlyInAnyOrder("w.a", "w.a", "w.b");
    }

    @Scenario
    void failureInAWorkletSuspendsItAndEachParent(Operator operator) {
        operator.deploy(SUSPENDS + """
                tasks:
                  outer: {worklet: {tasks: {inner: {worklet: {tasks: {a: {command: x}}}}}}}
                  last: {after: [{task: outer, status: any}], command: x}
                """);
        operator.breaks("outer.inner.a");
        Run suspended = operator.run();
        assertThat(statuses(suspended))
                .isEqualTo("outer SUSPENDED, outer.inner SUSPENDED, outer.inner.a FAILED, last NOTSTARTED");
        assertThat(suspended.getError()).isEqualTo("outer.inner.a FAILED: exit code 3");
        Run run = operator.recover(suspended, request -> request.addSkipTasks("outer.inner.a"));
        assertThat(run.getStatus()).isEqualTo(SUCCEEDED);
        assertThat(operator.executed()).containsExactly("outer.inner.a", "last");
    }

    @Scenario
    void oneEmailIsSentUntilTheRunHasBeenRecovered(Operator operator) {
        operator.deploy(SUSPENDS + "tasks: {a: {command: x}, b: {command: x}}");
        operator.breaks("a", "b");
        Run suspended = operator.run();
        operator.idle();
        assertThat(operator.work.mails).singleElement().satisfies(mail -> {
            assertThat(mail.getToList()).containsExactly("ops@example.com");
            assertThat(mail.getSubject()).isEqualTo("Run 1 of etl/wf is suspended");
            assertThat(mail.getBody()).contains("FAILED: exit code 3", "pawl status 1");
        });
        operator.recover(suspended);
        operator.idle();
        assertThat(operator.work.mails).hasSize(2);
    }

    @Scenario
    void suspendedRunIsStoppedOrDiscarded(Operator operator) {
        operator.deploy(SUSPENDS + "tasks: {w: {worklet: {tasks: {a: {command: x}}}}}");
        operator.breaks("w.a");
        assertThat(statuses(operator.stop(operator.run().getId()))).isEqualTo("w STOPPED, w.a FAILED");
        assertThat(operator.discard(operator.run().getId()).getStatus()).isEqualTo(STOPPED);
        operator.fixes("w.a");
        assertThat(operator.run().getStatus()).isEqualTo(SUCCEEDED);
    }

    @Scenario
    void waitForAnEventThatIsSuspendedBeginsAgainWithTheRecovery(Operator operator) {
        operator.deploy(SUSPENDS + """
                tasks:
                  a: {command: x}
                  ready: {after: [a], raise: go}
                  w: {worklet: {tasks: {waiter: {wait: {event: go}}, b: {after: [waiter], command: x}}}}
                """);
        operator.breaks("a");
        Run suspended = operator.run();
        assertThat(suspended.getStatus()).isEqualTo(SUSPENDED);
        operator.fixes("a");
        assertThat(operator.recover(suspended).getStatus()).isEqualTo(SUCCEEDED);
        assertThat(operator.executed()).containsExactly("a", "a", "w.b");
    }

    @Scenario
    void errorThatATryCatchesDoesNotSuspend(Operator operator) {
        operator.deploy(SUSPENDS + "tasks: {t: {try: {tasks: {a: {command: x}}, catch: {b: {command: x}}}}}");
        operator.breaks("t.a");
        assertThat(operator.run().getStatus()).isEqualTo(SUCCEEDED);
    }
}
