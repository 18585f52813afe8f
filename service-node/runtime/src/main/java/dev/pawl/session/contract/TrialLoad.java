package dev.pawl.session.contract;

import dev.pawl.ids.RunId;
import dev.pawl.session.Sessions;
import dev.pawl.session.context.RunnerSettings;
import dev.pawl.session.context.Supervisor;
import dev.pawl.storage.Rejects;
import dev.pawl.storage.Storage;
import dev.pawl.v1.Status;
import dev.pawl.wire.Dispatch;
import dev.pawl.wire.Progress;
import dev.pawl.wire.RejectedRow;
import dev.pawl.wire.Result;
import dev.pawl.wire.Stage;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BooleanSupplier;

/** One load of the contract, run in this process. It stands in for the engine, and goes on where it last failed. */
final class TrialLoad {
    private static final int MOST_REJECTS = 1000;

    /** They only grow, as a journal's do. */
    private static final AtomicLong TOKENS = new AtomicLong();

    private final Storage storage;
    private final RunnerSettings settings;
    private final Dispatch.Builder dispatch;
    private final Deque<Stage.Step> items = new ArrayDeque<>(List.of(Stage.Step.getDefaultInstance()));
    private final List<Progress> done = new ArrayList<>();

    TrialLoad(Storage storage, RunnerSettings settings, Dispatch.Builder dispatch) {
        this.storage = storage;
        this.settings = settings;
        this.dispatch = dispatch;
    }

    TrialLoad succeeds() {
        Result result = run();
        if (result.getStatus() != Status.SUCCEEDED) {
            throw new Breach("a session failed: " + result.getError().replaceFirst("^\\w+\\.yaml:[\\d:]+ ", ""));
        }
        return this;
    }

    void fails(String saying) {
        Result result = run();
        if (result.getStatus() != Status.FAILED || !result.getError().contains(saying)) {
            throw new Breach("a session should have failed with \"%s\", and ended %s %s"
                    .formatted(saying, result.getStatus(), result.getError()));
        }
    }

    void stopsAfterACommit() {
        Result result = attempt(() -> true);
        if (result.getStatus() != Status.STOPPED) {
            throw new Breach("a session should have stopped at its first checkpoint, and ended %s %s"
                    .formatted(result.getStatus(), result.getError()));
        }
    }

    /**
     * One attempt at the current item.
     *
     * @param afterACommit called once, between its first transaction and its second; says whether it is to stop
     */
    Result attempt(BooleanSupplier afterACommit) {
        Dispatch.Builder item = dispatch.clone()
                .setToken(TOKENS.incrementAndGet())
                .setPartition(items.element().getPartition());
        item.getWorkBuilder().getSessionBuilder().setStep(items.element().getStep());
        Watch watch = new Watch(afterACommit, item.getRowsCommitted());
        Result.Builder result = new Sessions(storage, settings).run(item.build(), watch);
        if (!result.hasProgress()) {
            result.setProgress(watch.progress);
        }
        watch.report(result.getProgress());
        return result.build();
    }

    void raiseRejectLimit(long limit) {
        dispatch.setRejectLimit(limit);
    }

    /** Read, committed and rejected. */
    List<Long> counts() {
        return List.of(
                done.stream().mapToLong(Progress::getRowsRead).sum(),
                done.stream().mapToLong(Progress::getRowsCommitted).sum(),
                done.stream().mapToLong(Progress::getRowsRejected).sum());
    }

    List<RejectedRow> rejects() throws IOException {
        return new Rejects(storage)
                .read(new RunId(dispatch.getRunId()), dispatch.getTask(), "", MOST_REJECTS)
                .rows();
    }

    private Result run() {
        while (true) {
            Result result = attempt(() -> false);
            if (result.getStatus() != Status.SUCCEEDED) {
                return result;
            }
            items.remove();
            dispatch.clearRowsCommitted();
            done.add(result.getProgress());
            result.getStagesList().forEach(stage -> items.addAll(stage.getStepsList()));
            if (items.isEmpty()) {
                return result;
            }
        }
    }

    private final class Watch implements Supervisor {
        private final BooleanSupplier afterACommit;
        private final long before;
        private final AtomicBoolean called = new AtomicBoolean();
        private volatile Progress progress = Progress.getDefaultInstance();
        private volatile boolean stopping;

        Watch(BooleanSupplier afterACommit, long before) {
            this.afterACommit = afterACommit;
            this.before = before;
        }

        @Override
        public void log(String line) {}

        @Override
        public void report(Progress latest) {
            progress = latest;
            dispatch.setRowsCommitted(Math.max(dispatch.getRowsCommitted(), latest.getRowsCommitted()));
        }

        @Override
        public boolean isStopping() {
            if (progress.getRowsCommitted() > before && !called.getAndSet(true)) {
                stopping = afterACommit.getAsBoolean();
            }
            return stopping;
        }
    }
}
