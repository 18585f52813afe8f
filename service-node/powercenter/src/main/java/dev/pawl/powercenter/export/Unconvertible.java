package dev.pawl.powercenter.export;

import dev.pawl.spi.rows.ExpressionException;
import java.util.Collection;
import java.util.function.Supplier;
import java.util.stream.Collectors;

/** A construct that has no faithful translation. The message names it, for the report. */
public final class Unconvertible extends RuntimeException {
    private static final long serialVersionUID = 1L;

    private final boolean placed;

    public Unconvertible(String reason) {
        this(reason, false);
    }

    private Unconvertible(String reason, boolean placed) {
        super(reason);
        this.placed = placed;
    }

    /** Does the work, and puts the object's name before any reason that does not name an object yet. */
    public static <T> T in(String object, Supplier<T> work) {
        try {
            return work.get();
        } catch (ExpressionException e) {
            throw new Unconvertible(object + ": " + e.getMessage(), true);
        } catch (Unconvertible e) {
            throw e.placed ? e : new Unconvertible(object + ": " + e.getMessage(), true);
        }
    }

    /** Each is a line of its message. */
    public static Unconvertible ofAll(Collection<String> reasons) {
        return new Unconvertible(
                reasons.stream()
                        .map(each -> each.replaceAll("\\s*\\R\\s*", " "))
                        .collect(Collectors.joining("\n")),
                true);
    }

    public String reason() {
        return String.valueOf(getMessage());
    }
}
