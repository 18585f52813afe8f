package dev.pawl.benchmark;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.util.List;

/** 20,000,000 rows joined to 5,000,000, with a window, a sort, a distinct count and a median; and a tenth of that. */
public final class LargeMappingBenchmark {
    private static final String RANKED =
            "SELECT s.*, c.region, c.name, rank() OVER (PARTITION BY customer ORDER BY amount DESC, id) AS place FROM"
                    + " sales s JOIN customers c USING (customer)";
    private static final String SORTED = "SELECT id, customer, name, amount, place FROM ranked ORDER BY amount, id";
    private static final String SUMMED =
            "SELECT region, count(DISTINCT customer) AS buyers, CAST(median(amount) AS decimal(12,1)) AS middle FROM"
                    + " ranked GROUP BY region ORDER BY region";

    private LargeMappingBenchmark() {}

    public static void main(String[] arguments) throws Exception {
        try (Bench bench = new Bench()) {
            bench.deploySession("""
                sources: {sales: {file: sales.csv, columns: {id: bigint, customer: bigint, amount: 'decimal(12,0)'}},
                    customers: {file: customers.csv, columns: {customer: bigint}}},
                  steps: {ranked: '%s'}, targets: [{file: sorted.csv, sql: '%s'}, {file: summed.csv, sql: '%s'}]
                """.formatted(RANKED, SORTED, SUMMED).replace('\n', ' '));
            double tenth = time(bench, 2_000_000, 3);
            Goal.within("a mapping of 20,000,000 rows", time(bench, 20_000_000, 1), 15, "a tenth of it", tenth);
        }
    }

    private static double time(Bench bench, int rows, int rounds) throws Exception {
        bench.duckDb("""
            CREATE TABLE sales AS SELECT n AS id, CAST(hash(n) % (ROWS // 4) AS bigint) AS customer,
              CAST(hash(-n) % 100000 AS decimal(12,0)) AS amount FROM range(ROWS) numbers (n);
            CREATE TABLE customers AS SELECT n AS customer, 'region ' || n % 20 AS region,
              'customer ' || hex(hash(n)) AS name FROM range(ROWS // 4) numbers (n);
            COPY sales TO '%1$s/sales.csv'; COPY customers TO '%1$s/customers.csv';
            """.replace("ROWS", Integer.toString(rows)) + "CREATE TABLE ranked AS " + RANKED + "; COPY ("
                + SORTED + ") TO '%1$s/expected-sorted.csv'; COPY ("
                + SUMMED.replace("median(amount)", "median(amount * 1.0)") + ") TO '%1$s/expected-summed.csv'");
        return bench.time("%,d rows".formatted(rows), rounds, Bench.NOTHING, bench::run, () -> {
            for (String file : List.of("sorted.csv", "summed.csv")) {
                assertThat(Files.mismatch(bench.directory.resolve(file), bench.directory.resolve("expected-" + file)))
                        .as(file)
                        .isEqualTo(-1);
            }
        });
    }
}
