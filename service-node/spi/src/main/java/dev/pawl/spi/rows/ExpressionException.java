package dev.pawl.spi.rows;

/** A text is no expression or value, or an expression has no value (a division by zero). The message is for users. */
public final class ExpressionException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    public ExpressionException(String message) {
        super(message);
    }
}
