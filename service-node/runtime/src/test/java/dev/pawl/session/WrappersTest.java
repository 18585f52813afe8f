package dev.pawl.session;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pawl.harness.Command;
import dev.pawl.harness.GnuPg;
import dev.pawl.harness.Postgres;
import dev.pawl.harness.Programs;
import dev.pawl.harness.RunnerProcess;
import dev.pawl.harness.TestDatabase;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.List;
import java.util.Map;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class WrappersTest {
    @RegisterExtension
    static final Workshop SHOP = Workshop.inThisJvm();

    private final GnuPg gpg = GnuPg.shared();

    @ParameterizedTest
    @CsvSource({"bz2, bzip2, bzip2 -dc", "zst, zstd, zstd -dc", "zip, zip a.csv.zip, unzip -p"})
    void packersAndPawlReadEachOther(String extension, String pack, String unpack) throws IOException {
        String rows = Files.readString(SHOP.write("a.csv", "id", 20_000, id -> id));
        Programs.need(pack.split(" ")[0]);
        shell(pack + " a.csv");
        SHOP.load("sources: {a: {file: a.csv.%s}}\ntargets: [{file: o.csv.%1$s}]", extension)
                .succeeds();
        assertThat(shell(unpack + " o.csv." + extension).equals(rows)).isTrue();
    }

    @Test
    void zipOfSeveralFilesNeedsItsEntry() throws IOException {
        List.of("a.csv", "in/b.csv", "__MACOSX/._a.csv", "readme.txt")
                .forEach(name -> Command.unchecked(() -> SHOP.write(name, "id\n" + name.length() + "\n")));
        shell("zip -r all.zip .");
        String session = "sources: {a: {file: all.zip, file-name-column: f%s}}\ntargets: [{file: o.csv}]";
        SHOP.load(session, "").fails("a.csv, in/b.csv, readme.txt", "entry");
        SHOP.load(session, ", entry: '*.csv'").succeeds();
        assertThat(SHOP.read("o.csv")).isEqualTo("id,f\n5,all.zip/a.csv\n8,all.zip/in/b.csv\n");
    }

    @ParameterizedTest
    @ValueSource(strings = {"--no-armor", "--armor", "--textmode", "--compress-algo=bzip2", "--throw-keyids"})
    void gnuPgAndPawlReadEachOther(String option) throws IOException {
        Path plain = SHOP.write("a.csv", "id", 5000, id -> id);
        String ending = option.equals("--armor") ? "asc" : "pgp";
        gpg.send(plain, SHOP.directory.resolve("a.csv.gpg"), option);
        SHOP.load("""
                sources: {a: {file: a.csv.gpg, %s}}
                targets: [{file: o.csv.%s, pgp: {key-file: %s/partner.pub, sign-with: %3$s/us.key,
                           password-file: %3$s/passphrase}}]""", gpg.reading(), ending, gpg.home).succeeds();
        Command.Outcome opened = gpg.run("--decrypt", SHOP.directory.resolve("o.csv." + ending));
        assertThat(opened.out().equals(Files.readString(plain))).isTrue();
        assertThat(opened.err()).contains("Good signature from \"<us@example.com>\"");
    }

    @Test
    void nothingIsLoadedUnlessTheSignatureAndTheIntegrityCheckHold() throws IOException {
        TestDatabase database = SHOP.use(Postgres.shared().newDatabase());
        database.execute("CREATE TABLE t (id text)");
        Path plain = SHOP.write("a.csv", "id", 200_000, id -> id);
        Path sent = SHOP.directory.resolve("a.csv.gpg");
        String session = "sources: {a: {file: a.csv.gpg, %s}}\ntargets: [{connection: db, table:"
                + " t}]\ncommit-interval: 1000\nreject-limit: unlimited";

        gpg.run("-r", "us@", "-o", sent, "--encrypt", plain);
        SHOP.load(session, gpg.reading()).fails("sign");
        gpg.run("-r", "us@", "-u", "stranger@", "-o", sent, "--sign", "--encrypt", plain);
        SHOP.load(session, gpg.reading()).fails("sign");
        gpg.run("-r", "us@", "-u", "partner@", "--rfc2440", "-o", sent, "--sign", "--encrypt", plain);
        SHOP.load(session, gpg.reading()).fails("integrity");
        Files.copy(plain, sent, StandardCopyOption.REPLACE_EXISTING);
        SHOP.load(session, gpg.reading()).fails("a.csv.gpg");
        gpg.send(plain, sent, "--compress-algo=none");
        byte[] bytes = Files.readAllBytes(sent);
        bytes[bytes.length - 5000] ^= 1;
        Files.write(sent, bytes);
        SHOP.load(session, gpg.reading()).fails("a.csv.gpg");
        SHOP.load(session, gpg.reading().replaceFirst(", signed-by.*", "}")).fails("a.csv.gpg");

        assertThat(database.count("t")).isZero();
    }

    @Test
    @Tag("long")
    void whatUnpacksOrNestsPastALimitIsRefusedUnderASmallHeap() throws Exception {
        try (ZipOutputStream zip = new ZipOutputStream(Files.newOutputStream(SHOP.directory.resolve("a.zip")))) {
            zip.putNextEntry(new ZipEntry("a.csv"));
            byte[] block = new byte[1 << 20];
            for (int written = 0; written <= 1024; written++) {
                zip.write(block);
            }
        }
        Files.copy(SHOP.directory.resolve("a.zip"), SHOP.directory.resolve("a.xlsx"));
        SHOP.write("deep.xml", "<a>".repeat(1_000_000));
        SHOP.write("wide.xml", "<r><a>" + "<v>1</v>".repeat(3_000_000));
        Map<String, String> limits = Map.of(
                "a.zip",
                "1 GiB or 500 times",
                "a.xlsx",
                "1 GiB or 500 times",
                "deep.xml",
                "limit of 200",
                "wide.xml",
                "larger than the limit");
        for (Map.Entry<String, String> each : limits.entrySet()) {
            try (RunnerProcess small = SHOP.otherRunner("", "-Xms96m", "-Xmx96m")) {
                assertThat(SHOP.load("sources: {a: {file: %s}}\ntargets: [{file: o.csv}]", each.getKey())
                                .startOn(small)
                                .get()
                                .getError())
                        .as(each.getKey())
                        .contains(each.getValue());
            }
        }
    }

    private static String shell(String line) {
        return Command.of("sh", "-c", line).in(SHOP.directory).run().succeeded().out();
    }
}
