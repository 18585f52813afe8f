package dev.pawl.benchmark;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pawl.benchmark.Bench.Step;
import dev.pawl.harness.Command;
import dev.pawl.harness.DatabaseServer;
import dev.pawl.harness.MariaDb;
import dev.pawl.harness.Postgres;
import dev.pawl.harness.TestDatabase;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;

/**
 * Times loads beside psql, Spring Batch and DuckDB alone, and checks every result. Arguments: the number of rows, the
 * number of timed runs, and a regular expression for the names of the cases.
 *
 * <p>"pawl" is from the request to the result, on a running node with a warm runner. "pawl run" is a whole process.
 */
public final class LoadBenchmark {
    private static final Path SPRING = Command.CHECKOUT.resolve("integration-tests/peers/spring-batch");
    private static final Path JAVA = Path.of(System.getProperty("java.home"), "bin", "java");
    private static final String FILE = "{file: lineitem.csv, columns: " + LineItems.declared() + "}";
    private static final String TABLE = "{connection: pg, table: lineitem}";
    private static final String DERIVE = "'SELECT *, " + LineItems.NET + " AS net FROM lineitem'";
    private static final String SUMS =
            "SELECT count(*), sum(orderkey * linenumber), sum(price), sum(length(remark)) FROM ";

    private static final String REPORT = "report: pawl, join, group and sort into a file";
    private static final String REPORT_ALONE = "report: DuckDB alone, warm";

    private final int rows;
    private final int runs;
    private final Pattern chosen;
    private final Bench bench;
    private final TestDatabase postgres;
    private final Path directory;
    private final Map<String, Double> seconds = new HashMap<>();

    private LoadBenchmark(String[] arguments, Bench bench) {
        this.rows = arguments.length > 0 ? Integer.parseInt(arguments[0]) : 2_000_000;
        this.runs = arguments.length > 1 ? Integer.parseInt(arguments[1]) : 3;
        this.chosen = Pattern.compile(arguments.length > 2 ? arguments[2] : "");
        this.bench = bench;
        this.postgres = bench.postgres;
        this.directory = bench.directory;
    }

    public static void main(String[] arguments) throws Exception {
        try (Bench bench = new Bench()) {
            LoadBenchmark benchmark = new LoadBenchmark(arguments, bench);
            LineItems.write(benchmark.directory, benchmark.rows);
            System.out.printf(
                    "%,d rows, %d MB; seconds, median of %d%n",
                    benchmark.rows,
                    Files.size(benchmark.directory.resolve("lineitem.csv")) / 1_000_000,
                    benchmark.runs);
            bench.settle();
            benchmark.small();
            benchmark.report();
            benchmark.intoPostgres();
            benchmark.otherDatabases();
            benchmark.goals();
        }
    }

    private void intoPostgres() throws Exception {
        if (!wants("csv", "copy", "mapped", "upsert", "mariadb", "jdbc", "sqlite")) {
            return;
        }
        postgres.execute(
                "CREATE TABLE lineitem (" + LineItems.COLUMNS + ")",
                "CREATE TABLE copied (LIKE lineitem)",
                "CREATE TABLE derived (LIKE lineitem, net decimal(18,4))");
        psqlCopy("lineitem");
        postgres.execute("VACUUM ANALYZE lineitem");
        String plain = bench.hash("lineitem");
        String withNet = bench.hash("(SELECT *, " + LineItems.NET + " FROM lineitem)");
        Step emptied = () -> postgres.execute("TRUNCATE copied, derived", "CHECKPOINT");
        Step copied = () -> assertThat(bench.hash("copied")).isEqualTo(plain);
        Step derived = () -> assertThat(bench.hash("derived")).isEqualTo(withNet);
        String csv =
                "sources: {lineitem: " + FILE + "}, targets: [{connection: pg, table: derived, sql: " + DERIVE + "}]";
        String copy = "sources: {lineitem: " + TABLE + "}, targets: [{connection: pg, table: copied}]";

        time("csv: psql \\copy (no derived column)", emptied, () -> psqlCopy("copied"), copied);
        session("csv: pawl", csv, emptied, derived);
        time("csv: pawl run", emptied, () -> bench.pawlRun(csv), derived);
        time("copy: a binary pipe between two psql", emptied, this::pipe, copied);
        session("copy: pawl", copy, emptied, copied);
        time("copy: pawl run", emptied, () -> bench.pawlRun(copy), copied);
        if (wants("csv: Spring Batch, copy", "copy: Spring Batch, copy")) {
            Command.of("mvn", "-B", "-q", "-f", SPRING, "compile").run().succeeded();
        }
        for (String writer : List.of("copy", "insert")) {
            time("csv: Spring Batch, " + writer, emptied, () -> spring("lineitem.csv", "derived", writer), derived);
            time("copy: Spring Batch, " + writer, emptied, () -> spring("", "copied", writer), copied);
        }
        session("mapped: pawl, PostgreSQL source with a mapping", csv.replace(FILE, TABLE), emptied, derived);
        for (int changed : List.of(100, 1)) {
            session(
                    "upsert: pawl, half of the keys there, " + changed + "% of those changed",
                    copy.replace("copied", "copied, mode: upsert").replace(TABLE, FILE),
                    () -> postgres.execute(
                            "DROP TABLE copied",
                            "CREATE TABLE copied AS SELECT * FROM lineitem WHERE linenumber <= 2",
                            "UPDATE copied SET tax = 9 WHERE partkey % 100 < " + changed,
                            "ALTER TABLE copied ADD PRIMARY KEY (orderkey, linenumber)",
                            "VACUUM ANALYZE copied",
                            "CHECKPOINT"),
                    copied);
        }
    }

    private void otherDatabases() throws Exception {
        String load = "sources: {lineitem: {file: lineitem.csv}}, targets: [{connection: other, table: lineitem}]";
        if (wants("sqlite")) {
            TestDatabase sqlite = bench.connectSqlite("lite");
            String sums = SUMS.replace("sum(price)", "sum(CAST(round(price * 100) AS bigint))") + "lineitem";
            session(
                    "sqlite: pawl, CSV to SQLite",
                    load.replace("other", "lite"),
                    () -> recreate(sqlite),
                    () -> assertThat(sqlite.value(sums)).isEqualTo(postgres.value(sums)));
        }
        if (!wants("mariadb", "jdbc")) {
            return;
        }
        try (MariaDb server = MariaDb.start("--skip-log-bin", "--innodb-buffer-pool-size=1G")) {
            TestDatabase maria = bench.connect("other", server);
            session(
                    "mariadb: pawl, CSV to MariaDB",
                    load,
                    () -> recreate(maria),
                    () -> assertThat(maria.value(SUMS + "lineitem")).isEqualTo(postgres.value(SUMS + "lineitem")));
            session(
                    "jdbc, after mariadb: pawl, MariaDB by plain JDBC to PostgreSQL",
                    "sources: {lineitem: {connection: other, table: lineitem}},"
                            + " targets: [{connection: pg, table: copied}]",
                    () -> postgres.execute("DROP TABLE copied", "CREATE TABLE copied (LIKE lineitem)"),
                    () -> assertThat(bench.hash("copied")).isEqualTo(bench.hash("lineitem")));
        }
    }

    private void report() throws Exception {
        if (!wants("report")) {
            return;
        }
        LineItems.report(directory);
        time(REPORT_ALONE, () -> {}, () -> LineItems.report(directory), () -> {});
        session(
                REPORT,
                "sources: {lineitem: " + FILE
                        + ", orders: {file: orders.csv, columns: {orderkey: bigint, orderdate: date}}},"
                        + " targets: [{file: report.csv, sql: '" + LineItems.REPORT + "'}]",
                () -> {},
                () -> assertThat(directory.resolve("report.csv"))
                        .hasSameTextualContentAs(directory.resolve("expected.csv")));
    }

    private void small() throws Exception {
        if (!wants("small")) {
            return;
        }
        try (var lines = Files.lines(directory.resolve("lineitem.csv"))) {
            Files.write(directory.resolve("small.csv"), lines.limit(101).toList());
        }
        postgres.execute("CREATE TABLE small (" + LineItems.COLUMNS + ", net decimal(18,4))");
        bench.deploySession("sources: {lineitem: " + FILE.replace("lineitem", "small")
                + "}, targets: [{connection: pg, table: small, sql: " + DERIVE + "}]");
        int warming = 20;
        for (int run = 0; run < warming; run++) {
            bench.run();
        }
        time("small: pawl, 100 rows with a mapping", () -> {}, bench::run, () -> {});
        assertThat(postgres.count("small")).isEqualTo(100L * (warming + runs));
    }

    private void session(String name, String session, Step before, Step check) throws Exception {
        if (chosen.matcher(name).find()) {
            bench.deploySession(session);
            time(name, before, bench::run, check);
        }
    }

    private void time(String name, Step before, Step timed, Step check) throws Exception {
        if (chosen.matcher(name).find()) {
            seconds.put(name, bench.time(name, runs, before, timed, check));
        }
    }

    private void goals() {
        ahead("CSV to PostgreSQL: pawl run", "csv: pawl run", 2, "csv: Spring Batch, copy");
        ahead("CSV to PostgreSQL: warm", "csv: pawl", 2, "csv: Spring Batch, copy");
        ahead("PostgreSQL to PostgreSQL: warm", "copy: pawl", 2.2, "copy: Spring Batch, copy");
        ahead("PostgreSQL to PostgreSQL: pawl run", "copy: pawl run", 1.5, "copy: Spring Batch, copy");
        if (seconds.containsKey(REPORT) && seconds.containsKey(REPORT_ALONE)) {
            Goal.within(
                    "join, group and sort of a CSV file",
                    seconds.get(REPORT),
                    1.3,
                    "DuckDB",
                    seconds.get(REPORT_ALONE));
        }
    }

    private void ahead(String work, String own, double times, String peer) {
        if (seconds.containsKey(own) && seconds.containsKey(peer)) {
            Goal.ahead(
                    work,
                    seconds.get(peer) / seconds.get(own),
                    times,
                    "Spring Batch (%.2f s, %.2f s)".formatted(seconds.get(own), seconds.get(peer)));
        }
    }

    /** Whether the expression may choose a case of one of these groups. */
    private boolean wants(String... groups) {
        return List.of(groups).stream()
                .anyMatch(group ->
                        chosen.matcher(group).find() || chosen.pattern().contains(group));
    }

    private void psqlCopy(String table) {
        bench.psql("-c", "\\copy " + table + " FROM lineitem.csv CSV HEADER")
                .run()
                .succeeded();
    }

    private void pipe() {
        String copy = Postgres.program("psql") + " -Xq -c 'COPY %s (FORMAT binary)' "
                + bench.postgresUrl().replace("jdbc:", "");
        Command.of("sh", "-c", copy.formatted("lineitem TO STDOUT") + " | " + copy.formatted("copied FROM STDIN"))
                .env("PGUSER", DatabaseServer.USER)
                .env("PGPASSWORD", DatabaseServer.PASSWORD)
                .run()
                .succeeded();
    }

    private void spring(String file, String table, String writer) {
        String classes = SPRING.resolve("target/classes") + ":" + SPRING.resolve("target/dependency") + "/*";
        Command.of(
                        JAVA,
                        "-XX:+UseParallelGC",
                        "-cp",
                        classes,
                        "dev.pawl.peers.SpringBatchLoad",
                        bench.postgresUrl(),
                        file,
                        table,
                        rows,
                        writer)
                .env("PGUSER", DatabaseServer.USER)
                .env("PGPASSWORD", DatabaseServer.PASSWORD)
                .in(directory)
                .run()
                .succeeded();
    }

    private static void recreate(TestDatabase database) {
        database.execute("DROP TABLE IF EXISTS lineitem", "CREATE TABLE lineitem (" + LineItems.COLUMNS + ")");
    }
}
