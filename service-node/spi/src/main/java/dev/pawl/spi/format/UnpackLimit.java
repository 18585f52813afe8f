package dev.pawl.spi.format;

import dev.pawl.spi.SessionException;

/** Keeps a small file from unpacking to an endless one. */
public final class UnpackLimit {
    private static final long ALWAYS_BYTES = 1L << 30;
    private static final int RATIO = 500;

    private UnpackLimit() {}

    public static void check(String file, long storedBytes, long unpackedBytes) {
        if (unpackedBytes < 0 || (unpackedBytes > ALWAYS_BYTES && unpackedBytes / RATIO > storedBytes)) {
            throw new SessionException(
                    ("%s unpacks to more than the limit, which is 1 GiB or %d times its size; if it is"
                                    + " meant to, unpack it with a command task")
                            .formatted(file, RATIO));
        }
    }
}
