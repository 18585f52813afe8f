package dev.pawl.session.wrapper;

import com.github.luben.zstd.ZstdOutputStreamNoFinalizer;
import com.google.common.io.Closer;
import dev.pawl.spi.Host;
import dev.pawl.spi.format.FileName;
import dev.pawl.spi.format.OutputFile;
import dev.pawl.spi.format.Wrapper;
import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Locale;
import java.util.zip.GZIPOutputStream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;
import org.apache.commons.compress.compressors.bzip2.BZip2CompressorOutputStream;
import org.apache.commons.io.output.ProxyOutputStream;
import org.jspecify.annotations.Nullable;

/** A file of this host that a format writes through the wrappers which its target's name asks for. */
public final class WrappedOutput implements OutputFile {
    private static final int BUFFER_BYTES = 64 << 10;

    private final Host host;
    private final Path file;
    private final FileName name;
    private final String extension;
    private final PgpKeys keys;
    private @Nullable Path plain;
    private final Closer opened = Closer.create();

    /** @param extension of the format, for a zip's entry whose name would have none */
    public WrappedOutput(Host host, Path file, FileName name, String extension, PgpKeys keys) {
        this.host = host;
        this.file = file;
        this.name = name;
        this.extension = extension;
        this.keys = keys;
    }

    @Override
    public OutputStream open() throws IOException {
        OutputStream out = Files.newOutputStream(file);
        try {
            for (FileName at = name; !at.wrappers().isEmpty(); at = at.inner()) {
                out = wrap(
                        new BufferedOutputStream(out, BUFFER_BYTES),
                        at.wrappers().get(0),
                        at.inner());
            }
        } catch (IOException | RuntimeException e) {
            out.close();
            throw e;
        }
        // Closing ends a wrapper's data. That happens once, whether or not the format does it.
        return opened.register(new ProxyOutputStream(out) {
            private boolean closed;

            @Override
            public void close() throws IOException {
                if (!closed) {
                    closed = true;
                    super.close();
                }
            }
        });
    }

    @Override
    public Path local() throws IOException {
        if (name.wrappers().isEmpty()) {
            return file;
        }
        plain = host.scratchFile();
        return plain;
    }

    /** Call it when the format has written all. */
    public void finish() throws IOException {
        if (plain != null) {
            try (OutputStream out = open()) {
                Files.copy(plain, out);
            }
            Files.delete(plain);
        }
        opened.close();
    }

    private OutputStream wrap(OutputStream out, Wrapper wrapper, FileName inside) throws IOException {
        return switch (wrapper) {
            case GZIP -> new GZIPOutputStream(out, BUFFER_BYTES);
            case BZIP2 -> new BZip2CompressorOutputStream(out);
            case ZSTD -> new ZstdOutputStreamNoFinalizer(out).setChecksum(true);
            case PGP ->
                PgpOutput.open(
                        out,
                        inside.toString(),
                        name.toString().toLowerCase(Locale.ROOT).endsWith(".asc"),
                        keys);
            case ZIP -> {
                ZipOutputStream zip = new ZipOutputStream(out);
                zip.putNextEntry(new ZipEntry(inside + (inside.toString().contains(".") ? "" : "." + extension)));
                yield zip;
            }
        };
    }
}
