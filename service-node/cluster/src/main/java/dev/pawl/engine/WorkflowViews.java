package dev.pawl.engine;

import com.google.common.base.CharMatcher;
import com.google.common.base.Splitter;
import com.google.common.collect.Lists;
import dev.pawl.definition.Dependencies;
import dev.pawl.definition.Link;
import dev.pawl.definition.Schedule;
import dev.pawl.definition.TaskDefinition;
import dev.pawl.definition.Variable;
import dev.pawl.ids.RunId;
import dev.pawl.spi.rows.Value;
import dev.pawl.v1.ListWorkflowsRequest;
import dev.pawl.v1.ListWorkflowsResponse;
import dev.pawl.v1.Parameter;
import dev.pawl.v1.Status;
import dev.pawl.v1.Task;
import dev.pawl.v1.Variables;
import dev.pawl.v1.Workflow;
import dev.pawl.wire.FolderState;
import dev.pawl.wire.WorkflowState;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.regex.Pattern;

/** Deployed workflows as the public API shows them. */
public final class WorkflowViews {
    private final DecisionLog decisions;

    WorkflowViews(DecisionLog decisions) {
        this.decisions = decisions;
    }

    public ListWorkflowsResponse list(ListWorkflowsRequest request, Predicate<String> folders) {
        EngineLimits.check("a search", request.getSearch(), EngineLimits.NAME_LENGTH);
        List<Pattern> words = Splitter.on(CharMatcher.whitespace())
                .omitEmptyStrings()
                .splitToStream(request.getSearch())
                .map(word -> Pattern.compile(word, Pattern.LITERAL | Pattern.CASE_INSENSITIVE | Pattern.UNICODE_CASE))
                .toList();
        List<FolderState> seen = decisions.state().folders().stream()
                .filter(folder -> folders.test(folder.getName()))
                .toList();
        List<Deployments.Deployed> found = seen.stream()
                .filter(folder ->
                        request.getFolder().isEmpty() || request.getFolder().equals(folder.getName()))
                .flatMap(folder -> new Deployments(decisions).in(folder).stream())
                .filter(deployed -> words.stream().allMatch(word -> has(deployed, word.asPredicate())))
                .toList();
        ListWorkflowsResponse.Builder list = ListWorkflowsResponse.newBuilder()
                .setTotal(found.size())
                .addAllFolders(Lists.transform(seen, FolderState::getName));
        found.stream()
                .skip(Integer.toUnsignedLong(request.getOffset()))
                .limit(request.getLimit() == 0 ? found.size() : Integer.toUnsignedLong(request.getLimit()))
                .forEach(deployed -> list.addWorkflows(summary(deployed)));
        return list.build();
    }

    public Workflow get(String name) {
        Deployments.Deployed deployed = new Deployments(decisions).get(name);
        Workflow.Builder view = summary(deployed)
                .setToday(RunDates.dayOf(decisions.now(), new Starts(decisions).zoneOf(deployed))
                        .toString());
        deployed.workflow()
                .allTasks()
                .forEach(task -> view.addTasks(outline(task, deployed.folder()).setDescription(task.description())));
        return view.build();
    }

    /** The newest version of its folder. */
    public FolderState versionOf(String workflow) {
        return new Deployments(decisions).get(workflow).folder();
    }

    public Variables variables(String workflow, String instance) {
        RunInputs inputs = new RunInputs(decisions, new Deployments(decisions).get(workflow), false);
        return Variables.newBuilder()
                .putAllValues(RunValues.texts(inputs.saved(instance)))
                .build();
    }

    /** A task as it is before it runs. */
    static Task.Builder outline(TaskDefinition task, FolderState folder) {
        Task.Builder view = Task.newBuilder()
                .setPath(task.path())
                .setType(task.body().key())
                .setStatus(task.disabled() ? Status.DISABLED : Status.NOTSTARTED)
                .setJoinsAny(task.join() == TaskDefinition.Join.ANY)
                .setWrittenPath(task.writtenPath().equals(task.path()) ? "" : task.writtenPath());
        task.body()
                .otherWorkflow()
                .ifPresent(other -> view.setOtherWorkflow(Dependencies.fullName(folder.getName(), other)));
        task.after().stream()
                .map(link -> RunAdvance.pathIn(task.parentPath(), link.from()))
                .distinct()
                .forEach(view::addAfter);
        if (task.after().stream().anyMatch(link -> link.status() != Link.Outcome.SUCCEEDED || link.when() != null)) {
            task.after()
                    .forEach(link -> view.addLinksBuilder()
                            .setFrom(RunAdvance.pathIn(task.parentPath(), link.from()))
                            .setStatus(link.status().name().toLowerCase(Locale.ROOT))
                            .setWhen(Objects.toString(link.when(), "")));
        }
        return view;
    }

    private static boolean has(Deployments.Deployed deployed, Predicate<String> word) {
        return word.test(deployed.name())
                || word.test(deployed.workflow().description())
                || deployed.workflow().allTasks().stream()
                        .map(TaskDefinition::name)
                        .anyMatch(word);
    }

    private Workflow.Builder summary(Deployments.Deployed deployed) {
        WorkflowState state = decisions.state().workflow(deployed.name());
        // A workflow that was removed and has come back has forgotten its runs.
        long last = state.getLastRunId() != 0
                ? state.getLastRunId()
                : decisions
                        .state()
                        .openRunOf(deployed.name())
                        .map(run -> run.id().value())
                        .orElse(0L);
        Workflow.Builder view = Workflow.newBuilder()
                .setName(deployed.name())
                .setDescription(deployed.workflow().description())
                .setFolderVersion(deployed.folder().getVersion())
                .setConcurrent(deployed.workflow().concurrent().key())
                .setLastRunId(last)
                .setLastStatus(decisions
                        .state()
                        .findRun(new RunId(last))
                        .map(LiveRun::status)
                        .orElse(state.getLastStatus()));
        Schedule schedule = deployed.workflow().schedule();
        if (schedule != null) {
            view.setSchedule(schedule.describe()).setScheduleOn(Schedules.isOn(state, schedule));
            Views.time(state.getNextFireMillis(), view::setNextFireTime);
            if (view.getScheduleOn()) {
                explainHold(deployed, schedule, state, view);
            }
        }
        for (Variable parameter : deployed.workflow().parameters()) {
            Parameter.Builder each = view.addParametersBuilder()
                    .setName(parameter.name())
                    .setType(parameter.type().key())
                    .setSecret(parameter.secret())
                    .setDescription(parameter.description());
            Optional.ofNullable(parameter.defaultValue()).map(Value::asText).ifPresent(each::setDefaultValue);
        }
        return view;
    }

    private void explainHold(
            Deployments.Deployed deployed, Schedule schedule, WorkflowState state, Workflow.Builder view) {
        Optional<LiveRun> inTheWay = new Schedules(decisions).blocker(deployed);
        boolean isOpen = decisions.state().openRunOf(deployed.name()).isPresent();
        if (decisions.state().cluster().getSafeMode()) {
            view.setScheduleHeld("held while the cluster is in safe mode");
        } else if (inTheWay.isPresent()
                && (state.getOverdue()
                        || (inTheWay.get().status() != Status.RUNNING && !schedule.isContinuous())
                        || inTheWay.get().status() == Status.SUSPENDED)) {
            LiveRun run = inTheWay.get();
            view.setScheduleHeldBy(run.id().value())
                    .setScheduleHeld("blocked by run " + run.id() + ", which is " + run.status() + "; "
                            + (Schedules.makesUp(schedule)
                                    ? "it fires when that has ended"
                                    : "its times are left out until that has ended"));
        } else if (schedule.isContinuous() && state.getNextFireMillis() == 0 && !isOpen) {
            view.setSchedulePaused(true)
                    .setScheduleHeldBy(state.getLastRunId())
                    .setScheduleHeld("paused, since run " + state.getLastRunId()
                            + (view.getLastStatus() == Status.SUCCEEDED
                                    ? " was stopped"
                                    : " ended " + view.getLastStatus())
                            + "; recover that, or turn the schedule on again");
        }
    }
}
