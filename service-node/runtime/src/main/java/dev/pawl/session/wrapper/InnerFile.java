package dev.pawl.session.wrapper;

import com.google.common.io.ByteStreams;
import dev.pawl.access.OutOfReach;
import dev.pawl.spi.Host;
import dev.pawl.spi.Outage;
import dev.pawl.spi.SessionException;
import dev.pawl.spi.format.FileName;
import dev.pawl.spi.format.InputFile;
import dev.pawl.spi.format.UnpackLimit;
import dev.pawl.spi.format.Wrapper;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/** What lies inside a wrapper. Its checksum or signature has been checked when a stream of it has come to its end. */
final class InnerFile implements InputFile {
    @FunctionalInterface
    interface Opener {
        InputStream open() throws IOException;
    }

    private final Host host;
    private final InputFile outer;
    private final Wrapper wrapper;
    private final String name;
    private final FileName fileName;
    private final Opener opener;
    private @Nullable Path copy;
    private volatile boolean whole;

    InnerFile(Host host, InputFile outer, Wrapper wrapper, String name, FileName fileName, Opener opener) {
        this.host = host;
        this.outer = outer;
        this.wrapper = wrapper;
        this.name = name;
        this.fileName = fileName;
        this.opener = opener;
    }

    @Override
    public String name() {
        return name;
    }

    @Override
    public FileName fileName() {
        return fileName;
    }

    @Override
    public long size() throws IOException {
        return outer.size();
    }

    @Override
    public InputStream open() throws IOException {
        long stored = size();
        // An empty file is for allow-empty to judge, unless that would let it pass for a signed one.
        if (stored == 0 && wrapper != Wrapper.PGP) {
            return outer.open();
        }
        return copy != null ? Files.newInputStream(copy) : new Guarded(stored, guarded(opener::open));
    }

    @Override
    public Path local() throws IOException {
        if (copy == null) {
            Path file = host.scratchFile();
            try (InputStream in = open()) {
                Files.copy(in, file);
            }
            copy = file;
        }
        return copy;
    }

    /** Reads it to its end or up to a number of bytes, unless it has been read whole. */
    void check(long maxBytes) throws IOException {
        if (!whole) {
            try (InputStream in = open()) {
                ByteStreams.exhaust(ByteStreams.limit(in, maxBytes));
            }
        }
    }

    void release() throws IOException {
        if (copy != null) {
            Files.deleteIfExists(copy);
            copy = null;
        }
    }

    /** Libraries meet damaged bytes with all kinds of exceptions. */
    private <T> T guarded(Outage.Work<T> work) throws IOException {
        try {
            return work.run();
        } catch (SessionException | Outage | OutOfReach | FileSystemException e) {
            throw e;
        } catch (IOException | RuntimeException e) {
            throw new SessionException("%s is not a whole %s file: %s"
                    .formatted(
                            name,
                            wrapper.title(),
                            e.getMessage() == null || e instanceof RuntimeException
                                    ? "it is damaged, or ends early"
                                    : e.getMessage()));
        }
    }

    private final class Guarded extends InputStream {
        private final long stored;
        private final InputStream in;
        private long count;

        Guarded(long stored, InputStream in) {
            this.stored = stored;
            this.in = in;
        }

        @Override
        public int read() throws IOException {
            byte[] one = new byte[1];
            return readNBytes(one, 0, 1) < 1 ? -1 : one[0] & 0xFF;
        }

        @Override
        public int read(byte[] into, int offset, int length) throws IOException {
            host.checkStop();
            int read = guarded(() -> in.read(into, offset, length));
            whole |= read < 0;
            count += Math.max(read, 0);
            UnpackLimit.check(name, stored, count);
            return read;
        }

        @Override
        public void close() throws IOException {
            in.close();
        }
    }
}
