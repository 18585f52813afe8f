package dev.pawl.session.realtime;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.pawl.threads.Threads;
import dev.pawl.wire.Entry;
import io.debezium.embedded.Connect;
import io.debezium.engine.ChangeEvent;
import io.debezium.engine.DebeziumEngine;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.UUID;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;
import org.apache.kafka.connect.source.SourceRecord;
import org.jspecify.annotations.Nullable;

/**
 * One run of Debezium's engine, from a place between two transactions. It takes no snapshot, keeps no offsets and never
 * retries: where to start, and what to acknowledge, come from the targets' state through {@link EngineMemory}.
 */
final class DebeziumStream implements ChangeStream {
    private static final Duration CLOSE_PATIENCE = Duration.ofSeconds(15);
    private static final Map<String, String> SETTINGS = Map.ofEntries(
            Map.entry("topic.prefix", "pawl"),
            Map.entry("snapshot.mode", "no_data"),
            Map.entry("provide.transaction.metadata", "true"),
            Map.entry("tombstones.on.delete", "false"),
            Map.entry("skipped.operations", "none"),
            Map.entry("event.converting.failure.handling.mode", "fail"),
            Map.entry("errors.max.retries", "0"),
            Map.entry("poll.interval.ms", "10"),
            Map.entry("max.batch.size", "2048"),
            Map.entry("max.queue.size", "8192"),
            Map.entry("max.queue.size.in.bytes", Integer.toString(16 << 20)),
            Map.entry("offset.flush.interval.ms", "500"),
            Map.entry("record.processing.threads", "1"),
            Map.entry("extended.headers.enabled", "false"),
            Map.entry("statistics.metrics.enabled", "false"));

    private final PostgresCapture capture;
    private final ChangeReader reader;
    private final Position start;
    private final String name = "pawl-" + UUID.randomUUID();
    private final BlockingQueue<List<SourceRecord>> batches = new ArrayBlockingQueue<>(1);
    private final DebeziumEngine<ChangeEvent<SourceRecord, SourceRecord>> engine;
    private final Thread thread;
    private volatile @Nullable Position acknowledged;
    private volatile @Nullable Throwable failure;
    private volatile boolean closed;
    private boolean meterStopped;

    DebeziumStream(PostgresCapture capture, Position start) throws IOException {
        this.capture = capture;
        this.reader = new ChangeReader(capture);
        this.start = start;
        Properties properties = new Properties();
        properties.putAll(SETTINGS);
        properties.putAll(capture.connectorSettings());
        properties.putAll(EngineMemory.register(name, this::offset));
        engine = DebeziumEngine.create(Connect.class)
                .using(properties)
                .using((success, message, error) -> failure = error != null ? error : new IOException(message))
                .notifying(this::handOver)
                .build();
        thread = Threads.named("debezium").newThread(engine);
        thread.start();
    }

    @Override
    public List<Entry> poll(long nanos) throws IOException {
        Throwable cause = failure;
        if (cause != null) {
            throw capture.failure(cause);
        }
        try {
            List<SourceRecord> batch = batches.poll(nanos, NANOSECONDS);
            return batch == null
                    ? List.of()
                    : batch.stream()
                            .<Entry>map(record -> listener -> reader.read(record, listener))
                            .toList();
        } catch (InterruptedException e) {
            throw new InterruptedIOException();
        }
    }

    @Override
    public void acknowledge(Position position) {
        acknowledged = position;
    }

    @Override
    public void close() {
        closed = true;
        long deadline = System.nanoTime() + CLOSE_PATIENCE.toNanos();
        while (thread.isAlive() && System.nanoTime() < deadline) {
            try {
                engine.close();
            } catch (IllegalStateException | IOException startingOrStopping) {
                LockSupport.parkNanos(MILLISECONDS.toNanos(20));
            }
        }
        EngineMemory.forget(name);
    }

    private Map<String, Object> offset() {
        Position position = acknowledged;
        return position == null ? capture.startOffset(start) : capture.acknowledgedOffset(position);
    }

    private void handOver(
            List<ChangeEvent<SourceRecord, SourceRecord>> events,
            DebeziumEngine.RecordCommitter<ChangeEvent<SourceRecord, SourceRecord>> committer)
            throws InterruptedException {
        if (!events.isEmpty()) {
            if (!meterStopped) {
                stopLagMeter();
                meterStopped = true;
            }
            List<SourceRecord> records = events.stream().map(ChangeEvent::value).toList();
            boolean taken = false;
            while (!closed && !taken) {
                taken = batches.offer(records, 50, MILLISECONDS);
            }
        }
        // This makes the connector ask for its offset again, and pass that on. It records nothing.
        committer.markBatchFinished();
    }

    /**
     * Debezium wakes a thread for every change, to keep a figure that Pawl does not read. That takes a fifth of the
     * process's time, and no setting turns it off. With the thread gone, Debezium drops the figures.
     */
    private static void stopLagMeter() {
        Thread.getAllStackTraces().forEach((thread, stack) -> {
            if (Stream.of(stack).anyMatch(frame -> frame.getClassName().endsWith("$MeasurementPublisher"))) {
                thread.interrupt();
            }
        });
    }
}
