package dev.pawl.session.mapping;

import com.google.gson.JsonObject;
import dev.pawl.spi.SessionException;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Rewrites one query so that its exact numbers stay exact. Left alone, DuckDB divides and averages them as doubles,
 * and rounds away decimal places where a CASE or a UNION has branches of different widths.
 */
final class ExactNumbers {
    static final Set<String> AVERAGES = Set.of("avg", "mean", "median", "quantile_cont", "mad");
    private static final Set<String> CHOICES = Set.of("greatest", "least", "list_value");
    private static final Set<String> TEXT_MAKERS = Syntax.words("|| concat concat_ws string_agg listagg group_concat");
    private static final Set<String> TEXT_TYPES = Syntax.words("text varchar string char bpchar nvarchar");

    /** A node whose fate depends on types. */
    private record Question(Supplier<JsonObject> probe, Consumer<List<String>> answer) {}

    private final Grammar grammar;
    private final Formulas formulas;
    private final boolean quotients;
    private final boolean decimals;
    private final List<JsonObject> asked = new ArrayList<>();
    private final Map<JsonObject, Question> open = new IdentityHashMap<>();
    private final Map<JsonObject, Supplier<JsonObject>> replaced = new IdentityHashMap<>();
    /** What to put around a node, as an expression of {@code $1}. */
    private final Map<JsonObject, String> wrapped = new IdentityHashMap<>();

    private final Set<JsonObject> pivoted = Collections.newSetFromMap(new IdentityHashMap<>());
    /** What a HAVING repeats of the GROUP BY, in which the binder takes a probe for an ungrouped column. */
    private final Set<JsonObject> regrouped = Collections.newSetFromMap(new IdentityHashMap<>());

    private boolean probing = true;

    /**
     * @param quotients whether the session's SQL divides anywhere
     * @param decimals whether it may meet a decimal otherwise
     */
    ExactNumbers(Grammar grammar, Formulas formulas, boolean quotients, boolean decimals) {
        this.grammar = grammar;
        this.formulas = formulas;
        this.quotients = quotients;
        this.decimals = decimals || quotients;
    }

    static boolean divides(JsonObject node) {
        return OperatorChain.operator(node).startsWith("/") || AVERAGES.contains(Syntax.function(node));
    }

    /** Empty if the query can stay as it is. What it reads must be there. */
    Optional<JsonObject> rewrite(DuckDb engine, String place, JsonObject written) throws IOException {
        JsonObject query = written.deepCopy();
        survey(query, Set.of());
        while (!open.isEmpty()) {
            String error = engine.bindingError(grammar.sql(render(query)));
            List<TypeProbe> probes = TypeProbe.answeredIn(error);
            if (probes.isEmpty() && !error.isEmpty()) {
                throw new SessionException(place + ": " + DuckDb.explain(error));
            }
            if (probes.isEmpty()) {
                // The rest are where the binder does not look, as in a WITH that nothing reads.
                open.clear();
            } else {
                probes.forEach(probe -> answer(place, probe));
            }
        }
        probing = false;
        return replaced.isEmpty() && wrapped.isEmpty() ? Optional.empty() : Optional.of(render(query));
    }

    private void answer(String place, TypeProbe probe) {
        try {
            Optional.ofNullable(open.remove(asked.get(probe.number())))
                    .orElseThrow()
                    .answer()
                    .accept(probe.types());
        } catch (SessionException e) {
            throw new SessionException(place + ": " + e.getMessage());
        }
    }

    /**
     * The probes of a SELECT's list that need nothing but its tables. Asked one by one, they would take a time that
     * grows with the square of a query's columns.
     */
    private List<JsonObject> independentProbes(JsonObject select) {
        List<JsonObject> probes = new ArrayList<>();
        Set<String> aliases = new HashSet<>();
        for (JsonObject item : Syntax.list(select, "select_list")) {
            List<JsonObject> parts = Syntax.all(item);
            if (parts.stream()
                    .noneMatch(part -> Set.of("LAMBDA", "GROUPING_FUNCTION").contains(Syntax.text(part, "type"))
                            || Syntax.flag(part, "columns")
                            || !Collections.disjoint(Syntax.names(part, "column_names"), aliases))) {
                Syntax.own(item).stream()
                        .filter(part -> open.containsKey(part)
                                && Syntax.all(part).stream().skip(1).noneMatch(open::containsKey))
                        .forEach(part -> probes.add(render(part)));
            }
            aliases.add(Syntax.name(item, "alias"));
        }
        return probes;
    }

    private JsonObject render(JsonObject node) {
        List<JsonObject> probes = probing ? independentProbes(node) : List.of();
        if (!probes.isEmpty()) {
            return TypeProbe.together(
                    grammar, render(Syntax.child(node, "from_table")), render(Syntax.child(node, "cte_map")), probes);
        }
        Question question = open.get(node);
        Supplier<JsonObject> other = question != null ? question.probe() : replaced.get(node);
        JsonObject result = other != null ? other.get() : Syntax.withChildren(node, this::render);
        boolean hidden = regrouped.contains(node) && Syntax.all(node).stream().anyMatch(open::containsKey);
        String around = hidden ? "max($1)" : wrapped.get(node);
        if (other == null && !probing) {
            MacroCalls.keepLabels(grammar, node, result);
        }
        return other == null && around == null
                ? result
                : Syntax.aliased(
                        around == null ? result : grammar.expression(around, result), Syntax.text(node, "alias"));
    }

    /** @param grouped the {@linkplain Syntax#shape shapes} of what the nearest SELECT groups by */
    private void survey(JsonObject node, Set<JsonObject> grouped) {
        Set<JsonObject> groups = Syntax.is(node, "SELECT_NODE")
                ? new HashSet<>(Syntax.list(node, "group_expressions").stream()
                        .map(Syntax::shape)
                        .toList())
                : grouped;
        surveyHaving(Syntax.child(node, "having"), groups);
        if (!OperatorChain.operator(node).isEmpty()) {
            OperatorChain chain =
                    new OperatorChain(node, part -> !groups.isEmpty() && groups.contains(Syntax.shape(part)));
            if (chain.has("/", "//") || (decimals && chain.has("%")) || (quotients && chain.has("*", "round"))) {
                ask(node, chain.operands, types -> compute(chain, node, types));
            }
            chain.operands.forEach(operand -> survey(operand, groups));
            return;
        }
        Syntax.list(node, "aggregates").forEach(aggregate -> pivoted.addAll(Syntax.all(aggregate)));
        if (AVERAGES.contains(Syntax.function(node)) && !Syntax.arguments(node).isEmpty()) {
            surveyAverage(node);
        } else if (decimals && Syntax.is(node, "SET_OPERATION_NODE")) {
            surveyUnion(node);
        } else if (decimals && Syntax.is(node, "RECURSIVE_CTE_NODE")) {
            surveyRecursion(node);
        } else {
            surveyChoice(node);
            surveyText(node);
        }
        Syntax.children(node).forEach(child -> survey(child, groups));
    }

    private void surveyHaving(JsonObject node, Set<JsonObject> groups) {
        if (groups.contains(Syntax.shape(node))) {
            regrouped.add(node);
        } else if (!grammar.isAggregate(node) && !Syntax.isClass(node, "SUBQUERY")) {
            Syntax.children(node).forEach(child -> surveyHaving(child, groups));
        }
    }

    private void ask(JsonObject node, List<JsonObject> operands, Consumer<List<String>> answer) {
        int number = asked.size();
        ask(node, new Question(() -> TypeProbe.of(grammar, number, rendered(operands)), answer));
    }

    private void ask(JsonObject node, Question question) {
        asked.add(node);
        open.put(node, question);
    }

    private List<JsonObject> rendered(List<JsonObject> nodes) {
        return nodes.stream().map(this::render).toList();
    }

    /** Makes formulas of the largest exact parts that need it. */
    private void compute(OperatorChain chain, JsonObject node, List<String> types) {
        if (chain.isOperand(node)) {
            return;
        }
        if (divides(node)) {
            Syntax.arguments(node).forEach(ExactNumbers::refuseColumns);
        }
        OperatorChain.Part part = new OperatorChain.Part();
        Optional<Formula> formula = chain.formula(node, types, part);
        if (formula.isEmpty()) {
            Syntax.arguments(node).forEach(argument -> compute(chain, argument, types));
        } else if (part.beyondDuckDb) {
            part.inputs.forEach(ExactNumbers::refuseColumns);
            String call = formulas.call(formula.get(), part.types);
            replaced.put(
                    node, () -> grammar.expression(call, rendered(part.inputs).toArray(JsonObject[]::new)));
        }
    }

    private void surveyAverage(JsonObject call) {
        List<JsonObject> orders = Syntax.list(Syntax.child(call, "order_bys"), "orders");
        boolean withinGroup = Syntax.function(call).equals("quantile_cont")
                && Syntax.arguments(call).size() == 1
                && !orders.isEmpty();
        JsonObject value = withinGroup
                ? Syntax.child(orders.get(0), "expression")
                : Syntax.arguments(call).get(0);
        int number = asked.size();
        ask(call, new Question(() -> TypeProbe.of(grammar, number, List.of(over(call, "max", value))), types -> {
            refuseColumns(value);
            ExactType.of(types.get(0)).ifPresent(type -> average(call, value, type));
        }));
    }

    private void average(JsonObject call, JsonObject value, ExactType type) {
        String function = Syntax.function(call);
        boolean mean = function.equals("avg") || function.equals("mean");
        ExactType count = new ExactType(true, ExactType.LONG_DIGITS, 0);
        ExactType sum = type.integer() ? new ExactType(true, Formula.DIGITS, 0) : ExactType.decimal(type.scale());
        Formula first = Formula.input(0, Formula.Kind.DECIMAL, type.scale());
        if (mean && pivoted.contains(call)) {
            // A PIVOT takes one aggregate for each column.
            wrapped.put(
                    value,
                    "CAST($1 AS "
                            + ExactType.decimal(Math.max(type.scale(), Formula.QUOTIENT_SCALE))
                                    .sql() + ")");
            replaced.put(call, () -> over(call, "decimal_average", value));
        } else if (mean) {
            String sql = formulas.call(first.with("/", Formula.input(1, Formula.Kind.INTEGER, 0)), List.of(sum, count));
            replaced.put(call, () -> grammar.expression(sql, over(call, "sum", value), over(call, "count", value)));
        } else if (function.equals("median") && !pivoted.contains(call)) {
            Formula both = first.with("+", Formula.input(1, Formula.Kind.DECIMAL, type.scale()));
            String sql = formulas.call(both.with("/", Formula.constant("2")), List.of(type, type));
            JsonObject up = grammar.expression("0.5");
            JsonObject down = grammar.expression("-0.5");
            replaced.put(
                    call,
                    () -> grammar.expression(
                            sql, over(call, "quantile_disc", value, up), over(call, "quantile_disc", value, down)));
        } else if (!type.integer()) {
            // As PostgreSQL's percentile_cont. DuckDB would cut the result to its operand's places.
            wrapped.put(value, "CAST($1 AS DOUBLE)");
        }
    }

    /** Another aggregate, with the call's window and filter. */
    private JsonObject over(JsonObject call, String function, JsonObject... arguments) {
        return Syntax.calling(Syntax.withChildren(call, this::render), function, rendered(List.of(arguments)));
    }

    private void surveyChoice(JsonObject node) {
        List<JsonObject> branches = !decimals
                ? List.of()
                : branches(node).stream()
                        .filter(branch -> !Syntax.isClass(branch, "CONSTANT")
                                || OperatorChain.numeral(branch).contains("."))
                        .toList();
        if (branches.size() > 1 && branches.stream().noneMatch(ExactNumbers::standsForColumns)) {
            ask(
                    node,
                    branches,
                    types -> commonScale(types)
                            .ifPresent(scale -> branches.forEach(branch -> wrapped.put(branch, cast("$1", scale)))));
        }
    }

    /** The expressions to which the node gives one type. */
    private static List<JsonObject> branches(JsonObject node) {
        if (Syntax.isClass(node, "CASE")) {
            return Stream.concat(
                            Syntax.list(node, "case_checks").stream().map(check -> Syntax.child(check, "then_expr")),
                            Stream.of(Syntax.child(node, "else_expr")))
                    .toList();
        }
        if (Syntax.function(node).equals("if")) {
            return Syntax.arguments(node).stream().skip(1).toList();
        }
        return Syntax.is(node, "OPERATOR_COALESCE")
                ? Syntax.list(node, "children")
                : CHOICES.contains(Syntax.function(node)) ? Syntax.arguments(node) : List.of();
    }

    /** The places that the types need, if DuckDB would give up some of them for digits before the point. */
    private static OptionalInt commonScale(List<String> types) {
        List<ExactType> exact =
                types.stream().flatMap(type -> ExactType.of(type).stream()).toList();
        int scale = exact.stream().mapToInt(ExactType::scale).max().orElse(0);
        return exact.size() == types.size()
                        && exact.stream().anyMatch(type -> !type.integer() && type.whole() + scale > Formula.DIGITS)
                ? OptionalInt.of(scale)
                : OptionalInt.empty();
    }

    private static String cast(String sql, int scale) {
        return "CAST(" + sql + " AS " + ExactType.decimal(scale).sql() + ")";
    }

    private void surveyUnion(JsonObject union) {
        int number = asked.size();
        Supplier<JsonObject> probe = () -> Syntax.with(
                rowsProbe(number, Syntax.list(union, "children")), "cte_map", render(Syntax.child(union, "cte_map")));
        ask(
                union,
                new Question(
                        probe,
                        types -> widen(
                                union, types.stream().map(TypeProbe::members).toList())));
    }

    /** DuckDB rounds each later row of a recursion to the types of the first. */
    private void surveyRecursion(JsonObject node) {
        int number = asked.size();
        List<JsonObject> parts = List.of(Syntax.child(node, "left"), Syntax.child(node, "right"));
        Supplier<JsonObject> probe =
                () -> Syntax.with(Syntax.withChildren(node, this::render), "right", rowsProbe(number, parts));
        ask(node, new Question(probe, types -> {
            List<TypeProbe.Member> first = TypeProbe.members(types.get(0));
            List<TypeProbe.Member> later = TypeProbe.members(types.get(1));
            for (int at = 0; at < Math.min(first.size(), later.size()); at++) {
                int kept =
                        ExactType.of(first.get(at).type()).map(ExactType::scale).orElse(Formula.DIGITS);
                int given =
                        ExactType.of(later.get(at).type()).map(ExactType::scale).orElse(0);
                if (kept < Math.min(given, Formula.QUOTIENT_SCALE)) {
                    throw new SessionException(("column %d of a recursive WITH starts with %d decimal places and gets"
                                    + " more; round it, or cast its first value to decimal(38,20)")
                            .formatted(at + 1, kept));
                }
            }
        }));
    }

    /** A SELECT that asks for the types of the queries' whole rows. */
    private JsonObject rowsProbe(int number, List<JsonObject> queries) {
        List<JsonObject> rows = queries.stream()
                .map(query -> Syntax.with(
                        grammar.expression("(SELECT 1)"),
                        "subquery",
                        Syntax.holding("node", grammar.selecting("\"pawl part\"", render(query)))))
                .toList();
        return Syntax.with(
                grammar.query("SELECT 1"), "select_list", Syntax.array(List.of(TypeProbe.of(grammar, number, rows))));
    }

    private void widen(JsonObject union, List<List<TypeProbe.Member>> parts) {
        boolean byName = Syntax.text(union, "setop_type").equals("UNION_BY_NAME");
        List<String> selections = new ArrayList<>();
        for (List<TypeProbe.Member> part : parts) {
            List<String> casts = new ArrayList<>();
            IntStream.range(0, part.size()).forEach(position -> {
                String name = part.get(position).name();
                List<String> types = parts.stream()
                        .flatMap(other -> byName
                                ? other.stream().filter(column -> column.name().equalsIgnoreCase(name))
                                : other.stream().skip(position).limit(1))
                        .map(TypeProbe.Member::type)
                        .toList();
                commonScale(types).ifPresent(scale -> casts.add(cast(name, scale) + " AS " + name));
            });
            selections.add(casts.isEmpty() ? "*" : "* REPLACE (" + String.join(", ", casts) + ")");
        }
        if (selections.stream().anyMatch(selection -> !selection.equals("*"))) {
            List<JsonObject> children = Syntax.list(union, "children");
            replaced.put(
                    union,
                    () -> Syntax.with(
                            Syntax.withChildren(union, this::render),
                            "children",
                            Syntax.array(IntStream.range(0, children.size())
                                    .mapToObj(at -> grammar.selecting(selections.get(at), render(children.get(at))))
                                    .toList())));
        }
    }

    /** A quotient is spelled 3.5, not with twenty places. */
    private void surveyText(JsonObject node) {
        List<JsonObject> given = TEXT_TYPES.contains(Syntax.name(Syntax.child(node, "type_expr"), "type_name"))
                ? List.of(Syntax.child(node, "child"))
                : TEXT_MAKERS.contains(Syntax.function(node)) ? Syntax.arguments(node) : List.of();
        List<JsonObject> operands = given.stream()
                .filter(each -> !Syntax.isClass(each, "CONSTANT") && !TEXT_MAKERS.contains(Syntax.function(each)))
                .toList();
        if (quotients && !operands.isEmpty() && operands.stream().noneMatch(ExactNumbers::standsForColumns)) {
            int number = asked.size();
            boolean aggregate = grammar.isAggregate(node);
            Supplier<JsonObject> probe = () -> TypeProbe.of(
                    grammar,
                    number,
                    operands.stream()
                            .map(each -> aggregate ? over(node, "max", each) : render(each))
                            .toList());
            ask(
                    node,
                    new Question(
                            probe,
                            types -> IntStream.range(0, operands.size())
                                    .filter(at -> types.get(at).equals(ExactType.QUOTIENT.sql()))
                                    .forEach(at -> wrapped.put(
                                            operands.get(at), "rtrim(rtrim(CAST($1 AS VARCHAR), '0'), '.')"))));
        }
    }

    /** Whether it is several expressions, whose types may differ. */
    private static boolean standsForColumns(JsonObject node) {
        return Syntax.own(node).stream().anyMatch(part -> Syntax.isClass(part, "STAR"));
    }

    private static void refuseColumns(JsonObject operand) {
        if (standsForColumns(operand) && !Syntax.isClass(operand, "CAST")) {
            throw new SessionException("a division or an average of COLUMNS(...) is exact only if they have one type;"
                    + " cast them, as in CAST(COLUMNS(...) AS decimal(18,2)) / 2, or write each column");
        }
    }
}
