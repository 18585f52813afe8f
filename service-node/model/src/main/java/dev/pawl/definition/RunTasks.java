package dev.pawl.definition;

import java.util.List;
import java.util.Optional;

/**
 * Written tasks as one run has them: inside a loop each has its iteration's number in its path, as in
 * {@code regions.3.load}. They are made when asked for, so a long loop takes no memory here.
 *
 * @param prefix the scope's path and a dot; empty at the top
 */
record RunTasks(TaskList written, String prefix, ForEach.Counts counts) implements TaskList {
    @Override
    public List<TaskDefinition> all() {
        return written.all().stream().map(this::placed).toList();
    }

    @Override
    public Optional<TaskDefinition> find(String name) {
        return written.find(name).map(this::placed);
    }

    @Override
    public List<Link> outgoing(String name) {
        return written.outgoing(name);
    }

    private TaskDefinition placed(TaskDefinition task) {
        String path = prefix + task.name();
        return task.at(path, task.body().inRun(path, counts));
    }
}
