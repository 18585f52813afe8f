package dev.pawl.session.mapping;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import dev.pawl.definition.DefinitionFault;
import dev.pawl.definition.Definitions;
import dev.pawl.definition.Folder;
import dev.pawl.definition.Session;
import dev.pawl.session.context.RunnerSettings;
import dev.pawl.spi.registry.Connectors;
import dev.pawl.spi.rows.DataType;
import dev.pawl.spi.rows.Field;
import java.io.IOException;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What is told from a session's SQL alone, over the sources {@code a} and {@code b}. */
class SqlAnalysisTest {
    private static DuckDb engine;

    @BeforeAll
    static void start(@TempDir Path scratch) throws IOException {
        RunnerSettings settings = new RunnerSettings(100 << 20, 0, scratch, Connectors.builtIn());
        engine = new DuckDb(settings, settings.mappingMemory(), ZoneOffset.UTC, () -> false);
    }

    @AfterAll
    static void stop() throws IOException {
        engine.close();
    }

    /** The origins are given column by column, with {@code -} for the SQL. */
    @ParameterizedTest
    @CsvSource(delimiter = ';', quoteCharacter = '`', textBlock = """
            FROM b                                                                  ; - b b
            SELECT * FROM a JOIN b USING (id)                                       ; - a a b b
            SELECT d, x, y FROM a FULL JOIN b USING (d)                             ; ab a b
            SELECT * EXCLUDE (id) REPLACE (y AS x) FROM a NATURAL JOIN b            ; a b b
            SELECT b.d, t.d FROM a t, b                                             ; b a
            SELECT d, x FROM a UNION ALL SELECT d, 'none' FROM b                    ; ab a
            SELECT x, d FROM a UNION ALL BY NAME SELECT d, y FROM b                 ; a ab b
            WITH b(n, m) AS (FROM a) SELECT m, x FROM b                             ; a a
            SELECT (SELECT max(d) FROM b WHERE y = x), (SELECT x FROM b) FROM a     ; b a
            SELECT CASE WHEN y = '' THEN x END, coalesce(x, y), trim(y) FROM a, b   ; a ab b
            SELECT replace(x, ',', ''), CAST(id AS TEXT), x::date::text FROM a      ; -a - -
            SELECT pick(y, x) AS z, z, lag(x) OVER (ORDER BY y) FROM a, b           ; a a a
            SELECT COLUMNS('x|y'), 1 FROM a, b                                      ; -ab -ab -ab
            SELECT v FROM a, unnest([x]) u(v)                                       ; a
            """)
    void textIsFollowedToItsSources(String query, String expected) {
        SessionSql sql = parsed("macros: {\"pick(p, q)\": q}", query);
        TextOrigins origins = new TextOrigins(false);
        Field id = new Field("id", DataType.INTEGER);
        origins.source("a", List.of(id, new Field("d", DataType.TEXT), new Field("X", DataType.TEXT)), type -> "a");
        origins.source("b", List.of(id, new Field("d", DataType.TEXT), new Field("y", DataType.TEXT)), type -> "b");
        assertThat(origins.ofColumns(sql.of(sql.targets().get(0)).tree(), expected.split(" ").length).stream()
                        .map(names -> names.stream()
                                .sorted()
                                .map(name -> name.isEmpty() ? "-" : name)
                                .collect(Collectors.joining())))
                .containsExactly(expected.split(" "));
    }

    @ParameterizedTest
    @CsvSource(delimiter = ';', quoteCharacter = '`', textBlock = """
            ; SELECT id + 1 FROM a WHERE id IN (SELECT id FROM b)                             ;
            ; FROM b JOIN a USING (id) LEFT JOIN (SELECT id, sum(n) FROM b GROUP BY 1) ON 1   ;
            ; WITH c AS (FROM a) SELECT (SELECT max(b.n) FROM b) FROM c ANTI JOIN b ON 1      ;
            steps: {s: FROM a WHERE n > 0}; FROM s                                            ;
            set: {N: SELECT max(id) FROM a WHERE n > 0}; FROM a                               ;
            rejects: {r: FROM a WHERE n < 0}; FROM a                                          ;
            checks: {c: SELECT count(*) > 0 FROM b}; FROM a                                   ;
            ; FROM b                                               ; does not read a
            ; WITH a AS (FROM b) FROM a                            ; does not read a
            ; SELECT sum(n) FROM a                                 ; the aggregate sum
            ; SELECT wavg(n, n) FROM a                             ; the aggregate sum
            macros: {"all(x)": list(x)}; SELECT "all"(n) FROM a    ; the aggregate list
            ; SELECT n FROM a GROUP BY ALL                         ; GROUP BY
            ; SELECT DISTINCT n FROM a                             ; DISTINCT
            ; FROM a ORDER BY n                                    ; ORDER BY
            steps: {s: FROM a LIMIT 5}; FROM s                     ; step s, which has LIMIT
            ; FROM a QUALIFY row_number() OVER () = 1              ; a window
            ; FROM a USING SAMPLE 5                                ; a sample
            ; SELECT now() FROM a                                  ; the time
            ; FROM a UNION ALL FROM b                              ; UNION
            ; FROM a, a other                                      ; more than once
            ; FROM b LEFT JOIN a USING (id)                        ; does not drive
            ; FROM a FULL JOIN b USING (id)                        ; does not drive
            ; FROM a POSITIONAL JOIN b                             ; does not drive
            ; FROM b WHERE id IN (SELECT id FROM a)                ; a subquery
            ; SELECT (SELECT sum(a.n)) FROM a                      ; a subquery
            macros: {"top()": (SELECT max(n) FROM a)}; SELECT top() FROM a ; a subquery
            ; PIVOT a ON n                                         ; as it runs
            checks: {c: SELECT count(*) > 0 FROM a}; FROM a        ; check c reads a
            set: {N: SELECT max(id) + 1 FROM a}; FROM a            ; not a plain
            set: {N: SELECT count(DISTINCT id) FROM a}; FROM a     ; not a plain
            set: {N: SELECT sum(id) FROM b}; FROM a                ; does not read a
            rejects: {r: FROM b JOIN a ON 1}; FROM a               ; does not drive
            """)
    void onlyRowByRowMappingsAreSplit(String keys, String query, String obstacle) {
        String found = new Splitting(parsed(keys, query), "A").obstacle().orElse(null);
        if (obstacle == null) {
            assertThat(found).isNull();
        } else {
            assertThat(found).contains(obstacle);
        }
    }

    @ParameterizedTest
    @CsvSource(delimiter = ';', quoteCharacter = '`', textBlock = """
            steps: {orders: FROM a}; FROM ordrs                    ; did you mean orders?
            ; FROM a WHERE id IN (SELECT id FROM c)                ; reads c, which is no source or step
            ; FROM (WITH c AS (FROM a) FROM c), c                  ; reads c, which is no source or step
            ; FROM dwh.a                                           ; reads dwh.a
            ; FROM 'c.csv'                                         ; reads c.csv
            ; FROM read_csv('c.csv')                               ; declare the file under sources
            steps: {s: FROM t, t: FROM a}; FROM s                  ; step t is not there yet
            ; SELECT uppper(x) FROM a                              ; did you mean upper?
            ; SELECT summ(x) OVER () FROM a                        ; no function or macro summ
            ; FROM rnge(3)                                         ; did you mean range?
            macros: {"net(x)": x}; SELECT nett(x) FROM a           ; did you mean net?
            macros: {"net(x)": x}; SELECT net(x, 1) FROM a         ; takes (x), but is given 2
            macros: {"net(x)": nvl2(x)}; FROM a                    ; no function or macro nvl2
            ; SELECT x::integr FROM a                              ; no type integr
            ; SELECT $DAY FROM a                                   ; written $$NAME
            rejects: {r: SELECT x FROM a GROUP BY x}; FROM a       ; select the rows themselves
            """)
    void validationRefusesWhatIsNotThere(String keys, String query, String message) throws IOException {
        assertThat(SqlCheck.faults(folder(keys, query)))
                .extracting(DefinitionFault::message)
                .singleElement()
                .asString()
                .contains(message);
    }

    @ParameterizedTest
    @CsvSource(delimiter = ';', quoteCharacter = '`', textBlock = """
            ; SELECT id + 1, 'join' AS "order by" FROM A WHERE n > 0 -- group by    ; true
            steps: {s: FROM a WHERE n > 0}; FROM (FROM s) LIMIT 5                   ; true
            macros: {"net(x)": x * 2}; SELECT net(n) FROM a                         ; true
            ; FROM b                                                                ; false
            ; FROM a, b                                                             ; false
            ; FROM a ORDER /* */ BY id                                              ; false
            ; SELECT DISTINCT id FROM a                                             ; false
            ; SELECT max(id) FROM a                                                 ; false
            ; SELECT lag(id) OVER () FROM a                                         ; false
            ; FROM a WHERE id IN (SELECT id FROM b)                                 ; false
            ; FROM a UNION ALL FROM a                                               ; false
            ; WITH a AS (FROM b) FROM a                                             ; false
            steps: {s: FROM a JOIN b USING (id)}; FROM s                            ; false
            macros: {"known(x)": x IN (SELECT id FROM b)}; FROM a WHERE known(id)   ; false
            """)
    void onlyFiltersAndExpressionsKeepASourcesOrder(String keys, String query, boolean keeps) {
        SessionSql sql = parsed(keys, query);
        assertThat(new SourceOrder(sql, List.of("a")).isKeptBy(sql.targets().get(0)))
                .isEqualTo(keeps);
    }

    /** If a release of DuckDB sees through it, joins build their tables of the larger side. */
    @Test
    void plannerBelievesTheEstimateThatAStreamIsGiven() throws SQLException {
        String query = "SELECT 1 AS x" + Mapping.estimatedAt(5_000_000, 1);
        try (Connection connection = DriverManager.getConnection("jdbc:duckdb:");
                Statement statement = connection.createStatement()) {
            ResultSet count = statement.executeQuery("SELECT count(*) FROM (" + query + ")");
            assertThat(count.next() ? count.getLong(1) : 0).isEqualTo(1);
            ResultSet plan = statement.executeQuery("EXPLAIN (FORMAT json) SELECT x + 1 FROM (" + query + ")");
            assertThat(plan.next()).isTrue();
            JsonObject top = JsonParser.parseString(plan.getString(2))
                    .getAsJsonArray()
                    .get(0)
                    .getAsJsonObject();
            assertThat(top.getAsJsonObject("extra_info")
                            .get("Estimated Cardinality")
                            .getAsLong())
                    .isBetween(2_500_000L, 10_000_000L);
        }
    }

    @Test
    void validationTakesAllThatIsThere() throws IOException {
        assertThat(SqlCheck.faults(folder(
                        "macros: {\"net(x)\": x, \"twice(x)\": net(x) * 2}",
                        "WITH RECURSIVE c AS (SELECT 1 n UNION SELECT n FROM c), d AS (FROM c) SELECT twice(n),"
                                + " x.net(), date(x), x::int[], x NOT ILIKE y, rank() OVER (), $$N, $PMWorkflowRunId"
                                + " FROM d, main.A, range(3), unnest([1]), (VALUES (1))")))
                .isEmpty();
    }

    private static SessionSql parsed(String keys, String query) {
        Session session = (Session) folder(keys, query).workflow("w").orElseThrow().allTasks().stream()
                .filter(task -> task.name().equals("s"))
                .findFirst()
                .orElseThrow()
                .body();
        SessionSql sql = new SessionSql(new Grammar(engine), session, text -> text);
        assertThat(sql.faults).isEmpty();
        return sql;
    }

    private static Folder folder(String keys, String query) {
        Definitions.Reading reading = Definitions.check(
                "f", Map.of("w.yaml", """
                workflow: w
                variables: {N: {type: integer, default: 0}}
                tasks:
                  s:
                    session:
                      sources: {a: {file: a.csv}, b: {file: b.csv}}
                      %s
                      targets:
                        - file: out.csv
                          sql: |
                            %s
                """.formatted(keys == null ? "" : keys, query)), Connectors.builtIn());
        assertThat(reading.faults()).isEmpty();
        return reading.folder();
    }
}
