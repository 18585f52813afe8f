package dev.pawl.session.state;

import dev.pawl.definition.Target;
import dev.pawl.session.context.SessionContext;
import dev.pawl.spi.Endpoint;
import dev.pawl.spi.SessionException;
import dev.pawl.spi.rows.BadRows;
import dev.pawl.spi.rows.Batch;
import dev.pawl.spi.rows.Conversion;
import dev.pawl.spi.rows.DataType;
import dev.pawl.spi.rows.Field;
import dev.pawl.spi.rows.RejectSink;
import dev.pawl.spi.rows.RowStream;
import dev.pawl.spi.rows.ValueWriter;
import dev.pawl.spi.stream.Stream;
import dev.pawl.spi.stream.StreamWriter;
import java.util.List;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Makes the messages of a queue target from its rows. */
public final class Envelopes {
    /** What a source says of a message, and a broker gives anew. */
    private static final List<String> OF_THE_BROKER = List.of("id", "partition_no", "offset_no", "sent_at");

    private final Endpoint endpoint;
    private final Stream stream;
    private final Target.Queue target;
    private final int body;
    private final int properties;
    private final int key;

    public Envelopes(SessionContext context, Target.Queue target, List<Field> fields) {
        this.endpoint = context.connection(target.connection());
        this.stream = context.stream(endpoint);
        this.target = target;
        List<String> names = Field.names(fields);
        body = Field.find(names, "body");
        properties = Field.find(names, "properties");
        key = stream.hasKeys() ? Field.find(names, "key") : -1;
        long known = IntStream.concat(
                        IntStream.of(body, properties, key),
                        OF_THE_BROKER.stream().mapToInt(name -> Field.find(names, name)))
                .filter(at -> at >= 0)
                .count();
        if (body < 0 || names.size() > known) {
            throw new SessionException(
                    ("%s: a queue takes the columns body and, if wanted, properties%s, but gets %s; to"
                                    + " send a whole row, write SELECT to_json(t) AS body FROM source t")
                            .formatted(target.place(), stream.hasKeys() ? " and key" : "", String.join(", ", names)));
        }
    }

    /** Rejects the rows that the broker cannot carry. */
    public RowStream fit(RowStream rows, RejectSink rejects) {
        return rows.map(rows.fields(), batch -> {
            SortedMap<Integer, String> faults = new TreeMap<>();
            for (int row = 0; row < batch.size(); row++) {
                String fault = stream.fault(endpoint, message(batch, row));
                if (!fault.isEmpty()) {
                    faults.put(row, fault);
                }
            }
            return Conversion.without(faults, batch, batch, rejects);
        });
    }

    /** @throws BadRows if the broker cannot carry one */
    void addTo(List<StreamWriter.Outgoing> messages, Batch batch) {
        for (int row = 0; row < batch.size(); row++) {
            StreamWriter.Outgoing message = message(batch, row);
            String fault = stream.fault(endpoint, message);
            if (!fault.isEmpty()) {
                throw new BadRows(fault);
            }
            messages.add(message);
        }
    }

    private StreamWriter.Outgoing message(Batch batch, int row) {
        return new StreamWriter.Outgoing(
                target.destination(),
                bytesOrText(batch, body, row),
                text(batch, properties, row),
                bytesOrText(batch, key, row));
    }

    private static @Nullable Object bytesOrText(Batch batch, int column, int row) {
        return column >= 0 && batch.column(column).type().kind() == DataType.Kind.BINARY
                ? batch.column(column).object(row)
                : text(batch, column, row);
    }

    private static @Nullable String text(Batch batch, int column, int row) {
        return column < 0 || batch.column(column).isNull(row)
                ? null
                : ValueWriter.PLAIN.text(batch.column(column), row);
    }
}
