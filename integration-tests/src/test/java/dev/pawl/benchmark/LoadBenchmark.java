package dev.pawl.benchmark;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pawl.harness.Command;
import dev.pawl.harness.DatabaseServer;
import dev.pawl.harness.MariaDb;
import dev.pawl.harness.Postgres;
import dev.pawl.harness.TestCluster;
import dev.pawl.harness.TestDatabase;
import dev.pawl.v1.Run;
import dev.pawl.v1.Status;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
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

    private final int rows;
    private final int runs;
    private final Pattern chosen;
    private final TestCluster cluster;
    private final Postgres server;
    private final TestDatabase postgres;
    private final Path directory;
    private String connections;

    private interface Step {
        void run() throws Exception;
    }

    private LoadBenchmark(String[] arguments, TestCluster cluster, Postgres server) {
        this.rows = arguments.length > 0 ? Integer.parseInt(arguments[0]) : 2_000_000;
        this.runs = arguments.length > 1 ? Integer.parseInt(arguments[1]) : 3;
        this.chosen = Pattern.compile(arguments.length > 2 ? arguments[2] : "");
        this.cluster = cluster;
        this.server = server;
        this.postgres = server.newDatabase();
        this.directory = cluster.workDirectory("load");
        this.connections = "connections:\n  pg: " + postgres.yaml() + "\n";
    }

    public static void main(String[] arguments) throws Exception {
        try (Postgres server = Postgres.start("wal_level=replica", "autovacuum=off", "max_wal_size=4GB");
                TestCluster cluster = new TestCluster().start(1)) {
            LoadBenchmark benchmark = new LoadBenchmark(arguments, cluster, server);
            LineItems.write(benchmark.directory, benchmark.rows);
            System.out.printf(
                    "%,d rows, %d MB; seconds, median of %d%n",
                    benchmark.rows,
                    Files.size(benchmark.directory.resolve("lineitem.csv")) / 1_000_000,
                    benchmark.runs);
            benchmark.small();
            benchmark.report();
            benchmark.intoPostgres();
            benchmark.otherDatabases();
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
        String plain = hash("lineitem");
        String withNet = hash("(SELECT *, " + LineItems.NET + " FROM lineitem)");
        Step emptied = () -> postgres.execute("TRUNCATE copied, derived", "CHECKPOINT");
        Step copied = () -> assertThat(hash("copied")).isEqualTo(plain);
        Step derived = () -> assertThat(hash("derived")).isEqualTo(withNet);
        String csv =
                "sources: {lineitem: " + FILE + "}, targets: [{connection: pg, table: derived, sql: " + DERIVE + "}]";
        String copy = "sources: {lineitem: " + TABLE + "}, targets: [{connection: pg, table: copied}]";

        time("csv: psql \\copy (no derived column)", emptied, () -> psqlCopy("copied"), copied);
        session("csv: pawl", csv, emptied, derived);
        time("csv: pawl run", emptied, () -> pawlRun(csv), derived);
        session("copy: pawl", copy, emptied, copied);
        time("copy: pawl run", emptied, () -> pawlRun(copy), copied);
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
            TestDatabase sqlite = TestDatabase.sqlite(directory.resolve("load.db"));
            connections += "  lite: " + sqlite.yaml() + "\n";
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
            TestDatabase maria = server.newDatabase();
            connections += "  other: " + maria.yaml() + "\n";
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
                    () -> assertThat(hash("copied")).isEqualTo(hash("lineitem")));
        }
    }

    private void report() throws Exception {
        if (!wants("report")) {
            return;
        }
        LineItems.report(directory);
        time("report: DuckDB alone, warm", () -> {}, () -> LineItems.report(directory), () -> {});
        session(
                "report: pawl, join, group and sort into a file",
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
        deploy("sources: {lineitem: " + FILE.replace("lineitem", "small")
                + "}, targets: [{connection: pg, table: small, sql: " + DERIVE + "}]");
        int warming = 20;
        for (int run = 0; run < warming; run++) {
            start();
        }
        time("small: pawl, 100 rows with a mapping", () -> {}, this::start, () -> {});
        assertThat(postgres.count("small")).isEqualTo(100L * (warming + runs));
    }

    private void session(String name, String session, Step before, Step check) throws Exception {
        if (chosen.matcher(name).find()) {
            deploy(session);
            time(name, before, this::start, check);
        }
    }

    private void time(String name, Step before, Step timed, Step check) throws Exception {
        if (!chosen.matcher(name).find()) {
            return;
        }
        List<Double> seconds = new ArrayList<>();
        String busy = "";
        for (int run = 0; run < runs; run++) {
            before.run();
            ProcessorTime spent = ProcessorTime.of(node());
            long start = System.nanoTime();
            timed.run();
            seconds.add(Math.round((System.nanoTime() - start) / 1e6) / 1e3);
            busy = ProcessorTime.of(node()).since(spent);
        }
        check.run();
        String each = seconds.toString();
        Collections.sort(seconds);
        System.out.printf(
                "%-64s %7.3f  %s%n    last run: %s%s%n",
                name, seconds.get(runs / 2), each, busy, name.matches("[^:]*: pawl(,.*)?") ? peakMemory() : "");
    }

    private ProcessHandle node() {
        return ProcessHandle.of(cluster.pid(cluster.nodes().get(0))).orElseThrow();
    }

    private String peakMemory() throws Exception {
        long most = 0;
        for (ProcessHandle child : node().descendants().toList()) {
            Path status = Path.of("/proc/" + child.pid() + "/status");
            for (String line : Files.exists(status) ? Files.readAllLines(status) : List.<String>of()) {
                most = Math.max(most, line.startsWith("VmHWM") ? Long.parseLong(line.replaceAll("\\D", "")) : 0);
            }
        }
        return "; runner's peak so far: " + most / 1024 + " MiB";
    }

    /** Whether the expression may choose a case of one of these groups. */
    private boolean wants(String... groups) {
        return List.of(groups).stream()
                .anyMatch(group ->
                        chosen.matcher(group).find() || chosen.pattern().contains(group));
    }

    private void deploy(String session) {
        cluster.deploy("load", Map.of("connections.yaml", connections, "w.yaml", workflow(session)));
    }

    private void start() {
        Run run = cluster.client().await(cluster.startRun("load/w"));
        assertThat(run.getStatus()).as(run.getError()).isEqualTo(Status.SUCCEEDED);
    }

    private void pawlRun(String session) throws Exception {
        Files.writeString(directory.resolve("connections.yaml"), connections);
        Command.pawl("run", Files.writeString(directory.resolve("w.yaml"), workflow(session)))
                .run()
                .succeeded();
    }

    private void psqlCopy(String table) {
        server.psql(postgres, "-c", "\\copy " + table + " FROM lineitem.csv CSV HEADER")
                .in(directory)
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
                        postgres.url(),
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

    private String hash(String table) {
        return postgres.value("SELECT count(*), sum(hash_record(t)) FROM " + table + " t");
    }

    private static void recreate(TestDatabase database) {
        database.execute("DROP TABLE IF EXISTS lineitem", "CREATE TABLE lineitem (" + LineItems.COLUMNS + ")");
    }

    private static String workflow(String session) {
        return "workflow: w\ntasks:\n  s: {session: {" + session + "}}\n";
    }
}
