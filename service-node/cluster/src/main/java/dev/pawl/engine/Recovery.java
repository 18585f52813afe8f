package dev.pawl.engine;

import static dev.pawl.v1.Status.DISABLED;
import static dev.pawl.v1.Status.FAILED;
import static dev.pawl.v1.Status.NOTSTARTED;
import static dev.pawl.v1.Status.RUNNING;
import static dev.pawl.v1.Status.SUCCEEDED;
import static dev.pawl.v1.Status.SUSPENDED;
import static dev.pawl.v1.Status.SUSPENDING;
import static dev.pawl.v1.Status.TERMINATED;

import dev.pawl.definition.Body;
import dev.pawl.definition.TaskDefinition;
import dev.pawl.definition.TaskList;
import dev.pawl.engine.Planner.Step;
import dev.pawl.v1.RecoverRunRequest;
import dev.pawl.v1.RecoveryPlan.Action;
import dev.pawl.v1.Status;
import dev.pawl.wire.Binding;
import dev.pawl.wire.Bindings;
import dev.pawl.wire.TaskState;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;

/**
 * Carries a plan out. Tasks that are to run again become NOTSTARTED, and the run is walked once more from the top. A
 * finished task that comes after one of them is withheld: the walk passes it by in its turn, with the branches it took.
 */
record Recovery(RunAdvance advance) {
    /** The delay after a failure is over. */
    void retry(TaskDefinition task) {
        int retries = advance.run().task(task.path()).getRetries();
        prepare(Planner.plan(advance.run(), advance.decisions().catalog(), task, Planner.Cause.RETRY));
        advance.decisions().write(advance.edit(task).setRetries(retries));
        advance.begin(task);
    }

    void recover(Map<String, Step> plan, RecoverRunRequest request, List<Binding> given) {
        prepare(plan);
        give(plan, given);
        for (Step step : plan.values()) {
            TaskState before = advance.run().task(step.task().path());
            if ((before.getCalledRun() != 0
                            || (step.task().kind() == Body.Kind.SESSION && before.getAttemptsCount() > 0))
                    && (step.action() == Action.RESET || step.action() == Action.RESUME)) {
                TaskState.Builder state = advance.edit(step.task()).setForce(request.getForce());
                advance.decisions()
                        .write(request.hasRejectLimit() ? state.setRejectLimit(request.getRejectLimit()) : state);
            }
        }
        TaskDefinition root = advance.task(LiveRun.ROOT);
        if (advance.run().root().getStatus() == NOTSTARTED) {
            advance.begin(root);
        } else {
            new ScopeTasks(advance).enter(root);
        }
    }

    /** The values outlast what was undone, and replace those that a task began with, unless its rows are spooled. */
    private void give(Map<String, Step> plan, List<Binding> given) {
        new ScopeValues(advance).assign(LiveRun.ROOT, given);
        for (Step step : given.isEmpty() ? List.<Step>of() : plan.values()) {
            TaskState state = advance.run().task(step.task().path());
            if (state.getStatus() != SUCCEEDED
                    && !new ScopeValues(advance).assignOwn(state, given).isEmpty()) {
                state = advance.run().task(step.task().path());
            }
            if (state.getStatus() == NOTSTARTED && state.hasVariables() && !Planner.keepsSpool(step.task(), state)) {
                RunValues own = new RunValues(state.getVariables().getValuesList()).putAll(given);
                advance.decisions()
                        .write(state.toBuilder()
                                .setVariables(Bindings.newBuilder().addAllValues(own.list())));
            }
        }
    }

    private void prepare(Map<String, Step> plan) {
        undoAssignments(plan);
        plan.values().forEach(this::prepare);
        for (Step step : plan.values()) {
            if (step.action() == Action.RESET
                    || step.action() == Action.RESUME
                    || Planner.isEnterable(advance.run().task(step.task().path()))) {
                step.task().body().children().forEach(list -> withhold(list, plan));
            }
        }
        // From the inside out, so that a scope knows whether anything in it still suspends.
        List<Step> steps = new ArrayList<>(plan.values());
        Collections.reverse(steps);
        steps.forEach(this::liftSuspension);
        steps.stream()
                .filter(step ->
                        step.afresh() && advance.run().task(step.task().path()).hasItemCount())
                .forEach(step -> new Loops(advance).forget(step.task()));
    }

    /** A session that starts again reads from the mark that it read from before, unless that would add rows twice. */
    private void undoAssignments(Map<String, Step> plan) {
        List<TaskState> assigners = plan.values().stream()
                .filter(step -> step.action() == Action.RESET)
                .map(step -> advance.run().task(step.task().path()))
                .filter(state -> state.getStatus() == SUCCEEDED && state.getAssignmentsCount() > 0)
                .sorted(Comparator.comparingLong(TaskState::getSequence).reversed())
                .toList();
        if (!assigners.isEmpty()) {
            MarkStanding standing = new MarkStanding(advance.decisions(), advance.run());
            for (TaskState state : assigners) {
                boolean session = advance.task(state.getPath()).kind() == Body.Kind.SESSION;
                InstantTasks.undo(advance, state, name -> session && standing.hasAddedBy(name));
            }
        }
    }

    private void prepare(Step step) {
        TaskDefinition task = step.task();
        TaskState before = advance.run().task(task.path());
        TaskState.Builder state = before.toBuilder();
        switch (step.action()) {
            case RESET, RESUME -> rewind(step, state);
            case FAIL -> pass(state, FAILED, before.getError());
            case SKIP -> {
                giveUpLoads(task);
                state = advance.edit(task).clearCatching().clearErrorCode();
                pass(state, SUCCEEDED, Views.SKIPPED);
            }
            default -> {
                if (state.getEnding() == TERMINATED) {
                    state.clearEnding().clearError();
                }
                if (Planner.isEnterable(before)) {
                    // The walk meets the cause of such a failure again, if it still holds.
                    state.clearFailure();
                }
            }
        }
        if (!state.build().equals(before)) {
            advance.decisions().write(state);
        }
    }

    private void rewind(Step step, TaskState.Builder state) {
        TaskDefinition task = step.task();
        Pauses.begin(state, state.getEndMillis());
        if (step.action() == Action.RESET) {
            state.setAddedRows(state.getAddedRows() || MarkStanding.hasCommitted(state.build()));
            new FollowUpWork(advance).giveUpLoad(state);
        } else if (!Planner.mappingChanged(advance.decisions().catalog(), advance.run(), task)
                && state.getItemsCount() > 0) {
            state.setFolderDigest(advance.run().state().getFolder().getDigest());
        }
        boolean keepsBranches = state.getStatus() == SUCCEEDED && step.action() == Action.RESUME;
        if (step.anew() || !(keepsBranches || (state.getWithheld() && !step.afresh()))) {
            state.clearDecided().clearTaken();
        }
        if (step.afresh() || step.anew() || task.kind() == Body.Kind.ASSIGN) {
            state.clearVariables();
        }
        if (step.afresh()) {
            new CallTasks(advance).giveUp(state);
            state.clearStartMillis()
                    .clearPauses()
                    .clearOffers()
                    .clearOwn()
                    .clearSlotWaitMillis()
                    .clearPoolWaitMillis();
        }
        state.setStatus(NOTSTARTED)
                .setWithheld(state.getDecided())
                .clearWait()
                .clearError()
                .clearErrorCode()
                .clearEndMillis()
                .clearSuspends()
                .clearFailure()
                .clearCatching()
                .clearCondition()
                .clearDrained()
                .clearRetries()
                .clearRecoveries();
    }

    /** Ends the task without running it. Its links are evaluated when the walk comes by. */
    private void pass(TaskState.Builder state, Status status, String error) {
        Pauses.begin(state, state.getEndMillis())
                .setStatus(status)
                .setError(error)
                .setEndMillis(advance.decisions().now())
                .setWithheld(true)
                .clearDecided()
                .clearTaken()
                .clearWait()
                .clearTimeoutMillis()
                .clearSuspends();
    }

    private void giveUpLoads(TaskDefinition task) {
        TaskState.Builder state = advance.edit(task);
        new CallTasks(advance).giveUp(state.clone());
        if (state.getStatus() != SUCCEEDED && (state.getItemsCount() > 0 || state.getSuspends())) {
            new FollowUpWork(advance).giveUpLoad(state);
            advance.decisions()
                    .write(state.clearSuspends()
                            .setStatus(state.getStatus() == SUSPENDED ? FAILED : state.getStatus()));
        }
        task.body().children().forEach(list -> list.all().forEach(this::giveUpLoads));
    }

    private void withhold(TaskList list, Map<String, Step> plan) {
        Set<String> behind = Links.after(
                list,
                list.all().stream()
                        .filter(task -> stepOf(task, plan).action() != Action.KEEP)
                        .toList());
        for (TaskDefinition task : list.all()) {
            TaskState.Builder state = advance.edit(task);
            Step step = stepOf(task, plan);
            boolean finished = state.getStatus() == SUCCEEDED
                    || state.getStatus() == DISABLED
                    || (state.getStatus() == FAILED && state.getDecided());
            if (finished
                    && step.action() == Action.KEEP
                    && (behind.contains(task.name()) || step.anew() || !state.getDecided())) {
                advance.decisions().write(state.setWithheld(true).setDecided(state.getDecided() && !step.anew()));
            }
        }
    }

    private void liftSuspension(Step step) {
        LiveRun run = advance.run();
        TaskState state = run.task(step.task().path());
        boolean stillSuspends = run.suspendingIn(state.getPath()).size() > 0
                || (!step.task().body().children().isEmpty()
                        && run.activeIn(state.getPath()).stream()
                                .anyMatch(path -> run.task(path).getStatus() == SUSPENDING));
        if (state.getStatus() == SUSPENDING && !stillSuspends) {
            advance.decisions().write(state.toBuilder().setStatus(RUNNING).clearError());
        }
    }

    private static Step stepOf(TaskDefinition task, Map<String, Step> plan) {
        return Objects.requireNonNull(plan.get(task.path()));
    }
}
