package dev.pawl.engine;

import dev.pawl.api.Refusal;
import dev.pawl.v1.DrainNodeRequest;
import dev.pawl.v1.Reason;
import dev.pawl.v1.RemoveNodeRequest;
import dev.pawl.wire.Member;
import dev.pawl.wire.NodeState;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;

/** The nodes that have joined, by name. Unlike a worker's incarnation, a node outlasts its restarts and its death. */
public final class Nodes {
    /** Containers may come back under new names each time. */
    private static final int MOST_DOWN = 1000;

    private final DecisionLog decisions;

    Nodes(DecisionLog decisions) {
        this.decisions = decisions;
    }

    public Collection<NodeState> all() {
        return decisions.state().nodes().values();
    }

    public boolean isDraining(String name) {
        return find(name).getDraining();
    }

    public void drain(DrainNodeRequest request) {
        decisions.once(
                "drain",
                request.getRequestId(),
                request,
                () -> decisions.write(get(request.getNode()).toBuilder().setDraining(!request.getUndo())));
    }

    public void remove(RemoveNodeRequest request) {
        decisions.once("remove", request.getRequestId(), request, () -> {
            if (get(request.getNode()).getDownMillis() == 0) {
                throw new Refusal(Reason.WRONG_STATE, "node " + request.getNode() + " is not down; stop it first");
            }
            decisions.removeNode(request.getNode());
        });
    }

    void joined(Member member) {
        NodeState before = find(member.getName());
        NodeState.Builder now = before.toBuilder()
                .setName(member.getName())
                .setAddress(member.getAddress())
                .clearDownMillis();
        if (!now.build().equals(before)) {
            decisions.write(now);
        }
    }

    /** One of its incarnations has been given up. */
    void lost(String name) {
        if (decisions.state().workers().values().stream()
                .noneMatch(worker -> worker.getNode().equals(name))) {
            decisions.write(find(name).toBuilder().setName(name).setDownMillis(decisions.now()));
            List<NodeState> down = all().stream()
                    .filter(node -> node.getDownMillis() != 0)
                    .sorted(Comparator.comparingLong(NodeState::getDownMillis))
                    .toList();
            if (down.size() > MOST_DOWN) {
                decisions.removeNode(down.get(0).getName());
            }
        }
    }

    /** Release 0.1.0 recorded only incarnations. */
    void adoptWorkers() {
        decisions.state().workers().values().stream()
                .filter(worker -> !decisions.state().nodes().containsKey(worker.getNode()))
                .forEach(worker -> decisions.write(
                        NodeState.newBuilder().setName(worker.getNode()).setDraining(worker.getDraining())));
    }

    private NodeState find(String name) {
        return decisions.state().nodes().getOrDefault(name, NodeState.getDefaultInstance());
    }

    private NodeState get(String name) {
        if (!decisions.state().nodes().containsKey(name)) {
            throw new Refusal(Reason.NOT_FOUND, "there is no node " + name + "; pawl nodes lists them");
        }
        return find(name);
    }
}
