package dev.pawl.spi.capture;

import java.util.List;

/**
 * Where a session is in a log, for a stream that needs to know the tables as they were there. Tables go by position.
 */
public interface LogCursor {
    /** The last place from which the stream could start again. */
    LogPosition mark();

    /** Whether the stream has come to the place that the table's definition is from. */
    boolean isFollowed(int table);

    List<String> definition(int table);

    /** Adds a statement to the table's definition. */
    void alter(int table, String statement);

    /** Takes what tells the log of the next mark from another that has the same names and offsets. */
    void note(long logBegun, String executed);
}
