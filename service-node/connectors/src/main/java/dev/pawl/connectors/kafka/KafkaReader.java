package dev.pawl.connectors.kafka;

import com.google.common.collect.Maps;
import dev.pawl.spi.stream.Subscription;
import dev.pawl.spi.stream.TopicReader;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Collectors;
import org.apache.kafka.clients.admin.ListOffsetsOptions;
import org.apache.kafka.clients.admin.ListOffsetsResult;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.clients.consumer.CloseOptions;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.IsolationLevel;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * Reads the partitions that it is given, outside any consumer group. The group only shows Kafka's tools how far it is.
 */
final class KafkaReader implements TopicReader {
    private static final long TELL_NANOS = Duration.ofSeconds(1).toNanos();

    private final Brokers brokers;
    private final Subscription subscription;
    private final String topic;
    private final String what;
    private final Deque<ConsumerRecord<byte[], byte[]>> fetched = new ArrayDeque<>();
    private @Nullable Consumer<byte[], byte[]> consumer;
    private Map<Integer, Long> done = Map.of();
    private Map<Integer, Long> told = Map.of();
    private long lastTold = System.nanoTime();

    KafkaReader(Brokers brokers, Subscription subscription) {
        this.brokers = brokers;
        this.subscription = subscription;
        this.topic = subscription.from().name();
        this.what = "topic " + topic;
    }

    @Override
    public Extent extent() {
        return brokers.work(what, () -> {
            TopicDescription description = brokers.describe(topic).orElseThrow(() -> brokers.noTopic(topic));
            List<TopicPartition> all = description.partitions().stream()
                    .map(each -> partition(each.partition()))
                    .toList();
            // In this order, since each can only have grown past the one before it.
            Map<TopicPartition, Long> first = offsets(all, OffsetSpec.earliest(), IsolationLevel.READ_UNCOMMITTED);
            Map<TopicPartition, Long> readable = offsets(all, OffsetSpec.latest(), IsolationLevel.READ_COMMITTED);
            Map<TopicPartition, Long> end = offsets(all, OffsetSpec.latest(), IsolationLevel.READ_UNCOMMITTED);
            SortedMap<Integer, Span> logs = new TreeMap<>();
            all.forEach(each -> logs.put(
                    each.partition(),
                    new Span(
                            first.getOrDefault(each, 0L),
                            readable.getOrDefault(each, 0L),
                            end.getOrDefault(each, 0L))));
            return new Extent(description.topicId().toString(), logs);
        });
    }

    @Override
    public void seek(Map<Integer, Long> positions) {
        brokers.work(what, () -> {
            fetched.clear();
            consumer().assign(positions.keySet().stream().map(this::partition).toList());
            positions.forEach((log, position) -> consumer().seek(partition(log), position));
            return true;
        });
    }

    @Override
    public TopicReader.@Nullable Message poll(long millis) {
        if (fetched.isEmpty() && (consumer == null || consumer.assignment().isEmpty())) {
            LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(millis));
        } else if (fetched.isEmpty()) {
            brokers.work(what, () -> consumer().poll(Duration.ofMillis(millis))).forEach(fetched::add);
        }
        return fetched.isEmpty() ? null : KafkaRecords.message(fetched.remove());
    }

    @Override
    public Map<Integer, Long> positions() {
        return brokers.work(what, () -> {
            Map<Integer, Long> positions = new TreeMap<>();
            fetched.forEach(record -> positions.putIfAbsent(record.partition(), record.offset()));
            consumer()
                    .assignment()
                    .forEach(each -> positions.computeIfAbsent(
                            each.partition(), log -> consumer().position(each)));
            return positions;
        });
    }

    @Override
    public void acknowledge(Map<Integer, Long> positions) {
        done = positions;
        if (System.nanoTime() - lastTold > TELL_NANOS) {
            tell();
        }
    }

    @Override
    public void close() {
        try (brokers) {
            if (consumer != null) {
                consumer.close(CloseOptions.timeout(Duration.ZERO));
                tell();
                brokers.admin().close(Duration.ofSeconds(2));
            }
        }
    }

    private void tell() {
        if (!done.equals(told)) {
            brokers.admin()
                    .alterConsumerGroupOffsets(
                            subscription.name(),
                            done.entrySet().stream()
                                    .collect(Collectors.toMap(
                                            each -> partition(each.getKey()),
                                            each -> new OffsetAndMetadata(each.getValue()))));
            told = done;
            lastTold = System.nanoTime();
        }
    }

    private Map<TopicPartition, Long> offsets(
            List<TopicPartition> partitions, OffsetSpec which, IsolationLevel isolation)
            throws InterruptedException, ExecutionException {
        return Maps.transformValues(
                brokers.admin()
                        .listOffsets(Maps.toMap(partitions, each -> which), new ListOffsetsOptions(isolation))
                        .all()
                        .get(),
                ListOffsetsResult.ListOffsetsResultInfo::offset);
    }

    private Consumer<byte[], byte[]> consumer() {
        if (consumer == null) {
            consumer = brokers.newConsumer();
        }
        return consumer;
    }

    private TopicPartition partition(int log) {
        return new TopicPartition(topic, log);
    }
}
