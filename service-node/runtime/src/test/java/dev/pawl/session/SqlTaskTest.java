package dev.pawl.session;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pawl.harness.MariaDb;
import dev.pawl.harness.Postgres;
import dev.pawl.harness.TestDatabase;
import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class SqlTaskTest {
    @RegisterExtension
    static final Workshop shop = new Workshop();

    private static final String ADDS = """
            statements:
              - INSERT INTO ledger VALUES ($$N, $$TEXT)
              - UPDATE ledger SET n = n + 1
            set: {N: SELECT sum(n) FROM ledger}
            """;

    @ParameterizedTest
    @CsvSource({
        "postgres, load.before-commit", "postgres, load.after-commit",
        "mariadb, load.before-commit", "mariadb, load.after-commit",
        "sqlite, load.before-commit", "sqlite, load.after-commit"
    })
    void happensOnceAndKeepsItsValuesWhereverItsRunnerDies(String kind, String point) throws IOException {
        TestDatabase database = database(kind);
        Workshop.Load task = task(ADDS).diesAt(point, 1);
        assertThat(database.count("ledger")).isEqualTo(point.contains("after") ? 1 : 0);
        if (point.contains("after")) {
            database.execute("INSERT INTO ledger VALUES (100, 'later')");
        }

        assertThat(values(task.succeeds())).containsExactly("N=3");
        assertThat(database.rows("SELECT n, note FROM ledger WHERE n < 100")).containsExactly("3|it's");
        assertThat(database.count("PM_RECOVERY")).isZero();
    }

    @ParameterizedTest
    @ValueSource(strings = {"postgres", "mariadb", "sqlite"})
    void failedStatementUndoesThoseBeforeIt(String kind) throws IOException {
        TestDatabase database = database(kind);
        Workshop.Load task = task("statements: [\"INSERT INTO ledger VALUES (1, 'a')\", DELETE FROM missing]");
        task.fails("w.yaml:", "missing");
        assertThat(database.count("ledger")).isZero();

        database.execute("CREATE TABLE missing (n int)");
        task.succeeds();
        assertThat(database.count("ledger")).isOne();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            postgres | CREATE PROCEDURE post(d date, INOUT k int, OUT t text) LANGUAGE plpgsql \
              AS $$ BEGIN INSERT INTO ledger VALUES (k, d::text); k := k * 10; t := d::text; END $$
            mariadb  | CREATE PROCEDURE post(d date, INOUT k int, OUT t text) \
              BEGIN INSERT INTO ledger VALUES (k, d); SET k = k * 10, t = d; END
            """)
    void procedureGivesItsOutValues(String kind, String procedure) throws IOException {
        TestDatabase database = database(kind);
        database.execute(procedure);
        Workshop.Load task =
                task("statements: CALL post($$DAY, INOUT $$N, OUT $$TEXT)").diesAt("load.after-commit", 1);

        assertThat(values(task.succeeds())).containsExactly("N=20", "TEXT=2027-01-31");
        assertThat(database.rows("SELECT n, note FROM ledger")).containsExactly("2|2027-01-31");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            postgres | CREATE INDEX CONCURRENTLY by_n ON ledger (n)
            postgres | CALL commits()
            mariadb  | CREATE INDEX by_n ON ledger (n)
            sqlite   | VACUUM
            """)
    void whatCameBeforeAStatementThatCommitsByItselfIsNotRepeated(String kind, String statement) throws IOException {
        TestDatabase database = database(kind);
        if (kind.equals("postgres")) {
            database.execute("CREATE PROCEDURE commits() LANGUAGE plpgsql AS $$ BEGIN COMMIT; END $$");
        }
        String text = "statements: [\"INSERT INTO ledger VALUES (%d, 'a')\", \"" + statement + "\", DELETE FROM %s]";
        Workshop.Load task = task(text.formatted(1, "missing"));
        task.fails("missing");
        assertThat(database.count("ledger")).isOne();

        mend(task, text.formatted(2, "ledger WHERE n = 0")).fails("they are others now", "--restart-task");
        mend(task, text.formatted(1, "ledger WHERE n = 0")).succeeds();
        assertThat(database.rows("SELECT n FROM ledger")).containsExactly("1");
    }

    @Test
    void queriesAloneNeedNoRecoveryTablesAndMustGiveOneFittingValue() throws IOException {
        TestDatabase database = database("postgres");
        database.execute("INSERT INTO ledger VALUES (1, 'a'), (2, NULL)");

        assertThat(values(task("set: {N: SELECT count(*) FROM ledger, TEXT: SELECT note FROM ledger WHERE n = 2}")
                        .succeeds()))
                .containsExactly("N=2");
        database.execute("CREATE FUNCTION twice(n int) RETURNS int RETURN 2 * n");
        assertThat(values(task("set: {N: SELECT twice($$N)}").succeeds())).containsExactly("N=4");
        task("set: {N: SELECT n FROM ledger}").fails("more than one row");
        task("set: {N: SELECT avg(n) FROM ledger}").fails("1.5");
        assertThat(database.value("SELECT count(*) FROM pg_tables WHERE tablename LIKE 'pm%'"))
                .isEqualTo("0");
    }

    @Test
    void laterStatementsSeeWhatEarlierOnesGaveAlsoAfterACrash() throws IOException {
        TestDatabase database = database("postgres");
        database.execute("CREATE PROCEDURE next(INOUT k int) LANGUAGE plpgsql AS $$ BEGIN k := k + 1; END $$");
        Workshop.Load task = task("""
        statements: [CALL next(INOUT $$N), COMMIT, CALL next(INOUT $$N), INSERT INTO ledger VALUES ($$N)]
        set: {TEXT: SELECT $$N + 100}
        """);

        assertThat(values(task.diesAt("load.after-commit", 1).succeeds())).endsWith("N=4", "TEXT=104");
        assertThat(database.rows("SELECT n FROM ledger")).containsExactly("4");
    }

    @Test
    void queryThatWritesIsStillRunOnce() throws IOException {
        TestDatabase database = database("postgres");
        Workshop.Load task =
                task("set: {N: \"WITH new AS (INSERT INTO ledger VALUES (7, 'a') RETURNING n) SELECT n FROM new\"}");

        assertThat(values(task.diesAt("load.after-commit", 1).succeeds())).containsExactly("N=7");
        assertThat(database.count("ledger")).isOne();
    }

    @Test
    void restartWhichHasNoCheckpointDoesTheWorkAgain() throws IOException {
        TestDatabase database = database("postgres");
        task(ADDS).diesAt("load.after-commit", 1);
        task(ADDS).succeeds();
        assertThat(database.count("ledger")).isEqualTo(2);
    }

    private static TestDatabase database(String kind) {
        TestDatabase database = kind.equals("sqlite")
                ? shop.sqlite()
                : shop.use((kind.equals("postgres") ? Postgres.shared() : MariaDb.shared()).newDatabase());
        database.execute("CREATE TABLE ledger (n int, note varchar(20))");
        return database;
    }

    private static Workshop.Load task(String keys) throws IOException {
        return shop.task("sql:\n" + ("connection: db\n" + keys).indent(2));
    }

    private static Workshop.Load mend(Workshop.Load task, String keys) throws IOException {
        task.dispatch.setFolderDigest(task(keys).dispatch.getFolderDigest());
        return task;
    }

    private static List<String> values(Workshop.Load task) {
        return task.assignments.stream()
                .map(each -> each.getName() + "=" + each.getText())
                .toList();
    }
}
