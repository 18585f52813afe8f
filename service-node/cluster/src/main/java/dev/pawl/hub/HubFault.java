package dev.pawl.hub;

/** A fault that no refusal of the cluster stands behind. */
final class HubFault extends RuntimeException {
    private static final long serialVersionUID = 1L;

    /** Client or Server. */
    final String side;

    final String code;

    HubFault(String side, String code, String message) {
        super(message, null, false, false);
        this.side = side;
        this.code = code;
    }
}
