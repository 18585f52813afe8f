package dev.pawl.definition;

import dev.pawl.expression.Expression;
import dev.pawl.spi.Place;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A link between two tasks of one list, named as the tasks spell their own names. It fires when its first task has
 * ended in the given way, and the condition is true.
 */
public record Link(
        String from, String to, Outcome status, @Nullable Expression when, Place place) {
    /** Equal for links that say the same, wherever they are written. */
    public List<?> meaning() {
        return Arrays.asList(from, to, status, when);
    }

    public enum Outcome {
        SUCCEEDED,
        FAILED,
        ANY
    }
}
