package dev.pawl.failover;

import static dev.pawl.faults.CrashPoints.Action.PAUSE;
import static org.assertj.core.api.Assertions.assertThat;

import dev.pawl.harness.Command;
import dev.pawl.harness.Postgres;
import dev.pawl.harness.TestCluster;
import dev.pawl.harness.TestDatabase;
import dev.pawl.storage.DurableFiles;
import dev.pawl.v1.Run;
import dev.pawl.v1.StartRunRequest;
import dev.pawl.v1.Status;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** The manual's star schema, with its node killed at every crash point that is not a real-time session's. */
@Tag("long")
class StarFailoverTest {
    private static final Path EXAMPLE = Command.CHECKOUT.resolve("docs/examples/star");

    /** In the order in which a run meets them, when it is killed at each. The last three are the facts'. */
    private static final List<String> POINTS = List.of(
            "spool.after-batch",
            "journal.after-claim",
            "journal.before-link",
            "journal.before-write",
            "journal.after-sync",
            "spool.before-seal",
            "spool.after-seal",
            "load.after-fence",
            "load.after-truncate",
            "load.after-batch",
            "load.before-commit",
            "load.after-commit",
            "session.before-result",
            "worker.before-result",
            "epilogue.after-archive",
            "epilogue.before-remove",
            "load.after-commit",
            "file.before-rename",
            "file.after-rename");

    @RegisterExtension
    final TestCluster cluster = new TestCluster().withCrashPoints();

    @Test
    void killedAtEveryCrashPointItEndsEqualToAnUndisturbedRun() throws IOException {
        cluster.set("runner-options", "-XX:TieredStopAtLevel=1").start(1);
        TestDatabase calm = firstDay("calm");
        TestDatabase shaken = firstDay("shaken");
        succeeds(start("calm", "2027-01-31"));

        cluster.arm(POINTS.get(0), 1, PAUSE);
        long id = start("shaken", "2027-01-31");
        for (int next = 1; next <= POINTS.size(); next++) {
            String node = cluster.awaitPaused(POINTS.get(next - 1));
            if (next < POINTS.size()) {
                cluster.arm(POINTS.get(next), 1, PAUSE);
            }
            cluster.kill(node);
            cluster.restart(node);
        }
        succeeds(id);

        assertThat(calm.count("fact_order")).isEqualTo(6);
        assertThat(outcome("shaken", shaken)).isEqualTo(outcome("calm", calm));
        assertThat(DurableFiles.list(cluster.workDirectory("shaken").resolve("done")))
                .hasSize(2);
    }

    /** The example neither truncates nor archives, so its customers are made to do both. */
    private TestDatabase firstDay(String folder) throws IOException {
        TestDatabase database = Postgres.shared().newDatabase();
        database.execute("CREATE TABLE latest (customer_id integer, name text, city text)");
        String workflow = Files.readString(EXAMPLE.resolve("wf_star.yaml"))
                .replace("\ntasks:", "\nrecovery: {max-attempts: 20}\ntasks:")
                .replace("customers_$$DAY.csv,", "customers_$$DAY.csv, archive: done,")
                .replace(
                        "ORDER BY customer_id\n",
                        "ORDER BY customer_id\n"
                                + "        - {connection: dwh, table: latest, truncate: true, sql: FROM customers}\n");
        Path work = cluster.deploy(
                folder,
                Map.of("wf_star.yaml", workflow, "connections.yaml", "connections: {dwh: " + database.yaml() + "}"));
        Path input = Files.createDirectory(work.resolve("in"));
        for (Path file : DurableFiles.list(EXAMPLE.resolve("in"))) {
            Files.copy(file, input.resolve(file.getFileName()));
        }
        succeeds(start(folder, "2027-01-30"));
        return database;
    }

    private long start(String folder, String day) {
        return cluster.client()
                .startRun(StartRunRequest.newBuilder()
                        .setWorkflow(folder + "/wf_star")
                        .putParameters("DAY", day)
                        .build())
                .getId();
    }

    private void succeeds(long id) {
        Run run = cluster.client().await(id);
        assertThat(run.getStatus()).as(run.getError()).isEqualTo(Status.SUCCEEDED);
    }

    private List<Object> outcome(String folder, TestDatabase database) throws IOException {
        Path out = cluster.workDirectory(folder).resolve("out");
        return List.of(
                database.rows("SELECT * FROM dim_customer ORDER BY 1"),
                database.rows("SELECT * FROM fact_order ORDER BY 1"),
                database.rows("SELECT * FROM latest ORDER BY 1"),
                database.count("pm_recovery"),
                List.of(out.toFile().list()),
                Files.readString(out.resolve("revenue.csv")),
                cluster.pawl("variables", folder + "/wf_star").run().succeeded().out());
    }
}
