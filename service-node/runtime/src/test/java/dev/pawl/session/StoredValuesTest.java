package dev.pawl.session;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pawl.harness.MariaDb;
import dev.pawl.harness.Postgres;
import dev.pawl.harness.TestDatabase;
import dev.pawl.wire.RejectedRow;
import java.io.IOException;
import java.util.List;
import java.util.TimeZone;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The right values for inputs that a database would change, or that its driver cannot read. */
class StoredValuesTest {
    @RegisterExtension
    static final Workshop SHOP = Workshop.inThisJvm();

    private static final String FROM_FILE =
            "sources: {a: {file: a.csv}}\ntargets: [{connection: db, table: t, %s}]\nreject-limit: unlimited";
    private static final String FROM_TABLE =
            "sources: {s: {connection: db, table: s}}\ntargets: [{connection: %s, table: t, %s}]";
    private static final String INSERT = "mode: insert";

    @ParameterizedTest
    @ValueSource(ints = {2, 300})
    void zeroStaysZeroInAnAutoIncrementColumn(int rows) throws IOException {
        TestDatabase maria = open("mariadb", "CREATE TABLE t (id int AUTO_INCREMENT PRIMARY KEY, v text)");
        SHOP.write("a.csv", "id,v", rows, row -> (row - 1) * 5 + ",r" + row);

        for (String mode : List.of(INSERT, "mode: upsert")) {
            maria.execute("DELETE FROM t");
            SHOP.load(FROM_FILE, mode).succeeds();
            assertThat(maria.rows("SELECT * FROM t WHERE id <= 5")).containsExactly("0|r1", "5|r2");
        }
    }

    @Test
    void mariaDbTakesNoTextForBitsOrAPositionOrAShortYear() throws IOException {
        TestDatabase maria = open("mariadb", "CREATE TABLE t (id int, flags bit(8), pack enum('1', '5'), made year)");
        SHOP.write("a.csv", "id,flags,pack,made\n1,5,,\n2,,2,\n3,,,69\n4,00000101,5,0\n5,\\x05,1,2027\n6,256,,\n");

        assertThat(rejected(SHOP.load(FROM_FILE, INSERT))).containsExactly("a.csv:3", "a.csv:4", "a.csv:7");

        assertThat(maria.rows("SELECT id, flags + 0, pack, made + 0 FROM t"))
                .containsExactly("1|5|null|null", "4|5|5|0", "5|5|1|2027");
    }

    @Test
    void textThatSqliteWouldMakeAnotherNumberOfIsAReject() throws IOException {
        TestDatabase lite = open("sqlite", "CREATE TABLE t (zip string, token uuid, price money)");
        SHOP.write("a.csv", "zip,token,price\n00123,a,1\n123,12e3456,1\n123,12e345g,12.50\n");

        assertThat(rejected(SHOP.load(FROM_FILE, INSERT))).containsExactly("a.csv:2", "a.csv:3");

        assertThat(lite.rows("SELECT * FROM t")).containsExactly("123|12e345g|12.5");
    }

    @Test
    void sumThatSqliteWorkedOutIsReadAsItsDecimal() throws IOException {
        open("sqlite", "CREATE TABLE s (v decimal(9,2))", "INSERT INTO s VALUES (0.1 + 0.2)");

        SHOP.load("sources: {s: {connection: db, table: s}}\ntargets: [{file: out.csv}]")
                .succeeds();

        assertThat(SHOP.read("out.csv")).isEqualTo("v\n0.30\n");
    }

    @ParameterizedTest
    @ValueSource(strings = {"mariadb varchar(9)", "sqlite text COLLATE NOCASE", "postgresql citext"})
    void keysThatTheTableTakesForOneComeTwice(String column) throws IOException {
        String[] parts = column.split(" ", 2);
        TestDatabase database = open(parts[0], parts[1].equals("citext") ? "CREATE EXTENSION citext" : "SELECT 1");
        database.execute("CREATE TABLE t (k " + parts[1] + " PRIMARY KEY, v int)");
        SHOP.write("a.csv", "k,v\nab,1\ncd,2\nAB,3\n");

        SHOP.load(FROM_FILE, "mode: upsert").fails("comes twice", "No target was changed");

        assertThat(database.count("t")).isZero();
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "partitions: {count: 2, key: v}"})
    void keysAreComparedByATableThatTheLoadItselfMakes(String partitions) throws IOException {
        TestDatabase maria = open("mariadb", "SELECT 1");
        SHOP.write("a.csv", "k,n,v\nab,1,1\ncd,2,2\nAB,01,3\n");
        String session = """
                sources: {a: {file: a.csv, columns: {k: varchar(9), v: integer}}}
                targets: [{connection: db, mode: upsert, %s}]
                """ + partitions;

        SHOP.load(session, "table: t, key: [k], create: true").fails("k = ab comes twice");
        SHOP.load(session, "table: u, key: [n], pre-sql: 'CREATE TABLE u (k text, n int, v int)'")
                .fails("n = 1 comes twice");
        assertThat(maria.count("t") + maria.count("u")).isZero();

        SHOP.load(session, "table: w, key: [k], pre-sql: 'CREATE TABLE w (k text COLLATE utf8mb4_bin, n int, v int)'")
                .succeeds();
        assertThat(maria.count("w")).isEqualTo(3);
    }

    @Test
    void keysThatTheTableTellsApartAreBothLoaded() throws IOException {
        TestDatabase maria = open("mariadb", "CREATE TABLE t (k varchar(9) COLLATE utf8mb4_bin PRIMARY KEY, v int)");
        SHOP.write("a.csv", "k,v\nab,1\nAB,2\näb,3\n");

        SHOP.load(FROM_FILE, "mode: upsert").succeeds();

        assertThat(maria.count("t")).isEqualTo(3);
    }

    @Test
    void noValueOfARepeatedKeyIsDroppedFromJsonbOrAnHstore() throws IOException {
        TestDatabase postgres = open("postgresql", "CREATE EXTENSION hstore", "CREATE TABLE t (j jsonb, h hstore)");
        SHOP.write("a.csv", """
                j|h
                [{"a":1,"a":2}]|
                |a=>1, b=>"x,a=>", "a"=>2
                [{"a":1},{"a":2}]|a=>1, b=>"x,a=>", c=>1
                """);

        Workshop.Load load = SHOP.load(FROM_FILE.replace("a.csv", "a.csv, delimiter: '|', quote: none"), INSERT);

        assertThat(rejected(load)).containsExactly("a.csv:2", "a.csv:3");
        assertThat(postgres.rows("SELECT j, h -> 'b' FROM t")).containsExactly("[{\"a\": 1}, {\"a\": 2}]|x,a=>");
    }

    @ParameterizedTest
    @ValueSource(strings = {"postgresql", "mariadb", "sqlite", "h2"})
    void copyLeavesAGeneratedColumnToItsTable(String name) throws IOException {
        String columns = " (id int PRIMARY KEY, n int, twice int GENERATED ALWAYS AS (n * 2)"
                + (name.equals("h2") ? ")" : " STORED)");
        TestDatabase database = open(
                name, "CREATE TABLE s" + columns, "CREATE TABLE t" + columns, "INSERT INTO s (id, n) VALUES (1, 5)");

        for (String mode : List.of(INSERT, "mode: upsert")) {
            SHOP.load(FROM_TABLE, "db", mode).succeeds();
            assertThat(database.rows("SELECT * FROM t")).containsExactly("1|5|10");
        }
        SHOP.load(FROM_TABLE, "db", "sql: FROM s").fails("is a generated column", "EXCLUDE");
    }

    @Test
    void upsertGivesAnIdentityColumnTheRowsOwnKeys() throws IOException {
        TestDatabase postgres =
                open("postgresql", "CREATE TABLE t (id int GENERATED ALWAYS AS IDENTITY PRIMARY KEY, v int)");
        SHOP.write("a.csv", "id,v", 300, row -> row * 2 + ",1");

        SHOP.load(FROM_FILE, "mode: upsert").succeeds();

        assertThat(postgres.rows("SELECT count(*), max(id) FROM t")).containsExactly("300|600");
    }

    @Test
    void bitsAreTheirNumberInBothDatabases() throws IOException {
        TestDatabase maria = open(
                "mariadb",
                "CREATE TABLE s (a bit(8), b bit(8))",
                "CREATE TABLE t (a int, b bit(8))",
                "INSERT INTO s VALUES (49, 2)");
        TestDatabase postgres = SHOP.connect("pg", Postgres.shared().newDatabase());
        postgres.execute("CREATE TABLE t (a bit(8), b bit(8))");

        SHOP.load(FROM_TABLE, "pg", INSERT).succeeds();
        SHOP.load(FROM_TABLE, "db", INSERT).succeeds();
        SHOP.load("sources: {s: {connection: pg, table: t}}\ntargets: [{connection: db, table: t}]")
                .succeeds();

        assertThat(postgres.rows("SELECT * FROM t")).containsExactly("00110001|00000010");
        assertThat(maria.rows("SELECT a, b + 0 FROM t")).containsExactly("49|2", "49|2");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "SELECT max(v) AS v FROM s",
                "SELECT v FROM s UNION SELECT v FROM s",
                "SELECT coalesce(v, v) AS v FROM s",
                "SELECT (SELECT v FROM s) AS v",
                "SELECT v FROM s GROUP BY v",
                "SELECT * FROM (SELECT max(v) AS v FROM s) q",
                "SELECT max(v) AS v FROM s GROUP BY v + 1",
                "SELECT coalesce(v, v) AS v FROM s ORDER BY rand()",
                "SELECT DISTINCT if(v > 1, v, v) AS v FROM s",
                "SELECT v FROM (SELECT coalesce(v, v) AS v FROM s) q",
                "SELECT v FROM plain",
                "SELECT v FROM worked"
            })
    void bitsThatMariaDbWorkedOutAreTheirNumberToo(String query) throws IOException {
        open(
                "mariadb",
                "CREATE TABLE s (v bit(16))",
                "INSERT INTO s VALUES (12337)",
                "CREATE VIEW plain AS SELECT v FROM s",
                "CREATE VIEW worked AS SELECT coalesce(v, v) AS v FROM s");

        SHOP.load("sources: {s: {connection: db, query: \"%s\"}}\ntargets: [{file: out.csv}]", query)
                .succeeds();

        assertThat(SHOP.read("out.csv")).isEqualTo("v\n12337\n");
    }

    @Test
    void bitsThatCouldBeDigitsAreRefused() throws IOException {
        open("mariadb", "CREATE TABLE s (v bit(16))", "INSERT INTO s VALUES (12337)");

        SHOP.load(
                        "sources: {s: {connection: db, query: %s}}\ntargets: [{file: out.csv}]",
                        "SELECT max(v) OVER () AS v FROM s")
                .fails("could be 01 or 12337", "+ 0");
    }

    @Test
    void dateThatNoCalendarHasIsARejectOrElseText() throws IOException {
        open(
                "mariadb",
                "CREATE TABLE s (id int, day date, seen datetime)",
                "INSERT INTO s VALUES (1, '1975-04-02', NULL), (2, '1980-00-00', NULL), (3, NULL, '1980-05-00 10:00')");
        String copy = "sources: {s: {connection: db, table: s, %s}}\ntargets: [{file: out.csv}]\nreject-limit: 2";

        assertThat(SHOP.load(copy, "").succeeds().rejects())
                .map(row -> row.getPlace() + ": " + row.getReason().split(" is not")[0])
                .containsExactly(
                        "source s, row 2: day \"1980-00-00\"", "source s, row 3: seen \"1980-05-00 10:00:00\"");
        assertThat(SHOP.read("out.csv")).isEqualTo("id,day,seen\n1,1975-04-02,\n");

        SHOP.load(copy, "columns: {day: text, seen: text}").succeeds();
        assertThat(SHOP.read("out.csv")).endsWith("2,1980-00-00,\n3,,1980-05-00 10:00:00\n");
    }

    @Test
    void timeThatTheNodesZoneSkipsIsReadAsItIs() throws IOException {
        open("mariadb", "CREATE TABLE s (v datetime(3))", "INSERT INTO s VALUES ('2027-03-28 02:30:00.25')");
        TimeZone own = TimeZone.getDefault();
        TimeZone.setDefault(TimeZone.getTimeZone("Europe/Berlin"));
        try {
            SHOP.load("sources: {s: {connection: db, table: s}}\ntargets: [{file: out.csv}]")
                    .succeeds();
        } finally {
            TimeZone.setDefault(own);
        }

        assertThat(SHOP.read("out.csv")).isEqualTo("v\n2027-03-28 02:30:00.25\n");
    }

    @Test
    void yearsBeforeChristAndAfter9999GoByTextToo() throws IOException {
        TestDatabase postgres = open(
                "postgresql",
                "CREATE TABLE s (seen timestamp, day date, tags int[])",
                "CREATE TABLE t (LIKE s)",
                "INSERT INTO s VALUES ('0044-03-15 12:00 BC', '10000-01-01', '{1}')");

        SHOP.load(FROM_TABLE, "db", INSERT).succeeds();

        assertThat(postgres.value("SELECT concat(seen, '|', day) FROM t"))
                .isEqualTo("0044-03-15 12:00:00 BC|10000-01-01");
    }

    @Test
    void moneyIsADecimalAndIsAlsoTakenAsPostgresSpellsIt() throws IOException {
        TestDatabase postgres = open(
                "postgresql",
                "CREATE TABLE s (v money)",
                "CREATE TABLE t (v numeric(10,2))",
                "INSERT INTO s VALUES (1234.56)");
        SHOP.load(FROM_TABLE, "db", INSERT).succeeds();
        assertThat(postgres.rows("SELECT * FROM t")).containsExactly("1234.56");

        postgres.execute("ALTER TABLE t ALTER v TYPE money");
        SHOP.write("a.csv", "v\n\"-$1,234.50\"\n7.5\n$1.005\n1.005\n\"$1,5\"\n");
        assertThat(rejected(SHOP.load(FROM_FILE, INSERT))).containsExactly("a.csv:4", "a.csv:5", "a.csv:6");
        assertThat(postgres.rows("SELECT CAST(v AS numeric) FROM t")).containsExactly("1234.56", "-1234.50", "7.50");
    }

    @Test
    void emptyTextIsARejectForOracle() throws IOException {
        TestDatabase oracle = SHOP.use(
                new TestDatabase("test", "jdbc:h2:" + SHOP.directory.resolve("test") + ";MODE=Oracle", null, null),
                "dialect: oracle");
        oracle.execute("CREATE TABLE t (id int, v varchar2(9))");
        SHOP.write("a.csv", "id,v\n1,\"\"\n2,\n3,x\n");

        assertThat(rejected(SHOP.load(FROM_FILE, INSERT))).containsExactly("a.csv:2");

        assertThat(oracle.rows("SELECT * FROM t")).containsExactly("2|null", "3|x");
    }

    private static List<String> rejected(Workshop.Load load) throws IOException {
        return load.succeeds().rejects().stream().map(RejectedRow::getPlace).toList();
    }

    private static TestDatabase open(String name, String... statements) {
        TestDatabase database = SHOP.use(
                switch (name) {
                    case "postgresql" -> Postgres.shared().newDatabase();
                    case "mariadb" -> MariaDb.shared().newDatabase();
                    case "sqlite" -> TestDatabase.sqlite(SHOP.directory.resolve("test.db"));
                    default -> new TestDatabase("test", "jdbc:h2:" + SHOP.directory.resolve("test"), null, null);
                });
        database.execute(statements);
        return database;
    }
}
