package dev.pawl.session.database;

import dev.pawl.session.context.SessionContext;
import dev.pawl.session.context.Stopwatch;
import dev.pawl.spi.Background;
import java.io.IOException;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;

/** While an attempt stands still, asks over a second connection whether the first waits for a lock, and times that. */
final class LockWatch implements AutoCloseable {
    private static final Duration PERIOD = Duration.ofMillis(500);
    private static final ScheduledExecutorService TIMER = Background.timer("lock-watch");

    private final Database asker;
    private final String session;
    private final Future<?> ticks;
    /** Connecting may take long, so each has a thread of its own, from its first question on. */
    private final ExecutorService thread = Background.thread("lock-question");

    private final AtomicBoolean busy = new AtomicBoolean();
    private volatile boolean closed;
    private boolean waiting;
    private long lastAsked;

    /** @param asker not connected yet */
    LockWatch(Database asker, String session) {
        this.asker = asker;
        this.session = session;
        ticks = TIMER.scheduleWithFixedDelay(this::tick, PERIOD.toMillis(), PERIOD.toMillis(), TimeUnit.MILLISECONDS);
    }

    @Override
    public synchronized void close() {
        ticks.cancel(false);
        if (!closed && lastAsked != 0) {
            thread.execute(() -> {
                note(Optional.empty(), Duration.ZERO);
                if (busy.get()) {
                    asker.abort();
                } else {
                    asker.close();
                }
            });
        }
        closed = true;
        thread.shutdown();
    }

    private synchronized void tick() {
        Duration still = asker.context().stopwatch().stillFor();
        if (!closed && (waiting || still.compareTo(PERIOD) >= 0) && busy.compareAndSet(false, true)) {
            long now = System.nanoTime();
            Duration since = waiting
                    ? Duration.ofNanos(now - lastAsked)
                    : Collections.min(List.of(still, PERIOD.multipliedBy(2)));
            lastAsked = now;
            thread.execute(() -> ask(since));
        }
    }

    private void ask(Duration since) {
        try {
            note(
                    asker.transactOnce(
                            "looking for locks", connection -> asker.dialect().lockHolder(connection, session)),
                    since);
            busy.set(false);
        } catch (IOException | RuntimeException e) {
            // It stays busy, and so asks no more: the attempt does not depend on the answer.
            note(Optional.empty(), since);
        }
    }

    private synchronized void note(Optional<String> holder, Duration since) {
        SessionContext context = asker.context();
        if (holder.isPresent() && !closed) {
            context.stopwatch().add(Stopwatch.WAIT, "lock", since);
            context.waitingFor("a lock on " + asker.definition().name() + ", which " + holder.get() + " holds");
        } else if (waiting) {
            context.waitingFor("");
        }
        waiting = holder.isPresent() && !closed;
    }
}
