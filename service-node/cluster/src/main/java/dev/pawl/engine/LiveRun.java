package dev.pawl.engine;

import static dev.pawl.v1.Status.NOTSTARTED;
import static dev.pawl.v1.Status.SUSPENDED;
import static dev.pawl.v1.Status.TERMINATED;
import static dev.pawl.v1.Status.WAITING;

import dev.pawl.ids.RunId;
import dev.pawl.v1.Status;
import dev.pawl.wire.RunState;
import dev.pawl.wire.ShelvedRun;
import dev.pawl.wire.TaskState;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.TreeSet;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A run's records, indexed so that an input costs what it changes. Only {@link State} changes it. While it is
 * shelved it holds a few of its tasks, and asks {@link Shelving} for the others.
 */
final class LiveRun {
    static final String ROOT = "";
    static final String CHORE_PREFIX = "#";

    private RunState state;
    private Map<String, TaskState> tasks = new LinkedHashMap<>();
    private Map<String, Integer> trueLinks = new HashMap<>();
    private final KeyedSets<String, String> activeByScope = new KeyedSets<>();
    private final KeyedSets<String, String> suspendingByScope = new KeyedSets<>();
    private final KeyedSets<String, String> offeringByOffer = new KeyedSets<>();
    private final KeyedSets<String, String> waitingByOffer = new KeyedSets<>();
    private final Map<String, NavigableSet<Integer>> dueByLoop = new HashMap<>();
    private final KeyedSets<String, String> unsuccessfulByLoop = new KeyedSets<>();
    private int working;
    private int chores;
    private int halfLoaded;
    private long bytesOfTasks;
    private long changes;
    private long listings;
    private @Nullable ShelvedRun shelved;
    private Supplier<Shelving.Copy> copy = () -> {
        throw new IllegalStateException("the run is not shelved");
    };

    LiveRun(RunState state) {
        this.state = state;
    }

    static boolean isChore(String path) {
        return path.startsWith(CHORE_PREFIX);
    }

    static String scopeOf(String path) {
        return path.substring(0, Math.max(0, path.lastIndexOf('.')));
    }

    /** Whether the path is the scope's own, or of a task at any depth inside it. */
    static boolean isWithin(String path, String scope) {
        return scope.isEmpty() || path.equals(scope) || path.startsWith(scope + ".");
    }

    RunId id() {
        return new RunId(state.getId());
    }

    RunState state() {
        return state;
    }

    /** FOLDER/WORKFLOW. */
    String workflowName() {
        return state.getFolder().getName() + "/" + state.getWorkflow();
    }

    TaskState task(String path) {
        TaskState task =
                tasks.containsKey(path) ? tasks.get(path) : whole().tasks.get(path);
        return task != null
                ? task
                : TaskState.newBuilder()
                        .setRunId(id().value())
                        .setPath(path)
                        .setStatus(NOTSTARTED)
                        .build();
    }

    boolean has(String path) {
        return whole().tasks.containsKey(path);
    }

    TaskState root() {
        return task(ROOT);
    }

    /** Those that have a record, chores too. */
    Collection<TaskState> tasks() {
        return whole().tasks.values();
    }

    /** All of them, or while it is shelved the root and those that are half loaded. */
    Collection<TaskState> tasksInMemory() {
        return tasks.values();
    }

    Optional<ShelvedRun> shelved() {
        return Optional.ofNullable(shelved);
    }

    /** Whether storage has lost its shelved tasks, so that they seem not to have started. */
    boolean hasLostTasks() {
        return shelved != null && copy.get().lost();
    }

    /** Nothing will happen in it unless somebody recovers it or gives it up. */
    boolean isShelvable() {
        return shelved == null
                && !state.getClosed()
                && chores == 0
                && activeByScope.isEmpty()
                && !isOpen()
                && root().getStatus() != NOTSTARTED;
    }

    long bytes() {
        return MemoryBudget.bytesOfRun(state, bytesOfTasks, isOpen());
    }

    /** Grows whenever a task changes. */
    long changes() {
        return changes;
    }

    /** Keeps only the tasks that the record names. */
    void shelve(ShelvedRun record, Supplier<Shelving.Copy> wholeCopy) {
        List<TaskState> kept = record.getKeptList().stream()
                .map(tasks::get)
                .filter(Objects::nonNull)
                .toList();
        unshelve();
        kept.forEach(task -> put(task.getPath(), task));
        shelved = record;
        copy = wholeCopy;
    }

    /** Leaves it with no task, so that those which follow keep their order. */
    void unshelve() {
        shelved = null;
        List.copyOf(tasks.keySet()).forEach(path -> put(path, null));
        // A map does not shrink.
        tasks = new LinkedHashMap<>();
        trueLinks = new HashMap<>();
    }

    /** The status that users see. A run that lost its master without ha has ended, although its work may go on. */
    Status status() {
        TaskState root = root();
        if (root.getEnding() == TERMINATED) {
            return TERMINATED;
        }
        return state.getHeld() && StatusGroups.isActive(root.getStatus()) ? WAITING : root.getStatus();
    }

    /** It keeps another run of its workflow from starting. */
    boolean isOpen() {
        return StatusGroups.isActive(root().getStatus()) || root().getStatus() == SUSPENDED;
    }

    boolean isArchivable() {
        return state.getClosed() && chores == 0;
    }

    boolean hasChores() {
        return chores > 0;
    }

    boolean isHalfLoaded() {
        return halfLoaded > 0;
    }

    int trueLinksTo(String path) {
        return whole().trueLinks.getOrDefault(path, 0);
    }

    List<String> activeIn(String scope) {
        return activeByScope.get(scope);
    }

    boolean hasActiveIn(String scope) {
        return activeByScope.count(scope) > 0;
    }

    int countActiveIn(String scope) {
        return activeByScope.count(scope);
    }

    OptionalInt itemCount(String loop) {
        TaskState task = task(loop);
        return task.hasItemCount() ? OptionalInt.of(task.getItemCount()) : OptionalInt.empty();
    }

    /** Grows whenever a loop's items are recorded or forgotten. */
    long listings() {
        return listings;
    }

    /** The path of the loop's first iteration that has not begun. */
    Optional<String> nextIteration(String loop) {
        return Optional.ofNullable(dueByLoop.get(loop)).map(numbers -> loop + "." + numbers.first());
    }

    boolean hasUnsuccessfulIteration(String loop) {
        return unsuccessfulByLoop.count(loop) > 0;
    }

    /** The records of the scopes around a path, the outermost first. */
    List<TaskState> around(String path) {
        List<TaskState> scopes = new ArrayList<>();
        for (int dot = path.indexOf('.'); dot > 0; dot = path.indexOf('.', dot + 1)) {
            scopes.add(task(path.substring(0, dot)));
        }
        return scopes;
    }

    List<String> suspendingIn(String scope) {
        return whole().suspendingByScope.get(scope);
    }

    boolean hasSuspension() {
        return !whole().suspendingByScope.isEmpty();
    }

    List<String> offering(String offer) {
        return whole().offeringByOffer.get(offer);
    }

    List<String> waitingFor(String offer) {
        return waitingByOffer.get(offer);
    }

    /** The tasks that wait for another, when nothing is left that could bring that one about. */
    List<String> stranded() {
        return working == 0 ? waitingByOffer.all() : List.of();
    }

    void put(RunState next) {
        state = next;
    }

    /** Gives the record that was replaced. */
    @Nullable
    TaskState put(String path, @Nullable TaskState next) {
        TaskState previous = next == null ? tasks.remove(path) : tasks.put(path, next);
        changes++;
        bytesOfTasks += MemoryBudget.bytesOfTask(next) - MemoryBudget.bytesOfTask(previous);
        if ((previous != null && previous.hasItemCount()) != (next != null && next.hasItemCount())) {
            listings++;
        }
        if (previous != null) {
            index(previous, false);
        }
        if (next != null) {
            index(next, true);
        }
        return previous;
    }

    private LiveRun whole() {
        return shelved == null ? this : copy.get().whole();
    }

    private void index(TaskState task, boolean present) {
        String path = task.getPath();
        int change = present ? 1 : -1;
        if (isChore(path)) {
            chores += change;
            return;
        }
        if (path.equals(ROOT)) {
            return;
        }
        if (!task.getWithheld()) {
            task.getTakenList().forEach(to -> trueLinks.merge(to, change, (a, b) -> a + b == 0 ? null : a + b));
        }
        if (StatusGroups.isActive(task.getStatus())) {
            activeByScope.set(scopeOf(path), path, present);
            if (task.getWait().hasOffer()) {
                waitingByOffer.set(task.getWait().getOffer(), path, present);
            } else if (task.hasWait() || task.getItemsCount() > 0 || task.getCalledRun() != 0) {
                working += change;
            }
        }
        if (task.getIteration() > 0) {
            indexIteration(task, present);
        }
        if (task.getSuspends()) {
            suspendingByScope.set(scopeOf(path), path, present);
        }
        if (task.getHalfLoadedCount() > 0) {
            halfLoaded += change;
        }
        task.getOffersList().forEach(offer -> offeringByOffer.set(offer, path, present));
    }

    private void indexIteration(TaskState task, boolean present) {
        String loop = scopeOf(task.getPath());
        if (StatusGroups.isUnsuccessful(task.getStatus())) {
            unsuccessfulByLoop.set(loop, task.getPath(), present);
        } else if (task.getStatus() == NOTSTARTED && present) {
            dueByLoop.computeIfAbsent(loop, none -> new TreeSet<>()).add(task.getIteration());
        } else if (task.getStatus() == NOTSTARTED) {
            dueByLoop.computeIfPresent(
                    loop, (same, numbers) -> numbers.remove(task.getIteration()) && numbers.isEmpty() ? null : numbers);
        }
    }
}
