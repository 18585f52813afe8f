package dev.pawl.session.realtime;

import java.io.IOException;
import java.util.List;

/** Moves rows from a real-time source to the sinks, over one set of connections. After an outage a new one is made. */
interface Feed extends AutoCloseable {
    /** Hears how a feed is doing. */
    interface Observer {
        /** The sinks have more rows, which they have not committed. */
        void wrote(String phase);

        /** Every sink has committed, and the source is being read. Each source has one of the positions. */
        void committed(String checkpoint, List<Long> positions, long lagMillis);
    }

    /** Returns when the session has reached its end, with all that it read committed. The sinks have been entered. */
    void run() throws IOException;

    @Override
    default void close() {}
}
