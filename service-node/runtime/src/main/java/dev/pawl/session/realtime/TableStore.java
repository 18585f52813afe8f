package dev.pawl.session.realtime;

import dev.pawl.definition.Target;
import dev.pawl.session.attempt.SessionAttempt;
import dev.pawl.session.database.Database;
import dev.pawl.session.fence.FenceRow;
import dev.pawl.session.fence.RecoveryTable;
import dev.pawl.session.fence.RecoveryTables;
import dev.pawl.session.fence.SharedTables;
import dev.pawl.session.state.StateFence;
import dev.pawl.session.state.Store;
import dev.pawl.session.state.Store.Output;
import dev.pawl.session.table.BadRowSearch;
import dev.pawl.session.table.NetChanges;
import dev.pawl.session.table.RowFitter;
import dev.pawl.session.table.TableTarget;
import dev.pawl.spi.SessionException;
import dev.pawl.spi.database.Dialect;
import dev.pawl.spi.database.TableColumn;
import dev.pawl.spi.database.TableName;
import dev.pawl.spi.rows.BadRows;
import dev.pawl.spi.rows.Batch;
import dev.pawl.spi.rows.Field;
import dev.pawl.wire.ReaderState;
import dev.pawl.wire.RealTimeState;
import java.io.IOException;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;

/** The tables of one database connection, with the state in a row of {@code PM_REC_STATE}. */
final class TableStore implements Store {
    private static final int DESCRIPTION_CHARACTERS = 250;

    /**
     * @param refusesRepeats whether the target's key is the table's primary key
     * @param unindexed whether it adds keys that no unique index keeps another load from adding too
     */
    private record Described(
            TableTarget table, boolean refusesRepeats, boolean unindexed, List<Field> given, RowFitter fitter) {}

    private final SessionAttempt attempt;
    private final FeedIdentity identity;
    private final Database database;
    private final FenceRow state;
    private final Map<Integer, Target.Table> definitions;
    private final String stateTable;
    private final Map<Integer, Described> described = new HashMap<>();
    /** As the session writes them, by target. */
    private final Map<Integer, String> tables = new TreeMap<>();
    /** By this transaction. */
    private final Set<String> emptied = new HashSet<>();

    private final SharedTables shared;
    private boolean hasStateTable;
    /** False from the first insert that met its key in the table until the transaction ends. */
    private boolean trustInserts = true;

    TableStore(SessionAttempt attempt, FeedIdentity identity, String connection, List<Integer> targets) {
        this.attempt = attempt;
        this.identity = identity;
        this.database = new Database(attempt.context(), connection);
        this.state = new FenceRow(database, RecoveryTables.STATES, FeedIdentity.digest(identity.key() + connection));
        this.definitions = attempt.session().targets(Target.Table.class);
        this.stateTable = RecoveryTables.STATES.name(database);
        for (int target : targets) {
            tables.put(
                    target,
                    Objects.requireNonNull(definitions.get(target))
                            .name()
                            .render(attempt.context().values()));
        }
        this.shared = attempt.neighbours(database, tables.values());
    }

    Database database() {
        return database;
    }

    TableName name(int target) {
        return table(target).name();
    }

    @Override
    public List<Field> fields(int target) {
        return table(target).fields();
    }

    List<String> columns(int target) {
        return Field.names(table(target).fields());
    }

    List<String> key(int target) {
        return table(target).key().stream().map(TableColumn::name).toList();
    }

    /** The table's name for the column, if it has one whose values it does not generate. */
    Optional<String> ordinaryColumn(int target, String wanted) {
        List<String> names = columns(target);
        int position = Field.find(names, wanted);
        if (position < 0) {
            return Optional.empty();
        }
        List<String> parts = name(target).parts();
        String schema = parts.size() > 1 ? parts.get(parts.size() - 2) : null;
        try (ResultSet column = database.connection()
                .getMetaData()
                .getColumns(null, schema, parts.get(parts.size() - 1), names.get(position))) {
            while (column.next()) {
                if ("YES".equals(column.getString("IS_GENERATEDCOLUMN"))) {
                    return Optional.empty();
                }
            }
            return Optional.of(names.get(position));
        } catch (SQLException e) {
            throw database.failure("table " + name(target), e);
        }
    }

    @Override
    public String describe() {
        return stateTable + " of connection " + database.definition().name();
    }

    @Override
    public void prepare() throws IOException {
        for (RecoveryTable table : RecoveryTables.ALL) {
            table.ensure(database);
        }
        shared.prepare();
    }

    @Override
    public void takeOver(int partition) throws IOException {
        hasStateTable = RecoveryTables.STATES.exists(database);
        state.takeOver(
                connection -> {
                    (hasStateTable ? read() : Optional.<RealTimeState>empty())
                            .ifPresent(found -> StateFence.checkNotReplaced(found, attempt.dispatch()));
                    return true;
                },
                FeedIdentity.digest(state.key() + partition),
                "real-time");
    }

    @Override
    public String create(RealTimeState first) throws IOException {
        RecoveryTables.STATES.ensure(database);
        String description = identity.description();
        String shown = description.substring(0, Math.min(description.length(), DESCRIPTION_CHARACTERS));
        // Another partition may be quicker.
        return database.transact(stateTable, connection -> {
            Optional<RealTimeState> found = read();
            if (found.isEmpty()) {
                state.insert(shown, first.getCommitNumber(), first.toByteArray());
            }
            return found.orElse(first).getGeneration();
        });
    }

    @Override
    public Optional<RealTimeState> lock(String generation) throws IOException {
        hasStateTable = hasStateTable || RecoveryTables.STATES.exists(database);
        if (!hasStateTable) {
            return Optional.empty();
        }
        try {
            state.lock();
            return read();
        } catch (SQLException e) {
            throw database.failure(stateTable, e);
        }
    }

    /** It takes no lock: an emptying that this commit does not see yet, the next one does. */
    @Override
    public void checkTargets(ReaderState.Builder reader, boolean accept) {
        for (Map.Entry<Integer, String> target : tables.entrySet()) {
            String table = target.getValue();
            if (reader.getRowsCommittedOrDefault(target.getKey(), 0) > 0) {
                SharedTables.Emptyings now = sharing(() -> shared.emptyings(table));
                long seen = reader.getEmptyingsOrDefault(table, now.count());
                if (seen != now.count() && !accept && !emptied.contains(table)) {
                    throw new SessionException(("%s was emptied by %s, so rows that this run had committed to it are"
                                    + " gone. To go on without them, recover with --force. A task that takes rows out"
                                    + " of a table that is being fed must name them, with DELETE ... WHERE")
                            .formatted(table, now.by()));
                }
                reader.putEmptyings(table, now.count());
            }
        }
    }

    @Override
    public RuntimeException missing(String loss) {
        return new SessionException("the session's state in " + describe() + " was removed or replaced, so it cannot"
                + " know what the targets hold; restore it, or start anew with `pawl reset`" + loss);
    }

    @Override
    public void write(List<Output> outputs) {
        List<NetChanges> changes = new ArrayList<>();
        for (Output output : outputs) {
            changes.add(fit(output));
        }
        if (outputs.stream()
                .anyMatch(output -> output.rows() > 0 && described(output).unindexed())) {
            sharing(() -> {
                shared.lock();
                return true;
            });
        }
        try {
            write(outputs, changes);
        } catch (BadRows e) {
            if (!trustInserts
                    || outputs.stream().noneMatch(output -> described(output).refusesRepeats())) {
                throw e;
            }
            trustInserts = false;
            write(outputs, changes);
        }
    }

    /** By DELETE: TRUNCATE would make readers wait for the transaction, or show them an empty table. */
    @Override
    public void empty(List<Integer> targets) {
        List<String> names = targets.stream()
                .map(target -> Objects.requireNonNull(tables.get(target)))
                .toList();
        sharing(() -> {
            shared.empty(names);
            return emptied.addAll(names);
        });
        for (int position = targets.size() - 1; position >= 0; position--) {
            TableName name = name(targets.get(position));
            try {
                Dialect.execute(database.connection(), "DELETE FROM " + name.sql(database.dialect()));
            } catch (SQLException e) {
                throw database.failure("emptying " + name, e);
            }
        }
    }

    @Override
    public void commit(RealTimeState next) throws IOException {
        database.transactOnce(
                "committing",
                connection -> state.update(
                        "COMMIT_NUMBER = ?, STATE_DATA = ?", "", next.getCommitNumber(), next.toByteArray()));
        trustInserts = true;
        emptied.clear();
    }

    @Override
    public void rollBack() {
        emptied.clear();
        database.rollBack();
    }

    @Override
    public void close() {
        described.clear();
        emptied.clear();
        database.close();
    }

    private interface Sharing<T> {
        T run() throws SQLException;
    }

    private <T> T sharing(Sharing<T> work) {
        try {
            return work.run();
        } catch (SQLException e) {
            throw database.failure(RecoveryTables.FENCES.name(database), e);
        }
    }

    /** One that was edited is of no generation. */
    private Optional<RealTimeState> read() throws SQLException {
        return state.read("STATE_DATA", row -> {
            try {
                return RealTimeState.parseFrom(Objects.requireNonNullElse(row.getBytes(1), new byte[0]));
            } catch (IOException edited) {
                return RealTimeState.getDefaultInstance();
            }
        });
    }

    private NetChanges fit(Output output) {
        Described target = described(output);
        List<Batch> fitted = output.batches().stream()
                .map(batch -> target.fitter().apply(batch, Store.REFUSE))
                .toList();
        return NetChanges.of(database, target.table(), target.fitter().fields(), fitted, output.inSourceOrder())
                .orElseThrow(() ->
                        new BadRows("it gives the same key of " + target.table().name() + " more than once"));
    }

    /** Targets are listed parents first, so rows are added in that order and deleted in the other. */
    private void write(List<Output> outputs, List<NetChanges> changes) {
        TableTarget[] writing = {described(outputs.get(0)).table()};
        try {
            String refusal = BadRowSearch.refusalOf(database, () -> {
                for (int at = 0; at < changes.size(); at++) {
                    writing[0] = described(outputs.get(at)).table();
                    changes.get(at)
                            .writeRows(
                                    trustInserts && described(outputs.get(at)).refusesRepeats());
                }
                for (int at = changes.size() - 1; at >= 0; at--) {
                    writing[0] = described(outputs.get(at)).table();
                    changes.get(at).writeDeletes();
                }
            });
            if (refusal != null) {
                throw new BadRows(refusal);
            }
        } catch (SQLException e) {
            throw database.failure(writing[0].definition().place() + ": table " + writing[0].name(), e);
        }
    }

    /** The table is looked at again when the rows change shape: it may have been altered to take them. */
    private Described described(Output output) {
        Described known = described.get(output.target());
        if (known == null || !known.given().equals(output.fields())) {
            described.remove(output.target());
            TableTarget table = table(output.target());
            RowFitter fitter = new RowFitter(table, output.fields(), output.styles(), null);
            known = new Described(
                    table,
                    refusesRepeats(table),
                    sharing(() -> table.mayAddKeysTwice(database)),
                    output.fields(),
                    fitter);
            described.put(output.target(), known);
        }
        return known;
    }

    private TableTarget table(int target) {
        Described known = described.get(target);
        TableTarget table = known != null
                ? known.table()
                : TableTarget.describe(database, Objects.requireNonNull(definitions.get(target)));
        if (table.whyUnsafe().isPresent()) {
            throw new SessionException(table.definition().place() + ": table " + table.name() + " "
                    + table.whyUnsafe().get() + ", and a real-time session could not keep it exact");
        }
        return table;
    }

    private boolean refusesRepeats(TableTarget table) {
        try {
            return table.definition().mode() == Target.Mode.DATA_DRIVEN
                    && Set.copyOf(database.dialect().primaryKey(database.connection(), table.name()))
                            .equals(Set.copyOf(
                                    table.key().stream().map(TableColumn::name).toList()));
        } catch (SQLException e) {
            throw database.failure("table " + table.name(), e);
        }
    }
}
