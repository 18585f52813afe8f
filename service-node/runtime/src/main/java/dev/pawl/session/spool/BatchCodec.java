package dev.pawl.session.spool;

import dev.pawl.spi.rows.Batch;
import dev.pawl.spi.rows.Column;
import dev.pawl.spi.rows.DataType;
import dev.pawl.spi.rows.Field;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.zip.CRC32C;

/**
 * A batch as bytes: its origin, then each column's arrays as they are in memory, little-endian. The manifest has the
 * types, the number of rows and the checksum. One codec has one buffer, which each call reuses.
 */
final class BatchCodec {
    private ByteBuffer buffer = ByteBuffer.allocate(0);
    private int[] narrow = new int[0];

    static int checksum(ByteBuffer bytes) {
        CRC32C crc = new CRC32C();
        crc.update(bytes.duplicate());
        return (int) crc.getValue();
    }

    ByteBuffer encode(Batch batch) {
        int size = batch.size();
        buffer.clear();
        putText(batch.origin().prefix());
        putNumbers(batch.origin().numbers(), size);
        for (Column column : batch.columns()) {
            boolean hasNulls = column.firstNull() >= 0;
            room(1 + size).put((byte) (hasNulls ? 1 : 0)).put(column.nulls(), 0, hasNulls ? size : 0);
            if (column.type().isBytes()) {
                putInts(column.offsets(), size + 1);
                room(column.byteCount()).put(column.bytes(), 0, column.byteCount());
            } else {
                putNumbers(column.numbers(), size);
            }
            if (column.type().kind() == DataType.Kind.DECIMAL) {
                putWide(column);
            }
        }
        return buffer.flip();
    }

    /** An empty buffer of this length, to be filled, flipped and then decoded. */
    ByteBuffer receive(int length) {
        buffer.clear();
        return room(length).limit(length);
    }

    Batch decode(List<Field> fields, int size) {
        Batch.Origin origin = new Batch.Origin(text(), numbers(size));
        List<Column> columns = new ArrayList<>();
        for (Field field : fields) {
            byte[] nulls = new byte[size];
            buffer.get(nulls, 0, buffer.get() * size);
            if (field.type().isBytes()) {
                int[] offsets = ints(new int[size + 1], size + 1);
                byte[] bytes = new byte[offsets[size]];
                buffer.get(bytes);
                columns.add(Column.ofBytes(field.type(), size, nulls, offsets, bytes));
                continue;
            }
            Column column = Column.ofNumbers(field.type(), size, nulls, numbers(size));
            if (field.type().kind() == DataType.Kind.DECIMAL) {
                for (int row = buffer.getInt(); row >= 0; row = buffer.getInt()) {
                    column.setWide(row, new BigDecimal(text()));
                }
            }
            columns.add(column);
        }
        return new Batch(fields, columns, size, origin);
    }

    private void putWide(Column column) {
        for (int row = 0; row < column.size(); row++) {
            if (column.isWide(row)) {
                room(Integer.BYTES).putInt(row);
                putText(column.decimal(row).toString());
            }
        }
        room(Integer.BYTES).putInt(-1);
    }

    /** As ints if they all fit, which most do. */
    private void putNumbers(long[] numbers, int size) {
        int[] ints = narrow(size);
        long lost = 0;
        for (int row = 0; row < size; row++) {
            ints[row] = (int) numbers[row];
            lost |= numbers[row] ^ ints[row];
        }
        room(1).put((byte) (lost == 0 ? Integer.BYTES : Long.BYTES));
        if (lost == 0) {
            putInts(ints, size);
        } else {
            room(size * Long.BYTES).asLongBuffer().put(numbers, 0, size);
            skip(size * Long.BYTES);
        }
    }

    private long[] numbers(int size) {
        long[] numbers = new long[size];
        if (buffer.get() == Long.BYTES) {
            buffer.asLongBuffer().get(numbers);
            skip(size * Long.BYTES);
            return numbers;
        }
        int[] ints = ints(narrow(size), size);
        for (int row = 0; row < size; row++) {
            numbers[row] = ints[row];
        }
        return numbers;
    }

    private void putInts(int[] ints, int count) {
        room(count * Integer.BYTES).asIntBuffer().put(ints, 0, count);
        skip(count * Integer.BYTES);
    }

    private int[] ints(int[] into, int count) {
        buffer.asIntBuffer().get(into, 0, count);
        skip(count * Integer.BYTES);
        return into;
    }

    private void putText(String text) {
        byte[] bytes = text.getBytes(StandardCharsets.UTF_8);
        room(Integer.BYTES + bytes.length).putInt(bytes.length).put(bytes);
    }

    private String text() {
        byte[] bytes = new byte[buffer.getInt()];
        buffer.get(bytes);
        return new String(bytes, StandardCharsets.UTF_8);
    }

    private int[] narrow(int size) {
        if (narrow.length < size) {
            narrow = new int[size];
        }
        return narrow;
    }

    private void skip(int bytes) {
        buffer.position(buffer.position() + bytes);
    }

    private ByteBuffer room(int more) {
        if (buffer.remaining() < more) {
            int capacity = Math.max(buffer.position() + more, buffer.capacity() * 2);
            buffer =
                    ByteBuffer.allocate(capacity).order(ByteOrder.LITTLE_ENDIAN).put(buffer.flip());
        }
        return buffer;
    }
}
