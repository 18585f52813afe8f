package dev.pawl.connectors.mariadb;

import com.google.common.io.FileBackedOutputStream;
import dev.pawl.spi.SessionException;
import dev.pawl.spi.capture.Capture;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.text.Normalizer;
import java.util.BitSet;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The events of one transaction, held until its end shows which of them count. A log can have rows that were rolled
 * back, whole or to a savepoint. Past a megabyte they wait in a temporary file.
 */
final class BinlogTransaction implements AutoCloseable {
    private static final int MOST_IN_MEMORY = 1 << 20;
    private static final int HEADER = 20;

    private final FileBackedOutputStream kept = new FileBackedOutputStream(MOST_IN_MEMORY);
    private final Map<String, Integer> savepoints = new HashMap<>();
    private final BitSet undone = new BitSet();
    private int size;
    private @Nullable InputStream reading;
    private int read;

    void add(BinlogEvent event) throws IOException {
        kept.write(ByteBuffer.allocate(HEADER)
                .putInt(event.type)
                .putInt(event.flags)
                .putLong(event.seconds)
                .putInt(event.body.length)
                .array());
        kept.write(event.body);
        size++;
    }

    boolean isEmpty() {
        return size == 0;
    }

    void savepoint(String name) {
        savepoints.put(fold(name), size);
    }

    void rollBackTo(String name) {
        Integer first = savepoints.get(fold(name));
        if (first == null && size > 0) {
            throw new SessionException(
                    "the binary log rolls back to a savepoint that it does not have, " + name + "; " + Capture.RESET);
        }
        undone.set(first == null ? 0 : first, size);
    }

    void rollBack() {
        undone.set(0, size);
    }

    /** Nothing may be added after the first call. */
    Optional<BinlogEvent> next() throws IOException {
        if (read == size) {
            return Optional.empty();
        }
        if (reading == null) {
            reading = kept.asByteSource().openStream();
        }
        read++;
        ByteBuffer header = ByteBuffer.wrap(reading.readNBytes(HEADER));
        return Optional.of(new BinlogEvent(
                header.getInt(), header.getInt(), header.getLong(), reading.readNBytes(header.getInt())));
    }

    /** Whether the event that {@link #next} gave last was rolled back. */
    boolean wasUndone() {
        return undone.get(read - 1);
    }

    @Override
    public void close() throws IOException {
        if (reading != null) {
            reading.close();
        }
        kept.reset();
    }

    /** The server tells savepoints apart by neither case nor accents. */
    private static String fold(String name) {
        return Normalizer.normalize(name, Normalizer.Form.NFD)
                .replaceAll("\\p{M}", "")
                .toUpperCase(Locale.ROOT);
    }
}
