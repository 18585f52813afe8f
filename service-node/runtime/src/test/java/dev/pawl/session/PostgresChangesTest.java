package dev.pawl.session;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pawl.harness.Postgres;
import dev.pawl.harness.TestDatabase;
import dev.pawl.wire.SessionWork;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Change capture from the tables, keys and statements for which PostgreSQL's log is not the whole story. */
class PostgresChangesTest {
    private static final String COPY = "{connection: dwh, table: copy, mode: data-driven, truncate: true}";
    private static final String PARTITIONS = "CREATE TABLE a PARTITION OF t FOR VALUES FROM (0) TO (10);"
            + " CREATE TABLE b PARTITION OF t FOR VALUES FROM (10) TO (20); INSERT INTO t VALUES (1, 1), (11, 11)";
    private static int workflows;

    @RegisterExtension
    static final Workshop shop = Workshop.inThisJvm();

    private TestDatabase database;
    private String targets = COPY;

    @BeforeEach
    void makeDatabase() {
        workflows++;
        database = shop.use(Postgres.shared18().newDatabase());
        database.execute("CREATE TABLE copy (id int PRIMARY KEY, n int)");
    }

    @AfterEach
    void dropSlot() throws IOException {
        reset(Map.of());
    }

    @Test
    void keylessPartitionsArePublishedOneByOneAndOnlyWithAnIdentity() throws IOException {
        database.execute(
                "CREATE TABLE t (id int, n int) PARTITION BY RANGE (id)",
                PARTITIONS,
                "ALTER TABLE t REPLICA IDENTITY FULL");
        session().fails("ALTER TABLE public.a REPLICA IDENTITY FULL");
        database.execute(
                "UPDATE t SET n = 2", "ALTER TABLE a REPLICA IDENTITY FULL", "ALTER TABLE b REPLICA IDENTITY FULL");
        assertCopied();
        database.execute("CREATE TABLE c PARTITION OF t DEFAULT", "UPDATE t SET n = 3");
        session().fails("ALTER TABLE public.c REPLICA IDENTITY FULL");
        database.execute("ALTER TABLE c REPLICA IDENTITY FULL");
        assertCopied();
        database.execute("INSERT INTO t VALUES (30, 30)", "UPDATE t SET id = id + 9");
        assertCopied();
    }

    @Test
    void publicationThatStopsTheApplicationIsPutRight() throws IOException {
        database.execute(
                "CREATE TABLE t (id int PRIMARY KEY, n int, twice int GENERATED ALWAYS AS (2 * n) STORED)",
                "ALTER TABLE t REPLICA IDENTITY FULL",
                "INSERT INTO t VALUES (1, 1)",
                "CREATE TABLE keyless (n int)");
        assertCopied();
        String publication = "ALTER PUBLICATION " + database.value("SELECT pubname FROM pg_publication");
        database.execute(publication + " SET (publish_generated_columns = none)", publication + " ADD TABLE keyless");
        assertCopied();
        database.execute("UPDATE t SET n = 2", "UPDATE keyless SET n = 2");
        assertCopied();

        database.execute("ALTER TABLE t ADD thrice int GENERATED ALWAYS AS (3 * n) VIRTUAL");
        session().fails("virtual column thrice");
        database.execute("UPDATE t SET n = 3");
    }

    @Test
    void generatedColumnThatACopyWouldLeaveEmptyIsRefused() throws IOException {
        database.execute("CREATE TABLE t (id int PRIMARY KEY, n int GENERATED ALWAYS AS (2 * id) STORED)");
        session().fails("t.n is a generated column");
        database.execute("DROP TABLE copy", "CREATE TABLE copy (LIKE t INCLUDING ALL)", "INSERT INTO t VALUES (1)");
        assertCopied();
    }

    @Test
    void tableWithAChildIsRefusedAndStaysWritable() throws IOException {
        database.execute("CREATE TABLE t (id int PRIMARY KEY, n int)");
        assertCopied();
        database.execute("CREATE TABLE child () INHERITS (t)", "INSERT INTO child VALUES (1, 1)");
        session().fails("public.child inherits from public.t");
        database.execute("UPDATE t SET n = 2");
    }

    @Test
    void partitionsMayBeAddedAndEmptiedTogetherButNotBringOrTakeRows() throws IOException {
        database.execute("CREATE TABLE t (id int PRIMARY KEY, n int) PARTITION BY RANGE (id)", PARTITIONS);
        assertCopied();
        database.execute(
                "TRUNCATE t",
                "CREATE TABLE c PARTITION OF t FOR VALUES FROM (20) TO (30)",
                "INSERT INTO t VALUES (2, 2), (12, 12), (22, 22)");
        assertCopied();
        assertRefused("TRUNCATE a", "was truncated");
        assertRefused("ALTER TABLE t DETACH PARTITION c", "dropped, detached");
        assertRefused("ALTER TABLE t ATTACH PARTITION c DEFAULT", "new partition public.c");
        assertRefused(
                "CREATE TABLE d PARTITION OF t FOR VALUES FROM (40) TO (50); INSERT INTO t VALUES (41, 1);"
                        + " DROP TABLE d",
                "changes of public.d");
    }

    @Test
    void rowsMayShareAKeyWithinATransactionButNotAtItsEnd() throws IOException {
        database.execute(
                "CREATE TABLE t (id int PRIMARY KEY DEFERRABLE, n int)",
                "ALTER TABLE t REPLICA IDENTITY FULL",
                "INSERT INTO t SELECT n, n FROM generate_series(1, 9000) n");
        assertCopied();
        // More than a micro-batch.
        database.execute("UPDATE t SET id = id + 1", "DELETE FROM t WHERE id > 9", "UPDATE t SET id = 11 - id");
        assertCopied();

        database.execute(
                "ALTER TABLE t DROP CONSTRAINT t_pkey", "INSERT INTO t VALUES (2, 0)", "DELETE FROM t WHERE n = 0");
        session().fails("has the key (id)", "a second row with {id=2}");
        reset(Map.of());
        database.execute("INSERT INTO t VALUES (2, 0)");
        session().fails("rows that share it");
    }

    @Test
    void targetKeyThatTheLogLacksNeedsWholeRows() throws IOException {
        database.execute(
                "CREATE TABLE t (id int NOT NULL UNIQUE, n int PRIMARY KEY)", "INSERT INTO t VALUES (1, 1), (2, 2)");
        session().fails("has the key (id)", "REPLICA IDENTITY FULL");
        database.execute("ALTER TABLE t REPLICA IDENTITY FULL");
        assertCopied();
        database.execute("UPDATE t SET id = 5 WHERE n = 1", "DELETE FROM t WHERE n = 2");
        assertCopied();
    }

    @Test
    void rowsThatAlterTableFillsStopOnlyASessionThatReadsThem() throws IOException {
        database.execute("CREATE TABLE t (id int PRIMARY KEY, n int)", "INSERT INTO t VALUES (1, 1)");
        assertCopied();
        assertRefused("ALTER TABLE t ALTER n TYPE int USING n + 1", "column n was altered");
        assertRefused("ALTER TABLE t DROP n, ADD n int", "has taken the name n");

        database.execute("ALTER TABLE t ADD m int DEFAULT 7", "INSERT INTO t VALUES (2, 2, 2)");
        String advice = session().fails("filled its new column m").getError();
        database.execute("ALTER TABLE copy ADD m int DEFAULT 7");
        reset(Map.of("t", advice.replaceFirst(".*--token t=(.*)`", "$1")));
        assertCopied();

        targets = COPY.replace("}", ", sql: 'SELECT id, n, m, _op FROM t'}");
        reset(Map.of());
        assertCopied();
        database.execute("ALTER TABLE t ADD unread int DEFAULT 8", "UPDATE t SET n = 9");
        assertCopied();
    }

    @Test
    void unchangedLargeValueIsTheOneOfItsOwnMoment() throws IOException {
        database.execute(
                "CREATE TABLE t (id int PRIMARY KEY, n int, big text STORAGE EXTERNAL)",
                "ALTER TABLE t REPLICA IDENTITY FULL",
                "CREATE TABLE audit (n int, size int)",
                "INSERT INTO t VALUES (1, 1, repeat('x', 5000))");
        targets = "{connection: dwh, table: audit, sql: 'SELECT n, length(big) size FROM t'}";
        session().succeeds();
        database.execute("UPDATE t SET n = 2", "UPDATE t SET n = 3, big = repeat('y', 6000)");
        session().succeeds();
        assertThat(database.rows("SELECT * FROM audit ORDER BY n")).containsExactly("1|5000", "2|5000", "3|6000");
    }

    @Test
    void logAndSnapshotGiveEachValueAndSpellItAlike() throws IOException {
        List<List<String>> types = RandomPostgresTable.VALUES;
        String names = IntStream.range(0, types.size()).mapToObj(at -> "c" + at).collect(Collectors.joining(", "));
        database.execute(RandomPostgresTable.TYPES.toArray(String[]::new));
        database.execute(
                IntStream.range(0, types.size())
                        .mapToObj(at -> "c" + at + " " + types.get(at).get(0))
                        .collect(Collectors.joining(", ", "CREATE TABLE t (id int PRIMARY KEY, ", ")")),
                "DROP TABLE copy; CREATE TABLE copy (LIKE t INCLUDING ALL)",
                "CREATE TABLE texts (id int PRIMARY KEY, " + names.replace(",", " text,") + " text)",
                "ALTER DATABASE " + database.name() + " SET IntervalStyle = sql_standard",
                "ALTER DATABASE " + database.name() + " SET bytea_output = escape");
        targets = COPY + ", " + COPY.replace("copy", "texts");
        for (int first : List.of(1, 101)) {
            for (int row = 0; row < 6; row++) {
                List<String> values = new ArrayList<>();
                for (List<String> type : types) {
                    values.add(row == 0 || row >= type.size() ? "NULL" : "'" + type.get(row) + "'");
                }
                database.execute("INSERT INTO t VALUES (" + (first + row) + ", " + String.join(", ", values) + ")");
            }
            assertCopied();
        }
        assertThat(database.rows("SELECT " + names + " FROM texts WHERE id > 100 ORDER BY id"))
                .isEqualTo(database.rows("SELECT " + names + " FROM texts WHERE id < 100 ORDER BY id"));
    }

    private void assertRefused(String statement, String saying) throws IOException {
        database.execute(statement);
        assertThat(session().fails(saying, "pawl reset").getError()).doesNotContain("--token");
        reset(Map.of());
        assertCopied();
    }

    private void assertCopied() throws IOException {
        session().succeeds();
        String query = "SELECT "
                + database.value("SELECT string_agg(attname, ', ') FROM pg_attribute"
                        + " WHERE attrelid = 'copy'::regclass AND attnum > 0")
                + " FROM %s ORDER BY id";
        assertThat(database.rows(query.formatted("copy"))).isEqualTo(database.rows(query.formatted("t")));
    }

    private void reset(Map<String, String> tokens) throws IOException {
        Workshop.Load reset = session();
        reset.dispatch
                .getWorkBuilder()
                .getSessionBuilder()
                .setAction(SessionWork.Action.RESET)
                .putAllResetTokens(tokens);
        reset.succeeds();
    }

    private Workshop.Load session() throws IOException {
        return shop.loadOf(
                ("{workflow: w%d, tasks: {s: {session: {sources: {t: {connection: db, changes: public.t}},"
                                + " targets: [%s], time-zone: Asia/Kathmandu, until: {idle: 20ms}}}}}")
                        .formatted(workflows, targets),
                "s",
                List.of());
    }
}
