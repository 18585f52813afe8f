package dev.pawl.deploy;

import static dev.pawl.harness.TestCluster.await;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import dev.pawl.faults.CrashPoints;
import dev.pawl.faults.Tampering;
import dev.pawl.harness.Command;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.LongStream;
import org.testcontainers.containers.BindMode;
import org.testcontainers.containers.Container.ExecResult;
import org.testcontainers.containers.GenericContainer;
import org.testcontainers.containers.Network;
import org.testcontainers.images.builder.ImageFromDockerfile;

/** The story of {@link ContainerTest}. Its arguments are the unpacked distribution, a base image and a directory. */
final class ContainerFailover {
    private static final long ROWS = 300_000;
    private static final String MID_LOAD = "load.before-commit";
    private static final List<String> NODES = List.of("node1", "node2", "node3");

    private final Map<String, GenericContainer<?>> containers = new LinkedHashMap<>();
    private final Network network = Network.newNetwork();
    private final String image;
    private final Path shared;
    private final String agent;

    private ContainerFailover(String image, Path shared) {
        this.image = image;
        this.shared = shared;
        this.agent = new Tampering()
                .withCrashPoints(Path.of("/shared/crash-points"))
                .options(shared)
                .get(0)
                .replace(shared.toString(), "/shared");
    }

    public static void main(String[] arguments) throws Exception {
        String image = new ImageFromDockerfile("pawl-test", false)
                .withFileFromPath(".", Path.of(arguments[0]))
                .withDockerfilePath("deploy/Dockerfile")
                .withBuildArg("BASE", arguments[1])
                .get();
        ContainerFailover story = new ContainerFailover(image, Path.of(arguments[2]));
        try {
            story.tell();
        } finally {
            story.containers.forEach(
                    (name, container) -> System.err.println("--- " + name + "\n" + container.getLogs()));
        }
        System.exit(0);
    }

    private void tell() throws Exception {
        CrashPoints crashPoints = new CrashPoints(shared.resolve("crash-points"));
        crashPoints.arm(MID_LOAD, 3, CrashPoints.Action.PAUSE);
        writeFolder();
        Command.pawl(
                        "init",
                        "--dir",
                        shared.resolve("setup"),
                        "--storage",
                        shared.resolve("storage"),
                        "--host",
                        String.join(",", NODES),
                        "--zookeeper",
                        "zookeeper:2181")
                .run()
                .succeeded();
        Command.of("chown", "-R", "7450:7450", shared).run().succeeded();
        start("zookeeper", "node1", "zookeeper");
        NODES.forEach(node -> start(node, node, "node"));
        await("three nodes").ignoreExceptions().until(() -> nodes().size() == 3);

        String master = nodes().stream()
                .filter(node -> node.get("master").getAsBoolean())
                .findFirst()
                .orElseThrow()
                .get("name")
                .getAsString();
        pawl("deploy", "/shared/sales");
        // Only the master is left to take the load, so that its death interrupts it.
        List<String> others =
                NODES.stream().filter(node -> !node.equals(master)).toList();
        for (String other : others) {
            pawl("drain", other);
        }
        pawl("start", "sales/wf_load");
        await("two commits").until(() -> crashPoints.reachedBy(MID_LOAD).isPresent());
        for (String other : others) {
            pawl("drain", other, "--undo");
        }
        containers
                .get(master)
                .getDockerClient()
                .killContainerCmd(containers.get(master).getContainerId())
                .exec();
        assertThat(loaded().get(0)).as("rows at the kill").isBetween(1L, ROWS - 1);

        JsonObject task = pawl("wait", "1").getAsJsonArray("tasks").get(0).getAsJsonObject();
        assertThat(task.getAsJsonArray("attempts").asList())
                .extracting(attempt ->
                        attempt.getAsJsonObject().get("node").getAsString().equals(master))
                .containsExactly(true, false);
        assertThat(loaded()).containsExactly(ROWS, ROWS, ROWS * (ROWS + 1) / 2);
        System.out.println("The load is exact");
    }

    private void writeFolder() throws IOException, SQLException {
        Path folder = Files.createDirectory(shared.resolve("sales"));
        Files.write(
                folder.resolve("orders.csv"),
                LongStream.rangeClosed(0, ROWS)
                        .mapToObj(id -> id == 0 ? "id" : Long.toString(id))
                        .toList());
        Files.writeString(folder.resolve("connections.yaml"), "connections: {shop: {url: \"jdbc:sqlite:shop.db\"}}\n");
        Files.writeString(folder.resolve("wf_load.yaml"), """
                workflow: wf_load
                tasks:
                  s_orders:
                    session:
                      sources: {orders: {file: orders.csv, columns: {id: bigint}}}
                      targets: [{connection: shop, table: orders, sql: SELECT * FROM orders ORDER BY random()}]
                      commit-interval: 50000
                """);
        try (Connection database = database()) {
            database.createStatement().execute("CREATE TABLE orders (id BIGINT)");
        }
    }

    private void start(String name, String host, String command) {
        GenericContainer<?> container = new GenericContainer<>(image)
                .withNetwork(network)
                .withNetworkAliases(name)
                .withFileSystemBind(shared.toString(), "/shared", BindMode.READ_WRITE)
                .withFileSystemBind(shared.resolve("setup/hosts/" + host).toString(), "/etc/pawl", BindMode.READ_ONLY)
                .withEnv("PAWL_STORAGE_DIR", "/shared/storage")
                .withEnv("PAWL_ZOOKEEPER_DIR", "/var/lib/pawl/zookeeper")
                .withEnv("PAWL_RUNNER_OPTIONS", agent)
                // A runner that practises would reach the crash point in place of the load.
                .withEnv("PAWL_READY_RUNNER", "false")
                .withCommand(command);
        containers.put(name, container);
        container.start();
    }

    private List<JsonObject> nodes() throws IOException, InterruptedException {
        return pawl("nodes").getAsJsonArray("nodes").asList().stream()
                .map(JsonElement::getAsJsonObject)
                .toList();
    }

    private JsonObject pawl(String... arguments) throws IOException, InterruptedException {
        List<String> words = new ArrayList<>(List.of("pawl"));
        words.addAll(List.of(arguments));
        words.addAll(List.of("--json", "--profile", "/shared/setup/client/profile.yaml"));
        ExecResult result = containers.get("zookeeper").execInContainer(words.toArray(String[]::new));
        assertThat(result.getExitCode()).as("%s: %s", words, result).isZero();
        return JsonParser.parseString(result.getStdout()).getAsJsonObject();
    }

    private List<Long> loaded() throws SQLException {
        try (Connection database = database();
                ResultSet row = database.createStatement()
                        .executeQuery("SELECT count(*), count(DISTINCT id), sum(id) FROM orders")) {
            row.next();
            return List.of(row.getLong(1), row.getLong(2), row.getLong(3));
        }
    }

    private Connection database() throws SQLException {
        return DriverManager.getConnection("jdbc:sqlite:" + shared.resolve("sales/shop.db") + "?busy_timeout=30000");
    }
}
