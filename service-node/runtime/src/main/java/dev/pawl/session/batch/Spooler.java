package dev.pawl.session.batch;

import dev.pawl.access.Mask;
import dev.pawl.access.SecretValues;
import dev.pawl.definition.Session;
import dev.pawl.definition.Source;
import dev.pawl.definition.Target;
import dev.pawl.definition.TaskDefinition;
import dev.pawl.ids.FenceToken;
import dev.pawl.session.attempt.RejectLog;
import dev.pawl.session.attempt.SessionAttempt;
import dev.pawl.session.context.SessionContext;
import dev.pawl.session.context.SessionValues;
import dev.pawl.session.context.SourceStyles;
import dev.pawl.session.context.Stopwatch;
import dev.pawl.session.file.FileTarget;
import dev.pawl.session.mapping.Mapping;
import dev.pawl.session.spool.Seals;
import dev.pawl.session.spool.SpoolReader;
import dev.pawl.session.spool.SpoolWriter;
import dev.pawl.session.table.TableTarget;
import dev.pawl.spi.ErrorClass;
import dev.pawl.spi.Outage;
import dev.pawl.spi.SessionException;
import dev.pawl.spi.format.Frame;
import dev.pawl.spi.rows.Batch;
import dev.pawl.spi.rows.Field;
import dev.pawl.spi.rows.RejectSink;
import dev.pawl.spi.rows.RowStream;
import dev.pawl.storage.DurableFiles;
import dev.pawl.storage.Loads;
import dev.pawl.v1.SourceRows;
import dev.pawl.wire.Binding;
import dev.pawl.wire.Manifest;
import dev.pawl.wire.SpooledColumn;
import dev.pawl.wire.SpooledSource;
import dev.pawl.wire.SpooledTarget;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BiPredicate;
import java.util.function.Predicate;

/** Makes one partition's spool, and seals it. No target is changed. */
final class Spooler {
    private static final String REJECTS = "rejects";

    private final SessionAttempt attempt;
    private final SessionContext context;
    private final Loads.Load load;
    private final SessionTargets targets;
    private final PartitionInput input;
    private final LoadFigures figures;
    private final Watcher watcher;
    private final Path directory;

    /** Hears of a spool that has turned out to be more than a few rows. */
    interface Watcher {
        void growing(SpoolWriter spool);

        /** The spool failed. Another may follow, with other rows. */
        default void abandon() {}
    }

    Spooler(
            SessionAttempt attempt,
            SessionTargets targets,
            PartitionInput input,
            LoadFigures figures,
            Watcher watcher) {
        this.attempt = attempt;
        this.context = attempt.context();
        this.load = attempt.load();
        this.targets = targets;
        this.input = input;
        this.figures = figures;
        this.watcher = watcher;
        this.directory = load.attemptDirectory(attempt.token());
    }

    /**
     * The manifest of the sealed spool: that of an earlier attempt, if one got so far.
     *
     * @param plan what the manifest is to say of partitions
     */
    Manifest spool(Manifest plan) throws IOException {
        load.begin(attempt.token());
        int partition = input.partition();
        Optional<Manifest> sealed = Seals.find(load, partition);
        Manifest manifest;
        if (sealed.isPresent()) {
            manifest = sealed.get();
            context.log("The spool was sealed by an earlier attempt; the sources are not read again");
        } else if (partition == 0 && (attempt.dispatch().getRowsCommitted() > 0 || load.isTouched())) {
            manifest = Seals.require(load, partition);
        } else if (plan.getSpoolsCount() > 0) {
            checkTables();
            manifest = Seals.seal(
                    load, partition, plan.toBuilder().setToken(attempt.token().value()));
        } else {
            // A source's rows come in no promised order, so after losing its connection only a new start is right.
            manifest = Outage.rideOut(context, () -> spoolInMemoryEnough(plan));
            context.memory().release();
        }
        if (manifest.getSpoolsCount() > 0) {
            return manifest;
        }
        if (manifest.getRowsRejected() > 0) {
            attempt.rejects()
                    .publish(
                            part(),
                            load.attemptDirectory(new FenceToken(manifest.getToken()))
                                    .resolve(REJECTS));
        } else {
            attempt.rejects().remove(part()::equals);
        }
        figures.sealed(manifest);
        return manifest;
    }

    private Manifest spoolInMemoryEnough(Manifest plan) throws IOException {
        while (true) {
            try {
                return SourcePass.explained(streaming -> spoolOnce(plan, streaming));
            } catch (SessionException e) {
                if (!Mapping.isOutOfMemory(e) || !context.memory().grow()) {
                    throw e;
                }
                context.log("The mapping ran out of memory, and starts again with "
                        + (context.memory().bytes() >> 20) + " MiB");
            }
        }
    }

    private Manifest spoolOnce(Manifest plan, boolean streaming) throws IOException {
        figures.startSpool();
        context.stopwatch().forgetRows();
        RejectLog rejects = new RejectLog(attempt, directory.resolve(REJECTS), () -> 0);
        Manifest.Builder manifest = plan.toBuilder().setToken(attempt.token().value());
        try {
            try (rejects) {
                write(manifest, rejects, streaming);
            }
            if (input.partition() == 0) {
                new SealedRows(attempt, targets, List.of(manifest.build())).checkKeys();
            }
            context.supervisor().checkStop();
        } catch (IOException | RuntimeException e) {
            watcher.abandon();
            figures.report();
            if (load.manifest(input.partition()).isEmpty() && !load.hasEnded()) {
                rejects.publish(part());
            }
            Outage.rideOut(context, () -> {
                FileTarget.removeStaged(context, directory);
                return true;
            });
            for (Path file : DurableFiles.list(directory)) {
                DurableFiles.deleteTree(file);
            }
            throw e;
        }
        Manifest sealed = Seals.seal(load, input.partition(), manifest);
        for (SpooledSource source : sealed.getSourcesList()) {
            context.log("Source %s: read %d rows, and rejected %d of them"
                    .formatted(source.getName(), source.getRowsRead(), source.getRowsRejected()));
        }
        context.log("The spool is sealed");
        return sealed;
    }

    private void write(Manifest.Builder manifest, RejectLog rejects, boolean streaming) throws IOException {
        if (attempt.session().isSql()) {
            // It has no rows, and its queries are for its database.
            manifest.addTargets(storeNothing(0).setName(targets.names().get(0)));
            return;
        }
        checkTables();
        targets.makeRoomForSources();
        try (SourcePass pass = new SourcePass(context, attempt.session(), targets, input, counter(rejects))) {
            pass.start(streaming);
            manifest.addAllAssignments(pass.judge());
            manifest.getAssignmentsList().forEach(assigned -> withoutSecret(attempt, assigned));
            for (int position : targets.positions().toArray()) {
                String name = targets.names().get(position);
                RejectSink unfit = rejects.by(name, () -> figures.rejectedInSpool(position));
                Frame frame = targets.isFile(position) && !pass.isBarren()
                        ? pass.frame(targets.file(position).definition())
                        : Frame.NONE;
                SpooledTarget.Builder spooled =
                        pass.isBarren() || !targets.get(position).takesRows()
                                ? storeNothing(position)
                                : pass.take(
                                        position,
                                        (rows, styles) -> context.stopwatch()
                                                .time(
                                                        Stopwatch.TARGET,
                                                        name,
                                                        () -> store(position, rows, styles, frame, unfit)));
                requireTrueFrame(position);
                manifest.addTargets(spooled.setName(name).setRowsRejected(figures.rejectedInSpoolOf(position)));
            }
            BiPredicate<String, String> used = pass.usedColumns();
            pass.finish();
            for (Source source : attempt.session().sources()) {
                manifest.addSources(account(source, pass.found(source), column -> used.test(source.name(), column)));
            }
            manifest.addAllArchive(pass.filesToArchive());
            if (pass.isBarren()) {
                context.log("There is no file to read, and so no row to write");
            }
        }
        manifest.setRowsRead(figures.rowsRead()).setRowsRejected(rejects.count());
        if (targets.positions().anyMatch(targets::isNumbered)) {
            manifest.setFormat(Seals.FORMAT);
        }
        checkCopies(manifest.build());
        manifest.getSourcesList().forEach(this::requireSomeRows);
    }

    private void requireTrueFrame(int position) {
        if (!targets.get(position).lines().isEmpty() && figures.rejectedInSpoolOf(position) > 0) {
            throw new SessionException(
                    ("%s: %d rows do not fit %s, whose first-lines or last-lines would still count them;"
                                    + " pawl rejects shows them. Take them out with a rejects query")
                            .formatted(
                                    targets.get(position).place(),
                                    figures.rejectedInSpoolOf(position),
                                    targets.names().get(position)));
        }
    }

    /** A file of another layout would otherwise pass for a day with many bad rows. */
    private void requireSomeRows(SpooledSource source) {
        if (RejectLog.needsSomeRows(attempt)
                && input.partition() == 0
                && source.getRowsRead() > 0
                && source.getRowsRejected() == source.getRowsRead()) {
            throw new SessionException(
                    ("all %d rows of source %s were rejected; pawl rejects shows why. If that is normal,"
                                    + " set reject-limit")
                            .formatted(source.getRowsRead(), source.getName()));
        }
    }

    /** Validation cannot follow a value through steps and tables. */
    static Binding withoutSecret(SessionAttempt attempt, Binding assigned) {
        String text = assigned.getText();
        String masked = Mask.of(attempt.dispatch()).apply(text);
        if (SessionValues.value(assigned).type().isText() ? !masked.equals(text) : masked.equals(SecretValues.HIDDEN)) {
            throw new SessionException("set would give " + assigned.getName()
                    + " the value of a secret parameter, and variables are stored and shown. No target was changed");
        }
        return assigned;
    }

    private SourcePass.Counter counter(RejectLog rejects) {
        return new SourcePass.Counter() {
            @Override
            public void read(Source source, int rows) {
                figures.read(source.name(), rows);
            }

            @Override
            public RejectSink unreadable(Source source) {
                return rejects.by(source.name(), () -> figures.unreadable(source.name()));
            }

            @Override
            public RejectSink named(Session.Query query, String source) {
                return rejects.by(query.name(), () -> figures.named(source));
            }
        };
    }

    private SpooledSource account(Source source, SpooledSource.Builder found, Predicate<String> used)
            throws IOException {
        KnownColumns known = new KnownColumns(attempt);
        SourceRows counts = figures.source(source.name());
        found.setName(source.name())
                .setRowsRead(counts.getRowsRead())
                .setRowsRejected(counts.getRowsRejected())
                .setKnownAs(known.nameOf(source, targets.names()));
        known.check(source, found.build(), used);
        return found.build();
    }

    /** In a plain copy, each row that was read is spooled or rejected. */
    private void checkCopies(Manifest manifest) {
        for (int position : targets.positions().toArray()) {
            Target target = targets.get(position);
            SpooledTarget spooled = manifest.getTargets(position);
            if (target.takesRows()
                    && target.sql() == null
                    && attempt.session().rejects().isEmpty()) {
                SpooledSource source = manifest.getSources(0);
                long rejected = source.getRowsRejected() + spooled.getRowsRejected();
                if (source.getRowsRead() != spooled.getRows() + rejected) {
                    throw new SessionException(
                            ErrorClass.INTERNAL,
                            ("the counts of the copy to %s do not add up: %d rows were read, %d are to"
                                            + " be written and %d are rejected. No target was changed")
                                    .formatted(spooled.getName(), source.getRowsRead(), spooled.getRows(), rejected));
                }
            }
        }
    }

    /** Fails for a table that is missing, or that this session could not resume into, before any source is read. */
    private void checkTables() throws IOException {
        for (int position : targets.positions().filter(targets::isTable).toArray()) {
            Target.Table table = targets.table(position);
            Optional<String> unsafe = targets.describe(position).flatMap(TableTarget::whyUnsafe);
            if (unsafe.isPresent() && attempt.task().strategy() == TaskDefinition.Strategy.RESUME) {
                throw new SessionException(("%s: table %s %s; a session could not resume into it. Change"
                                + " the table, or set recovery: restart")
                        .formatted(table.place(), targets.names().get(position), unsafe.get()));
            }
        }
    }

    /** A file that is to be replaced is emptied, so that its old rows do not pass for new ones. */
    private SpooledTarget.Builder storeNothing(int position) throws IOException {
        boolean replaced = targets.isFile(position)
                && !targets.isSplit(position)
                && !targets.get(position).accumulates();
        return replaced && input.partition() == 0
                ? stage(attempt, targets.file(position), RowStream.of(List.of(), List.of()), Frame.NONE)
                : SpooledTarget.newBuilder();
    }

    private SpooledTarget.Builder store(
            int position, RowStream rows, SourceStyles styles, Frame frame, RejectSink unfit) throws IOException {
        if (targets.isSplit(position)) {
            return new SplitFiles(attempt, targets.file(position), position).store(rows, styles, frame, unfit);
        }
        RowStream fitted = targets.fit(position, rows, styles, null, unfit);
        if (targets.isTable(position)) {
            return storeForTable(position, fitted, Field.names(rows.fields()), styles);
        }
        if (input.partition() > 0 || !targets.isFile(position)) {
            return keep(position, fitted);
        }
        if (!targets.get(position).accumulates()) {
            return stage(attempt, targets.file(position), fitted, frame);
        }
        // They are needed again if another writer adds to the file first.
        SpooledTarget.Builder kept = keep(position, fitted);
        RowStream again = SpoolReader.open(directory, position, kept.build());
        return kept.setStaged(
                stage(attempt, targets.file(position), again, frame).getStaged());
    }

    /** Notes what the load needs to finish the rows: the keys that they bring, and where their text came from. */
    private SpooledTarget.Builder storeForTable(int position, RowStream rows, List<String> given, SourceStyles styles)
            throws IOException {
        String sequence = targets.table(position).sequence();
        int keys = sequence == null ? -1 : Field.find(Field.names(rows.fields()), sequence);
        AtomicLong highest = new AtomicLong();
        SpooledTarget.Builder kept = keep(position, rows.map(rows.fields(), batch -> {
            highest.accumulateAndGet(keys < 0 ? 0 : SequenceKeys.highest(batch.column(keys)), Math::max);
            return batch;
        }));
        for (SpooledColumn.Builder column : kept.getColumnsBuilderList()) {
            int at = Field.find(given, column.getName());
            Set<String> origins = at < 0 ? Set.of() : styles.origins().get(at);
            column.addAllOrigins(origins.isEmpty() ? Set.of("") : new TreeSet<>(origins));
        }
        return kept.setSequenceBase(highest.get());
    }

    private SpooledTarget.Builder keep(int position, RowStream rows) throws IOException {
        long reserve = context.settings().freeSpaceReserve();
        try (SpoolWriter spool = new SpoolWriter(directory, position, rows.fields(), reserve)) {
            int batches = 0;
            for (Batch batch = rows.next(); batch != null; batch = rows.next()) {
                context.supervisor().checkStop();
                spool.write(batch);
                if (++batches == 2) {
                    watcher.growing(spool);
                }
            }
            return spool.finish();
        }
    }

    static SpooledTarget.Builder stage(SessionAttempt attempt, FileTarget file, RowStream rows, Frame frame)
            throws IOException {
        AtomicLong count = new AtomicLong();
        RowStream counted = rows.map(rows.fields(), batch -> {
            attempt.context().supervisor().checkStop();
            count.addAndGet(batch.size());
            return batch;
        });
        String unique = attempt.storage().clusterId() + "-" + attempt.loadId() + "-" + attempt.token();
        return SpooledTarget.newBuilder()
                .setStaged(file.stage(counted, frame, attempt.load().attemptDirectory(attempt.token()), unique))
                .setRows(count.get());
    }

    private String part() {
        return "%04d-0".formatted(input.partition());
    }
}
