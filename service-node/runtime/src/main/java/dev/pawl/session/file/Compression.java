package dev.pawl.session.file;

import dev.pawl.spi.SessionException;
import dev.pawl.spi.format.FileName;
import java.io.BufferedInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.zip.GZIPOutputStream;
import org.apache.commons.compress.compressors.gzip.GzipCompressorInputStream;
import org.apache.commons.io.input.ProxyInputStream;

/** Packs and unpacks a file's bytes, as its name asks. */
final class Compression {
    private static final int BUFFER_BYTES = 64 << 10;

    private Compression() {}

    static OutputStream packed(OutputStream raw, FileName name) throws IOException {
        return name.isGzip() ? new GZIPOutputStream(raw, BUFFER_BYTES) : raw;
    }

    /** Java's own gzip takes a file that is cut in the header of a later member for a whole one. */
    static InputStream unpacked(InputStream raw, String name) {
        try {
            return new ProxyInputStream(GzipCompressorInputStream.builder()
                    .setInputStream(new BufferedInputStream(raw, BUFFER_BYTES))
                    .setDecompressConcatenated(true)
                    .get()) {
                @Override
                protected void handleIOException(IOException e) {
                    throw notWhole(name, e);
                }
            };
        } catch (IOException e) {
            throw notWhole(name, e);
        }
    }

    private static SessionException notWhole(String name, IOException e) {
        return new SessionException(
                name + " is not a whole gzip file: " + (e.getMessage() == null ? "it ends early" : e.getMessage()));
    }
}
