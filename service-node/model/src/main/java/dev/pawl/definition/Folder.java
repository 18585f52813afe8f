package dev.pawl.definition;

import dev.pawl.spi.Endpoint;
import dev.pawl.spi.registry.Connectors;
import java.util.Map;
import java.util.Optional;

/**
 * The workflows and connections that are deployed together, each by its name. Reusable worklets do not appear: they
 * are expanded wherever they are used.
 */
public record Folder(
        String name,
        Map<String, WorkflowDefinition> workflows,
        Map<String, Endpoint> connections,
        Connectors connectors) {
    public Optional<WorkflowDefinition> workflow(String workflow) {
        return Optional.ofNullable(workflows.get(workflow));
    }

    public Optional<WorkflowDefinition> workflowIn(String file) {
        return workflows.values().stream()
                .filter(each -> each.place().file().equals(file))
                .findFirst();
    }

    public Optional<Endpoint> connection(String connection) {
        return Optional.ofNullable(connections.get(connection));
    }
}
