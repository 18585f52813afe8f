package dev.pawl.engine;

/** A request has changed nothing, and will be possible in a moment. */
public final class TryAgain extends RuntimeException {
    private static final long serialVersionUID = 1;

    TryAgain(String message) {
        super(message, null, false, false);
    }
}
