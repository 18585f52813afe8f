package dev.pawl.session.batch;

import dev.pawl.ids.FenceToken;
import dev.pawl.session.attempt.SessionAttempt;
import dev.pawl.session.context.GoneBack;
import dev.pawl.session.database.Database;
import dev.pawl.session.database.TableFacts;
import dev.pawl.session.fence.Claim;
import dev.pawl.session.fence.Fence;
import dev.pawl.session.fence.RecoveryTables;
import dev.pawl.session.fence.SharedTables;
import dev.pawl.spi.Outage;
import dev.pawl.storage.Loads;
import java.io.IOException;
import java.sql.SQLException;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * Finds the groups whose databases have gone back, as after a failover to a standby that lagged. A checkpoint goes back
 * with its rows, so such a group is loaded again from the one that it has now, like any that was interrupted.
 */
final class LostCommits {
    private final SessionAttempt attempt;
    private final Loads.Load load;
    private final SessionTargets targets;
    private final int partitions;

    LostCommits(SessionAttempt attempt, SessionTargets targets, int partitions) {
        this.attempt = attempt;
        this.load = attempt.load();
        this.targets = targets;
        this.partitions = partitions;
    }

    /**
     * Call it before any of the groups begins, so that one which is lost whole can be told from one that was deleted.
     */
    void reserve(List<TransactionGroup> groups) throws IOException {
        Map<Database, List<TransactionGroup>> byDatabase = groups.stream()
                .filter(group -> !group.steps().isEmpty())
                .collect(Collectors.groupingBy(
                        group -> targets.database(group.members().get(0))));
        for (Map.Entry<Database, List<TransactionGroup>> some : byDatabase.entrySet()) {
            Database database = some.getKey();
            if (some.getValue().stream()
                    .flatMap(group -> group.members().stream())
                    .anyMatch(targets::mayAppear)) {
                database.allowCreation();
            }
            Outage.rideOut(attempt.context(), () -> {
                RecoveryTables.FENCES.ensure(database);
                return database.transactOnce(RecoveryTables.FENCES.name(database), connection -> {
                    for (TransactionGroup group : some.getValue()) {
                        Fence.reserve(database, group.claim(attempt, targets));
                    }
                    return true;
                });
            });
        }
    }

    /** Whether its database still has the checkpoint of its end. */
    boolean isLoaded(TransactionGroup group) throws IOException {
        return group.steps().isEmpty()
                || position(group)
                        .filter(found -> found.step >= group.steps().size())
                        .isPresent();
    }

    /** @throws GoneBack unless all these are still loaded */
    void check(List<TransactionGroup> loaded) throws IOException {
        for (TransactionGroup group : loaded) {
            if (!isLoaded(group)) {
                throw new GoneBack(group.claim(attempt, targets).target() + " no longer has all that was loaded");
            }
        }
    }

    /**
     * A database that went back to before Pawl's first load of a target looks like one whose recovery tables were
     * dropped, which {@link ResumePoint} refuses. This takes the group's marks back where starting again cannot double
     * a row.
     *
     * @param suspected whether there is a sign of a loss besides the missing checkpoint
     */
    void forgetIfHarmless(TransactionGroup group, boolean suspected) throws IOException {
        List<Integer> sharing = group.partition() == 0
                ? List.of(0)
                : IntStream.rangeClosed(1, partitions).boxed().toList();
        if (group.steps().isEmpty()
                || group.steps().stream().anyMatch(step -> step.sql() != null)
                || !isTouched(group, sharing)) {
            return;
        }
        Database database = targets.database(group.members().get(0));
        if (Outage.rideOut(attempt.context(), () -> Fence.exists(database, group.claim(attempt, targets)))
                || position(group).isPresent()) {
            return;
        }
        Outage.rideOut(attempt.context(), () -> {
            RecoveryTables.FENCES.ensure(database);
            RecoveryTables.CHECKPOINTS.ensure(database);
            return true;
        });
        SharedTables shared = attempt.neighbours(
                database,
                group.steps().stream()
                        .flatMap(step -> step.targets().stream())
                        .map(targets.names()::get)
                        .toList());
        shared.prepare();
        database.transact(group.claim(attempt, targets).target(), connection -> {
            // No other partition is between its mark and its commit while this is held.
            shared.lock();
            boolean truncates = suspected
                    && !LoadCheckpoint.hasAny(database, attempt.storage().clusterId(), attempt.loadId());
            if (startsEmpty(group, database, truncates)) {
                for (int member : group.members()) {
                    for (int partition : sharing) {
                        load.untouch(member, partition, new FenceToken(Long.MAX_VALUE));
                    }
                }
            }
            return true;
        });
    }

    /** @param truncates whether a table that the group empties counts as empty */
    private boolean startsEmpty(TransactionGroup group, Database database, boolean truncates) throws SQLException {
        Set<Integer> empty = new HashSet<>();
        for (TransactionGroup.Step step : group.steps()) {
            for (int target : step.targets()) {
                boolean emptied =
                        empty.contains(target) || (truncates && step.kind() == TransactionGroup.Kind.TRUNCATE);
                TableFacts table = new TableFacts(
                        database, database.tableName(targets.names().get(target)));
                if (!emptied && table.countUpTo(1) > 0) {
                    return false;
                }
                empty.add(target);
            }
        }
        return true;
    }

    private boolean isTouched(TransactionGroup group, List<Integer> sharing) throws IOException {
        for (int partition : sharing) {
            if (load.isTouched(group.members().get(0), partition)) {
                return true;
            }
        }
        return false;
    }

    private Optional<LoadCheckpoint> position(TransactionGroup group) throws IOException {
        Database database = targets.database(group.members().get(0));
        Claim claim = group.claim(attempt, targets);
        return Outage.rideOut(
                attempt.context(),
                () -> RecoveryTables.CHECKPOINTS.exists(database)
                        ? database.transactOnce(
                                claim.target(),
                                connection -> LoadCheckpoint.read(
                                        database, claim, group.members().size()))
                        : Optional.empty());
    }
}
