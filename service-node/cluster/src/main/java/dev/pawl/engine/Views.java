package dev.pawl.engine;

import static dev.pawl.v1.Status.DISABLED;
import static dev.pawl.v1.Status.NOTSTARTED;
import static dev.pawl.v1.Status.RUNNING;
import static dev.pawl.v1.Status.SUSPENDED;
import static dev.pawl.v1.Status.SUSPENDING;
import static dev.pawl.v1.Status.WAITING;

import com.google.protobuf.Timestamp;
import com.google.protobuf.util.Timestamps;
import dev.pawl.api.Statuses;
import dev.pawl.definition.TaskDefinition;
import dev.pawl.definition.WorkflowDefinition;
import dev.pawl.ids.FenceToken;
import dev.pawl.ids.RunId;
import dev.pawl.v1.Attempt;
import dev.pawl.v1.RecoveryPlan;
import dev.pawl.v1.Run;
import dev.pawl.v1.Status;
import dev.pawl.v1.WaitRunRequest;
import dev.pawl.v1.WorkQueue;
import dev.pawl.wire.AttemptState;
import dev.pawl.wire.FolderState;
import dev.pawl.wire.Item;
import dev.pawl.wire.Progress;
import dev.pawl.wire.RunState;
import dev.pawl.wire.TaskState;
import dev.pawl.wire.Wait;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** The state as the public API shows it. Reading changes nothing. */
public final class Views {
    /** What only the master's memory knows. */
    public interface Live {
        /** The latest progress of an item that is running. */
        Optional<Progress> progress(FenceToken token);

        /** Why work with these needs has no node, in words. */
        String obstacle(ReadyItem.Needs needs);
    }

    /** The error of a task that a recovery has skipped. */
    public static final String SKIPPED = "skipped by a recovery";

    static final String LOST_TASKS =
            "the file with the results of its tasks is missing or damaged (in shelved/ on the shared"
                    + " storage), so they show as not started";

    private static final int MOST_QUEUED = 200;

    private final DecisionLog decisions;
    private final Live live;

    Views(DecisionLog decisions, Live live) {
        this.decisions = decisions;
        this.live = live;
    }

    public boolean isSafeMode() {
        return decisions.state().cluster().getSafeMode();
    }

    public int openRuns() {
        return decisions.state().openRuns();
    }

    /** The runs in memory with a lower number, newest first and without their tasks. */
    public Stream<Run> runsBefore(RunId id) {
        return decisions.state().runs().headMap(id, false).descendingMap().values().stream()
                .map(run -> summary(run).build());
    }

    /** The folder of a run that is in memory. */
    public Optional<String> folderOf(RunId id) {
        return decisions.state().findRun(id).map(run -> run.state().getFolder().getName());
    }

    /** A run that is in memory, with the tasks at and below a path; with all of them for the empty path. */
    public Optional<Run> run(RunId id, String path) {
        return decisions.state().findRun(id).map(run -> {
            WorkflowDefinition workflow = decisions.workflow(run);
            Run.Builder view = summary(run)
                    .putAllParameters(RunValues.texts(run.state().getParametersList()))
                    .putAllVariables(RunValues.texts(run.state().getVariablesList()))
                    .addAllInputs(Reruns.inputs(run.state()));
            addTasks(view, run, path.isEmpty() ? workflow.tasks().all() : List.of(Links.named(workflow, path)));
            if (run.state().getRecoveryRecordsCount() > 0) {
                run.tasks().stream()
                        .filter(task -> task.getOutdatedCount() > 0)
                        .limit(RecoveryPreview.MOST_WARNINGS)
                        .map(ChangedValues::warning)
                        .forEach(view::addWarnings);
            }
            if (run.hasLostTasks()) {
                view.addWarnings(LOST_TASKS);
            }
            if (view.getStatus() == Status.SUCCEEDED) {
                view.setFailedTasks((int) Statuses.failures(view.getTasksList()).count())
                        .setRowsRejected(view.getTasksList().stream()
                                .mapToLong(dev.pawl.v1.Task::getRowsRejected)
                                .sum());
            }
            MarkStanding standing = new MarkStanding(decisions, run);
            standing.apart().forEach(apart -> view.addWarnings(standing.explain(apart)));
            if (run.hasChores()) {
                run.tasks().stream()
                        .filter(task -> LiveRun.isChore(task.getPath())
                                && !task.getError().isEmpty())
                        .forEach(chore -> view.addWarnings(FollowUpWork.describe(chore)
                                + " failed, and will be tried again: " + chore.getError()));
            }
            return view.build();
        });
    }

    /** Whether a wait for the run, or for its task, is over. So is any wait for a run that has left memory. */
    public boolean hasEnded(WaitRunRequest request) {
        return decisions
                .state()
                .findRun(new RunId(request.getRunId()))
                .map(run -> {
                    Predicate<Status> isOver = status -> !StatusGroups.isActive(status)
                            && status != NOTSTARTED
                            && !(status == SUSPENDED && request.getThroughSuspension());
                    if (isOver.test(run.status()) || request.getTask().isEmpty()) {
                        return isOver.test(run.status());
                    }
                    TaskState task = run.task(Links.named(decisions.workflow(run), request.getTask())
                            .path());
                    return isOver.test(task.getSuspends() ? SUSPENDED : task.getStatus());
                })
                .orElse(true);
    }

    public boolean hasChores(RunId id) {
        return decisions.state().findRun(id).filter(LiveRun::hasChores).isPresent();
    }

    public WorkflowViews workflows() {
        return new WorkflowViews(decisions);
    }

    public WorkQueue queue(Predicate<String> folders) {
        PendingActions pending = decisions.state().obligations();
        WorkQueue.Builder queue = WorkQueue.newBuilder().setTotal(pending.readyCount());
        for (ReadyItem ready : pending.first(
                MOST_QUEUED, each -> folders.test(folderOf(each.task().runId()).orElseThrow()))) {
            LiveRun run = decisions.state().run(ready.task().runId());
            TaskState task = run.task(ready.task().path());
            Item item = task.getItems(ready.index());
            WorkQueue.Item.Builder view = queue.addItemsBuilder()
                    .setRunId(run.id().value())
                    .setWorkflow(run.workflowName())
                    .setTask(LiveRun.isChore(task.getPath()) ? "" : task.getPath())
                    .setPartition(item.getPartition())
                    .setWaitingFor(obstacle(ready.needs(), run));
            time(item.getQueuedMillis(), view::setSince);
        }
        return queue.build();
    }

    /** @throws dev.pawl.api.Refusal unless it is one in ISO 8601 */
    public static void checkDay(String day) {
        RunDates.parse(day);
    }

    /** The version of its folder that a run in memory has. */
    public Optional<FolderState> versionOf(RunId id) {
        return decisions.state().findRun(id).map(run -> run.state().getFolder());
    }

    Run.Builder summary(LiveRun run) {
        RunState state = run.state();
        TaskState root = run.root();
        Status status = run.status();
        Run.Builder view = Run.newBuilder()
                .setId(run.id().value())
                .setWorkflow(run.workflowName())
                .setInstance(state.getInstance())
                .setStatus(status)
                .setError(
                        status == WAITING
                                ? "it was interrupted, and the cluster is in safe mode; it goes on after: pawl"
                                        + " mode normal"
                                : root.getError())
                .setStartedBy(state.getStartedBy())
                .setFolderVersion(state.getFolder().getVersion())
                .setRecoverable(!state.getClosed() && (!StatusGroups.isActive(status) || status == SUSPENDING))
                .setDiscarded(state.getDiscarded())
                .setOsProfile(state.getOsProfile())
                .setService(state.getService())
                .setOsUser(state.getOsUser())
                .setOnlyTask(state.getOnlyTask())
                .setFromTask(state.getFromTask())
                .setRunDate(RunDates.of(run).toString())
                .setCalledBy(state.getCallerRun())
                .setBackfill(state.getBackfill())
                .addAllPauses(root.getPausesList())
                .addAllRecoveryRecords(state.getRecoveryRecordsList())
                .addAllWarnings(state.getWarningsList());
        time(root.getStartMillis(), view::setStartTime);
        time(state.getFireMillis(), view::setFireTime);
        time(root.getEndMillis(), view::setEndTime);
        state.getFailoversList().forEach(millis -> time(millis, view::addFailovers));
        state.getRecoveriesList().forEach(millis -> time(millis, view::addRecoveries));
        return view;
    }

    private void addTasks(Run.Builder view, LiveRun run, List<TaskDefinition> tasks) {
        for (TaskDefinition task : tasks) {
            view.addTasks(task(task, run));
            task.body().children().forEach(list -> addTasks(view, run, list.all()));
        }
    }

    /** Whether a task's failure stops on its way to the run. */
    private boolean isCaught(TaskDefinition task, LiveRun run) {
        TaskDefinition inner = task;
        for (TaskDefinition scope : decisions.workflow(run).around(task.path())) {
            if (!inner.failParent() || (run.task(scope.path()).getCatching() && !ScopeTasks.isCatch(scope, inner))) {
                return true;
            }
            inner = scope;
        }
        return !inner.failParent();
    }

    private dev.pawl.v1.Task.Builder task(TaskDefinition task, LiveRun run) {
        TaskState state = run.task(task.path());
        dev.pawl.v1.Task.Builder view = WorkflowViews.outline(task, run.state().getFolder())
                .setStatus(state.getStatus())
                .setError(state.getError())
                .setErrorCode(state.getErrorCode());
        time(state.getStartMillis(), view::setStartTime);
        time(state.getEndMillis(), view::setEndTime);
        for (AttemptState attempt : state.getAttemptsList()) {
            Attempt.Builder each = view.addAttemptsBuilder()
                    .setNumber(attempt.getNumber())
                    .setPartition(attempt.getPartition())
                    .setNode(attempt.getNode())
                    .setStatus(attempt.getStatus())
                    .setError(attempt.getError())
                    .setLogId(attempt.getLogId());
            time(attempt.getStartMillis(), each::setStartTime);
            time(attempt.getEndMillis(), each::setEndTime);
        }
        view.setCalledRun(state.getCalledRun()).addAllPauses(state.getPausesList());
        view.setCaught(state.getStatus() == Status.FAILED && !state.getSuspends() && isCaught(task, run));
        if (!run.state().getClosed() && state.getStatus() != NOTSTARTED && state.getStatus() != DISABLED) {
            view.setCanSkip(ManualRecovery.obstacle(task, state, RecoveryPlan.Action.SKIP)
                            .isEmpty())
                    .setCanRestart(ManualRecovery.obstacle(task, state, RecoveryPlan.Action.RESET)
                            .isEmpty());
        }
        if (state.getIteration() > 0) {
            view.setType("iteration").setItem(RunValues.item(state));
        }
        new TaskTimes(decisions, run)
                .show(
                        task,
                        state,
                        state.getItemsList().stream()
                                .map(item -> addRows(view, item))
                                .toList(),
                        view);
        if (StatusGroups.isUnsuccessful(state.getStatus()) && !run.state().getClosed()) {
            view.setKeepsSpool(
                            Planner.keepsSpool(task, state) && !view.getType().equals("sql"))
                    .addAllRestartRepeats(TaskWork.repeatedByRestart(run, decisions.workflow(run), task));
        }
        return state.getStatus() == WAITING ? view.setWaitingFor(waitingFor(task, state, run)) : view;
    }

    /** Gives its latest progress. */
    private Progress addRows(dev.pawl.v1.Task.Builder view, Item item) {
        boolean running = item.getStatus() == RUNNING;
        Progress progress = running
                ? live.progress(new FenceToken(item.getToken())).orElse(item.getProgress())
                : item.getProgress();
        SessionCounts.add(view, progress);
        if (running) {
            view.setPhase(progress.getPhase()).setLagMillis(Math.max(view.getLagMillis(), progress.getLagMillis()));
        }
        if (!progress.getCheckpoint().isEmpty()) {
            // Partitions that read a topic each have a part of its token.
            String source = progress.getCheckpoint()
                    .substring(0, progress.getCheckpoint().indexOf('=') + 1);
            boolean isPart = !source.isEmpty()
                    && item.getPartition() > 1
                    && view.getCheckpoint().startsWith(source);
            view.setCheckpoint(
                    isPart
                            ? view.getCheckpoint() + ","
                                    + progress.getCheckpoint().substring(source.length())
                            : progress.getCheckpoint());
        }
        return progress;
    }

    private String waitingFor(TaskDefinition task, TaskState state, LiveRun run) {
        Wait wait = state.getWait();
        return switch (wait.getKindCase()) {
            case TIMER_MILLIS -> "its timer, until " + Instant.ofEpochMilli(wait.getTimerMillis());
            case RETRY_MILLIS ->
                "retry " + state.getRetries() + " of " + task.retries() + ", at "
                        + Instant.ofEpochMilli(wait.getRetryMillis());
            case FILE -> "the file " + wait.getFile();
            case FILE_TO_DELETE -> "the deletion of " + wait.getFileToDelete();
            case OFFER -> wait.getOffer();
            case CALL ->
                run.state().getHeld()
                        ? "the end of safe mode"
                        : new CallStarts(decisions)
                                .inTheWay(state)
                                .map(other -> "run " + other.id() + " of " + other.workflowName() + ", which is "
                                        + other.status() + ", to end")
                                .orElse("the start of " + wait.getCall().getWorkflow());
            case DAY -> WaitingTasks.awaited(wait).orElseThrow();
            case KIND_NOT_SET ->
                run.state().getHeld()
                        ? "the end of safe mode"
                        : obstacle(
                                ReadyItem.Needs.of(
                                        state, state.getItemsList().stream().anyMatch(ReadyItem::takesSlot)),
                                run);
        };
    }

    private String obstacle(ReadyItem.Needs needs, LiveRun run) {
        return new Pools(decisions)
                .obstacle(needs, run.state().getFolder().getName()::equals)
                .orElseGet(() -> live.obstacle(needs));
    }

    static void time(long millis, Consumer<Timestamp> setter) {
        if (millis != 0) {
            setter.accept(Timestamps.fromMillis(millis));
        }
    }
}
