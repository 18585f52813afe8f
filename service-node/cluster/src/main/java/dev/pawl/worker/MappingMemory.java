package dev.pawl.worker;

import dev.pawl.wire.MemoryWish;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.LongConsumer;

/**
 * The node's memory for mappings. A session gets the least share and half of what is free beyond the least shares of
 * the other slots. So a large mapping on an idle node seldom spills, and a crowd of small ones never waits.
 */
final class MappingMemory {
    /** DuckDB needs this much for one thread. */
    private static final long SMALLEST = 100L << 20;

    private static final long STANDING = 400L << 20;

    private record Wish(MemoryWish kind, LongConsumer answer) {}

    private record Held(MemoryWish kind, long bytes) {}

    private final long total;
    private final int slots;
    private final long least;
    private final Map<Long, Wish> waiting = new LinkedHashMap<>();
    private final Map<Long, Held> held = new HashMap<>();

    MappingMemory(long total, int slots) {
        this.total = total;
        this.slots = slots;
        this.least = Math.min(total, Math.max(SMALLEST, total / (2L * Math.max(1, slots))));
    }

    /**
     * Replaces what the session has, or waits for.
     *
     * @param answer gets the bytes, now or later; it must not block
     */
    synchronized void wish(long token, MemoryWish kind, LongConsumer answer) {
        held.remove(token);
        waiting.remove(token);
        if (kind != MemoryWish.NO_MEMORY) {
            waiting.put(token, new Wish(kind, answer));
        }
        waiting.entrySet().removeIf(each -> grant(each.getKey(), each.getValue()));
    }

    void release(long token) {
        wish(token, MemoryWish.NO_MEMORY, none -> {});
    }

    private boolean grant(long token, Wish wish) {
        long free = total - held.values().stream().mapToLong(Held::bytes).sum();
        // Only a session that will end is waited for.
        List<Long> passing = held.values().stream()
                .filter(each -> each.kind() != MemoryWish.STANDING)
                .map(Held::bytes)
                .toList();
        long bytes;
        if (wish.kind() == MemoryWish.STANDING) {
            bytes = Math.min(total, Math.max(least, STANDING));
        } else if (wish.kind() == MemoryWish.ALL) {
            // With a little left over, small sessions go on beside it.
            bytes = passing.stream().anyMatch(other -> other > least) || (free <= least && !passing.isEmpty())
                    ? 0
                    : Math.max(least, free - (total >= 8 * least ? least : 0));
        } else if (free < least && !passing.isEmpty()) {
            bytes = 0;
        } else {
            boolean allIsWanted = waiting.values().stream().anyMatch(each -> each.kind() == MemoryWish.ALL);
            bytes = least + (allIsWanted ? 0 : Math.max(0, free - least * Math.max(1, slots - held.size())) / 2);
        }
        if (bytes > 0) {
            held.put(token, new Held(wish.kind(), bytes));
            wish.answer().accept(bytes);
        }
        return bytes > 0;
    }
}
