package dev.pawl.worker;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.collect.Maps;
import com.google.common.io.ByteStreams;
import dev.pawl.access.Mask;
import dev.pawl.access.OsUser;
import dev.pawl.access.OsUsers;
import dev.pawl.access.Pinned;
import dev.pawl.storage.LentFiles;
import dev.pawl.storage.UserAreas;
import dev.pawl.v1.Status;
import dev.pawl.wire.Bounds;
import dev.pawl.wire.Dispatch;
import dev.pawl.wire.FromRunner;
import dev.pawl.wire.Result;
import dev.pawl.wire.Signal;
import dev.pawl.wire.ToRunner;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** An incarnation's session runners: JVMs that take one dispatch at a time, and are kept warm for their user's next. */
final class Runners {
    private static final Logger LOG = LoggerFactory.getLogger(Runners.class);
    private static final long LAST_WORDS_MILLIS = 500;
    private static final long CANCEL_MILLIS = 2000;
    private static final int OUT_OF_MEMORY_EXIT = 3;
    // Another user's runner may send anything.
    private static final int LONGEST_MESSAGE = 16 << 20;
    private static final Set<Status> ENDS =
            Set.of(Status.SUCCEEDED, Status.FAILED, Status.STOPPED, Status.ABORTED, Status.TERMINATED);
    /** The node's own directory is not for another user to be in. */
    private static final List<String> FROM_ROOT = List.of("/bin/sh", "-c", "cd / && exec \"$@\"", "sh");

    /** What a runner cannot change once it has started. */
    private record Kind(OsUser user, Map<String, String> environment, Path storage) {}

    private final WorkerSettings settings;
    private final UserAreas areas;
    private final Lease lease;
    private final ScratchDirectory scratch;
    private final Executor threads;
    private final AtomicInteger busy = new AtomicInteger();
    // The one used last comes first: it is the warmest, and the others get to retire.
    private final Deque<Runner> idle = new ConcurrentLinkedDeque<>();

    Runners(WorkerSettings settings, UserAreas areas, Lease lease, ScratchDirectory scratch, Executor threads) {
        this.areas = areas;
        this.scratch = scratch;
        this.settings = settings;
        this.lease = lease;
        this.threads = threads;
    }

    /** Starts a runner ahead of need, unless one is waiting. */
    synchronized void warmUp() throws IOException {
        if (idle.isEmpty()) {
            idle.push(new Runner(kind(Dispatch.getDefaultInstance())));
        }
    }

    void retireIdle() {
        for (Runner runner : idle) {
            if (System.nanoTime() - runner.idleSince > settings.runnerIdle().toNanos() && idle.remove(runner)) {
                threads.execute(runner::retire);
            }
        }
    }

    void retireAll() {
        for (Runner runner = idle.poll(); runner != null; runner = idle.poll()) {
            threads.execute(runner::retire);
        }
    }

    /** @param dispatch the attempt's, with its values decrypted */
    Result run(RunningAttempt attempt, Dispatch dispatch, AttemptLog log) throws IOException {
        Kind kind = kind(dispatch);
        areas.prepare(dispatch);
        busy.incrementAndGet();
        try {
            return run(kind, attempt, dispatch, log);
        } finally {
            busy.decrementAndGet();
        }
    }

    private Result run(Kind kind, RunningAttempt attempt, Dispatch dispatch, AttemptLog log) {
        Runner runner;
        try {
            runner = take(kind);
        } catch (IOException e) {
            return attempt.result(Status.TERMINATED, "no session runner: " + e.getMessage())
                    .build();
        }
        runner.mask = log.mask();
        runner.send(ToRunner.newBuilder().setDispatch(dispatch.toBuilder().setBounds(bounds(dispatch))));
        Signal stop = Signal.newBuilder()
                .setToken(attempt.dispatch().getToken())
                .setKind(Signal.Kind.STOP)
                .build();
        // Decided once, so that a late signal cannot hit a runner that has gone on to other work.
        CompletableFuture<Boolean> killed = new CompletableFuture<>();
        attempt.stopping().thenRunAsync(() -> runner.stopUnless(killed, stop), threads);
        attempt.killing().thenRunAsync(() -> runner.killUnless(killed), threads);
        Optional<Result> result = runner.awaitResult(attempt, log);
        if (runner.finish(killed) && result.isPresent()) {
            runner.idleSince = System.nanoTime();
            idle.push(runner);
            return result.get();
        }
        String fate = runner.bury();
        if (result.isPresent()) {
            return result.get();
        }
        if (killed.join()) {
            log.note("The session was killed");
            return attempt.result(Status.ABORTED, "").build();
        }
        log.note(fate);
        return attempt.result(Status.TERMINATED, fate).build();
    }

    private Kind kind(Dispatch dispatch) throws IOException {
        OsUsers users = settings.userFiles().users();
        OsUser user = users.find(dispatch.getOsUser());
        users.checkSharesFiles(user);
        return new Kind(
                user,
                user.isOfNode() ? settings.environment() : settings.environmentFor(user, dispatch.getBounds()),
                areas.of(dispatch.getOsUser()).root());
    }

    private Bounds.Builder bounds(Dispatch dispatch) {
        Set<String> own = Set.copyOf(dispatch.getBounds().getOwnVariablesList());
        return settings.userFiles()
                .onThisNode(dispatch.getBounds())
                .putAllPasswords(Maps.filterKeys(settings.environment(), own::contains));
    }

    private synchronized Runner take(Kind kind) throws IOException {
        for (Runner runner : idle) {
            if (runner.kind.equals(kind) && idle.remove(runner)) {
                if (!runner.child.hasExited()) {
                    return runner;
                }
                LOG.warn("While it had no work, {}", runner.bury());
            }
        }
        // So there are never more runners than slots, however many users there are.
        Optional.ofNullable(idle.size() + busy.get() > settings.slots() ? idle.pollLast() : null)
                .ifPresent(coldest -> threads.execute(coldest::retire));
        return new Runner(kind);
    }

    private Child start(Kind kind, Path temporary) throws IOException {
        List<String> command = new ArrayList<>(kind.user().prefix());
        if (kind.user().isOfNode()) {
            command.addAll(settings.runnerCommand().apply(kind.storage(), temporary));
            return lease.start(new Child.Launch(command, kind.environment(), Child.Errors.APART, List.of()));
        }
        command.addAll(FROM_ROOT);
        command.addAll(
                settings.runnerCommand().apply(LentFiles.at(Child.FIRST_LENT), LentFiles.at(Child.FIRST_LENT + 1)));
        try (Pinned area = Pinned.of(kind.storage());
                Pinned files = Pinned.of(temporary)) {
            return lease.start(new Child.Launch(
                    command, kind.environment(), Child.Errors.APART, List.of(area.descriptor(), files.descriptor())));
        }
    }

    private final class Runner {
        private final Kind kind;
        private final Path temporary = scratch.forRunner();
        private final Child child;
        private final Tail errors = new Tail();
        private final CompletableFuture<Void> errorsEnded;
        private volatile long idleSince = System.nanoTime();
        private volatile Mask mask = Mask.NONE;

        Runner(Kind kind) throws IOException {
            this.kind = kind;
            child = start(kind, temporary);
            errorsEnded = CompletableFuture.runAsync(this::readErrors, threads);
        }

        void send(ToRunner.Builder message) {
            try {
                message.build().writeDelimitedTo(child.input());
            } catch (IOException e) {
                // It has died, which the reader of its output reports.
                LOG.debug("Runner {} takes no input", child.pid(), e);
            }
        }

        synchronized void stopUnless(CompletableFuture<Boolean> decided, Signal stop) {
            if (!decided.isDone()) {
                send(ToRunner.newBuilder().setSignal(stop));
            }
        }

        void killUnless(CompletableFuture<Boolean> decided) {
            if (decided.complete(true)) {
                // A statement that waits for a lock would outlive the runner, so it may cancel those first.
                threads.execute(this::askToDie);
                awaitLastWords(CANCEL_MILLIS);
                lease.kill(child);
            }
        }

        private synchronized void askToDie() {
            send(ToRunner.newBuilder().setSignal(Signal.newBuilder().setKind(Signal.Kind.KILL)));
        }

        /** Returns whether the runner was spared. */
        synchronized boolean finish(CompletableFuture<Boolean> killed) {
            return killed.complete(false);
        }

        /** Empty if the runner dies, or its output makes no sense. */
        Optional<Result> awaitResult(RunningAttempt attempt, AttemptLog log) {
            try {
                for (FromRunner message = next(); message != null; message = next()) {
                    if (message.hasResult()) {
                        return Optional.of(message.getResult())
                                .filter(result -> ENDS.contains(result.getStatus()))
                                .map(result -> result.toBuilder()
                                        .setToken(attempt.dispatch().getToken())
                                        .clearPlanned()
                                        .build());
                    } else if (message.hasLog()) {
                        log.appendLine(message.getLog());
                    } else if (message.hasProgress()) {
                        attempt.report(message.getProgress());
                    }
                }
            } catch (IOException e) {
                LOG.debug("Runner {} broke off", child.pid(), e);
            }
            return Optional.empty();
        }

        private @Nullable FromRunner next() throws IOException {
            return FromRunner.parseDelimitedFrom(ByteStreams.limit(child.output(), LONGEST_MESSAGE));
        }

        /** Lets the runner exit by itself. */
        void retire() {
            child.input().close();
            awaitLastWords(10 * LAST_WORDS_MILLIS);
            bury();
        }

        /** Makes sure that the runner is gone, and says what became of it. */
        String bury() {
            awaitLastWords(LAST_WORDS_MILLIS);
            lease.kill(child);
            String exit = child.describeExit();
            lease.release(child);
            child.input().close();
            child.output().close();
            ScratchDirectory.remove(temporary);
            String fate = errors.after("the session's runner " + exit);
            return child.awaitExitCode() == OUT_OF_MEMORY_EXIT || fate.contains("OutOfMemoryError")
                    ? "out of memory (raise the node's runner memory, or lower commit-interval): " + fate
                    : fate;
        }

        private void awaitLastWords(long millis) {
            errorsEnded
                    .copy()
                    .completeOnTimeout(null, millis, TimeUnit.MILLISECONDS)
                    .join();
        }

        private void readErrors() {
            byte[] buffer = new byte[8192];
            try (Pipe.Input in = child.errors()) {
                for (int count = in.read(buffer); count > 0; count = in.read(buffer)) {
                    String text = mask.apply(new String(buffer, 0, count, UTF_8));
                    byte[] shown = text.getBytes(UTF_8);
                    errors.add(shown, shown.length);
                    LOG.info("Runner {}: {}", child.pid(), text.stripTrailing());
                }
            } catch (IOException e) {
                LOG.debug("Runner {} broke off", child.pid(), e);
            }
        }
    }
}
