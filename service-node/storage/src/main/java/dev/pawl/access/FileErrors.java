package dev.pawl.access;

import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.DirectoryNotEmptyException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.FileSystemException;
import java.nio.file.FileSystemLoopException;
import java.nio.file.NoSuchFileException;
import java.nio.file.NotDirectoryException;
import java.util.Map;
import java.util.Objects;

/** Puts into words the file errors whose message is only a path. */
public final class FileErrors {
    private static final Map<Class<?>, String> CAUSES = Map.of(
            NoSuchFileException.class,
            ": no such file or directory",
            AccessDeniedException.class,
            ": permission denied",
            DirectoryNotEmptyException.class,
            ": it is a directory with files in it",
            FileSystemLoopException.class,
            ": its links lead in a circle",
            NotDirectoryException.class,
            ": not a directory",
            FileAlreadyExistsException.class,
            ": a file of that name is in the way");

    private FileErrors() {}

    public static String describe(IOException e) {
        if (e instanceof FileSystemException file && file.getReason() != null) {
            return Objects.requireNonNull(e.getMessage());
        }
        return e.getMessage() == null ? e.toString() : e.getMessage() + CAUSES.getOrDefault(e.getClass(), "");
    }

    /** Whether it is the path or its permissions that are wrong, and not the disk. */
    public static boolean isAboutPath(IOException e) {
        return CAUSES.containsKey(e.getClass());
    }
}
