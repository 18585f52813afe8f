package dev.pawl.session;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pawl.harness.Postgres;
import dev.pawl.harness.TestDatabase;
import java.io.IOException;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The rows that a {@code rejects} query names reach no target, and a rejected row says where it is. */
class RejectsQueryTest {
    @RegisterExtension
    static final Workshop SHOP = Workshop.inThisJvm();

    private static final String SESSION = """
            reject-limit: unlimited
            sources:
              a: {file: a.csv, columns: {id: integer, k: integer, n: integer}}
              b: {file: b.csv, columns: {k: integer}}
            steps:
              plus: SELECT *, n + 1 AS m FROM a
              bad: FROM a WHERE n < 0
              ratio: SELECT id, 10 / n AS q FROM a
              totals: SELECT k, sum(n) AS total FROM a GROUP BY k
              losses: FROM totals WHERE total < 0
              joined: FROM a JOIN b USING (k)
              latest: FROM a QUALIFY row_number() OVER (PARTITION BY k ORDER BY id DESC) = 1
            """;

    @BeforeEach
    void write() throws IOException {
        SHOP.write("a.csv", "id,k,n\n1,1,10\n2,2,-5\n3,2,0\n4,3,2\n");
        SHOP.write("b.csv", "k,name\n1,one\n2,two\n2,again\n");
    }

    /** The last columns are the first values of the target's rows, and the lines of the rejects. */
    @ParameterizedTest
    @CsvSource(delimiter = ';', quoteCharacter = '`', textBlock = """
            SELECT *, 'negative' reason FROM a WHERE n < 0             ; FROM a                   ; 1 3 4 ; 3
            SELECT n FROM a WHERE n < 0                                ; FROM plus                ; 1 3 4 ; 3
            FROM plus WHERE m < 0                                      ; FROM plus                ; 1 3 4 ; 3
            FROM plus WHERE m < 0                                      ; FROM a                   ; 1 3 4 ; 3
            WITH a AS (SELECT 1) FROM bad                              ; FROM plus                ; 1 3 4 ; 3
            WITH a AS (FROM a WHERE n < 0) FROM (SELECT id FROM a)     ; FROM a                   ; 1 3 4 ; 3
            FROM a WHERE n <= 0                                        ; FROM ratio               ; 1 4   ; 3 4
            FROM a WHERE n < 0                                         ; SELECT sum(n) FROM a     ; 12    ; 3
            FROM a WHERE n < 0                                         ; SELECT (SELECT min(n) FROM a) ; 0 ; 3
            FROM a ANTI JOIN b USING (k)                               ; FROM a                   ; 1 2 3 ; 5
            FROM a JOIN b USING (k) WHERE k = 2 ORDER BY id            ; FROM a                   ; 1 4   ; 3 4
            SELECT a.*, name FROM b JOIN a USING (k) WHERE n < 0       ; FROM joined ORDER BY id  ; 1 3 3 ; 3
            FROM a JOIN losses USING (k) ORDER BY id                   ; FROM a                   ; 1 4   ; 3 4
            FROM a QUALIFY count(*) OVER (PARTITION BY k) > 1 ORDER BY ALL ; FROM a               ; 1 4   ; 3 4
            SELECT DISTINCT k FROM a WHERE k = 2 ORDER BY k            ; SELECT count(*) FROM a   ; 2     ; 3 4
            FROM bad UNION ALL SELECT id, k, n FROM a WHERE n IN (-5, 10) ; FROM a                ; 3 4   ; 2 3
            FROM a n WHERE n < 0 AND COLUMNS('^(id|k)$') > 0           ; FROM a                   ; 1 3 4 ; 3
            FROM a WHERE CAST(row(*COLUMNS(*)) AS text) = '(2, 2, -5)' ; FROM a                   ; 1 3 4 ; 3
            FROM latest WHERE n = 0                                    ; FROM latest ORDER BY id  ; 1 4   ; 4
            FROM losses                                                ; FROM totals ORDER BY k   ; 1 3   ; r
            FROM joined WHERE name = 'again' AND n < 0                 ; FROM joined ORDER BY id  ; 1 2 3 3 ; r
            FROM b WHERE k = 1                                         ; FROM a                   ; 1 2 3 4 ; 2
            FROM bad ; FROM a ANTI JOIN bad USING (k) ORDER BY id                                 ; 1 4   ; 3
            FROM bad ; FROM a WHERE k NOT IN (SELECT k FROM a WHERE n < 0) ORDER BY id            ; 1 4   ; 3
            FROM bad ; FROM a LEFT JOIN bad x ON x.k = a.k WHERE x.k IS NULL ORDER BY a.id        ; 1 4   ; 3
            FROM bad ; SELECT k FROM a EXCEPT SELECT k FROM bad ORDER BY k                        ; 1 3   ; 3
            """)
    void namedRowsReachNoTarget(String rejects, String target, String rows, String lines) throws IOException {
        Workshop.Load load = session(rejects, target).succeeds();
        assertThat(firstValues("0.csv")).containsExactly(rows.split(" "));
        assertThat(load.rejects())
                .extracting(row -> row.getPlace().replaceAll("^\\w\\.csv:|^rejects |, row 1$", ""))
                .containsExactlyInAnyOrder(lines.split(" "));
    }

    @ParameterizedTest
    @CsvSource(delimiter = ';', textBlock = """
            SELECT k FROM a GROUP BY k HAVING count(*) > 1 ; FROM a      ; FROM a      ; it has GROUP BY
            FROM losses                                    ; FROM a      ; FROM a      ; step totals has GROUP BY
            FROM a JOIN b USING (k)                        ; FROM a      ; FROM b      ; which table's rows
            FROM a FULL JOIN b USING (k)                   ; FROM a      ; FROM a      ; which table's rows
            FROM joined WHERE n < 0                        ; FROM joined ; FROM a      ; step joined does not show
            FROM latest WHERE n = 0                        ; FROM latest ; FROM a      ; let every target read latest
            SELECT k FROM a UNION SELECT k FROM b          ; FROM a      ; FROM b      ; a rejects query for each
            SELECT a.* FROM b LEFT JOIN a USING (k)        ; FROM a      ; FROM a      ; which table's rows
            FROM (SELECT DISTINCT k FROM a)                ; FROM a      ; FROM a      ; one row of equal ones
            FROM a WHERE COLUMNS('.*') IS NULL             ; FROM a      ; FROM a      ; a wide pattern
            FROM a QUALIFY count(*) OVER (PARTITION BY a) > 1 ; FROM a   ; FROM a      ; a whole row of a
            SELECT k FROM a EXCEPT SELECT k FROM b         ; FROM a      ; FROM a      ; use ANTI JOIN
            FROM bad                                       ; FROM a      ; PIVOT a ON k ; list a PIVOT's values
            """)
    void rowsThatCannotBeToldAreRefused(String rejects, String first, String second, String message)
            throws IOException {
        session(rejects, first, second).fails("w.yaml:", message);
    }

    @Test
    void rowOfOneTargetsStepIsKeptFromTheOtherTargetToo() throws IOException {
        session("FROM plus WHERE m < 0", "FROM plus", "FROM a").succeeds();
        assertThat(firstValues("0.csv")).isEqualTo(firstValues("1.csv")).containsExactly("1", "3", "4");
    }

    @Test
    void rowIsRejectedOnceAndChecksAndSetSeeAllRows() throws IOException {
        Workshop.Load load = SHOP.load(SESSION + """
                checks: {all: SELECT count(*) = 4 FROM plus}
                set: {N: SELECT min(m) FROM plus}
                rejects: {first: FROM a WHERE n < 0, second: FROM a WHERE id = 2, third: FROM plus WHERE m <= 1}
                targets: [{file: 0.csv, sql: FROM plus}]
                """).succeeds();
        assertThat(load.rejects())
                .extracting(row -> row.getPlace() + " " + row.getReason() + " " + row.getRow())
                .containsExactly("a.csv:3 first 2,2,-5", "a.csv:4 third 3,2,0,1");
        assertThat(load.assignments.get(0).getText()).isEqualTo("-4");
        assertThat(SHOP.read("0.csv")).isEqualTo("id,k,n,m\n1,1,10,11\n4,3,2,3\n");
    }

    /** In the form that the importer writes, since release 0.1.0. */
    @Test
    void importedRowErrorLeavesOnlyItsOwnBranch() throws IOException {
        Workshop.Load load = SHOP.load("""
                reject-limit: unlimited
                sources: {a: {file: a.csv, columns: {n: integer}}}
                steps:
                  EXP: SELECT *, row_number() OVER () AS _row, CASE WHEN n = 0 THEN 'zero' END AS EXP_error FROM a
                rejects:
                  EXP: SELECT EXP_error AS reason, n FROM EXP WHERE EXP_error IS NOT NULL ORDER BY _row
                targets:
                  - {file: 0.csv, sql: SELECT id FROM EXP WHERE EXP_error IS NULL ORDER BY _row}
                  - {file: 1.csv, sql: SELECT id FROM EXP ORDER BY _row}
                """).succeeds();
        assertThat(firstValues("0.csv")).containsExactly("1", "2", "4");
        assertThat(firstValues("1.csv")).containsExactly("1", "2", "3", "4");
        assertThat(load.rejects()).extracting(row -> row.getPlace()).containsExactly("a.csv:4");
    }

    @Test
    void otherRowsKeepTheirOrder() throws IOException {
        SHOP.write("a.csv", "id", 300_000, row -> row);
        SHOP.load("""
                reject-limit: 10
                sources: {a: {file: a.csv, columns: {id: integer}}}
                rejects: {r: FROM a WHERE id %% 100000 = 0}
                targets: [{file: 0.csv}]
                """).succeeds();
        assertThat(firstValues("0.csv"))
                .isEqualTo(IntStream.range(1, 300_000)
                        .filter(id -> id % 100_000 != 0)
                        .mapToObj(Integer::toString)
                        .toList());
    }

    @Test
    void refusedRowNamesItsFileAndLineThroughTheMapping() throws IOException {
        TestDatabase database = SHOP.use(Postgres.shared().newDatabase());
        database.execute("CREATE TABLE t (id integer CHECK (id <> 30), name varchar(3))");
        SHOP.write("in/x.csv", "id,k\n1,1\n3,1\n5,1\n");
        SHOP.write("in/y.csv", "id,k\n2,1\n\n4,9\n");
        Workshop.Load load = SHOP.load("""
                reject-limit: 2
                sources: {a: {file: in/*.csv, columns: {id: integer}}, b: {file: b.csv}}
                steps: {s: "SELECT id * 10 AS id, k FROM a"}
                targets:
                  - connection: db
                    table: t
                    sql: SELECT id, coalesce(name, 'unknown') AS name FROM s LEFT JOIN b USING (k) ORDER BY id
                """).succeeds();
        assertThat(load.rejects()).extracting(row -> row.getPlace()).containsExactly("in/y.csv:4", "in/x.csv:3");
    }

    private static Workshop.Load session(String rejects, String... targets) throws IOException {
        StringBuilder session = new StringBuilder(SESSION + "rejects: {r: \"" + rejects + "\"}\ntargets:\n");
        for (int position = 0; position < targets.length; position++) {
            session.append("  - {file: %d.csv, sql: \"%s\"}\n".formatted(position, targets[position]));
        }
        return SHOP.load("%s", session);
    }

    private static List<String> firstValues(String file) throws IOException {
        return SHOP.read(file).lines().skip(1).map(line -> line.split(",")[0]).toList();
    }
}
