package dev.pawl.session;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pawl.harness.MariaDb;
import dev.pawl.harness.Postgres;
import dev.pawl.harness.TestDatabase;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.assertj.core.api.SoftAssertions;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** A mapping over PostgreSQL's {@code char(n)} columns gives the rows that the same query gives in PostgreSQL. */
class PaddedTextsTest {
    @RegisterExtension
    static final Workshop SHOP = Workshop.inThisJvm();

    private static final List<String> QUERIES = List.of(
            "SELECT id FROM a WHERE code = 'AB'",
            "SELECT id FROM a WHERE code = 'AB '",
            "SELECT id FROM a WHERE code <> ' '",
            "SELECT id FROM a WHERE code IN ('AB', 'C')",
            "SELECT id FROM a WHERE code NOT IN ('AB', '')",
            "SELECT id FROM a WHERE code BETWEEN 'A' AND 'C'",
            "SELECT id FROM a WHERE code > 'AB'",
            "SELECT id FROM a WHERE upper(code) = 'AB' OR CAST(code AS text) = 'C'",
            "SELECT id FROM a WHERE nullif(code, '') IS NULL",
            "SELECT CASE code WHEN 'AB' THEN 1 WHEN '' THEN 2 ELSE 0 END + 10 * id FROM a",
            "SELECT 10 * a.id + b.id FROM a JOIN b ON a.code = b.code",
            "SELECT 10 * a.id + x.id FROM a JOIN a x USING (code)",
            "SELECT 10 * id + rank() OVER (ORDER BY coalesce(code, 'AB')) FROM a",
            "SELECT id FROM a WHERE id IN (1, 4) ORDER BY coalesce(code, 'AB'), id LIMIT 1",
            "SELECT id FROM (SELECT id, coalesce(code, 'AB') AS k FROM a WHERE id IN (1, 4) ORDER BY k, id LIMIT 1) x",
            "SELECT string_agg(DISTINCT coalesce(code, 'AB'), '-' ORDER BY coalesce(code, 'AB')) FROM a",
            "SELECT count(DISTINCT (coalesce(code, 'AB'), 1)) FROM a",
            "SELECT 10 * a.id + t.n FROM t JOIN a ON a.code IS NOT DISTINCT FROM t.code",
            "SELECT 10 * a.id + t.n FROM t JOIN a ON a.code = substr(t.code, 1, 2)",
            "SELECT id FROM a WHERE code IN (SELECT code FROM t)",
            "SELECT n FROM t WHERE code NOT IN (SELECT code FROM a WHERE code IS NOT NULL)",
            "SELECT id FROM a WHERE (id, code) IN (SELECT * FROM t)",
            "SELECT id FROM a WHERE (id, code) = (1, 'AB')",
            "SELECT n FROM t WHERE code = (SELECT max(code) FROM a WHERE id < 3)",
            "SELECT n FROM t WHERE EXISTS (SELECT 1 FROM (SELECT code AS c FROM a) x WHERE c = t.code)",
            "SELECT n FROM (SELECT * FROM t EXCEPT SELECT * FROM a) x",
            "SELECT count(*) FROM (SELECT code FROM a INTERSECT SELECT code FROM b) x",
            "SELECT count(*) FROM (SELECT code FROM a UNION SELECT 'AB') x",
            "SELECT count(*) FROM (SELECT * FROM a UNION ALL SELECT * FROM b) x GROUP BY code",
            "SELECT max(id) FROM a GROUP BY code HAVING code = 'C'",
            "SELECT n FROM t WHERE code = 'AB '",
            "SELECT count(*) FROM (SELECT coalesce(code, 'AB') AS k FROM a) x GROUP BY k",
            "SELECT count(*) FROM a GROUP BY coalesce(code, 'AB') HAVING coalesce(code, 'AB') <> 'C'",
            "SELECT n FROM (SELECT coalesce(code, 'AB') AS k, count(*) AS n FROM a GROUP BY k) x",
            "SELECT n FROM (SELECT CASE WHEN id = 2 THEN 'AB' ELSE code END, count(*) AS n FROM a GROUP BY 1) x",
            "SELECT count(k) FROM (SELECT DISTINCT x.k FROM (SELECT coalesce(code, 'AB') AS k FROM a) x) y",
            "SELECT count(*) FROM (SELECT DISTINCT * FROM (SELECT code FROM a UNION ALL SELECT code FROM b) x) y",
            "SELECT count(*) OVER (PARTITION BY coalesce(a.code, b.code)) FROM a FULL JOIN b ON false",
            "SELECT count(DISTINCT code) FROM both_widths",
            "SELECT rtrim(mode() WITHIN GROUP (ORDER BY u.code)) FROM (SELECT * FROM a UNION ALL SELECT * FROM b) u, t"
                    + " WHERE (u.code = 'AB' AND n < 3) OR (u.code = 'C' AND id = 2 AND n < 5)",
            "SELECT id FROM a WHERE left(code, 3) = 'AB' OR replace(code, '-', '') = 'C'",
            "SELECT id FROM a WHERE array_position(ARRAY['AB', 'C '], CAST(code AS char(5))) = 1",
            "SELECT id FROM (SELECT id, unnest(ARRAY[code]) AS c FROM a) x WHERE c = 'AB'",
            "SELECT id FROM a WHERE rtrim(code) = 'AB '");

    private TestDatabase database;

    @BeforeEach
    void makeTables() {
        database = SHOP.use(Postgres.shared().newDatabase());
        database.execute(
                "CREATE TABLE a (id integer, code char(5))",
                "INSERT INTO a VALUES (1, 'AB'), (2, 'C'), (3, ''), (4, NULL), (5, 'ABCDE')",
                "CREATE TABLE b AS SELECT id + 1 AS id, CAST(code AS char(8)) AS code FROM a",
                "CREATE VIEW both_widths AS SELECT * FROM a UNION ALL SELECT * FROM b",
                "CREATE TABLE t AS SELECT id AS n, CAST(code AS text) AS code FROM a WHERE id <> 3");
    }

    @Test
    void blanksAtTheEndOfAFixedTextDoNotCount() throws Exception {
        SHOP.load(
                        "sources: {a: {connection: db, table: a}, b: {connection: db, table: b},"
                                + " t: {connection: db, table: t},"
                                + " both_widths: {connection: db, table: both_widths}}\ntargets: [%s]",
                        IntStream.range(0, QUERIES.size())
                                .mapToObj(at ->
                                        "{file: %d.csv, header: false, sql: \"%s\"}".formatted(at, QUERIES.get(at)))
                                .collect(Collectors.joining(", ")))
                .succeeds();

        SoftAssertions softly = new SoftAssertions();
        for (int at = 0; at < QUERIES.size(); at++) {
            softly.assertThat(SHOP.read(at + ".csv").lines())
                    .as(QUERIES.get(at))
                    .containsExactlyInAnyOrderElementsOf(database.rows(QUERIES.get(at)));
        }
        softly.assertAll();
    }

    @Test
    void valuesKeepTheirPaddingAndColumnsTheirNames() throws Exception {
        SHOP.write("codes.csv", "Code,Label\nAB,first\nC   ,second\n");

        SHOP.load("""
            sources: {a: {connection: db, table: a}, codes: {file: codes.csv}}
            steps: {few: "SELECT id, code AS Code FROM a WHERE id < 3"}
            targets:
                  - {file: on.csv, sql: "SELECT few.*, Label FROM few JOIN codes ON few.Code = codes.Code ORDER BY id"}
                  - {file: union.csv, sql: "SELECT Code FROM few UNION SELECT Code FROM codes ORDER BY 1"}
                  - {file: all.csv, sql: "FROM few UNION ALL FROM few UNION ALL SELECT 3, 'all' ORDER BY id LIMIT 1"}
            """).succeeds();

        assertThat(SHOP.read("on.csv")).isEqualTo("id,Code,Label\n1,AB   ,first\n2,C    ,second\n");
        assertThat(SHOP.read("union.csv")).isEqualTo("Code\nAB\nC\n");
        assertThat(SHOP.read("all.csv")).isEqualTo("id,Code\n1,AB   \n");
    }

    @Test
    void joinByNameIsRefusedOnlyIfAValueHasBlanks() throws Exception {
        String session = """
            sources: {a: {connection: db, query: SELECT * FROM a WHERE id >= %d}, t: {connection: db, table: t}}
            targets: [{file: out.csv, sql: FROM a %s}]
            """;

        for (String join : List.of("JOIN t USING (code)", "NATURAL JOIN t")) {
            SHOP.load(session, 1, join).fails("the join by the name code", "write the join with ON");
            SHOP.load(session, 4, join).succeeds();
            assertThat(SHOP.read("out.csv")).isEqualTo("id,code,n\n5,ABCDE,5\n");
        }
    }

    @Test
    void listsAndPivotsFindTheValueUnlessBlanksCount() throws Exception {
        String session = """
            blanks-count: %b
            sources: {a: {connection: db, table: a}}
            targets:
                  - {file: in.csv, sql: "SELECT count(*) AS n FROM a WHERE code IN ['AB', 'C '] OR code.lower() = ''"}
                  - {file: pivot.csv, sql: "FROM (SELECT code FROM a) PIVOT (count(*) FOR code IN ('AB', 'C'))"}
            """;

        SHOP.load(session, false).succeeds();
        assertThat(SHOP.read("in.csv") + SHOP.read("pivot.csv")).isEqualTo("n\n3\nAB,C\n1,1\n");

        SHOP.load(session, true).succeeds();
        assertThat(SHOP.read("in.csv") + SHOP.read("pivot.csv")).isEqualTo("n\n0\nAB,C\n0,0\n");
    }

    @Test
    void paddedKeysFindTheirRowsInALargeTableAndInAnotherDatabase() throws Exception {
        database.execute("INSERT INTO t SELECT n, 'x' || n FROM generate_series(10, 20000) n");
        SHOP.connect("other", MariaDb.shared().newDatabase())
                .execute("CREATE TABLE m (code char(5), flag char(1))", "INSERT INTO m VALUES ('AB', ' '), ('C', 'Y')");

        SHOP.load("""
            sources: {a: {connection: db, table: a}, t: {connection: db, table: t}, m: {connection: other, table: m}}
            targets:
                  - file: out.csv
                    sql: SELECT n FROM a JOIN t ON t.code = a.code JOIN m ON m.code = a.code WHERE flag = ' '
            """).succeeds();

        assertThat(SHOP.read("out.csv")).isEqualTo("n\n1\n");
    }
}
