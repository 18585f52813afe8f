package dev.pawl.session.realtime;

import java.util.Comparator;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.postgresql.replication.LogSequenceNumber;

/**
 * A place in a database's log, written as its own tools write it: {@code 0/16B3748} or {@code binlog.000003:1234}.
 *
 * @param file empty for PostgreSQL
 */
record Position(String file, long offset) implements Comparable<Position> {
    private static final Pattern IN_WAL = Pattern.compile("\\p{XDigit}{1,7}/\\p{XDigit}{1,8}");
    private static final Pattern IN_BINLOG = Pattern.compile("(.+\\.\\d+):(\\d{1,18})");
    // A binlog's number outgrows its six digits in the end.
    private static final Comparator<Position> ORDER = Comparator.comparingInt(
                    (Position position) -> position.file.length())
            .thenComparing(Position::file)
            .thenComparingLong(Position::offset);

    static Position inWal(long offset) {
        return new Position("", offset);
    }

    static Optional<Position> find(String text) {
        Matcher binlog = IN_BINLOG.matcher(text);
        if (binlog.matches()) {
            return Optional.of(new Position(binlog.group(1), Long.parseLong(binlog.group(2))));
        }
        return IN_WAL.matcher(text).matches()
                ? Optional.of(inWal(LogSequenceNumber.valueOf(text).asLong()))
                : Optional.empty();
    }

    static Position parse(String text) {
        return find(text).orElseThrow(() -> new IllegalArgumentException("not a place in a log: " + text));
    }

    /** For a graph: the offset, above which a binlog's number is set. */
    long number() {
        return file.isEmpty() ? offset : (Long.parseLong(file.substring(file.lastIndexOf('.') + 1)) << 32) + offset;
    }

    boolean isBefore(Position other) {
        return compareTo(other) < 0;
    }

    @Override
    public int compareTo(Position other) {
        return ORDER.compare(this, other);
    }

    @Override
    public String toString() {
        return file.isEmpty() ? LogSequenceNumber.valueOf(offset).asString() : file + ":" + offset;
    }
}
