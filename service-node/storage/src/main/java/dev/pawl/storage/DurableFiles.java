package dev.pawl.storage;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.DirectoryStream;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.ThreadLocalRandom;

/** Ways to write a file so that it appears whole or not at all, and is still there after a loss of power. */
public final class DurableFiles {
    private static final String STAGED = ".staged-";

    private DurableFiles() {}

    /**
     * Publishes a file unless one of that name exists. Of several that try at once, exactly one wins. The directory
     * must exist, so that a late writer cannot bring back one that was removed.
     *
     * @return whether this call made the file
     */
    public static boolean createExclusive(Path file, byte[] content) throws IOException {
        Path staged = stage(file, content);
        try {
            return link(staged, file);
        } finally {
            Files.deleteIfExists(staged);
        }
    }

    /** Publishes a file in place of any of that name, making its directory if need be. */
    public static void replace(Path file, byte[] content) throws IOException {
        createDirectories(parent(file));
        rename(stage(file, content), file);
    }

    /** Gives a file that is already synced its final name, in place of any of that name. */
    public static void rename(Path synced, Path file) throws IOException {
        Files.move(synced, file, StandardCopyOption.ATOMIC_MOVE);
        sync(parent(file));
    }

    /** Gives a file that is already synced a second name, and says whether that name was free. */
    public static boolean link(Path synced, Path file) throws IOException {
        try {
            Files.createLink(file, synced);
        } catch (FileAlreadyExistsException e) {
            // NFS reports this for a link that it made itself, when the first answer was lost.
            if (!Files.isSameFile(file, synced)) {
                return false;
            }
        }
        sync(parent(file));
        return true;
    }

    /** An unused name beside {@code file}, under which to write it. {@link #list} leaves such names out. */
    public static Path stagingName(Path file) {
        return file.resolveSibling(
                STAGED + Long.toHexString(ThreadLocalRandom.current().nextLong()));
    }

    /** Makes a directory and those above it, and syncs each new entry. */
    public static Path createDirectories(Path directory) throws IOException {
        if (!Files.isDirectory(directory)) {
            createDirectories(parent(directory));
            Files.createDirectories(directory);
            if (LentFiles.isBorrowed(directory)) {
                LentFiles.share(directory);
            }
            sync(parent(directory));
        }
        return directory;
    }

    /** Makes a directory that only its owner can enter. One that exists stays as it is. */
    public static Path createPrivateDirectory(Path directory) throws IOException {
        if (!Files.isDirectory(directory)) {
            Files.setPosixFilePermissions(createDirectories(directory), PosixFilePermissions.fromString("rwx------"));
        }
        return directory;
    }

    /** Whether the directory's file system would still have the reserve free with so many bytes more. */
    public static boolean hasRoom(Path directory, long bytes, long reserve) {
        return directory.toFile().getUsableSpace() - bytes >= reserve;
    }

    /** Writes all of the buffer at the channel's position. */
    public static void write(FileChannel channel, ByteBuffer bytes) throws IOException {
        while (bytes.hasRemaining()) {
            channel.write(bytes);
        }
    }

    /** One {@code fdatasync}. */
    public static void sync(FileChannel channel) throws IOException {
        channel.force(false);
    }

    /** Syncs a file, or the entries of a directory. */
    public static void sync(Path path) throws IOException {
        try (FileChannel channel = FileChannel.open(path, StandardOpenOption.READ)) {
            sync(channel);
        }
    }

    /** What has been published in a directory, sorted by name; nothing when there is no such directory. */
    public static List<Path> list(Path directory) throws IOException {
        // Hidden names are staged files, and those that NFS gives to deleted files that are still open.
        return entries(directory).stream()
                .filter(path -> !name(path).startsWith("."))
                .sorted()
                .toList();
    }

    /** The names in a directory that are numbers, from the lowest. */
    static List<Long> numbers(Path directory) throws IOException {
        return entries(directory).stream()
                .map(DurableFiles::name)
                .filter(name -> name.matches("\\d{1,18}"))
                .map(Long::valueOf)
                .sorted()
                .toList();
    }

    /** Deletes a file, or a directory with all that it holds, if it is there. Follows no link. */
    public static void deleteTree(Path path) throws IOException {
        if (Files.isDirectory(path, LinkOption.NOFOLLOW_LINKS)) {
            for (Path entry : entries(path)) {
                deleteTree(entry);
            }
        }
        Files.deleteIfExists(path);
    }

    /** Files whose writers have not published them: they are at work, or died. */
    static List<Path> staged(Path directory) throws IOException {
        return entries(directory).stream()
                .filter(path -> name(path).startsWith(STAGED))
                .toList();
    }

    static String name(Path path) {
        return String.valueOf(path.getFileName());
    }

    /** Unlike {@link Files#exists}, takes a failure to look for an error and not for absence. */
    static boolean exists(Path file) throws IOException {
        if (Files.exists(file)) {
            return true;
        }
        try {
            file.getFileSystem().provider().checkAccess(file);
            return true;
        } catch (NoSuchFileException e) {
            return false;
        }
    }

    private static List<Path> entries(Path directory) throws IOException {
        List<Path> entries = new ArrayList<>();
        try (DirectoryStream<Path> stream = Files.newDirectoryStream(directory)) {
            stream.forEach(entries::add);
        } catch (NoSuchFileException e) {
            return List.of();
        }
        return entries;
    }

    private static Path stage(Path file, byte[] content) throws IOException {
        Path staged = stagingName(file);
        try (FileChannel channel = FileChannel.open(staged, StandardOpenOption.CREATE_NEW, StandardOpenOption.WRITE)) {
            write(channel, ByteBuffer.wrap(content));
            sync(channel);
        } catch (IOException e) {
            Files.deleteIfExists(staged);
            throw e;
        }
        return staged;
    }

    private static Path parent(Path path) {
        return Objects.requireNonNull(path.toAbsolutePath().getParent());
    }
}
