package dev.pawl.session.realtime;

import com.google.common.base.Strings;
import com.google.common.collect.Maps;
import dev.pawl.session.context.GoneBack;
import dev.pawl.session.context.SessionContext;
import dev.pawl.spi.rows.Batch;
import dev.pawl.spi.rows.Column;
import dev.pawl.spi.rows.DataType;
import dev.pawl.spi.rows.Field;
import dev.pawl.spi.stream.Delivery;
import dev.pawl.spi.stream.Stream;
import dev.pawl.spi.stream.TopicReader;
import dev.pawl.wire.ReaderState;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Reads a topic from the positions in the sinks' states, and commits each batch with the positions after it. It starts
 * at the oldest of them, and a sink that is further on gets only what it lacks.
 */
final class LogFeed implements Feed {
    private static final List<Field> FIELDS = List.of(
            new Field("id", DataType.TEXT),
            new Field("body", DataType.TEXT),
            new Field("properties", DataType.TEXT),
            new Field("key", DataType.TEXT),
            new Field("partition_no", DataType.INTEGER),
            new Field("offset_no", DataType.BIGINT),
            new Field("sent_at", DataType.TIMESTAMPTZ));
    private static final int BATCH_BYTES = 8 << 20;
    private static final long POLL_MILLIS = 100;
    /** So often it asks for new logs, which also shows a broker that is away. */
    private static final long LOOK_NANOS = Duration.ofSeconds(2).toNanos();

    /** @param partition of the session, from 1; 0 for its only one */
    record Assignment(int partition, int partitions) {
        boolean has(int log) {
            return partition == 0 || log % partitions == partition - 1;
        }
    }

    private final SessionContext context;
    private final LogTopic topic;
    private final Assignment own;
    private final List<Sink> sinks;
    private final Sink slowest;
    private final CommitPolicy policy;
    private final Observer observer;
    private Set<Integer> logs = Set.of();
    private long lastMessage;
    private long lastLook;

    LogFeed(
            SessionContext context,
            LogTopic topic,
            Assignment own,
            List<Sink> sinks,
            CommitPolicy policy,
            Observer observer) {
        this.context = context;
        this.topic = topic;
        this.own = own;
        this.sinks = sinks;
        this.slowest = sinks.get(sinks.size() - 1);
        this.policy = policy;
        this.observer = observer;
    }

    @Override
    public void run() throws IOException {
        try (TopicReader reader = topic.open()) {
            look(reader);
            context.log("Going on from " + topic.token(oldest()));
            report(List.of());
            lastMessage = System.nanoTime();
            try {
                consume(reader);
            } catch (TopicReader.OutOfRange gone) {
                look(reader);
                throw new GoneBack(topic.source().destination() + " has changed under its reader");
            }
        }
    }

    private void consume(TopicReader reader) throws IOException {
        while (rowsLeft() > 0 && !policy.isTimeToEnd(slowest.reader())) {
            List<TopicReader.Message> batch = receive(reader);
            boolean idle = batch.isEmpty() && policy.hasIdledSince(lastMessage);
            boolean looks = idle || System.nanoTime() - lastLook > LOOK_NANOS;
            if (!batch.isEmpty() || looks) {
                Map<Integer, Long> reached = reader.positions();
                for (Sink sink : sinks) {
                    commit(sink, batch, reached);
                }
                for (Sink sink : sinks) {
                    sink.vouch();
                }
                reader.acknowledge(reached);
                report(batch);
                lastMessage = batch.isEmpty() ? lastMessage : System.nanoTime();
            }
            if (looks && look(reader) && idle) {
                return;
            }
        }
    }

    /** Takes up new logs, and says whether all have been read to their ends. */
    private boolean look(TopicReader reader) throws IOException {
        TopicReader.Extent extent = reader.extent();
        lastLook = System.nanoTime();
        for (Sink sink : sinks) {
            topic.check(extent, sink.state().getTopicId(), positions(sink));
            if (sink.state().getTopicId().isEmpty()
                    || !sink.state()
                            .getPositionsMap()
                            .keySet()
                            .containsAll(extent.logs().keySet())) {
                sink.commit((found, next) -> {
                    // A log that has come since the first start must be read from its very beginning.
                    extent.logs()
                            .forEach((log, span) -> next.putPositions(
                                    log,
                                    found.getPositionsOrDefault(
                                            log, found.getTopicId().isEmpty() ? span.first() : 0)));
                    next.setTopicId(extent.id());
                    return true;
                });
                topic.check(extent, extent.id(), positions(sink));
            }
        }
        Map<Integer, Long> oldest = oldest();
        if (!logs.equals(oldest.keySet())) {
            reader.seek(oldest);
            logs = oldest.keySet();
        }
        return oldest.entrySet().stream()
                .allMatch(log -> log.getValue()
                        >= Objects.requireNonNull(extent.logs().get(log.getKey()))
                                .readable());
    }

    private List<TopicReader.Message> receive(TopicReader reader) throws IOException {
        long most = Math.min(Math.min(4L * Stream.MOST_MESSAGES, policy.commitInterval()), rowsLeft());
        List<TopicReader.Message> batch = new ArrayList<>();
        long deadline = System.nanoTime() + TimeUnit.MILLISECONDS.toNanos(POLL_MILLIS);
        for (long bytes = 0, left = POLL_MILLIS;
                batch.size() < most && bytes < BATCH_BYTES && left > 0;
                left = TimeUnit.NANOSECONDS.toMillis(deadline - System.nanoTime())) {
            TopicReader.Message message = reader.poll(Math.min(left, POLL_MILLIS));
            if (message == null && (context.supervisor().isStopping() || policy.hasIdledSince(lastMessage))) {
                break;
            }
            if (message != null) {
                lastMessage = System.nanoTime();
                deadline = batch.isEmpty() ? lastMessage + policy.flushNanos() : deadline;
                batch.add(message);
                bytes += size(message);
            }
        }
        return batch;
    }

    private void commit(Sink sink, List<TopicReader.Message> batch, Map<Integer, Long> reached) throws IOException {
        Map<Integer, Long> had = positions(sink);
        Batch.Builder rows = new Batch.Builder(FIELDS, batch.size());
        for (TopicReader.Message message : batch) {
            if (message.position() < had.getOrDefault(message.log(), 0L)) {
                continue;
            }
            if (message.delivery().fault().isEmpty()) {
                add(message, rows);
            } else if (sink.isLast()) {
                sink.reject(
                        0,
                        place(message.log()) + message.position(),
                        "the message " + message.delivery().fault(),
                        message.delivery().id());
            }
        }
        int prefixes = logs.stream().mapToInt(log -> log + 1).max().orElse(1);
        sink.apply(MicroBatch.of(
                List.of(rows.build(IntStream.range(0, prefixes)
                        .mapToObj(this::place)
                        .collect(Collectors.joining(Batch.Origin.BETWEEN_PREFIXES)))),
                0));
        sink.commit((found, next) -> {
            reached.forEach((log, position) -> next.putPositions(log, Math.max(position, had.getOrDefault(log, 0L))));
            return true;
        });
    }

    private static void add(TopicReader.Message message, Batch.Builder rows) {
        Delivery delivery = message.delivery();
        rows.column(0).addText(delivery.id());
        addText(delivery.body(), rows.column(1));
        rows.column(2).addText(delivery.properties());
        addText(message.key(), rows.column(3));
        rows.column(4).addNumber(message.log());
        rows.column(5).addNumber(message.position());
        if (delivery.sentMillis() == 0) {
            rows.column(6).addNull();
        } else {
            rows.column(6).addNumber(TimeUnit.MILLISECONDS.toMicros(delivery.sentMillis()));
        }
        rows.endRow(
                (long) message.log() << Batch.Origin.NUMBER_BITS
                        | (message.position() & ((1L << Batch.Origin.NUMBER_BITS) - 1)),
                size(message));
    }

    private static void addText(@Nullable String text, Column column) {
        if (text == null) {
            column.addNull();
        } else {
            column.addText(text);
        }
    }

    private static int size(TopicReader.Message message) {
        return Strings.nullToEmpty(message.delivery().body()).length()
                + Strings.nullToEmpty(message.key()).length()
                + message.delivery().properties().length();
    }

    private void report(List<TopicReader.Message> batch) {
        long sent = batch.isEmpty() ? 0 : batch.get(0).delivery().sentMillis();
        Map<Integer, Long> positions = oldest();
        observer.committed(
                topic.token(positions),
                List.of(positions.values().stream().mapToLong(Long::longValue).sum()),
                sent == 0 ? 0 : Math.max(0, System.currentTimeMillis() - sent));
    }

    /** Logs are not filled evenly, so the partitions count together. */
    private long rowsLeft() {
        return policy.rowsLeftOfAll(slowest.state().getReadersMap().values().stream()
                .mapToLong(ReaderState::getRowsRead)
                .sum());
    }

    private Map<Integer, Long> positions(Sink sink) {
        return Maps.filterKeys(sink.state().getPositionsMap(), own::has);
    }

    private Map<Integer, Long> oldest() {
        Map<Integer, Long> oldest = new TreeMap<>();
        sinks.forEach(sink -> positions(sink).forEach((log, position) -> oldest.merge(log, position, Math::min)));
        return oldest;
    }

    private String place(int log) {
        return topic.source().destination() + ", partition " + log + ", offset ";
    }
}
