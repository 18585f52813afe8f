package dev.pawl.worker;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.pawl.access.Mask;
import dev.pawl.ids.RunId;
import dev.pawl.storage.DurableFiles;
import dev.pawl.storage.Logs;
import dev.pawl.wire.Dispatch;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import java.io.ByteArrayOutputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BooleanSupplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * What the node writes to an attempt's log. Another thread does the writing, so storage that fails or hangs costs the
 * log, and never the task or the node.
 */
final class AttemptLog {
    /** A runaway command must not fill the disk that the journal is on. */
    static final long LIMIT_BYTES = 1L << 30;

    private static final Logger LOG = LoggerFactory.getLogger(AttemptLog.class);
    private static final DateTimeFormatter TIME =
            DateTimeFormatter.ofPattern("uuuu-MM-dd'T'HH:mm:ss.SSS'Z'").withZone(ZoneOffset.UTC);
    private static final int BUFFER_BYTES = 256 << 10;
    private static final Duration PATIENCE = Duration.ofSeconds(2);
    private static final int MOST_WRITERS = 256;
    private static final String NO_ROOM = "the shared storage is short of room above its free-space-reserve";

    /** What all the logs of a node share. */
    static final class Writers {
        private final Logs logs;
        private final long reserve;
        private final Executor threads;
        private final Counter failures;
        private final AtomicInteger hanging = new AtomicInteger();

        Writers(Logs logs, long reserve, Executor threads, MeterRegistry meters) {
            this.reserve = reserve;
            this.logs = logs;
            this.threads = threads;
            this.failures = meters.counter("pawl.worker.log.failures");
        }

        AttemptLog open(Dispatch dispatch) {
            return new AttemptLog(this, new RunId(dispatch.getRunId()), dispatch.getLogId());
        }
    }

    private final Writers writers;
    private final RunId runId;
    private final long logId;
    private final ByteArrayOutputStream pending = new ByteArrayOutputStream();
    private long accepted;
    private long dropped;
    private boolean atLineStart = true;
    private boolean heldBack;
    private boolean writing;
    private boolean hanging;
    private boolean complained;
    private volatile Mask mask = Mask.NONE;
    // Of the thread that writes.
    private boolean cutForRoom;
    private long stored;

    private AttemptLog(Writers writers, RunId runId, long logId) {
        this.writers = writers;
        this.runId = runId;
        this.logId = logId;
    }

    /** From now on notes leave these values out. Output must have passed through it before. */
    void hide(Mask secrets) {
        mask = secrets;
    }

    Mask mask() {
        return mask;
    }

    /** Keeps notes in memory until there is output or {@link #letThrough}, so that a brief task's log is one write. */
    synchronized void holdBack() {
        heldBack = true;
    }

    synchronized void letThrough() {
        heldBack = false;
        startWriting();
    }

    /** A line of the node's own, with the time. */
    synchronized void note(String text) {
        byte[] line = stamped(text);
        enqueue(line, line.length);
    }

    /** A line of a session's, with the time. It counts as output. */
    synchronized void appendLine(String text) {
        append(stamped(text));
    }

    private byte[] stamped(String text) {
        return ((atLineStart ? "" : "\n") + TIME.format(Instant.now()) + " " + mask.apply(text) + "\n").getBytes(UTF_8);
    }

    /** A child's output. Slows the caller down to the speed of storage, unless storage hangs. */
    synchronized void append(byte[] bytes) {
        int length = bytes.length;
        if (accepted >= LIMIT_BYTES || length == 0) {
            return;
        }
        heldBack = false;
        if (!await(() -> pending.size() < BUFFER_BYTES)) {
            dropped += length;
            return;
        }
        noteGap();
        accepted += length;
        enqueue(bytes, length);
        if (accepted >= LIMIT_BYTES) {
            note("The log has reached its limit of 1 GiB; further output is left out");
        }
    }

    /** Waits, though not for long, until all has been written: who sees the result should find the log whole. */
    synchronized void flush() {
        noteGap();
        letThrough();
        await(() -> !writing);
    }

    private void noteGap() {
        if (dropped > 0) {
            note(dropped + " bytes of output are missing here, because storage did not take them");
            dropped = 0;
        }
    }

    private void enqueue(byte[] bytes, int length) {
        if (writers.hanging.get() >= MOST_WRITERS) {
            complain("too many writes are hanging");
            return;
        }
        pending.write(bytes, 0, length);
        atLineStart = bytes[length - 1] == '\n';
        startWriting();
    }

    private void startWriting() {
        if (!writing && !heldBack && pending.size() > 0) {
            writing = true;
            writers.threads.execute(this::write);
        }
    }

    private boolean await(BooleanSupplier condition) {
        long deadline = System.nanoTime() + PATIENCE.toNanos();
        try {
            while (!condition.getAsBoolean() && !hanging) {
                long left = deadline - System.nanoTime();
                if (left > 0) {
                    TimeUnit.NANOSECONDS.timedWait(this, left);
                } else {
                    hanging = true;
                    writers.hanging.incrementAndGet();
                    complain("a write has taken more than " + PATIENCE.toSeconds() + " s");
                }
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
        return condition.getAsBoolean();
    }

    private void write() {
        for (byte[] bytes = take(); bytes.length > 0; bytes = take()) {
            try {
                store(bytes);
            } catch (IOException e) {
                complain(e.toString());
            }
        }
    }

    /** The journal must always have room, and so a log leaves the reserve, and other logs as much as it takes. */
    private void store(byte[] bytes) throws IOException {
        Path file = writers.logs.pathForAppending(runId, logId);
        boolean fits = DurableFiles.hasRoom(file.resolveSibling(""), stored + 2L * bytes.length, writers.reserve);
        stored += fits ? bytes.length : 0;
        if (fits || !cutForRoom) {
            // Closed after each batch: on NFS that is when other nodes get to see it.
            try (FileOutputStream out = new FileOutputStream(file.toFile(), true)) {
                out.write(
                        fits
                                ? bytes
                                : ("\n" + TIME.format(Instant.now()) + " Output is missing here, because " + NO_ROOM
                                                + "\n")
                                        .getBytes(UTF_8));
            }
        }
        cutForRoom = !fits;
        if (!fits) {
            complain(NO_ROOM);
        }
    }

    private synchronized byte[] take() {
        if (hanging) {
            hanging = false;
            writers.hanging.decrementAndGet();
        }
        byte[] bytes = pending.toByteArray();
        pending.reset();
        writing = bytes.length > 0;
        notifyAll();
        return bytes;
    }

    private synchronized void complain(String cause) {
        if (!complained) {
            complained = true;
            writers.failures.increment();
            LOG.warn("Cannot write the log {}: {}. The task goes on", writers.logs.path(runId, logId), cause);
        }
    }
}
