package dev.pawl.powercenter.sql;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * The ways in which a row can fail in one transformation. PowerCenter skips such a row and goes on, so the SQL for a
 * value never throws; one more column says why the row failed, if it did.
 */
public final class RowFailures {
    /** Starts the reason of a failure that ends the session. */
    public static final String ABORT = "ABORT: ";

    private record Failure(String condition, String reason, boolean aborts) {}

    private final List<Failure> failures = new ArrayList<>();
    /** The conditions under which the branch at hand is evaluated. */
    private final Deque<String> path = new ArrayDeque<>();

    private String port = "";

    /** Names the port in the reasons that follow. */
    public void at(String name) {
        port = name + ": ";
    }

    public <T> T under(String condition, Supplier<T> branch) {
        path.addLast(condition);
        T result = branch.get();
        path.removeLast();
        return result;
    }

    /** Whether the branch at hand is evaluated only when exactly this holds. */
    boolean isKnown(String condition) {
        return path.contains("(" + condition + ")");
    }

    /** The value in rows that reach the branch at hand, and NULL in others. */
    public String whereReached(String value) {
        return path.isEmpty() ? value : "CASE WHEN " + String.join(" AND ", path) + " THEN " + value + " END";
    }

    public void add(String condition, String reason) {
        failures.add(new Failure(reached(condition), Scalar.literal(port + reason), false));
    }

    /** Fails the session at a row that meets the condition. */
    public void abort(String condition, String reason) {
        failures.add(new Failure(reached(condition), Scalar.literal(ABORT + reason), true));
    }

    /** Fails a row that has such a message. */
    public void raiseUnlessNull(Scalar message) {
        failures.add(new Failure(message + " IS NOT NULL", message.sql(), false));
    }

    /** A call of ERROR or ABORT. */
    public void raise(Scalar message, boolean aborts) {
        String reason = "concat(" + Scalar.literal(aborts ? ABORT : port) + ", " + message + ")";
        failures.add(new Failure(reached(""), reason, aborts));
    }

    private String reached(String condition) {
        String all = Stream.concat(path.stream(), Stream.of(condition))
                .filter(each -> !each.isEmpty())
                .collect(Collectors.joining(" AND "));
        Scalar.checkLength(all.length()
                + failures.stream().mapToLong(each -> each.condition().length()).sum());
        return all.isEmpty() ? "TRUE" : all;
    }

    /** Tests the column from now on, where a condition would work a call out again. */
    public void reuse(Scalar value, String column) {
        if (!value.compound() && value.sql().endsWith(")")) {
            failures.replaceAll(each -> new Failure(
                    each.condition()
                            .replace(" " + value + " ", " " + column + " ")
                            .replace("(" + value + ")", "(" + column + ")"),
                    each.reason(),
                    each.aborts()));
        }
    }

    public int count() {
        return failures.size();
    }

    /**
     * Takes back the row errors since {@link #count} was this, for a port's default value, and gives their condition.
     */
    public Optional<String> withdraw(int count) {
        Optional<String> any = since(count);
        failures.subList(count, failures.size()).removeIf(each -> !each.aborts());
        return any;
    }

    /** The condition of the row errors since {@link #count} was this. */
    public Optional<String> since(int count) {
        return failures.subList(count, failures.size()).stream()
                .filter(each -> !each.aborts())
                .map(each -> "(" + each.condition() + ")")
                .reduce((a, b) -> a + " OR " + b);
    }

    public boolean has(boolean aborts) {
        return failures.stream().anyMatch(each -> each.aborts() == aborts);
    }

    /** The first failure's reason, or NULL. */
    public String sql() {
        return failures.stream()
                .map(each -> "\n  WHEN " + each.condition() + " THEN " + each.reason())
                .distinct()
                .collect(Collectors.joining("", "CASE", " END"));
    }

    public void clear() {
        failures.clear();
    }
}
