package dev.pawl.session.wrapper;

import com.google.common.io.Closer;
import dev.pawl.definition.Wrapping;
import java.io.IOException;
import java.io.OutputStream;
import java.util.Date;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;
import org.bouncycastle.bcpg.ArmoredOutputStream;
import org.bouncycastle.bcpg.HashAlgorithmTags;
import org.bouncycastle.bcpg.PublicKeyAlgorithmTags;
import org.bouncycastle.bcpg.SymmetricKeyAlgorithmTags;
import org.bouncycastle.bcpg.sig.KeyFlags;
import org.bouncycastle.openpgp.PGPEncryptedDataGenerator;
import org.bouncycastle.openpgp.PGPException;
import org.bouncycastle.openpgp.PGPKeyRing;
import org.bouncycastle.openpgp.PGPLiteralData;
import org.bouncycastle.openpgp.PGPLiteralDataGenerator;
import org.bouncycastle.openpgp.PGPPublicKey;
import org.bouncycastle.openpgp.PGPSecretKey;
import org.bouncycastle.openpgp.PGPSecretKeyRing;
import org.bouncycastle.openpgp.PGPSignature;
import org.bouncycastle.openpgp.PGPSignatureGenerator;
import org.bouncycastle.openpgp.operator.bc.BcPBEKeyEncryptionMethodGenerator;
import org.bouncycastle.openpgp.operator.bc.BcPGPContentSignerBuilder;
import org.bouncycastle.openpgp.operator.bc.BcPGPDataEncryptorBuilder;
import org.bouncycastle.openpgp.operator.bc.BcPublicKeyKeyEncryptionMethodGenerator;
import org.jspecify.annotations.Nullable;

/** Writes a PGP message that every implementation reads: AES-256 with an integrity check, and a SHA-256 signature. */
final class PgpOutput extends OutputStream {
    private static final int PACKET_BYTES = 64 << 10;

    private final Closer layers = Closer.create();
    private final OutputStream content;
    private final @Nullable PGPSignatureGenerator signature;

    private PgpOutput(OutputStream raw, String name, boolean armoured, PgpKeys keys) throws IOException, PGPException {
        Wrapping.Pgp names = keys.names();
        signature = names.signerFile() == null ? null : signer(keys, names.signerFile());
        OutputStream out = layers.register(raw);
        if (armoured) {
            out = layers.register(ArmoredOutputStream.builder().clearHeaders().build(out));
        }
        if (names.keyFile() != null || signature == null) {
            out = layers.register(encrypter(keys).open(out, new byte[PACKET_BYTES]));
        }
        if (signature != null) {
            OutputStream signed = out;
            signature.generateOnePassVersion(false).encode(signed);
            layers.register(() -> {
                try {
                    Objects.requireNonNull(signature).generate().encode(signed);
                } catch (PGPException e) {
                    throw new IOException(e);
                }
            });
        }
        content = layers.register(new PGPLiteralDataGenerator()
                .open(out, PGPLiteralData.BINARY, name, new Date(), new byte[PACKET_BYTES]));
    }

    /** @param name that the reader is offered for the content */
    static OutputStream open(OutputStream raw, String name, boolean armoured, PgpKeys keys) throws IOException {
        try {
            return new PgpOutput(raw, name, armoured, keys);
        } catch (PGPException e) {
            throw keys.failure("the PGP key cannot be used: " + e.getMessage());
        }
    }

    @Override
    public void write(int value) throws IOException {
        write(new byte[] {(byte) value});
    }

    @Override
    public void write(byte[] bytes, int offset, int length) throws IOException {
        content.write(bytes, offset, length);
        if (signature != null) {
            signature.update(bytes, offset, length);
        }
    }

    @Override
    public void close() throws IOException {
        layers.close();
    }

    private static PGPEncryptedDataGenerator encrypter(PgpKeys keys) {
        PGPEncryptedDataGenerator encrypter = new PGPEncryptedDataGenerator(
                new BcPGPDataEncryptorBuilder(SymmetricKeyAlgorithmTags.AES_256).setWithIntegrityPacket(true));
        for (PGPKeyRing reader : keys.rings(keys.names().keyFile())) {
            encrypter.addMethod(new BcPublicKeyKeyEncryptionMethodGenerator(keys.newest(
                    reader,
                    KeyFlags.ENCRYPT_COMMS | KeyFlags.ENCRYPT_STORAGE,
                    PGPPublicKey::isEncryptionKey,
                    "encrypt")));
        }
        if (keys.names().keyFile() == null) {
            encrypter.addMethod(new BcPBEKeyEncryptionMethodGenerator(
                    keys.passphrase().orElseThrow(() -> keys.failure("pgp needs a key-file or a passphrase")), 0xFF));
        }
        return encrypter;
    }

    private static PGPSignatureGenerator signer(PgpKeys keys, String file) throws PGPException {
        List<PGPKeyRing> rings = keys.rings(file);
        Map<Long, PGPSecretKey> own = PgpKeys.secretKeys(rings)
                .collect(Collectors.toMap(PGPSecretKey::getKeyID, key -> key, (first, again) -> first));
        PGPKeyRing ring = rings.stream()
                .filter(PGPSecretKeyRing.class::isInstance)
                .findFirst()
                .orElseThrow(() -> keys.failure(
                        file + " holds no private key to sign with; make it with gpg --export-secret-keys"));
        PGPPublicKey key = keys.newest(
                ring,
                KeyFlags.SIGN_DATA,
                each -> own.containsKey(each.getKeyID())
                        && Objects.requireNonNull(own.get(each.getKeyID())).isSigningKey(),
                "sign");
        boolean isLargeCurve = key.getAlgorithm() == PublicKeyAlgorithmTags.ECDSA && key.getBitStrength() > 256;
        PGPSignatureGenerator generator = new PGPSignatureGenerator(
                new BcPGPContentSignerBuilder(
                        key.getAlgorithm(), isLargeCurve ? HashAlgorithmTags.SHA512 : HashAlgorithmTags.SHA256),
                key);
        generator.init(PGPSignature.BINARY_DOCUMENT, keys.unlock(Objects.requireNonNull(own.get(key.getKeyID()))));
        return generator;
    }
}
