package dev.pawl.deploy;

import static dev.pawl.harness.TestCluster.await;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import dev.pawl.client.Profile;
import dev.pawl.harness.Command;
import dev.pawl.harness.Network;
import dev.pawl.harness.Programs;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The installation of docs/install.md: pawl init, TLS, a ZooKeeper on each host, and keepalived's floating address. */
@Tag("long")
class ThreeHostsTest {
    private static final List<Integer> HOSTS = List.of(1, 2, 3);
    private static final int SCHEDULER = 4;
    private static final String FLOATING = Network.address(10);

    @TempDir
    Path directory;

    private final List<Command.Running> processes = new ArrayList<>();
    private final Map<Integer, Command.Running> nodes = new HashMap<>();
    private Network network;

    @AfterEach
    void stop() {
        for (Command.Running process : processes) {
            System.out.println("--- " + process.command() + "\n" + process.out() + process.err());
            process.close();
        }
        if (network != null) {
            network.close();
        }
    }

    @Test
    void pmcmdWaitsOnTheFloatingAddressThroughTheDeathOfItsHolderAndThenOfTheMaster() throws Exception {
        Path keepalived = Programs.need("keepalived");
        Programs.need("curl");
        network = new Network(4);
        install(keepalived);
        Gate gate = new Gate(Files.createDirectory(directory.resolve("sales")));
        Files.writeString(gate.workDirectory().resolve("wf_gate.yaml"), Gate.WORKFLOW);
        int holder = awaitHolder(0);
        await("three nodes").until(() -> pawl("nodes").getAsJsonArray("nodes").size() == 3);
        pawl("deploy", gate.workDirectory());
        String checkUp = network.on(1, Command.PAWL, "doctor", "--config", settings(1), "--profile", profile())
                .run()
                .succeeded()
                .out();
        assertThat(checkUp).contains("leader", "follower", "certificate", "all 3 nodes");

        Command.Running pmcmd =
                start(network.on(SCHEDULER, Command.PMCMD, Command.startAndWait("admin", "sales", "wf_gate"))
                        .env("INFA_DOMAINS_FILE", directory.resolve("setup/client/domains.infa"))
                        .env("SECRET", Profile.read(profile()).login().secret())
                        .within(Duration.ofMinutes(3)));
        gate.awaitArrival();
        await("the gate").until(() -> pawl("status", 1).toString().contains("SUCCEEDED"));
        nodes.get(holder).process().destroyForcibly();
        awaitHolder(holder);
        int master = master();
        nodes.get(master).process().destroyForcibly();
        await("another master").until(() -> master() != master);
        assertThat(pmcmd.process().isAlive()).as("pmcmd still waits").isTrue();

        gate.open();
        pmcmd.await().succeeded();
        assertThat(gate.steps()).isEqualTo(Gate.EACH_STEP_ONCE);
        assertThat(pawl("runs").getAsJsonArray("runs")).hasSize(1);
    }

    private void install(Path keepalived) throws IOException {
        String hosts = HOSTS.stream().map(Network::address).collect(Collectors.joining(","));
        Command.pawl(
                        "init",
                        "--dir",
                        directory.resolve("setup"),
                        "--storage",
                        directory.resolve("storage"),
                        "--host",
                        hosts,
                        "--address",
                        FLOATING)
                .run()
                .succeeded();
        Path configuration = Files.writeString(
                directory.resolve("keepalived.conf"),
                Files.readString(Command.CHECKOUT.resolve("deploy/keepalived.conf"))
                        .replace("script_user pawl", "script_user root")
                        .replace("/etc/pawl", directory.resolve("setup/client").toString()));
        for (int host : HOSTS) {
            Path own = Files.createDirectory(directory.resolve("host" + host));
            start(network.on(host, Command.PAWL, "zookeeper", "--config", settings(host))
                    .env("PAWL_ZOOKEEPER_DIR", own));
            nodes.put(host, start(network.on(host, Command.PAWL, "node", "--config", settings(host))));
            start(network.on(
                    host,
                    keepalived,
                    "--dont-fork",
                    "--log-console",
                    "--no-syslog",
                    "--vrrp",
                    "--use-file",
                    configuration,
                    "--pid",
                    own.resolve("keepalived.pid"),
                    "--vrrp_pid",
                    own.resolve("vrrp.pid")));
        }
    }

    private int awaitHolder(int former) {
        return await("the floating address")
                .pollInterval(Duration.ofMillis(250))
                .until(
                        () -> HOSTS.stream()
                                .filter(host -> network.holds(host, FLOATING))
                                .toList(),
                        holders -> holders.size() == 1 && !holders.contains(former))
                .get(0);
    }

    private int master() {
        String name = pawl("nodes").getAsJsonArray("nodes").asList().stream()
                .map(JsonElement::getAsJsonObject)
                .filter(node -> node.get("master").getAsBoolean())
                .findFirst()
                .orElseThrow()
                .get("name")
                .getAsString();
        return Integer.parseInt(name.substring(name.lastIndexOf('.') + 1));
    }

    private JsonObject pawl(Object... arguments) {
        Command command = network.on(SCHEDULER, Command.PAWL, List.of(arguments), "--json")
                .env("PAWL_PROFILE", profile());
        return await("an answer to " + List.of(arguments))
                .until(command::run, outcome -> outcome.exitCode() != 3)
                .succeeded()
                .json();
    }

    private Command.Running start(Command command) {
        processes.add(command.start());
        return processes.get(processes.size() - 1);
    }

    private Path settings(int host) {
        return directory.resolve("setup/hosts/" + Network.address(host) + "/node.yaml");
    }

    private Path profile() {
        return directory.resolve("setup/client/profile.yaml");
    }
}
