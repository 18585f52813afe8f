package dev.pawl.harness;

import dev.pawl.access.Ports;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.security.plain.PlainLoginModule;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;
import org.awaitility.Awaitility;

/** A Kafka broker in a process of its own. Its second port wants TLS and a password. */
public final class KafkaBroker extends LoopbackServer {
    public static final String PASSWORD = "s3cret \\ \"of\" the tests";
    private static KafkaBroker shared;

    public final int securePort = Command.unchecked(Ports::free);
    public final String address = HOST + ":" + port;
    public final Admin admin;
    private final Path settings;

    private KafkaBroker() {
        makeCertificate();
        write("password", PASSWORD);
        settings = write("server.properties", """
                process.roles=broker,controller
                node.id=1
                controller.quorum.voters=1@127.0.0.1:%2$d
                controller.listener.names=CONTROLLER
                listeners=PLAINTEXT://%6$s:%1$d,CONTROLLER://127.0.0.1:%2$d,SASL_SSL://localhost:%3$d
                listener.security.protocol.map=PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT,SASL_SSL:SASL_SSL
                sasl.enabled.mechanisms=PLAIN
                listener.name.sasl_ssl.plain.sasl.jaas.config=%5$s \
                required user_etl="s3cret \\\\\\\\ \\\\"of\\\\" the tests";
                ssl.keystore.location=%4$s/server.p12
                ssl.keystore.password=secret
                log.dirs=%4$s/data
                offsets.topic.replication.factor=1
                offsets.topic.num.partitions=1
                transaction.state.log.replication.factor=1
                transaction.state.log.min.isr=1
                transaction.state.log.num.partitions=1
                log.cleaner.dedupe.buffer.size=8000000
                """.formatted(
                port, Command.unchecked(Ports::free), securePort, directory, PlainLoginModule.class.getName(), HOST));
        java("kafka.tools.StorageTool", "format", "-t", Uuid.randomUuid(), "-c", settings)
                .run()
                .succeeded();
        admin = Admin.create(Map.of("bootstrap.servers", address));
        start();
    }

    public static synchronized KafkaBroker shared() {
        shared = shared == null ? new KafkaBroker() : shared;
        return shared;
    }

    public String yaml() {
        return "{kafka: \"" + address + "\"}";
    }

    public String newTopic(int partitions) {
        return create("topic-" + UUID.randomUUID(), partitions);
    }

    public String create(String topic, int partitions) {
        Command.unchecked(() -> admin.createTopics(List.of(new NewTopic(topic, partitions, (short) 1)))
                .all()
                .get());
        Awaitility.await()
                .pollInterval(Duration.ofMillis(20))
                .ignoreExceptions()
                .until(() -> !admin.listOffsets(Map.of(new TopicPartition(topic, 0), OffsetSpec.latest()))
                        .all()
                        .get()
                        .isEmpty());
        return topic;
    }

    public Producer<String, String> producer(Map<String, Object> own) {
        Map<String, Object> all = new HashMap<>(own);
        all.put("bootstrap.servers", address);
        return new KafkaProducer<>(all, new StringSerializer(), new StringSerializer());
    }

    /** Each with its body as its key. */
    public void send(String topic, List<String> bodies) {
        try (Producer<String, String> producer = producer(Map.of())) {
            bodies.stream()
                    .map(body -> producer.send(new ProducerRecord<>(topic, body, body)))
                    .toList()
                    .forEach(sent -> Command.unchecked(sent::get));
        }
    }

    /** The committed records. */
    public List<ConsumerRecord<String, String>> read(String topic) {
        try (Consumer<String, String> consumer = new KafkaConsumer<>(
                Map.of("bootstrap.servers", address, "isolation.level", "read_committed", "fetch.max.wait.ms", 20),
                new StringDeserializer(),
                new StringDeserializer())) {
            List<TopicPartition> partitions = consumer.partitionsFor(topic).stream()
                    .map(each -> new TopicPartition(topic, each.partition()))
                    .toList();
            consumer.assign(partitions);
            consumer.seekToBeginning(partitions);
            Map<TopicPartition, Long> ends = consumer.endOffsets(partitions);
            List<ConsumerRecord<String, String>> records = new ArrayList<>();
            while (partitions.stream().anyMatch(each -> consumer.position(each) < ends.get(each))) {
                consumer.poll(Duration.ofMillis(50)).forEach(records::add);
            }
            return records;
        }
    }

    public List<String> bodies(String topic) {
        return read(topic).stream().map(ConsumerRecord::value).toList();
    }

    @Override
    Command command() {
        return java("kafka.Kafka", settings);
    }

    @Override
    boolean isReady() throws Exception {
        return super.isReady() && !admin.describeCluster().nodes().get().isEmpty();
    }

    private static Command java(Object... words) {
        return Command.of(
                Path.of(System.getProperty("java.home"), "bin", "java"),
                "-Xmx400m",
                "-XX:TieredStopAtLevel=1",
                "-XX:+UseSerialGC",
                "-Dslf4j.provider=org.slf4j.helpers.NOP_FallbackServiceProvider",
                "-cp",
                System.getProperty("java.class.path"),
                List.of(words));
    }
}
