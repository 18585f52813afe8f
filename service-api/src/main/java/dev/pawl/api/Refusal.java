package dev.pawl.api;

import dev.pawl.v1.Reason;
import java.io.IOException;
import java.nio.charset.CharacterCodingException;
import java.nio.file.Files;
import java.nio.file.Path;

/**
 * A request that was understood and will not be carried out, so that sending it again is useless. The gateway sends it
 * as a gRPC status and trailer, and the client turns those back into this exception.
 */
public final class Refusal extends RuntimeException {
    private static final long serialVersionUID = 1L;

    private final Reason reason;

    /** The message is for a person: it names the thing, the cause and the next step. */
    public Refusal(Reason reason, String message) {
        super(message, null, false, false);
        this.reason = reason;
    }

    /** A file that the user named cannot be read. */
    public static Refusal unreadable(Path file, IOException cause) {
        String why;
        if (!Files.exists(file)) {
            why = "there is no such file";
        } else if (!Files.isReadable(file)) {
            why = "this user may not read it";
        } else if (cause instanceof CharacterCodingException) {
            why = "it is not UTF-8 text; save it as UTF-8";
        } else {
            why = String.valueOf(cause.getMessage());
        }
        return new Refusal(Reason.BAD_REQUEST, "cannot read " + file + ": " + why);
    }

    public Reason reason() {
        return reason;
    }

    @Override
    public String getMessage() {
        return String.valueOf(super.getMessage());
    }
}
