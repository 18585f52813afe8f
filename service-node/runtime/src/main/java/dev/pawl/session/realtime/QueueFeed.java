package dev.pawl.session.realtime;

import com.google.protobuf.ByteString;
import dev.pawl.definition.Source;
import dev.pawl.session.context.SessionContext;
import dev.pawl.spi.Endpoint;
import dev.pawl.spi.SessionException;
import dev.pawl.spi.rows.Batch;
import dev.pawl.spi.rows.DataType;
import dev.pawl.spi.rows.Field;
import dev.pawl.spi.stream.Delivery;
import dev.pawl.spi.stream.Stream;
import dev.pawl.spi.stream.StreamReader;
import dev.pawl.spi.stream.Subscription;
import dev.pawl.wire.ReaderState;
import dev.pawl.wire.WrittenMessages;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;

/** Receives a batch of messages, commits it to each sink with its ids, and only then acknowledges it. */
final class QueueFeed implements Feed {
    private static final List<Field> FIELDS = List.of(
            new Field("id", DataType.TEXT), new Field("body", DataType.TEXT), new Field("properties", DataType.TEXT));
    private static final int BATCH_BYTES = 8 << 20;
    private static final long POLL_MILLIS = 100;
    /** An idle partition must still show that its connection works, or the others could never drop their ids. */
    private static final Duration IDLE_COMMIT = Duration.ofSeconds(5);
    /** While a partition is away the others' ids pile up in the state. At this size they wait for it. */
    private static final int PINNED_BYTES = 4 << 20;

    /** @param rows the messages that could be read, in order */
    private record Received(List<String> ids, Batch rows, Map<String, String> unreadable, long oldestMillis) {}

    private final SessionContext context;
    private final Source.Queue source;
    private final FeedIdentity identity;
    private final int partition;
    private final List<Sink> sinks;
    private final CommitPolicy policy;
    private final Observer observer;

    private final Map<Sink, IgnoreList> ignored = new LinkedHashMap<>();
    private final Sink slowest;
    private final Batch.Builder builder = new Batch.Builder(FIELDS);
    private long lastMessage;
    private long emptyMillis;

    QueueFeed(
            SessionContext context,
            Source.Queue source,
            FeedIdentity identity,
            int partition,
            List<Sink> sinks,
            CommitPolicy policy,
            Observer observer) {
        this.context = context;
        this.source = source;
        this.identity = identity;
        this.partition = partition;
        this.sinks = sinks;
        this.policy = policy;
        this.observer = observer;

        this.slowest = sinks.get(sinks.size() - 1);
    }

    @Override
    public void run() throws IOException {
        for (Sink sink : sinks) {
            ignored.put(sink, new IgnoreList(partition, sink.state()));
            context.log("Going on from commit %d in %s; the ignore list has %d messages"
                    .formatted(
                            sink.state().getCommitNumber(),
                            sink.store().describe(),
                            ignoreList(sink).size()));
        }
        Endpoint endpoint = context.connection(source.connection());
        // The next batch then arrives while this one commits. A partition would take it from the others.
        int readAhead = partition == 0 ? BATCH_BYTES : 0;
        Subscription subscription = new Subscription(
                source.name(),
                source.destination(),
                Objects.requireNonNullElse(source.subscription(), "pawl_" + identity.key()),
                readAhead);
        try (StreamReader reader = context.stream(endpoint).read(endpoint, subscription, context)) {
            observer.wrote("reading");
            consume(reader);
        }
        commit(nothing(), true);
    }

    private void consume(StreamReader reader) throws IOException {
        lastMessage = System.nanoTime();
        long lastCommit = lastMessage;
        while (!policy.isOver(slowest.reader())) {
            Received batch = isHeldBack() ? waitForOthers() : receive(reader);
            if (batch.ids().isEmpty() && policy.hasIdledSince(lastMessage)) {
                return;
            }
            if (!batch.ids().isEmpty() || System.nanoTime() - lastCommit > IDLE_COMMIT.toNanos()) {
                commit(batch, false);

                for (Sink sink : sinks) {
                    sink.vouch();
                }
                reader.acknowledge();
                ignored.values().forEach(IgnoreList::acknowledged);
                lastCommit = System.nanoTime();
                lastMessage = batch.ids().isEmpty() ? lastMessage : lastCommit;
                long lag = batch.oldestMillis() == 0 ? 0 : System.currentTimeMillis() - batch.oldestMillis();
                long number = slowest.state().getCommitNumber();
                observer.committed("commit " + number, List.of(number), Math.max(0, lag));
            }
        }
    }

    private Received receive(StreamReader reader) throws IOException {
        long most =
                Math.min(Math.min(Stream.MOST_MESSAGES, policy.commitInterval()), policy.rowsLeft(slowest.reader()));
        List<String> ids = new ArrayList<>();
        Map<String, String> unreadable = new LinkedHashMap<>();
        long oldest = 0;
        long deadline = 0;
        long wait = POLL_MILLIS;
        for (long bytes = 0; ids.size() < most && bytes < BATCH_BYTES && wait > 0; ) {
            Delivery message = reader.poll(Math.min(wait, POLL_MILLIS));
            if (message == null) {

                emptyMillis = System.currentTimeMillis();
                if (ids.isEmpty() || policy.isOver(slowest.reader()) || policy.hasIdledSince(lastMessage)) {
                    break;
                }
            } else {
                lastMessage = System.nanoTime();
                if (ids.isEmpty()) {
                    oldest = message.sentMillis();
                    deadline = lastMessage + policy.flushNanos();
                }
                ids.add(message.id());
                if (message.fault().isEmpty()) {
                    bytes += add(message, slowest.reader().getRowsRead() + ids.size());
                } else {
                    unreadable.put(message.id(), "the message " + message.fault());
                }
            }
            wait = TimeUnit.NANOSECONDS.toMillis(deadline - System.nanoTime());
        }
        return new Received(ids, builder.build(source.destination() + ", message "), unreadable, oldest);
    }

    /** Gives about its size. */
    private int add(Delivery message, long number) {
        String body = message.body();
        builder.column(0).addText(message.id());
        if (body == null) {
            builder.column(1).addNull();
        } else {
            builder.column(1).addText(body);
        }
        builder.column(2).addText(message.properties());
        int bytes = message.id().length()
                + (body == null ? 0 : body.length())
                + message.properties().length();
        builder.endRow(number, bytes);
        return bytes;
    }

    private void commit(Received batch, boolean ended) throws IOException {
        for (Sink sink : sinks) {
            boolean committed = false;
            while (!committed) {
                committed = tryCommit(sink, batch, ended);
            }
        }
    }

    /** Returns false, having written nothing, if another partition turns out to have committed one of the messages. */
    private boolean tryCommit(Sink sink, Received batch, boolean ended) throws IOException {
        IgnoreList ignoreList = ignoreList(sink);
        List<String> fresh =
                batch.ids().stream().filter(id -> !isIgnored(sink, id)).toList();
        if (fresh.size() < batch.ids().size()) {
            context.log("Dropped %d messages that came again, and that the ignore list in %s has"
                    .formatted(batch.ids().size() - fresh.size(), sink.store().describe()));
        }
        try {
            write(sink, batch, fresh.size() == batch.ids().size());
        } catch (SessionException e) {
            // The same message from another partition also shows as a repeated key in the target.
            sink.rollBack();
            sink.commit((found, next) -> {
                ignoreList.read(found);
                return true;
            });
            if (fresh.stream().anyMatch(ignoreList::contains)) {
                return false;
            }
            throw e;
        }
        ByteString packed = IgnoreList.pack(fresh);
        return sink.commit((found, next) -> {
            ignoreList.read(found);
            if (fresh.stream().anyMatch(id -> isIgnored(sink, id))) {
                return false;
            }
            ReaderState reader = next.getReadersOrThrow(partition);
            next.putReaders(
                    partition,
                    reader.toBuilder()
                            .setEmptyMillis(emptyMillis)
                            .setEnded(ended)
                            .build());
            ignoreList.write(next, packed, System.currentTimeMillis());
            return true;
        });
    }

    private void write(Sink sink, Received batch, boolean whole) throws IOException {
        Batch rows = whole
                ? batch.rows()
                : batch.rows()
                        .filter(row -> !isIgnored(sink, batch.rows().column(0).text(row)));
        sink.apply(MicroBatch.of(List.of(rows), 0));
        for (Map.Entry<String, String> message : batch.unreadable().entrySet()) {
            if (sink.isLast() && !isIgnored(sink, message.getKey())) {
                sink.reject(0, source.destination().toString(), message.getValue(), message.getKey());
            }
        }
    }

    private boolean isIgnored(Sink sink, String id) {
        return ignoreList(sink).contains(id);
    }

    private boolean isHeldBack() {
        return sinks.stream()
                .anyMatch(sink -> sink.state().getWrittenList().stream()
                                .filter(WrittenMessages::getAcknowledged)
                                .mapToLong(written -> written.getIds().size())
                                .sum()
                        > PINNED_BYTES);
    }

    private Received waitForOthers() {
        observer.wrote("waiting for a partition that has not committed for a long time");
        LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(POLL_MILLIS));
        lastMessage = System.nanoTime();
        return nothing();
    }

    private Received nothing() {
        return new Received(List.of(), builder.build(""), Map.of(), 0);
    }

    private IgnoreList ignoreList(Sink sink) {
        return Objects.requireNonNull(ignored.get(sink));
    }
}
