package dev.pawl.client;

import java.time.Duration;

/**
 * How long a client keeps trying while no master answers. A run may take any time; only outages count.
 *
 * @param firstContact applies until some node has answered, so that a wrong address is reported soon
 * @param outage applies from then on
 */
public record Patience(Duration firstContact, Duration outage) {
    public static final Patience DEFAULT = new Patience(Duration.ofSeconds(10), Duration.ofSeconds(180));

    public static Patience of(Duration limit) {
        return new Patience(limit, limit);
    }
}
