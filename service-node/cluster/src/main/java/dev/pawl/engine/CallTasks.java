package dev.pawl.engine;

import static dev.pawl.v1.Status.ABORTED;
import static dev.pawl.v1.Status.FAILED;
import static dev.pawl.v1.Status.STATUS_UNSPECIFIED;
import static dev.pawl.v1.Status.SUCCEEDED;
import static dev.pawl.v1.Status.SUSPENDED;
import static dev.pawl.v1.Status.TERMINATED;
import static dev.pawl.v1.Status.WAITING;

import dev.pawl.definition.Body;
import dev.pawl.definition.Dependencies;
import dev.pawl.definition.TaskDefinition;
import dev.pawl.expression.ConfinedReads;
import dev.pawl.ids.RunId;
import dev.pawl.v1.Status;
import dev.pawl.wire.DueCall;
import dev.pawl.wire.TaskState;
import dev.pawl.wire.TaskStateOrBuilder;
import dev.pawl.wire.Wait;
import java.util.Optional;

/**
 * A call waits until its workflow can start, and from then on follows the run that it started: it ends, is suspended,
 * stopped and recovered as that is. The start and the call's note of it are one commit, so it happens once.
 */
record CallTasks(RunAdvance advance) implements Behaviour {
    /** The call's run, unless that has succeeded or was discarded. */
    static Optional<LiveRun> calledBy(DecisionLog decisions, TaskStateOrBuilder call) {
        return decisions
                .state()
                .findRun(new RunId(call.getCalledRun()))
                .filter(run -> !run.state().getClosed());
    }

    /** The run whose call still stands for this one. */
    static Optional<LiveRun> callerOf(DecisionLog decisions, LiveRun called) {
        return decisions
                .state()
                .findRun(new RunId(called.state().getCallerRun()))
                .filter(run -> !run.state().getClosed()
                        && run.task(called.state().getCallerTask()).getCalledRun()
                                == called.id().value());
    }

    /** Whether a new run in its place would add rows again. */
    static boolean hasAddedRows(DecisionLog decisions, LiveRun run) {
        return run.isHalfLoaded()
                || !new MarkStanding(decisions, run).apart().isEmpty()
                || run.tasks().stream()
                        .flatMap(task -> calledBy(decisions, task).stream())
                        .anyMatch(called -> hasAddedRows(decisions, called));
    }

    /** The run has ended, or is suspended. */
    static void tellCaller(DecisionLog decisions, LiveRun called) {
        callerOf(decisions, called)
                .ifPresent(caller -> RunAdvance.take(
                        decisions,
                        caller,
                        advance -> new CallTasks(advance)
                                .follow(advance.task(called.state().getCallerTask()), called)));
    }

    @Override
    public void begin(TaskDefinition task, TaskState.Builder state) {
        Body.Call call = task.body(Body.Call.class).orElseThrow();
        ScopeValues values = new ScopeValues(advance);
        values.keepFor(state);
        RunScope scope = advance.scope(state);
        DueCall.Builder due = DueCall.newBuilder()
                .setWorkflow(
                        Dependencies.fullName(advance.run().state().getFolder().getName(), call.workflow()))
                .setInstance(call.instance().render(scope))
                .setInstanceConfined(ConfinedReads.occurIn(scope, call.instance()::render));
        call.arguments().forEach(argument -> due.addArguments(values.value(argument, state)));
        if (state.getCalledStatus() == SUCCEEDED) {
            advance.finish(task, state, SUCCEEDED, "");
            return;
        }
        advance.startTimeout(task, state);
        boolean underWay = calledBy(advance.decisions(), state)
                .filter(called -> StatusGroups.isActive(called.root().getStatus()))
                .isPresent();
        advance.decisions()
                .write(
                        underWay
                                ? state
                                : state.setStatus(WAITING)
                                        .setWait(Wait.newBuilder().setCall(due)));
    }

    @Override
    public void halt(TaskDefinition task, TaskState.Builder state) {
        DecisionLog decisions = advance.decisions();
        Optional<LiveRun> called = calledBy(decisions, state).filter(LiveRun::isOpen);
        if (called.isEmpty()) {
            advance.finish(task, state, state.getEnding(), state.getError());
            return;
        }
        decisions.write(state);
        Status ending = state.getEnding() == FAILED ? ABORTED : state.getEnding();
        String why = "its caller, run " + advance.run().id() + ", has ended it: " + state.getError();
        decisions.afterwards(() -> {
            if (ending != TERMINATED) {
                RunAdvance.take(decisions, called.get(), other -> {
                    other.halt(other.task(LiveRun.ROOT), ending, why);
                    Takeover.release(other);
                });
            }
            tellCaller(decisions, called.get());
        });
    }

    /** The call is skipped, restarted or discarded, so its run is given up unless that is under way. */
    void giveUp(TaskState.Builder state) {
        DecisionLog decisions = advance.decisions();
        calledBy(decisions, state)
                .ifPresent(called -> decisions.afterwards(() -> {
                    if (!called.state().getClosed()
                            && !StatusGroups.isActive(called.root().getStatus())) {
                        RunEnding.discardWithCalled(decisions, called);
                    }
                }));
        state.clearCalledRun().clearCalledStatus();
    }

    private void follow(TaskDefinition task, LiveRun called) {
        TaskState root = called.root();
        Status status = root.getStatus();
        if (StatusGroups.isActive(status)) {
            return;
        }
        TaskState.Builder state = advance.edit(task).setCalledStatus(status);
        String error = "run " + called.id() + " of " + called.workflowName() + " " + (status == SUSPENDED ? "is " : "")
                + status + ": " + root.getError();
        if (status == SUCCEEDED && StatusGroups.isActive(state.getStatus())) {
            advance.finish(task, state.setDrained(root.getDrained()), SUCCEEDED, "");
        } else if (!StatusGroups.isActive(state.getStatus()) || state.hasWait()) {
            advance.decisions().write(state);
        } else if (state.getEnding() != STATUS_UNSPECIFIED) {
            advance.finish(task, state, state.getEnding(), state.getError());
        } else if (status == SUSPENDED) {
            advance.decisions()
                    .write(state.setStatus(SUSPENDED)
                            .setSuspends(true)
                            .setError(EngineLimits.shorten(error))
                            .clearTimeoutMillis());
            new ScopeTasks(advance).suspendAround(task, task.path() + ": " + error);
            advance.settleLater(task.parentPath());
        } else {
            advance.finish(task, state, status, error);
        }
    }
}
