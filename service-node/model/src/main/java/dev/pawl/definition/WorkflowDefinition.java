package dev.pawl.definition;

import dev.pawl.expression.Spelling;
import dev.pawl.spi.Place;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A workflow.
 *
 * @param declared parameters and variables by name, in any letter case
 * @param priority 1 (served first) to 10
 * @param deadline how long after its start a run that is still going is reported as late
 * @param parameterFile read at each start that names no other; a path from the work directory
 */
public record WorkflowDefinition(
        String name,
        String description,
        Map<String, Variable> declared,
        Recovery recovery,
        @Nullable Schedule schedule,
        Concurrency concurrent,
        int priority,
        @Nullable Duration deadline,
        List<Notification> notifications,
        @Nullable String parameterFile,
        TaskList tasks,
        boolean hasLoops,
        Place place) {

    public enum Concurrency {
        /** One run at a time. */
        FALSE,
        /** One run at a time for each instance name. */
        BY_INSTANCE,
        TRUE;

        public String key() {
            return Names.key(this);
        }
    }

    /**
     * How the workflow's runs are recovered.
     *
     * @param maxAttempts automatic recoveries of one task, so one less than its executions
     * @param keepSuspended {@code suspended-on-failover: keep}
     * @param recoverOnStart {@code on-start: recover}
     */
    public record Recovery(
            boolean ha,
            boolean autoRecover,
            int maxAttempts,
            boolean suspendOnError,
            @Nullable MailTemplate suspensionEmail,
            boolean keepSuspended,
            boolean recoverOnStart) {}

    public List<Variable> parameters() {
        return declared.values().stream().filter(Variable::parameter).toList();
    }

    public List<Variable> variables() {
        return declared.values().stream().filter(each -> !each.parameter()).toList();
    }

    /** Those of its notifications and its suspension. */
    public List<MailTemplate> mails() {
        return Stream.concat(
                        Stream.of(recovery.suspensionEmail()),
                        notifications.stream().map(Notification::mail))
                .filter(Objects::nonNull)
                .toList();
    }

    /** The parameter or variable of this name, in any letter case. */
    public Optional<Variable> variable(String variable) {
        return Optional.ofNullable(declared.get(variable));
    }

    /** The task at this dotted path, in any letter case. Costs one look-up for each part of the path. */
    public Optional<TaskDefinition> task(String path) {
        List<TaskList> lists = List.of(tasks);
        TaskDefinition found = null;
        for (String part : path.split("\\.", -1)) {
            found = found != null && found.body() instanceof ForEach loop
                    ? loop.iterations().find(part).orElse(null)
                    : null;
            for (TaskList list : lists) {
                found = found != null ? found : list.find(part).orElse(null);
            }
            if (found == null) {
                return Optional.empty();
            }
            lists = found.body().children();
        }
        return Optional.ofNullable(found);
    }

    /**
     * The task that {@code $name.Field} means at this path: a sibling, or else a task of the nearest enclosing list.
     */
    public Optional<TaskDefinition> resolve(String fromPath, String task) {
        for (int dot = fromPath.lastIndexOf('.'); dot > 0; dot = fromPath.lastIndexOf('.', dot - 1)) {
            Optional<TaskDefinition> found = task(fromPath.substring(0, dot + 1) + task);
            if (found.isPresent()) {
                return found;
            }
        }
        return task(task);
    }

    /** Every task at every depth, in the file's order, each before those inside it. */
    public List<TaskDefinition> allTasks() {
        return tasks.atAllDepths();
    }

    /** The tasks around this path, the innermost first. */
    public List<TaskDefinition> around(String path) {
        List<TaskDefinition> scopes = new ArrayList<>();
        for (int dot = path.lastIndexOf('.'); dot > 0; dot = path.lastIndexOf('.', dot - 1)) {
            task(path.substring(0, dot)).ifPresent(scopes::add);
        }
        return scopes;
    }

    /** The scope that gives the name its value at this path, as an argument or as its item. */
    public Optional<TaskDefinition> binder(String path, String variable) {
        return around(path).stream()
                .filter(scope -> boundBy(scope, variable).isPresent())
                .findFirst();
    }

    /** What the name means to the task at this path. */
    public Optional<Variable> variable(String path, String variable) {
        return binder(path, variable).flatMap(scope -> boundBy(scope, variable)).or(() -> variable(variable));
    }

    /** With the iterations that a run's loops have. */
    public WorkflowDefinition inRun(ForEach.Counts counts) {
        return hasLoops
                ? new WorkflowDefinition(
                        name,
                        description,
                        declared,
                        recovery,
                        schedule,
                        concurrent,
                        priority,
                        deadline,
                        notifications,
                        parameterFile,
                        new RunTasks(tasks, "", counts),
                        true,
                        place)
                : this;
    }

    private static Optional<Variable> boundBy(TaskDefinition scope, String variable) {
        return scope.body().bound().stream()
                .filter(each -> each.name().equalsIgnoreCase(variable))
                .findFirst();
    }

    /** Why the call could not start this workflow. */
    public List<String> faultsOf(Body.Call call) {
        List<String> faults = new ArrayList<>();
        Set<String> given = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
        for (Argument argument : call.arguments()) {
            given.add(argument.name());
            if (variable(argument.name()).isEmpty()) {
                faults.add(call.workflow() + " has no parameter " + argument.name()
                        + Spelling.hint(argument.name(), declared.keySet()));
            }
        }
        parameters().stream()
                .filter(each -> each.defaultValue() == null && parameterFile == null && !given.contains(each.name()))
                .forEach(each ->
                        faults.add(call.workflow() + " needs a value for " + each.name() + "; give it under with"));
        return faults;
    }
}
