package dev.pawl.engine;

import static dev.pawl.v1.Status.FAILED;
import static dev.pawl.v1.Status.STOPPED;
import static dev.pawl.v1.Status.SUCCEEDED;
import static dev.pawl.v1.Status.TERMINATED;

import dev.pawl.definition.Notification;
import dev.pawl.v1.Status;
import dev.pawl.wire.Binding;
import dev.pawl.wire.RunState;
import dev.pawl.wire.TaskState;
import java.util.List;
import java.util.Optional;

/** What follows a run's end: saved variables, notifications, its schedule, and how long it is kept for recovery. */
record RunEnding(Walk walk) {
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
            saveVariables();
        } else if (status == FAILED || status == TERMINATED) {
            new Notices(walk).notifyOf(status == FAILED ? Notification.Event.FAILED : Notification.Event.TERMINATED);
        }
        if ((status == SUCCEEDED && !run.isHalfLoaded()) || run.state().hasReset()) {
            close(false);
        }
        new Schedules(ledger).runEnded(run);
        ledger.state()
                .expendableBeyond(run.workflowName(), Limits.RECOVERABLE_RUNS)
                .ifPresent(oldest -> discard(ledger, oldest));
    }

    /** Gives up a run in which nothing is under way. */
    static void discard(Ledger ledger, LiveRun run) {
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

    /** Saves what this run changed, so that a value which a person set meanwhile is not put back. */
    private void saveVariables() {
        State.Instance instance = State.Instance.of(walk.run());
        Values atStart = new Values(walk.run().state().getSavedAtStartList());
        List<Binding> changed = walk.run().state().getVariablesList().stream()
                .filter(each -> walk.workflow()
                        .variable(each.getName())
                        .filter(variable -> variable.persistent() && !variable.savedWithTask())
                        .isPresent())
                .filter(each -> !atStart.find(each.getName()).equals(Optional.of(each)))
                .toList();
        if (!changed.isEmpty()) {
            new Deployments(walk.ledger()).save(instance, changed);
        }
    }
}
