package dev.pawl.storage;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import com.google.common.io.MoreFiles;
import com.google.common.io.RecursiveDeleteOption;
import java.io.IOException;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.DirectoryStream;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.OpenOption;
import java.nio.file.Path;
import java.nio.file.SecureDirectoryStream;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.BasicFileAttributeView;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Set;

/**
 * Directories that a node lends to another OS user. Such a directory is open to all, inside one that only the node can
 * enter, and the user's process is given a descriptor of it. So the node needs no right to change owners, and can
 * delete what the user made. The user may put links there, so the node follows none.
 */
public final class LentFiles {
    private static final Path DESCRIPTORS = Path.of("/proc/self/fd");

    private LentFiles() {}

    /** Where a process finds the directory that it was lent under this descriptor. */
    public static Path at(int descriptor) {
        return DESCRIPTORS.resolve(Integer.toString(descriptor));
    }

    /** Whether the path has a meaning only in a process that was lent its directory. */
    public static boolean isBorrowed(Path path) {
        return path.startsWith(DESCRIPTORS);
    }

    /** Makes a directory, if there is none, that the node and the user can both change. */
    public static Path share(Path directory) throws IOException {
        return Files.setPosixFilePermissions(
                Files.createDirectories(directory), PosixFilePermissions.fromString("rwxrwxrwx"));
    }

    /** Deletes a tree, if it is there, although a directory in it may be swapped for a link meanwhile. */
    public static void delete(Path path) throws IOException {
        try {
            MoreFiles.deleteRecursively(path, RecursiveDeleteOption.ALLOW_INSECURE);
        } catch (FileSystemException e) {
            if (Files.exists(path, NOFOLLOW_LINKS)) {
                throw e;
            }
        }
    }

    /**
     * Opens a regular file for reading.
     *
     * @param top a directory above it that only the node can replace
     * @throws NoSuchFileException also if a link is on the way
     */
    static FileChannel open(Path top, Path file) throws IOException {
        try (DirectoryStream<Path> directory = Files.newDirectoryStream(top)) {
            return open((SecureDirectoryStream<Path>) directory, top.relativize(file));
        }
    }

    /** Copies the directories and the regular files, in the order of their names, and syncs them. */
    static void copy(Path top, Path from, Path to) throws IOException {
        share(DurableFiles.createDirectories(to));
        for (Path entry : DurableFiles.list(from)) {
            Path copy = to.resolve(DurableFiles.name(entry));
            if (Files.isDirectory(entry, NOFOLLOW_LINKS)) {
                copy(top, entry, copy);
                continue;
            }
            try (FileChannel content = open(top, entry)) {
                Files.copy(Channels.newInputStream(content), copy);
            } catch (NoSuchFileException goneOrNoFile) {
                continue;
            }
            DurableFiles.sync(Files.setPosixFilePermissions(copy, PosixFilePermissions.fromString("rw-rw-rw-")));
        }
        DurableFiles.sync(to);
    }

    private static FileChannel open(SecureDirectoryStream<Path> directory, Path below) throws IOException {
        Path name = below.getName(0);
        var found = directory
                .getFileAttributeView(name, BasicFileAttributeView.class, NOFOLLOW_LINKS)
                .readAttributes();
        if (below.getNameCount() == 1 && found.isRegularFile()) {
            return (FileChannel)
                    directory.newByteChannel(name, Set.<OpenOption>of(StandardOpenOption.READ, NOFOLLOW_LINKS));
        } else if (below.getNameCount() == 1 || !found.isDirectory()) {
            throw new NoSuchFileException(below.toString());
        }
        try (SecureDirectoryStream<Path> inner = directory.newDirectoryStream(name, NOFOLLOW_LINKS)) {
            return open(inner, name.relativize(below));
        }
    }
}
