package dev.pawl.session;

import dev.pawl.harness.MariaDb;
import dev.pawl.harness.Postgres;
import dev.pawl.harness.TestDatabase;
import dev.pawl.storage.DurableFiles;
import dev.pawl.v1.Status;
import java.io.IOException;
import java.math.BigDecimal;
import java.time.LocalDate;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Random SQL over a small file and a large table. It runs as it is, and with the table behind an ORDER BY, which makes
 * Pawl read all of it. Both must give the same rows.
 */
public final class LookupsGenerator implements Generator<LookupsGenerator.Case> {
    private static final int ROWS = 12_000;
    private static final List<String> LOOKUPS = List.of(
            "d",
            "d",
            "d",
            "(FROM d WHERE grade IN (1, 2))",
            "(FROM d WHERE day BETWEEN '2027-01-10' AND DATE '2027-02-01')",
            "(FROM d WHERE price > 99.5 AND code <> 'x')",
            "(SELECT CAST(id AS double) AS id, left(code, 3) AS code, grade, day, price FROM d)",
            "(SELECT try_cast(id AS smallint) AS id, lower(code) AS code, grade, day, CAST(price AS integer) AS price"
                    + " FROM d)",
            "(SELECT id + 1 AS id, code COLLATE NOCASE AS code, grade, day, price FROM d)",
            "(SELECT grade AS id, * EXCLUDE (price), id AS price FROM d)",
            "(SELECT * REPLACE (grade AS id) FROM d)",
            "(FROM d QUALIFY row_number() OVER (PARTITION BY code ORDER BY line) = 1)",
            "(FROM d QUALIFY row_number() OVER (PARTITION BY grade ORDER BY line DESC) < 900)",
            "(SELECT id, code, day, price, row_number() OVER (ORDER BY line) AS grade FROM d)",
            "(SELECT id, code, day, price, grade FROM (SELECT *, row_number() OVER (ORDER BY line) AS n FROM d)"
                    + " QUALIFY row_number() OVER (PARTITION BY id ORDER BY n) = 1)",
            "(SELECT id, min(code) AS code, count(*) AS grade, max(day) AS day, sum(price) AS price FROM d GROUP BY"
                    + " id)",
            "(SELECT id, code, count(*) AS grade, max(day) AS day, sum(price) AS price FROM d GROUP BY ROLLUP (id,"
                    + " code))",
            "(FROM d ORDER BY line DESC LIMIT 9000)",
            "(SELECT DISTINCT ON (grade, day) * FROM d ORDER BY line)",
            "(SELECT d.* FROM f RIGHT JOIN d ON f.n = d.grade AND f.line < 3)",
            "(SELECT d.* FROM f LEFT JOIN d ON f.n = d.id)",
            "(WITH w AS (FROM d) FROM w WHERE price >= (SELECT max(price) - 150 FROM w))",
            "(FROM d UNION ALL FROM d WHERE grade = 1)");
    private static final List<String> FACTS = List.of(
            "f",
            "f",
            "(FROM f WHERE line % 2 = 0)",
            "(SELECT line, n * 2 AS n, id, upper(trim(code)) AS code, day, price FROM f)",
            "(SELECT f.line, g.n, g.id, g.code, g.day, g.price FROM f LEFT JOIN f g ON g.line = f.line + 9)",
            "(SELECT f.line, coalesce(g.n, 77) AS n, f.id, coalesce(g.code, 'C5') AS code, f.day, f.price FROM f LEFT"
                    + " JOIN f g ON g.line = f.line + 9)",
            "(SELECT line, sum(n) OVER (ORDER BY line) AS n, id, lag(code) OVER (ORDER BY line) || '1' AS code, day,"
                    + " price FROM f)");
    private static final List<String> JOINS = List.of("JOIN", "LEFT JOIN", "LEFT JOIN", "RIGHT JOIN", "FULL JOIN");
    private static final List<String> CONDITIONS = List.of(
            "USING (id)",
            "USING (code)",
            "ON l.id = o.n",
            "ON o.id = l.id",
            "ON l.id IS NOT DISTINCT FROM o.n",
            "ON l.code = o.code",
            "ON l.code IS NOT DISTINCT FROM o.code AND l.day <= o.day",
            "ON l.id = CAST(o.price AS double)",
            "ON l.price = o.price",
            "ON l.id = o.n + o.line",
            "ON l.day = o.day AND l.grade = 3",
            "ON l.id = o.n OR l.id = 5",
            "ON l.id BETWEEN o.price AND o.price + 1.5",
            "ON l.code = coalesce(o.code, 'C7')");
    private static final List<String> FILTERS = List.of(
            "true",
            "true",
            "true",
            "l.grade = 2",
            "l.id > 30.5",
            "l.code IN ('C1', 'c2', 'C3 ')",
            "l.grade IS NOT DISTINCT FROM NULL",
            "o.n = l.id",
            "l.day < '2027-01-20'");

    /** @param stepped the two sides are steps, and not subqueries */
    record Case(
            long seed,
            String server,
            String facts,
            String join,
            String lookup,
            String condition,
            String filter,
            boolean stepped) {
        Case with(String otherFacts, String otherLookup) {
            return new Case(seed, server, otherFacts, join, otherLookup, condition, filter, stepped);
        }

        Case unfiltered() {
            return new Case(seed, server, facts, join, lookup, condition, "true", false);
        }
    }

    private final Workshop shop = Workshop.inThisJvm().begin();
    private final Map<String, TestDatabase> servers = Map.of(
            "postgres",
            Postgres.shared().newDatabase(),
            "mariadb",
            MariaDb.shared().newDatabase());
    int narrowed;
    private int whole;

    LookupsGenerator() throws IOException {
        Random random = new Random(1);
        String rows = IntStream.range(0, ROWS)
                .mapToObj(line -> Stream.of(
                                "" + line,
                                "" + number(random),
                                code(random),
                                "" + random.nextInt(5),
                                day(random),
                                price(random))
                        .map(value -> random.nextInt(500) == 0 && !value.equals("" + line)
                                ? "NULL"
                                : "'" + value.replace("'", "''") + "'")
                        .collect(Collectors.joining(", ", "(", ", 'unread')")))
                .collect(Collectors.joining(", "));
        servers.values()
                .forEach(server -> server.execute(
                        "CREATE TABLE d (line integer, id integer, code varchar(9), grade smallint, day date, price"
                                + " decimal(9,2), note text)",
                        "INSERT INTO d VALUES "
                                + (server.url().contains("postgres") ? rows : rows.replace("\\", "\\\\"))));
    }

    public static void main(String[] arguments) throws Exception {
        new LookupsGenerator().campaign(arguments);
    }

    @Override
    public Case make(Random random) {
        return new Case(
                random.nextLong(),
                pick(random, List.of("postgres", "mariadb")),
                pick(random, FACTS),
                pick(random, JOINS),
                pick(random, LOOKUPS),
                pick(random, CONDITIONS),
                pick(random, FILTERS),
                random.nextBoolean());
    }

    @Override
    public Optional<String> fault(Case tried) throws Exception {
        Workshop.Load all = load(tried, "query: SELECT * FROM d ORDER BY line");
        boolean fails = all.run().getStatus() != Status.SUCCEEDED;
        String expected = fails ? "" : shop.read("out.csv");
        DurableFiles.deleteTree(shop.directory);
        Workshop.Load part = load(tried, tried.seed() % 2 == 0 ? "table: d" : "query: SELECT * FROM d WHERE line >= 0");
        String error = part.run().getError();
        String found = error.isEmpty() ? shop.read("out.csv") : error;
        narrowed += !fails && part.rowsRead("d") < ROWS ? 1 : 0;
        whole += !fails && part.rowsRead("d") == ROWS ? 1 : 0;
        DurableFiles.deleteTree(shop.directory);
        return fails || found.equals(expected)
                ? Optional.empty()
                : Optional.of("it gave " + found + "and not " + expected);
    }

    @Override
    public List<Case> simpler(Case tried) {
        return Stream.of(tried.with("f", tried.lookup), tried.with(tried.facts, "d"), tried.unfiltered())
                .filter(other -> !other.equals(tried))
                .toList();
    }

    @Override
    public String summary() {
        return "%d sessions read a part of the table, and %d all of it.".formatted(narrowed, whole);
    }

    @Override
    public void close() throws IOException {
        shop.close();
    }

    private Workshop.Load load(Case tried, String source) throws IOException {
        Random random = new Random(tried.seed());
        shop.newDirectory();
        shop.use(servers.get(tried.server()));
        shop.write(
                "f.csv",
                "line,n,id,code,day,price",
                random.nextInt(40),
                line -> line
                        + Stream.of(
                                        "" + number(random),
                                        "0" + Math.abs(number(random)),
                                        code(random),
                                        day(random),
                                        price(random))
                                .map(value -> "," + (random.nextInt(8) == 0 ? "" : value))
                                .collect(Collectors.joining()));
        String steps = tried.stepped()
                ? "steps: {facts: \"FROM %s\", found: \"FROM %s\"}".formatted(tried.facts(), tried.lookup())
                : "";
        return shop.load(
                """
                sources:
                  d: {connection: db, %s}
                  f: {file: f.csv, columns: {line: integer, n: integer, day: date, price: 'decimal(9,2)'}}
                %s
                targets:
                  - file: out.csv
                    sql: SELECT count(*), sum(hash(o.line, l.id, l.code, l.grade, l.day, l.price))
                      FROM %s o %s %s l %s WHERE %s
                """,
                source,
                steps,
                tried.stepped() ? "facts" : tried.facts(),
                tried.join(),
                tried.stepped() ? "found" : tried.lookup(),
                tried.condition(),
                tried.filter());
    }

    private static int number(Random random) {
        return random.nextInt(random.nextBoolean() ? 100 : 40_000) - 5;
    }

    private static String code(Random random) {
        return pick(random, List.of("C", "C", "c", "É", "E", "O'?", "{fn \\"))
                + random.nextInt(random.nextBoolean() ? 10 : 400)
                + (random.nextInt(9) == 0 ? " " : "");
    }

    private static String day(Random random) {
        return LocalDate.of(2027, 1, 1).plusDays(random.nextInt(90)).toString();
    }

    private static String price(Random random) {
        return BigDecimal.valueOf(50L * random.nextInt(400), 2).toString();
    }

    private static String pick(Random random, List<String> choices) {
        return choices.get(random.nextInt(choices.size()));
    }
}
