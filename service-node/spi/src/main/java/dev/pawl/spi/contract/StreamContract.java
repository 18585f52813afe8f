package dev.pawl.spi.contract;

import static dev.pawl.spi.contract.Clauses.expect;

import dev.pawl.spi.Endpoint;
import dev.pawl.spi.Host;
import dev.pawl.spi.stream.Delivery;
import dev.pawl.spi.stream.LogStream;
import dev.pawl.spi.stream.Stream;
import dev.pawl.spi.stream.StreamName;
import dev.pawl.spi.stream.StreamReader;
import dev.pawl.spi.stream.StreamWriter;
import dev.pawl.spi.stream.Subscription;
import dev.pawl.spi.stream.TopicReader;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * What every {@link Stream} must do. A test asserts that no clause is breached. It leaves queues named contract-...
 * behind.
 */
public final class StreamContract {
    private static final Duration PATIENCE = Duration.ofSeconds(20);
    private static final Duration SILENCE = Duration.ofMillis(300);
    private static final List<String> BODIES = List.of("first", "ä日😀", "two\nlines", "first");

    private final Stream stream;
    private final Endpoint endpoint;
    private final Host host;
    private final Map<StreamName, Map<Integer, Long>> acknowledged = new HashMap<>();

    public StreamContract(Stream stream, Endpoint endpoint, Host host) {
        this.stream = stream;
        this.endpoint = endpoint;
        this.host = host;
    }

    /** Puts messages into a queue, as a partner would. */
    @FunctionalInterface
    public interface Sender {
        void send(String queue, List<String> bodies) throws IOException;
    }

    public List<String> breachesAsSource(Sender sender) {
        Clauses clauses = new Clauses();
        clauses.check("messages come again, with their ids, until they are acknowledged", () -> {
            StreamName queue = newQueue();
            sender.send(queue.name(), BODIES);
            List<Delivery> first = take(queue, BODIES.size(), false);
            expect("the bodies", BODIES, bodies(first));
            expect("the number of ids", BODIES.size(), Set.copyOf(ids(first)).size());
            expect("the ids", ids(first), ids(take(queue, BODIES.size(), true)));
            sender.send(queue.name(), List.of("later"));
            expect("the bodies", List.of("later"), bodies(take(queue, 1, true)));
        });
        return clauses.breaches();
    }

    public List<String> breachesAsTarget() {
        Clauses clauses = new Clauses();
        clauses.check("only committed messages arrive", () -> {
            StreamName queue = newQueue();
            try (StreamWriter writer = stream.write(endpoint, host)) {
                writer.send(List.of(new StreamWriter.Outgoing(queue, "rolled back", null)));
                writer.rollBack();
                writer.send(BODIES.stream()
                        .map(body -> new StreamWriter.Outgoing(queue, body, null))
                        .toList());
                writer.commit();
                writer.send(List.of(new StreamWriter.Outgoing(queue, "left open", null)));
            }
            expect("the bodies", BODIES, bodies(take(queue, BODIES.size(), true)));
        });
        clauses.check("a state changes with its transaction", this::states);
        return clauses.breaches();
    }

    private void states() throws IOException {
        String queue = newQueue().name();
        for (int number = 1; number <= 3; number++) {
            try (StreamWriter writer = stream.write(endpoint, host)) {
                Optional<Integer> state = writer.takeState(queue, "ours", number == 1 ? SILENCE : PATIENCE)
                        .map(bytes -> (int) bytes[0]);
                expect("the state", number == 1 ? Optional.empty() : Optional.of(1), state);
                writer.putState(queue, new StreamWriter.State("ours", "a session", number, new byte[] {(byte) number}));
                if (number == 1) {
                    writer.commit();
                }
            }
        }
    }

    /** The messages that are there, of which so many are expected. */
    private List<Delivery> take(StreamName queue, int expected, boolean acknowledges) throws IOException {
        List<Delivery> taken = new ArrayList<>();
        Subscription subscription = new Subscription("contract", queue, queue.name(), 0);
        try (StreamReader reader = stream instanceof LogStream logs
                ? new ByPosition(
                        logs.open(endpoint, subscription, host),
                        acknowledged.computeIfAbsent(queue, any -> new HashMap<>()))
                : stream.read(endpoint, subscription, host)) {
            long deadline = System.nanoTime() + PATIENCE.toNanos();
            for (Delivery next = reader.poll(SILENCE.toMillis());
                    next != null || (taken.size() < expected && System.nanoTime() - deadline < 0);
                    next = reader.poll(SILENCE.toMillis())) {
                Optional.ofNullable(next).ifPresent(taken::add);
            }
            if (acknowledges) {
                reader.acknowledge();
            }
        }
        return taken;
    }

    private StreamName newQueue() {
        return new StreamName("contract-" + UUID.randomUUID(), stream instanceof LogStream);
    }

    private static List<String> bodies(List<Delivery> messages) {
        return messages.stream().map(each -> String.valueOf(each.body())).toList();
    }

    private static List<String> ids(List<Delivery> messages) {
        return messages.stream().map(Delivery::id).toList();
    }

    /** Keeps a topic's positions, as a session does. */
    private static final class ByPosition implements StreamReader {
        private final TopicReader topic;
        private final Map<Integer, Long> positions;

        ByPosition(TopicReader topic, Map<Integer, Long> positions) throws IOException {
            this.topic = topic;
            this.positions = positions;
            topic.extent().logs().forEach((log, span) -> positions.putIfAbsent(log, span.first()));
            topic.seek(positions);
        }

        @Override
        public @Nullable Delivery poll(long millis) throws IOException {
            TopicReader.Message message = topic.poll(millis);
            return message == null ? null : message.delivery();
        }

        @Override
        public void acknowledge() throws IOException {
            positions.putAll(topic.positions());
        }

        @Override
        public void close() throws IOException {
            topic.close();
        }
    }
}
