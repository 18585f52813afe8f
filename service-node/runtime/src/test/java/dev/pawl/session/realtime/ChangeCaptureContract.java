package dev.pawl.session.realtime;

import static dev.pawl.faults.CrashPoints.Action.HALT;
import static dev.pawl.faults.CrashPoints.Action.PAUSE;
import static org.assertj.core.api.Assertions.assertThat;

import dev.pawl.harness.DatabaseServer;
import dev.pawl.harness.TestDatabase;
import dev.pawl.session.realtime.FeedRunners.Attempt;
import dev.pawl.session.realtime.FeedRunners.Workflow;
import dev.pawl.v1.Status;
import dev.pawl.wire.Progress;
import java.io.IOException;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** What change capture does from every kind of database. */
abstract class ChangeCaptureContract {
    static final String ONCE = "until: {idle: 200ms}\n";
    static final String ITEMS = "CREATE TABLE items (id integer PRIMARY KEY, label varchar(30))";

    static FeedRunners runners;

    TestDatabase source;
    TestDatabase target;
    TestDatabase other;

    abstract DatabaseServer server();

    abstract String schema();

    /** A query of the numbers from 1, in a column called n. */
    abstract String numbers(int count);

    @BeforeAll
    static void startRunners() throws IOException {
        runners = new FeedRunners("");
    }

    @BeforeEach
    void makeDatabases() throws IOException {
        source = server().newDatabase();
        target = server().newDatabase();
        other = TestDatabase.sqlite(runners.home.resolve(source.name() + ".db"));
    }

    @AfterEach
    void clear() throws IOException {
        runners.clear();
    }

    @AfterAll
    static void stopRunners() throws IOException {
        runners.close();
    }

    @Test
    void transfersLandWholeAndOnceThroughKillsAndAFreeze() throws Exception {
        for (String table : List.of("checking", "savings")) {
            both("CREATE TABLE " + table + " (id integer PRIMARY KEY, balance bigint NOT NULL)");
            source.execute("INSERT INTO " + table + " SELECT n, 1000 FROM " + numbers(100));
        }
        target.execute("CREATE TABLE audit (id integer, balance bigint, _op varchar(6))");
        Workflow feed =
                workflow(mirror("checking", "savings") + "  - {connection: dwh, table: audit, sql: FROM checking}\n");
        AtomicBoolean going = new AtomicBoolean(true);
        Set<Long> totals = ConcurrentHashMap.newKeySet();
        CompletableFuture<Long> transfers = inBackground(source, connection -> transfer(connection, going));
        CompletableFuture<Long> reads = inBackground(target, connection -> watchTotal(connection, going, totals));
        try {
            for (String point : List.of("in-snapshot", "before-commit", "after-commit")) {
                runners.arm(point, 2, HALT);
                feed.start().ended(Status.TERMINATED);
                runners.reached(point);
            }
            runners.arm("before-commit", 2, PAUSE);
            feed.start();
            Attempt frozen = runners.reached("before-commit");
            frozen.signal("STOP");
            Attempt successor = feed.start().underWay();
            runners.release("before-commit");
            frozen.signal("CONT");
            frozen.ended(Status.TERMINATED);
            going.set(false);
            transfers.join();
            successor.awaiting().until(() -> isMirrored("checking") && isMirrored("savings"));

            assertThat(successor.stop().succeeded().getDrained()).isTrue();
            assertThat(successor.log()).contains("Warm start. Source savings").containsIgnoringCase("PM_REC_STATE");
            assertThat(successor.progress().getCheckpoint()).contains("checking=", "savings=");
        } finally {
            going.set(false);
        }
        assertThat(reads.join()).isGreaterThan(100);
        assertThat(totals).containsExactlyInAnyOrder(0L, 200_000L);
        // Each transfer takes 1, so an account's history has no gap and no repeat.
        assertThat(target.rows("SELECT id FROM audit GROUP BY id HAVING count(*) <> max(balance) - min(balance) + 1"
                        + " OR count(*) <> count(DISTINCT balance)"))
                .isEmpty();
        assertThat(target.count("audit")).isGreaterThan(200);
    }

    @Test
    void hugeTransactionIsCommittedInPartsWithNothingMissingOrDoubled() throws Exception {
        source.execute(ITEMS);
        target.execute("CREATE TABLE audit (id integer, label varchar(30), _op varchar(6))");
        Workflow feed = workflow(
                sources("items") + "targets: [{connection: dwh, table: audit}]\nmax-rows-per-commit: 30000\n" + ONCE);
        feed.start().succeeded();
        bulkLoad(100_000);

        runners.arm("after-commit", 1, HALT);
        feed.newRun().start().ended(Status.TERMINATED);
        assertThat(target.count("audit")).isEqualTo(30_000);
        runners.arm("in-transaction", 2, HALT);
        feed.start().ended(Status.TERMINATED);
        Attempt last = feed.start();
        last.succeeded();

        assertThat(last.log()).containsPattern("restart token \\S+\\+[36]0000 ");
        assertThat(target.value("SELECT count(*), count(DISTINCT id) FROM audit"))
                .isEqualTo("100000|100000");
    }

    void bulkLoad(int rows) throws Exception {
        source.execute("INSERT INTO items SELECT n, 'bulk' FROM " + numbers(rows));
    }

    @Test
    void changesKeepTheirOrderWhereKeysChangeAndConstraintsCare() throws Exception {
        both("CREATE TABLE parents (id integer PRIMARY KEY, code varchar(5) NOT NULL UNIQUE)");
        both("CREATE TABLE children (id integer PRIMARY KEY, parent integer NOT NULL,"
                + " FOREIGN KEY (parent) REFERENCES parents (id))");
        source.execute(
                "INSERT INTO parents VALUES (1, 'a'), (2, 'b'), (3, 'c'), (4, 'd')",
                "INSERT INTO children VALUES (1, 3)");
        Workflow feed = workflow(mirror("parents", "children") + ONCE);
        feed.start().succeeded();

        source.execute(
                "UPDATE parents SET code = 'x' WHERE id = 1",
                "UPDATE parents SET code = 'a' WHERE id = 2",
                "UPDATE parents SET code = 'b' WHERE id = 1",
                "DELETE FROM children",
                "DELETE FROM parents WHERE id = 3",
                "UPDATE parents SET id = 40 WHERE id = 4",
                "INSERT INTO parents VALUES (4, 'e'), (5, 'f')",
                "INSERT INTO children VALUES (2, 40)",
                "DELETE FROM parents WHERE id = 5");
        feed.newRun().start().succeeded();

        assertThat(target.rows("SELECT * FROM parents ORDER BY id")).containsExactly("1|b", "2|a", "4|e", "40|d");
        assertThat(target.rows("SELECT * FROM children")).containsExactly("2|40");
    }

    @Test
    void targetsOnTwoConnectionsAreBroughtBackInStep() throws Exception {
        source.execute(ITEMS, "INSERT INTO items VALUES (1, 'snapshot')");
        String audit = "CREATE TABLE audit (id integer, label varchar(30), _op varchar(6))";
        target.execute(audit);
        other.execute(audit);
        Workflow feed = workflow(sources("items")
                + "targets: [{connection: dwh, table: audit}, {connection: other, table: audit}]\n" + ONCE);
        runners.arm("after-commit", 1, HALT);
        feed.start().ended(Status.TERMINATED);
        assertThat(List.of(target.count("audit"), other.count("audit"))).containsExactly(1L, 0L);
        source.execute("INSERT INTO items VALUES (2, 'between snapshots')");
        feed.start().succeeded();
        source.execute("INSERT INTO items VALUES (3, 'stream')");
        runners.arm("after-commit", 1, HALT);
        feed.newRun().start().ended(Status.TERMINATED);
        assertThat(List.of(target.count("audit"), other.count("audit"))).containsExactly(3L, 2L);
        source.execute("INSERT INTO items VALUES (4, 'stream')");

        Attempt last = feed.start();
        last.succeeded();

        assertThat(last.log()).contains("must be brought back in step");
        assertThat(target.rows("SELECT id FROM audit ORDER BY id")).containsExactly("1", "2", "3", "4");
        assertThat(other.rows("SELECT id FROM audit ORDER BY id")).containsExactly("1", "2", "3", "4");
    }

    @Test
    void tableThatIsAddedGetsItsSnapshotWhileTheOthersGoOn() throws Exception {
        both(ITEMS);
        source.execute("CREATE TABLE late (id integer PRIMARY KEY)", "INSERT INTO late VALUES (1)");
        target.execute("CREATE TABLE late (id integer, _op varchar(6))");
        Workflow feed = workflow(mirror("items") + ONCE);
        feed.start().succeeded();
        source.execute("INSERT INTO items VALUES (1, 'while stopped')", "INSERT INTO late VALUES (2)");
        runners.arm("in-snapshot", 1, PAUSE);

        Attempt attempt = feed.deploy(
                        mirror("items", "late").replace("table: late, mode: data-driven, key: [id]", "table: late")
                                + ONCE)
                .start();
        runners.reached("in-snapshot");
        source.execute("INSERT INTO late VALUES (3)");
        runners.release("in-snapshot");
        attempt.succeeded();

        assertThat(isMirrored("items")).isTrue();
        assertThat(target.rows("SELECT id FROM late ORDER BY id")).containsExactly("1", "2", "3");
    }

    @Test
    void targetThatIsAddedOnAKnownConnectionIsRefusedUntilItCanHaveASnapshot() throws Exception {
        both(ITEMS);
        target.execute(ITEMS.replace("items", "more"));
        source.execute("INSERT INTO items VALUES (1, 'old')");
        Workflow feed = workflow(mirror("items") + ONCE);
        feed.start().succeeded();

        feed.deploy(mirror("items") + "  - {connection: dwh, table: more, mode: data-driven, key: [id]}\n" + ONCE);

        assertThat(feed.start().failure()).contains("table more is new", "pawl reset");
        feed.reset(Map.of()).succeeded();
        feed.newRun().start().succeeded();
        assertThat(target.rows("SELECT * FROM more")).containsExactly("1|old");
    }

    @Test
    void resetToATokenLeavesOtherSourcesWhereTheyWere() throws Exception {
        both(ITEMS);
        both(ITEMS.replace("items", "more"));
        Workflow feed = workflow(mirror("items", "more") + ONCE);
        Matcher token = Pattern.compile("items=(\\S+)")
                .matcher(feed.start().succeeded().getProgress().getCheckpoint());
        assertThat(token.find()).isTrue();
        source.execute("INSERT INTO items VALUES (1, 'pending')", "INSERT INTO more VALUES (2, 'pending'), (3, 'too')");

        feed.reset(Map.of("items", token.group(1))).succeeded();
        Progress progress = feed.newRun().start().succeeded().getProgress();

        assertThat(isMirrored("items") && isMirrored("more")).isTrue();
        assertThat(progress.getSourcesList())
                .map(rows -> rows.getName() + " " + rows.getRowsRead())
                .containsExactly("items 1", "more 2");
    }

    @Test
    void truncateIsAppliedToACopyAndStopsAnyOtherTargetWithTheTokenToGoOnFrom() throws Exception {
        both(ITEMS);
        target.execute("CREATE TABLE labels (label varchar(30))");
        Workflow feed = workflow(mirror("items") + ONCE);
        source.execute("INSERT INTO items VALUES (1, 'old')");
        feed.start().succeeded();
        source.execute("INSERT INTO items VALUES (2, 'old')", "TRUNCATE items", "INSERT INTO items VALUES (3, 'new')");
        feed.newRun().start().succeeded();
        assertThat(target.rows("SELECT * FROM items")).containsExactly("3|new");

        feed.deploy(sources("items") + "targets: [{connection: dwh, table: labels, sql: SELECT label FROM items}]\n"
                + ONCE);
        source.execute(
                "INSERT INTO items VALUES (4, 'before')", "TRUNCATE items", "INSERT INTO items VALUES (5, 'after')");
        Matcher advice = Pattern.compile("was truncated.*items=([^`]+)`")
                .matcher(feed.force().failure());
        assertThat(advice.find()).isTrue();
        assertThat(feed.reset(Map.of("items", "soon")).failure()).contains("soon");
        feed.reset(Map.of("items", advice.group(1))).succeeded();
        feed.newRun().start().succeeded();

        assertThat(target.rows("SELECT label FROM labels ORDER BY label")).containsExactly("after", "before");
    }

    @Test
    void newColumnFailsUntilTheTargetHasItAndADroppedTableFailsForGood() throws Exception {
        both(ITEMS);
        Workflow feed = workflow(mirror("items") + ONCE);
        feed.start().succeeded();
        source.execute(
                "INSERT INTO items VALUES (1, 'narrow')",
                "ALTER TABLE items ADD COLUMN size integer",
                "INSERT INTO items VALUES (2, 'wide', 7)");

        assertThat(feed.newRun().start().failure()).contains("size");
        target.execute("ALTER TABLE items ADD COLUMN size integer");
        feed.start().succeeded();
        source.execute("UPDATE items SET size = 8 WHERE id = 2");
        feed.newRun().start().succeeded();
        assertThat(target.rows("SELECT * FROM items ORDER BY id")).containsExactly("1|narrow|null", "2|wide|8");

        source.execute("DROP TABLE items", ITEMS, "INSERT INTO items VALUES (9, 'another table')");
        assertThat(feed.newRun().start().failure()).contains("items", "pawl reset");
        feed.reset(Map.of()).succeeded();
        feed.deploy(mirror("items").replace("mode:", "truncate: true, mode:") + ONCE)
                .start()
                .succeeded();
        assertThat(target.rows("SELECT * FROM items")).containsExactly("9|another table|null");
    }

    @Test
    void restartOfTheServerIsRiddenOut() throws Exception {
        both(ITEMS);
        source.execute("INSERT INTO items VALUES (1, 'before the start')");
        other.execute("CREATE TABLE audit (id integer, label text, _op text)");
        Attempt attempt = workflow(sources("items").replace("}\n", ", initial: none}\n")
                        + "targets: [{connection: other, table: audit}]")
                .start()
                .underWay();
        source.execute("INSERT INTO items VALUES (2, 'before the restart')");

        server().restart();
        source.execute("INSERT INTO items VALUES (3, 'after it')");

        attempt.awaiting().until(() -> other.count("audit") >= 2);
        attempt.stop().succeeded();
        assertThat(other.rows("SELECT id FROM audit")).containsExactly("2", "3");
    }

    /** Inserts the rows once for the snapshot and once for the stream, and compares target with source. */
    void assertValuesSurvive(String columns, String... rows) throws IOException {
        both("CREATE TABLE kinds (id integer PRIMARY KEY, " + columns + ")");
        Workflow feed = workflow(mirror("kinds") + ONCE);
        for (int round = 0; round < 2; round++) {
            for (int row = 0; row < rows.length; row++) {
                source.execute("INSERT INTO kinds VALUES (" + (round * 100 + row) + ", " + rows[row] + ")");
            }
            feed.newRun().start().succeeded();
            assertThat(target.rows("SELECT * FROM kinds ORDER BY id"))
                    .isEqualTo(source.rows("SELECT * FROM kinds ORDER BY id"));
        }
    }

    Workflow workflow(String session) throws IOException {
        return runners.workflow(Map.of("app", source.yaml(), "dwh", target.yaml(), "other", other.yaml()), session);
    }

    String sources(String... tables) {
        return Stream.of(tables)
                .map(table -> "  %s: {connection: app, changes: %s.%s}\n".formatted(table, schema(), table))
                .collect(Collectors.joining("", "sources:\n", ""));
    }

    String mirror(String... tables) {
        return Stream.of(tables)
                .map(table -> "  - {connection: dwh, table: %s, mode: data-driven, key: [id], sql: FROM %1$s}\n"
                        .formatted(table))
                .collect(Collectors.joining("", sources(tables) + "targets:\n", ""));
    }

    void both(String statement) {
        source.execute(statement);
        target.execute(statement);
    }

    boolean isMirrored(String table) {
        String query = "SELECT * FROM " + table + " ORDER BY id";
        return source.rows(query).equals(target.rows(query));
    }

    private interface Work {
        long run(Connection connection) throws SQLException;
    }

    private static CompletableFuture<Long> inBackground(TestDatabase database, Work work) {
        return CompletableFuture.supplyAsync(() -> {
            try (Connection connection = database.connect()) {
                return work.run(connection);
            } catch (SQLException e) {
                throw new IllegalStateException(e);
            }
        });
    }

    private static long transfer(Connection connection, AtomicBoolean going) throws SQLException {
        Random random = new Random(1);
        connection.setAutoCommit(false);
        long count = 0;
        for (Statement statement = connection.createStatement(); going.get(); count++) {
            statement.execute("UPDATE checking SET balance = balance - 1 WHERE id = " + (1 + random.nextInt(100)));
            statement.execute("UPDATE savings SET balance = balance + 1 WHERE id = " + (1 + random.nextInt(100)));
            connection.commit();
            LockSupport.parkNanos(3_000_000);
        }
        return count;
    }

    private static long watchTotal(Connection connection, AtomicBoolean going, Set<Long> totals) throws SQLException {
        long count = 0;
        for (Statement statement = connection.createStatement(); going.get(); count++) {
            ResultSet total = statement.executeQuery(
                    "SELECT sum(balance) FROM (SELECT balance FROM checking UNION ALL SELECT balance FROM savings) b");
            total.next();
            totals.add(total.getLong(1));
            LockSupport.parkNanos(3_000_000);
        }
        return count;
    }
}
