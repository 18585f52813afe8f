package dev.pawl.connectors.kafka;

import com.google.common.base.Preconditions;
import dev.pawl.spi.stream.StreamWriter;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.errors.TimeoutException;
import org.apache.kafka.common.header.internals.RecordHeader;
import org.jspecify.annotations.Nullable;

/**
 * Writes in the transactions of a producer that is named for the state's generation. A new producer of that name ends
 * the old one's transaction and fences it, so the state is read only then: afterwards nobody else can change it
 * unnoticed.
 */
final class KafkaWriter implements StreamWriter {
    private final Brokers brokers;
    private final Set<String> checked = new HashSet<>();
    private @Nullable Producer<byte[], byte[]> producer;
    private String generation = "";
    private boolean inTransaction;
    private boolean stateIsKnown;
    private Optional<byte[]> committed = Optional.empty();
    private Optional<Optional<byte[]>> pending = Optional.empty();
    /** A commit fails with its own cause, and not with that of the record which spoiled it. */
    private volatile @Nullable Exception refusal;

    KafkaWriter(Brokers brokers) {
        this.brokers = brokers;
    }

    @Override
    public void send(List<Outgoing> messages) {
        work("sending", () -> {
            if (producer == null) {
                become(UUID.randomUUID().toString());
            }
            for (Outgoing message : messages) {
                if (!checked.contains(message.to().name())) {
                    require(message.to().name());
                }
                send(KafkaRecords.record(message));
            }
            return true;
        });
    }

    @Override
    public Optional<byte[]> takeState(String queue, String ofGeneration, Duration patience) {
        return work("the recovery topic " + queue, () -> {
            RecoveryTopic topic = enter(queue, ofGeneration);
            if (!stateIsKnown) {
                committed = topic.read(generation);
                stateIsKnown = true;
            }
            return committed;
        });
    }

    @Override
    public void putState(String queue, State state) {
        work("the recovery topic " + queue, () -> {
            send(enter(queue, state.generation())
                    .record(
                            generation,
                            state.bytes(),
                            List.of(new RecordHeader(
                                    "pawlSession", state.session().getBytes(StandardCharsets.UTF_8)))));
            pending = Optional.of(Optional.of(state.bytes()));
            return true;
        });
    }

    @Override
    public void dropState(String queue) {
        work("the recovery topic " + queue, () -> {
            send(new RecoveryTopic(brokers, queue).record(generation, null, List.of()));
            pending = Optional.of(Optional.empty());
            return true;
        });
    }

    @Override
    public void commit() {
        end(Producer::commitTransaction);
    }

    @Override
    public void rollBack() {
        pending = Optional.empty();
        end(Producer::abortTransaction);
    }

    @Override
    public void close() {
        try (brokers) {
            dropProducer();
        }
    }

    private void end(java.util.function.Consumer<Producer<byte[], byte[]>> ending) {
        work("ending a transaction", () -> {
            if (inTransaction) {
                ending.accept(Objects.requireNonNull(producer));
            }
            inTransaction = false;
            stateIsKnown |= pending.isPresent();
            committed = pending.orElse(committed);
            pending = Optional.empty();
            return true;
        });
    }

    private RecoveryTopic enter(String queue, String ofGeneration) throws InterruptedException, ExecutionException {
        RecoveryTopic topic = new RecoveryTopic(brokers, queue);
        if (producer == null || !generation.equals(ofGeneration)) {
            Preconditions.checkState(!inTransaction, "messages were sent before the state was taken");
            topic.prepare();
            become(ofGeneration);
        }
        return topic;
    }

    private void become(String ofGeneration) {
        dropProducer();
        generation = ofGeneration;
        producer = brokers.newProducer("pawl-" + ofGeneration);
        producer.initTransactions();
    }

    /** A broker may make a topic when a producer asks for it. */
    private void require(String topic) throws InterruptedException, ExecutionException {
        try {
            Objects.requireNonNull(producer).partitionsFor(topic);
        } catch (TimeoutException e) {
            throw brokers.describe(topic).isEmpty() ? brokers.noTopic(topic) : e;
        }
        checked.add(topic);
    }

    private void send(ProducerRecord<byte[], byte[]> record) {
        Producer<byte[], byte[]> open = Objects.requireNonNull(producer);
        if (!inTransaction) {
            open.beginTransaction();
            inTransaction = true;
        }
        open.send(record, (sent, failure) -> refusal = refusal == null ? failure : refusal);
    }

    /** After any failure the next producer finds out how the transaction ended. */
    private <T> T work(String what, Callable<T> work) {
        return brokers.work(what, () -> {
            try {
                return work.call();
            } catch (Exception e) {
                Exception cause = Objects.requireNonNullElse(refusal, e);
                dropProducer();
                throw cause;
            }
        });
    }

    /** A transaction that is left open would hold the topics' readers up until it timed out. */
    private void dropProducer() {
        if (producer != null) {
            producer.close(inTransaction ? Duration.ofSeconds(2) : Duration.ZERO);
        }
        producer = null;
        refusal = null;
        inTransaction = false;
        stateIsKnown = false;
        pending = Optional.empty();
    }
}
