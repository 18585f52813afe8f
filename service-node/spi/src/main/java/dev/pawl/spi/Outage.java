package dev.pawl.spi;

import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/** A connection was lost or cannot be made, or its transaction lost a conflict: trying again may well succeed. */
public final class Outage extends RuntimeException {
    private static final long serialVersionUID = 1;
    private static final Duration FIRST_PAUSE = Duration.ofMillis(50);
    private static final Duration LONGEST_PAUSE = Duration.ofSeconds(2);

    private final String connection;
    private final Duration retryPeriod;
    private final Duration waited;

    /** Work that can be done again from its start. */
    @FunctionalInterface
    public interface Work<T extends @Nullable Object> {
        T run() throws IOException;
    }

    public Outage(Endpoint connection, String cause) {
        this(connection, cause, Duration.ZERO);
    }

    /** @param waited how long it took to find out, where that was time spent waiting for the other side */
    public Outage(Endpoint connection, String cause, Duration waited) {
        super(cause);
        this.connection = connection.name();
        this.retryPeriod = connection.retryPeriod();
        this.waited = waited;
    }

    /**
     * Does the work again after each outage, until the waiting adds up to the connection's retry period. Time spent
     * working does not count, so that a long read is not given up at its second hiccup.
     *
     * @throws SessionException TERMINATED when the period is over; STOPPED on request
     */
    public static <T extends @Nullable Object> T rideOut(Host host, Work<T> work) throws IOException {
        Duration waited = Duration.ZERO;
        Duration pause = FIRST_PAUSE;
        String reported = "";
        while (true) {
            try {
                return work.run();
            } catch (Outage outage) {
                waited = waited.plus(outage.waited);
                if (waited.compareTo(outage.retryPeriod) >= 0) {
                    throw SessionException.terminated(
                            "connection %s did not come back within its retry-period of %d s: %s"
                                    .formatted(outage.connection, outage.retryPeriod.toSeconds(), outage.getMessage()));
                }
                if (!reported.equals(outage.getMessage())) {
                    reported = String.valueOf(outage.getMessage());
                    host.log("Connection %s: %s; trying again for up to %d s"
                            .formatted(
                                    outage.connection,
                                    reported,
                                    outage.retryPeriod.minus(waited).toSeconds()));
                }
                host.waitingFor("connection " + outage.connection);
                host.checkStop();
                LockSupport.parkNanos(pause.toNanos());
                host.waitingFor("");
                waited = waited.plus(pause);
                pause = Duration.ofNanos(Math.min(pause.toNanos() * 2, LONGEST_PAUSE.toNanos()));
            }
        }
    }
}
