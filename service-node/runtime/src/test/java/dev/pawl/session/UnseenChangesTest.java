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

/** Rows that a database takes and does not keep, and changes that a source's query makes and would lose. */
class UnseenChangesTest {
    @RegisterExtension
    static final Workshop SHOP = Workshop.inThisJvm();

    private static final String LOAD =
            "sources: {a: {file: a.csv}}\ntargets: [{connection: db, table: t, key: [id], mode: %s}]\nreject-limit: 1";
    private static final String TABLE = "CREATE TABLE t (id int, v int)";

    @ParameterizedTest
    @CsvSource({"insert, 9", "insert, 600", "upsert, 9", "upsert, 600"})
    void rowThatATriggerDropsIsAReject(String mode, int rows) throws IOException {
        TestDatabase postgres = postgres(TABLE, trigger("IF NEW.id = 7 THEN RETURN NULL; END IF; RETURN NEW"));
        assertSeventhIsRejected(postgres, mode, rows, "dropped the row");
    }

    @ParameterizedTest
    @CsvSource({"insert, 9", "insert, 600", "upsert, 9", "upsert, 600"})
    void rowsThatATriggerSendsToChildTablesAreLoaded(String mode, int rows) throws IOException {
        TestDatabase postgres = postgres(TABLE, trigger("""
                IF NEW.id <> 7 THEN
                  CREATE TABLE IF NOT EXISTS child () INHERITS (t);
                  INSERT INTO child VALUES (NEW.*);
                END IF;
                RETURN NULL\
                """));

        assertSeventhIsRejected(postgres, mode, rows, "dropped the row");

        assertThat(postgres.count("child")).isEqualTo(rows - 1);
    }

    @ParameterizedTest
    @ValueSource(ints = {9, 600})
    void upsertAddsNoSecondRowWhereATriggerSkipsAnIdleUpdate(int rows) throws IOException {
        TestDatabase postgres = postgres(
                TABLE,
                "CREATE TRIGGER idle BEFORE UPDATE ON t FOR EACH ROW"
                        + " EXECUTE FUNCTION suppress_redundant_updates_trigger()");
        SHOP.write("a.csv", "id,v", rows, row -> row + ",1");

        SHOP.load(LOAD, "upsert").succeeds();
        SHOP.load(LOAD, "upsert").succeeds();

        assertThat(postgres.count("t")).isEqualTo(rows);
    }

    @ParameterizedTest
    @CsvSource({"insert, 9", "insert, 600", "upsert, 9", "upsert, 600"})
    void rowThatSqliteIgnoresOrReplacesIsAReject(String mode, int rows) throws IOException {
        TestDatabase lite = SHOP.sqlite(
                TABLE, "CREATE TRIGGER picky BEFORE INSERT ON t WHEN NEW.id = 7 BEGIN SELECT RAISE(IGNORE); END");
        assertSeventhIsRejected(lite, mode, rows, "dropped the row");

        for (String resolution : List.of("IGNORE", "REPLACE")) {
            lite.execute("DROP TABLE t", "CREATE TABLE t (id int, v int UNIQUE ON CONFLICT " + resolution + ")");
            assertSeventhIsRejected(lite, mode, rows, "UNIQUE constraint failed");
        }

        lite.execute(
                "DROP TABLE t",
                "CREATE TABLE kept (id int, v int)",
                "CREATE VIEW t AS SELECT * FROM kept",
                "CREATE TRIGGER changes INSTEAD OF UPDATE ON t BEGIN UPDATE kept SET v = NEW.v WHERE id = OLD.id; END",
                "CREATE TRIGGER adds INSTEAD OF INSERT ON t WHEN NEW.id <> 7"
                        + " BEGIN INSERT INTO kept VALUES (NEW.id, NEW.v); END");
        assertSeventhIsRejected(lite, mode, rows, "dropped the row");
    }

    @ParameterizedTest
    @CsvSource({"update, 9", "update, 600", "upsert, 9", "upsert, 600"})
    void updateThatATriggerDropsIsAReject(String mode, int rows) throws IOException {
        String fill = "WITH RECURSIVE n (id) AS (SELECT 1 UNION ALL SELECT id + 1 FROM n WHERE id < " + rows
                + ") INSERT INTO t SELECT id, 0 FROM n";
        TestDatabase postgres = postgres(
                TABLE,
                fill,
                trigger("IF NEW.id = 7 THEN RETURN NULL; END IF; RETURN NEW").replace("INSERT", "UPDATE"));
        assertSeventhIsRejected(postgres, mode, rows, "dropped the row");

        TestDatabase lite = SHOP.sqlite(
                TABLE, fill, "CREATE TRIGGER picky BEFORE UPDATE ON t WHEN NEW.id = 7 BEGIN SELECT RAISE(IGNORE); END");
        assertSeventhIsRejected(lite, mode, rows, "dropped the row");
    }

    @ParameterizedTest
    @ValueSource(strings = {"postgresql", "mariadb", "sqlite"})
    void sourceWhoseQueryWritesFails(String name) throws IOException {
        String insert = "INSERT INTO t VALUES (1, 1)";
        TestDatabase database = switch (name) {
            case "postgresql" ->
                postgres(TABLE, "CREATE FUNCTION open_batch() RETURNS int LANGUAGE sql AS '" + insert + "; SELECT 1'");
            case "mariadb" -> {
                TestDatabase maria = SHOP.use(MariaDb.shared().newDatabase());
                maria.execute(
                        TABLE,
                        "CREATE FUNCTION open_batch() RETURNS int DETERMINISTIC BEGIN " + insert + "; RETURN 1; END");
                yield maria;
            }
            default -> SHOP.sqlite(TABLE);
        };
        String session = "sources: {s: {connection: db, query: \"%s\"}}\ntargets: [{connection: db, table: t}]";

        SHOP.load(session, name.equals("sqlite") ? insert + " RETURNING id" : "SELECT open_batch() AS id")
                .fails("source s", "may only read", "pre-sql");
        assertThat(database.count("t")).isZero();

        SHOP.load(session, "SELECT 1 AS id").succeeds();
        assertThat(database.count("t")).isOne();
    }

    @Test
    void postgresTargetReadsCommittedRowsWhateverItsDefault() throws IOException {
        TestDatabase postgres =
                postgres("CREATE TABLE t (id int, v text DEFAULT current_setting('transaction_isolation'))");
        postgres.execute("ALTER DATABASE " + postgres.name() + " SET default_transaction_isolation = 'serializable'");
        SHOP.write("a.csv", "id\n1\n");

        SHOP.load(LOAD, "insert").succeeds();

        assertThat(postgres.value("SHOW transaction_isolation")).isEqualTo("serializable");
        assertThat(postgres.value("SELECT v FROM t")).isEqualTo("read committed");
    }

    /** The seventh row also has the {@code v} of the sixth. */
    private static void assertSeventhIsRejected(TestDatabase database, String mode, int rows, String reason)
            throws IOException {
        SHOP.write("a.csv", "id,v", rows, row -> row + "," + (row == 7 ? 6 : row));

        assertThat(SHOP.load(LOAD, mode).succeeds().rejects()).singleElement().satisfies(row -> {
            assertThat(row.getPlace()).isEqualTo("a.csv:8");
            assertThat(row.getReason()).contains(reason);
        });
        assertThat(database.count("t WHERE v = id")).isEqualTo(rows - 1);
    }

    private static String trigger(String body) {
        return "CREATE FUNCTION route() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN " + body + "; END$$;"
                + " CREATE TRIGGER route BEFORE INSERT ON t FOR EACH ROW EXECUTE FUNCTION route()";
    }

    private static TestDatabase postgres(String... statements) {
        TestDatabase database = SHOP.use(Postgres.shared().newDatabase());
        database.execute(statements);
        return database;
    }
}
