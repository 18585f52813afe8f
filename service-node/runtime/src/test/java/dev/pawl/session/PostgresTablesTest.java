package dev.pawl.session;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pawl.harness.DatabaseServer;
import dev.pawl.harness.Postgres;
import dev.pawl.harness.TestDatabase;
import java.io.IOException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

/** A load does to a PostgreSQL table what INSERT would, whatever its size. */
class PostgresTablesTest {
    @RegisterExtension
    static final Workshop SHOP = Workshop.inThisJvm();

    private static final AtomicInteger ROLES = new AtomicInteger();

    static Stream<Arguments> loads() {
        return Stream.of(15, 18)
                .flatMap(version -> Stream.of("mode: insert", "mode: upsert, key: [id]")
                        .flatMap(mode -> Stream.of(10, 300).map(rows -> Arguments.of(version, mode, rows))));
    }

    @ParameterizedTest
    @MethodSource("loads")
    void viewTakesRowsAndItsCheckRejects(int version, String mode, int rows) throws IOException {
        TestDatabase database = database(
                version,
                "CREATE TABLE base (id int PRIMARY KEY, a int, note text DEFAULT 'base')",
                "CREATE VIEW t AS SELECT * FROM base WHERE a <> 3 WITH CHECK OPTION",
                "ALTER VIEW t ALTER note SET DEFAULT 'view'");
        assertThat(load(mode, rows).succeeds().counts()).containsExactly((long) rows, rows - 1L, 1L);
        assertThat(database.rows("SELECT note, count(*) FROM base GROUP BY 1")).containsExactly("view|" + (rows - 1));
    }

    @ParameterizedTest
    @MethodSource("loads")
    void policyRejectsTheRowsThatItForbids(int version, String mode, int rows) throws IOException {
        TestDatabase database = database(version, "CREATE TABLE t (id int PRIMARY KEY, a int)");
        asOtherRole(database, "CREATE POLICY p ON t USING (true) WITH CHECK (a <> 3)");
        assertThat(load(mode, rows).succeeds().rejects())
                .singleElement()
                .satisfies(row -> assertThat(row.getReason()).contains("row-level security"));
        assertThat(database.count("t")).isEqualTo(rows - 1);
    }

    @ParameterizedTest
    @MethodSource("loads")
    void rulesSeeEachRow(int version, String mode, int rows) throws IOException {
        TestDatabase database = database(
                version,
                "CREATE TABLE t (id int, a int); CREATE TABLE odd (LIKE t); CREATE TABLE noted (LIKE t)",
                "CREATE RULE away AS ON INSERT TO t WHERE new.a % 2 = 1 DO INSTEAD INSERT INTO odd VALUES (new.*)",
                "CREATE RULE note AS ON INSERT TO t DO ALSO INSERT INTO noted VALUES (new.*)");
        assertThat(load(mode, rows).succeeds().counts()).containsExactly((long) rows, (long) rows, 0L);
        assertThat(Stream.of("t", "odd", "noted").map(database::count))
                .containsExactly(rows / 2L, rows / 2L, (long) rows);
    }

    @ParameterizedTest
    @MethodSource("loads")
    void rowThatARuleDropsIsAReject(int version, String mode, int rows) throws IOException {
        TestDatabase database = database(
                version,
                "CREATE TABLE base (id int, a int); CREATE VIEW t AS SELECT * FROM base",
                "CREATE RULE never AS ON INSERT TO base WHERE new.a = 3 DO INSTEAD NOTHING");
        assertThat(load(mode, rows).succeeds().counts()).containsExactly((long) rows, rows - 1L, 1L);
        assertThat(database.count("base")).isEqualTo(rows - 1);
    }

    @ParameterizedTest
    @MethodSource("loads")
    void identityColumnKeepsTheGivenValues(int version, String mode, int rows) throws IOException {
        TestDatabase database =
                database(version, "CREATE TABLE t (id int GENERATED ALWAYS AS IDENTITY (START 9000), a int)");
        load(mode, rows).succeeds();
        SHOP.load("sources: {a: {file: a.csv}}\ntargets: [{connection: db, table: t, mode: upsert, key: [id],"
                        + " sql: SELECT id FROM a}]")
                .succeeds();
        assertThat(database.value("SELECT count(*), count(*) FILTER (WHERE id = a) FROM t"))
                .isEqualTo(rows + "|" + rows);
    }

    @ParameterizedTest
    @CsvSource({"10", "300"})
    void deleteThatAPolicyPassesOverIsAReject(int rows) throws IOException {
        TestDatabase database = database(
                15,
                "CREATE TABLE t (id int PRIMARY KEY, a int)",
                "INSERT INTO t SELECT n, n FROM generate_series(2, 300) n");
        asOtherRole(
                database,
                "CREATE POLICY p ON t FOR SELECT USING (true); CREATE POLICY q ON t FOR DELETE USING (a <> 3)");
        assertThat(load("mode: delete", rows).succeeds().counts()).containsExactly((long) rows, rows - 1L, 1L);
        assertThat(database.count("t")).isEqualTo(301 - rows);
    }

    @Test
    void truncationTakesOnlyTheRowsThatTheUserSees() throws IOException {
        TestDatabase database = database(15, "CREATE TABLE t (id int, a int)", "INSERT INTO t VALUES (0, 0), (-1, -1)");
        asOtherRole(database, "CREATE POLICY p ON t USING (a >= 0)");
        load("truncate: true", 1).succeeds();
        assertThat(database.rows("SELECT id FROM t ORDER BY id")).containsExactly("-1", "1");
    }

    @Test
    void recoveryTablesServeEachOfTheFoldersUsersWhoCouldHaveMadeThem() throws IOException {
        TestDatabase database = database(15, "CREATE TABLE t (id int)");
        asOtherRole(database, "CREATE POLICY p ON t USING (true)");
        SHOP.connect("dwh", database);
        SHOP.write("a.csv", "id\n1\n");
        SHOP.load("sources: {a: {file: a.csv}}\ntargets: [{connection: dwh, table: t}, {connection: db, table: t}]")
                .succeeds();
        assertThat(database.count("t")).isEqualTo(2);
    }

    @Test
    void tablesOfOneNameAreMadeInBothDatabases() throws IOException {
        TestDatabase first = database(15);
        TestDatabase second = SHOP.connect("dwh", Postgres.shared().newDatabase());
        SHOP.write("a.csv", "id\n1\n");
        SHOP.load("""
                sources: {a: {file: a.csv}}
                targets: [{connection: db, table: t, create: true}, {connection: dwh, table: t, create: true}]
                """).succeeds();
        assertThat(Stream.of(first, second).map(database -> database.count("t")))
                .containsOnly(1L);
    }

    @Test
    void loadResumesIntoATableWhoseRowsItCannotSee() throws IOException {
        TestDatabase database = database(15, "CREATE TABLE t (id int PRIMARY KEY, a int)");
        asOtherRole(database, "CREATE POLICY p ON t FOR INSERT WITH CHECK (true)");
        Workshop.Load load = load("mode: insert", 300);
        load.stopsAfterACommit = true;
        load.run();
        assertThat(database.count("t")).isEqualTo(250);
        load.stopsAfterACommit = false;
        load.succeeds();
        assertThat(database.count("t")).isEqualTo(300);
    }

    @ParameterizedTest
    @CsvSource({"Etc/GMT-2, 14:00", "Asia/Kolkata, 17:30"})
    void serverHasTheSessionsZone(String zone, String clock) throws IOException {
        database(15);
        SHOP.load("""
                        time-zone: "%s"
                        sources:
                          a: {connection: db, query: "SELECT to_char(timestamptz '2027-01-01 12:00Z', 'HH24:MI') t"}
                        targets: [{file: out.csv}]
                        """, zone).succeeds();
        assertThat(SHOP.read("out.csv")).isEqualTo("t\n" + clock + "\n");
    }

    private static TestDatabase database(int version, String... statements) {
        TestDatabase database = SHOP.use((version == 18 ? Postgres.shared18() : Postgres.shared()).newDatabase());
        database.execute(statements);
        return database;
    }

    private static void asOtherRole(TestDatabase database, String policy) {
        String role = "clerk" + ROLES.incrementAndGet();
        database.execute(
                "CREATE ROLE %s LOGIN PASSWORD '%s'".formatted(role, DatabaseServer.PASSWORD),
                "GRANT ALL ON SCHEMA public TO %s; GRANT ALL ON t TO %1$s".formatted(role),
                "ALTER TABLE t ENABLE ROW LEVEL SECURITY",
                policy);
        SHOP.use(new TestDatabase(database.name(), database.url(), role, database.passwordFile()));
    }

    private static Workshop.Load load(String mode, int rows) throws IOException {
        SHOP.write("a.csv", "id,a", rows, row -> row + "," + row);
        return SHOP.load("""
                reject-limit: 1
                commit-interval: 250
                sources: {a: {file: a.csv}}
                targets: [{connection: db, table: t, %s}]
                """, mode);
    }
}
