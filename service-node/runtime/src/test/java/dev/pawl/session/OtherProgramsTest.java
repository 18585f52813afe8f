package dev.pawl.session;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pawl.harness.Command;
import dev.pawl.harness.Programs;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/** Files that LibreOffice and GnuCOBOL have written, or must read. */
class OtherProgramsTest {
    @RegisterExtension
    static final Workshop SHOP = Workshop.inThisJvm();

    @TempDir
    static Path office;

    @Test
    void workbookThatLibreOfficeSavedIsRead() throws IOException {
        String text = "<t:table-cell o:value-type='string'%s><x:p>%s</x:p></t:table-cell>";
        String day = "<t:table-cell t:style-name='d' o:value-type='date' o:date-value='%s'/>";
        String number = "<t:table-cell o:value-type='float' o:value='%s'/>";
        List<String> rows = List.of(
                text.formatted(" t:number-columns-spanned='3'", "Sales for January"),
                "<t:table-cell/>",
                Stream.of("Region", "Sale Day", "Amount", "Twice")
                        .map(name -> text.formatted("", name))
                        .collect(Collectors.joining()),
                text.formatted(" t:number-rows-spanned='2'", "Süd") + day.formatted("2027-01-31")
                        + number.formatted("0.1") + "<t:table-cell t:formula='of:=[.C4]*3'/>",
                "<t:covered-table-cell/>" + day.formatted("1900-01-01") + "<t:table-cell/>"
                        + number.formatted("123456789012345"));
        for (String zero : List.of("1899-12-30", "1904-01-01")) {
            SHOP.write(zero + ".fods", """
                    <o:document xmlns:o='urn:oasis:names:tc:opendocument:xmlns:office:1.0'
                     xmlns:t='urn:oasis:names:tc:opendocument:xmlns:table:1.0'
                     xmlns:x='urn:oasis:names:tc:opendocument:xmlns:text:1.0'
                     xmlns:s='urn:oasis:names:tc:opendocument:xmlns:style:1.0'
                     xmlns:n='urn:oasis:names:tc:opendocument:xmlns:datastyle:1.0'
                     xmlns:of='urn:oasis:names:tc:opendocument:xmlns:of:1.2'
                     o:version='1.2' o:mimetype='application/vnd.oasis.opendocument.spreadsheet'>
                    <o:automatic-styles><n:date-style s:name='N'><n:day/><n:text>.</n:text><n:month/></n:date-style>
                    <s:style s:name='d' s:family='table-cell' s:data-style-name='N'/></o:automatic-styles>
                    <o:body><o:spreadsheet>
                    <t:calculation-settings><t:null-date t:date-value='%s'/></t:calculation-settings>
                    <t:table t:name='Notes'><t:table-row>%s</t:table-row></t:table>
                    <t:table t:name='Sales'>%s</t:table></o:spreadsheet></o:body></o:document>""".formatted(
                            zero,
                            text.formatted("", "none"),
                            rows.stream()
                                    .map(row -> "<t:table-row>" + row + "</t:table-row>")
                                    .collect(Collectors.joining()))
                    .replace('\'', '"')
                    .replaceFirst("^", "<?xml version=\"1.0\"?>\n")
                    .replaceAll("\\bo(?=[:=])", "office"));
        }
        convert("xlsx", "1899-12-30.fods", "1904-01-01.fods");
        String session = "sources: {a: {file: '*.xlsx', columns: {sale_day: date}%s}}\ntargets: [{file: o.csv}]";

        SHOP.load(session, "").fails("Notes, Sales", "sheet");
        SHOP.load(session, ", sheet: sales").fails("A4:A5", "merged-cells");
        SHOP.load(session, ", sheet: 2, merged-cells: fill").succeeds();

        assertThat(SHOP.read("o.csv"))
                .isEqualTo("Region,sale_day,Amount,Twice\n"
                        + "Süd,2027-01-31,0.1,0.3\nSüd,1900-01-01,,123456789012345\n".repeat(2));
    }

    @Test
    void libreOfficeReadsWhatPawlWrote() throws IOException {
        String rows = "id,amount,day,at,note\n9007199254740993,-7.50,2027-01-31,2027-01-31"
                + " 23:59:59,=1+1\n2,,1899-12-31,, _x0041_ <ä>\n";
        SHOP.write("a.csv", rows);
        SHOP.load("sources: {a: {file: a.csv, columns: {id: bigint, amount: 'decimal(9,2)', day: date,"
                        + " at: timestamp}}}\ntargets: [{file: o.xlsx, sheet: Sales}]")
                .succeeds();
        convert("csv:Text - txt - csv (StarCalc):44,34,76", "o.xlsx");
        assertThat(SHOP.read("o.csv")).isEqualTo(rows);
    }

    @Test
    void recordsThatGnuCobolWroteAreRead() throws IOException {
        String fields = """
                           05 ACCT-ID   PIC 9(4).
                           05 NAME      PIC X(6).
                           05 ZONED     PIC S9(3)V99.
                           05 PACKED    PIC S9(7)V99 COMP-3.
                           05 SMALL     PIC S9(2) COMP.
                           05 WHOLE     PIC S9(9) COMP-5.
                           05 RATE      COMP-2.
                           05 N         PIC 9.
                           05 PAID      PIC S9(3) SIGN LEADING SEPARATE
                                        OCCURS 1 TO 2 DEPENDING ON N.
                """;
        SHOP.write("r.cpy", "       01 REC.\n" + fields);
        SHOP.write("w.cob", """
                IDENTIFICATION DIVISION. PROGRAM-ID. W.
                ENVIRONMENT DIVISION. INPUT-OUTPUT SECTION. FILE-CONTROL.
                SELECT V ASSIGN "variable.dat". SELECT F ASSIGN "fixed.dat".
                SELECT L ASSIGN "lines.dat" ORGANIZATION LINE SEQUENTIAL.
                DATA DIVISION. FILE SECTION.
                FD V. COPY "r.cpy".
                FD F. 01 PLAIN PIC X(42).
                FD L. 01 TEXT-LINE. 05 Z PIC S9(3)V99. 05 T PIC X(6).
                PROCEDURE DIVISION. OPEN OUTPUT V F L.
                MOVE 10 TO ACCT-ID. MOVE "Ann" TO NAME T. MOVE -123.45 TO ZONED Z.
                MOVE -1234567.89 TO PACKED. MOVE -7 TO SMALL. MOVE 70000 TO WHOLE. MOVE 0.5 TO RATE.
                MOVE 2 TO N. MOVE 5 TO PAID(1). MOVE -6 TO PAID(2).
                WRITE PLAIN FROM REC. WRITE REC. WRITE TEXT-LINE.
                MOVE 11 TO ACCT-ID. MOVE 1 TO N.
                WRITE PLAIN FROM REC. WRITE REC. CLOSE V F L. STOP RUN.
                """);
        Command.of(Programs.need("cobc"), "-free", "-x", "-j", "w.cob")
                .in(SHOP.directory)
                .run()
                .succeeded();
        String session = "sources: {a: {file: %s.dat, format: cobol, record-format: %1$s, copybook:"
                + " %s}}\ntargets: [{file: o.csv}]";

        SHOP.load(session, "fixed", "r.cpy").fails("r.cpy:6", "binary-size");
        for (String format : List.of("fixed", "variable")) {
            SHOP.load(session, format, "r.cpy, binary-size: 1-2-4-8, byte-order: little, columns: {acct_id: text}")
                    .succeeds();
            assertThat(SHOP.read("o.csv")).isEqualTo("""
                    acct_id,NAME,ZONED,PACKED,SMALL,WHOLE,RATE,N,PAID_1,PAID_2
                    0010,Ann,-123.45,-1234567.89,-7,70000,0.5,2,5,-6
                    0011,Ann,-123.45,-1234567.89,-7,70000,0.5,1,5,
                    """);
        }
        SHOP.load(session, "lines", SHOP.write("l.cpy", "01 L. 05 Z PIC S9(3)V99. 05 T PIC X(6)."))
                .succeeds();
        assertThat(SHOP.read("o.csv")).isEqualTo("Z,T\n-123.45,Ann\n");
    }

    private static void convert(String to, String... files) {
        Command.of(
                        Programs.need("soffice"),
                        "-env:UserInstallation=" + office.toUri(),
                        "--headless",
                        "--convert-to",
                        to,
                        List.of(files))
                .in(SHOP.directory)
                .run()
                .succeeded();
    }
}
