package dev.pawl.benchmark;

import static dev.pawl.harness.TestCluster.await;
import static org.assertj.core.api.Assertions.assertThat;

import dev.pawl.harness.Command;
import dev.pawl.harness.Network;
import dev.pawl.harness.Postgres;
import dev.pawl.harness.Programs;
import dev.pawl.storage.DurableFiles;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;

/** A peer, in a process of its own: see integration-tests/peers/orchestration. */
final class PeerOrchestrator implements Orchestrator {
    private static final Path PROJECT = Command.CHECKOUT.resolve("integration-tests/peers/orchestration");
    private static final String RESTATE = "@restatedev/restate-server@1.7.12";
    private static final String INGRESS = "http://127.0.0.1:8080";
    private static final String ADMIN = "http://127.0.0.1:9070";

    private final Process process;
    private final Runnable stopServer;

    private PeerOrchestrator(List<String> prefix, Runnable stopServer, String... arguments) throws IOException {
        this.stopServer = stopServer;
        List<String> command = new ArrayList<>(List.of(
                "java",
                "-Djdk.lang.Process.launchMechanism=VFORK",
                "-Dlog4j2.level=ERROR",
                "-cp",
                PROJECT.resolve("target/classes") + ":" + Files.readString(PROJECT.resolve("target/class-path")),
                "dev.pawl.peers.Peer"));
        command.addAll(0, prefix);
        command.addAll(List.of(arguments));
        process = new ProcessBuilder(command)
                .redirectError(
                        PROJECT.resolve("target/" + arguments[0] + ".log").toFile())
                .start();
    }

    static void build() {
        Command.of(
                        "mvn",
                        "-B",
                        "-q",
                        "compile",
                        "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:build-classpath",
                        "-Dmdep.outputFile=target/class-path")
                .in(PROJECT)
                .run()
                .succeeded();
        Command.of(Programs.need("npm"), "install", "--ignore-scripts", "--prefix", PROJECT.resolve("target"), RESTATE)
                .run()
                .succeeded();
    }

    static Orchestrator bareSpawns() throws IOException {
        return new PeerOrchestrator(List.of(), () -> {}, "spawns");
    }

    static Orchestrator dbos() throws IOException {
        Postgres postgres = Postgres.start();
        return new PeerOrchestrator(
                List.of(), postgres::close, "dbos", postgres.newDatabase().url(), Postgres.USER, Postgres.PASSWORD);
    }

    static Orchestrator restate() throws IOException {
        Path program;
        try (Stream<Path> files = Files.walk(PROJECT.resolve("target/node_modules"))) {
            program = files.filter(file -> file.endsWith("bin/restate-server"))
                    .findFirst()
                    .orElseThrow();
        }
        Path data = PROJECT.resolve("target/restate-data");
        DurableFiles.deleteTree(data);
        // It looks for updates even with telemetry off, so it gets a network of its own.
        Network network = new Network(1);
        Command.Running server = network.on(
                        1,
                        program,
                        "--base-dir",
                        data,
                        "--listen-mode",
                        "tcp",
                        "--bind-ip",
                        "127.0.0.1",
                        "--advertised-host",
                        "127.0.0.1",
                        "--log-filter",
                        "warn")
                .env("RESTATE_DISABLE_TELEMETRY", true)
                .start();
        await("Restate")
                .until(() -> Stream.of(ADMIN + "/deployments", INGRESS + "/restate/health")
                        .allMatch(url -> network.on(1, "curl", "-sf", url).run().exitCode() == 0));
        Runnable stop = () -> {
            server.close();
            network.close();
        };
        return new PeerOrchestrator(
                List.of("nsenter", "--net=/proc/" + server.process().pid() + "/ns/net"),
                stop,
                "restate",
                INGRESS,
                ADMIN);
    }

    @Override
    public double run(Workload workload) throws IOException {
        process.outputWriter()
                .append(workload.name().toLowerCase(Locale.ROOT) + " " + workload.size + "\n")
                .flush();
        String[] answer = process.inputReader()
                .lines()
                .filter(line -> line.startsWith("result "))
                .findFirst()
                .orElseThrow(() -> new IOException("the peer has ended; see the logs in " + PROJECT.resolve("target")))
                .split(" ");
        assertThat(Integer.parseInt(answer[2])).isEqualTo(workload.tasks);
        return Double.parseDouble(answer[1]);
    }

    @Override
    public void close() {
        process.destroyForcibly();
        stopServer.run();
    }
}
