package dev.pawl.session.batch;

import dev.pawl.definition.Session;
import dev.pawl.session.attempt.RejectLog;
import dev.pawl.session.attempt.SessionAttempt;
import dev.pawl.session.context.LockedFile;
import dev.pawl.session.context.Stopwatch;
import dev.pawl.session.fence.Fence;
import dev.pawl.session.spool.Seals;
import dev.pawl.spi.Outage;
import dev.pawl.spi.SessionException;
import dev.pawl.spi.format.Frame;
import dev.pawl.storage.Loads;
import dev.pawl.wire.FileShare;
import dev.pawl.wire.Manifest;
import dev.pawl.wire.Result;
import dev.pawl.wire.SessionStep;
import dev.pawl.wire.SpooledTarget;
import dev.pawl.wire.Stage;
import java.io.IOException;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * The items of a batch session, each of which may run any number of times.
 *
 * <pre>
 * no partitions:        WHOLE (spool, seal, load), EPILOGUE
 * n partitions:         WHOLE (spool, seal), BEGIN, n x LOAD, FINISH, EPILOGUE
 * n spooled apart too:  WHOLE (seal the plan), n x SPOOL, BEGIN, n x LOAD, FINISH, EPILOGUE
 * </pre>
 *
 * Seals and checkpoints go by partition number. WHOLE and BEGIN use 0, and FINISH uses n + 1. A database can go back at
 * any time, so an item first loads again what earlier ones have lost, and EPILOGUE does so while the spool is there.
 */
public final class BatchSession {
    private final SessionAttempt attempt;
    private final Session session;
    private final Loads.Load load;
    private final SessionTargets targets;
    private final LoadFigures figures;
    private final SessionStep step;
    private final LostCommits losses;
    /** Whether this attempt has seen a database go back. */
    private final boolean suspicious;

    private final Result.Builder result = Result.newBuilder();

    public BatchSession(SessionAttempt attempt, SessionTargets targets, SessionStep step, boolean suspicious) {
        this.losses = new LostCommits(attempt, targets, step.getPartitions());
        this.suspicious = suspicious;
        this.attempt = attempt;
        this.session = attempt.session();
        this.load = attempt.load();
        this.targets = targets;
        this.figures = new LoadFigures(attempt, targets.names());
        this.step = step;
    }

    public Result.Builder run() throws IOException {
        int partition = attempt.dispatch().getPartition();
        if (step.getKind() == SessionStep.Kind.EPILOGUE) {
            if (!load.hasEnded()) {
                loadAgain(groupsBefore(step.getPartitions() + 2));
                new RejectsLoad(attempt, step.getPartitions()).runAgainIfLost();
            }
            return result;
        }
        load.begin(attempt.token());
        if (step.getKind() != SessionStep.Kind.SPOOL
                && load.attemptDirectories().size() > 1) {
            clearTheWay(partition);
        }
        loadAgain(earlierGroups());
        switch (step.getKind()) {
            case WHOLE -> whole();
            case SPOOL -> spool(partition);
            case BEGIN -> begin();
            case LOAD -> {
                if (suspicious) {
                    createTables(allPartitions());
                }
                load(feed(partition), null, partition);
            }
            case FINISH -> finish();
            case EPILOGUE, UNRECOGNIZED -> throw new IllegalStateException("not a step of the load: " + step.getKind());
        }
        figures.phase("");
        return result;
    }

    /** An attempt that froze after it emptied a table keeps even its description from this one. */
    private void clearTheWay(int partition) throws IOException {
        for (TransactionGroup group :
                groups(step.getKind() == SessionStep.Kind.FINISH ? step.getPartitions() + 1 : partition)) {
            try {
                if (!group.steps().isEmpty()) {
                    Outage.rideOut(
                            attempt.context(),
                            () -> Fence.clearTheWay(
                                    targets.database(group.members().get(0)), group.claim(attempt, targets)));
                }
            } catch (SessionException e) {
                // The database may be a file that the load has yet to make.
                if (e.ending() != SessionException.Ending.FAILED
                        || group.members().stream().noneMatch(targets::mayAppear)) {
                    throw e;
                }
            }
        }
    }

    private void whole() throws IOException {
        attempt.rejects().removeOtherLoads();
        new RejectsLoad(attempt, 0).check();
        Manifest plan = session.partitions() == null || load.manifest(0).isPresent()
                ? Manifest.getDefaultInstance()
                : Outage.rideOut(attempt.context(), new PartitionPlan(attempt, targets)::decide);
        int count;
        try (EarlyLoad early = new EarlyLoad(attempt, targets, figures)) {
            Spooler.Watcher watcher = plan.getLoadPartitions() == 0 ? early : spool -> {};
            PartitionInput input = PartitionInput.all(attempt.context(), session);
            Manifest manifest = new Spooler(attempt, targets, input, figures, watcher).spool(plan);
            count = Math.max(manifest.getLoadPartitions(), manifest.getSpoolsCount());
            if (count > 0) {
                planStages(manifest.getSpoolsCount() > 0, count);
            } else {
                figures.phase("loading");
                if (!early.completes(manifest)) {
                    SealedRows rows = new SealedRows(attempt, targets, List.of(manifest));
                    createTables(rows);
                    load(new SpoolFeed(attempt, manifest, 0, 1), rows, 0);
                }
                new RejectsLoad(attempt, 0).run();
                result.addAllAssignments(manifest.getAssignmentsList());
            }
        }
        result.addStages(stage(SessionStep.Kind.EPILOGUE, count).setEpilogue(true));
    }

    private void planStages(boolean spooledApart, int count) {
        Stage.Builder spools = Stage.newBuilder();
        Stage.Builder loads = Stage.newBuilder();
        for (int partition = 1; partition <= count; partition++) {
            spools.addSteps(item(SessionStep.Kind.SPOOL, count).setPartition(partition));
            loads.addSteps(item(SessionStep.Kind.LOAD, count).setPartition(partition));
        }
        if (spooledApart) {
            result.addStages(spools);
        }
        result.addStages(stage(SessionStep.Kind.BEGIN, count))
                .addStages(loads)
                .addStages(stage(SessionStep.Kind.FINISH, count));
        attempt.context().log("Planned " + count + " partitions");
    }

    private void spool(int partition) throws IOException {
        Optional<Manifest> plan = Seals.find(load, 0);
        if (plan.isEmpty() && load.manifest(partition).isEmpty()) {
            throw new SessionException("the plan of these partitions is not stored, as when release 0.1.0 made it;"
                    + " no target was changed, so recover with --restart-task");
        }
        List<FileShare> shares = plan.map(Manifest::getSpoolsList).orElse(List.of());
        PartitionInput input = new PartitionInput(attempt.context(), session, shares, partition);
        new Spooler(attempt, targets, input, figures, spool -> {}).spool(Manifest.getDefaultInstance());
    }

    private void begin() throws IOException {
        SealedRows all = allPartitions();
        if (wholeSpool().isEmpty()) {
            RejectLog.checkLimit(attempt, spooledRejects(all));
            new PartitionPlan(attempt, targets).checkAgree(all.manifests());
            all.checkKeys();
        }
        createTables(all);

        losses.reserve(groupsBefore(step.getPartitions() + 2).stream()
                .filter(group -> group.partition() > 0)
                .toList());
        load(feed(0), null, 0);
        all.checkKeysOfNewTables();
    }

    private SpoolFeed feed(int partition) throws IOException {
        int count = step.getPartitions();
        if (partition == 0) {
            return new SpoolFeed(attempt, count == 0 ? Seals.require(load, 0) : Manifest.getDefaultInstance(), 0, 1);
        }
        Optional<Manifest> whole = wholeSpool();
        return whole.isPresent() && partition <= count
                ? new SpoolFeed(attempt, whole.get(), partition - 1, count)
                : new SpoolFeed(attempt, whole.isPresent() ? whole.get() : Seals.require(load, partition), 0, 1);
    }

    private List<TransactionGroup> groups(int partition) {
        Set<TransactionGroup.Kind> kinds;
        if (step.getPartitions() == 0) {
            kinds = EnumSet.allOf(TransactionGroup.Kind.class);
        } else if (partition == 0) {
            kinds = EnumSet.of(TransactionGroup.Kind.PRE_SQL, TransactionGroup.Kind.TRUNCATE);
        } else {
            kinds = EnumSet.of(
                    partition <= step.getPartitions() ? TransactionGroup.Kind.ROWS : TransactionGroup.Kind.POST_SQL);
        }
        return targets.groups().stream()
                .map(members -> TransactionGroup.of(targets, members, partition, kinds))
                .toList();
    }

    private List<TransactionGroup> groupsBefore(int partition) {
        return IntStream.range(0, step.getPartitions() == 0 ? 1 : partition)
                .boxed()
                .flatMap(earlier -> groups(earlier).stream())
                .toList();
    }

    /** Those of the stages before this item's. */
    private List<TransactionGroup> earlierGroups() {
        return switch (step.getKind()) {
            case LOAD -> groups(0);
            case FINISH -> groupsBefore(step.getPartitions() + 1);
            case WHOLE, SPOOL, BEGIN, EPILOGUE, UNRECOGNIZED -> List.of();
        };
    }

    /** Loads what these groups have lost. The items that first loaded them have reported their rows. */
    private void loadAgain(List<TransactionGroup> groups) throws IOException {
        for (int at = 0; at < groups.size(); at++) {
            TransactionGroup group = groups.get(at);
            if (losses.isLoaded(group)) {
                continue;
            }
            // Partitions that run side by side all find the loss.
            try (LockedFile alone =
                    LockedFile.of(attempt.context(), load.begin(attempt.token()).resolveSibling("again"))) {
                if (!losses.isLoaded(group)) {
                    attempt.context()
                            .log(group.claim(attempt, targets).target() + " has gone back since it was loaded, and what"
                                    + " it lacks is loaded again from the spool");
                    createTables(allPartitions());
                    losses.forgetIfHarmless(group, true);
                    LoadFigures unreported = new LoadFigures(attempt, targets.names(), progress -> {});
                    new GroupLoad(attempt, targets, group, feed(group.partition()), unreported)
                            .run(groups.subList(0, at));
                }
            }
        }
    }

    private void finish() throws IOException {
        SealedRows all = allPartitions();
        RejectLog.checkLimit(
                attempt,
                attempt.rejectLimit() == Long.MAX_VALUE ? 0 : attempt.rejects().count(part -> true));
        int partition = step.getPartitions() + 1;
        Optional<Manifest> sealed = wholeSpool().isPresent() ? wholeSpool() : Seals.find(load, partition);
        Manifest files = sealed.isPresent()
                ? sealed.get()
                : Seals.seal(load, partition, Outage.rideOut(attempt.context(), () -> stageFiles(all)));
        load(new SpoolFeed(attempt, files, 0, 1), all, partition);
        new RejectsLoad(attempt, step.getPartitions()).run();
        result.addAllAssignments(new PartitionPlan(attempt, targets).assignments(all.manifests()));
    }

    /** Joins the rows for each file that partitions spooled apart. */
    private Manifest.Builder stageFiles(SealedRows all) throws IOException {
        Manifest.Builder files = Manifest.newBuilder().setToken(attempt.token().value());
        for (int position : targets.positions().toArray()) {
            boolean staged = targets.isFile(position)
                    && !(all.fields(position).isEmpty() && targets.get(position).accumulates());
            files.addTargets((staged
                            ? Spooler.stage(attempt, targets.file(position), all.all(position), Frame.NONE)
                            : SpooledTarget.newBuilder())
                    .setName(targets.names().get(position)));
        }
        return files;
    }

    /**
     * Runs the groups, and publishes each staged file once the groups that start before it are done.
     *
     * @param files the rows of the files; null where they are not this item's to publish
     */
    private void load(SpoolFeed feed, @Nullable SealedRows files, int partition) throws IOException {
        Manifest manifest = feed.manifest();
        List<String> spooled =
                manifest.getTargetsList().stream().map(SpooledTarget::getName).toList();
        if (!spooled.isEmpty() && !spooled.equals(targets.names())) {
            throw new SessionException(
                    "the spool was sealed for %s, and the targets are now %s; recover as it was, or with --restart-task"
                            .formatted(spooled, targets.names()));
        }
        figures.phase("loading");
        List<TransactionGroup> groups = new ArrayList<>(groups(partition));
        List<TransactionGroup> before = new ArrayList<>(earlierGroups());
        for (int position : targets.positions().toArray()) {
            if (!groups.isEmpty() && groups.get(0).members().get(0) == position) {
                TransactionGroup group = groups.remove(0);
                if (group.members().stream().anyMatch(targets::mayAppear)) {
                    targets.database(position).allowCreation();
                }
                losses.forgetIfHarmless(group, suspicious);
                GroupLoad load = new GroupLoad(attempt, targets, group, feed, figures);
                load.run(before);
                result.addAllAssignments(load.assignments());
                before.add(group);
            } else if (files != null
                    && !targets.isOnDatabase(position)
                    && attempt.context()
                            .stopwatch()
                            .time(
                                    Stopwatch.TARGET,
                                    targets.names().get(position),
                                    () -> new Deliveries(attempt, targets, manifest, files, partition)
                                            .deliver(position, rows -> figures.loaded(position, rows, 0)))) {
                attempt.context()
                        .log("Target %s: wrote %d rows, and rejected %d"
                                .formatted(
                                        targets.names().get(position),
                                        figures.committedTo(position),
                                        figures.rejectedInSpoolOf(position)));
            }
        }
    }

    private void createTables(SealedRows rows) throws IOException {
        for (int position : targets.positions().filter(targets::isTable).toArray()) {
            targets.create(position, rows.fields(position));
        }
    }

    /** The one spool that all partitions load from, unless they were spooled apart. */
    private Optional<Manifest> wholeSpool() throws IOException {
        return Seals.find(load, 0).filter(manifest -> manifest.getSpoolsCount() == 0);
    }

    private SealedRows allPartitions() throws IOException {
        Optional<Manifest> whole = wholeSpool();
        if (whole.isPresent()) {
            return new SealedRows(attempt, targets, List.of(whole.get()));
        }
        List<Manifest> manifests = new ArrayList<>();
        for (int partition = 1; partition <= step.getPartitions(); partition++) {
            manifests.add(Seals.require(load, partition));
        }
        return new SealedRows(attempt, targets, manifests);
    }

    private static long spooledRejects(SealedRows rows) {
        return rows.manifests().stream().mapToLong(Manifest::getRowsRejected).sum();
    }

    private static Stage.Builder stage(SessionStep.Kind kind, int partitions) {
        return Stage.newBuilder().addSteps(item(kind, partitions));
    }

    private static Stage.Step.Builder item(SessionStep.Kind kind, int partitions) {
        return Stage.Step.newBuilder()
                .setStep(SessionStep.newBuilder()
                        .setKind(kind)
                        .setPartitions(partitions)
                        .build()
                        .toByteString());
    }
}
