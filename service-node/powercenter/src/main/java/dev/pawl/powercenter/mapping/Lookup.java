package dev.pawl.powercenter.mapping;

import dev.pawl.expression.Operation;
import dev.pawl.powercenter.export.Attributes;
import dev.pawl.powercenter.export.Element;
import dev.pawl.powercenter.export.MappingInstance;
import dev.pawl.powercenter.export.Unconvertible;
import dev.pawl.powercenter.sql.Comparison;
import dev.pawl.powercenter.sql.Conversions;
import dev.pawl.powercenter.sql.PortType;
import dev.pawl.powercenter.sql.Scalar;
import dev.pawl.powercenter.sql.TextSql;
import dev.pawl.powercenter.sql.Translator;
import dev.pawl.powercenter.sql.UniqueNames;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A lookup with a cache, as a left join. As in PowerCenter's cache, NULL equals NULL and is otherwise the
 * highest value, and the first of several matches is the first in the order of the lookup's ports.
 */
final class Lookup {
    private final Pipeline pipeline;
    private final MappingInstance node;
    private final Attributes settings;
    private final List<Comparison> comparisons;
    private final List<Element> fetched;
    /** Null where the database is asked for each row. */
    private final @Nullable StepWriter cacheStep;

    private final List<String> order = new ArrayList<>();
    private final boolean nullsLow;

    Lookup(Pipeline pipeline, MappingInstance node) {
        this.pipeline = pipeline;
        this.node = node;
        this.settings = node.settings();

        if (settings.is("Lookup cache persistent") && !settings.is("Re-cache from lookup source")) {
            throw new Unconvertible("it reads a persistent cache, which may differ from its source");
        }
        if (settings.says("Source Type", "qualifier")) {
            throw new Unconvertible("it is a pipeline lookup");
        }
        this.comparisons = Comparison.all(settings.get("Lookup condition"));
        List<Element> keys =
                comparisons.stream().map(each -> node.port(each.left())).toList();
        List<Element> results = stored().stream()
                .filter(port -> isDynamic()
                        || node.usedPorts().contains(port)
                        || (node.usedPorts().isEmpty() && returned().contains(port)))
                .toList();
        this.fetched = Stream.concat(keys.stream(), results.stream()).distinct().toList();
        SessionDraft draft = pipeline.draft();
        if (node.isFile()) {
            this.cacheStep = new FileInput(draft, node).read(node, stored(), fetched, port -> port);
            this.nullsLow = settings.says("Null ordering", "lowest");
        } else {
            Connections.Link link = draft.context().connection(node);
            boolean uncached = settings.isOff("Lookup caching enabled");
            if (uncached) {
                draft.context().requireNoTarget(query());
            }
            // Only the database knows its collation. Numbers and times compare alike anywhere.
            this.cacheStep =
                    uncached && keys.stream().anyMatch(key -> PortType.of(key).is(PortType.Kind.TEXT))
                            ? null
                            : new Qualifier(draft, node).fetch(link, query(), fetched, port -> port, false);
            this.nullsLow = link.sortsNullsLow();
        }
        if (cacheStep != null) {
            StepWriter cache = cacheStep;
            cache.flush(node.name() + "_cache");
            if (!node.isFile() && !endsInComment()) {
                fetched.forEach(
                        port -> order.add(Reshaping.key(cache.port(port.name()).sql(), takesLast(), nullsLow)));
            }
            order.add(RowSet.ORDER + (takesLast() ? " DESC" : ""));
        }
    }

    /** The ports that are columns of its table. */
    private List<Element> stored() {
        return node.ports("LOOKUP").stream()
                .filter(port -> !MappingInstance.has(port, "DYNLOOKUP"))
                .toList();
    }

    /** With none marked, PowerCenter returns the only output port. */
    private List<Element> returned() {
        return node.ports("RETURN").isEmpty()
                ? stored().stream()
                        .filter(port -> MappingInstance.has(port, "OUTPUT"))
                        .toList()
                : node.ports("RETURN");
    }

    private boolean isDynamic() {
        return settings.is("Dynamic Lookup Cache");
    }

    private boolean takesLast() {
        return settings.says("Lookup policy on multiple match", "last");
    }

    /** A comment at the end of an override cuts off the ORDER BY that PowerCenter appends. */
    private boolean endsInComment() {
        return !DatabaseSql.withoutLastComment(settings.get("Lookup Sql Override"))
                .equals(settings.get("Lookup Sql Override"));
    }

    private String query() {
        String override = settings.get("Lookup Sql Override");
        String filter = settings.get("Lookup Source Filter");
        return !override.isEmpty()
                ? DatabaseSql.withoutLastComment(override)
                : StepWriter.select(fetched.stream()
                                .map(port -> Qualifier.databaseName(port.name()))
                                .toList()) + "\nFROM " + settings.get("Lookup table name")
                        + (filter.isEmpty() ? "" : "\nWHERE " + filter);
    }

    /** As a transformation in the flow. */
    Map<String, RowSet.Cell> connect(StepWriter step) {
        step.comment("Lookup condition", settings.get("Lookup condition"));
        Map<String, Scalar> values = join(step, step::port);
        node.ports("INPUT").forEach(port -> values.put(port.name(), step.port(port.name())));
        if (!returnsAll()) {
            return step.finish(values);
        }
        Selection selection = step.selection();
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

    /** The arguments of {@code :LKP.name(arguments)}, as its input ports take them. */
    List<Scalar> keys(Conversions convert, List<Scalar> arguments) {
        List<Element> inputs = node.ports("INPUT");
        if (inputs.size() != arguments.size() || returned().size() != 1 || returnsAll() || isDynamic()) {
            throw new Unconvertible(
                    ":LKP." + node.name() + " needs one argument for each input port, and one return port");
        }
        return IntStream.range(0, inputs.size())
                .mapToObj(at -> convert.to(arguments.get(at), convert.port(inputs.get(at))))
                .toList();
    }

    /** As that call in another transformation. One that cannot fail a row is joined once for all calls alike. */
    Scalar call(StepWriter step, List<Scalar> keys) {
        Supplier<Scalar> work = () -> {
            Map<String, Scalar> values = join(
                    step, name -> step.keep(name, keys.get(node.ports("INPUT").indexOf(node.port(name)))));
            return Optional.ofNullable(values.get(returned().get(0).name()))
                    .orElseThrow(() -> new Unconvertible(node.described() + " is both linked and called"));
        };
        return isUnique()
                        || cacheStep == null
                        || !returned().get(0).get("DEFAULTVALUE").isBlank()
                ? work.get()
                : step.once(List.of(node, keys), work);
    }

    private boolean isUnique() {
        return settings.says("Lookup policy on multiple match", "error");
    }

    private boolean returnsAll() {
        return settings.says("Lookup policy on multiple match", "all values");
    }

    /** Gives the lookup ports' values, and under {@code _row} the number of the match. */
    private Map<String, Scalar> join(StepWriter step, Function<String, Scalar> inputs) {
        List<Element> defaulted = fetched.stream()
                .filter(port -> !Translator.isBlank(port.get("DEFAULTVALUE")))
                .toList();
        Map<String, Scalar> values = cacheStep == null
                ? ask(step, inputs)
                : joinCache(step, cacheStep, inputs, !defaulted.isEmpty() || isDynamic());
        if (isDynamic() && cacheStep != null) {
            return new DynamicCache(step, cacheStep, comparisons, fetched, ignoresCase())
                    .follow(values, new PortScope(step, pipeline, step::port));
        }
        Scalar match = values.get(RowSet.ORDER);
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
        return values;
    }

    /** Sends the database a query for each row. */
    private Map<String, Scalar> ask(StepWriter step, Function<String, Scalar> inputs) {
        Connections.Link link = pipeline.draft().context().connection(node);
        Map<String, Scalar> arguments = new LinkedHashMap<>();
        List<String> conditions = new ArrayList<>();
        for (Comparison each : comparisons) {
            String argument = "key" + (arguments.size() + 1);
            Scalar input = inputs.apply(each.right());
            arguments.put(
                    argument,
                    input.type().isNumber() || input.type().is(PortType.Kind.TIME)
                            ? input
                            : step.convert().text(input));
            conditions.add(
                    Qualifier.databaseName(each.left()) + " " + each.operator().written() + " :" + argument);
        }
        String columns = fetched.stream()
                .map(port -> Qualifier.databaseName(port.name()))
                .collect(Collectors.joining(", "));
        String sql = "SELECT " + columns + "\nFROM (\n"
                + pipeline.draft().context().names().within(node).databaseSql(query(), link) + "\n) lookup\nWHERE "
                + String.join(" AND ", conditions) + "\nORDER BY " + columns;
        Map<String, Scalar> values = new Calls(step)
                .send(
                        node,
                        arguments,
                        YamlTree.map(
                                "connection",
                                link.name(),
                                "ask",
                                sql,
                                "cache",
                                DatabaseSql.isSteady(query()) ? true : null),
                        fetched);
        String rows = " OVER (PARTITION BY " + RowSet.ORDER;
        String count = step.rows().column(UniqueNames.plain(node.name()) + "_matches");
        Scalar match = values.get(RowSet.ORDER);
        if (!returnsAll()) {
            step.layer(from -> "SELECT *, count(" + match + ")" + rows + ") AS " + count + "\nFROM " + from
                    + "\nQUALIFY row_number()" + rows + " ORDER BY " + match + (takesLast() ? " DESC" : "") + ") = 1");
        }
        if (isUnique()) {
            step.convert().failures().add(count + " > 1", node.name() + " found more than one row");
        }
        // A row with no answer has one of NULLs, and no comparison holds for a NULL.
        values.put(
                RowSet.ORDER,
                Scalar.of(
                        "CASE WHEN " + values.get(comparisons.get(0).left()) + " IS NOT NULL THEN " + match + " END",
                        PortType.BIGINT));
        return values;
    }

    private Map<String, Scalar> joinCache(
            StepWriter step, StepWriter cacheStep, Function<String, Scalar> inputs, boolean numbered) {
        Map<String, Scalar> values = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
        List<String> items = new ArrayList<>();
        for (Element port : fetched) {
            Scalar cached = cacheStep.port(port.name());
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
        boolean unique = isUnique();
        boolean byKey =
                comparisons.stream().allMatch(each -> each.operator() == Operation.EQUAL) && !returnsAll() && !unique;
        String match = step.rows().column(UniqueNames.plain(node.name()) + "_match");
        String equal = comparisons.stream()
                .filter(each -> each.operator() == Operation.EQUAL)
                .map(each -> TextSql.folded(cacheStep.port(each.left()), ignoresCase()))
                .collect(Collectors.joining(", "));
        if (!byKey || numbered) {
            items.add((byKey
                            ? "1"
                            : "row_number() OVER (" + (equal.isEmpty() ? "" : "PARTITION BY " + equal + " ")
                                    + "ORDER BY " + String.join(", ", order) + ")")
                    + " AS " + match);
        }

        String rows = cacheStep.select(
                items,
                "",
                byKey
                        ? "QUALIFY row_number() OVER (PARTITION BY " + equal + " ORDER BY " + String.join(", ", order)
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
        if (unique && isDynamic()) {
            step.convert()
                    .failures()
                    .abort(count + " > 1", node.name() + " has a key twice, which a dynamic cache cannot hold");
        } else if (unique) {
            step.convert().failures().add(count + " > 1", node.name() + " found more than one row");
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
