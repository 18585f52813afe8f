package dev.pawl.engine;

import com.google.common.collect.ImmutableMap;
import dev.pawl.definition.Session;
import dev.pawl.definition.WorkflowDefinition;
import dev.pawl.engine.Planner.Step;
import dev.pawl.v1.PlannedValue;
import dev.pawl.v1.RecoveryPlan;
import dev.pawl.v1.RecoveryPlan.Action;
import dev.pawl.v1.Status;
import dev.pawl.wire.Binding;
import dev.pawl.wire.TaskState;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * A recovery's plan as a person is shown it.
 *
 * @param folderVersion the one that the run goes on with
 * @param restarts the person has asked for a task's restart
 * @param given the variables that they have given values
 */
record RecoveryPreview(
        LiveRun run,
        WorkflowDefinition workflow,
        int folderVersion,
        Map<String, Step> plan,
        boolean restarts,
        List<Binding> given,
        MarkStanding standing,
        ChangedValues changed) {
    static final int MOST_WARNINGS = 20;
    private static final Map<Action, String> COUNTED = ImmutableMap.of(
            Action.RESUME,
            "to resume",
            Action.RESET,
            "to run from their start",
            Action.SKIP,
            "to skip",
            Action.FAIL,
            "to count as failed",
            Action.KEEP,
            "kept",
            Action.PASS,
            "not run");

    /** @param risks what only force lets through */
    RecoveryPlan view(List<PlannedValue> values, List<String> risks) {
        Outlook outlook = new Outlook(run, plan);
        RecoveryPlan.Builder view = RecoveryPlan.newBuilder()
                .addAllValues(values)
                .addAllRisks(risks)
                .addAllWarnings(warnings(step -> step.action() != Action.KEEP));
        plan.values().stream()
                .filter(step -> !step.task().path().equals(LiveRun.ROOT))
                .forEach(step -> view.addSteps(outlook.applyTo(view(step))));
        // Tasks that are under way, and those after them, change while a person reads.
        RecoveryPlan.Builder lasting = view.clone()
                .clearSteps()
                .setSummary(version())
                .addAllSteps(view.getStepsList().stream()
                        .filter(step -> step.getAction() != Action.KEEP
                                && step.getStatus() != Status.NOTSTARTED
                                && !StatusGroups.isActive(step.getStatus()))
                        .toList());
        view.addAllWarnings(warnings(step -> step.action() == Action.KEEP));
        return view.setDigest(RequestIds.whole(lasting.build()).getDigest())
                .setSummary(summary(view.getStepsList()))
                .build();
    }

    private RecoveryPlan.Step.Builder view(Step step) {
        TaskState task = run.task(step.task().path());
        boolean keepsSpool = step.action() == Action.RESUME && Planner.keepsSpool(step.task(), task);
        return RecoveryPlan.Step.newBuilder()
                .setKeepsSpool(keepsSpool)
                .addAllRestartRepeats(
                        keepsSpool ? TaskWork.repeatedByRestart(run, workflow, step.task()) : addedAgain(step))
                .setOutdated(step.action() == Action.RESUME
                        && !changed.outdatedAfter(step).isEmpty())
                .setPath(task.getPath())
                .setStatus(task.getStatus())
                .setAction(step.action())
                .setReason(step.reason()
                        + (readsAgain(step) ? "; its sources are read again" : "")
                        + addsAgain(step).map(what -> "; " + what).orElse("")
                        + staying(step));
    }

    private String summary(List<RecoveryPlan.Step> steps) {
        String tasks = COUNTED.entrySet().stream()
                .flatMap(each -> Stream.of(steps.stream()
                                .filter(step -> step.getAction() == each.getKey())
                                .count())
                        .filter(count -> count > 0)
                        .map(count -> count + " " + each.getValue()))
                .collect(Collectors.joining(", ", "Tasks: ", ". "));
        long spooled = steps.stream().filter(RecoveryPlan.Step::getKeepsSpool).count();
        long again = plan.values().stream()
                .filter(step -> readsAgain(step) || Planner.resumesUnspooled(step))
                .count();
        long calls = plan.values().stream()
                .filter(step -> step.action() == Action.RESUME
                        && run.task(step.task().path()).getCalledRun() != 0)
                .count();
        return tasks
                + (calls == 0 ? "" : "Called runs that go on, each by a plan of its own: " + calls + ". ")
                + (spooled == 0
                        ? ""
                        : "Sessions that load their spooled rows, and do not read their sources again: " + spooled
                                + ". ")
                + (again == 0 ? "" : "Sessions that read their sources again: " + again + ". ")
                + version();
    }

    private String version() {
        int before = run.state().getFolder().getVersion();
        int now = folderVersion;
        return "It goes on with version " + now + " of its folder, "
                + (now == before ? "as before." : "which is new: so far it had version " + before + ".");
    }

    Stream<String> doubling() {
        return plan.values().stream().flatMap(step -> addsAgain(step).stream());
    }

    private List<String> warnings(Predicate<Step> about) {
        return plan.values().stream()
                .filter(about)
                .flatMap(step -> Stream.concat(changed.warningFor(step).stream(), addsAgain(step).stream()))
                .limit(MOST_WARNINGS)
                .toList();
    }

    private List<String> addedAgain(Step step) {
        return addsAgain(step).flatMap(any -> step.task().session()).stream()
                .flatMap(session -> session.targets().stream())
                .filter(target -> target.accumulates() || !target.takesRows())
                .map(target -> target.name().text())
                .toList();
    }

    private Optional<String> addsAgain(Step step) {
        return step.task()
                .session()
                .filter(session -> step.action() == Action.RESET
                        && restarts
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
}
