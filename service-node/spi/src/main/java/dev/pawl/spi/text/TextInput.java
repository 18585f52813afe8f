package dev.pawl.spi.text;

import dev.pawl.spi.SessionException;
import dev.pawl.spi.format.InputFile;
import dev.pawl.spi.format.Layout;
import dev.pawl.spi.rows.RowStream;
import java.io.BufferedInputStream;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.nio.charset.CharacterCodingException;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.util.Optional;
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
    public static final String NOT_UTF_8 = "it is not UTF-8 text; set encoding, such as windows-1252";

    /** Reads a file's rows. */
    @FunctionalInterface
    public interface Parser {
        Optional<RowStream> rows(TextInput text) throws IOException;
    }

    /** Opens a file for a parser. Closing the rows that it gives must close the text. */
    public static Optional<RowStream> parse(InputFile file, Layout layout, Parser parser) throws IOException {
        TextInput in = open(file, layout);
        Optional<RowStream> rows = Optional.empty();
        try {
            rows = parser.rows(in);
            return rows;
        } finally {
            if (rows.isEmpty()) {
                in.close();
            }
        }
    }

    /** Fails for UTF-16 that has no mark, and so was taken for UTF-8. */
    public void requireNarrow(String name) throws IOException {
        byte[] start = peek(2);
        if (start.length > 1 && (start[0] == 0 || start[1] == 0)) {
            throw new SessionException(name + " is not UTF-8 text; set encoding, such as UTF-16LE");
        }
    }

    public static TextInput open(InputFile file, Layout layout) throws IOException {
        String name = file.name();
        InputStream raw = file.open();
        try {
            BufferedInputStream bytes = new BufferedInputStream(raw);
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
            Charset charset = unmarked.hasBOM()
                    ? Charset.forName(unmarked.getBOMCharsetName())
                    : new TextLayout(layout).charset();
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
    public byte[] peek(int most) throws IOException {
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
