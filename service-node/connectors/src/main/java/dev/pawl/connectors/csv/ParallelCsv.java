package dev.pawl.connectors.csv;

import dev.pawl.spi.Background;
import dev.pawl.spi.rows.Batch;
import dev.pawl.spi.rows.Field;
import dev.pawl.spi.rows.RejectSink;
import dev.pawl.spi.rows.RowStream;
import dev.pawl.spi.text.BlankLines;
import dev.pawl.spi.text.DelimitedRecords;
import dev.pawl.spi.text.Records;
import dev.pawl.spi.text.TextRows;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Future;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;

/** Reads the blocks of a large CSV file side by side, and gives their rows and rejects in the file's order. */
public final class ParallelCsv implements RowStream {
    /** Smaller files are read sooner by one thread. */
    public static final long FROM_BYTES = 4 << 20;

    private static final int THREADS = Math.min(4, Runtime.getRuntime().availableProcessors());
    private static final ExecutorService READERS = Background.threads("csv", THREADS);

    private final DelimitedRecords records;
    private final TextRows whole;
    private final BiFunction<Records, RejectSink, TextRows> reader;
    private final RejectSink rejects;
    private final Deque<Future<Block>> coming = new ArrayDeque<>();
    private final Deque<Batch> ready = new ArrayDeque<>();
    private int mostComing = 1;

    private record Reject(String place, String reason, String row) {}

    private record Block(List<Batch> batches, List<Reject> rejects, BlankLines blanks) {}

    /** @param records before their first row */
    public ParallelCsv(DelimitedRecords records, BiFunction<Records, RejectSink, TextRows> reader, RejectSink rejects) {
        this.records = records;
        this.whole = reader.apply(records, rejects);
        this.reader = reader;
        this.rejects = rejects;
    }

    @Override
    public List<Field> fields() {
        return whole.fields();
    }

    @Override
    public @Nullable Batch next() throws IOException {
        while (ready.isEmpty()) {
            while (coming.size() < mostComing) {
                DelimitedRecords block = records.nextBlock();
                if (block == null) {
                    break;
                }
                // Blocks are that large only for a huge row, and several of those would not fit in memory.
                mostComing = block.byteCount() > Batch.BYTES ? 1 : THREADS + 2;
                coming.add(READERS.submit(() -> read(block)));
            }
            if (coming.isEmpty()) {
                whole.blanks.requireClearEnd();
                return null;
            }
            Block block = Background.await(coming.remove());
            block.rejects().forEach(row -> rejects.reject(row.place(), row.reason(), row.row()));
            whole.blanks.add(block.blanks());
            ready.addAll(block.batches());
        }
        return ready.remove();
    }

    @Override
    public void close() throws IOException {
        whole.close();
    }

    private Block read(DelimitedRecords block) throws IOException {
        List<Reject> rejected = new ArrayList<>();
        List<Batch> batches = new ArrayList<>();
        TextRows rows = reader.apply(block, (place, reason, row) -> rejected.add(new Reject(place, reason, row)));
        rows.expectBlock(block.lineCount());
        for (Batch batch = rows.next(); batch != null; batch = rows.next()) {
            batches.add(batch);
        }
        return new Block(batches, rejected, rows.blanks);
    }
}
