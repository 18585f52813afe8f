package dev.pawl.session.mapping;

import com.google.gson.JsonObject;
import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;

/** Arithmetic operators that are applied to each other's results, down to the operands that are something else. */
final class OperatorChain {
    private static final Map<String, String> SPELLINGS =
            Map.of("mod", "%", "divide", "//", "add", "+", "subtract", "-", "multiply", "*");
    private static final Set<String> OPERATORS = Set.of("+", "-", "*", "/", "//", "%", "round");

    /** Each before those in it. */
    final List<JsonObject> operators = new ArrayList<>();

    final List<JsonObject> operands = new ArrayList<>();
    private final Map<JsonObject, Integer> positions = new IdentityHashMap<>();

    /** A part of the chain that has only exact operands, as a formula of them. */
    static final class Part {
        final List<JsonObject> inputs = new ArrayList<>();
        final List<ExactType> types = new ArrayList<>();
        /** DuckDB would take doubles for it, or run out of digits. */
        boolean beyondDuckDb;
    }

    /** @param whole tells the nodes that must stay as they are written */
    OperatorChain(JsonObject top, Predicate<JsonObject> whole) {
        collect(top, node -> node != top && whole.test(node));
    }

    /** Empty for a node that is no arithmetic. */
    static String operator(JsonObject node) {
        String function = SPELLINGS.getOrDefault(Syntax.function(node), Syntax.function(node));
        int count = OPERATORS.contains(function) ? Syntax.arguments(node).size() : 0;
        return count == 2 || (count == 1 && Set.of("+", "-", "round").contains(function)) ? function : "";
    }

    /** Empty for a node that is no exact constant. */
    static String numeral(JsonObject node) {
        JsonObject literal = Syntax.child(node, "literal");
        return Set.of("INTEGER", "NUMERIC").contains(Syntax.text(literal, "kind"))
                        && Syntax.text(literal, "text").matches("-?[\\d.]{1,38}")
                ? Syntax.text(literal, "text")
                : "";
    }

    /** Whether one of these operators may have only exact operands. Asking for their types takes far longer. */
    boolean has(String... wanted) {
        return operators.stream().anyMatch(node -> Set.of(wanted).contains(operator(node)) && !isFloating(node));
    }

    private boolean isFloating(JsonObject node) {
        return isOperand(node)
                ? Syntax.name(Syntax.child(node, "type_expr"), "type_name").equals("double")
                : Syntax.arguments(node).stream().anyMatch(this::isFloating);
    }

    boolean isOperand(JsonObject node) {
        return positions.containsKey(node);
    }

    /**
     * Empty if an operand under the node is not exact.
     *
     * @param types of all the chain's operands
     */
    Optional<Formula> formula(JsonObject node, List<String> types, Part part) {
        Integer position = positions.get(node);
        if (position != null) {
            return numeral(node).isEmpty()
                    ? ExactType.of(types.get(position)).map(type -> input(node, type, part))
                    : Optional.of(Formula.constant(numeral(node)));
        }
        String operator = operator(node);
        List<Formula> given = Syntax.arguments(node).stream()
                .flatMap(argument -> formula(argument, types, part).stream())
                .toList();
        if (given.size() < Syntax.arguments(node).size()) {
            return Optional.empty();
        }
        Formula first = given.get(0);
        if (given.size() == 1 && !operator.equals("round")) {
            return Optional.of(operator.equals("-") ? first.negated() : first);
        }
        Formula result = first.with(operator, given.size() == 1 ? Formula.constant("0") : given.get(1));
        part.beyondDuckDb |= operator.equals("%")
                ? result.kind() != Formula.Kind.INTEGER
                : result.kind() == Formula.Kind.QUOTIENT && !Set.of("+", "-").contains(operator);
        return Optional.of(result);
    }

    private static Formula input(JsonObject node, ExactType type, Part part) {
        part.inputs.add(node);
        part.types.add(type);
        Formula.Kind kind = type.integer()
                ? Formula.Kind.INTEGER
                : type.equals(ExactType.QUOTIENT) ? Formula.Kind.QUOTIENT : Formula.Kind.DECIMAL;
        return Formula.input(part.inputs.size() - 1, kind, type.scale());
    }

    private void collect(JsonObject node, Predicate<JsonObject> whole) {
        if (operator(node).isEmpty() || whole.test(node)) {
            positions.put(node, operands.size());
            operands.add(node);
        } else {
            operators.add(node);
            Syntax.arguments(node).forEach(argument -> collect(argument, whole));
        }
    }
}
