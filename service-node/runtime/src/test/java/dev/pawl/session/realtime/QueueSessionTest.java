package dev.pawl.session.realtime;

import static dev.pawl.faults.CrashPoints.Action.HALT;
import static dev.pawl.faults.CrashPoints.Action.PAUSE;
import static dev.pawl.harness.Artemis.bodies;
import static dev.pawl.session.realtime.FeedRunners.await;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.pawl.harness.Artemis;
import dev.pawl.harness.MariaDb;
import dev.pawl.harness.Postgres;
import dev.pawl.harness.TestDatabase;
import dev.pawl.session.realtime.FeedRunners.Attempt;
import dev.pawl.session.realtime.FeedRunners.Workflow;
import dev.pawl.v1.Status;
import dev.pawl.wire.RejectedRow;
import dev.pawl.wire.Result;
import jakarta.jms.Message;
import java.io.IOException;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.activemq.artemis.jms.client.ActiveMQConnectionFactory;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class QueueSessionTest {
    private static final int MESSAGES = 100_000;
    private static final String TABLE = "CREATE TABLE arrivals (id varchar(100), body text, properties text)";

    private static Artemis broker;
    private static FeedRunners runners;
    private static int queues;

    private final String in = "in" + ++queues;
    private final String out = "out" + queues;

    @BeforeAll
    static void start() throws Exception {
        broker = new Artemis();
        runners = new FeedRunners("");
    }

    @AfterEach
    void clear() throws IOException {
        runners.clear();
    }

    @AfterAll
    static void stop() throws Exception {
        runners.close();
        broker.close();
    }

    @ParameterizedTest
    @CsvSource({"table, 1", "queue, 1", "queue, 4"})
    @Tag("long")
    void everyMessageArrivesOnceThroughAKillAndAFreezeAtEachPoint(String target, int partitions) throws Exception {
        killAndFreezeAtEachPoint(target, partitions);
    }

    @Test
    void partitionsWriteEveryMessageOnceThroughAKillAndAFreezeAtEachPoint() throws Exception {
        killAndFreezeAtEachPoint("table", 4);
    }

    private void killAndFreezeAtEachPoint(String target, int partitions) throws Exception {
        boolean toTable = target.equals("table");
        TestDatabase database = toTable ? Postgres.shared().newDatabase() : sqlite();
        database.execute(TABLE);
        Workflow feed = workflow(
                database,
                (toTable ? "targets: [{connection: db, table: arrivals}]" : toQueue()) + "\ncommit-interval: 1000"
                        + (partitions > 1 ? "\npartitions: {source: m, count: " + partitions + "}" : ""));
        List<Attempt> live = new ArrayList<>(partitions > 1 ? feed.startPartitions() : List.of(feed.start()));
        List<Attempt> all = new ArrayList<>(live);
        int sent = 0;

        for (String point : List.of("before-commit", "after-commit", "before-acknowledge")) {
            for (boolean freeze : List.of(false, true)) {
                runners.arm(point, 3, PAUSE);
                int before = sent;
                sent = Math.min(MESSAGES, sent + MESSAGES / 6 + 1);
                broker.send(in, sent - before, number -> Integer.toString(before + number));
                Attempt hit = runners.reached(point);
                hit.signal(freeze ? "STOP" : "KILL");
                Attempt successor = feed.recover(hit);
                live.set(live.indexOf(hit), successor);
                all.add(successor);
                successor
                        .awaiting()
                        .until(() -> broker.depth(in) == 0 && successor.log().contains("Going on"));
                runners.release(point);
                if (freeze) {
                    hit.signal("CONT");
                    assertThat(hit.ended(Status.TERMINATED).getError()).contains("a later attempt");
                }
            }
        }
        long committed = 0;
        for (Attempt attempt : live) {
            committed += attempt.stop().succeeded().getProgress().getRowsCommitted();
        }

        List<String> arrived = toTable ? database.rows("SELECT body FROM arrivals") : bodies(broker.drain(out));
        assertThat(arrived.stream().mapToInt(Integer::parseInt).sorted().toArray())
                .isEqualTo(IntStream.rangeClosed(1, MESSAGES).toArray());
        assertThat(committed).isEqualTo(MESSAGES);
        assertThat(all)
                .as("attempts that met a written message again")
                .anyMatch(attempt -> attempt.log().contains("Dropped"));
    }

    @Test
    void withoutTheIgnoreListALostAcknowledgementDoublesMessages() throws Exception {
        TestDatabase database = sqlite();
        database.execute(TABLE);
        broker.send(in, 10, Integer::toString);
        try (FeedRunners unprotected = new FeedRunners("ignore-list")) {
            Workflow feed = unprotected.workflow(
                    connections(database),
                    source() + "targets: [{connection: db, table: arrivals}]\nuntil: {idle: 1s}");
            unprotected.arm("before-acknowledge", 1, HALT);
            feed.start().ended(Status.TERMINATED);

            feed.start().succeeded();
        }

        assertThat(database.count("arrivals")).isGreaterThan(10);
    }

    @Test
    void badMessageIsARejectThatCommitsWithItsBatch() throws Exception {
        TestDatabase database = MariaDb.shared().newDatabase();
        database.execute("CREATE TABLE amounts (n integer CHECK (n < 1000), label varchar(20))");
        Files.writeString(runners.home.resolve("labels.csv"), "rest,label\n0,even\n1,odd\n");
        broker.send(in, 200, number -> number == 50 ? "not JSON" : "{\"n\": " + (number == 70 ? 7000 : number) + "}");
        broker.with(context -> context.createProducer().send(context.createQueue(in), new byte[] {(byte) 0xff}));
        String session = """
                sources:
                  m: {connection: broker, queue: %s}
                  labels: {file: labels.csv, columns: {rest: integer}}
                steps: {parsed: "SELECT CAST(body ->> 'n' AS integer) AS n FROM m"}
                targets:
                  - {connection: db, table: amounts, sql: "SELECT n, label FROM parsed JOIN labels ON rest = n %% 2"}
                until: {idle: 1s}
                """.formatted(in);
        Workflow feed = runners.workflow(connections(database), session);

        assertThat(feed.start().failure()).contains("queue " + in + ", message 50", "--reject-limit");
        feed.deploy(session + "reject-limit: 3");
        for (String point : List.of("before-commit", "before-acknowledge")) {
            runners.arm(point, 1, HALT);
            feed.start().ended(Status.TERMINATED);
        }
        Result result = feed.start().succeeded();

        assertThat(database.value("SELECT count(*), count(DISTINCT n), sum(label = 'odd') FROM amounts"))
                .isEqualTo("198|198|100");
        assertThat(result.getProgress().getRowsRejected()).isEqualTo(3);
        assertThat(feed.rejects())
                .extracting(RejectedRow::getReason)
                .satisfiesExactly(
                        reason -> assertThat(reason).contains("JSON"),
                        reason -> assertThat(reason).containsIgnoringCase("constraint"),
                        reason -> assertThat(reason).contains("UTF-8"));
        assertThat(broker.depth(in)).isZero();
    }

    @Test
    void rowsOfARejectsQueryReachNoTargetAndDivisionIsExact() throws Exception {
        TestDatabase database = sqlite();
        database.execute("CREATE TABLE copies (body text)", "CREATE TABLE halves (half text)");
        broker.send(in, 4, number -> List.of("2.01", "-1", "0", "0.29").get(number % 4));
        Workflow feed = workflow(database, """
                reject-limit: 2
                steps: {parsed: "SELECT CAST(body AS decimal(9,2)) AS n FROM m"}
                rejects: {low: FROM parsed WHERE n <= 0}
                targets:
                  - {connection: db, table: copies, sql: SELECT body FROM m}
                  - {connection: db, table: halves, sql: "SELECT round(n * n / n / 2, 2) AS half FROM parsed"}
                  - {file: copy.csv, sql: FROM m}
                until: {idle: 1s}
                """);

        assertThat(feed.start().succeeded().getProgress().getRowsRejected()).isEqualTo(2);
        assertThat(database.rows("SELECT body FROM copies")).containsExactlyInAnyOrder("2.01", "0.29");
        assertThat(database.rows("SELECT half FROM halves")).containsExactlyInAnyOrder("1.01", "0.15");
        assertThat(Files.readAllLines(runners.home.resolve("copy.csv"))).hasSize(3);
    }

    @Test
    void restartsOfTheBrokerAndTheDatabaseAreRiddenOutAndStateStaysSmall() throws Exception {
        TestDatabase database = Postgres.shared().newDatabase();
        database.execute(TABLE);
        broker.send(in, 6000, Integer::toString);
        runners.arm("before-commit", 2, PAUSE);
        runners.arm("before-acknowledge", 4, PAUSE);
        Attempt attempt = workflow(database, "targets: [{connection: db, table: arrivals}]\ncommit-interval: 100")
                .start();

        runners.reached("before-commit");
        Postgres.shared().restart();
        runners.release("before-commit");
        runners.reached("before-acknowledge");
        broker.stop();
        runners.release("before-acknowledge");
        attempt.awaiting().until(() -> attempt.log().contains("Connection broker"));
        broker.start();
        attempt.awaiting().until(() -> database.count("arrivals") >= 6000);
        Result result = attempt.stop().succeeded();

        assertThat(result.getDrained()).isTrue();
        assertThat(attempt.log()).contains("A connection was lost", "Dropped");
        assertThat(database.value("SELECT count(*), count(DISTINCT body) FROM arrivals"))
                .isEqualTo("6000|6000");
        // Only the one batch whose acknowledgement was lost is remembered.
        assertThat(database.value("SELECT count(*), max(length(state_data)) < 1500 FROM pm_rec_state"))
                .isEqualTo("1|t");
    }

    @Test
    void durableTopicKeepsWhatIsPublishedBetweenRunsAndPropertiesTravel() throws Exception {
        Map<String, String> connections = Map.of(
                "named",
                "{factory: ConnectionFactory, jndi: {java.naming.provider.url: '%s', java.naming.factory.initial: %s}}"
                        .formatted(broker.url(), "org.apache.activemq.artemis.jndi.ActiveMQInitialContextFactory"),
                "made",
                "{factory: %s, properties: {brokerURL: '%s'}}"
                        .formatted(ActiveMQConnectionFactory.class.getName(), broker.url()));
        String session = "sources: {m: {connection: named, topic: %s}}\ntargets: [{connection: made, queue: %s}]\n"
                .formatted(in, out);
        Workflow feed = runners.workflow(connections, session + "until: {time: 1s}");
        feed.start().succeeded();
        broker.with(context -> {
            context.createProducer()
                    .setProperty("region", "Zürich")
                    .setProperty("size", 7)
                    .setJMSCorrelationID("c1")
                    .send(context.createTopic(in), "text")
                    .send(context.createTopic(in), "bytes é".getBytes(UTF_8))
                    .send(context.createTopic(in), Map.of("k", 1))
                    .send(context.createTopic(in), "left for the next run");
        });

        feed.deploy(session + "until: {messages: 3}").start().succeeded();

        List<Message> messages = broker.drain(out);
        assertThat(bodies(messages)).containsExactly("text", "bytes é", "{\"k\":1}");
        Message first = messages.get(0);
        assertThat(List.of(
                        first.getStringProperty("region"), first.getLongProperty("size"), first.getJMSCorrelationID()))
                .isEqualTo(List.of("Zürich", 7L, "c1"));
    }

    @Test
    void fileGetsEachMessageOnceBesideATable() throws Exception {
        TestDatabase database = sqlite();
        database.execute(TABLE);
        broker.send(in, 50, Integer::toString);
        Workflow feed = workflow(database, """
                targets:
                  - {file: %s.csv, append: true, sql: SELECT body FROM m}
                  - {connection: db, table: arrivals}
                commit-interval: 10
                until: {idle: 1s}""".formatted(out));

        for (String point : List.of("in-append", "after-commit")) {
            runners.arm(point, 1, HALT);
            feed.start().ended(Status.TERMINATED);
        }
        feed.start().succeeded();

        List<String> expected =
                IntStream.rangeClosed(1, 50).mapToObj(Integer::toString).toList();
        assertThat(database.rows("SELECT body FROM arrivals")).isEqualTo(expected);
        assertThat(Files.readString(runners.home.resolve(out + ".csv")))
                .isEqualTo("body\n" + String.join("\n", expected) + "\n");
    }

    @Test
    void unfinishedAppendIsUndoneWithoutTheRowsThatAnotherSessionAdded() throws Exception {
        TestDatabase database = sqlite();
        String target = "targets: [{file: " + out + ".csv, append: true, sql: SELECT body FROM m}]\nuntil: {idle: 1s}";
        broker.send(in, 5, number -> "first" + number);
        broker.send(out, 5, number -> "second" + number);
        Workflow first = workflow(database, target);
        Workflow second = runners.workflow(connections(database), source().replace(in + "}", out + "}") + target);

        runners.arm("in-append", 1, HALT);
        first.start().ended(Status.TERMINATED);
        assertThat(runners.home.resolve(out + ".csv")).content().contains("first1");
        second.start().succeeded();
        first.start().succeeded();

        assertThat(Files.readAllLines(runners.home.resolve(out + ".csv")))
                .hasSize(11)
                .doesNotHaveDuplicates()
                .startsWith("body", "second1");
    }

    @Test
    void lostStateIsRefusedUntilAResetAndADiscardFencesTheAttempt() throws Exception {
        TestDatabase database = sqlite();
        database.execute(TABLE);
        Workflow feed = workflow(database, "targets: [{connection: db, table: arrivals}]\nuntil: {messages: 1}");
        Attempt given = feed.start();
        given.awaiting().until(() -> given.log().contains("Going on"));
        feed.discard().succeeded();
        broker.send(in, 1, Integer::toString);
        given.ended(Status.TERMINATED);
        database.execute("DROP TABLE pm_rec_state");

        assertThat(feed.newRun().start().failure())
                .containsIgnoringCase("PM_REC_STATE")
                .contains("pawl reset");
        feed.reset(Map.of()).succeeded();
        feed.newRun().start().succeeded();

        assertThat(database.count("arrivals")).isEqualTo(1);
    }

    @Test
    void mistakeInTheSessionFailsItAndRejectsNothing() throws Exception {
        TestDatabase database = sqlite();
        database.execute(TABLE);
        broker.send(in, 5, Integer::toString);
        String tolerant = "reject-limit: 100\ntargets: [{connection: db, table: arrivals, sql: %s}]";

        assertThat(workflow(database, tolerant.formatted("SELECT bdy FROM m"))
                        .start()
                        .failure())
                .contains("bdy");
        assertThat(workflow(database, tolerant.formatted("SELECT body AS other FROM m"))
                        .start()
                        .failure())
                .contains("other");

        await().until(() -> broker.depth(in) == 5);
    }

    private Workflow workflow(TestDatabase database, String rest) throws IOException {
        return runners.workflow(connections(database), source() + rest);
    }

    private String source() {
        return "sources: {m: {connection: broker, queue: " + in + "}}\n";
    }

    private String toQueue() {
        return "targets: [{connection: other, queue: " + out + "}]\nrecovery-queue: " + out + ".state";
    }

    private TestDatabase sqlite() {
        return TestDatabase.sqlite(runners.home.resolve(in + ".db"));
    }

    private static Map<String, String> connections(TestDatabase database) {
        return Map.of("broker", broker.yaml(), "other", broker.yaml(), "db", database.yaml());
    }
}
