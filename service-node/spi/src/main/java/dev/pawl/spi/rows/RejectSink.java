package dev.pawl.spi.rows;

import dev.pawl.spi.SessionException;

/** Takes rows that cannot be read or written. It throws {@link SessionException} when they are too many. */
@FunctionalInterface
public interface RejectSink {
    /** Tolerates none. */
    RejectSink NONE = (place, reason, row) -> {
        throw new SessionException(place + ": " + reason);
    };

    void reject(String place, String reason, String row);
}
