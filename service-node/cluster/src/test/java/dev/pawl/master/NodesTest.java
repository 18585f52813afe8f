package dev.pawl.master;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.pawl.v1.Cluster;
import dev.pawl.v1.DrainNodeRequest;
import dev.pawl.v1.GetClusterRequest;
import dev.pawl.v1.Node;
import dev.pawl.v1.RemoveNodeRequest;
import dev.pawl.wire.Entry;
import java.util.List;
import org.junit.jupiter.api.Test;

class NodesTest {
    @Scenario
    void deadNodeIsListedUntilItIsRemoved(Operator operator) {
        operator.idle();
        SimulatedWorker last = operator.cluster.workers.remove(2);
        operator.cluster.kill(last);
        operator.idle();
        operator.cluster.failOver();
        operator.idle();

        assertThat(nodes(operator)).extracting(Node::getDown).containsExactly(false, false, true);
        assertThatThrownBy(() -> remove(operator, "node2")).hasMessageContaining("node2 is not down");
        remove(operator, "node3");
        assertThat(nodes(operator)).extracting(Node::getName).containsExactly("node1", "node2");
    }

    @Scenario
    void drainOutlastsARestart(Operator operator) {
        operator.idle();
        operator.call(
                "DrainNode", DrainNodeRequest.newBuilder().setNode("node2").setRequestId(operator.newId()));

        operator.cluster.kill(operator.cluster.workers.get(1));
        operator.idle();

        assertThat(nodes(operator).get(1))
                .matches(node -> node.getDraining() && node.getConnected() && !node.getDown());
    }

    @Test
    void drainThatTheFirstReleaseStoredIsKept() {
        Operator operator = Operator.undisturbed();
        operator.idle();
        operator.cluster.world.journal.removeIf(Entry::hasNode);

        operator.cluster.restartWith(entry -> entry.getWorker().getNode().equals("node2")
                ? entry.toBuilder()
                        .setWorker(entry.getWorker().toBuilder().setDraining(true))
                        .build()
                : entry);

        assertThat(nodes(operator)).extracting(Node::getDraining).containsExactly(false, true, false);
    }

    private static void remove(Operator operator, String node) {
        operator.call("RemoveNode", RemoveNodeRequest.newBuilder().setNode(node).setRequestId(operator.newId()));
    }

    private static List<Node> nodes(Operator operator) {
        return operator.<Cluster>call("GetCluster", GetClusterRequest.newBuilder())
                .getNodesList();
    }
}
