package dev.pawl.benchmark;

import static org.assertj.core.api.Assertions.assertThat;

/** 1,000 rows joined by its key to a table of 100,000 rows, and to one of 10,000,000. */
public final class LookupBenchmark {
    private static final String JOIN = "SELECT o.id, c.name FROM orders o LEFT JOIN customers c ON c.id = o.customer";

    private LookupBenchmark() {}

    public static void main(String[] arguments) throws Exception {
        try (Bench bench = new Bench()) {
            bench.postgres.execute("CREATE TABLE joined (id bigint, name text)");
            bench.deploySession(
                    "sources: {orders: {file: orders.csv, columns: {id: bigint, customer: bigint}}, customers:"
                            + " {connection: pg, table: customers}}, targets: [{connection: pg, table: joined,"
                            + " truncate:"
                            + " true, sql: '"
                            + JOIN + "'}]");
            double small = time(bench, 100_000);
            Goal.within(
                    "1,000 rows joined to a table of 10,000,000", time(bench, 10_000_000), 2, "one of 100,000", small);
        }
    }

    private static double time(Bench bench, int rows) throws Exception {
        bench.postgres.execute(
                "DROP TABLE IF EXISTS customers, orders",
                """
                CREATE TABLE customers AS SELECT CAST(n AS bigint) AS id, 'customer ' || n AS name,
                  md5(n || '') AS address
                FROM generate_series(1, %d) n
                """.formatted(rows),
                "ALTER TABLE customers ADD PRIMARY KEY (id)",
                ("CREATE TABLE orders AS SELECT CAST(n AS bigint) AS id, abs(hashint4(n)) %% %d AS customer"
                                + " FROM generate_series(1, 1000) n")
                        .formatted(rows * 11 / 10),
                "VACUUM ANALYZE");
        bench.psql("-c", "\\copy orders TO orders.csv CSV HEADER").run().succeeded();
        String expected = bench.hash("(" + JOIN + ")");
        return bench.time(
                "a table of %,d".formatted(rows),
                9,
                Bench.NOTHING,
                bench::run,
                () -> assertThat(bench.hash("joined")).isEqualTo(expected));
    }
}
