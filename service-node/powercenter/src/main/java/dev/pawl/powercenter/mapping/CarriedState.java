package dev.pawl.powercenter.mapping;

import com.google.common.collect.Lists;
import dev.pawl.powercenter.sql.Scalar;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/**
 * SQL that runs variables through the rows one by one, and joins to each row what they held before it.
 *
 * <p>A step of a recursive query costs the same for one row as for many, so the rows are cut into parts that are run
 * side by side. Each part first assumes the initial values. While the part before it ends with others, it is run again
 * from those. Most such variables forget their past, and so that settles after a few rounds.
 */
final class CarriedState {
    private static final int PARTS = 64;
    private static final String QUERY = """
            WITH RECURSIVE _numbered AS MATERIALIZED (
              SELECT *, row_number() {window} AS {number} FROM {from}
            ), _parts AS MATERIALIZED (
              SELECT ({number} - 1) * {parts} // (SELECT max({number}) FROM _numbered) AS _part,
                min({number}) AS _first,
                list(struct_pack({inputs}) ORDER BY {number}) AS _rows
              FROM _numbered WHERE {reached} GROUP BY ALL
            ), _chain AS MATERIALIZED (
              SELECT *, lead(_part) OVER (ORDER BY _part) AS _following FROM _parts
            ), _starts (_part, _state) USING KEY (_part) AS (
              SELECT _part, struct_pack({initial}) FROM _chain
              UNION ALL
              SELECT _following, list_reduce(_rows, lambda _s, _r: try({folded}), _starts._state) AS _end
              FROM _starts JOIN _chain ON _chain._part = _starts._part
                JOIN recurring._starts AS _assumed ON _assumed._part = _following
              WHERE _end IS DISTINCT FROM _assumed._state
            ), _carried AS (
              SELECT _first AS {next}, _first + len(_rows) AS {stop}, {before} FROM _starts JOIN _chain USING (_part)
              UNION ALL
              SELECT {next} + 1, {stop}, {after}
              FROM _carried JOIN _numbered ON {number} = {next} AND {next} + 1 < {stop} AND {reached}
            )
            SELECT * EXCLUDE ({stop}) FROM _numbered LEFT JOIN _carried ON {number} = {next}""";

    /**
     * @param before the column of its value before a row; {@code after} is the name that the later variables read it by
     */
    record Variable(String port, Scalar before, Scalar after, Scalar value) {}

    /** A variable's expression, as a macro of these columns. */
    private record Call(Variable variable, String macro, List<String> columns) {
        String with(UnaryOperator<String> argument) {
            return "CAST(%s(%s) AS %s)"
                    .formatted(
                            macro,
                            columns.stream().map(argument).collect(Collectors.joining(", ")),
                            variable.before().type().sql());
        }
    }

    private CarriedState() {}

    static void write(StepWriter step, List<Variable> variables) {
        RowSet rows = step.rows();
        List<Call> calls = new ArrayList<>();
        for (Variable variable : variables) {
            List<String> columns = rows.columnsIn(variable.value().sql());
            String name = "pc_next_" + variable.port().replaceAll("\\W", "_");
            calls.add(new Call(
                    variable,
                    step.convert()
                            .macros()
                            .define(
                                    name,
                                    String.join(", ", columns),
                                    variable.value().sql()),
                    columns));
        }
        Map<String, String> words = new HashMap<>(Map.of(
                "window",
                step.window(),
                "reached",
                step.reached(),
                "parts",
                Integer.toString(PARTS),
                "number",
                rows.column("_number"),
                "next",
                rows.column("_next"),
                "stop",
                rows.column("_stop")));
        Map<String, String> own = new HashMap<>();
        for (Variable variable : variables) {
            own.put(variable.before().sql(), "_s." + variable.before());
            own.put(variable.after().sql(), variable.after().sql());
        }
        List<String> inputs = calls.stream()
                .flatMap(call -> call.columns().stream())
                .distinct()
                .filter(column -> !own.containsKey(column))
                .toList();
        words.put("inputs", inputs.isEmpty() ? String.valueOf(words.get("number")) : String.join(", ", inputs));
        words.put(
                "initial",
                each(
                        calls,
                        call -> call.variable().before() + " := CAST("
                                + call.variable().before().type().initial() + " AS "
                                + call.variable().before().type().sql() + ")"));
        words.put("before", each(calls, call -> "_state." + call.variable().before()));
        words.put(
                "after",
                each(
                        calls,
                        call -> call.with(column -> column) + " AS "
                                + call.variable().after()));
        words.put("folded", folded(calls, column -> own.getOrDefault(column, "_r." + column)));
        step.layer(from -> Pattern.compile("\\{(\\w+)}")
                .matcher(QUERY)
                .replaceAll(word -> Matcher.quoteReplacement(words.getOrDefault(word.group(1), from))));
    }

    /** The state after a row. A value that a later variable reads gets its name from a lambda. */
    private static String folded(List<Call> calls, UnaryOperator<String> argument) {
        List<Call> shared = calls.stream()
                .filter(call -> calls.stream()
                        .anyMatch(other ->
                                other.columns().contains(call.variable().after().sql())))
                .toList();
        String state = "struct_pack("
                + each(
                        calls,
                        call -> call.variable().before() + " := "
                                + (shared.contains(call) ? call.variable().after() : call.with(argument)))
                + ")";
        for (Call call : Lists.reverse(shared)) {
            state = "list_transform([" + call.with(argument) + "], lambda "
                    + call.variable().after() + ": " + state + ")[1]";
        }
        return state;
    }

    private static String each(List<Call> calls, Function<Call, String> item) {
        return calls.stream().map(item).collect(Collectors.joining(", "));
    }
}
