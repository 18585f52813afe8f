package dev.pawl.benchmark;

import static org.assertj.core.api.Assertions.assertThat;

/** A node's first load beside its third, and the same rows as JSON Lines beside CSV. */
public final class FirstLoadBenchmark {
    /** A million rows of five columns, as a query for DuckDB. */
    static final String ROWS = """
            SELECT n AS id, CAST(hash(n) % 50000 AS integer) AS customer, 'order ' || hex(hash(-n)) AS name,
              CAST(hash(n * 3) % 10000000 AS integer) * 0.01 AS amount,
              DATE '2024-01-01' + CAST(n % 999 AS integer) AS day
            FROM range(1, 1000001) numbers (n)
            """;

    static final String COLUMNS = "id bigint, customer integer, name varchar(40), amount decimal(12,2), day date";

    private FirstLoadBenchmark() {}

    public static void main(String[] arguments) throws Exception {
        try (Bench bench = new Bench()) {
            bench.duckDb("COPY (" + ROWS + ") TO '%1$s/orders.csv'; COPY (" + ROWS + ") TO '%1$s/orders.jsonl'");
            bench.postgres.execute("CREATE TABLE orders (" + COLUMNS + ")");
            bench.psql("-c", "\\copy orders FROM orders.csv CSV HEADER").run().succeeded();
            String expected = bench.hash("orders");
            Bench.Step empty = () -> bench.postgres.execute("TRUNCATE orders", "CHECKPOINT");
            Bench.Step check = () -> assertThat(bench.hash("orders")).isEqualTo(expected);
            String session = "sources: {orders: {file: orders.%s}}, targets: [{connection: pg, table: orders}]";
            bench.deploySession(session.formatted("csv"));
            bench.settle();
            double first = bench.time("the first load", 1, empty, bench::run, check);
            bench.time("the second", 1, empty, bench::run, check);
            double third = bench.time("the third", 1, empty, bench::run, check);
            double csv = bench.time("CSV", 5, empty, bench::run, check);
            bench.deploySession(session.formatted("jsonl"));
            double json = bench.time("JSON Lines", Integer.getInteger("rounds", 5), empty, bench::run, check);
            Goal.within("a node's first load of 1,000,000 rows", first, 1.5, "its third", third);
            Goal.within("1,000,000 rows as JSON Lines", json, 1.5, "CSV", csv);
        }
    }
}
