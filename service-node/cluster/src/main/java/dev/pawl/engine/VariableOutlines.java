package dev.pawl.engine;

import com.google.common.cache.Cache;
import com.google.common.cache.CacheBuilder;
import dev.pawl.definition.Races;
import dev.pawl.definition.WorkflowDefinition;

/** What follows from a workflow's text about its variables. It is kept as long as the catalog keeps the workflow. */
final class VariableOutlines {
    private final Cache<WorkflowDefinition, Races> races =
            CacheBuilder.newBuilder().weakKeys().build();
    private final Cache<WorkflowDefinition, HighWaterMarks> marks =
            CacheBuilder.newBuilder().weakKeys().build();

    Races races(WorkflowDefinition workflow) {
        return races.asMap().computeIfAbsent(workflow, Races::new);
    }

    HighWaterMarks marks(WorkflowDefinition workflow) {
        return marks.asMap().computeIfAbsent(workflow, HighWaterMarks::new);
    }
}
