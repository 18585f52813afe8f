package dev.pawl.campaign;

import static dev.pawl.harness.TestCluster.await;

import dev.pawl.client.Patience;
import dev.pawl.client.PawlClient;
import dev.pawl.client.Profile;
import dev.pawl.harness.Command;
import dev.pawl.harness.Gluster;
import dev.pawl.harness.Network;
import dev.pawl.v1.Node;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import org.apache.zookeeper.client.FourLetterWordMain;

/**
 * An installation as pawl init makes it: three hosts in network namespaces, each with a node and a ZooKeeper server,
 * and storage on a small file system of its own, which they may reach through Gluster.
 * This process joins their network as a fourth host, so it must have
 * network and mount namespaces of its own.
 */
final class Site implements AutoCloseable {
    static final List<Integer> HOSTS = List.of(1, 2, 3);
    static final String HERE = Network.address(4);

    private final Path directory;
    private final Map<String, String> environment;
    private final Network network = new Network(HOSTS.size());
    private final Map<String, Command.Running> processes = new ConcurrentHashMap<>();
    private final Thread cleanUpAtExit = new Thread(this::destroy);
    private final PawlClient client;
    private Gluster gluster;

    /** How the hosts reach the disk. */
    enum FileSystem {
        LOCAL,
        GLUSTER,
        /** With its own defaults, which are not safe. */
        CACHING_GLUSTER
    }

    Site(Path directory, Map<String, String> environment, FileSystem storage) throws IOException {
        this.directory = directory;
        this.environment = environment;
        Runtime.getRuntime().addShutdownHook(cleanUpAtExit);
        shell("ip link set lo up");
        on(
                0,
                "ip link add port4 type veth peer name eth0 netns "
                        + ProcessHandle.current().pid() + " && ip link set port4 master hub up");
        shell("ip address add " + HERE + "/24 dev eth0 && ip link set eth0 up");
        shell("truncate -s 1G disk && mkfs.ext4 -q -m 0 disk && mkdir mount && mount -o loop disk mount");
        if (storage != FileSystem.LOCAL) {
            gluster = new Gluster(directory.resolve("gluster"), mount().resolve("brick"), HERE);
            if (storage == FileSystem.GLUSTER) {
                gluster.turnCachesOff();
            }
            gluster.mount(shared(), storage == FileSystem.GLUSTER);
            for (int host : HOSTS) {
                gluster.mount(shared(host), storage == FileSystem.GLUSTER);
            }
        }
        Command.pawl(
                        "init",
                        "--dir",
                        directory.resolve("setup"),
                        "--storage",
                        shared().resolve("storage"),
                        "--host",
                        HOSTS.stream().map(Network::address).collect(Collectors.joining(",")))
                .run()
                .succeeded();
        HOSTS.forEach(host -> start("zookeeper", host));
        client = newClient(0);
    }

    void startNodes() {
        HOSTS.forEach(host -> start("node", host));
        awaitWhole();
    }

    String log(String program, int host) {
        return Command.read(directory.resolve(program + host + ".log"));
    }

    /** As on that host, which has a mount of its own at the one path. */
    Command pawlOn(int host, String redirection, Object... arguments) {
        return network.on(
                host,
                "sh",
                "-c",
                "mount --bind \"$0\" \"$1\" && shift && exec \"$@\" " + redirection,
                shared(host),
                shared(),
                Command.PAWL,
                List.of(arguments),
                "--config",
                directory.resolve("setup/hosts/" + Network.address(host) + "/node.yaml"));
    }

    Path profileFile() {
        return directory.resolve("setup/client/profile.yaml");
    }

    private Path shared() {
        return gluster == null ? mount() : directory.resolve("shared");
    }

    private Path shared(int host) {
        return gluster == null ? mount() : directory.resolve("shared" + host);
    }

    Path mount() {
        return directory.resolve("mount");
    }

    /** A client that tries the hosts from this one on, as if a load balancer had sent it there. */
    PawlClient newClient(int first) {
        Profile profile = Profile.read(profileFile());
        List<String> addresses = new ArrayList<>(profile.addresses());
        Collections.rotate(addresses, -first);
        return new PawlClient(
                new Profile(addresses, profile.login(), profile.transport()),
                Patience.of(Duration.ofMinutes(3)),
                notice -> {});
    }

    PawlClient client() {
        return client;
    }

    int master() {
        String name = client.getCluster().getNodesList().stream()
                .filter(Node::getMaster)
                .findFirst()
                .orElseThrow()
                .getName();
        return HOSTS.stream()
                .filter(host -> Network.address(host).equals(name))
                .findFirst()
                .orElseThrow();
    }

    /** Waits until the ensemble is whole. */
    int zooKeeperLeader() {
        Callable<List<String>> modes = () -> {
            List<String> found = new ArrayList<>();
            for (int host : HOSTS) {
                found.add(FourLetterWordMain.send4LetterWord(Network.address(host), 2181, "srvr")
                        .replaceFirst("(?s).*Mode: (\\w+).*", "$1"));
            }
            return found;
        };
        return HOSTS.get(await("a leader with two followers")
                .ignoreExceptions()
                .until(modes, found -> found.contains("leader") && Collections.frequency(found, "follower") == 2)
                .indexOf("leader"));
    }

    void awaitWhole() {
        await("three nodes")
                .pollInterval(Duration.ofMillis(100))
                .until(() -> client.getCluster().getNodesList().stream()
                                .filter(Node::getConnected)
                                .count()
                        == HOSTS.size());
    }

    /** @param program node or zookeeper */
    void start(String program, int host) {
        Command command = pawlOn(host, ">>" + directory.resolve(program + host + ".log") + " 2>&1", program)
                .env("PAWL_ZOOKEEPER_DIR", directory.resolve("zookeeper" + host));
        environment.forEach(command::env);
        Command.Running previous = processes.put(program + host, command.start());
        if (previous != null) {
            previous.close();
        }
    }

    Process process(String program, int host) {
        return Objects.requireNonNull(processes.get(program + host)).process();
    }

    List<ProcessHandle> runners(int host) {
        return process("node", host)
                .descendants()
                .filter(child -> child.info().commandLine().orElse("").contains("-Dpawl.runner"))
                .toList();
    }

    /** Drops what the host receives or sends and the rule matches, until {@link #mend}. */
    void drop(int host, String table, String hook, String rule) {
        on(
                host,
                ("nft 'add table ip %1$s; add chain ip %1$s %2$s { type filter hook %2$s priority 0;"
                                + " }; add rule ip %1$s %2$s %3$s drop'")
                        .formatted(table, hook, rule));
    }

    void mend(int host, String table) {
        on(host, "nft delete table ip " + table);
    }

    /** Runs a script in the storage's own file system. Once that is unmounted it fails, and spares the machine's. */
    void onDisk(String script) {
        shell("cd mount && test $(stat -c %d .) != $(stat -c %d ..) && { " + script + "; }");
    }

    private void shell(String script) {
        Command.of("sh", "-c", script).in(directory).run().succeeded();
    }

    private void on(int host, String script) {
        network.on(host, "sh", "-c", script).run().succeeded();
    }

    @Override
    public void close() {
        Runtime.getRuntime().removeShutdownHook(cleanUpAtExit);
        client.close();
        destroy();
    }

    private void destroy() {
        Command.of("fsfreeze", "--unfreeze", mount()).run();
        network.close();
        processes.values().forEach(Command.Running::close);
        if (gluster != null) {
            gluster.close();
        }
        Command.of("umount", "--lazy", mount()).run();
    }
}
