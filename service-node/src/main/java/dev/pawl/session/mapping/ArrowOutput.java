package dev.pawl.session.mapping;

import dev.pawl.session.rows.Column;
import dev.pawl.session.rows.DataType;
import dev.pawl.session.rows.Moments;
import java.nio.ByteBuffer;
import java.util.Arrays;
import org.apache.arrow.vector.BaseFixedWidthVector;
import org.apache.arrow.vector.DecimalVector;
import org.apache.arrow.vector.FieldVector;

/** Copies the Arrow vectors that DuckDB gives into columns. */
final class ArrowOutput {
    private ArrowOutput() {}

    static Column column(FieldVector vector, DataType type, int size) {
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
