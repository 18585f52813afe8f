package dev.pawl.benchmark;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pawl.harness.MariaDb;
import dev.pawl.harness.TestDatabase;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;

/**
 * Loads of 1,000,000 rows of which the database refuses every hundredth, beside clean loads of the same table. The
 * argument is a regular expression for the cases, such as {@code PostgreSQL, CHECK}.
 */
public final class RefusedRowsBenchmark {
    private static final String TABLE = "CREATE TABLE orders (" + FirstLoadBenchmark.COLUMNS + "%s)";
    private static final String SUMS = "SELECT count(*), sum(id), sum(customer) FROM orders";

    private final Bench bench;
    private final Pattern chosen;

    private RefusedRowsBenchmark(Bench bench, Pattern chosen) {
        this.bench = bench;
        this.chosen = chosen;
    }

    public static void main(String[] arguments) throws Exception {
        try (Bench bench = new Bench();
                MariaDb maria = MariaDb.start("--skip-log-bin", "--innodb-buffer-pool-size=1G")) {
            bench.duckDb("CREATE TABLE orders AS " + FirstLoadBenchmark.ROWS + """
                    ; COPY (FROM orders WHERE id % 100 <> 0) TO '%1$s/clean.csv';
                    COPY (SELECT * REPLACE (if(id % 100 = 0, id - 50, id) AS id,
                      if(id % 100 = 0, -1, customer) AS customer)
                      FROM orders) TO '%1$s/dirty.csv';
                    COPY (SELECT * REPLACE (if(id % 100 = 0, -1, customer) AS customer) FROM orders) TO '%1$s/keyed.csv'
                    """);
            RefusedRowsBenchmark benchmark =
                    new RefusedRowsBenchmark(bench, Pattern.compile(arguments.length > 0 ? arguments[0] : ""));
            bench.postgres.execute("""
                    CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS
                    'BEGIN IF NEW.customer < 0 THEN RAISE EXCEPTION ''no customer''; END IF; RETURN NEW; END'
                    """);
            benchmark.compare("PostgreSQL", "pg", bench.postgres, "EXECUTE FUNCTION refuse()");
            benchmark.compare(
                    "MariaDB",
                    "maria",
                    bench.connect("maria", maria),
                    "IF NEW.customer < 0 THEN SIGNAL SQLSTATE '45000' SET MESSAGE_TEXT = 'no customer'; END IF");
            benchmark.compare(
                    "SQLite",
                    "lite",
                    bench.connectSqlite("lite"),
                    "WHEN NEW.customer < 0 BEGIN SELECT RAISE(ABORT, 'no customer'); END");
        }
    }

    private void compare(String product, String connection, TestDatabase database, String trigger) throws Exception {
        database.execute("CREATE TABLE customers (id integer PRIMARY KEY)", """
                INSERT INTO customers WITH RECURSIVE n (i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i < 249)
                SELECT a.i * 250 + b.i FROM n a, n b
                """);
        Map<String, List<String>> kinds = new LinkedHashMap<>();
        kinds.put("CHECK", List.of(TABLE.formatted(", CHECK (customer >= 0)")));
        kinds.put("duplicate key", List.of(TABLE.formatted(", PRIMARY KEY (id)")));
        kinds.put("foreign key", List.of(TABLE.formatted(", FOREIGN KEY (customer) REFERENCES customers (id)")));
        kinds.put(
                "trigger",
                List.of(
                        TABLE.formatted(""),
                        "CREATE TRIGGER refusing BEFORE INSERT ON orders FOR EACH ROW " + trigger));
        kinds.put("CHECK, in an upsert", List.of(TABLE.formatted(", PRIMARY KEY (id), CHECK (customer >= 0)")));
        for (Map.Entry<String, List<String>> kind : kinds.entrySet()) {
            String name = product + ", " + kind.getKey();
            if (chosen.matcher(name).find()) {
                Bench.Step anew = () -> {
                    database.execute("DROP TABLE IF EXISTS orders");
                    kind.getValue().forEach(database::execute);
                };
                String mode = name.endsWith("upsert") ? "upsert" : "insert";
                deploy(connection, "clean.csv", mode);
                double clean = bench.time(name + ": clean", 3, anew, bench::run, Bench.NOTHING);
                String expected = database.value(SUMS);
                assertThat(expected).startsWith("990000|");
                deploy(connection, mode.equals("upsert") ? "keyed.csv" : "dirty.csv", mode);
                double dirty = bench.time(
                        name + ": dirty",
                        Integer.getInteger("rounds", 3),
                        anew,
                        bench::run,
                        () -> assertThat(database.value(SUMS)).isEqualTo(expected));
                Goal.within("1 row in 100 refused: " + name, dirty, 4, "the clean load", clean);
            }
        }
    }

    private void deploy(String connection, String file, String mode) {
        bench.deploySession(
                "reject-limit: 10000, sources: {s: {file: %s}}, targets: [{connection: %s, table: orders, mode: %s}]"
                        .formatted(file, connection, mode));
    }
}
