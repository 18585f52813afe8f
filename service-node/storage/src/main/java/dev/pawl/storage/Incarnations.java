package dev.pawl.storage;

import dev.pawl.wire.Result;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/**
 * What storage knows of each life of a worker: that it is dead, that it is revoked, and the results that it could not
 * report. A question that storage cannot answer, as when it is not mounted, is an error and never a "no".
 */
public final class Incarnations {
    private final Path directory;

    Incarnations(Path directory) {
        this.directory = directory;
    }

    /** The file that the watchdog creates, with any content, when no child is left. Its directory exists. */
    public Path tombstone(String incarnation) {
        return directory.resolve(incarnation + ".dead");
    }

    /** Whether none of the incarnation's children is left, and none will start. */
    public boolean isDead(String incarnation) throws IOException {
        return has(tombstone(incarnation));
    }

    /** Durably forbids the incarnation to renew its lease through storage. */
    public void revoke(String incarnation) throws IOException {
        if (!DurableFiles.createExclusive(revocation(incarnation), new byte[0])) {
            DurableFiles.sync(directory);
        }
    }

    public boolean isRevoked(String incarnation) throws IOException {
        return has(revocation(incarnation));
    }

    /** Durably keeps a result that could not be reported. */
    public void storeResult(String incarnation, Result result) throws IOException {
        if (!has(resultsOf(incarnation))) {
            // Asking first fails on an empty mount point, where making directories would hide every revocation.
            DurableFiles.createDirectories(resultsOf(incarnation));
        }
        DurableFiles.replace(resultsOf(incarnation).resolve(Long.toString(result.getToken())), result.toByteArray());
    }

    /** Every result that the incarnation has stored. */
    public List<Result> results(String incarnation) throws IOException {
        List<Result> results = new ArrayList<>();
        if (has(resultsOf(incarnation))) {
            for (Path file : DurableFiles.list(resultsOf(incarnation))) {
                results.add(Result.parseFrom(Files.readAllBytes(file)));
            }
        }
        return results;
    }

    Path directory() {
        return directory;
    }

    private Path revocation(String incarnation) {
        return directory.resolve(incarnation + ".revoked");
    }

    private Path resultsOf(String incarnation) {
        return directory.resolve(incarnation + ".results");
    }

    private boolean has(Path file) throws IOException {
        if (DurableFiles.exists(file)) {
            return true;
        }
        if (!Files.isDirectory(directory)) {
            throw new StorageException(directory + " is gone; check that the storage is mounted");
        }
        return false;
    }
}
