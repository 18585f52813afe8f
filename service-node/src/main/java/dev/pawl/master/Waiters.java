package dev.pawl.master;

import dev.pawl.client.Refusal;
import dev.pawl.engine.Transition;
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
    private record Waiter(BooleanSupplier isOver, long deadline, Runnable answer) {}

    private final Loop loop;
    private final Outside outside;
    private final Map<Long, List<Waiter>> byRun = new LinkedHashMap<>();

    Waiters(Loop loop, Outside outside) {
        this.loop = loop;
        this.outside = outside;
    }

    /** The condition and the answer are read on the loop, from durable state. */
    <T> CompletableFuture<T> await(long runId, Duration timeout, BooleanSupplier isOver, Supplier<T> answer) {
        CompletableFuture<T> reply = loop.newReply();
        long deadline = outside.steadyMillis() + timeout.toMillis();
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
        long now = outside.steadyMillis();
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
        long previous = 0;
        for (Transition transition : transitions) {
            long runId = transition.task().getRunId();
            if (runId != previous) {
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
