package dev.pawl.session;

import dev.pawl.definition.Session;
import dev.pawl.session.database.Database;
import dev.pawl.session.rows.Field;
import dev.pawl.session.rows.RowStream;
import dev.pawl.session.rows.SessionException;
import dev.pawl.session.spool.Seals;
import dev.pawl.session.target.TableTarget;
import dev.pawl.storage.Loads;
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

/**
 * The items of a batch session, each of which may run any number of times.
 *
 * <pre>
 * no partitions:  WHOLE (spool, seal, load), EPILOGUE
 * n partitions:   WHOLE (plan), n x SPOOL, BEGIN, n x LOAD, FINISH, EPILOGUE
 * </pre>
 *
 * Seals and checkpoints go by partition number. WHOLE and BEGIN use 0, and FINISH uses n + 1.
 */
final class BatchSession {
    private final Attempt attempt;
    private final Session session;
    private final Loads.Load load;
    private final Targets targets;
    private final Tally tally;
    private final SessionStep step;
    private final Result.Builder result = Result.newBuilder();

    BatchSession(Attempt attempt, Targets targets, SessionStep step) {
        this.attempt = attempt;
        this.session = attempt.session();
        this.load = attempt.load();
        this.targets = targets;
        this.tally = new Tally(attempt, targets.names());
        this.step = step;
    }

    Result.Builder run() throws IOException {
        int partition = attempt.dispatch().getPartition();
        load.begin(attempt.token());
        switch (step.getKind()) {
            case WHOLE -> {
                attempt.rejects().removeOtherLoads();
                if (session.partitions() == null) {
                    whole();
                } else {
                    plan();
                }
                result.addStages(
                        stage(SessionStep.Kind.EPILOGUE, plannedPartitions()).setEpilogue(true));
            }
            case SPOOL ->
                new Spooler(
                                attempt,
                                targets,
                                new Share(attempt.context(), session, step, partition),
                                tally,
                                spool -> {})
                        .spool();
            case BEGIN -> begin();
            case LOAD -> load(Seals.require(load, partition), partition, EnumSet.of(Leg.Kind.ROWS));
            case FINISH -> finish();
            case EPILOGUE, UNRECOGNIZED -> throw new IllegalStateException("not a step of the load: " + step.getKind());
        }
        tally.phase("");
        return result;
    }

    private int plannedPartitions() {
        return result.getStagesCount() == 0 ? 0 : result.getStages(0).getStepsCount();
    }

    private void whole() throws IOException {
        Manifest manifest;
        try (EarlyLoad early = new EarlyLoad(attempt, targets, tally)) {
            manifest = new Spooler(attempt, targets, Share.all(attempt.context(), session), tally, early).spool();
            tally.phase("loading");
            if (!early.completes(manifest)) {
                createTables(new SealedRows(attempt, targets, List.of(manifest)));
                load(manifest, 0, EnumSet.allOf(Leg.Kind.class));
            }
        }
        result.addAllAssignments(manifest.getAssignmentsList());
    }

    private void plan() throws IOException {
        Spooler.checkTables(attempt, targets);
        List<Long> bases = targets.highestKeys();
        List<SessionStep.Builder> shares = new PartitionPlan(attempt.context(), session).shares();
        int count = shares.size();
        Stage.Builder spools = Stage.newBuilder();
        Stage.Builder loads = Stage.newBuilder();
        for (int partition = 1; partition <= count; partition++) {
            SessionStep.Builder share = shares.get(partition - 1).addAllSequenceBases(bases);
            spools.addSteps(item(share, SessionStep.Kind.SPOOL, count).setPartition(partition));
            loads.addSteps(
                    item(SessionStep.newBuilder(), SessionStep.Kind.LOAD, count).setPartition(partition));
        }
        result.addStages(spools)
                .addStages(stage(SessionStep.Kind.BEGIN, count))
                .addStages(loads)
                .addStages(stage(SessionStep.Kind.FINISH, count));
        attempt.context().log("Planned " + count + " partitions");
    }

    private void begin() throws IOException {
        SealedRows all = allPartitions();
        RejectLog.checkLimit(attempt, spooledRejects(all));
        all.checkKeys();
        createTables(all);
        load(Manifest.getDefaultInstance(), 0, EnumSet.of(Leg.Kind.PRE_SQL, Leg.Kind.TRUNCATE));
    }

    /** The partitions' rows for a file are joined here, and staged and sealed like those of a session of its own. */
    private void finish() throws IOException {
        SealedRows all = allPartitions();
        RejectLog.checkLimit(attempt, otherRejects(0));
        int partition = step.getPartitions() + 1;
        Optional<Manifest> sealed = Seals.find(load, partition);
        if (sealed.isEmpty()) {
            Manifest.Builder files = Manifest.newBuilder().setToken(attempt.token());
            for (int position : targets.positions().toArray()) {
                boolean staged = !targets.isTable(position)
                        && !(all.fields(position).isEmpty()
                                && targets.get(position).accumulates());
                files.addTargets((staged
                                ? Spooler.stage(attempt, targets.file(position), all.all(position))
                                : SpooledTarget.newBuilder())
                        .setName(targets.names().get(position)));
            }
            sealed = Optional.of(Seals.seal(load, partition, files));
        }
        load(sealed.get(), partition, EnumSet.of(Leg.Kind.POST_SQL));
        result.addAllAssignments(new PartitionPlan(attempt.context(), session).assignments(all.manifests()));
    }

    /** Runs the legs, and publishes each staged file once the legs that start before it are done. */
    private void load(Manifest manifest, int partition, Set<Leg.Kind> kinds) throws IOException {
        List<String> spooled =
                manifest.getTargetsList().stream().map(SpooledTarget::getName).toList();
        if (!spooled.isEmpty() && !spooled.equals(targets.names())) {
            throw new SessionException(
                    "the spool was sealed for %s, and the targets are now %s; recover as it was, or with --restart-task"
                            .formatted(spooled, targets.names()));
        }
        tally.phase("loading");
        List<List<Integer>> legs = new ArrayList<>(targets.legs());
        for (int position : targets.positions().toArray()) {
            if (!legs.isEmpty() && legs.get(0).get(0) == position) {
                Leg leg = Leg.of(targets, legs.remove(0), partition, kinds);
                if (leg.members().stream().anyMatch(targets::mayAppear)) {
                    targets.database(position).allowCreation();
                }
                new LegLoad(attempt, targets, leg, feed(manifest, partition), tally).run();
            } else if (!spooled.isEmpty() && manifest.getTargets(position).hasStaged()) {
                SpooledTarget file = manifest.getTargets(position);
                boolean inherited = manifest.getToken() != attempt.token();
                targets.file(position).publish(file.getStaged(), inherited, load, partition, attempt.token());
                tally.loaded(position, file.getRows(), 0);
                attempt.context().log("Wrote " + file.getRows() + " rows to " + file.getName());
            }
        }
    }

    private LegLoad.Feed feed(Manifest manifest, int partition) {
        return new LegLoad.Feed() {
            @Override
            public Manifest manifest() {
                return manifest;
            }

            @Override
            public RowStream rows(int target, long skipped) {
                return new SealedRows(attempt, targets, List.of(manifest)).open(manifest, target, skipped);
            }

            @Override
            public long otherRejects() throws IOException {
                return step.getKind() == SessionStep.Kind.LOAD ? BatchSession.this.otherRejects(partition) : 0;
            }
        };
    }

    /** All that the partitions have rejected, but for what one of them has while loading. */
    private long otherRejects(int partition) throws IOException {
        String own = "%04d-1".formatted(partition);
        return attempt.rejectLimit() == Long.MAX_VALUE ? 0 : attempt.rejects().count(part -> !part.startsWith(own));
    }

    private void createTables(SealedRows rows) throws IOException {
        for (int position : targets.positions().filter(targets::isTable).toArray()) {
            List<Field> fields = rows.fields(position);
            boolean repeated = targets.names().indexOf(targets.names().get(position)) < position;
            if (targets.table(position).create()
                    && !fields.isEmpty()
                    && !repeated
                    && targets.describe(position).isEmpty()) {
                TableTarget table = targets.describe(position, fields);
                Database database = targets.database(position);
                database.allowCreation();
                database.transact(table.definition().place() + ": making table " + table.name(), connection -> {
                    table.create(database);
                    return true;
                });
                attempt.context().log("Made table " + table.name());
            }
        }
    }

    private SealedRows allPartitions() throws IOException {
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
        return Stage.newBuilder().addSteps(item(SessionStep.newBuilder(), kind, partitions));
    }

    private static Stage.Step.Builder item(SessionStep.Builder step, SessionStep.Kind kind, int partitions) {
        return Stage.Step.newBuilder()
                .setStep(step.setKind(kind).setPartitions(partitions).build().toByteString());
    }
}
