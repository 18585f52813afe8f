package dev.pawl.engine;

import com.google.common.cache.Cache;
import com.google.common.cache.CacheBuilder;
import dev.pawl.definition.OwnVariables;
import dev.pawl.definition.Races;
import dev.pawl.definition.TaskDefinition;
import dev.pawl.definition.VariableUses;
import dev.pawl.definition.WorkflowDefinition;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/**
 * What follows from a workflow's text about its variables and pools. It is kept as long as the catalog keeps the
 * workflow.
 */
final class VariableOutlines {
    private final Cache<WorkflowDefinition, Races> races =
            CacheBuilder.newBuilder().weakKeys().build();
    private final Cache<WorkflowDefinition, HighWaterMarks> marks =
            CacheBuilder.newBuilder().weakKeys().build();

    private final Cache<WorkflowDefinition, OwnVariables> own =
            CacheBuilder.newBuilder().weakKeys().build();
    private final Cache<WorkflowDefinition, List<TaskDefinition>> pools =
            CacheBuilder.newBuilder().weakKeys().build();
    private final Cache<LiveRun, OfRun> marksOfRuns =
            CacheBuilder.newBuilder().weakKeys().maximumSize(16).build();

    private record OfRun(String digest, long listings, HighWaterMarks marks) {}

    OwnVariables own(WorkflowDefinition workflow) {
        return own.asMap().computeIfAbsent(workflow, OwnVariables::new);
    }

    /** For each pool, the first task that names it. */
    List<TaskDefinition> pools(WorkflowDefinition workflow) {
        return pools.asMap().computeIfAbsent(workflow, absent -> {
            Set<String> seen = new HashSet<>();
            return new VariableUses(workflow)
                    .tasks().stream()
                            .filter(task -> task.pool() != null && seen.add(task.pool()))
                            .toList();
        });
    }

    /** With each iteration's tasks as the run's own. */
    HighWaterMarks marks(WorkflowDefinition written, LiveRun run) {
        if (!written.hasLoops() || marks(written).all().isEmpty()) {
            return marks(written);
        }
        String digest = run.state().getFolder().getDigest();
        OfRun known = marksOfRuns.getIfPresent(run);
        if (known == null
                || known.listings() != run.listings()
                || !known.digest().equals(digest)) {
            known = new OfRun(digest, run.listings(), new HighWaterMarks(written.inRun(run::itemCount)));
            marksOfRuns.put(run, known);
        }
        return known.marks();
    }

    Races races(WorkflowDefinition workflow) {
        return races.asMap().computeIfAbsent(workflow, Races::new);
    }

    HighWaterMarks marks(WorkflowDefinition workflow) {
        return marks.asMap().computeIfAbsent(workflow, HighWaterMarks::new);
    }
}
