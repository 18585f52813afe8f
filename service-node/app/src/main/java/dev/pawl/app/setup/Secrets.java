package dev.pawl.app.setup;

import dev.pawl.storage.DurableFiles;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.SecureRandom;
import java.util.HexFormat;

/** Makes a cluster's id and secret, and writes files that only their owner can read. */
public final class Secrets {
    private Secrets() {}

    public static String newClusterId() {
        return random(6);
    }

    public static String newClusterSecret() {
        return random(32);
    }

    public static void write(Path file, String text) throws IOException {
        // A temporary file is private from the moment that it exists.
        Path staged = Files.writeString(
                Files.createTempFile(file.toAbsolutePath().resolveSibling(""), ".secret", null), text);
        DurableFiles.sync(staged);
        DurableFiles.rename(staged, file);
    }

    private static String random(int length) {
        byte[] bytes = new byte[length];
        new SecureRandom().nextBytes(bytes);
        return HexFormat.of().formatHex(bytes);
    }
}
