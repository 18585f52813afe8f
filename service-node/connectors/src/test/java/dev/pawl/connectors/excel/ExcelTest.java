package dev.pawl.connectors.excel;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.pawl.spi.Options;
import dev.pawl.spi.contract.FormatContract;
import dev.pawl.spi.contract.FormatTrial;
import dev.pawl.spi.contract.TrialHost;
import dev.pawl.spi.format.DeclaredColumn;
import dev.pawl.spi.format.Layout;
import dev.pawl.spi.format.StyleKeys;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Workbooks put together part by part, as programs other than LibreOffice write them. */
class ExcelTest {
    private static final String HEADER =
            "<row r='1'><c t='inlineStr'><is><t>id</t></is></c><c t='s'><v>0</v></c></row>";

    @TempDir
    Path directory;

    @Test
    void keepsTheContract() {
        assertThat(new FormatContract(new Excel(), new TrialHost(directory), "rows.xlsx")
                        .except("")
                        .showingCuts()
                        .breaches())
                .isEmpty();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '~', textBlock = """
            <c><v>0.30000000000000004</v></c>               | text   | 0.3
            <c><v>0.30000000000000004</v></c>               | double | 0.30000000000000004
            <c><v>1.23456789012345E+14</v></c>              | text   | 123456789012345
            <c><v>1.5E-7</v></c>                            | text   | 0.00000015
            <c><v>7.0</v></c>                               | text   | 7
            <c s='1'><v>46418</v></c>                       | text   | 2027-01-31
            <c s='1'><v>46418.5</v></c>                     | text   | 2027-01-31 12:00:00
            <c s='1'><v>1</v></c>                           | date   | 1900-01-01
            <c s='2'><v>0.99998842592592593</v></c>         | time   | 23:59:59
            <c s='3'><v>1.5</v></c>                         | text   | 36:00:00
            <c s='4'><v>501</v></c>                         | text   | 00501
            <c s='5'><v>12.5</v></c>                        | text   | 12.5
            <c t='b'><v>1</v></c>                           | text   | true
            <c t='d'><v>2027-01-31T00:00:00Z</v></c>        | date   | 2027-01-31
            <c><f>A2*2</f><v>2</v></c>                      | bigint | 2
            <c t='s'><v>1</v></c>                           | text   | a_x0041_b
            <c t='str'><f>""</f><v></v></c>                 | text   |
            """)
    void cellGivesItsValue(String cell, String type, String value) throws IOException {
        assertThat(read(type, Options.NONE, "", row(2, cell), "").rows()).containsExactly(Arrays.asList("2", value));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '~', textBlock = """
            <c><v>4.1111111111111101E+15</v></c>            | more than 15 digits
            <c><f>A2*2</f></c>                              | no saved value
            <c><f>A2*2</f><v>0</v></c>                      | no saved value
            <c t='e'><v>#N/A</v></c>                        | null-text: "#N/A"
            <c s='1'><v>60</v></c>                          | no day of the calendar
            <c s='1'><v>0</v></c>                           | no day of the calendar
            <c r='D2'><v>1</v></c>                          | the cell D2
            """)
    void cellWithNoSureValueIsAReject(String cell, String reason) throws IOException {
        FormatTrial.Reading reading = read("text", Options.NONE, "<calcPr fullCalcOnLoad='1'/>", row(2, cell), "");
        assertThat(reading.rows()).isEmpty();
        assertThat(reading.rejects()).singleElement().asString().contains("rows.xlsx[Data]:2", reason);
    }

    @Test
    void daysMayCountFrom1904() throws IOException {
        assertThat(read("date", Options.NONE, "<workbookPr date1904='1'/>", row(2, "<c s='1'><v>44956</v></c>"), "")
                        .rows())
                .containsExactly(List.of("2", "2027-01-31"));
    }

    @Test
    void mergedCellsAreReadAsTheSourceSays() throws IOException {
        String rows = row(2, "<c><v>5</v></c>") + row(3, "<c><v>99</v></c>") + row(4, "");
        String merged = "<mergeCells><mergeCell ref='B2:B3'/></mergeCells>";
        assertThatThrownBy(() -> read("text", Options.NONE, "", rows, merged))
                .hasMessageContainingAll("B2:B3", "merged-cells");
        assertThat(read("text", Options.NONE.with(Excel.MERGED_CELLS, Excel.MergedCells.FILL), "", rows, merged)
                        .rows())
                .map(row -> row.get(1))
                .containsExactly("5", "5", null);
        assertThat(read("text", Options.NONE.with(Excel.MERGED_CELLS, Excel.MergedCells.FIRST), "", rows, merged)
                        .rows())
                .map(row -> row.get(1))
                .containsExactly("5", null, null);
    }

    @Test
    void typedCellsAreReadBesideTextInAnotherStyle() throws IOException {
        Options german =
                Options.NONE.with(StyleKeys.DECIMAL_SEPARATOR, ",").with(StyleKeys.DATE_FORMAT, "DD.MM.YYYY HH24:MI");
        assertThat(read(
                                "decimal(9,3)",
                                german,
                                "",
                                row(2, "<c><v>1.234</v></c>") + row(3, "<c t='str'><v>2,5</v></c>"),
                                "")
                        .rows())
                .map(row -> row.get(1))
                .containsExactly("1.234", "2.500");
        FormatTrial.Reading dates = read(
                "timestamp",
                german,
                "",
                row(2, "<c s='1'><v>46418</v></c>") + row(3, "<c s='1'><v>46418.5001</v></c>"),
                "");
        assertThat(dates.rows()).containsExactly(List.of("2", "2027-01-31 00:00:00"));
        assertThat(dates.rejects()).singleElement().asString().contains("would lose");
    }

    @Test
    void rowsOutOfOrderFailTheFile() {
        assertThatThrownBy(() -> read("text", Options.NONE, "", row(3, "") + row(2, ""), ""))
                .hasMessageContaining("row 2 follows row 3");
    }

    private static String row(int number, String cell) {
        return "<row r='%d'><c><v>%1$d</v></c>%s</row>".formatted(number, cell);
    }

    private FormatTrial.Reading read(String type, Options options, String settings, String rows, String after)
            throws IOException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        Map<String, String> parts = Map.of(
                "_rels/.rels",
                "<Relationships><Relationship Id='1' Type='x/officeDocument'"
                        + " Target='xl/book.xml'/></Relationships>",
                "xl/book.xml",
                "<workbook xmlns:r='r'>" + settings + "<sheets><sheet name='Data' r:id='1'/></sheets></workbook>",
                "xl/_rels/book.xml.rels",
                """
                        <Relationships><Relationship Id='1' Type='x/worksheet' Target='/xl/s.xml'/>
                        <Relationship Id='2' Type='x/styles' Target='f.xml'/>
                        <Relationship Id='3' Type='x/sharedStrings' Target='t.xml'/></Relationships>""",
                "xl/f.xml",
                """
                        <styleSheet><numFmts><numFmt numFmtId='164' formatCode='000-00'/>
                        <numFmt numFmtId='165' formatCode='[Red]0.00 "days"'/></numFmts>
                        <cellXfs><xf numFmtId='0'/><xf numFmtId='14'/><xf numFmtId='21'/><xf numFmtId='46'/>
                        <xf numFmtId='164'/><xf numFmtId='165'/></cellXfs></styleSheet>""",
                "xl/t.xml",
                "<sst><si><t>v</t></si><si><r><t>a_x005F_x0041_</t></r><r><t>b</t></r><rPh><t>x</t></rPh></si></sst>",
                "xl/s.xml",
                "<worksheet><sheetData>" + HEADER + rows + "</sheetData>" + after + "</worksheet>");
        try (ZipOutputStream zip = new ZipOutputStream(bytes)) {
            for (Map.Entry<String, String> part : parts.entrySet()) {
                zip.putNextEntry(new ZipEntry(part.getKey()));
                zip.write(part.getValue().getBytes(UTF_8));
            }
        }
        Layout layout = new Layout("excel", List.of(new DeclaredColumn("v", type, Options.NONE)), options);
        return new FormatTrial(new Excel(), new TrialHost(directory), "rows.xlsx", layout).read(bytes.toByteArray());
    }
}
