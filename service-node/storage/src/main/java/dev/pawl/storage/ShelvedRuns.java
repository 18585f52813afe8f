package dev.pawl.storage;

import com.google.common.hash.Hashing;
import dev.pawl.wire.Frame;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.zip.Deflater;
import java.util.zip.DeflaterOutputStream;
import java.util.zip.InflaterInputStream;

/**
 * The tasks of runs that have ended and can still be recovered, which the master does not keep in memory. Each file is
 * a deflated {@link Frame} under the SHA-256 of its bytes, so a deposed master cannot change one that is in use.
 */
public final class ShelvedRuns {
    static final String DIRECTORY = "shelved";
    private final Path directory;

    ShelvedRuns(Path directory) {
        this.directory = directory;
    }

    /** Stores the records durably, and gives their digest. */
    public String put(Frame tasks) throws IOException {
        ByteArrayOutputStream content = new ByteArrayOutputStream();
        Deflater quick = new Deflater(Deflater.BEST_SPEED);
        try (OutputStream out = new DeflaterOutputStream(content, quick)) {
            tasks.writeTo(out);
        } finally {
            quick.end();
        }
        String digest = digest(content.toByteArray());
        DurableFiles.replace(DurableFiles.createPrivateDirectory(directory).resolve(digest), content.toByteArray());
        return digest;
    }

    /** @throws StorageException if the file is lost */
    public Frame get(String digest) throws IOException {
        Path file = directory.resolve(digest);
        byte[] content;
        try {
            content = Files.readAllBytes(file);
        } catch (NoSuchFileException e) {
            throw new StorageException(file + " is missing");
        }
        if (!digest(content).equals(digest)) {
            throw new StorageException(file + " is damaged");
        }
        try (InputStream in = new InflaterInputStream(new ByteArrayInputStream(content))) {
            return Frame.parseFrom(in);
        }
    }

    Path directory() {
        return directory;
    }

    private static String digest(byte[] content) {
        return Hashing.sha256().hashBytes(content).toString();
    }
}
