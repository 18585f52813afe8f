package dev.pawl.realtime;

import static dev.pawl.faults.CrashPoints.Action.PAUSE;
import static dev.pawl.harness.TestCluster.await;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.util.Timestamps;
import dev.pawl.harness.Artemis;
import dev.pawl.harness.DatabaseServer;
import dev.pawl.harness.MariaDb;
import dev.pawl.harness.Postgres;
import dev.pawl.harness.TestCluster;
import dev.pawl.harness.TestDatabase;
import dev.pawl.ids.RunId;
import dev.pawl.v1.Attempt;
import dev.pawl.v1.Run;
import dev.pawl.v1.Status;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A queue session on a cluster with default timeouts, whose nodes are killed and frozen under it. */
@Tag("long")
class QueueFailoverTest {
    private static final int MESSAGES = 100_000;
    private static final List<String> POINTS =
            List.of("realtime.before-commit", "realtime.after-commit", "realtime.before-acknowledge");

    @RegisterExtension
    static final TestCluster CLUSTER = new TestCluster();

    @BeforeAll
    static void start() {
        CLUSTER.withCrashPoints()
                .set("runner-options", "-XX:TieredStopAtLevel=1")
                .start(3);
    }

    @ParameterizedTest
    @CsvSource({"mariadb, 1", "postgresql, 4", "queue, 1", "queue, 4"})
    void everyMessageArrivesOnceWhenTheNodeIsKilledOrFrozenAtEachPoint(String target, int partitions) throws Exception {
        DatabaseServer server = target.equals("mariadb") ? MariaDb.shared() : Postgres.shared();
        TestDatabase database = server.newDatabase();
        database.execute("CREATE TABLE arrivals (id varchar(100), body text, properties text)");
        boolean toQueue = target.equals("queue");
        try (Artemis broker = new Artemis()) {
            long id = start(broker, database, toQueue ? "broker, queue: out" : "db, table: arrivals", partitions);
            int sent = 0;
            for (String point : POINTS) {
                for (boolean freeze : List.of(false, true)) {
                    int before = sent;
                    sent = Math.min(MESSAGES, sent + MESSAGES / 6 + 1);
                    CLUSTER.arm(point, 3, PAUSE);
                    broker.send("in", sent - before, number -> Integer.toString(before + number));
                    strike(id, broker, point, freeze);
                }
            }
            CLUSTER.pawl("stop", id).run().succeeded();

            Run run = CLUSTER.client().await(id);
            assertThat(run.getStatus()).as(run.getError()).isEqualTo(Status.SUCCEEDED);
            assertThat(run.getTasks(0).getRowsCommitted()).isEqualTo(MESSAGES);
            List<String> arrived =
                    toQueue ? Artemis.bodies(broker.drain("out")) : database.rows("SELECT body FROM arrivals");
            assertThat(arrived.stream().mapToInt(Integer::parseInt).sorted().toArray())
                    .isEqualTo(IntStream.rangeClosed(1, MESSAGES).toArray());
            assertThat(run.getTasks(0).getAttemptsList())
                    .map(attempt -> CLUSTER.storage().logs().read(new RunId(id), attempt.getLogId(), 0, 1 << 20))
                    .map(log -> log.bytes().toStringUtf8())
                    .as("the logs of attempts that met a written message again")
                    .anyMatch(log -> log.contains("Dropped"));
        }
    }

    /** Returns when the queue is empty, and the node has joined again. */
    private static void strike(long run, Artemis broker, String point, boolean freeze) {
        String node = CLUSTER.awaitPaused(point);
        long struck = System.currentTimeMillis();
        Runnable thaw = () -> {};
        if (freeze) {
            thaw = CLUSTER.freezeMachine(node);
        } else {
            CLUSTER.kill(node);
        }
        await("the attempt on " + node + " to be given up")
                .pollInterval(Duration.ofMillis(200))
                .until(() -> CLUSTER.client().getRun(run).getTasks(0).getAttemptsList().stream()
                        .filter(attempt -> attempt.getNode().equals(node) && attempt.getStatus() == Status.TERMINATED)
                        .map(Attempt::getEndTime)
                        .anyMatch(end -> Timestamps.toMillis(end) >= struck));
        await("an empty queue").until(() -> broker.depth("in") == 0);
        CLUSTER.release(point);
        thaw.run();
        CLUSTER.restartAll();
    }

    private static long start(Artemis broker, TestDatabase database, String target, int partitions) {
        String workflow =
                """
                workflow: wf
                tasks:
                  s:
                    session:
                      sources: {m: {connection: broker, queue: in}}
                      targets: [{connection: %s}]
                      commit-interval: 1000
                      %s
                """.formatted(target, partitions > 1 ? "partitions: {source: m, count: " + partitions + "}" : "");
        String folder = "feed-" + UUID.randomUUID();
        String connections = "connections: {broker: %s, db: %s}".formatted(broker.yaml(), database.yaml());
        CLUSTER.deploy(folder, Map.of("wf.yaml", workflow, "connections.yaml", connections));
        return CLUSTER.startRun(folder + "/wf");
    }
}
