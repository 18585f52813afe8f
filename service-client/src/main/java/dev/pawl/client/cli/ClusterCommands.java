package dev.pawl.client.cli;

import dev.pawl.client.PawlClient;
import dev.pawl.v1.Cluster;
import dev.pawl.v1.DrainNodeRequest;
import dev.pawl.v1.Mode;
import dev.pawl.v1.Node;
import dev.pawl.v1.SetModeRequest;
import java.util.Locale;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** The commands about the cluster and its nodes. */
final class ClusterCommands {
    private ClusterCommands() {}

    private static String describe(Cluster cluster) {
        Table table = new Table("NODE", "ROLE", "STATE", "ADDRESS", "TASKS", "LOAD", "RESOURCES");
        for (Node node : cluster.getNodesList()) {
            String state = node.getDraining() ? "draining" : "up";
            table.add(
                    node.getName(),
                    node.getMaster() ? "master" : "worker",
                    node.getConnected() ? state : "silent",
                    node.getAddress(),
                    node.getRunningTasks() + "/" + node.getSlots(),
                    String.format(Locale.ROOT, "%.2f", node.getLoad()),
                    String.join(",", node.getResourcesList()));
        }
        return table + "\nMode " + mode(cluster) + "; epoch " + cluster.getEpoch() + " since "
                + Times.text(cluster.getMasterSince()) + "; active runs: " + cluster.getActiveRuns()
                + "; queued tasks: " + cluster.getQueuedTasks();
    }

    private static String mode(Cluster cluster) {
        return cluster.getMode().name().toLowerCase(Locale.ROOT);
    }

    @Command(description = "List the nodes.")
    static final class Nodes extends RemoteCommand {
        @Override
        int run(PawlClient client) {
            Cluster cluster = client.getCluster();
            return show(cluster, () -> describe(cluster));
        }
    }

    @Command(
            description = "Show or set the mode. In safe mode no interrupted run is recovered, no"
                    + " schedule fires, and only administrators start runs.")
    static final class ChangeMode extends RemoteCommand {
        private enum Choice {
            NORMAL,
            SAFE
        }

        @Parameters(arity = "0..1", paramLabel = "normal|safe")
        private @Nullable Choice choice;

        @Override
        int run(PawlClient client) {
            Cluster cluster = choice == null
                    ? client.getCluster()
                    : client.setMode(SetModeRequest.newBuilder()
                            .setMode(Mode.valueOf(choice.name()))
                            .build());
            return show(cluster, () -> mode(cluster));
        }
    }

    @Command(
            description =
                    "Place no more work on a node, and return when it is idle. A restart of the node ends the drain.")
    static final class Drain extends RemoteCommand {
        @Parameters(paramLabel = "NODE")
        private String name = "";

        @Option(names = "--no-wait", description = "Return at once.")
        private boolean noWait;

        @Option(names = "--undo", description = "Place work there again.")
        private boolean undo;

        private int lastCount = -1;

        @Override
        int run(PawlClient client) {
            Cluster asked = client.drainNode(
                    DrainNodeRequest.newBuilder().setNode(name).setUndo(undo).build());
            if (undo || noWait) {
                return show(asked, () -> name + (undo ? " takes work again." : " is draining."));
            }
            Cluster drained = client.awaitDrained(name, node -> {
                if (lastCount != node.getRunningTasks()) {
                    lastCount = node.getRunningTasks();
                    output.note("Tasks still running on " + name + ": " + lastCount);
                }
            });
            return show(drained, () -> name + " is idle.");
        }
    }
}
