package dev.pawl.failover;

import static dev.pawl.harness.TestCluster.await;
import static dev.pawl.v1.Status.SUCCEEDED;
import static dev.pawl.v1.Status.TERMINATED;
import static org.assertj.core.api.Assertions.assertThat;

import dev.pawl.faults.CrashPoints.Action;
import dev.pawl.harness.Postgres;
import dev.pawl.harness.TestCluster;
import dev.pawl.harness.TestDatabase;
import dev.pawl.ids.RunId;
import dev.pawl.v1.Attempt;
import dev.pawl.v1.Run;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;

/** A shuffled load, into a table with no key, whose source is overwritten after the first commit. */
@Timeout(value = 4, unit = TimeUnit.MINUTES)
class LoadFailoverTest {
    private static final long ROWS = 50_000;
    private static final String AFTER_BATCH = "load.after-batch";
    private static final String AFTER_FAILURE = "session.after-failure";
    private static final String AFTER_COMMIT = "load.after-commit";

    @RegisterExtension
    final TestCluster cluster = new TestCluster().withCrashPoints();

    private final TestDatabase database = Postgres.shared().newDatabase();

    @Test
    void loadIsExactAfterItsNodeIsKilled() throws IOException {
        cluster.start(3);
        long id = startAndPauseAfterFirstCommit();
        cluster.kill(cluster.awaitPaused(AFTER_COMMIT));
        assertExact(cluster.client().await(id));
    }

    @Test
    @Tag("long")
    void loadIsExactAfterItsNodeIsFrozenAndThawed() throws IOException {
        cluster.start(3);
        long id = startAndPauseAfterFirstCommit();
        String node = cluster.awaitPaused(AFTER_COMMIT);
        cluster.freeze(node);
        Run run = cluster.client().await(id);
        cluster.thaw(node);
        cluster.release(AFTER_COMMIT);
        cluster.restartAll();
        assertExact(run);
    }

    @Test
    void attemptOnAMachineThatWakesUpAfterItWasReplacedChangesNothing() throws IOException {
        // Without the lease nothing kills the first attempt, as when a whole machine is paused.
        cluster.tampering().without("lease");
        cluster.arm(AFTER_FAILURE, 1, Action.PAUSE);
        long id = wakeUpBesideTheSuccessor();

        // Its node writes its log, and so must wake up too.
        cluster.thaw(cluster.awaitPaused(AFTER_FAILURE));
        Path log = cluster.storage()
                .logs()
                .path(
                        new RunId(id),
                        cluster.client().getRun(id).getTasks(0).getAttempts(0).getLogId());
        await("the first attempt to be shut out")
                .until(() -> Files.readString(log).contains("a later attempt has taken"));
        cluster.release(AFTER_COMMIT);
        assertExact(cluster.client().await(id));
    }

    @Test
    @Tag("long")
    void withoutTheTargetsFenceThatAttemptWritesRowsTwice() throws IOException {
        cluster.tampering().without("lease,target-fence");
        wakeUpBesideTheSuccessor();
        await("more rows than the source has").until(() -> database.count("facts") > ROWS);
        assertThat(database.rows("SELECT id FROM facts GROUP BY id HAVING count(*) > 1"))
                .isNotEmpty();
    }

    /** The first attempt sleeps, with a transaction open, until its successor has committed once. */
    private long wakeUpBesideTheSuccessor() throws IOException {
        cluster.set("zookeeper-timeout", "2s").start(2);
        long id = startAndPauseAfterFirstCommit();
        cluster.arm(AFTER_BATCH, 1, Action.PAUSE);
        cluster.release(AFTER_COMMIT);
        long sleeper = cluster.awaitReached(AFTER_BATCH);
        cluster.arm(AFTER_COMMIT, 1, Action.PAUSE);
        cluster.freeze(cluster.awaitPaused(AFTER_BATCH));
        assertThat(cluster.awaitReached(AFTER_COMMIT)).isNotEqualTo(sleeper);
        cluster.release(AFTER_BATCH);
        return id;
    }

    private long startAndPauseAfterFirstCommit() throws IOException {
        database.execute("CREATE TABLE facts (id bigint, name text)");
        Path work = cluster.deploy(
                "etl", Map.of("connections.yaml", "connections: {dwh: " + database.yaml() + "}", "wf.yaml", """
                workflow: wf
                tasks:
                  load:
                    session:
                      commit-interval: 5000
                      sources: {input: {file: in.csv, columns: {id: bigint}}}
                      targets: [{connection: dwh, table: facts, sql: SELECT * FROM input ORDER BY random()}]
                """));
        Files.write(
                work.resolve("in.csv"),
                Stream.concat(
                                Stream.of("id,name"),
                                LongStream.rangeClosed(1, ROWS).mapToObj(id -> id + ",name " + id))
                        .toList());
        cluster.arm(AFTER_COMMIT, 1, Action.PAUSE);
        long id = cluster.startRun("etl/wf");
        cluster.awaitReached(AFTER_COMMIT);
        assertThat(database.count("facts")).isBetween(1L, ROWS - 1);
        Files.writeString(work.resolve("in.csv"), "id,name\n-1,tomorrow's\n");
        return id;
    }

    private void assertExact(Run run) {
        assertThat(run.getStatus()).as(run.getError()).isEqualTo(SUCCEEDED);
        assertThat(run.getTasks(0).getAttemptsList())
                .extracting(Attempt::getStatus)
                .containsExactly(TERMINATED, SUCCEEDED);
        assertThat(run.getTasks(0).getRowsCommitted()).isEqualTo(ROWS);
        assertThat(database.value("SELECT count(*), count(DISTINCT id), min(id), max(id), bool_and(name = 'name '"
                        + " || id) FROM facts"))
                .matches(ROWS + "\\|" + ROWS + "\\|1\\|" + ROWS + "\\|t(rue)?");
        assertThat(database.count("pm_recovery")).isZero();
    }
}
