package dev.pawl.worker;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pawl.wire.MemoryWish;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

class MappingMemoryTest {
    private static final long GIB = 1L << 30;

    private final Map<Long, Long> granted = new HashMap<>();

    @Test
    void firstSessionOnAnIdleNodeGetsMuchAndACrowdNeverWaits() {
        MappingMemory memory = new MappingMemory(12 * GIB, 16);

        LongStream.range(0, 16).forEach(token -> wish(memory, token, MemoryWish.SHARE));

        assertThat(granted).hasSize(16);
        assertThat(granted.get(0L)).isGreaterThan(3 * GIB);
        assertThat(held()).isLessThanOrEqualTo(12 * GIB);
    }

    @Test
    void sessionThatWantsAllWaitsForTheLargeOnesWhileSmallOnesGoOn() {
        MappingMemory memory = new MappingMemory(12 * GIB, 16);
        wish(memory, 1, MemoryWish.SHARE);
        wish(memory, 2, MemoryWish.SHARE);

        wish(memory, 2, MemoryWish.ALL);
        wish(memory, 3, MemoryWish.SHARE);
        assertThat(granted).containsOnlyKeys(1L, 3L);

        wish(memory, 1, MemoryWish.NO_MEMORY);
        assertThat(granted.get(2L)).isGreaterThan(11 * GIB);
    }

    @Test
    void sessionsThatEndNeverHoldMoreThanTheBudgetAndAllGetTheirTurn() {
        for (int seed = 0; seed < 300; seed++) {
            Random random = new Random(seed);
            long total = (64 + random.nextInt(8000)) * (1L << 20);
            int slots = 1 + random.nextInt(24);
            MappingMemory memory = new MappingMemory(total, slots);
            Set<Long> wishing = new HashSet<>();
            for (int step = 0; step < 200; step++) {
                long token = random.nextInt(slots);
                MemoryWish kind = List.of(MemoryWish.SHARE, MemoryWish.SHARE, MemoryWish.ALL, MemoryWish.NO_MEMORY)
                        .get(random.nextInt(4));
                wish(memory, token, kind);
                wishing.add(token);
                wishing.removeIf(each -> each == token && kind == MemoryWish.NO_MEMORY);
                assertThat(held()).as("seed %d", seed).isLessThanOrEqualTo(total);
            }
            while (!granted.isEmpty()) {
                long token = granted.keySet().iterator().next();
                wishing.remove(token);
                wish(memory, token, MemoryWish.NO_MEMORY);
            }
            assertThat(wishing).as("seed %d", seed).isEmpty();
        }
    }

    private void wish(MappingMemory memory, long token, MemoryWish kind) {
        granted.remove(token);
        memory.wish(token, kind, bytes -> granted.put(token, bytes));
    }

    private long held() {
        return granted.values().stream().mapToLong(Long::longValue).sum();
    }
}
