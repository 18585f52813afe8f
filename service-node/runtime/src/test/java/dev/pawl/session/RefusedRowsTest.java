package dev.pawl.session;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pawl.harness.MariaDb;
import dev.pawl.harness.Postgres;
import dev.pawl.harness.TestDatabase;
import dev.pawl.wire.RejectedRow;
import java.io.IOException;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Savepoint;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.function.BinaryOperator;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A load rejects exactly the rows that the database refuses when it gets them one by one, however it finds them. */
class RefusedRowsTest {
    @RegisterExtension
    static final Workshop SHOP = Workshop.inThisJvm();

    private static final List<String> CONSTRAINTS = List.of(
            "CHECK (n >= 0)",
            "CHECK (n <> 3 OR code <> 'c1')",
            "UNIQUE (id)",
            "UNIQUE (n, code)",
            "FOREIGN KEY (parent) REFERENCES parents (id)");
    private static final List<String> IN_POSTGRES = List.of(
            "CREATE TRIGGER refusing BEFORE INSERT OR UPDATE ON %s FOR EACH ROW EXECUTE FUNCTION judge()",
            "CREATE TRIGGER later AFTER INSERT ON %s FOR EACH ROW EXECUTE FUNCTION judge()",
            "CREATE UNIQUE INDEX ON %s (lower(code)) WHERE n > 1900",
            "ALTER TABLE %s ADD CHECK (1000 / (n - 77) < 5000)");

    @ParameterizedTest
    @ValueSource(strings = {"postgres", "mariadb", "sqlite"})
    void insertAgreesWithRowByRow(String product) throws Exception {
        long rejected = 0;
        for (int seed = 0; seed < Integer.getInteger("seeds", 10); seed++) {
            SHOP.newDirectory();
            Random random = new Random(seed);
            TestDatabase database = database(product);
            makeTables(database, random, CONSTRAINTS, extras(product));
            List<List<String>> rows = rows(random, 1200);

            Workshop.Load load = load(random, rows, "");

            rejected += check(seed, database, load, rowByRow(database, rows, values -> List.of(insert(values))));
        }
        assertThat(rejected).isGreaterThan(200);
    }

    /** The rows' keys differ, and no other column is unique, so their order decides nothing. */
    @ParameterizedTest
    @CsvSource({"postgres, upsert", "postgres, update", "mariadb, upsert", "mariadb, update", "sqlite, upsert"})
    void updateAgreesWithRowByRow(String product, String mode) throws Exception {
        long rejected = 0;
        for (int seed = 0; seed < Integer.getInteger("seeds", 6); seed++) {
            SHOP.newDirectory();
            Random random = new Random(seed);
            TestDatabase database = database(product);
            List<String> constraints = CONSTRAINTS.stream()
                    .filter(each -> !each.startsWith("UNIQUE"))
                    .toList();
            List<String> more = extras(product).stream()
                    .filter(each -> !each.contains("UNIQUE"))
                    .toList();
            makeTables(database, random, constraints, more);
            List<List<String>> rows = rows(random, 2500);
            String known = IntStream.rangeClosed(1, rows.size())
                    .filter(any -> random.nextBoolean())
                    .mapToObj("(%d, 0, 5, 'old', 1)"::formatted)
                    .collect(Collectors.joining(", "));
            database.execute("INSERT INTO t VALUES " + known, "INSERT INTO twin VALUES " + known);
            long before = database.count("t");

            Workshop.Load load = load(random, rows, ", mode: " + mode + ", key: [line]");

            int refused = check(
                    seed,
                    database,
                    load,
                    rowByRow(
                            database,
                            rows,
                            values ->
                                    List.of(update(values), insert(values)).subList(0, mode.equals("upsert") ? 2 : 1)));
            assertThat(Pattern.compile("(\\d+) of the latest matched no row")
                            .matcher(load.log())
                            .results()
                            .mapToLong(found -> Long.parseLong(found.group(1)))
                            .sum())
                    .isEqualTo(mode.equals("upsert") ? 0 : rows.size() - (before - 1));
            rejected += refused;
        }
        assertThat(rejected).isGreaterThan(100);
    }

    @ParameterizedTest
    @ValueSource(strings = {"postgres", "mariadb", "sqlite"})
    void dataDrivenChangesAgreeWithRowByRow(String product) throws Exception {
        long rejected = 0;
        for (int seed = 0; seed < Integer.getInteger("seeds", 5); seed++) {
            SHOP.newDirectory();
            Random random = new Random(seed);
            TestDatabase database = database(product);
            makeTables(
                    database,
                    random,
                    CONSTRAINTS.stream()
                            .filter(each -> !each.startsWith("UNIQUE"))
                            .toList(),
                    List.of());
            List<List<String>> rows = rows(random, 2500).stream()
                    .map(row -> Stream.of(
                                    List.of("" + random.nextInt(900)),
                                    row.subList(1, 5),
                                    List.of(List.of("insert", "update", "upsert", "delete")
                                            .get(random.nextInt(4))))
                            .flatMap(List::stream)
                            .toList())
                    .toList();

            Workshop.Load load = load(random, rows, ", mode: data-driven");

            rejected += check(seed, database, load, rowByRow(database, rows, values -> switch (values.get(5)) {
                case "'insert'" -> List.of(insert(values));
                case "'update'" -> List.of(update(values));
                case "'upsert'" -> List.of(update(values), insert(values));
                default -> List.of("DELETE FROM twin WHERE line = " + values.get(0));
            }));
        }
        assertThat(rejected).isGreaterThan(200);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
        sqlite  | WHEN NEW.n % 40 = 0 BEGIN SELECT RAISE(ROLLBACK, 'not today'); END
        mariadb | IF NEW.n % 40 = 0 THEN SIGNAL SQLSTATE '02000' SET MESSAGE_TEXT = 'not today'; END IF
        """)
    void unusualErrorOfATriggerRejectsItsRow(String product, String trigger) throws Exception {
        TestDatabase database = database(product);
        database.execute("CREATE TABLE t (n integer)", "CREATE TRIGGER no BEFORE INSERT ON t FOR EACH ROW " + trigger);
        SHOP.write("in.csv", "n", 100, row -> row);

        Workshop.Load load = SHOP.load(
                        "reject-limit: 2\nsources: {s: {file: in.csv}}\ntargets: [{connection: db, table: t}]")
                .succeeds();

        assertThat(load.rejects()).extracting(RejectedRow::getRow).containsExactly("40", "80");
        assertThat(load.rejects()).allMatch(reject -> reject.getReason().contains("not today"));
        assertThat(database.value("SELECT count(*), sum(n) FROM t")).isEqualTo("98|4930");
    }

    @Test
    void tableThatRefusesEveryRowKeepsItsOldOnesUnlessTheLimitIsSet() throws Exception {
        TestDatabase database = database("postgres");
        database.execute("CREATE TABLE t (n integer CHECK (n < 0))", "INSERT INTO t VALUES (-1)");
        SHOP.write("in.csv", "n", 50, row -> row);
        String session = "rejects-to: {file: bad.csv}\nsources: {s: {file: in.csv}}\n"
                + "targets: [{connection: db, table: t, truncate: true}]";

        Workshop.Load load = SHOP.load(session);
        load.fails("all 50 rows for t were rejected", "reject-limit");
        assertThat(load.rejects()).hasSize(50);
        assertThat(database.count("t")).isOne();

        SHOP.load("reject-limit: unlimited\n" + session).succeeds();
        assertThat(database.count("t")).isZero();
    }

    @Test
    void domainsAndKeysAloneAreSiftedToo() throws Exception {
        TestDatabase database = database("postgres");
        database.execute(
                "CREATE DOMAIN most AS integer CHECK (VALUE % 10 > 0)",
                "CREATE TABLE t (n most)",
                "CREATE SEQUENCE tries",
                "CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN IF current_query() NOT LIKE ''DO%''"
                        + " THEN PERFORM nextval(''tries''); END IF; RETURN NULL; END'",
                "CREATE TRIGGER note BEFORE INSERT ON t FOR EACH STATEMENT EXECUTE FUNCTION note()");

        for (String mode : List.of("insert", "upsert, key: [n]")) {
            SHOP.write("in.csv", "n", 1000, row -> mode.equals("insert") ? row : row + 500);
            assertThat(SHOP.load(
                                    "reject-limit: 100\nsources: {s: {file: in.csv}}\n"
                                            + "targets: [{connection: db, table: t, mode: %s}]",
                                    mode)
                            .succeeds()
                            .rejects())
                    .hasSize(100);
        }

        assertThat(database.value("SELECT count(*), count(DISTINCT n) FROM t")).isEqualTo("1350|1350");
        assertThat(Long.parseLong(database.value("SELECT nextval('tries')"))).isLessThan(20);
    }

    @Test
    void upsertTakesTheSuspectsThatTheTableTakes() throws Exception {
        TestDatabase database = database("postgres");
        database.execute(
                "CREATE TABLE t (id integer PRIMARY KEY, n integer CHECK (n >= 0), parent integer REFERENCES parents)",
                "INSERT INTO t SELECT n, 0, 1 FROM generate_series(1, 500) n",
                "CREATE FUNCTION mend() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN NEW.n := nullif(NEW.n, -2); RETURN"
                        + " NEW; END'",
                "CREATE TRIGGER mend BEFORE INSERT OR UPDATE ON t FOR EACH ROW EXECUTE FUNCTION mend()");
        SHOP.write(
                "in.csv",
                "id,n,parent",
                1000,
                row -> row + "," + (row % 50 < 2 ? -1 - row % 50 : 5) + "," + (row % 100 == 7 ? 99 : 2));

        Workshop.Load load = SHOP.load("reject-limit: 30\n"
                        + "sources: {s: {file: in.csv}}\n"
                        + "targets: [{connection: db, table: t, mode: upsert}]")
                .succeeds();

        assertThat(load.rejects()).hasSize(30);
        assertThat(database.rows("SELECT coalesce(n, -1), count(*) FROM t GROUP BY 1 ORDER BY 1"))
                .containsExactly("-1|20", "0|15", "5|950");
    }

    @Test
    void tableThatCannotRollBackNeverGetsARowTwice() throws Exception {
        TestDatabase database = database("mariadb");
        database.execute(
                "CREATE TABLE t (n integer CHECK (n <> 5))",
                "CREATE TABLE kept (n integer CHECK (n <> 70)) ENGINE = MyISAM",
                "CREATE TRIGGER no BEFORE INSERT ON kept FOR EACH ROW"
                        + " IF NEW.n = 50 THEN SIGNAL SQLSTATE '45000'; END IF");
        SHOP.write("in.csv", "n", 100, row -> row);

        SHOP.task("""
                recovery: fail
                session:
                  reject-limit: 5
                  sources: {s: {file: in.csv}}
                  targets: [{connection: db, table: t}, {connection: db, table: kept}]
                """).fails("table kept");

        assertThat(database.value("SELECT count(*) - count(DISTINCT n), count(*) > 0 FROM kept"))
                .isEqualTo("0|1");
    }

    @Test
    void rowThatFitsNoPartitionIsAReject() throws Exception {
        TestDatabase database = database("mariadb");
        database.execute("CREATE TABLE t (n integer) PARTITION BY RANGE (n) (PARTITION p VALUES LESS THAN (96))");
        SHOP.write("in.csv", "n", 100, row -> row);

        assertThat(SHOP.load("reject-limit: 5\nsources: {s: {file: in.csv}}\ntargets: [{connection: db, table: t}]")
                        .succeeds()
                        .rejects())
                .hasSize(5);
        assertThat(database.count("t")).isEqualTo(95);
    }

    @Test
    void userWhoMayMakeNoTemporaryTableGetsTheSameResult() throws Exception {
        TestDatabase database = database("postgres");
        database.execute(
                "CREATE TABLE t (n integer CHECK (n % 100 > 0))",
                "CREATE ROLE r" + database.name(),
                "GRANT ALL ON SCHEMA public TO PUBLIC",
                "GRANT ALL ON t TO PUBLIC",
                "REVOKE TEMPORARY ON DATABASE " + database.name() + " FROM PUBLIC");
        SHOP.use(database, "on-connect: SET ROLE r" + database.name());
        SHOP.write("in.csv", "n", 1000, row -> row);

        Workshop.Load load = SHOP.load(
                        "reject-limit: 10\nsources: {s: {file: in.csv}}\ntargets: [{connection: db, table: t}]")
                .succeeds();

        assertThat(database.count("t")).isEqualTo(990);
        assertThat(load.log()).contains("the slow way: permission denied");
    }

    /** The tables t and twin, with some of the constraints and of the further statements. */
    private static void makeTables(
            TestDatabase database, Random random, List<String> constraints, List<String> statements) {
        String chosen = constraints.stream()
                .filter(any -> random.nextBoolean())
                .map(each -> ", " + each)
                .collect(Collectors.joining());
        List<String> more =
                statements.stream().filter(any -> random.nextInt(3) == 0).toList();
        for (String table : List.of("t", "twin")) {
            database.execute(
                    "CREATE TABLE " + table
                            + " (line integer PRIMARY KEY, id integer, n integer, code varchar(9), parent integer"
                            + chosen + ")",
                    "INSERT INTO " + table + " VALUES (0, 7, 1, 'c0', 1)");
            more.forEach(statement -> database.execute(statement.formatted(table)));
        }
    }

    private static Workshop.Load load(Random random, List<List<String>> rows, String keys) throws IOException {
        SHOP.write(
                "in.csv",
                "line,id,n,code,parent" + (rows.get(0).size() > 5 ? ",_op" : ""),
                rows.size(),
                row -> String.join(",", rows.get(row - 1)));
        return SHOP.load("""
                reject-limit: unlimited
                commit-interval: %d
                sources: {s: {file: in.csv}}
                targets: [{connection: db, table: t%s}]
                """, random.nextBoolean() ? 400 : 100_000, keys).succeeds();
    }

    /** Gives the number of rejects. */
    private static int check(int seed, TestDatabase database, Workshop.Load load, List<String> refusals)
            throws IOException {
        assertThat(database.rows("SELECT * FROM t ORDER BY line"))
                .as("seed %d", seed)
                .isEqualTo(database.rows("SELECT * FROM twin ORDER BY line"));
        assertThat(load.rejects()).as("seed %d", seed).hasSameSizeAs(refusals).allSatisfy(reject -> {
            assertThat(refusals).contains(reject.getRow().split(",")[0]);
            assertThat(reject.getReason()).isNotBlank().doesNotContain("pawl_");
        });
        assertThat(load.log()).doesNotContain("the slow way");
        return refusals.size();
    }

    private static String insert(List<String> values) {
        return "INSERT INTO twin VALUES (" + String.join(", ", values.subList(0, 5)) + ")";
    }

    private static String update(List<String> values) {
        return "UPDATE twin SET id = %2$s, n = %3$s, code = %4$s, parent = %5$s WHERE line = %1$s"
                .formatted(values.toArray());
    }

    private static TestDatabase database(String product) {
        TestDatabase database = product.equals("sqlite")
                ? SHOP.sqlite()
                : SHOP.use((product.equals("postgres") ? Postgres.shared() : MariaDb.shared()).newDatabase());
        database.execute("CREATE TABLE parents (id integer PRIMARY KEY)", "INSERT INTO parents VALUES (1), (2), (3)");
        if (product.equals("postgres")) {
            database.execute("""
                CREATE FUNCTION judge() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
                  IF NEW.n % 41 = 0 THEN RAISE EXCEPTION 'it''s "%"', NEW.n USING HINT = 'a, b'; END IF;
                  IF NEW.n % 97 = 1 THEN RAISE 'own state' USING ERRCODE = 'U0001'; END IF;
                  ASSERT NEW.n % 97 IS DISTINCT FROM 2;
                  NEW.n := abs(NEW.n);
                  RETURN NEW;
                END $$
                """);
        }
        return database;
    }

    private static List<String> extras(String product) {
        String trigger = "CREATE TRIGGER on_%s AFTER INSERT ON %1$s FOR EACH ROW ";
        return switch (product) {
            case "postgres" -> IN_POSTGRES;
            case "mariadb" ->
                List.of(trigger + "IF NEW.n MOD 41 = 0 THEN SIGNAL SQLSTATE '45000' SET MESSAGE_TEXT = 'no'; END IF");
            default -> List.of(trigger + "WHEN NEW.n %% 41 = 0 BEGIN SELECT RAISE(FAIL, 'no'); END");
        };
    }

    private static List<List<String>> rows(Random random, int most) {
        int rarity = List.of(3, 30, 300).get(random.nextInt(3));
        return IntStream.rangeClosed(1, 100 + random.nextInt(most))
                .mapToObj(line -> {
                    BinaryOperator<String> seldom =
                            (odd, usual) -> random.nextInt(rarity) == 0 ? (random.nextInt(4) == 0 ? "" : odd) : usual;
                    return List.of(
                            "" + line,
                            seldom.apply("" + random.nextInt(line + 9), "" + (line + 9)),
                            seldom.apply("" + (random.nextInt(9) - 4), "" + random.nextInt(2000)),
                            seldom.apply("C1", "c" + random.nextInt(30)),
                            seldom.apply("9", "2"));
                })
                .toList();
    }

    /** @param statements for a row's values, which are tried until one changes something */
    private static List<String> rowByRow(
            TestDatabase database, List<List<String>> rows, UnaryOperator<List<String>> statements)
            throws SQLException {
        List<String> refusals = new ArrayList<>();
        try (Connection connection = database.connect();
                Statement statement = connection.createStatement()) {
            if (database.user() == null) {
                statement.execute("PRAGMA foreign_keys = ON");
            }
            connection.setAutoCommit(false);
            for (List<String> row : rows) {
                Savepoint before = connection.setSavepoint();
                try {
                    for (String sql : statements.apply(row.stream()
                            .map(value -> value.isEmpty() ? "NULL" : "'" + value + "'")
                            .toList())) {
                        if (statement.executeUpdate(sql) > 0) {
                            break;
                        }
                    }
                } catch (SQLException e) {
                    refusals.add(row.get(0));
                    connection.rollback(before);
                }
                connection.releaseSavepoint(before);
            }
            connection.commit();
        }
        return refusals;
    }
}
