package dev.pawl.session.realtime;

import com.google.common.hash.Hashing;
import dev.pawl.session.context.SessionContext;
import dev.pawl.spi.SessionException;
import dev.pawl.wire.GrownFile;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.Map;

/**
 * Holds a file target to its state file. They are in different places, so either can go back without the other. A file
 * that was moved away or emptied has been taken by its reader, and that is no loss.
 */
final class GrownFiles {
    private static final int FIRST_ROW_BYTES = 4096;

    private GrownFiles() {}

    static GrownFile describe(Path file, int headerLength) throws IOException {
        byte[] start = start(file, headerLength + FIRST_ROW_BYTES);
        int length = Math.min(headerLength + 1, start.length);
        while (length < start.length && start[length - 1] != '\n') {
            length++;
        }
        return GrownFile.newBuilder()
                .setPath(file.toString())
                .setLength(Files.size(file))
                .setStartLength(length)
                .setStartCrc32C(Hashing.crc32c().hashBytes(start, 0, length).asInt())
                .build();
    }

    static void checkNotShorter(SessionContext context, GrownFile grown) throws IOException {
        Path file = Path.of(grown.getPath());
        long size = grown.getPath().isEmpty() ? 0 : size(file);
        if (size > 0
                && size < grown.getLength()
                && Hashing.crc32c()
                                .hashBytes(start(file, grown.getStartLength()))
                                .asInt()
                        == grown.getStartCrc32C()) {
            throw new SessionException(("%s has gone back, as after a restore: it lacks the rows that were committed to"
                            + " it from byte %d to byte %d. Bring those back, or go on without them with"
                            + " `pawl recover RUN --force` or `pawl reset`")
                    .formatted(context.show(file), size, grown.getLength()));
        }
    }

    /** @param current the file that gets rows now, which has another name each day if the date is in it */
    static void checkAsBackedUp(SessionContext context, GrownFile grown, Path current) throws IOException {
        Map<Path, Long> lengths = new LinkedHashMap<>();
        if (!grown.getPath().isEmpty()) {
            lengths.put(Path.of(grown.getPath()), grown.getLength());
        }
        lengths.putIfAbsent(current, 0L);
        for (Map.Entry<Path, Long> known : lengths.entrySet()) {
            if (size(known.getKey()) != known.getValue()) {
                throw new SessionException(("the session's state is from a backup, which knows of %d bytes of %s, and"
                                + " that file has %d. It is left as it is, but whatever the source gives again would be"
                                + " added twice: all changes since the backup, or the messages of a last batch that"
                                + " was not acknowledged. Check the file's end, then `pawl recover RUN --force`")
                        .formatted(known.getValue(), context.show(known.getKey()), size(known.getKey())));
            }
        }
    }

    private static long size(Path file) throws IOException {
        try {
            return Files.size(file);
        } catch (NoSuchFileException taken) {
            return 0;
        }
    }

    private static byte[] start(Path file, int length) throws IOException {
        try (InputStream in = Files.newInputStream(file)) {
            return in.readNBytes(length);
        }
    }
}
