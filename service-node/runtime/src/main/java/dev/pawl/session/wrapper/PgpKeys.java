package dev.pawl.session.wrapper;

import com.google.common.collect.Iterables;
import com.google.common.collect.Streams;
import dev.pawl.access.FileErrors;
import dev.pawl.definition.Wrapping;
import dev.pawl.session.context.SessionContext;
import dev.pawl.spi.PasswordSource;
import dev.pawl.spi.Place;
import dev.pawl.spi.SecretFile;
import dev.pawl.spi.SessionException;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.bouncycastle.openpgp.PGPException;
import org.bouncycastle.openpgp.PGPKeyRing;
import org.bouncycastle.openpgp.PGPPrivateKey;
import org.bouncycastle.openpgp.PGPPublicKey;
import org.bouncycastle.openpgp.PGPSecretKey;
import org.bouncycastle.openpgp.PGPSecretKeyRing;
import org.bouncycastle.openpgp.PGPSignature;
import org.bouncycastle.openpgp.PGPUtil;
import org.bouncycastle.openpgp.bc.BcPGPObjectFactory;
import org.bouncycastle.openpgp.operator.bc.BcPBESecretKeyDecryptorBuilder;
import org.bouncycastle.openpgp.operator.bc.BcPGPDigestCalculatorProvider;
import org.jspecify.annotations.Nullable;

/**
 * The keys that one source's or target's {@code pgp} names. Each is read and unlocked once, when it is first needed.
 */
public final class PgpKeys {
    private final SessionContext context;
    private final Wrapping.Pgp names;
    private final Place place;
    private final Map<String, List<PGPKeyRing>> files = new HashMap<>();
    private final Map<Long, PGPPrivateKey> unlocked = new HashMap<>();

    public PgpKeys(SessionContext context, Wrapping wrapping, Place place) {
        this.context = context;
        this.names = Objects.requireNonNullElse(wrapping.pgp(), new Wrapping.Pgp(null, null, PasswordSource.NONE));
        this.place = place;
    }

    Wrapping.Pgp names() {
        return names;
    }

    /** Those in the key file, or in the signer's; none if it is not given. */
    synchronized List<PGPKeyRing> rings(@Nullable String file) {
        return file == null ? List.of() : files.computeIfAbsent(file, this::read);
    }

    Optional<char[]> passphrase() {
        return Optional.ofNullable(context.passphrase(names.passphrase(), place))
                .map(String::toCharArray);
    }

    synchronized PGPPrivateKey unlock(PGPSecretKey key) {
        return unlocked.computeIfAbsent(key.getKeyID(), id -> {
            Optional<char[]> passphrase = passphrase();
            try {
                return key.extractPrivateKey(new BcPBESecretKeyDecryptorBuilder(new BcPGPDigestCalculatorProvider())
                        .build(passphrase.orElse(new char[0])));
            } catch (PGPException e) {
                throw failure("the private key " + id(id)
                        + (passphrase.isPresent()
                                ? " does not open with the passphrase that is given"
                                : " has a passphrase; give it in pgp, with password-env, password-file or"
                                        + " password-command"));
            }
        });
    }

    /** The newest key of a ring that is meant for a use, and is valid now. */
    PGPPublicKey newest(PGPKeyRing ring, int use, Predicate<PGPPublicKey> able, String purpose) {
        Instant now = Instant.now();
        return Streams.stream(ring.getPublicKeys())
                .filter(key -> able.test(key) && isMeantFor(ring, key, use) && isValid(ring, key, now))
                .max(Comparator.comparing(PGPPublicKey::getCreationTime))
                .orElseThrow(() -> failure("the key " + id(ring.getPublicKey().getKeyID()) + " cannot " + purpose
                        + ": it has expired, is revoked, or is not meant for that"));
    }

    static boolean isValid(PGPKeyRing ring, PGPPublicKey key, Instant at) {
        return Stream.of(ring.getPublicKey(), key)
                .noneMatch(each -> each.hasRevocation()
                        || (each.getValidSeconds() > 0
                                && each.getCreationTime()
                                        .toInstant()
                                        .plusSeconds(each.getValidSeconds())
                                        .isBefore(at)));
    }

    static Stream<PGPSecretKey> secretKeys(List<PGPKeyRing> rings) {
        return rings.stream()
                .filter(PGPSecretKeyRing.class::isInstance)
                .flatMap(ring -> Streams.stream(((PGPSecretKeyRing) ring).getSecretKeys()))
                .filter(key -> !key.isPrivateKeyEmpty());
    }

    /** As gpg shows it. */
    static String id(long key) {
        return "%016X".formatted(key);
    }

    SessionException failure(String what) {
        return new SessionException(place + ": " + what);
    }

    /** An old key says nothing of its uses. */
    private static boolean isMeantFor(PGPKeyRing ring, PGPPublicKey key, int use) {
        int uses = Streams.stream(key.getSignaturesForKeyID(ring.getPublicKey().getKeyID()))
                .filter(signature -> signature.getHashedSubPackets() != null)
                .max(Comparator.comparing(PGPSignature::getCreationTime))
                .map(signature -> signature.getHashedSubPackets().getKeyFlags())
                .orElse(0);
        return uses == 0 || (uses & use) != 0;
    }

    /** A file may hold several exports, one after the other. */
    private List<PGPKeyRing> read(String name) {
        byte[] content;
        try (InputStream in = Files.newInputStream(context.find(new SecretFile(name)))) {
            content = in.readNBytes(16 << 20);
        } catch (IOException e) {
            throw failure("the key cannot be read: " + FileErrors.describe(e));
        }
        List<PGPKeyRing> rings = new ArrayList<>();
        try {
            for (String block : new String(content, StandardCharsets.ISO_8859_1).split("(?=-----BEGIN PGP )")) {
                if (block.startsWith("-----") || (!block.isEmpty() && block.charAt(0) >= 0x80)) {
                    Iterables.addAll(
                            rings,
                            Iterables.filter(
                                    new BcPGPObjectFactory(PGPUtil.getDecoderStream(
                                            new ByteArrayInputStream(block.getBytes(StandardCharsets.ISO_8859_1)))),
                                    PGPKeyRing.class));
                }
            }
        } catch (IOException | RuntimeException damaged) {
            rings.clear();
        }
        if (rings.isEmpty()) {
            throw failure(name + " holds no PGP key; make it with gpg --export or gpg --export-secret-keys");
        }
        return rings;
    }
}
