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
import dev.pawl.definition.Task;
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
record Recovery(Walk walk) {
    /** The delay after a failure is over. */
    void retry(Task task) {
        int retries = walk.run().task(task.path()).getRetries();
        prepare(Planner.plan(walk.run(), walk.ledger().catalog(), task, Planner.Cause.RETRY));
        walk.ledger().write(walk.edit(task).setRetries(retries));
        walk.begin(task);
    }

    void recover(Map<String, Step> plan, RecoverRunRequest request, List<Binding> given) {
        prepare(plan);
        give(plan, given);
        for (Step step : plan.values()) {
            if (step.task().kind() == Body.Kind.SESSION
                    && walk.run().task(step.task().path()).getAttemptsCount() > 0
                    && (step.action() == Action.RESET || step.action() == Action.RESUME)) {
                TaskState.Builder state = walk.edit(step.task()).setForce(request.getForce());
                walk.ledger().write(request.hasRejectLimit() ? state.setRejectLimit(request.getRejectLimit()) : state);
            }
        }
        Task root = walk.task(LiveRun.ROOT);
        if (walk.run().root().getStatus() == NOTSTARTED) {
            walk.begin(root);
        } else {
            new Scopes(walk).enter(root);
        }
    }

    /** The values outlast what was undone, and replace those that a task began with, unless its rows are spooled. */
    private void give(Map<String, Step> plan, List<Binding> given) {
        Instants.assignTo(walk, given);
        for (Step step : given.isEmpty() ? List.<Step>of() : plan.values()) {
            TaskState state = walk.run().task(step.task().path());
            if (state.getStatus() == NOTSTARTED && state.hasVariables() && !Planner.keepsSpool(step.task(), state)) {
                Values own = new Values(state.getVariables().getValuesList()).putAll(given);
                walk.ledger()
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
                    || Planner.isEnterable(walk.run().task(step.task().path()))) {
                step.task().body().children().forEach(list -> withhold(list, plan));
            }
        }
        // From the inside out, so that a scope knows whether anything in it still suspends.
        List<Step> steps = new ArrayList<>(plan.values());
        Collections.reverse(steps);
        steps.forEach(this::liftSuspension);
    }

    /** A session that starts again reads from the mark that it read from before, unless that would add rows twice. */
    private void undoAssignments(Map<String, Step> plan) {
        List<TaskState> assigners = plan.values().stream()
                .filter(step -> step.action() == Action.RESET)
                .map(step -> walk.run().task(step.task().path()))
                .filter(state -> state.getStatus() == SUCCEEDED && state.getAssignmentsCount() > 0)
                .sorted(Comparator.comparingLong(TaskState::getSequence).reversed())
                .toList();
        if (!assigners.isEmpty()) {
            MarkStanding standing = new MarkStanding(walk.ledger(), walk.run());
            for (TaskState state : assigners) {
                boolean session = walk.task(state.getPath()).kind() == Body.Kind.SESSION;
                Instants.undo(walk, state, name -> session && standing.hasAddedBy(name));
            }
        }
    }

    private void prepare(Step step) {
        Task task = step.task();
        TaskState before = walk.run().task(task.path());
        TaskState.Builder state = before.toBuilder();
        switch (step.action()) {
            case RESET, RESUME -> rewind(step, state);
            case FAIL -> pass(state, FAILED, before.getError());
            case SKIP -> {
                giveUpLoads(task);
                state = walk.edit(task).clearCatching().clearErrorCode();
                pass(state, SUCCEEDED, "skipped by a recovery");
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
            walk.ledger().write(state);
        }
    }

    private void rewind(Step step, TaskState.Builder state) {
        Task task = step.task();
        if (step.action() == Action.RESET) {
            state.setAddedRows(state.getAddedRows() || MarkStanding.hasCommitted(state.build()));
            new Chores(walk).giveUpLoad(state);
        } else if (!Planner.mappingChanged(walk.ledger().catalog(), walk.run(), task) && state.getItemsCount() > 0) {
            state.setFolderDigest(walk.run().state().getFolder().getDigest());
        }
        boolean keepsBranches = state.getStatus() == SUCCEEDED && step.action() == Action.RESUME;
        if (step.anew() || !(keepsBranches || (state.getWithheld() && !step.afresh()))) {
            state.clearDecided().clearTaken();
        }
        if (step.afresh() || step.anew() || task.kind() == Body.Kind.ASSIGN) {
            state.clearVariables();
        }
        if (step.afresh()) {
            state.clearStartMillis().clearOffers();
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
        state.setStatus(status)
                .setError(error)
                .setEndMillis(walk.ledger().now())
                .setWithheld(true)
                .clearDecided()
                .clearTaken()
                .clearWait()
                .clearTimeoutMillis()
                .clearSuspends();
    }

    private void giveUpLoads(Task task) {
        TaskState.Builder state = walk.edit(task);
        if (state.getStatus() != SUCCEEDED && (state.getItemsCount() > 0 || state.getSuspends())) {
            new Chores(walk).giveUpLoad(state);
            walk.ledger()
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
        for (Task task : list.all()) {
            TaskState.Builder state = walk.edit(task);
            Step step = stepOf(task, plan);
            boolean finished = state.getStatus() == SUCCEEDED
                    || state.getStatus() == DISABLED
                    || (state.getStatus() == FAILED && state.getDecided());
            if (finished
                    && step.action() == Action.KEEP
                    && (behind.contains(task.name()) || step.anew() || !state.getDecided())) {
                walk.ledger().write(state.setWithheld(true).setDecided(state.getDecided() && !step.anew()));
            }
        }
    }

    private void liftSuspension(Step step) {
        LiveRun run = walk.run();
        TaskState state = run.task(step.task().path());
        boolean stillSuspends = run.suspendingIn(state.getPath()).size() > 0
                || (!step.task().body().children().isEmpty()
                        && run.activeIn(state.getPath()).stream()
                                .anyMatch(path -> run.task(path).getStatus() == SUSPENDING));
        if (state.getStatus() == SUSPENDING && !stillSuspends) {
            walk.ledger().write(state.toBuilder().setStatus(RUNNING).clearError());
        }
    }

    private static Step stepOf(Task task, Map<String, Step> plan) {
        return Objects.requireNonNull(plan.get(task.path()));
    }
}
