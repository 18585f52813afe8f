package dev.pawl.session;

import dev.pawl.harness.Command;
import dev.pawl.ids.RunId;
import dev.pawl.session.context.RunnerSettings;
import dev.pawl.session.context.Stopwatch;
import dev.pawl.session.context.Supervisor;
import dev.pawl.spi.registry.Connectors;
import dev.pawl.storage.Storage;
import dev.pawl.wire.Dispatch;
import dev.pawl.wire.Progress;
import dev.pawl.wire.Result;
import java.nio.file.Path;

/** One dispatch, carried out on the caller's thread by the code that a runner uses. */
final class LocalAttempt implements Supervisor {
    private final Storage storage;
    private final RunnerSettings settings;
    private final Dispatch dispatch;
    private boolean stopsAfterACommit;
    private volatile Progress progress;
    private Stopwatch stopwatch = new Stopwatch();

    LocalAttempt(Storage storage, Path scratch, Dispatch dispatch, Connectors connectors) {
        this.storage = storage;
        this.settings = new RunnerSettings(400L << 20, 0, scratch.resolve("scratch"), connectors);
        this.dispatch = dispatch;
        this.progress = Progress.newBuilder()
                .setRowsCommitted(dispatch.getRowsCommitted())
                .build();
    }

    LocalAttempt stoppingAfterACommit(boolean stops) {
        stopsAfterACommit = stops;
        return this;
    }

    Result run() {
        Result.Builder result = new Sessions(storage, settings).run(dispatch, this);
        (result.hasProgress() ? result : result.setProgress(progress))
                .getProgressBuilder()
                .addAllTimings(stopwatch.timings());
        return result.build();
    }

    @Override
    public void log(String line) {
        Command.unchecked(() -> {
            storage.logs().append(new RunId(dispatch.getRunId()), dispatch.getLogId(), line + "\n");
            return null;
        });
    }

    @Override
    public void report(Progress latest) {
        progress = latest;
    }

    @Override
    public void show(Stopwatch shown) {
        stopwatch = shown;
    }

    @Override
    public boolean isStopping() {
        return stopsAfterACommit && progress.getRowsCommitted() > 0;
    }
}
