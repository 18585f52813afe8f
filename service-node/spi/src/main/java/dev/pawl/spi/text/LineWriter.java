package dev.pawl.spi.text;

import dev.pawl.spi.SessionException;
import dev.pawl.spi.format.FormatWriter;
import dev.pawl.spi.format.InputFile;
import dev.pawl.spi.format.OutputFile;
import dev.pawl.spi.format.TargetSpec;
import dev.pawl.spi.rows.Batch;
import dev.pawl.spi.rows.ByteSink;
import dev.pawl.spi.rows.Column;
import dev.pawl.spi.rows.DataType;
import dev.pawl.spi.rows.Field;
import dev.pawl.spi.rows.RowStream;
import dev.pawl.spi.rows.ValueWriter;
import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.OutputStreamWriter;
import java.nio.charset.CharacterCodingException;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.commons.io.output.WriterOutputStream;
import org.jspecify.annotations.Nullable;

/** Writes a text file with a line for each row: for an append what it holds now, and then the rows. */
public abstract class LineWriter implements FormatWriter {
    private static final int BUFFER_BYTES = 64 << 10;

    protected final TargetSpec target;
    protected final TextLayout layout;
    protected final byte[] lineEnd;

    protected LineWriter(TargetSpec target) {
        this.target = target;
        this.layout = new TextLayout(target.layout());
        this.lineEnd = bytes(layout.lineEnd());
    }

    /** Writes a row in UTF-8, without its line end. */
    protected abstract void write(Batch batch, int row, ByteSink out);

    /** Whether the file starts with a row of the columns' names. */
    protected abstract boolean hasHeader();

    /** Writes a row of first-lines or last-lines that has several columns. */
    protected void writeFields(Batch batch, int row, ByteSink out) {
        throw new SessionException(
                target.place() + ": first-lines and last-lines of this format give one column, which is the whole"
                        + " line; join the parts with ||, lpad and rpad");
    }

    /** What a new file has before its first row. */
    protected String opening() {
        return "";
    }

    protected String closing() {
        return "";
    }

    /** @param follows whether the file has a row before this one */
    protected void writeLine(Batch batch, int row, boolean follows, ByteSink out) {
        write(batch, row, out);
        out.put(lineEnd);
    }

    /** Copies the old content, up to where rows can be added, and says whether it has any. */
    protected boolean copyRows(BufferedInputStream in, OutputStream out) throws IOException {
        byte last = '\n';
        for (byte[] part = in.readNBytes(BUFFER_BYTES); part.length > 0; part = in.readNBytes(BUFFER_BYTES)) {
            out.write(part);
            last = part[part.length - 1];
        }
        if (last != '\n') {
            out.write(lineEnd);
        }
        return true;
    }

    @Override
    public void write(@Nullable InputFile before, RowStream rows, OutputFile file) throws IOException {
        try (OutputStream out = encoded(file)) {
            ByteSink text = new ByteSink();
            writeFrame(target.frame().first(), text);
            if (hasHeader()) {
                write(names(rows.fields()), 0, text);
                text.put(lineEnd);
            }
            boolean follows = before != null && copy(before, text, out);
            text.put(before == null ? opening() : "");
            for (Batch batch = rows.next(); batch != null; batch = rows.next()) {
                for (int row = 0; row < batch.size(); row++) {
                    writeLine(batch, row, follows, text);
                    follows = true;
                }
                out.write(text.array(), 0, text.size());
                text.truncate(0);
            }
            text.put(closing());
            writeFrame(target.frame().last(), text);
            out.write(text.array(), 0, text.size());
        } catch (CharacterCodingException e) {
            throw new SessionException("%s cannot hold some of its text in the encoding %s; use UTF-8"
                    .formatted(target.name(), layout.charset()));
        }
    }

    @Override
    public void writeNothing(OutputFile file) throws IOException {
        try (OutputStream out = encoded(file)) {
            out.write(bytes(opening() + closing()));
        }
    }

    protected static boolean isNumber(Column column) {
        return switch (column.type().kind()) {
            case INTEGER, DECIMAL, REAL, DOUBLE -> true;
            case BOOLEAN, DATE, TIME, TIMESTAMP, TIMESTAMPTZ, TEXT, BINARY -> false;
        };
    }

    protected static byte[] bytes(String text) {
        return text.getBytes(StandardCharsets.UTF_8);
    }

    /** One column is the whole line. */
    private void writeFrame(List<Batch> lines, ByteSink out) {
        for (Batch batch : lines) {
            for (int row = 0; row < batch.size(); row++) {
                int start = out.size();
                if (batch.columns().size() > 1) {
                    writeFields(batch, row, out);
                } else if (!batch.column(0).isNull(row)) {
                    new ValueWriter(target.style()).write(batch.column(0), row, out);
                }
                if (batch.columns().size() == 1
                        && IntStream.range(start, out.size())
                                .anyMatch(at -> out.array()[at] == '\n' || out.array()[at] == '\r')) {
                    throw new SessionException(target.place()
                            + ": one of its first-lines or last-lines holds a line end; give each line a row");
                }
                out.put(lineEnd);
            }
        }
    }

    private OutputStream encoded(OutputFile file) throws IOException {
        OutputStream raw = file.open();
        Charset charset = layout.charset();
        return new BufferedOutputStream(
                charset.equals(StandardCharsets.UTF_8)
                        ? raw
                        : WriterOutputStream.builder()
                                .setWriter(new OutputStreamWriter(raw, charset.newEncoder()))
                                .setCharset(StandardCharsets.UTF_8)
                                .get());
    }

    /** The old content takes the place of the header, which it must start with. */
    private boolean copy(InputFile before, ByteSink header, OutputStream out) throws IOException {
        try (BufferedInputStream in = TextInput.open(before, target.layout()).text()) {
            in.mark(2 * header.size() + 2);
            String start = new String(in.readNBytes(2 * header.size() + 2), StandardCharsets.UTF_8);
            in.reset();
            String old = start.lines().findFirst().orElse("").replace("\"", "").strip();
            String wanted = header.toString().replace("\"", "").strip();
            if (header.size() > 0 && !old.equalsIgnoreCase(wanted)) {
                throw new SessionException("%s starts with \"%s\", and the rows to append have the header \"%s\""
                        .formatted(target.name(), old, wanted));
            }
            header.truncate(0);
            return copyRows(in, out);
        }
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
