package dev.pawl.session.realtime;

import dev.pawl.session.state.HighWater;
import dev.pawl.session.state.StateFence;
import dev.pawl.session.state.Store;
import dev.pawl.session.state.Store.Output;
import dev.pawl.session.table.BadRowSearch;
import dev.pawl.spi.rows.BadRows;
import dev.pawl.spi.rows.Batch;
import dev.pawl.wire.ReaderState;
import dev.pawl.wire.RealTimeState;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;

/** Targets that commit together, with their open transaction: its rows, its counts and its rejects. */
final class Sink {
    /** Brings the state up to date, as part of a commit. */
    interface Update {
        /** @return false to roll back instead */
        boolean apply(RealTimeState found, RealTimeState.Builder next) throws IOException;
    }

    private final Store store;
    private final StateFence fence;
    private final List<Integer> targets;
    private final Mapper mapper;
    private final PendingRejects rejects;
    private final int partition;
    private final Supplier<Runnable> holdAbort;
    /** The last sink to commit is the one that keeps what no sink could use, so that it is kept once. */
    private final boolean last;

    private final Map<Integer, Long> written = new HashMap<>();
    private final Map<String, Long> readBySource = new HashMap<>();
    private final Map<String, Long> rejectedBySource = new HashMap<>();
    private long read;
    private long emptyings;
    private RealTimeState state = RealTimeState.getDefaultInstance();

    Sink(
            Store store,
            StateFence fence,
            List<Integer> targets,
            Mapper mapper,
            PendingRejects rejects,
            int partition,
            boolean last,
            Supplier<Runnable> holdAbort) {
        this.holdAbort = holdAbort;
        this.store = store;
        this.fence = fence;
        this.targets = targets;
        this.mapper = mapper;
        this.rejects = rejects;
        this.partition = partition;
        this.last = last;
    }

    Store store() {
        return store;
    }

    StateFence fence() {
        return fence;
    }

    List<Integer> targets() {
        return targets;
    }

    boolean isLast() {
        return last;
    }

    /** As of this attempt's last commit. */
    RealTimeState state() {
        return state;
    }

    ReaderState reader() {
        return state.getReadersOrDefault(partition, ReaderState.getDefaultInstance());
    }

    long uncommittedRows() {
        return written.values().stream().mapToLong(Long::longValue).sum();
    }

    long uncommittedReads() {
        return read;
    }

    long uncommittedReads(String source) {
        return readBySource.getOrDefault(source, 0L);
    }

    /** Starts, or starts again after an outage, from what the store holds. */
    void enter() throws IOException {
        forget();
        state = fence.enter(mapper.replays());
        rejects.removeAfter(reader().getCommits());
    }

    /**
     * Maps rows and writes them. Rows that fail together are halved until they do not. That puts changes of several
     * tables back into source order where a constraint needs it, and ends at the single rows that are rejects.
     */
    void apply(MicroBatch rows) throws IOException {
        BadRowSearch.run(
                rows.size(),
                (from, to) -> {
                    try {
                        write(to - from == rows.size() ? rows : rows.slice(from, to));
                        return null;
                    } catch (BadRows e) {
                        return e.getMessage();
                    }
                },
                (reason, row) -> {
                    int source = rows.order()[row];
                    Batch alone = rows.slice(row, row + 1).batches().get(source);
                    reject(source, alone.place(0), reason, alone.describe(0));
                });
    }

    /** Removes all rows of these targets. */
    void empty(List<Integer> emptied) throws IOException {
        store.empty(emptied);
        emptyings++;
    }

    /** Counts a source's row as read, and keeps it as a reject. */
    void reject(int source, String place, String reason, String row) {
        read++;
        readBySource.merge(mapper.sourceName(source), 1L, Long::sum);
        rejectedBySource.merge(mapper.sourceName(source), 1L, Long::sum);
        rejects.add(mapper.sourceName(source), place, reason, row);
    }

    /** @return whether it was committed */
    boolean commit(Update update) throws IOException {
        RealTimeState found = fence.lock(reader().getCommits());
        ReaderState.Builder reader = found.getReadersOrThrow(partition).toBuilder();
        reader.setCommits(reader.getCommits() + 1)
                .setRowsRead(reader.getRowsRead() + read)
                .setRowsRejected(reader.getRowsRejected() + rejects.count());
        written.forEach(
                (target, rows) -> reader.putRowsCommitted(target, reader.getRowsCommittedOrDefault(target, 0) + rows));
        readBySource.forEach((source, rows) ->
                reader.putSourceRowsRead(source, reader.getSourceRowsReadOrDefault(source, 0) + rows));
        rejectedBySource.forEach((source, rows) ->
                reader.putSourceRowsRejected(source, reader.getSourceRowsRejectedOrDefault(source, 0) + rows));
        store.checkTargets(reader, false);
        RealTimeState.Builder next =
                found.toBuilder().setCommitNumber(found.getCommitNumber() + 1).putReaders(partition, reader.build());
        if (read + emptyings > 0) {
            HighWater.count(next.setTakenMillis(System.currentTimeMillis()), partition, read + emptyings);
        }
        if (!update.apply(found, next)) {
            rollBack();
            return false;
        }
        rejects.publish(reader.getCommits());
        rejects.copyTo(store, reader.getCommits());
        Runnable report = holdAbort.get();
        try {
            store.commit(next.build());
            state = next.build();
            forget();
        } finally {
            report.run();
        }
        return true;
    }

    /** Call it before the source is told to let go of what has been committed. */
    void vouch() throws IOException {
        fence.vouchFor(state);
    }

    void rollBack() throws IOException {
        forget();
        store.rollBack();
    }

    void close() throws IOException {
        forget();
        store.close();
    }

    private void write(MicroBatch rows) throws IOException {
        List<Runnable> chosen = new ArrayList<>();
        List<Output> outputs = mapper.map(rows, targets, source -> (place, reason, row) -> {
            if (last) {
                chosen.add(() -> {
                    rejectedBySource.merge(source, 1L, Long::sum);
                    rejects.add("rejects", place, reason, row);
                });
            }
        });
        store.write(outputs);
        read += rows.size();
        for (int source = 0; source < rows.batches().size(); source++) {
            readBySource.merge(
                    mapper.sourceName(source), (long) rows.batches().get(source).size(), Long::sum);
        }
        outputs.forEach(output -> written.merge(output.target(), output.rows(), Long::sum));
        chosen.forEach(Runnable::run);
    }

    private void forget() throws IOException {
        read = 0;
        emptyings = 0;
        readBySource.clear();
        rejectedBySource.clear();
        written.clear();
        rejects.discard();
    }
}
