package dev.pawl.engine;

import static dev.pawl.v1.Status.SUCCEEDED;

import com.google.common.collect.Lists;
import dev.pawl.definition.Body;
import dev.pawl.definition.Races;
import dev.pawl.definition.TaskDefinition;
import dev.pawl.spi.rows.ExpressionException;
import dev.pawl.wire.TaskState;

/** Keeps a task or a link from using a variable that a parallel branch of this run has used too. */
record RaceCheck(RunAdvance advance, TaskDefinition task) implements Races.Run {
    /** @throws ExpressionException which fails the task, or the scope of its links */
    void check(boolean links) {
        advance.decisions()
                .outlines()
                .races(advance.written())
                .conflict(task.writtenPath(), links, this)
                .ifPresent(conflict -> {
                    throw new ExpressionException(conflict);
                });
    }

    @Override
    public Races.Progress progress(Races.Use use) {
        TaskState state = advance.run().task(inRun(use.path()));
        if (use.byLink()) {
            return state.getDecided() ? Races.Progress.OVER : Races.Progress.NOT_BEGUN;
        }
        if (StatusGroups.isActive(state.getStatus())) {
            return state.getWait().hasOffer() ? Races.Progress.NOT_BEGUN : Races.Progress.UNDER_WAY;
        }
        // A task that failed has assigned nothing, and one that was skipped, which has an error, has done nothing.
        boolean done = state.getStatus() == SUCCEEDED
                && state.getError().isEmpty()
                && !WaitingTasks.wasLeftToAnotherUse(advance.workflow(), state);
        return done || (!use.assigns() && state.getAttemptsCount() > 0)
                ? Races.Progress.OVER
                : Races.Progress.NOT_BEGUN;
    }

    @Override
    public boolean isRepeating(String path) {
        for (String scope = task.path(); !scope.isEmpty(); scope = LiveRun.scopeOf(scope)) {
            if (advance.run().task(scope).getRetries() > 0) {
                return true;
            }
        }
        return advance.run().state().getRecoveriesCount() > 0;
    }

    /** The task of that path in this task's iteration; for one in another loop, that loop. */
    private String inRun(String written) {
        if (!advance.written().hasLoops()) {
            return written;
        }
        String path = written;
        for (TaskDefinition scope : Lists.reverse(advance.written().around(written))) {
            if (scope.kind() == Body.Kind.FOR_EACH) {
                String inner = written.substring(scope.path().length());
                String loop = path.substring(0, path.length() - inner.length());
                if (!task.path().startsWith(loop + ".")) {
                    return loop;
                }
                path = loop + "." + task.path().substring(loop.length() + 1).split("\\.", 2)[0] + inner;
            }
        }
        return path;
    }
}
