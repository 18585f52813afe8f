package dev.pawl.master;

import dev.pawl.access.OutOfReach;
import dev.pawl.access.UserPath;
import dev.pawl.api.Refusal;
import dev.pawl.definition.ParameterLines;
import dev.pawl.engine.NamedFile;
import dev.pawl.v1.Reason;
import java.io.IOException;
import java.nio.charset.Charset;
import java.nio.file.NoSuchFileException;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/** Reads the parameter file of a start or a recovery, off the loop. */
record ParameterFiles(Loop loop, MasterEnvironment environment, Charset codePage) {
    /** @param sent the request's file; if it has content, nothing is read */
    CompletableFuture<Optional<NamedFile>> read(Optional<UserPath> path, dev.pawl.v1.ParameterFile sent) {
        if (path.isEmpty()) {
            return CompletableFuture.completedFuture(Optional.empty());
        }
        return loop.offLoop(() -> Optional.of(
                sent.hasContent()
                        ? parse(path.get().at(sent.getPath()), sent.getContent().toByteArray(), sent.getEncoding())
                        : parse(path.get(), fetch(path.get()), sent.getEncoding())));
    }

    private byte[] fetch(UserPath file) {
        String path = file.path();
        try {
            return environment.read(file, ParameterLines.MAX_BYTES + 1);
        } catch (OutOfReach e) {
            throw new Refusal(Reason.NOT_PERMITTED, "the parameter file cannot be read: " + e.getMessage());
        } catch (NoSuchFileException e) {
            throw new Refusal(
                    Reason.PARAMETER_FILE_MISSING,
                    "the parameter file " + path + " does not exist on the master's node");
        } catch (IOException e) {
            throw new Refusal(Reason.PARAMETER_FILE_MISSING, "the parameter file " + path + " cannot be read: " + e);
        }
    }

    private NamedFile parse(UserPath file, byte[] content, String encoding) {
        String name = file.path();
        try {
            return new NamedFile(
                    name,
                    ParameterLines.parse(content, encoding.isEmpty() ? codePage : Charset.forName(encoding)),
                    file.confined());
        } catch (IllegalArgumentException e) {
            throw new Refusal(Reason.BAD_REQUEST, "the parameter file " + name + " cannot be used: " + e.getMessage());
        }
    }
}
