package dev.pawl.session.context;

import com.google.common.hash.Hashing;
import com.google.common.io.Closer;
import dev.pawl.spi.SessionException;
import dev.pawl.storage.DurableFiles;
import dev.pawl.storage.LentFiles;
import dev.pawl.wire.FileTargetState;
import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.channels.OverlappingFileLockException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.LockSupport;

/**
 * Keeps Pawl's other writers, on any node, from a file. The lock is on a hidden file beside it, which goes with the
 * lock unless its holder dies. A frozen holder has to be waited for, since nothing could stop its write.
 *
 * <p>A real-time session appends in place, and notes the old length in its state file first. The hidden file names that
 * state file, so whoever comes next can cut an unfinished append off before adding rows of their own.
 */
public final class LockedFile implements Closeable {
    /** A process has one lock on a file, which closing any of its channels to that file gives up. */
    private static final Set<Path> HELD = ConcurrentHashMap.newKeySet();

    private static final int LONGEST_PATH = 4096;

    private final Path file;
    private final Path marker;
    private final Closer channels;
    private final FileChannel channel;

    private LockedFile(Path file, Path marker, Closer channels, FileChannel channel) {
        this.file = file;
        this.marker = marker;
        this.channels = channels;
        this.channel = channel;
    }

    /** Waits for the lock. The file need not exist, but its directory must. */
    public static LockedFile of(SessionContext context, Path written) throws IOException {
        Path file = real(written);
        String name = Hashing.crc32c()
                .hashString(String.valueOf(file.getFileName()), StandardCharsets.UTF_8)
                .toString();
        Path marker = file.resolveSibling(".pawl-lock-" + name);
        Optional<LockedFile> locked = tryLock(file, marker);
        while (locked.isEmpty()) {
            context.supervisor().waitingFor("another writer to let go of " + context.show(written));
            LockSupport.parkNanos(Duration.ofMillis(5).toNanos());
            context.stopwatch().add(Stopwatch.WAIT, "lock", Duration.ofMillis(5));
            locked = tryLock(file, marker);
            context.supervisor().waitingFor("");
        }
        return locked.get();
    }

    /** Names the state file that is about to note an append. */
    public void appendsUnder(Path stateFile) throws IOException {
        DurableFiles.write(channel.truncate(0), StandardCharsets.UTF_8.encode(stateFile.toString()));
        DurableFiles.sync(channel);
    }

    /** Cuts off the append that the state file notes as unfinished, if it does, and then takes the note away. */
    public void undoAppend(Path stateFile) throws IOException {
        if (!Files.isRegularFile(stateFile)) {
            return;
        }
        FileTargetState state = FileTargetState.parseFrom(Files.readAllBytes(stateFile));
        if (state.getGrowingFile().isEmpty()
                || !real(Path.of(state.getGrowingFile())).equals(file)) {
            return;
        }
        if (Files.exists(file)) {
            try (FileChannel grown = FileChannel.open(file, StandardOpenOption.WRITE)) {
                DurableFiles.sync(grown.truncate(state.getLengthBefore()));
            }
        }
        DurableFiles.replace(
                stateFile,
                state.toBuilder().clearGrowingFile().clearLengthBefore().build().toByteArray());
    }

    @Override
    public void close() throws IOException {
        try (channels) {
            undoNamedAppend();
            Files.delete(marker);
        }
    }

    private static Optional<LockedFile> tryLock(Path file, Path marker) throws IOException {
        if (!HELD.add(marker)) {
            return Optional.empty();
        }
        Closer channels = Closer.create();
        channels.register(() -> HELD.remove(marker));
        boolean locked = false;
        try {
            FileChannel channel = channels.register(open(marker));
            if (channel.tryLock() == null || !isLockedHere(channels.register(open(marker)))) {
                return Optional.empty();
            }
            LockedFile held = new LockedFile(file, marker, channels, channel);
            held.undoNamedAppend();
            locked = true;
            return Optional.of(held);
        } finally {
            if (!locked) {
                channels.close();
            }
        }
    }

    /** The last holder may have deleted the file that was just locked, so its name must still lead to this lock. */
    private static boolean isLockedHere(FileChannel byName) throws IOException {
        try {
            byName.tryLock();
            return false;
        } catch (OverlappingFileLockException same) {
            return true;
        }
    }

    private void undoNamedAppend() throws IOException {
        ByteBuffer named = ByteBuffer.allocate(LONGEST_PATH);
        if (channel.read(named, 0) > 0) {
            Path stateFile = Path.of(StandardCharsets.UTF_8.decode(named.flip()).toString());
            if (!Files.isRegularFile(stateFile) && (LentFiles.isBorrowed(stateFile) || !Files.notExists(stateFile))) {
                throw new SessionException(
                        "a real-time session of another OS user was interrupted while it added rows to " + file
                                + "; recover it first. If it is gone for good, check the file's end and delete "
                                + marker);
            }
            undoAppend(stateFile);
        }
    }

    private static FileChannel open(Path marker) throws IOException {
        return FileChannel.open(
                marker,
                StandardOpenOption.CREATE,
                StandardOpenOption.READ,
                StandardOpenOption.WRITE,
                LinkOption.NOFOLLOW_LINKS);
    }

    private static Path real(Path file) throws IOException {
        return Files.exists(file)
                ? file.toRealPath()
                : Objects.requireNonNull(file.getParent()).toRealPath().resolve(file.getFileName());
    }
}
