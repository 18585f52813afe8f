package dev.pawl.spi;

/** Ends an attempt. The message is for a person: it names the thing, the cause and the next step. */
public final class SessionException extends RuntimeException {
    private static final long serialVersionUID = 1;

    /** How the attempt ends. */
    public enum Ending {
        FAILED,
        /** On request. */
        STOPPED,
        /** Nothing is wrong with the work, so that it may be recovered automatically. */
        TERMINATED
    }

    private final Ending ending;
    private final ErrorClass errorClass;

    /** Something that the user must mend. */
    public SessionException(String message) {
        this(ErrorClass.USER, message);
    }

    public SessionException(ErrorClass errorClass, String message) {
        this(Ending.FAILED, errorClass, message);
    }

    private SessionException(Ending ending, ErrorClass errorClass, String message) {
        super(message);
        this.ending = ending;
        this.errorClass = errorClass;
    }

    public static SessionException stopped(String message) {
        return new SessionException(Ending.STOPPED, ErrorClass.USER, message);
    }

    public static SessionException terminated(String message) {
        return new SessionException(Ending.TERMINATED, ErrorClass.EXTERNAL, message);
    }

    public Ending ending() {
        return ending;
    }

    public ErrorClass errorClass() {
        return errorClass;
    }

    @Override
    public String getMessage() {
        return String.valueOf(super.getMessage());
    }
}
