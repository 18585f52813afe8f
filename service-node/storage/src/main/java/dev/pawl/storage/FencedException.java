package dev.pawl.storage;

import dev.pawl.ids.Epoch;
import java.io.IOException;

/** Another master has claimed an epoch that this one needed to be free. This one must release nothing more. */
public final class FencedException extends IOException {
    private static final long serialVersionUID = 1;

    FencedException(Epoch claimedEpoch) {
        super("another master has claimed epoch " + claimedEpoch);
    }
}
