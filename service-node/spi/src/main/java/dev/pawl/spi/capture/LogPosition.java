package dev.pawl.spi.capture;

import java.util.Comparator;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A place in a database's log, written as its own tools write it: {@code 0/16B3748} or {@code binlog.000003:1234}.
 *
 * @param file empty for a log that has only offsets
 */
public record LogPosition(String file, long offset) implements Comparable<LogPosition> {
    private static final Pattern IN_WAL = Pattern.compile("\\p{XDigit}{1,7}/\\p{XDigit}{1,8}");
    private static final Pattern IN_BINLOG = Pattern.compile("(.+\\.\\d+):(\\d{1,18})");
    // A binlog's number outgrows its six digits in the end.
    private static final Comparator<LogPosition> ORDER = Comparator.comparingInt(
                    (LogPosition position) -> position.file.length())
            .thenComparing(LogPosition::file)
            .thenComparingLong(LogPosition::offset);

    public static LogPosition inWal(long offset) {
        return new LogPosition("", offset);
    }

    public static Optional<LogPosition> find(String text) {
        Matcher binlog = IN_BINLOG.matcher(text);
        if (binlog.matches()) {
            return Optional.of(new LogPosition(binlog.group(1), Long.parseLong(binlog.group(2))));
        }
        return IN_WAL.matcher(text).matches()
                ? Optional.of(inWal(
                        Long.parseLong(text.split("/", 2)[0], 16) << 32 | Long.parseLong(text.split("/", 2)[1], 16)))
                : Optional.empty();
    }

    public static LogPosition parse(String text) {
        return find(text).orElseThrow(() -> new IllegalArgumentException("not a place in a log: " + text));
    }

    /** For a graph: the offset, above which a binlog's number is set. */
    public long number() {
        return file.isEmpty() ? offset : (Long.parseLong(file.substring(file.lastIndexOf('.') + 1)) << 32) + offset;
    }

    public boolean isBefore(LogPosition other) {
        return compareTo(other) < 0;
    }

    @Override
    public int compareTo(LogPosition other) {
        return ORDER.compare(this, other);
    }

    @Override
    public String toString() {
        return file.isEmpty() ? "%X/%X".formatted(offset >>> 32, offset & 0xffffffffL) : file + ":" + offset;
    }
}
