package dev.pawl.app.setup;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pawl.app.Main;
import dev.pawl.app.settings.Setting;
import dev.pawl.app.settings.Settings;
import dev.pawl.client.Profile;
import dev.pawl.client.cli.Pawl;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.security.GeneralSecurityException;
import java.security.cert.CertificateFactory;
import java.security.cert.X509Certificate;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class InitCommandTest {
    @TempDir
    Path directory;

    @BeforeEach
    void setUpCluster() {
        assertThat(init(
                        "setup",
                        "--storage",
                        directory.resolve("storage"),
                        "--host",
                        "etl1,etl2,etl3",
                        "--address",
                        "etl,192.0.2.10",
                        "--set",
                        "domain=Domain_Prod"))
                .isZero();
    }

    private int init(String setup, Object... options) {
        Stream<Object> words = Stream.concat(Stream.of("init", "--dir", directory.resolve(setup)), Stream.of(options));
        return Pawl.execute(words.map(Object::toString).toArray(String[]::new), Main.commands());
    }

    private Path file(String name) {
        return directory.resolve("setup").resolve(name);
    }

    private X509Certificate certificate(String name) throws IOException, GeneralSecurityException {
        try (InputStream input = Files.newInputStream(file(name))) {
            return (X509Certificate) CertificateFactory.getInstance("X.509").generateCertificate(input);
        }
    }

    @Test
    void secondRunAddsAHostAndRenewsACertificateThatClientsStillTrust() throws Exception {
        X509Certificate authority = certificate("client/ca.crt");
        X509Certificate old = certificate("hosts/etl1/node.crt");
        Profile profile = Profile.read(file("client/profile.yaml"));

        assertThat(init("setup", "--host", "etl1,etl4")).isZero();

        X509Certificate renewed = certificate("hosts/etl1/node.crt");
        renewed.verify(authority.getPublicKey());
        assertThat(renewed).isNotEqualTo(old);
        assertThat(certificate("hosts/etl4/node.crt").getSubjectAlternativeNames().stream()
                        .map(name -> name.get(1).toString()))
                .contains("etl4", "etl", "192.0.2.10");
        assertThat(file("hosts/etl4/secret")).hasSameTextualContentAs(file("hosts/etl1/secret"));
        Settings added = Settings.NONE.withFile(file("hosts/etl4/node.yaml"));
        assertThat(added.get(Setting.DOMAIN)).isEqualTo("Domain_Prod");
        assertThat(added.get(Setting.ZOOKEEPER)).isEqualTo("etl1:2181,etl2:2181,etl3:2181");
        assertThat(added.find(Setting.ZOOKEEPER_ID)).isEmpty();
        assertThat(Profile.read(file("client/profile.yaml"))).isEqualTo(profile);
    }

    @Test
    void onlyTheOwnerCanReadASecret() throws IOException {
        for (String name :
                new String[] {"authority/ca.key", "hosts/etl1/node.key", "hosts/etl1/secret", "client/profile.yaml"}) {
            assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(file(name))))
                    .as(name)
                    .isEqualTo("rw-------");
        }
    }

    @Test
    void refusesToMixTwoClusters() {
        assertThat(init("other", "--storage", directory.resolve("storage"), "--host", "a"))
                .isEqualTo(Pawl.REFUSED);
        assertThat(init("setup", "--storage", directory.resolve("elsewhere"), "--host", "a"))
                .isEqualTo(Pawl.REFUSED);
        assertThat(directory.toFile().list()).containsOnly("setup", "storage");
    }
}
