package dev.pawl.session.batch;

import dev.pawl.definition.Target;
import dev.pawl.session.attempt.SessionAttempt;
import dev.pawl.session.spool.SpoolWriter;
import dev.pawl.spi.Background;
import dev.pawl.spi.SessionException;
import dev.pawl.spi.rows.ColumnStyles;
import dev.pawl.spi.rows.RowStream;
import dev.pawl.spi.rows.TextStyle;
import dev.pawl.wire.Manifest;
import java.io.IOException;
import java.util.EnumSet;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Future;
import org.jspecify.annotations.Nullable;

/**
 * Starts a plain insert while its spool is still being written, so that the database need not wait for the sources. It
 * commits nothing before this attempt has sealed that very spool, and rolls back if that does not happen; the ordinary
 * load then does the work.
 */
final class EarlyLoad implements Spooler.Watcher, AutoCloseable {
    private final SessionAttempt attempt;
    private final SessionTargets targets;
    private final LoadFigures figures;
    private final CompletableFuture<Boolean> sealed = new CompletableFuture<>();
    private @Nullable Future<?> running;
    private volatile boolean abandoned;
    private volatile boolean passedSeal;

    EarlyLoad(SessionAttempt attempt, SessionTargets targets, LoadFigures figures) {
        this.attempt = attempt;
        this.targets = targets;
        this.figures = figures;
    }

    @Override
    public void growing(SpoolWriter spool) {
        if (!abandoned && isPlainInsert()) {
            TransactionGroup group =
                    TransactionGroup.of(targets, List.of(0), 0, EnumSet.allOf(TransactionGroup.Kind.class));
            ExecutorService thread = Background.thread("early-load");
            running = thread.submit(() -> {
                new GroupLoad(attempt, targets, group, feed(spool), figures).run(List.of());
                return true;
            });
            thread.shutdown();
        }
    }

    /** Waits for the load, and says whether it has done all there was to do. */
    boolean completes(Manifest manifest) throws IOException {
        if (running == null || abandoned) {
            return false;
        }
        abandoned |= !attempt.wrote(manifest);
        sealed.complete(!abandoned);
        try {
            Background.await(running);
            return true;
        } catch (IOException | RuntimeException e) {
            // Whatever failed before the first commit, the ordinary load meets it again if it is real.
            if (passedSeal
                    || (e instanceof SessionException failure && failure.ending() != SessionException.Ending.FAILED)) {
                throw e;
            }
            return false;
        }
    }

    /** Rolls back a load that has not been let past the seal, and waits for that. */
    @Override
    public void abandon() {
        abandoned = true;
        if (sealed.complete(false) && running != null) {
            try {
                Background.await(running);
            } catch (IOException | RuntimeException rolledBack) {
                return;
            }
        }
    }

    @Override
    public void close() {
        abandon();
    }

    private boolean isPlainInsert() {
        if (targets.names().size() != 1 || !targets.isTable(0) || targets.takesTurns()) {
            return false;
        }
        Target.Table table = targets.table(0);
        return table.mode() == Target.Mode.INSERT
                && !table.truncate()
                && table.sequence() == null
                && table.postSql().isEmpty()
                && !targets.mayAppear(0)
                && targets.database(0).dialect().insertsWithoutBlocking()
                // Loads that each held one of a pool's connections could all be waiting for a second, to read with.
                && !targets.database(0).isPooled();
    }

    private GroupLoad.Feed feed(SpoolWriter spool) {
        return new GroupLoad.Feed() {
            @Override
            public Manifest manifest() {
                return Manifest.newBuilder().setToken(attempt.token().value()).build();
            }

            @Override
            public RowStream rows(int target, long skipped) {
                return attempt.context().stopwatch().untimed(spool.tail(skipped));
            }

            @Override
            public long count(int target) {
                return spool.rows();
            }

            /** The table was there to fit the rows to, so no text is left to convert. */
            @Override
            public ColumnStyles styles(int target) {
                return ColumnStyles.all(TextStyle.in(attempt.context().zone()));
            }

            @Override
            public long otherRejects(int partition) {
                return 0;
            }

            @Override
            public boolean isSealed() {
                return sealed.isDone();
            }

            @Override
            public void awaitSeal() throws IOException {
                if (!Background.await(sealed)) {
                    throw new IOException("this attempt's spool was not sealed");
                }
                passedSeal = true;
            }
        };
    }
}
