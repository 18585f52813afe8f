package dev.pawl.worker;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pawl.coordination.TestZooKeeper;
import dev.pawl.faults.Tampering;
import dev.pawl.ids.RunId;
import dev.pawl.storage.Storage;
import dev.pawl.wire.Dispatch;
import dev.pawl.wire.SessionWork;
import dev.pawl.wire.Work;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import org.awaitility.Awaitility;
import org.awaitility.core.ConditionFactory;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;

/** Real storage and a real ZooKeeper, with a fake master in the lead. */
abstract class WorkerFixture {
    /** Longer than any wait, for tests in which the lease should play no part. */
    static final Duration LONG = Duration.ofMinutes(5);

    /** Seven processes, each hiding in another way. They write their ids to the file "pids". */
    static final String UNRULY = """
            trap '' TERM; stay='echo $$ >> pids; exec sleep 300'
            sh -c "$stay" &
            timeout 300 sh -c "$stay" &
            (setsid sh -c "$stay" &)
            (env -i /bin/sh -c "$stay" &)
            env -i setsid /bin/sh -c "$stay" &
            env -i setsid -f /bin/sh -c "$stay"
            echo $$ >> pids; wait""";

    @TempDir
    Path home;

    Storage storage;
    TestZooKeeper zooKeeper;
    FakeMaster master;
    Duration runnerIdle = LONG;
    Optional<MailSettings> mail = Optional.empty();

    private final Deque<AutoCloseable> opened = new ArrayDeque<>();

    @BeforeEach
    void startCluster() throws Exception {
        storage = Storage.create(home.resolve("storage"), "test");
        zooKeeper = closing(new TestZooKeeper(home));
        master = master("first", 5);
    }

    @AfterEach
    void stopCluster() throws Exception {
        while (!opened.isEmpty()) {
            opened.pop().close();
        }
    }

    <T extends AutoCloseable> T closing(T resource) {
        opened.push(resource);
        return resource;
    }

    FakeMaster master(String name, long epoch) throws IOException {
        return closing(new FakeMaster(name, epoch, zooKeeper.settings(Duration.ofSeconds(20))));
    }

    WorkerNode node(Duration lease) throws IOException {
        return closing(new WorkerNode(home, zooKeeper.settings(Duration.ofSeconds(20)), lease, runnerIdle, mail));
    }

    /** A node that the test can kill and freeze. */
    Process process(Duration lease, String protectionsOff) throws IOException {
        List<String> command = java(WorkerNode.class, home.toString(), zooKeeper.address(), lease.toString());
        command.addAll(1, new Tampering().without(protectionsOff).options(home));
        ProcessBuilder builder = new ProcessBuilder(command)
                .redirectErrorStream(true)
                .redirectOutput(home.resolve("node.log").toFile());

        Process node = builder.start();
        closing(() -> {
            node.destroyForcibly().waitFor();
            await().until(() -> storage.incarnations().isDead(master.incarnation()));
        });
        return node;
    }

    static void signal(String name, long pid) throws Exception {
        assertThat(new ProcessBuilder("sh", "-c", "kill -" + name + " " + pid)
                        .start()
                        .waitFor())
                .isZero();
    }

    Dispatch.Builder dispatch(long token, Work.Builder work) {
        return Dispatch.newBuilder()
                .setToken(token)
                .setRunId(7)
                .setLogId(token)
                .setTask("t")
                .setAttempt(1)
                .setWorkDir(home.toString())
                .setWork(work);
    }

    Dispatch.Builder command(long token, String command) {
        return dispatch(token, Work.newBuilder().setCommand(command));
    }

    Dispatch.Builder session(long token, String behaviour) {
        return dispatch(
                        token,
                        Work.newBuilder().setSession(SessionWork.newBuilder().setLoadId("load")))
                .setTask(behaviour);
    }

    String log(long token) throws IOException {
        return Files.readString(storage.logs().path(new RunId(7), token));
    }

    List<Long> awaitPids(int count) {
        await().ignoreExceptions()
                .until(() -> Files.readAllLines(home.resolve("pids")).size() == count);
        List<Long> pids = lines("pids").stream().map(Long::valueOf).toList();
        assertThat(pids).allMatch(WorkerFixture::isRunning);
        return pids;
    }

    List<String> lines(String file) {
        try {
            return Files.readAllLines(home.resolve(file));
        } catch (IOException e) {
            return List.of();
        }
    }

    /** A zombie is not: in a container, nobody may ever collect it. */
    static boolean isRunning(long pid) {
        try {
            return !Files.readString(Path.of("/proc/" + pid + "/stat")).contains(") Z ");
        } catch (IOException e) {
            return false;
        }
    }

    static List<String> java(Class<?> main, String... arguments) {
        List<String> command = new ArrayList<>(List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-Xmx64m",
                "-XX:TieredStopAtLevel=1",
                "-XX:+UseSerialGC",
                "-XX:+ExitOnOutOfMemoryError",
                "-cp",
                System.getProperty("java.class.path"),
                main.getName()));
        command.addAll(List.of(arguments));
        return command;
    }

    static ConditionFactory await() {
        return Awaitility.await()
                .dontCatchUncaughtExceptions()
                .pollDelay(Duration.ZERO)
                .pollInterval(Duration.ofMillis(5))
                .atMost(Duration.ofSeconds(40));
    }
}
