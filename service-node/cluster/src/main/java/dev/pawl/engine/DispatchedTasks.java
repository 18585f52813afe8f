package dev.pawl.engine;

import static dev.pawl.v1.Status.ABORTED;
import static dev.pawl.v1.Status.FAILED;
import static dev.pawl.v1.Status.NOTSTARTED;
import static dev.pawl.v1.Status.RUNNING;
import static dev.pawl.v1.Status.STATUS_UNSPECIFIED;
import static dev.pawl.v1.Status.STOPPED;
import static dev.pawl.v1.Status.SUCCEEDED;
import static dev.pawl.v1.Status.TERMINATED;
import static dev.pawl.v1.Status.WAITING;

import dev.pawl.definition.Body;
import dev.pawl.definition.TaskDefinition;
import dev.pawl.definition.WorkflowDefinition;
import dev.pawl.v1.Status;
import dev.pawl.wire.Item;
import dev.pawl.wire.Result;
import dev.pawl.wire.RunState;
import dev.pawl.wire.Signal;
import dev.pawl.wire.TaskState;
import dev.pawl.wire.WorkerState;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;

/**
 * Tasks that workers do. Such a task is stages of items: a stage begins when the one before it has succeeded, and each
 * item is placed, fenced and recovered alone.
 */
record DispatchedTasks(RunAdvance advance) implements Behaviour {
    @Override
    public void begin(TaskDefinition task, TaskState.Builder state) {
        RunState run = advance.run().state();
        new ScopeValues(advance).keepFor(state);
        if (state.getFolderDigest().isEmpty()) {
            state.setFolderDigest(run.getFolder().getDigest());
        }
        List<Item> items = TaskWork.of(advance, task, state);
        MarkChecks.noteStaging(advance, task);
        state.clearItems()
                .addAllItems(items)
                .setPriority(advance.workflow().priority())
                .clearResources()
                .addAllResources(task.resources())
                .addAllResources(advance.decisions().settings().services().resources(run.getService()));
        boolean works = items.stream().anyMatch(ReadyItem::takesSlot);
        state.clearInPools()
                .clearPools()
                .addAllPools(works ? Pools.of(advance.run(), advance.workflow(), task) : List.of())
                .clearConnections()
                .addAllConnections(Pools.limits(
                        advance.decisions().catalog().folder(state.getFolderDigest()),
                        task,
                        () -> advance.scope(state).bindings()));
        new LineageEvents(advance).began(task, state);
        advance(task, state, advance.decisions().now());
    }

    @Override
    public void halt(TaskDefinition task, TaskState.Builder state) {
        Status ending = state.getEnding();
        Signal.Kind signal =
                ending == TERMINATED ? Signal.Kind.NONE : ending == STOPPED ? Signal.Kind.STOP : Signal.Kind.KILL;
        windDown(state, signal);
        advance(task, state, advance.decisions().now());
    }

    /**
     * Gives a ready item to a worker.
     *
     * @param forPlace what it last waited for was a place in a pool or at a connection, and not a slot
     */
    void dispatch(TaskState.Builder state, int index, WorkerState worker, boolean forPlace) {
        long queued = state.getItems(index).getQueuedMillis();
        long waited = queued == 0 ? 0 : Math.max(0, advance.decisions().now() - queued);
        state.setInPools(state.getPoolsCount() > 0)
                .setPoolWaitMillis(state.getPoolWaitMillis() + (forPlace ? waited : 0))
                .setSlotWaitMillis(state.getSlotWaitMillis() + (forPlace ? 0 : waited));
        Item.Builder item = state.getItemsBuilder(index)
                .setStatus(RUNNING)
                .setToken(advance.decisions().nextToken().value())
                .setIncarnation(worker.getIncarnation())
                .clearQueuedMillis()
                .clearSignal()
                .clearError()
                .clearErrorCode();
        AttemptRecords.dispatched(
                state, item.build(), worker.getNode(), advance.decisions().now());
        if (!LiveRun.isChore(state.getPath())) {
            advance.startTimeout(advance.task(state.getPath()), state);
        }
        advance.decisions().write(state.setStatus(state.getStatus() == WAITING ? RUNNING : state.getStatus()));
    }

    /** @param reported false when the master speaks for a worker that is gone */
    void ended(TaskDefinition task, int index, Result result, boolean reported) {
        TaskState.Builder state = advance.edit(task);
        Item.Builder item = state.getItemsBuilder(index).clearIncarnation();
        if (result.hasProgress()) {
            item.setProgress(result.getProgress().toBuilder().clearToken().clearAdvanced());
        }
        if (reported) {
            item.clearTouchedTargets().addAllTouchedTargets(result.getTouchedTargetsList());
        }
        item.setUnreported(!reported).setSealed(result.getSealed() || (!reported && item.getSealed()));
        if (result.getStatus() == SUCCEEDED && item.getWork().hasCommand() && item.getSignal() == Signal.Kind.KILL) {
            // An exit code proves nothing once the command was told to die. A session's success is in its targets.
            fell(task, state, item, result.toBuilder().setStatus(ABORTED).build());
        } else if (result.getStatus() == SUCCEEDED && task.kind() == Body.Kind.FOR_EACH) {
            new Loops(advance).listed(task, state, result.getItemsList());
            return;
        } else if (result.getStatus() == SUCCEEDED) {
            item.setStatus(SUCCEEDED);
            int nextStage = state.getItems(state.getItemsCount() - 1).getStage() + 1;
            state.addAllAssignments(
                            result.getAssignmentsCount() == 0
                                    ? List.of()
                                    : TaskWork.assignments(task, result, advance.scope(state)))
                    .setDrained(state.getDrained() || result.getDrained())
                    .addAllItems(TaskWork.following(item.build(), nextStage, result.getStagesList()));
            AttemptRecords.endIfDone(
                    state, item.getPartition(), advance.decisions().now());
        } else {
            fell(task, state, item, result);
        }
        // What follows keeps its place in the queue, so that begun work is finished first.
        advance(task, state, item.getReadyMillis());
    }

    private void fell(TaskDefinition task, TaskState.Builder state, Item.Builder item, Result result) {
        state.setAlone(state.getAlone() || result.getRunnerLost());
        boolean asked = item.getSignal() != Signal.Kind.NONE || state.getEnding() != STATUS_UNSPECIFIED;
        Status status = result.getStatus() == FAILED || asked ? result.getStatus() : TERMINATED;
        item.setStatus(status).setError(EngineLimits.shorten(result.getError())).setErrorCode(result.getErrorCode());
        AttemptRecords.end(
                state,
                item.getPartition(),
                state.getEnding() == FAILED ? FAILED : status,
                item.getError(),
                advance.decisions().now());
        if (status == TERMINATED && asked) {
            item.setStatus(STOPPED);
        } else if (status == TERMINATED) {
            recover(task, state, item, result.getPlanned());
        }
        if (item.getStatus() != WAITING && state.getEnding() == STATUS_UNSPECIFIED) {
            windDown(state, Signal.Kind.STOP);
        }
    }

    /** Automatic recovery of an item whose runner or node was lost. */
    private void recover(TaskDefinition task, TaskState.Builder state, Item.Builder item, boolean planned) {
        WorkflowDefinition.Recovery rules = advance.workflow().recovery();
        int used = state.getRecoveriesOrDefault(item.getPartition(), 0);
        if (!rules.autoRecover()) {
            return;
        }
        if (!planned && used >= rules.maxAttempts()) {
            item.setError(item.getError() + "; given up after " + used + " automatic recoveries");
            return;
        }
        state.putRecoveries(item.getPartition(), planned ? used : used + 1);
        switch (Planner.byStrategy(task, state)) {
            case RESUME ->
                item.setStatus(WAITING).setQueuedMillis(advance.decisions().now());
            case RESET -> state.setRestarting(true);
            default -> {
                item.setStatus(FAILED).setError(item.getError() + "; it is not recovered, since its strategy is fail");
                state.setRetries(task.retries());
            }
        }
    }

    /** Signals the items that run, and takes back those that wait for a node. */
    private static void windDown(TaskState.Builder state, Signal.Kind signal) {
        for (Item.Builder item : state.getItemsBuilderList()) {
            if (item.getEpilogue() && signal != Signal.Kind.KILL) {
                continue;
            }
            if (item.getStatus() == WAITING) {
                item.setStatus(STOPPED);
            } else if (item.getStatus() == RUNNING
                    && signal.getNumber() > item.getSignal().getNumber()) {
                item.setSignal(signal);
            }
        }
    }

    private void advance(TaskDefinition task, TaskState.Builder state, long readyMillis) {
        List<Item.Builder> left = state.getItemsBuilderList().stream()
                .filter(item -> item.getStatus() != SUCCEEDED)
                .toList();
        if (left.isEmpty()) {
            succeed(task, state);
            return;
        }
        List<Item.Builder> stage = left.stream()
                .filter(item -> item.getStage() == left.get(0).getStage())
                .toList();
        Status ending = state.getEnding();
        boolean mayGoOn = ending == STATUS_UNSPECIFIED
                || (left.get(0).getEpilogue() && (ending == STOPPED || ending == TERMINATED));
        if (mayGoOn && stage.stream().allMatch(item -> item.getStatus() == NOTSTARTED)) {
            stage.forEach(item -> item.setStatus(WAITING)
                    .setReadyMillis(readyMillis)
                    .setQueuedMillis(advance.decisions().now()));
        }
        if (stage.stream().noneMatch(item -> StatusGroups.isActive(item.getStatus()))) {
            fallShort(task, state, stage);
            return;
        }
        if (ending == STATUS_UNSPECIFIED) {
            state.setStatus(stage.stream().anyMatch(item -> item.getStatus() == RUNNING) ? RUNNING : WAITING);
        }
        advance.decisions().write(state);
    }

    private void succeed(TaskDefinition task, TaskState.Builder state) {
        AttemptRecords.endAll(state, SUCCEEDED, advance.decisions().now());
        RunScope seen = advance.scope(state);
        InstantTasks.assignUndoably(advance, state.clearVariables());
        // Only the counts are needed from here on.
        List<Item> counts = state.getItemsList().stream()
                .filter(Item::hasProgress)
                .map(item -> Item.newBuilder()
                        .setStatus(SUCCEEDED)
                        .setProgress(item.getProgress())
                        .build())
                .toList();
        state.clearItems()
                .addAllItems(counts)
                .clearHalfLoaded()
                .clearFolderDigest()
                .clearRestarting()
                .clearPools()
                .clearInPools()
                .clearConnections();
        new TaskTimes(advance.decisions(), advance.run()).remember(task, state);
        new LineageEvents(advance).ended(task, state, SUCCEEDED, "", seen);
        advance.finish(task, state, SUCCEEDED, "");
        new VariableSaving(advance).withTask(state.getAssignmentsList());
    }

    /** No item is under way, and not all have succeeded. */
    private void fallShort(TaskDefinition task, TaskState.Builder state, List<Item.Builder> stage) {
        List<Status> worstFirst = List.of(FAILED, TERMINATED, ABORTED, STOPPED, NOTSTARTED);
        Item.Builder worst =
                Collections.min(stage, Comparator.comparingInt(item -> worstFirst.indexOf(item.getStatus())));
        boolean told = state.getEnding() != STATUS_UNSPECIFIED
                && (worst.getStatus() != FAILED || state.getEnding() == ABORTED);
        Status status = told ? state.getEnding() : worst.getStatus() == NOTSTARTED ? STOPPED : worst.getStatus();
        String error = told
                ? state.getError()
                : (worst.getPartition() == 0 ? "" : "partition " + worst.getPartition() + ": ") + worst.getError();
        boolean restart = state.getRestarting() && !told && status == TERMINATED;
        AttemptRecords.endAll(state, status, advance.decisions().now());
        List<String> halfLoaded = TaskWork.halfLoaded(task, state, advance.scope(state));
        state.clearRestarting()
                .clearDrained()
                .setErrorCode(worst.getErrorCode())
                .clearHalfLoaded()
                .addAllHalfLoaded(halfLoaded);
        new LineageEvents(advance).ended(task, state, status, error, advance.scope(state));
        if (restart) {
            new FollowUpWork(advance).giveUpLoad(state);
            begin(task, state);
        } else {
            advance.finish(task, state, status, error);
        }
    }
}
