package dev.pawl.powercenter.mapping;

import dev.pawl.powercenter.export.Attributes;
import dev.pawl.powercenter.export.Element;
import dev.pawl.powercenter.export.MappingInstance;
import dev.pawl.powercenter.export.Medium;
import dev.pawl.powercenter.export.Unconvertible;
import dev.pawl.powercenter.sql.Conversions;
import dev.pawl.powercenter.sql.PortType;
import dev.pawl.powercenter.sql.Scalar;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.UnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A source qualifier. Its filter, join, sorting and override go to the database, in the database's own SQL. */
final class Qualifier {
    private static final Pattern OUTER_JOIN = Pattern.compile("(?s)\\{\\s*(?:oj\\s)?(.*)}(.*)");

    private final SessionDraft draft;
    private final MappingInstance node;
    private final Attributes settings;

    Qualifier(SessionDraft draft, MappingInstance node) {
        this.draft = draft;
        this.node = node;
        this.settings = node.settings();
    }

    /** Unquoted where it can be, so that the database finds it in its own letter case. */
    static String databaseName(String name) {
        return name.matches("[\\p{L}_][\\p{L}\\d_$#]*") ? name : '"' + name.replace("\"", "\"\"") + '"';
    }

    /** A database's column, whose real type is unknown here, as the type that it is declared to have. */
    static Scalar fetched(String column, PortType type) {
        return Scalar.of(column, type).cast(type.is(PortType.Kind.TEXT) ? PortType.TEXT : type);
    }

    Map<String, RowSet.Cell> read() {
        if (node.sources().isEmpty()) {
            throw new Unconvertible("it has no source");
        }
        List<Element> ports = node.usedPorts();
        MappingInstance first = node.sources().get(0);
        if (first.medium() == Medium.XML) {
            return new XmlViews(draft, first).read(node, this::field);
        }
        StepWriter step = switch (first.medium()) {
            case TABLE -> table(ports);
            case FLAT_FILE, XML -> new FileInput(draft, first).read(node, first.ports(), ports, this::field);
            case RECORDS -> records(first, ports);
            case QUEUE -> new MessageQueues(draft, first).read(node, ports, this::field);
        };
        return step.finish(ports.stream().collect(Collectors.toMap(Element::name, port -> step.port(port.name()))));
    }

    private MappingInstance.Pin pin(Element port) {
        return node.input(port)
                .orElseThrow(() -> new Unconvertible("no source column is linked to its port " + port.name()));
    }

    private Element field(Element port) {
        return pin(port).node().port(pin(port).port());
    }

    private StepWriter records(MappingInstance source, List<Element> ports) {
        Map<String, List<Scalar>> values = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
        StepWriter step = new CobolInput(draft, source)
                .read(node, ports.stream().map(port -> field(port).name()).toList(), Map.of(), values);
        ports.forEach(port -> step.input(
                port,
                step.convert()
                        .to(
                                Objects.requireNonNull(values.get(field(port).name()))
                                        .get(0),
                                step.convert().port(port))));
        return step;
    }

    private StepWriter table(List<Element> ports) {
        Connections.Link link = draft.context().connection(node);
        DollarNames names = draft.context().names().within(node);
        names.statements(settings.like("Pre[ -]SQL"), link).ifPresent(draft.before()::add);
        names.statements(settings.like("Post[ -]SQL"), link).ifPresent(draft.after()::add);
        String override = settings.get("Sql Query");
        if (!override.isEmpty()) {
            return fetch(link, override, ports, port -> port, true);
        }
        boolean byName = ports.stream()
                        .map(port -> field(port).name().toLowerCase(Locale.ROOT))
                        .distinct()
                        .count()
                == ports.size();
        return fetch(link, generated(ports), ports, this::field, !byName);
    }

    private String generated(List<Element> ports) {
        List<String> columns = ports.stream()
                .map(port -> column(pin(port).node(), pin(port).port()))
                .toList();
        List<String> tables = new ArrayList<>(
                node.sources().stream().map(Qualifier::from).distinct().toList());
        String join = settings.get("User Defined Join");
        Matcher outer = OUTER_JOIN.matcher(join);
        if (outer.matches()) {
            tables.removeIf(
                    table -> Pattern.compile("(?i)\\b" + Pattern.quote(table.replaceFirst(".*[ .]", "")) + "\\b")
                            .matcher(outer.group(1))
                            .find());
            tables.add(0, outer.group(1).strip());
            join = outer.group(2).strip().replaceFirst("(?i)^(and|where)\\s+", "");
        } else if (join.isEmpty() && node.sources().size() > 1) {
            join = keyJoin();
        }
        String where = Stream.of(settings.get("Source Filter"), join)
                .filter(each -> !each.isEmpty())
                .collect(Collectors.joining("\nAND "));
        int sorted = (int) Math.max(0, Math.min(columns.size(), settings.number("Number Of Sorted Ports", 0)));
        return StepWriter.select(columns)
                        .replaceFirst("SELECT", settings.is("Select Distinct") ? "SELECT DISTINCT" : "SELECT")
                + "\nFROM " + String.join(", ", tables) + (where.isEmpty() ? "" : "\nWHERE " + where)
                + (sorted == 0 ? "" : "\nORDER BY " + String.join(", ", columns.subList(0, sorted)));
    }

    /** With no join given, PowerCenter joins by the keys in the sources' definitions. */
    private String keyJoin() {
        List<String> conditions = new ArrayList<>();
        for (MappingInstance child : node.sources()) {
            for (Element field : child.ports()) {
                node.sources().stream()
                        .filter(parent -> !parent.equals(child)
                                && parent.definition().name().equalsIgnoreCase(field.get("REFERENCEDTABLE")))
                        .forEach(parent -> conditions.add(
                                column(parent, field.get("REFERENCEDFIELD")) + " = " + column(child, field.name())));
            }
        }
        if (conditions.isEmpty() && settings.get("Source Filter").isEmpty()) {
            throw new Unconvertible("it has several sources, and nothing that joins them");
        }
        return String.join("\nAND ", conditions);
    }

    private static String column(MappingInstance source, String field) {
        return databaseName(source.definition().name()) + "." + databaseName(field);
    }

    /** The owner in a definition is only where it was imported from. PowerCenter uses the session's. */
    private static String from(MappingInstance source) {
        String name = databaseName(source.definition().name());
        String owner = source.settings().get("Owner Name");
        String table = source.settings().get("Source Table Name");
        return (owner.isEmpty() ? "" : owner + ".")
                + (table.isEmpty() || table.equalsIgnoreCase(name) ? name : table + " " + name);
    }

    /**
     * Adds the query as a source, and begins a step in which these ports have its columns' values.
     *
     * @param fields what declares each port's column
     */
    StepWriter fetch(
            Connections.Link link,
            String query,
            List<Element> ports,
            UnaryOperator<Element> fields,
            boolean byPosition) {
        Conversions convert = draft.conversions();
        Selection selection = new Selection(draft.context().operation());
        StepWriter step = new StepWriter(draft, node, selection.rows(), Set.of());
        Map<String, String> declared = new LinkedHashMap<>();
        for (Element port : ports) {
            Element field = fields.apply(port);
            String name = byPosition ? port.name() : field.name();
            PortType wanted = convert.port(port);
            PortType held = field.get("DATATYPE").equals("number") ? PortType.DOUBLE : convert.port(field);
            PortType type = held.isNumber() && wanted.isNumber() ? wanted : held;
            declared.put(name, type.sql());
            Scalar value = node.sources().isEmpty()
                    ? fetched(Scalar.name(name), type)
                    : draft.context().trimmed(fetched(Scalar.name(name), type));
            if (field.get("DATATYPE").equals("bit")) {
                value = Scalar.of(
                        "CASE CAST(" + Scalar.name(name) + " AS BOOLEAN) WHEN TRUE THEN 'T' WHEN FALSE THEN 'F' END",
                        PortType.text(1));
            } else if (type.is(PortType.Kind.TEXT)) {
                value = convert.to(
                        value,
                        PortType.text(
                                Math.min(type.size(), wanted.is(PortType.Kind.TEXT) ? wanted.size() : type.size())));
            }
            step.convert().failures().at(port.name());
            step.input(port, step.convert().to(selection.add(port.name(), value), wanted));
        }
        String source = draft.query(
                node.name() + "_source",
                link.name(),
                draft.context().names().within(node).databaseSql(query, link),
                declared);
        String renamed =
                declared.keySet().stream().map(Scalar::name).collect(Collectors.joining(", ", " AS result(", ")"));
        step.startFrom(StepWriter.select(selection.items("row_number() OVER ()")) + "\nFROM " + source
                + (byPosition ? renamed : ""));
        return step;
    }
}
