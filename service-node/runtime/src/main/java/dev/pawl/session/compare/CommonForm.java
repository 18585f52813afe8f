package dev.pawl.session.compare;

import com.google.common.primitives.Bytes;
import dev.pawl.spi.rows.BadValue;
import dev.pawl.spi.rows.ByteSink;
import dev.pawl.spi.rows.Column;
import dev.pawl.spi.rows.DataType;
import dev.pawl.spi.rows.DataType.Kind;
import dev.pawl.spi.rows.Moments;
import dev.pawl.spi.rows.ValueReader;
import dev.pawl.spi.rows.ValueWriter;
import java.math.BigDecimal;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Brings a column that has different types on the two sides to a text that is the same only for the same value. Nothing
 * is rounded, and a text that is no value of the other side's type stays as it is.
 *
 * @param type holds the values of both sides
 * @param theirs the other side's
 */
record CommonForm(DataType type, DataType theirs, ValueReader reader) {

    private static final int MOST_DIGITS = 38;

    /** Empty where SQL compares the two exactly as they are. */
    static Optional<DataType> between(DataType left, DataType right) {
        if (left.kind() == right.kind()
                && (left.kind() != Kind.DECIMAL
                        || (left.scale() == right.scale()
                                && left.precision() * right.precision() > 0
                                && Math.max(left.precision(), right.precision()) <= MOST_DIGITS))) {
            return Optional.empty();
        }
        return Stream.of(left, right)
                .map(type -> switch (type.kind()) {
                    case INTEGER, DECIMAL, REAL, DOUBLE -> DataType.NUMERIC;
                    case DATE, TIMESTAMP, TIMESTAMPTZ -> DataType.TIMESTAMPTZ;
                    case TIME -> type.withFraction(DataType.MICROSECOND_DIGITS);
                    case BOOLEAN, BINARY, TEXT -> type.anyLength();
                })
                .min(Comparator.comparing(type -> type.kind() == Kind.TEXT ? 2 : type.kind() == Kind.BOOLEAN ? 1 : 0));
    }

    Column of(Column column) {
        Column texts = new Column(DataType.TEXT, column.size());
        // Most texts fit the other side's type, which is quicker to read than one that holds anything.
        List<Column> attempts = Stream.of(theirs, type)
                .filter(each -> each.kind() != Kind.REAL && each.kind() != Kind.DOUBLE)
                .map(each -> new Column(each, 1))
                .toList();
        ByteSink text = new ByteSink();
        for (int row = 0; row < column.size(); row++) {
            text.truncate(0);
            if (column.isNull(row)) {
                texts.addNull();
                continue;
            }
            if (column.type().kind() != Kind.TEXT) {
                write(column, row, text);
            } else if (read(column, row, attempts.get(0))) {
                write(attempts.get(0), 0, text);
            } else if (attempts.size() > 1 && read(column, row, attempts.get(1))) {
                write(attempts.get(1), 0, text);
            } else {
                ValueWriter.PLAIN.write(column, row, text);
            }
            texts.addBytes(text.array(), 0, text.size());
        }
        return texts;
    }

    private boolean read(Column column, int row, Column parsed) {
        parsed.truncate(0);
        try {
            reader.read(column.bytes(), column.start(row), column.start(row) + column.length(row), parsed);
            return !parsed.isNull(0);
        } catch (BadValue e) {
            return false;
        }
    }

    private void write(Column column, int row, ByteSink out) {

        switch (column.type().kind()) {
            case DECIMAL -> {
                ValueWriter.PLAIN.write(column, row, out);
                if (Bytes.indexOf(Arrays.copyOf(out.array(), out.size()), (byte) '.') >= 0) {
                    int end = out.size();
                    while (out.array()[end - 1] == '0') {
                        end--;
                    }
                    out.truncate(out.array()[end - 1] == '.' ? end - 1 : end);
                }
            }
            case REAL, DOUBLE ->
                out.put(
                        Double.isFinite(column.floating(row))
                                ? new BigDecimal(ValueWriter.PLAIN.text(column, row))
                                        .stripTrailingZeros()
                                        .toPlainString()
                                : ValueWriter.PLAIN.text(column, row));
            case BOOLEAN ->
                out.put(
                        type.kind() == Kind.BOOLEAN
                                ? ValueWriter.PLAIN.text(column, row)
                                : Long.toString(column.number(row)));
            case DATE, TIMESTAMP, TIMESTAMPTZ -> {
                if (Moments.isInfinite(column.number(row))) {
                    ValueWriter.PLAIN.write(column, row, out);
                } else {
                    ValueWriter.writeClock(
                            column.number(row) * (column.type().kind() == Kind.DATE ? Moments.MICROS_PER_DAY : 1), out);
                }
            }
            case INTEGER, TIME, TEXT, BINARY -> ValueWriter.PLAIN.write(column, row, out);
        }
    }
}
