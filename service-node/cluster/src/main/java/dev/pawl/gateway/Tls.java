package dev.pawl.gateway;

import dev.pawl.api.Refusal;
import dev.pawl.v1.Reason;
import io.grpc.ChannelCredentials;
import io.grpc.ServerCredentials;
import io.grpc.TlsChannelCredentials;
import io.grpc.TlsServerCredentials;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.PrivateKey;
import java.security.Signature;
import java.security.SignatureException;
import java.security.cert.CertificateException;
import java.security.cert.CertificateFactory;
import java.security.cert.X509Certificate;
import java.time.Instant;
import javax.net.ssl.KeyManager;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManager;
import javax.net.ssl.TrustManagerFactory;
import org.bouncycastle.asn1.pkcs.PrivateKeyInfo;
import org.bouncycastle.openssl.PEMKeyPair;
import org.bouncycastle.openssl.PEMParser;
import org.bouncycastle.openssl.jcajce.JcaPEMKeyConverter;
import org.jspecify.annotations.Nullable;

/** A node's certificate and key, and the authorities by which it knows its peers. */
public final class Tls {
    private final KeyManager[] keys;
    private final TrustManager[] trust;
    private final Instant expiry;

    private Tls(KeyManager[] keys, TrustManager[] trust, Instant expiry) {
        this.keys = keys;
        this.trust = trust;
        this.expiry = expiry;
    }

    /**
     * Reads PEM files.
     *
     * @param certificate the node's, followed by any intermediate ones
     * @param authorities null for the Java runtime's own
     * @throws Refusal that names the file at fault
     */
    public static Tls read(Path certificate, Path key, @Nullable Path authorities) {
        X509Certificate[] chain = certificates(certificate);
        PrivateKey privateKey = privateKey(key);
        try {
            if (!belongTogether(privateKey, chain[0])) {
                throw fault(key + " is not the key of the first certificate in " + certificate);
            }
            KeyStore own = emptyStore();
            own.setKeyEntry("node", privateKey, new char[0], chain);
            KeyManagerFactory keys = KeyManagerFactory.getInstance(KeyManagerFactory.getDefaultAlgorithm());
            keys.init(own, new char[0]);
            TrustManagerFactory trust = TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
            trust.init(authorities == null ? null : trusted(authorities));
            return new Tls(
                    keys.getKeyManagers(),
                    trust.getTrustManagers(),
                    chain[0].getNotAfter().toInstant());
        } catch (GeneralSecurityException | IOException e) {
            throw fault("cannot use " + certificate + " with " + key + ": " + e.getMessage());
        }
    }

    /** For calls to other servers. @param authorities null for the Java runtime's own */
    public static SSLContext trusting(@Nullable Path authorities) {
        try {
            TrustManagerFactory trust = TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
            trust.init(authorities == null ? null : trusted(authorities));
            return new Tls(new KeyManager[0], trust.getTrustManagers(), Instant.MAX).context();
        } catch (GeneralSecurityException | IOException e) {
            throw fault("cannot use " + authorities + ": " + e.getMessage());
        }
    }

    /** When the node's certificate stops being valid. */
    public Instant expiry() {
        return expiry;
    }

    ServerCredentials serverCredentials() {
        return TlsServerCredentials.newBuilder().keyManager(keys).build();
    }

    ChannelCredentials channelCredentials() {
        return TlsChannelCredentials.newBuilder().trustManager(trust).build();
    }

    SSLContext context() {
        try {
            SSLContext context = SSLContext.getInstance("TLS");
            context.init(keys, trust, null);
            return context;
        } catch (GeneralSecurityException e) {
            throw new IllegalStateException(e);
        }
    }

    private static KeyStore trusted(Path file) throws GeneralSecurityException, IOException {
        KeyStore store = emptyStore();
        for (X509Certificate authority : certificates(file)) {
            store.setCertificateEntry("authority-" + store.size(), authority);
        }
        return store;
    }

    /** JKS, since PKCS #12 spends time on encrypting a key that never leaves memory. */
    private static KeyStore emptyStore() throws GeneralSecurityException, IOException {
        KeyStore store = KeyStore.getInstance("JKS");
        store.load(null, null);
        return store;
    }

    private static X509Certificate[] certificates(Path file) {
        try (InputStream input = Files.newInputStream(file)) {
            X509Certificate[] found = CertificateFactory.getInstance("X.509")
                    .generateCertificates(input)
                    .toArray(new X509Certificate[0]);
            if (found.length == 0) {
                throw new CertificateException("it is empty");
            }
            return found;
        } catch (IOException e) {
            throw Refusal.unreadable(file, e);
        } catch (CertificateException e) {
            throw fault(file + " holds no certificate in PEM (" + e.getMessage() + ")");
        }
    }

    private static PrivateKey privateKey(Path file) {
        try (PEMParser parser = new PEMParser(Files.newBufferedReader(file, StandardCharsets.ISO_8859_1))) {
            for (Object item = parser.readObject(); item != null; item = parser.readObject()) {
                Object unwrapped = item instanceof PEMKeyPair pair ? pair.getPrivateKeyInfo() : item;
                if (unwrapped instanceof PrivateKeyInfo info) {
                    return new JcaPEMKeyConverter().getPrivateKey(info);
                }
            }
        } catch (IOException e) {
            throw Refusal.unreadable(file, e);
        }
        throw fault(file + " holds no private key in PEM, or one with a passphrase; remove that with openssl pkey");
    }

    private static boolean belongTogether(PrivateKey key, X509Certificate certificate) throws GeneralSecurityException {
        if (!key.getAlgorithm().equals(certificate.getPublicKey().getAlgorithm())) {
            return false;
        }
        Signature signature = Signature.getInstance(
                switch (key.getAlgorithm()) {
                    case "RSA" -> "SHA256withRSA";
                    case "EC" -> "SHA256withECDSA";
                    default -> key.getAlgorithm();
                });
        signature.initSign(key);
        byte[] signed = signature.sign();
        signature.initVerify(certificate.getPublicKey());
        try {
            return signature.verify(signed);
        } catch (SignatureException differentLength) {
            return false;
        }
    }

    private static Refusal fault(String message) {
        return new Refusal(Reason.BAD_REQUEST, message);
    }
}
