package dev.pawl.powercenter.mapping;

import dev.pawl.definition.RowCall;
import dev.pawl.powercenter.export.Attributes;
import dev.pawl.powercenter.export.Element;
import dev.pawl.powercenter.export.MappingInstance;
import dev.pawl.powercenter.export.Unconvertible;
import dev.pawl.powercenter.sql.PortType;
import dev.pawl.powercenter.sql.Scalar;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * A SQL transformation in query mode. Each row comes out with each row of its answer, or with NULLs if there is none.
 */
record SqlTransformation(Pipeline pipeline, MappingInstance node) {
    private static final Pattern PORT = Pattern.compile("\\?([\\w#@$]+)\\?|~([\\w#@$]+)~");
    private static final String ERROR = "SQLError";

    Map<String, RowSet.Cell> send() {
        Attributes settings = node.settings();
        List<String> statements = DatabaseSql.split(settings.get("SQL_Query"));
        if (settings.number("SQL_Mode", 0) != 0
                || settings.number("Connection_Type", 0) != 0
                || settings.is("Is_Stats_Option_Selected")
                || statements.size() != 1) {
            throw new Unconvertible(
                    "it runs scripts or several statements, counts rows, or takes its connection from the row");
        }
        String query = statements.get(0);
        StepWriter step = pipeline.open(node, node.ports("INPUT"));
        Map<String, Scalar> values = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
        values.put(ERROR, Scalar.nullOf(PortType.TEXT));
        node.ports("INPUT")
                .forEach(port ->
                        Stream.of("", "_output").forEach(end -> values.put(port.name() + end, step.port(port.name()))));
        List<Element> results = node.ports("OUTPUT").stream()
                .filter(port -> !values.containsKey(port.name()))
                .toList();
        boolean selects = query.matches("(?is)(\\s|--[^\\n]*|/\\*.*?\\*/)*(select|with)\\b.*");
        boolean reads = selects && !query.matches("(?is).*(nextval|next value|\\b(into|update|delete)\\b).*");
        values.putAll(
                reads && DatabaseSql.isSteady(query) && !PORT.matcher(query).find()
                        ? fixed(step, query, results)
                        : perRow(step, query, reads, selects ? results : List.of()));
        results.forEach(port ->
                values.putIfAbsent(port.name(), Scalar.nullOf(step.convert().port(port))));
        long most = settings.is("Is Active") ? settings.number("Max_Out_Row_Count", 0) : 1;
        Scalar number = Objects.requireNonNull(values.get(RowSet.ORDER));
        if (most > 0) {
            step.layer(from -> "SELECT * FROM " + from + "\nQUALIFY row_number() OVER (PARTITION BY " + RowSet.ORDER
                    + " ORDER BY " + number + ") <= " + most);
        }
        if (!settings.is("Is Active")) {
            return step.finish(values);
        }

        Selection selection = step.selection();
        node.usedPorts()
                .forEach(port ->
                        selection.output(port.name(), port.name(), Objects.requireNonNull(values.get(port.name()))));
        return step.emit(node.name(), selection, "", "", Reshaping.numbered(List.of(RowSet.ORDER, number.sql())));
    }

    /** A query that is the same for every row is a source. */
    private Map<String, Scalar> fixed(StepWriter step, String query, List<Element> results) {
        Map<String, String> declared = new LinkedHashMap<>();
        Map<String, Scalar> values = new HashMap<>();
        List<String> names = new ArrayList<>();
        Scalar number = Scalar.of(step.rows().column("_result"), PortType.BIGINT);
        for (Element port : results) {
            names.add(step.rows().column(port.name()));
            declared.put(port.name(), step.convert().port(port).sql());
        }
        SessionDraft draft = step.draft();
        Connections.Link link = draft.context().connection(node);
        String source = draft.query(
                node.name() + "_source",
                link.name(),
                draft.context().names().within(node).databaseSql(query, link),
                declared);
        step.settle();
        step.layer(from -> "SELECT * FROM " + from + " LEFT JOIN (SELECT *, row_number() OVER () AS " + number
                + " FROM " + source + " AS result(" + String.join(", ", names) + ")) ON TRUE");
        results.forEach(port -> values.put(
                port.name(),
                step.convert()
                        .to(
                                Qualifier.fetched(
                                        names.get(values.size()), step.convert().port(port)),
                                step.convert().port(port))));
        values.put(RowSet.ORDER, number);
        return values;
    }

    private Map<String, Scalar> perRow(StepWriter step, String query, boolean reads, List<Element> results) {
        MappingContext context = step.draft().context();
        Connections.Link link = context.connection(node);
        Map<String, Scalar> arguments = new LinkedHashMap<>();
        String sql = PORT.matcher(context.names().within(node).databaseSql(query, link))
                .replaceAll(found -> {
                    Element port = node.port(found.group(found.group(1) != null ? 1 : 2));
                    arguments.put(Calls.name(port), step.port(port.name()));
                    return found.group(1) != null ? ":" + Calls.name(port) : "PASTE(:" + Calls.name(port) + ")";
                });
        // Quotes around a pasted port make it a text, which is safer bound.
        String bound = sql.replaceAll("'PASTE\\((:\\w+)\\)'", "$1");
        if (Pattern.compile("'[^']*'")
                .matcher(bound)
                .results()
                .anyMatch(text -> text.group().contains("PASTE(:"))) {
            throw new Unconvertible("it pastes a port into a part of a quoted text");
        }
        if (reads) {
            context.requireNoTarget(query);
        } else {
            step.draft().affects(node, "sends a statement for each row, and commits each");
        }
        Map<String, Scalar> values = new Calls(step)
                .send(
                        node,
                        arguments,
                        YamlTree.map(
                                "connection",
                                link.name(),
                                reads ? "ask" : "run",
                                bound,
                                "cache",
                                reads && DatabaseSql.isSteady(query) ? true : null,
                                "on-error",
                                "keep"),
                        results);
        Scalar error = Objects.requireNonNull(values.get(RowCall.ERROR));
        if (node.usedPorts().contains(node.port(ERROR))) {
            values.put(ERROR, step.convert().to(error, step.convert().port(node.port(ERROR))));
        } else {
            // PowerCenter would pass the row on, and nobody would know.
            step.convert().failures().raiseUnlessNull(error);
            context.note(
                    node.described() + " has its port SQLError unlinked, so a row whose statement fails is rejected");
        }
        return values;
    }
}
