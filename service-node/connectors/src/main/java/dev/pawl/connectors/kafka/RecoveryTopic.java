package dev.pawl.connectors.kafka;

import dev.pawl.spi.SessionException;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.ExecutionException;
import org.apache.kafka.clients.admin.Config;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.consumer.CloseOptions;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.config.TopicConfig;
import org.apache.kafka.common.errors.TopicExistsException;
import org.apache.kafka.common.header.Header;
import org.jspecify.annotations.Nullable;

/** A compacted topic, whose first partition has each state under its generation. */
record RecoveryTopic(Brokers brokers, String name) {
    private static final long FIRST_WINDOW = 200;
    private static final Duration POLL = Duration.ofMillis(50);

    /** @param state null for none */
    ProducerRecord<byte[], byte[]> record(String generation, byte @Nullable [] state, List<Header> notes) {
        return new ProducerRecord<>(name, 0, generation.getBytes(StandardCharsets.UTF_8), state, notes);
    }

    /** Makes it if it is missing, and refuses one whose records expire. */
    void prepare() throws InterruptedException, ExecutionException {
        if (brokers.describe(name).isEmpty()) {
            NewTopic topic = new NewTopic(name, Optional.of(1), Optional.empty())
                    .configs(Map.of(
                            TopicConfig.CLEANUP_POLICY_CONFIG,
                            TopicConfig.CLEANUP_POLICY_COMPACT,
                            TopicConfig.SEGMENT_BYTES_CONFIG,
                            Integer.toString(16 << 20)));
            try {
                brokers.admin().createTopics(List.of(topic)).all().get();
                return;
            } catch (ExecutionException e) {
                if (!(e.getCause() instanceof TopicExistsException)) {
                    throw e;
                }
            }
        }
        ConfigResource resource = new ConfigResource(ConfigResource.Type.TOPIC, name);
        Config settings = Objects.requireNonNull(
                brokers.admin().describeConfigs(List.of(resource)).all().get().get(resource));
        if (!settings.get(TopicConfig.CLEANUP_POLICY_CONFIG).value().equals(TopicConfig.CLEANUP_POLICY_COMPACT)) {
            throw new SessionException("the recovery topic " + name
                    + " would drop the state of a session that rests; give it cleanup.policy=compact");
        }
    }

    /** The last one that was committed. Call it when no transaction of the generation can be open. */
    Optional<byte[]> read(String generation) throws InterruptedException, ExecutionException {
        TopicPartition partition = new TopicPartition(name, 0);
        long end = brokers.admin()
                .listOffsets(Map.of(partition, OffsetSpec.latest()))
                .partitionResult(partition)
                .get()
                .offset();
        byte[] key = generation.getBytes(StandardCharsets.UTF_8);
        Consumer<byte[], byte[]> consumer = brokers.newConsumer();
        try {
            consumer.assign(List.of(partition));
            long first = consumer.beginningOffsets(List.of(partition)).getOrDefault(partition, 0L);
            for (long window = FIRST_WINDOW; end > first; end -= window, window *= 8) {
                consumer.seek(partition, Math.max(first, end - window));
                ConsumerRecord<byte[], byte[]> last = lastBefore(end, key, consumer, partition);
                if (last != null) {
                    return Optional.ofNullable(last.value());
                }
            }
            return Optional.empty();
        } finally {
            consumer.close(CloseOptions.timeout(Duration.ZERO));
        }
    }

    private @Nullable ConsumerRecord<byte[], byte[]> lastBefore(
            long end, byte[] key, Consumer<byte[], byte[]> consumer, TopicPartition partition) {
        ConsumerRecord<byte[], byte[]> last = null;
        long moved = System.nanoTime();
        for (long position = consumer.position(partition); position < end; position = consumer.position(partition)) {
            for (ConsumerRecord<byte[], byte[]> record : consumer.poll(POLL)) {
                last = Arrays.equals(record.key(), key) ? record : last;
            }
            moved = consumer.position(partition) > position ? System.nanoTime() : moved;
            if (System.nanoTime() - moved > Brokers.PATIENCE.toNanos()) {
                throw brokers.outage(
                        "another session's open transaction hides the end of the recovery topic " + name,
                        Brokers.PATIENCE);
            }
        }
        return last;
    }
}
