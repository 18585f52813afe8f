package dev.pawl.engine;

import static dev.pawl.v1.Status.ABORTED;
import static dev.pawl.v1.Status.ABORTING;
import static dev.pawl.v1.Status.DISABLED;
import static dev.pawl.v1.Status.FAILED;
import static dev.pawl.v1.Status.NOTSTARTED;
import static dev.pawl.v1.Status.RUNNING;
import static dev.pawl.v1.Status.STATUS_UNSPECIFIED;
import static dev.pawl.v1.Status.STOPPED;
import static dev.pawl.v1.Status.STOPPING;
import static dev.pawl.v1.Status.SUCCEEDED;
import static dev.pawl.v1.Status.SUSPENDED;
import static dev.pawl.v1.Status.SUSPENDING;
import static dev.pawl.v1.Status.TERMINATED;
import static dev.pawl.v1.Status.WAITING;

import dev.pawl.definition.Body;
import dev.pawl.definition.Link;
import dev.pawl.definition.TaskDefinition;
import dev.pawl.definition.WorkflowDefinition;
import dev.pawl.expression.Expression;
import dev.pawl.spi.rows.ExpressionException;
import dev.pawl.v1.Status;
import dev.pawl.wire.TaskState;
import dev.pawl.wire.Wait;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Comparator;
import java.util.Deque;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;

/**
 * Takes one run as far as one input lets it go. Links, joins, timeouts, retries and suspension are written here, once,
 * for the four behaviours: {@link InstantTasks}, {@link WaitingTasks}, {@link DispatchedTasks} and {@link ScopeTasks};
 * and for {@link Loops} and {@link CallTasks}, which are one of those after another.
 *
 * <p>Steps queue up instead of calling each other, so a chain of any length needs no stack.
 */
final class RunAdvance {
    private static final List<Status> ENDINGS_BY_FORCE =
            List.of(STATUS_UNSPECIFIED, TERMINATED, STOPPED, FAILED, ABORTED);

    private final DecisionLog decisions;
    private final LiveRun run;
    private final WorkflowDefinition written;
    private final WorkflowDefinition workflow;
    private final Deque<Runnable> agenda = new ArrayDeque<>();
    private final Set<String> unsettled = new LinkedHashSet<>();

    private RunAdvance(DecisionLog decisions, LiveRun run) {
        this.decisions = decisions;
        this.run = run;
        this.written = decisions.written(run);
        this.workflow = written.inRun(run::itemCount);
    }

    /** Takes the step, and then everything that follows from it. */
    static void take(DecisionLog decisions, LiveRun run, Consumer<RunAdvance> step) {
        decisions.unshelve(run);
        RunAdvance advance = new RunAdvance(decisions, run);
        decisions.advance(() -> {
            step.accept(advance);
            do {
                advance.drain();
            } while (new WaitingTasks(advance).releaseStranded());
        });
    }

    /** The workflow as a worklet, so that a run begins, ends, stops and recovers as any scope does. */
    static TaskDefinition rootOf(WorkflowDefinition workflow) {
        return TaskDefinition.scope(LiveRun.ROOT, LiveRun.ROOT, LiveRun.ROOT, workflow.tasks(), workflow.place());
    }

    static String pathIn(String scope, String name) {
        return scope.isEmpty() ? name : scope + "." + name;
    }

    DecisionLog decisions() {
        return decisions;
    }

    LiveRun run() {
        return run;
    }

    WorkflowDefinition workflow() {
        return workflow;
    }

    /** Without the iterations of its loops. */
    WorkflowDefinition written() {
        return written;
    }

    TaskDefinition task(String path) {
        return path.equals(LiveRun.ROOT)
                ? rootOf(workflow)
                : workflow.task(path).orElseThrow();
    }

    TaskState.Builder edit(TaskDefinition task) {
        return run.task(task.path()).toBuilder();
    }

    RunScope scope(TaskState.Builder state) {
        return new RunScope(run, workflow, state.build(), decisions.now());
    }

    void later(Runnable step) {
        agenda.add(step);
    }

    /** Looks, when nothing else is left to do, whether the scope has ended. */
    void settleLater(String scope) {
        unsettled.add(scope);
    }

    /** Starts the task, or passes by one that a recovery keeps, if its turn has come. */
    void offer(TaskDefinition task) {
        TaskState state = run.task(task.path());
        if (!isDue(task) || !admits(task.parentPath()) || run.state().getHeld()) {
            return;
        }
        if (state.getStatus() == NOTSTARTED) {
            begin(task);
        } else {
            followLinks(task, state.toBuilder());
        }
    }

    /** Its links let it go, and it has not gone. */
    boolean isDue(TaskDefinition task) {
        TaskState state = run.task(task.path());
        int needed = task.join() == TaskDefinition.Join.ALL
                ? task.after().size()
                : Math.min(1, task.after().size());
        return (state.getStatus() == NOTSTARTED || state.getWithheld())
                && !state.getLeftOut()
                && (state.getEntry() || run.trueLinksTo(task.path()) >= needed);
    }

    void begin(TaskDefinition task) {
        TaskState.Builder state = edit(task)
                .setStatus(RUNNING)
                .clearWait()
                .clearError()
                .clearErrorCode()
                .clearEndMillis();
        Pauses.end(state, decisions.now());
        if (state.getStartMillis() == 0) {
            state.setStartMillis(decisions.now());
        }
        if (task.disabled()) {
            finish(task, state.setPreviousStatus(statusBefore(task)), DISABLED, "");
            return;
        }
        try {
            if (!new WaitingTasks(this).leftToAnotherUse(task, state)) {
                new RaceCheck(this, task).check(false);
                behaviourOf(task).begin(task, state);
            }
        } catch (ExpressionException e) {
            finish(task, state, FAILED, task.place() + ": " + e.getMessage());
        }
    }

    /** Starts the task's time limit, unless it is running already. */
    void startTimeout(TaskDefinition task, TaskState.Builder state) {
        Duration timeout = task.timeout();
        if (timeout != null && state.getTimeoutMillis() == 0 && state.getEnding() == STATUS_UNSPECIFIED) {
            state.setTimeoutMillis(decisions.now() + timeout.toMillis());
        }
    }

    /** The task's work has ended. A failure is retried, if it may be. */
    void finish(TaskDefinition task, TaskState.Builder state, Status status, String error) {
        if (status == FAILED && state.getRetries() < task.retries() && admits(task.parentPath())) {
            decisions.write(state.setStatus(WAITING)
                    .setError(EngineLimits.shorten(error))
                    .setRetries(state.getRetries() + 1)
                    .setWait(Wait.newBuilder()
                            .setRetryMillis(decisions.now() + task.retryDelay().toMillis()))
                    .clearEnding()
                    .clearTimeoutMillis());
        } else {
            conclude(task, state, status, error);
        }
    }

    /** The task has ended for good, unless a person recovers it. */
    void conclude(TaskDefinition task, TaskState.Builder state, Status status, String error) {
        state.setStatus(status)
                .setError(EngineLimits.shorten(error))
                .setEndMillis(decisions.now())
                .clearWait()
                .clearEnding()
                .clearSuspends()
                .clearTimeoutMillis();
        if (status == FAILED && state.getErrorCode() == 0) {
            state.setErrorCode(1);
        }
        if (task.path().equals(LiveRun.ROOT)) {
            decisions.write(state);
            new RunEnding(this).ended();
            return;
        }
        if (status == FAILED) {
            state.clearDecided().clearTaken();
        }
        if (status == FAILED && suspendsOnFailure(task)) {
            decisions.write(state.setSuspends(true));
            new ScopeTasks(this).suspendAround(task);
        } else if (StatusGroups.isInterrupted(status)) {
            decisions.write(state);
        } else {
            followLinks(task, state);
        }
        settleLater(task.parentPath());
        new WaitingTasks(this).offerEnded(run.task(task.path()));
    }

    /**
     * Tells a task to end: STOPPED at a checkpoint, ABORTED now, FAILED now (a timeout), or TERMINATED once the work
     * that is running has finished. A stronger ending replaces a weaker one.
     */
    void halt(TaskDefinition task, Status ending, String why) {
        TaskState.Builder state = edit(task);
        boolean open = StatusGroups.isActive(state.getStatus()) || state.getStatus() == SUSPENDED;
        if (!open || ENDINGS_BY_FORCE.indexOf(ending) <= ENDINGS_BY_FORCE.indexOf(state.getEnding())) {
            return;
        }
        if (state.hasWait()) {
            finish(task, state, ending, why);
            return;
        }
        state.setEnding(ending).setError(why).clearSuspends();
        if (ending != STOPPED && ending != TERMINATED) {
            state.clearTimeoutMillis();
        }
        state.setStatus(ending == TERMINATED ? RUNNING : ending == STOPPED ? STOPPING : ABORTING);
        behaviourOf(task).halt(task, state);
    }

    /** Whether new work may start in the scope. */
    boolean admits(String scope) {
        TaskState state = run.task(scope);
        return state.getStatus() == RUNNING ? state.getEnding() == STATUS_UNSPECIFIED : state.getStatus() == SUSPENDING;
    }

    private Behaviour behaviourOf(TaskDefinition task) {
        return switch (task.kind()) {
            case DECISION, ASSIGN, RAISE, CONTROL -> new InstantTasks(this);
            case CALL -> new CallTasks(this);
            case FOR_EACH -> new Loops(this);
            case TIMER, FILE_WAIT, EVENT_WAIT, WORKFLOW_WAIT ->
                TaskWork.waitsOnConnection(task) ? new DispatchedTasks(this) : new WaitingTasks(this);
            case COMMAND, SESSION, EMAIL -> new DispatchedTasks(this);
            case WORKLET, TRY -> new ScopeTasks(this);
        };
    }

    private void drain() {
        while (!agenda.isEmpty() || !unsettled.isEmpty()) {
            if (agenda.isEmpty()) {
                String scope = unsettled.iterator().next();
                unsettled.remove(scope);
                new ScopeTasks(this).settle(scope);
            } else {
                agenda.remove().run();
            }
        }
    }

    private void followLinks(TaskDefinition task, TaskState.Builder state) {
        state.clearWithheld();
        if (!state.getDecided()) {
            // A condition may ask for this task's own status.
            decisions.write(state.clearTaken());
            decideLinks(task, state);
        }
        decisions.write(state);
        state.getTakenList().forEach(next -> later(() -> offer(task(next))));
    }

    /** A condition that has no value fails the scope, and is evaluated again by a recovery. */
    private void decideLinks(TaskDefinition task, TaskState.Builder state) {
        TaskDefinition parent = task(task.parentPath());
        RunScope scope = scope(state.clone().clearVariables());
        boolean checked = false;
        for (Link link : ScopeTasks.listOf(parent, task).outgoing(task.name())) {
            Expression when = link.when();
            boolean matches = link.status() == Link.Outcome.ANY
                    || (link.status() == Link.Outcome.FAILED) == (state.getStatus() == FAILED);
            try {
                if (matches && when != null && !checked) {
                    new RaceCheck(this, task).check(true);
                    checked = true;
                }
                if (matches && (when == null || when.isTrue(scope))) {
                    state.addTaken(pathIn(parent.path(), link.to()));
                }
            } catch (ExpressionException e) {
                state.clearTaken();
                decisions.write(edit(parent)
                        .setFailure(link.place() + ": the link from " + link.from() + " to " + link.to() + ": "
                                + e.getMessage()));
                return;
            }
        }
        state.setDecided(true);
    }

    private boolean suspendsOnFailure(TaskDefinition task) {
        boolean suspendingKind = switch (task.kind()) {
            case COMMAND, SESSION, EMAIL, WORKLET, TRY, FOR_EACH, CALL -> true;
            case DECISION, ASSIGN, RAISE, CONTROL, TIMER, FILE_WAIT, EVENT_WAIT, WORKFLOW_WAIT -> false;
        };
        if (!suspendingKind || !workflow.recovery().suspendOnError() || !admits(task.parentPath())) {
            return false;
        }
        for (String scope = task.parentPath(); !scope.isEmpty(); scope = LiveRun.scopeOf(scope)) {
            if (task(scope).kind() == Body.Kind.TRY && !run.task(scope).getCatching()) {
                return false;
            }
        }
        return true;
    }

    private Status statusBefore(TaskDefinition task) {
        return task.after().stream()
                .map(link -> run.task(pathIn(task.parentPath(), link.from())))
                .filter(before -> before.getEndMillis() != 0)
                .max(Comparator.comparingLong(TaskState::getEndMillis))
                .map(before -> before.getStatus() == DISABLED ? before.getPreviousStatus() : before.getStatus())
                .orElse(SUCCEEDED);
    }
}
