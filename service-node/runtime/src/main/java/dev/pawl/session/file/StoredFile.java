package dev.pawl.session.file;

import dev.pawl.spi.format.InputFile;
import dev.pawl.spi.location.FileStamp;
import dev.pawl.wire.FileVersion;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A file of a source or a target, which may not exist. */
public final class StoredFile implements InputFile {
    private final FilePlace place;
    private final String path;
    private @Nullable Path copy;

    StoredFile(FilePlace place, String path) {
        this.place = place;
        this.path = path;
    }

    public FilePlace place() {
        return place;
    }

    public String path() {
        return path;
    }

    @Override
    public String name() {
        return place.show(path);
    }

    @Override
    public long size() throws IOException {
        return version().getSize();
    }

    @Override
    public InputStream open() throws IOException {
        boolean packed = fileName().isGzip() && size() > 0;
        InputStream raw = place.tree().read(path);
        try {
            return packed ? Compression.unpacked(raw, name()) : raw;
        } catch (RuntimeException e) {
            raw.close();
            throw e;
        }
    }

    @Override
    public Path local() throws IOException {
        Optional<Path> local = place.tree().local(path);
        if (local.isPresent()) {
            return local.get();
        }
        if (copy == null) {
            Path fetched = place.context().scratchFile();
            try (InputStream in = place.tree().read(path)) {
                Files.copy(in, fetched);
            }
            copy = fetched;
        }
        return copy;
    }

    public FileVersion version() throws IOException {
        return version(stamp().orElseThrow(() -> new NoSuchFileException(path)));
    }

    /** Whether the file is still there, as it was. */
    public boolean isAt(FileVersion version) throws IOException {
        return stamp().equals(Optional.of(stamp(version)));
    }

    public boolean exists() throws IOException {
        return stamp().isPresent();
    }

    Optional<FileStamp> stamp() throws IOException {
        return place.tree().stamp(path);
    }

    FileVersion version(FileStamp stamp) {
        return FileVersion.newBuilder()
                .setPath(path)
                .setSize(stamp.size())
                .setModifiedMicros(stamp.modifiedMicros())
                .setTag(stamp.tag())
                .build();
    }

    static FileStamp stamp(FileVersion version) {
        return new FileStamp(version.getSize(), version.getModifiedMicros(), version.getTag());
    }

    /** Deletes the local copy, if one was made. */
    void release() throws IOException {
        if (copy != null) {
            Files.deleteIfExists(copy);
            copy = null;
        }
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof StoredFile file
                && path.equals(file.path)
                && place.connection().equals(file.place.connection());
    }

    @Override
    public int hashCode() {
        return path.hashCode();
    }
}
