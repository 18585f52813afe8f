package dev.pawl.session.source;

import dev.pawl.definition.Layout;
import java.io.BufferedInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Locale;
import java.util.zip.GZIPInputStream;
import org.apache.commons.io.ByteOrderMark;
import org.apache.commons.io.input.BOMInputStream;
import org.apache.commons.io.input.ReaderInputStream;

/** What a file's name says about it, and its text as UTF-8. */
public final class TextInput {
    static final String NOT_UTF_8 = "it is not UTF-8 text; set encoding, such as windows-1252";

    private static final int BUFFER_BYTES = 64 << 10;

    private TextInput() {}

    public static boolean isGzip(Path file) {
        return file.toString().toLowerCase(Locale.ROOT).endsWith(".gz");
    }

    /** In lower case, with no dot, and looking past {@code .gz}. */
    public static String extension(Path file) {
        String name =
                String.valueOf(file.getFileName()).toLowerCase(Locale.ROOT).replaceFirst("\\.gz$", "");
        return name.substring(name.lastIndexOf('.') + 1);
    }

    /** Whether a JSON file has one object on each line. */
    public static boolean isJsonLines(Path file) {
        return extension(file).equals("jsonl") || extension(file).equals("ndjson");
    }

    public static Layout.Format format(Layout layout, Path file) {
        if (layout.format() != null) {
            return layout.format();
        }
        if (extension(file).equals("json") || isJsonLines(file)) {
            return Layout.Format.JSON;
        }
        return extension(file).equals("parquet") ? Layout.Format.PARQUET : Layout.Format.CSV;
    }

    /**
     * A byte-order mark decides the encoding, and is left out. Reading throws {@link
     * java.nio.charset.CharacterCodingException} for bytes that an encoding other than UTF-8 does not have.
     */
    public static BufferedInputStream open(Path file, Layout layout) throws IOException {
        InputStream raw = Files.newInputStream(file);
        try {
            BOMInputStream unmarked = BOMInputStream.builder()
                    .setInputStream(isGzip(file) ? new GZIPInputStream(raw, BUFFER_BYTES) : raw)
                    .setByteOrderMarks(ByteOrderMark.UTF_8, ByteOrderMark.UTF_16LE, ByteOrderMark.UTF_16BE)
                    .get();
            String encoding = unmarked.hasBOM() ? unmarked.getBOMCharsetName() : layout.encoding();
            Charset charset = encoding == null ? StandardCharsets.UTF_8 : Charset.forName(encoding);
            return new BufferedInputStream(
                    charset.equals(StandardCharsets.UTF_8)
                            ? unmarked
                            : ReaderInputStream.builder()
                                    .setReader(new InputStreamReader(unmarked, charset.newDecoder()))
                                    .setCharset(StandardCharsets.UTF_8)
                                    .get());
        } catch (IOException e) {
            raw.close();
            throw e;
        }
    }
}
