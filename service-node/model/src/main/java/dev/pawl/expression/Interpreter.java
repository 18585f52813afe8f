package dev.pawl.expression;

import dev.pawl.spi.rows.ExpressionException;
import dev.pawl.spi.rows.Value;
import dev.pawl.spi.rows.ValueType;
import java.time.DateTimeException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.function.IntPredicate;

/** Evaluates a workflow's expression. It holds the logic, where arguments may go unevaluated or be NULL. */
final class Interpreter implements Term.Visitor<Value> {
    private static final List<String> STATUSES = List.of(
            "SUCCEEDED",
            "FAILED",
            "STOPPED",
            "ABORTED",
            "TERMINATED",
            "DISABLED",
            "NOTSTARTED",
            "STARTED",
            "RUNNING",
            "WAITING",
            "SUSPENDED");

    private final Scope scope;

    Interpreter(Scope scope) {
        this.scope = scope;
    }

    static ExpressionException onlyInMappings(String what) {
        return new ExpressionException(what + " works on rows, and a workflow has none; use SQL in a session");
    }

    @Override
    public Value literal(Value value) {
        return value;
    }

    @Override
    public Value variable(String name) {
        return scope.variable(name);
    }

    @Override
    public Value builtIn(BuiltIn builtIn) {
        return scope.builtIn(builtIn);
    }

    @Override
    public Value dollarName(String name) {
        int dot = name.lastIndexOf('.');
        if (dot < 0) {
            throw new ExpressionException("$" + name + " is unknown; a parameter or variable is $$" + name
                    + ", and a task's status is $" + name + ".Status");
        }
        String field = name.substring(dot + 1);
        return scope.taskField(
                name.substring(0, dot),
                TaskField.find(field)
                        .orElseThrow(() -> new ExpressionException("a task has no field " + field
                                + Spelling.hint(
                                        field,
                                        Arrays.stream(TaskField.values())
                                                .map(TaskField::key)
                                                .toList()))));
    }

    @Override
    public Value name(String name) {
        String upper = name.toUpperCase(Locale.ROOT);
        if (!STATUSES.contains(upper)) {
            String hint = Spelling.hint(name, STATUSES);
            throw new ExpressionException(name + " is unknown"
                    + (hint.endsWith("?")
                            ? hint
                            : "; a parameter or variable is $$" + name + ", and a string '" + name + "'"));
        }
        return Value.of(upper.equals("STARTED") ? "RUNNING" : upper);
    }

    @Override
    public Value external(String kind, String name, List<Term> arguments) {
        throw onlyInMappings(":" + kind);
    }

    @Override
    public Value call(Operation operation, List<Term> arguments) {
        try {
            return switch (operation.family()) {
                case LOGIC -> logic(operation, arguments);
                case NUMBER -> NumberFunctions.apply(operation, values(arguments));
                case TEXT -> TextFunctions.apply(operation, values(arguments));
                case DATE ->
                    operation == Operation.SYSTIMESTAMP
                            ? scope.builtIn(BuiltIn.NOW)
                            : DateFunctions.apply(operation, values(arguments));
                case AGGREGATE, RUNNING -> throw onlyInMappings(operation.name());
            };
        } catch (ArithmeticException | DateTimeException | NumberFormatException e) {
            throw new ExpressionException(operation.written() + " has no result: a value is out of range");
        }
    }

    private Arguments values(List<Term> arguments) {
        List<Value> values = new ArrayList<>();
        for (Term argument : arguments) {
            values.add(argument.accept(this));
        }
        return new Arguments(values, scope.zone());
    }

    private Value logic(Operation operation, List<Term> arguments) {
        Value first = arguments.get(0).accept(this);
        List<Term> rest = arguments.subList(1, arguments.size());
        return switch (operation) {
            case NOT -> first.isNull() ? Value.NULL : Value.of(!first.isTrue());
            case AND -> connective(false, first, rest.get(0));
            case OR -> connective(true, first, rest.get(0));
            case EQUAL -> comparison(first, rest.get(0), order -> order == 0);
            case UNEQUAL -> comparison(first, rest.get(0), order -> order != 0);
            case LESS -> comparison(first, rest.get(0), order -> order < 0);
            case AT_MOST -> comparison(first, rest.get(0), order -> order <= 0);
            case GREATER -> comparison(first, rest.get(0), order -> order > 0);
            case AT_LEAST -> comparison(first, rest.get(0), order -> order >= 0);
            case IIF ->
                first.isTrue()
                        ? rest.get(0).accept(this)
                        : rest.size() > 1 ? rest.get(1).accept(this) : missingElse(rest.get(0));
            case DECODE -> decode(first, rest);
            case CHOOSE -> {
                int index = first.isNull() ? 0 : new Arguments(List.of(first), scope.zone()).integer(0);
                yield index < 1 || index > rest.size()
                        ? Value.NULL
                        : rest.get(index - 1).accept(this);
            }
            case ISNULL -> Value.of(first.isNull());
            case IN, GREATEST, LEAST -> among(operation, first, values(rest).all());
            case ERROR, ABORT -> throw new ExpressionException(first.asText());
            default -> throw new IllegalArgumentException(operation.name());
        };
    }

    /** The decisive value, false for AND and true for OR, wins even over NULL. */
    private Value connective(boolean decisive, Value left, Term other) {
        if (!left.isNull() && left.isTrue() == decisive) {
            return Value.of(decisive);
        }
        Value right = other.accept(this);
        if (!right.isNull() && right.isTrue() == decisive) {
            return Value.of(decisive);
        }
        return left.isNull() || right.isNull() ? Value.NULL : Value.of(!decisive);
    }

    private Value comparison(Value left, Term other, IntPredicate holds) {
        Value right = other.accept(this);
        return left.isNull() || right.isNull() ? Value.NULL : Value.of(holds.test(compare(left, right, true)));
    }

    private Value missingElse(Term then) {
        return then.accept(new TypeChecker(scope))
                .filter(type -> !type.isTime())
                .map(ValueType::initial)
                .orElse(Value.NULL);
    }

    private Value decode(Value value, List<Term> cases) {
        for (int i = 0; i + 1 < cases.size(); i += 2) {
            Value search = cases.get(i).accept(this);
            if (value.isNull() || search.isNull()
                    ? value.isNull() && search.isNull()
                    : compare(value, search, true) == 0) {
                return cases.get(i + 1).accept(this);
            }
        }
        return cases.size() % 2 == 1 ? cases.get(cases.size() - 1).accept(this) : Value.NULL;
    }

    private Value among(Operation operation, Value first, List<Value> rest) {
        if (first.isNull()) {
            return first;
        }
        Value last = rest.isEmpty() ? first : rest.get(rest.size() - 1);
        boolean flagged =
                operation.endsWithCaseFlag(first.type().isText(), last.type().isNumber());
        boolean exact = !flagged || last.isTrue();
        List<Value> others = flagged ? rest.subList(0, rest.size() - 1) : rest;
        if (operation == Operation.IN) {
            return Value.of(others.stream().anyMatch(each -> !each.isNull() && compare(first, each, exact) == 0));
        }
        Value best = first;
        for (Value each : others) {
            if (each.isNull()) {
                return each;
            }
            int order = compare(each, best, exact);
            best = (operation == Operation.GREATEST ? order > 0 : order < 0) ? each : best;
        }
        return best;
    }

    private int compare(Value left, Value right, boolean exact) {
        if (left.type().isNumber()) {
            return left.asNumber().compareTo(right.asNumber());
        }
        if (left.type().isTime()) {
            return left.compareTime(right, scope.zone());
        }
        return exact ? left.asText().compareTo(right.asText()) : left.asText().compareToIgnoreCase(right.asText());
    }
}
