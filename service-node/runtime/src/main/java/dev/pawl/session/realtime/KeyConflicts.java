package dev.pawl.session.realtime;

import dev.pawl.session.realtime.Changes.Change;
import dev.pawl.spi.SessionException;
import dev.pawl.spi.capture.Capture;
import dev.pawl.spi.capture.ChangeStream;
import dev.pawl.spi.rows.Field;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.IntPredicate;
import org.jspecify.annotations.Nullable;

/**
 * For one table with a {@linkplain TargetKeys loose key}. Within a source transaction rows may share a key, as they do
 * in {@code SET id = id + 1}, but a target holds one row for each. So a row whose key is taken waits until the holder
 * has left it, and none may be waiting when the transaction ends. Rows are told apart by all their values.
 */
final class KeyConflicts {
    private static final long MOST_BYTES = 64 << 20;
    private static final int VALUE_OVERHEAD = 64;

    private final TargetKeys keys;
    private final Map<Map<String, String>, List<Change>> waiting = new HashMap<>();
    private final Map<Map<String, String>, Boolean> taken = new HashMap<>();
    private final Map<String, Integer> positions = new LinkedHashMap<>();
    private long bytes;

    KeyConflicts(TargetKeys keys, List<Field> fields) {
        this.keys = keys;
        for (String column : keys.loose().get(0).columns()) {
            positions.put(column, Field.names(fields).indexOf(column));
        }
    }

    /**
     * Begins a micro-batch, of which the targets have nothing yet.
     *
     * @return false if no sink with such a target wants it
     */
    boolean begin(List<Change> changes, IntPredicate isWanting) {
        TargetKeys.Key target = keys.loose().stream()
                .filter(key -> isWanting.test(key.sink()))
                .findFirst()
                .orElse(null);
        if (target == null) {
            return false;
        }
        taken.clear();
        List<Map<String, String>> arriving = new ArrayList<>();
        for (Change change : changes) {
            Map<String, String> key = key(change.values());
            if (taken.putIfAbsent(key, false) == null && change.operation().equals(ChangeStream.INSERT)) {
                arriving.add(key);
            }
        }
        Set<Map<String, String>> found = new TargetLookup(target.store(), target.target()).present(arriving);
        found.forEach(key -> taken.put(key, true));
        waiting.keySet().forEach(key -> taken.put(key, true));
        return true;
    }

    /** Gives the changes that the targets can take now. */
    void pass(Change change, Consumer<Change> onward) {
        Map<String, String> key = key(change.values());
        boolean deletes = change.operation().equals(ChangeStream.DELETE);
        boolean inserts = change.operation().equals(ChangeStream.INSERT);
        if (inserts ? taken.getOrDefault(key, false) : withdraw(key, change.former())) {
            if (!deletes) {
                hold(key, change.asInsert());
            }
            return;
        }
        onward.accept(change);
        List<Change> next = deletes ? waiting.get(key) : null;
        taken.put(key, !deletes || next != null);
        if (next != null) {
            onward.accept(release(key, next, 0));
        }
    }

    /** For where a transaction ends, in the source or in a target. */
    void checkSettled() {
        if (!waiting.isEmpty()) {
            throw keys.notUnique(
                    "a second row with " + waiting.keySet().iterator().next() + " at a commit");
        }
    }

    /** The table was emptied. */
    void clear() {
        waiting.clear();
        bytes = 0;
    }

    private void hold(Map<String, String> key, Change change) {
        waiting.computeIfAbsent(key, unused -> new ArrayList<>()).add(change);
        bytes += size(change);
        if (bytes > MOST_BYTES) {
            throw keys.notUnique("more than " + (MOST_BYTES >> 20) + " MiB of rows that share it within a transaction");
        }
    }

    private boolean withdraw(Map<String, String> key, @Nullable String[] row) {
        List<Change> rows = waiting.getOrDefault(key, List.of());
        for (int at = 0; at < rows.size(); at++) {
            if (Arrays.equals(rows.get(at).values(), row)) {
                if (keys.hasOtherTargets()) {
                    throw new SessionException("a row changed while it shared the key " + key + " with another, which a"
                            + " data-driven target cannot be given and the other targets must be. Give those a session"
                            + " of their own; then " + Capture.RESET);
                }
                release(key, rows, at);
                return true;
            }
        }
        return false;
    }

    private Change release(Map<String, String> key, List<Change> rows, int at) {
        Change change = rows.remove(at);
        bytes -= size(change);
        if (rows.isEmpty()) {
            waiting.remove(key);
        }
        return change;
    }

    private Map<String, String> key(@Nullable String[] values) {
        Map<String, String> key = new LinkedHashMap<>();
        positions.forEach((column, position) -> {
            String value = position < 0 ? null : values[position];
            if (value == null) {
                throw keys.notUnique("a row with no " + column);
            }
            key.put(column, value);
        });
        return key;
    }

    private static long size(Change change) {
        return Arrays.stream(change.values())
                .mapToLong(value -> VALUE_OVERHEAD + (value == null ? 0 : value.length()))
                .sum();
    }
}
