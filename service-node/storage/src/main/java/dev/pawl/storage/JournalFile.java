package dev.pawl.storage;

import com.google.protobuf.InvalidProtocolBufferException;
import dev.pawl.ids.Epoch;
import dev.pawl.wire.Entry;
import dev.pawl.wire.FileHeader;
import dev.pawl.wire.Frame;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.function.Consumer;

/** The format of one journal file: a header, the frames of a snapshot, and then one frame for each commit. */
final class JournalFile {
    private static final int FORMAT = 1;
    private static final int SNAPSHOT_ENTRIES_PER_FRAME = 1000;

    private final Path file;
    private final Consumer<Entry> reader;
    private long entries;
    private long snapshotEntries = Long.MAX_VALUE;

    private JournalFile(Path file, Consumer<Entry> reader) {
        this.reader = reader;
        this.file = file;
    }

    /** Names sort in the order of epoch and number. */
    static String name(Epoch epoch, long number) {
        return String.format(Locale.ROOT, "%012d-%09d.journal", epoch.value(), number);
    }

    static boolean isNamedAsOne(Path file) {
        return DurableFiles.name(file).matches("\\d{12}-\\d{9}\\.journal");
    }

    static void writeSnapshot(FileChannel channel, List<Entry> snapshot) throws IOException {
        FileHeader header = FileHeader.newBuilder()
                .setFormat(FORMAT)
                .setSnapshotEntries(snapshot.size())
                .build();
        DurableFiles.write(channel, Frames.encode(header.toByteArray(), 0));
        for (int from = 0; from < snapshot.size(); from += SNAPSHOT_ENTRIES_PER_FRAME) {
            writeFrame(channel, snapshot.subList(from, Math.min(snapshot.size(), from + SNAPSHOT_ENTRIES_PER_FRAME)));
        }
    }

    static void writeFrame(FileChannel channel, List<Entry> entries) throws IOException {
        byte[] payload = Frame.newBuilder().addAllEntries(entries).build().toByteArray();
        DurableFiles.write(channel, Frames.encode(payload, channel.position()));
    }

    /** Every entry up to the last whole frame. */
    static List<Entry> read(Path file) throws IOException {
        List<Entry> entries = new ArrayList<>();
        try (InputStream content = Files.newInputStream(file)) {
            read(file, content, entries::add);
        }
        return entries;
    }

    /** The same, one at a time, so that it takes no more memory than the reader keeps. */
    static void read(Path file, InputStream content, Consumer<Entry> reader) throws IOException {
        JournalFile reading = new JournalFile(file, reader);
        long end = Frames.readAll(file, content, reading::readFrame);
        if (reading.entries < reading.snapshotEntries) {
            // The snapshot was synced before the file got its name, so no crash can have torn it.
            throw Frames.damaged(file, end);
        }
    }

    private void readFrame(ByteBuffer payload, long offset) throws IOException {
        try {
            if (offset == 0) {
                snapshotEntries =
                        checkFormat(file, FileHeader.parseFrom(payload), FORMAT).getSnapshotEntries();
                return;
            }
            for (Entry entry : Frame.parseFrom(payload).getEntriesList()) {
                if (entry.getKindCase() == Entry.KindCase.KIND_NOT_SET) {
                    throw new StorageException(
                            "%s has a record at offset %d that this release does not know; upgrade Pawl"
                                    .formatted(file, offset));
                }
                entries++;
                reader.accept(entry);
            }
        } catch (InvalidProtocolBufferException e) {
            throw Frames.damaged(file, offset);
        }
    }

    static FileHeader checkFormat(Path file, FileHeader header, int known) throws StorageException {
        if (header.getFormat() != known) {
            throw new StorageException("%s has format %d, and this release reads format %d; upgrade Pawl"
                    .formatted(file, header.getFormat(), known));
        }
        return header;
    }
}
