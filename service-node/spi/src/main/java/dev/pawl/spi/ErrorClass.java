package dev.pawl.spi;

/** Whose fault a session's failure is. Its task has the code as its error code. */
public enum ErrorClass {
    /** The definition, the data or a permission must be mended; trying again gives the same. */
    USER(1),
    /** A database, a broker, the storage or the network has failed. */
    EXTERNAL(2),
    /** Pawl, or a driver, has done what it should not. */
    INTERNAL(3);

    private final int code;

    ErrorClass(int code) {
        this.code = code;
    }

    public int code() {
        return code;
    }
}
