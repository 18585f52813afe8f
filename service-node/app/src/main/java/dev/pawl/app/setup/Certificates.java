package dev.pawl.app.setup;

import java.io.IOException;
import java.io.Reader;
import java.io.StringWriter;
import java.math.BigInteger;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyPair;
import java.security.KeyPairGenerator;
import java.security.PrivateKey;
import java.security.SecureRandom;
import java.time.Duration;
import java.time.Instant;
import java.util.Collection;
import java.util.Date;
import org.bouncycastle.asn1.pkcs.PrivateKeyInfo;
import org.bouncycastle.asn1.x500.X500Name;
import org.bouncycastle.asn1.x509.BasicConstraints;
import org.bouncycastle.asn1.x509.ExtendedKeyUsage;
import org.bouncycastle.asn1.x509.Extension;
import org.bouncycastle.asn1.x509.GeneralName;
import org.bouncycastle.asn1.x509.GeneralNames;
import org.bouncycastle.asn1.x509.KeyPurposeId;
import org.bouncycastle.asn1.x509.KeyUsage;
import org.bouncycastle.cert.X509CertificateHolder;
import org.bouncycastle.cert.X509v3CertificateBuilder;
import org.bouncycastle.cert.jcajce.JcaX509ExtensionUtils;
import org.bouncycastle.cert.jcajce.JcaX509v3CertificateBuilder;
import org.bouncycastle.openssl.PEMParser;
import org.bouncycastle.openssl.jcajce.JcaPEMKeyConverter;
import org.bouncycastle.openssl.jcajce.JcaPEMWriter;
import org.bouncycastle.openssl.jcajce.JcaPKCS8Generator;
import org.bouncycastle.operator.OperatorCreationException;
import org.bouncycastle.operator.jcajce.JcaContentSignerBuilder;
import org.bouncycastle.util.IPAddress;

/** A cluster's own certificate authority, kept as ca.crt and ca.key in a directory. */
final class Certificates {
    static final String AUTHORITY = "ca.crt";
    static final String CERTIFICATE = "node.crt";
    static final String KEY = "node.key";

    private static final Duration AUTHORITY_LIFE = Duration.ofDays(7300);
    /** The longest that Apple's browsers accept from a private authority. */
    private static final Duration NODE_LIFE = Duration.ofDays(824);

    private final X509CertificateHolder authority;
    private final PrivateKey authorityKey;

    /** Reads the authority, and makes it first if there is none. */
    Certificates(Path directory, String clusterId) throws IOException, GeneralSecurityException {
        if (!Files.exists(directory.resolve(AUTHORITY))) {
            KeyPair keys = newKeys();
            X500Name name = new X500Name("O=Pawl,CN=Pawl cluster " + clusterId);
            X509v3CertificateBuilder certificate = draft(name, name, keys, AUTHORITY_LIFE)
                    .addExtension(Extension.basicConstraints, true, new BasicConstraints(0))
                    .addExtension(Extension.keyUsage, true, new KeyUsage(KeyUsage.keyCertSign));
            Secrets.write(directory.resolve("ca.key"), pem(new JcaPKCS8Generator(keys.getPrivate(), null)));
            Files.writeString(directory.resolve(AUTHORITY), pem(sign(certificate, keys.getPrivate())));
        }
        authority = read(directory.resolve(AUTHORITY), X509CertificateHolder.class);
        authorityKey = new JcaPEMKeyConverter().getPrivateKey(read(directory.resolve("ca.key"), PrivateKeyInfo.class));
    }

    /** Writes a new key and a certificate for the given host names and IP addresses. */
    void issue(Path directory, String node, Collection<String> hosts) throws IOException, GeneralSecurityException {
        KeyPair keys = newKeys();
        GeneralName[] names = hosts.stream()
                .map(host ->
                        new GeneralName(IPAddress.isValid(host) ? GeneralName.iPAddress : GeneralName.dNSName, host))
                .toArray(GeneralName[]::new);
        X509v3CertificateBuilder certificate = draft(
                        authority.getSubject(), new X500Name("O=Pawl,CN=" + node), keys, NODE_LIFE)
                .addExtension(Extension.basicConstraints, true, new BasicConstraints(false))
                .addExtension(Extension.keyUsage, true, new KeyUsage(KeyUsage.digitalSignature))
                .addExtension(Extension.extendedKeyUsage, false, new ExtendedKeyUsage(KeyPurposeId.id_kp_serverAuth))
                .addExtension(Extension.subjectAlternativeName, false, new GeneralNames(names))
                .addExtension(
                        Extension.authorityKeyIdentifier,
                        false,
                        new JcaX509ExtensionUtils().createAuthorityKeyIdentifier(authority.getSubjectPublicKeyInfo()));
        Secrets.write(directory.resolve(KEY), pem(new JcaPKCS8Generator(keys.getPrivate(), null)));
        Files.writeString(directory.resolve(CERTIFICATE), pem(sign(certificate, authorityKey)));
        writeAuthority(directory);
    }

    /** Writes the certificate that a client needs in order to trust the nodes. */
    void writeAuthority(Path directory) throws IOException {
        Files.writeString(directory.resolve(AUTHORITY), pem(authority));
    }

    private static KeyPair newKeys() throws GeneralSecurityException {
        KeyPairGenerator generator = KeyPairGenerator.getInstance("EC");
        generator.initialize(256);
        return generator.generateKeyPair();
    }

    private static X509v3CertificateBuilder draft(X500Name issuer, X500Name subject, KeyPair keys, Duration life)
            throws IOException, GeneralSecurityException {
        // From yesterday, for the sake of a host whose clock is behind.
        Instant start = Instant.now().minus(Duration.ofDays(1));
        return new JcaX509v3CertificateBuilder(
                        issuer,
                        new BigInteger(127, new SecureRandom()),
                        Date.from(start),
                        Date.from(start.plus(life)),
                        subject,
                        keys.getPublic())
                .addExtension(
                        Extension.subjectKeyIdentifier,
                        false,
                        new JcaX509ExtensionUtils().createSubjectKeyIdentifier(keys.getPublic()));
    }

    private static X509CertificateHolder sign(X509v3CertificateBuilder draft, PrivateKey key)
            throws GeneralSecurityException {
        try {
            return draft.build(new JcaContentSignerBuilder("SHA256withECDSA").build(key));
        } catch (OperatorCreationException e) {
            throw new GeneralSecurityException(e);
        }
    }

    private static String pem(Object value) throws IOException {
        StringWriter text = new StringWriter();
        try (JcaPEMWriter writer = new JcaPEMWriter(text)) {
            writer.writeObject(value);
        }
        return text.toString();
    }

    private static <T> T read(Path file, Class<T> type) throws IOException {
        try (Reader reader = Files.newBufferedReader(file);
                PEMParser parser = new PEMParser(reader)) {
            Object value = parser.readObject();
            if (!type.isInstance(value)) {
                throw new IOException(file + " is not as pawl init wrote it; put the original back");
            }
            return type.cast(value);
        }
    }
}
