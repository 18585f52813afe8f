package dev.pawl.runner;

import dev.pawl.ids.FenceToken;
import dev.pawl.session.context.Stopwatch;
import dev.pawl.session.context.Supervisor;
import dev.pawl.spi.Background;
import dev.pawl.spi.SessionException;
import dev.pawl.v1.Timing;
import dev.pawl.wire.Dispatch;
import dev.pawl.wire.FromRunner;
import dev.pawl.wire.Progress;
import dev.pawl.wire.Result;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Supplier;

/** What passes between one attempt and the world while it runs: its log, its progress, a stop, and its result. */
final class Supervision implements Supervisor {

    private static final Duration LONGEST_HOLD = Duration.ofSeconds(1);
    private static final int LONGEST_LINE = 1 << 20;

    private final Dispatch dispatch;

    private final Consumer<FromRunner> worker;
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

    Supervision(Dispatch dispatch, Consumer<FromRunner> worker) {
        this.dispatch = dispatch;

        this.worker = worker;
        this.progress = Progress.newBuilder()
                .setRowsCommitted(dispatch.getRowsCommitted())
                .build();
    }

    /** A line that comes after the result would land in the log of the next attempt. */
    @Override
    public synchronized void log(String line) {
        if (!finished) {
            worker.accept(FromRunner.newBuilder()
                    .setLog(line.substring(0, Math.min(line.length(), LONGEST_LINE)))
                    .build());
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
    public Runnable onAbort(Runnable cancel) {
        cancels.add(cancel);
        return () -> cancels.remove(cancel);
    }

    @Override
    public synchronized Runnable holdAbort() {
        if (aborted) {
            throw SessionException.stopped("aborted");
        }
        CompletableFuture<Void> hold = new CompletableFuture<>();
        holds.add(hold);
        return () -> {
            holds.remove(hold);
            hold.complete(null);
        };
    }

    /** Ends the statements that the attempt has under way, which would outlive its process. No result follows. */
    void abort() {
        stopping = true;
        synchronized (this) {
            aborted = true;
        }
        CompletableFuture.allOf(holds.toArray(CompletableFuture<?>[]::new))
                .completeOnTimeout(null, LONGEST_HOLD.toMillis(), TimeUnit.MILLISECONDS)
                .join();
        synchronized (this) {
            tick();
            finished = true;
        }
        CompletableFuture.allOf(cancels.stream()
                        .map(cancel -> CompletableFuture.runAsync(cancel, Background.thread("cancel")))
                        .toArray(CompletableFuture<?>[]::new))
                .join();
    }

    void stop(FenceToken token) {
        if (token.value() == dispatch.getToken()) {
            stopping = true;
            log("Told to stop at the next checkpoint");
        }
    }

    synchronized void tick() {
        Progress.Builder latest =
                progress.toBuilder().setToken(dispatch.getToken()).addAllTimings(timings.get());
        if (!waitingFor.isEmpty()) {
            latest.setPhase("waiting for " + waitingFor);
        }
        if (!finished && !latest.build().equals(sent)) {
            sent = latest.build();
            worker.accept(FromRunner.newBuilder().setProgress(sent).build());
        }
    }

    synchronized void finish(Result.Builder result) {
        if (aborted) {
            return;
        }
        finished = true;
        if (!result.hasProgress()) {
            result.setProgress(progress);
        }
        result.setToken(dispatch.getToken())
                .getProgressBuilder()
                .setToken(dispatch.getToken())
                .addAllTimings(timings.get());
        worker.accept(FromRunner.newBuilder().setResult(result).build());
    }
}
