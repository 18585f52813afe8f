package dev.pawl.session.realtime;

import dev.pawl.spi.SessionException;
import dev.pawl.storage.DurableFiles;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;

/**
 * How many partitions keep a state each, as they do in a broker that cannot lock one. With another number, a partition
 * would read logs whose positions are in another's state.
 *
 * @param count 0 if no target is like that
 */
record StateShares(Path file, int count) {
    void requireAsBefore() throws IOException {
        if (hasChanged()) {
            throw new SessionException(
                    ("the session last ran with %s partitions, which each keep their positions in the"
                                    + " target's broker, and now has %d. Go back to that number; or give all"
                                    + " positions, as the last run's status shows them, with"
                                    + " `pawl reset WORKFLOW --token SOURCE=0:N,1:N`")
                            .formatted(Files.readString(file), count));
        }
        if (count > 0 && !Files.exists(file)) {
            accept();
        }
    }

    boolean hasChanged() throws IOException {
        return count > 0 && Files.exists(file) && !Files.readString(file).equals(Integer.toString(count));
    }

    void accept() throws IOException {
        if (count > 0) {
            DurableFiles.replace(file, Integer.toString(count).getBytes(StandardCharsets.UTF_8));
        }
    }
}
