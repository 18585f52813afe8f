package dev.pawl.app.doctor;

import static dev.pawl.app.doctor.Findings.Level.FAULT;
import static dev.pawl.app.doctor.Findings.Level.WARNING;

import dev.pawl.app.node.StorageProbes;
import dev.pawl.client.Patience;
import dev.pawl.client.PawlClient;
import dev.pawl.client.Profile;
import dev.pawl.v1.Cluster;
import dev.pawl.v1.Mode;
import dev.pawl.v1.Node;
import dev.pawl.wire.Member;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;

/** What only a running cluster can tell: its members, their clocks, and whether they see one storage. */
record ClusterChecks(Profile profile, Findings findings) {
    private static final Patience PATIENCE = Patience.of(Duration.ofSeconds(10));
    private static final long MAX_CLOCK_OFFSET_MILLIS = 1000;

    void run(Optional<StorageProbes> probes) throws IOException, InterruptedException {
        try (PawlClient client = new PawlClient(profile, PATIENCE, notice -> {})) {
            Cluster cluster = client.getCluster();
            List<Node> up = cluster.getNodesList().stream()
                    .filter(node -> !node.getDown())
                    .toList();
            findings.judge(
                    "cluster",
                    "epoch %d, in %s mode".formatted(cluster.getEpoch(), cluster.getMode()),
                    cluster.getMode() == Mode.NORMAL,
                    WARNING,
                    "no schedule fires until: pawl mode normal");
            findings.judge("cluster", "nodes: " + up.size(), up.size() > 1, WARNING, "none is left to take over");
            for (Node node : cluster.getNodesList()) {
                findings.attempt(node.getName(), () -> check(node));
            }
            if (probes.isPresent()) {
                checkCoherence(
                        probes.get(),
                        up.stream()
                                .filter(Node::getConnected)
                                .map(node -> Member.newBuilder()
                                        .setName(node.getName())
                                        .setAddress(node.getAddress())
                                        .build())
                                .toList());
            }
        }
    }

    private void check(Node node) {
        if (node.getDown()) {
            findings.add(
                    WARNING, node.getName(), "is down; start it, or forget it: pawl nodes --remove " + node.getName());
            return;
        }
        findings.judge(
                node.getName(),
                node.getMaster() ? "is the master" : "is a member",
                node.getConnected(),
                FAULT,
                "the master has lost touch with it");
        findings.judge(
                node.getName(),
                "its clock is %d ms from the master's".formatted(node.getClockOffsetMillis()),
                Math.abs(node.getClockOffsetMillis()) <= MAX_CLOCK_OFFSET_MILLIS,
                WARNING,
                "schedules and timers shift by that much at a failover; run NTP");
        try (PawlClient direct =
                new PawlClient(profile.withAddresses(List.of(node.getAddress())), PATIENCE, notice -> {})) {
            String answered = direct.ping().getNode();
            findings.judge(
                    node.getName(),
                    answered + " answers at " + node.getAddress(),
                    answered.equals(node.getName()),
                    FAULT,
                    "check the setting advertise");
        }
    }

    /** This host writes for each node, and each node for the next, so that every mount both writes and reads. */
    private void checkCoherence(StorageProbes probes, List<Member> nodes) throws IOException {
        Optional<String> fault = Optional.empty();
        for (int i = 0; i < nodes.size() && fault.isEmpty(); i++) {
            Member node = nodes.get(i);
            Member next = nodes.get((i + 1) % nodes.size());
            fault = probes.writeFor(node).or(() -> probes.between(node, next));
        }
        findings.judge(
                "storage",
                "all " + nodes.size() + " nodes were asked to read what another had just written",
                fault.isEmpty(),
                FAULT,
                fault.orElse(""));
    }
}
