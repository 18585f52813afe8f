package dev.pawl.connectors.kafka;

import com.google.common.base.Strings;
import com.google.common.base.Throwables;
import dev.pawl.spi.Addressed;
import dev.pawl.spi.Endpoint;
import dev.pawl.spi.Host;
import dev.pawl.spi.Outage;
import dev.pawl.spi.SecretFile;
import dev.pawl.spi.SessionException;
import dev.pawl.spi.stream.TopicReader;
import java.io.Closeable;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.function.Predicate;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.OffsetOutOfRangeException;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.common.InvalidRecordException;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.errors.AuthenticationException;
import org.apache.kafka.common.errors.AuthorizationException;
import org.apache.kafka.common.errors.InvalidPidMappingException;
import org.apache.kafka.common.errors.InvalidProducerEpochException;
import org.apache.kafka.common.errors.InvalidTxnStateException;
import org.apache.kafka.common.errors.OutOfOrderSequenceException;
import org.apache.kafka.common.errors.ProducerFencedException;
import org.apache.kafka.common.errors.RecordTooLargeException;
import org.apache.kafka.common.errors.RetriableException;
import org.apache.kafka.common.errors.SslAuthenticationException;
import org.apache.kafka.common.errors.TransactionAbortableException;
import org.apache.kafka.common.errors.UnknownTopicOrPartitionException;
import org.apache.kafka.common.security.plain.PlainLoginModule;
import org.apache.kafka.common.security.scram.ScramLoginModule;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.jspecify.annotations.Nullable;

/** The settings of a connection's clients, and what their failures mean. */
final class Brokers implements Closeable {
    static final Duration PATIENCE = Duration.ofSeconds(15);

    private final Endpoint endpoint;
    private final Host host;
    private @Nullable Admin admin;

    Brokers(Endpoint endpoint, Host host) {
        this.endpoint = endpoint;
        this.host = host;
    }

    Admin admin() {
        if (admin == null) {
            admin = Admin.create(settings(Map.of()));
        }
        return admin;
    }

    Consumer<byte[], byte[]> newConsumer() {
        return new KafkaConsumer<>(
                settings(Map.of(
                        "isolation.level",
                        "read_committed",
                        "enable.auto.commit",
                        "false",
                        "auto.offset.reset",
                        "none",
                        "allow.auto.create.topics",
                        "false",
                        "max.poll.records",
                        "10000",
                        "fetch.max.bytes",
                        Integer.toString(8 << 20),
                        "fetch.max.wait.ms",
                        "100")),
                new ByteArrayDeserializer(),
                new ByteArrayDeserializer());
    }

    /** It fences every earlier one of its name. */
    Producer<byte[], byte[]> newProducer(String name) {

        return new KafkaProducer<>(
                settings(Map.of(
                        "transactional.id",
                        name,
                        "max.block.ms",
                        Long.toString(PATIENCE.toMillis()),
                        "batch.size",
                        Integer.toString(256 << 10),
                        "linger.ms",
                        "5")),
                new ByteArraySerializer(),
                new ByteArraySerializer());
    }

    /** @param what the work is about, such as "topic orders" */
    <T> T work(String what, Callable<T> work) {
        long started = System.nanoTime();
        try {
            return work.call();
        } catch (SessionException | Outage | TopicReader.OutOfRange e) {
            throw e;
        } catch (Exception e) {
            throw meaning(what, e, Duration.ofNanos(System.nanoTime() - started));
        }
    }

    Outage outage(String cause, Duration waited) {
        return new Outage(endpoint, cause, waited);
    }

    /** Empty if there is no such topic. */
    Optional<TopicDescription> describe(String topic) throws InterruptedException, ExecutionException {
        try {
            return Optional.ofNullable(
                    admin().describeTopics(List.of(topic)).allTopicNames().get().get(topic));
        } catch (ExecutionException e) {
            if (e.getCause() instanceof UnknownTopicOrPartitionException) {
                return Optional.empty();
            }
            throw e;
        }
    }

    SessionException noTopic(String topic) {
        return new SessionException(
                "connection " + endpoint.name() + " has no topic " + topic + "; create it, or mend the name");
    }

    @Override
    public void close() {
        if (admin != null) {
            admin.close(Duration.ZERO);
            admin = null;
        }
    }

    private RuntimeException meaning(String what, Exception failure, Duration waited) {
        List<Throwable> causes = Throwables.getCausalChain(failure);
        Predicate<Class<?>> has = kind -> causes.stream().anyMatch(kind::isInstance);
        String cause = String.valueOf(Throwables.getRootCause(failure).getMessage());
        String where = endpoint.place() + ": connection " + endpoint.name() + ", " + what + ": ";
        if (has.test(OffsetOutOfRangeException.class)) {
            return new TopicReader.OutOfRange();
        } else if (has.test(SslAuthenticationException.class)) {
            return new SessionException(where + "TLS failed (" + cause
                    + "); name the brokers' authority in ca-file, and the brokers as their certificates do");
        } else if (has.test(AuthenticationException.class) || has.test(AuthorizationException.class)) {
            return new SessionException(where + cause);
        } else if (has.test(ProducerFencedException.class)
                || has.test(InvalidProducerEpochException.class)
                || has.test(InvalidTxnStateException.class)
                || has.test(InvalidPidMappingException.class)
                || has.test(TransactionAbortableException.class)
                        && !has.test(RecordTooLargeException.class)
                        && !has.test(InvalidRecordException.class)
                || has.test(OutOfOrderSequenceException.class)) {
            return outage("the transaction was ended by another attempt, or for its age", waited);
        } else if (has.test(RetriableException.class) || cause.contains("No resolvable bootstrap")) {
            return outage(
                    has.test(org.apache.kafka.common.errors.TimeoutException.class)
                            ? "no broker answers in time for " + what
                                    + "; if they are up, check security.protocol and the addresses that they advertise"
                            : cause,
                    waited);
        } else if (has.test(KafkaException.class)) {
            return new SessionException(where + cause);
        }
        Throwables.throwIfUnchecked(failure);
        return new IllegalStateException(failure);
    }

    private Map<String, Object> settings(Map<String, String> own) {
        Map<String, Object> settings = new HashMap<>(own);
        settings.putAll(Map.of(
                "bootstrap.servers",
                endpoint.address(),
                "default.api.timeout.ms",
                (int) PATIENCE.toMillis(),
                "request.timeout.ms",
                (int) PATIENCE.toMillis(),
                "enable.metrics.push",
                false,
                "metric.reporters",
                ""));
        Optional<String> authorities = endpoint.options().get(Addressed.CA_FILE);
        Optional<SecretFile> key = endpoint.options().get(Addressed.KEY_FILE);
        authorities.ifPresent(file -> settings.putAll(Map.of(
                "security.protocol",
                "SSL",
                "ssl.truststore.type",
                "PEM",
                "ssl.truststore.location",
                host.find("ca-file", file).toString())));
        key.ifPresent(file -> settings.putAll(Map.of(
                "security.protocol",
                "SSL",
                "ssl.keystore.type",
                "PEM",
                "ssl.keystore.location",
                host.find(file).toString())));
        String password = host.password(endpoint);
        if (endpoint.user() != null) {
            String mechanism = endpoint.properties().getOrDefault("sasl.mechanism", "PLAIN");
            settings.putAll(Map.of(
                    "security.protocol",
                    "SASL_SSL",
                    "sasl.mechanism",
                    mechanism,
                    "sasl.jaas.config",
                    "%s required username=%s password=%s;"
                            .formatted(
                                    (mechanism.startsWith("SCRAM") ? ScramLoginModule.class : PlainLoginModule.class)
                                            .getName(),
                                    quoted(endpoint.user()),
                                    quoted(Strings.nullToEmpty(password)))));
        } else if (password != null) {
            settings.put("ssl.key.password", password);
            if (key.isEmpty()) {
                settings.put("ssl.keystore.password", password);
            }
        }
        endpoint.properties()
                .forEach((name, value) -> settings.put(
                        name,
                        name.endsWith("store.location") ? host.find(name, value).toString() : value));
        return settings;
    }

    private static String quoted(String text) {
        return '"' + text.replace("\\", "\\\\").replace("\"", "\\\"") + '"';
    }
}
