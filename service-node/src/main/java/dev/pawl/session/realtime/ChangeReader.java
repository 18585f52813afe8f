package dev.pawl.session.realtime;

import dev.pawl.session.realtime.Capture.Boundary;
import dev.pawl.session.realtime.Capture.Table;
import dev.pawl.session.rows.SessionException;
import java.io.IOException;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.source.SourceRecord;

/** Says what each of Debezium's records is. */
final class ChangeReader {
    private static final String TRANSACTIONS = "pawl.transaction";
    private static final String HEARTBEATS = "__debezium-heartbeat.pawl";
    private static final int MOST_SCHEMAS = 10_000;
    /** Hears the stream, in order. */
    interface Listener {
        void boundary(Boundary boundary, Optional<Position> mark) throws IOException;

        /** @param change Debezium's envelope */
        void change(int table, String operation, Struct change) throws IOException;

        void truncate(int table) throws IOException;

        /** Fails the session at a statement that it cannot follow, and says how to go on after it. */
        void stop(String cause, Position after) throws IOException;
    }

    private final PostgresCapture capture;
    private final List<Table> tables;
    private final Map<Schema, Integer> tablesBySchema = new IdentityHashMap<>();

    ChangeReader(PostgresCapture capture) throws IOException {
        this.capture = capture;
        this.tables = capture.tables();
    }

    private static Optional<Boundary> boundary(SourceRecord record) {
        return switch (record.topic()) {
            case TRANSACTIONS -> Optional.of(Boundary.valueOf(((Struct) record.value()).getString("status")));
            case HEARTBEATS -> Optional.of(Boundary.HEARTBEAT);
            default -> Optional.empty();
        };
    }

    void read(SourceRecord record, Listener listener) throws IOException {
        Optional<Boundary> boundary = boundary(record);
        Struct value = (Struct) record.value();
        if (boundary.isPresent()) {
            listener.boundary(boundary.get(), capture.mark(boundary.get(), record.sourceOffset()));
        } else {
            switch (value.getString("op")) {
                case "c" -> listener.change(table(value), Changes.INSERT, value);
                case "u" -> listener.change(table(value), Changes.UPDATE, value);
                case "d" -> listener.change(table(value), Changes.DELETE, value);
                case "t" -> listener.truncate(table(value));
                case "m" -> {
                    // A message that an application put into the log.
                }
                default -> throw new IllegalStateException("a change of the kind " + value.getString("op"));
            }
        }
    }

    private int table(Struct change) {
        Integer known = tablesBySchema.get(change.schema());
        if (known != null) {
            return known;
        }
        Struct source = change.getStruct("source");
        String id = source.getString("schema") + "." + source.getString("table");
        List<String> ids = tables.stream().map(Table::id).toList();
        if (!ids.contains(id)) {
            throw new SessionException("the log has changes of " + id + ", and the session captures "
                    + String.join(", ", ids) + "; write each table's name in the letter case that the database has");
        }
        if (tablesBySchema.size() > MOST_SCHEMAS) {
            tablesBySchema.clear();
        }
        tablesBySchema.put(change.schema(), ids.indexOf(id));
        return ids.indexOf(id);
    }
}
