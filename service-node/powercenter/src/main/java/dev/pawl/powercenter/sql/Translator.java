package dev.pawl.powercenter.sql;

import dev.pawl.expression.BuiltIn;
import dev.pawl.expression.Expression;
import dev.pawl.expression.Operation;
import dev.pawl.expression.Term;
import dev.pawl.powercenter.export.Unconvertible;
import dev.pawl.spi.rows.Value;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Turns a mapping's expression into SQL. It holds the logic, where a branch that is not taken must have no effect. */
public final class Translator implements Term.Visitor<Scalar> {
    /** One time for the whole session, so that every row and every attempt sees the same. */
    public static final Scalar NOW = Scalar.of("$SESSSTARTTIME", PortType.TIME);
    /** For an exact number that comes with no scale of its own. */
    static final int UNKNOWN_SCALE = 10;

    private static final Pattern NAME_IN_TEXT = Pattern.compile("\\$\\$?\\w+");

    /** What the names in an expression mean, and what its calls do beyond giving a value. */
    public interface Surroundings {
        Scalar port(String name);

        /** A name with its dollar signs. */
        Scalar variable(String name);

        boolean isVariable(String name);

        /** An aggregate, a running sum, or a function that sets a variable. */
        Scalar overRows(Operation operation, List<Term> arguments, Translator translator);

        Scalar external(String kind, String name, List<Scalar> arguments);
    }

    private final Surroundings surroundings;
    private final Conversions convert;

    public Translator(Surroundings surroundings, Conversions convert) {
        this.surroundings = surroundings;
        this.convert = convert;
    }

    /** Whether a text is only blanks and comments. */
    public static boolean isBlank(String text) {
        return text.lines()
                .map(String::strip)
                .allMatch(line -> line.isEmpty() || line.startsWith("--") || line.startsWith("//"));
    }

    public static Term parse(String text) {
        return isBlank(text)
                ? new Term.Literal(Value.NULL)
                : Expression.parse(text).term();
    }

    public Scalar translate(String text) {
        return parse(text).accept(this);
    }

    /** An empty condition is true. */
    public Scalar condition(String text) {
        return isBlank(text) ? Scalar.of("TRUE", PortType.TRUTH) : convert.truth(translate(text));
    }

    @Override
    public Scalar literal(Value value) {
        if (value.isNull()) {
            return Scalar.nullOf(PortType.NULL);
        }
        return switch (value.type()) {
            case BOOLEAN -> Scalar.of(value.isTrue() ? "TRUE" : "FALSE", PortType.TRUTH);
            case INTEGER, DECIMAL -> {
                BigDecimal number = value.asNumber();
                int digits = number.precision() - number.scale();
                yield Scalar.of(
                        value.asText(),
                        digits > 18 || number.scale() > 0
                                ? PortType.decimal(number.scale())
                                : digits < 5
                                        ? PortType.SMALL_INTEGER
                                        : digits < 10 ? PortType.INTEGER : PortType.BIGINT);
            }
            default -> text(value.asText());
        };
    }

    /** PowerCenter expands the parameters that it knows before it parses, so also between quotes. */
    private Scalar text(String text) {
        List<Scalar> parts = new ArrayList<>();
        Matcher name = NAME_IN_TEXT.matcher(text);
        int end = 0;
        while (name.find()) {
            if (surroundings.isVariable(name.group())) {
                parts.add(Scalar.text(text.substring(end, name.start())));
                parts.add(convert.text(surroundings.variable(name.group())));
                end = name.end();
            }
        }
        parts.add(Scalar.text(text.substring(end)));
        return parts.size() == 1 ? parts.get(0) : TextSql.concat(parts);
    }

    @Override
    public Scalar variable(String name) {
        return surroundings.variable("$$" + name);
    }

    @Override
    public Scalar builtIn(BuiltIn builtIn) {
        return switch (builtIn) {
            case NOW, SESSION_START_TIME -> NOW;
            case WORKFLOW_START_TIME -> Scalar.of("$" + builtIn.key(), PortType.TIME);
            default -> dollarName(builtIn.key());
        };
    }

    @Override
    public Scalar dollarName(String name) {
        return surroundings.variable("$" + name);
    }

    @Override
    public Scalar name(String name) {
        return surroundings.port(name);
    }

    @Override
    public Scalar external(String kind, String name, List<Term> arguments) {
        return surroundings.external(kind, name, all(arguments));
    }

    @Override
    public Scalar call(Operation operation, List<Term> arguments) {
        return switch (operation.family()) {
            case LOGIC -> logic(operation, arguments);
            case NUMBER -> NumberSql.translate(new SqlCall(operation, all(arguments), convert));
            case TEXT ->
                TextSql.translate(new SqlCall(
                        operation,
                        all(operation == Operation.CONCAT ? chain(operation, arguments) : arguments),
                        convert));
            case DATE -> DateSql.translate(new SqlCall(operation, all(arguments), convert));
            case AGGREGATE, RUNNING -> surroundings.overRows(operation, arguments, this);
        };
    }

    /** The operands of a run of one operator, such as a || b || c. */
    static List<Term> chain(Operation operation, List<Term> arguments) {
        List<Term> operands = new ArrayList<>();
        for (Term argument : arguments) {
            operands.addAll(
                    argument instanceof Term.Call call && call.operation() == operation
                            ? chain(operation, call.arguments())
                            : List.of(argument));
        }
        return operands;
    }

    private List<Scalar> all(List<Term> terms) {
        List<Scalar> values = new ArrayList<>();
        for (Term term : terms) {
            values.add(term.accept(this));
        }
        return values;
    }

    private Scalar truth(Term term) {
        return convert.truth(term.accept(this));
    }

    private Scalar logic(Operation operation, List<Term> arguments) {
        Term first = arguments.get(0);
        return switch (operation) {
            case NOT -> Scalar.compound("NOT " + truth(first).operand(), PortType.TRUTH);
            case AND, OR -> Scalar.compound(connective(operation, chain(operation, arguments)), PortType.TRUTH);
            case EQUAL, UNEQUAL, LESS, AT_MOST, GREATER, AT_LEAST ->
                compare(
                        first.accept(this),
                        operation.written(),
                        arguments.get(1).accept(this));
            case IIF -> choose(List.of(() -> truth(first)), arguments.subList(1, arguments.size()), true);
            case DECODE -> decode(first.accept(this), arguments.subList(1, arguments.size()));
            case CHOOSE -> {
                Scalar index = convert.whole(first.accept(this));
                yield choose(
                        IntStream.range(1, arguments.size())
                                .<Supplier<Scalar>>mapToObj(
                                        i -> () -> Scalar.compound(index.operand() + " = " + i, PortType.TRUTH))
                                .toList(),
                        arguments.subList(1, arguments.size()),
                        false);
            }
            case ISNULL -> Scalar.compound(first.accept(this).operand() + " IS NULL", PortType.TRUTH);
            case IN, GREATEST, LEAST -> among(new SqlCall(operation, all(arguments), convert));
            case ERROR, ABORT -> {
                convert.failures().raise(convert.text(first.accept(this)), operation == Operation.ABORT);
                yield Scalar.nullOf(PortType.NULL);
            }
            default -> throw new IllegalArgumentException(operation.name());
        };
    }

    private String connective(Operation operation, List<Term> operands) {
        String first = truth(operands.get(0)).operand();
        String undecided = first + (operation == Operation.AND ? " IS NOT FALSE" : " IS NOT TRUE");
        return operands.size() == 1
                ? first
                : first + " " + operation + " "
                        + convert.failures()
                                .under(undecided, () -> connective(operation, operands.subList(1, operands.size())));
    }

    private Scalar compare(Scalar left, String operator, Scalar right) {
        List<Scalar> both = convert.alike(List.of(left, right), false);
        return Scalar.compound(
                both.get(0).operand() + " " + operator + " " + both.get(1).operand(), PortType.TRUTH);
    }

    private Scalar decode(Scalar value, List<Term> cases) {
        List<Supplier<Scalar>> conditions = new ArrayList<>();
        List<Term> results = new ArrayList<>();
        for (int i = 0; i < cases.size(); i += 2) {
            Term search = cases.get(i);
            results.add(cases.get(Math.min(i + 1, cases.size() - 1)));
            if (i + 1 < cases.size()) {
                conditions.add(() -> {
                    Scalar sought = search.accept(this);
                    return value.sql().equals("TRUE") && sought.type().is(PortType.Kind.TRUTH)
                            ? sought
                            : compare(
                                    value,
                                    sought.isTextLiteral() || sought.constant().isPresent()
                                            ? "="
                                            : "IS NOT DISTINCT FROM",
                                    sought);
                });
            }
        }
        return choose(conditions, results, false);
    }

    /**
     * @param results one for each condition, and perhaps one more for when none holds
     * @param blankOtherwise with no such result, give 0 or an empty string as IIF does, and not NULL
     */
    private Scalar choose(List<Supplier<Scalar>> conditions, List<Term> results, boolean blankOtherwise) {
        List<Scalar> tests = new ArrayList<>();
        List<Scalar> values = new ArrayList<>();
        for (Term result : results) {
            String noneBefore = tests.isEmpty()
                    ? ""
                    : tests.stream().map(Scalar::operand).collect(Collectors.joining(" OR ", "(", ") IS NOT TRUE"));
            Supplier<Scalar> branch = () -> {
                if (tests.size() == conditions.size()) {
                    return result.accept(this);
                }
                tests.add(conditions.get(tests.size()).get());
                return convert.failures().under("(" + tests.get(tests.size() - 1) + ")", () -> result.accept(this));
            };
            values.add(noneBefore.isEmpty() ? branch.get() : convert.failures().under(noneBefore, branch));
        }
        PortType first = values.get(0).type();
        if (values.size() == tests.size() && blankOtherwise && (first.isNumber() || first.is(PortType.Kind.TEXT))) {
            values.add(first.isNumber() ? Scalar.of("0", PortType.SMALL_INTEGER) : Scalar.text(""));
        }
        List<Scalar> alike = convert.alike(values, true);
        StringBuilder sql = new StringBuilder("CASE");
        for (int i = 0; i < alike.size(); i++) {
            sql.append(tests.size() > 1 ? "\n  " : " ")
                    .append(i < tests.size() ? "WHEN " + tests.get(i) + " THEN " : "ELSE ")
                    .append(alike.get(i));
        }
        return Scalar.of(sql + " END", Conversions.widest(alike));
    }

    private Scalar among(SqlCall call) {
        int last = call.arguments().size() - 1;
        boolean flagged = last > 1
                && call.operation()
                        .endsWithCaseFlag(
                                call.get(0).type().is(PortType.Kind.TEXT),
                                call.get(last).type().isNumber());
        List<Scalar> values = convert.alike(call.arguments().subList(0, flagged ? last : last + 1), false);
        List<String> keys = values.stream()
                .map(each -> flagged && call.constant(last) == 0 ? "upper(" + each + ")" : each.operand())
                .toList();
        if (call.operation() == Operation.IN) {
            String test = keys.get(0) + " IN (" + String.join(", ", keys.subList(1, keys.size())) + ")";
            boolean neverNull = values.stream()
                    .skip(1)
                    .allMatch(each -> each.isTextLiteral() || each.constant().isPresent());
            return neverNull
                    ? Scalar.compound(test, PortType.TRUTH)
                    : Scalar.of(
                            "CASE WHEN " + keys.get(0) + " IS NOT NULL THEN coalesce(" + test + ", FALSE) END",
                            PortType.TRUTH);
        }
        if (flagged && call.constant(last) == 0) {
            throw new Unconvertible(call.operation() + " that ignores letter case");
        }
        return Scalar.of(
                "CASE WHEN " + String.join(" IS NOT NULL AND ", keys) + " IS NOT NULL THEN "
                        + call.operation().name().toLowerCase(Locale.ROOT) + "(" + String.join(", ", keys) + ") END",
                Conversions.widest(values));
    }
}
