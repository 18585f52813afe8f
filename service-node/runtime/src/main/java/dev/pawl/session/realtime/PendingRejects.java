package dev.pawl.session.realtime;

import dev.pawl.session.attempt.RejectLog;
import dev.pawl.session.attempt.SessionAttempt;
import dev.pawl.spi.SessionException;
import dev.pawl.storage.DurableFiles;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Locale;
import java.util.function.LongSupplier;

/**
 * The rejects of a sink's open transaction. They are published just before it commits, under its number, and the next
 * attempt removes those of any commit that did not happen.
 */
final class PendingRejects {
    private final SessionAttempt attempt;
    private final String prefix;
    private final Path file;
    private final LongSupplier committed;
    private RejectLog log;

    /**
     * @param sink sets this sink's rejects apart
     * @param committed the rejects of the whole session so far
     */
    PendingRejects(SessionAttempt attempt, String sink, Path directory, LongSupplier committed) {
        this.attempt = attempt;
        this.prefix = sink + "-" + attempt.dispatch().getPartition() + "-";
        this.file = DurableFiles.stagingName(directory.resolve("rejects"));
        this.committed = committed;
        this.log = new RejectLog(attempt, file, committed);
    }

    long count() {
        return log.count();
    }

    void add(String source, String place, String reason, String row) {
        try {
            log.by(source, () -> {}).reject(place, reason, row);
        } catch (SessionException e) {
            throw new SessionException(place + ": " + reason + ". That is more bad rows than the reject-limit of "
                    + attempt.rejectLimit() + "; mend the cause and recover, or set such rows aside with"
                    + " `pawl recover --reject-limit N`");
        }
    }

    void publish(long commit) throws IOException {
        if (log.count() > 0) {
            log.publish(part(commit));
        }
    }

    void removeAfter(long commit) throws IOException {
        String lastKept = part(commit);
        attempt.rejects().remove(part -> part.startsWith(prefix) && part.compareTo(lastKept) > 0);
    }

    void discard() throws IOException {
        if (log.count() > 0) {
            log.close();
            Files.deleteIfExists(file);
            log = new RejectLog(attempt, file, committed);
        }
    }

    private String part(long commit) {
        return String.format(Locale.ROOT, "%s%015d", prefix, commit);
    }
}
