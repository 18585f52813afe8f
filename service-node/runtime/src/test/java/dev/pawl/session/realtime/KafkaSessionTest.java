package dev.pawl.session.realtime;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.pawl.connectors.kafka.Kafka;
import dev.pawl.faults.CrashPoints;
import dev.pawl.harness.KafkaBroker;
import dev.pawl.harness.Postgres;
import dev.pawl.harness.TestDatabase;
import dev.pawl.session.realtime.FeedRunners.Attempt;
import dev.pawl.session.realtime.FeedRunners.Workflow;
import dev.pawl.spi.Options;
import dev.pawl.spi.contract.StreamContract;
import dev.pawl.spi.contract.TrialHost;
import dev.pawl.v1.Status;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class KafkaSessionTest {
    private static final int MESSAGES = 30_000;
    private static FeedRunners runners;

    private final KafkaBroker broker = KafkaBroker.shared();
    private final String in = broker.newTopic(3);
    private final String out = broker.newTopic(2);
    private final TestDatabase database = Postgres.shared().newDatabase();

    @BeforeAll
    static void start() throws IOException {
        runners = new FeedRunners("");
    }

    @AfterEach
    void clear() throws IOException {
        runners.clear();
    }

    @AfterAll
    static void end() throws IOException {
        runners.close();
    }

    @Test
    void kafkaKeepsTheContract(@TempDir Path directory) {
        StreamContract contract = new StreamContract(
                new Kafka(), TrialHost.endpoint("kafka", broker.address, null, Options.NONE), new TrialHost(directory));
        assertThat(contract.breachesAsSource(broker::send)).isEmpty();
        assertThat(contract.breachesAsTarget()).isEmpty();
    }

    @Test
    void recordsArriveOnceInATopicAndATableThroughAKillAndAFreeze() throws Exception {
        arriveOnce(1, List.of("after-commit"));
    }

    @Tag("long")
    @ParameterizedTest
    @ValueSource(ints = {1, 2})
    void recordsArriveOnceThroughAKillAndAFreezeAtEachPoint(int partitions) throws Exception {
        arriveOnce(partitions, List.of("before-commit", "after-commit", "before-acknowledge"));
    }

    @Test
    void onlyCommittedRecordsAreReadAndKeysAndHeadersTravel() throws IOException {
        try (Producer<String, String> producer = broker.producer(Map.of("transactional.id", in))) {
            producer.initTransactions();
            producer.beginTransaction();
            producer.send(new ProducerRecord<>(in, 0, "k", "aborted"));
            producer.flush();
            producer.abortTransaction();
            producer.beginTransaction();
            ProducerRecord<String, String> record = new ProducerRecord<>(in, 0, "ä", "kept");
            record.headers()
                    .add("a", new byte[] {(byte) 0xFF})
                    .add("b", "1".getBytes(UTF_8))
                    .add("b", null);
            producer.send(record);
            producer.send(new ProducerRecord<>(in, 0, "ä", null));
            producer.commitTransaction();
            producer.beginTransaction();
            producer.send(new ProducerRecord<>(in, 0, "k", "open"));
            producer.flush();

            feed(broker.yaml(), "targets: [{connection: k, topic: " + out + "}]\nuntil: {idle: 1s}")
                    .start()
                    .succeeded();
        }

        List<ConsumerRecord<String, String>> copied = broker.read(out);
        assertThat(copied).map(record -> record.key() + "=" + record.value()).containsExactly("ä=kept", "ä=null");
        assertThat(copied.get(0).headers())
                .map(header -> header.key() + Arrays.toString(header.value()))
                .containsExactly("a[-1]", "b[49]", "bnull");
    }

    @Test
    void offsetsThatRetentionRemovedFailTheSessionUntilAReset() throws Exception {
        String topic = broker.newTopic(1);
        database.execute("CREATE TABLE arrivals (body text)");
        Workflow feed = runners.workflow(
                Map.of("k", broker.yaml(), "db", database.yaml()),
                "sources: {m: {connection: k, topic: " + topic
                        + "}}\ntargets: [{connection: db, table: arrivals, sql: SELECT body FROM"
                        + " m}]\nuntil: {idle: 1s}");
        broker.send(topic, List.of("0", "1"));
        feed.start().succeeded();
        broker.send(topic, List.of("2", "3", "4"));
        broker.admin
                .deleteRecords(Map.of(new TopicPartition(topic, 0), RecordsToDelete.beforeOffset(4)))
                .all()
                .get();

        assertThat(feed.newRun().start().failure())
                .contains("offsets 2 to 3 of partition 0 were removed", "--token m=0:4");
        assertThat(feed.reset(Map.of("m", "0:4,9:0")).failure()).contains("has no partition 9");
        feed.reset(Map.of("m", "0:4")).succeeded();
        feed.newRun().start().succeeded();
        assertThat(database.rows("SELECT body FROM arrivals")).containsExactly("0", "1", "4");

        broker.admin.deleteTopics(List.of(topic)).all().get();
        FeedRunners.await().ignoreExceptions().until(() -> broker.create(topic, 1) != null);
        broker.send(topic, List.of("a", "b", "c", "d", "e", "f"));
        assertThat(feed.newRun().start().failure()).contains("deleted and made again");
    }

    @Test
    void rejectsCommitWithTheirRows() throws IOException {
        database.execute(
                "CREATE TABLE arrivals (body integer CHECK (body <> 2))", "CREATE TABLE bad (place text, reason text)");
        broker.send(in, List.of("1", "2", "x", "4"));
        Workflow feed = feed(broker.yaml(), """
         targets: [{connection: db, table: arrivals, sql: SELECT body::integer AS body FROM m}]
         rejects-to: {connection: db, table: bad}
         until: {idle: 1s}""");
        for (String point : List.of("before-commit", "after-commit")) {
            runners.arm(point, 1, CrashPoints.Action.PAUSE);
            feed.start();
            runners.reached(point).kill();
            runners.release(point);
        }
        feed.start().succeeded();

        assertThat(database.rows("SELECT body FROM arrivals")).containsExactlyInAnyOrder("1", "4");
        assertThat(database.rows("SELECT place FROM bad")).hasSize(2).allMatch(place -> place.contains("offset"));
    }

    @Test
    void certificateAndPasswordAreChecked() throws IOException {
        broker.send(in, List.of("1"));
        String secure = "{kafka: \"localhost:%d\", user: etl, password-file: %s/password, ca-file: %2$s/ca.pem}"
                .formatted(broker.securePort, broker.directory);
        String session = "targets: [{connection: k, topic: " + out + "}]\nuntil: {idle: 1s}";
        assertThat(feed(secure.replaceFirst(", ca-file.*", "}"), session)
                        .start()
                        .failure())
                .contains("TLS failed", "ca-file");
        assertThat(feed(secure.replace("etl", "other"), session).start().failure())
                .contains("Invalid username or password")
                .doesNotContain("s3cret");
        feed(secure, session).start().succeeded();
        assertThat(broker.bodies(out)).containsExactly("1");
    }

    private void arriveOnce(int partitions, List<String> points) throws Exception {
        database.execute("CREATE TABLE arrivals (body integer)");
        Workflow feed = feed(
                broker.yaml(),
                ("targets: [{connection: k, topic: %s}, {connection: db, table: arrivals, sql: SELECT"
                                + " body FROM m}]\ncommit-interval: 500\n%s")
                        .formatted(out, partitions > 1 ? "partitions: {source: m, count: " + partitions + "}" : ""));
        List<Attempt> live = new ArrayList<>(partitions > 1 ? feed.startPartitions() : List.of(feed.start()));
        live.forEach(attempt -> attempt.awaiting().until(() -> attempt.log().contains("Going on")));
        List<String> sent = new ArrayList<>();
        for (String point : points) {
            for (boolean freeze : List.of(false, true)) {
                runners.arm(point, freeze ? 3 : 4, CrashPoints.Action.PAUSE);
                List<String> more = IntStream.range(sent.size(), sent.size() + MESSAGES / 6)
                        .mapToObj(Integer::toString)
                        .toList();
                broker.send(in, more);
                sent.addAll(more);
                Attempt hit = runners.reached(point);
                hit.signal(freeze ? "STOP" : "KILL");
                Attempt successor = feed.recover(hit);
                live.set(live.indexOf(hit), successor);
                successor
                        .awaiting()
                        .until(() -> database.count("arrivals") >= sent.size()
                                && successor.log().contains("Going on"));
                runners.release(point);
                if (freeze) {
                    hit.signal("CONT");
                    assertThat(hit.ended(Status.TERMINATED).getError()).contains("a later attempt");
                }
            }
        }
        FeedRunners.await().until(() -> broker.bodies(out).size() >= sent.size());
        for (Attempt attempt : live) {
            attempt.stop().succeeded();
        }
        assertThat(broker.bodies(out).stream().sorted().toList())
                .isEqualTo(sent.stream().sorted().toList());
        assertThat(database.rows("SELECT body FROM arrivals ORDER BY body")).isEqualTo(sent);
    }

    private Workflow feed(String connection, String rest) throws IOException {
        return runners.workflow(
                Map.of("k", connection, "db", database.yaml()),
                "sources: {m: {connection: k, topic: " + in + "}}\n" + rest);
    }
}
