package dev.pawl.session.realtime;

import dev.pawl.session.realtime.Capture.Boundary;
import dev.pawl.session.realtime.Capture.Table;
import dev.pawl.session.rows.SessionException;
import java.io.IOException;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Pattern;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.source.SourceRecord;

/** Says what each of Debezium's records is. */
final class ChangeReader {
    private static final String TRANSACTIONS = "pawl.transaction";
    private static final String DEFINITIONS = "pawl";
    private static final String HEARTBEATS = "__debezium-heartbeat.pawl";
    private static final int MOST_SCHEMAS = 10_000;
    private static final Pattern COMMENT = Pattern.compile("(?s)/\\*.*?\\*/|'(?:[^'\\\\]++|\\\\.)*+'|(--\\s|#)[^\n]*");
    private static final Pattern ALTER = Pattern.compile("(?is)\\s*alter\\s+(online\\s+|ignore\\s+)*table\\b.*");
    private static final Pattern LOSES_ROWS = Pattern.compile("(?is)\\s*(drop\\s+(table|database|schema)|rename"
            + "|create\\s+or\\s+replace\\s+(table|database|schema))\\b.*"
            + "|\\s*alter\\b.*\\b(rename\\s++(?!column|index|key)|(drop|truncate|exchange|convert)\\s+partition"
            + "|(discard|import)\\s+tablespace).*");

    /** Hears the stream, in order. */
    interface Listener {
        void boundary(Boundary boundary, Optional<Position> mark) throws IOException;

        /** @param change Debezium's envelope */
        void change(int table, String operation, Struct change) throws IOException;

        void truncate(int table) throws IOException;

        /** @param losesRows whether it takes the table or rows of it away, with no change for each */
        void alter(int table, String statement, boolean losesRows);
    }

    private final Capture capture;
    private final List<Table> tables;
    private final Map<Schema, Integer> tablesBySchema = new IdentityHashMap<>();

    ChangeReader(Capture capture) throws IOException {
        this.capture = capture;
        this.tables = capture.tables();
    }

    static Optional<Boundary> boundary(SourceRecord record) {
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
        } else if (record.topic().equals(DEFINITIONS)) {
            readDefinition(value, listener);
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
        String id = source.getString(source.schema().field("schema") == null ? "db" : "schema") + "."
                + source.getString("table");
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

    private void readDefinition(Struct value, Listener listener) {
        String statement = value.getString("ddl");
        String bare = COMMENT.matcher(statement).replaceAll(" ");
        String database = Objects.toString(value.getString("databaseName"), "");
        String named = Objects.toString(value.getStruct("source").getString("table"), "");
        boolean losesRows = LOSES_ROWS.matcher(bare).matches();
        boolean alters = ALTER.matcher(bare).matches();
        for (int table = 0; table < tables.size(); table++) {
            Table captured = tables.get(table);
            if (!captured.schema().equals(database)) {
                continue;
            }
            if (List.of(named.split(",")).contains(captured.table()) && (alters || losesRows)) {
                listener.alter(table, statement, losesRows);
            } else if (named.isEmpty() && (losesRows || alters) && mayConcern(bare, captured)) {
                // The whole database is dropped, or Debezium could not parse the statement.
                listener.alter(table, statement, true);
            }
        }
    }

    private static boolean mayConcern(String statement, Table table) {
        return statement.matches("(?is)\\s*(drop|create\\s+or\\s+replace)\\s+(database|schema)\\b.*")
                || Mapper.mentions(statement, table.table());
    }
}
