package dev.pawl.session.spool;

import dev.pawl.spi.ErrorClass;
import dev.pawl.spi.SessionException;
import dev.pawl.spi.rows.Batch;
import dev.pawl.spi.rows.DataType;
import dev.pawl.spi.rows.Field;
import dev.pawl.spi.rows.RowStream;
import dev.pawl.wire.SpooledBatch;
import dev.pawl.wire.SpooledTarget;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Reads one target's rows back, checking each batch against its checksum. */
public final class SpoolReader implements RowStream {
    private final Path directory;
    private final int target;
    private final List<Field> fields;
    private final Index index;
    private final BatchCodec codec = new BatchCodec();
    private long toSkip;
    private long left = Long.MAX_VALUE;
    private int position;

    /** Where the batches lie. */
    interface Index {
        /** Null after the last. */
        @Nullable
        SpooledBatch batch(int position) throws IOException;
    }

    SpoolReader(Path directory, int target, List<Field> fields, Index index, long skipped) {
        this.directory = directory;
        this.target = target;
        this.fields = fields;
        this.index = index;
        this.toSkip = skipped;
    }

    /** All of a target's rows in a finished spool. */
    public static RowStream open(Path directory, int target, SpooledTarget spooled) {
        return open(directory, target, spooled, 0, spooled.getRows());
    }

    /** Those from one number up to another, counted from 0. */
    public static RowStream open(Path directory, int target, SpooledTarget spooled, long from, long to) {
        Index index = position -> position < spooled.getBatchesCount() ? spooled.getBatches(position) : null;
        SpoolReader reader = new SpoolReader(directory, target, fields(spooled), index, from);
        reader.left = to - from;
        return reader;
    }

    public static List<Field> fields(SpooledTarget spooled) {
        return spooled.getColumnsList().stream()
                .map(column -> new Field(
                        column.getName(), DataType.parse(column.getType()).orElseThrow()))
                .toList();
    }

    /** The refusal to go on from a spool that is not as it was sealed. */
    public static SessionException damaged(Object file, String how) {
        return new SessionException(
                ErrorClass.EXTERNAL,
                "the spool is damaged: " + file + " " + how + ". Pawl cannot know which rows are"
                        + " still to load; put the target right, then recover with --restart-task, or discard the run");
    }

    public static boolean isChunkOf(Path file, int target) {
        return String.valueOf(file.getFileName()).startsWith("target-" + target + "-");
    }

    static Path chunk(Path directory, int target, int number) {
        return directory.resolve("target-" + target + "-" + number + ".chunk");
    }

    @Override
    public List<Field> fields() {
        return fields;
    }

    @Override
    public @Nullable Batch next() throws IOException {
        for (SpooledBatch next = index.batch(position); next != null && left > 0; next = index.batch(position)) {
            position++;
            if (next.getRows() > toSkip) {
                Batch batch = read(next).slice((int) toSkip, (int) (toSkip + Math.min(left, next.getRows() - toSkip)));
                left -= batch.size();
                toSkip = 0;
                return batch;
            }
            toSkip -= next.getRows();
        }
        return null;
    }

    private Batch read(SpooledBatch stored) throws IOException {
        Path file = chunk(directory, target, stored.getChunk());
        ByteBuffer bytes = codec.receive(stored.getLength());
        try (FileChannel channel = FileChannel.open(file)) {
            while (bytes.hasRemaining()) {
                if (channel.read(bytes, stored.getOffset() + bytes.position()) < 0) {
                    throw damaged(file, "is cut short");
                }
            }
        } catch (NoSuchFileException e) {
            throw damaged(file, "is missing");
        }
        if (BatchCodec.checksum(bytes.flip()) != stored.getCrc32C()) {
            throw damaged(file, "fails its checksum at offset " + stored.getOffset());
        }
        return codec.decode(fields, stored.getRows());
    }
}
