package dev.pawl.session.source;

import dev.pawl.definition.FileName;
import dev.pawl.definition.Layout;
import dev.pawl.session.rows.SessionException;
import java.io.BufferedInputStream;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.nio.charset.CharacterCodingException;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import org.apache.commons.compress.compressors.gzip.GzipCompressorInputStream;
import org.apache.commons.io.ByteOrderMark;
import org.apache.commons.io.input.BOMInputStream;
import org.apache.commons.io.input.ProxyInputStream;
import org.apache.commons.io.input.ReaderInputStream;

/**
 * A file's text. A byte-order mark decides the encoding, and is left out.
 *
 * @param text in UTF-8; reading it fails, with the file's name, where the file is damaged or in another encoding
 * @param charset that the file is in
 */
public record TextInput(BufferedInputStream text, Charset charset) implements Closeable {
    static final String NOT_UTF_8 = "it is not UTF-8 text; set encoding, such as windows-1252";

    private static final int BUFFER_BYTES = 64 << 10;

    /** @param name for messages */
    public static TextInput open(Path file, String name, Layout layout) throws IOException {
        InputStream raw = Files.newInputStream(file);
        try {
            BufferedInputStream bytes = new BufferedInputStream(
                    FileName.of(file).isGzip() && Files.size(file) > 0 ? unpacked(raw, name) : raw);
            Signatures.requireText(peek(bytes, Signatures.BYTES), name);
            BOMInputStream unmarked = BOMInputStream.builder()
                    .setInputStream(bytes)
                    .setByteOrderMarks(
                            ByteOrderMark.UTF_8,
                            ByteOrderMark.UTF_16LE,
                            ByteOrderMark.UTF_16BE,
                            ByteOrderMark.UTF_32LE,
                            ByteOrderMark.UTF_32BE)
                    .get();
            String encoding = unmarked.hasBOM() ? unmarked.getBOMCharsetName() : layout.encoding();
            Charset charset = encoding == null ? StandardCharsets.UTF_8 : Charset.forName(encoding);
            return new TextInput(
                    new BufferedInputStream(
                            charset.equals(StandardCharsets.UTF_8) ? unmarked : decoded(unmarked, charset, name)),
                    charset);
        } catch (IOException | RuntimeException e) {
            raw.close();
            throw e;
        }
    }

    /** The start of the text, which is still to be read afterwards. */
    byte[] peek(int most) throws IOException {
        return peek(text, most);
    }

    @Override
    public void close() throws IOException {
        text.close();
    }

    private static byte[] peek(BufferedInputStream in, int most) throws IOException {
        in.mark(most);
        byte[] start = in.readNBytes(most);
        in.reset();
        return start;
    }

    /** Java's own gzip takes a file that is cut in the header of a later member for a whole one. */
    private static InputStream unpacked(InputStream raw, String name) {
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

    private static InputStream decoded(InputStream in, Charset charset, String name) throws IOException {
        return new ProxyInputStream(ReaderInputStream.builder()
                .setReader(new InputStreamReader(in, charset.newDecoder()))
                .setCharset(StandardCharsets.UTF_8)
                .get()) {
            @Override
            protected void handleIOException(IOException e) throws IOException {
                if (e instanceof CharacterCodingException) {
                    throw new SessionException(
                            name + " is not " + charset + " text, or is cut short; set its encoding");
                }
                throw e;
            }
        };
    }
}
