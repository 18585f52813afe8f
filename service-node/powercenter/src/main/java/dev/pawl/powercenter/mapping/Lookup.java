package dev.pawl.powercenter.mapping;

import dev.pawl.expression.Operation;
import dev.pawl.powercenter.export.Attributes;
import dev.pawl.powercenter.export.Element;
import dev.pawl.powercenter.export.MappingInstance;
import dev.pawl.powercenter.export.Unconvertible;
import dev.pawl.powercenter.sql.Comparison;
import dev.pawl.powercenter.sql.PortType;
import dev.pawl.powercenter.sql.Scalar;
import dev.pawl.powercenter.sql.TextSql;
import dev.pawl.powercenter.sql.Translator;
import dev.pawl.powercenter.sql.UniqueNames;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * A lookup with a static cache, as a left join. As in PowerCenter's cache, NULL equals NULL and is otherwise the
 * highest value, and the first of several matches is the first in the order of the lookup's ports.
 */
final class Lookup {
    private final Pipeline pipeline;
    private final MappingInstance node;
    private final Attributes settings;
    private final List<Comparison> comparisons;
    private final List<Element> fetched;
    private final Map<String, RowSet.Cell> cache;
    private final StepWriter cacheStep;
    private final List<String> order = new ArrayList<>();
    private final boolean nullsLow;

    Lookup(Pipeline pipeline, MappingInstance node) {
        this.pipeline = pipeline;
        this.node = node;
        this.settings = node.settings();
        settings.refuse("Dynamic Lookup Cache");
        if (settings.is("Lookup cache persistent") && !settings.is("Re-cache from lookup source")) {
            throw new Unconvertible("it reads a persistent cache, which may differ from its source");
        }
        if (settings.says("Source Type", "qualifier")) {
            throw new Unconvertible("it is a pipeline lookup");
        }
        this.comparisons = Comparison.all(settings.get("Lookup condition"));
        List<Element> keys =
                comparisons.stream().map(each -> node.port(each.left())).toList();
        List<Element> results = node.ports("LOOKUP").stream()
                .filter(port -> node.usedPorts().contains(port)
                        || (node.usedPorts().isEmpty() && MappingInstance.has(port, "RETURN")))
                .toList();
        this.fetched = Stream.concat(keys.stream(), results.stream()).distinct().toList();
        SessionDraft draft = pipeline.draft();
        String override = settings.get("Lookup Sql Override");
        if (node.isFile()) {
            this.cacheStep = new FileInput(draft, node).read(node, node.ports("LOOKUP"), fetched, port -> port);
            this.nullsLow = settings.says("Null ordering", "lowest");
        } else {
            Connections.Link link = draft.context().connection(node);
            this.cacheStep = table(draft, link, override);
            this.nullsLow = link.sortsNullsLow();
        }
        cacheStep.flush(node.name() + "_cache");
        this.cache = cacheStep.cells(
                fetched.stream().collect(Collectors.toMap(Element::name, port -> cacheStep.port(port.name()))));
        boolean last = settings.says("Lookup policy on multiple match", "last");
        // Two dashes at the end of an override cut off the ORDER BY that PowerCenter appends.
        if (!node.isFile() && !override.endsWith("--")) {
            fetched.forEach(
                    port -> order.add(Reshaping.key(cacheStep.port(port.name()).sql(), last, nullsLow)));
        }
        order.add(RowSet.ORDER + (last ? " DESC" : ""));
    }

    private StepWriter table(SessionDraft draft, Connections.Link link, String override) {
        String table = settings.get("Lookup table name");
        boolean written = draft.context().graph().nodes().stream()
                .anyMatch(each ->
                        each.type().equals("TARGET") && each.definition().name().equalsIgnoreCase(table));
        if (settings.isOff("Lookup caching enabled") && written) {
            throw new Unconvertible("it has no cache and reads a target, so it sees rows as the session writes them");
        }
        String filter = settings.get("Lookup Source Filter");
        String query = !override.isEmpty()
                ? override.replaceFirst("\\s*--$", "")
                : StepWriter.select(fetched.stream()
                                .map(port -> Qualifier.databaseName(port.name()))
                                .toList()) + "\nFROM " + table + (filter.isEmpty() ? "" : "\nWHERE " + filter);
        return new Qualifier(draft, node).fetch(link, query, fetched, port -> port, false);
    }

    /** As a transformation in the flow. */
    Map<String, RowSet.Cell> connect(StepWriter step) {
        Map<String, Scalar> values = join(step, step::port);
        node.ports("INPUT").forEach(port -> values.put(port.name(), step.port(port.name())));
        if (!returnsAll()) {
            return step.finish(values);
        }
        Selection selection = new Selection(step.rows().operation());
        node.usedPorts()
                .forEach(port ->
                        selection.output(port.name(), port.name(), Objects.requireNonNull(values.get(port.name()))));
        return step.emit(
                node.name(),
                selection,
                "",
                "",
                Reshaping.numbered(List.of(RowSet.ORDER, String.valueOf(values.get(RowSet.ORDER)))));
    }

    /** As {@code :LKP.name(arguments)} in another transformation. */
    Scalar call(StepWriter step, List<Scalar> arguments) {
        List<Element> inputs = node.ports("INPUT");
        List<Element> returned = node.ports("RETURN");
        if (inputs.size() != arguments.size() || returned.size() != 1 || returnsAll()) {
            throw new Unconvertible(
                    ":LKP." + node.name() + " needs one argument for each input port, and one return port");
        }
        Map<String, Scalar> values = join(
                step,
                name -> step.keep(
                        name,
                        step.convert()
                                .to(
                                        arguments.get(inputs.indexOf(node.port(name))),
                                        step.convert().port(node.port(name)))));
        return Optional.ofNullable(values.get(returned.get(0).name()))
                .orElseThrow(() -> new Unconvertible(node.described() + " is both linked and called"));
    }

    private boolean returnsAll() {
        return settings.says("Lookup policy on multiple match", "all values");
    }

    /** Gives the lookup ports' values, and under {@code _row} the number of the match. */
    private Map<String, Scalar> join(StepWriter step, Function<String, Scalar> inputs) {
        Map<String, Scalar> values = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
        List<String> items = new ArrayList<>();
        for (Element port : fetched) {
            Scalar cached = Objects.requireNonNull(cache.get(port.name())).value();
            Scalar column = Scalar.of(step.rows().column(port.name()), cached.type());
            items.add(Scalar.alias(cached.sql(), column.sql()));
            values.put(port.name(), column);
        }
        String on = comparisons.stream()
                .map(each -> compare(
                        step,
                        Objects.requireNonNull(values.get(each.left())),
                        each.operator(),
                        inputs.apply(each.right())))
                .collect(Collectors.joining("\n  AND "));
        boolean unique = settings.says("Lookup policy on multiple match", "error");
        boolean byKey =
                comparisons.stream().allMatch(each -> each.operator() == Operation.EQUAL) && !returnsAll() && !unique;
        List<Element> defaulted = fetched.stream()
                .filter(port -> !Translator.isBlank(port.get("DEFAULTVALUE")))
                .toList();
        String match = step.rows().column(UniqueNames.plain(node.name()) + "_match");
        if (!byKey || !defaulted.isEmpty()) {
            items.add((byKey ? RowSet.ORDER : Reshaping.numbered(order)) + " AS " + match);
        }
        String keys = comparisons.stream()
                .map(each -> TextSql.folded(cacheStep.port(each.left()), ignoresCase()))
                .collect(Collectors.joining(", "));
        String rows = cacheStep.select(
                items,
                "",
                byKey
                        ? "QUALIFY row_number() OVER (PARTITION BY " + keys + " ORDER BY " + String.join(", ", order)
                                + ") = 1"
                        : "");
        String count = unique ? step.rows().column(UniqueNames.plain(node.name()) + "_matches") : "";
        step.layer(from -> "SELECT *"
                + (unique ? ", count(" + match + ") OVER (PARTITION BY " + RowSet.ORDER + ") AS " + count : "")
                + "\nFROM " + from + " LEFT JOIN " + StepWriter.nested(rows) + " ON " + on
                + (byKey || returnsAll()
                        ? ""
                        : "\nQUALIFY row_number() OVER (PARTITION BY " + RowSet.ORDER + " ORDER BY " + match
                                + ") = 1"));
        if (unique) {
            step.convert().failures().add(count + " > 1", node.name() + " found more than one row");
        }
        for (Element port : defaulted) {
            PortType type = step.convert().port(port);
            Translator defaults = new PortScope(step, pipeline, step::port).translator();
            Scalar instead = step.convert()
                    .failures()
                    .under(
                            match + " IS NULL",
                            () -> step.convert().to(defaults.translate(port.get("DEFAULTVALUE")), type));
            values.put(
                    port.name(),
                    step.keep(
                            port.name(),
                            Scalar.of(
                                    "CASE WHEN " + match + " IS NULL THEN " + instead + " ELSE "
                                            + values.get(port.name()) + " END",
                                    type)));
        }
        values.put(RowSet.ORDER, Scalar.of(match, PortType.BIGINT));
        return values;
    }

    private boolean ignoresCase() {
        return node.isFile() && settings.isOff("Case Sensitive String Comparison");
    }

    /** A stand-in for NULL keeps each comparison simple enough for a hash or range join. */
    private String compare(StepWriter step, Scalar cached, Operation operator, Scalar input) {
        List<Scalar> both = step.convert().alike(List.of(cached, input), false);
        String left = TextSql.folded(both.get(0), ignoresCase());
        String right = TextSql.folded(both.get(1), ignoresCase());
        if (settings.isOff("Lookup caching enabled")) {
            return left + " " + operator.written() + " " + right;
        }
        if (operator == Operation.EQUAL || operator == Operation.UNEQUAL) {
            return left + (operator == Operation.EQUAL ? " IS NOT DISTINCT FROM " : " IS DISTINCT FROM ") + right;
        }
        String sign = nullsLow ? "-" : "";
        String extreme = switch (both.get(0).type().kind()) {
            case TEXT -> nullsLow ? "''" : "chr(1114111)";
            case TIME, DOUBLE -> "'" + sign + "infinity'";
            default -> sign + Long.MAX_VALUE;
        };
        return "coalesce(" + left + ", " + extreme + ") " + operator.written() + " coalesce(" + right + ", " + extreme
                + ")";
    }
}
