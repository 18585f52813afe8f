package dev.pawl.connectors.jms;

import dev.pawl.spi.stream.Delivery;
import dev.pawl.spi.stream.StreamReader;
import dev.pawl.spi.stream.Subscription;
import jakarta.jms.JMSException;
import jakarta.jms.Message;
import jakarta.jms.MessageConsumer;
import org.jspecify.annotations.Nullable;

/** Receives in a transacted session, whose commit is the acknowledgement. */
final class JmsReader implements StreamReader {
    private final Broker broker;
    private final String source;
    private final MessageConsumer consumer;

    JmsReader(Broker broker, Subscription subscription) {
        this.broker = broker;
        this.source = "source " + subscription.source();
        String from = subscription.from().name();
        try {
            this.consumer = broker.work(
                    source,
                    session -> subscription.from().topic()
                            ? session.createSharedDurableConsumer(session.createTopic(from), subscription.name())
                            : session.createConsumer(session.createQueue(from)));
        } catch (RuntimeException e) {
            broker.close();
            throw e;
        }
    }

    @Override
    public @Nullable Delivery poll(long millis) {
        try {
            Message message = consumer.receive(millis);
            if (message == null) {
                broker.checkUnbroken();
            }
            return message == null ? null : Messages.delivery(message);
        } catch (JMSException e) {
            throw broker.failure(source, e);
        }
    }

    @Override
    public void acknowledge() {
        broker.commit(source);
    }

    @Override
    public void close() {
        broker.close();
    }
}
