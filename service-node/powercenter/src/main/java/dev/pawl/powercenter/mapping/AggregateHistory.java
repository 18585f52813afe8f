package dev.pawl.powercenter.mapping;

import dev.pawl.expression.Operation;
import dev.pawl.powercenter.export.Unconvertible;
import dev.pawl.powercenter.sql.PortType;
import dev.pawl.powercenter.sql.Scalar;
import dev.pawl.spi.rows.Value;
import dev.pawl.spi.rows.ValueType;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * What an incremental aggregator keeps between runs: each group's totals, in a Parquet file that the session reads, and
 * writes last. The groups that a run's rows fall in go on, marked as updates or as inserts.
 */
final class AggregateHistory {
    private static final String ANEW = "reinitialize_aggregates";

    private final StepWriter input;
    /** For each column, how its value in this run and its earlier one give the new one. */
    private final Map<Scalar, String> columns = new LinkedHashMap<>();

    AggregateHistory(StepWriter input) {
        this.input = input;
    }

    void takeNewest(Scalar column) {
        columns.put(column, "%1$s");
    }

    void combine(Scalar column, Operation operation) {
        columns.put(
                column,
                switch (operation) {
                    case SUM, COUNT -> "coalesce(%1$s + %2$s, %1$s, %2$s)";
                    case MIN -> "least(%1$s, %2$s)";
                    case MAX -> "greatest(%1$s, %2$s)";
                    case FIRST -> "coalesce(%2$s, %1$s)";
                    case LAST -> "coalesce(%1$s, %2$s)";
                    default -> throw new Unconvertible(operation + " cannot be aggregated incrementally");
                });
    }

    /** Follows the step of this run's groups with one of the same columns that has the history in them. */
    void merge(RowSet groups, List<Scalar> keys) {
        SessionDraft draft = input.draft();
        MappingContext context = draft.context();
        String name = input.node().name();
        WorkflowVariables variables = context.names().workflow().variables();
        if (variables.find(ANEW).isEmpty()) {
            variables.add(ANEW, ValueType.BOOLEAN, Value.of(false), WorkflowVariables.Role.PARAMETER, true);
        }
        WorkflowContext workflow = context.names().workflow();
        if (workflow.isConcurrent()) {
            throw new Unconvertible(
                    "it aggregates incrementally, and runs of one name may overlap, which would lose each other's"
                            + " totals");
        }
        String file = context.names().template("$PMCacheDir/" + context.ownName(input.node()))
                + (workflow.hasInstances() ? "_${PMWorkflowRunInstanceName}" : "") + ".parquet";
        Map<String, Object> types = YamlTree.map("_known", "boolean");
        columns.keySet()
                .forEach(column -> types.put(
                        column.sql().replace("\"", ""),
                        (column.type().is(PortType.Kind.DECIMAL)
                                        ? PortType.decimal(column.type().scale())
                                        : column.type())
                                .sql()
                                .toLowerCase(Locale.ROOT)
                                .replace("varchar", "text")));
        String source =
                draft.source(name + "_history", YamlTree.map("file", file, "allow-empty", true, "columns", types));
        String earlier = draft.step(name + "_earlier", "FROM " + source + " WHERE _known AND NOT $$" + ANEW);
        draft.check(
                earlier,
                "SELECT $$" + ANEW
                        + " OR count(*) > 0, 'there are no totals of earlier runs; load all rows once, with --param "
                        + ANEW + "=true'\nFROM " + source);
        context.note(
                "PowerCenter's aggregate cache cannot be read, so the first run needs all rows ever loaded, an empty"
                        + " target and --param "
                        + ANEW + "=true");
        String on = " ON "
                + Stream.concat(
                                Stream.of("TRUE"),
                                keys.stream().map(key -> "new." + key + " IS NOT DISTINCT FROM old." + key))
                        .collect(Collectors.joining(" AND "));
        List<String> items = new ArrayList<>(List.of(
                "new." + RowSet.ORDER, "CASE WHEN old._known THEN 'update' ELSE 'insert' END AS " + RowSet.OPERATION));
        columns.forEach(
                (column, form) -> items.add(form.formatted("new." + column, "old." + column) + " AS " + column));
        groups.advance(draft.step(
                name + "_totals",
                StepWriter.select(items) + "\nFROM " + groups.relation() + " new LEFT JOIN " + earlier + " old" + on));
        List<String> kept = new ArrayList<>(List.of("TRUE AS _known"));
        columns.keySet()
                .forEach(column -> kept.add(column.cast(
                                column.type().is(PortType.Kind.DECIMAL)
                                        ? PortType.decimal(column.type().scale())
                                        : column.type())
                        + " AS " + column));
        String all = draft.step(
                name + "_kept",
                StepWriter.select(kept) + "\nFROM " + groups.relation() + "\nUNION ALL BY NAME\nSELECT old.* FROM "
                        + earlier + " old ANTI JOIN " + groups.relation() + " new" + on
                        // One row is there even after a run with none, to tell it from no run.
                        + "\nUNION ALL BY NAME\nSELECT FALSE AS _known");
        draft.lastTargets().add(YamlTree.map("file", file, "create", true, "sql", "FROM " + all));
    }
}
