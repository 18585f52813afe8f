package dev.pawl.session;

import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;

/**
 * One copy of some values from a column of one type to a column of another.
 *
 * @param values as they are offered to the source, which may hold others for them
 * @param settings of the source's server and of the target's
 * @param currency PostgreSQL's {@code lc_monetary}
 * @param mode of the target
 */
record ValueCase(
        StoredType source,
        StoredType target,
        List<String> values,
        List<String> settings,
        String currency,
        String mode,
        Set<Twist> twists) {
    enum Twist {
        /** The rows pass through SQL. */
        MAPPED,
        /** There are enough rows for the bulk paths. */
        MANY,
        /** Another column rules out binary COPY and LOAD DATA. */
        OTHER_PATH,
        /** The values are keys. */
        KEYS,
        /** There is a commit every few rows. */
        SHORT_TRANSACTIONS
    }

    boolean has(Twist twist) {
        return twists.contains(twist);
    }

    List<ValueCase> simpler() {
        List<ValueCase> simpler = new ArrayList<>();
        int size = values.size();
        if (size > 1) {
            simpler.add(with(values.subList(0, size / 2), settings, twists));
            simpler.add(with(values.subList(size / 2, size), settings, twists));
        }
        for (Twist twist : twists) {
            Set<Twist> fewer = new TreeSet<>(twists);
            if (twist != Twist.KEYS && fewer.remove(twist)) {
                simpler.add(with(values, settings, fewer));
            }
        }
        if (!settings.equals(List.of("", ""))) {
            simpler.add(with(values, List.of("", ""), twists));
        }
        for (int at = 0; size > 2 && at < size; at++) {
            List<String> fewer = new ArrayList<>(values);
            fewer.remove(at);
            simpler.add(with(fewer, settings, twists));
        }
        return simpler;
    }

    private ValueCase with(List<String> otherValues, List<String> otherSettings, Set<Twist> otherTwists) {
        return new ValueCase(source, target, otherValues, otherSettings, currency, mode, otherTwists);
    }
}
