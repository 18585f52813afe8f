package dev.pawl.spi.rows;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.StringJoiner;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/** Some thousands of rows, column by column. It is not changed once made. */
public record Batch(List<Field> fields, List<Column> columns, int size, Origin origin) {
    /** Readers end a batch at this many rows, or at {@link #BYTES}. */
    public static final int ROWS = 8192;

    public static final int BYTES = 2 << 20;

    /**
     * Where each row came from, for messages.
     *
     * @param prefix such as {@code orders.csv:} or {@code row }; or several, of which a number's high bits choose one
     */
    public record Origin(String prefix, long[] numbers) {
        public static final String BETWEEN_PREFIXES = "\0";
        public static final int NUMBER_BITS = 40;

        /** Rows that are numbered on from {@code before}. */
        public static Origin counted(String prefix, long before, int rows) {
            return new Origin(
                    prefix, LongStream.rangeClosed(before + 1, before + rows).toArray());
        }
    }

    /** The same rows in the same order, in fewer batches where they are small. All must have the same columns. */
    public static List<Batch> joined(List<Batch> batches) {
        List<Batch> joined = new ArrayList<>();
        Builder builder = null;
        String prefix = "";
        for (Batch batch : batches) {
            if (builder != null && (builder.isFull() || !prefix.equals(batch.origin.prefix()))) {
                joined.add(builder.build(prefix));
                builder = null;
            }
            builder = builder != null ? builder : new Builder(batch.fields);
            prefix = batch.origin.prefix();
            int rowBytes = (int) (batch.byteCount() / Math.max(1, batch.size));
            for (int row = 0; row < batch.size; row++) {
                for (int at = 0; at < batch.columns.size(); at++) {
                    builder.column(at).addFrom(batch.column(at), row);
                }
                builder.endRow(batch.origin.numbers()[row], rowBytes);
            }
        }
        if (builder != null) {
            joined.add(builder.build(prefix));
        }
        return joined;
    }

    public Column column(int position) {
        return columns.get(position);
    }

    /** The bytes of all its texts. */
    public long byteCount() {
        return columns.stream().mapToLong(Column::byteCount).sum();
    }

    public String place(int row) {
        long number = origin.numbers()[row];
        int choice = (int) (number >>> Origin.NUMBER_BITS);
        return origin.prefix().split(Origin.BETWEEN_PREFIXES, -1)[choice] + (number & ((1L << Origin.NUMBER_BITS) - 1));
    }

    /** A row as a line of CSV, for a person. */
    public String describe(int row) {
        StringJoiner line = new StringJoiner(",");
        for (Column column : columns) {
            String text = column.isNull(row) ? "" : ValueWriter.PLAIN.text(column, row);
            boolean bare = column.isNull(row) || text.matches("[^\",\r\n]+");
            line.add(bare ? text : '"' + text.replace("\"", "\"\"") + '"');
        }
        return line.toString();
    }

    /** Each row's values in their plain spelling, with null for NULL. */
    public List<List<@Nullable String>> texts() {
        List<List<@Nullable String>> rows = new ArrayList<>();
        for (int row = 0; row < size; row++) {
            List<@Nullable String> values = new ArrayList<>();
            for (Column column : columns) {
                values.add(column.isNull(row) ? null : ValueWriter.PLAIN.text(column, row));
            }
            rows.add(values);
        }
        return rows;
    }

    public Batch slice(int from, int to) {
        return from == 0 && to == size ? this : select(IntStream.range(from, to).toArray());
    }

    public Batch filter(IntPredicate kept) {
        int[] rows = IntStream.range(0, size).filter(kept).toArray();
        return rows.length == size ? this : select(rows);
    }

    /** The given rows, in the given order. */
    public Batch select(int[] rows) {
        List<Column> selected = columns.stream()
                .map(column -> {
                    Column copy = new Column(column.type(), rows.length);
                    for (int row : rows) {
                        copy.addFrom(column, row);
                    }
                    return copy;
                })
                .toList();
        long[] numbers =
                Arrays.stream(rows).mapToLong(row -> origin.numbers()[row]).toArray();
        return new Batch(fields, selected, rows.length, new Origin(origin.prefix(), numbers));
    }

    /** The given columns, in the given order. */
    public Batch project(int[] positions) {
        return new Batch(
                Arrays.stream(positions).mapToObj(fields::get).toList(),
                Arrays.stream(positions).mapToObj(columns::get).toList(),
                size,
                origin);
    }

    /** Makes batches a row at a time: add a value to every column, then end the row. */
    public static final class Builder {
        private static final int FIRST_ROWS = 256;

        private final List<Field> fields;
        private final Column[] columns;
        private long[] numbers;
        private int size;
        private long bytes;

        public Builder(List<Field> fields) {
            this(fields, FIRST_ROWS);
        }

        /** With room for so many rows at first. */
        public Builder(List<Field> fields, int rows) {
            this.fields = fields;
            this.numbers = new long[rows];
            this.columns =
                    fields.stream().map(field -> new Column(field.type(), rows)).toArray(Column[]::new);
        }

        public Column column(int position) {
            return columns[position];
        }

        /**
         * @param number the row's line or number, for messages
         * @param rowBytes about how large it is
         */
        public void endRow(long number, int rowBytes) {
            if (size == numbers.length) {
                numbers = Arrays.copyOf(numbers, Math.max(FIRST_ROWS, size * 2));
            }
            numbers[size++] = number;
            bytes += Math.max(rowBytes, columns.length * Long.BYTES);
        }

        /** Takes back the values of a row that was not ended. */
        public void dropRow() {
            for (Column column : columns) {
                column.truncate(size);
            }
        }

        public int size() {
            return size;
        }

        public boolean isFull() {
            return size >= ROWS || bytes >= BYTES;
        }

        /** Gives the rows so far and starts anew; after a full batch, with room for another like it. */
        public Batch build(String originPrefix) {
            Batch batch = new Batch(fields, List.of(columns), size, new Origin(originPrefix, numbers));
            int rows = isFull() ? size : 0;
            for (int position = 0; position < columns.length; position++) {
                int byteCount = isFull() ? Math.min(columns[position].byteCount(), BYTES) : 0;
                columns[position] = new Column(fields.get(position).type(), rows, byteCount + byteCount / 16);
            }
            numbers = new long[rows];
            size = 0;
            bytes = 0;
            return batch;
        }
    }
}
