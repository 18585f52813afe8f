package dev.pawl.session.batch;

import dev.pawl.session.context.SessionContext;
import dev.pawl.session.database.Database;
import dev.pawl.session.fence.Claim;
import dev.pawl.session.fence.RecoveryTables;
import dev.pawl.session.fence.SharedTables;
import dev.pawl.session.table.TableTarget;
import dev.pawl.session.table.Transaction;
import dev.pawl.spi.Sql;
import dev.pawl.wire.Manifest;
import dev.pawl.wire.SpooledTarget;
import java.io.IOException;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The tables of one {@link TransactionGroup}, and what its transactions must do about other loads of them. */
final class GroupTables {
    private final SessionContext context;
    private final SessionTargets targets;
    private final Manifest manifest;
    private final Database database;
    private final SharedTables shared;
    private final Map<Integer, TableTarget> described = new HashMap<>();
    private final Map<Integer, SequenceKeys> sequences = new HashMap<>();
    private final Map<Integer, Boolean> unindexed = new HashMap<>();

    GroupTables(SessionContext context, SessionTargets targets, TransactionGroup group, Claim claim, Manifest manifest)
            throws IOException {
        this.context = context;
        this.targets = targets;
        this.manifest = manifest;
        this.database = targets.database(group.members().get(0));
        for (TransactionGroup.Step step : group.steps()) {
            if (step.kind() == TransactionGroup.Kind.ROWS && !targets.mayAppear(step.target())) {
                described.put(step.target(), targets.describe(step.target()).orElseThrow());
            }
        }
        this.shared = new SharedTables(
                database,
                claim,
                RecoveryTables.CHECKPOINTS,
                group.members().stream()
                        .filter(member -> targets.get(member).takesRows())
                        .map(targets.names()::get)
                        .toList(),
                group.steps().stream().flatMap(step -> emptied(step).stream()).toList());
    }

    SharedTables shared() {
        return shared;
    }

    /** One that the group itself may make or change is looked at when first needed. */
    TableTarget table(int target, Transaction transaction) {
        if (!described.containsKey(target)) {
            transaction.connection();
            described.put(target, TableTarget.describe(database, targets.table(target)));
        }
        return Objects.requireNonNull(described.get(target));
    }

    /** Carries out a statement or a truncation. */
    void change(TransactionGroup.Step step, Transaction transaction, Consumer<Sql> executor) throws SQLException {
        sequences.clear();
        transaction.connection();
        shared.check();
        List<String> emptied = emptied(step);
        if (!emptied.isEmpty()) {
            shared.empty(emptied);
        }
        Sql sql = step.sql();
        if (sql == null) {
            transaction.truncate(step.targets().stream()
                    .map(target -> table(target, transaction))
                    .toList());
            return;
        }
        executor.accept(sql);
        if (!emptied.isEmpty() && database.dialect().mayCommit(sql.text())) {
            // Its commit let go of the lock, and another load may have begun before the rows went.
            shared.empty(emptied);
        }
    }

    /** Takes the lock now if the target's rows depend on those in the table, and gives its sequence if it has one. */
    @Nullable
    SequenceKeys beforeRows(int target, Transaction transaction) throws SQLException {
        TableTarget table = table(target, transaction);
        transaction.connection();
        if (targets.isNumbered(target)) {
            SequenceKeys keys = sequences.computeIfAbsent(target, this::newSequence);
            keys.begin(database, table, shared);
            return keys;
        }
        if (mayAddKeysTwice(target, table)) {
            shared.lock();
        }
        return null;
    }

    /** @param written the targets that the transaction gave rows to */
    void beforeCommit(Set<Integer> written) throws SQLException {
        shared.lock();
        for (int target : written) {
            String name = targets.names().get(target);
            shared.changed(name);
            SequenceKeys keys = sequences.get(target);
            if (targets.isNumbered(target)) {
                shared.gaveKeys(name, keys == null ? 0 : keys.last());
            }
        }
    }

    private List<String> emptied(TransactionGroup.Step step) {
        if (step.sql() != null) {
            return UserStatement.of(step.sql(), context).emptied();
        }
        return step.kind() == TransactionGroup.Kind.TRUNCATE
                ? step.targets().stream().map(targets.names()::get).toList()
                : List.of();
    }

    private SequenceKeys newSequence(int target) {
        return new SequenceKeys(manifest.getTargetsList().stream()
                .filter(other -> other.getName().equals(targets.names().get(target)))
                .mapToLong(SpooledTarget::getSequenceBase)
                .max()
                .orElse(0));
    }

    private boolean mayAddKeysTwice(int target, TableTarget table) throws SQLException {
        if (!unindexed.containsKey(target)) {
            unindexed.put(target, table.mayAddKeysTwice(database));
        }
        return unindexed.getOrDefault(target, false);
    }
}
