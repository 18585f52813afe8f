package dev.pawl.session.batch;

import dev.pawl.session.attempt.SessionAttempt;
import dev.pawl.session.database.ConnectionEffects;
import dev.pawl.session.database.Database;
import dev.pawl.session.table.Transaction;
import dev.pawl.spi.SessionException;
import dev.pawl.spi.Sql;
import dev.pawl.spi.database.Query;
import java.sql.SQLException;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;

/**
 * Gives each transaction of a {@link TransactionGroup} what the user's earlier statements left with their connection.
 * Settings are made again where they were lost. Anything else that was lost fails the load, since later rows might
 * depend on it.
 *
 * @param before the statements of earlier groups on the same connection
 */
record EarlierStatements(SessionAttempt attempt, Database database, TransactionGroup group, List<Sql> before) {
    static List<Sql> of(List<TransactionGroup.Step> steps) {
        return steps.stream()
                .map(TransactionGroup.Step::sql)
                .filter(Objects::nonNull)
                .toList();
    }

    /** Those that have been committed when the group is at this step. */
    List<Sql> upTo(int step) {
        return Stream.concat(before.stream(), of(group.steps().subList(0, step)).stream())
                .toList();
    }

    void restore(int step, Transaction transaction) throws SQLException {
        if (step == 0 && database.isPooled()) {
            refuseWhatAPoolerLoses();
        }
        for (Sql sql : upTo(step)) {
            ConnectionEffects effects = effects(sql);
            boolean held = database.held().contains(sql);
            if (held ? effects.leavesMoreInTransaction() : effects.leavesMore(database)) {
                refuseUnlessForced(sql, held);
            }
            for (Query setting : held ? effects.transactionSettings() : effects.settings()) {
                transaction.execute(sql, setting);
            }
        }
    }

    private void refuseUnlessForced(Sql sql, boolean held) {
        if (attempt.dispatch().getForce()) {
            return;
        }
        throw new SessionException(("%s: this statement may have left a value or a temporary table that the rest of the"
                        + " load needs, and %s. If nothing depends on that, recover with --force; otherwise put the"
                        + " target right, and recover with --restart-task %s. To avoid this, move the statement to the"
                        + " connection's on-connect or to an earlier task")
                .formatted(
                        sql.place(),
                        held ? "that ended with its transaction" : "its connection is gone",
                        attempt.dispatch().getTask()));
    }

    private void refuseWhatAPoolerLoses() throws SQLException {
        for (Sql sql : upTo(group.steps().size())) {
            if (effects(sql).leavesMore(database)) {
                throw new SessionException(("%s: this statement may leave a value or a temporary table with its"
                                + " connection, and %s leads to a pooler, which gives that connection to others after"
                                + " each transaction. Connect to the server itself, or use only SET with constants")
                        .formatted(sql.place(), database.definition().name()));
            }
        }
    }

    private ConnectionEffects effects(Sql sql) {
        return new ConnectionEffects(attempt.context().query(sql.text()));
    }
}
