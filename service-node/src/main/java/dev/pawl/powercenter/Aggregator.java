package dev.pawl.powercenter;

import dev.pawl.expression.Operation;
import dev.pawl.expression.Term;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * An aggregator. A port that is neither grouped by nor aggregated gives its value in the group's last row, groups come
 * in the order of their keys, and no input gives no row.
 */
final class Aggregator {
    private final Pipeline pipeline;
    private final Step input;
    private final Node node;
    private final VariablePorts variables;
    private final PortScope rowScope;
    private final Selection groups;
    private final Map<String, Scalar> keys = new LinkedHashMap<>();

    Aggregator(Pipeline pipeline, Step input) {
        Combining.requireInserts(input);
        input.draft().context().settings().refuse("Incremental Aggregation");
        this.pipeline = pipeline;
        this.input = input;
        this.groups = new Selection(input.rows().operation());
        this.node = input.node();
        this.variables = new VariablePorts(input, pipeline);
        this.rowScope = new PortScope(input, pipeline, variables::port);
    }

    Map<String, Rows.Cell> aggregate() {
        for (Element port : node.ports()) {
            if (port.get("EXPRESSIONTYPE").contains("GROUPBY")) {
                keys.put(
                        port.name(),
                        Node.has(port, "INPUT")
                                ? input.port(port.name())
                                : input.keep(port.name(), rowScope.evaluate(port)));
            }
        }
        Step output = new Step(input.draft(), node, groups.rows(), Set.of());
        Map<String, Scalar> values = new LinkedHashMap<>();
        for (Element port : node.usedPorts()) {
            PortScope scope = new PortScope(output, pipeline, this::ofGroup).withAggregates((operation, arguments) -> {
                input.convert().failures().at(port.name());
                return groups.add(port.name(), aggregate(operation, arguments));
            });
            values.put(
                    port.name(),
                    Node.has(port, "INPUT") || keys.containsKey(port.name())
                            ? ofGroup(port.name())
                            : Unconvertible.in(
                                    node.described() + ", port " + port.name(),
                                    () -> output.keep(port.name(), scope.evaluate(port))));
        }
        List<String> columns =
                keys.values().stream().map(Scalar::sql).distinct().toList();
        boolean arrival = columns.isEmpty() || node.settings().is("Sorted Input");
        input.emit(
                output.isEmpty() ? node.name() : node.name() + "_groups",
                groups,
                "",
                columns.isEmpty() ? "HAVING count(*) > 0" : "GROUP BY " + String.join(", ", columns),
                arrival ? "min(" + Rows.ORDER + ")" : Reshaping.numbered(columns));
        return output.isEmpty() ? output.cells(values) : output.finish(values);
    }

    private Scalar ofGroup(String port) {
        Scalar value = keys.containsKey(port) ? keys.get(port) : variables.port(port);
        return groups.add(
                port, keys.containsValue(value) ? value : Scalar.call(value.type(), "arg_max_null", value, Rows.ORDER));
    }

    private Scalar aggregate(Operation operation, List<Term> arguments) {
        Conversions convert = input.convert();
        Translator translator = rowScope.translator();
        String filter = arguments.size() > 1
                ? convert.truth(arguments.get(1).accept(translator)).operand()
                : "TRUE";
        Scalar value = convert.failures().under(filter, () -> arguments.get(0).accept(translator));
        Scalar result = switch (operation) {
            case SUM -> {
                Scalar number = convert.number(value);
                // Doubles added in parallel would otherwise differ in their last digits from run to run.
                yield number.type().is(Type.Kind.DOUBLE)
                        ? Scalar.call(Type.DOUBLE, "fsum", number)
                        : Scalar.call(Type.decimal(number.type().scale()), "sum", number);
            }
            case AVG -> Scalar.call(Type.DOUBLE, "favg", convert.real(value));
            case MEDIAN -> Scalar.call(Type.DOUBLE, "median", convert.real(value));
            case STDDEV -> Scalar.call(Type.DOUBLE, "stddev_samp", convert.real(value));
            case VARIANCE -> Scalar.call(Type.DOUBLE, "var_samp", convert.real(value));
            case COUNT -> Scalar.call(Type.INTEGER, "count", value);
            case MIN -> Scalar.call(value.type(), "min", value);
            case MAX -> Scalar.call(value.type(), "max", value);
            case FIRST -> Scalar.call(value.type(), "arg_min", value, Rows.ORDER);
            case LAST -> Scalar.call(value.type(), "arg_max", value, Rows.ORDER);
            default -> throw new IllegalArgumentException(operation.name());
        };
        String where = arguments.size() > 1 ? " FILTER (WHERE " + filter + ")" : "";
        if (operation == Operation.STDDEV || operation == Operation.VARIANCE) {
            return Scalar.of(
                    "CASE WHEN count(" + value + ")" + where + " = 1 THEN 0 ELSE " + result + where + " END",
                    result.type());
        }
        return Scalar.of(result + where, result.type());
    }
}
