package dev.pawl.expression;

import dev.pawl.spi.rows.Value;
import dev.pawl.spi.rows.ValueType;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A parsed expression. Two are equal when their trees are, so spacing and comments do not count. */
public final class Expression {
    private final String text;
    private final Term term;

    private Expression(String text, Term term) {
        this.text = text;
        this.term = term;
    }

    /** @throws ExpressionException if the text is no expression */
    public static Expression parse(String text) {
        return new Expression(text, TermParser.parse(text));
    }

    public String text() {
        return text;
    }

    public Term term() {
        return term;
    }

    /** @throws ExpressionException if it has no value in this scope */
    public Value evaluate(Scope scope) {
        return term.accept(new Interpreter(scope));
    }

    /** Evaluates it as a condition: NULL and zero are false. */
    public boolean isTrue(Scope scope) {
        return evaluate(scope).isTrue();
    }

    /**
     * Checks every branch without evaluating any. Only the types of the scope's values matter.
     *
     * @return empty when it fits any type, as NULL does
     * @throws ExpressionException for an unknown name or a wrong type
     */
    public Optional<ValueType> type(Scope scope) {
        return term.accept(new TypeChecker(scope));
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Expression expression && term.equals(expression.term);
    }

    @Override
    public int hashCode() {
        return term.hashCode();
    }

    @Override
    public String toString() {
        return text;
    }
}
