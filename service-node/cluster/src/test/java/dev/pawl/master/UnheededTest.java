package dev.pawl.master;

import static dev.pawl.master.Operator.statuses;
import static dev.pawl.master.Operator.task;
import static dev.pawl.v1.Status.ABORTING;
import static dev.pawl.v1.Status.FAILED;
import static dev.pawl.v1.Status.RUNNING;
import static dev.pawl.v1.Status.SUCCEEDED;
import static dev.pawl.v1.Status.WAITING;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.pawl.v1.Run;
import java.time.Duration;
import java.time.Instant;
import org.junit.jupiter.api.Test;

/** What a run is told is done, or else it says so. */
class UnheededTest {
    @Test
    void successOfACommandThatWasToldToDieIsNotBelieved() {
        Operator operator = Operator.undisturbed();
        operator.deploy("tasks: {a: {command: x, timeout: 2s}, b: {after: [a], command: x}}");
        operator.holds("a");
        long id = operator.start();
        operator.until(id, "a to run", run -> !operator.executed().isEmpty());
        assertThat(task(operator.status(id), "a").getStatus()).isEqualTo(RUNNING);
        // Its node misses the kill, and reports an exit code of 0.
        SimulatedWorker node = operator.nodeOf("a");
        SimulatedWork.Execution command = node.live.values().iterator().next();
        node.live.clear();
        operator.awaitTask(id, "a", ABORTING);
        command.end(command.result(SUCCEEDED));

        assertThat(statuses(operator.await(id))).isEqualTo("a FAILED, b NOTSTARTED");
    }

    @Scenario
    void waitForAPatternDeletesWhatItMatched(Operator operator) {
        operator.deploy("tasks: {file: {wait: {file: in/*.done, delete: true}}}");
        operator.writeFile("in/a.csv", "");
        long id = operator.start();
        operator.idle();
        assertThat(task(operator.status(id), "file").getStatus()).isEqualTo(WAITING);

        operator.writeFile("in/a.done", "");
        operator.writeFile("in/b.done", "");

        assertThat(operator.await(id).getStatus()).isEqualTo(SUCCEEDED);
        assertThat(operator.cluster.world.files).containsOnlyKeys("/shared/in/a.csv");
    }

    @Test
    void waitForAFileWhoseNameIsEmptyFails() {
        Operator operator = Operator.undisturbed();
        operator.deploy("variables: {NAME: {type: string}}\ntasks: {file: {wait: {file: in/$$NAME}}}");

        Run run = operator.run();

        assertThat(run.getStatus()).isEqualTo(FAILED);
        assertThat(task(run, "file").getError()).contains("in/$$NAME names no file");
    }

    @Scenario
    void misspeltNameInAParameterFileIsAWarningOfTheRun(Operator operator) {
        operator.deploy("parameter-file: p.txt\nparameters: {REGION: {default: EU}}\ntasks: {a: {command: x}}");
        operator.writeFile("p.txt", "[etl.WF:wf]\n$$REGOIN=US\n");

        assertThat(operator.run().getWarningsList())
                .containsExactly("/shared/p.txt:2: REGOIN is not used, since wf has no such parameter or variable;"
                        + " did you mean REGION?");
    }

    @Test
    void refusalForAMissingParameterNamesItsMisspelling() {
        Operator operator = Operator.undisturbed();
        operator.deploy("parameter-file: p.txt\nparameters: {REGION: {}}\ntasks: {a: {command: x}}");
        operator.writeFile("p.txt", "[etl.WF:wf]\n$$REGOIN=US\n");

        assertThatThrownBy(operator::start).hasMessageContaining("p.txt:2: REGOIN is not used");
        assertThatThrownBy(() -> operator.start(
                        request -> request.putParameters("region", "a").putParameters("REGION", "b")))
                .hasMessageContaining("two values");
    }

    @Test
    void timestampKeepsItsOffsetThroughExpressionsTimersAndCommands() {
        Operator operator = Operator.undisturbed();
        operator.deploy("""
                parameters: {AT: {type: timestamp}}
                variables: {NEXT: {type: timestamp, persistent: true}}
                schedule: {every: 1d, zone: Asia/Tokyo, enabled: false}
                tasks:
                  set: {assign: {NEXT: "ADD_TO_DATE($$AT, 'MI', 30)"}}
                  early: {after: [set], decision: $$NEXT > SYSDATE}
                  until: {after: [{task: early, when: $early.Condition}], timer: {until: $$NEXT}}
                  use: {after: [until], command: x}
                """);
        long id = operator.start(request -> request.putParameters("AT", "2027-01-04 08:00:00.000001-05"));

        assertThat(task(operator.awaitTask(id, "until", WAITING), "until").getWaitingFor())
                .contains("2027-01-04T13:30");
        operator.cluster.setClock(Instant.parse("2027-01-04T13:30:00Z").plus(Duration.ofSeconds(1)));
        assertThat(operator.await(id).getStatus()).isEqualTo(SUCCEEDED);
        assertThat(operator.valuesGiven("use", "NEXT")).containsExactly("2027-01-04T08:30:00.000001-05:00");
    }
}
