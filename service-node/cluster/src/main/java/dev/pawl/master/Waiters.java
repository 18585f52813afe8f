package dev.pawl.master;

import dev.pawl.api.Refusal;
import dev.pawl.engine.Transition;
import dev.pawl.ids.RunId;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;

/** Long polls. Each is answered when its run has come far enough, or when its time is up. */
final class Waiters implements Loop.Duty {
    /** For a condition that no one run decides. It is tried after every turn. */
    static final RunId ANY = new RunId(0);

    private record Waiter(BooleanSupplier isOver, long deadline, Runnable answer) {}

    private final Loop loop;
    private final MasterEnvironment environment;
    private final Map<RunId, List<Waiter>> byRun = new LinkedHashMap<>();

    Waiters(Loop loop, MasterEnvironment environment) {
        this.loop = loop;
        this.environment = environment;
    }

    /** The condition and the answer are read on the loop, from durable state. */
    <T> CompletableFuture<T> await(RunId runId, Duration timeout, BooleanSupplier isOver, Supplier<T> answer) {
        CompletableFuture<T> reply = loop.newReply();
        long deadline = environment.steadyMillis() + timeout.toMillis();
        loop.submit(() -> loop.release(() -> {
            Waiter waiter = new Waiter(isOver, deadline, () -> Loop.answer(reply, answer));
            try {
                if (!answers(waiter)) {
                    byRun.computeIfAbsent(runId, id -> new ArrayList<>()).add(waiter);
                }
            } catch (Refusal e) {
                reply.completeExceptionally(e);
            }
        }));
        return reply;
    }

    @Override
    public void tick() {
        long now = environment.steadyMillis();
        byRun.values().removeIf(waiters -> {
            waiters.removeIf(waiter -> {
                if (waiter.deadline() <= now) {
                    loop.release(waiter.answer());
                }
                return waiter.deadline() <= now;
            });
            return waiters.isEmpty();
        });
    }

    @Override
    public void committed(List<Transition> transitions) {
        byRun.computeIfPresent(
                ANY, (id, waiters) -> waiters.removeIf(Waiters::answers) && waiters.isEmpty() ? null : waiters);
        RunId previous = null;
        for (Transition transition : transitions) {
            RunId runId = new RunId(transition.task().getRunId());
            if (!runId.equals(previous)) {
                byRun.computeIfPresent(
                        runId,
                        (id, waiters) -> waiters.removeIf(Waiters::answers) && waiters.isEmpty() ? null : waiters);
            }
            previous = runId;
        }
    }

    private static boolean answers(Waiter waiter) {
        boolean over = waiter.isOver().getAsBoolean();
        if (over) {
            waiter.answer().run();
        }
        return over;
    }
}
