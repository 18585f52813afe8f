package dev.pawl.definition;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The tasks of a workflow, a worklet or one half of a try, indexed so that no look-up depends on their number. */
public final class TaskList {
    private final List<TaskDefinition> tasks;
    private final List<TaskDefinition> roots;
    private final Map<String, TaskDefinition> byName = new HashMap<>();
    private final Map<String, List<Link>> outgoing = new HashMap<>();

    public TaskList(List<TaskDefinition> tasks) {
        this.tasks = List.copyOf(tasks);
        this.roots = tasks.stream().filter(task -> task.after().isEmpty()).toList();
        for (TaskDefinition task : tasks) {
            byName.put(Names.fold(task.name()), task);
            for (Link link : task.after()) {
                outgoing.computeIfAbsent(Names.fold(link.from()), from -> new ArrayList<>())
                        .add(link);
            }
        }
        outgoing.replaceAll((from, links) -> List.copyOf(links));
    }

    /** In the file's order. */
    public List<TaskDefinition> all() {
        return tasks;
    }

    /** The tasks that no link leads to, which start with the list. */
    public List<TaskDefinition> roots() {
        return roots;
    }

    /** By name, in any letter case. */
    public Optional<TaskDefinition> find(String name) {
        return Optional.ofNullable(byName.get(Names.fold(name)));
    }

    /** The links that leave the task of this name. */
    public List<Link> outgoing(String name) {
        return outgoing.getOrDefault(Names.fold(name), List.of());
    }

    void collect(List<TaskDefinition> into) {
        for (TaskDefinition task : tasks) {
            into.add(task);
            task.body().children().forEach(list -> list.collect(into));
        }
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof TaskList list && tasks.equals(list.tasks);
    }

    @Override
    public int hashCode() {
        return tasks.hashCode();
    }

    @Override
    public String toString() {
        return tasks.toString();
    }
}
