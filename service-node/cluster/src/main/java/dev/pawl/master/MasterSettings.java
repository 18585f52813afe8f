package dev.pawl.master;

import dev.pawl.engine.EngineSettings;
import java.time.Duration;

/**
 * How a master behaves.
 *
 * @param domain the name under which {@code pmcmd} knows the cluster
 * @param silence how long a node without a znode must go unheard before it is revoked: the zkSession timeout
 */
public record MasterSettings(EngineSettings engine, String domain, Policy placement, Duration silence) {
    /** Which of the nodes that can take an item gets it. */
    public enum Policy {
        /** Each in its turn. */
        ROUND_ROBIN,
        /** The one with the largest share of its slots free, and the least load. */
        LOAD_AWARE
    }
}
