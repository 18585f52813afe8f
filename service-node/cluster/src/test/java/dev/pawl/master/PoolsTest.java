package dev.pawl.master;

import static dev.pawl.v1.Status.RUNNING;
import static dev.pawl.v1.Status.SUCCEEDED;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.pawl.v1.ListPoolsRequest;
import dev.pawl.v1.ListPoolsResponse;
import java.util.stream.Stream;

class PoolsTest {
    private static final String LOOP = "concurrent: true\ntasks: {each: {%s for-each: {in: {from: 1, to: 5}, as: I,"
            + " parallel: 5, tasks: {t: {%s}}}}}";

    @Scenario
    void poolHoldsAcrossRunsAndNodesAndStatusNamesItsHolders(Operator operator) {
        operator.pool("ledger", 2);
        operator.deploy(LOOP.formatted("pool: ledger,", "command: [a, b]"));
        operator.holds("b");
        long first = operator.start();
        operator.nodeOf("each.2.t");
        long second = operator.start();
        operator.idle();
        assertThat(Operator.task(operator.status(second), "each.1.t").getWaitingFor())
                .startsWith("a place in the pool ledger, which has 2, held by")
                .contains("run 1 (etl/wf each.1.t)", "run 1 (etl/wf each.2.t)");

        operator.killNodeOf("each.1.t");
        operator.releases("b");
        assertThat(Stream.of(first, second).map(id -> operator.await(id).getStatus()))
                .containsOnly(SUCCEEDED);
        assertThat(operator.cluster.mostLimited).isEqualTo(2);
        assertThat(Operator.task(operator.status(second), "each.5.t").getTimingsList())
                .anyMatch(wait -> wait.getName().equals("pool") && wait.getMillis() >= 3000);
    }

    @Scenario
    void maxSessionsHoldsAcrossFolders(Operator operator) {
        String loads = LOOP.formatted("", Operator.INSERT.replace("connection: db", "connection: few"));
        operator.deploy(loads);
        operator.call("Deploy", operator.deployment("other", loads));
        long first = operator.start();
        assertThat(operator.run(request -> request.setWorkflow("other/wf")).getStatus())
                .isEqualTo(SUCCEEDED);
        assertThat(operator.await(first).getStatus()).isEqualTo(SUCCEEDED);
        assertThat(operator.cluster.mostLimited).isEqualTo(2);
    }

    @Scenario
    void tasksThatNeedTwoPoolsInEitherOrderAndACallInsideAPoolAllEnd(Operator operator) {
        operator.pool("a", 1);
        operator.pool("b", 1);
        operator.deploy("""
                tasks:
                  x: {pool: a, worklet: {tasks: {t: {pool: b, command: [one, two]}}}}
                  y: {pool: b, worklet: {tasks: {t: {pool: a, command: [one, two]}}}}
                  z: {pool: a, call: {workflow: inner}}
                """, "workflow: inner\ntasks: {t: {pool: a, INSERT}, u: {command: u}}");
        assertThat(operator.run().getStatus()).isEqualTo(SUCCEEDED);
        assertThat(operator.cluster.mostLimited).isEqualTo(1);
    }

    @Scenario
    void abortAndFailureGiveThePlaceBackAndANewSizeCountsAtOnce(Operator operator) {
        operator.deploy("concurrent: true\ntasks: {t: {pool: p, command: x}}");
        assertThatThrownBy(operator::start).hasMessageContaining("pawl pool p SIZE");
        operator.pool("p", 0);
        operator.holds("t");
        long first = operator.start();
        long second = operator.start();
        operator.idle();
        assertThat(operator.executed()).isEmpty();

        operator.pool("p", 1);
        operator.nodeOf("t");
        operator.abort(first);
        operator.awaitTask(second, "t", RUNNING);
        operator.breaks("t");
        operator.releases("t");
        operator.await(second);
        assertThat(operator.<ListPoolsResponse>call("ListPools", ListPoolsRequest.newBuilder())
                        .getPools(0)
                        .getTaken())
                .isZero();
    }
}
