package dev.pawl.gateway;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.pawl.threads.Threads;
import dev.pawl.v1.GetClusterRequest;
import dev.pawl.wire.Caller;
import java.time.Duration;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.function.Consumer;

/**
 * Whether a load balancer should send calls here: a master has answered this node lately. "Lately" outlasts a
 * failover, or every node would be taken out of the pool at the moment when clients come back.
 */
final class Readiness implements AutoCloseable {
    private static final Duration LATELY = Duration.ofSeconds(12);
    private static final Duration PROBE = Duration.ofSeconds(1);
    private static final long TICK_MILLIS = 100;
    private static final Caller NO_FOLDERS = Caller.getDefaultInstance();

    private final MasterCalls master;
    private final Consumer<Boolean> listener;
    private final ScheduledExecutorService timer =
            Executors.newSingleThreadScheduledExecutor(Threads.named("readiness"));
    private volatile long answered = System.nanoTime() - LATELY.toNanos();
    private volatile boolean probing;

    Readiness(MasterCalls master, Consumer<Boolean> listener) {
        this.master = master;
        this.listener = listener;
    }

    void start() {
        timer.scheduleWithFixedDelay(this::tick, TICK_MILLIS, TICK_MILLIS, MILLISECONDS);
    }

    boolean isReady() {
        return !timer.isShutdown() && System.nanoTime() - answered < LATELY.toNanos();
    }

    private void tick() {
        listener.accept(isReady());
        if (!probing && System.nanoTime() - answered > PROBE.toNanos()) {
            probing = true;
            master.call(NO_FOLDERS, "GetCluster", GetClusterRequest.getDefaultInstance())
                    .orTimeout(LATELY.toMillis() / 4, MILLISECONDS)
                    .whenComplete((cluster, failure) -> {
                        if (failure == null) {
                            answered = System.nanoTime();
                            listener.accept(isReady());
                        }
                        probing = false;
                    });
        }
    }

    @Override
    public void close() {
        timer.shutdownNow();
        listener.accept(false);
    }
}
