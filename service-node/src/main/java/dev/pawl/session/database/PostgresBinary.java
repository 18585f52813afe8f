package dev.pawl.session.database;

import dev.pawl.session.rows.BadValue;
import dev.pawl.session.rows.ByteSink;
import dev.pawl.session.rows.Column;
import dev.pawl.session.rows.Moments;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.Set;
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
    private static final int GROUP = 10_000;

    private static final int GROUP_DIGITS = 4;
    private static final int NEGATIVE = 0x4000;

    private PostgresBinary() {}

    static void write(Column column, int row, ByteSink out) {
        if (column.isNull(row)) {
            out.putInt(-1);
            return;
        }
        switch (column.type().kind()) {
            case TEXT, BINARY -> {
                out.putInt(column.length(row));
                out.put(column.bytes(), column.start(row), column.length(row));
            }
            case DECIMAL -> writeNumeric(column, row, out);
            case INTEGER -> writeInteger(column.number(row), column.type().precision(), out);
            case BOOLEAN -> writeInteger(column.number(row), Byte.SIZE, out);
            case REAL -> writeInteger(Float.floatToRawIntBits((float) column.floating(row)), Float.SIZE, out);
            case DOUBLE, TIME -> writeInteger(column.number(row), Long.SIZE, out);
            case DATE -> writeInteger(since(column.number(row), EPOCH_DAYS, Integer.MAX_VALUE), Integer.SIZE, out);
            case TIMESTAMP, TIMESTAMPTZ ->
                writeInteger(since(column.number(row), EPOCH_MICROS, Long.MAX_VALUE), Long.SIZE, out);
        }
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
            case DOUBLE, TIME -> into.addNumber(row.getLong(at));
            case DATE -> into.addNumber(moment(row.getInt(at), EPOCH_DAYS, Integer.MAX_VALUE));
            case TIMESTAMP, TIMESTAMPTZ -> into.addNumber(moment(row.getLong(at), EPOCH_MICROS, Long.MAX_VALUE));
        }
    }

    private static long since(long moment, long epoch, long infinity) {
        return !Moments.isInfinite(moment) ? moment - epoch : moment > 0 ? infinity : -infinity - 1;
    }

    private static long moment(long since, long epoch, long infinity) {
        return since == infinity ? Moments.INFINITY : since == -infinity - 1 ? -Moments.INFINITY : since + epoch;
    }

    private static void writeInteger(long value, int bits, ByteSink out) {
        out.putInt(bits / Byte.SIZE);
        switch (bits) {
            case Long.SIZE -> out.putLong(value);
            case Integer.SIZE -> out.putInt((int) value);
            case Short.SIZE -> out.putShort((int) value);
            default -> out.put((int) value);
        }
    }

    private static void writeNumeric(Column column, int row, ByteSink out) {
        int scale = column.type().scale();
        int padding = -scale & (GROUP_DIGITS - 1);
        long magnitude = Math.abs(column.number(row));
        if (column.isWide(row) || magnitude >= Column.powerOfTen(4 * GROUP_DIGITS - padding)) {
            byte[] bytes = ByteConverter.numeric(column.decimal(row));
            out.putInt(bytes.length);
            out.put(bytes);
            return;
        }
        long groups = 0;
        int count = 0;
        for (long rest = magnitude * Column.powerOfTen(padding); rest != 0; rest /= GROUP) {
            groups = groups >>> Short.SIZE | (rest % GROUP) << 3 * Short.SIZE;
            count++;
        }
        int weight = count - 1 - (scale + padding) / GROUP_DIGITS;
        out.putInt((4 + count) * Short.BYTES);
        out.putInt(count << Short.SIZE | weight & 0xFFFF);
        out.putInt((column.number(row) < 0 ? NEGATIVE << Short.SIZE : 0) | scale);
        out.putLong(groups);
        out.truncate(out.size() - (4 - count) * Short.BYTES);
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
