package dev.pawl.master;

import dev.pawl.engine.Engine;
import dev.pawl.engine.Views;
import dev.pawl.ids.RunId;
import dev.pawl.v1.Run;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;

/** Moves closed runs from memory to the history. The journal drops a run only when the history has synced it. */
final class Archiver implements Loop.Duty {
    /** Long enough that whoever started a short run still finds it in memory. */
    private static final long PERIOD_MILLIS = 1000;

    private static final int MANY_RUNS = 1000;

    private final Loop loop;
    private final Engine engine;
    private final Views views;
    private final MasterEnvironment environment;
    private long next;
    private boolean busy;

    Archiver(Loop loop, Engine engine, Views views, MasterEnvironment environment) {
        this.loop = loop;
        this.engine = engine;
        this.views = views;
        this.environment = environment;
        this.next = environment.steadyMillis() + PERIOD_MILLIS;
    }

    @Override
    public void tick() {
        if (!busy
                && (environment.steadyMillis() >= next || engine.hasBacklog())
                && !engine.archivable().isEmpty()) {
            busy = true;
            // Only what the journal holds may reach the history.
            loop.release(this::archive);
        }
    }

    private void archive() {
        List<Run> runs = engine.archivable().stream()
                .map(id -> views.run(id, "").orElseThrow())
                .toList();
        loop.offLoop(
                "write the history",
                () -> {
                    environment.archive(runs);
                    return runs;
                },
                written -> {
                    // A later append would make a torn one look like damage, so this epoch must end.
                    written.orElseThrow(
                                    () -> new UncheckedIOException(new IOException("the history cannot be written")))
                            .forEach(run -> engine.archived(new RunId(run.getId())));
                    busy = false;
                    next = environment.steadyMillis() + (engine.archivable().size() >= MANY_RUNS ? 0 : PERIOD_MILLIS);
                });
    }
}
