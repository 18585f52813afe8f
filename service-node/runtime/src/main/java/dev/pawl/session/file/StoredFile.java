package dev.pawl.session.file;

import dev.pawl.spi.Endpoint;
import dev.pawl.spi.Outage;
import dev.pawl.spi.SessionException;
import dev.pawl.spi.format.FileName;
import dev.pawl.spi.format.InputFile;
import dev.pawl.spi.location.FileStamp;
import dev.pawl.wire.FileVersion;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.Optional;
import org.apache.commons.io.IOUtils;
import org.apache.commons.io.input.ProxyInputStream;
import org.jspecify.annotations.Nullable;

/** A file of a source or a target, which may not exist. */
public final class StoredFile implements InputFile {
    private final FilePlace place;
    private final String path;
    private @Nullable Path copy;
    private @Nullable FileVersion version;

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
    public FileName fileName() {
        return new FileName(path);
    }

    @Override
    public long size() throws IOException {
        return version().getSize();
    }

    @Override
    public InputStream open() throws IOException {
        version();
        return copy != null ? Files.newInputStream(copy) : download();
    }

    @Override
    public Path local() throws IOException {
        version();
        Optional<Path> local = place.tree().local(path);
        if (local.isPresent()) {
            return local.get();
        }
        if (copy == null) {
            Path fetched = place.context().scratchFile();
            try (InputStream in = download()) {
                Files.copy(in, fetched);
            }
            copy = fetched;
        }
        return copy;
    }

    /** As it was when it was first looked at, which is before anything is read. */
    public FileVersion version() throws IOException {
        if (version == null) {
            version = version(stamp().orElseThrow(() -> new NoSuchFileException(name())));
        }
        return version;
    }

    /** Whether the file is still there, as it was. */
    public boolean isAt(FileVersion version) throws IOException {
        return stamp().equals(Optional.of(stamp(version)));
    }

    void requireUnchanged() throws IOException {
        if (!isAt(version())) {
            throw new SessionException(
                    name() + " changed while it was read; wait until it is complete, as a wait with stable-for does");
        }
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

    /** A connection that ends early is never taken for the end of the file. */
    private InputStream download() throws IOException {
        InputStream bytes = place.tree().read(path);
        long size = size();
        return place.connection().isEmpty()
                ? bytes
                : new ProxyInputStream(bytes) {
                    private long count;

                    @Override
                    protected void afterRead(int read) throws IOException {
                        count += Math.max(read, 0);
                        if (read < 0 && count < size) {
                            requireUnchanged();
                            // Each try reads the whole file, so there are only a few.
                            Endpoint endpoint = place.context().connection(place.connection());
                            throw new Outage(
                                    endpoint,
                                    "%s ended after %d of its %d bytes".formatted(name(), count, size),
                                    endpoint.retryPeriod().dividedBy(4));
                        }
                    }

                    @Override
                    public long skip(long wanted) throws IOException {
                        return IOUtils.skip(this, wanted);
                    }
                };
    }
}
