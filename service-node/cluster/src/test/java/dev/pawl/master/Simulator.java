package dev.pawl.master;

import static dev.pawl.v1.Status.SUCCEEDED;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.Message;
import dev.pawl.access.SecretValues;
import dev.pawl.engine.Engine;
import dev.pawl.engine.EngineSettings;
import dev.pawl.engine.Services;
import dev.pawl.engine.TaskKey;
import dev.pawl.ids.RunId;
import dev.pawl.master.SimulatedMaster.Death;
import dev.pawl.spi.registry.Connectors;
import dev.pawl.wire.Caller;
import dev.pawl.wire.Dispatch;
import dev.pawl.wire.Entry;
import io.grpc.StatusRuntimeException;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.slf4j.LoggerFactory;

/**
 * A cluster in one thread and in virtual time: the real master loop and engine, with simulated workers, storage and
 * network. A seed replays it exactly. This class runs it and checks its invariants; {@link Operator} gives it commands.
 */
final class Simulator {
    private static final MasterMetrics METRICS = new MasterMetrics(new SimpleMeterRegistry());
    private static final long PATIENCE_MILLIS = Duration.ofMinutes(10).toMillis();

    static {
        ((ch.qos.logback.classic.Logger) LoggerFactory.getLogger("dev.pawl.master"))
                .setLevel(ch.qos.logback.classic.Level.ERROR);
    }

    final SimulatedWorld world;
    final SimulatedWork work;
    final List<SimulatedWorker> workers = new ArrayList<>();
    /** The tasks whose success the journal holds. */
    final Set<TaskKey> succeeded = new HashSet<>();

    Function<List<Entry>, Death> fate = records -> Death.NONE;
    boolean leased = true;
    boolean safeModeOnFailover;
    MasterSettings.Policy placement = MasterSettings.Policy.LOAD_AWARE;
    long memory = 1L << 30;
    String lineageUrl = "";
    /** The most tasks with a pool or max-sessions that have been at work at once. */
    long mostLimited;

    int failovers;

    private FolderCache folders;
    private final List<SimulatedMaster> thawed = new ArrayList<>();
    private SimulatedMaster master;

    Simulator(long seed, int nodes, int slots) {
        world = new SimulatedWorld(seed);
        work = new SimulatedWork(world);
        folders = new FolderCache(world.folders::get, Connectors.builtIn());
        work.onBegin = dispatch -> assertThat(
                        succeeded.contains(new TaskKey(new RunId(dispatch.getRunId()), dispatch.getTask())))
                .as("a task whose success was recorded never runs again: %s", dispatch.getTask())
                .isFalse();
        work.onBegin = work.onBegin.andThen(this::noteLimited);
        for (int i = 1; i <= nodes; i++) {
            addNode("node" + i, slots);
        }
        master = elect();
    }

    SimulatedWorker addNode(String name, int slots, String... resources) {
        SimulatedWorker worker = new SimulatedWorker(world, work, name, slots, List.of(resources));
        workers.add(worker);
        return worker;
    }

    Master master() {
        return master.master;
    }

    /** The master dies, and another takes over at once. */
    void failOver() {
        master.die();
        replaceMaster();
    }

    /** The cluster stops, and starts with no folder read and its journal as an earlier release would have left it. */
    void restartWith(UnaryOperator<Entry> stored) {
        master.die();
        folders = new FolderCache(world.folders::get, Connectors.builtIn());
        world.journal.replaceAll(stored);
        master = elect();
    }

    /** The master is replaced while it is frozen, and then goes on as if it still led. */
    Master freezeMaster() {
        SimulatedMaster frozen = master;
        replaceMaster();
        world.after(world.random.nextInt(3000), () -> thawed.add(frozen));
        return frozen.master;
    }

    /** Its watchdog leaves a tombstone, and the node comes back. */
    void kill(SimulatedWorker worker) {
        worker.die(true);
    }

    /** The node loses the master and ZooKeeper, while its work goes on. */
    void cutOff(SimulatedWorker worker) {
        worker.cutOff = true;
        world.after(5000, () -> world.withoutZnode.add(worker.incarnation));
    }

    /** Runs until the condition holds. */
    void until(String what, BooleanSupplier condition) {
        long deadline = world.steady + PATIENCE_MILLIS;
        for (int steps = 0; !condition.getAsBoolean(); steps++) {
            if (world.steady > deadline || steps > 5_000_000) {
                throw new AssertionError("it never came about that " + what);
            }
            step();
        }
    }

    void runFor(Duration duration) {
        long end = world.steady + duration.toMillis();
        until("the time passed", () -> world.steady >= end);
    }

    /** Moves the wall clock alone, so that hours cost nothing. */
    void setClock(Instant time) {
        world.wallOffset = time.toEpochMilli() - world.steady;
    }

    Instant clock() {
        return Instant.ofEpochMilli(world.wallOffset + world.steady);
    }

    /** Calls as a client does: again and again, until a master answers. */
    <T extends Message> CompletableFuture<T> send(Caller caller, String method, Message request) {
        CompletableFuture<T> answer = new CompletableFuture<>();
        attempt(caller, method, request, answer);
        return answer;
    }

    <T extends Message> T call(Caller caller, String method, Message request) {
        CompletableFuture<T> answer = send(caller, method, request);
        until(method + " was answered", answer::isDone);
        try {
            return answer.join();
        } catch (CompletionException e) {
            throw (RuntimeException) e.getCause();
        }
    }

    @SuppressWarnings("unchecked")
    private <T extends Message> void attempt(
            Caller caller, String method, Message request, CompletableFuture<T> answer) {
        master.master.call(caller, method, request).whenComplete((value, error) -> {
            Throwable cause = error instanceof CompletionException ? error.getCause() : error;
            if (cause instanceof StatusRuntimeException) {
                world.after(1, () -> attempt(caller, method, request, answer));
            } else if (cause != null) {
                answer.completeExceptionally(cause);
            } else {
                answer.complete((T) value);
            }
        });
    }

    private void step() {
        workers.replaceAll(worker -> worker.dead ? worker.next() : worker);
        // Where no lease ends a node that is cut off, somebody adds another.
        if (!leased && workers.stream().allMatch(worker -> worker.cutOff)) {
            workers.add(workers.get(0).next());
        }
        workers.forEach(worker -> worker.live(master, leased));
        world.advance(master.woken ? 0 : 5 * Loop.TICK_MILLIS);
        thawed.forEach(SimulatedMaster::turn);
        thawed.removeIf(each -> !each.alive);
        master.turn();
        if (!master.alive) {
            replaceMaster();
        }
    }

    /** A node that is cut off may still be at work that has been taken from it. */
    private void noteLimited(Dispatch begun) {
        long tasks = Stream.concat(
                        Stream.of(begun),
                        workers.stream()
                                .filter(worker -> !worker.cutOff)
                                .flatMap(worker -> worker.live.values().stream())
                                .map(each -> each.dispatch))
                .filter(Dispatch::getLimited)
                .map(each -> each.getRunId() + " " + each.getTask())
                .distinct()
                .count();
        mostLimited = Math.max(mostLimited, tasks);
    }

    private void replaceMaster() {
        master.durableState().ifPresent(state -> {
            List<Entry> replayed = new Engine(
                            world.journal::forEach,
                            folders,
                            world.shelf,
                            settings().engine())
                    .snapshot();
            assertThat(Set.copyOf(replayed).equals(Set.copyOf(state)))
                    .as("replay gives the state that the master had")
                    .isTrue();
        });
        failovers++;
        master = elect();
    }

    private SimulatedMaster elect() {
        return new SimulatedMaster(
                world, settings(), folders, METRICS, records -> fate.apply(records), this::noteSuccesses);
    }

    private MasterSettings settings() {
        return new MasterSettings(
                new EngineSettings(
                        services,
                        ZoneOffset.UTC,
                        Duration.ofDays(14),
                        safeModeOnFailover,
                        true,
                        new SecretValues("simulated"),
                        lineageUrl,
                        memory),
                "local",
                placement,
                Duration.ofSeconds(5));
    }

    private void noteSuccesses(List<Entry> records) {
        Set<Long> recovered = new HashSet<>();
        for (Entry record : records) {
            if (record.getRun().getRecoveriesCount() > 0) {
                recovered.add(record.getRun().getId());
            }
        }
        for (Entry record : records) {
            TaskKey task = new TaskKey(
                    new RunId(record.getTask().getRunId()), record.getTask().getPath());
            if (record.getTask().getStatus() == SUCCEEDED) {
                succeeded.add(task);
            } else if (record.hasTask() && recovered.contains(task.runId().value())) {
                // Only a person's recovery may take a success back.
                succeeded.remove(task);
            }
        }
    }

    /** Set before the first master starts. */
    Services services = Services.of("pawl");
}
