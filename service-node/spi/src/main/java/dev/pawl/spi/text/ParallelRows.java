package dev.pawl.spi.text;

import dev.pawl.spi.rows.Batch;
import dev.pawl.spi.rows.Field;
import dev.pawl.spi.rows.RejectSink;
import dev.pawl.spi.rows.RowStream;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;

/** Reads the blocks of a large text file side by side, and gives their rows and rejects in the file's order. */
public final class ParallelRows implements RowStream {
    /** Smaller files are read sooner by one thread. */
    public static final long FROM_BYTES = 4 << 20;

    private final ParallelBlocks<Block> blocks;
    private final TextRows whole;
    private final BiFunction<DelimitedRecords, RejectSink, TextRows> reader;
    private final RejectSink rejects;

    private final Deque<Batch> ready = new ArrayDeque<>();

    private record Reject(String place, String reason, String row) {}

    private record Block(List<Batch> batches, List<Reject> rejects, BlankLines blanks) {}

    /** @param records before their first row */
    public ParallelRows(
            DelimitedRecords records, BiFunction<DelimitedRecords, RejectSink, TextRows> reader, RejectSink rejects) {
        this.blocks = new ParallelBlocks<>(records, this::read);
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
            Block block = blocks.next();
            if (block == null) {
                whole.blanks.requireClearEnd();
                return null;
            }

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
