package dev.pawl.definition;

import dev.pawl.spi.Endpoint;
import dev.pawl.spi.registry.Connectors;
import dev.pawl.spi.rows.ExpressionException;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;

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

    /**
     * The connection that a run uses for this name.
     *
     * @param values gives a parameter's text, if it has any
     * @throws ExpressionException if that names no fitting connection
     */
    public Optional<Endpoint> connection(String connection, Function<String, Optional<String>> values) {
        return connection(connection)
                .map(own -> Optional.ofNullable(own.chosenBy())
                        .flatMap(values)
                        .map(text -> text.strip().replaceFirst("^\\w+:", ""))
                        .map(chosen -> connection(chosen)
                                .or(() -> connections.values().stream()
                                        .filter(each -> each.name().equalsIgnoreCase(chosen))
                                        .findFirst())
                                .filter(other -> other.addressKey().equals(own.addressKey()))
                                .orElseThrow(() -> new ExpressionException(own.chosenBy() + " names the connection "
                                        + chosen + ", and " + Definitions.CONNECTIONS_FILE
                                        + " has none of that name with a " + own.addressKey())))
                        .orElse(own));
    }

    public Optional<Endpoint> connection(String connection) {
        return Optional.ofNullable(connections.get(connection));
    }
}
