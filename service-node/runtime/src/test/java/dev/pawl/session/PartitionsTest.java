package dev.pawl.session;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pawl.harness.Postgres;
import dev.pawl.harness.TestDatabase;
import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Partitions give what one load would, and split as much of the work as that allows. */
class PartitionsTest {
    @RegisterExtension
    static final Workshop SHOP = Workshop.inThisJvm();

    private static final String FILES = "sources: {a: {file: in/*.csv, columns: {id: integer, parent: integer}}%s}\n";

    private TestDatabase database;

    @BeforeEach
    void writeThreeFiles() throws IOException {
        database = SHOP.use(Postgres.shared().newDatabase());
        for (int file = 0; file < 3; file++) {
            int before = 10 * file;
            SHOP.write("in/" + file + ".csv", "id,parent", 10, row -> (before + row) + "," + (row % 2 + 1));
        }
        SHOP.write("r.csv", "id\n1\n2\n");
    }

    @ParameterizedTest
    @ValueSource(strings = {"{source: a}", "{source: a, count: 3, key: id}"})
    void totalsAreWholeAndAnotherSourceIsCopiedOnce(String partitions) throws IOException {
        database.execute("CREATE TABLE t (parent integer, total integer)", "CREATE TABLE r (id integer)");
        Workshop.Load load =
                SHOP.load(FILES + """
                        partitions: %s
                        checks: {whole: SELECT count(*) = 30 FROM a}
                        set: {N: SELECT count(DISTINCT parent) FROM a}
                        targets:
                          - {connection: db, table: t, sql: "SELECT parent, sum(id) AS total FROM a GROUP BY 1"}
                          - {connection: db, table: r, sql: FROM r}
                        """, ", r: {file: r.csv}", partitions).succeeds();
        assertThat(database.rows("SELECT * FROM t ORDER BY 1")).containsExactly("1|240", "2|225");
        assertThat(database.count("r")).isEqualTo(2);
        assertThat(load.assignments.get(0).getText()).isEqualTo("2");
        assertThat(load.log()).contains("Planned 3 partitions");
        assertThat(List.of(load.rowsRead("a"), load.rowsRead("r"))).containsExactly(30L, 2L);
    }

    @Test
    void filesThatAreMappedRowByRowAreSpooledApart() throws IOException {
        Workshop.Load load = lookUp().succeeds();
        assertThat(load.done.stream().filter(item -> item.getRowsRead() > 0)).hasSize(3);
        assertThat(List.of(database.count("t"), load.rowsRead("a"), load.rowsRead("r")))
                .containsExactly(30L, 30L, 2L);
        assertThat(load.assignments.get(0).getText()).isEqualTo("30");
    }

    @Test
    void lookupThatChangesBetweenPartitionsIsRefused() throws IOException {
        SHOP.write("in/2.csv", "id,parent\nx,1\n");
        Workshop.Load load = lookUp();
        assertThat(load.fails("in/2.csv:2").getSealed()).isFalse();
        SHOP.write("in/2.csv", "id,parent\n21,1\n");
        SHOP.write("r.csv", "id\n1\n");
        assertThat(load.fails("source r changed while the partitions read it").getSealed())
                .isTrue();
        assertThat(database.count("t")).isZero();
    }

    @Test
    void fileThatLacksAColumnIsRefusedAsWithoutPartitions() throws IOException {
        database.execute("CREATE TABLE t (id integer, parent integer)");
        SHOP.write("in/2.csv", "id\n21\n");
        SHOP.load("sources: {a: {file: in/*.csv}}\npartitions: {}\ntargets: [{connection: db, table: t}]")
                .fails("optional-columns");
        assertThat(database.count("t")).isZero();
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "id integer PRIMARY KEY, parent integer REFERENCES t | mode: insert | has a foreign key to t",
                "id integer, parent integer UNIQUE | mode: insert | has a unique index",
                "id integer, parent integer, sk integer | sequence: sk | has a sequence",
                "id integer, parent integer | pre-sql: SET lock_timeout = 0 | has a pre-sql whose effect"
            })
    void rowsWhoseOrderMattersAreLoadedInOnePiece(String columns, String keys, String why) throws IOException {
        database.execute("CREATE TABLE t (" + columns + ")");
        Workshop.Load load = SHOP.load(
                        FILES + "partitions: {}\nreject-limit: 99\ntargets: [{connection: db, table: t, %s}]", "", keys)
                .succeeds();
        assertThat(load.log()).contains("runs without partitions, since target t " + why);
        assertThat(database.rows("SELECT id FROM t ORDER BY id")).startsWith("1", "2");
    }

    private Workshop.Load lookUp() throws IOException {
        database.execute("CREATE TABLE t (id integer)");
        return SHOP.load(FILES + """
                partitions: {source: a}
                set: {N: SELECT max(id) FROM a}
                targets: [{connection: db, table: t, sql: SELECT a.id FROM a JOIN r ON r.id = a.parent}]
                """, ", r: {file: r.csv, columns: {id: integer}}");
    }
}
