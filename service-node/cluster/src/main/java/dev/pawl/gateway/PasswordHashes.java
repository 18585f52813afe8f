package dev.pawl.gateway;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.hash.Hashing;
import com.google.protobuf.ByteString;
import dev.pawl.api.Refusal;
import dev.pawl.v1.Reason;
import dev.pawl.wire.PasswordHash;
import java.security.GeneralSecurityException;
import java.security.MessageDigest;
import java.security.SecureRandom;
import java.text.Normalizer;
import java.util.HexFormat;
import javax.crypto.SecretKeyFactory;
import javax.crypto.spec.PBEKeySpec;

/** Makes, hashes and compares passwords and tokens. */
final class PasswordHashes {
    private static final int SHORTEST_PASSWORD = 8;
    private static final int LONGEST_PASSWORD = 1024;
    private static final int ITERATIONS = 600_000;
    private static final SecureRandom RANDOM = new SecureRandom();

    /** No password matches it, and finding that out takes as long as for a real one. */
    static final PasswordHash NO_PASSWORD = PasswordHash.newBuilder()
            .setIterations(ITERATIONS)
            .setSalt(ByteString.copyFromUtf8("none"))
            .build();

    private PasswordHashes() {}

    /** 160 random bits, in letters and digits. */
    static String generate() {
        byte[] bytes = new byte[20];
        RANDOM.nextBytes(bytes);
        return HexFormat.of().formatHex(bytes);
    }

    /** For a password that a person chose. */
    static PasswordHash hashChosen(String password) {
        if (password.length() < SHORTEST_PASSWORD || password.length() > LONGEST_PASSWORD) {
            throw new Refusal(
                    Reason.BAD_REQUEST,
                    "a password has " + SHORTEST_PASSWORD + " to " + LONGEST_PASSWORD + " characters");
        }
        return hash(password, ITERATIONS);
    }

    /** For one from {@link #generate}. It cannot be guessed, so stretching it would only slow its first use. */
    static PasswordHash hashGenerated(String password) {
        return hash(password, 1);
    }

    static boolean matches(PasswordHash stored, String password) {
        return same(derive(password, stored.getSalt(), stored.getIterations()), stored.getHash());
    }

    static ByteString digest(String secret) {
        return ByteString.copyFrom(Hashing.sha256().hashString(secret, UTF_8).asBytes());
    }

    /** Takes the same time wherever the two differ. */
    static boolean same(ByteString given, ByteString expected) {
        return MessageDigest.isEqual(given.toByteArray(), expected.toByteArray());
    }

    private static PasswordHash hash(String password, int iterations) {
        ByteString salt = ByteString.fromHex(generate());
        return PasswordHash.newBuilder()
                .setIterations(iterations)
                .setSalt(salt)
                .setHash(derive(password, salt, iterations))
                .build();
    }

    private static ByteString derive(String password, ByteString salt, int iterations) {
        // Keyboards and systems compose accented letters differently.
        char[] normal = Normalizer.normalize(password, Normalizer.Form.NFKC).toCharArray();
        try {
            return ByteString.copyFrom(SecretKeyFactory.getInstance("PBKDF2WithHmacSHA256")
                    .generateSecret(new PBEKeySpec(normal, salt.toByteArray(), iterations, 256))
                    .getEncoded());
        } catch (GeneralSecurityException e) {
            throw new IllegalStateException(e);
        }
    }
}
