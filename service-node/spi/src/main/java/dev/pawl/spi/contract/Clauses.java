package dev.pawl.spi.contract;

import com.google.common.base.Ascii;
import com.google.common.base.Verify;
import com.google.common.base.VerifyException;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Runs the clauses of a contract, and gathers those that do not hold. */
final class Clauses {
    @FunctionalInterface
    interface Clause {
        void check() throws IOException;
    }

    private final List<String> breaches = new ArrayList<>();

    void check(String promise, Clause clause) {
        try {
            clause.check();
        } catch (IOException | RuntimeException e) {
            breaches.add(promise + ": " + (e instanceof VerifyException ? e.getMessage() : e));
        }
    }

    List<String> breaches() {
        return breaches;
    }

    static void expect(String what, @Nullable Object expected, @Nullable Object actual) {
        Verify.verify(
                Objects.equals(expected, actual), "%s should be %s, and is %s", what, shown(expected), shown(actual));
    }

    static void expectFailure(String what, Class<? extends Exception> kind, Clause clause) throws IOException {
        try {
            clause.check();
        } catch (IOException | RuntimeException e) {
            if (kind.isInstance(e)) {
                return;
            }
            throw e;
        }
        throw new VerifyException(what + " should fail with " + kind.getSimpleName());
    }

    private static String shown(@Nullable Object value) {
        return Ascii.truncate(String.valueOf(value), 300, "...");
    }
}
