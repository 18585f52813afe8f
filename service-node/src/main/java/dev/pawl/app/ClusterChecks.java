package dev.pawl.app;

import static dev.pawl.app.Findings.Level.FAULT;
import static dev.pawl.app.Findings.Level.WARNING;

import dev.pawl.client.Patience;
import dev.pawl.client.PawlClient;
import dev.pawl.client.Profile;
import dev.pawl.client.Refusal;
import dev.pawl.storage.Storage;
import dev.pawl.v1.Cluster;
import dev.pawl.v1.DeployRequest;
import dev.pawl.v1.DeployResponse;
import dev.pawl.v1.Fault;
import dev.pawl.v1.Mode;
import dev.pawl.v1.Node;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.stream.Collectors;

/** What only a running cluster can tell: its members, their clocks, and whether they see one storage. */
record ClusterChecks(Profile profile, Findings findings) {
    private static final Patience PATIENCE = Patience.of(Duration.ofSeconds(10));
    private static final long MAX_CLOCK_OFFSET_MILLIS = 1000;

    void run(Optional<Storage> storage) throws IOException, InterruptedException {
        try (PawlClient client = new PawlClient(profile, PATIENCE, notice -> {})) {
            Cluster cluster = client.getCluster();
            findings.judge(
                    "cluster",
                    "epoch %d, in %s mode".formatted(cluster.getEpoch(), cluster.getMode()),
                    cluster.getMode() == Mode.NORMAL,
                    WARNING,
                    "no schedule fires until: pawl mode normal");
            findings.judge(
                    "cluster",
                    "nodes: " + cluster.getNodesCount(),
                    cluster.getNodesCount() > 1,
                    WARNING,
                    "none is left to take over");
            for (Node node : cluster.getNodesList()) {
                findings.attempt(node.getName(), () -> check(node));
            }
            if (storage.isPresent()) {
                checkCoherence(client, storage.get(), cluster.getNodesCount());
            }
        }
    }

    private void check(Node node) {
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

    /** The fence needs each node to see a new name at once, although it has just looked for that name in vain. */
    private void checkCoherence(PawlClient client, Storage storage, int nodes) throws IOException {
        Path directory = storage.root().resolve(".doctor-" + UUID.randomUUID());
        whoCannotSee(client, directory);
        Files.createDirectory(directory);
        try {
            String blind = whoCannotSee(client, directory);
            findings.judge(
                    "storage",
                    "all " + nodes + " nodes were asked for a new directory",
                    blind.isEmpty(),
                    FAULT,
                    blind + "; mount the same storage at the same path on each, with lookupcache=positive");
        } finally {
            Files.delete(directory);
        }
    }

    /** A deployment asks every node whether it sees the work directory. */
    private static String whoCannotSee(PawlClient client, Path directory) {
        try {
            DeployResponse response = client.deploy(DeployRequest.newBuilder()
                    .setFolder("doctor")
                    .setWorkDir(directory.toString())
                    .setDryRun(true)
                    .putFiles("probe.yaml", "workflow: probe\ntasks: {nothing: {command: 'true'}}\n")
                    .build());
            return response.getFaultsList().stream().map(Fault::getMessage).collect(Collectors.joining("; "));
        } catch (Refusal e) {
            return e.getMessage();
        }
    }
}
