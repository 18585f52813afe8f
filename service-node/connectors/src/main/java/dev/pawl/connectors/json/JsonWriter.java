package dev.pawl.connectors.json;

import com.fasterxml.jackson.core.io.JsonStringEncoder;
import dev.pawl.spi.SessionException;
import dev.pawl.spi.format.TargetSpec;
import dev.pawl.spi.rows.Batch;
import dev.pawl.spi.rows.ByteSink;
import dev.pawl.spi.rows.Column;
import dev.pawl.spi.rows.DataType;
import dev.pawl.spi.rows.Field;
import dev.pawl.spi.rows.TextStyle;
import dev.pawl.spi.rows.ValueWriter;
import dev.pawl.spi.text.LineWriter;
import java.io.BufferedInputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.util.List;

/** An object for each row. Numbers keep all their digits; what JSON has no form for is a string. */
final class JsonWriter extends LineWriter {
    private final ValueWriter values;
    private final List<byte[]> keys;
    private final boolean isArray;

    JsonWriter(TargetSpec target, List<Field> fields) {
        super(target);
        TextStyle style = target.style();
        isArray = !JsonFiles.isByLine(target.fileName());
        values = new ValueWriter(new TextStyle('.', "", style.dates(), style.zone()));
        keys = fields.stream()
                .map(field -> JsonStringEncoder.getInstance().quoteAsUTF8(field.name()))
                .toList();
    }

    @Override
    protected void write(Batch batch, int row, ByteSink out) {
        for (int position = 0; position < keys.size(); position++) {
            out.put(position == 0 ? '{' : ',');
            putString(keys.get(position), out);
            out.put(':');
            Column column = batch.column(position);
            DataType.Kind kind = column.type().kind();
            boolean floating = kind == DataType.Kind.REAL || kind == DataType.Kind.DOUBLE;
            if (column.isNull(row)) {
                out.put("null");
            } else if (floating
                    ? Double.isFinite(column.floating(row))
                    : isNumber(column) || kind == DataType.Kind.BOOLEAN) {
                values.write(column, row, out);
            } else {
                putString(JsonStringEncoder.getInstance().quoteAsUTF8(values.text(column, row)), out);
            }
        }
        out.put('}');
    }

    private static void putString(byte[] escaped, ByteSink out) {
        out.put('"');
        out.put(escaped);
        out.put('"');
    }

    @Override
    protected boolean hasHeader() {
        return false;
    }

    @Override
    protected String opening() {
        return isArray ? "[" : "";
    }

    @Override
    protected String closing() {
        return isArray ? layout.lineEnd() + "]" + layout.lineEnd() : "";
    }

    @Override
    protected void writeLine(Batch batch, int row, boolean follows, ByteSink out) {
        if (isArray) {
            out.put(follows ? "," : "");
            out.put(lineEnd);
            write(batch, row, out);
        } else {
            super.writeLine(batch, row, follows, out);
        }
    }

    @Override
    protected boolean copyRows(BufferedInputStream in, OutputStream out) throws IOException {
        return isArray ? copyArray(in, out) : super.copyRows(in, out);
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
            throw new SessionException(target.name() + " is not a JSON array of objects, so rows cannot be appended");
        }
        return last != '[';
    }
}
