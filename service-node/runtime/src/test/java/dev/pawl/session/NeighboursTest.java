package dev.pawl.session;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pawl.harness.MariaDb;
import dev.pawl.harness.Postgres;
import dev.pawl.harness.TestDatabase;
import dev.pawl.storage.DurableFiles;
import dev.pawl.v1.Status;
import dev.pawl.wire.Result;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Two workflows write one table or file. */
class NeighboursTest {
    @RegisterExtension
    static final Workshop SHOP = Workshop.inThisJvm();

    private TestDatabase database;

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "postgresql | truncate: true | table: public.T, truncate: true",
                "postgresql | mode: insert   | table: t, pre-sql: TRUNCATE t",
                "postgresql | mode: upsert   | table: t, truncate: true",
                "mariadb    | truncate: true | table: t, truncate: true",
                "mariadb    | pre-sql: TRUNCATE TABLE t | table: t, pre-sql: TRUNCATE TABLE `t`",
                "sqlite     | mode: insert   | table: main.T, pre-sql: DELETE FROM t"
            })
    void stoppedLoadDoesNotResumeIntoATableThatAnotherHasEmptied(String server, String own, String other)
            throws IOException {
        open(server, "id integer PRIMARY KEY, sk integer");
        Workshop.Load first = stopped(load("first", 1, "table: t, " + own));
        load("second", 1001, other).succeeds();
        first.fails("t was emptied by task s of f/second", "--restart-task");
        assertThat(database.value("SELECT count(*), min(id) FROM t")).isEqualTo("100|1001");
        first.dispatch.setForce(true);
        first.succeeds();
        assertThat(database.count("t")).isEqualTo(170);
    }

    @ParameterizedTest
    @CsvSource({
        "false, DELETE FROM t WHERE id > 10, t has 10 rows",
        "true, 'TRUNCATE t; INSERT INTO t SELECT generate_series(501, 600)', t has more rows"
    })
    void stoppedLoadNoticesWhatAnotherProgramDid(boolean truncates, String done, String said) throws IOException {
        open("postgresql", "id integer");
        Workshop.Load load = stopped(load("first", 1, "table: t, truncate: " + truncates));
        database.execute(done);
        load.fails(said + ", although this load committed 30 rows");
    }

    @Test
    void loadThatHasCommittedNothingTakesTheTableAsItIs() throws IOException {
        open("mariadb", "id integer CHECK (id <> 5)");
        Workshop.Load first = load("first", 1, "table: t, pre-sql: SELECT 1");
        first.fails("--restart-task s");
        load("second", 1001, "table: t, truncate: true").succeeds();
        first.dispatch.setRejectLimit(1);
        first.succeeds();
        assertThat(database.count("t")).isEqualTo(199);
    }

    @ParameterizedTest
    @ValueSource(strings = {"postgresql", "mariadb", "sqlite"})
    void sequencesOfTwoLoadsNeverShareAKey(String server) throws Exception {
        open(server, "id integer, sk integer");
        Workshop.Load first = stopped(load("first", 1, "table: t, sequence: sk"));
        Future<Result> third = load("third", 2001, "table: t, sequence: sk").start();
        load("second", 1001, "table: t, sequence: sk").succeeds();
        first.succeeds();
        assertThat(third.get().getError()).isEmpty();
        assertThat(database.value("SELECT count(*), count(DISTINCT sk), max(sk) FROM t"))
                .isEqualTo("300|300|300");
    }

    @Test
    void sequencePassesOverTheKeysThatLaterRowsBring() throws IOException {
        open("sqlite", "id integer, sk integer");
        SHOP.write("a.csv", "id,sk\n1,\n2,\n3,2\n");
        SHOP.load("sources: {a: {file: a.csv}}\ncommit-interval: 1\n"
                        + "targets: [{connection: db, table: t, sequence: sk}]")
                .succeeds();
        assertThat(database.rows("SELECT sk FROM t ORDER BY id")).containsExactly("3", "4", "2");
    }

    @ParameterizedTest
    @ValueSource(strings = {"postgresql", "mariadb"})
    void upsertsWithNoUniqueIndexAddEachKeyOnce(String server) throws Exception {
        open(server, "id integer, sk integer");
        List<Workshop.Load> loads = new ArrayList<>();
        for (int number = 0; number < 4; number++) {
            loads.add(load("w" + number, 1, "table: t, mode: upsert, key: id"));
        }
        for (Future<Result> result : loads.stream().map(Workshop.Load::start).toList()) {
            assertThat(result.get().getError()).isEmpty();
        }
        assertThat(database.count("t")).isEqualTo(100);
    }

    @ParameterizedTest
    @ValueSource(strings = {"out.csv", "out.jsonl"})
    void appendsToOneFileAllArrive(String file) throws Exception {
        List<Workshop.Load> loads = new ArrayList<>();
        for (int number = 0; number < 6; number++) {
            loads.add(session("w" + number, 100 * number, "{file: " + file + ", append: true}"));
        }
        for (Future<Result> result : loads.stream().map(Workshop.Load::start).toList()) {
            assertThat(result.get().getError()).isEmpty();
        }
        assertThat(SHOP.read(file).lines().filter(line -> !line.equals("id")))
                .hasSize(600)
                .doesNotHaveDuplicates();
        assertThat(DurableFiles.list(SHOP.directory))
                .noneMatch(path -> path.toString().contains(".pawl-"));
    }

    @Test
    void recoveredAppendKeepsWhatWasAddedMeanwhile() throws IOException {
        open("sqlite", "id integer");
        Workshop.Load first = stopped(session("first", 1, "{connection: db, table: t}, {file: out.csv, append: true}"));
        session("second", 1001, "{file: out.csv, append: true}").succeeds();
        assertThat(first.succeeds().log()).contains("out.csv has changed meanwhile");
        assertThat(SHOP.read("out.csv").lines())
                .hasSize(201)
                .startsWith("id", "1001")
                .endsWith("100");
    }

    @Test
    void settingOfAPreSqlHoldsAfterARecovery() throws IOException {
        open("postgresql", "id integer, sk text DEFAULT current_setting('work_mem')");
        stopped(load("first", 1, "table: t, pre-sql: SET work_mem = '77MB'")).succeeds();
        assertThat(database.rows("SELECT sk, count(*) FROM t GROUP BY sk")).containsExactly("77MB|100");
    }

    private void open(String server, String columns) {
        database = switch (server) {
            case "postgresql" -> SHOP.use(Postgres.shared().newDatabase());
            case "mariadb" -> SHOP.use(MariaDb.shared().newDatabase());
            default -> SHOP.sqlite();
        };
        database.execute("CREATE TABLE t (" + columns + ")");
    }

    private Workshop.Load stopped(Workshop.Load load) throws IOException {
        load.stopsAfterACommit = true;
        assertThat(load.run().getStatus()).as(load.log()).isEqualTo(Status.STOPPED);
        assertThat(database.count("t")).isEqualTo(30);
        load.stopsAfterACommit = false;
        return load;
    }

    private static Workshop.Load load(String workflow, int firstId, String keys) throws IOException {
        return session(workflow, firstId, "{connection: db, " + keys + "}");
    }

    /** Of 100 rows, in transactions of 30. */
    private static Workshop.Load session(String workflow, int firstId, String targets) throws IOException {
        SHOP.write(workflow + ".csv", "id", 100, row -> firstId + row - 1);
        String yaml = """
                workflow: %1$s
                tasks:
                  s:
                    session:
                      sources: {a: {file: %1$s.csv}}
                      commit-interval: 30
                      targets: [%2$s]
                """;
        return SHOP.loadOf(yaml.formatted(workflow, targets), "s", List.of());
    }
}
