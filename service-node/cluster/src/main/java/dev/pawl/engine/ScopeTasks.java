package dev.pawl.engine;

import static dev.pawl.v1.Status.ABORTED;
import static dev.pawl.v1.Status.FAILED;
import static dev.pawl.v1.Status.NOTSTARTED;
import static dev.pawl.v1.Status.RUNNING;
import static dev.pawl.v1.Status.STATUS_UNSPECIFIED;
import static dev.pawl.v1.Status.STOPPED;
import static dev.pawl.v1.Status.SUCCEEDED;
import static dev.pawl.v1.Status.SUSPENDED;
import static dev.pawl.v1.Status.SUSPENDING;
import static dev.pawl.v1.Status.TERMINATED;

import dev.pawl.definition.Body;
import dev.pawl.definition.TaskDefinition;
import dev.pawl.definition.TaskList;
import dev.pawl.v1.Status;
import dev.pawl.wire.TaskState;
import dev.pawl.wire.TaskStateOrBuilder;
import java.util.List;
import java.util.stream.Stream;

/**
 * Tasks that hold tasks: a worklet, a try, a loop with its iterations, and the run itself. A scope ends when nothing in
 * it is active.
 */
record ScopeTasks(RunAdvance advance) implements Behaviour {
    private record Outcome(Status status, String error) {}

    /** The list that holds the task: for a try, its tasks or its catch. */
    static TaskList listOf(TaskDefinition scope, TaskDefinition task) {
        List<TaskList> lists = scope.body().children();
        return lists.get(lists.size() == 1 || lists.get(0).find(task.name()).isPresent() ? 0 : 1);
    }

    static boolean isCatch(TaskDefinition scope, TaskDefinition task) {
        return scope.body() instanceof Body.Try block
                && block.tasks().find(task.name()).isEmpty();
    }

    static TaskList currentList(TaskDefinition scope, TaskStateOrBuilder state) {
        return scope.body().children().get(state.getCatching() ? 1 : 0);
    }

    @Override
    public void begin(TaskDefinition scope, TaskState.Builder state) {
        new ScopeValues(advance).open(scope, state);
        advance.startTimeout(scope, state);
        advance.decisions().write(state);
        enter(scope);
    }

    @Override
    public void halt(TaskDefinition scope, TaskState.Builder state) {
        advance.decisions().write(state);
        LiveRun run = advance.run();
        for (String path : run.suspendingIn(scope.path())) {
            if (run.task(path).getStatus() != SUSPENDED) {
                advance.decisions().write(run.task(path).toBuilder().clearSuspends());
            }
        }
        Status ending = state.getEnding() == FAILED ? ABORTED : state.getEnding();
        Stream.concat(run.activeIn(scope.path()).stream(), run.suspendingIn(scope.path()).stream())
                .forEach(path -> advance.halt(advance.task(path), ending, state.getError()));
        advance.settleLater(scope.path());
    }

    /** Offers each task of an active scope its turn, in the scopes inside it too. */
    void enter(TaskDefinition scope) {
        if (Loops.isUnlisted(scope, advance.run().task(scope.path()))) {
            return;
        }
        for (TaskDefinition task :
                currentList(scope, advance.run().task(scope.path())).all()) {
            TaskState state = advance.run().task(task.path());
            if (!task.body().children().isEmpty() && StatusGroups.isActive(state.getStatus()) && !state.hasWait()) {
                enter(task);
            } else if (state.getIteration() == 0 && advance.isDue(task)) {
                advance.later(() -> advance.offer(task));
            }
        }
        advance.settleLater(scope.path());
    }

    /** The task has failed, and everything around it suspends. */
    void suspendAround(TaskDefinition task) {
        String why = task.path() + " FAILED: " + advance.run().task(task.path()).getError();
        suspendAround(task, why);
        new Notifications(advance).suspended(why);
    }

    /** The task waits for something that is suspended, so it keeps its scope from ending. */
    void suspendWaiting(TaskDefinition task) {
        advance.decisions().write(advance.edit(task).setSuspends(true));
        suspendAround(task, task.path() + " waits for a task that is suspended");
        advance.settleLater(task.parentPath());
    }

    void settle(String path) {
        LiveRun run = advance.run();
        if (run.task(path).hasItemCount() && !run.state().getHeld()) {
            new Loops(advance).fill(advance.task(path));
        }
        TaskState.Builder state = run.task(path).toBuilder();
        if (!StatusGroups.isActive(state.getStatus())
                || state.hasWait()
                || run.hasActiveIn(path)
                || run.state().getHeld()) {
            return;
        }
        TaskDefinition scope = advance.task(path);
        if (!run.suspendingIn(path).isEmpty()) {
            advance.decisions()
                    .write(Pauses.begin(state, advance.decisions().now())
                            .setStatus(SUSPENDED)
                            .setSuspends(true)
                            .clearTimeoutMillis());
            if (path.equals(LiveRun.ROOT)) {
                new RunEnding(advance).tellOthers();
            }
            advance.settleLater(scope.parentPath());
            return;
        }
        List<TaskDefinition> tasks = currentList(scope, state).all();
        state.setDrained(tasks.stream().anyMatch(task -> run.task(task.path()).getDrained()));
        Outcome outcome = outcome(tasks, state);
        if (outcome.status() == FAILED
                && scope.kind() == Body.Kind.TRY
                && !state.getCatching()
                && advance.admits(path)) {
            advance.decisions().write(state.setCatching(true).clearFailure());
            enter(scope);
        } else {
            advance.finish(scope, state, outcome.status(), outcome.error());
        }
    }

    void suspendAround(TaskDefinition task, String why) {
        String scope = task.path();
        do {
            scope = LiveRun.scopeOf(scope);
            if (advance.run().task(scope).getStatus() == RUNNING && advance.admits(scope)) {
                advance.decisions()
                        .write(advance.run().task(scope).toBuilder()
                                .setStatus(SUSPENDING)
                                .setError(EngineLimits.shorten(why)));
            }
        } while (!scope.isEmpty());
    }

    private Outcome outcome(List<TaskDefinition> tasks, TaskState.Builder scope) {
        // To stop is how a real-time session is meant to end, so that alone leaves nothing to recover.
        boolean drained = scope.getEnding() == STOPPED
                && scope.getDrained()
                && tasks.stream().noneMatch(advance::isDue);
        if (scope.getEnding() != STATUS_UNSPECIFIED && !drained) {
            return new Outcome(scope.getEnding(), scope.getError());
        }
        for (Status status : List.of(TERMINATED, ABORTED, STOPPED, FAILED)) {
            for (TaskDefinition task : tasks) {
                TaskState state = advance.run().task(task.path());
                if (state.getStatus() == status && (status != FAILED || task.failParent())) {
                    boolean ownError = task.body().children().isEmpty()
                            || Loops.isUnlisted(task, state)
                            || !state.getFailure().isEmpty();
                    return new Outcome(
                            status,
                            (state.getIteration() > 0 ? "for " + RunValues.item(state) + ": " : "")
                                    + (ownError ? task.path() + " " + status + ": " : "")
                                    + state.getError());
                }
            }
        }
        if (!scope.getFailure().isEmpty()) {
            return new Outcome(FAILED, scope.getFailure());
        }
        for (TaskDefinition task : tasks) {
            TaskState state = advance.run().task(task.path());
            if (state.getStatus() == NOTSTARTED && state.getHalfLoadedCount() > 0) {
                return new Outcome(
                        FAILED,
                        task.path() + " has half loaded " + String.join(", ", state.getHalfLoadedList())
                                + ", and the recovered run did not come by it; clean up, then recover with --skip-task "
                                + task.path());
            }
            if (state.getStatus() == NOTSTARTED && task.failParentIfNotRun() && !state.getLeftOut()) {
                return new Outcome(FAILED, task.path() + " did not run, and has fail-parent-if-not-run");
            }
        }
        return new Outcome(SUCCEEDED, "");
    }
}
