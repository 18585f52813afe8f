package dev.pawl.failover;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pawl.harness.Postgres;
import dev.pawl.harness.TestCluster;
import dev.pawl.harness.TestDatabase;
import dev.pawl.v1.Attempt;
import dev.pawl.v1.Run;
import dev.pawl.v1.Status;
import dev.pawl.v1.Task;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Sixteen sessions in one runner, each of which has committed rows and then waits for a key that the test holds. */
class SharedRunnerTest {
    private static final int SESSIONS = 16;
    private static final int ROWS = 3000;
    private static final String WAITING =
            "pg_stat_activity WHERE wait_event_type = 'Lock' AND datname = current_database()";

    @RegisterExtension
    static final TestCluster CLUSTER = new TestCluster().set("mapping-memory", "1GiB");

    private final TestDatabase database = Postgres.shared().newDatabase();

    @BeforeAll
    static void start() {
        CLUSTER.start(1);
    }

    @Test
    void killedRunnerCostsItsSessionsNoRowAndNoAttempt() throws Exception {
        deploy("killed", SESSIONS, "");
        long id;
        try (Connection holder = hold(SESSIONS)) {
            id = CLUSTER.startRun("killed/w");
            TestCluster.await("all sessions").until(() -> database.count(WAITING) == SESSIONS);
            assertThat(runners()).isNotEmpty().allMatch(ProcessHandle::destroyForcibly);
            holder.rollback();
        }

        Run run = CLUSTER.client().await(id);

        assertThat(run.getStatus()).as(run.getError()).isEqualTo(Status.SUCCEEDED);
        assertExact(run, SESSIONS);
    }

    @Test
    void sessionThatCrashesEveryRunnerFailsAlone() throws Exception {
        Path work = deploy(
                "crashing",
                SESSIONS - 1,
                "  crasher: {session: {targets: [{connection: fatal, pre-sql: SELECT 1}]}}\n");
        long id;
        try (Connection holder = hold(SESSIONS - 1)) {
            id = CLUSTER.startRun("crashing/w");
            TestCluster.await("the other sessions").until(() -> database.count(WAITING) == SESSIONS - 1);
            Files.createFile(work.resolve("go"));
            TestCluster.await("the crash").until(() -> Files.exists(work.resolve("crashes")));
            holder.rollback();
        }

        Run run = CLUSTER.client().await(id);

        assertThat(run.getStatus()).isNotEqualTo(Status.SUCCEEDED);
        assertExact(run, SESSIONS - 1);
        assertThat(Files.readAllLines(work.resolve("crashes")))
                .as("once among the others, and twice alone")
                .hasSize(3);
    }

    @Test
    void mappingThatRunsOutOfMemoryStartsAgainWithMore() throws IOException {
        Path work = CLUSTER.deploy("large", Map.of("w.yaml", """
        workflow: w
        tasks:
          s:
            session:
              sources: {s: {file: in.csv}}
              targets: [{file: out.csv, sql: "SELECT len(list(range)) AS n FROM s, range(12000000)"}]
        """));
        Files.writeString(work.resolve("in.csv"), "a\n1\n");

        Run run = CLUSTER.client().await(CLUSTER.startRun("large/w"));

        assertThat(run.getStatus()).as(run.getError()).isEqualTo(Status.SUCCEEDED);
        assertThat(work.resolve("out.csv")).hasContent("n\n12000000");
        assertThat(CLUSTER.pawl("logs", run.getId()).run().out()).contains("ran out of memory, and starts again with");
    }

    /** With one recovery allowed, which only the crasher may use. */
    private Path deploy(String folder, int sessions, String more) throws IOException {
        StringBuilder tasks = new StringBuilder("workflow: w\nrecovery: {max-attempts: 1}\ntasks:\n" + more);
        for (int session = 0; session < sessions; session++) {
            database.execute("CREATE TABLE t" + session + " (id integer PRIMARY KEY)");
            tasks.append(("  s%d: {session: {commit-interval: 500, sources: {s: {file: in.csv}}, targets:"
                            + " [{connection: pg, table: t%1$d}]}}\n")
                    .formatted(session));
        }
        Path work = CLUSTER.deploy(folder, Map.of("w.yaml", tasks.toString(), "connections.yaml", """
            connections:
              pg: %s
              fatal:
                url: '%s'
                password-command: 'until test -e go; do sleep 0.05; done; kill -KILL $PPID; echo >>crashes'
            """.formatted(
                        database.yaml(), database.url())));
        Files.write(
                work.resolve("in.csv"),
                IntStream.rangeClosed(0, ROWS)
                        .mapToObj(row -> row == 0 ? "id" : "" + row)
                        .toList());
        return work;
    }

    private Connection hold(int sessions) throws SQLException {
        Connection holder = database.connect();
        holder.setAutoCommit(false);
        for (int session = 0; session < sessions; session++) {
            holder.createStatement().execute("INSERT INTO t" + session + " VALUES (1700)");
        }
        return holder;
    }

    private void assertExact(Run run, int sessions) {
        List<Task> loads = run.getTasksList().stream()
                .filter(task -> task.getPath().startsWith("s"))
                .toList();
        assertThat(loads).hasSize(sessions).allSatisfy(task -> {
            assertThat(task.getAttemptsList())
                    .extracting(Attempt::getStatus)
                    .containsExactly(Status.TERMINATED, Status.SUCCEEDED);
            assertThat(task.getAttempts(0).getError()).contains("with 16 sessions in it");
            assertThat(task.getRowsRejected()).isZero();
            assertThat(database.count(task.getPath().replace('s', 't'))).isEqualTo(ROWS);
        });
    }

    private static List<ProcessHandle> runners() {
        return ProcessHandle.of(CLUSTER.pid(CLUSTER.master()))
                .orElseThrow()
                .descendants()
                .filter(child -> child.info().commandLine().orElse("").contains("-Dpawl.runner."))
                .toList();
    }
}
