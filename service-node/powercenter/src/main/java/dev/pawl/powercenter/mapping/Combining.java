package dev.pawl.powercenter.mapping;

import dev.pawl.powercenter.export.Attributes;
import dev.pawl.powercenter.export.Element;
import dev.pawl.powercenter.export.MappingInstance;
import dev.pawl.powercenter.export.Unconvertible;
import dev.pawl.powercenter.sql.Comparison;
import dev.pawl.powercenter.sql.Scalar;
import dev.pawl.powercenter.sql.TextSql;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The transformations that make rows of several inputs. */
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
        selection
                .rows()
                .advance(draft.step(
                        node.name(),
                        SqlLayout.comments(Stream.of(node.definition().get("DESCRIPTION")))
                                + StepWriter.select(selection.items(order)) + "\nFROM " + from));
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
}
