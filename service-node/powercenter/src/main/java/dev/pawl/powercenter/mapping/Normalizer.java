package dev.pawl.powercenter.mapping;

import dev.pawl.powercenter.export.Element;
import dev.pawl.powercenter.export.MappingInstance;
import dev.pawl.powercenter.export.Unconvertible;
import dev.pawl.powercenter.sql.Conversions;
import dev.pawl.powercenter.sql.PortType;
import dev.pawl.powercenter.sql.Scalar;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;

/** Gives a row for each occurrence, NULL or not, of rows or of COBOL records. The generated key counts those. */
record Normalizer(Pipeline pipeline, MappingInstance node) {
    Map<String, RowSet.Cell> normalize() {
        boolean reads = !node.sources().isEmpty();
        Map<String, Integer> occurs = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
        (reads ? node.sources().get(0) : node)
                .definition()
                .all("SOURCEFIELD")
                .forEach(field -> count(field, 0, occurs));
        Map<String, List<Scalar>> inputs = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
        StepWriter step;
        if (reads) {
            step = new CobolInput(pipeline.draft(), node.sources().get(0))
                    .read(
                            node,
                            node.usedPorts().stream()
                                    .filter(port -> !MappingInstance.has(port, "GENERATED"))
                                    .map(Normalizer::field)
                                    .toList(),
                            occurs,
                            inputs);
            step.flush(node.name() + "_records");
        } else {
            step = pipeline.open(node, node.ports("INPUT"));
            Combining.requireInserts(step);
            node.ports("INPUT")
                    .forEach(port -> inputs.computeIfAbsent(field(port), none -> new ArrayList<>())
                            .add(step.port(port.name())));
        }
        int most = Math.max(
                1, occurs.values().stream().mapToInt(count -> count).max().orElse(0));
        String occurrence = step.rows().column("_occurrence");
        Selection selection = step.selection();
        for (Element port : node.usedPorts()) {
            int count = Math.max(1, occurs.getOrDefault(field(port), 0));
            List<Scalar> given = inputs.getOrDefault(field(port), List.of(Scalar.nullOf(PortType.NULL)));
            Scalar value;
            if (MappingInstance.has(port, "GENERATED KEY")) {
                value = step.keep(
                        port.name(),
                        Scalar.of(
                                SharedNumbers.firstKey(step, port) + " + row_number() " + step.window() + " - 1",
                                PortType.BIGINT));
            } else if (MappingInstance.has(port, "GENERATED COLUMN ID")) {
                value = Scalar.of(
                        count == most
                                ? occurrence
                                : "CASE WHEN " + occurrence + " <= " + count + " THEN " + occurrence + " ELSE 0 END",
                        PortType.INTEGER);
            } else if (given.size() == 1
                    || (given.size() == most && Set.copyOf(given).size() == 1)) {
                value = step.keep(
                        port.name(),
                        step.convert().to(given.get(0), step.convert().port(port)));
            } else {
                List<Scalar> each = given.stream()
                        .map(one -> step.keep(
                                port.name(),
                                step.convert().to(one, step.convert().port(port))))
                        .toList();
                value = Scalar.of(each + "[" + occurrence + "]", Conversions.widest(each));
            }
            selection.output(port.name(), port.name(), value);
        }
        step.settle();
        if (most == 1 && node.ports("GENERATED COLUMN ID").isEmpty()) {
            return step.emit(node.name(), selection, "", "", RowSet.ORDER);
        }
        step.layer(
                from -> "SELECT * FROM " + from + ", range(1, " + (most + 1) + ") AS occurrences(" + occurrence + ")");
        return step.emit(node.name(), selection, "", "", Reshaping.numbered(List.of(RowSet.ORDER, occurrence)));
    }

    private static String field(Element port) {
        return port.get("REF_SOURCE_FIELD").isEmpty() ? port.name() : port.get("REF_SOURCE_FIELD");
    }

    /** How often each field occurs, by itself or with its group; 0 for one that is in no table. */
    private static void count(Element field, int above, Map<String, Integer> occurs) {
        int own = field.number("OCCURS");
        if (own > 1 && above > 1) {
            throw new Unconvertible("its field " + field.name() + " is a table within a table");
        }
        occurs.put(field.name(), Math.max(own, above));
        field.all("SOURCEFIELD").forEach(child -> count(child, Math.max(own, above), occurs));
    }
}
