package dev.pawl.connectors.mariadb;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.pawl.connectors.mariadb.BinlogDump.Placed;
import dev.pawl.spi.SessionException;
import dev.pawl.spi.capture.Capture;
import dev.pawl.spi.capture.LogPosition;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Makes a binary log's events into transactions, in the order in which they committed. An XA transaction is logged when
 * it is prepared, and takes effect, if at all, where a later statement commits it.
 */
final class BinlogCommits implements AutoCloseable {
    private static final Pattern CONTROL = Pattern.compile(
            "(?s)(BEGIN|COMMIT|ROLLBACK TO|ROLLBACK|SAVEPOINT|XA (?:START|END|COMMIT|ROLLBACK))(?: (.*))?");
    private static final int STANDS_ALONE = 1;

    /**
     * The log between two places from which it can be read.
     *
     * @param events the statements, and the rows of the captured tables; the receiver closes it
     */
    record Stretch(LogPosition start, LogPosition end, BinlogTransaction events) {}

    private final BinlogCapture capture;
    private final Set<Long> capturedTables = new HashSet<>();
    private final Map<String, BinlogTransaction> prepared = new HashMap<>();
    private @Nullable BinlogTransaction open;
    private LogPosition begun;
    private String xid = "";
    private String gtid = "";

    /** All that was prepared from here on has been seen. Null if this is itself a search for such. */
    private @Nullable LogPosition seenFrom;

    /** @param searching whether only prepared transactions are wanted, so that it may miss one that is committed */
    BinlogCommits(BinlogCapture capture, LogPosition start, boolean searching) {
        this.capture = capture;
        this.begun = start;
        this.seenFrom = searching ? null : start;
    }

    /** That of MySQL's last transaction; empty if none has been seen. */
    String gtid() {
        return gtid;
    }

    /** Gives nothing inside a transaction. */
    Optional<Stretch> accept(Placed placed) throws IOException {
        BinlogEvent event = placed.event();
        if (open == null) {
            begun = placed.start();
        }
        switch (event.kind()) {
            case HEARTBEAT, ROTATE, COMPRESSED_TRANSACTION -> {
                return Optional.empty();
            }
            // A transaction that is open at the end of a file was cut short by a crash, and rolled back.
            case FORMAT -> abandon();
            case MYSQL_GTID -> gtid = mySqlGtid(event.read());
            case MARIADB_GTID -> {
                if ((event.body[12] & STANDS_ALONE) == 0) {
                    begin(placed);
                }
            }
            case STATEMENT -> {
                return statement(placed);
            }
            case TABLE -> table(placed);
            case INSERT, UPDATE, DELETE, PARTIAL_UPDATE -> {
                BinlogTransaction transaction = inside(placed);
                if (capturedTables.contains(event.tableNumber())) {
                    transaction.add(event);
                }
            }
            case COMMIT -> {
                return end(placed, inside(placed));
            }
            case XA_PREPARE -> {
                if (event.body[0] != 0) {
                    return end(placed, inside(placed));
                }
                prepared.put(xid, inside(placed));
                open = null;
            }
            case UNKNOWN -> {
                return keep(placed);
            }
            case ASIDE -> {}
        }
        return passed(placed);
    }

    @Override
    public void close() throws IOException {
        abandon();
        for (BinlogTransaction transaction : prepared.values()) {
            transaction.close();
        }
    }

    private Optional<Stretch> statement(Placed placed) throws IOException {
        Matcher control = CONTROL.matcher(new String(placed.event().statement().text(), UTF_8));
        if (!control.matches()) {
            return keep(placed);
        }
        String argument = String.valueOf(control.group(2));
        switch (control.group(1)) {
            case "BEGIN", "XA START" -> begin(placed);
            case "SAVEPOINT" -> inside(placed).savepoint(SqlWords.of(argument).name());
            case "ROLLBACK TO" ->
                inside(placed).rollBackTo(SqlWords.of(argument).name());
            case "XA END" -> xid = argument;
            case "XA COMMIT" -> {
                return end(placed, takePrepared(argument, placed));
            }
            case "XA ROLLBACK" -> {
                BinlogTransaction undone = prepared.remove(argument);
                if (undone != null) {
                    undone.close();
                }
            }
            case "ROLLBACK" -> {
                inside(placed).rollBack();
                return end(placed, inside(placed));
            }
            default -> {
                return end(placed, inside(placed));
            }
        }
        return passed(placed);
    }

    private void table(Placed placed) throws IOException {
        BinlogTransaction transaction = inside(placed);
        List<String> name = BinlogRows.tableName(placed.event());
        if (capture.find(name.get(0), name.get(1)) >= 0) {
            capturedTables.add(placed.event().tableNumber());
            transaction.add(placed.event());
        } else {
            capturedTables.remove(placed.event().tableNumber());
        }
    }

    private void begin(Placed placed) {
        if (open == null) {
            open = new BinlogTransaction();
            begun = placed.start();
            capturedTables.clear();
        }
    }

    private Optional<Stretch> keep(Placed placed) throws IOException {
        BinlogTransaction transaction = open == null ? new BinlogTransaction() : open;
        transaction.add(placed.event());
        return open == null ? end(placed, transaction) : Optional.empty();
    }

    private Optional<Stretch> passed(Placed placed) {
        return open == null ? end(placed, new BinlogTransaction()) : Optional.empty();
    }

    private Optional<Stretch> end(Placed placed, BinlogTransaction transaction) {
        open = null;
        return Optional.of(new Stretch(begun, placed.end(), transaction));
    }

    private BinlogTransaction inside(Placed placed) {
        if (open == null) {
            throw new SessionException("the binary log was read from the middle of a transaction, at " + placed.start()
                    + "; give `pawl reset` a token from `pawl status` or a session's log, or none for a cold start");
        }
        return open;
    }

    private void abandon() throws IOException {
        if (open != null) {
            open.close();
            open = null;
        }
    }

    /** One that was prepared before the stream's start is looked for in the log, a file at a time, backwards. */
    private BinlogTransaction takePrepared(String wanted, Placed commit) throws IOException {
        while (!prepared.containsKey(wanted) && seenFrom != null) {
            LogPosition until = seenFrom;
            LogPosition from = capture.fileStartBefore(until)
                    .orElseThrow(() -> new SessionException("the XA transaction " + wanted + " is committed at "
                            + commit.start() + ", and the server no longer has the binary log with its rows; keep logs"
                            + " longer, " + Capture.RESET));
            search(from, until);
            seenFrom = from;
        }
        BinlogTransaction found = prepared.remove(wanted);
        return found == null ? new BinlogTransaction() : found;
    }

    private void search(LogPosition from, LogPosition until) throws IOException {
        try (BinlogDump dump = new BinlogDump(capture, from, BinlogDump.TO_THE_END);
                BinlogCommits earlier = new BinlogCommits(capture, from, true)) {
            for (Optional<Placed> next = dump.take();
                    next.isPresent() && next.get().start().isBefore(until);
                    next = dump.take()) {
                Optional<Stretch> stretch = earlier.accept(next.get());
                if (stretch.isPresent()) {
                    stretch.get().events().close();
                }
            }
            // An id can be used again, and then its later use is the one that counts.
            earlier.prepared.entrySet().removeIf(each -> prepared.putIfAbsent(each.getKey(), each.getValue()) == null);
        }
    }

    private static String mySqlGtid(ByteBuffer in) {
        long number = in.getLong(17);
        in.order(ByteOrder.BIG_ENDIAN);
        return new UUID(in.getLong(1), in.getLong(9)) + ":" + number;
    }
}
