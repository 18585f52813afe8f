package dev.pawl.spi;

/**
 * What Pawl finds with {@link java.util.ServiceLoader}. Each is a format, a location, a database or a stream.
 *
 * <p>One instance serves all sessions of a process, on any thread, and so it holds no state. A master loads it too, to
 * validate folders, and may lack the libraries that it works with: only what it opens may use those.
 */
public interface Connector {
    /** In lower case. A format is chosen by it. */
    String name();
}
