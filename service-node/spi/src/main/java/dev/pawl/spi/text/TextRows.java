package dev.pawl.spi.text;

import dev.pawl.spi.Host;
import dev.pawl.spi.format.SourceSpec;
import dev.pawl.spi.rows.BadValue;
import dev.pawl.spi.rows.Batch;
import dev.pawl.spi.rows.Column;
import dev.pawl.spi.rows.Field;
import dev.pawl.spi.rows.RejectSink;
import dev.pawl.spi.rows.RowStream;
import dev.pawl.spi.rows.ValueReader;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Gives the records of one text file their types, and rejects those that do not have them. */
public final class TextRows implements RowStream {
    public final BlankLines blanks;

    private final Records records;
    private final String file;
    private final List<Field> fields;
    private final Host host;
    private final RejectSink rejects;
    private final boolean takesShort;
    private final boolean takesLong;
    /** Fields past the last column may be empty, where the layout or the file has shown what the delimiter is. */
    private final boolean takesPadding;

    private final byte[] nullText;
    private final byte[][] header;
    private final ValueReader values;
    private Batch.Builder builder;
    private boolean isBlock;

    public TextRows(Records records, TextTable table, SourceSpec source, RejectSink rejects) {
        TextLayout layout = table.layout();
        this.records = records;
        this.file = table.file();
        this.fields = table.fields();
        this.host = source.host();
        this.rejects = rejects;
        this.blanks = new BlankLines(table);
        this.takesLong = layout.ragged() == TextLayout.Ragged.SHORT_AND_LONG || records.isKeyed();
        this.takesShort = layout.ragged() == TextLayout.Ragged.SHORT || takesLong;
        this.takesPadding = fields.size() > 1 || table.header().size() > 1 || table.splitsSurely();
        this.nullText = layout.nullText().getBytes(StandardCharsets.UTF_8);
        this.header = table.header().stream()
                .map(name -> name.getBytes(StandardCharsets.UTF_8))
                .toArray(byte[][]::new);
        this.values = new ValueReader(source.style());
        this.builder = new Batch.Builder(fields);
    }

    @Override
    public List<Field> fields() {
        return fields;
    }

    /** Says that the records are one block of their file, and makes room at once for its rows. */
    public void expectBlock(int rows) {
        isBlock = true;
        builder = new Batch.Builder(fields, Math.min(rows, Batch.ROWS));
    }

    @Override
    public @Nullable Batch next() throws IOException {
        while (!builder.isFull() && records.next()) {
            if (blanks.passesOver(records)) {
                continue;
            }
            String fault = records.fault != null ? records.fault : takeRow();
            if (fault != null) {
                String hint = records.ended ? "" : ". The file ends here with no line end, so it may be cut short";
                rejects.reject(file + ":" + records.line, fault + hint, records.text());
            }
        }
        if (!builder.isFull() && !isBlock) {
            blanks.requireClearEnd();
        }
        return builder.size() == 0 ? null : builder.build(file + ":");
    }

    @Override
    public void close() throws IOException {
        if (blanks.passedOver() > 0) {
            host.log("Passed over " + blanks.passedOver() + " empty lines in " + file);
        }
        records.close();
    }

    /** Adds the record, or says why not. */
    private @Nullable String takeRow() {
        int width = fields.size();
        int count = records.count;
        boolean isLong = count > width && !(takesPadding && records.isBlankFrom(width));
        if (isLong ? !takesLong : count < width && !takesShort) {
            return "the row has %d fields and not %d; look for a missing quote, or set delimiter or ragged: true"
                    .formatted(count, width);
        }
        if (repeatsHeader()) {
            return "the header comes again, as where files were joined; read them apart, with a pattern or a file-list";
        }
        int position = 0;
        int bytes = 0;
        try {
            for (; position < width; position++) {
                Column column = builder.column(position);
                if (position >= count || isNull(position)) {
                    column.addNull();
                } else {
                    values.read(records.bytes, records.starts[position], records.ends[position], column);
                    bytes += records.ends[position] - records.starts[position];
                }
            }
        } catch (BadValue e) {
            builder.dropRow();
            return e.about(fields.get(position).name(), records.field(position));
        }
        builder.endRow(records.line, bytes);
        return null;
    }

    /** A single column may well hold its own name. The first field may have a byte-order mark before it. */
    private boolean repeatsHeader() {
        int last = header.length - 1;
        return last > 0
                && records.count == header.length
                && holds(last, header[last])
                && IntStream.range(1, last).allMatch(position -> holds(position, header[position]))
                && (holds(0, header[0]) || records.field(0).startsWith("\uFEFF"));
    }

    private boolean isNull(int position) {
        if (records.starts[position] == records.ends[position]) {
            return !records.quoted[position];
        }
        return holds(position, nullText) && !isQuotedText(position);
    }

    /** Quotes make null-text a value, where the column can hold that and the format could have left them out. */
    private boolean isQuotedText(int position) {
        return records.quoted[position]
                && !records.isKeyed()
                && fields.get(position).type().isBytes();
    }

    private boolean holds(int position, byte[] text) {
        int start = records.starts[position];
        int end = records.ends[position];
        return end - start == text.length && Arrays.equals(records.bytes, start, end, text, 0, text.length);
    }
}
