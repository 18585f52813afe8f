package dev.pawl.session.file;

import dev.pawl.spi.SessionException;
import dev.pawl.spi.location.FilePattern;
import dev.pawl.spi.location.FileStamp;
import dev.pawl.spi.location.FileTree;
import dev.pawl.storage.DurableFiles;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.AtomicMoveNotSupportedException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.List;
import java.util.Objects;
import java.util.Optional;

/** The node's own file system. A file is staged under a hidden name beside its own, and published by a rename. */
public record LocalDisk(Path workDirectory) implements FileTree {
    @Override
    public String resolve(String written) {
        return workDirectory.resolve(written).normalize().toString();
    }

    @Override
    public List<String> list(String pattern, int most) throws IOException {
        try {
            return FilePattern.matching(Path.of(pattern), most).stream()
                    .map(Path::toString)
                    .toList();
        } catch (IllegalArgumentException e) {
            throw new SessionException(String.valueOf(e.getMessage()));
        }
    }

    @Override
    public Optional<FileStamp> stamp(String path) throws IOException {
        try {
            BasicFileAttributes file = Files.readAttributes(Path.of(path), BasicFileAttributes.class);
            return file.isRegularFile() ? Optional.of(FileStamp.of(file)) : Optional.empty();
        } catch (NoSuchFileException absent) {
            return Optional.empty();
        }
    }

    @Override
    public InputStream read(String path) throws IOException {
        return Files.newInputStream(Path.of(path));
    }

    @Override
    public String stagingName(String path, String unique) throws IOException {
        return DurableFiles.createDirectories(directoryOf(real(path)))
                .resolve(".pawl-" + unique)
                .toString();
    }

    @Override
    public void stage(String staged, String path, Content content) throws IOException {
        Path file = Path.of(staged);
        if (!Files.isRegularFile(file, LinkOption.NOFOLLOW_LINKS)) {
            Files.createFile(file);
        }
        if (Files.exists(Path.of(path))) {
            Files.setPosixFilePermissions(file, Files.getPosixFilePermissions(Path.of(path)));
        }
        content.writeTo(file);
        DurableFiles.sync(file);
        DurableFiles.sync(directoryOf(file));
    }

    @Override
    public void publish(String staged, String path) throws IOException {
        DurableFiles.rename(Path.of(staged), real(path));
    }

    @Override
    public void remove(String path) throws IOException {
        Files.deleteIfExists(Path.of(path));
    }

    @Override
    public String archive(String path, String into, String unique) throws IOException {
        Path file = Path.of(path);
        Path directory = DurableFiles.createDirectories(Path.of(into));
        String name = String.valueOf(file.getFileName());
        Path archived = directory.resolve(name);
        for (int number = 1; Files.exists(archived); number++) {
            archived = directory.resolve(name + "." + number);
        }
        try {
            DurableFiles.rename(file, archived);
        } catch (AtomicMoveNotSupportedException otherFileSystem) {
            Path copy = directory.resolve(".pawl-" + unique);
            Files.copy(file, copy, StandardCopyOption.COPY_ATTRIBUTES, StandardCopyOption.REPLACE_EXISTING);
            DurableFiles.sync(copy);
            DurableFiles.rename(copy, archived);
            Files.delete(file);
        }
        DurableFiles.sync(directoryOf(file));
        return archived.toString();
    }

    @Override
    public Optional<Path> local(String path) {
        return Optional.of(Path.of(path));
    }

    /** Where the target is a link, it is the file behind it that is replaced. */
    private static Path real(String path) throws IOException {
        Path file = Path.of(path);
        if (Files.exists(file) && !Files.isRegularFile(file)) {
            throw new SessionException(file + " is not an ordinary file");
        }
        return Files.exists(file) ? file.toRealPath() : file;
    }

    private static Path directoryOf(Path file) {
        return Objects.requireNonNull(file.getParent());
    }
}
