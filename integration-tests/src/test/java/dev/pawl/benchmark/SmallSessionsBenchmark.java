package dev.pawl.benchmark;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pawl.spi.Background;
import java.nio.file.Files;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** A hundred small sessions side by side, on a new node and on a warm one, beside as many {@code psql} processes. */
public final class SmallSessionsBenchmark {
    private static final int SESSIONS = 100;
    private static final int ROWS = 2000;
    private static final int WARMING_ROUNDS = 10;
    private static final String TASK = """
              s%1$d:
                session:
                  sources: {input: {file: in%1$d.csv, columns: {id: integer, amount: "decimal(12,2)", day: date}}}
                  targets:
                    - connection: pg
                      table: t%1$d
                      truncate: true
                      sql: SELECT id, upper(name) AS name, amount * 2 AS amount, day FROM input
            """;

    private SmallSessionsBenchmark() {}

    public static void main(String[] arguments) throws Exception {
        try (Bench bench = new Bench()) {
            String rows = IntStream.rangeClosed(1, ROWS)
                    .mapToObj(row -> row + ",name " + row + "," + row + ".25,2027-01-" + (10 + row % 20))
                    .collect(Collectors.joining("\n", "id,name,amount,day\n", "\n"));
            for (int session = 0; session < SESSIONS; session++) {
                bench.postgres.execute(
                        "CREATE TABLE t" + session + " (id integer, name text, amount numeric(14,2), day date)");
                Files.writeString(bench.directory.resolve("in" + session + ".csv"), rows);
            }
            bench.deploy(Map.of("w.yaml", each(TASK, "", "workflow: w\ntasks:\n")));
            bench.settle();
            Bench.Step doubled = () -> check(bench, "4003000.00");
            double first = bench.time("a new node", 1, Bench.NOTHING, bench::run, doubled);
            double firstMemory = bench.peakMemory();
            bench.time("warming", WARMING_ROUNDS, Bench.NOTHING, bench::run, doubled);
            double warm =
                    bench.time("a warm node", Integer.getInteger("rounds", 5), Bench.NOTHING, bench::run, doubled);
            double psql = bench.time(
                    "psql, 16 at once, with no mapping",
                    5,
                    Bench.NOTHING,
                    () -> psql(bench),
                    () -> check(bench, "2001500.00"));
            Goal.within("100 small sessions, new node", first, 4, "psql", psql);
            Goal.under("100 small sessions, new node: memory", firstMemory, 1.5, "GiB");
            Goal.within("100 small sessions, warm", warm, 1.5, "psql", psql);
            Goal.under("100 small sessions, warm: memory", bench.peakMemory(), 1.5, "GiB");
        }
    }

    private static void psql(Bench bench) throws InterruptedException {
        ExecutorService sixteen = Background.threads("psql", 16);
        IntStream.range(0, SESSIONS)
                .mapToObj(session -> CompletableFuture.runAsync(
                        () -> bench.psql(
                                        "-c",
                                        "TRUNCATE t" + session,
                                        "-c",
                                        "\\copy t%1$d FROM in%1$d.csv CSV HEADER".formatted(session))
                                .run()
                                .succeeded(),
                        sixteen))
                .toList()
                .forEach(CompletableFuture::join);
        sixteen.shutdown();
    }

    private static void check(Bench bench, String sum) {
        assertThat(bench.postgres.rows(each("SELECT count(*), sum(amount) FROM t%d", " UNION ALL ", "")))
                .hasSize(SESSIONS)
                .containsOnly(ROWS + "|" + sum);
    }

    private static String each(String form, String between, String before) {
        return IntStream.range(0, SESSIONS).mapToObj(form::formatted).collect(Collectors.joining(between, before, ""));
    }
}
