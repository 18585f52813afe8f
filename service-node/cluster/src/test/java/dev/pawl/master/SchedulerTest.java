package dev.pawl.master;

import static dev.pawl.v1.Status.FAILED;
import static dev.pawl.v1.Status.SUCCEEDED;
import static org.assertj.core.api.Assertions.assertThat;

import dev.pawl.v1.Mode;
import dev.pawl.v1.Run;
import dev.pawl.v1.SetScheduleRequest;
import dev.pawl.v1.SetVariablesRequest;
import java.time.Duration;
import java.time.Instant;

/** The built-in scheduler. The clock starts at noon on Monday 4 January 2027. */
class SchedulerTest {
    private static final String TASKS = "\ntasks: {a: {command: x}}";

    private static void at(Operator operator, String time) {
        operator.cluster.setClock(Instant.parse("2027-01-" + time + "Z"));
        operator.idle();
    }

    private static void turn(Operator operator, boolean on) {
        operator.call(
                "SetSchedule",
                SetScheduleRequest.newBuilder()
                        .setWorkflow(Operator.WORKFLOW)
                        .setOn(on)
                        .setRequestId(operator.newId()));
    }

    @Scenario
    void eachTimeFiresOnceAlthoughTheNextMastersClockIsBehind(Operator operator) {
        operator.deploy("schedule: {cron: '0 * * * *', zone: UTC}" + TASKS);
        for (int hour = 13; hour < 18; hour++) {
            at(operator, "04T" + (hour - 1) + ":59:58");
            operator.cluster.setClock(operator.cluster.clock().minusSeconds(3));
            operator.cluster.failOver();
            operator.cluster.runFor(Duration.ofSeconds(10));
            assertThat(operator.executed()).hasSize(hour - 12);
        }
    }

    @Scenario
    void missedTimesGiveOneRunOrNone(Operator operator) {
        operator.deploy("schedule: {cron: '0 * * * *', zone: UTC}" + TASKS);
        at(operator, "04T17:30:00");
        assertThat(operator.executed()).hasSize(1);
        operator.deploy("schedule: {cron: '0 * * * *', zone: UTC, missed: skip}" + TASKS);
        at(operator, "04T22:30:00");
        assertThat(operator.executed()).hasSize(1);
        at(operator, "04T23:00:00");
        assertThat(operator.executed()).hasSize(2);
    }

    @Scenario
    void timeThatFindsARunInItsWayFiresWhenThatHasEnded(Operator operator) {
        operator.deploy("schedule: {every: 1h}" + TASKS);
        operator.holds("a");
        at(operator, "04T13:00:00");
        at(operator, "04T14:00:00");
        at(operator, "04T15:00:00");
        assertThat(operator.runs()).hasSize(1);
        operator.releases("a");
        operator.idle();
        assertThat(operator.runs()).extracting(Run::getStatus).containsExactly(SUCCEEDED, SUCCEEDED);
    }

    @Scenario
    void nothingFiresWhileOffOrInSafeModeOrOnAHoliday(Operator operator) {
        operator.deploy("schedule: {cron: '0 2 * * *', zone: UTC, holidays: [2027-01-06]}" + TASKS);
        turn(operator, false);
        at(operator, "05T02:00:00");
        turn(operator, true);
        at(operator, "06T02:00:00");
        operator.mode(Mode.SAFE);
        at(operator, "07T02:00:00");
        assertThat(operator.runs()).isEmpty();
        operator.mode(Mode.NORMAL);
        operator.idle();
        assertThat(operator.runs()).hasSize(1);
    }

    @Scenario
    void continuousWorkflowPausesAtAFailureAndGoesOnAfterItsRecovery(Operator operator) {
        operator.deploy("schedule: {continuous: true}" + TASKS);
        operator.cluster.until(
                "three runs have begun", () -> operator.executed().size() == 3);
        operator.breaks("a");
        operator.cluster.runFor(Duration.ofSeconds(30));
        assertThat(operator.runs()).extracting(Run::getStatus).containsExactly(FAILED, SUCCEEDED, SUCCEEDED);
        operator.fixes("a");
        operator.recover(operator.status(3));
        operator.idle();
        assertThat(operator.runs()).hasSizeGreaterThan(3);
    }

    @Scenario
    void savedValueThatNoLongerFitsItsTypeFailsTheScheduledRunAndNotTheMaster(Operator operator) {
        operator.deploy("variables: {MARK: {type: string, default: a, persistent: true}}" + TASKS);
        operator.call(
                "SetVariables",
                SetVariablesRequest.newBuilder()
                        .setWorkflow(Operator.WORKFLOW)
                        .setRequestId(operator.newId())
                        .putValues("MARK", "text"));
        operator.deploy("schedule: {every: 1h}\nvariables: {MARK: {type: integer, persistent: true}}" + TASKS);
        at(operator, "04T13:00:00");
        assertThat(operator.status(1).getError()).contains("MARK: its earlier value");
    }

    @Scenario
    void scheduledStartThatIsRefusedShowsAsAFailedRunAndNotifies(Operator operator) {
        operator.deploy("schedule: {every: 1h}\nnotify: [{on: [failed], email: {to: ops@example.com}}]\ntasks: {load:"
                + " {INSERT}}");
        operator.breaks("load");
        at(operator, "04T13:00:00");
        at(operator, "04T14:00:00");
        assertThat(operator.status(2).getError())
                .contains("its schedule could not start it", "run 1 has left facts on db half loaded");
        assertThat(operator.work.mails).hasSize(2);
        operator.fixes("load");
        assertThat(operator.run(request -> request.setRecover(true)).getId()).isEqualTo(1);
    }
}
