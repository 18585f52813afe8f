package dev.pawl.engine;

import dev.pawl.api.Refusal;
import dev.pawl.definition.Link;
import dev.pawl.definition.TaskDefinition;
import dev.pawl.definition.TaskList;
import dev.pawl.definition.WorkflowDefinition;
import dev.pawl.v1.Reason;
import dev.pawl.v1.StartRunRequest;
import dev.pawl.wire.TaskState;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** A start from one task, or of one task alone: which tasks it leaves out. */
final class PartialStart {
    private final Set<String> entries = new LinkedHashSet<>();
    private final Map<String, TaskDefinition> leftOut = new LinkedHashMap<>();

    PartialStart(WorkflowDefinition workflow, StartRunRequest request) {
        if (!request.getFromTask().isEmpty() && !request.getOnlyTask().isEmpty()) {
            throw new Refusal(Reason.BAD_REQUEST, "a run starts from a task or runs one task alone, not both");
        }
        String chosen = request.getFromTask() + request.getOnlyTask();
        String path =
                chosen.isEmpty() ? LiveRun.ROOT : Links.named(workflow, chosen).path();
        for (; !path.isEmpty(); path = LiveRun.scopeOf(path)) {
            TaskDefinition entry = Links.named(workflow, path);
            TaskDefinition scope = workflow.task(entry.parentPath()).orElseGet(() -> RunAdvance.rootOf(workflow));
            TaskList list = ScopeTasks.listOf(scope, entry);
            if (ScopeTasks.isCatch(scope, entry)) {
                throw new Refusal(Reason.BAD_REQUEST, path + " is in a catch, which runs only after an error");
            }
            Set<String> after = request.getOnlyTask().isEmpty() ? Links.after(list, List.of(entry)) : Set.of();
            entries.add(path);
            list.all().stream()
                    .filter(task -> task != entry && !after.contains(task.name()))
                    .forEach(task -> leftOut.put(task.path(), task));
        }
    }

    boolean includes(String path) {
        return path.isEmpty() || (!leftOut.containsKey(path) && includes(LiveRun.scopeOf(path)));
    }

    /** A task that needs all its links does not wait for those that come from a task left out. */
    void leaveOutTheRest(RunAdvance advance) {
        entries.forEach(path ->
                advance.decisions().write(advance.run().task(path).toBuilder().setEntry(true)));
        for (TaskDefinition task : leftOut.values()) {
            TaskState.Builder state = advance.edit(task).setLeftOut(true);
            for (Link link :
                    ScopeTasks.listOf(advance.task(task.parentPath()), task).outgoing(task.name())) {
                TaskDefinition next = advance.task(RunAdvance.pathIn(task.parentPath(), link.to()));
                if (next.join() == TaskDefinition.Join.ALL && link.status() != Link.Outcome.FAILED) {
                    state.addTaken(next.path());
                }
            }
            advance.decisions().write(state);
        }
    }
}
