package dev.pawl.client;

import dev.pawl.v1.Reason;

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

    public Reason reason() {
        return reason;
    }

    @Override
    public String getMessage() {
        return String.valueOf(super.getMessage());
    }
}
