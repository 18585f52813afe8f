package dev.pawl.gateway;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.pawl.client.PawlClient;
import dev.pawl.client.Profile;
import dev.pawl.client.Transport;
import dev.pawl.client.Unreachable;
import java.io.IOException;
import java.math.BigInteger;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.KeyPair;
import java.security.KeyPairGenerator;
import java.time.Duration;
import java.time.Instant;
import java.util.Date;
import java.util.List;
import org.bouncycastle.asn1.x500.X500Name;
import org.bouncycastle.asn1.x509.Extension;
import org.bouncycastle.asn1.x509.GeneralName;
import org.bouncycastle.asn1.x509.GeneralNames;
import org.bouncycastle.cert.jcajce.JcaX509v3CertificateBuilder;
import org.bouncycastle.openssl.jcajce.JcaPEMWriter;
import org.bouncycastle.operator.jcajce.JcaContentSignerBuilder;
import org.junit.jupiter.api.Test;

class TlsTest extends GatewayFixture {
    @Test
    void clientsPeersAndHttpAllUseTlsAndTrustOnlyTheirAuthority() throws Exception {
        Path certificate = certify("node");
        Tls tls = Tls.read(certificate, directory.resolve("node.key"), certificate);
        cluster.start("a", "127.0.0.1", tls, FakeCluster.SECRET);
        cluster.start("b", "127.0.0.1", tls, FakeCluster.SECRET);
        cluster.elect("a");
        assertThat(client(Transport.tls(certificate), Duration.ofMinutes(1))
                        .getRun(7)
                        .getId())
                .isEqualTo(7);

        HttpResponse<String> login = HttpClient.newBuilder()
                .sslContext(tls.context())
                .build()
                .send(
                        HttpRequest.newBuilder(URI.create("https://127.0.0.1:"
                                        + cluster.gateway("b").httpPort() + "/login"))
                                .header("Authorization", cluster.administrator.header())
                                .POST(HttpRequest.BodyPublishers.noBody())
                                .build(),
                        HttpResponse.BodyHandlers.ofString());
        assertThat(login.headers().firstValue("Set-Cookie").orElseThrow())
                .startsWith("__Host-")
                .contains("Secure");

        Transport stranger = Transport.tls(certify("stranger"));
        assertThatThrownBy(() -> client(stranger, Duration.ofSeconds(20)).getRun(7))
                .hasMessageStartingWith("the certificate of");
        assertThatThrownBy(() -> client(Transport.PLAIN, Duration.ZERO).getRun(7))
                .isInstanceOf(Unreachable.class)
                .hasMessageContaining("ca-file");
    }

    @Test
    void wrongFilesAreNamed() throws Exception {
        Path certificate = certify("node");
        certify("other");
        assertThatThrownBy(() -> Tls.read(certificate, directory.resolve("other.key"), null))
                .hasMessageContaining("other.key is not the key");
        assertThatThrownBy(() -> Tls.read(certificate, certificate, null))
                .hasMessageContaining("node.crt holds no private key");
        assertThatThrownBy(() -> Tls.read(directory.resolve("node.key"), certificate, null))
                .hasMessageContaining("node.key holds no certificate");
    }

    @Test
    void plainTextBeyondLoopbackIsRefusedBeforeAnyPortOpens() {
        assertThatThrownBy(() -> cluster.start("a", "0.0.0.0", null, FakeCluster.SECRET))
                .hasMessageContaining("allow-plain-text");
    }

    private PawlClient client(Transport transport, Duration patience) {
        return cluster.client(new Profile(List.of(cluster.address("b")), cluster.administrator, transport), patience);
    }

    /** A self-signed certificate, and its key in the older PEM form that many operators have. */
    private Path certify(String name) throws Exception {
        KeyPairGenerator generator = KeyPairGenerator.getInstance("RSA");
        generator.initialize(2048);
        KeyPair keys = generator.generateKeyPair();
        X500Name subject = new X500Name("CN=" + name);
        Date tomorrow = Date.from(Instant.now().plus(Duration.ofDays(1)));
        write(name + ".key", keys.getPrivate());
        return write(
                name + ".crt",
                new JcaX509v3CertificateBuilder(
                                subject, BigInteger.ONE, new Date(0), tomorrow, subject, keys.getPublic())
                        .addExtension(
                                Extension.subjectAlternativeName,
                                false,
                                new GeneralNames(new GeneralName(GeneralName.iPAddress, "127.0.0.1")))
                        .build(new JcaContentSignerBuilder("SHA256withRSA").build(keys.getPrivate())));
    }

    private Path write(String name, Object value) throws IOException {
        try (JcaPEMWriter writer = new JcaPEMWriter(Files.newBufferedWriter(directory.resolve(name)))) {
            writer.writeObject(value);
        }
        return directory.resolve(name);
    }
}
