package dev.pawl.engine;

import dev.pawl.api.Refusal;
import dev.pawl.v1.Reason;
import java.util.List;
import java.util.stream.Stream;

/** How much the engine takes. */
final class EngineLimits {
    static final int NAME_LENGTH = 240;
    static final int OPEN_RUNS = 100_000;
    /** Runs of one workflow that are kept for recovery, apart from those that half loaded a target. */
    static final int RECOVERABLE_RUNS = 1000;
    /** Attempts of a task, failovers and recoveries of a run, and its warnings: older ones are dropped. */
    static final int REMEMBERED = 1000;

    private static final int MESSAGE_LENGTH = 4000;

    private EngineLimits() {}

    static void check(String what, String text, int most) {
        if (text.length() > most) {
            throw new Refusal(
                    Reason.LIMIT_EXCEEDED, what + " has " + text.length() + " characters; the limit is " + most);
        }
    }

    /** Keeps the end too, which in a command's output is the cause. */
    static String shorten(String message) {
        return message.length() <= MESSAGE_LENGTH
                ? message
                : message.substring(0, MESSAGE_LENGTH / 2) + "..."
                        + message.substring(message.length() - MESSAGE_LENGTH / 2 + 3);
    }

    static <T> List<T> append(List<T> remembered, T latest) {
        return append(remembered, latest, REMEMBERED);
    }

    static <T> List<T> append(List<T> remembered, T latest, int most) {
        return Stream.concat(remembered.stream().skip(Math.max(0, remembered.size() + 1 - most)), Stream.of(latest))
                .toList();
    }
}
