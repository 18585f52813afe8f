package dev.pawl.session;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** SQL reads a source's text in that source's style, and never rounds it unasked. */
class TextConversionsTest {
    @RegisterExtension
    static final Workshop SHOP = Workshop.inThisJvm();

    private static final String SESSION = """
        sources:
          us: {file: us.csv}
          de: {file: de.csv, decimal-separator: ",", thousands-separator: ".", date-format: dd-MM-yy}
          keys: {file: keys.csv, columns: {k: integer}}
        macros: {"zero(x)": x = 0}
        steps: {later: FROM us}
        targets: [{file: out.csv, sql: "%s"}]
        """;

    @BeforeEach
    void write() throws IOException {
        SHOP.write("us.csv", "id,amt,k,seen\n1,0.40,7.4,2027-01-05 10:00\n02,0.00,7,2027-01-05\n");
        SHOP.write("de.csv", "id;k;day;note\n1;1.000;05-01-27;x\n2;7,00;06-01-27;1,5\n");
        SHOP.write("keys.csv", "k,id\n1,1\n7,2\n1000,3\n");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
        SELECT k::decimal(9,2) k, day::date d FROM de                    | k,d 1000.00,2027-01-05 7.00,2027-01-06
        SELECT TRY_CAST(trim(note) AS double) n, id FROM de              | n,id ,1 1.5,2
        SELECT replace(replace(k, '.', ''), ',', '.')::int k FROM de     | k 1000 7
        SELECT id FROM us WHERE id = 2 OR id IN (5, 6)                   | id 02
        SELECT id FROM us WHERE amt = 0.40 OR amt = '0'                  | id 1
        SELECT id FROM de WHERE k = 1000 OR day = DATE '2027-01-06'      | id 1 2
        SELECT nullif(k, 7) k, id FROM de                                | k,id 1000,1 ,2
        SELECT keys.id FROM de JOIN keys ON keys.k = de.k ORDER BY 1     | id 2 3
        SELECT keys.id, d.note FROM keys JOIN de d USING (k) ORDER BY 1  | id,note 2,"1,5" 3,x
        SELECT id FROM keys ANTI JOIN de USING (k)                       | id 1
        SELECT id = 2, count(*) n FROM us GROUP BY id = 2 ORDER BY 1     | (id_=_2),n false,1 true,1
        """)
    void givesWhatTheTextMeans(String query, String lines) throws IOException {
        SHOP.load(SESSION, query).succeeds();
        assertThat(SHOP.read("out.csv").replace(' ', '_').lines()).containsExactly(lines.split(" "));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
        FROM us WHERE amt <> 0                                   | "0.40"
        FROM later WHERE amt = $$N                               | "0.40"
        FROM us WHERE amt NOT IN (0, 1)                          | "0.40"
        FROM us WHERE zero(amt)                                  | "0.40"
        FROM us WHERE replace(amt, 'x', '') = 0                  | "0.40"
        SELECT nullif(amt, 0) FROM us                            | "0.40"
        SELECT CASE amt WHEN 0 THEN 1 END FROM us                | "0.40"
        FROM us WHERE seen = DATE '2027-01-05'                   | "2027-01-05 10:00"
        SELECT us.id FROM us JOIN keys ON us.k = keys.k          | "7.4"
        SELECT us.id FROM de JOIN us USING (id) JOIN keys ON keys.k = us.k | "7.4"
        SELECT amt FROM us LEFT JOIN keys USING (k)              | "7.4"
        SELECT k::int FROM (SELECT k FROM us UNION ALL SELECT k FROM de) | spell such values differently
        """)
    void refusesWhatItWouldHaveToRoundOrGuess(String query, String saying) throws IOException {
        SHOP.load(SESSION, query).fails(saying, "columns");
    }

    @Test
    void soDoesARejectsQuery() throws IOException {
        SHOP.load("reject-limit: 5\nrejects: {zero: FROM us WHERE amt = 0}\n" + SESSION, "FROM us")
                .fails("\"0.40\"");
    }

    @Test
    void emptyFileThatShowsNoColumnsIsStillCheckedAndCounted() throws IOException {
        SHOP.write("none.csv", "");
        String source = "sources: {a: {file: none.csv, allow-empty: true}}\n";
        SHOP.load(source
                        + "checks: {some: SELECT count(*) > 0 FROM a}\ntargets: [{file: o.csv, sql: SELECT id FROM a}]")
                .fails("check some failed");
        Workshop.Load load = SHOP.load(source + """
            set: {N: SELECT count(*) FROM a}
            targets: [{file: out.csv, sql: SELECT count(id) AS n FROM a}]
            """).succeeds();
        assertThat(SHOP.read("out.csv")).isEqualTo("n\n0\n");
        assertThat(load.assignments)
                .singleElement()
                .matches(set -> set.getText().equals("0"));
    }

    @Test
    void constantTextIsNeverRoundedToWhatItIsComparedWith() throws IOException {
        SHOP.write("r.csv", "id,amount,day,code\n2,1.25,2027-01-31,1.6\n");
        String session = """
            sources: {r: {file: r.csv, columns: {id: integer, amount: 'decimal(9,2)', day: date}}}
            targets: [{file: out.csv, sql: "SELECT id FROM r WHERE %s"}]
            """;
        for (String rounded : List.of(
                "id = '1.6'", "'1.254' <= amount", "amount IN ('1.00', '1.254')", "amount BETWEEN '1.254' AND 2")) {
            SHOP.load(session, rounded).fails("which the SQL compares it with; write it without quotes");
        }
        SHOP.load(
                        session,
                        "id = '2.0' AND amount >= '1.250' AND code = '1.6' AND day <= '2027-01-31 23:59:59.9' AND"
                                + " CAST(amount AS double) < '1.254'")
                .succeeds();
        assertThat(SHOP.read("out.csv")).isEqualTo("id\n2\n");
    }

    @Test
    void longListOfCodesThatLookLikeDecimalsIsCompared() throws IOException {
        SHOP.write("r.csv", "code\n1500.1\n1500.2\n");
        String codes = IntStream.range(0, 2000)
                .mapToObj(number -> "'" + number + ".1'")
                .collect(Collectors.joining(","));

        SHOP.load("sources: {r: {file: r.csv}}\ntargets: [{file: out.csv, sql: \"FROM r WHERE code IN (%s)\"}]", codes)
                .succeeds();

        assertThat(SHOP.read("out.csv")).isEqualTo("code\n1500.1\n");
    }

    @Test
    void norIsAParameterThatHasNoType() throws IOException {
        SHOP.write("r.csv", "id,code\n2,a.E\n");
        String workflow = """
            workflow: w
            parameters: {TEXT: {default: '1.6'}, NUMBER: {type: decimal, default: 1.6}, CODE: {default: A.e}}
            tasks:
              s:
                session:
                  sources: {r: {file: r.csv, columns: {id: integer}}}
                  targets: [{file: out.csv, sql: "SELECT id FROM r WHERE %s"}]
            """;

        SHOP.loadOf(workflow.formatted("id = $$TEXT"), "s", List.of()).fails("give its parameter a type");
        SHOP.loadOf(workflow.formatted("try(id > $$NUMBER) AND code COLLATE NOCASE = $$CODE"), "s", List.of())
                .succeeds();

        assertThat(SHOP.read("out.csv")).isEqualTo("id\n2\n");
    }
}
