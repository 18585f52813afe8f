package dev.pawl.session.realtime;

import static dev.pawl.faults.CrashPoints.Action.PAUSE;
import static org.assertj.core.api.Assertions.assertThat;

import dev.pawl.harness.Artemis;
import dev.pawl.harness.DatabaseServer;
import dev.pawl.harness.Postgres;
import dev.pawl.session.realtime.FeedRunners.Attempt;
import dev.pawl.session.realtime.FeedRunners.Workflow;
import java.io.IOException;
import java.io.StringReader;
import java.nio.file.Files;
import java.sql.Connection;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.postgresql.PGConnection;

class PostgresCaptureTest extends ChangeCaptureContract {
    private static final String SLOT = " FROM pg_replication_slots WHERE database = current_database()";
    /** Random, so that it does not compress and has to be stored apart from its row. */
    private static final String LARGE = "(SELECT string_agg(md5(random()::text), '') FROM generate_series(1, 500))";

    @Override
    DatabaseServer server() {
        return Postgres.shared();
    }

    @Override
    String schema() {
        return "public";
    }

    @Override
    String numbers(int count) {
        return "generate_series(1, " + count + ") n";
    }

    /** The rows of a COPY share their places in the log. */
    @Override
    void bulkLoad(int rows) throws Exception {
        String text =
                IntStream.rangeClosed(1, rows).mapToObj(id -> id + "\tbulk\n").collect(Collectors.joining());
        try (Connection connection = source.connect()) {
            connection.unwrap(PGConnection.class).getCopyAPI().copyIn("COPY items FROM STDIN", new StringReader(text));
        }
    }

    @Test
    void valuesOfEveryKindSurvive() throws IOException {
        both("CREATE TYPE mood AS ENUM ('calm', 'cross')");
        both("CREATE DOMAIN price AS numeric(8,2)");
        assertValuesSurvive("""
                a bigint DEFAULT 5, b numeric, c price, d real, e float8, f boolean, g text DEFAULT 'x', h char(3),
                i bytea, j date, k time, l timestamp, m timestamptz, n interval, o uuid, p jsonb, q integer[],
                r text[], s mood, t inet, u int4range, v bit(3), w point, x money, y tsvector""", """
                -9223372036854775808, 1234567890123456789012345678901234567890.000000000001, 12.30, 0.1, 1e-300,
                true, E'a\\tü\\n"', 'a', '\\x00ff', '0044-03-15', '23:59:59.999999', '2024-02-29 12:00',
                '2024-03-31 02:30:00.5+05:30', '1 year 2 mons -3 days 04:05:06.789',
                'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11', '{"a": [1, null]}', '{{1,2},{3,NULL}}', '{"a,b",""}',
                'cross', '10.0.0.0/8', '[1,5)', B'101', '(1.5,2)', -1234.56, 'a:1 b:2'""", """
                0, 0, 0, 'NaN', '-Infinity', false, '', '', '', 'infinity', '24:00', '-infinity', 'infinity', '0',
                NULL, 'null', '{}', '{}', 'calm', '::1', 'empty', B'000', '(0,0)', 0, ''
                """, "NULL" + ", NULL".repeat(24));
    }

    @Test
    void largeValuesSurviveUpdatesOfTheirRow() throws IOException {
        String columns = "(id integer PRIMARY KEY, n integer, t text NOT NULL, j jsonb, b bytea, a text[])";
        both("CREATE TABLE docs " + columns);
        target.execute("CREATE TABLE sizes (id integer PRIMARY KEY, size integer)");
        source.execute("INSERT INTO docs SELECT n, 0, %s, to_jsonb(%1$s), convert_to(%1$s, 'UTF8'), ARRAY[%1$s] FROM %s"
                .formatted(LARGE, numbers(4)));
        Workflow copy = workflow(mirror("docs") + ONCE);
        String sizes = sources("docs") + ONCE + "targets: [{connection: dwh, table: sizes, mode: data-driven,"
                + " key: [id], sql: 'SELECT id, %s size, _op FROM docs'}]";
        Workflow mapped = workflow(sizes.formatted("n"));
        Workflow needy = workflow(sizes.formatted("length(t)"));
        needy.start().succeeded();
        copy.start().succeeded();
        mapped.start().succeeded();

        source.execute(
                "UPDATE docs SET n = 1",
                "UPDATE docs SET t = t || 'longer' WHERE id = 1",
                "UPDATE docs SET n = 2 WHERE id = 1",
                "UPDATE docs SET id = 20 WHERE id = 2",
                "DELETE FROM docs WHERE id = 3");
        copy.newRun().start().succeeded();
        mapped.newRun().start().succeeded();

        assertThat(isMirrored("docs")).isTrue();
        assertThat(target.rows("SELECT * FROM sizes ORDER BY id")).containsExactly("1|2", "4|1", "20|1");
        // The source has t only as it is now, which is not what it was at the first update.
        assertThat(needy.newRun().start().failure()).contains("large value of t", "REPLICA IDENTITY FULL");
    }

    /** The catalog looks harmless afterwards. Each case would leave the copy with other values than its source. */
    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            @ RENAME a TO x; @ RENAME b TO a; @ RENAME x TO b; UPDATE t SET a = 'new'; \
            @ RENAME a TO x; @ RENAME b TO a; @ RENAME x TO b | its column a may have had another name
            @ RENAME z TO spare; UPDATE t SET spare = 'new'; @ RENAME spare TO z \
            | its column z may have had another name
            @ RENAME z TO spare; @ ADD z text; UPDATE t SET z = 'new'; @ DROP z; @ RENAME spare TO z \
            | added and dropped may have had the name z
            @ ADD spare text; UPDATE t SET spare = 'new'; @ DROP spare; @ ADD spare text \
            | added and dropped may have had the name spare
            @ ADD spare text; UPDATE t SET spare = 'new'; @ RENAME spare TO later \
            | its column later may have had another name
            ALTER TYPE mood RENAME VALUE 'calm' TO 'still'; UPDATE t SET a = 'new'; \
            ALTER TYPE mood RENAME VALUE 'still' TO 'calm' | the enum label calm was renamed
            ALTER TYPE mood ADD VALUE 'crss'; UPDATE t SET m = 'crss'; \
            ALTER TYPE mood RENAME VALUE 'crss' TO 'cross' | the enum label crss, which was renamed
            ALTER TYPE mood ADD VALUE 'crss'; UPDATE t SET ms = (1, '{calm,crss}', NULL); \
            ALTER TYPE mood RENAME VALUE 'crss' TO 'cross' | the enum label crss, which was renamed
            ALTER TYPE mood ADD VALUE 'crss'; UPDATE t SET ms = (1, NULL, '[calm,crss]'); \
            ALTER TYPE mood RENAME VALUE 'crss' TO 'cross' | the enum label crss, which was renamed
            """)
    void renamingBetweenTwoRunsIsRefusedEachTime(String statements, String cause) throws IOException {
        Workflow copy = copyOfMoods("FROM t");

        source.execute(statements.replace("@", "ALTER TABLE t").split(";"));

        assertThat(copy.newRun().start().failure()).contains(cause, "pawl reset");
        assertThat(copy.newRun().start().failure()).contains(cause);
        assertThat(target.rows("SELECT a, b, m, ms, z, spare FROM t")).containsExactly("a|b|calm|(1,{calm},)|z|null");
    }

    @Test
    void newLabelsAndColumnsThatNoTargetUsesAreFollowed() throws IOException {
        Workflow copy = copyOfMoods("SELECT id, m, ms, z, _op FROM t");

        source.execute(
                "ALTER TYPE mood ADD VALUE 'very cross' BEFORE 'calm'",
                "UPDATE t SET m = 'very cross'",
                "ALTER TABLE t RENAME a TO x",
                "UPDATE t SET ms = (1, '{{very cross},{NULL}}', '[very cross,calm)')",
                "ALTER TABLE t DROP b, ADD b text, ALTER z SET NOT NULL",
                "UPDATE t SET z = 'new'");
        copy.newRun().start().succeeded();

        assertThat(target.rows("SELECT m, z, ms FROM t")).isEqualTo(source.rows("SELECT m, z, ms FROM t"));
    }

    @Test
    void columnThatTradedNamesWithAnUnusedOneIsRefused() throws IOException {
        Workflow copy = copyOfMoods("SELECT id, a, _op FROM t");
        String swap = "ALTER TABLE t RENAME a TO x; ALTER TABLE t RENAME b TO a; ALTER TABLE t RENAME x TO b";

        source.execute(swap, "UPDATE t SET id = id", swap);

        assertThat(copy.newRun().start().failure()).contains("its column a may have had another name");
    }

    private Workflow copyOfMoods(String sql) throws IOException {
        source.execute(
                "CREATE TYPE mood AS ENUM ('calm')",
                "CREATE TYPE swing AS RANGE (subtype = mood)",
                "CREATE TYPE day AS (n int, felt mood[], swung swing)",
                "CREATE DOMAIN moods AS day",
                "CREATE TABLE t (id int PRIMARY KEY, old text, a text, b text, m mood, ms moods, gone text, z text)",
                "ALTER TABLE t DROP old, DROP gone",
                "INSERT INTO t VALUES (1, 'a', 'b', 'calm', '(1,{calm},)', 'z')");
        target.execute("CREATE TABLE t (id integer PRIMARY KEY, a text, b text, m text, ms text, z text, spare text,"
                + " later text)");
        Workflow copy = workflow(sources("t")
                + ONCE
                + "targets: [{connection: dwh, table: t, mode: data-driven, key: [id], sql: '%s'}]".formatted(sql));
        copy.start().succeeded();
        return copy;
    }

    @Test
    void slotIsNeverConfirmedPastACommitThatIsBlocked() throws IOException {
        both(ITEMS);
        source.execute("CREATE TABLE noise (n integer)");
        Workflow feed = workflow(mirror("items"));
        Attempt blocked = feed.start().underWay();
        runners.arm("before-commit", 1, PAUSE);
        String before = source.value("SELECT pg_current_wal_lsn()");
        source.execute("INSERT INTO items VALUES (1, 'held up')");
        runners.reached("before-commit");
        String heldUp = source.value("SELECT pg_current_wal_lsn()");
        source.execute("INSERT INTO items VALUES (2, 'behind it')", "INSERT INTO noise VALUES (1)");
        String later = source.value("SELECT clock_timestamp() + interval '2.5 s'");

        // The driver has told the server where it stands several times since.
        blocked.awaiting()
                .until(() -> !source.rows("SELECT 1 FROM pg_stat_replication WHERE reply_time > '" + later + "'")
                        .isEmpty());
        assertThat(source.value("SELECT confirmed_flush_lsn <= '" + before + "' OR confirmed_flush_lsn < '" + heldUp
                        + "'" + SLOT))
                .isEqualTo("t");
        blocked.kill();
        runners.release("before-commit");

        feed.start().awaiting().until(() -> target.count("items") == 2);
    }

    @Test
    void queueAndFileGetEachChangeOnce() throws Exception {
        source.execute(ITEMS, "INSERT INTO items VALUES (1, 'a')");
        try (Artemis broker = new Artemis()) {
            Workflow feed =
                    runners.workflow(Map.of("app", source.yaml(), "mq", broker.yaml()), sources("items") + ONCE + """
                    targets:
                      - {connection: mq, queue: changes, sql: SELECT to_json(i) AS body FROM items i}
                      - {file: changes.jsonl, append: true}""");
            feed.start().succeeded();
            source.execute("UPDATE items SET label = 'b'");
            runners.arm("in-append", 1, PAUSE);
            feed.newRun().start();
            runners.reached("in-append").kill();

            Attempt last = feed.start();
            last.succeeded();

            List<String> expected = List.of(
                    "{\"id\":1,\"label\":\"a\",\"_op\":\"insert\"}", "{\"id\":1,\"label\":\"b\",\"_op\":\"update\"}");
            assertThat(last.log()).contains("in the recovery queue", "in the state file", "back in step");
            assertThat(Files.readAllLines(runners.home.resolve("changes.jsonl")))
                    .isEqualTo(expected);
            assertThat(broker.drain("changes"))
                    .extracting(message -> message.getBody(String.class))
                    .isEqualTo(expected);
        }
    }

    @Test
    void slotMovesOnWhileOnlyOtherTablesChange() throws IOException {
        both(ITEMS);
        Attempt attempt = workflow(mirror("items")).start().underWay();

        source.execute("CREATE TABLE noise AS SELECT n FROM " + numbers(50_000));
        String end = source.value("SELECT pg_current_wal_lsn()");

        attempt.awaiting()
                .until(() -> source.value("SELECT confirmed_flush_lsn >= '" + end + "'" + SLOT)
                        .equals("t"));
        attempt.stop().succeeded();
    }

    @Test
    void droppedSlotFailsTheSessionAndResetDropsTheSlot() throws IOException {
        both(ITEMS);
        Workflow feed = workflow(mirror("items") + ONCE);
        feed.start().succeeded();
        source.execute("INSERT INTO items VALUES (1, 'in the lost log')");
        FeedRunners.await().until(() -> source.value("SELECT active" + SLOT).equals("f"));
        source.execute("SELECT pg_drop_replication_slot(slot_name)" + SLOT);

        assertThat(feed.newRun().start().failure()).contains("replication slot", "is gone", "pawl reset");
        assertThat(source.rows("SELECT 1" + SLOT)).isEmpty();
        feed.reset(Map.of()).succeeded();
        feed.newRun().start().succeeded();
        assertThat(isMirrored("items")).isTrue();
        feed.reset(Map.of()).succeeded();

        assertThat(source.rows("SELECT 1" + SLOT + " UNION ALL SELECT 1 FROM pg_publication"))
                .isEmpty();
    }

    @Test
    void sourceThatIsNotSetUpIsToldWhatToChange() throws IOException {
        both("CREATE TABLE items (id integer, label text)");
        Workflow feed = workflow(mirror("items") + ONCE);

        assertThat(feed.start().failure()).contains("REPLICA IDENTITY FULL");
        source.execute(
                "INSERT INTO items VALUES (1, 'a'), (2, 'b')",
                "UPDATE items SET label = 'still allowed'",
                "ALTER TABLE items REPLICA IDENTITY FULL");
        feed.start().succeeded();
        source.execute("UPDATE items SET id = 3 WHERE id = 1");
        feed.newRun().start().succeeded();
        assertThat(isMirrored("items")).isTrue();

        try (Postgres plain = Postgres.start("wal_level=replica")) {
            source = plain.newDatabase();
            assertThat(workflow(mirror("items")).start().failure()).contains("set wal_level = logical");
        }
    }
}
