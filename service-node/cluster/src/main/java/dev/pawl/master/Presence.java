package dev.pawl.master;

import dev.pawl.wire.Heartbeat;
import dev.pawl.wire.Hello;
import dev.pawl.wire.ToWorker;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/** What this master has heard from one incarnation, and how far it has come in giving it up. */
final class Presence {
    /** Two heartbeats missed. */
    private static final long SUSPICIOUS_MILLIS = 1200;

    final String incarnation;

    @Nullable
    WorkerLink link;

    Hello hello = Hello.getDefaultInstance();
    Heartbeat heartbeat = Heartbeat.getDefaultInstance();
    long clockOffsetMillis;
    /** Counted in ticks, so that a pause of the master itself is not held against the worker. */
    long silentMillis;
    /** The number of the last dispatch that it got, of all that this master made. */
    long lastServed;

    boolean inquiring;
    /** Nothing more is taken from it, since its revocation may be on storage. */
    boolean condemned;
    /** When the revocation was durable, on the steady clock. */
    OptionalLong revokedAt = OptionalLong.empty();

    Presence(String incarnation) {
        this.incarnation = incarnation;
    }

    boolean isInTouch() {
        return link != null && silentMillis < SUSPICIOUS_MILLIS;
    }

    void send(ToWorker message) {
        if (link != null) {
            link.send(message);
        }
    }
}
