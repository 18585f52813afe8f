package dev.pawl.session.mapping;

import dev.pawl.spi.rows.Batch;
import dev.pawl.spi.rows.Column;
import dev.pawl.spi.rows.DataType;
import dev.pawl.spi.rows.Field;
import dev.pawl.spi.rows.Moments;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.arrow.vector.BaseFixedWidthVector;
import org.apache.arrow.vector.DecimalVector;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.ipc.ArrowReader;
import org.jspecify.annotations.Nullable;

/** Copies the Arrow vectors that DuckDB gives into batches, which it keeps to their size however large the rows are. */
final class ArrowOutput {
    private final ArrowReader reader;
    private final List<Field> fields;
    private final String origin;
    private int taken;
    private int loaded;
    private long rows;

    /** @param origin starts the place of each row */
    ArrowOutput(ArrowReader reader, List<Field> fields, String origin) {
        this.reader = reader;
        this.fields = fields;
        this.origin = origin;
    }

    @Nullable
    Batch next() throws IOException {
        VectorSchemaRoot root = reader.getVectorSchemaRoot();
        if (taken == loaded) {
            if (!reader.loadNextBatch()) {
                return null;
            }
            taken = 0;
            loaded = root.getRowCount();
        }
        int size = loaded - taken;
        while (size > 1 && byteCount(root, size) > Batch.BYTES) {
            size /= 2;
        }
        taken += size;
        if (size == loaded) {
            return batch(root, size);
        }
        try (VectorSchemaRoot part = root.slice(taken - size, size)) {
            return batch(part, size);
        }
    }

    void close() throws IOException {
        reader.close();
    }

    private long byteCount(VectorSchemaRoot root, int size) {
        return IntStream.range(0, fields.size())
                .filter(position -> fields.get(position).type().isBytes())
                .mapToObj(position -> root.getVector(position).getOffsetBuffer())
                .mapToLong(offsets -> offsets.getInt((long) (taken + size) * Integer.BYTES)
                        - offsets.getInt((long) taken * Integer.BYTES))
                .sum();
    }

    private Batch batch(VectorSchemaRoot root, int size) {
        List<Column> columns = IntStream.range(0, fields.size())
                .mapToObj(position ->
                        column(root.getVector(position), fields.get(position).type(), size))
                .toList();
        rows += size;
        return new Batch(fields, columns, size, Batch.Origin.counted(origin, rows - size, size));
    }

    private static Column column(FieldVector vector, DataType type, int size) {
        byte[] nulls = nulls(vector, size);
        if (type.isBytes()) {
            int[] offsets = new int[size + 1];
            ArrowInput.view(vector.getOffsetBuffer(), (size + 1L) * Integer.BYTES)
                    .asIntBuffer()
                    .get(offsets);
            byte[] bytes = new byte[offsets[size]];
            vector.getDataBuffer().getBytes(0, bytes);
            return Column.ofBytes(type, size, nulls, offsets, bytes);
        }
        long[] numbers = new long[size];
        Column column = Column.ofNumbers(type, size, nulls, numbers);
        ByteBuffer data =
                ArrowInput.view(vector.getDataBuffer(), vector.getDataBuffer().capacity());
        int width = ((BaseFixedWidthVector) vector).getTypeWidth();
        if (width == Long.BYTES) {
            data.asLongBuffer().get(numbers);
        } else {
            switch (type.kind()) {
                case DECIMAL -> readDecimals((DecimalVector) vector, data, column);
                case BOOLEAN -> Arrays.setAll(numbers, row -> data.get(row >> 3) >> (row & 7) & 1);
                case REAL -> Arrays.setAll(numbers, row -> Double.doubleToRawLongBits(data.getFloat()));
                default -> readNarrow(data, width, type.kind() == DataType.Kind.DATE, numbers);
            }
        }
        // What lies under a NULL is arbitrary.
        for (int row = Math.floorMod(column.firstNull(), size + 1); row < size; row++) {
            numbers[row] &= nulls[row] - 1L;
        }
        return column;
    }

    private static byte[] nulls(FieldVector vector, int size) {
        byte[] nulls = new byte[size];
        if (vector.getNullCount() > 0) {
            byte[] valid = new byte[(size + 7) / Byte.SIZE];
            vector.getValidityBuffer().getBytes(0, valid);
            for (int row = 0; row < size; row++) {
                nulls[row] = (byte) (~valid[row >> 3] >> (row & 7) & 1);
            }
        }
        return nulls;
    }

    private static void readNarrow(ByteBuffer data, int width, boolean dates, long[] numbers) {
        if (width == Short.BYTES) {
            Arrays.setAll(numbers, row -> data.getShort());
            return;
        }
        int[] narrow = new int[numbers.length];
        data.asIntBuffer().get(narrow);
        for (int row = 0; row < numbers.length; row++) {
            int number = narrow[row];
            boolean infinite = dates && Math.abs(number) == Integer.MAX_VALUE;
            numbers[row] = infinite ? Integer.signum(number) * Moments.INFINITY : number;
        }
    }

    private static void readDecimals(DecimalVector vector, ByteBuffer data, Column column) {
        long limit = Column.powerOfTen(Column.LONG_DIGITS);
        long[] numbers = column.numbers();
        long[] halves = new long[2 * numbers.length];
        data.asLongBuffer().get(halves);
        for (int row = 0; row < numbers.length; row++) {
            long low = halves[2 * row];
            if (halves[2 * row + 1] == low >> (Long.SIZE - 1) && low < limit && low > -limit) {
                numbers[row] = low;
            } else if (!column.isNull(row)) {
                column.setWide(row, vector.getObject(row));
            }
        }
    }
}
