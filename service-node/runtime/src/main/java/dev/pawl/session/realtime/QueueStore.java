package dev.pawl.session.realtime;

import dev.pawl.definition.Session;
import dev.pawl.definition.Target;
import dev.pawl.session.context.SessionContext;
import dev.pawl.spi.Endpoint;
import dev.pawl.spi.Outage;
import dev.pawl.spi.SessionException;
import dev.pawl.spi.rows.Batch;
import dev.pawl.spi.rows.Column;
import dev.pawl.spi.rows.DataType;
import dev.pawl.spi.rows.Field;
import dev.pawl.spi.rows.ValueWriter;
import dev.pawl.spi.stream.StreamWriter;
import dev.pawl.wire.RealTimeState;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Queues and topics of one broker. The state is one message in the recovery queue: a transaction receives it, which
 * locks it, and sends its successor with the rows.
 */
final class QueueStore implements Store {
    private static final String DEFAULT_RECOVERY_QUEUE = "pawl.recovery";
    private static final Duration LOCK_PATIENCE = Duration.ofSeconds(10);

    private final Endpoint endpoint;
    private final StreamWriter broker;
    private final Map<Integer, Target.Queue> targets;
    private final FeedIdentity identity;
    private final String recoveryQueue;

    QueueStore(SessionContext context, Session session, FeedIdentity identity, String connection) {
        this.endpoint = context.connection(connection);
        this.broker = context.stream(endpoint).write(endpoint, context);
        this.targets = session.targets(Target.Queue.class);
        this.identity = identity;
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
        lock(generation);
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
        outputs.forEach(output -> addMessages(output, outgoing));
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
                        state.getGeneration(), identity.description(), state.getCommitNumber(), state.toByteArray()));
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

    private void addMessages(Output output, List<StreamWriter.Outgoing> outgoing) {
        Target.Queue target = Objects.requireNonNull(targets.get(output.target()));
        List<String> names = Field.names(output.fields());
        int body = Field.find(names, "body");
        int properties = Field.find(names, "properties");
        // The broker gives each message an id of its own.
        int known = (properties < 0 ? 1 : 2) + (Field.find(names, "id") < 0 ? 0 : 1);
        if (body < 0 || names.size() > known) {
            throw new SessionException(
                    target.place() + ": a queue takes the columns body and, if wanted, properties, but gets "
                            + String.join(", ", names)
                            + "; to send a whole row, write SELECT to_json(t) AS body FROM source t");
        }
        for (Batch batch : output.batches()) {
            Column bodies = batch.column(body);
            for (int row = 0; row < batch.size(); row++) {
                outgoing.add(new StreamWriter.Outgoing(
                        target.destination(),
                        bodies.type().kind() == DataType.Kind.BINARY ? bodies.object(row) : text(bodies, row),
                        properties < 0 ? null : text(batch.column(properties), row)));
            }
        }
    }

    private static @Nullable String text(Column values, int row) {
        return values.isNull(row) ? null : ValueWriter.PLAIN.text(values, row);
    }
}
