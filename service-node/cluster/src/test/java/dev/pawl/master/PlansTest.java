package dev.pawl.master;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;

import com.google.protobuf.util.Timestamps;
import dev.pawl.v1.PlannedValue;
import dev.pawl.v1.RecoverRunRequest;
import dev.pawl.v1.RecoveryPlan;
import dev.pawl.v1.Run;
import dev.pawl.v1.StartPlan;
import dev.pawl.v1.StartRunRequest;
import dev.pawl.v1.Status;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.StringJoiner;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Test;

/** What the master says that a start or a recovery will do, and that it then does no other. */
class PlansTest {
    private static final String VALUES = """
        parameter-file: p.par
        parameters: {A: {default: plain}, B: {default: %s}, C: {}, KEY: {secret: true}}
        variables: {MARK: {type: integer, persistent: true, default: 4}}
        tasks: {a: {command: x}}
        """;
    private static final String FILE = "[Global]\n$$A=filed\n$$KEY=hush\n[a]\n$$B=own\n";

    @Scenario
    void startPlanGivesEachValueWithItsOrigin(Operator operator) {
        operator.deploy(VALUES.formatted("one"));
        operator.writeFile("p.par", FILE);
        StartPlan plan = plan(operator, StartRunRequest.newBuilder());
        assertThat(plan.getValuesList())
                .extracting(each -> String.join(
                                "|",
                                each.getName(),
                                each.getTask(),
                                each.getValue(),
                                each.getOrigin().replace("/shared/", ""))
                        + (each.getMissing() ? "!" : ""))
                .containsExactlyInAnyOrder(
                        "A||filed|p.par:2",
                        "B||one|the default",
                        "B|a|own|p.par:5",
                        "C|||!",
                        "KEY|||p.par:3",
                        "MARK||4|the saved value");

        Run run = operator.run(request -> request.setPlan(plan.getDigest()).putParameters("C", "typed"));
        assertThat(plan(operator, StartRunRequest.newBuilder().setRerunOf(run.getId()))
                        .getValuesList())
                .filteredOn(each -> each.getName().equals("C"))
                .extracting(PlannedValue::getValue, PlannedValue::getOrigin)
                .containsExactly(tuple("typed", "run 1"));
    }

    @Scenario
    void startIsRefusedWhenItsFileOrItsVersionIsAnotherThanWasShown(Operator operator) {
        operator.deploy(VALUES.formatted("one"));
        operator.writeFile("p.par", FILE);
        String seen = plan(operator, StartRunRequest.newBuilder()).getDigest();
        ThrowingCallable start =
                () -> operator.start(request -> request.setPlan(seen).putParameters("C", "typed"));
        operator.writeFile("p.par", FILE.replace("filed", "other"));
        assertThatThrownBy(start).hasMessageContaining("have changed after they were shown");
        operator.writeFile("p.par", FILE);
        operator.deploy(VALUES.formatted("two"));
        assertThatThrownBy(start).hasMessageContaining("have changed after they were shown");
        assertThat(operator.runs()).isEmpty();
    }

    @Scenario
    void recoveryIsRefusedAfterADeploymentThatItsPlanDidNotShow(Operator operator) {
        operator.deploy("tasks: {a: {command: x}}");
        operator.breaks("a");
        Run run = operator.run();
        String seen = plan(operator, run, request -> {}).getDigest();
        operator.recover(run, request -> request.setPlan(seen));
        operator.deploy("tasks: {a: {command: y}}");
        assertThatThrownBy(() -> operator.recover(run, request -> request.setPlan(seen)))
                .hasMessageContaining("its plan has changed");
    }

    @Scenario
    void otherValueForSpooledRowsIsWarnedOfAndTheOldOneIsKept(Operator operator) {
        operator.deploy("""
            parameters: {FILE: {default: old.csv}, NOTE: {default: a}}
            tasks:
              before: {command: cat $FILE}
              load:
                after: [before]
                session:
                  sources: {s: {file: $$FILE}}
                  targets: [{connection: db, table: facts, post-sql: CALL note($$NOTE)}]
            """);
        operator.breaks("load");
        Run run = operator.run();
        operator.fixes("load");
        assertThat(plan(operator, run, request -> request.putParameters("NOTE", "b"))
                        .getWarningsList())
                .isEmpty();
        assertThat(plan(operator, run, request -> request.putParameters("FILE", "new.csv"))
                        .getWarningsList())
                .hasSize(2)
                .allMatch(each -> each.contains("FILE = \"old.csv\", not \"new.csv\""));

        operator.breaks("load");
        operator.recover(run, request -> request.putParameters("FILE", "second.csv"));
        assertThat(plan(operator, run, request -> request.putParameters("FILE", "old.csv"))
                        .getWarningsList())
                .isEmpty();
        operator.fixes("load");
        Run recovered = operator.recover(run, request -> request.putParameters("FILE", "new.csv"));
        assertThat(recovered.getWarningsList())
                .hasSize(2)
                .contains("the work of load was done or begun with FILE = \"old.csv\", not \"new.csv\"");
        assertThat(recovered.getRecoveryRecords(0).getValues(0).getBefore()).isEqualTo("old.csv");
    }

    @Scenario
    void variableIsNamedWithTheValueThatTheSpoolWasMadeWithAndARestartWithItsTargets(Operator operator) {
        operator.deploy("""
                variables: {N: {type: integer}}
                tasks:
                  first: {session: {sources: {s: {file: in$$N.csv}}, targets: [{connection: db, table: staged}]}}
                  next: {after: [first], assign: {N: 1}}
                  load:
                    after: [next]
                    session: {sources: {s: {file: in$$N.csv}}, targets: [{connection: db, table: facts}]}
                """);
        operator.breaks("load");
        Run run = operator.run();
        assertThat(plan(operator, run, request -> request.putParameters("N", "2"))
                        .getWarningsList())
                .singleElement()
                .asString()
                .contains("load loads", "N = \"1\", not \"2\"");
        assertThat(plan(
                                operator,
                                run,
                                request -> request.addRestartTasks("first").setForce(true))
                        .getSteps(0)
                        .getRestartRepeatsList())
                .containsExactly("staged");
    }

    @Scenario
    void callerIsWarnedOfWhatItsCalledRunHasSpooledUntilItRestartsThat(Operator operator) {
        operator.deploy(
                "parameters: {IN: {default: a}, NOTE: {default: a}}\n"
                        + "tasks: {go: {call: {workflow: inner, with: {FILE: $$IN, LATER: $$NOTE}}}}",
                """
                workflow: inner
                parameters: {FILE: {}, LATER: {}}
                tasks:
                  load: {session: {sources: {s: {file: $$FILE}}, targets: [{connection: db, table: facts}]}}
                  tell: {after: [load], command: echo $LATER}
                """);
        operator.breaks("load");
        Run run = operator.run();
        assertThat(plan(operator, run, request -> request.putParameters("NOTE", "b"))
                        .getWarningsList())
                .isEmpty();
        assertThat(plan(operator, run, request -> request.putParameters("IN", "b"))
                        .getSteps(0)
                        .getOutdated())
                .isTrue();
        assertThat(operator.recover(run, request -> request.putParameters("IN", "b"))
                        .getWarningsList())
                .singleElement()
                .asString()
                .contains("IN = \"a\", not \"b\"");
        operator.fixes("load");
        assertThat(operator.recover(
                                run, request -> request.addRestartTasks("go").setForce(true))
                        .getWarningsList())
                .isEmpty();
    }

    @Scenario
    void callThatWaitsForAPersonBesideOtherWorkDoesNotCountThatTime(Operator operator) {
        operator.deploy(
                "tasks: {go: {call: {workflow: inner}}, other: {wait: {file: never}}}",
                "{workflow: inner, tasks: {a: {command: x}}}");
        operator.breaks("a");
        long id = operator.start();
        operator.awaitTask(id, "go", Status.FAILED);
        operator.cluster.runFor(Duration.ofMinutes(3));
        operator.fixes("a");
        operator.beginRecovery(id, request -> {});
        assertThat(Operator.task(operator.awaitTask(id, "go", Status.SUCCEEDED), "go")
                        .getWorkingMillis())
                .isLessThan(90_000);
    }

    @Scenario
    void workingTimeLeavesOutTheWaitForAPerson(Operator operator) {
        operator.deploy("recovery: {suspend-on-error: true, suspended-on-failover: keep}\n"
                + "tasks: {part: {worklet: {tasks: {a: {command: x}}}}}");
        operator.breaks("part.a");
        Run run = operator.run();
        operator.cluster.runFor(Duration.ofMinutes(3));
        assertThat(operator.runs().get(0).getWorkingMillis()).isLessThan(90_000);
        operator.fixes("part.a");
        Run recovered = operator.recover(run);
        assertThat(Timestamps.between(recovered.getStartTime(), recovered.getEndTime())
                        .getSeconds())
                .isGreaterThanOrEqualTo(180);
        assertThat(recovered.getWorkingMillis()).isBetween(1L, 90_000L);
        assertThat(recovered.getTasksList()).allMatch(task -> task.getWorkingMillis() <= recovered.getWorkingMillis());
    }

    /**
     * In random graphs with handlers, joins, tries and disabled tasks, the plan names exactly the commands that then
     * run.
     */
    @Test
    void planNamesExactlyWhatARecoveryRuns() {
        int passed = 0;
        for (int seed = 0; seed < Integer.getInteger("seeds", 150); seed++) {
            Random random = new Random(seed);
            List<String> commands = new ArrayList<>();
            String tasks = tasks(random, "", commands);
            Operator operator = Operator.undisturbed();
            operator.deploy("recovery: {suspend-on-error: " + (seed % 3 == 0) + "}\ntasks: " + tasks);
            commands.stream().filter(any -> random.nextInt(3) == 0).forEach(operator::breaks);
            Run run = operator.run();
            if (run.getStatus() != Status.SUCCEEDED) {
                List<RecoveryPlan.Step> steps =
                        plan(operator, run, request -> {}).getStepsList();
                int before = operator.executed().size();
                commands.forEach(operator::fixes);
                operator.recover(run);
                assertThat(operator.executed().stream().skip(before))
                        .as("seed %d: %s", seed, tasks)
                        .containsExactlyInAnyOrderElementsOf(steps.stream()
                                .filter(step -> step.getAction() == RecoveryPlan.Action.RESET)
                                .map(RecoveryPlan.Step::getPath)
                                .filter(commands::contains)
                                .toList());
                passed += (int) steps.stream()
                        .filter(step -> step.getAction() == RecoveryPlan.Action.PASS)
                        .count();
            }
        }
        assertThat(passed).isGreaterThan(50);
    }

    private static String tasks(Random random, String scope, List<String> commands) {
        StringJoiner tasks = new StringJoiner(", ", "{", "}");
        int first = commands.size() * 10;
        for (int number = 0; number < (scope.isEmpty() ? 6 : 2); number++) {
            String path = scope + "t" + (first + number);
            String after = IntStream.range(first, first + number)
                    .filter(any -> random.nextInt(3) == 0)
                    .mapToObj(other -> "{task: t%d, status: %s}"
                            .formatted(
                                    other,
                                    List.of("succeeded", "succeeded", "failed", "any")
                                            .get(random.nextInt(4))))
                    .collect(Collectors.joining(", "));
            String body = switch (scope.isEmpty() ? random.nextInt(6) : 2) {
                case 0 -> "worklet: {tasks: " + tasks(random, path + ".", commands) + "}";
                case 1 ->
                    "try: {tasks: " + tasks(random, path + ".", commands) + ", catch: "
                            + tasks(random, path + ".", commands) + "}";
                default -> {
                    commands.add(path);
                    yield "command: x";
                }
            };
            tasks.add("t%d: {after: [%s], join: %s, disabled: %s, %s}"
                    .formatted(
                            first + number, after, random.nextBoolean() ? "all" : "any", random.nextInt(8) == 0, body));
        }
        return tasks.toString();
    }

    private static StartPlan plan(Operator operator, StartRunRequest.Builder request) {
        return operator.call("PlanStart", request.setWorkflow(Operator.WORKFLOW));
    }

    private static RecoveryPlan plan(Operator operator, Run run, Consumer<RecoverRunRequest.Builder> options) {
        RecoverRunRequest.Builder request = RecoverRunRequest.newBuilder().setRunId(run.getId());
        options.accept(request);
        return operator.call("PlanRecovery", request);
    }
}
