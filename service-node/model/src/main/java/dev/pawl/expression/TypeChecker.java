package dev.pawl.expression;

import dev.pawl.spi.rows.ExpressionException;
import dev.pawl.spi.rows.Value;
import dev.pawl.spi.rows.ValueType;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** Works out an expression's type. Empty stands for a term that fits any type. */
final class TypeChecker implements Term.Visitor<Optional<ValueType>> {
    private final Interpreter names;

    TypeChecker(Scope scope) {
        this.names = new Interpreter(scope);
    }

    @Override
    public Optional<ValueType> literal(Value value) {
        return value.isNull() ? Optional.empty() : Optional.of(value.type());
    }

    @Override
    public Optional<ValueType> variable(String name) {
        return Optional.of(names.variable(name).type());
    }

    @Override
    public Optional<ValueType> builtIn(BuiltIn builtIn) {
        return Optional.of(builtIn.type());
    }

    @Override
    public Optional<ValueType> dollarName(String name) {
        return Optional.of(names.dollarName(name).type());
    }

    @Override
    public Optional<ValueType> name(String name) {
        return Optional.of(names.name(name).type());
    }

    @Override
    public Optional<ValueType> external(String kind, String name, List<Term> arguments) {
        return Optional.of(names.external(kind, name, arguments).type());
    }

    @Override
    public Optional<ValueType> call(Operation operation, List<Term> arguments) {
        if (operation.family() == Operation.Family.AGGREGATE || operation.family() == Operation.Family.RUNNING) {
            throw Interpreter.onlyInMappings(operation.name());
        }
        List<Optional<ValueType>> types = new ArrayList<>();
        List<Optional<ValueType>> results = new ArrayList<>();
        List<Optional<ValueType>> inputs = new ArrayList<>();
        for (Term argument : arguments) {
            Optional<ValueType> type = argument.accept(this);
            type.ifPresent(known -> checkArgument(operation, types.size(), known));
            (operation.yields(types.size(), arguments.size()) ? results : inputs).add(type);
            types.add(type);
        }
        checkFormat(operation, arguments, types);
        if (!types.isEmpty()
                && operation.endsWithCaseFlag(
                        types.get(0).filter(ValueType::isText).isPresent(),
                        types.get(types.size() - 1).filter(ValueType::isNumber).isPresent())
                && types.size() > 2) {
            inputs.remove(inputs.size() - 1);
        }
        return switch (operation) {
            case ERROR, ABORT -> Optional.empty();
            case IIF, DECODE, CHOOSE -> {
                common(operation, inputs);
                yield common(operation, results);
            }
            case ROUND, TRUNC -> {
                if (types.get(0).filter(ValueType::isText).isPresent()) {
                    throw new ExpressionException(operation + " takes a number or a date, not a string");
                }
                yield types.get(0).map(type -> type.isTime() ? ValueType.TIMESTAMP : type);
            }
            case EQUAL, UNEQUAL, LESS, AT_MOST, GREATER, AT_LEAST, IN -> {
                common(operation, inputs);
                yield Optional.of(ValueType.BOOLEAN);
            }
            default ->
                operation.result() != null
                        ? Optional.of(operation.result())
                        : common(operation, inputs).map(type -> type == ValueType.BOOLEAN ? ValueType.INTEGER : type);
        };
    }

    private static void checkArgument(Operation operation, int position, ValueType type) {
        char expected = operation.expects(position);
        if (expected == 'n' && !type.isNumber()) {
            String mend = operation == Operation.NOT
                    ? "NOT binds tightly, so write NOT (a = b)"
                    : type.isTime()
                            ? "use ADD_TO_DATE or DATE_DIFF"
                            : operation == Operation.ADD ? "join strings with ||" : "convert it with TO_DECIMAL";
            throw new ExpressionException(operation.written() + " needs a number, not a " + type.key() + "; " + mend);
        }
        if (expected == 'd' && !type.isTime()) {
            throw new ExpressionException(
                    operation + " needs a date as argument " + (position + 1) + "; convert it with TO_DATE");
        }
    }

    /** A format that is written out is checked now, not in the night. */
    private static void checkFormat(Operation operation, List<Term> arguments, List<Optional<ValueType>> types) {
        int position = operation == Operation.DATE_DIFF ? 2 : 1;
        if (position >= arguments.size()
                || !(arguments.get(position) instanceof Term.Literal literal)
                || types.get(position).filter(ValueType::isText).isEmpty()) {
            return;
        }
        String format = literal.value().asText();
        switch (operation) {
            case TO_DATE, IS_DATE, TO_CHAR -> DateFormat.of(format);
            case ADD_TO_DATE, DATE_DIFF, GET_DATE_PART, SET_DATE_PART, ROUND, TRUNC -> DateFormat.unit(format);
            case REG_MATCH, REG_EXTRACT, REG_REPLACE -> TextFunctions.pattern(format);
            default -> {}
        }
    }

    /** The widest of types that must be alike. */
    private static Optional<ValueType> common(Operation operation, List<Optional<ValueType>> types) {
        return types.stream().flatMap(Optional::stream).reduce((left, right) -> {
            if (!left.isLike(right)) {
                throw new ExpressionException(operation.written() + " cannot mix " + left.key() + " and " + right.key()
                        + "; convert one with TO_CHAR, TO_DECIMAL or TO_DATE");
            }
            if (left == right) {
                return left;
            }
            if (left.isNumber()) {
                return left == ValueType.DECIMAL || right == ValueType.DECIMAL ? ValueType.DECIMAL : ValueType.INTEGER;
            }
            return left.isText() ? ValueType.STRING : ValueType.TIMESTAMP;
        });
    }
}
