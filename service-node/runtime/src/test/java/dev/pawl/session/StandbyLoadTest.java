package dev.pawl.session;

import static dev.pawl.faults.CrashPoints.Action.PAUSE;
import static org.assertj.core.api.Assertions.assertThat;

import dev.pawl.harness.PostgresPair;
import dev.pawl.harness.TestDatabase;
import dev.pawl.v1.Status;
import dev.pawl.wire.Result;
import java.io.IOException;
import java.util.concurrent.Future;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Batch loads whose database fails over to a standby that lacks some of their commits. */
class StandbyLoadTest {
    @RegisterExtension
    static final Workshop SHOP = new Workshop();

    private static final PostgresPair PAIR = new PostgresPair();
    private static final String EXACT = "600|600|180300";
    private static final String SESSION = """
            sources: {a: {file: a.csv}}
            commit-interval: 100
            targets:
              - {connection: db, table: t, sql: FROM a ORDER BY random(), truncate: %s}
            """;

    private TestDatabase database;

    @BeforeEach
    void prepare() throws IOException {
        database = SHOP.use(PAIR.newDatabase());
        database.execute("CREATE TABLE t (id integer)");
        SHOP.write("a.csv", "id", 600, row -> row);
    }

    @AfterAll
    static void stop() {
        PAIR.close();
    }

    @Test
    void commitsLostUnderARunningAttemptAreLoadedAgain() throws Exception {
        database.execute("INSERT INTO t VALUES (-1)");
        Workshop.Load load = SHOP.load(SESSION, false).diesAt("load.after-commit", 1);
        PAIR.beginLag();

        failOverAt(load, "load.after-commit", 3, 401, 101);

        assertThat(load.counts()).containsExactly(600L, 600L, 0L);
        assertThat(summary("t WHERE id > 0")).isEqualTo(EXACT);
    }

    @Test
    void recoveryLoadsAgainALoadThatTheStandbyNeverSaw() throws Exception {
        SHOP.load(SESSION, false).succeeds();
        PAIR.beginLag();
        Workshop.Load load = SHOP.load(SESSION, false).diesAt("load.after-commit", 3);
        load.dispatch.setRowsCommitted(300);
        PAIR.failOver();
        assertThat(database.count("t")).isEqualTo(600);

        assertThat(load.succeeds().log()).contains("count 0 of the 300 rows");

        assertThat(summary("t")).isEqualTo("1200|600|360600");
    }

    @Test
    void firstLoadThatLeftNoTraceIsRefusedUnlessItsTableIsEmpty() throws Exception {
        database.execute("INSERT INTO t VALUES (-1)");
        PAIR.beginLag();
        Workshop.Load load = SHOP.load(SESSION, false).diesAt("load.after-commit", 2);
        PAIR.failOver();

        load.fails("cannot resume", "all that the load committed to it is missing");
        database.execute("DELETE FROM t");
        load.succeeds();

        assertThat(summary("t")).isEqualTo(EXACT);
    }

    @Test
    void earlierTargetThatGoesBackWhileALaterOneLoadsIsLoadedAgain() throws Exception {
        TestDatabase later = SHOP.connect("later", TestDatabase.sqlite(SHOP.directory.resolve("later.db")));
        later.execute("CREATE TABLE t (id integer)");
        Workshop.Load load = SHOP.load(
                        SESSION + "  - {connection: later, table: t}\n  - {file: out.csv, append: true}", false)
                .diesAt("load.after-commit", 2);
        PAIR.beginLag();

        failOverAt(load, "load.after-commit", 6, 600, 200);

        assertThat(load.counts()).containsExactly(600L, 1800L, 0L);
        assertThat(summary("t")).isEqualTo(EXACT);
        assertThat(later.count("t")).isEqualTo(600);
        assertThat(SHOP.read("out.csv")).hasLineCount(601);
    }

    @Test
    void partitionThatHasEndedIsLoadedAgainBeforeThePostSql() throws Exception {
        database.execute("CREATE TABLE totals (n bigint)");
        String counting = "true, post-sql: INSERT INTO totals SELECT count(*) FROM t";
        Workshop.Load load =
                SHOP.load(SESSION + "partitions: {count: 2, key: id}", counting).diesAt("load.after-commit", 2);
        PAIR.beginLag();

        failOverAt(load, "load.after-commit", 3, 400, 100);

        assertThat(load.counts()).containsExactly(600L, 600L, 0L);
        assertThat(summary("t")).isEqualTo(EXACT);
        assertThat(database.rows("SELECT n FROM totals")).containsExactly("600");
    }

    @Test
    void truncationThatIsLostIsDoneAgainBeforeAnyPartitionGoesOn() throws Exception {
        database.execute("INSERT INTO t VALUES (-1)");
        PAIR.beginLag();
        Workshop.Load load = SHOP.load(SESSION + "partitions: {count: 2, key: id}", true);

        failOverAt(load, "load.after-commit", 5, 400, 1);

        assertThat(load.counts()).containsExactly(600L, 600L, 0L);
        assertThat(summary("t")).isEqualTo(EXACT);
    }

    /** Runs the load to its success, with a failover on the way that takes the table from so many rows to so many. */
    private void failOverAt(Workshop.Load load, String point, int arrival, long before, long after) throws Exception {
        SHOP.points.arm(point, arrival, PAUSE);
        Future<Result> result = load.start();
        SHOP.awaitReached(point);
        assertThat(database.count("t")).isEqualTo(before);
        PAIR.failOver();
        assertThat(database.count("t")).isEqualTo(after);
        SHOP.points.release(point);
        assertThat(result.get().getStatus()).as(load.log()).isEqualTo(Status.SUCCEEDED);
    }

    private String summary(String rows) {
        return database.value("SELECT count(*), count(DISTINCT id), sum(id) FROM " + rows);
    }
}
