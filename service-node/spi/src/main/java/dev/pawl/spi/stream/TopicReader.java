package dev.pawl.spi.stream;

import java.io.Closeable;
import java.io.IOException;
import java.util.Map;
import java.util.SortedMap;
import org.jspecify.annotations.Nullable;

/** The logs of one topic, by their numbers. A position is that of the next message to read. */
public interface TopicReader extends Closeable {
    /**
     * @param readable where the first transaction starts that has not ended, or else the end
     * @param end after the last message
     */
    record Span(long first, long readable, long end) {}

    /** @param id differs for a topic that was deleted and made again */
    record Extent(String id, SortedMap<Integer, Span> logs) {}

    record Message(int log, long position, @Nullable String key, Delivery delivery) {}

    /** A position that is to be read is not in its log. {@link #extent} shows why. */
    final class OutOfRange extends RuntimeException {
        private static final long serialVersionUID = 1;
    }

    /** Asks the broker, so that one which is away is an {@link dev.pawl.spi.Outage}. */
    Extent extent() throws IOException;

    /** From now on reads these logs, and no others, from these positions. */
    void seek(Map<Integer, Long> positions) throws IOException;

    /** Only committed messages. Null if none came in that time, which may also mean that the broker is away. */
    @Nullable
    Message poll(long millis) throws IOException;

    /** After all that was polled, and after what lies between messages. */
    Map<Integer, Long> positions() throws IOException;

    /** Tells the broker how far the session is, for its own tools. Nothing depends on it. */
    default void acknowledge(Map<Integer, Long> positions) {}

    @Override
    void close() throws IOException;
}
