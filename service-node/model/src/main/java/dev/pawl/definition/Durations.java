package dev.pawl.definition;

import java.time.Duration;
import java.util.Locale;

/** Durations as a definition spells them. */
public final class Durations {
    private Durations() {}

    /** Such as {@code 1h30m}. */
    public static String spell(Duration duration) {
        return duration.toString().substring(2).toLowerCase(Locale.ROOT);
    }
}
