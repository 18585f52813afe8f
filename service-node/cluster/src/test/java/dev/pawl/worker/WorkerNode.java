package dev.pawl.worker;

import dev.pawl.access.OsUsers;
import dev.pawl.access.SecretValues;
import dev.pawl.access.UserFiles;
import dev.pawl.coordination.Coordination;
import dev.pawl.coordination.ZooKeeperSettings;
import dev.pawl.storage.Storage;
import dev.pawl.wire.Member;
import io.grpc.ManagedChannel;
import io.grpc.ManagedChannelBuilder;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** A node that is only a worker: in the test's JVM, or as a process that the test can kill and freeze. */
final class WorkerNode implements AutoCloseable {
    static final SecretValues SECRETS = new SecretValues("the secret");

    final MeterRegistry meters = new SimpleMeterRegistry();
    final Worker worker;

    private final Map<String, ManagedChannel> channels = new ConcurrentHashMap<>();
    private final Coordination coordination;

    WorkerNode(Path home, ZooKeeperSettings zooKeeper, Duration lease, Duration runnerIdle, Optional<MailSettings> mail)
            throws IOException {
        Map<String, String> environment = new HashMap<>(System.getenv());
        environment.putAll(Map.of("DWH_PASSWORD", "hush", "SITE_NAME", "north", "HOOK", "ftp://secret"));
        WorkerSettings settings = new WorkerSettings(
                16,
                List.of("big"),
                lease,
                environment,
                WorkerSettings.only(List.of("PATH", "SITE_*"), environment),
                new UserFiles(
                        new OsUsers(Set.of("nobody", "no-such-user"), "w"),
                        List.of(home.resolve("storage")),
                        List.of()),
                SECRETS,
                (storage, scratch) -> WorkerFixture.java(FakeRunner.class, scratch.toString()),
                home,
                0,
                runnerIdle,
                true,
                1L << 30,
                mail);
        coordination =
                new Coordination(zooKeeper, Member.newBuilder().setName("w").build(), incarnation -> false);
        coordination.withdraw();
        worker = new Worker(
                settings,
                Storage.open(home.resolve("storage")),
                coordination,
                address -> channels.computeIfAbsent(
                        address,
                        target -> ManagedChannelBuilder.forTarget(target)
                                .usePlaintext()
                                .build()),
                meters);
        coordination.start();
        worker.start();
    }

    public static void main(String[] arguments) throws IOException {
        ZooKeeperSettings zooKeeper = new ZooKeeperSettings(arguments[1], "test", "the secret", Duration.ofSeconds(20));
        new WorkerNode(
                Path.of(arguments[0]), zooKeeper, Duration.parse(arguments[2]), Duration.ofHours(1), Optional.empty());
        System.in.read();
        System.exit(0);
    }

    @Override
    public void close() {
        worker.close();
        coordination.close();
        channels.values().forEach(ManagedChannel::shutdownNow);
    }
}
