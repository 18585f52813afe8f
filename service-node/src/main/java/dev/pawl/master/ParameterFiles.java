package dev.pawl.master;

import dev.pawl.client.Refusal;
import dev.pawl.definition.ParameterFile;
import dev.pawl.engine.NamedFile;
import dev.pawl.v1.Reason;
import java.io.IOException;
import java.nio.file.NoSuchFileException;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/** Reads the parameter file of a start or a recovery, off the loop. */
record ParameterFiles(Loop loop, Outside outside) {
    /** @param sent the request's file; if it has content, nothing is read */
    CompletableFuture<Optional<NamedFile>> read(Optional<String> path, dev.pawl.v1.ParameterFile sent) {
        if (path.isEmpty()) {
            return CompletableFuture.completedFuture(Optional.empty());
        }
        return loop.offLoop(() -> Optional.of(
                sent.hasContent()
                        ? parse(sent.getPath(), sent.getContent().toByteArray())
                        : parse(path.get(), fetch(path.get()))));
    }

    private byte[] fetch(String path) {
        try {
            return outside.read(path, ParameterFile.MAX_BYTES + 1);
        } catch (NoSuchFileException e) {
            throw new Refusal(
                    Reason.PARAMETER_FILE_MISSING,
                    "the parameter file " + path + " does not exist on the master's node");
        } catch (IOException e) {
            throw new Refusal(Reason.PARAMETER_FILE_MISSING, "the parameter file " + path + " cannot be read: " + e);
        }
    }

    private static NamedFile parse(String name, byte[] content) {
        try {
            return new NamedFile(name, ParameterFile.parse(content));
        } catch (IllegalArgumentException e) {
            throw new Refusal(Reason.BAD_REQUEST, "the parameter file " + name + " cannot be used: " + e.getMessage());
        }
    }
}
