package dev.pawl.session;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pawl.harness.MariaDb;
import dev.pawl.harness.Postgres;
import dev.pawl.harness.TestDatabase;
import dev.pawl.wire.Binding;
import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A high-water mark parts the rows that were loaded from those that come later, exactly. */
class MarksTest {
    @RegisterExtension
    static final Workshop SHOP = Workshop.inThisJvm();

    private static final String IN_SOURCE = """
            sources: {s: {connection: db, query: "SELECT id, made, seen FROM t WHERE seen > $$MARK"}}
            targets: [{file: out.csv, sql: SELECT id FROM s}]
            set: {MARK: SELECT max(seen) FROM s}
            """;
    private static final String IN_MAPPING = """
            sources: {s: {connection: db, table: t}}
            targets: [{file: out.csv, sql: SELECT id FROM s WHERE seen > $$MARK}]
            set: {MARK: SELECT max(seen) FROM s}
            """;

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            postgres | timestamptz       | timestamp | 2026-10-25 00:30:00+00        | 2026-10-25 01:10:00+00
            postgres | timestamptz       | timestamp | 2026-10-25 01:10:00.000001+00 | 2026-10-25 01:10:00.000002+00
            postgres | timestamp         | timestamp | 2026-03-29 02:30:00.999998    | 2026-03-29 02:30:00.999999
            postgres | real              | decimal   | 0.1                           | 0.10000001
            postgres | double precision  | decimal   | 0.3                           | 0.30000000000000004
            postgres | numeric(38,18)    | decimal   | 1234.000000000000000001       | 1234.000000000000000002
            postgres | bigint            | integer   | 9223372036854775806           | 9223372036854775807
            mariadb  | timestamp(6) NULL | timestamp | 2026-10-25 00:30:00.000001    | 2026-10-25 01:10:00
            mariadb  | datetime(6)       | timestamp | 2026-03-29 02:30:00.000001    | 2026-03-29 02:30:00.000002
            mariadb  | float             | decimal   | 0.1                           | 0.10000001
            mariadb  | bigint unsigned   | decimal   | 18446744073709551614          | 18446744073709551615
            sqlite   | timestamptz       | timestamp | 2026-10-25 02:30:00+02:00     | 2026-10-25 02:10:00+01:00
            sqlite   | timestamptz       | timestamp | 2026-10-25 00:30:00           | 2026-10-25 01:10:00
            sqlite   | datetime          | timestamp | 2026-10-25T02:30:00.500       | 2026-10-25T02:30:00.501
            sqlite   | integer           | decimal   | 9007199254740993              | 9007199254740994
            """)
    void secondRunTakesJustTheNewRow(String server, String column, String type, String first, String second)
            throws IOException {
        TestDatabase database = open(server, column);
        String start = type.equals("timestamp") ? "2000-01-01" : "0";
        for (String session : List.of(IN_SOURCE, IN_MAPPING)) {
            insert(database, "DELETE FROM t", 1, first);
            Binding mark = run(session, mark(type, start)).assignments.get(0);
            assertThat(SHOP.read("out.csv")).isEqualTo("id\n1\n");

            insert(database, "DELETE FROM t WHERE id = 2", 2, second);
            run(session, mark);

            assertThat(SHOP.read("out.csv")).as("after %s in %s", mark, session).isEqualTo("id\n2\n");
        }
    }

    /** A time without an offset, as release 0.1.0 saved every mark, is in the session's zone. */
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            postgres | timestamptz       | 2026-07-01 10:00:00+00 | 2026-07-01 10:00:01+00 | 2026-07-01T12:00:00
            mariadb  | timestamp NULL    | 2026-07-01 10:00:00    | 2026-07-01 10:00:01    | 2026-07-01T12:00:00
            sqlite   | timestamptz       | 2026-07-01 10:00:00Z   | 2026-07-01 10:00:01    | 2026-07-01T12:00:00
            postgres | timestamp         | 2026-07-01 12:00:00    | 2026-07-01 12:00:01    | 2026-07-01T19:00:00+09:00
            mariadb  | datetime          | 2026-07-01 12:00:00    | 2026-07-01 12:00:01    | 2026-07-01T19:00:00+09:00
            sqlite   | datetime          | 2026-07-01 12:00:00    | 2026-07-01 12:00:01    | 2026-07-01T19:00:00+09:00
            """)
    void markAndColumnOfDifferentKindsMeetInTheSessionsZone(
            String server, String column, String first, String second, String mark) throws IOException {
        TestDatabase database = open(server, column);
        insert(database, "DELETE FROM t", 1, first);
        insert(database, "DELETE FROM t WHERE id = 2", 2, second);
        for (String session : List.of(IN_SOURCE, IN_MAPPING)) {
            run(session, mark("timestamp", mark));
            assertThat(SHOP.read("out.csv")).as(session).isEqualTo("id\n2\n");
        }

        SHOP.write("a.csv", "id\n3\n");
        run("""
                sources: {a: {file: a.csv}}
                targets: [{connection: db, table: t, pre-sql: "DELETE FROM t WHERE $$MARK < t.seen"}]
                """, mark("timestamp", mark));
        assertThat(database.rows("SELECT id FROM t ORDER BY id")).containsExactly("1", "3");
    }

    @Test
    void markIsSavedWithItsOffsetOrRefusedWhereItWouldLose() throws IOException {
        String session = """
                sources: {a: {file: a.csv, columns: {seen: %s}}}
                targets: [{file: out.csv}]
                set: {MARK: SELECT max(seen) FROM a}
                """;
        SHOP.write("a.csv", "seen\n2026-10-25T00:30:00.25Z\n");
        for (String type : List.of("text", "timestamptz")) {
            assertThat(run(session.formatted(type), mark("timestamp", "2000-01-01")).assignments)
                    .containsExactly(mark("timestamp", "2026-10-25T02:30:00.25+02:00"));
        }
        load(session.formatted("timestamptz"), mark("date", "2000-01-01")).fails("MARK");
        SHOP.write("a.csv", "seen\n2026-10-25T02:30:00+02:00\n2026-10-25T02:10:00+01:00\n");
        load(session.formatted("text"), mark("timestamp", "2000-01-01")).fails("max of text");
        SHOP.write("a.csv", "seen\n1.5\n");
        load(session.formatted("double"), mark("integer", "0")).fails("MARK");
    }

    /** The table also has a time of the other kind, which must not mislead. */
    private static TestDatabase open(String server, String column) {
        TestDatabase database = switch (server) {
            case "postgres" -> SHOP.use(Postgres.shared().newDatabase());
            case "mariadb" -> SHOP.use(MariaDb.shared().newDatabase());
            default -> SHOP.sqlite();
        };
        String other = server.equals("mariadb") && column.startsWith("timestamp") ? "datetime" : "timestamp NULL";
        database.execute("CREATE TABLE t (id integer, made %s, seen %s)".formatted(other, column));
        return database;
    }

    private static void insert(TestDatabase database, String before, int id, String seen) {
        String inUtc = database.url().contains("mariadb") ? "SET time_zone = '+00:00'" : before;
        database.execute(inUtc, before, "INSERT INTO t (id, seen) VALUES (%d, '%s')".formatted(id, seen));
    }

    private static Binding mark(String type, String text) {
        return Binding.newBuilder().setName("MARK").setType(type).setText(text).build();
    }

    private static Workshop.Load run(String session, Binding mark) throws IOException {
        return load(session, mark).succeeds();
    }

    private static Workshop.Load load(String session, Binding mark) throws IOException {
        String workflow = "workflow: w\nvariables: {MARK: {type: %s}}\ntasks:\n  s:\n    session:\n%s";
        return SHOP.loadOf(
                workflow.formatted(mark.getType(), (session + "time-zone: Europe/Berlin\n").indent(6)),
                "s",
                List.of(mark));
    }
}
