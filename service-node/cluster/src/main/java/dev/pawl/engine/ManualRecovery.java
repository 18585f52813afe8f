package dev.pawl.engine;

import static dev.pawl.v1.Status.ABORTING;
import static dev.pawl.v1.Status.RUNNING;
import static dev.pawl.v1.Status.STOPPING;
import static dev.pawl.v1.Status.SUCCEEDED;

import com.google.common.collect.ImmutableMap;
import com.google.common.collect.Maps;
import com.google.protobuf.util.Timestamps;
import dev.pawl.api.Refusal;
import dev.pawl.definition.Body;
import dev.pawl.definition.TaskDefinition;
import dev.pawl.definition.WorkflowDefinition;
import dev.pawl.engine.Planner.Step;
import dev.pawl.v1.Reason;
import dev.pawl.v1.RecoverRunRequest;
import dev.pawl.v1.RecoveryPlan;
import dev.pawl.v1.RecoveryPlan.Action;
import dev.pawl.v1.RecoveryRecord;
import dev.pawl.wire.Binding;
import dev.pawl.wire.Caller;
import dev.pawl.wire.RunState;
import dev.pawl.wire.TaskState;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;

/** A person's request to recover a run. Making one checks it and plans it; only {@link #carryOut} writes. */
final class ManualRecovery {

    private static final int MOST_RECORDS = 100;
    private static final String ACCEPT = ". Remove them, or accept that, and add --force";
    private final DecisionLog decisions;
    private final LiveRun run;
    private final RecoverRunRequest request;
    private final Deployments.Deployed deployed;
    private final WorkflowDefinition workflow;
    private final RunState.Builder state;
    private final List<Binding> given;

    private final Map<String, Step> plan;
    private final RunInputs inputs;
    private final String user;
    private final RecoveryPreview preview;

    /** What only force lets through. */
    private final List<String> risks = new ArrayList<>();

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
        this.user = caller.getUser();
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
        inputs = new RunInputs(decisions, deployed, caller);
        state = inputs.kept(run.state(), request.getParametersMap(), file, arguments)
                .setOsUser(osUser);
        inputs.checkComplete(state);
        if (!run.isOpen()) {
            decisions.memory().checkRoomFor(deployed.workflow(), state);
        }
        given = inputs.variablesIn(request.getParametersMap());
        MarkStanding standing = new MarkStanding(decisions, run);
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
        new MarkChecks(
                        decisions,
                        deployed,
                        state,
                        deployed.workflow().hasLoops()
                                ? new HighWaterMarks(workflow)
                                : decisions.outlines().marks(workflow))
                .againstRecovery(run, plan)
                .ifPresent(why -> risk(why, ""));
        preview = new RecoveryPreview(
                run,
                workflow,
                deployed.folder().getVersion(),
                plan,
                request.getRestartTasksCount() > 0,
                given,
                standing,
                new ChangedValues(decisions, run, deployed, state.build()));
        if (!request.getPlan().isEmpty() && !request.getPlan().equals(plan().getDigest())) {
            throw refusal("its plan has changed after it was shown; look at it again");
        }
    }

    RecoveryPlan plan() {
        return preview.view(inputs.shown(state), risks);
    }

    private RecoveryRecord.Builder record() {
        return RecoveryRecord.newBuilder()
                .setTime(Timestamps.fromMillis(decisions.now()))
                .setBy(user)
                .setEarlierVersion(run.state().getFolder().getVersion())
                .addAllSkipTasks(paths(request.getSkipTasksList()))
                .addAllRestartTasks(paths(request.getRestartTasksList()))
                .addAllValues(preview.changed().all())
                .setForce(request.getForce());
    }

    private void risk(String what, String advice) {
        if (!request.getForce()) {
            throw refusal(what + advice);
        }
        risks.add(what);
    }

    void carryOut() {
        List<String> doubled = preview.doubling().limit(1).toList();
        Map<String, List<RecoveryRecord.Value>> outdated =
                ImmutableMap.copyOf(Maps.transformValues(plan, preview.changed()::outdatedAfter));
        state.clearRecoveryRecords()
                .addAllRecoveryRecords(
                        EngineLimits.append(run.state().getRecoveryRecordsList(), record().build(), MOST_RECORDS));
        Duration deadline = deployed.workflow().deadline();
        long due = deadline == null ? 0 : run.root().getStartMillis() + deadline.toMillis();
        decisions.write(state.setFolder(deployed.folder())
                .setDeadlineMillis(due > decisions.now() ? due : 0)
                .clearRecoveries()
                .addAllRecoveries(EngineLimits.append(run.state().getRecoveriesList(), decisions.now()))
                .clearHeld()
                .clearSuspensionMailed()
                .clearExpiryMillis());

        RunAdvance.take(decisions, run, advance -> {
            doubled.forEach(new FollowUpWork(advance)::warn);
            outdated.forEach((path, values) -> {
                if (!values.equals(run.task(path).getOutdatedList())) {
                    decisions.write(run.task(path).toBuilder().clearOutdated().addAllOutdated(values));
                }
            });
            new Recovery(advance).recover(plan, request, given);
        });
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

    /** Why the task's status does not let it be skipped, or restarted. */
    static Optional<String> obstacle(TaskDefinition task, TaskState state, Action wanted) {
        boolean onlyWaits = state.hasWait()
                || (state.getItemsCount() > 0
                        && state.getItemsList().stream().noneMatch(item -> item.getStatus() == RUNNING));
        if (StatusGroups.isActive(state.getStatus()) && !(wanted == Action.SKIP && onlyWaits)) {
            return Optional.of(task.path() + " is " + state.getStatus() + "; end it first: pawl abort "
                    + state.getRunId() + " --task " + task.path());
        }
        return wanted == Action.SKIP && state.getStatus() == SUCCEEDED && !InstantTasks.failsAScope(task)
                ? Optional.of(task.path() + " has succeeded, so there is nothing to skip")
                : Optional.empty();
    }

    private void checkChosen(String path, Action wanted) {
        Step step = Objects.requireNonNull(plan.get(path));
        obstacle(step.task(), run.task(path), wanted).ifPresent(why -> {
            throw refusal(why);
        });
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
        if (!twice.isEmpty()) {
            risk(
                    task.path() + " has half loaded " + String.join(", ", twice) + ", and would start again ("
                            + step.reason() + "), which adds those rows twice",
                    ACCEPT);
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
                && called.filter(other -> CallTasks.hasAddedRows(decisions, other))
                        .isPresent()) {
            risk(
                    "run " + call.getCalledRun() + ", which " + call.getPath()
                            + " started, has left a load unfinished, and a new run would add those rows again",
                    ACCEPT);
        }
    }

    private Refusal refusal(String why) {
        return new Refusal(Reason.WRONG_STATE, "run " + run.id() + " cannot be recovered: " + why);
    }
}
