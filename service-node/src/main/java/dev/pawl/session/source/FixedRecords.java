package dev.pawl.session.source;

import dev.pawl.definition.Layout;
import java.io.IOException;

/** Cuts lines into fields of so many characters. A short line lacks its last fields, which are NULL. */
final class FixedRecords extends Records {
    private final CsvRecords lines;
    private final Layout layout;
    private final int[] widths;

    FixedRecords(CsvRecords lines, Layout layout) {
        this.lines = lines;
        this.layout = layout;
        this.widths = layout.columns().stream().mapToInt(Layout.Column::width).toArray();
    }

    @Override
    boolean next() throws IOException {
        if (!lines.next()) {
            return false;
        }
        bytes = lines.bytes;
        line = lines.line;
        count = 0;
        int at = lines.starts[0];
        for (int width : widths) {
            int start = at;
            at = after(at, width);
            addField(start, at);
        }
        addField(at, lines.ends[0]);
        fault = layout.ragged() || isBlankFrom(widths.length)
                ? null
                : "the line is longer than the widths of its columns; mend those, or set ragged: true";
        count = widths.length;
        return true;
    }

    @Override
    String text() {
        return lines.text();
    }

    @Override
    public void close() throws IOException {
        lines.close();
    }

    private int after(int start, int characters) {
        int at = start;
        for (int taken = 0; taken < characters && at < lines.ends[0]; taken++) {
            do {
                at++;
            } while ((bytes[at] & 0xC0) == 0x80);
        }
        return at;
    }

    private void addField(int from, int to) {
        int start = from;
        int end = to;
        while (layout.trim() && start < end && bytes[start] == ' ') {
            start++;
        }
        while (layout.trim() && start < end && bytes[end - 1] == ' ') {
            end--;
        }
        add(start, end, false);
    }
}
