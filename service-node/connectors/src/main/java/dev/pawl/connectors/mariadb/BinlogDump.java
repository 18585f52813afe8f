package dev.pawl.connectors.mariadb;

import static dev.pawl.connectors.mariadb.BinlogEvent.bytes;
import static dev.pawl.connectors.mariadb.BinlogEvent.little;
import static dev.pawl.connectors.mariadb.BinlogEvent.packed;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import com.github.luben.zstd.ZstdInputStream;
import dev.pawl.spi.Background;
import dev.pawl.spi.SessionException;
import dev.pawl.spi.capture.Capture;
import dev.pawl.spi.capture.LogPosition;
import dev.pawl.spi.database.DatabaseLink;
import dev.pawl.spi.database.Dialect;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.InterruptedIOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Arrays;
import java.util.Optional;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.Semaphore;
import java.util.function.Consumer;
import java.util.zip.CRC32;
import org.jspecify.annotations.Nullable;
import org.mariadb.jdbc.Connection;
import org.mariadb.jdbc.Statement;
import org.mariadb.jdbc.client.Completion;
import org.mariadb.jdbc.client.Context;
import org.mariadb.jdbc.client.socket.Reader;
import org.mariadb.jdbc.client.socket.Writer;
import org.mariadb.jdbc.client.util.ClosableLock;
import org.mariadb.jdbc.export.ExceptionFactory;
import org.mariadb.jdbc.message.ClientMessage;

/**
 * Asks the server for its binary log from a file and offset, as a replica does, and reads the events ahead on a thread.
 * It asks on an ordinary connection, which therefore logs in and encrypts as any other. It never asks by GTID, which
 * would leave it to the server where to start.
 */
final class BinlogDump implements AutoCloseable {
    /** As a reader's id: be told when the log ends, and displace no other reader. */
    static final int TO_THE_END = 0;

    private static final int COMMAND = 0x12;
    private static final int HEADER = 19;
    private static final int CHECKSUM = 4;
    private static final int MOST_BYTES_AHEAD = 8 << 20;
    private static final Duration LONGEST_SILENCE = Duration.ofMinutes(1);
    private static final String ANNOUNCEMENT = "SET @mariadb_slave_capability = 4, @master_binlog_checksum = 'NONE',"
            + " @source_binlog_checksum = 'NONE', @master_heartbeat_period = 250000000,"
            + " @source_heartbeat_period = 250000000";

    /**
     * @param end the place after it
     * @param fileBegun when the server began that file, in seconds
     */
    record Placed(BinlogEvent event, LogPosition start, LogPosition end, long fileBegun) {}

    private final Capture capture;
    private final DatabaseLink database;
    private final int readerId;
    private final BlockingQueue<Optional<Placed>> events = new LinkedBlockingQueue<>();
    private final Semaphore room = new Semaphore(MOST_BYTES_AHEAD);
    private volatile @Nullable Throwable failure;
    private volatile boolean closed;
    private boolean ended;

    private LogPosition position;
    private boolean checksums;
    private long fileBegun;

    BinlogDump(Capture capture, LogPosition start, int readerId) {
        this.capture = capture;
        this.database = capture.database.another();
        this.readerId = readerId;
        this.position = start;
        java.sql.Connection connection = database.connection();
        Background.named("binlog").newThread(() -> run(connection)).start();
    }

    /** The next event, unless the time is up or the log has ended. */
    Optional<Placed> poll(long nanos) throws IOException {
        try {
            Optional<Placed> next = events.poll(nanos, NANOSECONDS);
            if (next == null) {
                return Optional.empty();
            }
            ended = next.isEmpty();
            if (ended && failure != null) {
                throw capture.failure(failure);
            } else if (ended && readerId != TO_THE_END) {
                throw capture.outage("the server stopped sending its log");
            }
            next.ifPresent(placed -> room.release(weight(placed.event())));
            return next;
        } catch (InterruptedException e) {
            throw new InterruptedIOException();
        }
    }

    /** The next event, unless the log has ended. */
    Optional<Placed> take() throws IOException {
        Optional<Placed> next = Optional.empty();
        while (next.isEmpty() && !ended) {
            capture.host.checkStop();
            next = poll(MILLISECONDS.toNanos(100));
        }
        return next;
    }

    /** The thread cuts the connection at the next event or heartbeat. */
    @Override
    public void close() {
        closed = true;
    }

    private void run(java.sql.Connection connection) {
        try {
            Dialect.execute(connection, ANNOUNCEMENT);
            connection.setNetworkTimeout(Runnable::run, (int) LONGEST_SILENCE.toMillis());
            connection.unwrap(Connection.class).getClient().execute(new Request(), false);
        } catch (SQLException | RuntimeException | OutOfMemoryError e) {
            failure = e;
        } finally {
            events.add(Optional.empty());
            database.abort();
        }
    }

    private void receive(byte[] packet) throws IOException {
        ByteBuffer header = BinlogEvent.wrap(packet).position(1).slice().order(ByteOrder.LITTLE_ENDIAN);
        BinlogEvent.Kind kind = event(header, new byte[0]).kind();
        if (kind == BinlogEvent.Kind.FORMAT) {
            checksums = packet[packet.length - CHECKSUM - 1] == 1;
            fileBegun = Integer.toUnsignedLong(header.getInt(0));
        } else if (checksums && kind != BinlogEvent.Kind.HEARTBEAT) {
            verify(packet);
        }
        BinlogEvent event =
                event(header, Arrays.copyOfRange(packet, 1 + HEADER, packet.length - (checksums ? CHECKSUM : 0)));
        LogPosition start = position;
        int end = header.getInt(13);
        if (kind == BinlogEvent.Kind.ROTATE) {
            ByteBuffer in = event.read();
            long offset = in.getLong();
            position = new LogPosition(new String(bytes(in, in.remaining()), UTF_8), offset);
            return;
        } else if (end != 0 && kind != BinlogEvent.Kind.HEARTBEAT) {
            // The header has only the low 32 bits of the offset, and none for an event that is sent out of its place.
            position = new LogPosition(start.file(), start.offset() + Math.max(0, end - (int) start.offset()));
        }
        if (kind == BinlogEvent.Kind.COMPRESSED_TRANSACTION) {
            unpack(event, start);
        } else {
            hand(event, start);
        }
    }

    private void verify(byte[] packet) {
        CRC32 sum = new CRC32();
        sum.update(packet, 1, packet.length - 1 - CHECKSUM);
        if ((int) sum.getValue() != BinlogEvent.wrap(packet).getInt(packet.length - CHECKSUM)) {
            throw new SessionException("the binary log is damaged at " + position + ", or no event starts there");
        }
    }

    /** MySQL's binlog_transaction_compression. */
    private void unpack(BinlogEvent transaction, LogPosition start) throws IOException {
        ByteBuffer in = transaction.read();
        boolean compressed = true;
        for (long field = packed(in); field != 0; field = packed(in)) {
            byte[] value = bytes(in, (int) packed(in));
            compressed &= field != 2 || value[0] == 0;
        }
        InputStream rest = new ByteArrayInputStream(transaction.body, in.position(), in.remaining());
        try (InputStream inner = compressed ? new ZstdInputStream(rest) : rest) {
            for (byte[] first = inner.readNBytes(HEADER); first.length > 0; first = inner.readNBytes(HEADER)) {
                ByteBuffer header = BinlogEvent.wrap(first);
                hand(event(header, inner.readNBytes(header.getInt(9) - HEADER)), start);
            }
        }
    }

    private static BinlogEvent event(ByteBuffer header, byte[] body) {
        return new BinlogEvent(
                header.get(4) & 0xff, header.getShort(17), Integer.toUnsignedLong(header.getInt(0)), body);
    }

    private void hand(BinlogEvent event, LogPosition start) throws InterruptedIOException {
        try {
            while (!closed) {
                if (room.tryAcquire(weight(event), 100, MILLISECONDS)) {
                    events.add(Optional.of(new Placed(event, start, position, fileBegun)));
                    return;
                }
            }
        } catch (InterruptedException e) {
            throw new InterruptedIOException();
        }
    }

    private static int weight(BinlogEvent event) {
        return Math.min(event.body.length + 200, MOST_BYTES_AHEAD);
    }

    /** The driver's way to send a command that it does not know, and to read its answer. */
    private final class Request implements ClientMessage {
        @Override
        public int encode(Writer writer, Context context) throws IOException {
            writer.initPacket();
            writer.writeByte(COMMAND);
            writer.writeInt((int) position.offset());
            writer.writeShort((short) (readerId == TO_THE_END ? 1 : 0));
            writer.writeInt(readerId);
            writer.writeBytes(position.file().getBytes(UTF_8));
            writer.flush();
            return 1;
        }

        @Override
        public Completion readPacket(
                Statement statement,
                int fetchSize,
                long maxRows,
                int concurrency,
                int resultType,
                boolean closeOnCompletion,
                Reader reader,
                Writer writer,
                Context context,
                ExceptionFactory exceptions,
                ClosableLock lock,
                boolean trace,
                ClientMessage message,
                Consumer<String> redirect)
                throws IOException, SQLException {
            while (!closed) {
                byte[] packet = reader.readPacket(false);
                if (packet[0] == (byte) 0xff) {
                    ByteBuffer in = BinlogEvent.wrap(packet).position(1);
                    int code = (int) little(in, 2);
                    String state = new String(bytes(in, 6), UTF_8).substring(1);
                    throw new SQLException(new String(bytes(in, in.remaining()), UTF_8), state, code);
                } else if (packet[0] != 0) {
                    break;
                }
                receive(packet);
            }
            return new Completion() {};
        }
    }
}
