package dev.pawl.connectors.postgres;

import dev.pawl.spi.rows.Batch;
import dev.pawl.spi.rows.Column;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;
import org.postgresql.util.ByteConverter;

/**
 * Writes batches as the rows of a binary COPY. It works a column at a time, in loops that know their type: first to
 * find each row's size, and then to put each value in its place.
 */
final class PostgresRows {
    private static final VarHandle SHORTS = MethodHandles.byteArrayViewVarHandle(short[].class, ByteOrder.BIG_ENDIAN);
    private static final VarHandle INTS = MethodHandles.byteArrayViewVarHandle(int[].class, ByteOrder.BIG_ENDIAN);
    private static final VarHandle LONGS = MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.BIG_ENDIAN);
    private static final int NUMERIC_HEADER = 4 * Short.BYTES;
    private static final int MOST_GROUPS = 4;

    private byte[] bytes = new byte[0];

    /** What {@link #encode} last made. */
    byte[] bytes() {
        return bytes;
    }

    /** Gives the number of bytes. */
    int encode(Batch batch) {
        int[] places = new int[batch.size()];
        for (Column column : batch.columns()) {
            measure(column, places);
        }
        int size = 0;
        for (int row = 0; row < places.length; row++) {
            int values = places[row];
            places[row] = size;
            size += Short.BYTES + batch.columns().size() * Integer.BYTES + values;
        }
        if (size > bytes.length) {
            bytes = new byte[size + size / 8];
        }
        for (int row = 0; row < places.length; row++) {
            SHORTS.set(bytes, places[row], (short) batch.columns().size());
            places[row] += Short.BYTES;
        }
        for (Column column : batch.columns()) {
            switch (column.type().kind()) {
                case TEXT, BINARY -> putBytes(column, bytes, places);
                case DECIMAL -> putNumerics(column, bytes, places);
                default -> putFixed(column, bytes, places);
            }
        }
        return size;
    }

    private static void measure(Column column, int[] sizes) {
        switch (column.type().kind()) {
            case TEXT, BINARY -> measureBytes(column, sizes);
            case DECIMAL -> measureNumerics(column, sizes);
            default -> measureFixed(column, sizes);
        }
    }

    private static void measureBytes(Column column, int[] sizes) {
        for (int row = 0; row < sizes.length; row++) {
            sizes[row] += column.isNull(row) ? 0 : column.length(row);
        }
    }

    private static void measureFixed(Column column, int[] sizes) {
        int width = PostgresBinary.width(column.type());
        for (int row = 0; row < sizes.length; row++) {
            sizes[row] += column.isNull(row) ? 0 : width;
        }
    }

    private static void measureNumerics(Column column, int[] sizes) {
        long padding = padding(column);
        long limit = Column.powerOfTen(MOST_GROUPS * PostgresBinary.GROUP_DIGITS) / padding;
        for (int row = 0; row < sizes.length; row++) {
            long magnitude = Math.abs(column.number(row));
            if (!column.isNull(row)) {
                sizes[row] += column.isWide(row) || magnitude >= limit
                        ? ByteConverter.numeric(column.decimal(row)).length
                        : NUMERIC_HEADER + groups(magnitude * padding) * Short.BYTES;
            }
        }
    }

    private static void putBytes(Column column, byte[] out, int[] places) {
        for (int row = 0; row < places.length; row++) {
            int length = column.isNull(row) ? -1 : column.length(row);
            int at = putLength(length, out, places, row);
            if (length > 0) {
                System.arraycopy(column.bytes(), column.start(row), out, at, length);
            }
        }
    }

    private static void putFixed(Column column, byte[] out, int[] places) {
        int width = PostgresBinary.width(column.type());
        long[] values = PostgresBinary.fixedValues(column);
        for (int row = 0; row < places.length; row++) {
            int length = column.isNull(row) ? -1 : width;
            int at = putLength(length, out, places, row);
            if (length == Integer.BYTES) {
                INTS.set(out, at, (int) values[row]);
            } else if (length == Long.BYTES) {
                LONGS.set(out, at, values[row]);
            } else if (length == Short.BYTES) {
                SHORTS.set(out, at, (short) values[row]);
            } else if (length == Byte.BYTES) {
                out[at] = (byte) values[row];
            }
        }
    }

    private static void putNumerics(Column column, byte[] out, int[] places) {
        int scale = column.type().scale();
        int fractionGroups = (scale + PostgresBinary.GROUP_DIGITS - 1) / PostgresBinary.GROUP_DIGITS;
        long padding = padding(column);
        long limit = Column.powerOfTen(MOST_GROUPS * PostgresBinary.GROUP_DIGITS) / padding;
        for (int row = 0; row < places.length; row++) {
            long number = column.number(row);
            if (column.isNull(row)) {
                putLength(-1, out, places, row);
            } else if (column.isWide(row) || Math.abs(number) >= limit) {
                byte[] wide = ByteConverter.numeric(column.decimal(row));
                System.arraycopy(wide, 0, out, putLength(wide.length, out, places, row), wide.length);
            } else {
                long rest = Math.abs(number) * padding;
                int count = groups(rest);
                int at = putLength(NUMERIC_HEADER + count * Short.BYTES, out, places, row);
                INTS.set(out, at, count << Short.SIZE | (count - 1 - fractionGroups) & 0xFFFF);
                INTS.set(out, at + Integer.BYTES, (number < 0 ? PostgresBinary.NEGATIVE << Short.SIZE : 0) | scale);
                for (int group = places[row] - Short.BYTES; rest != 0; group -= Short.BYTES) {
                    SHORTS.set(out, group, (short) (rest % PostgresBinary.GROUP));
                    rest /= PostgresBinary.GROUP;
                }
            }
        }
    }

    /** Moves the row's place past the value, and gives where the value goes. A length of -1 is NULL. */
    private static int putLength(int length, byte[] out, int[] places, int row) {
        int at = places[row];
        INTS.set(out, at, length);
        places[row] = at + Integer.BYTES + Math.max(length, 0);
        return at + Integer.BYTES;
    }

    /** The factor that fills the last group of the fraction. */
    private static long padding(Column column) {
        return Column.powerOfTen(-column.type().scale() & (PostgresBinary.GROUP_DIGITS - 1));
    }

    private static int groups(long magnitude) {
        return (magnitude > 0 ? 1 : 0)
                + (magnitude > 9999 ? 1 : 0)
                + (magnitude > 9999_9999 ? 1 : 0)
                + (magnitude > 9999_9999_9999L ? 1 : 0);
    }
}
