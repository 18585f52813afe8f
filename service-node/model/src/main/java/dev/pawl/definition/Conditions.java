package dev.pawl.definition;

import dev.pawl.expression.Expression;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Under which conditions each task runs, as far as to tell that two tasks run together. */
final class Conditions {
    /**
     * @param number 0 for a task that runs whenever nothing fails
     * @param afterFailure the task may run because another has failed, and so in the place of others
     */
    private record Guard(int number, boolean afterFailure) {
        static final Guard NONE = new Guard(0, false);
    }

    private record Branch(
            String from, Link.Outcome status, @Nullable Expression when) {}

    private final WorkflowDefinition workflow;
    private final Map<String, Guard> guards = new HashMap<>();
    private final Map<Object, Integer> numbers = new HashMap<>();

    /** @param tasks each after its scope and after those that link to it */
    Conditions(WorkflowDefinition workflow, List<TaskDefinition> tasks) {
        this.workflow = workflow;
        tasks.forEach(task -> guards.put(task.path(), task.after().isEmpty() ? ofScope(task) : ofLinks(task)));
    }

    static Optional<TaskDefinition> source(WorkflowDefinition workflow, TaskDefinition task, Link link) {
        return workflow.task(task.parentPath().isEmpty() ? link.from() : task.parentPath() + "." + link.from());
    }

    /** True only if a run that has one of the two tasks, and in which nothing else goes wrong, has the other. */
    boolean meet(String one, String other) {
        Guard a = guard(one);
        Guard b = guard(other);
        return a.number() == b.number()
                || ((a.number() == 0 || b.number() == 0) && !a.afterFailure() && !b.afterFailure());
    }

    private Guard guard(String path) {
        return guards.getOrDefault(path, Guard.NONE);
    }

    private Guard ofScope(TaskDefinition task) {
        Guard outer = guard(task.parentPath());
        Optional<TaskDefinition> scope = workflow.task(task.parentPath());
        if (scope.isPresent()
                && scope.get().body() instanceof Body.Try block
                && block.handlers().find(task.name()).isPresent()) {
            return new Guard(number("catch " + task.parentPath()), true);
        }
        return once(
                task, scope.filter(TaskDefinition::executeOnce).isPresent() ? own(task.parentPath(), outer) : outer);
    }

    private Guard ofLinks(TaskDefinition task) {
        List<Guard> links = task.after().stream()
                .flatMap(link -> source(workflow, task, link).stream().map(from -> ofLink(from, link)))
                .toList();
        Set<Integer> all = links.stream()
                .map(Guard::number)
                .filter(number -> number != 0 || task.join() == TaskDefinition.Join.ANY)
                .collect(Collectors.toSet());
        int number = all.isEmpty() || all.contains(0)
                ? 0
                : all.size() == 1 ? all.iterator().next() : number(List.of(task.join(), all));
        return once(task, new Guard(number, links.stream().anyMatch(Guard::afterFailure)));
    }

    private Guard ofLink(TaskDefinition from, Link link) {
        Guard before = guard(from.path());
        boolean always = link.when() == null && link.status() != Link.Outcome.FAILED;
        return new Guard(
                always ? before.number() : number(new Branch(from.path(), link.status(), link.when())),
                before.afterFailure() || link.status() != Link.Outcome.SUCCEEDED);
    }

    /** Of the uses of an execute-once task, one runs. */
    private Guard once(TaskDefinition task, Guard guard) {
        return task.executeOnce() && task.body().children().isEmpty() ? own(task.path(), guard) : guard;
    }

    private Guard own(String path, Guard outer) {
        return new Guard(number(path), outer.afterFailure());
    }

    private int number(Object condition) {
        return numbers.computeIfAbsent(condition, absent -> numbers.size() + 1);
    }
}
