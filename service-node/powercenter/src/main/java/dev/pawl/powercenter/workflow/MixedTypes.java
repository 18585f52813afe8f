package dev.pawl.powercenter.workflow;

import dev.pawl.expression.BuiltIn;
import dev.pawl.expression.Expression;
import dev.pawl.expression.Operation;
import dev.pawl.expression.Scope;
import dev.pawl.expression.TaskField;
import dev.pawl.expression.Term;
import dev.pawl.powercenter.export.Unconvertible;
import dev.pawl.powercenter.mapping.DollarNames;
import dev.pawl.spi.rows.Value;
import dev.pawl.spi.rows.ValueType;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.IntStream;

/**
 * Writes out the conversions between numbers and strings that PowerCenter makes unasked in a workflow's expressions.
 */
record MixedTypes(DollarNames names) implements Scope {
    /** The text as it is, if it needs none. */
    String rewrite(String text, Optional<ValueType> wanted) {
        Term term = Expression.parse(text).term();
        Term converted = converted(term);
        Term result = wanted.map(type -> as(converted, type)).orElse(converted);
        return result.equals(term) ? text : written(result, false);
    }

    /** For a variable, by its name in Pawl. */
    String assigned(String variable, String text) {
        return rewrite(text, Optional.of(variable(variable).type()));
    }

    private Term converted(Term term) {
        if (!(term instanceof Term.Call call)) {
            return term;
        }
        Operation operation = call.operation();
        List<Term> arguments = new ArrayList<>();
        for (Term argument : call.arguments()) {
            char expected = operation.expects(arguments.size());
            arguments.add(
                    expected == 'n'
                            ? as(converted(argument), ValueType.DECIMAL)
                            : expected == 'd'
                                    ? as(converted(argument), ValueType.TIMESTAMP)
                                    : operation.family() == Operation.Family.TEXT && "at".indexOf(expected) >= 0
                                            ? shown(converted(argument))
                                            : converted(argument));
        }
        List<Integer> all = IntStream.range(0, arguments.size()).boxed().toList();
        Predicate<Integer> yields = at -> operation.yields(at, arguments.size());
        if (operation == Operation.DECODE
                || EnumSet.range(Operation.EQUAL, Operation.AT_LEAST).contains(operation)) {
            alike(arguments, all.stream().filter(yields.negate()).toList(), ValueType.DECIMAL);
        }
        alike(arguments, all.stream().filter(yields).toList(), ValueType.STRING);
        return new Term.Call(operation, arguments);
    }

    /** As in mappings: a date wins, and otherwise this type. */
    private void alike(List<Term> arguments, List<Integer> positions, ValueType winner) {
        List<ValueType> types = positions.stream()
                .flatMap(at -> type(arguments.get(at)).stream())
                .toList();
        if (types.stream().anyMatch(type -> !type.isLike(types.get(0)))) {
            ValueType common = types.stream().anyMatch(ValueType::isTime) ? ValueType.TIMESTAMP : winner;
            positions.forEach(at -> arguments.set(at, as(arguments.get(at), common)));
        }
    }

    private Term as(Term term, ValueType wanted) {
        return type(term)
                .filter(type -> !type.isLike(wanted) && (type.isText() || wanted.isText()))
                .<Term>map(type -> new Term.Call(
                        wanted.isText()
                                ? Operation.TO_CHAR
                                : wanted.isTime() ? Operation.TO_DATE : Operation.TO_DECIMAL,
                        List.of(wanted.isText() ? shown(term) : term)))
                .orElse(term);
    }

    /** A fraction is a double there, and so has 15 digits as text, with no zeros at its end. */
    private Term shown(Term term) {
        return type(term).equals(Optional.of(ValueType.DECIMAL))
                ? new Term.Call(Operation.TO_FLOAT, List.of(term))
                : term;
    }

    private Optional<ValueType> type(Term term) {
        return Expression.parse(written(term, false)).type(this);
    }

    private static String written(Term term, boolean operand) {
        if (term instanceof Term.Name name) {
            return name.text();
        }
        if (term instanceof Term.Literal literal) {
            Value value = literal.value();
            return value.isNull()
                    ? "NULL"
                    : value.type() == ValueType.BOOLEAN
                            ? (value.isTrue() ? "TRUE" : "FALSE")
                            : value.type().isText() ? "'" + value.asText() + "'" : value.asText();
        }
        if (!(term instanceof Term.Call call)) {
            throw new Unconvertible("only a mapping can call a transformation");
        }
        Operation operation = call.operation();
        boolean prefix = operation == Operation.NOT || operation == Operation.NEGATE;
        boolean infix = !operation.written().equals(operation.name())
                || operation == Operation.AND
                || operation == Operation.OR;
        List<String> arguments = call.arguments().stream()
                .map(each -> written(each, infix && !prefix))
                .toList();
        if (prefix || !infix) {
            return operation.written() + "(" + String.join(", ", arguments) + ")";
        }
        String joined = String.join(" " + operation.written() + " ", arguments);
        return operand ? "(" + joined + ")" : joined;
    }

    @Override
    public Value variable(String name) {
        return Value.nullOf(
                names.workflow().variables().find(name).orElseThrow().type());
    }

    @Override
    public Value builtIn(BuiltIn builtIn) {
        return Value.nullOf(builtIn.type());
    }

    @Override
    public Value taskField(String task, TaskField field) {
        return Value.nullOf(field.type());
    }
}
