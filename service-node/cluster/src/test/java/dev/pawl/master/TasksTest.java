package dev.pawl.master;

import static dev.pawl.master.Operator.statuses;
import static dev.pawl.master.Operator.task;
import static dev.pawl.v1.Status.DISABLED;
import static dev.pawl.v1.Status.FAILED;
import static dev.pawl.v1.Status.SUCCEEDED;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.gson.JsonParser;
import dev.pawl.v1.Attempt;
import dev.pawl.v1.Cluster;
import dev.pawl.v1.GetClusterRequest;
import dev.pawl.v1.Run;
import dev.pawl.wire.Mail;
import java.time.Duration;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** The kinds of task, and what every task has: links, joins, timeouts and retries. */
class TasksTest {
    @Scenario
    void linksFireByStatusAndConditionAndJoinsCountThem(Operator operator) {
        operator.deploy("""
                tasks:
                  good: {command: x}
                  bad: {command: x, fail-parent: false}
                  both: {after: [good, bad], command: x}
                  either: {after: [good, bad], join: any, command: x}
                  once: {after: [good, either], join: any, command: x}
                  coded: {after: [{task: bad, status: failed, when: $bad.ErrorCode = 3}], command: x}
                  off: {after: [coded], disabled: true, command: x}
                  past:
                    after: [{task: off, when: $off.Status = DISABLED AND $off.PrevTaskStatus = SUCCEEDED}]
                    command: x
                """);
        operator.breaks("bad");
        Run run = operator.run();
        assertThat(run.getStatus()).isEqualTo(SUCCEEDED);
        assertThat(operator.executed()).containsExactlyInAnyOrder("good", "bad", "either", "once", "coded", "past");
        assertThat(task(run, "off").getStatus()).isEqualTo(DISABLED);
    }

    @Scenario
    void taskThatHadToRunFailsItsParentWhenItDoesNot(Operator operator) {
        operator.deploy("tasks: {no: {decision: 1 = 2}, a: {after: [{task: no, when: $no.Condition}],"
                + " fail-parent-if-not-run: true, command: x}}");
        assertThat(operator.run().getError()).isEqualTo("a did not run, and has fail-parent-if-not-run");
    }

    @Scenario
    void conditionWithNoValueFailsTheRunAndIsEvaluatedAgainByARecovery(Operator operator) {
        operator.deploy("parameters: {N: {type: integer, default: 0}}\ntasks: {a: {command: x}, b: {after: [{task: a,"
                + " when: 1 / $$N > 0}], command: x}}");
        Run failed = operator.run();
        assertThat(failed.getError()).contains("wf.yaml:3: the link from a to b");
        assertThat(operator.recover(failed, request -> request.putParameters("N", "1"))
                        .getStatus())
                .isEqualTo(SUCCEEDED);
        assertThat(operator.executed()).containsExactly("a", "b");
    }

    @Scenario
    void timersAndWaitsHoldNoSlotAndEndWhenTheyShould(Operator operator) {
        operator.deploy("""
                tasks:
                  delay: {timer: {delay: 10m}}
                  until: {timer: {until: "ADD_TO_DATE(WORKFLOWSTARTTIME, 'HH', 1)"}}
                  file: {wait: {file: in/ready, delete: true}}
                  go: {after: [file], raise: arrived}
                  early: {wait: {event: arrived}}
                  late: {after: [until], wait: {event: arrived}}
                """);
        Instant start = operator.cluster.clock();
        long id = operator.start();
        operator.cluster.setClock(start.plus(Duration.ofMinutes(9)));
        operator.idle();
        assertThat(task(operator.status(id), "file").getWaitingFor()).isEqualTo("the file /shared/in/ready");
        assertThat(task(operator.status(id), "delay").getWaitingFor()).startsWith("its timer, until 2027-01-04T12:10:");
        assertThat(operator.<Cluster>call("GetCluster", GetClusterRequest.newBuilder())
                        .getRunningTasks())
                .isZero();

        operator.cluster.setClock(start.plus(Duration.ofMinutes(11)));
        operator.writeFile("in/ready", "");
        assertThat(statuses(operator.awaitTask(id, "early", SUCCEEDED)))
                .isEqualTo("delay SUCCEEDED, until WAITING, file SUCCEEDED, go SUCCEEDED, early SUCCEEDED, late"
                        + " NOTSTARTED");
        assertThat(operator.cluster.world.files).isEmpty();
        operator.cluster.setClock(start.plus(Duration.ofMinutes(61)));
        assertThat(operator.await(id).getStatus()).isEqualTo(SUCCEEDED);
    }

    @Scenario
    void timerForATimeThatNoClockReachesFails(Operator operator) {
        operator.deploy("parameters: {DAY: {type: date}}\ntasks: {t: {timer: {until: $$DAY}}}");
        assertThat(operator.run(request -> request.putParameters("DAY", "+999999999-01-01"))
                        .getError())
                .contains("beyond the year 9999");
    }

    @Scenario
    void failedRunOfOneTaskIsNotTakenForTheWorkflowsLastRun(Operator operator) {
        operator.deploy("tasks: {a: {command: x}, b: {command: x}}");
        operator.breaks("a");
        operator.run(request -> request.setOnlyTask("a"));
        assertThat(operator.run(request -> request.setOnlyTask("a").setRecover(true))
                        .getId())
                .isEqualTo(1);
        assertThat(operator.run(request -> request.setRecover(true)).getId()).isEqualTo(2);
    }

    @Scenario
    void waitForAnEventThatCanNoLongerComeFails(Operator operator) {
        operator.deploy("tasks: {a: {command: x}, go: {after: [a], raise: done}, waiter: {wait: {event: done}}}");
        operator.breaks("a");
        assertThat(task(operator.run(), "waiter").getError()).contains("the event done");
    }

    @Scenario
    void timeoutKillsAndFailsAndIsRetried(Operator operator) {
        operator.deploy("""
                tasks:
                  a: {command: x, timeout: 2s, retries: 1}
                  file: {wait: {file: never}, timeout: 2s}
                  w: {timeout: 2s, worklet: {tasks: {b: {command: x}}}}
                """);
        operator.holds("a", "w.b");
        Run run = operator.run();
        assertThat(statuses(run)).isEqualTo("a FAILED, file FAILED, w FAILED, w.b ABORTED");
        assertThat(task(run, "a").getError()).isEqualTo("it took longer than its timeout of 2s");
        assertThat(task(run, "a").getAttemptsList())
                .extracting(Attempt::getStatus)
                .containsExactly(FAILED, FAILED);
        assertThat(operator.cluster.workers).allMatch(worker -> worker.live.isEmpty());
    }

    @Scenario
    void retryWaitsForItsDelayAndResumes(Operator operator) {
        operator.deploy("""
                tasks:
                  load: {retries: 2, retry-delay: 1m, INSERT}
                  w: {retries: 1, retry-delay: 1m, worklet: {tasks: {a: {command: x}, b: {after: [a], command: x}}}}
                """);
        operator.breaks("load", "w.b");
        long id = operator.start();
        operator.cluster.runFor(Duration.ofSeconds(50));
        assertThat(task(operator.status(id), "load").getWaitingFor()).startsWith("retry 1 of 2");
        operator.fixes("load", "w.b");
        Run run = operator.await(id);
        assertThat(run.getStatus()).isEqualTo(SUCCEEDED);
        assertThat(operator.rows(run, "load")).isEqualTo(SimulatedWork.ROWS);
        assertThat(operator.executed()).containsExactlyInAnyOrder("load", "load", "w.a", "w.b", "w.b");
    }

    @Scenario
    void controlTasksFailStopAndAbort(Operator operator) {
        String worklet = "tasks: {w: {worklet: {tasks: {c: {control: %s}, a: {after: [{task: c, status: any}], command:"
                + " x}}}}, b: {after: [{task: w, status: any}], command: x}}";
        Map<String, String> outcomes = new LinkedHashMap<>();
        for (String action : List.of("fail-me", "fail-parent", "fail-workflow", "stop-parent", "abort-workflow")) {
            operator.deploy(worklet.formatted(action));
            Run run = operator.run();
            outcomes.put(action, run.getStatus() + ": " + statuses(run));
        }
        assertThat(outcomes.values())
                .containsExactly(
                        "FAILED: w FAILED, w.c FAILED, w.a SUCCEEDED, b SUCCEEDED",
                        "FAILED: w FAILED, w.c SUCCEEDED, w.a SUCCEEDED, b SUCCEEDED",
                        "FAILED: w SUCCEEDED, w.c SUCCEEDED, w.a SUCCEEDED, b SUCCEEDED",
                        "STOPPED: w STOPPED, w.c SUCCEEDED, w.a NOTSTARTED, b NOTSTARTED",
                        "ABORTED: w ABORTED, w.c SUCCEEDED, w.a NOTSTARTED, b NOTSTARTED");
    }

    @Scenario
    void recoveryDoesNotTurnAFailingControlTaskIntoSuccess(Operator operator) {
        operator.deploy("tasks: {w: {worklet: {tasks: {c: {control: fail-workflow}}}}}");
        Run again = operator.recover(operator.run());
        assertThat(again.getError()).isEqualTo("failed by the control task w.c");
        assertThat(operator.recover(again, request -> request.addSkipTasks("w.c"))
                        .getStatus())
                .isEqualTo(SUCCEEDED);
    }

    @Scenario
    void oneTaskIsAbortedWhileTheOthersFinish(Operator operator) {
        operator.deploy("tasks: {a: {command: x}, b: {command: x}, c: {after: [{task: a, status: any}], command: x}}");
        operator.holds("a");
        long id = operator.start();
        operator.nodeOf("a");
        operator.end("AbortRun", id, "A");
        assertThat(statuses(operator.await(id))).isEqualTo("a ABORTED, b SUCCEEDED, c NOTSTARTED");
        assertThatThrownBy(() -> operator.stop(id)).hasMessage("run 1 is ABORTED, so it cannot be stopped");
    }

    @Scenario
    void runStartsFromATaskOrRunsOneAlone(Operator operator) {
        operator.deploy("""
                tasks:
                  a: {command: x, fail-parent-if-not-run: true}
                  side: {command: x}
                  w: {after: [a], worklet: {tasks: {b: {command: x}, c: {after: [b], command: x}}}}
                  d: {after: [w, side], command: x}
                """);
        assertThat(operator.run(request -> request.setFromTask("w.c")).getStatus())
                .isEqualTo(SUCCEEDED);
        assertThat(operator.run(request -> request.setOnlyTask("w.b")).getOnlyTask())
                .isEqualTo("w.b");
        assertThat(operator.executed()).containsExactly("w.c", "d", "w.b");
    }

    @Scenario
    void emailTaskAndNotificationsAreSent(Operator operator) {
        operator.deploy("""
                deadline: 1h
                notify:
                  - {on: [failed, deadline], email: {to: ops@example.com}, webhook: {url: "http://localhost/hook"}}
                parameters: {DAY: {type: date, default: 2027-01-03}}
                tasks:
                  a: {command: x}
                  page:
                    after: [{task: a, status: failed}]
                    email: {to: dev@example.com, subject: "$$DAY: $a.ErrorMsg"}
                """);
        operator.holds("a");
        operator.breaks("a");
        long id = operator.start();
        operator.cluster.setClock(operator.cluster.clock().plus(Duration.ofHours(2)));
        operator.idle();
        operator.releases("a");
        operator.await(id);
        operator.idle();
        assertThat(operator.work.mails)
                .extracting(Mail::getSubject)
                .containsExactly(
                        "Run 1 of etl/wf has passed its deadline", "2027-01-03: exit code 3", "Run 1 of etl/wf failed");
        assertThat(operator.work.webhooks)
                .extracting(hook -> JsonParser.parseString(hook.getBody())
                        .getAsJsonObject()
                        .get("event")
                        .getAsString())
                .containsExactly("deadline", "failed");
    }

    @Scenario
    void notificationThatCannotBeSentLeavesAWarning(Operator operator) {
        operator.deploy("notify: [{on: [failed], email: {to: ops@example.com}}]\ntasks: {a: {command: x}}");
        operator.breaks("a", "mail");
        long id = operator.run().getId();
        operator.cluster.runFor(Duration.ofMinutes(4));
        assertThat(operator.status(id).getWarningsList())
                .containsExactly("sending mail to ops@example.com failed 6 times: exit code 3");
    }

    @Test
    void longChainOfInstantTasksNeedsNoStack() {
        Operator operator = Operator.undisturbed();
        operator.deploy("variables: {N: {type: integer}}\ntasks:\n  t0: {assign: {N: 1}}\n"
                + IntStream.range(1, 10_000)
                        .mapToObj(i -> "  t%d: {after: [t%d], assign: {N: $$N + 1}}\n".formatted(i, i - 1))
                        .collect(Collectors.joining()));
        assertThat(operator.run().getVariablesMap()).containsEntry("N", "10000");
    }
}
