package dev.pawl.schedulers;

import static dev.pawl.harness.TestCluster.await;

import dev.pawl.access.Ports;
import dev.pawl.harness.Command;
import dev.pawl.harness.Programs;
import dev.pawl.harness.SelfSigned;
import java.io.IOException;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;

/** A real OpenLDAP server that takes only TLS. Each user's password is pw- and their name. */
final class Slapd implements AutoCloseable {
    static final String BASE = "dc=example,dc=com";

    private final Path directory;
    private final int port = Ports.free();
    private final int plainPort = Ports.free();
    private Command.Running server;

    Slapd(Path directory) throws IOException {
        this.directory = Files.createDirectories(directory);
        SelfSigned.write(directory, "ldap", "IP:127.0.0.1");
        Files.writeString(directory.resolve("slapd.conf"), """
            include /etc/ldap/schema/core.schema
            include /etc/ldap/schema/cosine.schema
            include /etc/ldap/schema/nis.schema
            modulepath /usr/lib/ldap
            moduleload back_mdb
            allow bind_anon_dn
            security tls=1
            TLSCertificateFile %1$s/ldap.crt
            TLSCertificateKeyFile %1$s/ldap.key
            database mdb
            directory %1$s
            suffix %2$s
            rootdn cn=root,%2$s
            rootpw root
            """.formatted(directory, BASE));
        start();
        change("dn: " + BASE + "\nobjectClass: domain\ndc: example\n\ndn: cn=etl," + BASE
                + "\nobjectClass: groupOfNames\ncn: etl\nmember: cn=root," + BASE);
    }

    void start() {
        server = Command.of(Programs.need("slapd"), "-d", "0", "-f", "slapd.conf", "-h", url() + " " + startTlsUrl())
                .in(directory)
                .start();
        await("slapd").ignoreExceptions().untilAsserted(() -> new Socket("127.0.0.1", port).close());
    }

    String url() {
        return "ldaps://127.0.0.1:" + port;
    }

    String startTlsUrl() {
        return "ldap://127.0.0.1:" + plainPort;
    }

    Path certificate() {
        return directory.resolve("ldap.crt");
    }

    void addUser(String name) {
        change(("dn: uid=%1$s,%2$s\nobjectClass: account\nobjectClass: shadowAccount\nuid:"
                        + " %1$s\nuserPassword: pw-%1$s")
                .formatted(name, BASE));
    }

    /** @param how add or delete */
    void member(String how, String name) {
        change("dn: cn=etl,%3$s\nchangetype: modify\n%1$s: member\nmember: uid=%2$s,%3$s".formatted(how, name, BASE));
    }

    void set(String name, String attribute, String value) {
        change("dn: uid=%s,%s\nchangetype: modify\nreplace: %s\n%3$s: %s".formatted(name, BASE, attribute, value));
    }

    void change(String ldif) {
        Command.of(Programs.need("ldapmodify"), "-a", "-x", "-H", url(), "-D", "cn=root," + BASE, "-w", "root")
                .env("LDAPTLS_CACERT", certificate())
                .input(ldif + "\n")
                .run()
                .succeeded();
    }

    @Override
    public void close() {
        server.close();
    }
}
