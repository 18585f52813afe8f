package dev.pawl.connectors.csv;

import dev.pawl.spi.SessionException;
import dev.pawl.spi.format.Layout;
import dev.pawl.spi.format.TargetSpec;
import dev.pawl.spi.rows.Batch;
import dev.pawl.spi.rows.ByteSink;
import dev.pawl.spi.rows.Column;
import dev.pawl.spi.rows.ValueWriter;
import dev.pawl.spi.text.LineWriter;
import dev.pawl.spi.text.TextLayout;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;

/** NULL is an empty field, and empty text is quoted. */
final class CsvWriter extends LineWriter {
    private static final byte[] MARK = bytes("\uFEFF");
    private static final byte CONTROL_Z = 0x1A;

    private final ValueWriter values;
    private final byte[] delimiter;
    private final byte[] quote;
    private final byte[] nullText;
    private final boolean verbatim;

    CsvWriter(TargetSpec target) {
        super(target);
        Layout given = target.layout();
        values = new ValueWriter(target.style());
        delimiter = bytes(given.get(Csv.DELIMITER).orElse(Csv.usualDelimiter(target.fileName())));
        quote = bytes(Csv.quote(given));
        nullText = bytes(layout.nullText());
        // Such a layout, which is what the importer writes, leaves all quoting to the SQL.
        verbatim = given.format() != null && given.get(TextLayout.ENCODING).isPresent() && layout.header() != null;
    }

    @Override
    public boolean mayRefuse() {
        return quote.length == 0 && !verbatim;
    }

    /** A single column with no quotes is whole lines, which may hold anything. */
    @Override
    public String fault(Batch batch, int row) {
        String between = new String(delimiter, StandardCharsets.UTF_8);
        for (int position = 0;
                batch.columns().size() > 1 && position < batch.columns().size();
                position++) {
            Column column = batch.column(position);
            String text = column.isNull(row) ? "" : values.text(column, row);
            if (text.contains(between) || text.contains("\n") || text.contains("\r")) {
                return "%s \"%s\" holds the delimiter or a line end; remove quote: none, or replace it in the SQL"
                        .formatted(batch.fields().get(position).name(), text);
            }
        }
        return "";
    }

    @Override
    protected void write(Batch batch, int row, ByteSink out) {
        int start = out.size();
        // Without quotes, a row of nothing but blanks looks like the empty lines that editors leave.
        if (!writeValues(batch, row, false, out) && quote.length > 0) {
            out.truncate(start);
            writeValues(batch, row, true, out);
        }
    }

    /** Tells whether any value is more than blanks. */
    private boolean writeValues(Batch batch, int row, boolean quotesAll, ByteSink out) {
        boolean filled = false;
        for (int position = 0; position < batch.columns().size(); position++) {
            Column column = batch.column(position);
            if (position > 0) {
                out.put(delimiter);
            }
            int start = out.size();
            if (column.isNull(row)) {
                out.put(nullText);
            } else {
                values.write(column, row, out);
                filled = filled || !isBlank(out.array(), start, out.size());
                if (quotesAll || (quote.length > 0 && needsQuotes(out.array(), start, out.size()))) {
                    enquote(start, out);
                }
            }
        }
        return filled;
    }

    @Override
    protected void writeFields(Batch batch, int row, ByteSink out) {
        String fault = mayRefuse() ? fault(batch, row) : "";
        if (!fault.isEmpty()) {
            throw new SessionException(target.place() + ": " + fault);
        }
        write(batch, row, out);
    }

    private boolean needsQuotes(byte[] text, int start, int end) {
        for (int at = start; at < end; at++) {
            if (text[at] == delimiter[0] || text[at] == quote[0] || text[at] == '\n' || text[at] == '\r') {
                return true;
            }
        }
        // A reader could take control-Z for the end of the file, and a byte-order mark for its start.
        return start == end
                || text[start] == CONTROL_Z
                || Arrays.equals(text, start, Math.min(end, start + MARK.length), MARK, 0, MARK.length)
                || Arrays.equals(text, start, end, nullText, 0, nullText.length);
    }

    private static boolean isBlank(byte[] text, int start, int end) {
        for (int at = start; at < end; at++) {
            if (text[at] != ' ' && text[at] != '\t' && text[at] != CONTROL_Z) {
                return false;
            }
        }
        return true;
    }

    private void enquote(int start, ByteSink out) {
        byte[] text = Arrays.copyOfRange(out.array(), start, out.size());
        out.truncate(start);
        out.put(quote[0]);
        for (byte character : text) {
            out.put(character);
            if (character == quote[0]) {
                out.put(character);
            }
        }
        out.put(quote[0]);
    }

    @Override
    protected boolean hasHeader() {
        return !Boolean.FALSE.equals(layout.header());
    }
}
