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
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A lookup's cache that its rows change as they pass. Windows over the rows of each key give what it holds before and
 * after each of them.
 *
 * @param ports those that are columns of the cache
 */
record DynamicCache(
        StepWriter step, StepWriter cache, List<Comparison> comparisons, List<Element> ports, boolean ignoresCase) {
    private static final String SEQUENCE = "Sequence-ID";

    /** @param found what the cache held at the start, for each row's key */
    Map<String, Scalar> follow(Map<String, Scalar> found, PortScope scope) {
        MappingInstance node = step.node();
        Attributes settings = node.settings();
        settings.refuse("Synchronize Dynamic Cache");
        String operation = step.rows().operation();
        boolean inserted = operation.equals(RowSet.INSERT);
        if (!settings.get("Update Dynamic Cache Condition").matches("(?i)|true|1")
                || !(inserted || operation.equals("'update'"))
                || comparisons.stream().anyMatch(each -> each.operator() != Operation.EQUAL)) {
            throw new Unconvertible(
                    "its dynamic cache has a condition for updates, a comparison other than =, or rows of mixed marks");
        }
        Map<Element, Scalar> inputs = new LinkedHashMap<>();
        ports.stream()
                .filter(port -> !source(port).equals(SEQUENCE))
                .forEach(port -> inputs.put(
                        port,
                        step.keep(
                                port.name() + "_given",
                                step.convert()
                                        .to(
                                                scope.translator().translate(source(port)),
                                                step.convert().port(port)))));
        step.settle();
        String window = step.window(comparisons.stream()
                .map(each -> TextSql.folded(step.port(each.right()), ignoresCase))
                .toList());
        Scalar first = step.keep("first", Scalar.compound("row_number() " + window + " = 1", PortType.TRUTH));
        String missing = found.get(RowSet.ORDER) + " IS NULL";
        List<String> changes = new ArrayList<>(List.of("FALSE"));
        inputs.forEach((port, input) -> {
            if ((!inserted || settings.is("Insert Else Update")) && !port.is("IGNORE_IN_COMPARE") && !isKey(port)) {
                Scalar after = !port.is("IGNORE_NULL_INPUTS")
                        ? input
                        : step.keep(
                                port.name() + "_after",
                                Scalar.of(
                                        "coalesce(last_value(%s IGNORE NULLS) %s, %s)"
                                                .formatted(input, window, found.get(port.name())),
                                        input.type()));
                changes.add(before(first, found.get(port.name()), after, window) + " IS DISTINCT FROM " + after);
            }
        });
        String absent = inserted || settings.is("Update Else Insert")
                ? first + " AND " + missing + " THEN 1"
                : missing + " THEN 0";
        Scalar flag = step.keep(
                "NewLookupRow",
                Scalar.of(
                        "CASE WHEN " + absent + "\n  WHEN " + String.join(" OR ", changes) + " THEN 2 ELSE 0 END",
                        PortType.SMALL_INTEGER));
        return outputs(found, inputs, flag, first, window);
    }

    private Map<String, Scalar> outputs(
            Map<String, Scalar> found, Map<Element, Scalar> inputs, Scalar flag, Scalar first, String window) {
        Map<String, Scalar> values = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
        step.node().ports("DYNLOOKUP").forEach(port -> values.put(port.name(), flag));
        for (Element port : ports) {
            Scalar input = inputs.containsKey(port) ? inputs.get(port) : nextNumber(port, flag);
            String written = flag
                    + (isKey(port) || !inputs.containsKey(port) ? " = 1" : " > 0")
                    + (port.is("IGNORE_NULL_INPUTS") ? " AND " + input + " IS NOT NULL" : "");
            // In a list, so that a NULL that was written is told from no write.
            Scalar after = step.keep(
                    port.name(),
                    Scalar.of(
                            "coalesce(last_value(CASE WHEN %s THEN [%s] END IGNORE NULLS) %s, [%s])[1]"
                                    .formatted(written, input, window, found.get(port.name())),
                            step.convert().port(port)));
            values.put(
                    port.name(),
                    step.node().settings().is("Output Old Value On Update") && inputs.containsKey(port)
                            ? step.keep(
                                    port.name() + "_old",
                                    Scalar.of(before(first, found.get(port.name()), after, window), after.type()))
                            : after);
        }
        return values;
    }

    private static String before(Scalar first, @Nullable Scalar found, Scalar after, String window) {
        return "CASE WHEN %s THEN %s ELSE lag(%s) %s END".formatted(first, found, after, window);
    }

    private Scalar nextNumber(Element port, Scalar flag) {
        return step.keep(
                port.name() + "_next",
                Scalar.of(
                        "CAST((SELECT coalesce(max(%s), 0) %s) + count_if(%s = 1) %s AS BIGINT)"
                                .formatted(cache.port(port.name()), cache.fromReached(), flag, step.window()),
                        PortType.BIGINT));
    }

    private boolean isKey(Element port) {
        return comparisons.stream().anyMatch(each -> each.left().equalsIgnoreCase(port.name()));
    }

    /** The expression that a port of the cache is associated with. */
    private String source(Element port) {
        return Stream.concat(
                        comparisons.stream()
                                .filter(each -> each.left().equalsIgnoreCase(port.name()))
                                .map(Comparison::right),
                        Stream.of(port.get("EXPRESSION"), port.get("REF_FIELD")))
                .map(String::strip)
                .filter(each -> !each.isEmpty())
                .findFirst()
                .orElseThrow(() -> new Unconvertible("its port " + port.name() + " is associated with nothing"));
    }
}
