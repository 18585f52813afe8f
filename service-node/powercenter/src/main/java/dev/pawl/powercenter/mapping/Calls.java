package dev.pawl.powercenter.mapping;

import com.google.common.collect.Maps;
import dev.pawl.definition.RowCall;
import dev.pawl.powercenter.export.Element;
import dev.pawl.powercenter.export.MappingInstance;
import dev.pawl.powercenter.sql.Conversions;
import dev.pawl.powercenter.sql.PortType;
import dev.pawl.powercenter.sql.Scalar;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** Sends a statement to a database for each row, and gives the answer as ports' values. */
record Calls(StepWriter step) {
    /**
     * @param keys of the calling step
     * @param answer the ports that take its columns
     * @return their values, the number of each row of an answer under {@code _row}, and any error that is kept
     */
    Map<String, Scalar> send(
            MappingInstance callee, Map<String, Scalar> arguments, Map<String, Object> keys, List<Element> answer) {
        Conversions convert = step.convert();
        Map<String, PortType> columns = new LinkedHashMap<>();
        // Numbers come as text, and are rounded here as a port rounds them.
        answer.forEach(port -> columns.put(
                name(port), convert.port(port).is(PortType.Kind.TIME) ? convert.port(port) : PortType.TEXT));
        keys.putAll(YamlTree.map(
                "columns",
                new LinkedHashMap<>(
                        Maps.transformValues(columns, type -> type.is(PortType.Kind.TIME) ? "timestamp" : "text"))));
        if (keys.containsKey("on-error")) {
            columns.put(RowCall.ERROR, PortType.TEXT);
        }
        Map<String, Scalar> values = step.call(callee.name(), arguments, "TRUE", keys, columns);
        answer.forEach(port -> values.put(
                port.name(),
                step.keep(
                        port.name(), convert.to(Objects.requireNonNull(values.get(name(port))), convert.port(port)))));
        return values;
    }

    /** What a statement calls a port. */
    static String name(Element port) {
        return port.name().replaceAll("\\W", "_");
    }
}
