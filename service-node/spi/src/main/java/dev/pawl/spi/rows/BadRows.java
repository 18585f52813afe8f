package dev.pawl.spi.rows;

/** Rows that cannot be taken together. Fewer of them at a time may be. */
public final class BadRows extends RuntimeException {
    private static final long serialVersionUID = 1;

    public BadRows(String reason) {
        super(reason, null, false, false);
    }

    @Override
    public String getMessage() {
        return String.valueOf(super.getMessage());
    }
}
