package dev.pawl.session.realtime;

import dev.pawl.definition.Session;
import dev.pawl.definition.Target;
import dev.pawl.session.context.Context;
import dev.pawl.session.context.Outage;
import dev.pawl.session.realtime.Store.BadRows;
import dev.pawl.session.realtime.Store.Output;
import dev.pawl.session.rows.BadValue;
import dev.pawl.session.rows.Batch;
import dev.pawl.session.rows.Column;
import dev.pawl.session.rows.DataType;
import dev.pawl.session.rows.Field;
import dev.pawl.session.rows.SessionException;
import dev.pawl.session.rows.ValueWriter;
import dev.pawl.wire.RealTimeState;
import jakarta.jms.BytesMessage;
import jakarta.jms.Destination;
import jakarta.jms.JMSException;
import jakarta.jms.Message;
import jakarta.jms.MessageConsumer;
import jakarta.jms.MessageProducer;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;

/**
 * Queues and topics of one broker. The state is one message in the recovery queue: a transaction receives it, which
 * locks it, and sends its successor with the rows.
 */
final class QueueStore implements Store {
    private static final String DEFAULT_RECOVERY_QUEUE = "pawl.recovery";
    private static final String GENERATION = "pawlGeneration";
    private static final Duration LOCK_PATIENCE = Duration.ofSeconds(10);

    private record Outgoing(int target, Message message) {}

    private final Broker broker;
    private final Session session;
    private final Identity identity;
    private final String recoveryQueue;
    private final Map<String, MessageProducer> producers = new HashMap<>();

    QueueStore(Context context, Session session, Identity identity, String connection) {
        this.broker = new Broker(context, connection);
        this.session = session;
        this.identity = identity;
        this.recoveryQueue = Objects.requireNonNullElse(session.realTime().recoveryQueue(), DEFAULT_RECOVERY_QUEUE);
    }

    @Override
    public String describe() {
        return "the recovery queue " + recoveryQueue + " of connection "
                + broker.definition().name();
    }

    @Override
    public String create(RealTimeState first) {
        commit(first);
        return first.getGeneration();
    }

    @Override
    public void abandon(String generation) throws IOException {
        lock(generation);
        try {
            broker.session().commit();
        } catch (JMSException e) {
            throw broker.failure(describe(), e);
        }
    }

    @Override
    public Optional<RealTimeState> lock(String generation) throws IOException {
        // A consumer that stayed open would be handed the next state too, and keep it from other partitions.
        try (MessageConsumer consumer = broker.session()
                .createConsumer(broker.session().createQueue(recoveryQueue), GENERATION + " = '" + generation + "'")) {
            Message message = consumer.receive(LOCK_PATIENCE.toMillis());
            broker.session();
            return message == null
                    ? Optional.empty()
                    : Optional.of(RealTimeState.parseFrom(message.getBody(byte[].class)));
        } catch (JMSException e) {
            throw broker.failure(describe(), e);
        }
    }

    /** A message that is gone looks like one that a frozen attempt holds, until the broker gives that attempt up. */
    @Override
    public RuntimeException missing(String loss) {
        return new Outage(
                broker.definition(),
                "the session's state is not to be had from the recovery queue " + recoveryQueue
                        + ": another attempt holds it, or it was removed and the session needs `pawl reset`" + loss,
                LOCK_PATIENCE);
    }

    @Override
    public void write(List<Output> outputs) {
        try {
            // All are made before any is sent, since a broker has no savepoints.
            List<Outgoing> outgoing = new ArrayList<>();
            for (Output output : outputs) {
                addMessages(output, outgoing);
            }
            for (Outgoing each : outgoing) {
                Target.Queue target = (Target.Queue) session.targets().get(each.target());
                producer(target.destination(), target.topic()).send(each.message());
            }
        } catch (JMSException e) {
            throw broker.failure("sending", e);
        }
    }

    @Override
    public void empty(List<Integer> targets) {
        throw new IllegalStateException("a queue is never emptied");
    }

    @Override
    public void commit(RealTimeState state) {
        try {
            BytesMessage message = broker.session().createBytesMessage();
            message.setStringProperty(GENERATION, state.getGeneration());
            message.setStringProperty("pawlSession", identity.description());
            message.setLongProperty("pawlCommitNumber", state.getCommitNumber());
            message.writeBytes(state.toByteArray());
            producer(recoveryQueue, false).send(message);
            broker.session().commit();
        } catch (JMSException e) {
            throw broker.failure("committing", e);
        }
    }

    @Override
    public void rollBack() {
        try {
            broker.session().rollback();
        } catch (JMSException e) {
            throw broker.failure("rolling back", e);
        }
    }

    @Override
    public void close() {
        producers.clear();
        broker.close();
    }

    private void addMessages(Output output, List<Outgoing> outgoing) throws JMSException {
        List<String> names = Field.names(output.fields());
        int body = Field.find(names, "body");
        int properties = Field.find(names, "properties");
        // The broker gives each message an id of its own.
        int known = (properties < 0 ? 1 : 2) + (Field.find(names, "id") < 0 ? 0 : 1);
        if (body < 0 || names.size() > known) {
            throw new SessionException(session.targets().get(output.target()).place()
                    + ": a queue takes the columns body and, if wanted, properties, but gets "
                    + String.join(", ", names)
                    + "; to send a whole row, write SELECT to_json(t) AS body FROM source t");
        }
        for (Batch batch : output.batches()) {
            for (int row = 0; row < batch.size(); row++) {
                Message message = message(batch.column(body), row);
                if (properties >= 0 && !batch.column(properties).isNull(row)) {
                    String json = ValueWriter.PLAIN.text(batch.column(properties), row);
                    try {
                        Messages.setProperties(message, Messages.parseProperties(json));
                    } catch (BadValue e) {
                        throw new BadRows(e.about("properties", json));
                    }
                }
                outgoing.add(new Outgoing(output.target(), message));
            }
        }
    }

    private Message message(Column body, int row) throws JMSException {
        if (body.isNull(row)) {
            return broker.session().createTextMessage();
        }
        if (body.type().kind() != DataType.Kind.BINARY) {
            return broker.session().createTextMessage(ValueWriter.PLAIN.text(body, row));
        }
        BytesMessage message = broker.session().createBytesMessage();
        message.writeBytes(body.bytes(), body.start(row), body.length(row));
        return message;
    }

    private MessageProducer producer(String name, boolean topic) throws JMSException {
        String key = (topic ? "topic " : "queue ") + name;
        MessageProducer producer = producers.get(key);
        if (producer == null) {
            Destination destination = topic
                    ? broker.session().createTopic(name)
                    : broker.session().createQueue(name);
            producer = broker.session().createProducer(destination);
            producers.put(key, producer);
        }
        return producer;
    }
}
