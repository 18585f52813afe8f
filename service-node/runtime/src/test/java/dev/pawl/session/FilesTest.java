package dev.pawl.session;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pawl.harness.TestDatabase;
import dev.pawl.storage.DurableFiles;
import dev.pawl.wire.RejectedRow;
import java.io.IOException;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

class FilesTest {
    @RegisterExtension
    static final Workshop SHOP = new Workshop();

    private static final String CLEAN =
            "order_id,name,amount,day\n1,Zoë,1234.50,2027-01-31\n2,\"a,b\",-0.50,2027-02-01\n";
    private static final String TYPED = "columns: {order_id: bigint, amount: \"decimal(9,2)\", day: date}";

    static Stream<Arguments> asPeopleSaveThem() {
        return Stream.of(
                Arguments.of("\uFEFF" + CLEAN.replace("\n", "\r\n"), "UTF-8", ""),
                Arguments.of("\uFEFF" + CLEAN.replace(',', '\t').replace("a\tb", "a,b"), "UTF-16BE", ""),
                Arguments.of(CLEAN.replaceFirst("\n", "\r").strip(), "windows-1252", "encoding: windows-1252"),
                Arguments.of("sep=;\n" + CLEAN.replace(',', ';').replace("\"a;b\"", "a,b"), "UTF-8", ""),
                Arguments.of("Orders,,,\nExported on,Monday\n\n" + CLEAN + ",,,\n\n", "UTF-8", ""),
                Arguments.of(
                        CLEAN.replace("order_id,name,amount", " Order ID ,name, AMOUNT")
                                .replace("\n", ",\n"),
                        "UTF-8",
                        ""),
                Arguments.of(CLEAN.replace(",", ", ").replace("a, b", "a,b"), "UTF-8", ""),
                Arguments.of(CLEAN.replace(",", ", ").replace(" \"a, b", "\"a,b"), "UTF-8", ""),
                Arguments.of(CLEAN.replace("2027-01-31", "31-JAN-2027").replace("2027-02-01", "2027/2/1"), "UTF-8", ""),
                Arguments.of(
                        "order_id;name;amount;day\n1;Zoë;1.234,5;31.01.2027\n2;a,b;-0,5;1.2.2027\n",
                        "UTF-8",
                        "decimal-separator: \",\", thousands-separator: \".\", date-format: \"%d.%m.%Y\""));
    }

    @ParameterizedTest
    @MethodSource
    void asPeopleSaveThem(String text, String encoding, String settings) throws IOException {
        Files.writeString(SHOP.directory.resolve("a.csv"), text, Charset.forName(encoding));
        SHOP.load("sources: {a: {file: a.csv, %s, %s}}\ntargets: [{file: out.csv}]", TYPED, settings)
                .succeeds();
        assertThat(SHOP.read("out.csv")).isEqualTo(CLEAN);
    }

    static Stream<Arguments> doubtfulFileFailsNamingTheSettingBeforeTheTargetIsTouched() {
        return Stream.of(
                Arguments.of(
                        "3,x,\"12,50\",2027-01-31",
                        "a.csv:3: amount \"12,50\" is not a decimal(9,2); set decimal-separator: \",\""),
                Arguments.of("3,x,1,03/04/2027", "set date-format: \"dd/MM/yyyy\" or \"MM/dd/yyyy\""),
                Arguments.of("3,x,-0.50-,2027-01-31", "is not a decimal"),
                Arguments.of("8.6,x,1,2027-01-31", "more decimal places than bigint"),
                Arguments.of("1.23457E+11,x,1,2027-01-31", "may have lost digits"),
                Arguments.of("3,x,1.005,2027-01-31", "more decimal places"),
                Arguments.of("3,x,1,2027-02-30", "is not a date"),
                Arguments.of("3,abcdef,1,2027-01-31", "longer than the 5 characters"),
                Arguments.of("3,,1,2027-01-31", "a.csv:3: name is empty, and is NOT NULL"),
                Arguments.of("3,x,1", "has 3 fields and not 4"),
                Arguments.of("3,\"x,1,2027-01-31\n4,y,1,2027-01-31", "a.csv:3: a quote is opened here"),
                Arguments.of("3,é,1,2027-01-31", "a.csv:3: it is not UTF-8 text; set encoding"));
    }

    @ParameterizedTest
    @MethodSource
    void doubtfulFileFailsNamingTheSettingBeforeTheTargetIsTouched(String line, String message) throws IOException {
        TestDatabase database = SHOP.sqlite(
                "CREATE TABLE t (id bigint, name varchar(5) NOT NULL, amount decimal(9,2), day date)",
                "INSERT INTO t (name) VALUES ('old')");
        Files.writeString(
                SHOP.directory.resolve("a.csv"),
                "id,name,amount,day\n1,x,1,2027-01-31\n" + line,
                Charset.forName("ISO-8859-1"));
        SHOP.load("sources: {a: {file: a.csv}}\ntargets: [{connection: db, table: t, truncate: true}]")
                .fails(message);
        assertThat(database.rows("SELECT name FROM t")).containsExactly("old");
    }

    @ParameterizedTest
    @ValueSource(strings = {"x.csv.gz", "x.tsv", "x.json", "x.jsonl", "x.parquet", "x.txt, format: fixed"})
    void everyFormatIsWrittenAppendedToAndReadBack(String file) throws IOException {
        SHOP.write("a.csv", CLEAN);
        String columns = "columns: {order_id: {type: bigint, width: 3}, name: {width: 4}, amount: {type:"
                + " \"decimal(9,2)\", width: 8}, day: {type: date, width: 10}}";
        for (int time = 0; time < 2; time++) {
            SHOP.load("sources: {a: {file: a.csv}}\ntargets: [{file: out/%s, append: true, %s}]", file, columns)
                    .succeeds();
        }
        SHOP.load("sources: {a: {file: out/%s, %s}}\ntargets: [{file: back.csv}]", file, columns)
                .succeeds();
        assertThat(SHOP.read("back.csv")).isEqualTo(CLEAN + CLEAN.substring(CLEAN.indexOf('\n') + 1));
        assertThat(SHOP.directory.resolve("out").toFile().list()).hasSize(1);
    }

    @Test
    void jsonKeepsDigitsAndNestedValuesAndRejectsOnlyItsBadLines() throws IOException {
        SHOP.write(
                "a.jsonl",
                "{\"n\": 0.10000000000000000001}\n{broken\n\n{\"more\": {\"k\": [1.50, null]}, \"n\": null}\n");
        Workshop.Load load = SHOP.load("sources: {a: {file: a.jsonl}}\nreject-limit: 1\ntargets: [{file: out.csv}]")
                .succeeds();
        assertThat(SHOP.read("out.csv")).isEqualTo("n,more\n0.10000000000000000001,\n,\"{\"\"k\"\":[1.50,null]}\"\n");
        assertThat(load.rejects()).map(RejectedRow::getPlace).containsExactly("a.jsonl:2");
    }

    @Test
    void jsonLineIsUtf8WhateverItsFirstBytesAndHasWholeCharacters() throws IOException {
        SHOP.write(
                "a.jsonl",
                "{\"s\": 1}\n\uFEFF{\"s\": 2}\n{\0}\0\n{\"s\": [\"\\ud83d x\"]}\n{\"s\": \"\\ud83d\\ude00\"}\n");
        Workshop.Load load = SHOP.load("sources: {a: {file: a.jsonl}}\nreject-limit: 2\ntargets: [{file: out.csv}]")
                .succeeds();
        assertThat(SHOP.read("out.csv")).isEqualTo("s\n1\n2\n😀\n");
        assertThat(load.rejects()).map(RejectedRow::getPlace).containsExactly("a.jsonl:3", "a.jsonl:4");
    }

    @Test
    void onlyTheFilesThatWereReadAreArchivedAndOnlyAfterSuccess() throws IOException {
        SHOP.write("in/1.csv", "a,b\n1,2\n");
        SHOP.write("in/2.csv", "B;A\n4;3\n");
        SHOP.write("done/1.csv", "yesterday");
        String session = "sources: {s: {file: in/*.csv, archive: done, file-name-column: f, allow-empty: true}}\n"
                + "targets: [{file: out.csv, sql: 'SELECT a, b, f FROM s'}]";
        Workshop.Load load = SHOP.load(session).diesAt("file.after-rename", 1);
        assertThat(DurableFiles.list(SHOP.directory.resolve("in"))).hasSize(2);
        SHOP.write("in/2.csv", "a,b\nreplaced,since\n");
        SHOP.write("in/3.csv", "a,b\nlate,comer\n");
        load.succeeds();
        assertThat(SHOP.read("out.csv")).isEqualTo("a,b,f\n1,2,in/1.csv\n3,4,in/2.csv\n");
        assertThat(SHOP.directory.resolve("in").toFile().list()).containsExactlyInAnyOrder("2.csv", "3.csv");
        assertThat(SHOP.read("done/1.csv")).isEqualTo("yesterday");
        assertThat(SHOP.read("done/1.csv.1")).isEqualTo("a,b\n1,2\n");
        SHOP.load(session).succeeds();
        assertThat(SHOP.load(session).succeeds().counts()).containsExactly(0L, 0L, 0L);
        assertThat(SHOP.read("out.csv")).isEmpty();
        SHOP.load(session.replace("true", "false")).fails("finds no file", "allow-empty");
    }

    @Test
    void partitionsTakeAFileEachOrAShareOfItsKeys() throws IOException {
        TestDatabase database = SHOP.sqlite("CREATE TABLE t (id integer)");
        SHOP.write("1.csv", "id", 50, row -> row == 9 ? "bad" : row);
        SHOP.write("2.csv", "id", 50, row -> 50 + row);
        SHOP.write("list.txt", "1.csv\r\n\r\n2.csv\r\n");
        for (String partitions : List.of("{}", "{count: 3, key: id}")) {
            Workshop.Load load = SHOP.load(
                    "sources: {a: {file-list: list.txt}}\npartitions: %s\nreject-limit: 1\ntargets:"
                            + " [{connection: db, table: t, truncate: true}]",
                    partitions);
            assertThat(load.succeeds().counts()).containsExactly(99L, 99L, 1L);
            assertThat(database.value("SELECT count(*), sum(id) FROM t")).isEqualTo("99|5041");
        }
    }

    @Test
    void mappingBindsValuesSharesStepsAndRejectsByQuery() throws IOException {
        SHOP.write("a.csv", "Row ID,unused", 5, row -> row + ",x");
        Workshop.Load load = SHOP.load("""
                sources: {a: {file: a.csv, columns: {row_id: integer}}}
                macros: {"twice(x)": x * 2}
                steps: {drawn: "SELECT twice(row_id) AS id, random() AS r FROM a WHERE row_id > $$N"}
                rejects: {small: "SELECT 'too small' AS reason, row_id FROM a WHERE row_id <= $$N"}
                reject-limit: 2
                set: {DAY: SELECT $$DAY + $$N, N: SELECT max(id) FROM drawn WHERE false}
                targets:
                  - {file: one.csv, sql: FROM drawn}
                  - {file: two.csv, sql: FROM drawn}
                  - {file: three.json, sql: "SELECT $$TEXT AS t, [1, 2] AS l, sum(id) AS s, NULL AS n FROM drawn"}
                """).succeeds();
        assertThat(SHOP.read("one.csv")).startsWith("id,r\n6,").isEqualTo(SHOP.read("two.csv"));
        assertThat(SHOP.read("three.json")).isEqualTo("[\n{\"t\":\"it's\",\"l\":\"[1,2]\",\"s\":24,\"n\":null}\n]\n");
        assertThat(load.assignments)
                .map(each -> each.getName() + "=" + each.getText())
                .containsExactly("DAY=2027-02-02");
        assertThat(load.rejects())
                .map(each -> each.getReason() + each.getRow())
                .containsExactly("too small1", "too small2");
    }

    static Stream<Arguments> mistakeInASessionIsExplained() {
        String file = "targets: [{file: out.csv, sql: \"%s\"}]";
        String table = "targets: [{connection: db, table: %s}]";
        return Stream.of(
                Arguments.of(file.formatted("SELECT FROM WHERE"), "w.yaml:7: syntax error"),
                Arguments.of(file.formatted("SELECT nope FROM a"), "Source a has id, v"),
                Arguments.of(file.formatted("FROM read_csv('a.csv')"), "reads only the session's sources"),
                Arguments.of(file.formatted("COPY a TO 'out.csv'"), "must be one query"),
                Arguments.of(file.formatted("SELECT id + 1 FROM a"), "give it a type in its source's columns"),
                Arguments.of(file.formatted("SELECT error('no ' || id) FROM a"), "w.yaml:7: no 1"),
                Arguments.of(
                        "checks: {full: \"SELECT count(*) > 9, 'only ' || count(*) FROM a\"}\n" + table.formatted("t"),
                        "check full failed: only 2"),
                Arguments.of("set: {N: SELECT max(id) FROM a}\n" + file.formatted("FROM a"), "takes the max of text"),
                Arguments.of(table.formatted("t, mode: upsert"), "the key id = 1 comes twice"),
                Arguments.of(table.formatted("t, sql: SELECT 1 AS other"), "table t has no column other"),
                Arguments.of(table.formatted("$$TEXT"), "no such table: it's"));
    }

    @ParameterizedTest
    @MethodSource
    void mistakeInASessionIsExplained(String keys, String message) throws IOException {
        TestDatabase database = SHOP.sqlite("CREATE TABLE t (id integer PRIMARY KEY, v text)");
        SHOP.write("a.csv", "id,v\n1,x\n1,y\n");
        SHOP.load("sources: {a: {file: a.csv}}\n%s", keys).fails(message);
        assertThat(database.count("t")).isZero();
        assertThat(SHOP.directory.toFile().list()).containsExactlyInAnyOrder("a.csv", "test.db");
    }

    @Test
    void largeFileThatFlowsPastStoredOnesKeepsItsRowsOrderAndTypes() throws IOException {
        String padding = "x".repeat(40);
        SHOP.write("a.csv", "id,amount,pad", 100_000, row -> row + "," + row + ".50," + padding);
        SHOP.write("b.csv", "id,name\n0,even\n1,odd\n7,unused\n");
        String session = """
                sources:
                  a: {file: a.csv, columns: {id: integer, amount: "decimal(9,2)"}}
                  b: {file: b.csv, columns: {id: integer}}
                targets: [{file: out.csv, sql: "%s"}]
                """;

        SHOP.load(session, "FROM a").succeeds();
        assertThat(SHOP.directory.resolve("out.csv")).hasSameBinaryContentAs(SHOP.directory.resolve("a.csv"));
        SHOP.load(
                        session,
                        "SELECT name, count(a.id) n, sum(amount) s FROM b LEFT JOIN a ON a.id % 2 = b.id"
                                + " GROUP BY 1 ORDER BY 1")
                .succeeds();
        assertThat(SHOP.read("out.csv"))
                .isEqualTo("name,n,s\neven,50000,2500075000.00\nodd,50000,2500025000.00\nunused,0,\n");
        SHOP.load(session, "SELECT CAST(pad AS integer) FROM a JOIN b USING (id)")
                .fails(padding);
    }

    @Test
    @Tag("long")
    void fileLoadThatIsKilledAtRandomPointsGivesACleanRunsBytes() throws IOException {
        SHOP.write("a.csv", "id,name", 60_000, row -> row + ",name " + row);
        String session = "sources: {a: {file: a.csv}}\ntargets: [{file: %s, append: true}]";
        Random random = new Random(1);
        SHOP.load(session, "clean.csv").succeeds();
        SHOP.load(session, "killed.csv").succeeds();
        SHOP.load(session, "clean.csv").succeeds();

        Workshop.Load load = SHOP.load(session, "killed.csv");
        for (int kill = 0; kill < 2; kill++) {
            load.diesAt("spool.after-batch", 1 + random.nextInt(7));
        }
        for (String point :
                List.of("spool.before-seal", "spool.after-seal", "file.before-rename", "file.after-rename")) {
            load.diesAt(point, 1);
        }
        load.succeeds();

        assertThat(SHOP.directory.resolve("killed.csv")).hasSameBinaryContentAs(SHOP.directory.resolve("clean.csv"));
        assertThat(SHOP.directory.toFile().list()).containsExactlyInAnyOrder("a.csv", "clean.csv", "killed.csv");
    }
}
