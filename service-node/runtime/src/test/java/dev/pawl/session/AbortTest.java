package dev.pawl.session;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.pawl.harness.MariaDb;
import dev.pawl.harness.PgBouncer;
import dev.pawl.harness.Postgres;
import dev.pawl.harness.TestDatabase;
import dev.pawl.v1.Status;
import java.sql.Connection;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** A statement that waits for a lock does not outlive the session that was aborted. */
class AbortTest {
    @RegisterExtension
    static final Workshop SHOP = new Workshop();

    private static final String WAITS_IN_POSTGRES =
            "pg_stat_activity WHERE wait_event_type = 'Lock' AND datname = current_database()";

    @Test
    void postgresGivesUpItsStatement() throws Exception {
        abortWhileWaiting(SHOP.use(Postgres.shared().newDatabase()), WAITS_IN_POSTGRES);
    }

    @Test
    void postgresGivesItUpBehindAPooler() throws Exception {
        TestDatabase database = Postgres.shared().newDatabase();
        try (PgBouncer pooler = PgBouncer.before(Postgres.shared())) {
            SHOP.use(pooler.to(database), "on-connect: SET client_connection_check_interval = 0");
            abortWhileWaiting(database, WAITS_IN_POSTGRES);
        }
    }

    @Test
    void mariaDbGivesUpItsStatement() throws Exception {
        abortWhileWaiting(
                SHOP.use(MariaDb.shared().newDatabase()),
                "information_schema.processlist WHERE info LIKE 'UPDATE t SET%' AND db = database()");
    }

    @Test
    void abortedLoadReportsEveryRowThatItCommitted() throws Exception {
        TestDatabase database = SHOP.sqlite("CREATE TABLE t (n int)");
        SHOP.write("in.csv", "n", 50_000, row -> row);
        var runner = SHOP.runner();
        var result = SHOP.load(
                        "commit-interval: 10\nsources: {s: {file: in.csv}}\ntargets: [{connection: db, table: t}]")
                .start();
        await().atMost(Duration.ofMinutes(1))
                .ignoreExceptions()
                .until(() -> runner.progress().getRowsCommitted() > 0);

        runner.abort();

        assertThat(result.get().getStatus()).isEqualTo(Status.ABORTED);
        assertThat(runner.progress().getRowsCommitted()).isLessThan(50_000).isEqualTo(database.count("t"));
    }

    private static void abortWhileWaiting(TestDatabase database, String waiting) throws Exception {
        database.execute("CREATE TABLE t (id int PRIMARY KEY, v int)", "INSERT INTO t VALUES (1, 1)");
        try (Connection holder = database.connect()) {
            holder.setAutoCommit(false);
            holder.createStatement().execute("SELECT * FROM t FOR UPDATE");
            var runner = SHOP.runner();
            var result = SHOP.load("targets: [{connection: db, pre-sql: UPDATE t SET v = 2}]")
                    .start();
            await().atMost(Duration.ofMinutes(1)).until(() -> database.count(waiting) == 1);
            runner.abort();
            assertThat(result.get().getStatus()).isEqualTo(Status.ABORTED);
            await().atMost(Duration.ofSeconds(20)).until(() -> database.count(waiting) == 0);
        }
        assertThat(database.value("SELECT v FROM t")).isEqualTo("1");
    }
}
