package dev.pawl.session.batch;

import dev.pawl.definition.Source;
import dev.pawl.session.attempt.SessionAttempt;
import dev.pawl.session.context.Stopwatch;
import dev.pawl.v1.SourceRows;
import dev.pawl.v1.TargetRows;
import dev.pawl.wire.Manifest;
import dev.pawl.wire.Progress;
import dev.pawl.wire.SpooledSource;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;

/**
 * An item's figures, reported as they change. The spool's and the load's are apart, as different items may own them.
 */
final class LoadFigures {
    private final SessionAttempt attempt;
    private final List<String> names;
    private final Consumer<Progress> listener;
    private final long[] unfit;
    private final long[] committed;
    private final long[] refused;
    private final Map<String, SourceRows.Builder> sources = new LinkedHashMap<>();
    private long read;
    private long unread;
    private long total;
    private long uncommitted;
    private String phase = "";
    private String checkpoint = "";

    LoadFigures(SessionAttempt attempt, List<String> names) {
        this(attempt, names, attempt.context().supervisor()::report);
    }

    LoadFigures(SessionAttempt attempt, List<String> names, Consumer<Progress> listener) {
        this.listener = listener;
        this.attempt = attempt;
        this.names = names;
        unfit = new long[names.size()];
        committed = new long[names.size()];
        refused = new long[names.size()];
    }

    synchronized void phase(String entered) {
        phase = entered;
        report();
    }

    synchronized void startSpool() {
        read = 0;
        unread = 0;
        for (Source source : attempt.session().sources()) {
            sources.put(source.name(), SourceRows.newBuilder().setName(source.name()));
        }
        Arrays.fill(unfit, 0);
        phase("spooling");
    }

    synchronized void read(String source, int rows) {
        read += rows;
        count(source, rows, 0);
        report();
    }

    /** A row that its source could not read. */
    synchronized void unreadable(String source) {
        unread++;
        count(source, 1, 1);
    }

    /** A row that a {@code rejects} query named, which may be of no one source. */
    synchronized void named(String source) {
        unread++;
        count(source, 0, 1);
    }

    synchronized SourceRows source(String name) {
        return Objects.requireNonNull(sources.get(name)).build();
    }

    synchronized void rejectedInSpool(int target) {
        unfit[target]++;
    }

    synchronized long rowsRead() {
        return read;
    }

    synchronized long rejectedInSpoolOf(int target) {
        return unfit[target];
    }

    synchronized long rejected() {
        return unread + Arrays.stream(unfit).sum() + Arrays.stream(refused).sum();
    }

    synchronized long committedTo(int target) {
        return committed[target];
    }

    synchronized long committed() {
        return Arrays.stream(committed).sum();
    }

    /** The figures of a spool, whichever attempt sealed it. */
    synchronized void sealed(Manifest manifest) {
        read = manifest.getRowsRead();
        Arrays.setAll(unfit, target -> manifest.getTargets(target).getRowsRejected());
        unread = manifest.getRowsRejected() - Arrays.stream(unfit).sum();
        for (SpooledSource source : manifest.getSourcesList()) {
            sources.put(
                    source.getName(),
                    SourceRows.newBuilder()
                            .setName(source.getName())
                            .setRowsRead(source.getRowsRead())
                            .setRowsRejected(source.getRowsRejected()));
        }
        total = manifest.getTargetsList().stream()
                .mapToLong(target -> target.getRows())
                .sum();
        report();
    }

    synchronized void written(long rowsOfTransaction) {
        uncommitted = rowsOfTransaction;
        report();
    }

    synchronized void loaded(int target, long rows, long rejected) {
        committed[target] = rows;
        if (attempt.session().targets().get(target).takesRows()) {
            attempt.context().stopwatch().setRows(Stopwatch.TARGET, names.get(target), rows);
        }
        refused[target] = rejected;
        uncommitted = 0;
        report();
    }

    synchronized void checkpoint(String reached) {
        checkpoint = reached;
        report();
    }

    synchronized void report() {
        // Until the checkpoints have been read, the journal knows more than this attempt does.
        long known = Math.max(committed(), attempt.dispatch().getRowsCommitted());
        Progress.Builder progress = Progress.newBuilder()
                .setRowsRead(read)
                .setRowsTotal(total)
                .setRowsCommitted(known)
                .setRowsWritten(known + uncommitted)
                .setRowsRejected(rejected())
                .setPhase(phase)
                .setCheckpoint(checkpoint);
        sources.values().forEach(progress::addSources);
        for (int target = 0; target < names.size(); target++) {
            progress.addTargets(TargetRows.newBuilder()
                    .setName(names.get(target))
                    .setRowsCommitted(committed[target])
                    .setRowsRejected(unfit[target] + refused[target]));
        }
        listener.accept(progress.build());
    }

    private void count(String source, long rows, long rejected) {
        SourceRows.Builder counts = sources.get(source);
        if (counts != null) {
            counts.setRowsRead(counts.getRowsRead() + rows).setRowsRejected(counts.getRowsRejected() + rejected);
        }
    }
}
