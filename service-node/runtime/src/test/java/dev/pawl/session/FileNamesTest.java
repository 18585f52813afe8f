package dev.pawl.session;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pawl.definition.Definitions;
import dev.pawl.spi.registry.Connectors;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A file is what its name and its keys say, or it is refused. */
class FileNamesTest {
    @RegisterExtension
    static final Workshop SHOP = Workshop.inThisJvm();

    private static final String WORKFLOW = "{workflow: w, variables: {F: {type: string, default: '%s'}},"
            + " tasks: {s: {session: {sources: {a: {file: %s}}, targets: [{file: %s}]}}}}";

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            out.csv.pgp | is encrypted by its name
            OUT.GPG.part | is encrypted by its name
            out.csv.asc | is encrypted by its name
            out.7z | is an archive
            out.tar.gz | is an archive
            out.csv.xz | xz
            out.xls | is a spreadsheet
            out.xml.part | is XML
            out.json.tmp | is JSON
            out.psv | set its delimiter
            out/ | is a directory
            out/*.csv | or a pattern
            sftp://127.0.0.1/a.csv | not a path on this node
            etl@localhost:a.csv | not a path on this node
            ~/a.csv | home directory
            """)
    void targetThatPawlCannotWriteIsRefusedAsEarlyAsItsNameIsKnown(String name, String message) throws IOException {
        assertThat(faults("a.csv", "'" + name + "'")).contains(message);

        SHOP.write("a.csv", "a\n1\n");
        SHOP.loadOf(WORKFLOW.formatted(name, "a.csv", "$$F"), "s", List.of()).fails(message);
        assertThat(SHOP.directory.toFile().list()).containsExactly("a.csv");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            a.csv.xz | o.csv | by its name
            a.ods | o.csv | would be read as CSV
            s3://bucket/a.csv, allow-empty: true | o.csv | not a path on this node
            a.csv, archive: sftp://localhost/done | o.csv | not a path on this node
            a.csv, trim: true | o.csv | trim has no effect on a csv source
            a.jsonl, skip-rows: 1 | o.csv | skip-rows has no effect on a json source
            a.parquet, null-text: NA | o.csv | null-text has no effect
            a.parquet, encoding: latin1 | o.csv | encoding has no effect
            a.csv | o.csv, skip-rows: 2 | skip-rows has no effect on a csv target
            a.csv | o.csv, thousands-separator: _ | thousands-separator has no effect
            a.csv | o.parquet, date-format: dd/MM/yyyy | date-format has no effect
            a.csv | o.json, delimiter: tab | delimiter has no effect
            a.csv | o.dat, columns: {a: {width: 3}} | set format: fixed
            a.csv | o.pgp, format: csv | is encrypted
            """)
    void keyOrSourceThatWouldNotBeHonouredIsRefusedAtValidation(String source, String target, String message) {
        assertThat(faults(source, target)).contains(message);
    }

    @ParameterizedTest
    @ValueSource(strings = {"sales.zip.csv", "o.csv.part", "o.2027-01-31", "o.xml, format: csv", "o.$$F, header: true"})
    void nameThatClaimsNothingFalseIsTaken(String file) {
        assertThat(faults(file, file)).isEmpty();
    }

    @Test
    void sourceIsJudgedOnceItsParametersAndWildcardsHaveValues() throws IOException {
        SHOP.write("a.xml", "<a>1</a>\n");
        SHOP.write("b.jsonl", "{\"a\": \"NA\"}\n");
        SHOP.loadOf(WORKFLOW.formatted("a.*", "$$F", "o.csv"), "s", List.of()).fails("a.xml has no element");
        SHOP.loadOf(WORKFLOW.formatted("b.*", "$$F, delimiter: tab", "o.csv"), "s", List.of())
                .fails("delimiter has no effect");
        SHOP.loadOf(WORKFLOW.formatted("s3://b/a.csv", "$$F, allow-empty: true", "o.csv"), "s", List.of())
                .fails("not a path on this node");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            425a6839314159265359b972 | is bzip2
            1f8b0800000000000003 | is gzip
            fd377a585a000004e6d6 | is xz
            28b52ffd04582100 | is Zstandard
            504b03041400 | is a zip archive
            85010c03a1b2c3d4 | is encrypted
            8c0d04090302 | is encrypted
            5041523115041510 | is Parquet
            3c21444f43545950452068746d6c3e0a | is XML or HTML
            7b2261223a317d0a | is JSON
            """)
    void contentThatIsNoTableOfTextIsNamedWhateverTheEncoding(String start, String message) throws IOException {
        Files.write(SHOP.directory.resolve("a.dat"), HexFormat.of().parseHex(start));
        SHOP.load("sources: {a: {file: a.dat, encoding: latin1}}\ntargets: [{file: o.csv}]")
                .fails("a.dat " + message);
    }

    @Test
    void directoryOutsideTheWorkDirectoryIsMadeOnlyOnRequest(@TempDir Path mountPoint) throws IOException {
        SHOP.write("a.csv", "a\n1\n");
        String session = "sources: {a: {file: a.csv}}\ntargets: [{file: %s/out/a.csv%s}]";
        SHOP.load(session, mountPoint, "").fails("there is no directory", "create: true");
        SHOP.load(session, "$HOME", "").fails("a name that Pawl does not replace");
        assertThat(mountPoint).isEmptyDirectory();

        SHOP.load(session, mountPoint, ", create: true").succeeds();
        assertThat(mountPoint.resolve("out/a.csv")).hasContent("a\n1\n");
    }

    @Test
    void valueThatWouldShiftTheColumnsOfAnUnquotedFileIsAReject() throws IOException {
        SHOP.write("a.csv", "a,b\n1,\"x,y\"\n2,\"x\ny\"\n3,z\n");
        Workshop.Load load = SHOP.load(
                        "sources: {a: {file: a.csv}}\nreject-limit: 2\ntargets: [{file: o.csv, quote: none}]")
                .succeeds();

        assertThat(SHOP.read("o.csv")).isEqualTo("a,b\n3,z\n");
        assertThat(load.rejects()).hasSize(2);
    }

    @Test
    void fixedTargetWritesItsNullText() throws IOException {
        SHOP.write("a.csv", "a,b\n,x\n");
        SHOP.load("sources: {a: {file: a.csv}}\n"
                        + "targets: [{file: o, format: fixed, null-text: NA, columns: {a: {width: 3}, b: {width: 1}}}]")
                .succeeds();
        assertThat(SHOP.read("o")).isEqualTo("NA x\n");
    }

    private static String faults(String source, String target) {
        List<?> faults = Definitions.check(
                        "f", Map.of("w.yaml", WORKFLOW.formatted("", source, target)), Connectors.builtIn())
                .faults();
        return faults.isEmpty() ? "" : faults.toString();
    }
}
