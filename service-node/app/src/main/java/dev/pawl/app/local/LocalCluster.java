package dev.pawl.app.local;

import dev.pawl.access.Ports;
import dev.pawl.api.Refusal;
import dev.pawl.app.settings.Setting;
import dev.pawl.app.settings.Settings;
import dev.pawl.app.setup.Administrator;
import dev.pawl.app.setup.Secrets;
import dev.pawl.client.Address;
import dev.pawl.client.DomainsFile;
import dev.pawl.client.Login;
import dev.pawl.client.Patience;
import dev.pawl.client.PawlClient;
import dev.pawl.client.Profile;
import dev.pawl.client.Transport;
import dev.pawl.client.Unreachable;
import dev.pawl.storage.DurableFiles;
import dev.pawl.storage.Storage;
import dev.pawl.v1.Reason;
import java.io.IOException;
import java.net.Socket;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BooleanSupplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** A cluster of real processes on loopback ports, whose files are all in one directory. */
public final class LocalCluster {
    /** The cluster chooses these itself. */
    static final List<Setting<?>> OWN_SETTINGS = List.of(
            Setting.NODE_NAME,
            Setting.CLUSTER_ID,
            Setting.STORAGE_DIR,
            Setting.SECRET_FILE,
            Setting.BIND,
            Setting.ADVERTISE,
            Setting.GRPC_PORT,
            Setting.HTTP_PORT,
            Setting.TLS_CERTIFICATE,
            Setting.TLS_KEY,
            Setting.TLS_CA,
            Setting.ZOOKEEPER,
            Setting.ZOOKEEPER_ID,
            Setting.ZOOKEEPER_DIR);

    private static final Duration START_LIMIT = Duration.ofSeconds(120);
    private static final Duration STOP_LIMIT = Duration.ofSeconds(10);

    private final Path directory;
    private final Path launcher;
    private final Map<String, String> environment;

    /**
     * @param launcher {@code bin/pawl}
     * @param environment variables that its processes get, besides this one's
     */
    public LocalCluster(Path directory, Path launcher, Map<String, String> environment) throws IOException {
        // One spelling, whichever way the user names it: its processes are known by their command lines.
        this.directory = directory.toFile().getCanonicalFile().toPath();
        this.launcher = launcher;
        this.environment = environment;
    }

    public Path profileFile() {
        return directory.resolve("profile.yaml");
    }

    public Path domainsFile() {
        return directory.resolve("domains.infa");
    }

    public Path storageDirectory() {
        return directory.resolve("storage");
    }

    public LocalProcess zooKeeper() {
        return new LocalProcess(directory.resolve(LocalProcess.ZOOKEEPER));
    }

    /** Named node1, node2 and so on. */
    public List<LocalProcess> nodes() {
        return IntStream.iterate(1, number -> number + 1)
                .mapToObj(this::node)
                .takeWhile(node -> Files.exists(node.config()))
                .toList();
    }

    public List<LocalProcess> processes() {
        return Stream.concat(Stream.of(zooKeeper()), nodes().stream()).toList();
    }

    /** Refuses settings that are wrong, or that a local cluster must choose itself. */
    static void check(Map<String, String> options) {
        Settings.NONE.withOptions(options);
        for (Setting<?> own : OWN_SETTINGS) {
            if (options.containsKey(own.key())) {
                throw new Refusal(
                        Reason.BAD_REQUEST,
                        "a local cluster chooses " + own.key() + " itself; to set it, use pawl init");
            }
        }
    }

    /** Whoever locks it is the only one to start the cluster's processes. */
    FileChannel lockFile() throws IOException {
        return FileChannel.open(
                DurableFiles.createPrivateDirectory(directory).resolve("lock"),
                StandardOpenOption.CREATE,
                StandardOpenOption.WRITE);
    }

    /** Makes whatever files a cluster of at least this many nodes lacks, and adds the settings to every node's. */
    public void prepare(int count, Map<String, String> options) throws IOException {
        if (!Files.exists(zooKeeper().config())) {
            found();
        }
        Settings common = Files.exists(node(1).config())
                ? node(1).settings()
                : zooKeeper().settings().with(Setting.ZOOKEEPER_DIR, "");
        for (int number = 1; number <= Math.max(count, nodes().size()); number++) {
            LocalProcess node = node(number);
            Settings settings = Files.exists(node.config())
                    ? node.settings()
                    : common.with(Setting.NODE_NAME, node.name())
                            .with(Setting.GRPC_PORT, Ports.free())
                            .with(Setting.HTTP_PORT, Ports.free());
            DurableFiles.replace(node.config(), settings.withOptions(options).toYaml(node.directory()));
        }
        List<String> addresses = nodes().stream().map(LocalProcess::address).toList();
        Login login = Files.exists(profileFile())
                ? Profile.read(profileFile()).login()
                : Administrator.reset(Storage.open(storageDirectory()));
        new Profile(addresses, login, Transport.AUTOMATIC).write(profileFile());
        DomainsFile.write(domainsFile(), node(1).settings().get(Setting.DOMAIN), addresses, Transport.AUTOMATIC);
    }

    /** Starts those of the processes that are not running, and returns when they listen. */
    public void start(List<LocalProcess> wanted) throws IOException, InterruptedException {
        Map<LocalProcess, Process> started = new LinkedHashMap<>();
        for (LocalProcess process : wanted) {
            if (process.process().isEmpty()) {
                started.put(process, process.start(launcher, environment));
            }
        }
        for (Map.Entry<LocalProcess, Process> each : started.entrySet()) {
            LocalProcess process = each.getKey();
            if (!await(START_LIMIT, () -> !each.getValue().isAlive() || isListening(process))
                    || !each.getValue().isAlive()) {
                throw new IOException(
                        "%s did not start. %s ends:\n%s".formatted(process.name(), process.log(), process.logTail(10)));
            }
        }
    }

    /** Returns when there is a master, and each of the nodes works for it. */
    public void awaitJoined(List<LocalProcess> wanted) throws IOException, InterruptedException {
        List<String> absent = new ArrayList<>();
        try (PawlClient client = new PawlClient(Profile.read(profileFile()), Patience.of(START_LIMIT), notice -> {})) {
            boolean joined = await(START_LIMIT, () -> {
                absent.clear();
                wanted.forEach(node -> absent.add(node.name()));
                client.getCluster().getNodesList().stream()
                        .filter(node -> node.getConnected())
                        .forEach(node -> absent.remove(node.getName()));
                return absent.isEmpty()
                        || wanted.stream().anyMatch(node -> node.process().isEmpty());
            });
            for (LocalProcess node : wanted) {
                if (absent.contains(node.name()) && node.process().isEmpty()) {
                    throw new IOException(
                            "%s has ended. %s ends:\n%s".formatted(node.name(), node.log(), node.logTail(10)));
                }
            }
            if (!joined || !absent.isEmpty()) {
                throw new IOException(absent + " did not join the cluster; see the logs in " + directory);
            }
        } catch (Unreachable e) {
            throw new IOException(e.getMessage() + "; see the logs in " + directory, e);
        }
    }

    /** Ends the nodes and then ZooKeeper: first by asking, then by force. Interrupted runs go on at the next start. */
    public void stop() throws InterruptedException {
        for (List<LocalProcess> group : List.of(nodes(), List.of(zooKeeper()))) {
            BooleanSupplier ended =
                    () -> group.stream().allMatch(process -> process.process().isEmpty());
            group.forEach(process -> process.process().ifPresent(ProcessHandle::destroy));
            if (!await(STOP_LIMIT, ended)) {
                kill(group);
            }
        }
    }

    /** As {@code kill -9} does. Returns when the processes have ended, and their watchdogs and tasks too. */
    public void kill(List<LocalProcess> group) throws InterruptedException {
        List<ProcessHandle> processes =
                group.stream().flatMap(process -> process.process().stream()).toList();
        List<ProcessHandle> all = processes.stream()
                .flatMap(process -> Stream.concat(Stream.of(process), process.descendants()))
                .toList();
        processes.forEach(ProcessHandle::destroyForcibly);
        // A zombie is still alive to Java, but has no command.
        await(
                STOP_LIMIT,
                () -> all.stream()
                        .noneMatch(process ->
                                process.isAlive() && process.info().command().isPresent()));
    }

    private void found() throws IOException {
        DurableFiles.createPrivateDirectory(directory);
        Storage storage = Storage.exists(storageDirectory())
                ? Storage.open(storageDirectory())
                : Storage.create(storageDirectory(), Secrets.newClusterId());
        Secrets.write(directory.resolve("secret"), Secrets.newClusterSecret() + "\n");
        Settings settings = Settings.NONE
                .with(Setting.CLUSTER_ID, storage.clusterId())
                .with(Setting.STORAGE_DIR, storage.root())
                .with(Setting.SECRET_FILE, directory.resolve("secret"))
                .with(Setting.ZOOKEEPER, "127.0.0.1:" + Ports.free())
                .with(Setting.ZOOKEEPER_DIR, zooKeeper().directory().resolve("data"));
        DurableFiles.replace(zooKeeper().config(), settings.toYaml(zooKeeper().directory()));
    }

    private LocalProcess node(int number) {
        return new LocalProcess(directory.resolve("node" + number));
    }

    private static boolean isListening(LocalProcess process) {
        Address address = Address.parse(process.isZooKeeper() ? process.address() : process.httpAddress());
        try {
            new Socket(address.host(), address.port()).close();
            return true;
        } catch (IOException notYet) {
            return false;
        }
    }

    private static boolean await(Duration limit, BooleanSupplier condition) throws InterruptedException {
        long deadline = System.nanoTime() + limit.toNanos();
        while (!condition.getAsBoolean()) {
            if (System.nanoTime() - deadline > 0) {
                return false;
            }
            Thread.sleep(50);
        }
        return true;
    }
}
