package dev.pawl.session;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.Sets;
import com.google.common.primitives.Bytes;
import dev.pawl.definition.Folder;
import dev.pawl.harness.Command;
import dev.pawl.harness.GnuPg;
import dev.pawl.spi.ErrorClass;
import dev.pawl.spi.SessionException;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;
import java.util.zip.ZipOutputStream;

/**
 * Any bytes give rows, or an error that is about the file. The first byte says what the others are. Run by
 * integration-tests/fuzz, which has {@link #main} write an input of each kind to start from.
 */
public final class FileFuzzer {
    private static final String COPYBOOK = """
        01 R. 05 N PIC 9. 05 A PIC S9(3)V99 COMP-3. 05 B PIC S9(4) COMP. 05 F COMP-1.
          05 T OCCURS 1 TO 3 DEPENDING ON N. 10 X PIC X(2). 10 Z PIC S99 SIGN LEADING SEPARATE.
        """;
    private static final String COBOL = ", format: cobol, copybook: a.cpy, encoding: IBM037, record-format: variable";
    private static final String SHEET = "xl/worksheets/sheet1.xml";
    /** A name with a slash is a part of a workbook, which a checksum would guard from the fuzzer. */
    private static final List<String> KINDS = List.of(
            "a.csv",
            "a.jsonl",
            "a.json",
            "a.xml",
            "a.xlsx",
            "a.csv.zip",
            "a.csv.zst",
            "a.csv.bz2",
            "a.csv.gz",
            "a.csv.pgp",
            SHEET,
            "xl/styles.xml",
            "xl/workbook.xml",
            "a.cpy",
            "a.dat");

    private static final Workshop SHOP =
            Command.unchecked(() -> Workshop.inThisJvm().begin());
    private static final Map<String, byte[]> SAMPLES = Command.unchecked(FileFuzzer::samples);
    private static final Map<String, Folder> FOLDERS = new HashMap<>();

    private FileFuzzer() {}

    public static void main(String[] arguments) throws IOException {
        for (int kind = 0; kind < KINDS.size(); kind++) {
            Files.write(Path.of(arguments[0], "kind-" + kind), sample(kind));
        }
        System.exit(0);
    }

    /** Loads all the code, which takes longer than one input may. */
    public static void fuzzerInitialize() throws IOException {
        for (int kind = 0; kind < KINDS.size(); kind++) {
            fuzzerTestOneInput(sample(kind));
        }
    }

    public static void fuzzerTestOneInput(byte[] input) throws IOException {
        if (input.length == 0) {
            return;
        }
        String kind = KINDS.get(Math.floorMod(input[0], KINDS.size()));
        byte[] bytes = Arrays.copyOfRange(input, 1, input.length);
        String name = kind.contains("/") ? "a.xlsx" : kind.equals("a.cpy") ? "a.dat" : kind;
        Files.write(SHOP.directory.resolve("a.cpy"), kind.equals("a.cpy") ? bytes : SAMPLES.get("a.cpy"));
        Path file = Files.write(
                SHOP.directory.resolve(name),
                kind.contains("/") ? workbook(kind, bytes) : kind.equals(name) ? bytes : SAMPLES.get(name));
        String keys = name.equals("a.dat")
                ? COBOL
                : name.endsWith(".pgp") ? ", " + GnuPg.shared().reading() : "";
        try {
            SourceAlone.rows(
                    SHOP,
                    FOLDERS.computeIfAbsent(name, unused -> SourceAlone.folder("{file: " + name + keys + "}")),
                    file,
                    (place, reason, row) -> {});
        } catch (SessionException refused) {
            assertThat(refused.errorClass()).as(refused.getMessage()).isEqualTo(ErrorClass.USER);
        }
    }

    private static byte[] sample(int kind) {
        return Bytes.concat(new byte[] {(byte) kind}, SAMPLES.get(KINDS.get(kind)));
    }

    private static Map<String, byte[]> samples() throws IOException {
        Map<String, byte[]> samples = new HashMap<>();
        List<String> written = KINDS.subList(0, KINDS.indexOf("a.csv.pgp"));
        Path rows = SHOP.write("rows.csv", "id,amount,day,note\n1,2.50,2027-01-31,\"a, b\"\n2,,2027-02-01,ä\n");
        SHOP.load(
                        "sources: {a: {file: rows.csv, columns: {id: integer, amount: 'decimal(9,2)', day: date}}}\n"
                                + "targets: [%s]",
                        written.stream().map(name -> "{file: " + name + "}").collect(Collectors.joining(", ")))
                .succeeds();
        GnuPg.shared().send(rows, SHOP.directory.resolve("a.csv.pgp"));
        for (String name : KINDS.subList(0, KINDS.indexOf(SHEET))) {
            samples.put(name, Files.readAllBytes(SHOP.directory.resolve(name)));
        }
        try (ZipFile book = new ZipFile(SHOP.directory.resolve("a.xlsx").toFile())) {
            for (ZipEntry part : Collections.list(book.entries())) {
                samples.put(part.getName(), book.getInputStream(part).readAllBytes());
            }
        }
        samples.put("a.cpy", COPYBOOK.getBytes(StandardCharsets.US_ASCII));
        samples.put("a.dat", HexFormat.of().parseHex("00130000f112345c000741100000c1c24ef1f2"));
        return samples;
    }

    private static byte[] workbook(String changed, byte[] bytes) throws IOException {
        ByteArrayOutputStream book = new ByteArrayOutputStream();
        try (ZipOutputStream zip = new ZipOutputStream(book)) {
            for (String part : Sets.filter(SAMPLES.keySet(), name -> !name.startsWith("a."))) {
                zip.putNextEntry(new ZipEntry(part));
                zip.write(part.equals(changed) ? bytes : SAMPLES.get(part));
            }
        }
        return book.toByteArray();
    }
}
