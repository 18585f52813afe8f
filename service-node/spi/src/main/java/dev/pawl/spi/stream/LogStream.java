package dev.pawl.spi.stream;

import dev.pawl.spi.Endpoint;
import dev.pawl.spi.Host;
import dev.pawl.spi.SessionException;
import java.io.IOException;

/**
 * A broker whose topics are numbered logs. Pawl commits the position in each log with the rows, and opens the topic
 * there again. It has no queues.
 */
public interface LogStream extends Stream {
    TopicReader open(Endpoint endpoint, Subscription subscription, Host host) throws IOException;

    @Override
    default StreamReader read(Endpoint endpoint, Subscription subscription, Host host) {
        throw new SessionException("connection " + endpoint.name() + " is read by position");
    }
}
