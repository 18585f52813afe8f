package dev.pawl.session.context;

import dev.pawl.spi.SessionException;
import dev.pawl.wire.MemoryWish;
import dev.pawl.wire.Progress;
import java.util.OptionalLong;

/** Whoever watches an attempt. It may be called from any thread. */
public interface Supervisor {
    /** Keeps no log, and never stops the work. */
    Supervisor NONE = line -> {};

    /** Adds a line to the attempt's log. */
    void log(String line);

    /** Replaces the attempt's figures, which are passed on a few times a second and with its result. */
    default void report(Progress progress) {}

    /** From now on the figures have this stopwatch's times. */
    default void show(Stopwatch stopwatch) {}

    /** Says what holds the attempt up; empty when nothing does any more. */
    default void waitingFor(String what) {}

    /** Waits for memory for the attempt's mappings, in place of what it has. Empty if nobody shares memory out. */
    default OptionalLong memory(MemoryWish wish) {
        return OptionalLong.empty();
    }

    /** Whether the attempt should end at its next checkpoint. */
    default boolean isStopping() {
        return false;
    }

    /** Has something cancelled, from another thread, if the attempt is aborted. Gives what withdraws that.
     *
     * @throws SessionException if it has been aborted
     */
    default Runnable onAbort(Runnable cancel) {
        return () -> {};
    }

    /**
     * Holds an abort back for a moment, so that a commit and the report of it are not parted. Gives what lets it go.
     *
     * @throws SessionException if the attempt has been aborted
     */
    default Runnable holdAbort() {
        return () -> {};
    }

    /** For the places where stopping loses no committed work. */
    default void checkStop() {
        if (isStopping()) {
            throw SessionException.stopped("stopped on request");
        }
    }
}
