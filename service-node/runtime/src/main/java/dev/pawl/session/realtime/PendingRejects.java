package dev.pawl.session.realtime;

import dev.pawl.definition.Target;
import dev.pawl.session.attempt.RejectLog;
import dev.pawl.session.attempt.RejectRows;
import dev.pawl.session.attempt.SessionAttempt;
import dev.pawl.session.state.Store;
import dev.pawl.spi.SessionException;
import dev.pawl.spi.rows.BadRows;
import dev.pawl.spi.rows.Batch;
import dev.pawl.spi.rows.ColumnStyles;
import dev.pawl.spi.rows.RowStream;
import dev.pawl.spi.rows.TextStyle;
import dev.pawl.storage.DurableFiles;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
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

    /** Adds those that were published for a commit to its transaction, if the session has a rejects-to. */
    void copyTo(Store store, long commit) throws IOException {
        Target target = attempt.session().rejectsTo();
        if (target == null || log.count() == 0) {
            return;
        }
        int position = attempt.session().targets().size();
        try (RowStream rows = new RejectRows(attempt, target.place(), store.fields(position), part(commit)::equals)) {
            for (Batch batch = rows.next(); batch != null; batch = rows.next()) {
                store.write(List.of(new Store.Output(
                        position, rows.fields(), List.of(batch), true, ColumnStyles.all(TextStyle.PLAIN))));
            }
        } catch (BadRows e) {
            throw new SessionException(target.place() + ": rejects-to refuses a reject: " + e.getMessage());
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
