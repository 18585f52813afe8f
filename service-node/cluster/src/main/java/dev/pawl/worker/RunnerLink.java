package dev.pawl.worker;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.io.ByteStreams;
import dev.pawl.access.Mask;
import dev.pawl.v1.Status;
import dev.pawl.wire.Dispatch;
import dev.pawl.wire.FromRunner;
import dev.pawl.wire.MemoryGrant;
import dev.pawl.wire.Result;
import dev.pawl.wire.Signal;
import dev.pawl.wire.ToRunner;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One runner's process, and the sessions that are in it. */
final class RunnerLink {
    private static final Logger LOG = LoggerFactory.getLogger(RunnerLink.class);
    private static final long LAST_WORDS_MILLIS = 500;
    private static final long CANCEL_MILLIS = 3000;
    private static final int OUT_OF_MEMORY_EXIT = 3;
    // Another user's runner may send anything.
    private static final int LONGEST_MESSAGE = 16 << 20;
    private static final Set<Status> ENDS =
            Set.of(Status.SUCCEEDED, Status.FAILED, Status.STOPPED, Status.ABORTED, Status.TERMINATED);

    /** A session's place in the runner. */
    record Seat(RunningAttempt attempt, AttemptLog log, CompletableFuture<Result> result) {
        long token() {
            return attempt.dispatch().getToken();
        }
    }

    private final Child child;
    private final Path temporary;
    private final Lease lease;
    private final MappingMemory memory;
    private final Executor threads;
    private final Tail errors = new Tail();
    private final CompletableFuture<Void> errorsEnded;
    private final Map<Long, Seat> seats = new ConcurrentHashMap<>();
    private final Object sending = new Object();
    private volatile List<Mask> masks = List.of();

    // Guarded by this.
    private boolean closed;
    private boolean worked;
    private long idleSince = System.nanoTime();

    RunnerLink(Child child, Path temporary, Lease lease, MappingMemory memory, Executor threads) {
        this.child = child;
        this.temporary = temporary;
        this.lease = lease;
        this.memory = memory;
        this.threads = threads;
        errorsEnded = CompletableFuture.runAsync(this::readErrors, threads);
        threads.execute(this::readMessages);
    }

    /** Says whether the session has got a place. */
    synchronized boolean admit(Seat seat, int most) {
        boolean alone = Stream.concat(Stream.of(seat), seats.values().stream())
                .anyMatch(each -> each.attempt().dispatch().getAlone());
        if (closed || seats.size() >= (alone ? 1 : most)) {
            return false;
        }
        seats.put(seat.token(), seat);
        worked = true;
        masks = seats.values().stream().map(each -> each.log().mask()).toList();
        return true;
    }

    /** Call it for a seat that was admitted. */
    Result run(Seat seat, Dispatch.Builder dispatch) {
        send(ToRunner.newBuilder().setDispatch(dispatch));
        seat.attempt().stopping().thenRunAsync(() -> signal(seat, Signal.Kind.STOP), threads);
        seat.attempt().killing().thenRunAsync(() -> abort(seat), threads);
        try {
            return seat.result().join();
        } finally {
            memory.release(seat.token());
        }
    }

    void practise() {
        send(ToRunner.newBuilder().setPractise(true));
    }

    synchronized boolean hasWorked() {
        return worked;
    }

    synchronized boolean isClosed() {
        return closed;
    }

    /** Zero while it has work. */
    synchronized Duration idleFor() {
        return seats.isEmpty() ? Duration.ofNanos(System.nanoTime() - idleSince) : Duration.ZERO;
    }

    /** Lets it exit, unless it has work. */
    synchronized void retire() {
        if (seats.isEmpty() && !closed) {
            closed = true;
            threads.execute(() -> {
                child.input().close();
                awaitLastWords(10 * LAST_WORDS_MILLIS);
                lease.kill(child);
            });
        }
    }

    private void abort(Seat seat) {
        // A frozen runner would block the sender.
        threads.execute(() -> signal(seat, Signal.Kind.KILL));
        seat.result()
                .copy()
                .completeOnTimeout(Result.getDefaultInstance(), CANCEL_MILLIS, TimeUnit.MILLISECONDS)
                .join();
        synchronized (this) {
            if (!seats.containsKey(seat.token())) {
                return;
            }
            closed = true;
        }
        LOG.warn("Runner {} is killed, since a session in it does not obey an abort", child.pid());
        lease.kill(child);
    }

    private void signal(Seat seat, Signal.Kind kind) {
        if (!seat.result().isDone()) {
            send(ToRunner.newBuilder()
                    .setSignal(Signal.newBuilder().setToken(seat.token()).setKind(kind)));
        }
    }

    private void send(ToRunner.Builder message) {
        synchronized (sending) {
            try {
                message.build().writeDelimitedTo(child.input());
            } catch (IOException e) {
                // It has died, which the reader of its output reports.
                LOG.debug("Runner {} takes no input", child.pid(), e);
            }
        }
    }

    /** Until the runner dies, or its output makes no sense. */
    private void readMessages() {
        try {
            for (FromRunner message = next(); message != null; message = next()) {
                Seat seat = seats.get(message.getToken());
                if (seat != null) {
                    take(seat, message);
                }
            }
        } catch (IOException e) {
            LOG.debug("Runner {} broke off", child.pid(), e);
        } finally {
            bury();
        }
    }

    private @Nullable FromRunner next() throws IOException {
        return FromRunner.parseDelimitedFrom(ByteStreams.limit(child.output(), LONGEST_MESSAGE));
    }

    private void take(Seat seat, FromRunner message) throws IOException {
        switch (message.getKindCase()) {
            case LOG -> seat.log().appendLine(message.getLog());
            case PROGRESS -> seat.attempt().report(message.getProgress());
            case MEMORY ->
                memory.wish(
                        seat.token(),
                        message.getMemory(),
                        bytes -> threads.execute(() -> send(ToRunner.newBuilder()
                                .setMemory(MemoryGrant.newBuilder()
                                        .setToken(seat.token())
                                        .setBytes(bytes)))));
            case RESULT -> {
                if (!ENDS.contains(message.getResult().getStatus())) {
                    throw new IOException("a result that is no end");
                }
                if (message.getResult().getStatus() == Status.ABORTED) {
                    seat.log().note("The session was cancelled");
                }
                leave(
                        seat,
                        message.getResult().toBuilder()
                                .setToken(seat.token())
                                .clearPlanned()
                                .clearRunnerLost());
            }
            case KIND_NOT_SET -> throw new IOException("a message of no known kind");
        }
    }

    private void leave(Seat seat, Result.Builder result) {
        synchronized (this) {
            seats.remove(seat.token());
            idleSince = System.nanoTime();
        }
        seat.result().complete(result.build());
    }

    /** Makes sure that the runner is gone, and tells its sessions what became of it. */
    private void bury() {
        boolean expected;
        synchronized (this) {
            expected = closed;
            closed = true;
        }
        awaitLastWords(LAST_WORDS_MILLIS);
        lease.kill(child);
        String exit = "the session's runner " + child.describeExit();
        lease.release(child);
        child.input().close();
        child.output().close();
        ScratchDirectory.remove(temporary);

        List<Seat> lost = List.copyOf(seats.values());
        String words = errors.after(exit);
        // Its last words may be about another folder's session.
        String fate = lost.size() > 1
                ? exit + " with " + lost.size() + " sessions in it; each goes on in a runner of its own"
                : child.awaitExitCode() == OUT_OF_MEMORY_EXIT || words.contains("OutOfMemoryError")
                        ? "out of memory (raise the node's runner-heap, or lower commit-interval): " + words
                        : words;
        if (lost.isEmpty() && !expected) {
            LOG.warn("While it had no work, {}", fate);
        }
        for (Seat seat : lost) {
            boolean killed = seat.attempt().killing().isDone();
            seat.log().note(killed ? "The session was killed" : fate);
            leave(
                    seat,
                    killed
                            ? seat.attempt().result(Status.ABORTED, "")
                            : seat.attempt()
                                    .result(Status.TERMINATED, fate)
                                    .setRunnerLost(true)
                                    .setPlanned(lost.size() > 1));
        }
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
                String text = new String(buffer, 0, count, UTF_8);
                for (Mask mask : masks) {
                    text = mask.apply(text);
                }
                byte[] shown = text.getBytes(UTF_8);
                errors.add(shown, shown.length);
                LOG.info("Runner {}: {}", child.pid(), text.stripTrailing());
            }
        } catch (IOException e) {
            LOG.debug("Runner {} broke off", child.pid(), e);
        }
    }
}
