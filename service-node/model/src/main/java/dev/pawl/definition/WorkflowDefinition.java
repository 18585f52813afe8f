package dev.pawl.definition;

import dev.pawl.spi.Place;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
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
        Map<String, Variable> declared,
        Recovery recovery,
        @Nullable Schedule schedule,
        Concurrency concurrent,
        int priority,
        @Nullable Duration deadline,
        List<Notification> notifications,
        @Nullable String parameterFile,
        TaskList tasks,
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

    /** The parameter or variable of this name, in any letter case. */
    public Optional<Variable> variable(String variable) {
        return Optional.ofNullable(declared.get(variable));
    }

    /** The task at this dotted path, in any letter case. Costs one look-up for each part of the path. */
    public Optional<TaskDefinition> task(String path) {
        List<TaskList> lists = List.of(tasks);
        TaskDefinition found = null;
        for (String part : path.split("\\.", -1)) {
            found = null;
            for (TaskList list : lists) {
                found = list.find(part).orElse(found);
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
        List<TaskDefinition> all = new ArrayList<>();
        tasks.collect(all);
        return all;
    }
}
