package dev.pawl.storage;

import dev.pawl.ids.Epoch;
import dev.pawl.wire.Entry;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.nio.channels.FileChannel;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * One master's hold on the journal, for one epoch. Election chooses a master; this class fences it.
 *
 * <p>The order of use is {@link #claim}, {@link #peek}, {@link #begin}, and then {@link #append}, with {@code begin}
 * again whenever {@link #wantsSnapshot}. After any exception the master must step down: the journal takes no more
 * writes. One thread at a time may call it, but any thread may call {@link #checkFence}.
 */
public final class Journal implements Closeable {
    /** Replaying this much takes a takeover some tens of milliseconds. */
    private static final long MIN_BYTES_BETWEEN_SNAPSHOTS = 2 << 20;

    private final Storage storage;
    private final Epoch epoch;

    private @Nullable FileChannel channel;
    private long fileNumber;
    private long snapshotBytes;
    private long appendedBytes;
    private boolean writable = true;

    private Journal(Storage storage, Epoch epoch) {
        this.storage = storage;
        this.epoch = epoch;
    }

    /**
     * Claims the next epoch, which deposes every earlier master.
     *
     * @param holder written into the claim, for people to read
     * @throws FencedException if another claimed it at the same moment
     */
    public static Journal claim(Storage storage, String holder) throws IOException {
        return claim(storage, lastEpoch(storage).next(), holder);
    }

    static Journal claim(Storage storage, Epoch epoch, String holder) throws IOException {
        if (!DurableFiles.createExclusive(claimOf(storage, epoch), (holder + "\n").getBytes(StandardCharsets.UTF_8))) {
            throw new FencedException(epoch);
        }
        return new Journal(storage, epoch);
    }

    /** The highest epoch that has been claimed; 0 before the first. */
    public static Epoch lastEpoch(Storage storage) throws IOException {
        long last =
                DurableFiles.numbers(storage.root().resolve("epochs")).stream().reduce(0L, Math::max);
        // NFS may answer a listing from its cache, but not the look-up of a name that it has not seen.
        while (DurableFiles.exists(claimOf(storage, new Epoch(last + 1)))) {
            last++;
        }
        return new Epoch(last);
    }

    /** What a takeover would replay at this moment. It claims nothing, so the master may already have gone further. */
    public static List<Entry> peek(Storage storage) throws IOException {
        List<Entry> entries = new ArrayList<>();
        peek(storage, entries::add);
        return entries;
    }

    /**
     * The same, one at a time: the snapshot and the later entries of the highest file, up to its last whole frame.
     *
     * @throws StorageException with file and offset, at damage before the tail or at an unknown record
     */
    public static void peek(Storage storage, Consumer<Entry> reader) throws IOException {
        // A cluster whose journal was deleted must not start afresh, and give out its run numbers and tokens again.
        boolean begun = DurableFiles.exists(begun(storage));
        Optional<Path> vanished = Optional.empty();
        while (true) {
            Optional<Path> highest = files(storage).stream().reduce((lower, higher) -> higher);
            if (highest.isEmpty() && begun) {
                throw new StorageException(directory(storage) + " holds no journal file; restore from a backup");
            }
            if (highest.isEmpty()) {
                return;
            }
            try (InputStream content = Files.newInputStream(highest.get())) {
                JournalFile.read(highest.get(), content, reader);
                return;
            } catch (NoSuchFileException e) {
                // Its master has begun a newer file since the listing, unless the name leads nowhere.
                if (highest.equals(vanished)) {
                    throw e;
                }
                vanished = highest;
            }
        }
    }

    public Epoch epoch() {
        return epoch;
    }

    /** Starts a file with a full snapshot, checks the fence, and deletes the files before it. */
    public void begin(List<Entry> snapshot) throws IOException {
        startWriting();
        Path file = directory(storage).resolve(JournalFile.name(epoch, ++fileNumber));
        Path staged = DurableFiles.stagingName(file);
        try (FileChannel staging = FileChannel.open(staged, StandardOpenOption.CREATE_NEW, StandardOpenOption.WRITE)) {
            JournalFile.writeSnapshot(staging, snapshot);
            DurableFiles.sync(staging);
            snapshotBytes = staging.position();
            if (!DurableFiles.link(staged, file)) {
                throw new StorageException(file + " exists, although epoch " + epoch + " was unclaimed");
            }
        } finally {
            Files.deleteIfExists(staged);
        }
        close();
        checkFence();
        channel = FileChannel.open(file, StandardOpenOption.WRITE).position(snapshotBytes);
        appendedBytes = 0;
        if (!Files.exists(begun(storage))) {
            DurableFiles.createExclusive(begun(storage), new byte[0]);
        }
        for (Path older : files(storage)) {
            if (older.compareTo(file) < 0) {
                Files.deleteIfExists(older);
            }
        }
        writable = true;
    }

    /** Writes one frame, syncs it and checks the fence. Only when it returns may anything be released. */
    public void append(List<Entry> entries) throws IOException {
        startWriting();
        if (channel == null) {
            throw new IllegalStateException("no journal file has been begun");
        }
        JournalFile.writeFrame(channel, entries);
        DurableFiles.sync(channel);
        appendedBytes = channel.position() - snapshotBytes;
        checkFence();
        writable = true;
    }

    /** Whether enough has been appended that a new snapshot costs no more than the appends did. */
    public boolean wantsSnapshot() {
        return appendedBytes > Math.max(MIN_BYTES_BETWEEN_SNAPSHOTS, 2 * snapshotBytes);
    }

    /**
     * Looks for a successor, with no write.
     *
     * @throws FencedException if the next epoch is claimed
     */
    public void checkFence() throws IOException {
        if (DurableFiles.exists(claimOf(storage, epoch.next()))) {
            throw new FencedException(epoch.next());
        }
        // An empty mount point has no successor's claim either.
        if (!DurableFiles.exists(claimOf(storage, epoch))) {
            throw new StorageException(claimOf(storage, epoch) + " is gone; check that the storage is mounted");
        }
    }

    @Override
    public void close() throws IOException {
        writable = false;
        if (channel != null) {
            channel.close();
        }
    }

    /** A frame written after a torn one would make the tear look like damage. */
    private void startWriting() throws StorageException {
        if (!writable) {
            throw new StorageException("the journal of epoch " + epoch + " is closed, or a write to it failed");
        }
        writable = false;
    }

    private static List<Path> files(Storage storage) throws IOException {
        return DurableFiles.list(directory(storage)).stream()
                .filter(JournalFile::isNamedAsOne)
                .toList();
    }

    private static Path directory(Storage storage) {
        return storage.root().resolve("journal");
    }

    private static Path begun(Storage storage) {
        return storage.root().resolve("epochs").resolve("journal-begun");
    }

    private static Path claimOf(Storage storage, Epoch epoch) {
        return storage.root().resolve("epochs").resolve(Long.toString(epoch.value()));
    }
}
