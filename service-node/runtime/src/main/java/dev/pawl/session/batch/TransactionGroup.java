package dev.pawl.session.batch;

import dev.pawl.session.attempt.SessionAttempt;
import dev.pawl.session.fence.Claim;
import dev.pawl.spi.Sql;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * What is done on one connection, in order: its targets' pre-sql, their truncation, and then each target's rows and
 * post-sql. A checkpoint counts these steps.
 *
 * @param members the positions of the targets
 * @param partition names its checkpoints, with the first target
 */
record TransactionGroup(List<Integer> members, int partition, List<Step> steps) {
    enum Kind {
        PRE_SQL,
        TRUNCATE,
        ROWS,
        POST_SQL
    }

    /** @param targets one position, or for a truncation all that are emptied */
    record Step(Kind kind, List<Integer> targets, @Nullable Sql sql) {
        int target() {
            return targets.get(0);
        }
    }

    /** The steps of the given kinds. */
    static TransactionGroup of(SessionTargets targets, List<Integer> members, int partition, Set<Kind> kinds) {
        List<Step> steps = new ArrayList<>();
        for (int member : members) {
            targets.get(member).preSql().forEach(sql -> steps.add(new Step(Kind.PRE_SQL, List.of(member), sql)));
        }
        List<Integer> emptied = members.stream()
                .filter(member -> targets.get(member).truncate())
                .toList();
        if (!emptied.isEmpty()) {
            steps.add(new Step(Kind.TRUNCATE, emptied, null));
        }
        for (int member : members) {
            if (targets.get(member).takesRows()) {
                steps.add(new Step(Kind.ROWS, List.of(member), null));
            }
            targets.get(member).postSql().forEach(sql -> steps.add(new Step(Kind.POST_SQL, List.of(member), sql)));
        }
        steps.removeIf(step -> !kinds.contains(step.kind()));
        return new TransactionGroup(members, partition, steps);
    }

    Claim claim(SessionAttempt attempt, SessionTargets targets) {
        int first = members.get(0);
        return attempt.claim(targets.names().get(first) + " (target " + (first + 1) + ")", partition);
    }
}
