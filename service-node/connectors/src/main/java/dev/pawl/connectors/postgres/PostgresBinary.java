package dev.pawl.connectors.postgres;

import dev.pawl.spi.rows.BadValue;
import dev.pawl.spi.rows.Column;
import dev.pawl.spi.rows.DataType;
import dev.pawl.spi.rows.Moments;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.Set;
import java.util.stream.IntStream;
import org.postgresql.util.ByteConverter;

/** Values in the binary format of PostgreSQL's COPY: each is its length and its bytes. */
final class PostgresBinary {
    /** The signature, no flags and no extension. */
    static final byte[] HEADER = "PGCOPY\n\377\r\n\0\0\0\0\0\0\0\0\0".getBytes(StandardCharsets.ISO_8859_1);

    /** The types whose binary form is known here. Others travel as text. */
    static final Set<String> TYPES = Set.of(("bool int2 int4 int8 smallserial serial bigserial numeric float4 float8"
                    + " date time timestamp timestamptz text varchar bpchar json bytea")
            .split(" "));

    /** PostgreSQL counts from 2000. */
    private static final long EPOCH_DAYS = 10_957;

    private static final long EPOCH_MICROS = EPOCH_DAYS * Moments.MICROS_PER_DAY;
    /** A numeric is a list of groups of four decimal digits. */
    static final int GROUP = 10_000;

    static final int GROUP_DIGITS = 4;
    static final int NEGATIVE = 0x4000;

    private PostgresBinary() {}

    /** The bytes of each value of a type that is neither text, binary nor decimal. */
    static int width(DataType type) {
        return switch (type.kind()) {
            case BOOLEAN -> Byte.BYTES;
            case INTEGER -> type.precision() / Byte.SIZE;
            case REAL, DATE -> Integer.BYTES;
            default -> Long.BYTES;
        };
    }

    /** The values of such a type, each in the low bits of a long. */
    static long[] fixedValues(Column column) {
        return switch (column.type().kind()) {
            case REAL ->
                IntStream.range(0, column.size())
                        .mapToLong(row -> Float.floatToRawIntBits((float) column.floating(row)))
                        .toArray();
            case DATE -> since(column, EPOCH_DAYS, Integer.MAX_VALUE);
            case TIMESTAMP, TIMESTAMPTZ -> since(column, EPOCH_MICROS, Long.MAX_VALUE);
            default -> column.numbers();
        };
    }

    /** Adds the value that starts at {@code at}, after its length. */
    static void read(ByteBuffer row, int at, int length, Column into) {
        switch (into.type().kind()) {
            case TEXT, BINARY -> into.addBytes(row.array(), at, length);
            case DECIMAL -> readNumeric(row, at, length, into);
            case INTEGER ->
                into.addNumber(length == 8 ? row.getLong(at) : length == 4 ? row.getInt(at) : row.getShort(at));
            case BOOLEAN -> into.addNumber(row.get(at));
            case REAL -> into.addFloating(row.getFloat(at));
            case DOUBLE -> into.addFloating(row.getDouble(at));
            case TIME -> into.addNumber(row.getLong(at));
            case DATE -> into.addNumber(moment(row.getInt(at), EPOCH_DAYS, Integer.MAX_VALUE));
            case TIMESTAMP, TIMESTAMPTZ -> into.addNumber(moment(row.getLong(at), EPOCH_MICROS, Long.MAX_VALUE));
        }
    }

    private static long[] since(Column moments, long epoch, long infinity) {
        long[] since = new long[moments.size()];
        for (int row = 0; row < since.length; row++) {
            long moment = moments.number(row);
            since[row] = !Moments.isInfinite(moment) ? moment - epoch : moment > 0 ? infinity : -infinity - 1;
        }
        return since;
    }

    private static long moment(long since, long epoch, long infinity) {
        if (since != infinity && since >= Moments.INFINITY - epoch) {
            throw new BadValue("is too far from today");
        }
        return since == infinity ? Moments.INFINITY : since == -infinity - 1 ? -Moments.INFINITY : since + epoch;
    }

    private static void readNumeric(ByteBuffer row, int at, int length, Column into) {
        int count = row.getShort(at);
        int sign = row.getShort(at + 4);
        if (sign != 0 && sign != NEGATIVE) {
            throw new BadValue("is not a finite number");
        }
        if (count < 0 || count > 4 || into.type().precision() == 0) {
            into.addDecimal((BigDecimal) ByteConverter.numeric(row.array(), at, length));
            return;
        }
        long unscaled = 0;
        for (int group = 0; group < count; group++) {
            unscaled = unscaled * GROUP + row.getShort(at + 8 + group * Short.BYTES);
        }
        int weight = row.getShort(at + 2);
        into.addScaled(sign == 0 ? unscaled : -unscaled, (count - 1 - weight) * GROUP_DIGITS);
    }
}
