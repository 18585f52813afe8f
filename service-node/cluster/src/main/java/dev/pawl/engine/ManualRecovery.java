package dev.pawl.engine;

import static dev.pawl.v1.Status.ABORTING;
import static dev.pawl.v1.Status.RUNNING;
import static dev.pawl.v1.Status.STOPPING;
import static dev.pawl.v1.Status.SUCCEEDED;

import dev.pawl.api.Refusal;
import dev.pawl.definition.Body;
import dev.pawl.definition.Session;
import dev.pawl.definition.TaskDefinition;
import dev.pawl.definition.WorkflowDefinition;
import dev.pawl.engine.Planner.Step;
import dev.pawl.v1.Reason;
import dev.pawl.v1.RecoverRunRequest;
import dev.pawl.v1.RecoveryPlan;
import dev.pawl.v1.RecoveryPlan.Action;
import dev.pawl.v1.Status;
import dev.pawl.wire.Binding;
import dev.pawl.wire.Caller;
import dev.pawl.wire.RunState;
import dev.pawl.wire.TaskState;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;

/** A person's request to recover a run. Making one checks it and plans it; only {@link #carryOut} writes. */
final class ManualRecovery {
    private final DecisionLog decisions;
    private final LiveRun run;
    private final RecoverRunRequest request;
    private final Deployments.Deployed deployed;
    private final WorkflowDefinition workflow;
    private final RunState.Builder state;
    private final List<Binding> given;
    private final MarkStanding standing;
    private final Map<String, Step> plan;

    ManualRecovery(
            DecisionLog decisions, Caller caller, LiveRun run, RecoverRunRequest request, Optional<NamedFile> file) {
        this(decisions, caller, run, request, file, List.of());
    }

    /** @param arguments those of its call that are others now */
    ManualRecovery(
            DecisionLog decisions,
            Caller caller,
            LiveRun run,
            RecoverRunRequest request,
            Optional<NamedFile> file,
            List<Binding> arguments) {
        this.decisions = decisions;
        this.run = run;
        this.request = request;
        checkStatus();
        Deployments deployments = new Deployments(decisions);
        deployed = deployments
                .find(run.workflowName())
                .orElseGet(() -> new Deployments.Deployed(run.state().getFolder(), decisions.written(run)));
        checkDefinition();
        workflow = deployed.workflow().inRun(run::itemCount);
        if (!run.isOpen()) {
            new Starts(decisions).inTheWay(deployed, run.state().getInstance()).ifPresent(other -> {
                throw refusal("run " + other.id() + " of the same workflow is " + other.status()
                        + "; wait for it, or stop it");
            });
        }
        String osUser = new Rights(caller, deployed.folder())
                .osUserFor(run.state(), request.getParametersCount() > 0 || file.isPresent());
        checkUser(osUser);
        RunInputs inputs = new RunInputs(decisions, deployed, caller);
        state = inputs.forRecovery(run.state(), request.getParametersMap(), file, arguments)
                .setOsUser(osUser);
        if (!run.isOpen()) {
            decisions.memory().checkRoomFor(deployed.workflow(), state);
        }
        given = inputs.variablesIn(request.getParametersMap());
        standing = new MarkStanding(decisions, run);
        Planner.Cause cause = new Planner.Cause(
                true,
                request.getTask().isEmpty()
                        ? LiveRun.ROOT
                        : Links.named(workflow, request.getTask()).path(),
                paths(request.getSkipTasksList()),
                paths(request.getRestartTasksList()),
                standing.failedTasks().collect(Collectors.toSet()));
        plan = Planner.plan(run, decisions.catalog(), RunAdvance.rootOf(workflow), cause);
        cause.skip().forEach(path -> checkChosen(path, Action.SKIP));
        cause.restart().forEach(path -> checkChosen(path, Action.RESET));
        checkSomethingToDo(cause.only());
        plan.values().forEach(this::checkNoRowsTwice);
        plan.values().forEach(this::checkCall);
        if (!request.getForce()) {
            new MarkChecks(
                            decisions,
                            deployed,
                            state,
                            deployed.workflow().hasLoops()
                                    ? new HighWaterMarks(workflow)
                                    : decisions.outlines().marks(workflow))
                    .againstRecovery(run, plan)
                    .ifPresent(why -> {
                        throw refusal(why);
                    });
        }
    }

    RecoveryPlan plan() {
        RecoveryPlan.Builder view = RecoveryPlan.newBuilder();
        plan.forEach((path, step) -> {
            if (!path.equals(LiveRun.ROOT)) {
                boolean keepsSpool = step.action() == Action.RESUME && Planner.keepsSpool(step.task(), run.task(path));
                view.addStepsBuilder()
                        .setKeepsSpool(keepsSpool)
                        .addAllRestartRepeats(
                                keepsSpool ? TaskWork.repeatedByRestart(run, workflow, step.task()) : List.of())
                        .setPath(path)
                        .setStatus(run.task(path).getStatus())
                        .setAction(step.action())
                        .setReason(step.reason()
                                + (readsAgain(step) ? "; its sources are read again" : "")
                                + addsAgain(step).map(what -> "; " + what).orElse("")
                                + staying(step));
            }
        });
        return view.build();
    }

    void carryOut() {
        Duration deadline = deployed.workflow().deadline();
        long due = deadline == null ? 0 : run.root().getStartMillis() + deadline.toMillis();
        decisions.write(state.setFolder(deployed.folder())
                .setDeadlineMillis(due > decisions.now() ? due : 0)
                .clearRecoveries()
                .addAllRecoveries(EngineLimits.append(run.state().getRecoveriesList(), decisions.now()))
                .clearHeld()
                .clearSuspensionMailed()
                .clearExpiryMillis());
        List<String> doubled = plan.values().stream()
                .flatMap(step -> addsAgain(step).stream())
                .limit(1)
                .toList();
        RunAdvance.take(decisions, run, advance -> {
            doubled.forEach(new FollowUpWork(advance)::warn);
            new Recovery(advance).recover(plan, request, given);
        });
    }

    private Optional<String> addsAgain(Step step) {
        return step.task()
                .session()
                .filter(session -> step.action() == Action.RESET
                        && request.getRestartTasksCount() > 0
                        && run.task(step.task().path()).getStatus() == Status.SUCCEEDED
                        && session.addsRows())
                .map(session ->
                        step.task().path() + " had succeeded, and adds its rows again unless they were removed");
    }

    /** The marks that a session has set, and that its restart does not take back. */
    private String staying(Step step) {
        return run.task(step.task().path()).getAssignmentsList().stream()
                .filter(each -> readsAgain(step)
                        && standing.isDone(step.task())
                        && standing.hasAddedBy(each.getName())
                        && new RunValues(given).find(each.getName()).isEmpty())
                .map(each -> "; $$" + each.getName() + " stays at " + each.getText()
                        + ", since rows were added by it (--param gives another value)")
                .collect(Collectors.joining());
    }

    private boolean readsAgain(Step step) {
        return step.action() == Action.RESET
                && step.task().body() instanceof Session session
                && !session.isRealTime()
                && !session.isSql()
                && run.task(step.task().path()).getAttemptsCount() > 0;
    }

    private void checkStatus() {
        if (run.state().getClosed()) {
            throw refusal(run.state().getDiscarded() ? "it was discarded; start a new run" : "it has " + run.status());
        }
        if (run.hasLostTasks()) {
            throw refusal(
                    Views.LOST_TASKS + ". Copy that directory's files from a backup, or give the run up (pawl discard "
                            + run.id() + ")");
        }
        if (run.status() == STOPPING || run.status() == ABORTING) {
            throw refusal("it is " + run.status() + "; wait until it has ended: pawl wait " + run.id());
        }
    }

    private void checkDefinition() {
        if (!deployed.folder().getDigest().equals(run.state().getFolder().getDigest())) {
            Links.difference(decisions.written(run), deployed.workflow()).ifPresent(difference -> {
                throw refusal("in version " + deployed.folder().getVersion() + " of its folder, " + difference
                        + ". Deploy the fix with the run's own tasks and links and recover again, or give the"
                        + " run up (pawl discard "
                        + run.id() + ") and start at the failed task (pawl start " + run.workflowName()
                        + " --from TASK)");
            });
        }
    }

    /** Spools and rejects are kept where only their user's sessions can reach them. */
    private void checkUser(String osUser) {
        if (!osUser.equals(run.state().getOsUser())
                && (StatusGroups.isActive(run.root().getStatus())
                        || workflow.allTasks().stream()
                                .anyMatch(task -> task.kind() == Body.Kind.SESSION
                                        && run.task(task.path()).getAttemptsCount() > 0))) {
            String before = run.state().getFolder().getOsUser();
            throw refusal("its work has begun as another OS user than its folder has now. Deploy the folder with "
                    + (before.isEmpty() ? "--no-os-user" : "--os-user " + before)
                    + " and recover again, or give the run up (pawl discard " + run.id() + ")");
        }
    }

    private Set<String> paths(List<String> named) {
        return named.stream()
                .map(path -> Links.named(workflow, path).path())
                .collect(Collectors.toCollection(TreeSet::new));
    }

    private void checkChosen(String path, Action wanted) {
        TaskState task = run.task(path);
        Step step = Objects.requireNonNull(plan.get(path));
        boolean onlyWaits = task.hasWait()
                || (task.getItemsCount() > 0
                        && task.getItemsList().stream().noneMatch(item -> item.getStatus() == RUNNING));
        if (StatusGroups.isActive(task.getStatus()) && !(wanted == Action.SKIP && onlyWaits)) {
            throw refusal(
                    path + " is " + task.getStatus() + "; end it first: pawl abort " + run.id() + " --task " + path);
        }
        if (wanted == Action.SKIP && task.getStatus() == SUCCEEDED && !InstantTasks.failsAScope(step.task())) {
            throw refusal(path + " has succeeded, so there is nothing to skip");
        }
        if (step.action() != wanted) {
            throw refusal(
                    path + " cannot be " + (wanted == Action.SKIP ? "skipped" : "restarted") + ": " + step.reason());
        }
    }

    private void checkSomethingToDo(String only) {
        boolean underWay = StatusGroups.isActive(run.status()) && !run.state().getHeld();
        boolean mends = plan.values().stream()
                .anyMatch(step -> step.action() == Action.SKIP
                        || step.afresh()
                        || (step.action() != Action.KEEP
                                && LiveRun.isWithin(step.task().path(), only)
                                && StatusGroups.isUnsuccessful(
                                        run.task(step.task().path()).getStatus())));
        if (!mends && !only.isEmpty()) {
            throw refusal(only + " is " + run.task(only).getStatus()
                    + ", and recovery keeps it; --restart-task runs it again");
        }
        if (!mends && underWay) {
            throw refusal("it is " + run.status() + ", and none of its tasks needs recovery");
        }
    }

    private void checkNoRowsTwice(Step step) {
        TaskDefinition task = step.task();
        TaskState before = run.task(task.path());
        if (step.action() != Action.RESET || before.getHalfLoadedCount() == 0) {
            return;
        }
        String targets = String.join(", ", before.getHalfLoadedList());
        String restart = "pawl recover " + run.id() + " --restart-task " + task.path();
        if (!step.afresh()
                && Planner.mappingChanged(decisions.catalog(), run, task)
                && task.strategy() != TaskDefinition.Strategy.RESTART) {
            throw refusal("the mapping of " + task.path() + " has changed since it half loaded " + targets
                    + ". Deploy the earlier mapping and recover again, or load anew with the new one: " + restart
                    + " (with --force, once you have removed the rows that it loaded)");
        }
        List<String> twice = TaskWork.repeatedByRestart(run, workflow, task);
        if (!twice.isEmpty() && !request.getForce()) {
            throw refusal(task.path() + " has half loaded " + String.join(", ", twice) + ", and would start again ("
                    + step.reason() + "), which adds those rows twice. Remove them, or accept that, and add --force");
        }
    }

    private void checkCall(Step step) {
        TaskState call = run.task(step.task().path());
        if (call.getCalledRun() == 0) {
            return;
        }
        Optional<LiveRun> called = CallTasks.calledBy(decisions, call);
        if (step.action() == Action.RESUME && called.isEmpty() && call.getCalledStatus() != SUCCEEDED) {
            throw refusal("run " + call.getCalledRun() + ", which " + call.getPath()
                    + " started, was discarded. Start another (--restart-task " + call.getPath()
                    + "), or go on without it (--skip-task " + call.getPath() + ")");
        }
        if (step.afresh()
                && !request.getForce()
                && called.filter(other -> CallTasks.hasAddedRows(decisions, other))
                        .isPresent()) {
            throw refusal("run " + call.getCalledRun() + ", which " + call.getPath()
                    + " started, has left a load unfinished, and a new run would add those rows again."
                    + " Remove them, or accept that, and add --force");
        }
    }

    private Refusal refusal(String why) {
        return new Refusal(Reason.WRONG_STATE, "run " + run.id() + " cannot be recovered: " + why);
    }
}
