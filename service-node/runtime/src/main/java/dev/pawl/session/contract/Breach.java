package dev.pawl.session.contract;

/** A clause of the contract does not hold. */
final class Breach extends RuntimeException {
    private static final long serialVersionUID = 1;

    Breach(String message) {
        super(message, null, false, false);
    }

    static void expect(String what, Object expected, Object found) {
        if (!expected.equals(found)) {
            throw new Breach("%s: expected %s, and found %s".formatted(what, expected, found));
        }
    }
}
