package dev.pawl.spi.rows;

/** A value that its column cannot hold. The message continues a sentence about it: "is not a date". */
public final class BadValue extends RuntimeException {
    private static final long serialVersionUID = 1;
    private static final int SHOWN_CHARACTERS = 80;

    public BadValue(String predicate) {
        super(predicate, null, false, false);
    }

    /** The whole sentence. */
    public String about(String column, String value) {
        String shown = value.length() > SHOWN_CHARACTERS ? value.substring(0, SHOWN_CHARACTERS) + "..." : value;
        return column + " \"" + shown + "\" " + getMessage();
    }
}
