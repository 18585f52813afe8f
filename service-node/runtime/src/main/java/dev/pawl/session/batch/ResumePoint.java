package dev.pawl.session.batch;

import dev.pawl.definition.Target;
import dev.pawl.session.attempt.SessionAttempt;
import dev.pawl.session.database.Database;
import dev.pawl.session.database.TableFacts;
import dev.pawl.session.fence.Claim;
import dev.pawl.session.fence.Fence;
import dev.pawl.session.fence.RecoveryTables;
import dev.pawl.session.fence.SharedTables;
import dev.pawl.session.table.TableTarget;
import dev.pawl.spi.SessionException;
import dev.pawl.spi.database.Route;
import dev.pawl.spi.database.TableName;
import dev.pawl.storage.Loads;
import dev.pawl.wire.Manifest;
import java.io.IOException;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Optional;
import java.util.OptionalLong;

/**
 * Finds where a group's load goes on. The fence, {@code PM_RECOVERY}, the marks on shared storage and the target itself
 * must tell one story; where they do not, it refuses, since any guess could lose rows or double them.
 */
final class ResumePoint implements Fence.Resumption {
    private final SessionAttempt attempt;
    private final SessionTargets targets;
    private final TransactionGroup group;
    private final Database database;
    private final Claim claim;
    private final Manifest manifest;
    private LoadCheckpoint position;

    ResumePoint(
            SessionAttempt attempt,
            SessionTargets targets,
            TransactionGroup group,
            Database database,
            Claim claim,
            Manifest manifest) {
        this.attempt = attempt;
        this.targets = targets;
        this.group = group;
        this.database = database;
        this.claim = claim;
        this.manifest = manifest;
        this.position = new LoadCheckpoint(group.members().size());
    }

    LoadCheckpoint position() {
        return position;
    }

    @Override
    public long start(Connection connection, OptionalLong fenced, OptionalLong formerToken)
            throws SQLException, IOException {
        Loads.Load load = attempt.load();
        load.checkLive();
        Optional<LoadCheckpoint> saved =
                LoadCheckpoint.read(database, claim, group.members().size());
        String recovery = RecoveryTables.CHECKPOINTS.name(database);
        String fence = RecoveryTables.FENCES.name(database);
        if (saved.isEmpty()) {
            if (fenced.orElse(0) > 0) {
                throw refusal(recovery + " has lost this load's checkpoint");
            }
            for (int member : group.members()) {
                OptionalLong touched = load.firstTouchedBy(member, group.partition());
                // Tokens only grow, so a row from before the load's first commit shows a database that has gone back.
                if (fenced.isEmpty()
                        && touched.isPresent()
                        && formerToken.orElse(Long.MAX_VALUE) >= touched.getAsLong()) {
                    throw refusal(
                            ("%s and %s have lost this load's rows, or were dropped. If the database has gone back"
                                            + " to before the load, all that the load committed to it is missing")
                                    .formatted(fence, recovery));
                }
            }
            position = new LoadCheckpoint(group.members().size());
            position.spool = manifest.getToken();
            checkSequences();
            return 0;
        }
        position = saved.get();
        if (!position.intact || fenced.orElse(position.checkpoint) != position.checkpoint) {
            throw refusal("this load's row in " + recovery + " or " + fence + " was edited");
        }
        if (position.spool != manifest.getToken()) {
            throw refusal("the spool that its checkpoints refer to is gone");
        }
        if (!attempt.dispatch().getForce() && fenced.isEmpty()) {
            throw new SessionException(("%s has no row of this load for %s: a later run has loaded it, or the table"
                            + " was edited. To go on from checkpoint %d all the same, recover with --force")
                    .formatted(fence, claim.target(), position.checkpoint));
        }
        return position.checkpoint;
    }

    /** Fails if rows that this load committed are gone, unless a person has accepted that. */
    void checkTables(SharedTables shared) throws IOException {
        if (position.step >= group.steps().size()) {
            return;
        }
        shared.prepare();
        for (int member = 0; member < group.members().size(); member++) {
            if (position.committed[member] > 0) {
                shared.holdsRows(targets.names().get(group.members().get(member)));
            }
        }
        if (attempt.dispatch().getForce() || position.checkpoint > 0 || group.partition() > 0) {
            database.transact(claim.target(), connection -> {
                if (attempt.dispatch().getForce()) {
                    shared.accept();
                } else {
                    shared.check();
                    checkRowCounts();
                }
                return true;
            });
        }
    }

    SessionException refusal(String reason) {
        return new SessionException("the load of " + claim.target() + " cannot resume: " + reason + ". Pawl does not"
                + " guess which rows are in; put the target right, then recover with"
                + " --restart-task, or discard the run");
    }

    /** In format 1, keys were given when the spool was sealed, which may be long ago. */
    private void checkSequences() throws SQLException {
        boolean inherited = manifest.getFormat() == 1 && group.partition() == 0;
        for (int member : group.members()) {
            if (inherited
                    && targets.isNumbered(member)
                    && !targets.table(member).truncate()
                    && !targets.mayAppear(member)) {
                TableTarget table = TableTarget.describe(database, targets.table(member));
                if (table.highestKey(database) > manifest.getTargets(member).getSequenceBase()) {
                    throw new SessionException("another load has since used the keys that were given to the rows for "
                            + table.name() + "; recover with --restart-task to give them new ones");
                }
            }
        }
    }

    /**
     * Finds what other programs did. Only the rows since the last statement are looked for: a post-sql may have moved
     * those before it.
     */
    private void checkRowCounts() throws SQLException {
        for (int at = position.step; at >= 0; at--) {
            TransactionGroup.Step step = group.steps().get(at);
            if (step.kind() != TransactionGroup.Kind.ROWS && at < position.step) {
                return;
            }
            if (step.kind() != TransactionGroup.Kind.ROWS) {
                continue;
            }
            Target.Table definition = targets.table(step.target());
            long rows = position.committed[group.members().indexOf(step.target())];
            boolean adds = definition.mode() == Target.Mode.INSERT || definition.mode() == Target.Mode.UPSERT;
            if (!adds || rows == 0) {
                continue;
            }
            String name = targets.names().get(step.target());
            TableName table = database.tableName(name);
            if (database.dialect().route(database.connection(), table.sql(database.dialect())) != Route.DIRECT) {
                continue;
            }
            long found = new TableFacts(database, table).countUpTo(rows + 1);
            boolean alone = definition.truncate()
                    && group.partition() == 0
                    && group.members().size() == 1;
            if (found < rows || (alone && found > rows)) {
                String holds = found == 0 ? "is empty" : found < rows ? "has " + found + " rows" : "has more rows";
                throw new SessionException(("%s %s, although this load committed %d rows to it. To load all rows,"
                                + " recover with --restart-task and --force; to load only the rest, with --force")
                        .formatted(name, holds, rows));
            }
        }
    }
}
