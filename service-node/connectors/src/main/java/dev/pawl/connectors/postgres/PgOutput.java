package dev.pawl.connectors.postgres;

import dev.pawl.spi.SessionException;
import dev.pawl.spi.capture.Capture;
import dev.pawl.spi.capture.Capture.Boundary;
import dev.pawl.spi.capture.Capture.Table;
import dev.pawl.spi.capture.ChangeStream;
import dev.pawl.spi.capture.ChangeStream.Entry;
import dev.pawl.spi.capture.ChangeStream.Row;
import dev.pawl.spi.capture.LogPosition;
import dev.pawl.spi.rows.Field;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** Reads what the plug-in pgoutput says, in version 1 of PostgreSQL's "Logical Replication Message Formats". */
final class PgOutput {
    /** PostgreSQL counts from 2000. */
    private static final long EPOCH_MILLIS = 946_684_800_000L;

    /**
     * How one relation's rows become those of its table. A partition may have its columns in another order.
     *
     * @param places where each value of the log goes among the columns; -1 for one that is not captured
     * @param respellings for each column, from the log's text to Pawl's
     * @param namesRows whether the log has of an old row what the table's present identity would give
     * @param primaryKey positions among the columns
     * @param enums each with its column's position
     */
    private record Layout(
            int table,
            List<String> columns,
            int[] places,
            List<UnaryOperator<String>> respellings,
            boolean namesRows,
            int[] primaryKey,
            List<Map.Entry<Integer, EnumLabels>> enums) {}

    private final PostgresCapture capture;
    private final List<Table> tables;
    /** By table, the relations whose rows the targets may hold. */
    private final List<Set<Long>> parts;

    private final Map<Long, Optional<Layout>> layouts = new HashMap<>();
    private final Map<List<Object>, List<String>> knownColumns = new HashMap<>();
    private long committedMillis;

    PgOutput(PostgresCapture capture, List<Set<Long>> parts) throws IOException {
        this.capture = capture;
        this.tables = capture.tables();
        this.parts = parts;
    }

    List<Entry> read(List<ByteBuffer> messages) throws IOException {
        List<Entry> entries = new ArrayList<>();
        for (ByteBuffer message : messages) {
            char kind = (char) message.get();
            switch (kind) {
                case 'B' -> {
                    message.getLong();
                    committedMillis = EPOCH_MILLIS + message.getLong() / 1000;
                    entries.add(listener -> listener.boundary(Boundary.BEGIN, Optional.empty()));
                }
                case 'C' -> {
                    // After the flags and the start of the commit record comes its end.
                    LogPosition end = LogPosition.inWal(message.getLong(message.position() + 1 + Long.BYTES));
                    entries.add(listener -> listener.boundary(Boundary.END, Optional.of(end)));
                }
                case 'R' -> readRelation(message);
                case 'I', 'U', 'D' -> {
                    Optional<Layout> layout = layout(oid(message));
                    if (layout.isPresent()) {
                        readChange(kind, layout.get(), message, entries);
                    }
                }
                case 'T' -> readTruncate(message, entries);
                case 'M', 'O', 'Y' -> {
                    // An application's message, a transaction's origin, and the name of a type.
                }
                default -> throw new IllegalStateException("pgoutput sent a message of the kind " + kind);
            }
        }
        return entries;
    }

    private void readRelation(ByteBuffer message) throws IOException {
        long oid = oid(message);
        String name = string(message) + "." + string(message);
        boolean full = message.get() == 'f';
        Map<String, Long> types = new LinkedHashMap<>();
        Set<String> key = new HashSet<>();
        for (int left = message.getShort(); left > 0; left--) {
            boolean inKey = (message.get() & 1) != 0;
            String column = string(message);
            if (inKey) {
                key.add(column);
            }
            types.put(column, oid(message));
            // The type's modifier.
            message.getInt();
        }
        Optional<Integer> owner = capture.owner(oid, name);
        if (owner.isPresent()) {
            capture.checkNames(tables.get(owner.get()), oid, types.keySet());
        }
        layouts.put(oid, owner.isEmpty() ? Optional.empty() : Optional.of(layout(owner.get(), types, full, key)));
    }

    private Layout layout(int table, Map<String, Long> types, boolean full, Set<String> key) throws IOException {
        Set<String> logged = types.keySet();
        PostgresTable described = capture.described(tables.get(table));
        List<Field> fields = capture.fields(tables.get(table));
        List<String> present = Field.names(fields);
        List<String> columns = new ArrayList<>(present);
        columns.retainAll(logged);
        logged.stream()
                .filter(column ->
                        !present.contains(column) && !described.generated().contains(column))
                .forEach(columns::add);
        List<UnaryOperator<String>> respellings = columns.stream()
                .map(column -> present.contains(column)
                        ? PostgresValues.respelling(
                                fields.get(present.indexOf(column)).type())
                        : UnaryOperator.<String>identity())
                .toList();
        return new Layout(
                table,
                knownColumns.computeIfAbsent(List.of(columns, fields), unused -> List.copyOf(columns)),
                logged.stream().mapToInt(columns::indexOf).toArray(),
                respellings,
                full || key.equals(Set.copyOf(described.loggedKey())),
                described.root().primaryKey().stream()
                        .mapToInt(columns::indexOf)
                        .filter(at -> at >= 0)
                        .toArray(),
                enums(tables.get(table), columns, types));
    }

    private List<Map.Entry<Integer, EnumLabels>> enums(Table table, List<String> columns, Map<String, Long> types)
            throws IOException {
        List<Map.Entry<Integer, EnumLabels>> enums = new ArrayList<>();
        for (String column : columns) {
            if (capture.isUsed(table, column)) {
                EnumLabels.within(capture, Objects.requireNonNull(types.get(column)))
                        .forEach(labels -> enums.add(Map.entry(columns.indexOf(column), labels)));
            }
        }
        return enums;
    }

    private void readChange(char kind, Layout layout, ByteBuffer message, List<Entry> entries) throws IOException {
        if (kind != 'I' && !layout.namesRows()) {
            throw new SessionException(
                    "the log names rows of " + tables.get(layout.table()).id() + " by another key"
                            + " than the table has now; " + Capture.RESET);
        }
        @Nullable String[] before = null;
        if (message.get() != 'N') {
            before = tuple(layout, message, null);
            if (kind == 'D') {
                entries.add(entry(layout, ChangeStream.DELETE, before, null));
                return;
            }
            message.get();
        }
        @Nullable String[] after = tuple(layout, message, before);
        checkLabels(layout, after);
        if (before != null && movesKey(layout, before, after)) {
            // These count as two in a restart token.
            entries.add(entry(layout, ChangeStream.DELETE, before, null));
            entries.add(entry(layout, ChangeStream.INSERT, null, after));
        } else {
            entries.add(entry(layout, kind == 'I' ? ChangeStream.INSERT : ChangeStream.UPDATE, before, after));
        }
    }

    private void checkLabels(Layout layout, @Nullable String[] values) throws IOException {
        for (Map.Entry<Integer, EnumLabels> column : layout.enums()) {
            String value = values[column.getKey()];
            Optional<String> stranger = value == null || value.equals(ChangeStream.UNCHANGED)
                    ? Optional.empty()
                    : column.getValue().strangerIn(value);
            if (stranger.isPresent()) {
                throw new SessionException("the log has changes of %s with the enum label %s, which was renamed; %s"
                        .formatted(tables.get(layout.table()).id(), stranger.get(), Capture.RESET));
            }
        }
    }

    private static boolean movesKey(Layout layout, @Nullable String[] before, @Nullable String[] after) {
        return Arrays.stream(layout.primaryKey())
                .anyMatch(column -> before[column] != null && !Objects.equals(before[column], after[column]));
    }

    private Entry entry(
            Layout layout,
            String operation,
            @Nullable String @Nullable [] before,
            @Nullable String @Nullable [] after) {
        Row row = new Row(layout.columns(), operation, before, after, committedMillis);
        return listener -> listener.change(layout.table(), row);
    }

    /** @param old has the large values that an update left alone, as far as the table's identity takes them in */
    private static @Nullable String[] tuple(Layout layout, ByteBuffer message, @Nullable String @Nullable [] old) {
        @Nullable String[] values = new String[layout.columns().size()];
        int count = message.getShort();
        for (int column = 0; column < count; column++) {
            int place = layout.places()[column];
            byte form = message.get();
            if (form == 't') {
                String text = text(message, message.getInt());
                if (place >= 0) {
                    values[place] = layout.respellings().get(place).apply(text);
                }
            } else if (form == 'u' && place >= 0) {
                values[place] = old == null || old[place] == null ? ChangeStream.UNCHANGED : old[place];
            }
        }
        return values;
    }

    private void readTruncate(ByteBuffer message, List<Entry> entries) {
        int count = message.getInt();
        message.get();
        Map<Integer, Set<Long>> emptied = new TreeMap<>();
        for (; count > 0; count--) {
            long oid = oid(message);
            layout(oid)
                    .ifPresent(layout -> emptied.computeIfAbsent(layout.table(), unused -> new HashSet<>())
                            .add(oid));
        }
        emptied.forEach((table, relations) -> {
            if (!relations.containsAll(parts.get(table))
                    && !relations.contains(
                            capture.described(tables.get(table)).root().oid())) {
                throw new SessionException("a partition of " + tables.get(table).id() + " was truncated, and the log"
                        + " does not say which rows it had; " + Capture.RESET);
            }
            entries.add(listener -> listener.truncate(table));
        });
    }

    /** Empty for a table that the session does not capture. */
    private Optional<Layout> layout(long oid) {
        Optional<Layout> layout = Objects.requireNonNull(layouts.get(oid), "a change came before its relation");
        if (layout.isPresent()
                && oid
                        != capture.described(tables.get(layout.get().table()))
                                .root()
                                .oid()) {
            parts.get(layout.get().table()).add(oid);
        }
        return layout;
    }

    private static long oid(ByteBuffer message) {
        return Integer.toUnsignedLong(message.getInt());
    }

    private static String string(ByteBuffer message) {
        int length = 0;
        while (message.get(message.position() + length) != 0) {
            length++;
        }
        String text = text(message, length);
        message.get();
        return text;
    }

    private static String text(ByteBuffer message, int length) {
        String text =
                new String(message.array(), message.arrayOffset() + message.position(), length, StandardCharsets.UTF_8);
        message.position(message.position() + length);
        return text;
    }
}
