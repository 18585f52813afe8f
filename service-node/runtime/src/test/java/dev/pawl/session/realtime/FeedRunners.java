package dev.pawl.session.realtime;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.Lists;
import com.google.protobuf.ByteString;
import dev.pawl.faults.CrashPoints;
import dev.pawl.harness.Command;
import dev.pawl.harness.RunnerProcess;
import dev.pawl.ids.RunId;
import dev.pawl.storage.Backup;
import dev.pawl.storage.DurableFiles;
import dev.pawl.storage.Rejects;
import dev.pawl.storage.Storage;
import dev.pawl.v1.Status;
import dev.pawl.wire.Dispatch;
import dev.pawl.wire.FolderFiles;
import dev.pawl.wire.Progress;
import dev.pawl.wire.RejectedRow;
import dev.pawl.wire.Result;
import dev.pawl.wire.SessionWork;
import dev.pawl.wire.Work;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.stream.Collectors;
import org.awaitility.Awaitility;
import org.awaitility.core.ConditionFactory;

/** Plays master and worker to real runner processes, so that a test decides when attempts start and die. */
public final class FeedRunners implements AutoCloseable {
    public final Path home = Files.createTempDirectory("pawl-realtime-");

    private final Storage storage = Storage.create(home.resolve("storage"), "test");
    private final CrashPoints crashPoints = new CrashPoints(home.resolve("crash-points"));
    private final List<String> options;
    private final String protectionsOff;
    private final Deque<RunnerProcess> idle = new ConcurrentLinkedDeque<>();
    private final List<Attempt> attempts = new ArrayList<>();
    private final List<String> armed = new ArrayList<>();
    private long lastNumber;

    /** Runners that start quickly, with the given protections off. */
    public FeedRunners(String protectionsOff) throws IOException {
        this(protectionsOff, List.of("-XX:TieredStopAtLevel=1"));
    }

    public FeedRunners(String protectionsOff, List<String> options) throws IOException {
        this.protectionsOff = protectionsOff;
        this.options = options;
    }

    public static ConditionFactory await() {
        return Awaitility.await()
                .dontCatchUncaughtExceptions()
                .pollInterval(Duration.ofMillis(20))
                .atMost(Duration.ofSeconds(120));
    }

    /** A new workflow whose one task is this session. */
    public Workflow workflow(Map<String, String> connections, String session) throws IOException {
        return new Workflow(connections).deploy(session);
    }

    public void arm(String point, int arrival, CrashPoints.Action action) throws IOException {
        armed.add("realtime." + point);
        crashPoints.arm("realtime." + point, arrival, action);
    }

    /** The attempt that has reached an armed point. */
    public Attempt reached(String point) throws IOException {
        await().failFast(() -> assertThat(attempts)
                        .as(() -> "attempts that might reach " + point + ": "
                                + Lists.transform(attempts, Attempt::report))
                        .anyMatch(attempt -> !attempt.result.isDone() || crashPointNames(attempt, point)))
                .until(() -> crashPoints.reachedBy("realtime." + point).isPresent());
        return attempts.stream()
                .filter(attempt -> crashPointNames(attempt, point))
                .reduce((earlier, later) -> later)
                .orElseThrow();
    }

    private boolean crashPointNames(Attempt attempt, String point) {
        try {
            return crashPoints.reachedBy("realtime." + point).orElse(0) == attempt.process.pid();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    public Backup backUp() throws IOException {
        return Backup.take(storage, home.resolve("backup" + ++lastNumber), true);
    }

    /** Puts it in place of the storage. No attempt may be running. */
    public void restore(Backup backup) throws IOException {
        DurableFiles.deleteTree(storage.root());
        backup.restore(storage.root(), 0, Instant.now());
    }

    public void release(String point) throws IOException {
        crashPoints.release("realtime." + point);
    }

    /** Ends what a test left running, and keeps idle runners for the next. */
    public void clear() throws IOException {
        attempts.stream().filter(attempt -> !attempt.result.isDone()).forEach(Attempt::kill);
        attempts.clear();
        for (String point : armed) {
            crashPoints.release(point);
        }
    }

    @Override
    public void close() throws IOException {
        clear();
        idle.forEach(RunnerProcess::close);
        DurableFiles.deleteTree(home);
    }

    private RunnerProcess take() throws IOException {
        RunnerProcess process = idle.poll();
        return process != null ? process : new RunnerProcess(home, protectionsOff, options);
    }

    public final class Workflow {
        private final Map<String, String> connections;
        private final String name = "feed" + ++lastNumber;
        private String digest;
        private long run = ++lastNumber;

        private Workflow(Map<String, String> connections) {
            this.connections = connections;
        }

        /** Replaces the session, and begins a new run. */
        public Workflow deploy(String session) throws IOException {
            String listed = connections.entrySet().stream()
                    .map(connection -> "  " + connection.getKey() + ": " + connection.getValue() + "\n")
                    .collect(Collectors.joining());
            digest = storage.folders()
                    .put(FolderFiles.newBuilder()
                            .putFiles("connections.yaml", "connections:\n" + listed)
                            .putFiles(
                                    "feed.yaml",
                                    "workflow: " + name + "\ntasks:\n  s:\n    session:\n" + session.indent(6))
                            .build());
            return newRun();
        }

        public Workflow newRun() {
            run = ++lastNumber;
            return this;
        }

        /** The next attempt of the current run. */
        public Attempt start() throws IOException {
            return new Attempt(dispatch(SessionWork.newBuilder()));
        }

        /** The next attempt, as {@code pawl recover --force} starts it. */
        public Attempt force() throws IOException {
            return new Attempt(dispatch(SessionWork.newBuilder()).setForce(true));
        }

        /** Runs the session's first item, and starts the partitions that it names. */
        public List<Attempt> startPartitions() throws IOException {
            List<Attempt> partitions = new ArrayList<>();
            for (var step : start().succeeded().getStages(0).getStepsList()) {
                partitions.add(start(step.getPartition(), step.getStep()));
            }
            return partitions;
        }

        /** The next attempt of the same item. */
        public Attempt recover(Attempt lost) throws IOException {
            return start(
                    lost.dispatch.getPartition(),
                    lost.dispatch.getWork().getSession().getStep());
        }

        public Attempt reset(Map<String, String> tokens) throws IOException {
            return new Attempt(newRun().dispatch(SessionWork.newBuilder()
                    .setAction(SessionWork.Action.RESET)
                    .putAllResetTokens(tokens)));
        }

        public Attempt discard() throws IOException {
            return new Attempt(dispatch(SessionWork.newBuilder()
                    .setAction(SessionWork.Action.DISCARD)
                    .setFolderDigest(digest)
                    .setTask("s")));
        }

        public List<RejectedRow> rejects() throws IOException {
            return new Rejects(storage).read(new RunId(run), "", "", 1000).rows();
        }

        private Attempt start(int partition, ByteString step) throws IOException {
            return new Attempt(dispatch(SessionWork.newBuilder().setStep(step)).setPartition(partition));
        }

        private Dispatch.Builder dispatch(SessionWork.Builder work) {
            return Dispatch.newBuilder()
                    .setToken(++lastNumber)
                    .setLogId(lastNumber)
                    .setRunId(run)
                    .setFolder("test")
                    .setWorkflow(name)
                    .setTask("s")
                    .setAttempt(1)
                    .setWorkDir(home.toString())
                    .setFolderDigest(digest)
                    .setWork(Work.newBuilder().setSession(work.setLoadId("load-" + run)));
        }
    }

    public final class Attempt {
        private final Dispatch dispatch;
        private final RunnerProcess process = take();
        private final CompletableFuture<Result> result = new CompletableFuture<>();
        private volatile Progress progress = Progress.getDefaultInstance();

        private Attempt(Dispatch.Builder dispatch) throws IOException {
            this.dispatch = dispatch.build();
            attempts.add(this);
            process.start(this.dispatch);
            Thread reader = new Thread(this::read);
            reader.setDaemon(true);
            reader.start();
        }

        public Progress progress() {
            return progress;
        }

        /** Waits for something that this attempt should bring about, and fails at once if it ends instead. */
        public ConditionFactory awaiting() {
            return await().failFast(() ->
                    assertThat(result.getNow(null)).as(this::report).isNull());
        }

        /** Returns when it is reading its source, and has committed. */
        public Attempt underWay() {
            awaiting().until(() -> progress.getAdvanced());
            return this;
        }

        public Result ended(Status expected) {
            await().until(result::isDone);
            assertThat(result.join().getStatus()).as(this::report).isEqualTo(expected);
            return result.join();
        }

        public Result succeeded() {
            return ended(Status.SUCCEEDED);
        }

        public String failure() {
            return ended(Status.FAILED).getError();
        }

        public Attempt stop() throws IOException {
            process.stop(dispatch.getToken());
            return this;
        }

        public void kill() {
            process.close();
        }

        public void signal(String name) {
            Command.signal(name, process.pid());
        }

        public String log() {
            return read(storage.logs().path(new RunId(dispatch.getRunId()), dispatch.getLogId()));
        }

        private String report() {
            return result.getNow(null) + "\n" + log()
                    + read(RunnerProcess.errors(home)).replaceAll("ANTLR .*\n", "");
        }

        private static String read(Path file) {
            try {
                return Files.exists(file) ? Files.readString(file) : "";
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }

        private void read() {
            Result ended = process.await(reported -> progress = reported);
            if (process.isAlive()) {
                idle.push(process);
            }
            result.complete(ended);
        }
    }
}
