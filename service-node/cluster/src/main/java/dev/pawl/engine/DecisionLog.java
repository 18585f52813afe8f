package dev.pawl.engine;

import com.google.protobuf.Message;
import dev.pawl.api.Refusal;
import dev.pawl.definition.WorkflowDefinition;
import dev.pawl.ids.FenceToken;
import dev.pawl.ids.RunId;
import dev.pawl.v1.Reason;
import dev.pawl.v1.Status;
import dev.pawl.wire.Asked;
import dev.pawl.wire.BackfillState;
import dev.pawl.wire.ClusterState;
import dev.pawl.wire.Entry;
import dev.pawl.wire.FolderState;
import dev.pawl.wire.NodeState;
import dev.pawl.wire.PoolState;
import dev.pawl.wire.RequestState;
import dev.pawl.wire.RunState;
import dev.pawl.wire.SavedVariables;
import dev.pawl.wire.ShelvedRun;
import dev.pawl.wire.SucceededDays;
import dev.pawl.wire.TaskState;
import dev.pawl.wire.UsualFigures;
import dev.pawl.wire.WorkerState;
import dev.pawl.wire.WorkflowState;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Where decisions are written. Each record is applied at once, so that the next rule sees it, and is kept for the
 * journal's next frame. Of several records for one key, that frame needs only the last.
 */
final class DecisionLog {
    /** An id that a client made up serves its retries alone. */
    static final Duration GENERATED_ID_LIFE = Duration.ofHours(1);

    static final Duration CHOSEN_ID_LIFE = Duration.ofDays(35);

    private record Key(Entry.KindCase kind, Object name) {}

    private final Shelving shelving;
    private final State state;
    private final Catalog catalog;
    private final StoredFolderChecks verdicts;
    private final FolderBounds bounds;
    private final VariableOutlines outlines = new VariableOutlines();
    private final EngineSettings settings;
    private final Map<Key, Entry> unwritten = new LinkedHashMap<>();
    private final List<Transition> transitions = new ArrayList<>();
    private final Deque<Runnable> consequences = new ArrayDeque<>();
    private int depth;
    private long now;
    private long writes;

    DecisionLog(Catalog catalog, Shelf shelf, EngineSettings settings) {
        this.shelving = new Shelving(this, shelf);
        this.state = new State(shelving::copyOf);
        this.catalog = catalog;
        this.verdicts = new StoredFolderChecks(catalog);
        this.bounds = new FolderBounds(state, catalog);
        this.settings = settings;
    }

    State state() {
        return state;
    }

    EngineSettings settings() {
        return settings;
    }

    Catalog catalog() {
        return catalog;
    }

    StoredFolderChecks verdicts() {
        return verdicts;
    }

    FolderBounds bounds() {
        return bounds;
    }

    Shelving shelving() {
        return shelving;
    }

    MemoryBudget memory() {
        return new MemoryBudget(this);
    }

    VariableOutlines outlines() {
        return outlines;
    }

    long now() {
        return now;
    }

    void setNow(long millis) {
        now = millis;
    }

    long writes() {
        return writes;
    }

    /** With the iterations of its loops. */
    WorkflowDefinition workflow(LiveRun run) {
        return written(run).inRun(run::itemCount);
    }

    WorkflowDefinition written(LiveRun run) {
        return catalog.folder(run.state().getFolder().getDigest())
                .workflow(run.state().getWorkflow())
                .orElseThrow();
    }

    /** Does the step. What it leaves for other runs is done once the outermost step is over. */
    void advance(Runnable step) {
        depth++;
        try {
            step.run();
            while (depth == 1 && !consequences.isEmpty()) {
                consequences.remove().run();
            }
        } finally {
            depth--;
        }
    }

    void afterwards(Runnable consequence) {
        advance(() -> consequences.add(consequence));
    }

    FenceToken nextToken() {
        write(state.cluster().toBuilder().setLastToken(state.cluster().getLastToken() + 1));
        return new FenceToken(state.cluster().getLastToken());
    }

    RunId nextRunId() {
        write(state.cluster().toBuilder().setLastRunId(state.cluster().getLastRunId() + 1));
        return new RunId(state.cluster().getLastRunId());
    }

    void write(ClusterState.Builder cluster) {
        write(Entry.KindCase.CLUSTER, "", Entry.newBuilder().setCluster(cluster));
    }

    void write(FolderState.Builder folder) {
        write(Entry.KindCase.FOLDER, folder.getName(), Entry.newBuilder().setFolder(folder));
    }

    void write(WorkflowState.Builder workflow) {
        write(Entry.KindCase.WORKFLOW, workflow.getName(), Entry.newBuilder().setWorkflow(workflow));
    }

    void write(SavedVariables.Builder saved) {
        write(
                Entry.KindCase.VARIABLES,
                List.of(saved.getWorkflow(), saved.getInstance()),
                Entry.newBuilder().setVariables(saved));
    }

    void write(WorkerState.Builder worker) {
        write(Entry.KindCase.WORKER, worker.getIncarnation(), Entry.newBuilder().setWorker(worker));
    }

    void write(NodeState.Builder node) {
        write(Entry.KindCase.NODE, node.getName(), Entry.newBuilder().setNode(node));
    }

    void writeVersion(FolderState version, boolean present) {
        write(
                Entry.KindCase.VERSION,
                List.of(version.getName(), version.getVersion()),
                present
                        ? Entry.newBuilder().setVersion(version)
                        : Entry.newBuilder()
                                .setVersionRemoved(FolderState.newBuilder()
                                        .setName(version.getName())
                                        .setVersion(version.getVersion())));
    }

    void write(PoolState.Builder pool) {
        write(Entry.KindCase.POOL, pool.getName(), Entry.newBuilder().setPool(pool));
    }

    void removePool(String name) {
        write(Entry.KindCase.POOL, name, Entry.newBuilder().setPoolRemoved(name));
    }

    void write(BackfillState.Builder backfill) {
        write(
                Entry.KindCase.BACKFILL,
                backfill.getSummary().getId(),
                Entry.newBuilder().setBackfill(backfill));
    }

    void removeBackfill(long id) {
        write(Entry.KindCase.BACKFILL, id, Entry.newBuilder().setBackfillRemoved(id));
    }

    void write(SucceededDays.Builder days) {
        write(
                Entry.KindCase.DAYS,
                List.of(days.getWorkflow(), EstateState.nameOf(days)),
                Entry.newBuilder().setDays(days));
    }

    void write(UsualFigures.Builder usual) {
        write(
                Entry.KindCase.USUAL,
                List.of(usual.getWorkflow(), usual.getTask()),
                Entry.newBuilder().setUsual(usual));
    }

    void removeNode(String name) {
        write(Entry.KindCase.NODE, name, Entry.newBuilder().setNodeRemoved(name));
    }

    void write(ShelvedRun.Builder shelved) {
        write(Entry.KindCase.SHELVED, shelved.getRunId(), Entry.newBuilder().setShelved(shelved));
    }

    /** Must come before any change to the run's tasks. */
    void unshelve(LiveRun run) {
        if (run.shelved().isPresent()) {
            shelving.unshelving(run)
                    .forEach(entry -> write(
                            entry.getKindCase(),
                            entry.hasTask() ? TaskKey.of(entry.getTask()) : run.id(),
                            entry.toBuilder()));
        }
    }

    void write(RunState.Builder run) {
        write(Entry.KindCase.RUN, run.getId(), Entry.newBuilder().setRun(run));
    }

    void write(TaskState.Builder builder) {
        TaskState task = memory().fitted(builder).build();
        LiveRun run = state.run(new RunId(task.getRunId()));
        Status before = run.task(task.getPath()).getStatus();
        write(Entry.KindCase.TASK, TaskKey.of(task), Entry.newBuilder().setTask(task));
        // A run without ha ends, as users see it, with no change of its root's status.
        if (before != task.getStatus() || task.getEnding() == Status.TERMINATED) {
            transitions.add(new Transition(run.workflowName(), before, task));
        }
    }

    void removeTask(TaskKey key) {
        LiveRun run = state.run(key.runId());
        TaskState last = run.task(key.path());
        transitions.add(new Transition(
                run.workflowName(),
                last.getStatus(),
                last.toBuilder().setStatus(Status.NOTSTARTED).build()));
        write(
                Entry.KindCase.TASK,
                key,
                Entry.newBuilder()
                        .setTaskRemoved(TaskState.newBuilder()
                                .setRunId(key.runId().value())
                                .setPath(key.path())));
    }

    void removeRun(RunId id) {
        write(Entry.KindCase.RUN_REMOVED, id, Entry.newBuilder().setRunRemoved(id.value()));
    }

    void removeWorkflow(String name) {
        write(Entry.KindCase.WORKFLOW, name, Entry.newBuilder().setWorkflowRemoved(name));
    }

    void removeWorker(String incarnation) {
        write(Entry.KindCase.WORKER, incarnation, Entry.newBuilder().setWorkerRemoved(incarnation));
    }

    /** What the request came to, if it has been carried out before. */
    Optional<Long> outcomeOf(String call, String requestId) {
        EngineLimits.check("a request id", requestId, EngineLimits.NAME_LENGTH);
        return state.request(call + " " + requestId).map(RequestState::getOutcome);
    }

    /** What the request asked for; nothing if it is unknown, or if release 0.1.0 stored it. */
    List<Asked> askedBy(String call, String requestId) {
        return state.request(call + " " + requestId)
                .map(RequestState::getAskedList)
                .orElse(List.of());
    }

    /** As {@link #outcomeOf(String, String)}, and refuses an id that came with another request. */
    Optional<Long> outcomeOf(String call, String requestId, Message request) {
        if (askedBy(call, requestId).stream().anyMatch(asked -> !asked.equals(RequestIds.whole(request)))) {
            throw new Refusal(
                    Reason.BAD_REQUEST,
                    "the request id " + requestId + " was used for another " + call
                            + " request; give this one its own");
        }
        return outcomeOf(call, requestId);
    }

    void remember(String call, String requestId, long outcome, Duration life) {
        remember(call, requestId, outcome, life, List.of());
    }

    void remember(String call, String requestId, long outcome, Duration life, List<Asked> asked) {
        if (!requestId.isEmpty()) {
            String key = call + " " + requestId;
            write(
                    Entry.KindCase.REQUEST,
                    key,
                    Entry.newBuilder()
                            .setRequest(RequestState.newBuilder()
                                    .setKey(key)
                                    .setOutcome(outcome)
                                    .addAllAsked(asked)
                                    .setExpiryMillis(now + life.toMillis())));
        }
    }

    void forget(String call, String requestId) {
        if (outcomeOf(call, requestId).isPresent()) {
            forget(call + " " + requestId);
        }
    }

    void forget(String key) {
        write(Entry.KindCase.REQUEST, key, Entry.newBuilder().setRequestRemoved(key));
    }

    /** Does the action unless this request has been carried out before. */
    void once(String call, String requestId, Message request, Runnable action) {
        if (outcomeOf(call, requestId, request).isEmpty()) {
            action.run();
            remember(call, requestId, 0, GENERATED_ID_LIFE, List.of(RequestIds.whole(request)));
        }
    }

    List<Entry> takeRecords() {
        List<Entry> records = List.copyOf(unwritten.values());
        unwritten.clear();
        return records;
    }

    List<Transition> takeTransitions() {
        List<Transition> taken = List.copyOf(transitions);
        transitions.clear();
        return taken;
    }

    private void write(Entry.KindCase kind, Object name, Entry.Builder builder) {
        Entry entry = builder.build();
        state.apply(entry);
        unwritten.put(new Key(kind, name), entry);
        writes++;
    }
}
