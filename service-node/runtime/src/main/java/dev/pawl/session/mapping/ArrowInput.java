package dev.pawl.session.mapping;

import com.google.common.base.Throwables;
import dev.pawl.spi.SessionException;
import dev.pawl.spi.rows.Batch;
import dev.pawl.spi.rows.Column;
import dev.pawl.spi.rows.DataType;
import dev.pawl.spi.rows.Field;
import dev.pawl.spi.rows.Moments;
import dev.pawl.spi.rows.RowStream;
import dev.pawl.spi.rows.ValueWriter;
import java.io.IOException;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;
import org.apache.arrow.memory.ArrowBuf;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.BaseFixedWidthVector;
import org.apache.arrow.vector.BaseVariableWidthVector;
import org.apache.arrow.vector.DecimalVector;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.ipc.ArrowReader;
import org.apache.arrow.vector.types.DateUnit;
import org.apache.arrow.vector.types.FloatingPointPrecision;
import org.apache.arrow.vector.types.TimeUnit;
import org.apache.arrow.vector.types.pojo.ArrowType;
import org.apache.arrow.vector.types.pojo.Schema;
import org.jspecify.annotations.Nullable;

/**
 * Batches as the Arrow stream that DuckDB scans, with columns named {@code c0}, {@code c1} and so on. DuckDB calls it
 * on threads of its own.
 *
 * <p>DuckDB's decimals have at most 38 digits and a fixed scale. One with no such bounds goes in as text, and is cast
 * once all its values have shown what it needs.
 */
public final class ArrowInput extends ArrowReader {
    private static final int MAX_PRECISION = 38;

    private final RowStream rows;
    private final List<Field> fields;
    private final int[] wholeDigits;
    private final int[] scales;
    private volatile @Nullable Throwable failure;
    private final AtomicLong rowsSoFar = new AtomicLong();
    private final AtomicLong bytesSoFar = new AtomicLong();

    ArrowInput(BufferAllocator allocator, RowStream rows) {
        super(allocator);
        this.rows = rows;
        this.fields = rows.fields();
        this.wholeDigits = new int[fields.size()];
        this.scales = new int[fields.size()];
    }

    public static boolean isUnbounded(DataType type) {
        return type.kind() == DataType.Kind.DECIMAL && (type.precision() == 0 || type.precision() > MAX_PRECISION);
    }

    /** The expression that gives a column its type; for an unbounded one, only after the stream has been read. */
    String expression(int position) {
        if (!isUnbounded(fields.get(position).type())) {
            return "c" + position;
        }
        if (wholeDigits[position] + scales[position] > MAX_PRECISION) {
            throw new SessionException(("column %s has numbers that need more than the %d digits of a mapping's"
                            + " decimals; round it in the source's query, or declare it as text in columns")
                    .formatted(fields.get(position).name(), MAX_PRECISION));
        }
        return "CAST(c%d AS DECIMAL(%d, %d))".formatted(position, MAX_PRECISION, scales[position]);
    }

    /** How many rows as wide as those so far make a batch. */
    int rowsInABatch() {
        long bytes = bytesSoFar.get();
        return (int) Math.max(1, bytes == 0 ? Batch.ROWS : Math.min(Batch.ROWS, Batch.BYTES * rowsSoFar.get() / bytes));
    }

    /** DuckDB only passes on the text of a source's failure; this throws the failure itself, if there was one. */
    void rethrow() throws IOException {
        Throwable thrown = failure;
        if (thrown instanceof IOException checked) {
            throw checked;
        }
        if (thrown != null) {
            Throwables.throwIfUnchecked(thrown);
        }
    }

    @Override
    public boolean loadNextBatch() throws IOException {
        try {
            Batch batch = rows.next();
            while (batch != null && batch.size() == 0) {
                batch = rows.next();
            }
            if (batch == null) {
                return false;
            }
            rowsSoFar.addAndGet(batch.size());
            bytesSoFar.addAndGet(batch.byteCount());
            VectorSchemaRoot root = getVectorSchemaRoot();
            for (int position = 0; position < fields.size(); position++) {
                Column column = batch.column(position);
                fill(root.getVector(position), isUnbounded(column.type()) ? measured(column, position) : column);
            }
            root.setRowCount(batch.size());
            return true;
        } catch (IOException | RuntimeException | Error e) {
            failure = e;
            throw e;
        }
    }

    @Override
    public long bytesRead() {
        return 0;
    }

    @Override
    protected void closeReadSource() {}

    @Override
    protected Schema readSchema() {
        return new Schema(IntStream.range(0, fields.size())
                .mapToObj(position -> org.apache.arrow.vector.types.pojo.Field.nullable(
                        "c" + position, arrowType(fields.get(position).type())))
                .toList());
    }

    static ByteBuffer view(ArrowBuf buffer, long length) {
        return buffer.nioBuffer(0, Math.toIntExact(length)).order(ByteOrder.nativeOrder());
    }

    private static ArrowType arrowType(DataType type) {
        return switch (type.kind()) {
            case BOOLEAN -> ArrowType.Bool.INSTANCE;
            case INTEGER -> new ArrowType.Int(type.precision(), true);
            case DECIMAL ->
                isUnbounded(type)
                        ? ArrowType.Utf8.INSTANCE
                        : new ArrowType.Decimal(type.precision(), type.scale(), 128);
            case REAL -> new ArrowType.FloatingPoint(FloatingPointPrecision.SINGLE);
            case DOUBLE -> new ArrowType.FloatingPoint(FloatingPointPrecision.DOUBLE);
            case DATE -> new ArrowType.Date(DateUnit.DAY);
            case TIME -> new ArrowType.Time(TimeUnit.MICROSECOND, Long.SIZE);
            case TIMESTAMP -> new ArrowType.Timestamp(TimeUnit.MICROSECOND, null);
            case TIMESTAMPTZ -> new ArrowType.Timestamp(TimeUnit.MICROSECOND, "UTC");
            case TEXT -> ArrowType.Utf8.INSTANCE;
            case BINARY -> ArrowType.Binary.INSTANCE;
        };
    }

    private Column measured(Column numbers, int position) {
        Column texts = new Column(DataType.TEXT, numbers.size());
        for (int row = 0; row < numbers.size(); row++) {
            if (numbers.isNull(row)) {
                texts.addNull();
            } else {
                BigDecimal number = numbers.decimal(row);
                int whole = number.precision() - number.scale();
                int scale = whole + number.scale() > Column.LONG_DIGITS
                        ? number.stripTrailingZeros().scale()
                        : number.scale();
                wholeDigits[position] = Math.max(wholeDigits[position], whole);
                scales[position] = Math.max(scales[position], scale);
                texts.addText(ValueWriter.PLAIN.text(numbers, row));
            }
        }
        return texts;
    }

    /** Always into new buffers: DuckDB may still hold those of the batch before. */
    private static void fill(FieldVector vector, Column column) {
        int size = column.size();
        if (column.type().isBytes()) {
            BaseVariableWidthVector texts = (BaseVariableWidthVector) vector;
            texts.allocateNew(Math.max(column.byteCount(), 1), size);
            view(texts.getOffsetBuffer(), (size + 1L) * Integer.BYTES)
                    .asIntBuffer()
                    .put(column.offsets(), 0, size + 1);
            texts.getDataBuffer().setBytes(0, column.bytes(), 0, column.byteCount());
            texts.setLastSet(size - 1);
        } else {
            ((BaseFixedWidthVector) vector).allocateNew(size);
            fillNumbers((BaseFixedWidthVector) vector, column);
        }
        byte[] nulls = column.nulls();
        byte[] valid = new byte[(size + 7) / Byte.SIZE];
        for (int row = 0; row < size; row++) {
            valid[row >> 3] |= (byte) ((nulls[row] ^ 1) << (row & 7));
        }
        vector.getValidityBuffer().setBytes(0, valid);
    }

    private static void fillNumbers(BaseFixedWidthVector vector, Column column) {
        int size = column.size();
        long[] numbers = column.numbers();
        ByteBuffer data = view(vector.getDataBuffer(), vector.getDataBuffer().capacity());
        if (vector.getTypeWidth() == Long.BYTES) {
            data.asLongBuffer().put(numbers, 0, size);
            return;
        }
        switch (column.type().kind()) {
            case DECIMAL -> fillDecimals((DecimalVector) vector, data, column);
            case BOOLEAN -> {
                for (int row = 0; row < size; row++) {
                    data.put(row >> 3, (byte) (data.get(row >> 3) | numbers[row] << (row & 7)));
                }
            }
            case REAL -> IntStream.range(0, size).forEach(row -> data.putFloat((float) column.floating(row)));
            default -> fillNarrow(data, vector.getTypeWidth(), numbers, size);
        }
    }

    private static void fillNarrow(ByteBuffer data, int width, long[] numbers, int size) {
        if (width == Short.BYTES) {
            IntStream.range(0, size).forEach(row -> data.putShort((short) numbers[row]));
            return;
        }
        int[] narrow = new int[size];
        for (int row = 0; row < size; row++) {
            long number = numbers[row];
            narrow[row] = Moments.isInfinite(number) ? Long.signum(number) * Integer.MAX_VALUE : (int) number;
        }
        data.asIntBuffer().put(narrow);
    }

    private static void fillDecimals(DecimalVector vector, ByteBuffer data, Column column) {
        long[] numbers = column.numbers();
        long[] halves = new long[2 * column.size()];
        for (int row = 0; row < column.size(); row++) {
            halves[2 * row] = numbers[row];
            halves[2 * row + 1] = numbers[row] >> (Long.SIZE - 1);
        }
        data.asLongBuffer().put(halves);
        for (int row = 0; column.type().precision() > Column.LONG_DIGITS && row < column.size(); row++) {
            if (column.isWide(row)) {
                vector.set(row, column.decimal(row));
            }
        }
    }
}
