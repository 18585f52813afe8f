package dev.pawl.engine;

import dev.pawl.engine.PendingActions.Alarm;
import dev.pawl.ids.RunId;
import dev.pawl.wire.Binding;
import dev.pawl.wire.ClusterState;
import dev.pawl.wire.Entry;
import dev.pawl.wire.FolderState;
import dev.pawl.wire.NodeState;
import dev.pawl.wire.RequestState;
import dev.pawl.wire.RunState;
import dev.pawl.wire.SavedVariables;
import dev.pawl.wire.TaskState;
import dev.pawl.wire.WorkerState;
import dev.pawl.wire.WorkflowState;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The latest record for each key, and indexes over them. {@link #apply} is the only mutator, and holds no rule. */
public final class State {
    /** One line of runs: a workflow, as FOLDER/WORKFLOW, and an instance name. */
    record Instance(String workflow, String name) {
        static Instance of(LiveRun run) {
            return new Instance(run.workflowName(), run.state().getInstance());
        }
    }

    private final Function<LiveRun, Shelving.Copy> shelved;
    private ClusterState cluster = ClusterState.getDefaultInstance();
    private final Map<String, FolderState> folders = new TreeMap<>();
    private final Map<String, WorkflowState> workflows = new TreeMap<>();
    private final Map<Instance, SavedVariables> variables = new LinkedHashMap<>();
    private final Map<String, RequestState> requests = new LinkedHashMap<>();
    private final Map<String, WorkerState> workers = new TreeMap<>();
    private final Map<String, NodeState> nodes = new TreeMap<>();
    private final NavigableMap<RunId, LiveRun> runs = new TreeMap<>();

    private final PendingActions obligations = new PendingActions();
    private final EstateState estate = new EstateState(obligations);
    private final NavigableSet<WorkflowState> fireTimes = new TreeSet<>(
            Comparator.comparingLong(WorkflowState::getNextFireMillis).thenComparing(WorkflowState::getName));
    private final KeyedSets<String, RunId> openByWorkflow = new KeyedSets<>();
    private final KeyedSets<Instance, RunId> openByInstance = new KeyedSets<>();
    private final KeyedSets<Instance, RunId> lastByInstance = new KeyedSets<>();
    private final KeyedSets<Instance, RunId> halfLoadedByInstance = new KeyedSets<>();
    private final KeyedSets<Instance, RunId> unclosedByInstance = new KeyedSets<>();
    private final KeyedSets<String, RunId> expendableByWorkflow = new KeyedSets<>();
    private final NavigableSet<RunId> archivable = new TreeSet<>();
    private final NavigableSet<RunId> shelvable = new TreeSet<>();
    private int openRuns;
    private long deployments;
    private long bytes;
    private long bytesLeaving;

    /** @param shelved gives all the tasks of a shelved run */
    State(Function<LiveRun, Shelving.Copy> shelved) {
        this.shelved = shelved;
    }

    ClusterState cluster() {
        return cluster;
    }

    Optional<FolderState> folder(String name) {
        return Optional.ofNullable(folders.get(name));
    }

    Collection<FolderState> folders() {
        return folders.values();
    }

    /** Grows whenever a folder changes. */
    long deployments() {
        return deployments;
    }

    WorkflowState workflow(String name) {
        WorkflowState workflow = workflows.get(name);
        return workflow != null
                ? workflow
                : WorkflowState.newBuilder().setName(name).build();
    }

    List<Binding> savedVariables(Instance instance) {
        return variables
                .getOrDefault(instance, SavedVariables.getDefaultInstance())
                .getValuesList();
    }

    Optional<RequestState> request(String key) {
        return Optional.ofNullable(requests.get(key));
    }

    Map<String, WorkerState> workers() {
        return Collections.unmodifiableMap(workers);
    }

    Optional<LiveRun> findRun(RunId id) {
        return Optional.ofNullable(runs.get(id));
    }

    LiveRun run(RunId id) {
        LiveRun run = runs.get(id);
        if (run == null) {
            throw new IllegalStateException("run " + id + " is not in memory");
        }
        return run;
    }

    NavigableMap<RunId, LiveRun> runs() {
        return Collections.unmodifiableNavigableMap(runs);
    }

    EstateState estate() {
        return estate;
    }

    PendingActions obligations() {
        return obligations;
    }

    /** The schedules that wait for their time, the earliest first. */
    NavigableSet<WorkflowState> fireTimes() {
        return Collections.unmodifiableNavigableSet(fireTimes);
    }

    int openRuns() {
        return openRuns;
    }

    Optional<LiveRun> openRunOf(String workflow) {
        return openByWorkflow.first(workflow).map(this::run);
    }

    Optional<LiveRun> openRunOf(Instance instance) {
        return openByInstance.first(instance).map(this::run);
    }

    /** The instance's latest run, unless that is closed. */
    Optional<LiveRun> lastRunOf(Instance instance) {
        return lastByInstance.first(instance).map(this::run);
    }

    /** The oldest first. */
    List<LiveRun> unclosedRunsOf(Instance instance) {
        return unclosedByInstance.get(instance).stream().sorted().map(this::run).toList();
    }

    List<LiveRun> halfLoadedRunsOf(Instance instance) {
        return halfLoadedByInstance.get(instance).stream().map(this::run).toList();
    }

    /** One of the workflow's runs that are kept only in case somebody recovers them, if there are more than this. */
    Optional<LiveRun> expendableBeyond(String workflow, int most) {
        return expendableByWorkflow.count(workflow) > most
                ? expendableByWorkflow.get(workflow).stream()
                        .min(RunId::compareTo)
                        .map(this::run)
                : Optional.empty();
    }

    Collection<RunId> archivable() {
        return Collections.unmodifiableSet(archivable);
    }

    Collection<RunId> shelvable() {
        return Collections.unmodifiableSet(shelvable);
    }

    Map<String, NodeState> nodes() {
        return Collections.unmodifiableMap(nodes);
    }

    /** The memory that it takes, with the room that is kept for open runs. */
    long bytes() {
        return bytes;
    }

    /** The part of it that the runs take which are about to be shelved or archived. */
    long bytesLeaving() {
        return bytesLeaving;
    }

    void apply(Entry entry) {
        switch (entry.getKindCase()) {
            case CLUSTER -> cluster = entry.getCluster();
            case FOLDER -> {
                folders.put(entry.getFolder().getName(), entry.getFolder());
                deployments++;
            }
            case WORKFLOW -> putWorkflow(entry.getWorkflow().getName(), entry.getWorkflow());
            case WORKFLOW_REMOVED -> putWorkflow(entry.getWorkflowRemoved(), null);
            case VARIABLES -> putVariables(entry.getVariables());
            case REQUEST -> putRequest(entry.getRequest().getKey(), entry.getRequest());
            case REQUEST_REMOVED -> putRequest(entry.getRequestRemoved(), null);
            case WORKER -> workers.put(entry.getWorker().getIncarnation(), entry.getWorker());
            case WORKER_REMOVED -> workers.remove(entry.getWorkerRemoved());
            case RUN -> putRun(entry.getRun());
            case RUN_REMOVED -> removeRun(new RunId(entry.getRunRemoved()));
            case TASK -> putTask(TaskKey.of(entry.getTask()), entry.getTask());
            case TASK_REMOVED -> putTask(TaskKey.of(entry.getTaskRemoved()), null);
            case SHELVED ->
                change(
                        run(new RunId(entry.getShelved().getRunId())),
                        run -> run.shelve(entry.getShelved(), () -> shelved.apply(run)));
            case UNSHELVED -> change(run(new RunId(entry.getUnshelved())), LiveRun::unshelve);
            case NODE -> nodes.put(entry.getNode().getName(), entry.getNode());
            case NODE_REMOVED -> nodes.remove(entry.getNodeRemoved());
            case VERSION, VERSION_REMOVED, POOL, POOL_REMOVED, BACKFILL, BACKFILL_REMOVED, DAYS, USUAL ->
                bytes += estate.apply(entry);
            case KIND_NOT_SET -> throw new IllegalStateException("a journal record is of no known kind");
        }
    }

    /** Records that rebuild this state. */
    List<Entry> snapshot() {
        List<Entry> entries = new ArrayList<>();
        entries.add(Entry.newBuilder().setCluster(cluster).build());
        folders.values()
                .forEach(each -> entries.add(Entry.newBuilder().setFolder(each).build()));
        workflows
                .values()
                .forEach(
                        each -> entries.add(Entry.newBuilder().setWorkflow(each).build()));
        variables
                .values()
                .forEach(each ->
                        entries.add(Entry.newBuilder().setVariables(each).build()));
        requests.values()
                .forEach(each -> entries.add(Entry.newBuilder().setRequest(each).build()));
        workers.values()
                .forEach(each -> entries.add(Entry.newBuilder().setWorker(each).build()));
        nodes.values()
                .forEach(each -> entries.add(Entry.newBuilder().setNode(each).build()));
        estate.snapshot().forEach(entries::add);
        for (LiveRun run : runs.values()) {
            entries.add(Entry.newBuilder().setRun(run.state()).build());
            run.tasksInMemory()
                    .forEach(
                            each -> entries.add(Entry.newBuilder().setTask(each).build()));
            run.shelved()
                    .ifPresent(each ->
                            entries.add(Entry.newBuilder().setShelved(each).build()));
        }
        return entries;
    }

    private void putWorkflow(String name, @Nullable WorkflowState next) {
        WorkflowState previous = next == null ? workflows.remove(name) : workflows.put(name, next);
        if (previous != null) {
            fireTimes.remove(previous);
        }
        if (next != null && next.getNextFireMillis() != 0 && !next.getOverdue()) {
            fireTimes.add(next);
        }
    }

    private void putVariables(SavedVariables next) {
        bytes += MemoryBudget.bytesOf(next)
                - MemoryBudget.bytesOf(variables.put(new Instance(next.getWorkflow(), next.getInstance()), next));
    }

    private void putRequest(String key, @Nullable RequestState next) {
        RequestState previous = next == null ? requests.remove(key) : requests.put(key, next);
        bytes += MemoryBudget.bytesOf(next) - MemoryBudget.bytesOf(previous);
        if (previous != null) {
            obligations.alarm(previous.getExpiryMillis(), Alarm.Kind.REQUEST_EXPIRY, new RunId(0), key, false);
        }
        if (next != null) {
            obligations.alarm(next.getExpiryMillis(), Alarm.Kind.REQUEST_EXPIRY, new RunId(0), key, true);
        }
    }

    private void putRun(RunState next) {
        LiveRun known = runs.get(new RunId(next.getId()));
        if (known != null) {
            index(known, false);
        }
        LiveRun run = runs.computeIfAbsent(new RunId(next.getId()), id -> new LiveRun(next));
        if (run.state().getHeld() != next.getHeld()) {
            for (TaskState task : run.tasksInMemory()) {
                obligations.index(task, !next.getHeld(), false);
                obligations.index(task, next.getHeld(), true);
            }
        }
        run.put(next);
        index(run, true);
    }

    private void change(LiveRun run, Consumer<LiveRun> change) {
        index(run, false);
        change.accept(run);
        index(run, true);
    }

    private void removeRun(RunId id) {
        index(run(id), false);
        runs.remove(id);
    }

    private void putTask(TaskKey key, @Nullable TaskState next) {
        LiveRun run = run(key.runId());
        boolean changesRun = key.path().equals(LiveRun.ROOT)
                || LiveRun.isChore(key.path())
                || run.isHalfLoaded()
                || !run.isOpen()
                || (next != null && next.getHalfLoadedCount() > 0);
        if (changesRun) {
            index(run, false);
        } else {
            bytes -= run.bytes();
        }
        TaskState previous = run.put(key.path(), next);
        if (previous != null) {
            obligations.index(previous, run.state().getHeld(), false);
        }
        if (next != null) {
            obligations.index(next, run.state().getHeld(), true);
            obligations.noteOrders(previous, next);
        }
        if (changesRun) {
            index(run, true);
        } else {
            bytes += run.bytes();
        }
    }

    private void index(LiveRun run, boolean present) {
        RunState state = run.state();
        Instance instance = Instance.of(run);
        RunId id = run.id();
        obligations.alarm(state.getDeadlineMillis(), Alarm.Kind.DEADLINE, id, LiveRun.ROOT, present);
        obligations.alarm(state.getExpiryMillis(), Alarm.Kind.RUN_EXPIRY, id, LiveRun.ROOT, present);
        long change = present ? run.bytes() : -run.bytes();
        bytes += change;
        bytesLeaving += run.isShelvable() || run.isArchivable() ? change : 0;
        if (present && run.isShelvable()) {
            shelvable.add(id);
        } else {
            shelvable.remove(id);
        }
        if (run.isOpen()) {
            openRuns += present ? 1 : -1;
            openByWorkflow.set(instance.workflow(), id, present);
            openByInstance.set(instance, id, present);
        }
        if (!state.getClosed()) {
            lastByInstance.set(instance, id, present && !state.getSuperseded());
            unclosedByInstance.set(instance, id, present);
            halfLoadedByInstance.set(instance, id, present && run.isHalfLoaded());
            expendableByWorkflow.set(instance.workflow(), id, present && state.getExpiryMillis() != 0);
        } else if (present && run.isArchivable()) {
            archivable.add(id);
        } else {
            archivable.remove(id);
        }
    }
}
