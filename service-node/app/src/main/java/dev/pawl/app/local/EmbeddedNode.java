package dev.pawl.app.local;

import dev.pawl.access.Ports;
import dev.pawl.api.Refusal;
import dev.pawl.app.node.Logging;
import dev.pawl.app.node.RunningNode;
import dev.pawl.app.settings.NodeSettings;
import dev.pawl.app.settings.Setting;
import dev.pawl.app.settings.Settings;
import dev.pawl.app.setup.Administrator;
import dev.pawl.app.setup.Secrets;
import dev.pawl.client.Patience;
import dev.pawl.client.PawlClient;
import dev.pawl.client.Profile;
import dev.pawl.client.Transport;
import dev.pawl.gateway.Gateway;
import dev.pawl.storage.DurableFiles;
import dev.pawl.storage.Retention;
import dev.pawl.storage.Storage;
import dev.pawl.v1.Cluster;
import dev.pawl.v1.Mode;
import dev.pawl.v1.Reason;
import dev.pawl.v1.SetModeRequest;
import dev.pawl.v1.Status;
import io.micrometer.core.instrument.composite.CompositeMeterRegistry;
import java.io.FileOutputStream;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;

/**
 * The cluster of one {@code pawl run}: a node and a ZooKeeper inside this process, with their state in a directory.
 * It starts in safe mode, so that a run that was killed with its process waits until the user says what to do.
 */
final class EmbeddedNode implements AutoCloseable {
    private static final Duration FOLLOW_UP_LIMIT = Duration.ofSeconds(60);
    private static final int WATCH_SECONDS = 3;
    private static final Duration SWEEP_INTERVAL = Duration.ofDays(1);

    private final ScheduledExecutorService watcher = Executors.newSingleThreadScheduledExecutor();
    private final Path home;
    private final FileChannel lock;
    private final Storage storage;
    private final NodeSettings settings;
    private final RunningNode node;
    private final PawlClient client;

    /** Returns before the node is master; the client's first call waits for that. */
    EmbeddedNode(Path home, Settings chosen) throws IOException, InterruptedException {
        this.home = DurableFiles.createPrivateDirectory(home);
        lock = FileChannel.open(home.resolve("lock"), StandardOpenOption.CREATE, StandardOpenOption.WRITE);
        if (lock.tryLock() == null) {
            throw new Refusal(
                    Reason.START_REFUSED,
                    "another pawl run is using " + home + "; wait for it, or give this one its own --home");
        }
        Logging.divertTo(new FileOutputStream(log().toFile()));
        Logging.setLevel("dev.pawl", chosen.get(Setting.LOG_LEVEL));
        EmbeddedZooKeeper zooKeeper = new EmbeddedZooKeeper(home.resolve("zookeeper"));
        Path root = home.resolve("storage");
        storage = Storage.exists(root) ? Storage.open(root) : Storage.create(root, Secrets.newClusterId());
        List<String> closed = new ArrayList<>(chosen.get(Setting.PRIVATE_PATHS));
        closed.add(home.toAbsolutePath().toString());
        settings = new NodeSettings(
                chosen.without(LocalCluster.OWN_SETTINGS)
                        .with(Setting.NODE_NAME, "local")
                        .with(Setting.CLUSTER_ID, storage.clusterId())
                        .with(Setting.STORAGE_DIR, storage.root())
                        .with(Setting.GRPC_PORT, Ports.free())
                        .with(Setting.ZOOKEEPER, zooKeeper.address())
                        .with(Setting.PRIVATE_PATHS, String.join(",", closed))
                        .with(Setting.MODE_ON_FAILOVER, "safe"),
                secret(),
                true);
        Profile profile =
                new Profile(List.of(settings.member().getAddress()), Administrator.reset(storage), Transport.PLAIN);
        node = new RunningNode(settings, storage, new Gateway.Metrics(new CompositeMeterRegistry(), () -> ""));
        node.start();
        profile.write(profileFile());
        client = new PawlClient(
                profile, Patience.of(Duration.ofSeconds(60)), notice -> System.err.println(notice + "; see " + log()));
    }

    PawlClient client() {
        return client;
    }

    Path profileFile() {
        return home.resolve("profile.yaml");
    }

    /**
     * The node takes over from itself after a long pause or a failed write, and safe mode must not hold the run then.
     */
    void keepGoing(long runId) {
        watcher.scheduleWithFixedDelay(
                () -> {
                    if (client.getRun(runId).getStatus() == Status.WAITING) {
                        client.setMode(
                                SetModeRequest.newBuilder().setMode(Mode.NORMAL).build());
                    }
                },
                WATCH_SECONDS,
                WATCH_SECONDS,
                TimeUnit.SECONDS);
    }

    void warmUp() {
        node.warmUp();
    }

    /** Ends whatever still runs, and leaves a tombstone. The process is about to exit, which closes the rest. */
    @Override
    public void close() throws IOException {
        watcher.shutdown();
        awaitFollowUps();
        node.stopWork(Duration.ZERO);
        Path swept = home.resolve("swept");
        if (!Files.exists(swept)
                || Files.getLastModifiedTime(swept)
                        .toInstant()
                        .isBefore(Instant.now().minus(SWEEP_INTERVAL))) {
            Retention.sweep(storage, settings.retention(), Instant.now());
            Files.writeString(swept, Instant.now() + "\n");
        }
        lock.close();
    }

    /** A run's end may leave work behind: a notification to send, or a discarded load to clear away. */
    private void awaitFollowUps() {
        Instant limit = Instant.now().plus(FOLLOW_UP_LIMIT);
        Cluster cluster = client.getCluster();
        while (cluster.getRunningTasks() + cluster.getQueuedTasks() > 0
                && Instant.now().isBefore(limit)) {
            LockSupport.parkNanos(Duration.ofMillis(20).toNanos());
            cluster = client.getCluster();
        }
    }

    /** It is kept, since a recovery needs the values of secret parameters. */
    private String secret() throws IOException {
        Path file = home.resolve("secret");
        if (!Files.exists(file)) {
            Secrets.write(file, Secrets.newClusterSecret());
        }
        return Files.readString(file);
    }

    private Path log() {
        return home.resolve("node.log");
    }
}
