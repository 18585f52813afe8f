package dev.pawl.session;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pawl.connectors.sftp.Sftp;
import dev.pawl.harness.Command;
import dev.pawl.harness.OpenSsh;
import dev.pawl.harness.Relay;
import dev.pawl.spi.Addressed;
import dev.pawl.spi.Key;
import dev.pawl.spi.Options;
import dev.pawl.spi.SecretFile;
import dev.pawl.spi.contract.LocationContract;
import dev.pawl.spi.contract.TrialHost;
import dev.pawl.spi.location.FileTree;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.UUID;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class SftpTest {
    @RegisterExtension
    static final Workshop SHOP = Workshop.inThisJvm();

    private final OpenSsh server = OpenSsh.shared();
    private final String home = "home-" + UUID.randomUUID();

    @Test
    void openSshKeepsTheContract() throws IOException {
        Options options = Options.NONE
                .with(Addressed.KEY_FILE, new SecretFile("locked"))
                .with(Key.text("known-hosts-file", ""), "known_hosts");
        try (FileTree tree = new Sftp()
                .open(
                        TrialHost.endpoint("sftp", "127.0.0.1:" + server.port, OpenSsh.USER, options),
                        new TrialHost(server.directory, "open sesame"))) {
            assertThat(new LocationContract(tree, home).breaches()).isEmpty();
        }
    }

    @Test
    void patternsAreReadInPartitionsAndArchivedAndTargetsGrow() throws IOException {
        SHOP.connect("p", server.yaml());
        for (int day = 0; day < 2; day++) {
            put("in/a.csv", "id\n" + (day + 1) + "\n");
            put("in/b.csv", "id\n" + (day + 3) + "\n");
            SHOP.load("""
                    sources: {a: {connection: p, file: "%s/in/*.csv", archive: %1$s/done}}
                    targets: [{connection: p, file: %1$s/out/all.csv, append: true}]
                    partitions: {source: a, count: 2}""", home).succeeds();
        }
        assertThat(Files.readAllLines(file("out/all.csv"))).containsExactlyInAnyOrder("id", "1", "2", "3", "4");
        assertThat(file("in").toFile().list()).isEmpty();
        assertThat(file("out").toFile().list()).containsExactly("all.csv");
        assertThat(file("done").toFile().list()).containsExactlyInAnyOrder("a.csv", "b.csv", "a.csv.1", "b.csv.1");
    }

    @Test
    void unknownOrChangedHostKeyAndAWrongLoginFailAtOnce() throws IOException {
        put("a.csv", "id\n1\n");
        String other = server.key(home, "ed25519", "");
        for (String known : List.of("", "[127.0.0.1]:" + server.port + " " + other)) {
            SHOP.connect(
                    "p",
                    server.yaml()
                            .replace(
                                    server.directory + "/known_hosts",
                                    SHOP.write("known", known).toString()));
            copy().fails("host key", "SHA256:", "ssh-keyscan");
        }
        SHOP.connect("p", server.yaml().replace("/user,", "/" + home + ","));
        copy().fails("refused the login");
        SHOP.connect("p", server.yaml().replace("/user,", "/locked,"));
        copy().fails("key-file is locked");
        assertThat(SHOP.directory.resolve("o.csv")).doesNotExist();
    }

    @Test
    void connectionThatIsCutAnywhereIsRiddenOut() throws IOException {
        String rows = IntStream.range(0, 100_000).mapToObj(id -> id + "\n").collect(Collectors.joining("", "id\n", ""));
        put("a.csv", rows);
        try (Relay relay = new Relay(server.port)) {
            Path known = SHOP.write(
                    "known",
                    Command.read(server.directory.resolve("known_hosts"))
                            .replace(":" + server.port, ":" + relay.port()));
            SHOP.connect(
                    "p",
                    server.yaml()
                            .replace(":" + server.port, ":" + relay.port())
                            .replace(server.directory + "/known_hosts", known.toString()));
            List<Integer> cuts = List.of(0, 1500, 3400, 3700, 300_000, 590_000, 593_500, 594_000);
            for (int after : cuts) {
                relay.cutAfter(after);
                Files.deleteIfExists(file("o.csv"));
                SHOP.load(
                                "sources: {a: {connection: p, file: %s/a.csv}}\ntargets: [{connection: p, file:"
                                        + " %1$s/o.csv, append: true}]",
                                home)
                        .succeeds();
                assertThat(Files.readString(file("o.csv")).equals(rows))
                        .as("cut after %d", after)
                        .isTrue();
            }
            assertThat(relay.cuts).hasValueGreaterThanOrEqualTo(cuts.size() - 2);
        }
    }

    @Test
    void serverThatCannotReplaceAFileKeepsTheOldOne() throws IOException {
        try (OpenSsh plain = new OpenSsh("-P posix-rename,fsync")) {
            SHOP.connect("p", plain.yaml());
            String session = "sources: {a: {file: a.csv}}\ntargets: [{connection: p, file: o.csv}]";
            SHOP.write("a.csv", "id\n1\n");
            SHOP.load(session).succeeds();
            SHOP.write("a.csv", "id\n2\n");
            SHOP.load(session).fails("cannot replace a file in one step");
            assertThat(plain.files.resolve("o.csv")).hasContent("id\n1");
        }
    }

    private Workshop.Load copy() throws IOException {
        return SHOP.load("sources: {a: {connection: p, file: %s/a.csv}}\ntargets: [{file: o.csv}]", home);
    }

    private Path file(String name) {
        return server.files.resolve(home).resolve(name);
    }

    private void put(String name, String text) throws IOException {
        Files.createDirectories(file(name).getParent());
        Files.writeString(file(name), text);
    }
}
