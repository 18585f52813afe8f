package dev.pawl.connectors.kafka;

import dev.pawl.spi.Endpoint;
import dev.pawl.spi.Host;
import dev.pawl.spi.Key;
import dev.pawl.spi.stream.LogStream;
import dev.pawl.spi.stream.StreamWriter;
import dev.pawl.spi.stream.Subscription;
import dev.pawl.spi.stream.TopicReader;
import java.util.List;
import java.util.Set;

/** Kafka's topics. Only committed records are read, and a target writes in transactions. */
public final class Kafka implements LogStream {
    static final String LARGEST = "max.request.size";
    private static final Key<String> SERVERS = Key.text("kafka", "Kafka's bootstrap servers, as HOST:PORT,...");
    private static final Set<String> FIXED = Set.of(
            "bootstrap.servers",
            "isolation.level",
            "enable.auto.commit",
            "auto.offset.reset",
            "group.id",
            "transactional.id",
            "enable.idempotence",
            "acks",
            "key.serializer",
            "value.serializer",
            "key.deserializer",
            "value.deserializer");

    @Override
    public String name() {
        return "kafka";
    }

    @Override
    public List<Key<String>> addressKeys() {
        return List.of(SERVERS);
    }

    @Override
    public List<Key<?>> connectionKeys() {
        return List.of(CA_FILE, KEY_FILE);
    }

    @Override
    public List<String> faults(Endpoint endpoint) {
        if (!endpoint.address().matches("[\\w.:\\[\\]-]+:\\d+(, *[\\w.:\\[\\]-]+:\\d+)*+")) {
            return List.of("kafka is HOST:PORT, or several with commas between them");
        } else if (!endpoint.properties().getOrDefault(LARGEST, "1").matches("\\d{1,9}")) {
            return List.of(LARGEST + " is a number of bytes");
        }
        return endpoint.properties().keySet().stream()
                .filter(FIXED::contains)
                .map(name -> "Pawl sets " + name + " itself, so that each record counts once; remove it"
                        + (name.equals("auto.offset.reset")
                                ? ". To start at the end, `pawl reset WORKFLOW --token SOURCE=latest`"
                                : name.equals("group.id") ? ", and give the source a subscription" : ""))
                .toList();
    }

    @Override
    public boolean hasKeys() {
        return true;
    }

    @Override
    public boolean locksState() {
        return false;
    }

    @Override
    public String fault(Endpoint endpoint, StreamWriter.Outgoing message) {
        return KafkaRecords.fault(endpoint, message);
    }

    @Override
    public TopicReader open(Endpoint endpoint, Subscription subscription, Host host) {
        return new KafkaReader(new Brokers(endpoint, host), subscription);
    }

    @Override
    public StreamWriter write(Endpoint endpoint, Host host) {
        return new KafkaWriter(new Brokers(endpoint, host));
    }
}
