package dev.pawl.benchmark;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pawl.harness.Command;
import dev.pawl.harness.DatabaseServer;
import dev.pawl.harness.Postgres;
import dev.pawl.harness.Relay;
import dev.pawl.harness.TestCluster;
import dev.pawl.harness.TestDatabase;
import dev.pawl.v1.Run;
import dev.pawl.v1.Status;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * A node and a PostgreSQL on default settings, with one folder to time workflows in. The system property {@code delay}
 * adds so many milliseconds to each of the node's syncs and to each round trip to the database.
 */
final class Bench implements AutoCloseable {
    static final Step NOTHING = () -> {};
    private static final Duration DELAY = Duration.ofMillis(Long.getLong("delay", 0));

    final Postgres server =
            Postgres.start("wal_level=replica", "autovacuum=off", "max_wal_size=4GB", "max_connections=100");
    final TestCluster cluster = new TestCluster();
    final TestDatabase postgres = server.newDatabase();
    final Path directory;
    private final Map<String, String> connections = new TreeMap<>();
    private final int port;

    interface Step {
        void run() throws Exception;
    }

    Bench() throws IOException {
        if (!DELAY.isZero()) {
            cluster.tampering().withSlowSyncs(DELAY);
        }
        cluster.set("ready-runner", true).start(1);
        directory = cluster.workDirectory("bench");
        port = reach(server);
        connections.put("pg", postgres.yaml().replace(":" + server.port() + "/", ":" + port + "/"));
    }

    /** Makes a database of another server known to the workflows. */
    TestDatabase connect(String name, DatabaseServer other) throws IOException {
        TestDatabase database = other.newDatabase();
        connections.put(name, database.yaml().replace(":" + other.port() + "/", ":" + reach(other) + "/"));
        return database;
    }

    TestDatabase connectSqlite(String name) {
        TestDatabase database = TestDatabase.sqlite(directory.resolve(name + ".db"));
        connections.put(name, database.yaml());
        return database;
    }

    void deploySession(String session) {
        deploy(Map.of("w.yaml", workflow(session)));
    }

    /** @param files with a workflow named w */
    void deploy(Map<String, String> files) {
        Map<String, String> all = new HashMap<>(files);
        all.put("connections.yaml", connections());
        cluster.deploy("bench", all);
    }

    /** From the request to the result, on the running node. */
    void run() {
        Run run = cluster.client().await(cluster.startRun("bench/w"));
        assertThat(run.getStatus()).as(run.getError()).isEqualTo(Status.SUCCEEDED);
    }

    /** As a whole process. */
    void pawlRun(String session) throws IOException {
        Files.writeString(directory.resolve("connections.yaml"), connections());
        Command.pawl("run", Files.writeString(directory.resolve("w.yaml"), workflow(session)))
                .run()
                .succeeded();
    }

    Command psql(Object... arguments) {
        return server.psql(postgres, "-p", port, List.of(arguments)).in(directory);
    }

    String postgresUrl() {
        return postgres.url().replace(":" + server.port() + "/", ":" + port + "/");
    }

    /** Prints each time, and gives their median in seconds. The result of each round is checked. */
    double time(String name, int rounds, Step before, Step timed, Step check) throws Exception {
        List<Double> seconds = new ArrayList<>();
        String busy = "";
        for (int round = 0; round < rounds; round++) {
            before.run();
            ProcessorTime spent = ProcessorTime.of(node());
            long start = System.nanoTime();
            timed.run();
            seconds.add(Math.round((System.nanoTime() - start) / 1e6) / 1e3);
            busy = ProcessorTime.of(node()).since(spent);
            check.run();
        }
        double median = seconds.stream().sorted().toList().get(rounds / 2);
        System.out.printf("%-64s %7.3f  %s%n    the last: %s%n", name, median, seconds, busy);
        return median;
    }

    /** The most that the node and each of its present children have held, added up, in GiB. */
    double peakMemory() throws IOException {
        long kibibytes = 0;
        for (ProcessHandle each :
                Stream.concat(Stream.of(node()), node().descendants()).toList()) {
            for (String line : Files.readAllLines(Path.of("/proc/" + each.pid() + "/status"))) {
                kibibytes += line.startsWith("VmHWM") ? Long.parseLong(line.replaceAll("\\D", "")) : 0;
            }
        }
        return kibibytes / (double) (1 << 20);
    }

    /** Waits until the node has done what it does after its start, as one would have before a night's first work. */
    void settle() throws IOException, InterruptedException {
        for (double before = -1; ProcessorTime.of(node()).node() - before > 0.05; Thread.sleep(500)) {
            before = ProcessorTime.of(node()).node();
        }
    }

    /** Equal for tables or queries with the same rows. */
    String hash(String table) {
        return postgres.value("SELECT count(*), sum(hash_record(t)) FROM " + table + " t");
    }

    /** Runs statements in a DuckDB of their own, where {@code %1$s} is the work directory. */
    void duckDb(String sql) throws SQLException {
        LineItems.duckDb(sql.replace("%1$s", directory.toString()));
    }

    @Override
    public void close() {
        try (server) {
            cluster.close();
        }
    }

    private static int reach(DatabaseServer server) throws IOException {
        return DELAY.isZero()
                ? server.port()
                : new Relay(server.port()).delaying(DELAY).port();
    }

    private ProcessHandle node() {
        return ProcessHandle.of(cluster.pid(cluster.nodes().get(0))).orElseThrow();
    }

    private String connections() {
        return connections.entrySet().stream()
                .map(each -> "  " + each.getKey() + ": " + each.getValue() + "\n")
                .collect(Collectors.joining("", "connections:\n", ""));
    }

    private static String workflow(String session) {
        return "workflow: w\ntasks:\n  s: {session: {" + session + "}}\n";
    }
}
