package dev.pawl.engine;

import static dev.pawl.v1.Status.RUNNING;
import static dev.pawl.v1.Status.TERMINATED;

import dev.pawl.definition.Session;
import dev.pawl.definition.Workflow;
import dev.pawl.engine.Obligations.Dispatched;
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
import java.util.function.LongFunction;

/** The engine's side of the workers: who has joined, what each has been given, and what comes back. */
public final class Grid {
    /** A dispatch or a signal that a worker is owed. Sending one twice is harmless. */
    public record Order(String incarnation, ToWorker message) {}

    private final Ledger ledger;
    private final Obligations obligations;

    Grid(Ledger ledger) {
        this.ledger = ledger;
        this.obligations = ledger.state().obligations();
    }

    /** By incarnation. */
    public Map<String, WorkerState> workers() {
        return ledger.state().workers();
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

    public List<Long> tokensOf(String incarnation) {
        return obligations.tokensOf(incarnation);
    }

    public int slotsUsedBy(String incarnation) {
        return obligations.slotsUsedBy(incarnation);
    }

    /** Whether the token is that of an item's current attempt, on this incarnation. No other report counts. */
    public boolean isCurrent(String incarnation, long token) {
        return obligations
                .dispatched(token)
                .filter(given -> given.item().getIncarnation().equals(incarnation))
                .isPresent();
    }

    /** The node that did the item before this one in the same attempt, where a runner is warm; else empty. */
    public String previousNode(ReadyItem item) {
        TaskState task = task(item.task());
        AttemptState attempt = Attempts.latest(task, task.getItems(item.index()).getPartition());
        return attempt.getStatus() == RUNNING ? attempt.getNode() : "";
    }

    /** What the journal knows of a running item's earlier attempts. */
    public Progress recordedProgress(long token) {
        return obligations
                .dispatched(token)
                .map(given -> given.item().getProgress())
                .orElse(Progress.getDefaultInstance());
    }

    /** Empty for a token that is not current. */
    public Optional<Long> runOf(long token) {
        return obligations.dispatched(token).map(given -> given.task().runId());
    }

    public long readyMillis(ReadyItem item) {
        return task(item.task()).getItems(item.index()).getReadyMillis();
    }

    public void joined(Hello hello) {
        new Nodes(ledger).joined(hello.getMember());
        if (!workers().containsKey(hello.getMember().getIncarnation())) {
            ledger.write(WorkerState.newBuilder()
                    .setIncarnation(hello.getMember().getIncarnation())
                    .setNode(hello.getMember().getName())
                    .setLeaseMillis(hello.getLeaseMillis()));
        }
    }

    public boolean isDraining(WorkerState worker) {
        return new Nodes(ledger).isDraining(worker.getNode());
    }

    public void dispatch(ReadyItem item, WorkerState worker) {
        Walk.take(
                ledger,
                run(item.task()),
                walk -> new Items(walk).dispatch(task(item.task()).toBuilder(), item.index(), worker));
    }

    public void reported(String incarnation, Result result) {
        if (isCurrent(incarnation, result.getToken())) {
            ended(result, true);
        }
    }

    /** A real-time session has committed, so its count of automatic recoveries starts again, and its force is spent. */
    public void advanced(long token) {
        obligations.dispatched(token).ifPresent(given -> {
            TaskState task = task(given.task());
            if (task.containsRecoveries(given.item().getPartition()) || task.getForce()) {
                ledger.write(task.toBuilder()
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
    public void lost(String incarnation, boolean dead, LongFunction<Optional<Progress>> progress) {
        WorkerState worker = workers().get(incarnation);
        if (worker == null) {
            return;
        }
        for (long token : tokensOf(incarnation).stream().sorted().toList()) {
            if (obligations
                    .dispatched(token)
                    .filter(given -> dead || Works.isFenced(given.item()))
                    .isPresent()) {
                Result.Builder result = Result.newBuilder()
                        .setToken(token)
                        .setStatus(TERMINATED)
                        .setError("node " + worker.getNode() + " was lost");
                progress.apply(token).ifPresent(result::setProgress);
                ended(result.build(), false);
            }
        }
        if (dead) {
            ledger.removeWorker(incarnation);
            new Nodes(ledger).lost(worker.getNode());
        }
    }

    /** The orders that the records since the last call give. */
    public List<Order> takeOrders() {
        return obligations.takeUnsent().stream()
                .flatMap(token -> order(token).stream())
                .toList();
    }

    public Optional<Order> order(long token) {
        return obligations.dispatched(token).map(given -> {
            Item item = given.item();
            ToWorker.Builder message = item.getSignal() == Signal.Kind.NONE
                    ? ToWorker.newBuilder().setDispatch(dispatchOf(given))
                    : ToWorker.newBuilder()
                            .setSignal(Signal.newBuilder().setToken(token).setKind(item.getSignal()));
            return new Order(item.getIncarnation(), message.build());
        });
    }

    private void ended(Result result, boolean reported) {
        Dispatched given = obligations.dispatched(result.getToken()).orElseThrow();
        Walk.take(ledger, run(given.task()), walk -> {
            if (LiveRun.isChore(given.task().path())) {
                new Chores(walk).ended(task(given.task()), result);
            } else {
                new Items(walk).ended(walk.task(given.task().path()), given.index(), result, reported);
            }
        });
    }

    private Dispatch.Builder dispatchOf(Dispatched given) {
        LiveRun run = run(given.task());
        RunState state = run.state();
        Item item = given.item();
        TaskState task = task(given.task());
        AttemptState attempt = Attempts.latest(task, item.getPartition());
        // A chore that gives up a load stands in for that load's task.
        String path = item.getWork().getSession().getTask().isEmpty()
                ? task.getPath()
                : item.getWork().getSession().getTask();
        Workflow workflow = ledger.workflow(run);
        RunScope scope =
                new RunScope(run, workflow, task.toBuilder().setPath(path).build(), ledger.now());
        // Restart tokens outlive runs, so a real-time session's instance never carries a run's number.
        boolean realTime = workflow.task(path)
                .filter(each -> each.body() instanceof Session session && session.isRealTime())
                .isPresent();
        Dispatch.Builder dispatch = Dispatch.newBuilder()
                .setToken(item.getToken())
                .setIncarnation(item.getIncarnation())
                .setRunId(run.id())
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
                .setRowsCommitted(item.getProgress().getRowsCommitted());
        if (!item.getWork().hasCommand() || !dispatch.getOsUser().isEmpty()) {
            dispatch.setBounds(ledger.bounds().of(state.getFolder()));
        }
        return task.hasRejectLimit() ? dispatch.setRejectLimit(task.getRejectLimit()) : dispatch;
    }

    private LiveRun run(TaskKey key) {
        return ledger.state().run(key.runId());
    }

    private TaskState task(TaskKey key) {
        return run(key).task(key.path());
    }
}
