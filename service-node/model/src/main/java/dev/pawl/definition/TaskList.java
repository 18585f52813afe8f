package dev.pawl.definition;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** The tasks of a workflow, a worklet, a loop or one half of a try. No look-up depends on their number. */
public sealed interface TaskList permits WrittenTasks, RunTasks, Iterations {
    /** In the file's order. */
    List<TaskDefinition> all();

    /** By name, in any letter case. */
    Optional<TaskDefinition> find(String name);

    /** The links that leave the task of this name. */
    List<Link> outgoing(String name);

    /** Every task at every depth, each before those inside it. */
    default List<TaskDefinition> atAllDepths() {
        List<TaskDefinition> all = new ArrayList<>();
        collect(this, all);
        return all;
    }

    private static void collect(TaskList list, List<TaskDefinition> into) {
        for (TaskDefinition task : list.all()) {
            into.add(task);
            task.body().children().forEach(inner -> collect(inner, into));
        }
    }
}
