package dev.pawl.engine;

import com.google.common.cache.Cache;
import com.google.common.cache.CacheBuilder;
import dev.pawl.definition.Races;
import dev.pawl.definition.Workflow;

/** What follows from a workflow's text about its variables. It is kept as long as the catalog keeps the workflow. */
final class Outlines {
    private final Cache<Workflow, Races> races =
            CacheBuilder.newBuilder().weakKeys().build();
    private final Cache<Workflow, HighWaterMarks> marks =
            CacheBuilder.newBuilder().weakKeys().build();

    Races races(Workflow workflow) {
        return races.asMap().computeIfAbsent(workflow, Races::new);
    }

    HighWaterMarks marks(Workflow workflow) {
        return marks.asMap().computeIfAbsent(workflow, HighWaterMarks::new);
    }
}
