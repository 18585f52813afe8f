package dev.pawl.engine;

import static dev.pawl.v1.Status.RUNNING;
import static dev.pawl.v1.Status.WAITING;

import dev.pawl.ids.FenceToken;
import dev.pawl.ids.RunId;
import dev.pawl.wire.AwaitedDay;
import dev.pawl.wire.Item;
import dev.pawl.wire.TaskState;
import dev.pawl.wire.Wait;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * What the state asks of the world: alarms to ring, files to watch, work to place and orders to send. All of it is
 * derived from the records, so a new master has it after replay.
 */
final class PendingActions {
    /** @param name a task's path, a request's key or a backfill's number */
    record Alarm(long millis, Kind kind, RunId runId, String name) {
        enum Kind {
            WAIT,
            TIMEOUT,
            DEADLINE,
            RUN_EXPIRY,
            REQUEST_EXPIRY,
            BACKFILL_EXPIRY
        }
    }

    /** An item that a worker has been given. */
    record Dispatched(TaskKey task, int index, Item item) {}

    private final NavigableSet<Alarm> alarms = new TreeSet<>(Comparator.comparingLong(Alarm::millis)
            .thenComparing(Alarm::kind)
            .thenComparing(Alarm::runId)
            .thenComparing(Alarm::name));
    private final Map<TaskKey, Wait> files = new LinkedHashMap<>();
    private final Map<ReadyItem.Needs, NavigableSet<ReadyItem>> ready = new LinkedHashMap<>();
    private final Map<FenceToken, Dispatched> dispatched = new HashMap<>();
    private final KeyedSets<String, FenceToken> tokensByIncarnation = new KeyedSets<>();
    private final KeyedSets<String, FenceToken> slotsByIncarnation = new KeyedSets<>();
    private final KeyedSets<String, TaskKey> byPool = new KeyedSets<>();
    private final KeyedSets<String, FenceToken> byServer = new KeyedSets<>();
    private final KeyedSets<List<?>, TaskKey> calls = new KeyedSets<>();
    private final KeyedSets<AwaitedDay, TaskKey> byAwaitedDay = new KeyedSets<>();
    private final Set<FenceToken> unsent = new LinkedHashSet<>();

    Optional<Alarm> firstAlarm() {
        return alarms.isEmpty() ? Optional.empty() : Optional.of(alarms.first());
    }

    Map<TaskKey, Wait> files() {
        return Collections.unmodifiableMap(files);
    }

    /** The first of each queue, in the order of service. */
    List<ReadyItem> heads() {
        return ready.isEmpty()
                ? List.of()
                : ready.values().stream().map(NavigableSet::first).sorted().toList();
    }

    /** The tasks that have a place, by pool. */
    KeyedSets<String, TaskKey> byPool() {
        return byPool;
    }

    /** The items that have a place, by the server of a connection with max-sessions. */
    KeyedSets<String, FenceToken> byServer() {
        return byServer;
    }

    int waitingFor(String pool) {
        return ready.entrySet().stream()
                .filter(queue -> queue.getKey().pools().contains(pool))
                .mapToInt(queue -> queue.getValue().size())
                .sum();
    }

    /** Of the calls that are to start one workflow's instance, or to recover one run, the first. */
    List<TaskKey> dueCalls() {
        return calls.firsts();
    }

    List<TaskKey> awaiting(AwaitedDay day) {
        return byAwaitedDay.get(day);
    }

    /** At most this many of those that count, in the order of service. */
    List<ReadyItem> first(int most, Predicate<ReadyItem> counts) {
        return ready.values().stream()
                .flatMap(queue -> queue.stream().filter(counts).limit(most))
                .sorted()
                .limit(most)
                .toList();
    }

    int readyCount() {
        return ready.values().stream().mapToInt(Set::size).sum();
    }

    Optional<Dispatched> dispatched(FenceToken token) {
        return Optional.ofNullable(dispatched.get(token));
    }

    int dispatchedCount() {
        return dispatched.size();
    }

    List<FenceToken> tokensOf(String incarnation) {
        return tokensByIncarnation.get(incarnation);
    }

    int slotsUsedBy(String incarnation) {
        return slotsByIncarnation.count(incarnation);
    }

    /** The tokens that were dispatched or signalled since the last call. */
    List<FenceToken> takeUnsent() {
        List<FenceToken> tokens = List.copyOf(unsent);
        unsent.clear();
        return tokens;
    }

    void alarm(long millis, Alarm.Kind kind, RunId runId, String name, boolean present) {
        if (millis != 0) {
            Alarm alarm = new Alarm(millis, kind, runId, name);
            if (present) {
                alarms.add(alarm);
            } else {
                alarms.remove(alarm);
            }
        }
    }

    void noteOrders(@Nullable TaskState previous, TaskState next) {
        for (int i = 0; i < next.getItemsCount(); i++) {
            Item item = next.getItems(i);
            Item before =
                    previous != null && i < previous.getItemsCount() ? previous.getItems(i) : Item.getDefaultInstance();
            if (item.getStatus() == RUNNING
                    && (item.getToken() != before.getToken() || item.getSignal() != before.getSignal())) {
                unsent.add(new FenceToken(item.getToken()));
            }
        }
    }

    /** @param held whether the task's run is held, in which case none of its work is placed */
    void index(TaskState task, boolean held, boolean present) {
        if (!StatusGroups.isActive(task.getStatus())) {
            return;
        }
        Wait wait = task.getWait();
        alarm(
                wait.getTimerMillis() + wait.getRetryMillis(),
                Alarm.Kind.WAIT,
                new RunId(task.getRunId()),
                task.getPath(),
                present);
        alarm(task.getTimeoutMillis(), Alarm.Kind.TIMEOUT, new RunId(task.getRunId()), task.getPath(), present);
        if (wait.hasCall() && !held) {
            calls.set(
                    List.of(wait.getCall().getWorkflow(), wait.getCall().getInstance(), task.getCalledRun()),
                    TaskKey.of(task),
                    present);
        }
        if (wait.hasDay()) {
            byAwaitedDay.set(wait.getDay(), TaskKey.of(task), present);
        }
        if (task.getInPools() && !task.hasWait()) {
            task.getPoolsList().forEach(pool -> byPool.set(pool, TaskKey.of(task), present));
        }
        if (wait.hasFile() || wait.hasFileToDelete()) {
            files.compute(TaskKey.of(task), (key, previous) -> present ? wait : null);
        }
        for (int i = 0; i < task.getItemsCount(); i++) {
            Item item = task.getItems(i);
            if (item.getStatus() == WAITING && !held) {
                queue(ReadyItem.of(task, i), present);
            } else if (item.getStatus() == RUNNING) {
                Dispatched given = new Dispatched(TaskKey.of(task), i, item);
                dispatched.compute(new FenceToken(item.getToken()), (token, previous) -> present ? given : null);
                tokensByIncarnation.set(item.getIncarnation(), new FenceToken(item.getToken()), present);
                task.getConnectionsList()
                        .forEach(limit -> byServer.set(limit.getServer(), new FenceToken(item.getToken()), present));
                slotsByIncarnation.set(
                        item.getIncarnation(), new FenceToken(item.getToken()), present && ReadyItem.takesSlot(item));
            }
        }
    }

    private void queue(ReadyItem item, boolean present) {
        if (present) {
            ready.computeIfAbsent(item.needs(), needs -> new TreeSet<>()).add(item);
        } else {
            ready.computeIfPresent(
                    item.needs(), (needs, queue) -> queue.remove(item) && queue.isEmpty() ? null : queue);
        }
    }
}
