package dev.pawl.spi.stream;

import java.io.Closeable;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Sends messages within a transaction. Each transaction also takes the session's state from a recovery queue of the
 * same broker and puts the next one there, which is what makes each message go once.
 */
public interface StreamWriter extends Closeable {
    /**
     * @param body a String or a byte[], as the key is
     * @param properties a JSON object
     */
    record Outgoing(
            StreamName to,
            @Nullable Object body,
            @Nullable String properties,
            @Nullable Object key) {
        public Outgoing(StreamName to, @Nullable Object body, @Nullable String properties) {
            this(to, body, properties, null);
        }
    }

    /**
     * @param generation sets this session's state apart from others in the queue
     * @param session for a person who looks at the queue, as the number is
     */
    record State(String generation, String session, long commitNumber, byte[] bytes) {}

    /** A transaction has more messages than the broker allows in one. Pawl tries again with fewer. */
    final class TooMany extends RuntimeException {
        private static final long serialVersionUID = 1;

        private final String limit;

        /** @param limit the name of the broker's setting, for when no fewer will do */
        public TooMany(String message, String limit) {
            super(message);
            this.limit = limit;
        }

        public String limit() {
            return limit;
        }
    }

    /**
     * Adds all of them to the transaction, or none.
     *
     * @throws dev.pawl.spi.rows.BadRows if the broker cannot carry one
     */
    void send(List<Outgoing> messages) throws IOException;

    /** Takes the state within the transaction, which keeps it from all others. Empty if it did not come in time. */
    Optional<byte[]> takeState(String queue, String generation, Duration patience) throws IOException;

    /** Adds a state to the transaction. */
    void putState(String queue, State state) throws IOException;

    /** Leaves no state where one was taken. Taking it may have done that already. */
    default void dropState(String queue) throws IOException {}

    void commit() throws IOException;

    void rollBack() throws IOException;
}
