package dev.pawl.powercenter.mapping;

import dev.pawl.powercenter.export.Attributes;
import dev.pawl.powercenter.export.Element;
import dev.pawl.powercenter.export.MappingInstance;
import dev.pawl.powercenter.export.Unconvertible;
import dev.pawl.powercenter.sql.PortType;
import dev.pawl.powercenter.sql.Scalar;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;

/** JMS and MQ sources and targets whose messages are text. */
record MessageQueues(SessionDraft draft, MappingInstance node) {
    private static final String BODY = "(?i)BodyText|MESSAGE_DATA";
    private static final String PROPERTY = "(?i)Property_.+|JMSCorrelationID|JMSType";

    /** @param fields the source's field for each port */
    StepWriter read(MappingInstance reader, List<Element> ports, UnaryOperator<Element> fields) {
        Selection selection = new Selection(draft.context().operation());
        StepWriter step = new StepWriter(draft, reader, selection.rows(), Set.of());
        for (Element port : ports) {
            String name = fields.apply(port).name();
            String value = name.matches(BODY)
                    ? "body"
                    : name.matches("(?i)JMSMessageID")
                            ? "id"
                            : "json_extract_string(properties, " + Scalar.literal("$.\"" + property(name) + "\"") + ")";
            step.convert().failures().at(port.name());
            step.input(
                    port,
                    step.convert()
                            .to(
                                    selection.add(port.name(), Scalar.of(value, PortType.TEXT)),
                                    step.convert().port(port)));
        }
        Attributes settings = reader.settings();
        reader.settings().refuse("Source Filter");
        BiFunction<String, String, Optional<String>> limit = (name, unit) -> Optional.of(
                        settings.number(name, node.settings().number(name, 0)))
                .filter(number -> number > 0)
                .map(number -> number + unit);
        draft.streams(YamlTree.map(
                "idle",
                limit.apply("Idle Time", "s").orElse(null),
                "messages",
                limit.apply("Message Count", "").map(Long::valueOf).orElse(null),
                "time",
                limit.apply("Reader Time Limit", "s").orElse(null)));
        step.startFrom(StepWriter.select(selection.items("row_number() OVER ()")) + "\nFROM "
                + draft.source(
                        node.name() + "_source",
                        place(reader),
                        Map.of("id", "VARCHAR", "body", "VARCHAR", "properties", "VARCHAR")));
        return step;
    }

    Map<String, Object> target(Pipeline pipeline) {
        List<Element> fields = node.ports().stream()
                .filter(field -> node.input(field).isPresent())
                .toList();
        StepWriter step = pipeline.open(
                node,
                fields,
                Optional.empty(),
                (each, field, value) -> each.convert()
                        .to(value, PortType.of(field).is(PortType.Kind.TEXT) ? PortType.of(field) : PortType.TEXT));
        Combining.requireInserts(step);
        Element body = fields.stream()
                .filter(field -> field.name().matches(BODY))
                .findFirst()
                .orElseThrow(() -> new Unconvertible("its messages have no text body"));
        List<String> items = new ArrayList<>(List.of(step.port(body.name()) + " AS body"));
        if (fields.size() > 1) {
            items.add(fields.stream()
                    .filter(field -> !field.equals(body))
                    .map(field -> Scalar.literal(property(field.name())) + ", " + step.port(field.name()))
                    .collect(Collectors.joining(
                            ", ", "CAST(json_merge_patch('{}', json_object(", ")) AS VARCHAR) AS properties")));
        }
        Map<String, Object> target = place(node);
        target.put("sql", step.target(items, ""));
        return target;
    }

    private static String property(String field) {
        if (!field.matches(PROPERTY)) {
            throw new Unconvertible("a message in Pawl has nothing like its field " + field);
        }
        return field.replaceFirst("(?i)^Property_", "");
    }

    private Map<String, Object> place(MappingInstance reader) {
        String names = "JMS Destination|Queue Name";
        String name = node.settings().like(names).isEmpty()
                ? reader.settings().like(names)
                : node.settings().like(names);
        if (name.contains("$")) {
            throw new Unconvertible("a parameter names its queue");
        }
        if (name.isEmpty()) {
            draft.context()
                    .note("the queue of " + node.name()
                            + " is named in its connection, which exports do not hold; it is taken to be "
                            + node.definition().name());
        }
        return YamlTree.map(
                "connection",
                draft.context().server(node, reader).orElseThrow().name(),
                node.adapter().contains("Topic") ? "topic" : "queue",
                name.isEmpty() ? node.definition().name() : name);
    }
}
