package dev.pawl.client.cli;

import dev.pawl.client.PawlClient;
import dev.pawl.v1.Cluster;
import dev.pawl.v1.DrainNodeRequest;
import dev.pawl.v1.ListPoolsResponse;
import dev.pawl.v1.Mode;
import dev.pawl.v1.Node;
import dev.pawl.v1.RemoveNodeRequest;
import dev.pawl.v1.SetModeRequest;
import dev.pawl.v1.SetPoolRequest;
import dev.pawl.v1.WorkQueue;
import dev.pawl.v1.ZooKeeperState;
import java.util.Locale;
import java.util.stream.Collectors;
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

            table.add(
                    node.getName(),
                    node.getMaster() ? "master" : "worker",
                    state(node),
                    node.getAddress(),
                    node.getDown() ? "" : node.getRunningTasks() + "/" + node.getSlots(),
                    node.getDown() ? "" : String.format(Locale.ROOT, "%.2f", node.getLoad()),
                    String.join(",", node.getResourcesList()));
        }
        return table + "\nMode " + mode(cluster) + "; epoch " + cluster.getEpoch() + " since "
                + Times.text(cluster.getMasterSince()) + "; active runs: " + cluster.getActiveRuns()
                + "; queued tasks: " + cluster.getQueuedTasks()
                + (cluster.hasZookeeper() ? "\n" + describe(cluster.getZookeeper()) : "");
    }

    private static String state(Node node) {
        if (node.getDown()) {
            return "down since " + Times.text(node.getSince()) + (node.getDraining() ? ", drained" : "");
        }
        return !node.getConnected() ? "silent" : node.getDraining() ? "draining" : "up";
    }

    private static String describe(ZooKeeperState zooKeeper) {
        return "ZooKeeper: "
                + (zooKeeper.getConnected()
                        ? "connected"
                        : "NOT connected, so no other master can be elected and no node can join")
                + zooKeeper.getServersList().stream()
                        .map(server -> "; " + server.getAddress() + " " + server.getState())
                        .collect(Collectors.joining());
    }

    private static String mode(Cluster cluster) {
        return cluster.getMode().name().toLowerCase(Locale.ROOT);
    }

    @Command(description = "List the nodes, also those that are down, and ZooKeeper's servers.")
    static final class Nodes extends RemoteCommand {
        @Option(
                names = "--remove",
                paramLabel = "NODE",
                description = "Forget a node that is down and will not return.")
        private @Nullable String removed;

        @Override
        int run(PawlClient client) {
            Cluster cluster = removed == null
                    ? client.getCluster()
                    : client.removeNode(
                            RemoveNodeRequest.newBuilder().setNode(removed).build());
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

    @Command(description = "Place no more work on a node, and return when it is idle. It stays drained until --undo.")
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

    @Command(description = "List the work that waits for a node or a place, in the order of service.")
    static final class Queued extends RemoteCommand {
        @Override
        int run(PawlClient client) {
            WorkQueue queue = client.listQueue();
            Table table = new Table("RUN", "WORKFLOW", "TASK", "SINCE", "WAITS FOR");
            queue.getItemsList()
                    .forEach(item -> table.add(
                            item.getRunId(),
                            item.getWorkflow(),
                            item.getTask() + (item.getPartition() == 0 ? "" : " #" + item.getPartition()),
                            Times.text(item.getSince()),
                            item.getWaitingFor()));
            if (queue.getTotal() > queue.getItemsCount()) {
                output.note((queue.getTotal() - queue.getItemsCount()) + " more are not shown.");
            }
            return show(queue, () -> table.or("Nothing waits."));
        }
    }

    @Command(description = "List the pools with who holds their places, or set one's size.")
    static final class Pools extends RemoteCommand {
        @Parameters(index = "0", arity = "0..1", paramLabel = "NAME")
        private String name = "";

        @Parameters(
                index = "1",
                arity = "0..1",
                paramLabel = "SIZE",
                description = "Its places. With 0, its tasks wait.")
        private @Nullable Integer size;

        @Option(names = "--remove", description = "Remove the pool.")
        private boolean remove;

        @Override
        int run(PawlClient client) {
            ListPoolsResponse all = size == null && !remove
                    ? client.listPools()
                    : client.setPool(SetPoolRequest.newBuilder()
                            .setName(name)
                            .setSize(size == null ? 0 : size)
                            .setRemove(remove)
                            .build());
            Table table = new Table("POOL", "SIZE", "TAKEN", "WAITING", "HELD BY");
            all.getPoolsList().stream()
                    .filter(pool -> name.isEmpty() || remove || pool.getName().equals(name))
                    .forEach(pool -> table.add(
                            pool.getName(),
                            pool.getSize(),
                            pool.getTaken(),
                            pool.getWaiting(),
                            String.join(", ", pool.getHoldersList())));
            return show(
                    all,
                    () -> table.or((name.isEmpty() || remove ? "No pools" : "No such pool")
                            + "; pawl pool NAME SIZE makes one."));
        }
    }
}
