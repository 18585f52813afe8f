package dev.pawl.session.realtime;

import static dev.pawl.faults.CrashPoints.Action.HALT;
import static org.assertj.core.api.Assertions.assertThat;

import dev.pawl.harness.Artemis;
import dev.pawl.harness.MariaDb;
import dev.pawl.harness.Postgres;
import dev.pawl.harness.PostgresPair;
import dev.pawl.harness.TestDatabase;
import dev.pawl.session.realtime.FeedRunners.Attempt;
import dev.pawl.session.realtime.FeedRunners.Workflow;
import dev.pawl.v1.Status;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Real-time sessions whose target fails over to a standby that lacks some of their commits. */
class StandbyFeedTest {
    private static final String CAPTURE = """
            sources: {items: {connection: app, changes: %s.items}}
            targets: [{connection: db, table: t, sql: SELECT id FROM items}]
            """;

    private static PostgresPair pair;
    private static Artemis broker;
    private static FeedRunners runners;

    private final TestDatabase target = pair.newDatabase();
    private final String queue = target.name();

    @BeforeAll
    static void start() throws Exception {
        pair = new PostgresPair();
        broker = new Artemis();
        runners = new FeedRunners("");
    }

    @BeforeEach
    void makeTable() {
        target.execute("CREATE TABLE t (id integer)");
    }

    @AfterEach
    void clear() throws IOException {
        runners.clear();
    }

    @AfterAll
    static void stop() throws Exception {
        runners.close();
        broker.close();
        pair.close();
    }

    @Test
    void acknowledgedMessagesThatAreLostFailTheAttemptItsRecoveryAndTheNextRun() throws Exception {
        Workflow feed = fromQueue("");
        Attempt attempt = feed.start();
        deliver(attempt, 0, 10);
        pair.beginLag();
        deliver(attempt, 10, 15);
        pair.failOver();

        assertThat(attempt.stop().failure()).contains("has gone back", "lack 5 messages", "--force");
        assertThat(feed.start().failure()).contains("lack 5 messages");
        assertThat(feed.newRun().start().failure()).contains("lack 5 messages");

        Attempt forced = feed.force();
        deliver(forced, 10, 12);
        pair.beginLag();
        deliver(forced, 12, 15);
        pair.failOver();
        assertThat(forced.stop().failure()).as("one force accepts one loss").contains("lack 3 messages");

        feed.reset(Map.of()).succeeded();
        Attempt last = feed.newRun().start();
        deliver(last, 12, 15);
        last.stop().succeeded();
        assertThat(summary()).isEqualTo("15|120");
    }

    @Test
    void messagesThatTheBrokerStillHasAreTakenAgain() throws Exception {
        Workflow feed = fromQueue("until: {idle: 500ms}");
        broker.send(queue, 10, Integer::toString);
        feed.start().succeeded();
        pair.beginLag();
        broker.send(queue, 5, number -> Integer.toString(10 + number));
        runners.arm("before-acknowledge", 1, HALT);
        feed.newRun().start().ended(Status.TERMINATED);
        assertThat(target.count("t")).isGreaterThan(10);
        pair.failOver();
        assertThat(target.count("t")).isEqualTo(10);

        feed.start().succeeded();

        assertThat(summary()).isEqualTo("15|120");
    }

    @Test
    void lossOfAPartitionThatHasEndedFailsTheOther() throws Exception {
        Workflow feed = fromQueue("partitions: {source: m, count: 2}");
        List<Attempt> partitions = feed.startPartitions();
        partitions.get(1).awaiting().until(() -> partitions.get(1).log().contains("Going on"));
        partitions.get(1).kill();
        deliver(partitions.get(0), 0, 10);
        pair.beginLag();
        deliver(partitions.get(0), 10, 15);
        partitions.get(0).stop().succeeded();
        pair.failOver();

        assertThat(feed.recover(partitions.get(1)).failure()).contains("lack 5 messages");
    }

    @Test
    void changesThatTheBinlogStillHasAreReadAgain() throws Exception {
        TestDatabase source = MariaDb.shared().newDatabase();
        Attempt attempt = capture(source, source.name()).start().underWay();
        pair.beginLag();
        source.execute("INSERT INTO items VALUES (2), (3)");
        attempt.awaiting().until(() -> attempt.progress().getRowsCommitted() == 3);
        pair.failOver();
        source.execute("INSERT INTO items VALUES (4)");

        attempt.awaiting().until(() -> target.count("t") >= 4);

        assertThat(attempt.stop().succeeded().getProgress().getRowsCommitted()).isEqualTo(4);
        assertThat(attempt.log()).contains("lack 2 changes");
        assertThat(summary()).isEqualTo("4|10");
    }

    @Test
    @Tag("long")
    void slotThatHasMovedOnFailsTheSessionOnlyIfChangesAreLost() throws Exception {
        TestDatabase source = Postgres.shared().newDatabase();
        Workflow feed = capture(source, "public");
        Attempt quiet = feed.start().underWay();
        pair.beginLag();
        awaitSlot(quiet, source);
        quiet.stop().succeeded();
        pair.failOver();

        Attempt next = feed.newRun().start().underWay();
        assertThat(next.log()).contains("only by commits that had no changes");
        pair.beginLag();
        source.execute("INSERT INTO items VALUES (2), (3)");
        awaitSlot(next, source);
        pair.failOver();

        assertThat(next.failure()).contains("need the changes after", "pawl reset");
        assertThat(next.log()).contains("lack 2 changes");
        feed.reset(Map.of()).succeeded();
    }

    /** Returns once the source has let go of all that is in its log now. */
    private static void awaitSlot(Attempt attempt, TestDatabase source) {
        String passed = "pg_replication_slots WHERE database = current_database() AND confirmed_flush_lsn > '%s'"
                .formatted(source.value("SELECT pg_current_wal_lsn()"));
        attempt.awaiting().until(() -> source.count(passed) > 0);
    }

    private Workflow capture(TestDatabase source, String schema) throws IOException {
        source.execute("CREATE TABLE items (id integer PRIMARY KEY)", "INSERT INTO items VALUES (1)");
        return runners.workflow(Map.of("app", source.yaml(), "db", target.yaml()), CAPTURE.formatted(schema));
    }

    private Workflow fromQueue(String more) throws IOException {
        return runners.workflow(Map.of("broker", broker.yaml(), "db", target.yaml()), """
                sources: {m: {connection: broker, queue: %s}}
                targets: [{connection: db, table: t, sql: SELECT body AS id FROM m}]
                %s""".formatted(queue, more));
    }

    private void deliver(Attempt attempt, int after, int last) {
        broker.send(queue, last - after, number -> Integer.toString(after + number));
        attempt.awaiting().until(() -> broker.depth(queue) == 0 && target.count("t") == last);
    }

    private String summary() {
        return target.value("SELECT count(*), sum(id) FROM t");
    }
}
