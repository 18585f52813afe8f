package dev.pawl.definition;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Tasks as their file has them. */
final class WrittenTasks implements TaskList {
    static final TaskList NONE = new WrittenTasks(List.of());

    private final List<TaskDefinition> tasks;
    private final Map<String, TaskDefinition> byName = new HashMap<>();
    private final Map<String, List<Link>> outgoing = new HashMap<>();

    WrittenTasks(List<TaskDefinition> tasks) {
        this.tasks = List.copyOf(tasks);
        for (TaskDefinition task : tasks) {
            byName.put(Names.fold(task.name()), task);
            for (Link link : task.after()) {
                outgoing.computeIfAbsent(Names.fold(link.from()), from -> new ArrayList<>())
                        .add(link);
            }
        }
        outgoing.replaceAll((from, links) -> List.copyOf(links));
    }

    @Override
    public List<TaskDefinition> all() {
        return tasks;
    }

    @Override
    public Optional<TaskDefinition> find(String name) {
        return Optional.ofNullable(byName.get(Names.fold(name)));
    }

    @Override
    public List<Link> outgoing(String name) {
        return outgoing.getOrDefault(Names.fold(name), List.of());
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof WrittenTasks list && tasks.equals(list.tasks);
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
