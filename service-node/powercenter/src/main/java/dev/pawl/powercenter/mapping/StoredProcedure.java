package dev.pawl.powercenter.mapping;

import dev.pawl.definition.RowCall;
import dev.pawl.powercenter.export.Element;
import dev.pawl.powercenter.export.MappingInstance;
import dev.pawl.powercenter.export.Unconvertible;
import dev.pawl.powercenter.sql.PortType;
import dev.pawl.powercenter.sql.Scalar;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** A stored procedure that is called for each row. A row that it refuses is rejected. */
record StoredProcedure(SessionDraft draft, MappingInstance node) {
    /** In {@code :SP.name(...)}, the argument that stands for the call's value. */
    static final Scalar RESULT = Scalar.of("PROC_RESULT", PortType.NULL);

    /** As a transformation in the flow. */
    Map<String, RowSet.Cell> connect(StepWriter step) {
        return step.finish(send(
                step,
                node.ports("INPUT").stream().map(port -> step.port(port.name())).toList()));
    }

    /** As {@code :SP.name(arguments)} in another transformation. */
    Scalar call(StepWriter step, List<Scalar> arguments) {
        List<Scalar> given =
                arguments.stream().filter(each -> !each.equals(RESULT)).toList();
        List<Element> inputs = node.ports("INPUT");
        List<Element> results = node.ports("RETURN").isEmpty() ? node.ports("OUTPUT") : node.ports("RETURN");
        if (given.size() != inputs.size() || results.size() > 1) {
            throw new Unconvertible(
                    ":SP." + node.name() + " gives values to variable ports; only PROC_RESULT is converted");
        }
        Map<String, Scalar> values = send(
                step,
                IntStream.range(0, inputs.size())
                        .mapToObj(at ->
                                step.convert().to(given.get(at), step.convert().port(inputs.get(at))))
                        .toList());
        return results.isEmpty()
                ? Scalar.nullOf(PortType.NULL)
                : Objects.requireNonNull(values.get(results.get(0).name()));
    }

    private Map<String, Scalar> send(StepWriter step, List<Scalar> inputs) {
        Connections.Link link = draft.context().connection(node);
        Map<String, Scalar> arguments = new LinkedHashMap<>();
        node.ports("INPUT").forEach(port -> arguments.put(Calls.name(port), inputs.get(arguments.size())));
        String call = "CALL "
                + draft.context()
                        .names()
                        .within(node)
                        .databaseSql(node.settings().get("Stored Procedure Name"), link)
                + node.ports().stream()
                        .filter(port -> !MappingInstance.has(port, "RETURN"))
                        .map(port -> (!MappingInstance.has(port, "OUTPUT")
                                        ? ""
                                        : MappingInstance.has(port, "INPUT") ? "INOUT " : "OUT ")
                                + ":" + Calls.name(port))
                        .collect(Collectors.joining(", ", "(", ")"));
        String sql = node.ports("RETURN").stream()
                        .map(port -> "OUT :" + Calls.name(port) + " = ")
                        .collect(Collectors.joining())
                + call;
        draft.affects(node, "calls a stored procedure for each row, and commits each call");
        Map<String, Scalar> values = new Calls(step)
                .send(
                        node,
                        arguments,
                        YamlTree.map(
                                "connection",
                                link.name(),
                                "run",
                                node.ports("OUTPUT").isEmpty() && link.executes() ? "{" + sql + "}" : sql,
                                "on-error",
                                "keep"),
                        node.ports("OUTPUT"));
        step.convert().failures().raiseUnlessNull(Objects.requireNonNull(values.get(RowCall.ERROR)));
        return values;
    }
}
