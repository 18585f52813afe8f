package dev.pawl.benchmark;

import static org.assertj.core.api.Assertions.assertThat;

import com.ctc.wstx.stax.WstxInputFactory;
import dev.pawl.harness.Command;
import dev.pawl.harness.GnuPg;
import dev.pawl.harness.OpenSsh;
import dev.pawl.harness.S3Server;
import dev.pawl.harness.TestCluster;
import dev.pawl.v1.Run;
import dev.pawl.v1.Status;
import java.io.BufferedInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.Writer;
import java.math.BigDecimal;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.LocalDate;
import java.util.List;
import java.util.Map;
import java.util.Random;
import javax.xml.stream.XMLStreamConstants;
import org.apache.commons.compress.compressors.bzip2.BZip2CompressorInputStream;
import org.codehaus.stax2.XMLStreamReader2;
import org.dhatim.fastexcel.reader.Cell;
import org.dhatim.fastexcel.reader.ReadableWorkbook;
import org.dhatim.fastexcel.reader.ReadingOptions;

/**
 * Sessions that count the rows of each format, wrapper and location, beside the library or program that reads the same
 * file alone. The argument is the number of rows.
 */
public final class PartnerBenchmark {
    private static final String COLUMNS = "columns: {id: bigint, name: text, amount: 'decimal(12,2)', day: date}";
    private static final int ROUNDS = 3;

    private interface Work {
        void run() throws Exception;
    }

    private final TestCluster cluster;
    private final Path work;
    private final OpenSsh ssh = OpenSsh.shared();
    private final S3Server s3 = S3Server.shared();
    private final GnuPg gpg = GnuPg.shared();

    private PartnerBenchmark(TestCluster cluster) {
        this.cluster = cluster;
        this.work = deploy("{file: a.csv}", "{file: o.csv}");
    }

    public static void main(String[] arguments) throws Exception {
        try (TestCluster cluster =
                new TestCluster().set("runner-heap", "128MiB").start(1)) {
            new PartnerBenchmark(cluster).run(arguments.length > 0 ? Integer.parseInt(arguments[0]) : 1_000_000);
        }
        System.exit(0);
    }

    private void run(int rows) throws Exception {
        write(rows);
        System.out.printf("%-22s %8s %8s %8s%n", rows + " rows", "Pawl", "alone", "peak");
        compare("CSV", "file: a.csv", () -> drain(Files.newInputStream(work.resolve("a.csv"))));
        compare("Excel", "file: a.xlsx", () -> {
            try (ReadableWorkbook book =
                    new ReadableWorkbook(work.resolve("a.xlsx").toFile(), new ReadingOptions(true, false))) {
                book.getFirstSheet().openStream().forEach(row -> row.forEach(Cell::getValue));
            }
        });
        compare("XML", "file: a.xml", () -> {
            XMLStreamReader2 xml = new WstxInputFactory()
                    .createXMLStreamReader(work.resolve("a.xml").toFile());
            while (xml.hasNext()) {
                if (xml.next() == XMLStreamConstants.CHARACTERS) {
                    xml.getText();
                }
            }
            xml.closeCompletely();
        });
        compare(
                "COBOL",
                "file: a.dat, format: cobol, copybook: a.cpy, encoding: IBM037",
                () -> new String(Files.readAllBytes(work.resolve("a.dat")), "IBM037"));
        compare("zip", "file: a.csv.zip", () -> shell("unzip -t a.csv.zip"));
        compare(
                "bzip2",
                "file: a.csv.bz2",
                () -> drain(new BZip2CompressorInputStream(
                        new BufferedInputStream(Files.newInputStream(work.resolve("a.csv.bz2"))))));
        compare("Zstandard", "file: a.csv.zst", () -> shell("zstd -t a.csv.zst"));
        compare(
                "PGP",
                "file: a.csv.pgp, " + gpg.reading(),
                () -> gpg.run("-o", "/dev/null", "--decrypt", work.resolve("a.csv.pgp")));
        compare(
                "SFTP",
                "connection: ssh, file: a.csv",
                () -> Command.of(
                                "sftp",
                                "-F",
                                "none",
                                "-i",
                                ssh.directory.resolve("user"),
                                "-o",
                                "UserKnownHostsFile=" + ssh.directory.resolve("known_hosts"),
                                "-P",
                                ssh.port,
                                "127.0.0.1:a.csv",
                                work.resolve("copy"))
                        .run()
                        .succeeded());
        compare(
                "S3",
                "connection: s3, file: a.csv",
                () -> drain(s3.client.getObject(
                        request -> request.bucket(S3Server.BUCKET).key("a.csv"))));
    }

    private void write(int rows) throws IOException {
        Random random = new Random(1);
        try (Writer csv = Files.newBufferedWriter(work.resolve("a.csv"));
                Writer cobol = Files.newBufferedWriter(work.resolve("a.dat"), Charset.forName("IBM037"))) {
            csv.write("id,name,amount,day\n");
            for (int id = 0; id < rows; id++) {
                int cents = random.nextInt(10_000_000);
                String name = "customer " + Long.toString(random.nextLong() >>> 1, 36);
                csv.write(id + "," + name + "," + BigDecimal.valueOf(cents, 2) + ","
                        + LocalDate.ofEpochDay(20_000 + id % 999) + "\n");
                cobol.write("%09d%-24s%012d%s".formatted(id, name, cents, LocalDate.ofEpochDay(20_000 + id % 999)));
            }
        }
        Files.writeString(
                work.resolve("a.cpy"),
                "01 R. 05 ID PIC 9(9). 05 NAME PIC X(24). 05 AMOUNT PIC S9(10)V99. 05 DAY PIC X(10).");
        deploy(
                "{file: a.csv, " + COLUMNS + "}",
                "{file: a.xlsx}, {file: a.xml}, {file: a.csv.zip}, {file: a.csv.bz2}, {file:"
                        + " a.csv.zst}, {connection: ssh, file: a.csv}, {connection: s3, file: a.csv}");
        session();
        gpg.send(work.resolve("a.csv"), work.resolve("a.csv.pgp"));
    }

    private void compare(String name, String source, Work alone) throws Exception {
        deploy("{" + source + ", " + COLUMNS + "}", "{file: o.csv, sql: SELECT count(*) FROM a}");
        for (Path process : children()) {
            Files.writeString(process.resolve("clear_refs"), "5");
        }
        double seconds = best(this::session);
        long peak = 0;
        for (Path process : children()) {
            for (String line : Files.readAllLines(process.resolve("status"))) {
                peak = Math.max(peak, line.startsWith("VmHWM") ? Long.parseLong(line.replaceAll("\\D", "")) : 0);
            }
        }
        double peer = best(alone);
        System.out.printf("%-22s %6.2f s %6.2f s %4d MiB%n", name, seconds, peer, peak / 1024);
        if (!name.equals("CSV")) {
            Goal.within("reading " + name, seconds, 1.3, "its library or program", peer);
        }
    }

    private List<Path> children() {
        return ProcessHandle.of(cluster.pid(cluster.master()))
                .orElseThrow()
                .children()
                .map(child -> Path.of("/proc/" + child.pid()))
                .toList();
    }

    private Path deploy(String source, String targets) {
        return cluster.deploy(
                "f",
                Map.of(
                        "connections.yaml",
                        "connections: {ssh: %s, s3: %s}".formatted(ssh.yaml(), s3.yaml()),
                        "wf.yaml",
                        "{workflow: wf, tasks: {s: {session: {sources: {a: %s}, targets: [%s]}}}}"
                                .formatted(source, targets)));
    }

    private void session() {
        Run run = cluster.client().await(cluster.startRun("f/wf"));
        assertThat(run.getStatus()).as(run.getError()).isEqualTo(Status.SUCCEEDED);
    }

    private void shell(String line) {
        Command.of("sh", "-c", line).in(work).run().succeeded();
    }

    private static void drain(InputStream bytes) throws IOException {
        try (bytes) {
            bytes.transferTo(OutputStream.nullOutputStream());
        }
    }

    private static double best(Work work) throws Exception {
        long best = Long.MAX_VALUE;
        for (int round = 0; round < ROUNDS; round++) {
            long started = System.nanoTime();
            work.run();
            best = Math.min(best, System.nanoTime() - started);
        }
        return best / 1e9;
    }
}
