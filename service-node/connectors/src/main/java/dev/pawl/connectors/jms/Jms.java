package dev.pawl.connectors.jms;

import dev.pawl.spi.Endpoint;
import dev.pawl.spi.Host;
import dev.pawl.spi.Key;
import dev.pawl.spi.stream.Stream;
import dev.pawl.spi.stream.StreamReader;
import dev.pawl.spi.stream.StreamWriter;
import dev.pawl.spi.stream.Subscription;
import java.util.List;
import java.util.Map;

/** Jakarta Messaging: Artemis by its URL, or any provider by its connection factory. */
public final class Jms implements Stream {
    static final Key<String> ARTEMIS = Key.text("jms", "An Artemis broker's URL.");
    static final Key<Map<String, String>> JNDI = Key.settings("jndi", "The JNDI environment.");
    private static final Key<String> FACTORY = Key.text("factory", "A connection factory's class, or its JNDI name.");

    @Override
    public String name() {
        return "jms";
    }

    @Override
    public List<Key<String>> addressKeys() {
        return List.of(ARTEMIS, FACTORY);
    }

    @Override
    public List<Key<?>> connectionKeys() {
        return List.of(JNDI);
    }

    @Override
    public StreamReader read(Endpoint endpoint, Subscription subscription, Host host) {
        return new JmsReader(new Broker(host, endpoint, subscription.readAheadBytes()), subscription);
    }

    @Override
    public StreamWriter write(Endpoint endpoint, Host host) {
        return new JmsWriter(new Broker(host, endpoint, 0));
    }

    @Override
    public String fault(Endpoint endpoint, StreamWriter.Outgoing message) {
        return Messages.fault(message);
    }
}
