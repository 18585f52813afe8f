package dev.pawl.engine;

import static dev.pawl.v1.Status.FAILED;
import static dev.pawl.v1.Status.NOTSTARTED;
import static dev.pawl.v1.Status.SUCCEEDED;
import static dev.pawl.v1.Status.WAITING;

import dev.pawl.definition.Body;
import dev.pawl.definition.Task;
import dev.pawl.definition.Workflow;
import dev.pawl.expression.ConfinedReads;
import dev.pawl.expression.Expression;
import dev.pawl.expression.ExpressionException;
import dev.pawl.wire.TaskState;
import dev.pawl.wire.Wait;
import java.util.List;
import java.util.Objects;
import java.util.Optional;

/** Tasks that wait, in the journal and in no slot: for a time, a file, an event or another use of their worklet. */
record Waits(Walk walk) implements Behaviour {
    private static final String EVENT = "the event ";
    private static final String ONCE = "the one execution of ";

    static String event(String name) {
        return EVENT + name;
    }

    @Override
    public void begin(Task task, TaskState.Builder state) {
        switch (task.kind()) {
            case TIMER ->
                await(task, state, Wait.newBuilder().setTimerMillis(dueTime((Body.Timer) task.body(), state)));
            case FILE_WAIT -> await(task, state, file((Body.FileWait) task.body(), walk.scope(state)));
            case EVENT_WAIT -> awaitOffer(task, state, event(((Body.EventWait) task.body()).event()));
            default -> throw new IllegalArgumentException(task.kind() + " does not wait");
        }
    }

    /** A timer has run out, or the delay before a retry. */
    void wake(Task task) {
        TaskState.Builder state = walk.edit(task);
        if (state.getWait().hasRetryMillis()) {
            new Recovery(walk).retry(task);
        } else {
            walk.finish(task, state, SUCCEEDED, "");
        }
    }

    /** What the wait asked for has happened: the files are there, or have been deleted, or cannot be. */
    void fileAnswered(Task task, List<String> seen, String error) {
        TaskState.Builder state = walk.edit(task);
        String file = state.getWait().getFile();
        if (!error.isEmpty() || file.isEmpty() || !((Body.FileWait) task.body()).delete()) {
            walk.finish(task, state, error.isEmpty() ? SUCCEEDED : FAILED, error);
        } else if (seen.size() > Engine.MOST_FILES_TO_DELETE) {
            walk.finish(
                    task,
                    state,
                    FAILED,
                    file + " matches more files than the limit of " + Engine.MOST_FILES_TO_DELETE
                            + " that a wait deletes; delete them with a command");
        } else {
            walk.ledger()
                    .write(state.setWait(
                            state.getWait().toBuilder().setFileToDelete(file).addAllMatches(seen)));
        }
    }

    /** An execute-once task that another use of its worklet has begun ends as that one does. */
    boolean leftToAnotherUse(Task task, TaskState.Builder state) {
        Optional<String> offer =
                task.executeOnce() ? nameAcrossUses(walk.workflow(), task).map(ONCE::concat) : Optional.empty();
        if (offer.isEmpty() || state.getOffersList().contains(offer.get())) {
            return false;
        }
        if (walk.run().offering(offer.get()).isEmpty()) {
            state.addOffers(offer.get());
            return false;
        }
        awaitOffer(task, state, offer.get());
        return true;
    }

    /** Whether the task has succeeded because another use of its worklet did. */
    static boolean wasLeftToAnotherUse(Workflow workflow, TaskState state) {
        return state.getStatus() == SUCCEEDED
                && state.getOffersCount() == 0
                && workflow.task(state.getPath())
                        .filter(Task::executeOnce)
                        .flatMap(task -> nameAcrossUses(workflow, task))
                        .isPresent();
    }

    void offerEnded(TaskState offering) {
        if (offering.getStatus() != SUCCEEDED) {
            return;
        }
        for (String offer : offering.getOffersList()) {
            for (String path : walk.run().waitingFor(offer)) {
                walk.later(() -> {
                    if (walk.run().task(path).hasWait()) {
                        Task waiting = walk.task(path);
                        walk.finish(waiting, walk.edit(waiting), SUCCEEDED, "");
                    }
                });
            }
        }
    }

    /**
     * Ends a wait that nothing can satisfy any more, so that the run ends too. In a suspended run they begin again with
     * the recovery instead.
     */
    boolean releaseStranded() {
        List<String> stranded =
                walk.run().state().getHeld() ? List.of() : walk.run().stranded();
        boolean suspended = walk.run().hasSuspension();
        for (String path : stranded) {
            Task task = walk.task(path);
            TaskState.Builder state = walk.edit(task);
            if (suspended) {
                walk.ledger().write(state.setStatus(NOTSTARTED).clearWait().clearTimeoutMillis());
                new Scopes(walk).suspendWaiting(task);
            } else if (state.hasWait()) {
                walk.conclude(
                        task,
                        state,
                        FAILED,
                        "it waits for " + state.getWait().getOffer() + ", which nothing that is left can bring about");
            }
        }
        return !stranded.isEmpty();
    }

    private void awaitOffer(Task task, TaskState.Builder state, String offer) {
        if (walk.run().offering(offer).stream()
                .anyMatch(path -> walk.run().task(path).getStatus() == SUCCEEDED)) {
            walk.finish(task, state, SUCCEEDED, "");
        } else {
            await(task, state, Wait.newBuilder().setOffer(offer));
        }
    }

    private void await(Task task, TaskState.Builder state, Wait.Builder wait) {
        walk.startTimeout(task, state);
        walk.ledger().write(state.setStatus(WAITING).setWait(wait));
    }

    private long dueTime(Body.Timer timer, TaskState.Builder state) {
        long now = walk.ledger().now();
        Expression until = timer.until();
        if (until == null) {
            return now + Objects.requireNonNull(timer.delay()).toMillis();
        }
        RunScope scope = walk.scope(state);
        return Math.max(now, scope.millisOf(until.evaluate(scope)));
    }

    private Wait.Builder file(Body.FileWait wait, RunScope scope) {
        String file = wait.file().render(scope);
        // The directory is there already, so the wait would end at once.
        if (file.isBlank() || (file.endsWith("/") && !wait.file().text().endsWith("/"))) {
            throw new ExpressionException(wait.file().text() + " names no file, since a value in it is empty");
        }
        return Wait.newBuilder()
                .setFile(
                        file.startsWith("/")
                                ? file
                                : walk.run().state().getFolder().getWorkDir() + "/" + file)
                .setConfined(ConfinedReads.occurIn(scope, wait.file()::render));
    }

    /** The task's path from the nearest reusable worklet, which is the same in every use. */
    private static Optional<String> nameAcrossUses(Workflow workflow, Task task) {
        for (String path = task.path(); !path.isEmpty(); path = LiveRun.scopeOf(path)) {
            if (workflow.task(path).orElseThrow().body() instanceof Body.Worklet worklet
                    && worklet.reusable() != null) {
                return Optional.of(worklet.reusable() + task.path().substring(path.length()));
            }
        }
        return Optional.empty();
    }
}
