package dev.pawl.app.local;

import com.google.gson.GsonBuilder;
import com.google.gson.JsonArray;
import com.google.gson.JsonObject;
import dev.pawl.api.Refusal;
import dev.pawl.app.settings.Installation;
import dev.pawl.v1.Reason;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
        name = "cluster",
        header = "Starts or ends a cluster of real processes on this machine.",
        subcommands = {ClusterCommand.Up.class, ClusterCommand.Down.class})
public final class ClusterCommand {
    private static final int DEFAULT_NODES = 3;
    private static final int MAX_NODES = 32;

    @Command(
            name = "up",
            header = "Starts ZooKeeper and some nodes on free loopback ports.",
            description = "Run again, it restarts what has died, on the same ports. It writes DIR/profile.yaml for"
                    + " pawl, and DIR/domains.infa for pmcmd.")
    static final class Up implements Callable<Integer> {
        @Option(
                names = "--dir",
                required = true,
                paramLabel = "DIR",
                description = "Holds the cluster's settings, storage and logs.")
        private Path directory = Path.of("");

        @Option(names = "--nodes", paramLabel = "N", description = "3 for a new cluster. A higher number adds nodes.")
        private @Nullable Integer count;

        @Option(
                names = "--set",
                paramLabel = "KEY=VALUE",
                description = "A setting for every node; it counts from the node's next start.")
        private Map<String, String> options = new LinkedHashMap<>();

        @Option(names = "--json", description = "Print one JSON value.")
        private boolean json;

        @Override
        public Integer call() throws IOException, InterruptedException {
            if (count != null && (count < 1 || count > MAX_NODES)) {
                throw new Refusal(Reason.BAD_REQUEST, "--nodes must be from 1 to " + MAX_NODES);
            }
            LocalCluster cluster = new LocalCluster(directory, Installation.launcher(), Map.of());
            LocalCluster.check(options);
            try (FileChannel lock = cluster.lockFile()) {
                lock.lock();
                List<LocalProcess> running = cluster.processes().stream()
                        .filter(process -> process.process().isPresent())
                        .toList();
                cluster.prepare(count != null ? count : cluster.nodes().isEmpty() ? DEFAULT_NODES : 0, options);
                try {
                    cluster.start(cluster.processes());
                    cluster.awaitJoined(cluster.nodes());
                } catch (IOException e) {
                    cluster.kill(cluster.processes().stream()
                            .filter(process -> !running.contains(process))
                            .toList());
                    throw e;
                }
                if (!options.isEmpty() && running.stream().anyMatch(process -> !process.isZooKeeper())) {
                    System.err.println("Nodes that were running keep their old settings until they start again.");
                }
            }
            System.out.println(
                    json ? new GsonBuilder().setPrettyPrinting().create().toJson(asJson(cluster)) : asText(cluster));
            return 0;
        }

        private static JsonObject asJson(LocalCluster cluster) {
            JsonArray nodes = new JsonArray();
            for (LocalProcess node : cluster.nodes()) {
                JsonObject entry = new JsonObject();
                entry.addProperty("name", node.name());
                entry.addProperty("pid", pid(node));
                entry.addProperty("address", node.address());
                entry.addProperty("httpAddress", node.httpAddress());
                entry.addProperty("log", node.log().toString());
                nodes.add(entry);
            }
            JsonObject all = new JsonObject();
            all.addProperty("profile", cluster.profileFile().toString());
            all.addProperty("domainsFile", cluster.domainsFile().toString());
            all.addProperty("zookeeperPid", pid(cluster.zooKeeper()));
            all.add("nodes", nodes);
            return all;
        }

        private static String asText(LocalCluster cluster) {
            StringBuilder text = new StringBuilder();
            for (LocalProcess process : cluster.processes()) {
                String monitor = process.isZooKeeper() ? "" : "  http://" + process.httpAddress() + "/";
                text.append(
                        "%-10s pid %-8d %s%s%n".formatted(process.name(), pid(process), process.address(), monitor));
            }
            return text
                    + "\nThe monitor's user and password are in the profile. To use the"
                    + " cluster:\n  export PAWL_PROFILE='"
                    + cluster.profileFile() + "'";
        }

        private static long pid(LocalProcess process) {
            return process.process().map(ProcessHandle::pid).orElse(0L);
        }
    }

    @Command(
            name = "down",
            header = "Ends the cluster's processes.",
            description = "Its files stay, and runs that were interrupted go on after the next cluster up.")
    static final class Down implements Callable<Integer> {
        @Option(names = "--dir", required = true, paramLabel = "DIR", description = "As given to cluster up.")
        private Path directory = Path.of("");

        @Option(names = "--json", description = "Print one JSON value.")
        private boolean json;

        @Override
        public Integer call() throws IOException, InterruptedException {
            LocalCluster cluster = new LocalCluster(directory, Installation.launcher(), Map.of());
            if (!Files.exists(cluster.zooKeeper().config())) {
                throw new Refusal(
                        Reason.NOT_FOUND, directory + " holds no local cluster; give the --dir of pawl cluster up");
            }
            long running = cluster.processes().stream()
                    .filter(process -> process.process().isPresent())
                    .count();
            cluster.stop();
            System.out.println(json ? "{\"stopped\": " + running + "}" : "Stopped " + running + " processes.");
            return 0;
        }
    }
}
