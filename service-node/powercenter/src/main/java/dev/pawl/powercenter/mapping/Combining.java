package dev.pawl.powercenter.mapping;

import dev.pawl.powercenter.export.Attributes;
import dev.pawl.powercenter.export.Element;
import dev.pawl.powercenter.export.MappingInstance;
import dev.pawl.powercenter.export.Unconvertible;
import dev.pawl.powercenter.sql.Comparison;
import dev.pawl.powercenter.sql.Conversions;
import dev.pawl.powercenter.sql.PortType;
import dev.pawl.powercenter.sql.Scalar;
import dev.pawl.powercenter.sql.TextSql;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;

/** The transformations that make rows of several inputs, or several rows of one. */
final class Combining {
    private final Pipeline pipeline;
    private final MappingInstance node;
    private final SessionDraft draft;
    private final Selection selection;

    Combining(Pipeline pipeline, MappingInstance node) {
        this.pipeline = pipeline;
        this.node = node;
        this.draft = pipeline.draft();
        this.selection = new Selection(draft.context().operation());
    }

    /** What PowerCenter makes of marked rows here differs from one transformation to the next. */
    static void requireInserts(StepWriter step) {
        if (step.draft().context().isDataDriven() && !step.rows().operation().equals(RowSet.INSERT)) {
            throw new Unconvertible("its rows are already marked by an update strategy");
        }
    }

    private StepWriter open(List<Element> ports) {
        StepWriter step = pipeline.open(node, ports);
        requireInserts(step);
        return step;
    }

    /** The ports as a subquery's columns, under these names. */
    private static String side(StepWriter step, List<Element> ports, Function<Element, String> name, String order) {
        List<String> items = new ArrayList<>(ports.stream()
                .map(port -> Scalar.alias(step.port(port.name()).sql(), Scalar.name(name.apply(port))))
                .toList());
        items.add(order);
        return step.select(items, "", "");
    }

    private Map<String, RowSet.Cell> emit(String order, String from) {
        selection.rows().advance(draft.step(node.name(), StepWriter.select(selection.items(order)) + "\nFROM " + from));
        return selection.cells();
    }

    private Scalar column(Element port) {
        return Scalar.of(Scalar.name(port.name()), draft.conversions().port(port));
    }

    /** Rows come in the detail's order, and unmatched master rows after them. NULL matches nothing. */
    Map<String, RowSet.Cell> join() {
        List<Element> masters = node.ports("MASTER");
        List<Element> details =
                node.ports().stream().filter(port -> !masters.contains(port)).toList();
        String master = side(open(masters), masters, Element::name, RowSet.ORDER + " AS _master");
        String detail = side(open(details), details, Element::name, RowSet.ORDER + " AS _detail");
        Attributes settings = node.settings();
        boolean ignoreCase = settings.isOff("Case Sensitive String Comparison");
        String on = Comparison.all(settings.get("Join Condition")).stream()
                .map(each -> {
                    List<Scalar> both = draft.conversions()
                            .alike(List.of(column(node.port(each.left())), column(node.port(each.right()))), false);
                    return TextSql.folded(both.get(0), ignoreCase) + " "
                            + each.operator().written() + " " + TextSql.folded(both.get(1), ignoreCase);
                })
                .collect(Collectors.joining(" AND "));
        String kind = settings.says("Join Type", "full")
                ? "FULL "
                : settings.says("Join Type", "master") ? "LEFT " : settings.says("Join Type", "detail") ? "RIGHT " : "";
        node.usedPorts().forEach(port -> selection.output(port.name(), port.name(), column(port)));
        return emit(
                Reshaping.numbered(List.of("_detail", "_master")),
                StepWriter.nested(detail) + " " + kind + "JOIN " + StepWriter.nested(master) + " ON " + on);
    }

    /** PowerCenter promises no order here. Each group's rows follow those of the group before. */
    Map<String, RowSet.Cell> union() {
        List<Element> outputs = node.ports("OUTPUT");
        Map<String, String> feeds = new HashMap<>();
        node.definition()
                .all("FIELDDEPENDENCY")
                .forEach(each -> feeds.put(each.get("INPUTFIELD"), each.get("OUTPUTFIELD")));
        List<String> parts = new ArrayList<>();
        for (Element group : node.definition().ordered("GROUP", "ORDER")) {
            List<Element> ports = node.ports("INPUT").stream()
                    .filter(port -> port.get("GROUP").equals(group.name()))
                    .toList();
            if (ports.stream().anyMatch(port -> node.input(port).isPresent())) {
                if (ports.size() != outputs.size()) {
                    throw new Unconvertible("its group " + group.name() + " has other ports than its output");
                }
                parts.add(StepWriter.nested(side(
                        open(ports),
                        ports,
                        port -> feeds.getOrDefault(
                                port.name(), outputs.get(ports.indexOf(port)).name()),
                        parts.size() + " AS _group, " + RowSet.ORDER + " AS _position")));
            }
        }
        node.usedPorts().forEach(port -> selection.output(port.name(), port.name(), column(port)));
        return emit(
                Reshaping.numbered(List.of("_group", "_position")),
                "(" + String.join(" UNION ALL BY NAME ", parts) + ")");
    }

    /** A row for each occurrence, NULL or not. The generated key counts input rows. */
    Map<String, RowSet.Cell> normalize() {
        List<Element> fields = node.definition().all("SOURCEFIELD");
        if (!node.sources().isEmpty()
                || fields.stream()
                        .anyMatch(field -> !field.children().isEmpty()
                                || !field.get("REDEFINES").isEmpty()
                                || field.get("FIELDTYPE").equals("GRPITEM"))) {
            throw new Unconvertible("it reads COBOL records, or has nested or redefined fields");
        }
        StepWriter step = open(node.ports("INPUT"));
        int most = fields.stream()
                .mapToInt(field -> Math.max(1, field.number("OCCURS")))
                .max()
                .orElse(1);
        String occurrence = step.rows().column("_occurrence");
        for (Element port : node.usedPorts()) {
            List<Scalar> inputs = node.ports("INPUT").stream()
                    .filter(each -> each.get("REF_SOURCE_FIELD").equals(port.get("REF_SOURCE_FIELD")))
                    .map(each -> step.port(each.name()))
                    .toList();
            Scalar value;
            if (MappingInstance.has(port, "GENERATED KEY")) {
                value = step.keep(port.name(), generatedKey(step, port));
            } else if (MappingInstance.has(port, "GENERATED COLUMN ID")) {
                value = Scalar.of(
                        inputs.size() == most
                                ? occurrence
                                : "CASE WHEN " + occurrence + " <= " + inputs.size() + " THEN " + occurrence
                                        + " ELSE 0 END",
                        PortType.INTEGER);
            } else if (inputs.size() == 1
                    || (inputs.size() == most && Set.copyOf(inputs).size() == 1)) {
                value = inputs.get(0);
            } else {
                value = Scalar.of(
                        inputs.stream()
                                .map(Scalar::sql)
                                .collect(Collectors.joining(", ", "[", "][" + occurrence + "]")),
                        Conversions.widest(inputs));
            }
            selection.output(port.name(), port.name(), value);
        }
        step.settle();
        step.layer(
                from -> "SELECT * FROM " + from + ", range(1, " + (most + 1) + ") AS occurrences(" + occurrence + ")");
        return step.emit(node.name(), selection, "", "", Reshaping.numbered(List.of(RowSet.ORDER, occurrence)));
    }

    private Scalar generatedKey(StepWriter step, Element port) {
        long current = node.settings().is("Restart") ? 1 : Math.max(1, port.number("SEQUENCE_GENERATOR_VALUE"));
        String first = Long.toString(current);
        if (!node.settings().is("Reset") && !node.settings().is("Restart")) {
            String variable = draft.context().counter(node, port.name(), current);
            first = "$$" + variable;
            draft.setFinalValue(variable, first + " + (SELECT count(*) " + step.fromReached() + ")");
        }
        return Scalar.of(first + " + row_number() " + step.window() + " - 1", PortType.BIGINT);
    }

    /** A SQL transformation whose one query is the same for every row gives each row with each of the query's. */
    Map<String, RowSet.Cell> query() {
        Attributes settings = node.settings();
        String query = settings.get("SQL_Query");
        if (settings.number("SQL_Mode", 0) != 0
                || settings.number("Connection_Type", 0) != 0
                || settings.is("Is_Stats_Option_Selected")
                || !settings.is("Is Active")
                || !query.matches("(?is)select\\s[^?~;]*;?")
                || query.matches("(?is).*nextval.*")) {
            throw new Unconvertible("it sends SQL to the database for each row; only a fixed SELECT is converted");
        }
        StepWriter step = open(node.ports("INPUT"));
        Map<String, String> declared = new LinkedHashMap<>();
        List<String> names = new ArrayList<>();
        for (Element port : node.ports("OUTPUT")) {
            Optional<Element> passed = node.ports("INPUT").stream()
                    .filter(each -> (each.name() + "_output").equalsIgnoreCase(port.name()))
                    .findFirst();
            Scalar value = passed.map(each -> step.port(each.name())).orElse(Scalar.nullOf(PortType.TEXT));
            if (passed.isEmpty() && !port.name().equalsIgnoreCase("SQLError")) {
                PortType type = step.convert().port(port);
                names.add(step.rows().column(port.name()));
                declared.put(port.name(), type.sql());
                value = step.convert().to(Qualifier.fetched(names.get(names.size() - 1), type), type);
            }
            selection.output(port.name(), port.name(), value);
        }
        Connections.Link link = draft.context().connection(node);
        String source = draft.query(
                node.name() + "_source",
                link.name(),
                draft.context().names().within(node).databaseSql(query, link),
                declared);
        String number = step.rows().column("_result");
        long most = settings.number("Max_Out_Row_Count", 0);
        step.settle();
        step.layer(from -> "SELECT * FROM " + from + " LEFT JOIN (SELECT *, row_number() OVER () AS " + number
                + " FROM " + source + " AS result(" + String.join(", ", names) + ")"
                + (most > 0 ? " LIMIT " + most : "") + ") ON TRUE");
        return step.emit(node.name(), selection, "", "", Reshaping.numbered(List.of(RowSet.ORDER, number)));
    }
}
