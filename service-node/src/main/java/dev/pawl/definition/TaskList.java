package dev.pawl.definition;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The tasks of a workflow, a worklet or one half of a try, indexed so that no look-up depends on their number. */
public final class TaskList {
    private final List<Task> tasks;
    private final List<Task> roots;
    private final Map<String, Task> byName = new HashMap<>();
    private final Map<String, List<Link>> outgoing = new HashMap<>();

    public TaskList(List<Task> tasks) {
        this.tasks = List.copyOf(tasks);
        this.roots = tasks.stream().filter(task -> task.after().isEmpty()).toList();
        for (Task task : tasks) {
            byName.put(Names.fold(task.name()), task);
            for (Link link : task.after()) {
                outgoing.computeIfAbsent(Names.fold(link.from()), from -> new ArrayList<>())
                        .add(link);
            }
        }
        outgoing.replaceAll((from, links) -> List.copyOf(links));
    }

    /** In the file's order. */
    public List<Task> all() {
        return tasks;
    }

    /** The tasks that no link leads to, which start with the list. */
    public List<Task> roots() {
        return roots;
    }

    /** By name, in any letter case. */
    public Optional<Task> find(String name) {
        return Optional.ofNullable(byName.get(Names.fold(name)));
    }

    /** The links that leave the task of this name. */
    public List<Link> outgoing(String name) {
        return outgoing.getOrDefault(Names.fold(name), List.of());
    }

    void collect(List<Task> into) {
        for (Task task : tasks) {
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
