package dev.pawl.engine;

import dev.pawl.client.Refusal;
import dev.pawl.definition.Link;
import dev.pawl.definition.Task;
import dev.pawl.definition.TaskList;
import dev.pawl.definition.Workflow;
import dev.pawl.v1.Reason;
import java.util.ArrayDeque;
import java.util.Collection;
import java.util.Deque;
import java.util.HashSet;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/** Questions about the shape of a workflow. */
final class Links {
    private Links() {}

    /** The names of the tasks that links lead to from these, directly or not. */
    static Set<String> after(TaskList list, Collection<Task> from) {
        Set<String> found = new HashSet<>();
        Deque<String> next = from.stream().map(Task::name).collect(Collectors.toCollection(ArrayDeque::new));
        while (!next.isEmpty()) {
            list.outgoing(next.remove()).stream()
                    .map(Link::to)
                    .filter(found::add)
                    .forEach(next::add);
        }
        return found;
    }

    /** The first difference between the tasks and links of two versions, in words. */
    static Optional<String> difference(Workflow before, Workflow now) {
        for (Task task : before.allTasks()) {
            Optional<Task> same =
                    now.task(task.path()).filter(other -> other.path().equals(task.path()));
            if (same.isEmpty()) {
                return Optional.of(task.path() + " is gone");
            }
            if (same.get().kind() != task.kind() || isCatch(before, task) != isCatch(now, same.get())) {
                return Optional.of(task.path() + " is another kind of task");
            }
            if (same.get().join() != task.join()
                    || !Set.copyOf(same.get().after()).equals(Set.copyOf(task.after()))) {
                return Optional.of("the links to " + task.path() + " have changed");
            }
        }
        return now.allTasks().stream()
                .filter(task -> before.task(task.path()).isEmpty())
                .findFirst()
                .map(task -> task.path() + " is new");
    }

    /** The task that a user named, in any letter case. */
    static Task named(Workflow workflow, String path) {
        return workflow.task(path)
                .orElseThrow(() -> new Refusal(
                        Reason.NOT_FOUND,
                        workflow.name() + " has no task " + path + "; a task inside a worklet is named worklet.task"));
    }

    private static boolean isCatch(Workflow workflow, Task task) {
        return workflow.task(task.parentPath())
                .filter(scope ->
                        Scopes.listOf(scope, task) != scope.body().children().get(0))
                .isPresent();
    }
}
