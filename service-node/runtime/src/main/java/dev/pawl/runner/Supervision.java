package dev.pawl.runner;

import com.google.common.collect.Queues;
import dev.pawl.session.context.Stopwatch;
import dev.pawl.session.context.Supervisor;
import dev.pawl.spi.SessionException;
import dev.pawl.v1.Status;
import dev.pawl.v1.Timing;
import dev.pawl.wire.Dispatch;
import dev.pawl.wire.FromRunner;
import dev.pawl.wire.MemoryWish;
import dev.pawl.wire.Progress;
import dev.pawl.wire.Result;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalLong;
import java.util.Set;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Supplier;

/** What passes between one attempt and the world while it runs: its log, its progress, a stop, and its result. */
final class Supervision implements Supervisor {

    private static final Duration LONGEST_HOLD = Duration.ofSeconds(1);
    private static final Duration GRANT_PATIENCE = Duration.ofMillis(200);
    private static final int LONGEST_LINE = 1 << 20;

    private final Dispatch dispatch;

    private final Consumer<FromRunner.Builder> worker;
    private final Executor threads;
    private final BlockingQueue<Long> grants = new LinkedBlockingQueue<>();
    private final Set<Runnable> cancels = ConcurrentHashMap.newKeySet();
    private final Set<CompletableFuture<Void>> holds = ConcurrentHashMap.newKeySet();
    private volatile Progress progress;
    private volatile String waitingFor = "";
    private volatile boolean stopping;
    private volatile Supplier<List<Timing>> timings = List::of;

    // Guarded by this, so that no progress follows the result.
    private Progress sent = Progress.getDefaultInstance();
    private boolean finished;
    private boolean aborted;

    Supervision(Dispatch dispatch, Consumer<FromRunner.Builder> worker, Executor threads) {
        this.threads = threads;
        this.dispatch = dispatch;

        this.worker = worker;
        this.progress = Progress.newBuilder()
                .setRowsCommitted(dispatch.getRowsCommitted())
                .build();
    }

    /** After an abort, lines would only tell of the connections that it has cut. */
    @Override
    public synchronized void log(String line) {
        if (!finished && !aborted) {
            worker.accept(FromRunner.newBuilder().setLog(line.substring(0, Math.min(line.length(), LONGEST_LINE))));
        }
    }

    @Override
    public void report(Progress latest) {
        progress = latest;
    }

    @Override
    public void show(Stopwatch stopwatch) {
        timings = stopwatch::timings;
    }

    @Override
    public void waitingFor(String what) {
        waitingFor = what;
    }

    @Override
    public boolean isStopping() {
        return stopping;
    }

    @Override
    public OptionalLong memory(MemoryWish wish) {
        worker.accept(FromRunner.newBuilder().setMemory(wish));
        List<Long> granted = new ArrayList<>();
        try {
            while (wish != MemoryWish.NO_MEMORY
                    && Queues.drainUninterruptibly(grants, granted, 1, GRANT_PATIENCE) == 0) {
                checkStop();
                waitingFor("memory, which other mappings on its node hold");
            }
        } finally {
            waitingFor("");
        }
        return granted.stream().mapToLong(Long::longValue).findFirst();
    }

    void granted(long bytes) {
        grants.add(bytes);
    }

    @Override
    public synchronized Runnable onAbort(Runnable cancel) {
        refuseIfAborted();
        cancels.add(cancel);
        return () -> cancels.remove(cancel);
    }

    @Override
    public synchronized Runnable holdAbort() {
        refuseIfAborted();
        CompletableFuture<Void> hold = new CompletableFuture<>();
        holds.add(hold);
        return () -> {
            holds.remove(hold);
            hold.complete(null);
        };
    }

    private void refuseIfAborted() {
        if (aborted) {
            throw SessionException.stopped("aborted");
        }
    }

    /** Ends the statements that the attempt has under way, and lets it neither connect nor commit again. */
    void abort() {
        stopping = true;
        synchronized (this) {
            aborted = true;
        }
        CompletableFuture.allOf(holds.toArray(CompletableFuture<?>[]::new))
                .completeOnTimeout(null, LONGEST_HOLD.toMillis(), TimeUnit.MILLISECONDS)
                .join();
        tick();
        cancels.forEach(threads::execute);
    }

    void stop() {
        stopping = true;
        log("Told to stop at the next checkpoint");
    }

    synchronized void tick() {
        Progress.Builder latest =
                progress.toBuilder().setToken(dispatch.getToken()).addAllTimings(timings.get());
        if (!waitingFor.isEmpty()) {
            latest.setPhase("waiting for " + waitingFor);
        }
        if (!finished && !latest.build().equals(sent)) {
            sent = latest.build();
            worker.accept(FromRunner.newBuilder().setProgress(sent));
        }
    }

    synchronized void finish(Result.Builder result) {
        if (aborted) {
            result.setStatus(Status.ABORTED)
                    .clearError()
                    .clearErrorCode()
                    .clearStages()
                    .clearAssignments()
                    .clearDrained();
        }
        finished = true;
        if (!result.hasProgress()) {
            result.setProgress(progress);
        }
        result.setToken(dispatch.getToken())
                .getProgressBuilder()
                .setToken(dispatch.getToken())
                .addAllTimings(timings.get());
        worker.accept(FromRunner.newBuilder().setResult(result));
    }
}
