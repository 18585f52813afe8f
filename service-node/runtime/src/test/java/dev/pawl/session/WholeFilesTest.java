package dev.pawl.session;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pawl.harness.TestDatabase;
import dev.pawl.wire.RejectedRow;
import java.io.IOException;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.sql.SQLException;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A file gives all its rows and no others, or a message that names the setting which decides. */
class WholeFilesTest {
    @RegisterExtension
    static final Workshop SHOP = Workshop.inThisJvm();

    private static final String COPY = "sources: {a: {file: %s}}\ntargets: [{file: out.txt}]";
    private static final String FIXED =
            "a.dat, format: fixed, columns: {id: {type: integer, width: 3}, name: {width: 6}, n: {width: 4}}";

    @ParameterizedTest
    @ValueSource(
            strings = {
                "a.csv",
                "a.csv.gz",
                "a.csv, header: false",
                "a.tsv, header: false, skip-rows: 1",
                "a.json",
                "a.jsonl",
                "a.jsonl.gz",
                "a.parquet",
                FIXED,
                FIXED + ", header: true"
            })
    void emptyFileOfAnyFormatEmptiesNoTableUnlessThatIsAllowed(String file) throws IOException {
        TestDatabase database =
                SHOP.sqlite("CREATE TABLE t (id integer, name text, n text)", "INSERT INTO t (id) VALUES (1)");
        String session = "sources: {a: {file: %s}}\ntargets: [{connection: db, table: t, truncate: true}]";
        String name = file.split(",")[0];
        for (String text : name.matches(".*(gz|parquet)") ? List.of("") : List.of("", "\uFEFF", "\r\n\n")) {
            SHOP.write(name, text);
            SHOP.load(session, file).fails(name + " is empty", "allow-empty");
        }
        assertThat(database.count("t")).isOne();

        SHOP.load(session, file + ", allow-empty: true").succeeds();
        assertThat(database.count("t")).isZero();
    }

    static Stream<Arguments> givesItsRows() {
        return Stream.of(
                Arguments.of("a.csv", "a,b\n", "a,b\n"),
                Arguments.of("a.json, columns: {a: text}", "[]", "a\n"),
                Arguments.of("a.csv", "a,b\n1,2\n,\n\n3,4\n,\n\n\u001A", "a,b\n1,2\n,\n3,4\n,\n"),
                Arguments.of(
                        "a.csv, empty-rows: keep", "a,b\n ,2\n,\n\t,\n , \n", "a,b\n ,2\n,\n\"\t\",\n\" \",\" \"\n"),
                Arguments.of("a.csv, header: false", "1,5;x\n2;y\n3;z", "column1,column2\n\"1,5\",x\n2,y\n3,z\n"),
                Arguments.of("a.csv", "a\n\n1\n\n2\n", "a\n\n1\n\n2\n"),
                Arguments.of("a.csv, header: false", ",\n1,2\n", "column1,column2\n,\n1,2\n"),
                Arguments.of("a.csv, empty-rows: keep", "a\n1\n\n", "a\n1\n\n"),
                Arguments.of("a.csv, empty-rows: skip", "a,b\n,\n1,2\n,\n,\n", "a,b\n1,2\n"),
                Arguments.of("a.csv, columns: {b: text}", "Report\na;b\n1;2\n", "a,b\n1,2\n"),
                Arguments.of("a.csv, skip-rows: 0, delimiter: ;", "name\nLyon, FR\n", "name\n\"Lyon, FR\"\n"),
                Arguments.of("a.jsonl, null-text: NA", "{\"a\": \"NA\", \"b\": \"\"}", "a,b\n,\"\"\n"),
                Arguments.of("a.csv, null-text: NA, columns: {a: integer}", "a,b\n\"NA\",\"NA\"\n", "a,b\n,NA\n"),
                Arguments.of("a.csv", "a\n\"\u001A\"\n\"\uFEFFx\"\n", "a\n\"\u001A\"\n\"\uFEFFx\"\n"),
                Arguments.of("a.tsv", "a,x\tb\n1,5\t2\n", "\"a,x\",b\n\"1,5\",2\n"),
                Arguments.of(FIXED, "001Zoë   1234\n             \n\n", "id,name,n\n1,Zoë,1234\n,,\n"),
                Arguments.of(FIXED + ", width-unit: bytes", "001Zoë  1234\n", "id,name,n\n1,Zoë,1234\n"),
                Arguments.of(FIXED + ", ragged: short", "001Zoë\n", "id,name,n\n1,Zoë,\n"));
    }

    @ParameterizedTest
    @MethodSource
    void givesItsRows(String file, String text, String rows) throws IOException {
        SHOP.write(file.split(",")[0], text);
        SHOP.load(COPY, file).succeeds();
        assertThat(SHOP.read("out.txt")).isEqualTo(rows);
    }

    static Stream<Arguments> doubtFailsWhateverTheRejectLimit() {
        return Stream.of(
                Arguments.of("a.csv", "name\nLyon, FR\nGraz, AT\n", "set skip-rows: 0 and delimiter"),
                Arguments.of("a.csv", "id,,,\n1,a,b,c\n2,d,e,f\n", "set skip-rows: 1"),
                Arguments.of("a.csv, ragged: true", "Report\n\na;b\n1;2\n", "set skip-rows: 2"),
                Arguments.of("a.csv", ",,\nx,y,z\nu,v,w\n", "set skip-rows: 1"),
                Arguments.of("a.csv", "1,x\n2,y\n", "set header: false"),
                Arguments.of("a.csv", "id,na", "allow-empty"),
                Arguments.of("a.csv, header: false", "1,5;2,5\n3,5;4,5\n", "set delimiter"),
                Arguments.of("a.csv, header: false", "1,5;x\n3,5;y\n4,", "set delimiter"),
                Arguments.of("a.csv", "price,net;name\n1,5;x\n4,2", "set delimiter"),
                Arguments.of("a.csv, header: false", "1, x\n2, y\n", "set delimiter: \", \""),
                Arguments.of("a.csv", "a\n1\n\n", "a.csv:3: from here to its end"),
                Arguments.of("a.csv", "a,b\n1,2\n,\n,\n", "empty-rows: skip"),
                Arguments.of("a.jsonl", "{}\n{}\n", "none has a key"),
                Arguments.of(FIXED, "001Zoë  1234\n", "a.dat:1: the line has characters of several bytes"),
                Arguments.of(FIXED, "001Zoë  1234     \n", "width-unit"),
                Arguments.of(FIXED + ", ragged: true", "001Zoë  12\n", "width-unit"));
    }

    @ParameterizedTest
    @MethodSource
    void doubtFailsWhateverTheRejectLimit(String file, String text, String message) throws IOException {
        SHOP.write(file.split(",")[0], text);
        SHOP.load("reject-limit: unlimited\n" + COPY, file).fails(message);
    }

    @Test
    void rowsOfNullsCountTheSameInAFileThatIsReadInBlocks() throws IOException {
        String padding = "x".repeat(100);
        SHOP.write("a.csv", "a,b", 100_000, row -> row % 2 == 0 ? row + "," + padding : ",");
        assertThat(SHOP.load(COPY, "a.csv").succeeds().counts()).containsExactly(100_000L, 100_000L, 0L);

        SHOP.write("a.csv", "a,b", 400_000, row -> row <= 40_000 ? row + "," + padding : ",");
        SHOP.load(COPY, "a.csv").fails("a.csv:40002: from here to its end");
    }

    @Test
    void firstRowCountsTheColumnsHoweverLongItIs() throws IOException {
        String row = "x".repeat(100_000) + ",1\n";
        SHOP.write("a.csv", row);
        SHOP.load(COPY, "a.csv, header: false").succeeds();
        assertThat(SHOP.read("out.txt")).isEqualTo("column1,column2\n" + row);
    }

    @Test
    void pointOfAJsonNumberIsNeverAThousandsSeparator() throws IOException {
        SHOP.write("a.jsonl", "{\"n\": \"1.250\"}\n{\"n\": 1.250}\n");
        SHOP.load(COPY, "a.jsonl, decimal-separator: ',', thousands-separator: ., columns: {n: double}")
                .fails("a.jsonl:2: n is a JSON number");
    }

    @Test
    void headerOfAJoinedFileIsNoRow() throws IOException {
        SHOP.write("a.csv", "a,b\n1,b\na,b\n2,y\n\uFEFFa,b\n");
        Workshop.Load load = SHOP.load("reject-limit: 2\n" + COPY, "a.csv").succeeds();

        assertThat(SHOP.read("out.txt")).isEqualTo("a,b\n1,b\n2,y\n");
        assertThat(load.rejects()).map(RejectedRow::getPlace).containsExactly("a.csv:3", "a.csv:5");
    }

    @Test
    void commaAtTheEndOfAnOnlyColumnIsNotDropped() throws IOException {
        SHOP.write("a.csv", "a\nx\ny,\n");
        SHOP.load(COPY, "a.csv").fails("a.csv:3: the row has 2 fields and not 1", "delimiter");
    }

    @Test
    void emptyArrayIsStillChecked() throws IOException {
        SHOP.write("a.json", "[]");
        String session = "checks: {some: SELECT count(id) > 0 FROM a}\n" + COPY;
        SHOP.load(session, "a.json, columns: {id: integer}").fails("check some failed");
        SHOP.load(session, "a.json").fails("no rows to show its columns");
        assertThat(SHOP.directory.resolve("out.txt")).doesNotExist();
    }

    @Test
    void directoryIsNotTakenForNoFile() throws IOException {
        SHOP.write("in/a.csv", "a\n1\n");
        SHOP.load(COPY, "in, allow-empty: true").fails("is a directory", "in/*.csv");
    }

    @Test
    void shortFixedLinesAreRejects() throws IOException {
        SHOP.write("a.dat", "001north 1234\n002south\n003west  12");
        Workshop.Load load = SHOP.load("reject-limit: 2\n" + COPY, FIXED).succeeds();

        assertThat(SHOP.read("out.txt")).isEqualTo("id,name,n\n1,north,1234\n");
        assertThat(load.rejects()).map(RejectedRow::getPlace).containsExactly("a.dat:2", "a.dat:3");
        assertThat(load.rejects().get(1).getReason()).contains("11 of the 13 characters", "may be cut short");
    }

    @Test
    void widthsInBytesAreThoseOfTheFilesEncoding() throws IOException {
        Files.writeString(SHOP.directory.resolve("a.dat"), "001日本  1234\n", Charset.forName("Shift_JIS"));
        String layout = FIXED + ", encoding: Shift_JIS, width-unit: bytes";
        SHOP.load("sources: {a: {file: %s}}\ntargets: [{file: out.txt}, {file: b%1$s}]", layout)
                .succeeds();

        assertThat(SHOP.read("out.txt")).isEqualTo("id,name,n\n1,日本,1234\n");
        assertThat(Files.readString(SHOP.directory.resolve("ba.dat"), Charset.forName("Shift_JIS")))
                .isEqualTo("  1日本  1234\n");
    }

    @Test
    void importedLayoutStillTakesAnEmptyFileAndEmptyLines() throws IOException {
        String imported = "a.txt, format: csv, delimiter: ',', encoding: UTF-8, header: false, skip-rows: 0,"
                + " ragged: true, columns: {a: text, b: text}";
        SHOP.write("a.txt", "");
        SHOP.load(COPY, imported).succeeds();
        SHOP.write("a.txt", "1\n\n,\n,\n");
        SHOP.load(COPY, imported).succeeds();
        assertThat(SHOP.read("out.txt")).isEqualTo("a,b\n1,\n,\n,\n");
    }

    @Test
    void noFileToReadLeavesWhatAnAppendedFileHolds() throws IOException {
        SHOP.write("out.csv", "a\n1\n");
        SHOP.load("sources: {a: {file: a.csv, allow-empty: true}}\n"
                        + "targets: [{file: out.csv, append: true}, {file: out.json}]")
                .succeeds();

        assertThat(SHOP.read("out.csv")).isEqualTo("a\n1\n");
        assertThat(SHOP.read("out.json")).isEqualTo("[\n]\n");
    }

    static Stream<Arguments> parquetFilesGetTheTypeThatHoldsAll() {
        return Stream.of(
                Arguments.of("10::BIGINT", "10.75::DOUBLE", "10", "10.75"),
                Arguments.of("7::INTEGER", "1.125", "7.000", "1.125"),
                Arguments.of("0.1::FLOAT", "0.123456789012::DOUBLE", "0.1", "0.123456789012"),
                Arguments.of("NULL::INTEGER", "'007'", "", "007"),
                Arguments.of(
                        "DATE '2027-01-31'",
                        "TIMESTAMP '2027-02-01 12:00:00'",
                        "2027-01-31 00:00:00",
                        "2027-02-01 12:00:00"));
    }

    @ParameterizedTest
    @MethodSource
    void parquetFilesGetTheTypeThatHoldsAll(String one, String other, String oneRead, String otherRead)
            throws IOException, SQLException {
        parquet("1.parquet", one);
        parquet("2.parquet", other);
        parquet("3.parquet", one);
        SHOP.load(COPY, "'[12].parquet'").succeeds();
        assertThat(SHOP.read("out.txt").lines()).containsExactly("n", oneRead, otherRead);
        SHOP.load(COPY, "'[23].parquet'").succeeds();
        assertThat(SHOP.read("out.txt").lines()).containsExactly("n", otherRead, oneRead);
    }

    @Test
    void wholeAndFloatingNumbersOfSeveralFilesAddUpInAMapping() throws IOException, SQLException {
        parquet("1.parquet", "9007199254740993");
        parquet("2.parquet", "10.75::DOUBLE");
        SHOP.load("sources: {a: {file: '*.parquet'}}\ntargets: [{file: out.txt, sql: SELECT sum(n) AS n FROM a}]")
                .succeeds();
        assertThat(SHOP.read("out.txt")).matches("n\n9007199254741003\\.750*\n");
    }

    @Test
    void filesThatNoTypeHoldsAreNamedAndTextBesideParquetStaysAsItIs() throws IOException, SQLException {
        parquet("1.parquet", "7");
        parquet("2.parquet", "'007'");
        SHOP.load(COPY, "'*.parquet'").fails("n is integer in 1.parquet, but text in 2.parquet", "columns");

        SHOP.write("3.csv", "n\n008\n");
        SHOP.load(COPY, "'[123].*'").succeeds();
        assertThat(SHOP.read("out.txt")).isEqualTo("n\n7\n007\n008\n");
    }

    @Test
    void partitionsHoldTheirFilesToTheColumnsAndTypesOfTheWholeSource() throws IOException, SQLException {
        TestDatabase database = SHOP.sqlite("CREATE TABLE t (n text, m text)");
        String session = "sources: {a: {file: '%s'}}\npartitions: {}\ntargets: [{connection: db, table: t}]";
        SHOP.write("1.csv", "n,m\n1,2\n");
        SHOP.write("2.csv", "n\n3\n");
        SHOP.load(session, "*.csv").fails("2.csv has the columns [n]");

        parquet("1.parquet", "7");
        parquet("2.parquet", "1.5");
        SHOP.load(session, "*.parquet").succeeds();
        assertThat(database.rows("SELECT n FROM t ORDER BY n")).containsExactly("1.5", "7.0");
    }

    private static void parquet(String name, String value) throws SQLException {
        OtherReader.duckDb("COPY (SELECT %s AS n) TO '%s'".formatted(value, SHOP.directory.resolve(name)));
    }
}
