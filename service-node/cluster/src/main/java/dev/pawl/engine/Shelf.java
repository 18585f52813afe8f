package dev.pawl.engine;

import dev.pawl.wire.Frame;
import java.util.Optional;

/** Where the tasks of ended runs are kept, in place of memory. Both calls block, and fail if storage does. */
public interface Shelf {
    /** Gives the digest, once they are durable. */
    String put(Frame tasks);

    /** Empty if the file is missing or damaged. */
    Optional<Frame> get(String digest);
}
