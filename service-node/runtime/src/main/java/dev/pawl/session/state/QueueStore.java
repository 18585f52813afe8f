package dev.pawl.session.state;

import dev.pawl.definition.Session;
import dev.pawl.definition.Target;
import dev.pawl.session.context.SessionContext;
import dev.pawl.spi.Endpoint;
import dev.pawl.spi.Outage;
import dev.pawl.spi.stream.StreamWriter;
import dev.pawl.wire.RealTimeState;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;

/**
 * Queues and topics of one broker. The state is one message in the recovery queue: a transaction receives it, which
 * locks it, and sends its successor with the rows.
 */
public final class QueueStore implements Store {
    private static final String DEFAULT_RECOVERY_QUEUE = "pawl.recovery";
    private static final Duration LOCK_PATIENCE = Duration.ofSeconds(10);

    private final Endpoint endpoint;
    private final StreamWriter broker;
    private final Map<Integer, Target.Queue> targets;
    private final SessionContext context;
    private final String description;
    private final String recoveryQueue;

    /** @param description of the session, for a person who looks at the recovery queue */
    public QueueStore(SessionContext context, Session session, String description, String connection) {
        this.context = context;
        this.endpoint = context.connection(connection);
        this.broker = context.stream(endpoint).write(endpoint, context);
        this.targets = session.targets(Target.Queue.class);
        this.description = description;
        this.recoveryQueue = Objects.requireNonNullElse(session.realTime().recoveryQueue(), DEFAULT_RECOVERY_QUEUE);
    }

    @Override
    public String describe() {
        return "the recovery queue " + recoveryQueue + " of connection " + endpoint.name();
    }

    @Override
    public String create(RealTimeState first) throws IOException {
        commit(first);
        return first.getGeneration();
    }

    @Override
    public void abandon(String generation) throws IOException {
        if (lock(generation).isPresent()) {
            broker.dropState(recoveryQueue);
        }
        broker.commit();
    }

    @Override
    public Optional<RealTimeState> lock(String generation) throws IOException {
        Optional<byte[]> state = broker.takeState(recoveryQueue, generation, LOCK_PATIENCE);
        return state.isEmpty() ? Optional.empty() : Optional.of(RealTimeState.parseFrom(state.get()));
    }

    /** A message that is gone looks like one that a frozen attempt holds, until the broker gives that attempt up. */
    @Override
    public RuntimeException missing(String loss) {
        return new Outage(
                endpoint,
                "the session's state is not to be had from the recovery queue " + recoveryQueue
                        + ": another attempt holds it, or it was removed and the session needs `pawl reset`" + loss,
                LOCK_PATIENCE);
    }

    @Override
    public void write(List<Output> outputs) throws IOException {
        List<StreamWriter.Outgoing> outgoing = new ArrayList<>();
        for (Output output : outputs) {
            Envelopes envelopes =
                    new Envelopes(context, Objects.requireNonNull(targets.get(output.target())), output.fields());
            output.batches().forEach(batch -> envelopes.addTo(outgoing, batch));
        }
        broker.send(outgoing);
    }

    @Override
    public void empty(List<Integer> emptied) {
        throw new IllegalStateException("a queue is never emptied");
    }

    @Override
    public void commit(RealTimeState state) throws IOException {
        broker.putState(
                recoveryQueue,
                new StreamWriter.State(
                        state.getGeneration(), description, state.getCommitNumber(), state.toByteArray()));
        broker.commit();
    }

    @Override
    public void rollBack() throws IOException {
        broker.rollBack();
    }

    @Override
    public void close() throws IOException {
        broker.close();
    }
}
