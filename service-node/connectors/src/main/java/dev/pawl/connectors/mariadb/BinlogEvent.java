package dev.pawl.connectors.mariadb;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.zip.Inflater;
import java.util.zip.InflaterInputStream;

/** One event of a binary log, without its header and checksum. */
final class BinlogEvent {
    enum Kind {
        /** The first of a file. */
        FORMAT,
        ROTATE,
        HEARTBEAT,
        MYSQL_GTID,
        MARIADB_GTID,
        STATEMENT,
        TABLE,
        INSERT,
        UPDATE,
        DELETE,
        PARTIAL_UPDATE,
        COMMIT,
        XA_PREPARE,
        COMPRESSED_TRANSACTION,
        /** Changes no row, or only comes with a statement. */
        ASIDE,
        /** An incident, by which the server says that its log lacks something; or a type that is new. */
        UNKNOWN
    }

    /** @param characterSet the number of a collation of the client's character set */
    record Statement(String database, byte[] text, long sqlMode, int characterSet) {}

    private static final int USES_TEMPORARY_TABLE = 0x04;
    private static final int IGNORABLE = 0x80;

    final int type;
    final int flags;
    final long seconds;
    final byte[] body;

    BinlogEvent(int type, int flags, long seconds, byte[] body) {
        this.type = type;
        this.flags = flags;
        this.seconds = seconds;
        this.body = body;
    }

    Kind kind() {
        return switch (type) {
            case 15 -> Kind.FORMAT;
            case 4 -> Kind.ROTATE;
            case 27, 41 -> Kind.HEARTBEAT;
            case 33 -> Kind.MYSQL_GTID;
            case 162 -> Kind.MARIADB_GTID;
            case 2, 18, 165 -> Kind.STATEMENT;
            case 19 -> Kind.TABLE;
            case 23, 30, 166, 169 -> Kind.INSERT;
            case 24, 31, 167, 170 -> Kind.UPDATE;
            case 25, 32, 168, 171 -> Kind.DELETE;
            case 39 -> Kind.PARTIAL_UPDATE;
            case 16 -> Kind.COMMIT;
            case 38 -> Kind.XA_PREPARE;
            case 40 -> Kind.COMPRESSED_TRANSACTION;
            case 3, 5, 9, 11, 13, 14, 17, 28, 29, 34, 35, 36, 37, 42, 160, 161, 163, 164 -> Kind.ASIDE;
            default -> (flags & IGNORABLE) == 0 ? Kind.UNKNOWN : Kind.ASIDE;
        };
    }

    boolean usesTemporaryTable() {
        return (flags & USES_TEMPORARY_TABLE) != 0;
    }

    /** MariaDB's log_bin_compress. */
    boolean isCompressed() {
        return type >= 165 && type <= 171;
    }

    /** Whether rows come in their second version, which has a field of any length before the columns. */
    boolean hasExtraField() {
        return (type >= 30 && type <= 32) || (type >= 169 && type <= 171);
    }

    ByteBuffer read() {
        return wrap(body);
    }

    /** The number by which rows refer to the event that describes their table. */
    long tableNumber() {
        return little(read(), 6);
    }

    Statement statement() throws IOException {
        ByteBuffer in = read().position(8);
        int nameLength = (int) little(in, 1);
        int settingsLength = (int) little(in.position(11), 2);
        // LOAD DATA has a longer header.
        ByteBuffer settings = wrap(bytes(in.position(type == 18 ? 26 : 13), settingsLength));
        String database = new String(bytes(in, nameLength), UTF_8);
        in.get();
        long sqlMode = 0;
        int characterSet = 0;
        while (settings.hasRemaining()) {
            switch (settings.get()) {
                case 0, 3 -> settings.getInt();
                case 1 -> sqlMode = settings.getLong();
                case 6 -> bytes(settings, (int) little(settings, 1));
                case 4 -> characterSet = (int) (little(settings, 6) & 0xffff);
                // Both servers write those first.
                default -> settings.position(settings.limit());
            }
        }
        return new Statement(database, isCompressed() ? inflate(in) : bytes(in, in.remaining()), sqlMode, characterSet);
    }

    static ByteBuffer wrap(byte[] bytes) {
        return ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN);
    }

    static byte[] bytes(ByteBuffer in, int count) {
        byte[] bytes = new byte[count];
        in.get(bytes);
        return bytes;
    }

    /** An unsigned number with its lowest byte first. */
    static long little(ByteBuffer in, int count) {
        long number = 0;
        for (int at = 0; at < count; at++) {
            number |= (in.get() & 0xffL) << (8 * at);
        }
        return number;
    }

    static long big(ByteBuffer in, int count) {
        long number = 0;
        for (int at = 0; at < count; at++) {
            number = number << 8 | (in.get() & 0xffL);
        }
        return number;
    }

    /** A number whose first byte says how long it is. */
    static long packed(ByteBuffer in) {
        int first = in.get() & 0xff;
        return switch (first) {
            case 252 -> little(in, 2);
            case 253 -> little(in, 3);
            case 254 -> little(in, 8);
            default -> first;
        };
    }

    /** The rest, as MariaDB compresses events and columns. The first byte says how; zero is not at all. */
    static byte[] inflate(ByteBuffer in) throws IOException {
        int header = in.hasRemaining() ? in.get() : 0;
        bytes(in, header & 7);
        byte[] rest = bytes(in, in.remaining());
        if (header == 0) {
            return rest;
        }
        Inflater inflater = new Inflater((header & 8) != 0);
        try (InputStream inflated = new InflaterInputStream(new ByteArrayInputStream(rest), inflater)) {
            return inflated.readAllBytes();
        } finally {
            inflater.end();
        }
    }
}
