package dev.pawl.engine;

import dev.pawl.api.Refusal;
import dev.pawl.definition.Body;
import dev.pawl.definition.ForEach;
import dev.pawl.definition.Link;
import dev.pawl.definition.TaskDefinition;
import dev.pawl.definition.TaskList;
import dev.pawl.definition.WorkflowDefinition;
import dev.pawl.v1.Reason;
import java.util.ArrayDeque;
import java.util.Collection;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;

/** Questions about the shape of a workflow. */
final class Links {
    private Links() {}

    /** The names of the tasks that links lead to from these, directly or not. */
    static Set<String> after(TaskList list, Collection<TaskDefinition> from) {
        Set<String> found = new HashSet<>();
        Deque<String> next = from.stream().map(TaskDefinition::name).collect(Collectors.toCollection(ArrayDeque::new));
        while (!next.isEmpty()) {
            list.outgoing(next.remove()).stream()
                    .map(Link::to)
                    .filter(found::add)
                    .forEach(next::add);
        }
        return found;
    }

    /** The first difference between the tasks and links of two versions, in words. */
    static Optional<String> difference(WorkflowDefinition before, WorkflowDefinition now) {
        for (TaskDefinition task : before.allTasks()) {
            Optional<TaskDefinition> same =
                    now.task(task.path()).filter(other -> other.path().equals(task.path()));
            if (same.isEmpty()) {
                return Optional.of(task.path() + " is gone");
            }
            if (same.get().kind() != task.kind()
                    || isCatch(before, task) != isCatch(now, same.get())
                    || !sameItems(task, same.get())) {
                return Optional.of(task.path() + " is another kind of task");
            }
            if (same.get().join() != task.join() || !meanings(same.get()).equals(meanings(task))) {
                return Optional.of("the links to " + task.path() + " have changed");
            }
        }
        return now.allTasks().stream()
                .filter(task -> before.task(task.path()).isEmpty())
                .findFirst()
                .map(task -> task.path() + " is new");
    }

    /** The task that a user named, in any letter case. */
    static TaskDefinition named(WorkflowDefinition workflow, String path) {
        TaskDefinition task = workflow.task(path)
                .orElseThrow(() -> new Refusal(
                        Reason.NOT_FOUND,
                        workflow.name() + " has no task " + path + "; a task inside a worklet is named worklet.task"
                                + (workflow.hasLoops() ? ", and one inside a loop loop.NUMBER.task" : "")));
        TaskDefinition inner = task;
        for (TaskDefinition scope : workflow.around(task.path())) {
            if (scope.body() instanceof ForEach loop) {
                int count = loop.counts().of(scope.path()).orElse(0);
                if (!inner.name().matches("[1-9]\\d{0,8}") || Integer.parseInt(inner.name()) > count) {
                    throw new Refusal(
                            Reason.NOT_FOUND,
                            path + " is inside the loop " + scope.path()
                                    + (count == 0
                                            ? ", which has no iterations yet; name the loop"
                                            : ", whose iterations are " + scope.path() + ".1 to " + scope.path() + "."
                                                    + count));
                }
            }
            inner = scope;
        }
        return task;
    }

    private static boolean sameItems(TaskDefinition one, TaskDefinition other) {
        Function<TaskDefinition, List<String>> names = task -> task.body().bound().stream()
                .map(each -> each.name() + " " + each.type())
                .toList();
        return one.kind() != Body.Kind.FOR_EACH || names.apply(one).equals(names.apply(other));
    }

    private static boolean isCatch(WorkflowDefinition workflow, TaskDefinition task) {
        return workflow.task(task.parentPath())
                .filter(scope -> ScopeTasks.isCatch(scope, task))
                .isPresent();
    }

    private static Set<List<?>> meanings(TaskDefinition task) {
        return task.after().stream().map(Link::meaning).collect(Collectors.toSet());
    }
}
