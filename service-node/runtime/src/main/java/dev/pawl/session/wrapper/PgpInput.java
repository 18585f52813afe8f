package dev.pawl.session.wrapper;

import com.google.common.collect.Iterables;
import dev.pawl.spi.Host;
import dev.pawl.spi.SessionException;
import java.io.BufferedInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Objects;
import org.bouncycastle.bcpg.ArmoredInputStream;
import org.bouncycastle.bcpg.HashAlgorithmTags;
import org.bouncycastle.openpgp.PGPCompressedData;
import org.bouncycastle.openpgp.PGPEncryptedData;
import org.bouncycastle.openpgp.PGPEncryptedDataList;
import org.bouncycastle.openpgp.PGPException;
import org.bouncycastle.openpgp.PGPKeyRing;
import org.bouncycastle.openpgp.PGPLiteralData;
import org.bouncycastle.openpgp.PGPMarker;
import org.bouncycastle.openpgp.PGPObjectFactory;
import org.bouncycastle.openpgp.PGPOnePassSignature;
import org.bouncycastle.openpgp.PGPOnePassSignatureList;
import org.bouncycastle.openpgp.PGPPBEEncryptedData;
import org.bouncycastle.openpgp.PGPPublicKey;
import org.bouncycastle.openpgp.PGPPublicKeyEncryptedData;
import org.bouncycastle.openpgp.PGPSecretKey;
import org.bouncycastle.openpgp.PGPSignature;
import org.bouncycastle.openpgp.PGPSignatureList;
import org.bouncycastle.openpgp.bc.BcPGPObjectFactory;
import org.bouncycastle.openpgp.operator.bc.BcPBEDataDecryptorFactory;
import org.bouncycastle.openpgp.operator.bc.BcPGPContentVerifierBuilderProvider;
import org.bouncycastle.openpgp.operator.bc.BcPGPDigestCalculatorProvider;
import org.bouncycastle.openpgp.operator.bc.BcPublicKeyDataDecryptorFactory;
import org.jspecify.annotations.Nullable;

/** The content of a PGP message. It comes to its end only if the integrity check and the signature hold. */
final class PgpInput extends InputStream {
    private static final int MOST_LAYERS = 8;

    private record Signer(PGPKeyRing ring, PGPPublicKey key) {}

    private final InputStream raw;
    private final InputStream in;
    private final String file;
    private final PgpKeys keys;
    private final Host host;
    /** The innermost first. */
    private final Deque<PGPObjectFactory> layers = new ArrayDeque<>();

    private final List<Long> signerIds = new ArrayList<>();
    private @Nullable PGPEncryptedData encrypted;
    private @Nullable Signer signer;
    private @Nullable PGPOnePassSignature digest;
    private boolean ended;

    /** @param raw with marks */
    PgpInput(InputStream raw, String file, PgpKeys keys, Host host) throws IOException {
        this.raw = raw;
        this.file = file;
        this.keys = keys;
        this.host = host;
        raw.mark(1);
        int first = raw.read();
        raw.reset();
        if (first < 0) {
            throw refusal("is empty, which no PGP message is");
        }
        try {
            in = descend(first >= 0x80 && first != 0xEF ? raw : new ArmoredInputStream(raw));
        } catch (PGPException e) {
            throw new IOException(e.getMessage(), e);
        }
        if (keys.names().signerFile() != null && digest == null) {
            throw refusal(
                    signerIds.isEmpty()
                            ? "is not signed, and signed-by asks for that"
                            : "is signed by the key " + PgpKeys.id(signerIds.get(0)) + ", which is not in "
                                    + keys.names().signerFile());
        }
        if (encrypted == null && digest == null) {
            throw refusal(
                    "is not encrypted, and has no signature that can be checked; if it is only signed, set signed-by");
        }
    }

    @Override
    public int read() throws IOException {
        byte[] one = new byte[1];
        return read(one, 0, 1) < 0 ? -1 : one[0] & 0xFF;
    }

    @Override
    public int read(byte[] into, int offset, int length) throws IOException {
        int read = ended ? -1 : in.read(into, offset, length);
        if (read > 0 && digest != null) {
            digest.update(into, offset, read);
        } else if (read < 0 && !ended) {
            try {
                verify();
            } catch (PGPException e) {
                throw new IOException(e.getMessage(), e);
            }
            ended = true;
        }
        return read;
    }

    @Override
    public void close() throws IOException {
        raw.close();
    }

    private InputStream descend(InputStream message) throws IOException, PGPException {
        layers.push(new BcPGPObjectFactory(message));
        for (int packets = 0; packets < MOST_LAYERS; packets++) {
            Object packet = layers.element().nextObject();
            if (packet instanceof PGPLiteralData literal) {
                return literal.getInputStream();
            }
            if (packet instanceof PGPEncryptedDataList ways && encrypted == null) {
                layers.push(new BcPGPObjectFactory(decrypt(ways)));
            } else if (packet instanceof PGPCompressedData compressed) {
                layers.push(new BcPGPObjectFactory(new BufferedInputStream(compressed.getDataStream())));
            } else if (packet instanceof PGPOnePassSignatureList signatures) {
                for (PGPOnePassSignature each : signatures) {
                    consider(each);
                }
            } else if (!(packet instanceof PGPMarker)) {
                break;
            }
        }
        throw refusal("is no encrypted or signed PGP message of the kind that gpg --encrypt and gpg --sign write");
    }

    private InputStream decrypt(PGPEncryptedDataList ways) throws PGPException {
        if (!ways.isIntegrityProtected() && !ways.get(0).isAEAD()) {
            throw refusal("has no integrity check, so a change would not show; have its sender turn MDC on");
        }
        List<String> readers = new ArrayList<>();
        for (PGPPublicKeyEncryptedData way : Iterables.filter(ways, PGPPublicKeyEncryptedData.class)) {
            long id = way.getKeyIdentifier().getKeyId();
            readers.add(PgpKeys.id(id));
            for (PGPSecretKey key : PgpKeys.secretKeys(keys.rings(keys.names().keyFile()))
                    .filter(each -> id == 0 ? each.getPublicKey().isEncryptionKey() : each.getKeyID() == id)
                    .toList()) {
                try {
                    encrypted = way;
                    return way.getDataStream(new BcPublicKeyDataDecryptorFactory(keys.unlock(key)));
                } catch (PGPException e) {
                    // Where the sender hides its readers, each key has to be tried.
                    if (id != 0) {
                        throw e;
                    }
                }
            }
        }
        for (PGPPBEEncryptedData way : Iterables.filter(ways, PGPPBEEncryptedData.class)) {
            char[] passphrase = keys.passphrase()
                    .orElseThrow(() -> refusal(
                            "is encrypted with a passphrase; give it in pgp, with password-env, password-file or"
                                    + " password-command"));
            try {
                encrypted = way;
                return way.getDataStream(
                        new BcPBEDataDecryptorFactory(passphrase, new BcPGPDigestCalculatorProvider()));
            } catch (PGPException e) {
                throw refusal("does not open with the passphrase that is given");
            }
        }
        throw refusal("is encrypted for the key " + String.join(" or ", readers) + ", whose private key is not in "
                + Objects.requireNonNullElse(keys.names().keyFile(), "a key-file"));
    }

    /** With no signed-by, a signature is still checked if the key file has its signer. */
    private void consider(PGPOnePassSignature signature) throws PGPException {
        signerIds.add(signature.getKeyID());
        for (PGPKeyRing ring : keys.rings(
                keys.names().signerFile() != null
                        ? keys.names().signerFile()
                        : keys.names().keyFile())) {
            PGPPublicKey key = ring.getPublicKey(signature.getKeyID());
            if (key != null && digest == null) {
                signature.init(new BcPGPContentVerifierBuilderProvider(), key);
                digest = signature;
                signer = new Signer(ring, key);
            }
        }
    }

    private void verify() throws IOException, PGPException {
        List<PGPSignature> signatures = new ArrayList<>();
        for (PGPObjectFactory layer : layers) {
            if (layer == layers.getLast()
                    && encrypted != null
                    && encrypted.isIntegrityProtected()
                    && !encrypted.isAEAD()
                    && !encrypted.verify()) {
                throw refusal("fails its integrity check, so it was damaged or changed");
            }
            for (Object packet = layer.nextObject(); packet != null; packet = layer.nextObject()) {
                if (!(packet instanceof PGPSignatureList list)) {
                    throw refusal("goes on after its message; send each message as a file of its own");
                }
                list.forEach(signatures::add);
            }
        }
        if (new String(raw.readNBytes(1 << 16), StandardCharsets.ISO_8859_1).contains("-----BEGIN")) {
            throw refusal("goes on after its message; send each message as a file of its own");
        }
        if (digest != null && signer != null) {
            verify(digest, signer, signatures);
        } else if (!signerIds.isEmpty()) {
            host.log(file + " is signed by the key " + PgpKeys.id(signerIds.get(0))
                    + ". That is not checked, since there is no signed-by");
        }
    }

    private void verify(PGPOnePassSignature digested, Signer by, List<PGPSignature> signatures) throws PGPException {
        PGPSignature signature = signatures.stream()
                .filter(each -> each.getKeyID() == by.key().getKeyID())
                .findFirst()
                .orElseThrow(() -> refusal("ends before its signature"));
        if (!digested.verify(signature)
                || signature.getSignatureType() > PGPSignature.CANONICAL_TEXT_DOCUMENT
                || signature.getHashAlgorithm() == HashAlgorithmTags.MD5) {
            throw refusal("has a bad signature, so it was damaged or changed");
        }
        if (!PgpKeys.isValid(by.ring(), by.key(), signature.getCreationTime().toInstant())) {
            throw refusal(
                    "is signed by the key " + PgpKeys.id(by.key().getKeyID()) + ", which had expired or is revoked");
        }
    }

    private SessionException refusal(String what) {
        return new SessionException(file + " " + what);
    }
}
