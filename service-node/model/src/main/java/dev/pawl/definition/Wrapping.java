package dev.pawl.definition;

import dev.pawl.spi.PasswordSource;
import dev.pawl.spi.format.FileName;
import dev.pawl.spi.format.Wrapper;
import org.jspecify.annotations.Nullable;

/**
 * How to get at the rows of a wrapped file, or how to wrap them.
 *
 * @param entry a pattern for the files in a zip that are read; null for its only one
 */
public record Wrapping(@Nullable Pgp pgp, @Nullable String entry) {
    public static final Wrapping NONE = new Wrapping(null, null);

    /**
     * @param keyFile a source's private key, or the public keys of a target's readers
     * @param signerFile the public keys of those who may sign a source, or the private key that signs a target
     * @param passphrase of the private key; with no key file, of the file itself
     */
    public record Pgp(@Nullable String keyFile, @Nullable String signerFile, PasswordSource passphrase) {}

    /** With {@code pgp}, a file is encrypted whatever its name. */
    public FileName nameOf(String path) {
        FileName name = new FileName(path);
        return pgp == null || name.wrappers().contains(Wrapper.PGP) ? name : new FileName(name + ".pgp");
    }
}
