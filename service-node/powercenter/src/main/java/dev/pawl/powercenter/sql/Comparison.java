package dev.pawl.powercenter.sql;

import dev.pawl.expression.Operation;
import dev.pawl.expression.Term;
import dev.pawl.powercenter.export.Unconvertible;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;

/** A part of a lookup's or a joiner's condition, which compares two ports. */
public record Comparison(String left, Operation operator, String right) {
    private static final Set<Operation> OPERATORS = EnumSet.range(Operation.EQUAL, Operation.AT_LEAST);

    public static List<Comparison> all(String condition) {
        return Translator.chain(Operation.AND, List.of(Translator.parse(condition))).stream()
                .map(term -> {
                    if (term instanceof Term.Call call
                            && OPERATORS.contains(call.operation())
                            && call.arguments().get(0) instanceof Term.Name left
                            && call.arguments().get(1) instanceof Term.Name right) {
                        return new Comparison(left.text(), call.operation(), right.text());
                    }
                    throw new Unconvertible("its condition must compare ports, with AND between the comparisons");
                })
                .toList();
    }
}
