package dev.pawl.master;

import static dev.pawl.v1.Status.FAILED;
import static dev.pawl.v1.Status.STOPPED;
import static dev.pawl.v1.Status.SUCCEEDED;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.pawl.v1.Backfill;
import dev.pawl.v1.GetBackfillRequest;
import dev.pawl.v1.Run;
import dev.pawl.v1.StartBackfillRequest;
import dev.pawl.v1.SteerBackfillRequest;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;

class RunDatesTest {
    private static final String ONE = "tasks: {t: {command: x}}";

    @Scenario
    void scheduledRunIsForItsFireTimesDayHoweverLateItStarts(Operator operator) {
        operator.deploy("schedule: {cron: '30 23 * * *', zone: America/New_York}\n" + ONE);
        operator.cluster.setClock(Instant.parse("2027-01-08T07:00:00Z"));
        operator.idle();
        assertThat(operator.valuesGiven("t", "RunDate")).containsExactly("2027-01-07");
        assertThat(operator.valuesGiven("t", "FireTime")).containsExactly("2027-01-07T23:30:00");
        assertThat(operator.run().getRunDate()).isEqualTo("2027-01-08");
        assertThatThrownBy(() -> operator.start(request -> request.setRunDate("2027-02-30")))
                .hasMessageContaining("no day");
    }

    @Scenario
    void rerunRepeatsTheDateAndValuesOfARunInTheHistory(Operator operator) {
        operator.deploy("parameter-file: p\nparameters: {A: {}, B: {}, S: {secret: true}}\n" + ONE);
        operator.writeFile("p", "$$A=file\n[etl.WF:wf.ST:t]\n$$B=own");
        Run first = operator.run(
                request -> request.setRunDate("2026-03-01").setInstance("eu").putParameters("S", "hidden"));
        operator.idle();
        operator.writeFile("p", "$$A=later");
        assertThatThrownBy(() -> operator.start(request -> request.setRerunOf(first.getId())))
                .hasMessageContaining("needs a value for S");

        Run again = operator.run(
                request -> request.clearWorkflow().setRerunOf(first.getId()).putParameters("S", "hidden"));
        assertThat(again.getId()).isEqualTo(2);
        assertThat(again.getInstance()).isEqualTo("eu");
        assertThat(operator.valuesGiven("t", "RunDate")).containsExactly("2026-03-01", "2026-03-01");
        assertThat(operator.valuesGiven("t", "A")).containsExactly("file", "file");
        assertThat(operator.valuesGiven("t", "B")).containsExactly("own", "own");
    }

    @Scenario
    void backfillRunsEachFireTimeInOrderAndSkipsDaysThatHaveSucceeded(Operator operator) {
        operator.deploy("schedule: {cron: '0 6,18 * * MON-FRI', enabled: false}\n" + ONE);
        await(operator, backfill(operator, "2026-12-03", "2026-12-03", request -> {}));
        Backfill done = await(operator, backfill(operator, "2026-12-03", "2026-12-07", request -> {}));
        assertThat(List.<Object>of(done.getStatus(), done.getTotal(), done.getSucceeded(), done.getSkipped()))
                .containsExactly(SUCCEEDED, 6, 4, 2);
        assertThat(operator.valuesGiven("t", "FireTime"))
                .endsWith("2026-12-04T06:00:00", "2026-12-04T18:00:00", "2026-12-07T06:00:00", "2026-12-07T18:00:00")
                .hasSize(6);

        assertThat(await(operator, backfill(operator, "2026-12-03", "2026-12-07", request -> {}))
                        .getSkipped())
                .isEqualTo(6);
        assertThat(await(operator, backfill(operator, "2026-12-03", "2026-12-03", request -> request.setAgain(true)))
                        .getSucceeded())
                .isEqualTo(2);
    }

    @Scenario
    void backfillInOrderHaltsAtAFailureAndTheSameRequestRecoversThatRun(Operator operator) {
        operator.deploy("tasks: {t: {INSERT}}");
        operator.work.onBegin = dispatch -> {
            if (operator.executed().size() == 2) {
                operator.breaks("t");
            } else {
                operator.fixes("t");
            }
        };
        Backfill failed = await(operator, backfill(operator, "2026-12-01", "2026-12-03", request -> {}));
        assertThat(failed.getError()).isEqualTo("run 2, for 2026-12-02, did not succeed");

        Backfill done = await(operator, backfill(operator, "2026-12-01", "2026-12-03", request -> {}));
        assertThat(List.<Object>of(done.getId(), done.getStatus())).containsExactly(failed.getId(), SUCCEEDED);
        assertThat(operator.runs()).hasSize(3).allMatch(run -> operator.rows(run, "t") == SimulatedWork.ROWS);
        assertThat(operator.valuesGiven("t", "RunDate"))
                .containsExactly("2026-12-01", "2026-12-02", "2026-12-02", "2026-12-03");
    }

    @Scenario
    void backfillKeepsItsLimitAndCanBeStoppedAndContinued(Operator operator) {
        operator.deploy("concurrent: true\n" + ONE);
        operator.holds("t");
        Backfill begun = backfill(operator, "2026-12-01", "2026-12-07", request -> request.setParallel(3));
        operator.idle();
        assertThat(operator.runs()).map(Run::getRunDate).containsExactly("2026-12-03", "2026-12-02", "2026-12-01");
        assertThatThrownBy(() -> backfill(operator, "2026-12-07", "2026-12-09", request -> {}))
                .hasMessageContaining("under way");

        operator.call(
                "StopBackfill",
                SteerBackfillRequest.newBuilder().setRequestId(operator.newId()).setId(begun.getId()));
        operator.releases("t");
        assertThat(await(operator, begun).getStatus()).isEqualTo(STOPPED);
        assertThat(operator.runs()).hasSize(3);

        operator.call(
                "ContinueBackfill",
                SteerBackfillRequest.newBuilder().setRequestId(operator.newId()).setId(begun.getId()));
        assertThat(await(operator, begun).getSucceeded()).isEqualTo(7);
        assertThat(operator.valuesGiven("t", "RunDate")).hasSize(7).doesNotHaveDuplicates();
    }

    @Scenario
    void backfillAndWhatItCallsLeaveTheSavedMarksAlone(Operator operator) {
        operator.deploy(
                "variables: {N: {type: integer, persistent: task}}\ntasks: {a: {assign: {N: $$N + 1}}}",
                "workflow: top\ntasks: {c: {call: {workflow: wf}}}");
        operator.run();
        await(operator, backfill(operator, "2026-12-01", "2026-12-02", request -> {}));
        assertThat(await(
                                operator,
                                backfill(
                                        operator,
                                        "2026-11-01",
                                        "2026-11-02",
                                        request -> request.setWorkflow("etl/top")))
                        .getSucceeded())
                .isEqualTo(2);
        assertThat(operator.variables()).containsEntry("N", "1");
    }

    @Scenario
    void onADayWithSeveralFireTimesEachNeedsASuccessOfItsOwn(Operator operator) {
        operator.deploy("schedule: {cron: '0 */8 * * *', enabled: false}\n" + ONE);
        operator.run(request -> request.setRunDate("2026-03-01"));
        assertThat(operator.valuesGiven("t", "FireTime"))
                .singleElement()
                .asString()
                .startsWith("2026-03-01T00:00");

        assertThat(backfilled(operator, "2026-03-01", "").getSucceeded()).isEqualTo(3);
        Backfill wider = backfilled(operator, "2026-03-02", "");
        assertThat(List.of(wider.getSkipped(), wider.getSucceeded())).containsExactly(3, 3);
    }

    @Scenario
    void backfillWithOtherValuesDoesNotSkipInSilence(Operator operator) {
        operator.deploy("parameters: {R: {}}\n" + ONE);
        backfilled(operator, "2026-03-01", "EU");
        assertThat(backfilled(operator, "2026-03-01", "EU").getSkipped()).isOne();
        assertThatThrownBy(() -> backfilled(operator, "2026-03-01", "US")).hasMessageContaining("with other values");
    }

    @Scenario
    void runForAnEarlierDayDoesNotMoveAMarkBack(Operator operator) {
        operator.deploy("variables: {M: {type: date, persistent: true}}\n"
                + "tasks: {t: {command: x $M}, m: {after: t, assign: {M: $RunDate}}}");
        for (String day : List.of("2026-03-01", "2026-03-03", "2026-03-01", "2026-03-04")) {
            assertThat(operator.run(request -> request.setRunDate(day)).getStatus())
                    .isEqualTo(SUCCEEDED);
        }
        assertThat(operator.valuesGiven("t", "M")).endsWith("2026-03-03", "2026-03-03");
    }

    @Test
    void sqlThatInsertsWhatAMarkHasStagedAddsRowsByThatMark() {
        Operator operator = Operator.undisturbed();
        String workflow = """
            variables: {M: {type: integer, persistent: true}}
            tasks:
              stage:
                session:
                  sources: {s: {connection: db, query: FROM t WHERE id > $$M}}
                  set: {M: SELECT max(id) FROM s}
                  targets: [{connection: db, table: stage, truncate: true}]
              load: {after: stage, sql: {connection: db, statements: [%sinsert into facts select * from stage]}}
            """;
        operator.deploy(workflow.formatted(""));
        assertThatThrownBy(() -> backfilled(operator, "2026-03-01", "")).hasMessageContaining("load adds rows by $$M");
        operator.deploy(workflow.formatted("delete from facts where day = $RunDate, "));
        assertThat(backfilled(operator, "2026-03-01", "").getStatus()).isEqualTo(SUCCEEDED);
    }

    private static Backfill backfilled(Operator operator, String to, String region) {
        Backfill begun = operator.call(
                "StartBackfill",
                StartBackfillRequest.newBuilder()
                        .setRequestId(operator.newId())
                        .setWorkflow(Operator.WORKFLOW)
                        .setFrom("2026-03-01")
                        .setTo(to)
                        .putAllParameters(region.isEmpty() ? Map.of() : Map.of("R", region)));
        return operator.call(
                "GetBackfill",
                GetBackfillRequest.newBuilder().setId(begun.getId()).setWaitMillis(30_000));
    }

    @Scenario
    void backfillThatWouldAddTheSameRowsEachDayIsRefused(Operator operator) {
        operator.deploy("""
            variables: {LAST: {type: integer, persistent: true}}
            tasks:
              t:
                session:
                  sources: {s: {connection: db, query: FROM t WHERE id > $$LAST}}
                  set: {LAST: SELECT max(id) FROM s}
                  targets: [{connection: db, table: facts}]
            """);
        assertThatThrownBy(() -> backfill(operator, "2026-12-01", "2026-12-02", request -> {}))
                .hasMessageContaining("t adds rows by $$LAST");
        assertThat(await(
                                operator,
                                backfill(
                                        operator,
                                        "2026-12-01",
                                        "2026-12-02",
                                        request -> request.putParameters("LAST", "-1")))
                        .getStatus())
                .isEqualTo(SUCCEEDED);
        assertThat(operator.valuesGiven("t", "LAST")).containsExactly("-1", "-1");
    }

    private static Backfill backfill(
            Operator operator, String from, String to, Consumer<StartBackfillRequest.Builder> options) {
        StartBackfillRequest.Builder request = StartBackfillRequest.newBuilder()
                .setRequestId(operator.newId())
                .setWorkflow(Operator.WORKFLOW)
                .setFrom(from)
                .setTo(to);
        options.accept(request);
        return operator.call("StartBackfill", request);
    }

    private static Backfill await(Operator operator, Backfill backfill) {
        Backfill now = operator.call(
                "GetBackfill",
                GetBackfillRequest.newBuilder().setId(backfill.getId()).setWaitMillis(30_000));
        assertThat(now.getStatus()).isIn(SUCCEEDED, FAILED, STOPPED);
        return now;
    }
}
