package dev.pawl.master;

import dev.pawl.api.Refusal;
import dev.pawl.engine.Engine;
import dev.pawl.engine.Transition;
import dev.pawl.engine.TryAgain;
import dev.pawl.wire.Entry;
import io.grpc.StatusRuntimeException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One master's turn: take the inputs that have come, decide, commit their records as one frame, and only then release
 * replies and orders. Inputs that arrive during a sync share the next one.
 *
 * <p>Any thread may give it inputs. One thread at a time calls {@link #turn}, and everything else here is that
 * thread's.
 */
final class Loop {
    /** How often the loop looks at what no input announces: silence, files, timeouts of waits. */
    static final long TICK_MILLIS = 50;

    private static final Logger LOG = LoggerFactory.getLogger(Loop.class);
    private static final String NOT_MASTER = "this node is not the master";
    private static final long FENCE_CHECK_MILLIS = 1000;
    private static final int MOST_INPUTS_PER_TURN = 2000;

    /** Work off the loop, which may block. */
    @FunctionalInterface
    interface Slow<T> {
        T get() throws IOException;
    }

    /** Something that the loop drives. */
    interface Duty {
        /** Every tick, before the commit. */
        default void tick() {}

        /** Every turn, after the inputs and before the commit. */
        default void decide() {}

        /** Every turn, when what was decided is durable. */
        default void committed(List<Transition> transitions) {}
    }

    private final Engine engine;
    private final MasterEnvironment environment;
    private final Runnable wake;
    private final List<Duty> duties = new ArrayList<>();
    private final Queue<Runnable> inbox = new ConcurrentLinkedQueue<>();
    private final Set<CompletableFuture<?>> unanswered = ConcurrentHashMap.newKeySet();
    private List<Runnable> releases = new ArrayList<>();
    private long lastTick;
    private long lastFenceCheck;
    private volatile boolean closed;
    private volatile String whyClosed = NOT_MASTER;

    /** @param wake tells the loop's thread that an input has come */
    Loop(Engine engine, MasterEnvironment environment, Runnable wake) {
        this.engine = engine;
        this.environment = environment;
        this.wake = wake;
    }

    static StatusRuntimeException notMaster() {
        return unavailable(NOT_MASTER);
    }

    static StatusRuntimeException unavailable(String why) {
        return io.grpc.Status.UNAVAILABLE.withDescription(why).asRuntimeException();
    }

    void add(Duty duty) {
        duties.add(duty);
    }

    void submit(Runnable input) {
        if (!closed) {
            inbox.add(input);
            wake.run();
        }
    }

    /** Decides on the loop, and answers when the decision is durable. */
    <T> CompletableFuture<T> ask(Supplier<T> decision) {
        return ask(decision, Function.identity());
    }

    /** @param answer reads the state once the decision, and what followed from it in the same turn, is durable */
    <D, T> CompletableFuture<T> ask(Supplier<D> decision, Function<D, T> answer) {
        CompletableFuture<T> reply = newReply();
        submit(() -> {
            long writes = engine.writes();
            try {
                D decided = decision.get();
                release(() -> answer(reply, () -> answer.apply(decided)));
            } catch (RuntimeException e) {
                if (engine.writes() != writes) {
                    throw e instanceof UncheckedIOException
                            ? e
                            : new IllegalStateException("a request failed after it had changed the state", e);
                }
                release(() -> fail(reply, e));
            }
        });
        return reply;
    }

    /** A reply that fails as "not the master" if the master steps down first. */
    <T> CompletableFuture<T> newReply() {
        return failOnClose(new CompletableFuture<>());
    }

    <T> CompletableFuture<T> failOnClose(CompletableFuture<T> reply) {
        unanswered.add(reply);
        reply.whenComplete((value, error) -> unanswered.remove(reply));
        if (closed) {
            reply.completeExceptionally(unavailable(whyClosed));
        }
        return reply;
    }

    static <T> void answer(CompletableFuture<T> reply, Supplier<T> answer) {
        try {
            reply.complete(answer.get());
        } catch (RuntimeException e) {
            fail(reply, e);
        }
    }

    /** Does the work off the loop. If storage fails it, the caller is asked to try again. */
    <T> CompletableFuture<T> offLoop(Slow<T> work) {
        CompletableFuture<T> reply = newReply();
        environment
                .background()
                .execute(() -> answer(reply, () -> {
                    try {
                        return work.get();
                    } catch (IOException e) {
                        throw io.grpc.Status.UNAVAILABLE
                                .withDescription("shared storage failed: " + e)
                                .withCause(e)
                                .asRuntimeException();
                    }
                }));
        return reply;
    }

    /** Does the work off the loop, and brings what it gave back as an input: nothing, if it failed. */
    <T> void offLoop(String what, Slow<T> work, Consumer<Optional<T>> then) {
        offLoop(work)
                .whenComplete((value, error) -> submit(() -> {
                    if (error != null) {
                        LOG.warn("Could not {}: {}", what, error.getMessage());
                    }
                    then.accept(Optional.ofNullable(value));
                }));
    }

    /** Runs after this turn's commit. */
    void release(Runnable effect) {
        releases.add(effect);
    }

    /** @throws IOException if the journal failed or has a later master; the loop must then be closed */
    void turn() throws IOException {
        engine.setTime(environment.wallMillis());
        for (int taken = 0; taken < MOST_INPUTS_PER_TURN && !inbox.isEmpty(); taken++) {
            inbox.remove().run();
        }
        engine.ringAlarms(MOST_INPUTS_PER_TURN);
        long now = environment.steadyMillis();
        if (now - lastTick >= TICK_MILLIS) {
            lastTick = now;
            duties.forEach(Duty::tick);
        }
        duties.forEach(Duty::decide);
        List<Entry> records = engine.takeRecords();
        if (!records.isEmpty()) {
            environment.commit(records, engine::snapshot);
            lastFenceCheck = now;
        } else if (!releases.isEmpty() || now - lastFenceCheck >= FENCE_CHECK_MILLIS) {
            // A master that has been replaced must not answer even a question.
            environment.checkFence();
            lastFenceCheck = now;
        }
        List<Transition> transitions = engine.takeTransitions();
        List<Runnable> released = releases;
        releases = new ArrayList<>();
        if (!closed) {
            released.forEach(Runnable::run);
            duties.forEach(duty -> duty.committed(transitions));
        }
    }

    /** How long the loop's thread may sleep, unless it is woken. */
    long idleMillis() {
        if (!inbox.isEmpty() || !releases.isEmpty()) {
            return 0;
        }
        return Math.max(
                0,
                Math.min(
                        lastTick + TICK_MILLIS - environment.steadyMillis(),
                        engine.nextAlarmMillis() - environment.wallMillis()));
    }

    /** @param why what callers are told */
    void close(String why) {
        whyClosed = why;
        closed = true;
        unanswered.forEach(reply -> reply.completeExceptionally(unavailable(why)));
    }

    private static void fail(CompletableFuture<?> reply, RuntimeException cause) {
        if (cause instanceof TryAgain || cause instanceof UncheckedIOException) {
            reply.completeExceptionally(unavailable(
                    cause instanceof TryAgain
                            ? String.valueOf(cause.getMessage())
                            : "shared storage failed: " + cause.getCause()));
            return;
        }
        if (!(cause instanceof Refusal) && !(cause instanceof StatusRuntimeException)) {
            LOG.error("A request failed", cause);
        }
        reply.completeExceptionally(cause);
    }
}
