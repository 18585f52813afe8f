package dev.pawl.worker;

import dev.pawl.v1.Status;
import dev.pawl.wire.Dispatch;
import dev.pawl.wire.Progress;
import dev.pawl.wire.Result;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** One dispatch while it runs here: what has been asked of it, and how far it has come. */
final class RunningAttempt {
    private final Dispatch dispatch;
    private final Consumer<Progress> reporter;
    private final CompletableFuture<Void> stop = new CompletableFuture<>();
    private final CompletableFuture<Void> kill = new CompletableFuture<>();
    private volatile @Nullable Progress progress;
    private volatile boolean stoppedByMaster;
    private volatile boolean killedByMaster;

    RunningAttempt(Dispatch dispatch, Consumer<Progress> reporter) {
        this.dispatch = dispatch;
        this.reporter = reporter;
    }

    Dispatch dispatch() {
        return dispatch;
    }

    /** Completes when the work should end at its next checkpoint. */
    CompletableFuture<Void> stopping() {
        return stop;
    }

    /** Completes when the work should end now. */
    CompletableFuture<Void> killing() {
        return kill;
    }

    void stop(boolean byMaster) {
        stoppedByMaster |= byMaster;
        stop.complete(null);
    }

    void kill(boolean byMaster) {
        killedByMaster |= byMaster;
        kill.complete(null);
    }

    void report(Progress latest) {
        progress = latest.toBuilder().setToken(dispatch.getToken()).build();
        progress().ifPresent(reporter);
    }

    Optional<Progress> progress() {
        return Optional.ofNullable(progress);
    }

    Result.Builder result(Status status, String error) {
        Result.Builder result = Result.newBuilder()
                .setToken(dispatch.getToken())
                .setStatus(status)
                .setError(error);
        progress().ifPresent(result::setProgress);
        return result;
    }

    /** Whether the result is due to the node's shutdown, and not to the work or to the master. */
    boolean wasCutShort(Result result) {
        boolean stopped = result.getStatus() == Status.STOPPED || result.getDrained();
        boolean aborted = result.getStatus() == Status.ABORTED;
        return (stopped && stop.isDone() && !stoppedByMaster) || (aborted && !killedByMaster);
    }
}
