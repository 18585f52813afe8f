package dev.pawl.master;

import static dev.pawl.v1.Status.FAILED;
import static dev.pawl.v1.Status.SUCCEEDED;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.pawl.v1.GetVariablesRequest;
import dev.pawl.v1.Run;
import dev.pawl.v1.SetVariablesRequest;
import dev.pawl.v1.Variables;
import dev.pawl.wire.Binding;
import java.time.Duration;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

/** A persistent variable and the rows that were loaded by it stay together. */
class HighWaterMarksTest {
    private static final String ADDS = "connection: db, table: facts";
    private static final String STAGES = "connection: db, table: stage, truncate: true";
    private static final String CHECK = "check: {after: s, command: x}";

    private Operator operator = Operator.undisturbed();
    /** The highest id in the source. */
    private int top = 2;

    @Scenario
    void startIsRefusedUntilTheRunThatLoadedIsRecovered(Operator way) {
        operator = way;
        Run first = failedAfterItsLoad("true", ADDS);

        assertThat(first.getWarningsList()).singleElement().asString().contains("without saving it");
        assertThatThrownBy(operator::start)
                .hasMessageContainingAll(
                        "run 1 has added rows by $$LAST (task s)", "pawl recover 1", "pawl variables etl/wf LAST=2");
        assertThat(operator.run(request -> request.setInstance("other")).getStatus())
                .isEqualTo(SUCCEEDED);
        assertThat(operator.recover(first).getWarningsList()).isEmpty();
        operator.run();
        assertThat(operator.valuesGiven("s", "LAST")).containsExactly("0", "0", "2");
    }

    @Test
    void loadThatCanBeRepeatedRefusesNothing() {
        failedAfterItsLoad("true", ADDS + ", mode: upsert, key: [id]");
        assertThat(operator.run().getStatus()).isEqualTo(SUCCEEDED);
    }

    @Test
    void markThatWasSavedWithItsLoadRefusesNothing() {
        failedAfterItsLoad("task", ADDS);
        operator.run();
        assertThat(operator.valuesGiven("s", "LAST")).containsExactly("0", "2");
    }

    @Test
    void settingTheMarkSettlesIt() {
        Run first = failedAfterItsLoad("true", ADDS);
        set("2");
        top = 5;
        operator.run();

        assertThat(operator.recover(first).getWarningsList())
                .singleElement()
                .asString()
                .contains("$$LAST is not saved");
        assertThat(saved()).isEqualTo("5");
    }

    @Test
    void freshGivesTheRunUpAndForceLeavesIt() {
        Run first = failedAfterItsLoad("true", ADDS);
        operator.breaks("check");
        Run forced = operator.run(request -> request.setForce(true));
        assertThat(operator.status(first.getId()).getRecoverable()).isTrue();

        operator.run(request -> request.setFresh(true));
        assertThat(operator.status(first.getId()).getDiscarded()).isTrue();
        assertThat(operator.status(forced.getId()).getWarningsList())
                .singleElement()
                .asString()
                .contains("pawl variables etl/wf LAST=2");
    }

    @Test
    void runThatAnEarlierReleaseStoredOutlivesItsRetention() {
        deploy("task", "s: {" + load(STAGES) + "}, t: {after: s, INSERT}");
        operator.work.unreadable.add("t");
        operator.run();
        operator.cluster.restartWith(entry -> entry.hasRun()
                ? entry.toBuilder()
                        .setRun(entry.getRun().toBuilder().clearSavedSince())
                        .build()
                : entry);
        operator.cluster.setClock(operator.cluster.clock().plus(Duration.ofDays(30)));
        operator.idle();

        assertThatThrownBy(operator::start)
                .hasMessageContainingAll("run 1 has saved $$LAST before its task t", "skip rows", "LAST=0");
    }

    @Test
    void fileThatWasNotShippedIsNotReplaced() {
        failedAfterItsLoad("task", "file: out.csv");
        assertThatThrownBy(operator::start).hasMessageContaining("before its task check was done");
    }

    @Test
    void failedCommandRefusesAStartOnlyIfItTakesRowsByTheMark() {
        String variables = "variables: {LAST: {type: integer, persistent: task}, COPY: {type: integer}}\n";
        String command = ", c: {after: move, command: run $COPY}}";
        operator.breaks("c");
        operator.deploy(
                variables + "tasks: {top: {assign: {LAST: 2}}, move: {after: top, assign: {COPY: $$LAST}}" + command);
        operator.run();
        operator.deploy(variables + "tasks: {move: {assign: {COPY: $$LAST, LAST: 3}}" + command);
        operator.run();

        assertThatThrownBy(operator::start).hasMessageContaining("run 2 has saved $$LAST before its task c");
    }

    @Test
    void counterMayPassANumberOver() {
        deploy(
                "task",
                "next: {assign: {LAST: $$LAST + 1}}, t: {after: next, session: {sources: {s: {file: in.csv}},"
                        + " targets: [{" + ADDS + ", sql: 'SELECT *, $$LAST AS batch FROM s'}]}}");
        operator.work.unreadable.add("t");
        Run first = operator.run();
        operator.work.unreadable.clear();
        operator.run();

        assertThat(operator.recover(first).getStatus()).isEqualTo(SUCCEEDED);
        assertThat(operator.valuesGiven("t", "LAST")).containsExactly("1", "2", "1");
        assertThat(saved()).isEqualTo("2");
    }

    @Scenario
    void valueForOneRunDoesNotMoveTheSavedOne(Operator way) {
        operator = way;
        for (String persistent : new String[] {"true", "task"}) {
            deploy(persistent, "s: {" + load(ADDS) + "}");
            set("3");
            operator.writeFile("run.txt", "$$LAST=1");
            operator.writeFile("task.txt", "[etl.WF:wf.ST:s]\n$$LAST=1");
            top = 2;
            assertThat(operator.run(request -> request.putParameters("last", "1"))
                            .getWarningsList())
                    .singleElement()
                    .asString()
                    .contains("it was given a value for this run");
            operator.run(request -> request.getParameterFileBuilder().setPath("run.txt"));
            operator.run(request -> request.getParameterFileBuilder().setPath("task.txt"));
            top = 9;
            operator.run(request -> request.putParameters("LAST", "7"));
            assertThat(saved()).isEqualTo("3");

            operator.run(request -> request.putParameters("LAST", "1"));
            assertThat(saved()).as("rows 4 to 9 have now been added").isEqualTo("9");
        }
    }

    @Test
    void olderRunIsNotRecoveredOverANewerOne() {
        deploy("true", "s: {" + load(ADDS) + "}");
        operator.work.unreadable.add("s");
        Run first = operator.run();
        operator.work.unreadable.clear();
        operator.run();
        top = 4;

        assertThatThrownBy(() -> operator.recover(first)).hasMessageContaining("$$LAST has been set to 2");
        operator.recover(first, request -> request.putParameters("LAST", "2"));
        assertThat(operator.valuesGiven("s", "LAST")).containsExactly("0", "0", "2");
        assertThat(saved()).isEqualTo("4");
    }

    @Test
    void twoRunsDoNotLoadByOneMarkAtOnce() {
        deploy("true", "s: {" + load(ADDS) + "}", "concurrent: true");
        operator.holds("s");
        operator.start();

        assertThatThrownBy(operator::start).hasMessageContaining("run 1 is loading by $$LAST");
        assertThat(operator.start(request -> request.setInstance("east"))).isEqualTo(2);
    }

    @Test
    void secondRunDoesNotReplaceWhatTheFirstHasStaged() {
        deploy("task", "s: {" + load(STAGES) + "}, t: {after: s, INSERT}", "concurrent: true");
        operator.holds("t");
        operator.awaitTask(operator.start(), "s", SUCCEEDED);
        assertThatThrownBy(operator::start).hasMessageContaining("run 1 is loading by $$LAST");
    }

    @Test
    void recoveryDoesNotLoadWhatAnotherRunHasStaged() {
        deploy("true", "s: {" + load(STAGES) + "}, t: {after: s, INSERT}");
        operator.work.unreadable.add("t");
        Run first = operator.run();
        top = 5;
        operator.discard(operator.run().getId());
        operator.work.unreadable.clear();

        assertThatThrownBy(() -> operator.recover(first)).hasMessageContaining("run 2 has since run s again");
        operator.recover(first, request -> request.addRestartTasks("s"));
        assertThat(operator.valuesGiven("s", "LAST")).containsExactly("0", "0", "0");
        assertThat(saved()).isEqualTo("5");
    }

    @Test
    void toleratedFailureOfALoadKeepsTheMarkAndTheRun() {
        deploy(
                "true",
                "t: {fail-parent: false, " + reads() + "}, s: {after: {task: t, status: any}, " + load(ADDS) + "}");
        operator.work.unreadable.add("t");
        Run first = operator.run();
        operator.work.unreadable.clear();

        assertThat(first.getStatus()).isEqualTo(SUCCEEDED);
        assertThat(saved()).isEqualTo("0");
        assertThatThrownBy(operator::start).hasMessageContaining("pawl recover 1)");
        assertThat(operator.rows(operator.recover(first), "t")).isEqualTo(SimulatedWork.ROWS);
        assertThat(operator.valuesGiven("t", "LAST")).containsExactly("0", "0");
        assertThat(saved()).isEqualTo("2");
    }

    @Test
    void loadOnABranchThatWasNotTakenIsNotOwed() {
        deploy(
                "true",
                "s: {" + load(ADDS) + "}, t: {after: {task: s, when: 1 = 2}, " + reads()
                        + "}, u: {after: {task: s, status: failed}, " + reads() + "}");
        assertThat(operator.run().getRecoverable()).isFalse();
        assertThat(saved()).isEqualTo("2");
    }

    @Test
    void partOfAWorkflowDoesNotMoveTheMarkPastALoad() {
        deploy("true", "t: {" + reads() + "}, check: {after: t, command: x}, move: {after: check, assign: {LAST: 2}}");
        assertThatThrownBy(() -> operator.start(request -> request.setFromTask("check")))
                .hasMessageContaining("would move $$LAST, but leaves out t");

        operator.run(request -> request.setOnlyTask("t"));
        assertThatThrownBy(operator::start).hasMessageContaining("run 1 has added rows by $$LAST (task t)");
        operator.run(request -> request.setFromTask("check"));
        operator.run();
        assertThat(operator.valuesGiven("t", "LAST")).containsExactly("0", "2");
    }

    @Test
    void restartedSessionReadsFromTheMarkThatItReadFromBefore() {
        Run first = failedAfterItsLoad("task", STAGES);
        operator.recover(first, request -> request.addRestartTasks("s"));
        assertThat(operator.valuesGiven("s", "LAST")).containsExactly("0", "0");
    }

    @Test
    void restartedSessionDoesNotAddItsRowsAgain() {
        Run first = failedAfterItsLoad("true", ADDS);
        operator.work.unreadable.add("s");
        operator.recover(first, request -> request.addRestartTasks("s"));

        assertThat(operator.valuesGiven("s", "LAST")).containsExactly("0", "2");
        assertThatThrownBy(operator::start).hasMessageContaining("run 1 has added rows");
    }

    @Test
    void restartOfTheStagingOutdatesTheSpoolThatFollowsIt() {
        deploy("true", "s: {" + load(STAGES) + "}, t: {after: s, " + copy("truncate: true") + "}");
        operator.breaks("t");
        Run first = operator.run();
        operator.fixes("t");

        assertThatThrownBy(() ->
                        operator.recover(first, request -> request.setTask("s").addRestartTasks("s")))
                .hasMessageContaining("while t keeps the rows that it read");
        operator.recover(first, request -> request.addRestartTasks("s"));
        assertThat(operator.work.begun.stream()
                        .filter(dispatch -> dispatch.getTask().equals("t"))
                        .map(dispatch -> dispatch.getWork().getSession().getLoadId())
                        .distinct())
                .hasSize(2);
    }

    @Test
    void restartOfTheStagingIsRefusedOnceItsRowsAreLoaded() {
        deploy(
                "true",
                "s: {" + load(STAGES) + "}, t: {after: s, " + copy("mode: upsert") + "}, c: {after: t, command: x}");
        operator.breaks("c");
        Run first = operator.run();
        assertThatThrownBy(() -> operator.recover(first, request -> request.addRestartTasks("s")))
                .hasMessageContaining("Restart t too");
    }

    @Test
    void restartThatWouldEmptyATargetIsRefused() {
        Run first = failedAfterItsLoad("true", ADDS + "}, {file: out.csv");
        assertThatThrownBy(() -> operator.recover(first, request -> request.addRestartTasks("s")))
                .hasMessageContaining("would replace a target with fewer rows");
    }

    @Test
    void randomHistoriesNeitherRepeatNorSkipRows() {
        assertThat(LongStream.range(0, 300)
                        .map(seed -> new MarkCampaign(seed).run().refusals)
                        .sum())
                .isGreaterThan(100);
    }

    @Test
    void withoutTheRefusalsTheyDo() {
        assertThatThrownBy(() -> LongStream.range(0, 300).forEach(seed -> {
                    MarkCampaign campaign = new MarkCampaign(seed);
                    campaign.force = true;
                    campaign.run();
                }))
                .hasMessageContaining("a mark neither repeats nor skips rows");
    }

    private Run failedAfterItsLoad(String persistent, String target) {
        deploy(persistent, "s: {" + load(target) + "}, " + CHECK);
        operator.breaks("check");
        Run run = operator.run();
        assertThat(run.getStatus()).isEqualTo(FAILED);
        operator.fixes("check");
        return run;
    }

    private void deploy(String persistent, String tasks, String... keys) {
        operator.deploy(String.join("\n", keys) + "\nvariables: {LAST: {type: integer, persistent: " + persistent
                + "}}\ntasks: {" + tasks + "}");
        operator.work.sets.put(
                "s",
                dispatch -> Binding.newBuilder()
                        .setName("LAST")
                        .setType("integer")
                        .setText(String.valueOf(top))
                        .build());
    }

    private static String load(String target) {
        return "session: {sources: {s: {file: in.csv}}, set: {LAST: SELECT max(id) FROM s}, targets: [{" + target
                + ", sql: FROM s WHERE id > $$LAST}]}";
    }

    private static String copy(String keys) {
        return "session: {sources: {s: {connection: db, table: stage}}, targets: [{" + ADDS + ", " + keys + "}]}";
    }

    private static String reads() {
        return load("connection: db, table: other").replaceFirst("set: \\{.*?}, ", "");
    }

    private void set(String value) {
        operator.call(
                "SetVariables",
                SetVariablesRequest.newBuilder()
                        .setWorkflow(Operator.WORKFLOW)
                        .setRequestId(operator.newId())
                        .putValues("LAST", value));
    }

    private String saved() {
        return operator.<Variables>call(
                        "GetVariables", GetVariablesRequest.newBuilder().setWorkflow(Operator.WORKFLOW))
                .getValuesOrThrow("LAST");
    }
}
