package dev.pawl.runner;

import dev.pawl.session.context.Supervisor;
import dev.pawl.session.rows.Tasks;
import dev.pawl.storage.Logs;
import dev.pawl.wire.Dispatch;
import dev.pawl.wire.FromRunner;
import dev.pawl.wire.Progress;
import dev.pawl.wire.Result;
import java.io.IOException;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;

/** What passes between one attempt and the world while it runs: its log, its progress, a stop, and its result. */
final class Supervision implements Supervisor {
    private static final DateTimeFormatter TIME =
            DateTimeFormatter.ofPattern("uuuu-MM-dd'T'HH:mm:ss.SSS'Z'").withZone(ZoneOffset.UTC);

    private final Dispatch dispatch;
    private final Logs logs;
    private final Consumer<FromRunner> worker;
    private final Set<Runnable> cancels = ConcurrentHashMap.newKeySet();
    private volatile Progress progress;
    private volatile String waitingFor = "";
    private volatile boolean stopping;

    // Guarded by this, so that no progress follows the result.
    private Progress sent = Progress.getDefaultInstance();
    private boolean finished;
    private boolean aborted;

    Supervision(Dispatch dispatch, Logs logs, Consumer<FromRunner> worker) {
        this.dispatch = dispatch;
        this.logs = logs;
        this.worker = worker;
        this.progress = Progress.newBuilder()
                .setRowsCommitted(dispatch.getRowsCommitted())
                .build();
    }

    /** A log that cannot be written is no reason to give a load up. */
    @Override
    public void log(String line) {
        try {
            logs.append(dispatch.getRunId(), dispatch.getLogId(), TIME.format(Instant.now()) + " " + line + "\n");
        } catch (IOException e) {
            System.err.println("The log of run " + dispatch.getRunId() + " cannot be written: " + e);
        }
    }

    @Override
    public void report(Progress latest) {
        progress = latest;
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

    /** Ends the statements that the attempt has under way, which would outlive its process. No result follows. */
    void abort() {
        stopping = true;
        synchronized (this) {
            aborted = true;
            finished = true;
        }
        CompletableFuture.allOf(cancels.stream()
                        .map(cancel -> CompletableFuture.runAsync(cancel, Tasks.thread("cancel")))
                        .toArray(CompletableFuture<?>[]::new))
                .join();
    }

    void stop(long token) {
        if (token == dispatch.getToken()) {
            stopping = true;
            log("Told to stop at the next checkpoint");
        }
    }

    synchronized void tick() {
        Progress.Builder latest = progress.toBuilder().setToken(dispatch.getToken());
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
        result.setToken(dispatch.getToken()).getProgressBuilder().setToken(dispatch.getToken());
        worker.accept(FromRunner.newBuilder().setResult(result).build());
    }
}
