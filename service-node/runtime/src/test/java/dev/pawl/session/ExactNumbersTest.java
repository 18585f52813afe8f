package dev.pawl.session;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pawl.harness.Postgres;
import dev.pawl.harness.TestDatabase;
import java.io.IOException;
import java.math.BigDecimal;
import java.util.List;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A mapping's division and averages of integers and decimals, which must be PostgreSQL's. */
class ExactNumbersTest {
    @RegisterExtension
    static final Workshop SHOP = Workshop.inThisJvm();

    private static final long SEED = Long.getLong("pawl.seed", 1);
    private static final String SESSION = """
            sources: {a: {file: a.csv, columns: {id: integer, p: "decimal(12,2)", w: "decimal(38,2)", f: double}}}
            macros: {"half(x)": x / 2}
            steps: {halves: "SELECT id, p / 2 AS h, w FROM a"}
            targets:
              - file: out.csv
                sql: |
                  %s
            """;

    @ParameterizedTest
    @CsvSource(delimiter = ';', quoteCharacter = '`', textBlock = """
            SELECT round(p / 2, 2) x, round(p / 12, 2) y FROM a                     ; 1.01,0.17 0.15,0.02 1.00,0.17
            SELECT 7 / 2 x, 4 / 2 y, 7 // 2 z, 7.5 // 2 u, 1 / 3 v ; 3.5,2,3,3.75,0.33333333333333333333
            SELECT round(half(p), 2) x, round(201 / 200, 2) y FROM a LIMIT 1        ; 1.01,1.01
            WITH c AS (FROM halves), unread AS (SELECT p / 3 FROM a) SELECT round(h * h * h, 6) x FROM c LIMIT 1 \
                ; 1.015075
            SELECT p / 2 AS h, round(h, 2) x, round(h, id + 1) y FROM a LIMIT 1     ; 1.005,1.01,1.01
            SELECT round(avg(p), 2) x, avg(DISTINCT id) y, median(p) z FROM a WHERE id <> 2 ; 2.01,2,2.005
            SELECT avg(p) FILTER (id > 5) x, mean(p) FILTER (id <> 2) y, median(id) z FROM a ; ,2.005,2
            SELECT round(avg(p) OVER (PARTITION BY id % 2), 2) x FROM a ORDER BY id ; 2.01 0.29 2.01
            SELECT round(percentile_cont(0.5) WITHIN GROUP (ORDER BY p), 3) x FROM a WHERE id <> 2 ; 2.005
            SELECT round(a.p / 2, 2) x, sum(w) / count(*) y FROM a GROUP BY p / 2 HAVING p / 2 > 1 ; 1.01,1
            SELECT (SELECT round(a.p / b.id, 2) FROM a b WHERE b.id = 2) x FROM a ORDER BY id ; 1.01 0.15 1.00
            SELECT list_transform([p], lambda v: round(v / 2, 2))[1] x, round(list_avg([p, 0]), 2) y FROM a LIMIT 1 \
                ; 1.01,1.01
            SELECT coalesce(h, w) x, CASE WHEN id = 1 THEN h ELSE w END y, greatest(h, w) z FROM halves LIMIT 1 \
                ; 1.005,1.005,1.005
            SELECT coalesce(sum(w), 0.005) x FROM a WHERE id > 5                    ; 0.005
            SELECT x FROM (SELECT min(h) x FROM halves UNION ALL SELECT sum(w) FROM a) ORDER BY 1 ; 0.145 6
            WITH c AS (FROM halves) SELECT min(h) x FROM c UNION ALL BY NAME SELECT sum(w) x FROM c ORDER BY 1 ; 0.145 6
            WITH RECURSIVE c(n) AS (SELECT 2.01 UNION ALL SELECT round(n / 2, 2) FROM c WHERE n > 1) \
                FROM c ; 2.01 1.01 0.51
            SELECT w % 0.3 x, h % 1 y, w % 0.0003 z FROM halves LIMIT 1             ; 0.10,0.005,0.0001
            SELECT 'is ' || p / 2 x, CAST(h AS text) y, concat(10 / 1, '!') z FROM halves JOIN a USING (id) WHERE \
                id = 1 ; is_1.005,1.005,10!
            SELECT string_agg(h, '+' ORDER BY id) x FROM halves                     ; 1.005+0.145+1
            SELECT f / 4 x, round(p / 2, 2) * f y, INTERVAL 1 HOUR / 2 z FROM a LIMIT 1 ; 0.25,1.01,00:30:00
            SELECT try(p / (id - 1)) x, try(f / 0) y FROM a                         ; , 0.29, 1,
            SELECT p / nullif(id - 1, 0) x, if(id > 1, p / (id - 1), 0) y FROM a    ; ,0 0.29,0.29 1,1
            SELECT CASE WHEN id > 1 THEN p / (id - 1) END x, CASE WHEN id > 2 THEN p / (id - 1) END y FROM a \
                ; , 0.29, 1,1
            SELECT id FROM (SELECT id, p / (id - 1) q FROM a WHERE CAST(id AS text) NOT LIKE '%1%') WHERE q > 0.5 ; 3
            SELECT sum(p) / sum(id - 1) x FROM a GROUP BY id HAVING sum(id - 1) > 1 ; 1
            SELECT p / 2 x FROM a GROUP BY p / 2 QUALIFY rank() OVER (ORDER BY p / 2) = 1 ORDER BY p / 2 ; 0.145
            SELECT id FROM a WHERE id - 1 <> 0 AND p / (id - 1) > 0.5               ; 3
            SELECT round(x, 2) x FROM (PIVOT (SELECT id % 2 k, p FROM a) ON k IN (1 AS x) USING avg(p)) ; 2.01
            SELECT round(9223372036854775807 / 7, 1) x ; 1317624576693539401.0
            """)
    void exactNumbersStayExact(String query, String rows) throws IOException {
        SHOP.write("a.csv", "id,p,w,f\n1,2.01,1,1\n2,0.29,2,2\n3,2.00,3,3\n");
        SHOP.load(SESSION, query).succeeds();
        assertThat(SHOP.read("out.csv").replace(' ', '_').lines().skip(1)).containsExactly(rows.split(" "));
    }

    @ParameterizedTest
    @CsvSource(delimiter = ';', quoteCharacter = '`', textBlock = """
            SELECT p / 0 FROM a                    ; division by zero (2.01 / 0)
            SELECT p / (id - 30000) FROM a         ; division by zero (2.01 / 0)
            SELECT sum(p / (id - 30000)) FROM a    ; division by zero (2.01 / 0)
            SELECT f / (id - 30000) FROM a         ; division by zero (f /
            SELECT f % 0 FROM a                    ; division by zero
            SELECT id % (id - 1) FROM a            ; division by zero (id % (id - 1))
            SELECT p % 0 FROM a                    ; division by zero
            SELECT id // 0 FROM a                  ; division by zero
            SELECT 9223372036854775807 / id FROM a ; more than the 18 digits before the point
            SELECT avg(COLUMNS('p|f')) FROM a      ; only if they have one type
            PIVOT a ON id USING avg(p)             ; list its values with IN
            WITH RECURSIVE c(n) AS (SELECT 8.00 UNION ALL SELECT n / 2 FROM c WHERE n > 1) FROM c ; column 1 of a rec
            SELECT q / 2 FROM a                    ; Source a has id, p, w, f
            """)
    void whatHasNoExactResultFails(String query, String message) throws IOException {
        SHOP.write("a.csv", "id,p,w,f", 30_000, row -> row + ",2.01,1,1");
        SHOP.load(SESSION, query).fails("w.yaml:", message);
        assertThat(SHOP.directory.resolve("out.csv")).doesNotExist();
    }

    @Test
    void checksSetAndRejectsDivideExactlyAndColumnsKeepTheirNames() throws IOException {
        SHOP.write("a.csv", "p\n2.01\n2.00\n");
        Workshop.Load load = SHOP.load("""
                reject-limit: 1
                sources: {a: {file: a.csv, columns: {p: "decimal(12,2)"}}}
                checks: {exact: "SELECT round(avg(p), 2) = 2.01 FROM a"}
                set: {TEXT: SELECT avg(p) FROM a}
                rejects: {up: "FROM a WHERE round(p / 2, 2) = 1.01"}
                targets: [{file: out.csv, sql: SELECT p / $$N FROM a}, {file: sums.csv, sql: SELECT avg(p) FROM a}]
                """).succeeds();
        assertThat(load.assignments.get(0).getText()).isEqualTo("2.005");
        assertThat(SHOP.read("out.csv")).endsWith("\n1\n");
        assertThat(SHOP.read("sums.csv")).isEqualTo("avg(p)\n2\n");
    }

    @Test
    @Timeout(60)
    void wideQueryIsPreparedInTime() throws IOException {
        SHOP.write("a.csv", "id,p,w,f\n1,2.01,1,1\n");
        String columns = IntStream.range(1, 300)
                .mapToObj(at -> "CASE WHEN id > 0 THEN round(p / %d, 2) ELSE w END c%1$d".formatted(at))
                .collect(Collectors.joining(", "));
        SHOP.load(SESSION, "SELECT " + columns + " FROM a").succeeds();
        assertThat(SHOP.read("out.csv")).contains("\n2.01,1.01,0.67,");
    }

    @Test
    void randomArithmeticGivesWhatPostgresGives() throws IOException {
        Random random = new Random(SEED);
        TestDatabase database = SHOP.use(Postgres.shared().newDatabase());
        String values = IntStream.range(0, 2000)
                .mapToObj(id -> "(%d, %s, %s, %s, %s)"
                        .formatted(
                                id,
                                number(random, 8, 2),
                                number(random, 6, 4),
                                number(random, 9, 2),
                                number(random, 3, 0)))
                .collect(Collectors.joining(", "));
        database.execute(
                "CREATE TABLE a (id integer, p numeric(12,2), r numeric(9,4), u numeric, n integer)",
                "INSERT INTO a VALUES " + values);
        String columns = IntStream.range(0, 60)
                .mapToObj(at -> "round(%s, %d) AS c%d".formatted(column(random), random.nextInt(4) == 0 ? 12 : 2, at))
                .collect(Collectors.joining(", "));
        String query = "SELECT " + columns + " FROM a ORDER BY id";

        SHOP.load("sources: {a: {connection: db, table: a}}\ntargets: [{file: out.csv, sql: \"%s\"}]", query)
                .succeeds();

        // PostgreSQL's / cuts a quotient of integers, where a mapping's does not.
        List<String> expected = database.rows("WITH a AS (SELECT id, p, r, u, CAST(n AS numeric) AS n FROM a) "
                + query.replaceAll("/ (\\d+)", "/ $1::numeric"));
        List<String> got = SHOP.read("out.csv").lines().skip(1).toList();
        assertThat(got).hasSameSizeAs(expected);
        for (int row = 0; row < got.size(); row++) {
            assertThat(numbers(got.get(row).replace(',', '|')))
                    .as("seed %d, row %d of %s", SEED, row, query)
                    .isEqualTo(numbers(expected.get(row)));
        }
    }

    private static List<BigDecimal> numbers(String row) {
        return List.of(row.split("\\|")).stream()
                .map(text -> text.isEmpty() || text.equals("null") ? null : new BigDecimal(text))
                .toList();
    }

    private static String number(Random random, int digits, int scale) {
        long size = 1 + random.nextLong((long) Math.pow(10, 1 + random.nextInt(digits)));
        return BigDecimal.valueOf(random.nextInt(5) == 0 ? -size : size, scale).toPlainString();
    }

    private static String column(Random random) {
        String divisor = pick(random, "2", "4", "12", "14", "28", "365", "p", "r", "u", "n");
        String quotient = operand(random) + " / " + divisor;
        return switch (random.nextInt(6)) {
            case 0 -> "avg(%s) OVER (PARTITION BY id %% 500)".formatted(operand(random));
            case 1 -> quotient + " * " + pick(random, "n", "7", "6", "r");
            case 2 -> quotient + " / " + pick(random, "n", "2") + " - " + operand(random) + " % " + divisor;
            case 3 -> "(" + quotient + ") * (r / n) + p";
            default -> quotient;
        };
    }

    private static String operand(Random random) {
        return pick(random, "p", "r", "u", "n", "(p + r)", "(-p)", "(p * n)");
    }

    private static String pick(Random random, String... choices) {
        return choices[random.nextInt(choices.length)];
    }
}
