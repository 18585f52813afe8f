package dev.pawl.definition;

/**
 * Bounds the work and the memory that reading one folder takes. Aliases and reusable worklets count each time that they
 * are used, since a few lines of either can stand for billions.
 */
final class Budget {
    static final int MAX_VALUES = 2_000_000;
    static final String EXCEEDED =
            "with its aliases and reusable worklets written out, the folder holds more than the limit of " + MAX_VALUES
                    + " values; split it";

    private static final int CHARACTERS_IN_VALUE = 64;

    private long spent;

    /** A long text counts as several values. */
    static long costOf(String text) {
        return 1 + text.length() / CHARACTERS_IN_VALUE;
    }

    /** Whether there was enough left. */
    boolean spend(long values) {
        spent += values;
        return !isExceeded();
    }

    boolean isExceeded() {
        return spent > MAX_VALUES;
    }

    long spent() {
        return spent;
    }
}
