package dev.pawl.estate;

import static dev.pawl.harness.TestCluster.await;
import static org.assertj.core.api.Assertions.assertThat;

import dev.pawl.harness.Postgres;
import dev.pawl.harness.TestCluster;
import dev.pawl.harness.TestDatabase;
import dev.pawl.v1.Backfill;
import dev.pawl.v1.GetBackfillRequest;
import dev.pawl.v1.ListRunsRequest;
import dev.pawl.v1.StartBackfillRequest;
import dev.pawl.v1.Status;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.LocalDate;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;

/**
 * A loop over tables with no key, in a pool of two, is called from another folder and backfilled while the master dies.
 */
@Timeout(value = 15, unit = TimeUnit.MINUTES)
class BackfillFailoverTest {
    private static final int ROWS = 20;

    @RegisterExtension
    final TestCluster cluster = new TestCluster();

    private final TestDatabase database = Postgres.shared().newDatabase();

    @Test
    void isExactAndNeverHasAThirdSession() throws Exception {
        assertThat(mostSessions(8, 4, 2)).isEqualTo(2);
    }

    @Test
    @Tag("long")
    void isSoForFiftyTablesAndThirtyDays() throws Exception {
        assertThat(mostSessions(50, 30, 2)).isEqualTo(2);
    }

    @Test
    @Tag("long")
    void largerPoolLetsAThirdIn() throws Exception {
        assertThat(mostSessions(8, 4, 4)).isGreaterThan(2);
    }

    private int mostSessions(int tables, int days, int places) throws Exception {
        prepare(tables, places);
        long id = cluster.client()
                .startBackfill(StartBackfillRequest.newBuilder()
                        .setWorkflow("nightly/wf")
                        .setFrom("2026-11-01")
                        .setTo(LocalDate.of(2026, 11, days).toString())
                        .setParallel(2)
                        .build())
                .getId();
        GetBackfillRequest request = GetBackfillRequest.newBuilder().setId(id).build();
        await("a day to be loaded")
                .until(() -> cluster.client().getBackfill(request).getSucceeded() > 0);
        String master = cluster.master();
        assertThat(cluster.client().getBackfill(request).getStatus()).isEqualTo(Status.RUNNING);
        cluster.kill(master);

        Backfill backfill;
        do {
            backfill = cluster.client()
                    .getBackfill(request.toBuilder().setWaitMillis(30_000).build());
        } while (backfill.getStatus() == Status.RUNNING);
        assertThat(cluster.master()).isNotEqualTo(master);
        assertThat(backfill.getStatus()).as("%s", backfill).isEqualTo(Status.SUCCEEDED);
        for (int table = 1; table <= tables; table++) {
            assertThat(database.value("SELECT count(*), count(DISTINCT (day, id)), count(DISTINCT day) FROM t" + table))
                    .isEqualTo("%d|%1$d|%d".formatted(ROWS * days, days));
        }
        assertThat(cluster.client()
                        .listRuns(ListRunsRequest.newBuilder()
                                .setWorkflow("stage/copy")
                                .build())
                        .getRunsList())
                .hasSize(days);
        return Integer.parseInt(database.value("SELECT max(sessions) FROM seen"));
    }

    /** Each load counts the database's sessions from within, for a moment, so that others can meet it. */
    private void prepare(int tables, int places) throws IOException {
        database.execute("CREATE TABLE seen (sessions int)", """
                CREATE FUNCTION look() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
                  PERFORM pg_sleep(%s), pg_stat_clear_snapshot();
                  INSERT INTO seen SELECT count(*) FROM pg_stat_activity
                    WHERE datname = current_database() AND backend_type = 'client backend';
                  RETURN NULL;
                END $$""".formatted(tables < 10 ? 0.2 : 0.02));
        for (int table = 1; table <= tables; table++) {
            database.execute(
                    "CREATE TABLE t%d (day date, id int)".formatted(table),
                    "CREATE TRIGGER look AFTER INSERT ON t%d EXECUTE FUNCTION look()".formatted(table));
        }
        cluster.start(2);
        cluster.pawl("pool", "warehouse", places).run().succeeded();
        Path work = cluster.deploy(
                "stage", Map.of("connections.yaml", "connections: {dwh: " + database.yaml() + "}", "copy.yaml", """
                workflow: copy
                concurrent: true
                tasks:
                  tables:
                    pool: warehouse
                    for-each:
                      in:
                        connection: dwh
                        query: SELECT tablename FROM pg_tables WHERE tablename ~ '^t[0-9]+$' ORDER BY 1
                      as: TABLE
                      parallel: 8
                      tasks:
                        load:
                          session:
                            sources: {ids: {file: ids.csv}}
                            targets: [{connection: dwh, table: $$TABLE, sql: "SELECT $RunDate AS day, id FROM ids"}]
                """));
        Files.write(
                work.resolve("ids.csv"),
                IntStream.rangeClosed(0, ROWS)
                        .mapToObj(id -> id == 0 ? "id" : "" + id)
                        .toList());
        cluster.deploy(
                "nightly",
                Map.of("wf.yaml", "workflow: wf\nconcurrent: true\ntasks: {stage: {call: {workflow: stage/copy}}}"));
    }
}
