package dev.pawl.master;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.pawl.v1.Run;
import dev.pawl.v1.Status;
import dev.pawl.wire.Entry;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Ended runs wait on storage, and what stays in memory is bounded. */
class EndedRunsTest {
    private static final String SMALL =
            "tasks: {a: {command: x}, b: {after: [a], command: x}, c: {after: [b], INSERT}}";
    private static final String LARGE = IntStream.range(0, 200)
            .mapToObj(n -> "d" + n + ": {decision: 1 = 1}")
            .collect(Collectors.joining(", ", "concurrent: true\ntasks: {b: {command: x}, ", "}"));

    @Scenario
    void shelvedRunLooksTheSameAndIsRecovered(Operator operator) {
        operator.deploy(SMALL);
        operator.breaks("b");
        Run failed = operator.run();
        operator.idle();
        operator.cluster.failOver();

        assertThat(tasksInJournal(operator)).isEqualTo(1);
        assertThat(operator.status(failed.getId())).isEqualTo(failed);
        operator.fixes("b");
        assertThat(operator.recover(failed).getStatus()).isEqualTo(Status.SUCCEEDED);
        assertThat(operator.executed()).filteredOn("a"::equals).hasSize(1);
    }

    @Test
    void startsReadNoShelvedRun() {
        Operator operator = Operator.undisturbed();
        operator.deploy("""
                variables: {MARK: {type: integer, default: 0, persistent: true}}
                tasks:
                  b: {command: x}
                  load:
                    after: [b]
                    session:
                      sources: {s: {connection: db, query: 'SELECT * FROM t WHERE id > $$MARK'}}
                      targets: [{connection: db, table: facts}]
                      set: {MARK: SELECT max(id) FROM s}
                """);
        operator.breaks("b");
        for (int run = 0; run < 5; run++) {
            operator.run();
            operator.idle();
        }

        assertThat(operator.cluster.world.shelf.files).hasSize(5);
        assertThat(operator.cluster.world.shelf.reads).isZero();
    }

    @Test
    void runWhoseFileIsLostIsNotRunAgainButCanBeGivenUp() {
        Operator operator = Operator.undisturbed();
        operator.deploy(SMALL);
        operator.breaks("b");
        Run failed = operator.run();
        operator.idle();

        operator.cluster.world.shelf.files.clear();

        assertThatThrownBy(() -> operator.recover(failed)).hasMessageContaining("missing or damaged");
        assertThat(operator.discard(failed.getId()).getWarningsList())
                .singleElement()
                .asString()
                .contains("missing or damaged");
    }

    @Test
    void startsAreRefusedBeforeMemoryRunsOutAndTakenAgainWhenRunsEnd() {
        Operator operator = limitedTo(2 << 20);
        operator.holds("b");
        List<Long> started = new ArrayList<>();

        assertThatThrownBy(() -> IntStream.range(0, 100).forEach(run -> started.add(operator.start())))
                .hasMessageContainingAll("the master has no memory for this run", "-Xmx");

        assertThat(started).hasSizeBetween(3, 10);
        operator.breaks("b");
        operator.releases("b");
        started.forEach(operator::await);
        for (int run = 0; run < 100; run++) {
            assertThat(operator.run().getStatus()).isEqualTo(Status.FAILED);
        }
    }

    @Test
    void runsThatExpireTogetherComeBackAFewAtATime() {
        Operator operator = limitedTo(2 << 20);
        operator.breaks("b");
        IntStream.range(0, 40).forEach(run -> operator.run());
        operator.idle();
        int[] largestCommit = {0};
        operator.cluster.fate = records -> {
            largestCommit[0] = Math.max(largestCommit[0], records.size());
            return SimulatedMaster.Death.NONE;
        };

        operator.cluster.setClock(operator.cluster.clock().plus(Duration.ofDays(15)));
        operator.cluster.runFor(Duration.ofMinutes(1));

        assertThat(operator.runs()).hasSize(40).allMatch(run -> run.getDiscarded() && !run.getRecoverable());
        assertThat(largestCommit[0]).isBetween(200, 2000);
    }

    @Test
    void journalThatHoldsMoreThanFitsIsOpened() {
        Operator operator = limitedTo(1 << 30);
        operator.breaks("b");
        List<Run> failed =
                IntStream.range(0, 40).mapToObj(run -> operator.run()).toList();
        operator.idle();
        assertThat(operator.cluster.world.journal.removeIf(Entry::hasShelved))
                .as("as release 0.1.0 wrote it")
                .isTrue();
        operator.cluster.memory = 2 << 20;

        operator.cluster.restartWith(entry -> entry);

        assertThat(tasksInJournal(operator))
                .as("in the takeover's own snapshot")
                .isLessThan(20 * 200);
        operator.fixes("b");
        assertThat(operator.status(1)).isEqualTo(failed.get(0));
        assertThat(operator.recover(failed.get(39)).getStatus()).isEqualTo(Status.SUCCEEDED);
    }

    private static Operator limitedTo(long bytes) {
        Operator operator = Operator.undisturbed();
        operator.cluster.memory = bytes;
        operator.cluster.failOver();
        operator.deploy(LARGE);
        return operator;
    }

    private static long tasksInJournal(Operator operator) {
        return operator.cluster.world.journal.stream().filter(Entry::hasTask).count();
    }
}
