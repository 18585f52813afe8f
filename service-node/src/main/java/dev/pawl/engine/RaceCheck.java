package dev.pawl.engine;

import static dev.pawl.v1.Status.SUCCEEDED;

import dev.pawl.definition.Races;
import dev.pawl.definition.Task;
import dev.pawl.expression.ExpressionException;
import dev.pawl.wire.TaskState;

/** Keeps a task or a link from using a variable that a parallel branch of this run has used too. */
record RaceCheck(Walk walk) implements Races.Run {
    /** @throws ExpressionException which fails the task, or the scope of its links */
    void check(Task task, boolean links) {
        walk.ledger()
                .outlines()
                .races(walk.workflow())
                .conflict(task.path(), links, this)
                .ifPresent(conflict -> {
                    throw new ExpressionException(conflict);
                });
    }

    @Override
    public Races.Progress progress(Races.Use use) {
        TaskState state = walk.run().task(use.path());
        if (use.byLink()) {
            return state.getDecided() ? Races.Progress.OVER : Races.Progress.NOT_BEGUN;
        }
        if (Statuses.isActive(state.getStatus())) {
            return state.getWait().hasOffer() ? Races.Progress.NOT_BEGUN : Races.Progress.UNDER_WAY;
        }
        // A task that failed has assigned nothing, and one that was skipped, which has an error, has done nothing.
        boolean done = state.getStatus() == SUCCEEDED
                && state.getError().isEmpty()
                && !Waits.wasLeftToAnotherUse(walk.workflow(), state);
        return done || (!use.assigns() && state.getAttemptsCount() > 0)
                ? Races.Progress.OVER
                : Races.Progress.NOT_BEGUN;
    }

    @Override
    public boolean isRepeating(String path) {
        for (String scope = path; !scope.isEmpty(); scope = LiveRun.scopeOf(scope)) {
            if (walk.run().task(scope).getRetries() > 0) {
                return true;
            }
        }
        return walk.run().state().getRecoveriesCount() > 0;
    }
}
