package dev.pawl.session.context;

/**
 * A target no longer has a commit that this attempt made or saw, as after a failover to a standby that lagged. The
 * attempt starts again from what the targets hold, as a recovery would, and replays what it can or says what is lost.
 */
public final class GoneBack extends RuntimeException {
    private static final long serialVersionUID = 1;

    public GoneBack(String finding) {
        super(finding);
    }

    @Override
    public String getMessage() {
        return String.valueOf(super.getMessage());
    }
}
