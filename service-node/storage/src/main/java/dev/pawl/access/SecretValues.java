package dev.pawl.access;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.hash.Hashing;
import com.google.common.primitives.Bytes;
import dev.pawl.wire.Binding;
import java.io.IOException;
import java.security.GeneralSecurityException;
import java.util.Arrays;
import java.util.Base64;
import javax.crypto.Cipher;
import javax.crypto.spec.GCMParameterSpec;
import javax.crypto.spec.SecretKeySpec;

/**
 * Encrypts the values of secret parameters, with keys that come from the cluster secret and so are in no backup. The
 * nonce is a keyed digest of the value: equal values stay equal, and the engine needs no chance.
 */
public final class SecretValues {
    /** What is shown in place of one. */
    public static final String HIDDEN = "***";

    private static final int NONCE_BYTES = 12;
    private static final int TAG_BITS = 128;

    private final String clusterSecret;

    public SecretValues(String clusterSecret) {
        this.clusterSecret = clusterSecret;
    }

    public String encrypt(String text) {
        byte[] nonce = Arrays.copyOf(derive("nonce " + text), NONCE_BYTES);
        try {
            byte[] encrypted = cipher(Cipher.ENCRYPT_MODE, nonce).doFinal(text.getBytes(UTF_8));
            return Base64.getEncoder().encodeToString(Bytes.concat(nonce, encrypted));
        } catch (GeneralSecurityException e) {
            throw new IllegalStateException(e);
        }
    }

    public Binding encrypt(Binding value) {
        return value.hasText() && !value.getSecret()
                ? value.toBuilder()
                        .setSecret(true)
                        .setText(encrypt(value.getText()))
                        .build()
                : value;
    }

    /** A secret one stays marked as such. */
    public Binding decrypt(Binding value) throws IOException {
        if (!value.getSecret()) {
            return value;
        }
        byte[] stored = Base64.getDecoder().decode(value.getText());
        try {
            byte[] text = cipher(Cipher.DECRYPT_MODE, Arrays.copyOf(stored, NONCE_BYTES))
                    .doFinal(stored, NONCE_BYTES, stored.length - NONCE_BYTES);
            return value.toBuilder().setText(new String(text, UTF_8)).build();
        } catch (GeneralSecurityException e) {
            throw new IOException("the value of " + value.getName() + " was stored under another cluster secret;"
                    + " recover the run with --param " + value.getName() + "=VALUE");
        }
    }

    private Cipher cipher(int mode, byte[] nonce) throws GeneralSecurityException {
        Cipher cipher = Cipher.getInstance("AES/GCM/NoPadding");
        cipher.init(mode, new SecretKeySpec(derive("key of values"), "AES"), new GCMParameterSpec(TAG_BITS, nonce));
        return cipher;
    }

    private byte[] derive(String purpose) {
        return Hashing.hmacSha256(("values " + clusterSecret).getBytes(UTF_8))
                .hashString(purpose, UTF_8)
                .asBytes();
    }
}
