package dev.pawl.spi.text;

import dev.pawl.spi.Background;
import dev.pawl.spi.rows.Batch;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Future;
import org.jspecify.annotations.Nullable;

/** Works on the blocks of a large text side by side, and gives the results in the text's order. */
public final class ParallelBlocks<T> {
    private static final int THREADS = Math.min(4, Runtime.getRuntime().availableProcessors());
    private static final ExecutorService READERS = Background.threads("text", THREADS);

    private final DelimitedRecords records;
    private final Work<T> work;
    private final Deque<Future<T>> coming = new ArrayDeque<>();
    private int mostComing = 1;

    @FunctionalInterface
    public interface Work<T> {
        T on(DelimitedRecords block) throws IOException;
    }

    public ParallelBlocks(DelimitedRecords records, Work<T> work) {
        this.records = records;
        this.work = work;
    }

    /** Null at the end. */
    public @Nullable T next() throws IOException {
        while (coming.size() < mostComing) {
            DelimitedRecords block = records.nextBlock();
            if (block == null) {
                break;
            }
            // Blocks are that large only for a huge row, and several of those would not fit in memory.
            mostComing = block.byteCount() > Batch.BYTES ? 1 : THREADS + 2;
            coming.add(READERS.submit(() -> work.on(block)));
        }
        return coming.isEmpty() ? null : Background.await(coming.remove());
    }
}
