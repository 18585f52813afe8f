package dev.pawl.worker;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.pawl.coordination.Coordination;
import dev.pawl.storage.Storage;
import dev.pawl.threads.Threads;
import dev.pawl.wire.Member;
import io.grpc.Channel;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import java.io.IOException;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The part of a node that does the work. It lives as one {@link Incarnation} after another: an incarnation ends when
 * its lease lapses, when it finds itself revoked, or when its watchdog dies. Its children are then killed, its
 * tombstone tells the master to recover them, and a new incarnation joins.
 */
public final class Worker implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Worker.class);
    private static final Duration HEARTBEAT = Duration.ofMillis(500);
    private static final int CHECKS_PER_LEASE = 10;

    private final WorkerSettings settings;
    private final Storage storage;
    private final Coordination coordination;
    private final MeterRegistry meters;
    private final Counter lapses;
    // Never shut down: its threads end when idle, and work that is ending may still need one.
    private final Executor threads = Executors.newCachedThreadPool(Threads.named("worker"));
    private final ScheduledExecutorService timer =
            Executors.newSingleThreadScheduledExecutor(Threads.named("worker-timer"));
    private final MasterLink.Network network;
    private volatile @Nullable Incarnation current;
    private volatile boolean closed;

    /** @param peers gives the channel to a node's address, and is asked again for each stream */
    public Worker(
            WorkerSettings settings,
            Storage storage,
            Coordination coordination,
            Function<String, Channel> peers,
            MeterRegistry meters) {
        this.settings = settings;
        this.storage = storage;
        this.coordination = coordination;
        this.meters = meters;
        this.network = new MasterLink.Network(coordination, peers, timer, new AtomicLong());
        this.lapses = meters.counter("pawl.worker.lapses");
        Gauge.builder(
                        "pawl.worker.running",
                        () -> incarnation().map(Incarnation::liveAttempts).orElse(0))
                .register(meters);
        Gauge.builder("pawl.worker.connected", () -> isConnected() ? 1 : 0).register(meters);
    }

    /** Loads native code. A node starts sooner if another thread calls this early. */
    public static void preload() {
        if (System.getProperty("os.name").equals("Linux")) {
            Posix.load();
        }
    }

    /** Starts the watchdog, and from then on works for whichever node is master. */
    public synchronized void start() throws IOException {
        if (!System.getProperty("os.name").equals("Linux")) {
            throw new IOException("a Pawl node needs Linux; on this system, run it in a container");
        }
        Execution execution =
                new Execution(settings, storage, coordination.self().getName(), threads, meters);
        begin(coordination.self(), execution);
        timer.scheduleWithFixedDelay(() -> tick(execution), HEARTBEAT.toMillis(), HEARTBEAT.toMillis(), MILLISECONDS);
    }

    /** Starts a session runner now, so that the first session need not wait for one. Call it after {@link #start}. */
    public void warmUp() {
        try {
            incarnation().orElseThrow().runners().warmUp();
        } catch (IOException e) {
            LOG.warn("No session runner: {}", e.getMessage());
        }
    }

    /** Whether a master has welcomed this worker and is still there. */
    public boolean isConnected() {
        return incarnation().filter(life -> life.link().isConnected()).isPresent();
    }

    /**
     * Leaves in good order. Sessions stop at their next checkpoint, and commands have the grace period to finish.
     * Whatever is cut short is reported as a planned termination, which uses up no recovery.
     */
    public void shutdown(Duration grace) {
        Incarnation last;
        synchronized (this) {
            last = closed ? null : current;
            closed = true;
        }
        if (last != null) {
            try {
                last.leave(grace);
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
            }
            end(last)
                    .completeOnTimeout(null, settings.lease().toMillis(), MILLISECONDS)
                    .join();
        }
        timer.shutdownNow();
    }

    /** A shutdown with no grace period. */
    @Override
    public void close() {
        shutdown(Duration.ZERO);
    }

    private Optional<Incarnation> incarnation() {
        return Optional.ofNullable(current);
    }

    private void begin(Member member, Execution execution) throws IOException {
        Incarnation life = new Incarnation(member, settings, storage.incarnations(), execution, network, threads);
        current = life;
        threads.execute(() -> replace(life, "its watchdog " + life.lease().awaitWatchdogExit(), execution));
        // On threads of their own, since either may hang.
        threads.execute(() -> keepRenewing(life, () -> coordination.renewLease(life.name())));
        threads.execute(() -> keepRenewing(life, () -> isUnrevoked(life, execution)));
        life.link().start();
    }

    private void keepRenewing(Incarnation life, BooleanSupplier check) {
        while (life.lease().holds()) {
            long start = System.nanoTime();
            if (check.getAsBoolean()) {
                life.lease().renew(start);
            }
            LockSupport.parkNanos(settings.lease().toNanos() / CHECKS_PER_LEASE);
        }
    }

    private boolean isUnrevoked(Incarnation life, Execution execution) {
        try {
            if (!storage.incarnations().isRevoked(life.name())) {
                return true;
            }
            replace(life, "the master has revoked it", execution);
        } catch (IOException e) {
            LOG.debug("Storage does not renew the lease", e);
        }
        return false;
    }

    private void tick(Execution execution) {
        Incarnation life = current;
        if (life == null) {
            threads.execute(() -> beginAnew(execution));
        } else if (life.lease().holds()) {
            life.tick();
        } else {
            threads.execute(() -> replace(life, "its lease ran out", execution));
        }
    }

    private synchronized void replace(Incarnation life, String reason, Execution execution) {
        if (current == life && !closed) {
            LOG.warn(
                    "Incarnation {} has ended: {}. Its {} running tasks are lost",
                    life.name(),
                    reason,
                    life.liveAttempts());
            lapses.increment();
            current = null;
            end(life);
            beginAnew(execution);
        }
    }

    private synchronized void beginAnew(Execution execution) {
        if (current == null && !closed) {
            try {
                begin(coordination.reincarnate(), execution);
            } catch (IOException e) {
                LOG.error("The node cannot take work: {}", e.getMessage());
            }
        }
    }

    private CompletableFuture<Void> end(Incarnation life) {
        boolean noChildLeft = life.end();
        return CompletableFuture.runAsync(() -> life.bury(noChildLeft), threads);
    }
}
