package dev.pawl.powercenter.mapping;

import dev.pawl.expression.Operation;
import dev.pawl.expression.Term;
import dev.pawl.powercenter.export.Attributes;
import dev.pawl.powercenter.export.Element;
import dev.pawl.powercenter.export.MappingInstance;
import dev.pawl.powercenter.export.Unconvertible;
import dev.pawl.powercenter.sql.PortType;
import dev.pawl.powercenter.sql.Scalar;
import dev.pawl.powercenter.sql.TextSql;
import dev.pawl.powercenter.sql.Translator;
import dev.pawl.spi.rows.ValueType;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** The transformations that drop, route, mark or order the rows of one input. */
public final class Reshaping {
    private static final List<String> OPERATIONS = List.of(RowSet.INSERT, "'update'", "'delete'");
    private static final int REJECT = 3;
    private static final List<String> ACTIONS =
            List.of("continue_transaction", "commit_before", "commit_after", "rollback_before", "rollback_after");
    private static final Pattern TRANSACTION_WORD = Pattern.compile("(?i)\\bTC_(" + String.join("|", ACTIONS) + ")\\b");

    private final Pipeline pipeline;
    private final MappingInstance node;

    Reshaping(Pipeline pipeline, MappingInstance node) {
        this.pipeline = pipeline;
        this.node = node;
    }

    /** A sort key. NULL is the highest value, unless it is said to be the lowest. */
    static String key(String sql, boolean descending, boolean nullsLow) {
        return sql + (descending ? " DESC" : "") + (descending != nullsLow ? " NULLS FIRST" : "");
    }

    static String numbered(List<String> keys) {
        return "row_number() OVER (ORDER BY " + String.join(", ", keys) + ")";
    }

    private StepWriter open() {
        return pipeline.open(node, node.ports("INPUT"));
    }

    private Translator translator(StepWriter step) {
        step.convert().failures().at("condition");
        return new PortScope(step, pipeline, step::port).translator();
    }

    private Selection passed(StepWriter step, String operation) {
        return passed(
                step, operation, node.type().equals("Sorter") ? "" : step.rows().transaction());
    }

    private Selection passed(StepWriter step, String operation, String transaction) {
        Selection selection = new Selection(operation, transaction);
        node.usedPorts().forEach(port -> selection.output(port.name(), port.name(), step.port(port.name())));
        return selection;
    }

    Map<String, RowSet.Cell> filter() {
        StepWriter step = open();
        step.comment("Filter Condition", node.settings().get("Filter Condition"));
        String condition = translator(step)
                .condition(node.settings().get("Filter Condition"))
                .sql();
        return step.emit(node.name(), passed(step, step.rows().operation()), condition, "", RowSet.ORDER);
    }

    /** A row goes to every group whose condition is true, and to the default group if there is none. */
    Map<String, RowSet.Cell> route() {
        StepWriter step = open();
        List<Element> groups = node.definition().ordered("GROUP", "ORDER");
        Map<String, String> conditions = new LinkedHashMap<>();
        for (Element group : groups) {
            if (group.get("TYPE").equals("OUTPUT")) {
                step.comment(group.name(), group.get("EXPRESSION"));
                conditions.put(
                        group.name(),
                        step.keep("to_" + group.name(), translator(step).condition(group.get("EXPRESSION")))
                                .sql());
            }
        }
        step.flush(node.name());
        String otherwise = conditions.isEmpty() ? "" : "(" + String.join(" OR ", conditions.values()) + ") IS NOT TRUE";
        Map<String, RowSet.Cell> cells = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
        for (Element group : groups) {
            Selection selection =
                    new Selection(step.rows().operation(), step.rows().transaction());
            node.usedPorts().stream()
                    .filter(port -> port.get("GROUP").equals(group.name()))
                    .forEach(port ->
                            selection.output(port.name(), port.get("REF_FIELD"), step.port(port.get("REF_FIELD"))));
            if (!selection.cells().isEmpty()) {
                cells.putAll(step.emit(
                        node.name() + "_" + group.name(),
                        selection,
                        conditions.getOrDefault(group.name(), otherwise),
                        "",
                        RowSet.ORDER));
            }
        }
        return cells;
    }

    /** An update strategy counts only in a data-driven session. Any number but 1, 2 and 3 means insert. */
    Map<String, RowSet.Cell> mark() {
        StepWriter step = open();
        if (!pipeline.draft().context().isDataDriven()) {
            return step.emit(node.name(), passed(step, step.rows().operation()), "", "", RowSet.ORDER);
        }
        String expression = node.settings().get("Update Strategy Expression");
        step.comment("Update Strategy Expression", expression);
        Set<Integer> marks = marks(Translator.parse(expression));
        Scalar mark = step.convert().whole(translator(step).translate(expression));
        Scalar column = mark.constant().isPresent() ? mark : step.keep("strategy", mark);
        boolean rejects = marks.remove(REJECT);
        if (rejects && !node.settings().isOff("Forward Rejected Rows")) {
            step.convert().failures().add(column + " = " + REJECT, "marked DD_REJECT");
        }
        // Rows that are only ever inserted or rejected need no key in their target.
        String operation = marks.size() > 1
                ? "CASE " + column + " WHEN 1 THEN 'update' WHEN 2 THEN 'delete' ELSE 'insert' END"
                : OPERATIONS.get(marks.stream().findFirst().orElse(0));
        return step.emit(
                node.name(),
                passed(step, operation),
                rejects ? column + " IS DISTINCT FROM " + REJECT : "",
                "",
                RowSet.ORDER);
    }

    /** The marks that an expression may give. */
    private static Set<Integer> marks(Term term) {
        Set<Integer> marks = new TreeSet<>();
        if (term instanceof Term.Literal literal && literal.value().type() == ValueType.INTEGER) {
            marks.add(Math.max(
                    0, List.of("0", "1", "2", "3").indexOf(literal.value().asText())));
        } else if (term instanceof Term.Call call
                && (call.operation() == Operation.IIF || call.operation() == Operation.DECODE)) {
            int count = call.arguments().size();
            IntStream.range(0, count)
                    .filter(i -> call.operation().yields(i, count))
                    .forEach(i -> marks.addAll(marks(call.arguments().get(i))));
            if (call.operation() == Operation.IIF ? count == 2 : count % 2 == 1) {
                marks.add(0);
            }
        } else {
            marks.addAll(List.of(0, 1, 2, REJECT));
        }
        return marks;
    }

    /** Numbers the transactions. The rows of one that is rolled back are rejected. */
    Map<String, RowSet.Cell> commit() {
        StepWriter step = open();
        String condition = node.settings().get("Transaction Control Condition");
        Scalar action = step.keep(
                "action",
                step.convert()
                        .whole(translator(step)
                                .translate(TRANSACTION_WORD
                                        .matcher(condition.isEmpty() ? "0" : condition)
                                        .replaceAll(word -> Integer.toString(
                                                ACTIONS.indexOf(word.group(1).toLowerCase(Locale.ROOT)))))));
        step.settle();
        String starts = "coalesce(%1$s IN (1, 3) OR lag(%1$s) %2$s IN (2, 4), FALSE)".formatted(action, step.window());
        Scalar number = step.keep(
                "transaction",
                Scalar.of(
                        "count_if(" + step.keep("starts", Scalar.of(starts, PortType.TRUTH)) + ") " + step.window(),
                        PortType.BIGINT));
        if (node.settings().says("Transaction Control Condition", "tc_rollback")) {
            Scalar ends = step.keep(
                    "undoes",
                    Scalar.of(
                            "coalesce(%1$s = 4 OR lead(%1$s) %2$s = 3, FALSE)".formatted(action, step.window()),
                            PortType.TRUTH));
            Scalar undone = step.keep(
                    "undone",
                    Scalar.of(
                            "bool_or(%s AND %s) OVER (PARTITION BY %s)".formatted(ends, step.reached(), number),
                            PortType.TRUTH));
            step.convert().failures().add(undone.sql(), "its transaction is rolled back");
        }
        return step.emit(node.name(), passed(step, step.rows().operation(), number.sql()), "", "", RowSet.ORDER);
    }

    /** Rows with equal keys stay in their order. With Distinct, every port is a key. */
    Map<String, RowSet.Cell> sort() {
        StepWriter step = open();
        Attributes settings = node.settings();
        boolean distinct = settings.is("Distinct");
        List<Element> ports = node.ports().stream()
                .filter(port -> distinct || port.is("ISSORTKEY"))
                .toList();
        Function<Element, String> value =
                port -> TextSql.folded(step.port(port.name()), settings.isOff("Case Sensitive"));
        List<String> keys = new ArrayList<>(ports.stream()
                .map(port -> key(
                        value.apply(port),
                        port.get("SORTDIRECTION").equals("DESCENDING"),
                        settings.is("Null Treated Low")))
                .toList());
        keys.add(RowSet.ORDER);
        String once = "QUALIFY row_number() OVER (PARTITION BY "
                + ports.stream().map(value).collect(Collectors.joining(", ")) + " ORDER BY " + RowSet.ORDER + ") = 1";
        return step.emit(node.name(), passed(step, step.rows().operation()), "", distinct ? once : "", numbered(keys));
    }

    /** Ties share an index, but no group gives more rows than the number of ranks. */
    Map<String, RowSet.Cell> rank() {
        StepWriter step = open();
        Attributes settings = node.settings();
        Predicate<Element> isIndex = port -> port.get("EXPRESSIONTYPE").equals("RANKINDEX");
        Map<String, Scalar> values = pipeline.evaluate(
                step,
                node.ports().stream()
                        .filter(port -> !isIndex.test(port) && !MappingInstance.has(port, "VARIABLE"))
                        .toList());
        Function<String, List<String>> ofRole = role -> node.ports().stream()
                .filter(port -> port.get("EXPRESSIONTYPE").contains(role))
                .map(port -> TextSql.folded(
                        Objects.requireNonNull(values.get(port.name())),
                        settings.isOff("Case Sensitive String Comparison")))
                .toList();
        if (ofRole.apply("RANKPORT").size() != 1) {
            throw new Unconvertible("it needs exactly one rank port");
        }
        List<String> groups = ofRole.apply("GROUPBY");
        String key = key(ofRole.apply("RANKPORT").get(0), !settings.says("Top/Bottom", "bottom"), false);
        String over = "OVER (" + (groups.isEmpty() ? "" : "PARTITION BY " + String.join(", ", groups) + " ")
                + "ORDER BY " + key;
        Selection selection = new Selection(step.rows().operation());
        node.usedPorts()
                .forEach(port -> selection.output(
                        port.name(),
                        port.name(),
                        isIndex.test(port)
                                ? Scalar.of("rank() " + over + ")", PortType.INTEGER)
                                : Objects.requireNonNull(values.get(port.name()))));
        Scalar count = step.convert().whole(translator(step).translate(settings.get("Number of Ranks")));
        return step.emit(
                node.name(),
                selection,
                "",
                "QUALIFY row_number() " + over + ", " + RowSet.ORDER + ") <= " + count,
                numbered(Stream.concat(groups.stream(), Stream.of(key, RowSet.ORDER))
                        .toList()));
    }
}
