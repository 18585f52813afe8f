package dev.pawl.session.batch;

import dev.pawl.definition.Target;
import dev.pawl.session.attempt.SessionAttempt;
import dev.pawl.session.database.ConnectionEffects;
import dev.pawl.session.database.Database;
import dev.pawl.session.database.TableFacts;
import dev.pawl.session.table.TableTarget;
import dev.pawl.spi.Sql;
import java.io.IOException;
import java.util.Optional;
import java.util.Set;

/** Tells whether it matters in what order, or on which connection, a session's rows reach its tables. */
record LoadOrder(SessionAttempt attempt, SessionTargets targets) {
    /** Empty if partitions that load side by side leave what one load would. */
    Optional<String> why() throws IOException {
        for (int position : targets.positions().filter(targets::isOnDatabase).toArray()) {
            Optional<String> why = targets.isTable(position) ? ofRows(position) : Optional.empty();
            why = why.isPresent() ? why : ofStatements(position);
            if (why.isEmpty() && targets.isTable(position)) {
                why = ofTable(position);
            }
            if (why.isPresent()) {
                return Optional.of("target " + targets.names().get(position) + " " + why.get());
            }
        }
        return Optional.empty();
    }

    private Optional<String> ofRows(int position) {
        Target.Table table = targets.table(position);
        if (table.mode() == Target.Mode.DATA_DRIVEN) {
            return Optional.of("is data-driven, and each key must see its rows in order");
        }
        if (table.sequence() != null) {
            return Optional.of("has a sequence, which numbers the rows in order");
        }
        return targets.names().indexOf(targets.names().get(position)) < position
                ? Optional.of("is loaded twice")
                : Optional.empty();
    }

    private Optional<String> ofStatements(int position) throws IOException {
        Target table = targets.get(position);
        boolean rowsFollow = targets.positions().anyMatch(later -> later > position && targets.isTable(later));
        if (!table.postSql().isEmpty() && rowsFollow) {
            return Optional.of("has a post-sql that must run before the next target's rows");
        }
        if (!table.preSql().isEmpty() && !targets.groups().get(0).contains(position)) {
            return Optional.of("has a pre-sql that must run after the earlier targets' rows");
        }
        Database database = targets.database(position);
        for (Sql sql : table.preSql()) {
            ConnectionEffects effects = new ConnectionEffects(attempt.context().query(sql.text()));
            if (!effects.settings().isEmpty()
                    || database.transact(sql.place().toString(), connection -> effects.leavesMore(database))) {
                return Optional.of("has a pre-sql whose effect other connections may not see");
            }
        }
        return Optional.empty();
    }

    private Optional<String> ofTable(int position) throws IOException {
        Optional<TableTarget> table = targets.describe(position);
        if (table.isEmpty()) {
            return targets.table(position).create()
                    ? Optional.empty()
                    : Optional.of("does not exist yet, so its keys cannot be seen");
        }
        Database database = targets.database(position);
        TableFacts facts = new TableFacts(database, table.get().name());
        return database.transact(targets.names().get(position), connection -> {
            for (int other : targets.positions().filter(targets::isTable).toArray()) {
                if (facts.refersTo(database.tableName(targets.names().get(other)))) {
                    return Optional.of("has a foreign key to " + targets.names().get(other));
                }
            }
            Set<String> key = table.get().keyNames();
            return attempt.rejectLimit() > 0 && !facts.uniqueKeys().stream().allMatch(key::equals)
                    ? Optional.of("has a unique index, and of two rows that it cannot both hold the first must win")
                    : Optional.empty();
        });
    }
}
