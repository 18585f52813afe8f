package dev.pawl.session.target;

import com.fasterxml.jackson.core.io.JsonStringEncoder;
import dev.pawl.definition.FileName;
import dev.pawl.definition.Layout;
import dev.pawl.session.rows.Batch;
import dev.pawl.session.rows.ByteSink;
import dev.pawl.session.rows.Column;
import dev.pawl.session.rows.DataType;
import dev.pawl.session.rows.Field;
import dev.pawl.session.rows.TextStyle;
import dev.pawl.session.rows.ValueWriter;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Rows as the lines of a text file, in UTF-8 and without their line ends. */
sealed interface TextEncoding {
    /** JSON's for Parquet, which has no lines, and refuses no row either. */
    static TextEncoding of(Layout layout, TextStyle style, FileName name, List<Field> fields) {
        return switch (name.format(layout)) {
            case CSV -> new Csv(layout, style, name.usualDelimiter());
            case FIXED -> new Fixed(layout, style);
            case JSON, PARQUET -> new Json(fields, style);
        };
    }

    void write(Batch batch, int row, ByteSink out);

    /** Whether any row can have a {@link #fault}. */
    default boolean mayRefuse() {
        return false;
    }

    /** Why the row cannot be written; empty if it can. */
    default String fault(Batch batch, int row) {
        return "";
    }

    /** NULL is an empty field, and empty text is quoted. */
    final class Csv implements TextEncoding {
        private static final byte[] MARK = bytes("\uFEFF");

        private final ValueWriter values;
        private final byte[] delimiter;
        private final byte[] quote;
        private final byte[] nullText;
        private final boolean verbatim;

        Csv(Layout layout, TextStyle style, String usualDelimiter) {
            values = new ValueWriter(style);
            delimiter = bytes(Objects.requireNonNullElse(layout.delimiter(), usualDelimiter));
            quote = bytes(layout.quote());
            nullText = bytes(Objects.requireNonNullElse(layout.nullText(), ""));
            verbatim = layout.writesVerbatim();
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
        public void write(Batch batch, int row, ByteSink out) {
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
                    if (quote.length > 0 && needsQuotes(out.array(), start, out.size())) {
                        enquote(start, out);
                    }
                }
            }
        }

        private boolean needsQuotes(byte[] text, int start, int end) {
            for (int at = start; at < end; at++) {
                if (text[at] == delimiter[0] || text[at] == quote[0] || text[at] == '\n' || text[at] == '\r') {
                    return true;
                }
            }
            // A reader could take control-Z for the end of the file, and a byte-order mark for its start.
            return start == end
                    || text[start] == 0x1A
                    || Arrays.equals(text, start, Math.min(end, start + MARK.length), MARK, 0, MARK.length)
                    || Arrays.equals(text, start, end, nullText, 0, nullText.length);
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
    }

    /** Numbers stand at the right of their fields, and all else at the left. */
    final class Fixed implements TextEncoding {
        private final ValueWriter values;
        private final List<Layout.Column> columns;
        private final String nullText;
        /** Null where widths count characters. */
        private final @Nullable Charset counted;

        Fixed(Layout layout, TextStyle style) {
            values = new ValueWriter(style);
            columns = layout.columns();
            nullText = Objects.requireNonNullElse(layout.nullText(), "");
            counted = layout.widthUnit() == Layout.WidthUnit.BYTES
                    ? Charset.forName(Objects.requireNonNullElse(layout.encoding(), "UTF-8"))
                    : null;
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
                            .formatted(
                                    columns.get(position).name(),
                                    text,
                                    columns.get(position).width());
                }
            }
            return "";
        }

        /** Only a header's names can be too wide, and they are cut. */
        @Override
        public void write(Batch batch, int row, ByteSink out) {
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
            return columns.get(position).width() - length;
        }
    }

    /** An object for each row. Numbers keep all their digits; what JSON has no form for is a string. */
    final class Json implements TextEncoding {
        private final ValueWriter values;
        private final List<byte[]> keys;

        Json(List<Field> fields, TextStyle style) {
            values = new ValueWriter(new TextStyle('.', "", style.dates(), style.zone()));
            keys = fields.stream()
                    .map(field -> JsonStringEncoder.getInstance().quoteAsUTF8(field.name()))
                    .toList();
        }

        @Override
        public void write(Batch batch, int row, ByteSink out) {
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
    }

    private static boolean isNumber(Column column) {
        return switch (column.type().kind()) {
            case INTEGER, DECIMAL, REAL, DOUBLE -> true;
            case BOOLEAN, DATE, TIME, TIMESTAMP, TIMESTAMPTZ, TEXT, BINARY -> false;
        };
    }

    private static byte[] bytes(String text) {
        return text.getBytes(StandardCharsets.UTF_8);
    }
}
