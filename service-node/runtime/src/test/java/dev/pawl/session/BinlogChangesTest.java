package dev.pawl.session;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pawl.harness.DatabaseServer;
import dev.pawl.harness.MariaDb;
import dev.pawl.harness.TestDatabase;
import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Change capture where the binary log of MariaDB or MySQL is not just a table's committed changes. */
class BinlogChangesTest {
    @RegisterExtension
    static final Workshop SHOP = Workshop.inThisJvm();

    private static final String COPY = "table: copy, mode: data-driven";
    private static int workflows;

    private TestDatabase database;

    @Test
    void startAfterAPurgeRepeatsNothing() throws IOException {
        use("id int PRIMARY KEY", "id int, _op text");
        new BinlogHistories(null, false).purge(database);
        database.execute("INSERT INTO t VALUES (1), (2), (3)");
        for (int run = 0; run < 3; run++) {
            session("table: copy").succeeds();
        }
        database.execute("INSERT INTO t VALUES (4)");
        session("table: copy").succeeds();
        session("table: copy").succeeds();
        assertThat(database.rows("SELECT id FROM copy ORDER BY id")).containsExactly("1", "2", "3", "4");
    }

    @Test
    void preparedTransactionCountsOnlyOnceItCommits() throws IOException {
        use("id int PRIMARY KEY", "id int PRIMARY KEY");
        session(COPY).succeeds();
        for (int id = 1; id <= 2; id++) {
            String name = " 'x" + id + "'";
            database.execute(
                    "XA START" + name, "INSERT INTO t VALUES (" + id + ")", "XA END" + name, "XA PREPARE" + name);
        }
        session(COPY).succeeds();
        assertThat(database.count("copy")).isZero();
        database.execute("XA ROLLBACK 'x1'", "XA COMMIT 'x2'");
        session(COPY).succeeds();
        assertThat(database.rows("SELECT id FROM copy")).containsExactly("2");
    }

    @Test
    void logAndSnapshotGiveTheSameValues() throws IOException {
        use(
                "id int PRIMARY KEY, made year, path enum('a\\\\b', 'c'), note varchar(9) CHARSET latin1,"
                        + " hid int INVISIBLE",
                "id int PRIMARY KEY, made int, path text, note text CHARSET utf8mb4, hid int");
        String insert = "INSERT INTO t (id, made, path, note, hid) VALUES (%d, 0, 'a\\\\b', _latin1 x'C381', 7)";
        for (int id = 1; id <= 2; id++) {
            database.execute(insert.formatted(id));
            session(COPY).succeeds();
        }
        assertThat(database.rows("SELECT made, path, hex(note), hid FROM copy"))
                .containsExactly("0|a\\b|C383C281|7", "0|a\\b|C383C281|7");
    }

    @Test
    void timeAndDoubleWithPlacesAreWhatTheServerShows() throws IOException {
        use("id int PRIMARY KEY, a time(3), b time, c double(9,2)", "id int PRIMARY KEY, a time(3), b time, c text");
        for (int id = 1; id <= 2; id++) {
            database.execute("INSERT INTO t VALUES (" + id + ", '00:46:22.014', '00:00', -0.0617)");
            session(COPY).succeeds();
        }
        assertThat(database.rows("SELECT concat(a, ' ', b, ' ', c) FROM copy"))
                .hasSize(2)
                .containsOnly("00:46:22.014 00:00:00 -0.06");
    }

    @Test
    void labelThatTheDefinitionCannotShowAndBytesInJsonArriveWhole() throws IOException {
        use(
                "id int PRIMARY KEY, a enum('😀', 'why?') CHARSET utf8mb4, b json",
                "id int PRIMARY KEY, a text CHARSET utf8mb4, b text");
        session(COPY).succeeds();
        database.execute("INSERT INTO t VALUES (1, 1, NULL), (2, 2, JSON_ARRAY(CAST(REPEAT('b', 60) AS binary)))");
        session(COPY).succeeds();
        assertThat(database.rows("SELECT * FROM copy")).isEqualTo(database.rows("SELECT * FROM t"));
    }

    @Test
    void zeroDateIsABadRowWhereItCouldBeNull() throws IOException {
        use("id int PRIMARY KEY, day date", "id int PRIMARY KEY, day date");
        session(COPY).succeeds();
        database.execute("SET sql_mode = ''", "INSERT INTO t VALUES (1, '0000-00-00')");
        session(COPY).fails("day \"0000-00-00\"");
    }

    @Test
    void rowsThatAlterTableFillsStopTheSession() throws IOException {
        use("id int PRIMARY KEY", "id int PRIMARY KEY, a int, b int");
        database.execute("INSERT INTO t VALUES (1)");
        session(COPY).succeeds();
        database.execute("ALTER TABLE t ADD a int", "INSERT INTO t VALUES (2, 2)");
        session(COPY).succeeds();
        database.execute("ALTER TABLE t ADD b int DEFAULT 7");
        session(COPY).fails("fills the column b", "pawl reset");
        assertThat(database.rows("SELECT id, a FROM copy ORDER BY id")).containsExactly("1|null", "2|2");
    }

    DatabaseServer server() {
        return MariaDb.shared();
    }

    private void use(String source, String target) {
        workflows++;
        database = SHOP.use(server().newDatabase());
        database.execute("CREATE TABLE t (" + source + ")", "CREATE TABLE copy (" + target + ")");
    }

    private Workshop.Load session(String target) throws IOException {
        return SHOP.loadOf(
                ("{workflow: w%d, tasks: {s: {session: {sources: {t: {connection: db, changes: %s.t}},"
                                + " targets: [{connection: dwh, %s}], until: {idle: 20ms}}}}}")
                        .formatted(workflows, database.name(), target),
                "s",
                List.of());
    }
}
