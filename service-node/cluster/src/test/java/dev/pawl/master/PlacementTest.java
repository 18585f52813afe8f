package dev.pawl.master;

import static dev.pawl.master.Operator.task;
import static dev.pawl.v1.Status.SUCCEEDED;
import static org.assertj.core.api.Assertions.assertThat;

import dev.pawl.v1.DrainNodeRequest;
import java.time.Duration;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Which node gets work, and which work goes first. */
class PlacementTest {
    private static final String SIX = "tasks:\n"
            + IntStream.range(0, 6).mapToObj("  t%d: {command: x}\n"::formatted).collect(Collectors.joining());

    private static List<Integer> spread(Operator operator) {
        operator.holds("x");
        operator.deploy(SIX);
        operator.idle();
        operator.start();
        operator.idle();
        return operator.cluster.workers.stream()
                .map(worker -> worker.live.size())
                .toList();
    }

    @Test
    void loadAwarePlacementSparesABusyNodeAndRoundRobinDoesNot() {
        Operator aware = Operator.undisturbed();
        aware.cluster.workers.get(0).load = 4;
        assertThat(spread(aware)).containsExactly(0, 3, 3);

        Operator inTurn = Operator.undisturbed();
        inTurn.cluster.workers.get(0).load = 4;
        inTurn.cluster.placement = MasterSettings.Policy.ROUND_ROBIN;
        inTurn.cluster.failOver();
        assertThat(spread(inTurn)).containsExactly(2, 2, 2);
    }

    @Scenario
    void drainedAndLeavingNodesGetNothingAndSlotsAreKept(Operator operator) {
        operator.idle();
        operator.call(
                "DrainNode", DrainNodeRequest.newBuilder().setNode("node1").setRequestId(operator.newId()));
        operator.cluster.workers.get(1).leaving = true;
        assertThat(spread(operator)).containsExactly(0, 0, 4);
        assertThat(task(operator.status(1), "t5").getWaitingFor()).isEqualTo("a free slot on a node");
    }

    @Scenario
    void taskWaitsForANodeWithItsResourceAndBlocksNoOther(Operator operator) {
        operator.deploy("tasks: {a: {command: x, resources: [oracle]}, b: {command: x}}");
        long id = operator.start();
        assertThat(task(operator.awaitTask(id, "b", SUCCEEDED), "a").getWaitingFor())
                .startsWith("a node with oracle: none is connected");
        operator.cluster.addNode("special", 1, "oracle");
        assertThat(task(operator.await(id), "a").getAttempts(0).getNode()).isEqualTo("special");
    }

    @Test
    void higherPriorityGoesFirstButWhatHasWaitedLongPassesIt() {
        Operator operator = new Operator(new Simulator(0, 0, 0), SimulatedMaster.Death.NONE);
        operator.deploy(
                "concurrent: true\npriority: 10\ntasks: {low: {command: x}}",
                "workflow: urgent\npriority: 1\ntasks: {high: {command: x}}");
        operator.start();
        operator.cluster.setClock(operator.cluster.clock().plus(Duration.ofMinutes(31)));
        long last = operator.start();
        operator.start(request -> request.setWorkflow("etl/urgent"));
        operator.cluster.addNode("only", 1);
        operator.await(last);
        assertThat(operator.executed()).containsExactly("low", "high", "low");
    }
}
