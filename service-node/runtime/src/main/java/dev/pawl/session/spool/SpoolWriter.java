package dev.pawl.session.spool;

import dev.pawl.spi.ErrorClass;
import dev.pawl.spi.SessionException;
import dev.pawl.spi.rows.Batch;
import dev.pawl.spi.rows.Field;
import dev.pawl.spi.rows.RowStream;
import dev.pawl.storage.DurableFiles;
import dev.pawl.wire.SpooledBatch;
import dev.pawl.wire.SpooledColumn;
import dev.pawl.wire.SpooledTarget;
import java.io.Closeable;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Writes one target's rows into an attempt's directory. Another thread may read them as they come. */
public final class SpoolWriter implements Closeable {
    private static final int CHUNK_BYTES = 128 << 20;

    private final Path directory;
    private final int target;
    private final List<Field> fields;
    private final long reserve;
    private final BatchCodec codec = new BatchCodec();
    private @Nullable FileChannel chunk;
    private int chunks;

    // Guarded by this.
    private final List<SpooledBatch> batches = new ArrayList<>();
    private boolean finished;
    private boolean closed;

    /** @param reserve bytes to leave free */
    public SpoolWriter(Path directory, int target, List<Field> fields, long reserve) {
        this.directory = directory;
        this.target = target;
        this.fields = fields;
        this.reserve = reserve;
    }

    /** Fails a session that would leave the journal less than the reserve. */
    public static void checkRoom(Path directory, long bytes, long reserve) {
        if (!DurableFiles.hasRoom(directory, bytes, reserve)
                && directory.toFile().isDirectory()) {
            throw new SessionException(
                    ErrorClass.EXTERNAL,
                    ("shared storage is down to %d MiB, and %d MiB are kept free for the journal (free-space-reserve);"
                                    + " make room, or discard runs that will not be recovered")
                            .formatted(directory.toFile().getUsableSpace() >> 20, reserve >> 20));
        }
    }

    public void write(Batch batch) throws IOException {
        if (batch.size() == 0) {
            return;
        }
        ByteBuffer bytes = codec.encode(batch);
        checkRoom(directory, bytes.remaining(), reserve);
        if (chunk == null || chunk.position() >= CHUNK_BYTES) {
            endChunk();
            Path file = SpoolReader.chunk(directory, target, chunks++);
            chunk = FileChannel.open(file, StandardOpenOption.CREATE_NEW, StandardOpenOption.WRITE);
        }
        SpooledBatch written = SpooledBatch.newBuilder()
                .setChunk(chunks - 1)
                .setOffset((int) chunk.position())
                .setLength(bytes.remaining())
                .setRows(batch.size())
                .setCrc32C(BatchCodec.checksum(bytes))
                .build();
        DurableFiles.write(chunk, bytes);
        synchronized (this) {
            batches.add(written);
            notifyAll();
        }
    }

    /** Syncs the chunks, though not their directory, and describes them for the manifest. */
    public SpooledTarget.Builder finish() throws IOException {
        SpooledTarget.Builder spooled = SpooledTarget.newBuilder();
        synchronized (this) {
            finished = true;
            notifyAll();
            spooled.addAllBatches(batches).setRows(rows());
        }
        endChunk();
        fields.forEach(field -> spooled.addColumns(SpooledColumn.newBuilder()
                .setName(field.name())
                .setType(field.type().toString())));
        return spooled;
    }

    public synchronized int batchCount() {
        return batches.size();
    }

    public synchronized long rows() {
        return batches.stream().mapToLong(SpooledBatch::getRows).sum();
    }

    /** The rows after the first so many. Reading waits for the writer, and fails if that is closed unfinished. */
    public RowStream tail(long skipped) {
        return new SpoolReader(directory, target, fields, this::await, skipped);
    }

    @Override
    public void close() throws IOException {
        synchronized (this) {
            closed = true;
            notifyAll();
        }
        if (chunk != null) {
            chunk.close();
        }
    }

    private synchronized @Nullable SpooledBatch await(int position) throws IOException {
        try {
            while (position >= batches.size() && !finished && !closed) {
                wait();
            }
        } catch (InterruptedException e) {
            throw new InterruptedIOException();
        }
        if (closed && !finished) {
            throw new IOException("the spool was given up");
        }
        return position < batches.size() ? batches.get(position) : null;
    }

    private void endChunk() throws IOException {
        if (chunk != null) {
            DurableFiles.sync(chunk);
            chunk.close();
            chunk = null;
        }
    }
}
