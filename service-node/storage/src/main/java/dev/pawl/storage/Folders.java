package dev.pawl.storage;

import dev.pawl.wire.FolderFiles;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.HexFormat;
import java.util.TreeMap;

/** Deployed versions of folders, each under the SHA-256 of its content. */
public final class Folders {
    private final Path directory;

    Folders(Path directory) {
        this.directory = directory;
    }

    /** Stores a version durably, and gives its digest. The same files always give the same digest. */
    public String put(FolderFiles files) throws IOException {
        byte[] content = FolderFiles.newBuilder()
                .putAllFiles(new TreeMap<>(files.getFilesMap()))
                .build()
                .toByteArray();
        String digest = digest(content);
        // Written again even if it is there: that mends damage, and tells retention that the version is in use.
        DurableFiles.replace(directory.resolve(digest), content);
        return digest;
    }

    public FolderFiles get(String digest) throws IOException {
        Path file = directory.resolve(digest);
        try {
            byte[] content = Files.readAllBytes(file);
            if (digest(content).equals(digest)) {
                return FolderFiles.parseFrom(content);
            }
            throw new StorageException(file + " is damaged; copy it from a backup, or deploy the same files again");
        } catch (NoSuchFileException e) {
            throw new StorageException(file + " is missing; copy it from a backup, or deploy the same files again");
        }
    }

    /** Lets another user's area have a version, unless it has. */
    void linkInto(Folders area, String digest) throws IOException {
        Path link = area.directory.resolve(digest);
        if (!Files.exists(link)) {
            // Says what is wrong with a version that is missing or damaged.
            get(digest);
            Path file = directory.resolve(digest);
            DurableFiles.link(Files.setPosixFilePermissions(file, PosixFilePermissions.fromString("rw-r--r--")), link);
        }
    }

    Path directory() {
        return directory;
    }

    private static String digest(byte[] content) {
        try {
            return HexFormat.of().formatHex(MessageDigest.getInstance("SHA-256").digest(content));
        } catch (NoSuchAlgorithmException e) {
            throw new IllegalStateException(e);
        }
    }
}
