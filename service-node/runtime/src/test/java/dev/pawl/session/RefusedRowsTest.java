package dev.pawl.session;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pawl.harness.MariaDb;
import dev.pawl.harness.Postgres;
import dev.pawl.harness.TestDatabase;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Savepoint;
import java.sql.Statement;
import java.util.HashSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.function.BinaryOperator;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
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
            "CREATE TRIGGER refusing BEFORE INSERT ON %s FOR EACH ROW EXECUTE FUNCTION judge()",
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
            String constraints = CONSTRAINTS.stream()
                    .filter(any -> random.nextBoolean())
                    .map(each -> ", " + each)
                    .collect(Collectors.joining());
            List<String> more = extras(product).stream()
                    .filter(any -> random.nextInt(3) == 0)
                    .toList();
            for (String table : List.of("t", "twin")) {
                database.execute(
                        "CREATE TABLE " + table
                                + " (line integer, id integer, n integer, code varchar(9), parent integer" + constraints
                                + ")",
                        "INSERT INTO " + table + " VALUES (0, 7, 1, 'c0', 1)");
                more.forEach(statement -> database.execute(statement.formatted(table)));
            }
            List<List<String>> rows = rows(random);
            SHOP.write("in.csv", "line,id,n,code,parent", rows.size(), row -> String.join(",", rows.get(row - 1)));

            Workshop.Load load = SHOP.load(
                            "reject-limit: unlimited\n"
                                    + "commit-interval: %d\n"
                                    + "sources: {s: {file: in.csv}}\n"
                                    + "targets: [{connection: db, table: t}]",
                            random.nextBoolean() ? 400 : 100_000)
                    .succeeds();

            Set<String> refusals = rowByRow(database, rows);
            assertThat(database.rows("SELECT * FROM t ORDER BY line"))
                    .as("seed %d", seed)
                    .isEqualTo(database.rows("SELECT * FROM twin ORDER BY line"));
            assertThat(load.rejects())
                    .as("seed %d", seed)
                    .hasSameSizeAs(refusals)
                    .allSatisfy(reject -> {
                        assertThat(refusals).contains(reject.getRow().split(",")[0]);
                        assertThat(reject.getReason()).isNotBlank().doesNotContain("pawl_");
                    });
            assertThat(load.log()).doesNotContain("the slow way");
            rejected += refusals.size();
        }
        assertThat(rejected).isGreaterThan(200);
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

    private static List<List<String>> rows(Random random) {
        int rarity = List.of(3, 30, 300).get(random.nextInt(3));
        return IntStream.rangeClosed(1, 100 + random.nextInt(1200))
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

    private static Set<String> rowByRow(TestDatabase database, List<List<String>> rows) throws SQLException {
        Set<String> refusals = new HashSet<>();
        try (Connection connection = database.connect();
                Statement statement = connection.createStatement()) {
            if (database.user() == null) {
                statement.execute("PRAGMA foreign_keys = ON");
            }
            connection.setAutoCommit(false);
            for (List<String> row : rows) {
                Savepoint before = connection.setSavepoint();
                try {
                    statement.execute(row.stream()
                            .map(value -> value.isEmpty() ? "NULL" : "'" + value + "'")
                            .collect(Collectors.joining(", ", "INSERT INTO twin VALUES (", ")")));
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
