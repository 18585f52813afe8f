package dev.pawl.session.realtime;

import dev.pawl.session.database.Database;
import dev.pawl.spi.SessionException;
import dev.pawl.spi.capture.Capture;
import dev.pawl.spi.capture.Capture.Table;
import dev.pawl.spi.database.Dialect;
import dev.pawl.spi.rows.Field;
import java.io.IOException;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * The keys by which data-driven targets name the rows of one captured table. Such a target is right only if the log
 * gives the key of each old row, and no two rows share one. A key is <i>loose</i> if no constraint of the source keeps
 * it unique at every moment; {@link KeyConflicts} then has to.
 */
final class TargetKeys {
    /** @param columns in the source's names */
    record Key(int sink, TableStore store, int target, List<String> columns, boolean loose) {}

    private final Table table;
    private final List<Key> keys = new ArrayList<>();
    private final List<String> columns = new ArrayList<>();
    private boolean needsOldRows;
    private boolean hasOtherTargets;

    /** @throws SessionException if a target cannot be kept right */
    TargetKeys(Capture capture, int index, List<Sink> sinks, Mapper mapper) throws IOException {
        table = capture.tables().get(index);
        for (int sink = 0; sink < sinks.size(); sink++) {
            for (int target : sinks.get(sink).targets()) {
                if (mapper.mayRead(target, index) && mapper.isDataDriven(target)) {
                    TableStore store = (TableStore) sinks.get(sink).store();
                    add(capture, sink, store, target);
                    if (mapper.mirrors(target, index)) {
                        checkGenerated(capture, store, target);
                    }
                } else {
                    hasOtherTargets |= mapper.mayRead(target, index);
                }
            }
        }
        if (loose().stream().map(key -> Set.copyOf(key.columns())).distinct().count() > 1) {
            throw new SessionException("the targets of " + table.id() + " have different keys, which the source does"
                    + " not keep unique; give them one key, or a session each");
        }
    }

    /** Those of all the keys. */
    List<String> columns() {
        return columns;
    }

    /** They all have the same columns. */
    List<Key> loose() {
        return keys.stream().filter(Key::loose).toList();
    }

    /** Whether a change is of no use without the whole of its old row. */
    boolean needsOldRows() {
        return needsOldRows;
    }

    /** Whether the log's old row has a value in each column of each key. */
    boolean isNamedBy(@Nullable String[] old, List<Field> fields) {
        for (int column = 0; needsOldRows && column < old.length; column++) {
            if (old[column] == null && columns.contains(fields.get(column).name())) {
                return false;
            }
        }
        return true;
    }

    /** Whether some target takes every change, and not only what they come to. */
    boolean hasOtherTargets() {
        return hasOtherTargets;
    }

    /** @param reader in the snapshot's transaction */
    void checkSnapshot(Database reader) {
        if (loose().isEmpty()) {
            return;
        }
        List<String> columns =
                loose().get(0).columns().stream().map(reader.dialect()::quote).toList();
        String query = "SELECT 1 FROM %s GROUP BY %s HAVING count(*) > 1%s LIMIT 1"
                .formatted(
                        table.name().sql(reader.dialect()),
                        String.join(", ", columns),
                        columns.stream()
                                .map(column -> " OR " + column + " IS NULL")
                                .collect(Collectors.joining()));
        try {
            if (Dialect.ask(reader.connection(), query).isPresent()) {
                throw notUnique("rows that share it, or lack it");
            }
        } catch (SQLException e) {
            throw reader.failure("the snapshot of " + table.id(), e);
        }
    }

    SessionException notUnique(String found) {
        Key key = loose().get(0);
        return new SessionException(("table %s has the key (%s), and %s has %s. Give the target a key that is unique in"
                        + " the source, or mend the source's rows; then %s")
                .formatted(
                        key.store().name(key.target()),
                        String.join(", ", key.columns()),
                        table.id(),
                        found,
                        Capture.RESET));
    }

    private void add(Capture capture, int sink, TableStore store, int target) throws IOException {
        List<String> names = Field.names(capture.fields(table));
        List<String> written = store.key(target);
        List<List<String>> unique = capture.uniqueKeys(table);
        String subject = "table %s has the key (%s)".formatted(store.name(target), String.join(", ", written));
        if (written.stream().anyMatch(column -> Field.find(names, column) < 0)) {
            // The mapping makes the key, and answers for it, as far as the source's rows can be told apart at all.
            if (unique.isEmpty()) {
                throw new SessionException(subject + ", which is not a column of " + table.id() + ", and that has no"
                        + " key of its own; give it a primary key that is not deferrable, or the target a key of its"
                        + " columns");
            }
            return;
        }
        List<String> columns = written.stream()
                .map(column -> names.get(Field.find(names, column)))
                .toList();
        boolean loose = unique.stream().noneMatch(columns::containsAll);
        if (loose
                || !capture.identity(table).containsAll(columns)
                || capture.identity(table).size() > columns.size()) {
            needsOldRows = true;
            if (!capture.logsWholeRows(table)) {
                throw new SessionException(subject + ", which is not the unique key by which the log names the rows of "
                        + table.id() + ". Give the target that key, or set REPLICA IDENTITY FULL on the source and on"
                        + " each of its partitions");
            }
        }
        this.columns.addAll(columns);
        keys.add(new Key(sink, store, target, columns, loose));
    }

    /** A copy's ordinary column of that name would stay empty. */
    private void checkGenerated(Capture capture, TableStore store, int target) throws IOException {
        for (String column : capture.ask(connection -> capture.unloggedColumns(connection, table))) {
            Optional<String> ordinary = store.ordinaryColumn(target, column);
            if (ordinary.isPresent()) {
                throw new SessionException(("%s.%s is a generated column, which change capture does not give, so the"
                                + " column %s of table %s would stay empty. Compute it in the target's sql, or let the"
                                + " target generate it")
                        .formatted(table.id(), column, ordinary.get(), store.name(target)));
            }
        }
    }
}
