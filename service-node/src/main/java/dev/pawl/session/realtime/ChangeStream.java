package dev.pawl.session.realtime;

import java.io.IOException;
import java.util.List;

/** A database's log, from a place between two transactions. */
interface ChangeStream extends AutoCloseable {
    /** One thing that the log says. */
    interface Entry {
        void tell(ChangeReader.Listener listener) throws IOException;
    }

    /** The next entries, or none if the time is up. They must all be told before the next call. */
    List<Entry> poll(long nanos) throws IOException;

    /** Lets the source forget its log before a place that every target has committed. */
    void acknowledge(Position position);

    @Override
    void close() throws IOException;
}
