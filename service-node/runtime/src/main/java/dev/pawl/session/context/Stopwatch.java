package dev.pawl.session.context;

import dev.pawl.spi.rows.Batch;
import dev.pawl.spi.rows.Field;
import dev.pawl.spi.rows.RowStream;
import dev.pawl.v1.Timing;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Adds up where an attempt's time goes. A lap does not count the laps inside it. Any thread may use it. */
public final class Stopwatch {
    public static final String SOURCE = "source";
    public static final String STEP = "step";
    public static final String TARGET = "target";
    public static final String WAIT = "wait";

    private final Map<List<String>, Sum> sums = new LinkedHashMap<>();
    private final Map<Thread, Lap> open = new HashMap<>();
    private final Thread owner = Thread.currentThread();
    private long lastChange = System.nanoTime();

    @FunctionalInterface
    public interface Work<T extends @Nullable Object> {
        T run() throws IOException;
    }

    private static final class Sum {
        long nanos;
        long rows = -1;
        String within = "";
    }

    /** A stretch of one thread's time. */
    public final class Lap implements AutoCloseable {
        private final Sum sum;
        private final @Nullable Lap outer;
        private final long began = System.nanoTime();
        private long inside;

        private Lap(Sum sum, @Nullable Lap outer) {
            this.sum = sum;
            this.outer = outer;
        }

        public void count(long rows) {
            synchronized (Stopwatch.this) {
                sum.rows = Math.max(0, sum.rows) + rows;
            }
        }

        @Override
        public void close() {
            synchronized (Stopwatch.this) {
                lastChange = System.nanoTime();
                sum.nanos += own(lastChange);
                open.compute(Thread.currentThread(), (thread, same) -> outer);
                // A mapping may pull its rows on a thread of its own, while the attempt's waits for it.
                Lap around = outer != null || sums.containsValue(sum) ? outer : open.get(owner);
                if (around != null) {
                    around.inside += lastChange - began;
                }
            }
        }

        private long own(long now) {
            return Math.max(0, now - began - inside);
        }
    }

    public synchronized Lap lap(String kind, String name) {
        return begin(sum(kind, name));
    }

    public <T extends @Nullable Object> T time(String kind, String name, Work<T> work) throws IOException {
        Lap lap = lap(kind, name);
        try {
            return work.run();
        } finally {
            lap.close();
        }
    }

    /** Times the reading of the rows, and counts them. */
    public RowStream timed(String kind, String name, RowStream rows) {
        return watched(sum(kind, name), rows);
    }

    /** Keeps a wait for rows that another thread makes out of the lap that takes them. */
    public RowStream untimed(RowStream rows) {
        return watched(new Sum(), rows);
    }

    /** @param within the name of the step whose query computes this one too */
    public synchronized void share(String step, String within) {
        sum(STEP, step).within = within;
    }

    public synchronized void setRows(String kind, String name, long rows) {
        sum(kind, name).rows = rows;
    }

    public synchronized void add(String kind, String name, Duration time) {
        sum(kind, name).nanos += time.toNanos();
    }

    /** For a pass that starts again. Its time was spent all the same. */
    public synchronized void forgetRows() {
        sums.values().forEach(sum -> sum.rows = Math.min(sum.rows, 0));
    }

    /** How long ago a lap last began or ended. */
    public synchronized Duration stillFor() {
        return Duration.ofNanos(System.nanoTime() - lastChange);
    }

    /** With the laps that are still going on. */
    public synchronized List<Timing> timings() {
        long now = System.nanoTime();
        List<Timing> timings = new ArrayList<>();
        sums.forEach((key, sum) -> {
            Sum timed = sum.within.isEmpty() ? sum : sums.getOrDefault(List.of(STEP, sum.within), sum);
            long nanos = timed.nanos
                    + open.values().stream()
                            .filter(lap -> lap.sum == timed)
                            .mapToLong(lap -> lap.own(now))
                            .sum();
            Timing.Builder timing = Timing.newBuilder()
                    .setKind(key.get(0))
                    .setName(key.get(1))
                    .setMillis(nanos / 1_000_000)
                    .setWithin(sum.within);
            timings.add((sum.rows < 0 ? timing : timing.setRows(sum.rows)).build());
        });
        return timings;
    }

    private synchronized Sum sum(String kind, String name) {
        return sums.computeIfAbsent(List.of(kind, name), none -> new Sum());
    }

    private synchronized Lap begin(Sum sum) {
        lastChange = System.nanoTime();
        return open.compute(Thread.currentThread(), (thread, outer) -> new Lap(sum, outer));
    }

    private RowStream watched(Sum sum, RowStream rows) {
        return new RowStream() {
            @Override
            public List<Field> fields() {
                return rows.fields();
            }

            @Override
            public @Nullable Batch next() throws IOException {
                try (Lap lap = begin(sum)) {
                    Batch batch = rows.next();
                    lap.count(batch == null ? 0 : batch.size());
                    return batch;
                }
            }

            @Override
            public void close() throws IOException {
                rows.close();
            }
        };
    }
}
