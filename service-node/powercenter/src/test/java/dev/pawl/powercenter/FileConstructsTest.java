package dev.pawl.powercenter;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HexFormat;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Mainframe records, XML, and what a file target can do beside rows. The expected rows follow PowerCenter's manuals.
 */
class FileConstructsTest {
    private final TestMapping mapping = new TestMapping("m");
    private Trial trial;

    @BeforeEach
    void begin(@TempDir Path directory) {
        trial = new Trial(directory);
    }

    private static Xml item(String name, String type, int digits, int bytes, String... more) {
        return new Xml(
                        "SOURCEFIELD",
                        "NAME=" + name,
                        "DATATYPE=" + type,
                        "PRECISION=" + digits,
                        "PHYSICALLENGTH=" + bytes,
                        "LEVEL=5")
                .with(more);
    }

    private void records(Xml layout, Xml... items) {
        mapping.objects.add(new Xml("SOURCE", "NAME=SALES", "DATABASETYPE=VSAM")
                .add(layout, new Xml("SOURCEFIELD", "NAME=REC", "LEVEL=1", "FIELDTYPE=GRPITEM").add(items)));
        mapping.xml.add(new Xml("INSTANCE", "NAME=SALES", "TRANSFORMATION_NAME=SALES", "TYPE=SOURCE"));
    }

    @Test
    void cobolRecordGivesARowForEachOccurrenceAndKeepsItsBlanks() throws IOException {
        records(
                new Xml("FLATFILE", "CODEPAGE=IBM037", "NULL_CHARACTER=*"),
                item("STORE", "string", 4, 4),
                item("UNUSED", "number", 2, 2, "PICTURETEXT=9(2)"),
                new Xml("SOURCEFIELD", "NAME=QUARTER", "OCCURS=2", "FIELDTYPE=GRPITEM")
                        .add(item("AMOUNT", "number", 5, 3, "SCALE=2", "PICTURETEXT=S9(3)V9(2)", "USAGE=COMP-3")),
                item("DELTA", "number", 2, 2, "PICTURETEXT=S9(2)", "USAGE_FLAGS=SIGNED,TRAILING_SIGN"));
        mapping.add(
                "Normalizer",
                "NRM",
                "STORE string(4) < SALES.STORE",
                "AMOUNT decimal(5,2) < SALES.AMOUNT",
                "DELTA decimal(2) < SALES.DELTA",
                "GK bigint ~ PORTTYPE=GENERATED KEY/OUTPUT ~ REF_SOURCE_FIELD=QUARTER ~ SEQUENCE_GENERATOR_VALUE=7",
                "GCID integer ~ PORTTYPE=GENERATED COLUMN ID/OUTPUT ~ REF_SOURCE_FIELD=QUARTER");
        mapping.output(
                "out",
                "k bigint < NRM.GK",
                "q int < NRM.GCID",
                "s string(4) < NRM.STORE",
                "a number(5,2) < NRM.AMOUNT",
                "d int < NRM.DELTA");
        Files.write(
                trial.path("SALES.txt"),
                HexFormat.of()
                        .parseHex("C1C24040" + "E7E7" + "12345C" + "00050D" + "F1D2" + "C3404040" + "F0F0" + "1234FF"
                                + "00000C" + "F0C0" + "5C404040" + "F0F0" + "00100C" + "5C4040" + "5C5C"));
        trial.run(mapping.objects);

        assertThat(trial.read("out.out"))
                .containsExactly("7,1,AB  ,123.45,-12", "7,2,AB  ,-0.50,-12", "8,1,,1.00,", "8,2,,,");
        assertThat(trial.rejected()).isOne();
    }

    @Test
    void redefinedItemsShareTheirBytesInRecordsWithALineEndBetween() throws IOException {
        records(
                new Xml("FLATFILE", "CODEPAGE=MS1252", "PADBYTES=1", "NULL_CHARACTER=*"),
                item("DATE", "number", 3, 3, "PICTURETEXT=9(3)", "REDEFINES=DATE"),
                item("RAW", "string", 3, 3, "REDEFINES=DATE"),
                item("END", "string", 1, 1));
        mapping.add(
                "Normalizer",
                "NRM",
                "DATE decimal(3) < SALES.DATE",
                "RAW string(3) < SALES.RAW",
                "END string(1) < SALES.END");
        mapping.output("out", "n int < NRM.DATE", "r string(3) < NRM.RAW", "e string(1) < NRM.END");
        trial.write("SALES.txt", "012x", "n/ay");
        trial.run(mapping.objects);

        assertThat(trial.read("out.out")).containsExactly("12,012,x", ",n/a,y");
        assertThat(trial.notes()).contains("do not fit a redefined item");
    }

    @Test
    void sequentialFileIsWrittenWithZonedNumbersAndReadBack() throws IOException {
        mapping.file("in", "name string(9)", "amount decimal(9,3)");
        mapping.target("out", "out", null, "n CHAR(3) < SQ_in.name", "a ZONED(5,2) < SQ_in.amount", "gap UZONED(2)");
        mapping.session()
                .add(TestMapping.extension(
                        "out", "PowerExchange Writer for Sequential files", "@File Name Override=pay.dat"));
        trial.write("in.txt", "Anders,12.345", "B,-0.1", "C,1000");
        trial.run(mapping.objects);

        assertThat(trial.read("pay.dat")).containsExactly("And0123E00", "B  0001}00");
        assertThat(trial.rejected()).isOne();

        TestMapping reader = new TestMapping("m");
        reader.source("pay", null, "n CHAR(3)", "a ZONED(5,2)");
        reader.definition("pay").with("DATABASETYPE=PWX_SEQ_NRDB2");
        reader.output("back", "n string(3) < SQ_pay.n", "a number(5,2) < SQ_pay.a");
        Files.writeString(trial.path("pay.txt"), "And0123EB  0001}", Charset.forName("IBM037"));
        trial.run(reader.objects);
        assertThat(trial.read("back.out")).containsExactly("And,12.35", "B  ,-0.10");
    }

    @Test
    void fixedRecordsAreReadByTheirLengthAndBytesPassThrough() throws IOException {
        Xml layout = new Xml("FLATFILE", "CODEPAGE=MS1252", "PADBYTES=0", "NULL_CHARACTER=*", "SKIPROWS=1");
        mapping.source("in", layout, "id number(2)", "name string(3)");
        mapping.target(
                "out",
                "out",
                TestMapping.delimited("CODEPAGE=MS1252"),
                "id int < SQ_in.id",
                "name string(3) < SQ_in.name");
        Files.writeString(trial.path("in.txt"), "IDNAM01xÁ02abc");
        trial.run(mapping.objects);

        assertThat(trial.read("out.out")).containsExactly("1,xÁ", "2,abc");
    }

    @Test
    void unclosedQuoteCostsOnlyItsLine() throws IOException {
        mapping.source("in", TestMapping.delimited("QUOTE_CHARACTER=DOUBLE"), "id integer", "name string(9)");
        mapping.output("out", "id int < SQ_in.id");
        mapping.session("@Custom Properties=RemoveOutputHeaderHash=Yes;Unheard=7;")
                .add(TestMapping.extension("out", "File Writer", "@Header Options=Output Field Names"));
        trial.write("in.txt", "1,\"a", "2,\"b,c\"", "3,d");
        trial.run(mapping.objects);

        assertThat(trial.read("out.out")).containsExactly("id", "2", "3");
        assertThat(trial.notes()).contains("passes over the setting Unheard = 7");
    }

    @Test
    void eachTransactionGoesToTheFileThatItsFirstRowNames() throws IOException {
        mapping.file("in", "name string(9)", "id integer");
        mapping.add(
                "Transaction Control",
                "TC",
                "name string(9) < SQ_in.name",
                "id integer < SQ_in.id",
                "@Transaction Control Condition=DECODE(id, 3, TC_COMMIT_BEFORE, 4, TC_COMMIT_BEFORE, 5,"
                        + " TC_COMMIT_BEFORE, 6, TC_ROLLBACK_AFTER, TC_CONTINUE_TRANSACTION)");
        mapping.output("out", "id int < TC.id", "FileName string(99) < TC.name ~ ISFILENAMEFIELD=YES");
        trial.write("in.txt", "a,1", "ignored,2", "b,3", "b,4", "c,5", "c,6");
        trial.run(mapping.objects);

        assertThat(trial.read("a")).containsExactly("1", "2");
        assertThat(trial.read("b")).containsExactly("4");
        assertThat(trial.path("c")).doesNotExist();
        trial.write("in.txt", "../up,1");
        assertThatThrownBy(() -> trial.run(mapping.objects)).hasMessageContaining("has a directory");
    }

    @Test
    void commandsGiveTheHeaderAndTheFooterOrTakeTheRows() throws IOException {
        mapping.file("in", "id integer");
        mapping.output("out", "id int < SQ_in.id");
        mapping.output("piped", "id int < SQ_in.id");
        mapping.session()
                .add(
                        TestMapping.extension(
                                "out",
                                "File Writer",
                                "@Header Options=Use header command output",
                                "@Header Command=echo 'H, one'; echo; echo ' two'",
                                "@Footer Command=wc -l < .\\out.out"),
                        TestMapping.extension(
                                "piped", "File Writer", "@Output Type=Command", "@Command=sort -r > sorted"));
        trial.write("in.txt", "1", "2");
        trial.run(mapping.objects);

        assertThat(trial.read("out.out")).containsExactly("H, one", "", " two", "1", "2", "5");
        assertThat(trial.read("sorted")).containsExactly("2", "1");
        assertThat(trial.path(".")).isDirectoryNotContaining("glob:**.{output,footer}");
        assertThat(trial.notes()).contains("outside exactly-once", "backslashes");
    }

    @Test
    void xmlViewsAreJoinedByTheirGeneratedKeysAndWrittenBack() throws IOException {
        mapping.source(
                        "doc",
                        null,
                        "XPK_order bigint ~ GROUP=X_order",
                        "no xsd:string(9) ~ GROUP=X_order",
                        "day xsd:date ~ GROUP=X_order",
                        "FK_order bigint ~ GROUP=X_line",
                        "qty xsd:decimal(5,1) ~ GROUP=X_line")
                .with("TYPE=XML Source Qualifier");
        mapping.definition("doc").with("DATABASETYPE=XML");
        mapping.output("heads", "k bigint < SQ_doc.XPK_order", "no string(9) < SQ_doc.no");
        mapping.output("lines", "k bigint < SQ_doc.FK_order", "qty number(5,1) < SQ_doc.qty");
        trial.write(
                "doc.txt",
                "<all><order no='a&amp;b'><day>2027-01-31</day><line><qty>1.5</qty></line><line qty='2'/></order>",
                "<order no='c'><day/><line qty='3'/></order></all>");
        mapping.target(
                "copy",
                "copy",
                null,
                "XPK_all bigint ~ GROUP=X_all",
                "XPK_order bigint < SQ_doc.XPK_order ~ GROUP=X_order",
                "FK_all bigint ~ GROUP=X_order",
                "day xsd:date < SQ_doc.day ~ GROUP=X_order",
                "FK_order bigint < SQ_doc.FK_order ~ GROUP=X_line",
                "qty xsd:integer < SQ_doc.qty ~ GROUP=X_line");
        mapping.definition("copy").with("DATABASETYPE=XML");
        trial.run(mapping.objects);
        trial.run(mapping.objects);

        assertThat(trial.read("heads.out")).containsExactly("3,a&b", "4,c");
        assertThat(trial.read("lines.out")).containsExactly("3,1.5", "3,2.0", "4,3.0");
        assertThat(String.join("", trial.read("copy.out")).replaceAll("\\s*<", "<"))
                .endsWith("<all><order><day>2027-01-31</day><line><qty>2</qty></line><line><qty>2</qty></line>"
                        + "</order><order><line><qty>3</qty></line></order></all>");
    }

    @Test
    void runsThatMayOverlapEachHaveTheirOwnFileOfACommandsOutput() throws IOException {
        mapping.file("in", "id integer");
        mapping.output("out", "id int < SQ_in.id");
        mapping.session()
                .add(TestMapping.extension(
                        "in", "File Reader", "@Input Type=Command", "@Command=ls *.input >> seen; echo 7"));
        mapping.objects.add(TestMapping.workflow("@Allow concurrent run with unique run instance name=YES"));
        trial.run(mapping.objects);
        trial.run(mapping.objects);
        assertThat(trial.read("out.out")).containsExactly("7");
        assertThat(trial.read("seen")).hasSize(2).doesNotHaveDuplicates();
        assertThat(trial.path(".")).isDirectoryNotContaining("glob:**.input");
    }

    @Test
    void numberThatNoRoundingFitsIntoAStringPortRejectsItsRow() throws IOException {
        mapping.file("in", "n double");
        mapping.add("Expression", "EXP", "n string(5) < SQ_in.n");
        mapping.output("out", "n string(9) < EXP.n");
        trial.write("in.txt", "12.3456", "", "1234567");
        trial.run(mapping.objects);
        assertThat(trial.read("out.out")).containsExactly("12.35", "");
        assertThat(trial.rejected()).isOne();
    }
}
