package dev.pawl.session;

import static dev.pawl.faults.CrashPoints.Action.HALT;
import static dev.pawl.faults.CrashPoints.Action.PAUSE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.pawl.harness.Command;
import dev.pawl.harness.DatabaseServer;
import dev.pawl.harness.MariaDb;
import dev.pawl.harness.Postgres;
import dev.pawl.harness.Programs;
import dev.pawl.harness.Relay;
import dev.pawl.harness.RunnerProcess;
import dev.pawl.harness.TestDatabase;
import dev.pawl.v1.Status;
import dev.pawl.wire.Result;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.Future;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Loads into a table with no key, where a row that comes twice or not at all shows in the count and the sum. */
class SessionRecoveryTest {
    @RegisterExtension
    static final Workshop SHOP = new Workshop();

    private static final int ROWS = 30_000;
    private static final String EXACT = ROWS + "|" + ROWS + "|" + (long) ROWS * (ROWS + 1) / 2;
    private static final String SHUFFLE = """
            sources: {a: {file: a.csv}}
            commit-interval: 10000
            targets: [{connection: db, table: t, sql: FROM a ORDER BY random(), truncate: %s}]
            """;

    private TestDatabase database;

    @Test
    void resumedSessionIsNotTruncatedAgainAndIgnoresItsChangedSource() throws IOException {
        prepare(Postgres.shared().newDatabase()).execute("INSERT INTO t VALUES (-1)");
        Workshop.Load load = SHOP.load(SHUFFLE, true).diesAt("load.after-truncate", 1);
        assertThat(database.rows("SELECT * FROM t")).containsExactly("-1");
        SHOP.write("a.csv", "id\n0\n");
        load.diesAt("load.after-commit", 1);
        assertThat(database.count("t")).isEqualTo(10_000);
        assertThat(load.succeeds().counts()).containsExactly((long) ROWS, (long) ROWS, 0L);
        assertExact();
    }

    @ParameterizedTest
    @CsvSource({
        "postgresql, load.before-commit",
        "mariadb, load.before-commit",
        "postgresql, spool.before-seal",
        "sqlite, load.after-commit"
    })
    void attemptThatWakesAfterItWasReplacedChangesNothing(String kind, String point) throws Exception {
        prepare(kind.equals("sqlite") ? SHOP.sqlite() : server(kind).newDatabase());
        assertThat(replaceAndWake(point, "").getStatus()).isNotEqualTo(Status.SUCCEEDED);
        assertExact();
    }

    @Test
    void withoutTheFenceThatAttemptAddsRowsTwice() throws Exception {
        prepare(SHOP.sqlite());
        replaceAndWake("load.after-commit", "target-fence");
        assertThat(database.count("t")).isGreaterThan(ROWS);
    }

    @ParameterizedTest
    @ValueSource(strings = {"postgresql", "mariadb"})
    void commitWhoseAnswerIsLostIsNotRepeated(String kind) throws Exception {
        try (Relay relay = relayTo(server(kind))) {
            Workshop.Load load = SHOP.load(SHUFFLE, false);
            Future<Result> result = pauseAt(load, "load.before-commit", 2);
            relay.cutAfter(0);
            SHOP.points.release("load.before-commit");
            assertThat(result.get().getStatus()).as(load.log()).isEqualTo(Status.SUCCEEDED);
            assertThat(load.log()).contains("the interrupted transaction had committed");
            assertExact();
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"postgresql", "mariadb"})
    void quietConnectionIsProbedWithinSecondsAndNotHours(String kind) throws Exception {
        prepare(server(kind).newDatabase());
        Future<Result> result = pauseAt(SHOP.load(SHUFFLE, false), "load.before-commit", 1);
        long runner = SHOP.runner().pid();

        await().untilAsserted(() -> assertThat(Command.of(
                                Programs.need("ss"),
                                "-Htnop",
                                "dport",
                                ":" + server(kind).port())
                        .run()
                        .out()
                        .lines()
                        .filter(line -> line.contains("pid=" + runner + ",")))
                .isNotEmpty()
                .allMatch(line -> line.matches(".*keepalive,[\\d.]+(sec|ms).*")));

        SHOP.points.release("load.before-commit");
        assertThat(result.get().getStatus()).isEqualTo(Status.SUCCEEDED);
    }

    @Test
    void sourceThatLosesItsConnectionIsReadAgainFromItsStart() throws Exception {
        try (Relay relay = relayTo(Postgres.shared())) {
            relay.cutAfter(400_000);
            Workshop.Load load = SHOP.load(
                    "sources: {a: {connection: db, query: 'SELECT generate_series(1, %d) AS"
                            + " id'}}\ntargets: [{connection: db, table: t}]",
                    ROWS);
            assertThat(load.succeeds().counts()).containsExactly((long) ROWS, (long) ROWS, 0L);
            assertThat(relay.cuts).hasValue(1);
            assertExact();
        }
    }

    @Test
    void databaseRestartIsRiddenOutAndALongerOutageTerminates() throws Exception {
        try (Postgres server = Postgres.start()) {
            prepare(server.newDatabase());
            SHOP.use(database, "retry-period: 300ms");
            Workshop.Load impatient = SHOP.load(SHUFFLE, true);
            Future<Result> ended = pauseAt(impatient, "load.after-commit", 1);
            server.crash();
            SHOP.points.release("load.after-commit");
            assertThat(ended.get().getStatus()).isEqualTo(Status.TERMINATED);
            assertThat(ended.get().getTouchedTargetsList()).containsExactly(0);
            server.startAgain();

            SHOP.use(database);
            Workshop.Load load = SHOP.load(SHUFFLE, true);
            Future<Result> result = pauseAt(load, "load.before-commit", 2);
            server.crash();
            SHOP.points.release("load.before-commit");
            await().until(() -> load.log().contains("trying again"));
            server.startAgain();
            assertThat(result.get().getStatus()).as(load.log()).isEqualTo(Status.SUCCEEDED);
            assertThat(load.log()).contains("had not committed");
            assertExact();
        }
    }

    @Test
    void stoppedLoadEndsAtACheckpointAndRefusesADamagedSpoolOrAnEmptiedTarget() throws Exception {
        prepare(SHOP.sqlite());
        Workshop.Load load = stoppedAfterOneCommit();
        Path chunk;
        try (Stream<Path> files = Files.walk(load.spool())) {
            chunk = files.filter(file -> file.toString().endsWith(".chunk"))
                    .findFirst()
                    .orElseThrow();
        }
        byte[] bytes = Files.readAllBytes(chunk);
        bytes[bytes.length / 2] ^= 1;
        Files.write(chunk, bytes);
        load.fails("the spool is damaged", "fails its checksum");
        bytes[bytes.length / 2] ^= 1;
        Files.write(chunk, bytes);
        assertThat(database.count("t")).isEqualTo(10_000);
        database.execute("DELETE FROM t");
        load.fails("t is empty", "--force");
        load.dispatch.setForce(true);
        load.succeeds();
        assertThat(database.count("t")).isEqualTo(ROWS - 10_000);
    }

    @Test
    void lateDiscardLeavesANewerLoadAlone() throws Exception {
        prepare(Postgres.shared().newDatabase());
        Workshop.Load old = stoppedAfterOneCommit();
        Workshop.Load newer = SHOP.load(SHUFFLE, true);
        try (RunnerProcess other = SHOP.otherRunner("")) {
            SHOP.points.arm("load.after-batch", 3, PAUSE);
            Future<Result> result = newer.startOn(other);
            SHOP.awaitReached("load.after-batch");
            old.discard();
            SHOP.points.release("load.after-batch");
            assertThat(result.get().getStatus()).isEqualTo(Status.SUCCEEDED);
        }
        assertThat(newer.log()).doesNotContain("trying again");
        old.fails("has ended");
        assertThat(old.spool()).doesNotExist();
        assertExact();
    }

    @Test
    void eachPartitionRecoversAlone() throws IOException {
        prepare(Postgres.shared().newDatabase());
        SHOP.load(SHUFFLE + "partitions: {count: 2, key: id}", true)
                .diesAt("load.after-commit", 4)
                .succeeds();
        assertExact();
    }

    @Test
    void insertThatStartsBeforeTheSealIsRolledBackByALateBadRow() throws IOException {
        prepare(Postgres.shared().newDatabase());
        SHOP.write("a.csv", "id", 200_000, row -> row == 200_000 ? "x" : row);
        Workshop.Load load =
                SHOP.load("sources: {a: {file: a.csv}}\ncommit-interval: 1000\ntargets: [{connection: db, table: t}]");
        assertThat(load.fails("a.csv:200001").getTouchedTargetsList()).isEmpty();
        assertThat(database.count("PM_TGT_RUN_ID WHERE FENCE_TOKEN > 0"))
                .as("the load had begun")
                .isOne();
        assertThat(database.count("t")).isZero();
    }

    @Test
    void insertGoesOnPastTheDefaultIntervalUntilTheSealAndThenResumesExactly() throws Exception {
        prepare(Postgres.shared().newDatabase());
        SHOP.write("a.csv", "id", 1_200_000, row -> row);
        Workshop.Load load = SHOP.load("sources: {a: {file: a.csv}}\ntargets: [{connection: db, table: t}]");
        SHOP.points.arm("load.after-commit", 1, HALT);
        Future<Result> result = pauseAt(load, "spool.before-seal", 1);
        // A page holds 226 such rows.
        await().until(() -> Long.parseLong(database.value("SELECT pg_relation_size('t') / 8192 * 226")) > 1_100_000);
        assertThat(database.count("t")).isZero();
        SHOP.points.release("spool.before-seal");
        assertThat(result.get().getStatus()).isEqualTo(Status.TERMINATED);
        assertThat(database.count("t")).isGreaterThan(1_100_000);
        load.succeeds();
        assertThat(database.value("SELECT count(*), sum(id) FROM t")).isEqualTo("1200000|720000600000");
    }

    @Test
    void tablesThatCannotBeResumedIntoOrAreNotPawlsAreRefused() throws IOException {
        prepare(Postgres.shared().newDatabase())
                .execute("ALTER TABLE t SET UNLOGGED", "CREATE TABLE pm_recovery (rep_gid text)");
        SHOP.load(SHUFFLE, false).fails("is unlogged", "recovery: restart");
        database.execute("ALTER TABLE t SET LOGGED");
        SHOP.load(SHUFFLE, false).fails("PM_RECOVERY", "recovery-prefix");
        SHOP.use(database, "recovery-prefix: PAWL_");
        SHOP.load(SHUFFLE, false).succeeds();
        assertExact();
        prepare(MariaDb.shared().newDatabase()).execute("ALTER TABLE t ENGINE = MyISAM");
        SHOP.load(SHUFFLE, false).fails("cannot roll back");
    }

    @Test
    void wrongPasswordFailsAtOnceAndIsNotShown() throws IOException {
        TestDatabase right = prepare(Postgres.shared().newDatabase());
        SHOP.use(new TestDatabase(
                right.name(), right.url(), right.user(), SHOP.write("password", "not-the-password\n")));
        Workshop.Load load = SHOP.load(SHUFFLE, false);
        load.fails("connections.yaml:2: cannot connect to db", "password authentication failed");
        assertThat(load.log()).doesNotContain("not-the-password");
    }

    @Test
    void spoolStopsAtTheFreeSpaceReserve() throws Exception {
        prepare(SHOP.sqlite());
        try (RunnerProcess runner = SHOP.otherRunner("", "-Dpawl.runner.free-space-reserve=" + Long.MAX_VALUE)) {
            assertThat(SHOP.load(SHUFFLE, false).startOn(runner).get().getError())
                    .contains("kept free for the journal");
        }
    }

    /** The successor is held before its result, as it is until the journal has that, while the first one wakes. */
    private Result replaceAndWake(String point, String protectionsOff) throws Exception {
        Workshop.Load load = SHOP.load(SHUFFLE, false);
        try (RunnerProcess first = SHOP.otherRunner(protectionsOff)) {
            SHOP.points.arm(point, 1, PAUSE);
            Future<Result> frozen = load.startOn(first);
            SHOP.awaitReached(point);
            Future<Result> successor = pauseAt(load, "session.before-result", 1);
            assertExact();
            SHOP.points.release(point);
            Result woken = frozen.get();
            SHOP.points.release("session.before-result");
            assertThat(successor.get().getStatus()).isEqualTo(Status.SUCCEEDED);
            return woken;
        }
    }

    private Workshop.Load stoppedAfterOneCommit() throws Exception {
        Workshop.Load load = SHOP.load(SHUFFLE, false);
        Future<Result> result = pauseAt(load, "load.after-commit", 1);
        SHOP.runner().stop(load.token);
        await().until(() -> load.log().contains("Told to stop"));
        SHOP.points.release("load.after-commit");
        assertThat(result.get().getStatus()).isEqualTo(Status.STOPPED);
        assertThat(result.get().getProgress().getRowsCommitted()).isEqualTo(10_000);
        return load;
    }

    private static Future<Result> pauseAt(Workshop.Load load, String point, int arrival) throws IOException {
        SHOP.points.arm(point, arrival, PAUSE);
        Future<Result> result = load.start();
        SHOP.awaitReached(point);
        return result;
    }

    private Relay relayTo(DatabaseServer server) throws IOException {
        prepare(server.newDatabase());
        Relay relay = new Relay(server.port());
        String url = database.url().replace(":" + server.port(), ":" + relay.port());
        SHOP.use(new TestDatabase(database.name(), url, database.user(), database.passwordFile()));
        return relay;
    }

    private static DatabaseServer server(String kind) {
        return kind.equals("mariadb") ? MariaDb.shared() : Postgres.shared();
    }

    private TestDatabase prepare(TestDatabase empty) throws IOException {
        database = SHOP.use(empty);
        database.execute("CREATE TABLE t (id integer)");
        SHOP.write("a.csv", "id", ROWS, row -> row);
        return database;
    }

    private void assertExact() {
        assertThat(database.value("SELECT count(*), count(DISTINCT id), sum(id) FROM t"))
                .isEqualTo(EXACT);
    }
}
