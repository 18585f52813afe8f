package dev.pawl.spi.stream;

import java.io.Closeable;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** One connection's messages. A lost connection is an {@link dev.pawl.spi.Outage}, and never only silence. */
public interface StreamReader extends Closeable {
    /** Null if none came in that time. */
    @Nullable
    Delivery poll(long millis) throws IOException;

    /**
     * Lets the broker forget all that was polled, and returns when it has confirmed that. It is also called for
     * nothing.
     */
    void acknowledge() throws IOException;

    /** Gives back what was not acknowledged. */
    @Override
    void close() throws IOException;
}
