package dev.pawl.powercenter.workflow;

import dev.pawl.definition.TaskDefinition;
import dev.pawl.definition.WorkflowDefinition;
import java.util.Map;
import java.util.Optional;

/** Checks a session's SQL against its sources' columns. The importer itself knows no SQL engine. */
public interface SqlBinding {
    /**
     * @param queryColumns for each source that is a query, its columns' SQL types by name
     * @return what is wrong, if anything is
     */
    Optional<String> bind(
            WorkflowDefinition workflow, TaskDefinition session, Map<String, Map<String, String>> queryColumns);
}
