package dev.pawl.powercenter;

import dev.pawl.expression.ExpressionException;
import java.util.function.Supplier;

/** A construct that has no faithful translation. The message names it, for the report. */
final class Unconvertible extends RuntimeException {
    private static final long serialVersionUID = 1L;

    private final boolean placed;

    Unconvertible(String reason) {
        this(reason, false);
    }

    private Unconvertible(String reason, boolean placed) {
        super(reason);
        this.placed = placed;
    }

    /** Does the work, and puts the object's name before any reason that does not name an object yet. */
    static <T> T in(String object, Supplier<T> work) {
        try {
            return work.get();
        } catch (ExpressionException e) {
            throw new Unconvertible(object + ": " + e.getMessage(), true);
        } catch (Unconvertible e) {
            throw e.placed ? e : new Unconvertible(object + ": " + e.getMessage(), true);
        }
    }

    String reason() {
        return String.valueOf(getMessage());
    }
}
