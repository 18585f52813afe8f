package dev.pawl.master;

import static dev.pawl.v1.Status.ABORTED;
import static dev.pawl.v1.Status.FAILED;
import static dev.pawl.v1.Status.STOPPED;
import static dev.pawl.v1.Status.SUCCEEDED;
import static dev.pawl.v1.Status.SUSPENDED;
import static dev.pawl.v1.Status.TERMINATED;

import dev.pawl.engine.Grid;
import dev.pawl.engine.Transition;
import dev.pawl.engine.Views;
import dev.pawl.v1.Status;
import dev.pawl.wire.Progress;
import dev.pawl.wire.TaskState;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.MultiGauge;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.Timer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.ToDoubleFunction;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * What masters on this node count and log. Gauges are zero on a node that is not master, so their sum is the cluster's.
 */
final class MasterMetrics {
    private static final Logger LOG = LoggerFactory.getLogger(Master.class);
    private static final long TICKS_A_SECOND = 1000 / Loop.TICK_MILLIS;
    private static final List<Status> ENDS = List.of(SUCCEEDED, FAILED, STOPPED, ABORTED, TERMINATED, SUSPENDED);

    private record Levels(int master, int safeMode, int openRuns, int running, int queued, long nodes, long lagMillis) {
        static final Levels NONE = new Levels(0, 0, 0, 0, 0, 0, 0);
    }

    private final Map<Status, Counter> runs = new EnumMap<>(Status.class);
    private final Map<Status, Counter> items = new EnumMap<>(Status.class);
    private final Counter rowsCommitted;
    private final Counter rowsRejected;
    private final Counter failovers;
    private final Timer queueing;
    private final Timer sync;
    private final MultiGauge restartTokens;
    private volatile Levels levels = Levels.NONE;

    MasterMetrics(MeterRegistry registry) {
        for (Status status : ENDS) {
            runs.put(
                    status,
                    Counter.builder("pawl.runs.ended")
                            .description("Runs that ended or were suspended")
                            .tag("status", status.name())
                            .register(registry));
            items.put(
                    status,
                    Counter.builder("pawl.attempts.ended")
                            .description("Dispatches that came back or were lost")
                            .tag("status", status.name())
                            .register(registry));
        }
        rowsCommitted = Counter.builder("pawl.rows.committed")
                .description("Rows committed to targets")
                .register(registry);
        rowsRejected = Counter.builder("pawl.rows.rejected")
                .description("Rows rejected")
                .register(registry);
        failovers = Counter.builder("pawl.failovers")
                .description("Times that this node took over from a master")
                .register(registry);
        queueing =
                timer(registry, "pawl.queue.wait", "From ready to dispatched", 10, 100, 1000, 10_000, 60_000, 600_000);
        sync = timer(
                registry,
                "pawl.journal.sync",
                "One frame's write, sync and fence check",
                1,
                2,
                5,
                10,
                50,
                250,
                1000,
                5000);
        restartTokens = MultiGauge.builder("pawl.realtime.token")
                .description("How far a source of a running real-time session is committed")
                .register(registry);
        gauge(registry, "pawl.master", "1 on the master", Levels::master);
        gauge(registry, "pawl.safe.mode", "1 in safe mode", Levels::safeMode);
        gauge(registry, "pawl.runs.open", "Runs that are under way or suspended", Levels::openRuns);
        gauge(registry, "pawl.tasks.running", "Work that nodes are doing", Levels::running);
        gauge(registry, "pawl.tasks.queued", "Work that waits for a node", Levels::queued);
        gauge(registry, "pawl.nodes.connected", "Nodes in touch with the master", Levels::nodes);
        gauge(
                registry,
                "pawl.realtime.lag.seconds",
                "The greatest lag of a real-time session",
                each -> each.lagMillis() / 1000.0);
    }

    void itemEnded(Status status) {
        count(items, status);
    }

    void progressed(Progress before, Progress now) {
        rowsCommitted.increment(Math.max(0, now.getRowsCommitted() - before.getRowsCommitted()));
        rowsRejected.increment(Math.max(0, now.getRowsRejected() - before.getRowsRejected()));
    }

    void queued(Duration wait) {
        queueing.record(wait);
    }

    void synced(long nanos) {
        sync.record(nanos, TimeUnit.NANOSECONDS);
    }

    void tookOver() {
        failovers.increment();
    }

    Loop.Duty duty(Loop loop, Grid grid, Views views, Workers workers) {
        CompletableFuture<?> term = loop.newReply().whenComplete((never, steppedDown) -> {
            levels = Levels.NONE;
            restartTokens.register(List.of());
        });
        return new Loop.Duty() {
            private long ticks;

            @Override
            public void tick() {
                if (ticks++ % TICKS_A_SECOND == 0) {
                    restartTokens.register(term.isDone() ? List.of() : restartTokens(grid, workers), true);
                }
                levels = term.isDone()
                        ? Levels.NONE
                        : new Levels(
                                1,
                                views.isSafeMode() ? 1 : 0,
                                views.openRuns(),
                                grid.runningCount(),
                                grid.readyCount(),
                                workers.all().stream()
                                        .filter(Presence::isInTouch)
                                        .count(),
                                workers.greatestLagMillis());
            }

            @Override
            public void committed(List<Transition> transitions) {
                transitions.forEach(MasterMetrics.this::note);
            }
        };
    }

    /** Labelled by numbers alone, since any user may read metrics. */
    private static List<MultiGauge.Row<?>> restartTokens(Grid grid, Workers workers) {
        List<MultiGauge.Row<?>> rows = new ArrayList<>();
        workers.progress()
                .forEach((token, progress) -> grid.runOf(token).ifPresent(run -> {
                    for (int source = 0; source < progress.getPositionsCount(); source++) {
                        Tags tags = Tags.of(
                                "run", run.toString(), "attempt", token.toString(), "source", "" + (source + 1));
                        rows.add(MultiGauge.Row.of(tags, progress.getPositions(source)));
                    }
                }));
        return rows;
    }

    private void note(Transition transition) {
        TaskState task = transition.task();
        if (transition.isRun()) {
            count(runs, task.getStatus());
        }
        if (transition.isRun() || !task.getError().isEmpty() || LOG.isDebugEnabled()) {
            LOG.info(
                    "Run {} of {}{}: {} to {}{}",
                    task.getRunId(),
                    transition.workflow(),
                    transition.isRun() ? "" : ", task " + task.getPath(),
                    transition.from(),
                    task.getStatus(),
                    task.getError().lines().findFirst().map(": "::concat).orElse(""));
        }
    }

    private static void count(Map<Status, Counter> counters, Status status) {
        Counter counter = counters.get(status);
        if (counter != null) {
            counter.increment();
        }
    }

    private static Timer timer(MeterRegistry registry, String name, String description, long... boundsInMillis) {
        return Timer.builder(name)
                .description(description)
                .serviceLevelObjectives(Arrays.stream(boundsInMillis)
                        .mapToObj(Duration::ofMillis)
                        .toArray(Duration[]::new))
                .register(registry);
    }

    private void gauge(MeterRegistry registry, String name, String description, ToDoubleFunction<Levels> level) {
        Gauge.builder(name, () -> level.applyAsDouble(levels))
                .description(description)
                .register(registry);
    }
}
