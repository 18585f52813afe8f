package dev.pawl.spi.database;

import dev.pawl.spi.rows.Batch;
import dev.pawl.spi.rows.ByteSink;
import dev.pawl.spi.rows.Column;
import dev.pawl.spi.rows.DataType;

/** Rows as lines with tabs and backslash escapes, which both COPY and LOAD DATA read. */
public final class TabbedText {
    private TabbedText() {}

    /** Spells a value that is neither NULL nor text. */
    public interface Spelling {
        void write(Column column, int row, ByteSink out);
    }

    public static void write(Batch batch, Spelling spelling, ByteSink out) {
        for (int row = 0; row < batch.size(); row++) {
            for (Column column : batch.columns()) {
                if (column.isNull(row)) {
                    out.put('\\');
                    out.put('N');
                } else if (column.type().kind() == DataType.Kind.TEXT) {
                    escape(column.bytes(), column.start(row), column.start(row) + column.length(row), out);
                } else {
                    spelling.write(column, row, out);
                }
                out.put('\t');
            }
            out.array()[out.size() - 1] = '\n';
        }
    }

    private static void escape(byte[] text, int start, int end, ByteSink out) {
        int plain = start;
        for (int at = start; at < end; at++) {
            byte character = text[at];
            if (character == '\\' || character == '\t' || character == '\n' || character == '\r') {
                out.put(text, plain, at - plain);
                out.put('\\');
                out.put(character == '\t' ? 't' : character == '\n' ? 'n' : character == '\r' ? 'r' : '\\');
                plain = at + 1;
            }
        }
        out.put(text, plain, end - plain);
    }
}
