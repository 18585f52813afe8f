package dev.pawl.connectors.mariadb;

import dev.pawl.spi.rows.ByteSink;
import dev.pawl.spi.rows.DataType;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.math.RoundingMode;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.sql.SQLDataException;
import java.util.Arrays;
import java.util.Calendar;
import org.mariadb.jdbc.client.ColumnDecoder;
import org.mariadb.jdbc.client.Context;
import org.mariadb.jdbc.client.ReadableByteBuf;
import org.mariadb.jdbc.client.socket.Writer;
import org.mariadb.jdbc.client.util.MutableInt;
import org.mariadb.jdbc.plugin.Codec;

/**
 * Has the driver give dates, times and bits as the server means them. By itself it fails on 1980-00-00, turns the
 * year 0 into 1, moves a time that the node's zone skips, makes .14 of a time's .014, and takes digits for bits. Public
 * because the driver makes it by name.
 */
public final class MariaDbSpelling implements Codec<MariaDbSpelling.Spelled> {
    /** The server leaves out the fields at the end that are zero. */
    private static final int ALL_BYTES = 12;

    private static final int BINARY_FLAG = 128;

    /** The class to ask a result for. */
    public record Spelled(String text) {}

    @Override
    public String className() {
        return Spelled.class.getName();
    }

    @Override
    public boolean canDecode(ColumnDecoder column, Class<?> type) {
        return type == Spelled.class;
    }

    @Override
    public Spelled decodeText(
            ReadableByteBuf row, MutableInt length, ColumnDecoder column, Calendar calendar, Context context)
            throws SQLDataException {
        return isBits(column) ? bits(row, length, column, context) : new Spelled(row.readAscii(length.get()));
    }

    @Override
    public Spelled decodeBinary(
            ReadableByteBuf row, MutableInt length, ColumnDecoder column, Calendar calendar, Context context)
            throws SQLDataException {
        if (isBits(column)) {
            return bits(row, length, column, context);
        }
        ByteBuffer fields = ByteBuffer.wrap(Arrays.copyOf(row.readBytes(length.get()), ALL_BYTES))
                .order(ByteOrder.LITTLE_ENDIAN);
        ByteSink text = new ByteSink();
        String marks = column.getType().name().endsWith("DATE") ? "--" : "-- ::";
        if (column.getType().name().equals("TIME")) {
            text.put(fields.get() == 0 ? "" : "-");
            text.putDigits(fields.getInt() * 24 + fields.get(), 2);
            marks = "::";
        } else {
            text.putDigits(fields.getShort(), 4);
        }
        for (int at = 0; at < marks.length(); at++) {
            text.put(marks.charAt(at));
            text.putDigits(fields.get(), 2);
        }
        int digits = Math.min(column.getDecimals(), DataType.MICROSECOND_DIGITS);
        int micros = fields.getInt();
        if (digits > 0) {
            text.put('.');
            text.putDigits(micros, DataType.MICROSECOND_DIGITS);
            text.truncate(text.size() - DataType.MICROSECOND_DIGITS + digits);
        }
        return new Spelled(text.toString());
    }

    /** A value of a {@code double(m,d)} as the server shows it. It stores -0.06 as -0.06000000000000005. */
    public static String fixed(double stored, int places) {
        return Double.toString(BigDecimal.valueOf(stored)
                .setScale(places, RoundingMode.HALF_EVEN)
                .doubleValue());
    }

    private static boolean isBits(ColumnDecoder column) {
        return column.getType().name().equals("BIT");
    }

    /** A column sends its bytes. An expression of the same type sends either those or digits. */
    private static Spelled bits(ReadableByteBuf row, MutableInt length, ColumnDecoder column, Context context)
            throws SQLDataException {
        byte[] sent = row.readBytes(length.get());
        BigInteger number = new BigInteger(1, sent);
        String digits = new String(sent, StandardCharsets.ISO_8859_1);
        if (sent.length != (column.getPrecision() + 7) / Byte.SIZE || number.bitLength() > column.getPrecision()) {
            return new Spelled(digits.matches("\\d+") ? digits : number.toString());
        }
        boolean isExpression = context.getVersion().isMariaDBServer()
                ? (column.getFlags() & BINARY_FLAG) != 0
                : column.getTable().isEmpty();
        if (isExpression && digits.matches("\\d+")) {
            throw new SQLDataException(
                    "the bits of %s could be %s or %s; add + 0 to its expression, to make it a number"
                            .formatted(column.getColumnAlias(), digits, number));
        }
        return new Spelled(number.toString());
    }

    @Override
    public boolean canEncode(Object value) {
        return false;
    }

    @Override
    public void encodeText(Writer out, Context context, Spelled value, Calendar calendar, Long length) {
        throw new UnsupportedOperationException();
    }

    @Override
    public void encodeBinary(Writer out, Context context, Spelled value, Calendar calendar, Long length) {
        throw new UnsupportedOperationException();
    }

    @Override
    public int getApproximateTextProtocolLength(Spelled value, Long length) {
        throw new UnsupportedOperationException();
    }

    @Override
    public int getBinaryEncodeType() {
        throw new UnsupportedOperationException();
    }
}
