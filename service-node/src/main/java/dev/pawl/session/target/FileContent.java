package dev.pawl.session.target;

import dev.pawl.definition.FileName;
import dev.pawl.definition.Layout;
import dev.pawl.session.context.Context;
import dev.pawl.session.mapping.ParquetFiles;
import dev.pawl.session.rows.Batch;
import dev.pawl.session.rows.ByteSink;
import dev.pawl.session.rows.Column;
import dev.pawl.session.rows.DataType;
import dev.pawl.session.rows.Field;
import dev.pawl.session.rows.RowStream;
import dev.pawl.session.rows.SessionException;
import dev.pawl.session.source.TextInput;
import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.OutputStreamWriter;
import java.nio.charset.CharacterCodingException;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.zip.GZIPOutputStream;
import org.apache.commons.io.output.WriterOutputStream;
import org.jspecify.annotations.Nullable;

/** Writes what a file target is to hold: for an append what it holds now, and then the rows. */
final class FileContent {
    private static final int BUFFER_BYTES = 64 << 10;

    private final Context context;
    private final Layout layout;
    private final Path file;
    private final Layout.Format format;
    private final boolean isArray;

    /** @param file the target's own name, which says what it holds */
    FileContent(Context context, Layout layout, Path file) {
        this.context = context;
        this.layout = layout;
        this.file = file;
        this.format = FileName.of(file).format(layout);
        this.isArray = format == Layout.Format.JSON && !FileName.of(file).isJsonLines();
    }

    void write(@Nullable Path before, RowStream rows, Path staged) throws IOException {
        if (rows.fields().isEmpty()) {
            writeWithoutColumns(before, staged);
            return;
        }
        if (format == Layout.Format.PARQUET) {
            ParquetFiles.write(context, context.show(file), before, rows, staged);
            return;
        }
        TextEncoding encoding = TextEncoding.of(layout, context.style(layout), FileName.of(file), rows.fields());
        try (OutputStream out = open(staged)) {
            ByteSink text = new ByteSink();
            if (Objects.requireNonNullElse(layout.header(), format == Layout.Format.CSV)
                    && format != Layout.Format.JSON) {
                encoding.write(names(rows.fields()), 0, text);
                text.put('\n');
            }
            boolean follows = before != null && copy(before, text, out);
            if (isArray && before == null) {
                text.put('[');
            }
            for (Batch batch = rows.next(); batch != null; batch = rows.next()) {
                for (int row = 0; row < batch.size(); row++) {
                    writeLine(encoding, batch, row, follows, text);
                    follows = true;
                }
                out.write(text.array(), 0, text.size());
                text.truncate(0);
            }
            text.put(isArray ? "\n]\n" : "");
            out.write(text.array(), 0, text.size());
        } catch (CharacterCodingException e) {
            throw new SessionException("%s cannot hold some of its text in the encoding %s; use UTF-8"
                    .formatted(context.show(file), layout.encoding()));
        }
    }

    /** There was no input to show any. */
    private void writeWithoutColumns(@Nullable Path before, Path staged) throws IOException {
        try (OutputStream out = before == null ? open(staged) : Files.newOutputStream(staged)) {
            if (before != null) {
                Files.copy(before, out);
            } else if (isArray) {
                out.write("[\n]\n".getBytes(StandardCharsets.UTF_8));
            }
        }
    }

    private void writeLine(TextEncoding encoding, Batch batch, int row, boolean follows, ByteSink text) {
        if (isArray) {
            text.put(follows ? ",\n" : "\n");
        }
        encoding.write(batch, row, text);
        if (!isArray) {
            text.put('\n');
        }
    }

    private OutputStream open(Path staged) throws IOException {
        OutputStream raw = Files.newOutputStream(staged);
        OutputStream packed = FileName.of(file).isGzip() ? new GZIPOutputStream(raw, BUFFER_BYTES) : raw;
        Charset charset = layout.encoding() == null ? StandardCharsets.UTF_8 : Charset.forName(layout.encoding());
        return new BufferedOutputStream(
                charset.equals(StandardCharsets.UTF_8)
                        ? packed
                        : WriterOutputStream.builder()
                                .setWriter(new OutputStreamWriter(packed, charset.newEncoder()))
                                .setCharset(StandardCharsets.UTF_8)
                                .get());
    }

    /**
     * Copies the old content, up to where rows can be added, and says whether it has any. It takes the place of the
     * header, which it must start with.
     */
    private boolean copy(Path before, ByteSink header, OutputStream out) throws IOException {
        try (BufferedInputStream in =
                TextInput.open(before, context.show(file), layout).text()) {
            in.mark(2 * header.size() + 2);
            String start = new String(in.readNBytes(2 * header.size() + 2), StandardCharsets.UTF_8);
            in.reset();
            String old = start.lines().findFirst().orElse("").replace("\"", "").strip();
            String wanted = header.toString().replace("\"", "").strip();
            if (header.size() > 0 && !old.equalsIgnoreCase(wanted)) {
                throw new SessionException("%s starts with \"%s\", and the rows to append have the header \"%s\""
                        .formatted(context.show(file), old, wanted));
            }
            header.truncate(0);
            return isArray ? copyArray(in, out) : copyLines(in, out);
        }
    }

    private static boolean copyLines(BufferedInputStream in, OutputStream out) throws IOException {
        byte last = '\n';
        for (byte[] part = in.readNBytes(BUFFER_BYTES); part.length > 0; part = in.readNBytes(BUFFER_BYTES)) {
            out.write(part);
            last = part[part.length - 1];
        }
        if (last != '\n') {
            out.write('\n');
        }
        return true;
    }

    /** Copies all but the closing bracket, and the white space around it. */
    private boolean copyArray(BufferedInputStream in, OutputStream out) throws IOException {
        ByteSink held = new ByteSink();
        int last = -1;
        for (int next = in.read(); next >= 0; next = in.read()) {
            held.put(next);
            if (next != ']' && !Character.isWhitespace(next)) {
                out.write(held.array(), 0, held.size());
                held.truncate(0);
                last = next;
            }
        }
        if (!held.toString().strip().equals("]")) {
            throw new SessionException(
                    context.show(file) + " is not a JSON array of objects, so rows cannot be appended");
        }
        return last != '[';
    }

    private static Batch names(List<Field> fields) {
        List<Column> names = fields.stream()
                .map(field -> {
                    Column name = new Column(DataType.TEXT, 1);
                    name.addText(field.name());
                    return name;
                })
                .toList();
        return new Batch(fields, names, 1, Batch.Origin.counted("", 0, 1));
    }
}
