package dev.pawl.session.realtime;

import dev.pawl.session.rows.BadValue;
import dev.pawl.session.rows.Batch;
import dev.pawl.session.rows.DataType;
import dev.pawl.session.rows.Field;
import dev.pawl.session.rows.ValueReader;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.Struct;
import org.jspecify.annotations.Nullable;

/** Gathers Debezium's changes, and makes a micro-batch of them. */
final class Changes {
    static final Field OPERATION = new Field("_op", DataType.TEXT);
    static final String INSERT = "insert";
    static final String UPDATE = "update";
    static final String DELETE = "delete";

    private static final int MOST_ROWS = 16_384;
    private static final int MOST_BYTES = 8 << 20;

    /** Finds a large value that an update left alone, and that the log therefore lacks. */
    interface Lookup {
        /** @param key the row's identity before the change, by column */
        Optional<String> inTarget(int table, Map<String, String> key, Field column);

        /** @param key its identity after the change */
        Optional<String> inSource(int table, Map<String, String> key, Field column) throws IOException;
    }

    /** Takes a change with a value that its column's type cannot hold. */
    interface Unreadable {
        void take(int table, String place, String reason, String row) throws IOException;
    }

    /**
     * The columns of one table's changes.
     *
     * @param schema null until the first change has come
     * @param identity the positions of the columns by which the log names a row
     * @param keys those, and the ones by which a target does
     */
    record Shape(
            @Nullable Schema schema,
            List<Field> fields,
            List<Function<Object, String>> spellers,
            int[] identity,
            int[] keys) {
        List<Field> withOperation() {
            return Stream.concat(fields.stream(), Stream.of(OPERATION)).toList();
        }
    }

    /** @param former the values, or at least the identity, of the row that this one was before the change */
    private record Change(
            int table,
            String operation,
            @Nullable String[] values,
            @Nullable String[] former,
            long number) {}

    private final List<String> names;
    private final List<Shape> shapes;
    private final List<Change> changes = new ArrayList<>();
    private @Nullable Change lastDelete;
    private long bytes;
    private long numbered;
    private boolean incomplete;
    /** What a missing value is taken to need, so that a micro-batch still fits in memory once they are found. */
    private int expectedLength = 1 << 20;

    /** @param names of the tables, for messages */
    Changes(List<String> names, List<Shape> shapes, long before) {
        this.names = names;
        this.shapes = new ArrayList<>(shapes);
        this.numbered = before;
    }

    /** Bytes as the text that a binary column reads. */
    static String hex(byte[] bytes) {
        return "\\x" + HexFormat.of().formatHex(bytes);
    }

    Shape shape(int table) {
        return shapes.get(table);
    }

    /** The columns may differ only while nothing is gathered. */
    void reshape(int table, Shape shape) {
        shapes.set(table, shape);
    }

    boolean isEmpty() {
        return changes.isEmpty();
    }

    boolean isFull() {
        return changes.size() >= MOST_ROWS || bytes >= MOST_BYTES;
    }

    void add(int table, String operation, @Nullable Struct before, @Nullable Struct after) {
        Shape shape = shapes.get(table);
        @Nullable String[] old = before == null ? null : values(shape, before);
        @Nullable String[] now = after == null ? null : values(shape, after);
        numbered++;
        if (now == null) {
            lastDelete = new Change(table, DELETE, Objects.requireNonNull(old), old, numbered);
            changes.add(lastDelete);
        } else if (old != null && changesKey(shape, old, now)) {
            changes.add(new Change(table, DELETE, old, old, numbered));
            changes.add(new Change(table, INSERT, now, old, numbered));
        } else if (operation.equals(INSERT) && lastDelete != null && lastDelete.table() == table) {
            // Debezium gives a changed primary key as a delete and an insert; only such an insert can lack a value.
            changes.add(new Change(table, INSERT, now, lastDelete.values(), numbered));
        } else {
            changes.add(new Change(table, operation, now, now, numbered));
        }
    }

    /** Gives all that was gathered. The targets must not have been given any of it. */
    Rows take(Lookup lookup, Unreadable unreadable) throws IOException {
        if (incomplete) {
            complete(lookup);
        }
        List<Batch.Builder> builders = shapes.stream()
                .map(shape -> new Batch.Builder(shape.withOperation()))
                .toList();
        int[] order = new int[changes.size()];
        int size = 0;
        for (Change change : changes) {
            if (build(change, builders.get(change.table()), unreadable)) {
                order[size++] = change.table();
            }
        }
        changes.clear();
        bytes = 0;
        incomplete = false;
        List<Batch> batches = IntStream.range(0, builders.size())
                .mapToObj(table -> builders.get(table).build(place(table)))
                .toList();
        return new Rows(batches, Arrays.copyOf(order, size));
    }

    private @Nullable String[] values(Shape shape, Struct row) {
        List<org.apache.kafka.connect.data.Field> columns = row.schema().fields();
        @Nullable String[] values = new String[columns.size()];
        for (int column = 0; column < values.length; column++) {
            // The plain getter would put the column's default in place of a NULL.
            Object value = row.getWithoutDefault(columns.get(column).name());
            if (value != null) {
                String text = shape.spellers().get(column).apply(value);
                values[column] = text;
                bytes += isUnchanged(text) ? expectedLength : text.length();
                incomplete |= isUnchanged(text);
            }
        }
        return values;
    }

    /** By identity, not equality: only that one object is the marker. */
    @SuppressWarnings("ReferenceEquality")
    private static boolean isUnchanged(@Nullable String value) {
        return value == PostgresValues.UNCHANGED;
    }

    /** The old row may have only some of its values. */
    private static boolean changesKey(Shape shape, @Nullable String[] old, @Nullable String[] now) {
        for (int column : shape.keys()) {
            String was = old[column];
            if (was != null && !was.equals(now[column]) && !isUnchanged(now[column])) {
                return true;
            }
        }
        return false;
    }

    /** Takes each missing value from the row's previous change, or else from outside. */
    private void complete(Lookup lookup) throws IOException {
        Map<List<Object>, @Nullable String[]> latest = new HashMap<>();
        int longest = 0;
        for (Change change : changes) {
            Shape shape = shapes.get(change.table());
            @Nullable String[] values = change.values();
            Map<String, String> former = identity(shape, change.former());
            @Nullable String[] previous = latest.get(List.of(change.table(), former));
            for (int column = 0; column < values.length; column++) {
                if (isUnchanged(values[column])) {
                    Field field = shape.fields().get(column);
                    Optional<String> found = previous != null
                            ? Optional.ofNullable(previous[column])
                            : lookup.inTarget(change.table(), former, field);
                    values[column] = (found.isPresent()
                                    ? found
                                    : lookup.inSource(change.table(), identity(shape, values), field))
                            .orElse(null);
                    longest = Math.max(
                            longest, Objects.toString(values[column], "").length());
                }
            }
            if (!change.operation().equals(DELETE)) {
                latest.put(List.of(change.table(), identity(shape, values)), values);
            }
        }
        expectedLength = Math.max(longest, expectedLength / 2);
    }

    private static Map<String, String> identity(Shape shape, @Nullable String[] values) {
        Map<String, String> identity = new HashMap<>();
        for (int column : shape.identity()) {
            identity.put(shape.fields().get(column).name(), String.valueOf(values[column]));
        }
        return identity;
    }

    private boolean build(Change change, Batch.Builder builder, Unreadable unreadable) throws IOException {
        @Nullable String[] values = change.values();
        int column = 0;
        try {
            for (; column < values.length; column++) {
                String value = values[column];
                if (value == null) {
                    builder.column(column).addNull();
                } else {
                    ValueReader.PLAIN.read(value, builder.column(column));
                }
            }
        } catch (BadValue e) {
            builder.dropRow();
            String name = shapes.get(change.table()).fields().get(column).name();
            String row = Arrays.stream(values)
                    .map(value -> Objects.toString(value, "") + ",")
                    .collect(Collectors.joining());
            unreadable.take(
                    change.table(),
                    place(change.table()) + change.number(),
                    e.about(name, String.valueOf(values[column])),
                    row + change.operation());
            return false;
        }
        builder.column(column).addText(change.operation());
        builder.endRow(change.number(), 0);
        return true;
    }

    private String place(int table) {
        return names.get(table) + ", change ";
    }
}
