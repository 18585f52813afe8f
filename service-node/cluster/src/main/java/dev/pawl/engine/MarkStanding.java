package dev.pawl.engine;

import static dev.pawl.v1.Status.DISABLED;
import static dev.pawl.v1.Status.FAILED;
import static dev.pawl.v1.Status.SUCCEEDED;

import dev.pawl.api.NextSteps;
import dev.pawl.definition.Body;
import dev.pawl.definition.Link;
import dev.pawl.definition.Target;
import dev.pawl.definition.TaskDefinition;
import dev.pawl.definition.WorkflowDefinition;
import dev.pawl.engine.HighWaterMarks.Mark;
import dev.pawl.wire.Binding;
import dev.pawl.wire.ShelvedRun;
import dev.pawl.wire.TaskState;
import java.time.ZoneId;
import java.util.BitSet;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * How one run stands to its instance's saved variables, at this moment. Nothing of it is stored: a person who sets a
 * variable has settled the matter, and a run that an earlier release stored is judged as any other.
 */
final class MarkStanding {
    /**
     * A saved value that does not say what the targets hold.
     *
     * @param ahead it is past rows that the task has yet to load; otherwise it is before rows that the task has added
     */
    record Apart(Mark mark, boolean ahead, TaskDefinition task) {}

    private final LiveRun run;
    private final WorkflowDefinition workflow;
    private final HighWaterMarks marks;
    private final RunValues saved;
    private final RunValues atStart;
    private final RunValues savedSince;
    private final RunValues current;
    private @Nullable Set<String> passedBy;

    MarkStanding(DecisionLog decisions, LiveRun run) {
        this.run = run;
        workflow = decisions.workflow(run);
        marks = decisions.outlines().marks(decisions.written(run), run);
        saved = new RunValues(decisions.state().savedVariables(State.Instance.of(run)));
        atStart = new RunValues(run.state().getSavedAtStartList());
        savedSince = new RunValues(run.state().getSavedSinceList());
        current = new RunValues(run.state().getVariablesList());
    }

    LiveRun run() {
        return run;
    }

    Optional<Mark> mark(String name) {
        return marks.find(name);
    }

    /** The marks that the run, which is not under way, has left apart from their loads. */
    List<Apart> apart() {
        return run.state().getClosed()
                        || run.state().hasReset()
                        || run.state().getLeavesMarks()
                        || StatusGroups.isActive(run.root().getStatus())
                ? List.of()
                : marks.all().stream().flatMap(mark -> apart(mark).stream()).toList();
    }

    /** What the next run would start with. */
    Optional<Binding> saved(String name) {
        return saved.find(name).or(() -> atStart.find(name));
    }

    /** Whether nobody else has changed the saved value since the run read or wrote it. */
    boolean isInStep(String name) {
        return known(name).isEmpty() || RunValues.same(known(name), saved(name));
    }

    /** Whether the run's value is another than it last read or wrote. */
    boolean isUnsaved(String name) {
        return !RunValues.same(known(name), current.find(name));
    }

    /** The values that the start or a recovery gave it. */
    List<Binding> given(String name) {
        return run.state().getGivenList().stream()
                .filter(each -> each.getName().equalsIgnoreCase(name))
                .toList();
    }

    /** Whether the run, from a value that it was given, has added all rows from the saved value up to its own. */
    boolean hasLoadedBeyondSaved(String name) {
        return startsWithinSaved(name) && isBeyondSaved(name) && hasAddedBy(name);
    }

    boolean hasAddedBy(String name) {
        return mark(name).flatMap(this::adder).isPresent();
    }

    boolean hasAddedByAny() {
        return marks.all().stream().anyMatch(mark -> adder(mark).isPresent());
    }

    boolean isBeyondSaved(String name) {
        return current.find(name).filter(value -> exceedsSaved(name, value)).isPresent();
    }

    /** Whether it has saved its last value, so that other runs go on from there and share no rows with it. */
    boolean hasClaimed(Mark mark) {
        return mark.stagers().isEmpty()
                && hasMoved(mark.name())
                && first(mark.setters(), this::isOwed).isEmpty();
    }

    /** A task that has not dealt with the rows that the run's value is past. */
    Optional<TaskDefinition> owedNeeder(Mark mark) {
        return mark.counter()
                ? Optional.empty()
                : first(mark.needers(), task -> isOwed(task) && !isLeftOut(task) && !isTolerated(task));
    }

    /** A session that has added rows by the mark. */
    private Optional<TaskDefinition> adder(Mark mark) {
        if (run.shelved().filter(ShelvedRun::getMarksUntouched).isPresent()) {
            return Optional.empty();
        }
        return first(mark.adders(), task -> run.hasLostTasks() || hasAdded(task));
    }

    Optional<TaskDefinition> first(BitSet tasks, Predicate<TaskDefinition> test) {
        return marks.tasks(tasks).filter(test).findFirst();
    }

    /** The failed tasks that keep a mark apart although their scopes may have succeeded. */
    Stream<String> failedTasks() {
        return apart().isEmpty()
                ? Stream.empty()
                : marks.tasks().stream()
                        .map(TaskDefinition::path)
                        .filter(path -> run.task(path).getStatus() == FAILED);
    }

    /** It has succeeded, and was not skipped. */
    boolean isDone(TaskDefinition task) {
        TaskState state = run.task(task.path());
        return state.getStatus() == SUCCEEDED && state.getError().isEmpty();
    }

    /** It is not done, and is on no branch that the run has passed by. */
    boolean isOwed(TaskDefinition task) {
        return !isDone(task) && !passedBy().contains(task.path());
    }

    boolean isLeftOut(TaskDefinition task) {
        for (String path = task.path(); !path.isEmpty(); path = LiveRun.scopeOf(path)) {
            if (run.task(path).getLeftOut()) {
                return true;
            }
        }
        return false;
    }

    /** The harm, as a sentence that starts with the run. */
    String harm(Apart apart) {
        String name = "$$" + apart.mark().name();
        return "run " + run.id()
                + (apart.ahead()
                        ? " has saved " + name + " before its task "
                                + apart.task().path() + " was done, so a new run would skip rows"
                        : " has added rows by " + name + " (task "
                                + apart.task().path() + ") without saving it, so a new run would add them again");
    }

    /** How a person makes the saved value agree with the targets. */
    String byHand(Apart apart) {
        String name = apart.mark().name();
        Optional<Binding> value = (apart.ahead() ? atStart : current)
                .find(name)
                .filter(each -> !RunValues.same(Optional.of(each), saved(name)));
        return (apart.ahead() ? "put the mark back" : "keep its rows and move the mark") + " (" + setting(name, value)
                + ")";
    }

    String setting(String name, Optional<Binding> value) {
        String instance = run.state().getInstance();
        return "pawl variables " + run.workflowName()
                + (instance.isEmpty() ? "" : " --instance " + NextSteps.quoted(instance)) + " "
                + NextSteps.quoted(name + "=" + value.map(Binding::getText).orElse("VALUE"));
    }

    /** The harm, and the ways out of it. */
    String explain(Apart apart) {
        boolean recoverable =
                run.status() != SUCCEEDED || failedTasks().findAny().isPresent();
        String finish = "Finish it (pawl recover " + run.id()
                + (run.status() == SUCCEEDED ? "" : ", or start with --recover") + "), or ";
        return harm(apart) + ". " + (recoverable ? finish : "Either ") + byHand(apart) + ", or "
                + (apart.ahead() ? "give those rows up" : "remove its rows and give it up") + " (pawl discard "
                + run.id() + ", or start with --fresh)";
    }

    static boolean hasCommitted(TaskState state) {
        return state.getStatus() == SUCCEEDED
                && state.getError().isEmpty()
                && SessionCounts.of(state).getRowsCommitted() > 0;
    }

    private Optional<Apart> apart(Mark mark) {
        String name = mark.name();
        if (!isInStep(name) || !startsWithinSaved(name)) {
            return Optional.empty();
        }
        Optional<TaskDefinition> owed = hasMoved(name) ? owedNeeder(mark) : Optional.empty();
        if (owed.isPresent()) {
            return Optional.of(new Apart(mark, true, owed.get()));
        }
        boolean unsaved = given(name).isEmpty() ? isUnsaved(name) : isBeyondSaved(name);
        return adder(mark)
                .filter(task -> unsaved || (!hasMoved(name) && isToBeSet(mark)))
                .map(task -> new Apart(mark, false, task));
    }

    /** A run that only takes over what an earlier one has staged, and saved the mark for, has nothing to set. */
    private boolean isToBeSet(Mark mark) {
        return first(mark.setters(), this::isOwed).isPresent()
                && !(mark.variable().savedWithTask()
                        && first(mark.users(), task -> !isLeftOut(task)).isEmpty());
    }

    /** Release 0.1.0 did not record what a run saved with a task. */
    private Optional<Binding> known(String name) {
        return savedSince
                .find(name)
                .or(() -> saved.find(name)
                        .filter(value -> given(name).isEmpty()
                                && workflow.variable(name)
                                        .filter(each -> each.savedWithTask())
                                        .isPresent()
                                && RunValues.same(Optional.of(value), current.find(name))))
                .or(() -> atStart.find(name));
    }

    private boolean hasMoved(String name) {
        return !RunValues.same(known(name), atStart.find(name));
    }

    private boolean startsWithinSaved(String name) {
        return given(name).stream().noneMatch(value -> exceedsSaved(name, value));
    }

    private boolean exceedsSaved(String name, Binding value) {
        return saved(name)
                .filter(held ->
                        RunValues.exceeds(value, held, ZoneId.of(run.state().getZone())))
                .isPresent();
    }

    private boolean hasAdded(TaskDefinition task) {
        TaskState state = run.task(task.path());
        return state.getAddedRows()
                || hasCommitted(state)
                || (isDone(task)
                        && task.session().orElseThrow().targets().stream()
                                .flatMap(Target::statements)
                                .findAny()
                                .isPresent())
                || (state.getHalfLoadedCount() > 0
                        && !TaskWork.repeatedByRestart(run, workflow, task).isEmpty());
    }

    /** A command whose failure the workflow accepts. */
    private boolean isTolerated(TaskDefinition task) {
        return (task.kind() == Body.Kind.COMMAND || task.kind() == Body.Kind.CALL)
                && (run.status() == SUCCEEDED
                        || (!task.failParent() && run.task(task.path()).getStatus() == FAILED));
    }

    /** The tasks that the run does not come by unless something else fails. */
    private Set<String> passedBy() {
        if (passedBy == null) {
            Set<String> found = new HashSet<>();
            for (TaskDefinition task : marks.tasks()) {
                if (run.task(task.path()).getStartMillis() == 0 && isPassedBy(task, found)) {
                    found.add(task.path());
                }
            }
            passedBy = found;
        }
        return passedBy;
    }

    private boolean isPassedBy(TaskDefinition task, Set<String> found) {
        TaskState around = run.task(task.parentPath());
        Optional<TaskDefinition> scope = workflow.task(task.parentPath());
        if (scope.isPresent()
                && (found.contains(task.parentPath())
                        || WaitingTasks.wasLeftToAnotherUse(workflow, around)
                        || (!around.getCatching() && ScopeTasks.isCatch(scope.get(), task)))) {
            return true;
        }
        Predicate<Link> dead = link -> {
            TaskState from = run.task(RunAdvance.pathIn(task.parentPath(), link.from()));
            boolean settled = from.getDecided() && (from.getStatus() == SUCCEEDED || from.getStatus() == DISABLED);
            return !from.getTakenList().contains(task.path())
                    && (settled || link.status() == Link.Outcome.FAILED || found.contains(from.getPath()));
        };
        return !task.after().isEmpty()
                && !run.task(task.path()).getEntry()
                && (task.join() == TaskDefinition.Join.ALL
                        ? task.after().stream().anyMatch(dead)
                        : task.after().stream().allMatch(dead));
    }
}
