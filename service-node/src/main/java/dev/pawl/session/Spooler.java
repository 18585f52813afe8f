package dev.pawl.session;

import dev.pawl.definition.Target;
import dev.pawl.definition.Task;
import dev.pawl.session.context.Context;
import dev.pawl.session.context.Outage;
import dev.pawl.session.rows.Batch;
import dev.pawl.session.rows.RejectSink;
import dev.pawl.session.rows.RowStream;
import dev.pawl.session.rows.SessionException;
import dev.pawl.session.spool.Seals;
import dev.pawl.session.spool.SpoolWriter;
import dev.pawl.session.target.FileTarget;
import dev.pawl.session.target.TableTarget;
import dev.pawl.storage.CrashPoints;
import dev.pawl.storage.DurableFiles;
import dev.pawl.storage.Loads;
import dev.pawl.wire.Manifest;
import dev.pawl.wire.SpooledTarget;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.LongSupplier;

/** Makes one partition's spool, and seals it. No target is changed. */
final class Spooler {
    private static final String REJECTS = "rejects";

    private final Attempt attempt;
    private final Context context;
    private final Loads.Load load;
    private final Targets targets;
    private final Share share;
    private final Tally tally;
    private final Watcher watcher;
    private final Path directory;

    /** Hears of a spool that has turned out to be more than a few rows. */
    interface Watcher {
        void growing(SpoolWriter spool);

        /** The spool failed. Another may follow, with other rows. */
        default void abandon() {}
    }

    Spooler(Attempt attempt, Targets targets, Share share, Tally tally, Watcher watcher) {
        this.attempt = attempt;
        this.context = attempt.context();
        this.load = attempt.load();
        this.targets = targets;
        this.share = share;
        this.tally = tally;
        this.watcher = watcher;
        this.directory = load.attemptDirectory(attempt.token());
    }

    /** The manifest of the sealed spool: that of an earlier attempt, if one got so far. */
    Manifest spool() throws IOException {
        load.begin(attempt.token());
        int partition = share.partition();
        Optional<Manifest> sealed = Seals.find(load, partition);
        Manifest manifest;
        if (sealed.isPresent()) {
            manifest = sealed.get();
            context.log("The spool was sealed by an earlier attempt; the sources are not read again");
        } else if (partition == 0 && (attempt.dispatch().getRowsCommitted() > 0 || load.isTouched())) {
            manifest = Seals.require(load, partition);
        } else {
            // A source's rows come in no promised order, so after losing its connection only a new start is right.
            manifest = Outage.rideOut(context.supervisor(), () -> Flow.explained(this::spoolOnce));
            CrashPoints.reach("spool.after-seal");
        }
        if (manifest.getRowsRejected() > 0) {
            attempt.rejects()
                    .publish(part(), load.attemptDirectory(manifest.getToken()).resolve(REJECTS));
        } else {
            attempt.rejects().remove(part()::equals);
        }
        tally.sealed(manifest);
        return manifest;
    }

    private Manifest spoolOnce(boolean streaming) throws IOException {
        tally.startSpool();
        RejectLog rejects = new RejectLog(attempt, directory.resolve(REJECTS), () -> 0);
        Manifest.Builder manifest = Manifest.newBuilder().setToken(attempt.token());
        try {
            try (rejects) {
                write(manifest, rejects, streaming);
            }
            if (share.partition() == 0) {
                new SealedRows(attempt, targets, List.of(manifest.build())).checkKeys();
            }
            context.supervisor().checkStop();
        } catch (IOException | RuntimeException e) {
            watcher.abandon();
            tally.report();
            if (load.manifest(share.partition()).isEmpty() && !load.hasEnded()) {
                rejects.publish(part());
            }
            FileTarget.removeStaged(directory);
            for (Path file : DurableFiles.list(directory)) {
                DurableFiles.deleteTree(file);
            }
            throw e;
        }
        CrashPoints.reach("spool.before-seal");
        Manifest sealed = Seals.seal(load, share.partition(), manifest);
        context.log("Read %d rows and rejected %d; the spool is sealed"
                .formatted(sealed.getRowsRead(), sealed.getRowsRejected()));
        return sealed;
    }

    private void write(Manifest.Builder manifest, RejectLog rejects, boolean streaming) throws IOException {
        checkTables(attempt, targets);
        List<Long> bases =
                share.partition() == 0 ? targets.highestKeys() : share.step().getSequenceBasesList();
        Map<String, AtomicLong> sequences = new HashMap<>();
        Flow.Counter counter = new Flow.Counter() {
            @Override
            public void read(int rows) {
                tally.read(rows);
            }

            @Override
            public RejectSink rejects(String by) {
                return rejects.by(by, tally::rejectedBySource);
            }
        };
        try (Flow flow = new Flow(context, attempt.session(), targets, share, counter)) {
            flow.start(streaming);
            manifest.addAllAssignments(flow.judge());
            for (int position : targets.positions().toArray()) {
                String name = targets.names().get(position);
                LongSupplier keys =
                        keys(sequences.computeIfAbsent(name, table -> new AtomicLong()), bases.get(position));
                RejectSink unfit = rejects.by(name, () -> tally.rejectedInSpool(position));
                SpooledTarget.Builder spooled = flow.isBarren()
                                || !targets.get(position).takesRows()
                        ? storeNothing(position)
                        : flow.take(position, rows -> store(position, targets.fit(position, rows, keys, unfit)));
                manifest.addTargets(spooled.setName(name)
                        .setSequenceBase(bases.get(position))
                        .setRowsRejected(tally.rejectedInSpoolOf(position)));
            }
            flow.finish();
            manifest.addAllArchive(flow.filesToArchive());
            if (flow.isBarren()) {
                context.log("There is no file to read, and so no row to write");
            }
        }
        manifest.setRowsRead(tally.rowsRead()).setRowsRejected(rejects.count());
    }

    /** Fails for a table that is missing, or that this session could not resume into, before any source is read. */
    static void checkTables(Attempt attempt, Targets targets) throws IOException {
        for (int position : targets.positions().filter(targets::isTable).toArray()) {
            Target.Table table = targets.table(position);
            Optional<String> unsafe =
                    table.takesRows() ? targets.describe(position).flatMap(TableTarget::whyUnsafe) : Optional.empty();
            if (unsafe.isPresent() && attempt.task().strategy() == Task.Strategy.RESUME) {
                throw new SessionException(("%s: table %s %s; a session could not resume into it. Change"
                                + " the table, or set recovery: restart")
                        .formatted(table.place(), targets.names().get(position), unsafe.get()));
            }
        }
    }

    /** Partitions take every n-th key, so they need not know of each other. */
    private LongSupplier keys(AtomicLong given, long base) {
        long stride = Math.max(1, share.step().getPartitions());
        return () -> base + Math.max(1, share.partition()) + given.getAndIncrement() * stride;
    }

    /** A file that is to be replaced is emptied, so that its old rows do not pass for new ones. */
    private SpooledTarget.Builder storeNothing(int position) throws IOException {
        boolean replaced = !targets.isTable(position) && !targets.get(position).accumulates();
        return replaced && share.partition() == 0
                ? stage(attempt, targets.file(position), RowStream.of(List.of(), List.of()))
                : SpooledTarget.newBuilder();
    }

    private SpooledTarget.Builder store(int position, RowStream rows) throws IOException {
        if (!targets.isTable(position) && share.partition() == 0) {
            return stage(attempt, targets.file(position), rows);
        }
        long reserve = context.settings().freeSpaceReserve();
        try (SpoolWriter spool = new SpoolWriter(directory, position, rows.fields(), reserve)) {
            int batches = 0;
            for (Batch batch = rows.next(); batch != null; batch = rows.next()) {
                context.supervisor().checkStop();
                spool.write(batch);
                CrashPoints.reach("spool.after-batch");
                if (++batches == 2) {
                    watcher.growing(spool);
                }
            }
            return spool.finish();
        }
    }

    static SpooledTarget.Builder stage(Attempt attempt, FileTarget file, RowStream rows) throws IOException {
        AtomicLong count = new AtomicLong();
        RowStream counted = rows.map(rows.fields(), batch -> {
            attempt.context().supervisor().checkStop();
            count.addAndGet(batch.size());
            CrashPoints.reach("spool.after-batch");
            return batch;
        });
        String unique = attempt.storage().clusterId() + "-" + attempt.loadId() + "-" + attempt.token();
        return SpooledTarget.newBuilder()
                .setStaged(file.stage(counted, attempt.load().attemptDirectory(attempt.token()), unique))
                .setRows(count.get());
    }

    private String part() {
        return "%04d-0".formatted(share.partition());
    }
}
