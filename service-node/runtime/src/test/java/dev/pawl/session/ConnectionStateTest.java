package dev.pawl.session;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pawl.harness.MariaDb;
import dev.pawl.harness.PgBouncer;
import dev.pawl.harness.Postgres;
import dev.pawl.harness.TestDatabase;
import java.io.IOException;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Rows get what on-connect and pre-sql set, on every connection and in every transaction, or the load is refused. */
class ConnectionStateTest {
    @RegisterExtension
    static final Workshop SHOP = Workshop.inThisJvm();

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            postgres | SET app.batch = 7                                           | 0
            postgres | SET LOCAL app.batch = 7                                     | 0
            postgres | SELECT set_config('app.batch', '7', true)                   | 0
            postgres | INSERT INTO notes VALUES ('a; SET b'); SET app.batch = '7'; | 1
            postgres | CALL note(); SET app.batch = 7                              | 1
            mariadb  | SET @batch = 5 + $$N                                        | 0
            mariadb  | INSERT INTO notes VALUES ('a'); SET @batch = 7              | 1
            mariadb  | SET @batch = 7; CALL note()                                 | 1
            """)
    void settingsAreMadeAgainAndNothingElseIs(String server, String preSql, int notes) throws IOException {
        TestDatabase database = SHOP.use(database(server));
        stopped(database, preSql).succeeds();
        assertThat(batches(database)).isEqualTo("7|30");
        assertThat(database.count("notes")).isEqualTo(notes);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            postgres | SELECT set_config('app.batch', nextval('batches')::text, false)
            postgres | CALL open_batch()
            postgres | DO $x$ BEGIN SET app.batch = 7; END $x$
            postgres | CREATE TEMP TABLE scratch (id int); SET app.batch = 7
            mariadb  | SET @batch = (SELECT 7 + count(*) FROM t)
            mariadb  | SELECT 7 INTO @batch
            mariadb  | CALL open_batch()
            """)
    void whatCannotBeMadeAgainServesItsConnectionAndRefusesAnother(String server, String preSql) throws IOException {
        TestDatabase database = SHOP.use(database(server));
        load(preSql).succeeds();
        assertThat(batches(database)).isEqualTo("7|30");

        database.execute("DELETE FROM t");
        Workshop.Load load = stopped(database, preSql);
        load.fails("w.yaml:", "its connection is gone", "on-connect", "--force");
        assertThat(database.count("t")).isEqualTo(10);
        load.dispatch.setForce(true);
        load.succeeds();
        assertThat(database.count("t")).isEqualTo(30);
    }

    @Test
    void valueForOneTransactionIsNotLostAtACommit() throws IOException {
        TestDatabase database = SHOP.use(database("postgres"));
        load("SELECT set_config('app.batch', nextval('batches')::text, true)").fails("ended with its transaction");
        assertThat(batches(database)).isEqualTo("7|10");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            postgres | current_setting('app.batch')
            mariadb  | @batch
            """)
    void onConnectRunsOnEveryConnection(String server, String batch) throws IOException {
        TestDatabase database = SHOP.use(database(server), "on-connect: [CALL set_batch()]");
        stopped(database, "DELETE FROM notes").succeeds();
        assertThat(batches(database)).isEqualTo("7|30");
        SHOP.load("sources: {a: {connection: db, query: \"SELECT %s AS b\"}}\ntargets: [{file: out.csv}]", batch)
                .succeeds();
        assertThat(SHOP.read("out.csv")).isEqualTo("b\n7\n");

        SHOP.use(database, "on-connect: CALL missing()");
        load("DELETE FROM t").fails("connections.yaml:", "on-connect of db", "missing");
    }

    @Test
    void characterSetThatTheDriverRefusesIsNoOutage() throws IOException {
        SHOP.use(database("mariadb"), "on-connect: SET NAMES latin1", "retry-period: 1s");
        load("DELETE FROM notes").fails("on-connect of db", "latin1");
        SHOP.use(database("mariadb"), "on-connect: SET character_set_results = latin1", "retry-period: 1s");
        load("DELETE FROM notes").fails("on-connect of db", "latin1");
    }

    @Test
    void noStatementMakesCommitsAsynchronous() throws IOException {
        TestDatabase database = SHOP.use(database("postgres"), "on-connect: SET synchronous_commit = off");
        load("SET synchronous_commit = off").succeeds();
        assertThat(database.rows("SELECT DISTINCT durability FROM t")).containsExactly("local");
    }

    @Test
    void zoneThatWouldShiftMariaDbsTimestampsIsRefused() throws IOException {
        TestDatabase database = SHOP.use(database("mariadb"));
        load("SET time_zone = '+02:00'").succeeds();
        database.execute("ALTER TABLE t ADD seen timestamp NULL");
        load("SET time_zone = '+02:00'").fails("would shift the values of TIMESTAMP columns");
    }

    @Test
    void poolerGetsSettingsInEachTransactionAndKeepsNone() throws IOException {
        TestDatabase database = database("postgres");
        database.execute("ALTER DATABASE " + database.name() + " SET synchronous_commit = off");
        try (PgBouncer pooler = PgBouncer.before(Postgres.shared())) {
            TestDatabase pooled = SHOP.use(pooler.to(database), "on-connect: SET app.batch = 6");
            stopped(database, "SELECT set_config('app.batch', '7', false); SET work_mem = '77MB'")
                    .succeeds();
            assertThat(batches(database)).isEqualTo("7|30");
            assertThat(database.rows("SELECT DISTINCT durability FROM t")).containsExactly("local");
            assertThat(database.rows("SELECT DISTINCT backend FROM t")).hasSizeGreaterThan(1);

            SHOP.load("""
                    commit-interval: 250
                    sources: {a: {connection: db, query: "SELECT generate_series(21, 1000 * $$N) AS id"}}
                    targets: [{connection: db, table: t, mode: upsert, key: [id]}]
                    """).succeeds();
            assertThat(batches(database)).isEqualTo("6|1970 7|30");
            String left = "SELECT concat(current_setting('app.batch', true), current_setting('work_mem'),"
                    + " current_setting('synchronous_commit'))";
            assertThat(IntStream.range(0, 6).mapToObj(each -> pooled.value(left)))
                    .containsOnly("4MBoff");

            load("CALL open_batch()").fails("leads to a pooler");
            assertThat(database.count("t")).isEqualTo(2000);
        }
    }

    private static TestDatabase database(String server) {
        if (server.equals("mariadb")) {
            TestDatabase database = MariaDb.shared().newDatabase();
            database.execute(
                    "CREATE TABLE t (id int, batch int)",
                    "CREATE TABLE notes (note text)",
                    "CREATE TRIGGER stamp BEFORE INSERT ON t FOR EACH ROW SET new.batch = @batch",
                    "CREATE PROCEDURE note() BEGIN DECLARE n int; SET n = 1; INSERT INTO notes VALUES (n); END",
                    "CREATE PROCEDURE set_batch() SET @batch = 7",
                    "CREATE PROCEDURE open_batch() CALL set_batch()");
            return database;
        }
        TestDatabase database = Postgres.shared().newDatabase();
        database.execute("""
                CREATE TABLE t (id int, batch text DEFAULT current_setting('app.batch', true),
                  durability text DEFAULT current_setting('synchronous_commit'), backend int DEFAULT pg_backend_pid());
                CREATE TABLE notes (note text);
                CREATE SEQUENCE batches START 7;
                CREATE PROCEDURE note() LANGUAGE sql AS $$ INSERT INTO notes VALUES (1); UPDATE notes SET note = 2 $$;
                CREATE PROCEDURE set_batch() LANGUAGE sql AS $$ SET app.batch = 7 $$;
                CREATE PROCEDURE open_batch() LANGUAGE plpgsql AS $$ BEGIN CALL set_batch(); END $$
                """);
        return database;
    }

    private static Workshop.Load load(String preSql) throws IOException {
        SHOP.write("a.csv", "id", 30, row -> row);
        return SHOP.load("""
                commit-interval: 10
                sources: {a: {file: a.csv}}
                targets: [{connection: db, table: t, pre-sql: "%s"}]
                """, preSql);
    }

    private static Workshop.Load stopped(TestDatabase database, String preSql) throws IOException {
        Workshop.Load load = load(preSql);
        load.stopsAfterACommit = true;
        load.run();
        assertThat(database.count("t")).as(load.log()).isEqualTo(10);
        load.stopsAfterACommit = false;
        return load;
    }

    private static String batches(TestDatabase database) {
        return String.join(" ", database.rows("SELECT batch, count(*) FROM t GROUP BY batch ORDER BY batch"));
    }
}
