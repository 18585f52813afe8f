package dev.pawl.session.source;

import dev.pawl.spi.Background;
import dev.pawl.spi.rows.Batch;
import dev.pawl.spi.rows.Field;
import dev.pawl.spi.rows.RowStream;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Future;
import java.util.concurrent.Semaphore;
import org.jspecify.annotations.Nullable;

/** Reads a few batches ahead on a thread of its own, so that parsing goes on beside whatever takes the rows. */
public final class ReadAhead implements RowStream {
    private static final int BATCHES = 4;
    private static final int BYTES = 2 * BATCHES * Batch.BYTES;

    private final RowStream source;
    private final Deque<Future<Optional<Batch>>> coming = new ArrayDeque<>();
    private final ExecutorService reader = Background.thread("read-ahead");
    private final Semaphore room = new Semaphore(BYTES);
    private volatile boolean ended;

    public ReadAhead(RowStream source) {
        this.source = source;
    }

    @Override
    public List<Field> fields() {
        return source.fields();
    }

    @Override
    public @Nullable Batch next() throws IOException {
        while (coming.size() < BATCHES) {
            coming.add(reader.submit(this::read));
        }
        Optional<Batch> batch = Background.await(coming.remove());
        batch.ifPresent(taken -> room.release(weight(taken)));
        return batch.orElse(null);
    }

    /** Waits for the read that is under way, since it may still reject a row. */
    @Override
    public void close() throws IOException {
        ended = true;
        room.release(BYTES);
        Future<?> closed = reader.submit(() -> {
            source.close();
            return true;
        });
        reader.shutdown();
        Background.await(closed);
    }

    private Optional<Batch> read() throws IOException {
        Batch batch = null;
        try {
            batch = ended ? null : source.next();
            if (batch != null) {
                room.acquireUninterruptibly(weight(batch));
            }
            return Optional.ofNullable(batch);
        } finally {
            if (batch == null) {
                ended = true;
            }
        }
    }

    private static int weight(Batch batch) {
        return (int) Math.min(BYTES, batch.byteCount());
    }
}
