package dev.pawl.app.local;

import dev.pawl.api.Refusal;
import dev.pawl.api.Statuses;
import dev.pawl.app.settings.Installation;
import dev.pawl.client.PawlClient;
import dev.pawl.client.Profile;
import dev.pawl.storage.DurableFiles;
import dev.pawl.v1.Attempt;
import dev.pawl.v1.DeployRequest;
import dev.pawl.v1.DrainNodeRequest;
import dev.pawl.v1.Node;
import dev.pawl.v1.Reason;
import dev.pawl.v1.Run;
import dev.pawl.v1.StartRunRequest;
import dev.pawl.v1.Status;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
        name = "demo",
        header = "Shows a load surviving the death of the master.",
        description = "It starts three nodes, loads generated rows into SQLite, kills the master with kill -9"
                + " in the middle, and compares the table with the input. It leaves nothing behind.")
public final class DemoCommand implements Callable<Integer> {
    private static final String FOLDER = "demo";

    @Option(names = "--rows", paramLabel = "N", description = "How many rows to load; ${DEFAULT-VALUE} by default.")
    private int rows = 2_000_000;

    private final long startNanos = System.nanoTime();

    @Override
    public Integer call() throws IOException, InterruptedException, SQLException {
        if (rows < 1_000_000 || rows > 100_000_000) {
            throw new Refusal(
                    Reason.BAD_REQUEST, "--rows must be from 1000000, which leaves time for the kill, to 100000000");
        }
        Path directory = Files.createTempDirectory("pawl-demo-");
        // What a killed process leaves in its temporary directory goes with the rest.
        LocalCluster cluster =
                new LocalCluster(directory, Installation.launcher(), Map.of("TMPDIR", directory.toString()));
        Runtime.getRuntime().addShutdownHook(new Thread(() -> cleanUp(cluster, directory)));

        say("Starting ZooKeeper and three nodes");
        cluster.prepare(3, Map.of());
        cluster.start(cluster.processes());
        DemoData data = new DemoData(directory.resolve(FOLDER), rows);
        DemoData.Tally input = data.generate();
        say("Generated orders.csv: %s", input);
        cluster.awaitJoined(cluster.nodes());

        try (PawlClient client = new PawlClient(Profile.read(cluster.profileFile()))) {
            String master = master(client);
            long runId = startOn(master, client, data);
            say("%s is the master, and is loading them into SQLite in random order", master);
            while (data.committed() < rows / 4
                    && !Statuses.hasEnded(client.getRun(runId).getStatus())) {
                Thread.sleep(20);
            }
            kill(cluster, master, client, data);
            return judge(client.await(runId), input, data.loaded());
        }
    }

    /** Draining the others for a moment puts the load on the master, so that one kill costs both. */
    private static long startOn(String master, PawlClient client, DemoData data) {
        client.deploy(DeployRequest.newBuilder()
                .setFolder(FOLDER)
                .setWorkDir(data.directory().toString())
                .putAllFiles(data.definitions())
                .build());
        List<String> others = client.getCluster().getNodesList().stream()
                .filter(Node::getConnected)
                .map(Node::getName)
                .filter(name -> !name.equals(master))
                .toList();
        others.forEach(node ->
                client.drainNode(DrainNodeRequest.newBuilder().setNode(node).build()));
        Run run = client.startRun(StartRunRequest.newBuilder()
                .setWorkflow(FOLDER + "/" + DemoData.WORKFLOW)
                .build());
        others.forEach(node -> client.drainNode(
                DrainNodeRequest.newBuilder().setNode(node).setUndo(true).build()));
        return run.getId();
    }

    private void kill(LocalCluster cluster, String master, PawlClient client, DemoData data)
            throws SQLException, InterruptedException {
        LocalProcess victim = cluster.nodes().stream()
                .filter(node -> node.name().equals(master))
                .findFirst()
                .orElseThrow();
        say(
                "%,d rows are committed. kill -9 %d (%s)",
                data.committed(), victim.process().orElseThrow().pid(), master);
        long killed = System.nanoTime();
        cluster.kill(List.of(victim));
        say("%s is the master, %.1f s later", master(client), (System.nanoTime() - killed) / 1e9);
    }

    private int judge(Run run, DemoData.Tally input, DemoData.Tally table) {
        List<Attempt> attempts = run.getTasks(0).getAttemptsList();
        attempts.forEach(
                attempt -> say("Attempt %d, on %s: %s", attempt.getNumber(), attempt.getNode(), attempt.getStatus()));
        System.out.printf("%n  input:  %s%n  table:  %s%n%n", input, table);
        if (run.getStatus() != Status.SUCCEEDED || !input.matches(table)) {
            System.out.println("The demo failed: the run is " + run.getStatus() + ". " + run.getError());
            return 1;
        }
        if (attempts.size() < 2) {
            System.out.println("The load ended before the kill, so this shows nothing. Try a higher --rows.");
            return 1;
        }
        System.out.println("Every row was loaded exactly once.");
        return 0;
    }

    private static String master(PawlClient client) {
        while (true) {
            for (Node node : client.getCluster().getNodesList()) {
                if (node.getMaster()) {
                    return node.getName();
                }
            }
        }
    }

    private static void cleanUp(LocalCluster cluster, Path directory) {
        try {
            cluster.kill(cluster.processes());
            DurableFiles.deleteTree(directory);
        } catch (IOException | InterruptedException e) {
            System.err.println("pawl: " + directory + " is left behind: " + e);
        }
    }

    private void say(String format, Object... values) {
        System.out.printf(
                Locale.ROOT,
                "%5.1f s  %s%n",
                (System.nanoTime() - startNanos) / 1e9,
                String.format(Locale.ROOT, format, values));
    }
}
