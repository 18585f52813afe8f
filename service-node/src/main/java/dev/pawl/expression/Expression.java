package dev.pawl.expression;

/** A parsed expression. Two are equal when their texts are. */
public interface Expression {
    String text();

    /** @throws ExpressionException if it has no value in this scope */
    Value evaluate(Scope scope);

    /** Evaluates it as a condition: NULL and zero are false. */
    default boolean isTrue(Scope scope) {
        return evaluate(scope).isTrue();
    }
}
