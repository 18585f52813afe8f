package dev.pawl.session;

import dev.pawl.session.context.GoneBack;
import dev.pawl.session.context.Outage;
import dev.pawl.session.database.Database;
import dev.pawl.session.database.TableFacts;
import dev.pawl.session.target.Claim;
import dev.pawl.session.target.Fence;
import dev.pawl.session.target.SharedTables;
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
 * Finds the legs whose databases have gone back, as after a failover to a standby that lagged. A checkpoint goes back
 * with its rows, so such a leg is loaded again from the one that it has now, like any that was interrupted.
 */
final class Losses {
    private final Attempt attempt;
    private final Loads.Load load;
    private final Targets targets;
    private final int partitions;

    Losses(Attempt attempt, Targets targets, int partitions) {
        this.attempt = attempt;
        this.load = attempt.load();
        this.targets = targets;
        this.partitions = partitions;
    }

    /** Call it before any of the legs begins, so that one which is lost whole can be told from one that was deleted. */
    void reserve(List<Leg> legs) throws IOException {
        Map<Database, List<Leg>> byDatabase = legs.stream()
                .filter(leg -> !leg.steps().isEmpty())
                .collect(Collectors.groupingBy(
                        leg -> targets.database(leg.members().get(0))));
        for (Map.Entry<Database, List<Leg>> some : byDatabase.entrySet()) {
            Database database = some.getKey();
            if (some.getValue().stream().flatMap(leg -> leg.members().stream()).anyMatch(targets::mayAppear)) {
                database.allowCreation();
            }
            Outage.rideOut(attempt.context().supervisor(), () -> {
                Fence.TABLE.ensure(database);
                return database.transactOnce(Fence.TABLE.name(database), connection -> {
                    for (Leg leg : some.getValue()) {
                        Fence.reserve(database, leg.claim(attempt, targets));
                    }
                    return true;
                });
            });
        }
    }

    /** Whether its database still has the checkpoint of its end. */
    boolean isLoaded(Leg leg) throws IOException {
        return leg.steps().isEmpty()
                || position(leg)
                        .filter(found -> found.step >= leg.steps().size())
                        .isPresent();
    }

    /** @throws GoneBack unless all these are still loaded */
    void check(List<Leg> loaded) throws IOException {
        for (Leg leg : loaded) {
            if (!isLoaded(leg)) {
                throw new GoneBack(leg.claim(attempt, targets).target() + " no longer has all that was loaded");
            }
        }
    }

    /**
     * A database that went back to before Pawl's first load of a target looks like one whose recovery tables were
     * dropped, which {@link Resumer} refuses. This takes the leg's marks back where starting again cannot double a row.
     *
     * @param suspected whether there is a sign of a loss besides the missing checkpoint
     */
    void forgetIfHarmless(Leg leg, boolean suspected) throws IOException {
        List<Integer> sharing = leg.partition() == 0
                ? List.of(0)
                : IntStream.rangeClosed(1, partitions).boxed().toList();
        if (leg.steps().isEmpty()
                || leg.steps().stream().anyMatch(step -> step.sql() != null)
                || !isTouched(leg, sharing)) {
            return;
        }
        Database database = targets.database(leg.members().get(0));
        if (Outage.rideOut(attempt.context().supervisor(), () -> Fence.exists(database, leg.claim(attempt, targets)))
                || position(leg).isPresent()) {
            return;
        }
        Outage.rideOut(attempt.context().supervisor(), () -> {
            Fence.TABLE.ensure(database);
            Position.TABLE.ensure(database);
            return true;
        });
        SharedTables shared = attempt.neighbours(
                database,
                leg.steps().stream()
                        .flatMap(step -> step.targets().stream())
                        .map(targets.names()::get)
                        .toList());
        shared.prepare();
        database.transact(leg.claim(attempt, targets).target(), connection -> {
            // No other partition is between its mark and its commit while this is held.
            shared.lock();
            boolean truncates =
                    suspected && !Position.hasAny(database, attempt.storage().clusterId(), attempt.loadId());
            if (startsEmpty(leg, database, truncates)) {
                for (int member : leg.members()) {
                    for (int partition : sharing) {
                        load.untouch(member, partition, Long.MAX_VALUE);
                    }
                }
            }
            return true;
        });
    }

    /** @param truncates whether a table that the leg empties counts as empty */
    private boolean startsEmpty(Leg leg, Database database, boolean truncates) throws SQLException {
        Set<Integer> empty = new HashSet<>();
        for (Leg.Step step : leg.steps()) {
            for (int target : step.targets()) {
                boolean emptied = empty.contains(target) || (truncates && step.kind() == Leg.Kind.TRUNCATE);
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

    private boolean isTouched(Leg leg, List<Integer> sharing) throws IOException {
        for (int partition : sharing) {
            if (load.isTouched(leg.members().get(0), partition)) {
                return true;
            }
        }
        return false;
    }

    private Optional<Position> position(Leg leg) throws IOException {
        Database database = targets.database(leg.members().get(0));
        Claim claim = leg.claim(attempt, targets);
        return Outage.rideOut(
                attempt.context().supervisor(),
                () -> Position.TABLE.exists(database)
                        ? database.transactOnce(
                                claim.target(),
                                connection -> Position.read(
                                        database, claim, leg.members().size()))
                        : Optional.empty());
    }
}
