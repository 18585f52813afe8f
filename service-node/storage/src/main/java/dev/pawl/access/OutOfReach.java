package dev.pawl.access;

/** A user's path leads where it may not. The message is for that user. */
public final class OutOfReach extends RuntimeException {
    private static final long serialVersionUID = 1;

    OutOfReach(String message) {
        super(message);
    }

    @Override
    public String getMessage() {
        return String.valueOf(super.getMessage());
    }
}
