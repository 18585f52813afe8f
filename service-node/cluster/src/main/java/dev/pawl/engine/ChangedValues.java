package dev.pawl.engine;

import com.google.common.base.Ascii;
import com.google.common.collect.Sets;
import dev.pawl.access.SecretValues;
import dev.pawl.api.UsersText;
import dev.pawl.definition.Body;
import dev.pawl.definition.Folder;
import dev.pawl.definition.TaskDefinition;
import dev.pawl.definition.VariableUses;
import dev.pawl.definition.WorkflowDefinition;
import dev.pawl.engine.Planner.Step;
import dev.pawl.v1.RecoveryPlan.Action;
import dev.pawl.v1.RecoveryRecord;
import dev.pawl.v1.Status;
import dev.pawl.wire.Binding;
import dev.pawl.wire.Bindings;
import dev.pawl.wire.RunState;
import dev.pawl.wire.TaskState;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.SortedSet;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * The parameters and variables to which a recovery gives other values, and the work that stays as the old ones made it.
 */
final class ChangedValues {
    private static final int LONGEST_IN_A_WARNING = 200;

    private final LiveRun run;
    private final DecisionLog decisions;
    private final Folder folder;
    private final VariableUses uses;
    private final List<RecoveryRecord.Value> changes = new ArrayList<>();

    ChangedValues(DecisionLog decisions, LiveRun run, Deployments.Deployed deployed, RunState next) {
        this.run = run;
        this.decisions = decisions;
        this.folder = decisions.catalog().folder(deployed.folder().getDigest());
        this.uses = new VariableUses(deployed.workflow().inRun(run::itemCount), true);
        SortedSet<String> tasks = new TreeSet<>(Set.of(""));
        tasks.addAll(Sets.union(
                run.state().getTaskValuesMap().keySet(), next.getTaskValuesMap().keySet()));
        for (String task : tasks) {
            RunValues before = seenBy(task, run.state());
            for (Binding after : seenBy(task, next).list()) {
                boolean own = task.isEmpty()
                        || Stream.of(run.state(), next)
                                .anyMatch(state -> new RunValues(ownValues(task, state))
                                        .find(after.getName())
                                        .isPresent());
                before.find(after.getName())
                        .filter(old -> own && !RunValues.same(Optional.of(old), Optional.of(after)))
                        .ifPresent(old -> changes.add(RecoveryRecord.Value.newBuilder()
                                .setName(after.getName())
                                .setTask(task)
                                .setBefore(shown(old))
                                .setAfter(shown(after))
                                .build()));
            }
        }
    }

    List<RecoveryRecord.Value> all() {
        return changes;
    }

    /** The values that the task's work stays made with, although the run then has others. */
    List<RecoveryRecord.Value> outdatedAfter(Step step) {
        TaskDefinition task = step.task();
        TaskState state = run.task(task.path());
        if (step.action() != Action.KEEP && step.action() != Action.RESUME) {
            return List.of();
        }
        Map<String, RecoveryRecord.Value> values = new TreeMap<>();
        state.getOutdatedList().forEach(earlier -> values.put(earlier.getName(), earlier));
        Set<String> names = changes.isEmpty() ? Set.of() : lastingUses(run, uses, folder, task);
        RunValues own = new RunValues(ownValues(task.writtenPath(), run.state()));
        changes.stream()
                .filter(change -> names.contains(change.getName())
                        && (change.getTask().isEmpty()
                                ? own.find(change.getName()).isEmpty()
                                : change.getTask().equals(task.writtenPath())))
                .flatMap(change -> asSeenBy(state, change).stream())
                .forEach(change -> values.merge(
                        change.getName(),
                        change,
                        (first, latest) ->
                                first.toBuilder().setAfter(latest.getAfter()).build()));
        return values.values().stream()
                .filter(each -> !each.getBefore().equals(each.getAfter())
                        || each.getBefore().equals(SecretValues.HIDDEN))
                .toList();
    }

    /** A task has the variables that it began with, and forgets them when it succeeds. */
    private Optional<RecoveryRecord.Value> asSeenBy(TaskState task, RecoveryRecord.Value change) {
        return !change.getTask().isEmpty()
                        || new RunValues(run.state().getVariablesList())
                                .find(change.getName())
                                .isEmpty()
                ? Optional.of(change)
                : new RunValues(task.getVariables().getValuesList())
                        .find(change.getName())
                        .filter(any -> task.getStatus() != Status.SUCCEEDED)
                        .map(own -> change.toBuilder().setBefore(shown(own)).build());
    }

    Optional<String> warningFor(Step step) {
        String path = step.task().path();
        return Optional.of(outdatedAfter(step))
                .filter(values -> !values.isEmpty())
                .map(values -> step.action() == Action.KEEP
                        ? path + " is not run again, and has worked with " + describe(values)
                        : path
                                + (step.task().kind() == Body.Kind.CALL
                                        ? " goes on with a run that keeps what it has done or spooled with "
                                        : " loads the rows that it spooled with ")
                                + describe(values) + ". Only a restart of it uses the new value: --restart-task "
                                + path);
    }

    /** For as long as the run is kept, since it shows the new values. */
    static String warning(TaskState task) {
        return "the work of " + task.getPath() + " was done or begun with " + describe(task.getOutdatedList());
    }

    /** The names whose values have gone into what a task has finished or spooled, also in a run that it has called. */
    private Set<String> lastingUses(LiveRun in, VariableUses of, Folder itsFolder, TaskDefinition task) {
        TaskState state = in.task(task.path());
        if (state.getCalledRun() != 0) {
            Optional<Set<String>> inner = CallTasks.calledBy(decisions, state).map(this::lastingUses);
            return of.feeding(
                    task,
                    argument -> inner.map(names -> names.stream().anyMatch(argument::equalsIgnoreCase))
                            .orElse(true));
        }
        if (Planner.keepsSpool(task, state)) {
            return of.shaping(task, task.session().orElseThrow(), itsFolder);
        }
        boolean worked = state.getAttemptsCount() > 0
                && (state.getStatus() == Status.SUCCEEDED
                        || state.getStatus() == Status.RUNNING
                        || Planner.isTidyingUp(state));
        return worked ? of.dependsOn(task) : Set.of();
    }

    private Set<String> lastingUses(LiveRun called) {
        WorkflowDefinition workflow = decisions.workflow(called);
        Folder itsFolder = decisions.catalog().folder(called.state().getFolder().getDigest());
        return workflow.allTasks().stream()
                .flatMap(task -> lastingUses(called, new VariableUses(workflow, true), itsFolder, task).stream())
                .collect(Collectors.toSet());
    }

    private static String describe(List<RecoveryRecord.Value> values) {
        return values.stream()
                .map(each -> each.getName() + " = " + brief(each.getBefore()) + ", not " + brief(each.getAfter()))
                .collect(Collectors.joining("; and "));
    }

    private static RunValues seenBy(String task, RunState state) {
        return new RunValues(state.getParametersList())
                .putAll(state.getVariablesList())
                .putAll(ownValues(task, state));
    }

    private static List<Binding> ownValues(String task, RunState state) {
        return state.getTaskValuesOrDefault(task, Bindings.getDefaultInstance()).getValuesList();
    }

    private static String shown(Binding value) {
        return value.getSecret() ? SecretValues.HIDDEN : EngineLimits.shorten(value.getText());
    }

    private static String brief(String value) {
        return '"' + Ascii.truncate(UsersText.oneLine(value), LONGEST_IN_A_WARNING, "...") + '"';
    }
}
