package dev.pawl.session;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pawl.harness.Postgres;
import dev.pawl.harness.TestDatabase;
import java.io.IOException;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Upserts of enough rows to be staged, which are merged where nothing could tell the difference. */
class PostgresUpsertTest {
    @RegisterExtension
    static final Workshop SHOP = Workshop.inThisJvm();

    private static final int ROWS = 400;
    private static final String UPSERT =
            "sources: {a: {file: a.csv}}\ntargets: [{connection: db, table: t, mode: upsert, key: [id]}]";

    private TestDatabase database;

    @BeforeEach
    void connect() {
        database = SHOP.use(Postgres.shared().newDatabase());
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "PARTITION BY RANGE (id); CREATE TABLE rest PARTITION OF t DEFAULT"})
    void onlyRowsThatDifferInAnyWayAreWritten(String partitioning) throws IOException {
        database.execute("CREATE TABLE t (id integer PRIMARY KEY, n numeric, \"50%\" json) " + partitioning);
        SHOP.write("a.csv", "id,n,50%", ROWS, row -> row + (row == 4 ? ",," : ",1.0,[]"));
        SHOP.load(UPSERT).succeeds();
        String first = database.value("SELECT DISTINCT xmin::text FROM t");
        Map<Integer, String> changes = Map.of(1, ",1.00,[]", 2, ",,[]", 3, ",1.0,[ ]", 4, ",,");
        SHOP.write("a.csv", "id,n,50%", ROWS + 1, row -> row + changes.getOrDefault(row, ",1.0,[]"));

        Workshop.Load load = SHOP.load(UPSERT).succeeds();

        assertThat(database.rows("SELECT * FROM t WHERE xmin::text <> '" + first + "' ORDER BY id"))
                .containsExactly("1|1.00|[]", "2|null|[]", "3|1.0|[ ]", "401|1.0|[]");
        assertThat(load.counts()).containsExactly(ROWS + 1L, ROWS + 1L, 0L);
        assertThat(load.log()).doesNotContain("matched no row");
    }

    @Test
    void triggerSeesUnchangedRowsToo() throws IOException {
        database.execute(
                "CREATE TABLE t (id integer PRIMARY KEY, v text, updates integer DEFAULT 0)",
                "CREATE FUNCTION counted() RETURNS trigger LANGUAGE plpgsql"
                        + " AS 'BEGIN NEW.updates = OLD.updates + 1; RETURN NEW; END'",
                "CREATE TRIGGER counting BEFORE UPDATE ON t FOR EACH ROW EXECUTE FUNCTION counted()");
        SHOP.write("a.csv", "id,v", ROWS, row -> row + ",x");
        SHOP.load(UPSERT).succeeds();
        SHOP.load(UPSERT).succeeds();
        assertThat(database.value("SELECT sum(updates) FROM t")).isEqualTo("" + ROWS);
    }

    @Test
    void newRowMayTakeAUniqueValueThatALaterUpdateFrees() throws IOException {
        database.execute("CREATE TABLE t (id integer PRIMARY KEY, v text UNIQUE)", "INSERT INTO t VALUES (400, 'v1')");
        SHOP.write("a.csv", "id,v", ROWS, row -> row + ",v" + row);
        SHOP.load(UPSERT).succeeds();
        assertThat(database.value("SELECT count(*) FROM t WHERE v = 'v' || id")).isEqualTo("" + ROWS);
    }
}
