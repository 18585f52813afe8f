package dev.pawl.connectors.fixed;

import dev.pawl.spi.SessionException;
import dev.pawl.spi.format.DeclaredColumn;
import dev.pawl.spi.format.TargetSpec;
import dev.pawl.spi.rows.Batch;
import dev.pawl.spi.rows.ByteSink;
import dev.pawl.spi.rows.Column;
import dev.pawl.spi.rows.Field;
import dev.pawl.spi.rows.ValueWriter;
import dev.pawl.spi.text.LineWriter;
import java.nio.charset.Charset;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Numbers stand at the right of their fields, and all else at the left. */
final class FixedWriter extends LineWriter {
    private final ValueWriter values;
    private final List<DeclaredColumn> columns;
    private final int[] widths;
    private final String nullText;
    /** Null where widths count characters. */
    private final @Nullable Charset counted;

    FixedWriter(TargetSpec target, List<Field> fields) {
        super(target);
        values = new ValueWriter(target.style());
        columns = target.layout().columns();
        widths = FixedWidth.widths(target.layout());
        nullText = layout.nullText();
        counted = FixedWidth.countsBytes(target.layout()) ? layout.charset() : null;
        if (!fields.isEmpty() && fields.size() != columns.size()) {
            throw new SessionException("%s: the file's columns are %s, but the rows have %s"
                    .formatted(
                            target.place(),
                            columns.stream().map(DeclaredColumn::name).toList(),
                            Field.names(fields)));
        }
    }

    @Override
    public boolean mayRefuse() {
        return true;
    }

    @Override
    public String fault(Batch batch, int row) {
        for (int position = 0; position < columns.size(); position++) {
            String text = text(batch.column(position), row);
            if (room(text, position) < 0 || text.contains("\n") || text.contains("\r")) {
                return "%s \"%s\" does not fit on one line in its width of %d"
                        .formatted(columns.get(position).name(), text, widths[position]);
            }
        }
        return "";
    }

    /** Only a header's names can be too wide, and they are cut. */
    @Override
    protected void write(Batch batch, int row, ByteSink out) {
        for (int position = 0; position < columns.size(); position++) {
            String text = text(batch.column(position), row);
            while (room(text, position) < 0) {
                text = text.substring(0, text.offsetByCodePoints(text.length(), -1));
            }
            String padding = " ".repeat(room(text, position));
            out.put(isNumber(batch.column(position)) ? padding + text : text + padding);
        }
    }

    private String text(Column column, int row) {
        return column.isNull(row) ? nullText : values.text(column, row);
    }

    private int room(String text, int position) {
        int length = counted == null ? text.codePointCount(0, text.length()) : text.getBytes(counted).length;
        return widths[position] - length;
    }

    @Override
    protected boolean hasHeader() {
        return Boolean.TRUE.equals(layout.header());
    }
}
