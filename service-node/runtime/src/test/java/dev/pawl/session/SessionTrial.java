package dev.pawl.session;

import static dev.pawl.session.SessionCase.Difference.CHECK;
import static dev.pawl.session.SessionCase.Difference.LARGE_LOOKUP;
import static dev.pawl.session.SessionCase.Difference.MOVING_KEYS;
import static dev.pawl.session.SessionCase.Difference.NEIGHBOUR;
import static dev.pawl.session.SessionCase.Difference.PARTITIONS;
import static dev.pawl.session.SessionCase.Difference.PARTITIONS_BY_KEY;
import static dev.pawl.session.SessionCase.Difference.SECOND_TARGET;
import static dev.pawl.session.SessionCase.Difference.SEVERAL_FILES;
import static dev.pawl.session.SessionCase.Difference.SMALL_COMMITS;
import static dev.pawl.session.SessionCase.Difference.STOPPED;
import static dev.pawl.session.SessionCase.Difference.UNUSED_SOURCE;
import static java.util.Comparator.comparing;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import dev.pawl.harness.TestDatabase;
import dev.pawl.session.SessionCase.Mode;
import dev.pawl.session.SessionCase.Sink;
import dev.pawl.v1.Status;
import dev.pawl.wire.Binding;
import dev.pawl.wire.Result;
import java.io.IOException;
import java.nio.file.Files;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Runs one {@link SessionCase}, and holds its target to the rows that its mapping gives in Java. */
final class SessionTrial {
    private static final long NEIGHBOURS_IDS = 5_000_000;

    private final Workshop shop;
    private final SessionCase tried;
    private final Map<String, TestDatabase> databases;
    private final Random random;
    private final List<Sale> sales;
    private final List<Sale> neighbours;
    private final List<Sale> old;

    /** @param servers by the name of their source and sink */
    SessionTrial(Workshop shop, Map<String, TestDatabase> servers, SessionCase tried) throws IOException {
        this.shop = shop;
        this.tried = tried;
        this.random = new Random(tried.seed());
        this.sales = Sale.random(tried.seed(), 1, tried.rows());
        this.neighbours = Sale.random(tried.seed() + 1, NEIGHBOURS_IDS, tried.rows());
        this.old = tried.sink().isFile() ? List.of() : Sale.random(tried.seed() + 2, 2, 3);
        shop.newDirectory();
        databases = new TreeMap<>(servers);
        databases.put("SQLITE", TestDatabase.sqlite(shop.directory.resolve("test.db")));
        databases.forEach(shop::connect);
    }

    /**
     * @return false if it was rightly refused, because a neighbour emptied its target
     * @throws AssertionError for a wrong result, or another refusal
     */
    boolean run() throws Exception {
        if (!tried.sink().isFile()) {
            String more = tried.mode() == Mode.NUMBER
                    ? ", sk integer"
                    : tried.mode() == Mode.UPSERT ? ", PRIMARY KEY (id)" : "";
            SaleSource.fill(target(), "t", more, old);
        }
        Workshop.Load load = load("own", tried.source(), sales);
        Workshop.Load neighbour = tried.has(NEIGHBOUR) ? load("neighbour", SaleSource.CSV, neighbours) : null;
        AtomicBoolean ended = new AtomicBoolean();
        CompletableFuture<Void> moving = CompletableFuture.runAsync(() -> moveKeys(ended));
        Result result;
        Result beside;
        try {
            load.stopsAfterACommit = tried.has(STOPPED);
            Future<Result> started = neighbour != null && !tried.has(STOPPED) ? neighbour.start() : null;
            result = load.run();
            beside = started != null ? started.get() : neighbour != null ? neighbour.run() : null;
            load.stopsAfterACommit = false;
            result = result.getStatus() == Status.STOPPED ? load.run() : result;
        } finally {
            ended.set(true);
            moving.join();
        }
        judge(load, result, beside);
        return result.getStatus() == Status.SUCCEEDED;
    }

    private void judge(Workshop.Load load, Result result, Result beside) throws IOException {
        List<Sale> own = tried.mapping().inJava.apply(sales);
        List<Sale> others = tried.mapping().inJava.apply(neighbours);
        List<List<Sale>> right = new ArrayList<>();
        if (beside != null && tried.mode() == Mode.REPLACE) {
            for (Result each : List.of(result, beside)) {
                assertThat(each.getStatus() == Status.SUCCEEDED
                                || each.getError().contains("was emptied"))
                        .as(each.getError())
                        .isTrue();
                if (each.getStatus() == Status.SUCCEEDED) {
                    right.add(each == result ? own : others);
                }
            }
        } else {
            assertThat(result.getError() + (beside == null ? "" : beside.getError()))
                    .isEmpty();
            right.add(beside == null ? over(old, own) : over(over(old, own), others));
        }
        boolean ordered = tried.sink().isFile()
                && tried.source().isFile()
                && tried.mapping().keepsOrder()
                && beside == null;
        List<Sale> found = ordered ? found() : sorted(found());
        if (right.stream().noneMatch(rows -> found.equals(ordered ? rows : sorted(rows)))) {
            throw new AssertionError(right.isEmpty() ? "neither load succeeded" : difference(found, right.get(0)));
        }
        if (result.getStatus() == Status.SUCCEEDED) {
            judgeFigures(load, own);
        }
    }

    private void judgeFigures(Workshop.Load load, List<Sale> own) throws IOException {
        boolean rejects = tried.mapping() == SaleMapping.WITHOUT_REJECTS;
        assertThat(load.rejects()).as("rejects").hasSize(rejects ? sales.size() - own.size() : 0);
        assertThat(load.rowsRead("a")).as("rows read").isEqualTo(sales.size());
        assertThat(load.counts().get(1)).as("rows written").isEqualTo(own.size() * (tried.has(SECOND_TARGET) ? 2L : 1));
        if (marks()) {
            assertThat(load.assignments.stream().map(Binding::getText))
                    .as("the mark")
                    .containsExactlyElementsOf(sales.isEmpty() ? List.of() : List.of("" + sales.size()));
        }
        if (tried.mode() == Mode.NUMBER && !tried.sink().isFile()) {
            long added = target().count("t") - old.size();
            assertThat(target().value("SELECT count(DISTINCT sk), coalesce(max(sk), 0) FROM t"))
                    .as("distinct keys, and the highest")
                    .isEqualTo(added + "|" + added);
        }
    }

    private Workshop.Load load(String name, SaleSource source, List<Sale> rows) throws IOException, SQLException {
        SaleMapping mapping = tried.mapping();
        List<String> lines = new ArrayList<>(List.of("sources:"));
        if (tried.has(UNUSED_SOURCE) && mapping.sql != null) {
            SaleSource other = source == SaleSource.GERMAN ? SaleSource.AMERICAN : SaleSource.GERMAN;
            lines.add("  unused: " + other.write(shop.directory, name + "_unused", Sale.random(0, 1, 3), 1, false));
        }
        if (source.isFile()) {
            int files = tried.has(SEVERAL_FILES) ? random.nextInt(2, 6) : 1;
            lines.add("  a: " + source.write(shop.directory, name, rows, files, mapping.needsTypes()));
        } else {
            SaleSource.fill(databases.get(source.name()), "a", "", rows);
            lines.add("  a: {connection: %s, %s}"
                    .formatted(source, random.nextBoolean() ? "table: a" : "query: SELECT * FROM a"));
        }
        if (mapping == SaleMapping.LOOKED_UP && tried.has(LARGE_LOOKUP)) {
            databases.get("POSTGRESQL").execute("""
        CREATE TABLE IF NOT EXISTS r AS SELECT region, 'in ' || region AS name, md5(region) AS unread
        FROM (SELECT unnest(ARRAY['%s']) UNION SELECT 'R' || generate_series(1, 12000)) regions (region)
        """.formatted(String.join("', '", Sale.REGIONS)));
            lines.add("  r: {connection: POSTGRESQL, table: r}");
        } else if (mapping.readsRegions()) {
            shop.write(
                    "r.csv",
                    "code,region,name",
                    Sale.REGIONS.size(),
                    code -> "%d,%s,in %2$s".formatted(code, Sale.REGIONS.get(code - 1)));
            lines.add("  r: {file: r.csv, columns: {code: integer}}");
        }
        lines.addAll(settings(source));
        String sql = mapping.sql == null ? "" : ", sql: \"" + mapping.sql + "\"";
        lines.add("targets: [{%s%s}%s]"
                .formatted(
                        targetKeys(), sql, tried.has(SECOND_TARGET) ? ", {file: " + name + ".json" + sql + "}" : ""));
        String workflow = "workflow: %s\nvariables: {N: {type: integer, default: 0}}\ntasks:\n  s:\n    session:\n%s";
        return shop.loadOf(workflow.formatted(name, String.join("\n", lines).indent(6)), "s", List.of());
    }

    private List<String> settings(SaleSource source) {
        List<String> lines = new ArrayList<>();
        if (tried.has(PARTITIONS_BY_KEY) || (tried.has(PARTITIONS) && !source.isFile())) {
            lines.add("partitions: {source: a, key: slot, count: %d}".formatted(random.nextInt(1, 6)));
        } else if (tried.has(PARTITIONS)) {
            lines.add("partitions: {source: a%s}".formatted(random.nextBoolean() ? ", count: 2" : ""));
        }
        if (tried.has(SMALL_COMMITS) || tried.has(STOPPED)) {
            lines.add("commit-interval: " + (1 + tried.rows() / random.nextInt(2, 9)));
        }
        if (tried.has(CHECK) && tried.mapping() != SaleMapping.WITHOUT_REJECTS) {
            lines.add("checks: {whole: SELECT count(*) = %d FROM a}".formatted(tried.rows()));
        }
        if (tried.mapping() == SaleMapping.WITHOUT_REJECTS) {
            lines.add("rejects: {negative: \"SELECT %s, 'negative' AS reason FROM a WHERE amount < 0\"}"
                    .formatted(random.nextBoolean() ? "*" : "region"));
            lines.add("reject-limit: unlimited");
        }
        if (marks()) {
            lines.add("set: {N: SELECT max(id) FROM a}");
        }
        return lines;
    }

    private boolean marks() {
        return tried.mapping().needsTypes() && tried.mapping() != SaleMapping.WITHOUT_REJECTS;
    }

    private String targetKeys() {
        if (tried.sink().isFile()) {
            String types = tried.mapping().needsTypes() ? "" : ", columns: {amount: 'decimal(14,2)', day: date}";
            return "file: %s, append: %s%s".formatted(file(), tried.mode() != Mode.REPLACE, types);
        }
        return "connection: %s, table: t".formatted(tried.sink())
                + switch (tried.mode()) {
                    case REPLACE -> ", truncate: true";
                    case ADD -> "";
                    case NUMBER -> ", sequence: sk";
                    case UPSERT -> ", mode: upsert";
                    case UPSERT_WITHOUT_INDEX -> ", mode: upsert, key: id";
                };
    }

    private void moveKeys(AtomicBoolean ended) {
        boolean moves = tried.has(MOVING_KEYS) && !tried.source().isFile() && tried.source() != SaleSource.SQLITE;
        while (moves && !ended.get()) {
            databases.get(tried.source().name()).execute("UPDATE a SET slot = (slot + 377) % 1000 WHERE id < 300");
        }
    }

    /** The target's rows after a load into one that held some. */
    private List<Sale> over(List<Sale> held, List<Sale> loaded) {
        boolean keyed = tried.mode() == Mode.UPSERT || tried.mode() == Mode.UPSERT_WITHOUT_INDEX;
        var replaced = loaded.stream().map(Sale::id).filter(id -> keyed).collect(Collectors.toSet());
        Stream<Sale> kept = held.stream().filter(sale -> tried.mode() != Mode.REPLACE && !replaced.contains(sale.id()));
        return Stream.concat(kept, loaded.stream()).toList();
    }

    private List<Sale> found() throws IOException {
        if (!tried.sink().isFile()) {
            return target().rows("SELECT id, region, amount, day, note FROM t").stream()
                    .map(row -> Sale.parse(row.split("\\|")))
                    .toList();
        }
        boolean csv = tried.sink() == Sink.CSV;
        List<String> lines = Files.exists(shop.directory.resolve(file()))
                ? shop.read(file()).lines().toList()
                : List.of();
        return lines.stream()
                .skip(csv ? 1 : 0)
                .map(line -> Sale.parse(csv ? line.split(",", -1) : values(line)))
                .toList();
    }

    private static String[] values(String json) {
        JsonObject row = JsonParser.parseString(json).getAsJsonObject();
        return Stream.of("id", "region", "amount", "day", "note")
                .map(key -> row.get(key).isJsonNull() ? "" : row.get(key).getAsString())
                .toArray(String[]::new);
    }

    private static List<Sale> sorted(List<Sale> rows) {
        return rows.stream()
                .sorted(comparing(Sale::id).thenComparing(Sale::amount))
                .toList();
    }

    private static String difference(List<Sale> found, List<Sale> right) {
        var wanted = new HashSet<>(right);
        return "the target has %d rows, and should have %d; a wrong one: %s"
                .formatted(
                        found.size(),
                        right.size(),
                        found.stream().filter(sale -> !wanted.contains(sale)).findFirst());
    }

    private TestDatabase target() {
        return databases.get(tried.sink().name());
    }

    private String file() {
        return tried.sink() == Sink.CSV ? "out.csv" : "out.jsonl";
    }
}
