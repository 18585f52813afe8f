package dev.pawl.session.attempt;

import dev.pawl.access.Mask;
import dev.pawl.session.spool.SpoolWriter;
import dev.pawl.spi.SessionException;
import dev.pawl.spi.rows.RejectSink;
import dev.pawl.storage.DurableFiles;
import dev.pawl.wire.RejectedRow;
import java.io.BufferedOutputStream;
import java.io.Closeable;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/** The rows that one spool or one transaction rejects, kept in a file until it is known that the work counts. */
public final class RejectLog implements Closeable {
    private static final int LOGGED = 5;
    private static final int CHECKED_BYTES = 256 << 10;
    private static final int KEPT_CHARACTERS = 64 << 10;

    private final SessionAttempt attempt;
    private final Path file;
    private final Mask mask;
    private final LongSupplier elsewhere;
    private @Nullable OutputStream out;
    private long count;
    // Bytes that may be written before the free space is looked at again.
    private long allowance;

    /**
     * @param file on shared storage; it is only made for a first reject, and replaces any of that name
     * @param elsewhere the session's other rejects, which count against the same limit
     */
    public RejectLog(SessionAttempt attempt, Path file, LongSupplier elsewhere) {
        this.attempt = attempt;
        this.file = file;
        this.mask = Mask.of(attempt.dispatch());
        this.elsewhere = elsewhere;
    }

    /** Whether nobody has set the limit, so that a source or a table with nothing but rejects fails the session. */
    public static boolean needsSomeRows(SessionAttempt attempt) {
        return attempt.session().rejectLimit() == null && !attempt.dispatch().hasRejectLimit();
    }

    /** Whether so many rejects are more than the attempt tolerates; if so, the error that says it. */
    public static void checkLimit(SessionAttempt attempt, long rejected) {
        if (rejected > attempt.rejectLimit()) {
            throw new SessionException("%d rows were rejected, and reject-limit is %d; pawl rejects shows them"
                    .formatted(rejected, attempt.rejectLimit()));
        }
    }

    /**
     * @param name of the source or target
     * @param counted is run for each reject
     */
    public RejectSink by(String name, Runnable counted) {
        return (place, reason, row) -> {
            counted.run();
            add(RejectedRow.newBuilder()
                    .setBy(name)
                    .setPlace(place)
                    .setReason(cut(mask.apply(reason)))
                    .setRow(cut(mask.apply(row)))
                    .setPartition(attempt.dispatch().getPartition())
                    .build());
        };
    }

    public synchronized long count() {
        return count;
    }

    /** Makes its rows, if it has any, the given part of the load's rejects. */
    public void publish(String part) throws IOException {
        close();
        if (count() > 0) {
            attempt.rejects().publish(part, file);
        } else {
            attempt.rejects().remove(part::equals);
        }
    }

    /** Syncs the file. */
    @Override
    public synchronized void close() throws IOException {
        if (out != null) {
            out.close();
            out = null;
            DurableFiles.sync(file);
        }
    }

    private synchronized void add(RejectedRow row) {
        allowance -= row.getSerializedSize();
        if (allowance < 0) {
            SpoolWriter.checkRoom(
                    attempt.storage().root(),
                    CHECKED_BYTES + row.getSerializedSize(),
                    attempt.context().settings().freeSpaceReserve());
            allowance = CHECKED_BYTES;
        }
        try {
            if (out == null) {
                // The old file may be published under another name, so it must not be written over.
                Files.deleteIfExists(file);
                out = new BufferedOutputStream(Files.newOutputStream(file));
            }
            row.writeDelimitedTo(out);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        String fault = row.getPlace() + ": " + row.getReason();
        long limit = attempt.rejectLimit();
        if (++count + elsewhere.getAsLong() > limit) {
            throw new SessionException(fault.replaceFirst("\\.$", "")
                    + (limit == 0
                            ? ". To set such rows aside and load the others, raise reject-limit"
                            : ". That is one more than the reject-limit of " + limit + "; pawl rejects shows all"));
        }
        if (count <= LOGGED) {
            attempt.context().log("Rejected " + fault);
        }
    }

    private static String cut(String text) {
        return text.length() > KEPT_CHARACTERS ? text.substring(0, KEPT_CHARACTERS) + "..." : text;
    }
}
