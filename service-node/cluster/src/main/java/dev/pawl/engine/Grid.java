package dev.pawl.engine;

import static dev.pawl.v1.Status.RUNNING;
import static dev.pawl.v1.Status.TERMINATED;

import dev.pawl.definition.Session;
import dev.pawl.definition.TaskDefinition;
import dev.pawl.definition.WorkflowDefinition;
import dev.pawl.engine.PendingActions.Dispatched;
import dev.pawl.ids.FenceToken;
import dev.pawl.ids.RunId;
import dev.pawl.wire.AttemptState;
import dev.pawl.wire.Dispatch;
import dev.pawl.wire.Hello;
import dev.pawl.wire.Item;
import dev.pawl.wire.Progress;
import dev.pawl.wire.Result;
import dev.pawl.wire.RunState;
import dev.pawl.wire.Signal;
import dev.pawl.wire.TaskState;
import dev.pawl.wire.ToWorker;
import dev.pawl.wire.WorkerState;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;

/** The engine's side of the workers: who has joined, what each has been given, and what comes back. */
public final class Grid {
    /** A dispatch or a signal that a worker is owed. Sending one twice is harmless. */
    public record Order(String incarnation, ToWorker message) {}

    private final DecisionLog decisions;
    private final PendingActions obligations;

    Grid(DecisionLog decisions) {
        this.decisions = decisions;
        this.obligations = decisions.state().obligations();
    }

    /** By incarnation. */
    public Map<String, WorkerState> workers() {
        return decisions.state().workers();
    }

    /** The first item of each queue, in the order of service. Items with the same needs share a queue. */
    public List<ReadyItem> ready() {
        return obligations.heads();
    }

    public int readyCount() {
        return obligations.readyCount();
    }

    public int runningCount() {
        return obligations.dispatchedCount();
    }

    public List<FenceToken> tokensOf(String incarnation) {
        return obligations.tokensOf(incarnation);
    }

    public int slotsUsedBy(String incarnation) {
        return obligations.slotsUsedBy(incarnation);
    }

    /** Whether the token is that of an item's current attempt, on this incarnation. No other report counts. */
    public boolean isCurrent(String incarnation, FenceToken token) {
        return obligations
                .dispatched(token)
                .filter(given -> given.item().getIncarnation().equals(incarnation))
                .isPresent();
    }

    /** The node that did the item before this one in the same attempt, where a runner is warm; else empty. */
    public String previousNode(ReadyItem item) {
        TaskState task = task(item.task());
        AttemptState attempt =
                AttemptRecords.latest(task, task.getItems(item.index()).getPartition());
        return attempt.getStatus() == RUNNING ? attempt.getNode() : "";
    }

    /** What the journal knows of a running item's earlier attempts. */
    public Progress recordedProgress(FenceToken token) {
        return obligations
                .dispatched(token)
                .map(given -> given.item().getProgress())
                .orElse(Progress.getDefaultInstance());
    }

    /** Empty for a token that is not current. */
    public Optional<RunId> runOf(FenceToken token) {
        return obligations.dispatched(token).map(given -> given.task().runId());
    }

    public long readyMillis(ReadyItem item) {
        return task(item.task()).getItems(item.index()).getReadyMillis();
    }

    public void joined(Hello hello) {
        new Nodes(decisions).joined(hello.getMember());
        if (!workers().containsKey(hello.getMember().getIncarnation())) {
            decisions.write(WorkerState.newBuilder()
                    .setIncarnation(hello.getMember().getIncarnation())
                    .setNode(hello.getMember().getName())
                    .setLeaseMillis(hello.getLeaseMillis()));
        }
    }

    public boolean isDraining(WorkerState worker) {
        return new Nodes(decisions).isDraining(worker.getNode());
    }

    public boolean hasPlacesFor(ReadyItem item) {
        return new Pools(decisions).hasRoom(item.needs());
    }

    /** @param forPlace it has last waited for a place, and not for a slot */
    public void dispatch(ReadyItem item, WorkerState worker, boolean forPlace) {
        RunAdvance.take(
                decisions,
                run(item.task()),
                advance -> new DispatchedTasks(advance)
                        .dispatch(task(item.task()).toBuilder(), item.index(), worker, forPlace));
    }

    public void reported(String incarnation, Result result) {
        if (isCurrent(incarnation, new FenceToken(result.getToken()))) {
            ended(result, true);
        }
    }

    /** A real-time session has committed, so its count of automatic recoveries starts again, and its force is spent. */
    public void advanced(FenceToken token) {
        obligations.dispatched(token).ifPresent(given -> {
            TaskState task = task(given.task());
            if (task.containsRecoveries(given.item().getPartition()) || task.getForce()) {
                decisions.write(task.toBuilder()
                        .clearForce()
                        .removeRecoveries(given.item().getPartition()));
            }
        });
    }

    /**
     * The incarnation is revoked or dead.
     *
     * @param dead none of its children is left. Until then, only work that its target fences starts elsewhere
     * @param progress the last that was heard of an item
     */
    public void lost(String incarnation, boolean dead, Function<FenceToken, Optional<Progress>> progress) {
        WorkerState worker = workers().get(incarnation);
        if (worker == null) {
            return;
        }
        for (FenceToken token : tokensOf(incarnation).stream().sorted().toList()) {
            if (obligations
                    .dispatched(token)
                    .filter(given -> dead || TaskWork.isFenced(given.item()))
                    .isPresent()) {
                Result.Builder result = Result.newBuilder()
                        .setToken(token.value())
                        .setStatus(TERMINATED)
                        .setError("node " + worker.getNode() + " was lost");
                progress.apply(token).ifPresent(result::setProgress);
                ended(result.build(), false);
            }
        }
        if (dead) {
            decisions.removeWorker(incarnation);
            new Nodes(decisions).lost(worker.getNode());
        }
    }

    /** The orders that the records since the last call give. */
    public List<Order> takeOrders() {
        return obligations.takeUnsent().stream()
                .flatMap(token -> order(token).stream())
                .toList();
    }

    public Optional<Order> order(FenceToken token) {
        return obligations.dispatched(token).map(given -> {
            Item item = given.item();
            ToWorker.Builder message = item.getSignal() == Signal.Kind.NONE
                    ? ToWorker.newBuilder().setDispatch(dispatchOf(given))
                    : ToWorker.newBuilder()
                            .setSignal(
                                    Signal.newBuilder().setToken(token.value()).setKind(item.getSignal()));
            return new Order(item.getIncarnation(), message.build());
        });
    }

    private void ended(Result result, boolean reported) {
        Dispatched given =
                obligations.dispatched(new FenceToken(result.getToken())).orElseThrow();
        RunAdvance.take(decisions, run(given.task()), advance -> {
            if (LiveRun.isChore(given.task().path())) {
                new FollowUpWork(advance).ended(task(given.task()), result);
            } else {
                new DispatchedTasks(advance).ended(advance.task(given.task().path()), given.index(), result, reported);
            }
        });
    }

    private Dispatch.Builder dispatchOf(Dispatched given) {
        LiveRun run = run(given.task());
        RunState state = run.state();
        Item item = given.item();
        TaskState task = task(given.task());
        AttemptState attempt = AttemptRecords.latest(task, item.getPartition());
        // A chore that gives up a load stands in for that load's task.
        String path = item.getWork().getSession().getTask().isEmpty()
                ? task.getPath()
                : item.getWork().getSession().getTask();
        WorkflowDefinition workflow = decisions.workflow(run);
        RunScope scope =
                new RunScope(run, workflow, task.toBuilder().setPath(path).build(), decisions.now());
        // Restart tokens outlive runs, so a real-time session's instance never carries a run's number.
        boolean realTime = workflow.task(path)
                .filter(each -> each.body() instanceof Session session && session.isRealTime())
                .isPresent();
        Dispatch.Builder dispatch = Dispatch.newBuilder()
                .setToken(item.getToken())
                .setIncarnation(item.getIncarnation())
                .setRunId(run.id().value())
                .setFolder(state.getFolder().getName())
                .setWorkflow(state.getWorkflow())
                .setInstance(
                        state.getOverlaps() && !realTime ? state.getInstance() + "#" + run.id() : state.getInstance())
                .setTask(path)
                .setPartition(item.getPartition())
                .setAttempt(attempt.getNumber())
                .setLogId(attempt.getLogId())
                .setWorkDir(state.getFolder().getWorkDir())
                .setFolderDigest(task.getFolderDigest())
                .setWork(item.getWork())
                .addAllBindings(scope.bindings())
                .addAllBuiltIns(scope.builtIns())
                .setForce(task.getForce())
                .setOsUser(
                        item.getWork().hasCommand() && state.getOsUser().isEmpty()
                                ? state.getOsProfile()
                                : state.getOsUser())
                .setRealTime(realTime)
                .setAlone(task.getAlone()
                        || workflow.task(path)
                                .filter(each -> !outlivesItsRunner(workflow, each))
                                .isPresent())
                .setLimited(task.getPoolsCount() + task.getConnectionsCount() > 0)
                .setRowsCommitted(item.getProgress().getRowsCommitted());
        if (!item.getWork().hasCommand() || !dispatch.getOsUser().isEmpty()) {
            dispatch.setBounds(decisions.bounds().of(state.getFolder()));
        }
        return task.hasRejectLimit() ? dispatch.setRejectLimit(task.getRejectLimit()) : dispatch;
    }

    /** Whether a crash that another session causes would cost this one nothing but time. */
    private static boolean outlivesItsRunner(WorkflowDefinition workflow, TaskDefinition task) {
        return workflow.recovery().autoRecover()
                && task.session()
                        .map(session ->
                                task.strategy() == TaskDefinition.Strategy.RESUME && !session.hasCallsWithEffects())
                        .orElse(true);
    }

    private LiveRun run(TaskKey key) {
        return decisions.state().run(key.runId());
    }

    private TaskState task(TaskKey key) {
        return run(key).task(key.path());
    }
}
