package dev.pawl.client.pmcmd;

import dev.pawl.api.Refusal;
import dev.pawl.api.Troubles;
import dev.pawl.client.Unreachable;

/** The exit codes that scripts know. */
enum Exit {
    DONE(0),
    UNREACHABLE(1),
    NOT_FOUND(2),
    RUN_FAILED(3),
    USAGE(4),
    INTERNAL_FAULT(5),
    BAD_LOGIN(7),
    NO_PRIVILEGE(8),
    TIMED_OUT(9),
    CANNOT_RECOVER(12),
    USER_VARIABLE_EMPTY(13),
    PASSWORD_VARIABLE_EMPTY(14),
    USER_VARIABLE_UNSET(15),
    PASSWORD_VARIABLE_UNSET(16),
    PARAMETER_FILE_MISSING(17),
    PARAMETER_MISSING(18),
    CONTINUOUS(19),
    REPOSITORY_FAILURE(20),
    SHUTTING_DOWN(21),
    AMBIGUOUS(22),
    NO_DATA(23),
    OUT_OF_MEMORY(24),
    CANCELLED(25);

    final int code;

    Exit(int code) {
        this.code = code;
    }

    Failure because(String message) {
        return new Failure(this, message);
    }

    static Exit of(Unreachable unreachable) {
        String why = unreachable.getMessage();
        return why.contains(Troubles.SHUTTING_DOWN)
                ? SHUTTING_DOWN
                : why.contains(Troubles.STORAGE) || why.contains(Troubles.AUDIT)
                        ? REPOSITORY_FAILURE
                        : unreachable.isSilent() ? TIMED_OUT : UNREACHABLE;
    }

    static Exit of(Refusal refusal, Verb verb) {
        return refusal.getMessage().startsWith(Troubles.MEMORY)
                ? OUT_OF_MEMORY
                : switch (refusal.reason()) {
                    case NOT_FOUND -> Exit.NOT_FOUND;
                    case WRONG_STATE, START_REFUSED, LIMIT_EXCEEDED ->
                        verb == Verb.RECOVERWORKFLOW ? CANNOT_RECOVER : RUN_FAILED;
                    case BAD_REQUEST -> USAGE;
                    case PARAMETER_FILE_MISSING -> Exit.PARAMETER_FILE_MISSING;
                    case PARAMETER_MISSING -> Exit.PARAMETER_MISSING;
                    case UNAUTHENTICATED -> BAD_LOGIN;
                    case NOT_PERMITTED -> NO_PRIVILEGE;
                    case INTERNAL_FAULT, REASON_UNSPECIFIED, UNRECOGNIZED -> Exit.INTERNAL_FAULT;
                };
    }

    /** Ends a command with an ERROR line and an exit code. */
    static final class Failure extends RuntimeException {
        private static final long serialVersionUID = 1L;

        final Exit exit;

        private Failure(Exit exit, String message) {
            super(message, null, false, false);
            this.exit = exit;
        }
    }
}
