package dev.pawl.connectors.mariadb;

import static dev.pawl.connectors.mariadb.BinlogEvent.big;
import static dev.pawl.connectors.mariadb.BinlogEvent.bytes;
import static dev.pawl.connectors.mariadb.BinlogEvent.little;

import dev.pawl.spi.SessionException;
import dev.pawl.spi.capture.Capture;
import dev.pawl.spi.capture.Capture.Table;
import dev.pawl.spi.capture.ChangeStream;
import java.io.IOException;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.StringJoiner;
import java.util.UUID;

/**
 * Spells the values in a binary log as a query of the table gives them. So one that Pawl's type cannot hold, such as a
 * zero date or a TIME of 30 hours, is a bad row in the log as it is in a snapshot.
 */
final class BinlogValues {
    /** Stands for a column that the server keeps to itself. */
    static final BinlogColumn HIDDEN = BinlogColumn.parse(SqlWords.of("hidden blob"), "");

    static final int OLD_TIMESTAMP = 7;
    static final int DATE = 10;
    static final int OLD_TIME = 11;
    static final int OLD_DATETIME = 12;
    static final int DECIMAL = 246;
    private static final int TINYINT = 1;
    private static final int SMALLINT = 2;
    private static final int INT = 3;
    private static final int FLOAT = 4;
    private static final int DOUBLE = 5;
    private static final int BIGINT = 8;
    private static final int MEDIUMINT = 9;
    private static final int YEAR = 13;
    private static final int VARCHAR = 15;
    private static final int BIT = 16;
    private static final int TIMESTAMP = 17;
    private static final int DATETIME = 18;
    private static final int TIME = 19;
    private static final int COMPRESSED_BLOB = 140;
    private static final int COMPRESSED_VARCHAR = 141;
    private static final int VECTOR = 242;
    private static final int JSON = 245;
    private static final int ENUM = 247;
    private static final int SET = 248;
    private static final int BLOB = 252;
    private static final int CHAR = 254;
    private static final int GEOMETRY = 255;

    /** MariaDB's types that it logs as strings. */
    private static final Set<String> STORED_AS_STRINGS = Set.of("uuid", "inet4", "inet6", "json", "vector");

    private static final int[] BYTES_FOR_DIGITS = {0, 1, 1, 2, 2, 3, 3, 4, 4, 4};
    private static final long[] MICROS_IN_UNIT = {0, 10_000, 100, 1};

    private final Table table;
    private final BinlogText text;

    BinlogValues(Table table, BinlogText text) {
        this.table = table;
        this.text = text;
    }

    /** How many bytes the log has about a column beside its type. */
    static int detailLength(int type) {
        return switch (type) {
            case FLOAT, DOUBLE, TIMESTAMP, DATETIME, TIME, COMPRESSED_BLOB, VECTOR, JSON, BLOB, GEOMETRY -> 1;
            case VARCHAR, BIT, COMPRESSED_VARCHAR, DECIMAL, CHAR -> 2;
            default -> 0;
        };
    }

    /** Whether the log's type can be the column's. */
    static boolean fits(int type, BinlogColumn column) {
        boolean string = !column.characterSet().isEmpty();
        return switch (type) {
            case VARCHAR, COMPRESSED_BLOB, COMPRESSED_VARCHAR, BLOB, CHAR ->
                string || STORED_AS_STRINGS.contains(column.type());
            // MariaDB 5.3 stored fractions in a way that the log does not describe.
            case OLD_TIMESTAMP, OLD_TIME, OLD_DATETIME -> !string && column.size() == 0;
            default -> !string;
        };
    }

    String read(ByteBuffer in, int type, int detail, BinlogColumn column) throws IOException {
        return switch (type) {
            case TINYINT -> integer(in, 1, column);
            case SMALLINT -> integer(in, 2, column);
            case MEDIUMINT -> integer(in, 3, column);
            case INT -> integer(in, 4, column);
            case BIGINT -> integer(in, 8, column);
            case FLOAT -> Float.toString(in.getFloat());
            case DOUBLE ->
                column.scale() > 0
                        ? MariaDbSpelling.fixed(in.getDouble(), column.scale())
                        : Double.toString(in.getDouble());
            case DECIMAL -> decimal(in, detail & 0xff, detail >> 8);
            case BIT -> Long.toUnsignedString(big(in, (detail >> 8) + ((detail & 0xff) + 7) / 8));
            case YEAR -> year(little(in, 1), column);
            case DATE -> date(little(in, 3));
            case TIME -> time(packedMoment(in, 3, detail));
            case DATETIME -> dateTime(packedMoment(in, 5, detail));
            case TIMESTAMP -> timestamp(big(in, 4), big(in, (detail + 1) / 2) * MICROS_IN_UNIT[(detail + 1) / 2]);
            case OLD_TIME -> oldTime(little(in, 3) << 40 >> 40);
            case OLD_DATETIME -> oldDateTime(in.getLong());
            case OLD_TIMESTAMP -> timestamp(little(in, 4), 0);
            case VARCHAR -> string(counted(in, detail > 255 ? 2 : 1), column);
            case BLOB -> string(counted(in, detail), column);
            case COMPRESSED_VARCHAR -> string(inflate(counted(in, detail > 255 ? 2 : 1)), column);
            case COMPRESSED_BLOB -> string(inflate(counted(in, detail)), column);
            case GEOMETRY, VECTOR -> ChangeStream.hex(counted(in, detail));
            case JSON -> BinlogJson.spell(counted(in, detail));
            case CHAR -> fixed(in, detail & 0xff, detail >> 8, column);
            default ->
                throw new SessionException("the column " + column.name() + " of " + table.id() + " has a type, "
                        + column.type() + ", whose changes Pawl cannot read; load the table with a batch session");
        };
    }

    /** Groups of nine digits, the highest first. All bits of a negative number are inverted, and the first of any. */
    static String decimal(ByteBuffer in, int precision, int scale) {
        int whole = precision - scale;
        byte[] stored =
                bytes(in, whole / 9 * 4 + BYTES_FOR_DIGITS[whole % 9] + scale / 9 * 4 + BYTES_FOR_DIGITS[scale % 9]);
        boolean negative = stored[0] >= 0;
        stored[0] ^= (byte) 0x80;
        for (int at = 0; negative && at < stored.length; at++) {
            stored[at] = (byte) ~stored[at];
        }
        ByteBuffer groups = ByteBuffer.wrap(stored);
        StringBuilder digits = new StringBuilder(negative ? "-0" : "0");
        for (int done = 0; done < precision; ) {
            int count = done == 0 && whole % 9 > 0 ? whole % 9 : Math.min(9, precision - done);
            digits.append(padded(big(groups, BYTES_FOR_DIGITS[count]), count));
            done += count;
        }
        return new BigDecimal(new BigInteger(digits.toString()), scale).toPlainString();
    }

    /** @param packed hours, minutes and seconds, above 24 bits of microseconds */
    static String time(long packed) {
        long size = Math.abs(packed);
        long clock = size >> 24;
        return (packed < 0 ? "-" : "") + clock(clock >> 12, clock >> 6 & 63, clock & 63) + "."
                + padded(size & 0xffffff, 6);
    }

    /** @param packed the months since the year 0 and the day, above a time */
    static String dateTime(long packed) {
        long months = packed >> 46;
        return date(months / 13, months % 13, packed >> 41 & 31) + " " + time(packed & ((1L << 41) - 1));
    }

    private static long packedMoment(ByteBuffer in, int wholeBytes, int digits) {
        int fractionBytes = (digits + 1) / 2;
        int count = wholeBytes + fractionBytes;
        long signed = big(in, count) - (1L << (8 * count - 1));
        long size = Math.abs(signed);
        long micros = (size & ((1L << (8 * fractionBytes)) - 1)) * MICROS_IN_UNIT[fractionBytes];
        return Long.signum(signed) * ((size >> (8 * fractionBytes) << 24) + micros);
    }

    private static String timestamp(long seconds, long micros) {
        return seconds == 0 && micros == 0
                ? "0000-00-00 00:00:00"
                : Instant.ofEpochSecond(seconds, micros * 1000).toString();
    }

    private static String year(long stored, BinlogColumn column) {
        long year = stored == 0 ? 0 : 1900 + stored;
        return Long.toString(column.size() == 2 ? year % 100 : year);
    }

    private static String oldTime(long digits) {
        long size = Math.abs(digits);
        return (digits < 0 ? "-" : "") + clock(size / 10_000, size / 100 % 100, size % 100);
    }

    private static String oldDateTime(long digits) {
        long day = digits / 1_000_000;
        return date(day / 10_000, day / 100 % 100, day % 100) + " " + oldTime(digits % 1_000_000);
    }

    private static String date(long packed) {
        return date(packed >> 9, packed >> 5 & 15, packed & 31);
    }

    private static String date(long year, long month, long day) {
        return padded(year, 4) + "-" + padded(month, 2) + "-" + padded(day, 2);
    }

    private static String clock(long hours, long minutes, long seconds) {
        return padded(hours, 2) + ":" + padded(minutes, 2) + ":" + padded(seconds, 2);
    }

    private static String padded(long number, int digits) {
        String plain = Long.toString(number);
        return "0".repeat(Math.max(0, digits - plain.length())) + plain;
    }

    private static String integer(ByteBuffer in, int count, BinlogColumn column) {
        long bits = little(in, count);
        int unused = Long.SIZE - 8 * count;
        return column.unsigned() ? Long.toUnsignedString(bits) : Long.toString(bits << unused >> unused);
    }

    private static byte[] counted(ByteBuffer in, int lengthBytes) {
        return bytes(in, (int) little(in, lengthBytes));
    }

    private static byte[] inflate(byte[] stored) throws IOException {
        return BinlogEvent.inflate(ByteBuffer.wrap(stored));
    }

    /** CHAR shares its type with ENUM and SET, and two bits of the real one hold more of its length. */
    private String fixed(ByteBuffer in, int realType, int lowLength, BinlogColumn column) throws IOException {
        if (realType == ENUM || realType == SET) {
            return labels(little(in, lowLength), realType == SET, column);
        }
        int length = lowLength | (((realType & 0x30) ^ 0x30) << 4);
        byte[] stored = counted(in, length > 255 ? 2 : 1);
        // The log leaves out the padding.
        byte[] whole = Arrays.copyOf(stored, length);
        return switch (column.type()) {
            case "uuid" ->
                new UUID(
                                ByteBuffer.wrap(whole).getLong(),
                                ByteBuffer.wrap(whole).getLong(8))
                        .toString();
            case "inet4", "inet6" -> text.address(whole, column.type());
            default -> string(column.characterSet().equals(BinlogColumn.BYTES) ? whole : stored, column);
        };
    }

    private String labels(long stored, boolean set, BinlogColumn column) throws IOException {
        List<String> labels = column.labels();
        if ((set ? Long.SIZE - Long.numberOfLeadingZeros(stored) : stored) > labels.size()) {
            throw new SessionException("the binary log has a value of " + column.name() + " that the definition of "
                    + table.id() + " in the restart token lacks; " + Capture.RESET);
        }
        StringJoiner value = new StringJoiner(",").setEmptyValue("");
        if (!set && stored > 0) {
            value.add(text.label(table, column, labels.get((int) stored - 1), stored));
        }
        for (int bit = 0; set && bit < labels.size(); bit++) {
            // The server writes no comma after an empty label that comes first.
            if ((stored >>> bit & 1) == 1
                    && (value.length() > 0 || !labels.get(bit).isEmpty())) {
                value.add(text.label(table, column, labels.get(bit), 1L << bit));
            }
        }
        return value.toString();
    }

    private String string(byte[] stored, BinlogColumn column) throws IOException {
        String characterSet = column.type().equals("json") ? "utf8mb4" : column.characterSet();
        return characterSet.isEmpty() || characterSet.equals(BinlogColumn.BYTES)
                ? ChangeStream.hex(stored)
                : text.decode(stored, characterSet);
    }
}
