package dev.pawl.client;

/** No master answered for as long as the client was told to try. The request may or may not have been carried out. */
public final class Unreachable extends RuntimeException {
    private static final long serialVersionUID = 1L;

    private final boolean silent;

    public Unreachable(String message) {
        this(message, false);
    }

    Unreachable(String message, boolean silent) {
        super(message, null, false, false);
        this.silent = silent;
    }

    /** Whether a node took the request, and then said nothing. */
    public boolean isSilent() {
        return silent;
    }

    @Override
    public String getMessage() {
        return String.valueOf(super.getMessage());
    }
}
