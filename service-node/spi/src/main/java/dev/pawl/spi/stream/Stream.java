package dev.pawl.spi.stream;

import dev.pawl.spi.Addressed;
import dev.pawl.spi.Endpoint;
import dev.pawl.spi.Host;
import dev.pawl.spi.SessionException;
import java.io.IOException;

/**
 * A kind of message broker. Pawl commits a batch of messages to its targets together with their ids, and only then has
 * it acknowledged; a message that comes again is known by its id, and dropped.
 */
public interface Stream extends Addressed {
    /** The most that Pawl has one transaction send and receive: IBM MQ's default. */
    int MOST_MESSAGES = 10_000;

    /**
     * Opens a queue or topic after the last message that was acknowledged. The partitions of a session each open it,
     * and compete for its messages.
     */
    StreamReader read(Endpoint endpoint, Subscription subscription, Host host) throws IOException;

    /** Whether a message has a key beside its body. */
    default boolean hasKeys() {
        return false;
    }

    /**
     * Whether a transaction that takes a state keeps others waiting for it. If not, each partition of a session has its
     * own state.
     */
    default boolean locksState() {
        return true;
    }

    /** Why the broker cannot carry a message, which then is a reject; empty if it can. */
    default String fault(Endpoint endpoint, StreamWriter.Outgoing message) {
        return "";
    }

    /** It should connect when it is first used. After an {@link dev.pawl.spi.Outage} it is closed, and used again. */
    default StreamWriter write(Endpoint endpoint, Host host) {
        throw new SessionException("connection " + endpoint.name() + " can only be read");
    }
}
