package dev.pawl.session;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pawl.harness.MariaDb;
import dev.pawl.harness.Postgres;
import dev.pawl.harness.TestDatabase;
import dev.pawl.session.database.Dialect;
import dev.pawl.session.rows.DataType;
import dev.pawl.storage.DurableFiles;
import dev.pawl.wire.RejectedRow;
import java.io.IOException;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * What every dialect must do. To hold a real server to it too, set PAWL_TEST_DATABASE_URL, _USER and _PASSWORD_FILE to
 * a scratch schema, and put its driver on the class path (-Dmaven.test.additionalClasspath). Its tables T, PARENT and
 * CHILD are dropped.
 */
class DialectContractTest {
    @RegisterExtension
    static final Workshop SHOP = new Workshop();

    private static final String COPY = "sources: {a: {file: a.csv}}\ntargets: [{connection: db, table: t, %s}]\n";

    private Dialect dialect;
    private TestDatabase database;

    @Retention(RetentionPolicy.RUNTIME)
    @ParameterizedTest(name = "{0}")
    @MethodSource("databases")
    @interface OnEachDatabase {}

    static Stream<String> databases() {
        Stream<String> always =
                Stream.of("postgresql", "mariadb", "sqlite", "h2-standard", "h2-oracle", "h2-sqlserver");
        return System.getenv("PAWL_TEST_DATABASE_URL") == null ? always : Stream.concat(always, Stream.of("external"));
    }

    @OnEachDatabase
    void everyCommonTypeComesBackExactly(String name) throws IOException {
        open(name);
        boolean sqlite = name.equals("sqlite");
        String zoned = name.equals("mariadb") ? "timestamp(6) NULL" : type("timestamptz");
        database.execute(("CREATE TABLE t (id integer, big %s, wide %s, price decimal(9,2), ratio %s, born"
                        + " %s, seen %s, zoned %s, note %s, data %s)")
                .formatted(
                        type("bigint"),
                        sqlite ? "text" : "decimal(38,10)",
                        type("double"),
                        "date",
                        type("timestamp"),
                        zoned,
                        type("varchar(40)"),
                        type("blob")));
        String day = name.contains("oracle") ? " 00:00:00" : "";
        String empty = name.contains("oracle") ? "x" : "\"\"";
        List<String> samples = List.of(
                ",9223372036854775807,1234567890123456789012345678.0123456789,-0.05,0.1,1582-10-10" + day
                        + ",2027-09-26 03:00:00.000001,2027-01-31"
                        + " 23:59:59.999999+00:00,\"a,\"\"b\"\"\n\\.\té😀\",\\x00ff5c0a",
                ",-9223372036854775808,-0.0000000001,9999999.99,1.7976931348623157E308,9999-12-31" + day
                        + ",1969-12-31 23:59:59.5,1999-01-01 00:00:00+00:00," + empty + ",\\x01",
                ",,,,,,,,,");
        String header = "id,big,wide,price,ratio,born,seen,zoned,note,data";
        SHOP.write("a.csv", header, 30, row -> row + samples.get(row % 3));
        SHOP.load(COPY, "mode: insert").succeeds();
        SHOP.load("sources: {t: {connection: db, table: t, columns: {nope: text}}}\ntargets: [{file: out.csv}]")
                .fails("source t has no column nope");
        String out = "sources: {t: {connection: db, query: SELECT * FROM t WHERE id > $$N - 2"
                + " ORDER BY id}}\ntargets: [{file: out.csv%s}]";
        for (String mapping : List.of("", ", sql: FROM t")) {
            SHOP.load(out, mapping).succeeds();
            assertThat(SHOP.read("out.csv").substring(header.length()))
                    .isEqualTo(SHOP.read("a.csv").substring(header.length()));
        }
    }

    @OnEachDatabase
    void rowsAreUpsertedUpdatedAndDeletedByKeyWhetherFewOrMany(String name) throws IOException {
        open(name);
        database.execute("CREATE TABLE t (id integer PRIMARY KEY, v varchar(9))");
        for (int many : List.of(2, 400)) {
            SHOP.write("a.csv", "id,v", many, row -> row + ",old");
            SHOP.load(COPY, "truncate: true").succeeds();
            SHOP.write("a.csv", "V,Id", many, row -> "new," + (row + many / 2));
            SHOP.load(COPY, "mode: upsert").succeeds();
            assertThat(summary()).containsExactly("new|" + many, "old|" + many / 2);
            SHOP.write("a.csv", "id,v", many, row -> (row + many) + ",set");
            assertThat(SHOP.load(COPY, "mode: update, key: [ID]").succeeds().log())
                    .contains(many / 2 + " of the latest matched no row");
            SHOP.write("a.csv", "id", many, row -> row);
            SHOP.load(COPY, "mode: delete").succeeds();
            assertThat(summary()).containsExactly("set|" + many / 2);
        }
    }

    @OnEachDatabase
    void dataDrivenRowsApplyInOrderForEachKey(String name) throws IOException {
        open(name);
        database.execute("CREATE TABLE t (id integer PRIMARY KEY, v varchar(9) NOT NULL)");
        List<String> changes = List.of("insert,%d,a", "delete,%d,", "insert,%d,b", "update,%d,c", "upsert,-%d,d");
        SHOP.write(
                "a.csv", "_op,id,v", 1500, row -> changes.get((row - 1) / 300).formatted(row % 300 + 1));
        SHOP.load(COPY, "mode: data-driven").succeeds();
        assertThat(summary()).containsExactly("c|300", "d|300");
    }

    @OnEachDatabase
    void refusedRowsAreNamedAndCountedOnceAcrossARecovery(String name) throws IOException {
        open(name);
        database.execute("CREATE TABLE t (id integer PRIMARY KEY, v integer CHECK (v < 100))");
        SHOP.write("a.csv", "id,v", 1000, row -> switch (row) {
            case 7 -> "7,seven";
            case 300 -> "299,1";
            case 900 -> "900,100";
            default -> row + ",1";
        });
        Workshop.Load load = SHOP.load(COPY + "reject-limit: 2\ncommit-interval: 400", "mode: insert");
        assertThat(load.fails("a.csv:901: ", "reject-limit of 2").getTouchedTargetsList())
                .containsExactly(0);
        assertThat(database.count("t")).isEqualTo(799);
        load.dispatch.setRejectLimit(3);
        assertThat(load.succeeds().counts()).containsExactly(999L, 997L, 3L);
        assertThat(database.count("t")).isEqualTo(997);
        assertThat(load.rejects()).map(RejectedRow::getPlace).containsExactly("a.csv:8", "a.csv:301", "a.csv:901");
        assertThat(load.rejects()).map(RejectedRow::getRow).containsExactly("7,seven", "299,1", "900,100");
        assertThat(database.count("PM_RECOVERY")).isZero();
        assertThat(DurableFiles.list(load.spool())).isEmpty();
    }

    @OnEachDatabase
    void targetsOnOneConnectionAreTruncatedAndLoadedAllOrNothing(String name) throws IOException {
        open(name);
        database.execute(
                "CREATE TABLE parent (sk integer PRIMARY KEY, id integer UNIQUE)",
                "CREATE TABLE child (id integer, FOREIGN KEY (id) REFERENCES parent (id))",
                "CREATE TABLE t (v varchar(9))",
                "INSERT INTO parent VALUES (9, 9)",
                "INSERT INTO child VALUES (9)");
        SHOP.write("a.csv", "id\n1\n2\n");
        String session = """
                sources: {a: {file: a.csv, columns: {id: integer}}}
                targets:
                  - {connection: db, table: parent, truncate: true, sequence: sk,
                     pre-sql: "INSERT INTO t VALUES ($$TEXT)"}
                  - {connection: db, table: child, truncate: true, sql: SELECT id + %d AS id FROM a,
                     post-sql: "INSERT INTO t VALUES ('post')"}
                """;
        assertThat(SHOP.load(session, 1).fails("target child, row 2").getTouchedTargetsList())
                .isEmpty();
        assertThat(database.rows("SELECT * FROM child")).containsExactly("9");
        assertThat(database.count("t")).isZero();
        SHOP.load(session, 0).succeeds();
        assertThat(database.rows("SELECT * FROM parent")).containsExactlyInAnyOrder("1|1", "2|2");
        assertThat(database.rows("SELECT * FROM t")).containsExactlyInAnyOrder("it's", "post");
    }

    @OnEachDatabase
    void partitionsTakeEveryRowOnceAndTruncateOnce(String name) throws IOException {
        open(name);
        SHOP.write("a.csv", "id,v", 100, row -> (row == 50 ? "" : row * row) + ",x");
        SHOP.load("sources: {a: {file: a.csv, columns: {id: integer, v: varchar(5)}}}\ntargets:"
                        + " [{connection: db, table: t, create: true}]")
                .succeeds();
        database.execute("CREATE TABLE child (id integer, v varchar(5))", "INSERT INTO child VALUES (1, 'old')");
        Workshop.Load load = SHOP.load("""
                sources: {t: {connection: db, table: t}}
                partitions: {count: 4, key: id}
                set: {N: SELECT max(id) FROM t}
                targets: [{connection: db, table: child, truncate: true}, {file: out.csv}]
                """).succeeds();
        assertThat(database.rows("SELECT id, v FROM child"))
                .containsExactlyInAnyOrderElementsOf(database.rows("SELECT * FROM t"));
        assertThat(SHOP.read("out.csv").lines()).hasSize(101);
        assertThat(load.counts()).containsExactly(100L, 200L, 0L);
        assertThat(load.done.stream().filter(item -> item.getRowsCommitted() == 25))
                .hasSize(4);
        assertThat(load.assignments.get(0).getText()).isEqualTo("10000");
    }

    @OnEachDatabase
    void editedCheckpointIsRefused(String name) throws IOException {
        open(name);
        database.execute("CREATE TABLE t (id integer, v varchar(9))");
        SHOP.write("a.csv", "id,v", 3, row -> row + ",x");
        Workshop.Load load = SHOP.load(COPY + "commit-interval: 2", "post-sql: SELECT nonsense FROM t");
        load.fails("w.yaml:7");
        long committed = database.count("t");
        database.execute("UPDATE PM_RECOVERY SET STEP_ROWS = 1");
        load.fails("cannot resume", "was edited");
        database.execute("DROP TABLE PM_RECOVERY", "DROP TABLE PM_TGT_RUN_ID");
        load.fails("cannot resume", "were dropped");
        assertThat(database.count("t")).isEqualTo(committed).isPositive();
    }

    private List<String> summary() {
        return database.rows("SELECT v, count(*) FROM t GROUP BY v ORDER BY v");
    }

    private String type(String name) {
        return dialect.typeName(DataType.parse(name).orElseThrow());
    }

    private void open(String name) {
        String kind = name.replace("h2-", "");
        database = switch (name) {
            case "postgresql" -> SHOP.use(Postgres.shared().newDatabase());
            case "mariadb" -> SHOP.use(MariaDb.shared().newDatabase());
            case "sqlite" -> SHOP.sqlite("SELECT 1");
            case "external" -> external();
            default -> {
                String mode =
                        Map.of("oracle", "Oracle", "sqlserver", "MSSQLServer").getOrDefault(kind, "REGULAR");
                String url = "jdbc:h2:" + SHOP.directory.resolve("test") + ";MODE=" + mode + ";MAX_COMPACT_TIME=0";
                yield SHOP.use(new TestDatabase("test", url, null, null), "dialect: " + kind);
            }
        };
        dialect = Dialect.named(name.equals("external") ? database.url().split(":")[1] : kind);
    }

    private static TestDatabase external() {
        TestDatabase database = new TestDatabase(
                "external",
                System.getenv("PAWL_TEST_DATABASE_URL"),
                System.getenv("PAWL_TEST_DATABASE_USER"),
                Path.of(System.getenv("PAWL_TEST_DATABASE_PASSWORD_FILE")));
        for (String table : List.of("child", "parent", "t")) {
            try {
                database.execute("DROP TABLE " + table);
            } catch (IllegalStateException absent) {
                continue;
            }
        }
        return SHOP.use(database);
    }
}
