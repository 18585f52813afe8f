package dev.pawl.session;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.pawl.definition.Definitions;
import dev.pawl.definition.Variable;
import dev.pawl.faults.CrashPoints;
import dev.pawl.harness.Command;
import dev.pawl.harness.RunnerProcess;
import dev.pawl.harness.TestDatabase;
import dev.pawl.ids.RunId;
import dev.pawl.session.context.SessionValues;
import dev.pawl.spi.registry.Connectors;
import dev.pawl.storage.DurableFiles;
import dev.pawl.storage.Rejects;
import dev.pawl.storage.Storage;
import dev.pawl.v1.SourceRows;
import dev.pawl.v1.Status;
import dev.pawl.wire.Binding;
import dev.pawl.wire.Dispatch;
import dev.pawl.wire.FolderFiles;
import dev.pawl.wire.Progress;
import dev.pawl.wire.RejectedRow;
import dev.pawl.wire.Result;
import dev.pawl.wire.SessionWork;
import dev.pawl.wire.Stage;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.extension.AfterAllCallback;
import org.junit.jupiter.api.extension.BeforeEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/**
 * Runs sessions, standing in for the engine. Each test gets a new work directory. Sessions run in a real runner, which
 * can be killed at a crash point, or {@linkplain #inThisJvm in the test's own JVM}, which is quicker.
 */
final class Workshop implements BeforeEachCallback, AfterAllCallback, AutoCloseable {
    private boolean inThisJvm;
    private final AtomicLong numbers = new AtomicLong();
    private final Map<String, String> connections = new TreeMap<>();
    private Path root;
    private RunnerProcess runner;
    /** Otherwise each load is its task's first, so that one may have other columns than the last. */
    boolean remembersColumns;

    /** Of the sessions in this JVM. */
    Connectors connectors;

    Storage storage;
    CrashPoints points;
    Path directory;

    static Workshop inThisJvm() {
        Sessions.ignoreHostSettings();
        Workshop workshop = new Workshop();
        workshop.inThisJvm = true;
        return workshop;
    }

    @Override
    public void beforeEach(ExtensionContext context) throws IOException {
        begin();
    }

    /** Readies it for a test. */
    Workshop begin() throws IOException {
        if (root == null) {
            root = Files.createTempDirectory("pawl-sessions-");
            storage = Storage.create(root.resolve("storage"), "cluster");
            points = new CrashPoints(root.resolve("crash-points"));
        }
        DurableFiles.deleteTree(root.resolve("crash-points"));
        remembersColumns = false;
        connectors = Connectors.builtIn();
        newDirectory();
        return this;
    }

    @Override
    public void afterAll(ExtensionContext context) throws IOException {
        close();
    }

    @Override
    public void close() throws IOException {
        if (runner != null) {
            runner.close();
        }
        DurableFiles.deleteTree(root);
        root = null;
    }

    void newDirectory() throws IOException {
        directory = Files.createDirectory(root.resolve("work" + numbers.incrementAndGet()));
        connections.clear();
    }

    RunnerProcess runner() throws IOException {
        if (runner == null || !runner.isAlive()) {
            runner = otherRunner("");
        }
        return runner;
    }

    RunnerProcess otherRunner(String protectionsOff, String... options) throws IOException {
        // Far from UTC, so that a value that depends on the node's zone shows.
        List<String> all = new ArrayList<>(List.of("-XX:TieredStopAtLevel=1", "-Duser.timezone=Pacific/Chatham"));
        all.addAll(List.of(options));
        return new RunnerProcess(root, protectionsOff, all);
    }

    /** Makes it the connection {@code db}. */
    TestDatabase use(TestDatabase database, String... keys) {
        connect("dwh", database, keys);
        return connect("db", database, keys);
    }

    TestDatabase connect(String name, TestDatabase database, String... keys) {
        connections.put(name, database.yaml(keys));
        return database;
    }

    void connect(String name, String entry) {
        connections.put(name, entry);
    }

    TestDatabase sqlite(String... statements) {
        TestDatabase database = use(TestDatabase.sqlite(directory.resolve("test.db")));
        database.execute(statements);
        return database;
    }

    Path write(String name, String text) throws IOException {
        Files.createDirectories(directory.resolve(name).getParent());
        return Files.writeString(directory.resolve(name), text);
    }

    /** A header, and a line for each of 1 to {@code rows}. */
    Path write(String name, String header, int rows, IntFunction<Object> line) throws IOException {
        return write(
                name,
                IntStream.rangeClosed(1, rows)
                        .mapToObj(row -> line.apply(row) + "\n")
                        .collect(Collectors.joining("", header + "\n", "")));
    }

    String read(String name) throws IOException {
        return Files.readString(directory.resolve(name));
    }

    void awaitReached(String point) {
        await().atMost(Duration.ofMinutes(1))
                .pollInterval(Duration.ofMillis(10))
                .until(() -> points.reachedBy(point).isPresent());
    }

    /** A session, given as the keys of its YAML, with the variables N, TEXT and DAY. */
    Load load(String session, Object... arguments) throws IOException {
        return task("session:\n" + session.formatted(arguments).indent(2));
    }

    /** Any task, with those variables. */
    Load task(String keys) throws IOException {
        String variables = "{N: {type: integer, default: 2}, TEXT: {type: string, default: \"it's\"},"
                + " DAY: {type: date, default: 2027-01-31}}";
        return loadOf("workflow: w\nvariables: " + variables + "\ntasks:\n  s:\n" + keys.indent(4), "s", List.of());
    }

    Load loadOf(String workflow, String task, List<Binding> values) throws IOException {
        Map<String, String> files = new TreeMap<>(Map.of("w.yaml", workflow));
        connections.forEach((name, entry) -> {
            files.putIfAbsent("connections.yaml", "connections:\n");
            files.merge("connections.yaml", "  %s: %s\n".formatted(name, entry), String::concat);
        });
        Definitions.Reading reading = Definitions.check("f", files, Connectors.builtIn());
        assertThat(reading.faults()).isEmpty();
        var defined = reading.folder().workflows().values().iterator().next();
        if (!remembersColumns) {
            for (Path known : DurableFiles.list(storage.columnsDirectory())) {
                Files.deleteIfExists(known);
            }
        }
        long run = numbers.incrementAndGet();
        Dispatch.Builder dispatch = Dispatch.newBuilder()
                .setRunId(run)
                .setFolder("f")
                .setWorkflow(defined.name())
                .setTask(task)
                .setWorkDir(directory.toString())
                .setFolderDigest(storage.folders()
                        .put(FolderFiles.newBuilder().putAllFiles(files).build()));
        for (Variable variable : defined.declared().values()) {
            dispatch.addBindings(SessionValues.binding(variable.name(), variable.defaultValue()));
        }
        dispatch.addAllBindings(values).getWorkBuilder().getSessionBuilder().setLoadId("load-" + run);
        return new Load(dispatch);
    }

    /** One load. Each call of {@link #run} goes on from the item that has not succeeded. */
    final class Load {
        final Dispatch.Builder dispatch;
        final List<Binding> assignments = new ArrayList<>();
        final List<Progress> done = new ArrayList<>();
        private final Deque<Stage.Step> items = new ArrayDeque<>(List.of(Stage.Step.getDefaultInstance()));
        volatile long token;

        /** In this JVM: it is told to stop as soon as it has committed rows. */
        boolean stopsAfterACommit;

        private Load(Dispatch.Builder dispatch) {
            this.dispatch = dispatch;
        }

        Result run() throws IOException {
            Result result = null;
            while (!items.isEmpty()) {
                result = carryOut(next());
                if (result.getStatus() != Status.SUCCEEDED) {
                    dispatch.setRowsCommitted(Math.max(
                            dispatch.getRowsCommitted(), result.getProgress().getRowsCommitted()));
                    return result;
                }
                items.remove();
                dispatch.clearRowsCommitted();
                done.add(result.getProgress());
                assignments.addAll(result.getAssignmentsList());
                result.getStagesList().forEach(stage -> items.addAll(stage.getStepsList()));
            }
            return result;
        }

        Future<Result> start() {
            return inBackground(new FutureTask<>(this::run));
        }

        /** An attempt at the current item whose result nobody waits for. */
        Future<Result> startOn(RunnerProcess other) {
            Dispatch attempt = next();
            return inBackground(new FutureTask<>(() -> other.run(attempt)));
        }

        Load succeeds() throws IOException {
            Result result = run();
            assertThat(result.getStatus())
                    .as("%s%n%s", result.getError(), log())
                    .isEqualTo(Status.SUCCEEDED);
            return this;
        }

        Result fails(String... saying) throws IOException {
            Result result = run();
            assertThat(result.getStatus()).as(log()).isEqualTo(Status.FAILED);
            assertThat(result.getError()).as(log()).contains(saying);
            return result;
        }

        /** Runs until the runner dies at the point, which must happen. */
        Load diesAt(String point, int arrival) throws IOException {
            points.arm(point, arrival, CrashPoints.Action.HALT);
            Result result = run();
            assertThat(points.reachedBy(point))
                    .as("%s was reached%n%s%n%s", point, result, log())
                    .isPresent();
            assertThat(result.getStatus()).isEqualTo(Status.TERMINATED);
            points.release(point);
            return this;
        }

        void discard() throws IOException {
            Dispatch.Builder discard = next().toBuilder();
            discard.getWorkBuilder()
                    .getSessionBuilder()
                    .setAction(SessionWork.Action.DISCARD)
                    .clearStep();
            assertThat(carryOut(discard.build()).getStatus()).as(log()).isEqualTo(Status.SUCCEEDED);
        }

        /** Read, committed and rejected, summed over the items as the engine sums them. */
        List<Long> counts() {
            return List.of(
                    done.stream().mapToLong(Progress::getRowsRead).sum(),
                    done.stream().mapToLong(Progress::getRowsCommitted).sum(),
                    done.stream().mapToLong(Progress::getRowsRejected).sum());
        }

        /** With those that were rejected. */
        long rowsRead(String source) {
            return done.stream()
                    .flatMap(item -> item.getSourcesList().stream())
                    .filter(rows -> rows.getName().equals(source))
                    .mapToLong(SourceRows::getRowsRead)
                    .sum();
        }

        List<RejectedRow> rejects() throws IOException {
            List<RejectedRow> rows = new ArrayList<>();
            String cursor = "";
            do {
                Rejects.Page page = new Rejects(storage)
                        .read(new RunId(dispatch.getRunId()), dispatch.getTask(), cursor, rows.size() + 3);
                rows.addAll(page.rows());
                cursor = page.next();
            } while (!cursor.isEmpty());
            return rows;
        }

        Path spool() {
            return storage.loadsDirectory()
                    .resolve(dispatch.getWork().getSession().getLoadId());
        }

        String log() throws IOException {
            return storage.logs()
                            .read(new RunId(dispatch.getRunId()), 0, 0, 1 << 20)
                            .bytes()
                            .toStringUtf8()
                    + (inThisJvm ? "" : Command.read(RunnerProcess.errors(root)));
        }

        private Result carryOut(Dispatch item) throws IOException {
            return inThisJvm
                    ? new LocalAttempt(storage, root, item, connectors)
                            .stoppingAfterACommit(stopsAfterACommit)
                            .run()
                    : runner().run(item);
        }

        private Dispatch next() {
            token = numbers.incrementAndGet();
            Dispatch.Builder item = dispatch.clone()
                    .setToken(token)
                    .setPartition(items.element().getPartition());
            item.getWorkBuilder().getSessionBuilder().setStep(items.element().getStep());
            return item.build();
        }

        private Future<Result> inBackground(FutureTask<Result> task) {
            new Thread(task).start();
            return task;
        }
    }
}
