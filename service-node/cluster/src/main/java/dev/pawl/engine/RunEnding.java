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
record RunEnding(RunAdvance advance) {
    private static final Duration POSTPONED = Duration.ofSeconds(1);

    void ended() {
        DecisionLog decisions = advance.decisions();
        LiveRun run = advance.run();
        Status status = run.status();
        RunState.Builder state = run.state().toBuilder().clearDeadlineMillis();
        // A run that has half loaded a target is never given up unasked, since it alone can finish the load.
        if (!run.isHalfLoaded()) {
            state.setExpiryMillis(
                    decisions.now() + decisions.settings().recoverableFor().toMillis());
        }
        decisions.write(state);
        if (status == SUCCEEDED) {
            new VariableSaving(advance).atSuccess();
        } else if (status == FAILED || status == TERMINATED) {
            new Notifications(advance)
                    .notifyOf(status == FAILED ? Notification.Event.FAILED : Notification.Event.TERMINATED);
        }
        if ((status == SUCCEEDED && !run.isHalfLoaded() && !hasMarkApart(decisions, run))
                || run.state().hasReset()) {
            close(false);
        }
        new Schedules(decisions).runEnded(run);
        tellOthers();
        decisions
                .state()
                .expendableBeyond(run.workflowName(), EngineLimits.RECOVERABLE_RUNS)
                .ifPresent(oldest -> expire(decisions, oldest));
    }

    /** The run has ended or is suspended. Its caller, its backfill and those who wait for its day hear of it. */
    void tellOthers() {
        DecisionLog decisions = advance.decisions();
        LiveRun run = advance.run();
        decisions.afterwards(() -> {
            new RunDates(decisions).ended(run, new Backfills(decisions).ended(run));
            CallTasks.tellCaller(decisions, run);
        });
    }

    /** As {@link #discard}, with the runs that its calls have left. */
    static void discardWithCalled(DecisionLog decisions, LiveRun run) {
        discard(decisions, run);
        RunAdvance.take(
                decisions,
                run,
                advance -> run.tasks().forEach(task -> new CallTasks(advance).giveUp(task.toBuilder())));
    }

    /** Gives up a run that nobody has recovered, unless it alone knows that a mark and its load have come apart. */
    static void expire(DecisionLog decisions, LiveRun run) {
        if (decisions.memory().hasBacklog()) {
            // Its tasks would come back into memory, on their way to the history.
            decisions.write(run.state().toBuilder().setExpiryMillis(decisions.now() + POSTPONED.toMillis()));
        } else if (CallTasks.callerOf(decisions, run).isPresent()) {
            // A recovery of its caller needs it.
            decisions.write(run.state().toBuilder()
                    .setExpiryMillis(decisions.now()
                            + decisions.settings().recoverableFor().toMillis()));
        } else if (hasMarkApart(decisions, run)) {
            decisions.write(run.state().toBuilder().clearExpiryMillis());
        } else {
            discard(decisions, run);
        }
    }

    /** Gives up a run in which nothing is under way. */
    static void discard(DecisionLog decisions, LiveRun run) {
        if (run.hasLostTasks()) {
            decisions.write(run.state().toBuilder().addWarnings(Views.LOST_TASKS));
        }
        MarkStanding standing = new MarkStanding(decisions, run);
        for (MarkStanding.Apart apart : standing.apart()) {
            RunAdvance.take(
                    decisions,
                    run,
                    advance -> new FollowUpWork(advance)
                            .warn(standing.harm(apart) + ". Unless that is meant, " + standing.byHand(apart)));
        }
        RunAdvance.take(
                decisions,
                run,
                advance -> advance.halt(
                        advance.task(LiveRun.ROOT), STOPPED, run.root().getError()));
        RunAdvance.take(decisions, run, advance -> new RunEnding(advance).close(true));
    }

    void close(boolean discarded) {
        for (TaskState task : List.copyOf(advance.run().tasks())) {
            if (!LiveRun.isChore(task.getPath()) && TaskWork.discard(task).isPresent()) {
                // The items stay, for their counts.
                new FollowUpWork(advance).giveUpLoad(task.toBuilder());
            }
        }
        advance.decisions()
                .write(advance.run().state().toBuilder()
                        .setClosed(true)
                        .setDiscarded(discarded)
                        .clearExpiryMillis()
                        .clearHeld());
    }

    private static boolean hasMarkApart(DecisionLog decisions, LiveRun run) {
        return !new MarkStanding(decisions, run).apart().isEmpty();
    }
}
