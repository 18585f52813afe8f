package dev.pawl.session.rows;

import dev.pawl.v1.Status;

/** Ends an attempt. The message is for a person: it names the thing, the cause and the next step. */
public final class SessionException extends RuntimeException {
    private static final long serialVersionUID = 1;

    private final Status status;

    /** Something that a person must mend. */
    public SessionException(String message) {
        this(Status.FAILED, message);
    }

    public SessionException(Status status, String message) {
        super(message);
        this.status = status;
    }

    public Status status() {
        return status;
    }

    @Override
    public String getMessage() {
        return String.valueOf(super.getMessage());
    }
}
