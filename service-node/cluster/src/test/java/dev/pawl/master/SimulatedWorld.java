package dev.pawl.master;

import dev.pawl.v1.Run;
import dev.pawl.wire.Entry;
import dev.pawl.wire.Result;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;

/** What outlives masters in a simulation: virtual time, shared storage, ZooKeeper's members and the users' files. */
final class SimulatedWorld {
    final SimulatedShelf shelf = new SimulatedShelf();

    private record Event(long due, long order, Runnable action) {}

    final Random random;
    long steady;
    long wallOffset = Instant.parse("2027-01-04T12:00:00Z").toEpochMilli();

    long epoch;
    List<Entry> journal = new ArrayList<>();
    final Map<Long, Run> history = new TreeMap<>(Comparator.reverseOrder());
    final Map<String, Map<String, String>> folders = new HashMap<>();
    final Map<String, byte[]> files = new HashMap<>();
    final Set<String> tombstones = new HashSet<>();
    final Set<String> revocations = new HashSet<>();
    final Set<String> withoutZnode = new HashSet<>();
    final Map<String, List<Result>> storedResults = new HashMap<>();

    private final Queue<Event> events =
            new PriorityQueue<>(Comparator.comparingLong(Event::due).thenComparingLong(Event::order));
    private long scheduled;

    SimulatedWorld(long seed) {
        random = new Random(seed);
    }

    void after(long millis, Runnable action) {
        events.add(new Event(steady + millis, scheduled++, action));
    }

    /** Moves time to the next event, but no further than this, and runs what is due. */
    void advance(long mostMillis) {
        steady = Math.max(
                steady,
                Math.min(
                        steady + mostMillis,
                        events.isEmpty() ? Long.MAX_VALUE : events.peek().due()));
        while (!events.isEmpty() && events.peek().due() <= steady) {
            events.remove().action().run();
        }
    }
}
