package dev.pawl.session;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import dev.pawl.access.FileErrors;
import dev.pawl.connectors.s3.S3;
import dev.pawl.harness.Relay;
import dev.pawl.harness.S3Server;
import dev.pawl.spi.Key;
import dev.pawl.spi.Options;
import dev.pawl.spi.contract.LocationContract;
import dev.pawl.spi.contract.TrialHost;
import dev.pawl.spi.location.FileTree;
import java.io.IOException;
import java.nio.file.Files;
import java.util.UUID;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class S3Test {
    @RegisterExtension
    static final Workshop SHOP = Workshop.inThisJvm();

    private final S3Server server = S3Server.shared();
    private final String home = "home-" + UUID.randomUUID();

    @Test
    @Tag("long")
    void bucketKeepsTheContract() throws IOException {
        try (FileTree tree = tree()) {
            assertThat(new LocationContract(tree, home).breaches()).isEmpty();
        }
    }

    @Test
    @Tag("long")
    void uploadThatIsWrittenAnewLosesItsOldParts() throws IOException {
        try (FileTree tree = tree()) {
            String staged = tree.stagingName(home, "1");
            tree.stage(staged, home, file -> Files.write(file, new byte[70 << 20]));
            tree.stage(staged, home, file -> Files.write(file, new byte[32 << 20]));
            tree.publish(staged, home);
        }
        assertThat(server.get(home).length).isEqualTo(32 << 20);
    }

    @Test
    void uploadThatTheServerDroppedIsNamedAsTheCause() throws IOException {
        try (FileTree tree = tree()) {
            String staged = tree.stagingName(home, "1");
            tree.remove(staged);

            assertThatIOException()
                    .isThrownBy(() -> tree.stage(staged, home, file -> Files.write(file, new byte[1])))
                    .extracting(FileErrors::describe)
                    .asString()
                    .endsWith(home + ": the server no longer has its unfinished upload");
        }
    }

    @Test
    void patternsAreReadAndArchivedAndTargetsGrow() throws IOException {
        SHOP.connect("p", server.yaml());
        for (int day = 0; day < 2; day++) {
            server.put(home + "/in/a.csv", ("id\n" + day + "\n").getBytes(UTF_8));
            server.put(home + "/in/b.csv", new byte[0]);
            SHOP.load("""
                    sources: {a: {connection: p, file: "%s/in/*.csv", archive: %1$s/done, allow-empty: true}}
                    targets: [{connection: p, file: %1$s/all.csv, append: true}]""", home).succeeds();
        }
        assertThat(server.get(home + "/all.csv")).asString(UTF_8).isEqualTo("id\n0\n1\n");
        assertThat(server.keys(home))
                .map(key -> key.substring(home.length() + 1))
                .containsExactly("all.csv", "done/a.csv", "done/a.csv.1", "done/b.csv", "done/b.csv.1");
        assertThat(server.get(home + "/done/a.csv.1")).asString(UTF_8).isEqualTo("id\n1\n");
        assertThat(server.uploads(home)).isEmpty();
    }

    @Test
    void certificateCredentialsAndBucketAreChecked() throws IOException {
        server.put(home + "/a.csv", "id\n1\n".getBytes(UTF_8));
        String trusting = "ca-file: " + server.directory.resolve("ca.crt");
        SHOP.connect("p", server.yaml("https://localhost:" + server.tlsPort, ""));
        copy().fails("certificate is not trusted", "ca-file");
        SHOP.connect("p", server.yaml("https://127.0.0.1:" + server.tlsPort, trusting));
        copy().fails("certificate is not trusted");
        SHOP.connect("p", server.yaml().replace("user: etl", "user: other"));
        copy().fails("403", "credentials");
        SHOP.connect("p", server.yaml().replace("s3: lake", "s3: pond"));
        copy().fails("no bucket pond");
        SHOP.connect("p", server.yaml("https://localhost:" + server.tlsPort, trusting));
        copy().succeeds();
        assertThat(SHOP.read("o.csv")).isEqualTo("id\n1\n");
    }

    @Test
    void downloadThatIsCutIsReadAgain() throws IOException {
        String rows = IntStream.range(0, 100_000).mapToObj(id -> id + "\n").collect(Collectors.joining("", "id\n", ""));
        server.put(home + "/a.csv", rows.getBytes(UTF_8));
        try (Relay relay = new Relay(server.port)) {
            SHOP.connect("p", server.yaml("http://127.0.0.1:" + relay.port(), ""));
            relay.cutAfter(300_000);
            copy().succeeds();
            assertThat(relay.cuts).hasValue(1);
        }
        assertThat(SHOP.read("o.csv").equals(rows)).isTrue();
    }

    private Workshop.Load copy() throws IOException {
        return SHOP.load(
                "sources: {a: {connection: p, file: %s/a.csv, allow-empty: true}}\ntargets: [{file: o.csv}]", home);
    }

    private FileTree tree() {
        Options options = Options.NONE.with(Key.text("endpoint", ""), "http://127.0.0.1:" + server.port);
        return new S3()
                .open(
                        TrialHost.endpoint("s3", S3Server.BUCKET, S3Server.USER, options),
                        new TrialHost(SHOP.directory, S3Server.SECRET));
    }
}
