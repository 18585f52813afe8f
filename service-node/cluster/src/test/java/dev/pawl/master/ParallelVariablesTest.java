package dev.pawl.master;

import static dev.pawl.v1.Status.FAILED;
import static dev.pawl.v1.Status.SUCCEEDED;
import static org.assertj.core.api.Assertions.assertThat;

import dev.pawl.definition.Definitions;
import dev.pawl.master.SimulatedMaster.Death;
import dev.pawl.spi.registry.Connectors;
import dev.pawl.v1.Run;
import dev.pawl.wire.Dispatch;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Branches that validation cannot tell to be exclusive, and that use one variable. */
class ParallelVariablesTest {
    private static final String BRANCHES = """
            parameters: {N: {type: integer}}
            variables: {V: {type: string}, W: {type: string}}
            tasks:
              first: {command: x}
              low: {after: {task: first, when: $$N < 5}, assign: {V: "'low'"}}
              odd: {after: {task: first, when: "MOD($$N, 2) = 1"}, assign: {V: "'odd'"}}
              use: {after: [low, odd], join: any, command: echo $V}
            """;

    @Scenario
    void branchThatRunsAloneGivesItsValue(Operator operator) {
        operator.deploy(BRANCHES);
        operator.run(request -> request.putParameters("N", "2"));
        operator.run(request -> request.putParameters("N", "7"));
        assertThat(operator.valuesGiven("use", "V")).containsExactly("low", "odd");
    }

    @Scenario
    void secondOfTwoBranchesFailsUntilItHasAVariableOfItsOwn(Operator operator) {
        operator.deploy(BRANCHES);
        Run run = operator.run(request -> request.putParameters("N", "3"));

        assertThat(run.getError()).contains("odd assigns $$V while low assigns it");
        assertThat(operator.recover(run).getStatus()).isEqualTo(FAILED);
        operator.deploy(BRANCHES.replace("{V: \"'odd'", "{W: \"'odd'"));
        assertThat(operator.recover(run).getStatus()).isEqualTo(SUCCEEDED);
    }

    @Test
    void assignmentThatAJoinDidNotWaitForFails() {
        Operator operator = Operator.undisturbed();
        operator.deploy("""
                variables: {V: {type: integer}}
                tasks:
                  quick: {command: x}
                  slow: {timer: {delay: 1m}}
                  set: {after: slow, assign: {V: 1}}
                  use: {after: [quick, set], join: any, command: echo $V}
                """);
        assertThat(operator.run().getError()).contains("set assigns $$V while use reads it");
    }

    @Test
    void eventsAndExecuteOnceWorkletsOrderUses() {
        Operator operator = Operator.undisturbed();
        operator.deploy(
                """
                variables: {V: {type: integer, default: 1}}
                tasks:
                  a: {worklet: {use: once}}
                  b: {worklet: {use: once}}
                  tell: {after: b, raise: go}
                  hear: {wait: {event: go}}
                  use: {after: hear, command: echo $V}
                """,
                "worklet: once\nexecute-once: true\ntasks: {x: {command: x}, y: {after: x, assign: {V: $$V * 2}}}");

        assertThat(operator.run().getStatus()).isEqualTo(SUCCEEDED);
        assertThat(operator.valuesGiven("use", "V")).containsExactly("2");
    }

    @Test
    void randomWorkflowThatSucceedsGivesTheSameValuesUnderAnyTiming() {
        int compared = 0;
        int failed = 0;
        for (int seed = 0; seed < Integer.getInteger("seeds", 400); seed++) {
            Random random = new Random(new SplittableRandom(seed).nextLong());
            String workflow = "variables: {V: {type: integer}, W: {type: integer}}\ntasks: "
                    + tasks(random, "t", 3 + random.nextInt(4));
            if (Definitions.check("f", Map.of("wf.yaml", "workflow: wf\n" + workflow), Connectors.builtIn())
                    .hasErrors()) {
                continue;
            }
            List<String> outcomes = IntStream.range(0, 5)
                    .mapToObj(timing -> outcome(workflow, timing))
                    .flatMap(Optional::stream)
                    .toList();
            assertThat(Set.copyOf(outcomes)).as("seed %d: %s", seed, workflow).hasSizeLessThan(2);
            compared += outcomes.size() > 1 ? 1 : 0;
            failed += outcomes.size() < 5 ? 1 : 0;
        }
        assertThat(compared).isGreaterThan(50);
        assertThat(failed).as("races that only a run shows").isGreaterThan(5);
    }

    /** What each command read, and what the variables came to, if the run succeeded. */
    private static Optional<String> outcome(String workflow, int timing) {
        Operator operator = new Operator(new Simulator(new SplittableRandom(timing).nextLong(), 1, 8), Death.NONE);
        operator.work.longestStepMillis = 3000;
        operator.deploy(workflow);
        Run run = operator.run();
        Map<String, Object> values = new TreeMap<>(run.getVariablesMap());
        for (Dispatch dispatch : operator.work.begun) {
            values.put(
                    dispatch.getTask(),
                    operator.valuesGiven(
                            dispatch.getTask(), dispatch.getWork().getCommand().replace("echo $", "")));
        }
        return Optional.of(values.toString()).filter(text -> run.getStatus() == SUCCEEDED);
    }

    private static String tasks(Random random, String prefix, int count) {
        List<String> tasks = new ArrayList<>();
        for (int i = 0; i < count; i++) {
            String name = random.nextBoolean() ? "V" : "W";
            String links = IntStream.range(0, i)
                    .filter(from -> random.nextBoolean())
                    .mapToObj(from -> "{task: " + prefix + from
                            + List.of("", "", ", when: 1 = 1", ", when: $$V < 9")
                                    .get(random.nextInt(4)) + "}")
                    .collect(Collectors.joining(", "));
            String body = switch (random.nextInt(prefix.length() == 1 ? 9 : 8)) {
                case 0, 1, 2 -> "command: x";
                case 3, 4 -> "command: echo $" + name;
                case 5 -> "assign: {" + name + ": " + random.nextInt(2) + "}";
                case 6 -> "assign: {" + name + ": $$" + name + " + " + i + "}";
                case 7 -> "assign: {" + name + ": $$V * 2 + 5}";
                default -> "worklet: {tasks: " + tasks(random, "in", 3) + "}";
            };
            tasks.add(prefix + i + ": {"
                    + (links.isEmpty()
                            ? ""
                            : "after: [" + links + "], join: " + (random.nextInt(3) == 0 ? "any, " : "all, "))
                    + body + "}");
        }
        return "{" + String.join(",\n ", tasks) + "}";
    }
}
