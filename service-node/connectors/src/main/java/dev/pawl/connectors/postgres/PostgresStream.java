package dev.pawl.connectors.postgres;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.pawl.spi.Background;
import dev.pawl.spi.capture.Capture;
import dev.pawl.spi.capture.ChangeStream;
import dev.pawl.spi.capture.LogPosition;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.nio.ByteBuffer;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;
import org.postgresql.PGConnection;
import org.postgresql.replication.LogSequenceNumber;
import org.postgresql.replication.PGReplicationStream;
import org.postgresql.replication.fluent.logical.ChainedLogicalStreamBuilder;

/**
 * The transactions that end after a place in PostgreSQL's log, through the driver's replication API. A thread of its
 * own reads ahead, and goes on answering the server while the targets are busy.
 */
final class PostgresStream implements ChangeStream {
    private static final int MOST_MESSAGES = 2048;
    private static final int MOST_BYTES = 2 << 20;
    private static final int BATCHES_AHEAD = 4;
    private static final Duration IDLE_WAIT = Duration.ofMillis(5);
    private static final Duration CLOSE_PATIENCE = Duration.ofSeconds(2);
    /** From here on the server can send the messages of a probe, and from the next it leaves empty transactions out. */
    private static final int MESSAGES_VERSION = 14;

    private final Capture capture;
    private final PgOutput decoder;
    private final Connection connection;
    private final PGReplicationStream stream;
    private final BlockingQueue<List<ByteBuffer>> batches = new ArrayBlockingQueue<>(BATCHES_AHEAD);
    private final Thread thread = Background.named("replication").newThread(this::read);
    private volatile @Nullable Throwable failure;
    private volatile boolean closed;

    /** @param name of the slot, and of the publication */
    PostgresStream(Capture capture, PgOutput decoder, Connection connection, String name, LogPosition start)
            throws SQLException {
        this.capture = capture;
        this.decoder = decoder;
        this.connection = connection;
        ChainedLogicalStreamBuilder builder = connection
                .unwrap(PGConnection.class)
                .getReplicationAPI()
                .replicationStream()
                .logical()
                .withSlotName(name)
                .withStartPosition(LogSequenceNumber.valueOf(start.offset()))
                .withSlotOption("proto_version", 1)
                .withSlotOption("publication_names", name)
                .withStatusInterval(1, SECONDS)
                // Otherwise the driver may confirm a position by itself, which the targets have not committed.
                .withAutomaticFlush(false);
        if (connection.getMetaData().getDatabaseMajorVersion() >= MESSAGES_VERSION) {
            builder.withSlotOption("messages", true);
        }
        stream = builder.start();
        thread.start();
    }

    @Override
    public List<Entry> poll(long nanos) throws IOException {
        Throwable cause = failure;
        if (cause != null) {
            throw capture.failure(cause);
        }
        try {
            List<ByteBuffer> batch = batches.poll(nanos, NANOSECONDS);
            return batch == null ? List.of() : decoder.read(batch);
        } catch (InterruptedException e) {
            throw new InterruptedIOException();
        }
    }

    @Override
    public void acknowledge(LogPosition position) {
        stream.setFlushedLSN(LogSequenceNumber.valueOf(position.offset()));
        stream.setAppliedLSN(LogSequenceNumber.valueOf(position.offset()));
    }

    /** Cuts the connection: ending politely would first read the rest of a transaction. */
    @Override
    public void close() throws IOException {
        closed = true;
        try {
            try {
                thread.join(CLOSE_PATIENCE.toMillis());
            } finally {
                connection.abort(Runnable::run);
            }
        } catch (InterruptedException e) {
            throw new InterruptedIOException();
        } catch (SQLException e) {
            throw capture.failure(e);
        }
    }

    private void read() {
        try {
            while (!closed) {
                List<ByteBuffer> batch = pending();
                if (batch.isEmpty()) {
                    LockSupport.parkNanos(IDLE_WAIT.toNanos());
                }
                while (!batch.isEmpty() && !closed && !batches.offer(batch, 200, MILLISECONDS)) {
                    stream.forceUpdateStatus();
                }
            }
            stream.forceUpdateStatus();
        } catch (SQLException | InterruptedException | RuntimeException | OutOfMemoryError e) {
            failure = e;
        }
    }

    private List<ByteBuffer> pending() throws SQLException {
        List<ByteBuffer> batch = new ArrayList<>();
        for (long bytes = 0; batch.size() < MOST_MESSAGES && bytes < MOST_BYTES; ) {
            ByteBuffer message = stream.readPending();
            if (message == null) {
                if (stream.isClosed()) {
                    throw new SQLException("the server ended the replication stream", "08006");
                }
                break;
            }
            batch.add(message);
            bytes += message.remaining();
        }
        return batch;
    }
}
