package dev.pawl.storage;

import java.time.Duration;
import java.util.List;

/** What a test or a benchmark may change through a process's environment. Nothing here is for production. */
public final class TestSwitches {
    /** Names, with commas between them, of protections to turn off, so that a test can show that it needs them. */
    public static final String PROTECTIONS_OFF = "PAWL_TEST_PROTECTIONS_OFF";

    /** Milliseconds to add to each sync, to stand in for a slower disk. */
    public static final String SYNC_MILLIS = "PAWL_TEST_SYNC_MILLIS";

    static final Duration SYNC_DELAY =
            Duration.ofMillis(Long.parseLong(System.getenv().getOrDefault(SYNC_MILLIS, "0")));

    private static final List<String> OFF =
            List.of(System.getenv().getOrDefault(PROTECTIONS_OFF, "").split(","));

    private TestSwitches() {}

    /**
     * Whether a test has turned a protection off: {@code journal-fence}, {@code target-fence}, {@code shared-tables},
     * {@code lease} or
     * {@code ignore-list}.
     */
    public static boolean isOff(String protection) {
        return OFF.contains(protection);
    }
}
