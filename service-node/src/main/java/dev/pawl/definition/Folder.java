package dev.pawl.definition;

import java.util.Map;
import java.util.Optional;

/**
 * The workflows and connections that are deployed together, each by its name. Reusable worklets do not appear: they
 * are expanded wherever they are used.
 */
public record Folder(String name, Map<String, Workflow> workflows, Map<String, Connection> connections) {
    public Optional<Workflow> workflow(String workflow) {
        return Optional.ofNullable(workflows.get(workflow));
    }

    public Optional<Connection> connection(String connection) {
        return Optional.ofNullable(connections.get(connection));
    }
}
