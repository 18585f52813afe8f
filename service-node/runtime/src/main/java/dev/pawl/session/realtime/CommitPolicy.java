package dev.pawl.session.realtime;

import dev.pawl.definition.Session;
import dev.pawl.definition.Target;
import dev.pawl.session.context.Supervisor;
import dev.pawl.spi.stream.Stream;
import dev.pawl.wire.ReaderState;
import java.time.Duration;
import java.util.Objects;

/** When one partition commits, and when it ends. Counts and the start come from the state, so they survive recovery. */
final class CommitPolicy {
    private static final Duration DEFAULT_FLUSH = Duration.ofMillis(200);
    /** A transaction with queue targets also receives their state, and sends the next. */
    private static final int STATE_MESSAGES = 2;

    private final Session session;
    private final Supervisor supervisor;
    private final long quota;
    private long commitInterval;

    /** @param partition from 1, or 0 for the only one */
    CommitPolicy(Session session, Supervisor supervisor, int partition, int partitions) {
        this.session = session;
        this.supervisor = supervisor;
        Long messages = session.realTime().untilMessages();
        this.quota = messages == null
                ? Long.MAX_VALUE
                : messages / partitions + (partition > 0 && partition <= messages % partitions ? 1 : 0);
        long queues = session.targets(Target.Queue.class).size();
        this.commitInterval = queues == 0
                ? session.rowsInTransaction()
                : Math.min(session.rowsInTransaction(), (Stream.MOST_MESSAGES - STATE_MESSAGES) / queues);
    }

    long flushNanos() {
        return Objects.requireNonNullElse(session.realTime().flush(), DEFAULT_FLUSH)
                .toNanos();
    }

    long commitInterval() {
        return commitInterval;
    }

    /** Lowers the interval, for a broker that takes less in a transaction. Returns false if it is one row already. */
    boolean commitSooner() {
        long before = commitInterval;
        commitInterval = Math.max(1, Math.min(before, Stream.MOST_MESSAGES) / 4);
        return commitInterval < before;
    }

    /** The rows after which a commit need not wait for the end of a source transaction. */
    long subPacketRows() {
        long rows = session.realTime().maxRowsPerCommit();
        return rows == 0 ? Long.MAX_VALUE : rows;
    }

    long rowsLeft(ReaderState reader) {
        return quota - reader.getRowsRead();
    }

    /** Whether anything but idleness says that it is time to end. */
    boolean isOver(ReaderState reader) {
        return rowsLeft(reader) <= 0 || isTimeToEnd(reader);
    }

    /** For partitions that count their rows together. */
    long rowsLeftOfAll(long read) {
        return Objects.requireNonNullElse(session.realTime().untilMessages(), Long.MAX_VALUE) - read;
    }

    boolean isTimeToEnd(ReaderState reader) {
        Duration time = session.realTime().untilTime();
        return supervisor.isStopping()
                || (time != null && System.currentTimeMillis() - reader.getStartedMillis() >= time.toMillis());
    }

    boolean hasIdledSince(long nanoTime) {
        Duration idle = session.realTime().untilIdle();
        return idle != null && System.nanoTime() - nanoTime >= idle.toNanos();
    }
}
