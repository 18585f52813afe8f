package dev.pawl.client;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.pawl.api.Refusal;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ProfileTest {
    @TempDir
    Path directory;

    @Test
    void anyPasswordSurvivesAndOnlyTheOwnerCanReadIt() throws IOException {
        Path file = directory.resolve("profile.yaml");
        Random random = new Random(1);
        String signs = "0179.e -:#'\"\\{[&*!|>%@`~\t\u00e9null";
        for (int round = 0; round < 300; round++) {
            String password = random.ints(1 + random.nextInt(6), 0, signs.length())
                    .mapToObj(index -> signs.substring(index, index + 1))
                    .collect(Collectors.joining());
            Profile profile = new Profile(
                    List.of("[::1]:7450"), Login.password("007", password), Transport.tls(directory.resolve("ca.crt")));
            profile.write(file);
            assertThat(Profile.read(file)).isEqualTo(profile);
        }
        assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(file)))
                .isEqualTo("rw-------");
    }

    @Test
    void fileFromWindowsReadsTheSame() throws IOException {
        String text = "\ufeffaddresses: a:1, b:2\r\nuser: ann\r\npassword: 0070\r\n";
        for (var encoding : List.of(StandardCharsets.UTF_8, StandardCharsets.UTF_16LE)) {
            Profile profile = Profile.read(Files.writeString(directory.resolve("p.yaml"), text, encoding));
            assertThat(profile.addresses().stream().map(Address::parse))
                    .containsExactly(new Address("a", 1), new Address("b", 2));
            assertThat(profile.login()).isEqualTo(Login.password("ann", "0070"));
        }
    }

    @Test
    void faultsGiveTheLineAndNeverThePassword() throws IOException {
        for (String line :
                List.of("pasword: hunter2", "password: @hunter2", "password: [hunter2]", "password: *hunter2")) {
            Path file = Files.writeString(directory.resolve("p.yaml"), "user: ann\n" + line + "\n");
            assertThatThrownBy(() -> Profile.read(file))
                    .isInstanceOf(Refusal.class)
                    .hasMessageStartingWith(file + ":2: ")
                    .hasMessageNotContaining("hunter2");
        }
    }

    @Test
    void passwordsLeaveTheMachineEncryptedUnlessTheProfileSaysOtherwise() {
        assertThat(Stream.of("localhost:1", "127.0.0.1:1", "[::1]:1", "etl:1", "127.0.0.1.example:1")
                        .map(Address::parse)
                        .map(Transport.AUTOMATIC::encrypts))
                .containsExactly(false, false, false, true, true);
        assertThat(Transport.PLAIN.encrypts(Address.parse("etl:1"))).isFalse();
    }

    @Test
    void addressNeedsAHostAndAPort() {
        for (String text : List.of("etl", "etl:", ":1", "etl:99999", "http://etl:1", "a b:1")) {
            assertThatThrownBy(() -> Address.parse(text)).hasMessageContaining("HOST:PORT");
        }
    }

    @Test
    void domainsFileIsReadAsPowerCenterAndAsPawlWriteIt() throws IOException {
        Path file = Files.writeString(directory.resolve("domains.infa"), """
                \ufeff<?xml version="1.0" encoding="UTF-8"?>\r
                <Portals xmlns:common="urn:common" objVersion="1.1.19"><vector><domainName> D_Prod </domainName>\r
                <address><host>a</host><httpPort>6001</httpPort><port>6005</port></address>
                <address><port>6005</port><host>b</host></address><tlsEnabled>false</tlsEnabled></vector></Portals>
                """);
        assertThat(DomainsFile.read(file))
                .containsExactly(
                        Map.entry("D_Prod", new Profile(List.of("a:6005", "b:6005"), Login.NONE, Transport.AUTOMATIC)));
        DomainsFile.write(file, "R&D", List.of("a:1"), Transport.tls(Path.of("ca.crt")));
        assertThat(DomainsFile.read(file).get("R&D").transport()).isEqualTo(Transport.tls(directory.resolve("ca.crt")));
    }
}
