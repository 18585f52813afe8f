package dev.pawl.powercenter.mapping;

import dev.pawl.expression.DateFormat;
import dev.pawl.powercenter.export.Element;
import dev.pawl.powercenter.export.MappingInstance;
import dev.pawl.powercenter.export.Unconvertible;
import dev.pawl.powercenter.sql.Conversions;
import dev.pawl.powercenter.sql.DateSql;
import dev.pawl.powercenter.sql.PortType;
import dev.pawl.powercenter.sql.Scalar;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;

/**
 * XML sources and targets. An export has their views and keys, but not in a form that shows each column's place in the
 * document. So the names that the Designer gives are followed: the view X_order is the elements named order, and a
 * column is their child or attribute of its name. A column that no element has fails the session.
 */
record XmlViews(SessionDraft draft, MappingInstance node) {
    private static final String FILE = "_file";

    private static String element(String view) {
        return view.replaceFirst("^X_", "").replaceFirst("^(tns\\d*|n\\d+)_", "");
    }

    private List<Element> fields(String view) {
        return node.ports().stream()
                .filter(field -> field.get("GROUP").equals(view))
                .toList();
    }

    private Optional<Element> key(String view, String prefix) {
        return fields(view).stream()
                .filter(field -> field.name().startsWith(prefix))
                .findFirst();
    }

    /** The view that this one's foreign key leads to. */
    private Optional<String> parent(String view) {
        return key(view, "FK_")
                .map(key -> node.ports().stream()
                        .filter(field -> field.name().equals(key.get("REFERENCEDFIELD"))
                                || field.name().equals(key.name().replaceFirst("^FK_(.*?)\\d*$", "XPK_$1")))
                        .findFirst()
                        .orElseThrow(() -> new Unconvertible("its key " + key.name() + " leads to no view"))
                        .get("GROUP"));
    }

    private void note() {
        draft.context()
                .note("the elements of " + node.name()
                        + " are found by the names of its views and columns, since the export does not show"
                        + " their paths; compare a file");
    }

    /** Each view gives rows of its own. */
    Map<String, RowSet.Cell> read(MappingInstance reader, UnaryOperator<Element> fieldOf) {
        note();
        Map<String, RowSet.Cell> cells = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
        Map<String, StepWriter> views = new HashMap<>();
        Map<String, String> firstKeys = new HashMap<>();
        Map<String, Object> place = new FileLocation(draft, node).input(reader);
        Function<String, StepWriter> rows = view -> views.computeIfAbsent(
                view,
                none -> start(
                        reader,
                        view,
                        place,
                        reader.usedPorts().stream().map(fieldOf).toList()));
        BiFunction<String, String, String> number = (view, row) -> firstKeys.computeIfAbsent(
                        view,
                        none -> SharedNumbers.firstKey(
                                rows.apply(view),
                                reader.ports().stream()
                                        .filter(port -> reader.input(port).isPresent()
                                                && key(view, "XPK_").equals(Optional.of(fieldOf.apply(port))))
                                        .findFirst()
                                        .orElse(Element.NONE)))
                + " + " + row + " - 1";
        reader.usedPorts().stream()
                .collect(Collectors.groupingBy(
                        port -> fieldOf.apply(port).get("GROUP"), LinkedHashMap::new, Collectors.toList()))
                .forEach((view, ports) -> {
                    StepWriter step = rows.apply(view).beside(reader);
                    Map<String, Scalar> values = new HashMap<>();
                    for (Element port : ports) {
                        Element field = fieldOf.apply(port);
                        step.convert().failures().at(port.name());
                        Scalar value = field.name().startsWith("XPK_")
                                ? Scalar.compound(number.apply(view, RowSet.ORDER), PortType.BIGINT)
                                : field.name().startsWith("FK_")
                                        ? Scalar.compound(
                                                number.apply(
                                                        parent(view).orElseThrow(),
                                                        above(
                                                                        step,
                                                                        rows.apply(parent(view)
                                                                                .orElseThrow()),
                                                                        view)
                                                                .sql()),
                                                PortType.BIGINT)
                                        : parsed(step, Scalar.of(Scalar.name(field.name()), PortType.TEXT), field);
                        step.input(port, step.convert().to(value, step.convert().port(port)));
                        values.put(port.name(), step.port(port.name()));
                    }
                    step.flush(reader.name() + "_" + view);
                    cells.putAll(step.cells(values));
                });
        return cells;
    }

    /** The number of each row's parent among the rows of its view. */
    private static Scalar above(StepWriter step, StepWriter parents, String view) {
        Scalar number = step.keep(
                "parent",
                Scalar.of(
                        "(SELECT above._row FROM " + parents.rows().relation() + " above WHERE above._id = "
                                + Scalar.name("_parent_of_" + view) + ")",
                        PortType.BIGINT));
        step.convert()
                .failures()
                .abort(
                        number + " IS NULL",
                        "an element " + element(view)
                                + " is not directly in its parent view's; mend the source's path for _parent");
        return number;
    }

    /** A value that is not of its type fails the session, as an invalid document does in PowerCenter. */
    private static Scalar parsed(StepWriter step, Scalar text, Element field) {
        PortType type = step.convert().port(field);
        Scalar given = Scalar.call(PortType.TEXT, "nullif", text, "''");
        if (type.is(PortType.Kind.TEXT)) {
            return given;
        }
        Scalar value = Scalar.of("TRY_CAST(" + given + " AS " + type.sql() + ")", type);
        step.convert()
                .failures()
                .abort(
                        given + " IS NOT NULL AND " + value + " IS NULL",
                        field.name() + " has a value that is no " + field.get("DATATYPE"));
        return value;
    }

    private StepWriter start(MappingInstance reader, String view, Map<String, Object> place, List<Element> used) {
        Selection selection = new Selection(draft.context().operation());
        StepWriter step = new StepWriter(draft, reader, selection.rows(), Set.of());
        Map<String, Object> columns = YamlTree.map("_id", YamlTree.map("path", "id()", "type", "text"));
        selection.add("_id", Scalar.of(FILE + " || '/' || _id", PortType.TEXT));
        if (parent(view).isPresent()) {
            columns.put("_parent", YamlTree.map("path", "../id()", "type", "text"));
            selection.add("_parent_of_" + view, Scalar.of(FILE + " || '/' || _parent", PortType.TEXT));
        }
        for (Element field : fields(view)) {
            if (used.contains(field) && !field.name().matches("(XPK|FK)_.*")) {
                columns.put(
                        field.name(),
                        field.name().equals(element(view))
                                ? YamlTree.map("path", ".", "type", "text")
                                : field.name().equals(element(field.name()))
                                        ? "text"
                                        : YamlTree.map("path", element(field.name()), "type", "text"));
                selection.add(field.name(), Scalar.of(Scalar.name(field.name()), PortType.TEXT));
            }
        }
        Map<String, Object> source = new LinkedHashMap<>(place);

        source.putAll(YamlTree.map(
                "format", "xml", "rows", "//" + element(view), "file-name-column", FILE, "columns", columns));
        step.startFrom(StepWriter.select(selection.items("row_number() OVER ()")) + "\nFROM "
                + draft.source(node.name() + "_" + view + "_source", source));
        step.flush(reader.name() + "_" + view + "_rows");
        return step;
    }

    /** A document in which each view has at most one other below it. */
    Map<String, Object> target(Pipeline pipeline) {
        note();
        List<String> views = node.ports().stream()
                .filter(field -> node.input(field).isPresent())
                .map(field -> field.get("GROUP"))
                .distinct()
                .toList();
        List<String> chain = new ArrayList<>();
        while (chain.size() < views.size()) {
            Optional<String> above = chain.stream().reduce((first, second) -> second);
            List<String> next = views.stream()
                    .filter(view -> parent(view).filter(views::contains).equals(above))
                    .toList();
            if (next.size() != 1) {
                throw new Unconvertible("it has several views side by side; only one below another is written");
            }
            chain.add(next.get(0));
        }
        Map<String, Object> columns = new LinkedHashMap<>();
        List<String> steps = new ArrayList<>();
        StringBuilder from = new StringBuilder();
        for (String view : chain) {
            List<Element> fields = fields(view).stream()
                    .filter(field -> node.input(field).isPresent())
                    .toList();
            StepWriter step = pipeline.open(node, fields, Optional.empty(), (each, field, value) -> value);
            List<String> items = new ArrayList<>(List.of(RowSet.ORDER));
            for (Element field : fields) {
                step.convert().failures().at(field.name());
                items.add(Scalar.alias(
                        xmlText(step.convert(), step.port(field.name()), field).sql(), Scalar.name(field.name())));
                if (!field.name().matches("(XPK|FK)_.*")) {
                    columns.put(
                            field.name(),
                            YamlTree.map(
                                    "path", "../".repeat(chain.size() - 1 - steps.size()) + element(field.name())));
                }
            }
            String rows = step.step(node.name() + "_" + view, step.select(items, "", ""));
            from.append(
                    steps.isEmpty()
                            ? rows
                            : joined(steps.get(steps.size() - 1), rows, chain.get(steps.size() - 1), view));
            steps.add(rows);
        }
        String root = parent(chain.get(0))
                .map(XmlViews::element)
                .orElse(node.definition().name());
        Map<String, Object> target = new FileLocation(draft, node).output();
        target.putAll(YamlTree.map(
                "format",
                "xml",
                "rows",
                chain.stream()
                        .map(XmlViews::element)
                        .collect(Collectors.joining(
                                "/", chain.size() > 1 && parent(chain.get(0)).isEmpty() ? "/" : "/" + root + "/", "")),
                "columns",
                columns,
                "sql",
                StepWriter.select(columns.keySet().stream().map(Scalar::name).toList()) + "\nFROM " + from
                        + "\nORDER BY "
                        + steps.stream().map(each -> each + "." + RowSet.ORDER).collect(Collectors.joining(", "))));
        return target;
    }

    /** Pawl writes a parent only with a child, so one without fails the session. */
    private String joined(String above, String rows, String parent, String view) {
        String on = " ON " + Scalar.name(key(parent, "XPK_").map(Element::name).orElse("")) + " = "
                + Scalar.name(key(view, "FK_").orElseThrow().name());
        draft.check(
                rows + "_parents",
                "SELECT count(*) = 0, 'an element " + element(parent) + " has no " + element(view)
                        + ", or the reverse' FROM " + above + " FULL JOIN " + rows + on + " WHERE " + above
                        + "._row IS NULL OR " + rows + "._row IS NULL");
        return " JOIN " + rows + on;
    }

    private static Scalar xmlText(Conversions convert, Scalar value, Element field) {
        PortType type = PortType.of(field);
        if (!type.is(PortType.Kind.TIME)) {
            return convert.text(convert.to(value, convert.port(field)));
        }
        return DateSql.format(
                convert.time(value),
                DateFormat.of(field.get("DATATYPE").endsWith("date") ? "YYYY-MM-DD" : "YYYY-MM-DD\"T\"HH24:MI:SS"));
    }
}
