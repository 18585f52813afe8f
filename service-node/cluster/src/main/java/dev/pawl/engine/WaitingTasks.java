package dev.pawl.engine;

import static dev.pawl.v1.Status.FAILED;
import static dev.pawl.v1.Status.NOTSTARTED;
import static dev.pawl.v1.Status.SUCCEEDED;
import static dev.pawl.v1.Status.WAITING;

import com.google.common.collect.Lists;
import dev.pawl.definition.Body;
import dev.pawl.definition.Dependencies;
import dev.pawl.definition.ForEach;
import dev.pawl.definition.TaskDefinition;
import dev.pawl.definition.WorkflowDefinition;
import dev.pawl.expression.BuiltIn;
import dev.pawl.expression.ConfinedReads;
import dev.pawl.expression.Expression;
import dev.pawl.expression.Scope;
import dev.pawl.spi.rows.ExpressionException;
import dev.pawl.spi.rows.Value;
import dev.pawl.wire.AwaitedDay;
import dev.pawl.wire.TaskState;
import dev.pawl.wire.Wait;
import java.time.LocalDate;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Tasks that wait, in the journal and in no slot: for a time, a file, an event, another workflow or another use of
 * their worklet.
 */
record WaitingTasks(RunAdvance advance) implements Behaviour {
    private static final String EVENT = "the event ";
    private static final String ONCE = "the one execution of ";

    /** An event is raised for the run, and for each iteration around the task. */
    List<String> raised(TaskDefinition task, String event) {
        return Stream.concat(
                        Stream.of(EVENT + event), iterationsAround(task).map(path -> EVENT + event + " of " + path))
                .toList();
    }

    /** An iteration that can raise the event itself waits for that, and not for another's. */
    private String awaited(TaskDefinition task, String event) {
        return EVENT
                + event
                + iterationsAround(task)
                        .filter(
                                path -> advance
                                        .task(LiveRun.scopeOf(path))
                                        .body(ForEach.class)
                                        .orElseThrow()
                                        .tasks()
                                        .atAllDepths()
                                        .stream()
                                        .anyMatch(each -> each.body().equals(new Body.Raise(event))))
                        .findFirst()
                        .map(" of "::concat)
                        .orElse("");
    }

    private Stream<String> iterationsAround(TaskDefinition task) {
        return Lists.reverse(advance.run().around(task.path())).stream()
                .filter(scope -> scope.getIteration() > 0)
                .map(TaskState::getPath);
    }

    /** The other workflow's success, if that is what it waits for. */
    static Optional<String> awaited(Wait wait) {
        return Optional.of(wait.getDay())
                .filter(day -> wait.hasDay())
                .map(day -> "the success of " + day.getWorkflow()
                        + (day.getInstance().isEmpty() ? "" : " [" + day.getInstance() + "]") + " for "
                        + LocalDate.ofEpochDay(day.getDay()));
    }

    @Override
    public void begin(TaskDefinition task, TaskState.Builder state) {
        task.body().accept(new Body.Visitor() {
            @Override
            public void timer(Body.Timer timer) {
                await(task, state, Wait.newBuilder().setTimerMillis(dueTime(timer, state)));
            }

            @Override
            public void fileWait(Body.FileWait wait) {
                await(task, state, file(wait, advance.scope(state)));
            }

            @Override
            public void eventWait(Body.EventWait wait) {
                awaitOffer(task, state, awaited(task, wait.event()));
            }

            @Override
            public void workflowWait(Body.WorkflowWait wait) {
                awaitDay(task, state, wait);
            }

            @Override
            public void other(Body body) {
                throw new IllegalArgumentException(body.kind() + " does not wait");
            }
        });
    }

    /** A timer has run out, or the delay before a retry. */
    void wake(TaskDefinition task) {
        TaskState.Builder state = advance.edit(task);
        if (state.getWait().hasRetryMillis()) {
            new Recovery(advance).retry(task);
        } else {
            advance.finish(task, state, SUCCEEDED, "");
        }
    }

    /** What the wait asked for has happened: the files are there, or have been deleted, or cannot be. */
    void fileAnswered(TaskDefinition task, List<String> seen, String error) {
        TaskState.Builder state = advance.edit(task);
        String file = state.getWait().getFile();
        if (!error.isEmpty()
                || file.isEmpty()
                || !task.body(Body.FileWait.class).orElseThrow().delete()) {
            advance.finish(task, state, error.isEmpty() ? SUCCEEDED : FAILED, error);
        } else if (seen.size() > Engine.MOST_FILES_TO_DELETE) {
            advance.finish(
                    task,
                    state,
                    FAILED,
                    file + " matches more files than the limit of " + Engine.MOST_FILES_TO_DELETE
                            + " that a wait deletes; delete them with a command");
        } else {
            advance.decisions()
                    .write(state.setWait(
                            state.getWait().toBuilder().setFileToDelete(file).addAllMatches(seen)));
        }
    }

    /** An execute-once task that another use of its worklet has begun ends as that one does. */
    boolean leftToAnotherUse(TaskDefinition task, TaskState.Builder state) {
        Optional<String> offer =
                task.executeOnce() ? nameAcrossUses(advance.workflow(), task).map(ONCE::concat) : Optional.empty();
        if (offer.isEmpty() || state.getOffersList().contains(offer.get())) {
            return false;
        }
        if (advance.run().offering(offer.get()).isEmpty()) {
            state.addOffers(offer.get());
            return false;
        }
        awaitOffer(task, state, offer.get());
        return true;
    }

    /** Whether the task has succeeded because another use of its worklet did. */
    static boolean wasLeftToAnotherUse(WorkflowDefinition workflow, TaskState state) {
        return state.getStatus() == SUCCEEDED
                && state.getOffersCount() == 0
                && workflow.task(state.getPath())
                        .filter(TaskDefinition::executeOnce)
                        .flatMap(task -> nameAcrossUses(workflow, task))
                        .isPresent();
    }

    void offerEnded(TaskState offering) {
        if (offering.getStatus() != SUCCEEDED) {
            return;
        }
        for (String offer : offering.getOffersList()) {
            for (String path : advance.run().waitingFor(offer)) {
                advance.later(() -> {
                    if (advance.run().task(path).hasWait()) {
                        TaskDefinition waiting = advance.task(path);
                        advance.finish(waiting, advance.edit(waiting), SUCCEEDED, "");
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
                advance.run().state().getHeld() ? List.of() : advance.run().stranded();
        boolean suspended = advance.run().hasSuspension();
        for (String path : stranded) {
            TaskDefinition task = advance.task(path);
            TaskState.Builder state = advance.edit(task);
            if (suspended) {
                advance.decisions()
                        .write(state.setStatus(NOTSTARTED).clearWait().clearTimeoutMillis());
                new ScopeTasks(advance).suspendWaiting(task);
            } else if (state.hasWait()) {
                advance.conclude(
                        task,
                        state,
                        FAILED,
                        "it waits for " + state.getWait().getOffer() + ", which nothing that is left can bring about");
            }
        }
        return !stranded.isEmpty();
    }

    private void awaitDay(TaskDefinition task, TaskState.Builder state, Body.WorkflowWait wait) {
        String workflow =
                Dependencies.fullName(advance.run().state().getFolder().getName(), wait.workflow());
        if (new Deployments(advance.decisions()).find(workflow).isEmpty()) {
            throw new ExpressionException("there is no workflow " + workflow + " to wait for; deploy it");
        }
        RunScope scope = advance.scope(state);
        Value date = wait.date() == null
                ? scope.builtIn(BuiltIn.RUN_DATE)
                : wait.date().evaluate(scope);
        scope.millisOf(date);
        AwaitedDay day = AwaitedDay.newBuilder()
                .setWorkflow(workflow)
                .setInstance(wait.instance().render(scope))
                .setDay((int) date.asTime().toLocalDate().toEpochDay())
                .build();
        if (new RunDates(advance.decisions()).hasSucceeded(day)) {
            advance.finish(task, state, SUCCEEDED, "");
        } else {
            await(task, state, Wait.newBuilder().setDay(day));
        }
    }

    private void awaitOffer(TaskDefinition task, TaskState.Builder state, String offer) {
        if (advance.run().offering(offer).stream()
                .anyMatch(path -> advance.run().task(path).getStatus() == SUCCEEDED)) {
            advance.finish(task, state, SUCCEEDED, "");
        } else {
            await(task, state, Wait.newBuilder().setOffer(offer));
        }
    }

    private void await(TaskDefinition task, TaskState.Builder state, Wait.Builder wait) {
        advance.startTimeout(task, state);
        advance.decisions().write(state.setStatus(WAITING).setWait(wait));
    }

    private long dueTime(Body.Timer timer, TaskState.Builder state) {
        long now = advance.decisions().now();
        Expression until = timer.until();
        if (until == null) {
            return now + Objects.requireNonNull(timer.delay()).toMillis();
        }
        RunScope scope = advance.scope(state);
        return Math.max(now, scope.millisOf(until.evaluate(scope)));
    }

    static String path(Body.FileWait wait, Scope scope) {
        String file = wait.file().render(scope);
        // The directory is there already, so the wait would end at once.
        if (file.isBlank() || (file.endsWith("/") && !wait.file().text().endsWith("/"))) {
            throw new ExpressionException(wait.file().text() + " names no file, since a value in it is empty");
        }
        return file;
    }

    private Wait.Builder file(Body.FileWait wait, RunScope scope) {
        String file = path(wait, scope);
        return Wait.newBuilder()
                .setStableMillis(wait.stableFor().toMillis())
                .setFile(
                        file.startsWith("/")
                                ? file
                                : advance.run().state().getFolder().getWorkDir() + "/" + file)
                .setConfined(ConfinedReads.occurIn(scope, wait.file()::render));
    }

    /** The task's path from the nearest reusable worklet, which is the same in every use. */
    private static Optional<String> nameAcrossUses(WorkflowDefinition workflow, TaskDefinition task) {
        for (String path = task.path(); !path.isEmpty(); path = LiveRun.scopeOf(path)) {
            if (workflow.task(path).orElseThrow().body() instanceof Body.Worklet worklet
                    && worklet.reusable() != null) {
                return Optional.of(worklet.reusable() + task.path().substring(path.length()));
            }
        }
        return Optional.empty();
    }
}
