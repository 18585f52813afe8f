package dev.pawl.engine;

import static dev.pawl.v1.Status.FAILED;
import static dev.pawl.v1.Status.STOPPED;
import static dev.pawl.v1.Status.SUCCEEDED;
import static dev.pawl.v1.Status.TERMINATED;

import dev.pawl.definition.Notification;
import dev.pawl.v1.Status;
import dev.pawl.wire.RunState;
import dev.pawl.wire.TaskState;
import java.time.Duration;
import java.util.List;

/** What follows a run's end: saved variables, notifications, its schedule, and how long it is kept for recovery. */
record RunEnding(Walk walk) {
    private static final Duration POSTPONED = Duration.ofSeconds(1);

    void ended() {
        Ledger ledger = walk.ledger();
        LiveRun run = walk.run();
        Status status = run.status();
        RunState.Builder state = run.state().toBuilder().clearDeadlineMillis();
        // A run that has half loaded a target is never given up unasked, since it alone can finish the load.
        if (!run.isHalfLoaded()) {
            state.setExpiryMillis(
                    ledger.now() + ledger.settings().recoverableFor().toMillis());
        }
        ledger.write(state);
        if (status == SUCCEEDED) {
            new Saving(walk).atSuccess();
        } else if (status == FAILED || status == TERMINATED) {
            new Notices(walk).notifyOf(status == FAILED ? Notification.Event.FAILED : Notification.Event.TERMINATED);
        }
        if ((status == SUCCEEDED && !run.isHalfLoaded() && !hasMarkApart(ledger, run))
                || run.state().hasReset()) {
            close(false);
        }
        new Schedules(ledger).runEnded(run);
        ledger.state()
                .expendableBeyond(run.workflowName(), Limits.RECOVERABLE_RUNS)
                .ifPresent(oldest -> expire(ledger, oldest));
    }

    /** Gives up a run that nobody has recovered, unless it alone knows that a mark and its load have come apart. */
    static void expire(Ledger ledger, LiveRun run) {
        if (ledger.memory().hasBacklog()) {
            // Its tasks would come back into memory, on their way to the history.
            ledger.write(run.state().toBuilder().setExpiryMillis(ledger.now() + POSTPONED.toMillis()));
        } else if (hasMarkApart(ledger, run)) {
            ledger.write(run.state().toBuilder().clearExpiryMillis());
        } else {
            discard(ledger, run);
        }
    }

    /** Gives up a run in which nothing is under way. */
    static void discard(Ledger ledger, LiveRun run) {
        if (run.hasLostTasks()) {
            ledger.write(run.state().toBuilder().addWarnings(Views.LOST_TASKS));
        }
        MarkStanding standing = new MarkStanding(ledger, run);
        for (MarkStanding.Apart apart : standing.apart()) {
            Walk.take(
                    ledger,
                    run,
                    walk -> new Chores(walk)
                            .warn(standing.harm(apart) + ". Unless that is meant, " + standing.byHand(apart)));
        }
        Walk.take(
                ledger,
                run,
                walk -> walk.halt(walk.task(LiveRun.ROOT), STOPPED, run.root().getError()));
        Walk.take(ledger, run, walk -> new RunEnding(walk).close(true));
    }

    void close(boolean discarded) {
        for (TaskState task : List.copyOf(walk.run().tasks())) {
            if (!LiveRun.isChore(task.getPath()) && Works.discard(task).isPresent()) {
                // The items stay, for their counts.
                new Chores(walk).giveUpLoad(task.toBuilder());
            }
        }
        walk.ledger()
                .write(walk.run().state().toBuilder()
                        .setClosed(true)
                        .setDiscarded(discarded)
                        .clearExpiryMillis()
                        .clearHeld());
    }

    private static boolean hasMarkApart(Ledger ledger, LiveRun run) {
        return !new MarkStanding(ledger, run).apart().isEmpty();
    }
}
