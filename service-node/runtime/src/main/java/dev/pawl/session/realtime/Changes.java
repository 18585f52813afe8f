package dev.pawl.session.realtime;

import static dev.pawl.spi.capture.ChangeStream.DELETE;
import static dev.pawl.spi.capture.ChangeStream.INSERT;
import static dev.pawl.spi.capture.ChangeStream.UPDATE;

import dev.pawl.spi.SessionException;
import dev.pawl.spi.capture.Capture;
import dev.pawl.spi.capture.ChangeStream;
import dev.pawl.spi.rows.BadValue;
import dev.pawl.spi.rows.Batch;
import dev.pawl.spi.rows.DataType;
import dev.pawl.spi.rows.Field;
import dev.pawl.spi.rows.ValueReader;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Gathers a log's changes, and makes a micro-batch of them. */
public final class Changes {
    static final Field OPERATION = new Field("_op", DataType.TEXT);

    private static final int MOST_ROWS = 16_384;
    private static final int MOST_BYTES = 8 << 20;

    /** Finds a large value that an update left alone, and that the log therefore lacks. */
    interface Lookup {
        /**
         * @param key the row's identity before the change, by column; empty if it has none
         * @return null only if no target has a use for the column
         */
        @Nullable
        String find(int table, Map<String, String> key, Field column) throws IOException;
    }

    /** Takes a change with a value that its column's type cannot hold. */
    interface Unreadable {
        void take(int table, String place, String reason, String row) throws IOException;
    }

    /**
     * The columns of one table's changes.
     *
     * @param columns empty until the first change has come
     * @param identity the positions of the columns by which the log names a row
     * @param keys those, and the ones by which a target does
     * @param targets null until the first change has come
     */
    record Shape(
            List<String> columns,
            List<Field> fields,
            int[] identity,
            int[] keys,
            @Nullable TargetKeys targets) {
        /** By identity: columns of the same names may have other types. */
        @SuppressWarnings("ReferenceEquality")
        boolean describes(ChangeStream.Row row) {
            return columns == row.columns();
        }

        List<Field> withOperation() {
            return Stream.concat(fields.stream(), Stream.of(OPERATION)).toList();
        }
    }

    /** @param former the values, or at least the identity, of the row that this one was before the change */
    record Change(
            int table,
            String operation,
            @Nullable String[] values,
            @Nullable String[] former,
            long number) {
        Change asInsert() {
            return new Change(table, INSERT, values, former, number);
        }
    }

    private final List<String> names;
    private final List<Shape> shapes;
    private final List<Change> changes = new ArrayList<>();
    /** By table, for those with a loose key. */
    private final Map<Integer, KeyConflicts> conflicts = new HashMap<>();
    /** The changes after which a source transaction ends. */
    private final BitSet ends = new BitSet();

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

    Shape shape(int table) {
        return shapes.get(table);
    }

    /** The columns may differ only while nothing is gathered. */
    void reshape(int table, Shape shape) {
        Shape old = shapes.set(table, shape);
        KeyConflicts known = conflicts.get(table);
        if (known != null && old.fields().equals(shape.fields())) {
            return;
        } else if (known != null) {
            known.checkSettled();
            conflicts.remove(table);
        }
        TargetKeys targets = Objects.requireNonNull(shape.targets());
        if (!targets.loose().isEmpty()) {
            conflicts.put(table, new KeyConflicts(targets, shape.fields()));
        }
    }

    void endTransaction() {
        if (changes.isEmpty()) {
            checkSettled();
        } else {
            ends.set(changes.size() - 1);
        }
    }

    /** Fails if a row that was taken is still kept from the targets. */
    void checkSettled() {
        conflicts.values().forEach(KeyConflicts::checkSettled);
    }

    void truncated(int table) {
        Optional.ofNullable(conflicts.get(table)).ifPresent(KeyConflicts::clear);
    }

    boolean isEmpty() {
        return changes.isEmpty();
    }

    boolean isFull() {
        return changes.size() >= MOST_ROWS || bytes >= MOST_BYTES;
    }

    void add(int table, ChangeStream.Row row) {
        Shape shape = shapes.get(table);
        String operation = row.operation();
        @Nullable String[] old = row.before();
        @Nullable String[] now = row.after();
        if (old == null
                && operation.equals(UPDATE)
                && Objects.requireNonNull(shape.targets()).needsOldRows()) {
            throw lacksOldRow(table);
        }
        if (old != null && !Objects.requireNonNull(shape.targets()).isNamedBy(old, shape.fields())) {
            throw lacksOldRow(table);
        }
        measure(old);
        measure(now);
        numbered++;
        if (now == null) {
            lastDelete = new Change(table, DELETE, Objects.requireNonNull(old), old, numbered);
            changes.add(lastDelete);
        } else if (old != null && changesKey(shape, old, now)) {
            changes.add(new Change(table, DELETE, old, old, numbered));
            changes.add(new Change(table, INSERT, now, old, numbered));
        } else if (operation.equals(INSERT) && lastDelete != null && lastDelete.table() == table) {
            // A stream gives a changed primary key as a delete and an insert; only such an insert can lack a value.
            changes.add(new Change(table, INSERT, now, lastDelete.values(), numbered));
        } else {
            changes.add(new Change(table, operation, now, old == null ? now : old, numbered));
        }
    }

    /** Gives all that was gathered. The targets must not have been given any of it. */
    MicroBatch take(Lookup lookup, Cursors cursors, Unreadable unreadable) throws IOException {
        if (incomplete) {
            complete(lookup);
        }
        List<Batch.Builder> builders = shapes.stream()
                .map(shape -> new Batch.Builder(shape.withOperation()))
                .toList();
        List<Change> ready = conflicts.isEmpty() ? changes : withoutConflicts(cursors);
        int[] order = new int[ready.size()];
        int size = 0;
        for (Change change : ready) {
            if (build(change, builders.get(change.table()), unreadable)) {
                order[size++] = change.table();
            }
        }
        changes.clear();
        ends.clear();
        bytes = 0;
        incomplete = false;
        List<Batch> batches = IntStream.range(0, builders.size())
                .mapToObj(table -> builders.get(table).build(place(table)))
                .toList();
        return new MicroBatch(batches, Arrays.copyOf(order, size));
    }

    private List<Change> withoutConflicts(Cursors cursors) {
        Map<Integer, KeyConflicts> watched = new HashMap<>();
        conflicts.forEach((table, ofTable) -> {
            List<Change> own =
                    changes.stream().filter(change -> change.table() == table).toList();
            if (!own.isEmpty()
                    && ofTable.begin(own, sink -> cursors.wanted(sink).get(table))) {
                watched.put(table, ofTable);
            }
        });
        List<Change> ready = new ArrayList<>();
        for (int at = 0; at < changes.size(); at++) {
            KeyConflicts ofTable = watched.get(changes.get(at).table());
            if (ofTable == null) {
                ready.add(changes.get(at));
            } else {
                ofTable.pass(changes.get(at), ready::add);
            }
            if (ends.get(at)) {
                checkSettled();
            }
        }
        return ready;
    }

    private SessionException lacksOldRow(int table) {
        return new SessionException("the log has a change of " + names.get(table) + " whose old row lacks the key of a"
                + " target: it was NULL, or the table did not have REPLICA IDENTITY FULL then; " + Capture.RESET);
    }

    private void measure(@Nullable String @Nullable [] values) {
        for (int column = 0; values != null && column < values.length; column++) {
            String text = values[column];
            if (text != null) {
                bytes += isUnchanged(text) ? expectedLength : text.length();
                incomplete |= isUnchanged(text);
            }
        }
    }

    /** By identity, not equality: only that one object is the marker. */
    @SuppressWarnings("ReferenceEquality")
    private static boolean isUnchanged(@Nullable String value) {
        return value == ChangeStream.UNCHANGED;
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
            @Nullable String[] previous = former.isEmpty() ? null : latest.get(List.of(change.table(), former));
            for (int column = 0; column < values.length; column++) {
                if (isUnchanged(values[column])) {
                    values[column] = previous != null
                            ? previous[column]
                            : lookup.find(change.table(), former, shape.fields().get(column));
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
