package dev.pawl.worker;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import dev.pawl.storage.DurableFiles;
import dev.pawl.v1.Status;
import dev.pawl.wire.FromRunner;
import dev.pawl.wire.Result;
import dev.pawl.wire.Signal;
import dev.pawl.wire.ToRunner;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Deque;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** An incarnation's session runners: JVMs that take one dispatch at a time, and are kept warm for the next. */
final class Runners {
    private static final Logger LOG = LoggerFactory.getLogger(Runners.class);
    private static final long LAST_WORDS_MILLIS = 500;
    private static final long CANCEL_MILLIS = 2000;
    private static final int OUT_OF_MEMORY_EXIT = 3;
    private static final Pattern SCRATCH = Pattern.compile("pawl-runner-(\\d{1,9})");

    private final WorkerSettings settings;
    private final Lease lease;
    private final Executor threads;
    // The one used last comes first: it is the warmest, and the others get to retire.
    private final Deque<Runner> idle = new ConcurrentLinkedDeque<>();

    Runners(WorkerSettings settings, Lease lease, Executor threads) {
        this.settings = settings;
        this.lease = lease;
        this.threads = threads;
        threads.execute(this::removeScratchOfDeadRunners);
    }

    /** Starts a runner ahead of need, unless one is waiting. */
    synchronized void warmUp() throws IOException {
        if (idle.isEmpty()) {
            idle.push(new Runner());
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

    Result run(Attempt attempt, AttemptLog log) {
        Runner runner;
        try {
            runner = take();
        } catch (IOException e) {
            return attempt.result(Status.TERMINATED, "no session runner: " + e.getMessage())
                    .build();
        }
        runner.send(ToRunner.newBuilder().setDispatch(attempt.dispatch()));
        Signal stop = Signal.newBuilder()
                .setToken(attempt.dispatch().getToken())
                .setKind(Signal.Kind.STOP)
                .build();
        // Decided once, so that a late signal cannot hit a runner that has gone on to other work.
        CompletableFuture<Boolean> killed = new CompletableFuture<>();
        attempt.stopping().thenRunAsync(() -> runner.stopUnless(killed, stop), threads);
        attempt.killing().thenRunAsync(() -> runner.killUnless(killed), threads);
        Optional<Result> result = runner.awaitResult(attempt);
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

    private synchronized Runner take() throws IOException {
        for (Runner runner = idle.poll(); runner != null; runner = idle.poll()) {
            if (!runner.child.hasExited()) {
                return runner;
            }
            LOG.warn("While it had no work, {}", runner.bury());
        }
        return new Runner();
    }

    /** A runner that is killed, alone or with its node, leaves what it had spilled to disk. */
    private void removeScratchOfDeadRunners() {
        try {
            for (Path directory : DurableFiles.list(settings.runnerScratch())) {
                Matcher name = SCRATCH.matcher(directory.toFile().getName());
                if (name.matches()
                        && ProcessHandle.of(Long.parseLong(name.group(1))).isEmpty()
                        && Files.getOwner(directory, NOFOLLOW_LINKS)
                                .getName()
                                .equals(System.getProperty("user.name"))) {
                    DurableFiles.deleteTree(directory);
                }
            }
        } catch (IOException e) {
            LOG.debug("Temporary files of dead runners remain", e);
        }
    }

    private final class Runner {
        private final Child child = lease.start(settings.runnerCommand(), settings.environment(), Child.Errors.APART);
        private final Tail errors = new Tail();
        private final CompletableFuture<Void> errorsEnded = CompletableFuture.runAsync(this::readErrors, threads);
        private volatile long idleSince = System.nanoTime();

        Runner() throws IOException {}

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
        Optional<Result> awaitResult(Attempt attempt) {
            try {
                for (FromRunner message = next(); message != null; message = next()) {
                    if (message.hasResult()) {
                        return Optional.of(message.getResult());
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
            return FromRunner.parseDelimitedFrom(child.output());
        }

        /** Lets the runner exit by itself, so that it removes its temporary files. */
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
            removeScratchOfDeadRunners();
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
                    errors.add(buffer, count);
                    LOG.info("Runner {}: {}", child.pid(), new String(buffer, 0, count, UTF_8).stripTrailing());
                }
            } catch (IOException e) {
                LOG.debug("Runner {} broke off", child.pid(), e);
            }
        }
    }
}
