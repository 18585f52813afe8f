package dev.pawl.connectors.jms;

import dev.pawl.spi.stream.StreamName;
import dev.pawl.spi.stream.StreamWriter;
import jakarta.jms.BytesMessage;
import jakarta.jms.JMSException;
import jakarta.jms.Message;
import jakarta.jms.MessageConsumer;
import jakarta.jms.MessageProducer;
import jakarta.jms.Session;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Sends in a transacted session. A state is a message that a selector finds by its generation. */
final class JmsWriter implements StreamWriter {
    private static final String GENERATION = "pawlGeneration";

    private final Broker broker;
    private final Map<StreamName, MessageProducer> producers = new HashMap<>();

    JmsWriter(Broker broker) {
        this.broker = broker;
    }

    @Override
    public void send(List<Outgoing> messages) {
        broker.work("sending", session -> {
            // All are made before any is sent, since a broker has no savepoints.
            List<Message> made = new ArrayList<>();
            for (Outgoing each : messages) {
                made.add(Messages.message(session, each));
            }
            for (int at = 0; at < made.size(); at++) {
                producer(session, messages.get(at).to()).send(made.get(at));
            }
            return true;
        });
    }

    @Override
    public Optional<byte[]> takeState(String queue, String generation, Duration patience) {
        return broker.work("the recovery queue " + queue, session -> {
            // A consumer that stayed open would be handed the next state too, and keep it from other partitions.
            try (MessageConsumer consumer =
                    session.createConsumer(session.createQueue(queue), GENERATION + " = '" + generation + "'")) {
                Message message = consumer.receive(patience.toMillis());
                broker.checkUnbroken();
                return message == null ? Optional.empty() : Optional.of(message.getBody(byte[].class));
            }
        });
    }

    @Override
    public void putState(String queue, State state) {
        broker.work("committing", session -> {
            BytesMessage message = session.createBytesMessage();
            message.setStringProperty(GENERATION, state.generation());
            message.setStringProperty("pawlSession", state.session());
            message.setLongProperty("pawlCommitNumber", state.commitNumber());
            message.writeBytes(state.bytes());
            producer(session, new StreamName(queue, false)).send(message);
            return true;
        });
    }

    @Override
    public void commit() {
        broker.commit("committing");
    }

    @Override
    public void rollBack() {
        broker.work("rolling back", session -> {
            session.rollback();
            return true;
        });
    }

    @Override
    public void close() {
        producers.clear();
        broker.close();
    }

    private MessageProducer producer(Session session, StreamName to) throws JMSException {
        MessageProducer producer = producers.get(to);
        if (producer == null) {
            producer = session.createProducer(
                    to.topic() ? session.createTopic(to.name()) : session.createQueue(to.name()));
            producers.put(to, producer);
        }
        return producer;
    }
}
