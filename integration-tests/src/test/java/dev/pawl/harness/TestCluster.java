package dev.pawl.harness;

import static dev.pawl.harness.Command.perform;
import static dev.pawl.harness.Command.unchecked;
import static org.assertj.core.api.Assertions.assertThat;

import dev.pawl.app.local.LocalCluster;
import dev.pawl.app.local.LocalProcess;
import dev.pawl.client.Patience;
import dev.pawl.client.PawlClient;
import dev.pawl.client.Profile;
import dev.pawl.faults.CrashPoints;
import dev.pawl.faults.Tampering;
import dev.pawl.storage.DurableFiles;
import dev.pawl.storage.Storage;
import dev.pawl.v1.DeployRequest;
import dev.pawl.v1.DeployResponse;
import dev.pawl.v1.Node;
import dev.pawl.v1.StartRunRequest;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.concurrent.Callable;
import org.awaitility.Awaitility;
import org.awaitility.core.ConditionFactory;
import org.junit.jupiter.api.extension.AfterAllCallback;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.BeforeAllCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/**
 * A cluster of real processes that a test can kill, freeze and restart. Its nodes are node1, node2 and so on, and
 * {@link #ZOOKEEPER} may stand wherever a node's name does.
 *
 * <pre>
 * &#64;RegisterExtension final TestCluster cluster = new TestCluster();   // or static, to share it among a class's
 * tests ... cluster.set("max-tasks", 4).start(3);
 * </pre>
 *
 * As an extension it ends its processes afterwards, and prints their logs when a test fails. A benchmark closes it.
 */
public final class TestCluster implements AutoCloseable, BeforeAllCallback, AfterEachCallback, AfterAllCallback {
    public static final String ZOOKEEPER = "zookeeper";

    private static final Duration PATIENCE = Duration.ofSeconds(90);

    private final Map<String, String> settings = new HashMap<>();
    private final Map<String, String> environment = new HashMap<>();
    private final Thread cleanUpAtExit = new Thread(this::destroy);
    private final Tampering tampering = new Tampering();
    private boolean shared;
    private String user = "";
    private Path directory;
    private LocalCluster cluster;
    private PawlClient client;

    /** Waits for a condition, for long enough on a busy machine: {@code await("a commit").until(...)}. */
    public static ConditionFactory await(String what) {
        return Awaitility.await(what).atMost(PATIENCE).pollDelay(Duration.ZERO).pollInterval(Duration.ofMillis(20));
    }

    /** A setting for every node, before {@link #start}. */
    public TestCluster set(String key, Object value) {
        settings.put(key, value.toString());
        return this;
    }

    /** A variable for the processes that start from now on. */
    public TestCluster env(String name, Object value) {
        environment.put(name, value.toString());
        return this;
    }

    /**
     * Runs the processes as the systemd unit does when it has os-users: as a plain user with three capabilities, from
     * an installation that all can read. Call it before {@link #start}.
     */
    public TestCluster asService(String name) {
        Programs.needRoot();
        user = name;
        return this;
    }

    /** Lets {@link #arm} work. Call it before {@link #start}; without it, crash points cost nothing. */
    public TestCluster withCrashPoints() {
        tampering.withCrashPoints(directory().resolve("crash-points"));
        return this;
    }

    /** For changes to the code of the nodes and their runners, before {@link #start}. */
    public Tampering tampering() {
        return tampering;
    }

    /** Starts ZooKeeper and the nodes, and returns when all have joined. */
    public TestCluster start(int nodes) {
        // It would only take the processor from the tests beside this one.
        settings.putIfAbsent("ready-runner", "false");
        return unchecked(() -> {
            for (String agent : tampering.options(directory())) {
                environment.merge("PAWL_JAVA_OPTS", agent, (own, added) -> own + " " + added);
                settings.merge("runner-options", agent, (own, added) -> own + "," + added);
            }
            cluster = new LocalCluster(
                    directory().resolve("cluster"), user.isEmpty() ? Command.PAWL : install(), environment);
            cluster.prepare(nodes, settings);
            if (!user.isEmpty()) {
                Command.of("chown", "-R", user, directory().resolve("cluster"))
                        .run()
                        .succeeded();
            }
            client = new PawlClient(profile(), Patience.of(PATIENCE), notice -> {});
            restartAll();
            return this;
        });
    }

    /** Logged in as the administrator, and closed with the cluster. */
    public PawlClient client() {
        return client;
    }

    public Profile profile() {
        return Profile.read(profileFile());
    }

    public Path profileFile() {
        return cluster.profileFile();
    }

    public Path domainsFile() {
        return cluster.domainsFile();
    }

    public Storage storage() {
        return unchecked(() -> Storage.open(cluster.storageDirectory()));
    }

    /** A temporary directory that goes with the cluster. It exists before {@link #start} too. */
    public Path directory() {
        if (directory == null) {
            directory = unchecked(() -> Files.createTempDirectory("pawl-test-"));
            Runtime.getRuntime().addShutdownHook(cleanUpAtExit);
        }
        return directory;
    }

    /** The work directory that {@link #deploy} gives a folder. */
    public Path workDirectory(String folder) {
        return unchecked(
                () -> Files.createDirectories(directory().resolve("work").resolve(folder)));
    }

    /** Deploys YAML texts by file name, and gives the folder's work directory. */
    public Path deploy(String folder, Map<String, String> files) {
        DeployResponse response = client.deploy(DeployRequest.newBuilder()
                .setFolder(folder)
                .setWorkDir(workDirectory(folder).toString())
                .putAllFiles(files)
                .build());
        assertThat(response.getDeployed()).as("deployed: %s", response).isTrue();
        return workDirectory(folder);
    }

    /** Starts FOLDER/WORKFLOW, and gives the run's number. */
    public long startRun(String workflow) {
        return client.startRun(
                        StartRunRequest.newBuilder().setWorkflow(workflow).build())
                .getId();
    }

    /** The real {@code pawl}, with this cluster's profile. */
    public Command pawl(Object... arguments) {
        return Command.pawl(arguments).env("PAWL_PROFILE", profileFile());
    }

    public List<String> nodes() {
        return cluster.nodes().stream().map(LocalProcess::name).toList();
    }

    /** Gives its addresses, its settings file and its log. */
    public LocalProcess process(String name) {
        return cluster.processes().stream()
                .filter(process -> process.name().equals(name))
                .findFirst()
                .orElseThrow();
    }

    public long pid(String name) {
        return process(name)
                .process()
                .orElseThrow(() -> new AssertionError(name + " is not running"))
                .pid();
    }

    /** Waits for a master, and names it. */
    public String master() {
        Callable<String> master = () -> client.getCluster().getNodesList().stream()
                .filter(Node::getMaster)
                .map(Node::getName)
                .findFirst()
                .orElse("");
        return await("a master").until(master, name -> !name.isEmpty());
    }

    /** {@code kill -9}. It returns when the process is gone; its watchdog may still be at work. */
    public void kill(String name) {
        ProcessHandle.of(pid(name)).orElseThrow().destroyForcibly();
        awaitExit(name);
    }

    /** SIGTERM. It returns at once; see {@link #awaitExit}. */
    public void terminate(String name) {
        Command.signal("TERM", pid(name));
    }

    public void awaitExit(String name) {
        LocalProcess process = process(name);
        await(name + " to end")
                .pollInterval(Duration.ofMillis(2))
                .until(() -> process.process().isEmpty());
    }

    /** SIGSTOP, to the node's own process: its watchdog, runners and commands go on. */
    public void freeze(String name) {
        Command.signal("STOP", pid(name));
    }

    /** SIGSTOP to the node and all that it has started, as when its machine is paused. The result thaws them. */
    public Runnable freezeMachine(String name) {
        freeze(name);
        List<ProcessHandle> started =
                ProcessHandle.of(pid(name)).orElseThrow().descendants().toList();
        started.forEach(process -> Command.signal("STOP", process.pid()));
        return () -> {
            // A watchdog that wakes up ends the others, so some may be gone.
            for (ProcessHandle process : started) {
                Command.of("sh", "-c", "kill -CONT " + process.pid()).run();
            }
            thaw(name);
        };
    }

    public void thaw(String name) {
        Command.signal("CONT", pid(name));
    }

    /** Kills every node and ZooKeeper, and waits until their tasks are gone too. */
    public void killAll() {
        perform(() -> cluster.kill(cluster.processes()));
    }

    /** Starts those of the named that are not running, and returns when they listen. */
    public void restart(String... names) {
        perform(() -> cluster.start(List.of(names).stream().map(this::process).toList()));
    }

    /** Starts whatever is not running, and returns when every node has joined. */
    public void restartAll() {
        perform(() -> cluster.start(cluster.processes()));
        perform(() -> cluster.awaitJoined(cluster.nodes()));
    }

    /** Makes the given arrival at a crash point, counted from 1 over all processes, halt or pause. */
    public void arm(String point, int arrival, CrashPoints.Action action) {

        perform(() -> crashPoints().arm(point, arrival, action));
    }

    /** Waits until an armed point is reached, and gives the id of the process, a node or a runner, that did. */
    public long awaitReached(String point) {
        return await(point)
                .until(() -> crashPoints().reachedBy(point), OptionalLong::isPresent)
                .getAsLong();
    }

    /** Waits until a process pauses at an armed point, and names the node that it is, or whose runner it is. */
    public String awaitPaused(String point) {
        long pid = awaitReached(point);
        return cluster.nodes().stream()
                .filter(node -> node.process()
                        .filter(own -> own.pid() == pid || own.descendants().anyMatch(child -> child.pid() == pid))
                        .isPresent())
                .map(LocalProcess::name)
                .findFirst()
                .orElseThrow();
    }

    /** Disarms the point, and lets what is paused there go on. */
    public void release(String point) {
        perform(() -> crashPoints().release(point));
    }

    /** All that the node has logged, over all its restarts. */
    public String log(String name) {
        return Command.read(process(name).log());
    }

    @Override
    public void beforeAll(ExtensionContext context) {
        shared = true;
    }

    @Override
    public void afterEach(ExtensionContext context) throws IOException {
        try {
            printLogsIfFailed(context);
        } finally {
            if (!shared) {
                close();
            }
        }
    }

    @Override
    public void afterAll(ExtensionContext context) throws IOException {
        try {
            printLogsIfFailed(context);
        } finally {
            close();
        }
    }

    @Override
    public void close() {
        destroy();
        Runtime.getRuntime().removeShutdownHook(cleanUpAtExit);
    }

    private Path install() throws IOException {
        Files.setPosixFilePermissions(directory(), PosixFilePermissions.fromString("rwxr-xr-x"));
        Command.of("cp", "-R", Distribution.get().unpacked(), directory().resolve("pawl"))
                .run()
                .succeeded();
        Path launcher = Files.writeString(directory().resolve("as-service"), """
        #!/bin/sh
        caps=+setuid,+setgid,+kill
        PAWL_CACHE_DIR=/proc/none exec setpriv --reuid=%s --regid=%1$s --init-groups --inh-caps=$caps \\
          --ambient-caps=$caps %s/pawl/bin/pawl "$@"
        """.formatted(user, directory()));
        return Files.setPosixFilePermissions(launcher, PosixFilePermissions.fromString("rwxr-xr-x"));
    }

    private CrashPoints crashPoints() {
        return new CrashPoints(directory().resolve("crash-points"));
    }

    private void printLogsIfFailed(ExtensionContext context) throws IOException {
        if (cluster != null && context.getExecutionException().isPresent()) {
            for (LocalProcess process : cluster.processes()) {
                if (Files.exists(process.log())) {
                    System.out.println("--- " + process.name() + " ---\n" + process.logTail(80));
                }
            }
        }
    }

    private synchronized void destroy() {
        if (client != null) {
            client.close();
        }
        if (cluster != null) {
            killAll();
        }
        if (directory != null) {
            await("the directory to go").ignoreExceptions().untilAsserted(() -> DurableFiles.deleteTree(directory));
        }
        client = null;
        cluster = null;
        directory = null;
    }
}
