package dev.pawl.engine;

import static dev.pawl.v1.Status.DISABLED;
import static dev.pawl.v1.Status.FAILED;
import static dev.pawl.v1.Status.NOTSTARTED;
import static dev.pawl.v1.Status.RUNNING;
import static dev.pawl.v1.Status.STATUS_UNSPECIFIED;
import static dev.pawl.v1.Status.SUCCEEDED;
import static dev.pawl.v1.Status.SUSPENDING;
import static dev.pawl.v1.Status.TERMINATED;

import dev.pawl.definition.Body;
import dev.pawl.definition.Session;
import dev.pawl.definition.TaskDefinition;
import dev.pawl.definition.TaskList;
import dev.pawl.v1.RecoveryPlan.Action;
import dev.pawl.v1.Status;
import dev.pawl.wire.Item;
import dev.pawl.wire.TaskState;
import dev.pawl.wire.TaskStateOrBuilder;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Says what a recovery does with each task of a run: keep, reset, resume, fail or skip. It changes nothing. */
final class Planner {
    private static final String UNSPOOLED = "nothing was spooled, so its sources are read again";

    /**
     * Why a run is recovered.
     *
     * @param byPerson false for a retry, which knows no recovery units and no caught errors
     * @param only the one task to recover; the root for all
     * @param owed failed tasks that are run again although their scopes have succeeded
     */
    record Cause(boolean byPerson, String only, Set<String> skip, Set<String> restart, Set<String> owed) {
        static final Cause RETRY = new Cause(false, LiveRun.ROOT, Set.of(), Set.of(), Set.of());
    }

    /**
     * What to do with one task.
     *
     * @param afresh it forgets its variables and its start time, as if it had never begun
     * @param anew it comes after a try that has {@code reevaluate}, so its links and its variables are decided again
     */
    record Step(TaskDefinition task, Action action, String reason, boolean afresh, boolean anew) {}

    /** What a scope passes down to its tasks. */
    private record Context(@Nullable String redoBecause, boolean anew, boolean undoAssignments, boolean afterRestart) {}

    private final LiveRun run;
    private final Catalog catalog;
    private final Cause cause;
    private final Map<String, Step> steps = new LinkedHashMap<>();

    private Planner(LiveRun run, Catalog catalog, Cause cause) {
        this.run = run;
        this.catalog = catalog;
        this.cause = cause;
    }

    /** Steps by path, for the task and everything in it; a scope comes before its tasks. */
    static Map<String, Step> plan(LiveRun run, Catalog catalog, TaskDefinition task, Cause cause) {
        Planner planner = new Planner(run, catalog, cause);
        planner.plan(task, new Context(null, false, false, false), !cause.byPerson());
        return planner.steps;
    }

    /** What its strategy does with an interrupted task. A list of commands restarts at the one that did not finish. */
    static Action byStrategy(TaskDefinition task, TaskStateOrBuilder state) {
        if (isTidyingUp(state)) {
            return Action.RESUME;
        }
        return switch (task.strategy()) {
            case RESUME -> Action.RESUME;
            case RESTART -> task.kind() == Body.Kind.COMMAND ? Action.RESUME : Action.RESET;
            case FAIL -> Action.FAIL;
        };
    }

    static boolean isTidyingUp(TaskStateOrBuilder state) {
        return state.getItemsList().stream()
                .filter(item -> item.getStatus() != SUCCEEDED)
                .limit(1)
                .anyMatch(Item::getEpilogue);
    }

    /** Whether a session that is resumed loads rows which it has spooled, and does not read them again. */
    static boolean keepsSpool(TaskDefinition task, TaskState state) {
        // An attempt that was lost with its node has said so only by its total.
        return task.body() instanceof Session session
                && !session.isRealTime()
                && task.strategy() == TaskDefinition.Strategy.RESUME
                && !isTidyingUp(state)
                && state.getItemsList().stream()
                        .anyMatch(item -> item.getSealed() || item.getProgress().getRowsTotal() > 0);
    }

    /** Whether a session would now give other rows than the definition that it began under. */
    static boolean mappingChanged(Catalog catalog, LiveRun run, TaskDefinition task) {
        String digest = run.task(task.path()).getFolderDigest();
        return !digest.isEmpty()
                && task.body() instanceof Session session
                && catalog.folder(digest)
                        .workflow(run.state().getWorkflow())
                        .flatMap(workflow -> workflow.task(task.path()))
                        .filter(before -> before.body() instanceof Session earlier && earlier.hasSameMapping(session))
                        .isEmpty();
    }

    /** @param retried the task waits for the retry that this plan is for */
    private void plan(TaskDefinition task, Context context, boolean retried) {
        Step step = retried ? retry(task) : step(task, context);
        steps.put(task.path(), step);
        TaskState state = run.task(task.path());
        List<TaskList> lists = task.body().children();
        boolean running = step.action() == Action.KEEP && isEnterable(state);
        for (int at = 0; at < lists.size(); at++) {
            TaskList list = lists.get(at);
            boolean entered = step.action() == Action.RESET
                    || step.action() == Action.RESUME
                    || (running && at == (state.getCatching() ? 1 : 0));
            if (entered) {
                plan(
                        list,
                        new Context(
                                step.afresh() ? step.reason() : null,
                                context.anew(),
                                at > 0 && !running,
                                context.afterRestart()));
            } else {
                list.all().forEach(this::keepWhole);
            }
        }
    }

    private void plan(TaskList list, Context context) {
        Set<String> anew =
                Links.after(list, list.all().stream().filter(this::reevaluates).toList());
        Set<String> afterRestart = Links.after(
                list,
                list.all().stream()
                        .filter(task -> cause.restart().stream().anyMatch(path -> LiveRun.isWithin(path, task.path())))
                        .toList());
        for (TaskDefinition task : list.all()) {
            plan(
                    task,
                    new Context(
                            context.redoBecause(),
                            context.anew() || anew.contains(task.name()),
                            context.undoAssignments(),
                            context.afterRestart() || afterRestart.contains(task.name())),
                    false);
        }
    }

    private void keepWhole(TaskDefinition task) {
        steps.put(task.path(), new Step(task, Action.KEEP, "its worklet is not run again", false, false));
        task.body().children().forEach(list -> list.all().forEach(this::keepWhole));
    }

    /** A scope in which recovery may start tasks although it is itself still under way. */
    static boolean isEnterable(TaskState state) {
        return (state.getStatus() == RUNNING || state.getStatus() == SUSPENDING)
                && (state.getEnding() == STATUS_UNSPECIFIED || state.getEnding() == TERMINATED);
    }

    private Step retry(TaskDefinition task) {
        Action action = byStrategy(task, run.task(task.path()));
        boolean resumes = action != Action.RESET || !task.body().children().isEmpty();
        return new Step(task, resumes ? Action.RESUME : Action.RESET, "a retry", false, false);
    }

    private Step step(TaskDefinition task, Context context) {
        TaskState state = run.task(task.path());
        Status status = state.getStatus();
        boolean anew = context.anew() || reevaluates(task);
        BiFunction<Action, String, Step> step = (action, reason) -> new Step(task, action, reason, false, anew);
        if (cause.skip().contains(task.path())) {
            return step.apply(Action.SKIP, "as asked");
        }
        if (StatusGroups.isActive(status) || state.getLeftOut()) {
            return step.apply(Action.KEEP, state.getLeftOut() ? "the run started after it" : "it is under way");
        }
        if (status == SUCCEEDED && task.executeOnce()) {
            return step.apply(Action.KEEP, "it is execute-once, and succeeded");
        }
        String redo = cause.restart().contains(task.path()) ? "restarted as asked" : context.redoBecause();
        if (redo != null) {
            return new Step(task, Action.RESET, redo, true, anew);
        }
        if (!isConcerned(task.path())) {
            return step.apply(Action.KEEP, "only " + cause.only() + " is recovered");
        }
        if (status == SUCCEEDED || status == DISABLED) {
            return afterSuccess(task, context, step);
        }
        if (!task.body().children().isEmpty()) {
            return cause.byPerson()
                            && status != NOTSTARTED
                            && task.body() instanceof Body.Worklet worklet
                            && worklet.recoveryUnit()
                    ? new Step(
                            task, Action.RESET, "the recovery unit " + task.path() + " is run again whole", true, anew)
                    : step.apply(
                            Action.RESUME,
                            state.hasItemCount()
                                    ? "it goes on with the items that it has recorded; only a restart finds them anew"
                                    : "it goes on with the tasks that are left");
        }
        if (state.getCalledRun() != 0) {
            return step.apply(
                    Action.RESUME,
                    "its run " + state.getCalledRun()
                            + (state.getCalledStatus() == SUCCEEDED ? " has succeeded meanwhile" : " is recovered"));
        }
        return context.afterRestart() && keepsSpool(task, state)
                ? new Step(task, Action.RESET, "a task before it is restarted, which outdates its spool", true, anew)
                : unfinished(task, state, step);
    }

    private Step afterSuccess(TaskDefinition task, Context context, BiFunction<Action, String, Step> step) {
        if (!task.body().children().isEmpty() && cause.byPerson() && holdsUnfinishedWork(task)) {
            return step.apply(Action.RESUME, "a task in it is run again");
        }
        if (hasFailedAScope(task) || (context.anew() && task.kind() == Body.Kind.DECISION)) {
            return step.apply(Action.RESET, "it is decided again");
        }
        if (context.undoAssignments() && task.kind() == Body.Kind.ASSIGN) {
            return step.apply(Action.RESET, "its assignments are undone, unless the error comes again");
        }
        return step.apply(
                Action.KEEP, run.task(task.path()).getStatus() == DISABLED ? "it is disabled" : "it succeeded");
    }

    private Step unfinished(TaskDefinition task, TaskState state, BiFunction<Action, String, Step> step) {
        if (state.getItemsList().stream().allMatch(item -> item.getToken() == 0)) {
            return step.apply(Action.RESET, state.getStatus() == NOTSTARTED ? "it has not started" : "it starts again");
        }
        Action action = byStrategy(task, state);
        if (action == Action.FAIL) {
            return step.apply(
                    state.getStatus() == FAILED && state.getDecided() ? Action.KEEP : Action.FAIL,
                    "its strategy is fail");
        }
        if (action == Action.RESET) {
            return step.apply(Action.RESET, "its strategy is restart");
        }
        if (!isTidyingUp(state) && mappingChanged(catalog, run, task)) {
            return step.apply(Action.RESET, "its mapping has changed");
        }
        if (task.kind() == Body.Kind.SESSION) {
            return step.apply(Action.RESUME, howItResumes(task, state));
        }
        long done = state.getItemsList().stream()
                .filter(item -> item.getStatus() == SUCCEEDED)
                .count();
        return done == 0
                ? step.apply(Action.RESET, "it starts again")
                : step.apply(Action.RESUME, "it goes on with command " + (done + 1));
    }

    /** Whether a session goes on with nothing spooled, and so reads its sources again. */
    static boolean resumesUnspooled(Step step) {
        return step.action() == Action.RESUME && step.reason().equals(UNSPOOLED);
    }

    private static String howItResumes(TaskDefinition task, TaskState state) {
        if (isTidyingUp(state)) {
            return "its rows are loaded, and it only tidies up";
        }
        if (keepsSpool(task, state)) {
            return "it goes on from its last checkpoint with its spooled rows; their sources are not read again";
        }
        return task.session().orElseThrow().isRealTime()
                        || state.getItemsList().stream().anyMatch(Item::getUnreported)
                ? "it goes on from its last checkpoint"
                : UNSPOOLED;
    }

    private boolean isConcerned(String path) {
        return LiveRun.isWithin(path, cause.only()) || LiveRun.isWithin(cause.only(), path) || leadsToChosenTask(path);
    }

    private boolean leadsToChosenTask(String path) {
        return Stream.concat(cause.restart().stream(), cause.skip().stream())
                .anyMatch(chosen -> LiveRun.isWithin(chosen, path));
    }

    /**
     * A scope that succeeded all the same holds a caught error, a failure, a half load, or a chosen task.
     */
    private boolean holdsUnfinishedWork(TaskDefinition scope) {
        return leadsToChosenTask(scope.path())
                || (!cause.only().isEmpty() && LiveRun.isWithin(cause.only(), scope.path()))
                || anyWithin(
                        scope,
                        task -> run.task(task.path()).getCatching()
                                || hasFailedAScope(task)
                                || cause.owed().contains(task.path())
                                || run.task(task.path()).getHalfLoadedCount() > 0);
    }

    /** One that was skipped has an error that says so. */
    private boolean hasFailedAScope(TaskDefinition task) {
        TaskState state = run.task(task.path());
        return InstantTasks.failsAScope(task)
                && state.getStatus() == SUCCEEDED
                && state.getError().isEmpty();
    }

    private boolean reevaluates(TaskDefinition task) {
        return cause.byPerson()
                && anyWithin(
                        task,
                        each -> each.body() instanceof Body.Try attempt
                                && attempt.reevaluate()
                                && run.task(each.path()).getCatching()
                                && !StatusGroups.isActive(run.task(each.path()).getStatus()));
    }

    private static boolean anyWithin(TaskDefinition task, Predicate<TaskDefinition> test) {
        return test.test(task)
                || task.body().children().stream()
                        .flatMap(list -> list.all().stream())
                        .anyMatch(each -> anyWithin(each, test));
    }
}
