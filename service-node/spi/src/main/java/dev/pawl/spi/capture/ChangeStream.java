package dev.pawl.spi.capture;

import dev.pawl.spi.capture.Capture.Boundary;
import java.io.IOException;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A database's log, from a place between two transactions. */
public interface ChangeStream extends AutoCloseable {
    String INSERT = "insert";
    String UPDATE = "update";
    String DELETE = "delete";
    /** This very object stands for a large value that an update left alone, and that the log therefore lacks. */
    String UNCHANGED = "\0unchanged";

    /** Bytes as the text that a binary column reads. */
    static String hex(byte[] bytes) {
        return "\\x" + HexFormat.of().formatHex(bytes);
    }

    /** One thing that the log says. */
    interface Entry {
        void tell(Listener listener) throws IOException;
    }

    /**
     * A changed row. Each value is text that its column's type reads.
     *
     * @param columns the same list for as long as the table has one definition
     * @param before may have only the values that name the row
     */
    record Row(
            List<String> columns,
            String operation,
            @Nullable String @Nullable [] before,
            @Nullable String @Nullable [] after,
            long committedMillis) {}

    /** Hears the stream, in order. */
    interface Listener {
        void boundary(Boundary boundary, Optional<LogPosition> mark) throws IOException;

        void change(int table, Row row) throws IOException;

        void truncate(int table) throws IOException;

        /** Fails the session at a statement that it cannot follow, and says how to go on after it. */
        void stop(String cause, LogPosition after) throws IOException;
    }

    /** The next entries, or none if the time is up. They must all be told before the next call. */
    List<Entry> poll(long nanos) throws IOException;

    /** Lets the source forget its log before a place that every target has committed. */
    void acknowledge(LogPosition position);

    @Override
    void close() throws IOException;
}
