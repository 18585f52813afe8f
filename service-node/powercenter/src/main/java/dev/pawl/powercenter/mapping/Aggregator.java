package dev.pawl.powercenter.mapping;

import dev.pawl.expression.Operation;
import dev.pawl.expression.Term;
import dev.pawl.powercenter.export.Attributes;
import dev.pawl.powercenter.export.Element;
import dev.pawl.powercenter.export.MappingInstance;
import dev.pawl.powercenter.sql.Conversions;
import dev.pawl.powercenter.sql.PortType;
import dev.pawl.powercenter.sql.Scalar;
import dev.pawl.powercenter.sql.Translator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * An aggregator. A port that is neither grouped by nor aggregated gives its value in the group's last row, groups come
 * in the order of their keys, and no input gives no row.
 */
final class Aggregator {
    private final Pipeline pipeline;
    private final StepWriter input;
    private final MappingInstance node;
    private final VariablePorts variables;
    private final PortScope rowScope;
    private final Selection groups;
    private final @Nullable AggregateHistory history;
    private final Map<String, Scalar> keys = new LinkedHashMap<>();

    Aggregator(Pipeline pipeline, StepWriter input) {
        Combining.requireInserts(input);
        Attributes session = input.draft().context().settings();
        this.history = session.is("Incremental Aggregation") && !session.is("Reinitialize aggregate cache")
                ? new AggregateHistory(input)
                : null;
        this.pipeline = pipeline;
        this.input = input;
        this.groups = new Selection(history == null ? input.rows().operation() : "CAST(NULL AS VARCHAR)");
        this.node = input.node();
        this.variables = new VariablePorts(input, pipeline);
        this.rowScope = new PortScope(input, pipeline, variables::port);
    }

    Map<String, RowSet.Cell> aggregate() {
        for (Element port : node.ports()) {
            if (port.get("EXPRESSIONTYPE").contains("GROUPBY")) {
                keys.put(
                        port.name(),
                        MappingInstance.has(port, "INPUT")
                                ? input.port(port.name())
                                : input.keep(port, rowScope.attempt(port)));
            }
        }
        StepWriter output = new StepWriter(input.draft(), node, groups.rows(), Set.of());
        Map<String, Scalar> values = new LinkedHashMap<>();
        for (Element port : node.usedPorts()) {
            PortScope scope = new PortScope(output, pipeline, this::ofGroup).withAggregates((operation, arguments) -> {
                input.convert().failures().at(port.name());
                if (history != null && operation == Operation.AVG) {
                    return Scalar.compound(
                            output.convert().real(add(port.name(), Operation.SUM, arguments)) + " / nullif("
                                    + add(port.name(), Operation.COUNT, arguments) + ", 0)",
                            PortType.DOUBLE);
                }
                return add(port.name(), operation, arguments);
            });
            values.put(
                    port.name(),
                    MappingInstance.has(port, "INPUT") || keys.containsKey(port.name())
                            ? ofGroup(port.name())
                            : computed(output, port, scope));
        }
        List<String> columns =
                keys.values().stream().map(Scalar::sql).distinct().toList();
        List<Scalar> keyColumns = keys.keySet().stream()
                .filter(unused -> history != null)
                .map(this::ofGroup)
                .distinct()
                .toList();
        boolean arrival = columns.isEmpty() || node.settings().is("Sorted Input");
        input.emit(
                output.isEmpty() ? node.name() : node.name() + "_groups",
                groups,
                "",
                columns.isEmpty() ? "HAVING count(*) > 0" : "GROUP BY " + String.join(", ", columns),
                arrival ? "min(" + RowSet.ORDER + ")" : Reshaping.numbered(columns));
        if (history != null) {
            history.merge(groups.rows(), keyColumns);
        }
        return output.isEmpty() ? output.cells(values) : output.finish(values);
    }

    private Scalar ofGroup(String port) {
        Scalar value = keys.containsKey(port) ? keys.get(port) : variables.port(port);
        Scalar column = groups.add(
                port,
                keys.containsValue(value) ? value : Scalar.call(value.type(), "arg_max_null", value, RowSet.ORDER));
        if (history != null) {
            history.takeNewest(column);
        }
        return column;
    }

    private Scalar add(String port, Operation operation, List<Term> arguments) {
        Scalar column = groups.add(port, aggregate(operation, arguments));
        if (history != null) {
            history.combine(column, operation);
        }
        return column;
    }

    private Scalar computed(StepWriter output, Element port, PortScope scope) {
        Scalar value = scope.attempt(port);
        if (!value.isColumn()) {
            return output.keep(port, value);
        }
        input.comment(port.name(), port.get("EXPRESSION"));
        return value;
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
                yield number.type().is(PortType.Kind.DOUBLE)
                        ? Scalar.call(PortType.DOUBLE, "fsum", number)
                        : Scalar.call(PortType.decimal(number.type().scale()), "sum", number);
            }
            case AVG -> Scalar.call(PortType.DOUBLE, "favg", convert.real(value));
            case MEDIAN -> Scalar.call(PortType.DOUBLE, "median", convert.real(value));
            case STDDEV -> Scalar.call(PortType.DOUBLE, "stddev_samp", convert.real(value));
            case VARIANCE -> Scalar.call(PortType.DOUBLE, "var_samp", convert.real(value));
            case COUNT -> Scalar.call(PortType.INTEGER, "count", value);
            case MIN -> Scalar.call(value.type(), "min", value);
            case MAX -> Scalar.call(value.type(), "max", value);
            case FIRST -> Scalar.call(value.type(), "arg_min", value, RowSet.ORDER);
            case LAST -> Scalar.call(value.type(), "arg_max", value, RowSet.ORDER);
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
