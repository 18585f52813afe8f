package dev.pawl.master;

import static dev.pawl.v1.Status.ABORTED;
import static dev.pawl.v1.Status.NOTSTARTED;
import static dev.pawl.v1.Status.SUCCEEDED;
import static dev.pawl.v1.Status.WAITING;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.pawl.v1.Run;
import dev.pawl.wire.Entry;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class LoopsTest {
    private static final String REGIONS =
            "tasks: {each: {for-each: {in: [north, south, west], as: R, %s tasks: {load: {INSERT}}}}}";

    @Scenario
    void iterationsRunInOrderEachWithItsItem(Operator operator) {
        operator.deploy(REGIONS.formatted(""));
        Run run = operator.run();
        assertThat(run.getStatus()).isEqualTo(SUCCEEDED);
        assertThat(operator.valuesGiven("each.load", "R")).containsExactly("north", "south", "west");
        assertThat(Operator.task(run, "each.2").getItem()).isEqualTo("south");
        assertThat(operator.rows(run, "each.3.load")).isEqualTo(SimulatedWork.ROWS);
    }

    @Scenario
    void loopInOrderStopsAtAFailureAndARecoveryGoesOnFromItsCheckpoint(Operator operator) {
        operator.deploy(REGIONS.formatted(""));
        operator.breaks("each.2.load");
        Run run = operator.run();
        assertThat(run.getError()).contains("for south: each.2.load FAILED");
        assertThat(Operator.task(run, "each.3").getStatus()).isEqualTo(NOTSTARTED);
        assertThatThrownBy(operator::start).hasMessageContaining("half loaded");

        operator.fixes("each.2.load");
        assertThat(operator.recover(run).getStatus()).isEqualTo(SUCCEEDED);
        assertThat(operator.valuesGiven("each.load", "R")).containsExactly("north", "south", "south", "west");
        assertThat(operator.rows(run, "each.2.load")).isEqualTo(SimulatedWork.ROWS);
    }

    @Scenario
    void parallelLoopKeepsItsLimitGoesOnAfterAFailureAndRepeatsOnlyThat(Operator operator) {
        operator.deploy(REGIONS.formatted("parallel: 2,"));
        operator.holds("each.1.load", "each.2.load");
        long id = operator.start();
        operator.nodeOf("each.2.load");
        operator.idle();
        assertThat(operator.executed()).containsExactlyInAnyOrder("each.1.load", "each.2.load");
        operator.breaks("each.1.load");
        operator.releases("each.1.load", "each.2.load");
        Run run = operator.await(id);
        assertThat(Operator.statuses(run)).contains("each FAILED", "each.1 FAILED", "each.3 SUCCEEDED");

        operator.fixes("each.1.load");
        assertThat(operator.recover(run).getStatus()).isEqualTo(SUCCEEDED);
        assertThat(operator.executed()).hasSize(4).endsWith("each.1.load");
    }

    @Scenario
    void itemsAreRecordedOnceAndOnlyARestartFindsThemAnew(Operator operator) {
        operator.deploy("tasks: {each: {for-each: {in: {connection: db, query: q}, as: T, tasks: {c:"
                + " {command: x}}}}, z: {after: each, command: z}}");
        operator.breaks("each");
        Run run = operator.run();
        assertThat(run.getError()).isEqualTo("each FAILED: no such table");
        operator.fixes("each");
        operator.breaks("each.2.c", "z");
        operator.recover(run);

        operator.work.items = List.of("new");
        operator.fixes("each.2.c");
        operator.recover(run);
        assertThat(operator.valuesGiven("each.c", "T")).containsExactly("x", "y", "y");

        operator.fixes("z");
        operator.cluster.succeeded.clear();
        run = operator.recover(run, request -> request.addRestartTasks("each"));
        assertThat(operator.valuesGiven("each.c", "T")).endsWith("y", "new");
        assertThat(Operator.statuses(run))
                .isEqualTo("each SUCCEEDED, each.1 SUCCEEDED, each.1.c SUCCEEDED, z SUCCEEDED");
    }

    @Scenario
    void rangesCountNumbersAndDaysAndLoopsNest(Operator operator) {
        operator.deploy("""
                parameters: {N: {type: integer, default: 5}}
                tasks:
                  days:
                    for-each:
                      in: {from: 2027-01-03, to: $RunDate}
                      as: DAY
                      tasks: {odd: {for-each: {in: {from: 3, to: $$N, step: 2}, as: I, tasks: {c: {command: x}}}}}
                  none: {for-each: {in: {from: 9, to: $$N}, as: I, tasks: {c: {command: x}}}}
                """);
        assertThat(operator.run().getStatus()).isEqualTo(SUCCEEDED);
        assertThat(operator.valuesGiven("days.odd.c", "DAY"))
                .containsExactly("2027-01-03", "2027-01-03", "2027-01-04", "2027-01-04");
        assertThat(operator.valuesGiven("days.odd.c", "I")).containsExactly("3", "5", "3", "5");
        assertThat(operator.run(request -> request.putParameters("N", "1000000"))
                        .getError())
                .contains("at most 100000 items");
    }

    @Scenario
    void eachIterationHasItsOwnVariablesAndEventsAndAllAddToATotal(Operator operator) {
        operator.deploy("""
                variables: {TWICE: {type: integer}, TOTAL: {type: integer}}
                tasks:
                  each:
                    for-each:
                      in: [1, 2, 3]
                      as: I
                      parallel: 3
                      tasks:
                        twice: {assign: {TWICE: 2 * $$I}}
                        slow: {after: twice, command: slow}
                        done: {after: slow, raise: done}
                        heard: {after: twice, wait: {event: done}}
                        show: {after: heard, command: echo $TWICE}
                        add: {after: show, assign: {TOTAL: $$TOTAL + $$TWICE}}
                  report: {after: each, command: echo $TOTAL}
                """);
        operator.holds("each.3.slow");
        long id = operator.start();
        operator.awaitTask(id, "each.1", SUCCEEDED);
        assertThat(Operator.task(operator.status(id), "each.3.heard").getStatus())
                .isEqualTo(WAITING);
        operator.releases("each.3.slow");
        assertThat(operator.await(id).getStatus()).isEqualTo(SUCCEEDED);
        assertThat(operator.valuesGiven("each.show", "TWICE")).containsExactlyInAnyOrder("2", "4", "6");
        assertThat(operator.valuesGiven("report", "TOTAL")).containsExactly("12");
    }

    @Scenario
    void stopAndAbortReachTheIterationsAndOneCanBeSkipped(Operator operator) {
        operator.deploy(REGIONS.formatted(""));
        operator.holds("each.2.load");
        long id = operator.start();
        operator.nodeOf("each.2.load");
        operator.stop(id);
        Run run = operator.await(id);
        assertThat(Operator.statuses(run)).contains("each STOPPED", "each.2.load STOPPED", "each.3 NOTSTARTED");
        operator.beginRecovery(id, request -> {});
        operator.nodeOf("each.2.load");
        operator.abort(id);
        assertThat(operator.await(id).getStatus()).isEqualTo(ABORTED);

        assertThatThrownBy(() -> operator.recover(run, request -> request.addSkipTasks("each.9.load")))
                .hasMessageContaining("each.1 to each.3");
        assertThat(operator.recover(run, request -> request.addSkipTasks("each.2"))
                        .getStatus())
                .isEqualTo(SUCCEEDED);
        assertThat(operator.rows(run, "each.3.load")).isEqualTo(SimulatedWork.ROWS);
    }

    @Scenario
    void markThatALoopReadsIsSavedOnlyWhenEveryIterationHasLoaded(Operator operator) {
        operator.deploy("""
                variables: {SINCE: {type: integer, persistent: true}}
                tasks:
                  each:
                    for-each:
                      in: [a, b]
                      as: T
                      tasks:
                        load: {session: {sources: {s: {connection: db, query: FROM t WHERE id > $$SINCE}},
                          targets: [{connection: db, table: $$T}]}}
                  move: {after: each, assign: {SINCE: $$SINCE + 10}}
                """);
        operator.work.unreadable.add("each.2.load");
        Run run = operator.run();
        assertThatThrownBy(operator::start).hasMessageContaining("has added rows by $$SINCE (task each.1.load)");
        operator.work.unreadable.clear();
        assertThat(operator.recover(run).getWarningsList()).isEmpty();
        assertThat(operator.variables()).containsEntry("SINCE", "10");
    }

    @Scenario
    void usesOfAWorkletHaveTheirOwnArgumentsAndVariables(Operator operator) {
        operator.deploy("""
                parameters: {HOME: {default: EUR}}
                tasks:
                  one: {worklet: {use: rates, with: {CURRENCY: $$HOME}}}
                  two: {worklet: {use: rates, with: {CURRENCY: USD}}}
                """, """
                worklet: rates
                parameters: {CURRENCY: {}}
                variables: {N: {type: integer, default: 5}}
                tasks:
                  count: {assign: {N: $$N + 1}}
                  fetch: {after: count, command: fetch $N $CURRENCY}
                """);
        operator.breaks("one.fetch");
        Run run = operator.run();
        operator.fixes("one.fetch");
        assertThat(operator.recover(run, request -> request.putParameters("HOME", "CHF"))
                        .getStatus())
                .isEqualTo(SUCCEEDED);
        assertThat(operator.valuesGiven("one.fetch", "CURRENCY")).containsExactly("EUR", "CHF");
        assertThat(operator.valuesGiven("two.fetch", "CURRENCY")).containsExactly("USD");
        assertThat(operator.valuesGiven("one.fetch", "N")).containsExactly("6", "6");
        assertThat(operator.valuesGiven("two.fetch", "N")).containsExactly("6");
    }

    @Test
    void workletsVariableThatItsWorkflowReadsStaysTheRuns() {
        Operator operator = Operator.undisturbed();
        operator.deploy(
                "tasks: {a: {worklet: {use: w}}, b: {after: a, worklet: {use: w}}, c: {after: b, command: echo $N}}",
                "{worklet: w, variables: {N: {type: integer}}, tasks: {add: {assign: {N: $$N + 1}}}}");
        operator.run();
        assertThat(operator.valuesGiven("c", "N")).containsExactly("2");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            parallel: 2, tasks: {a: {assign: {V: $$I}}}                       | need not run in order
            on-failure: continue, tasks: {a: {assign: {V: $$I}}}              | need not run in order
            tasks: {a: {assign: {P: $$I}}}                                    | call it with an instance
            tasks: {a: {assign: {I: 1}}}                                      | is a parameter
            tasks: {a: {command: x, execute-once: true}}                      | before the loop
            tasks: {7: {command: x}}                                          | a number names an iteration
            type: date, tasks: {a: {command: x}}                              | is not a date
            tasks: {a: {session: {sources: {q: {connection: mq, queue: q}}, \
              targets: [{connection: db, table: t}]}}} | one restart state
            """)
    void whatIterationsWouldWronglyShareIsRefused(String keys, String message) {
        Operator operator = Operator.undisturbed();
        assertThat(operator.refused(operator.deployment("etl", """
                variables: {V: {type: integer}, P: {type: integer, persistent: true}}
                tasks: {each: {for-each: {in: [1, 2], as: I, %s}}, last: {after: each, command: echo $V}}
                """.formatted(keys))))
                .contains(message);
    }

    @Test
    void journalOfALoopGrowsWithItsItemsAndNoFaster() {
        assertThat(journalBytes(2000) / 10).isLessThan(journalBytes(200) * 12 / 10);
    }

    private static long journalBytes(int items) {
        Operator operator = Operator.undisturbed();
        operator.deploy(("variables: {V: {type: integer}}\ntasks: {each: {for-each: {in: {from: 1, to: %d},"
                        + " as: I, parallel: 8, tasks: {a: {assign: {V: $$I}}, c: {after: a, command: echo $V}}}}}")
                .formatted(items));
        assertThat(operator.run().getStatus()).isEqualTo(SUCCEEDED);
        return operator.cluster.world.journal.stream()
                .mapToLong(Entry::getSerializedSize)
                .sum();
    }
}
