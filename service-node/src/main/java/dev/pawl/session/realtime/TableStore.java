package dev.pawl.session.realtime;

import dev.pawl.definition.Target;
import dev.pawl.session.Attempt;
import dev.pawl.session.Sessions;
import dev.pawl.session.database.Database;
import dev.pawl.session.database.Dialect;
import dev.pawl.session.database.TableColumn;
import dev.pawl.session.database.TableName;
import dev.pawl.session.realtime.Store.BadRows;
import dev.pawl.session.realtime.Store.Output;
import dev.pawl.session.rows.Batch;
import dev.pawl.session.rows.Field;
import dev.pawl.session.rows.SessionException;
import dev.pawl.session.target.Fence;
import dev.pawl.session.target.Fitting;
import dev.pawl.session.target.NetChanges;
import dev.pawl.session.target.RecoveryTable;
import dev.pawl.session.target.SharedTables;
import dev.pawl.session.target.TableTarget;
import dev.pawl.wire.ReaderState;
import dev.pawl.wire.RealTimeState;
import java.io.IOException;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Savepoint;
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
            TableTarget table, boolean refusesRepeats, boolean unindexed, List<Field> given, Fitting fitting) {}

    private final Attempt attempt;
    private final Identity identity;
    private final Database database;
    private final String key;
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

    TableStore(Attempt attempt, Identity identity, String connection, List<Integer> targets) {
        this.attempt = attempt;
        this.identity = identity;
        this.database = new Database(attempt.context(), connection);
        this.key = Identity.digest(identity.key() + connection);
        this.stateTable = RealTimeSession.STATE_TABLE.name(database);
        for (int target : targets) {
            Target.Table table = (Target.Table) attempt.session().targets().get(target);
            tables.put(target, table.table().render(attempt.context().values()));
        }
        this.shared = attempt.neighbours(database, tables.values());
    }

    Database database() {
        return database;
    }

    TableName name(int target) {
        return table(target).name();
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
        for (RecoveryTable table : Sessions.RECOVERY_TABLES) {
            table.ensure(database);
        }
        shared.prepare();
    }

    @Override
    public void takeOver(int partition) throws IOException {
        hasStateTable = RealTimeSession.STATE_TABLE.exists(database);
        if (hasStateTable) {
            // An attempt that has been replaced must not end its successor's connection.
            database.transactOnce(stateTable, this::read)
                    .ifPresent(state -> Ledger.checkNotReplaced(state, attempt.dispatch()));
        }
        database.transactOnce(stateTable, connection -> {
            database.dialect().takeOver(connection, Identity.digest(key + partition), "real-time");
            return true;
        });
    }

    @Override
    public String create(RealTimeState first) throws IOException {
        RealTimeSession.STATE_TABLE.ensure(database);
        String description = identity.description();
        String shown = description.substring(0, Math.min(description.length(), DESCRIPTION_CHARACTERS));
        try {
            return database.transactOnce(stateTable, connection -> {
                RealTimeSession.STATE_TABLE.insert(database, key, shown, first.getCommitNumber(), first.toByteArray());
                return first.getGeneration();
            });
        } catch (SessionException e) {
            // Another partition may have been quicker.
            return database.transactOnce(stateTable, this::read)
                    .orElseThrow(() -> e)
                    .getGeneration();
        }
    }

    @Override
    public Optional<RealTimeState> lock(String generation) throws IOException {
        hasStateTable = hasStateTable || RealTimeSession.STATE_TABLE.exists(database);
        if (!hasStateTable) {
            return Optional.empty();
        }
        try {
            // An update is the lock that every database has, and it waits for a commit that is still under way.
            String lock = "UPDATE " + stateTable + " SET COMMIT_NUMBER = COMMIT_NUMBER + 1 WHERE STATE_KEY = ?";
            RecoveryTable.update(database.connection(), lock, key);
            return read(database.connection());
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
    public void commit(RealTimeState state) throws IOException {
        String update = "UPDATE " + stateTable + " SET COMMIT_NUMBER = ?, STATE_DATA = ? WHERE STATE_KEY = ?";
        database.transactOnce(
                "committing",
                connection ->
                        RecoveryTable.update(connection, update, state.getCommitNumber(), state.toByteArray(), key));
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
            throw database.failure(Fence.TABLE.name(database), e);
        }
    }

    private Optional<RealTimeState> read(Connection connection) throws SQLException {
        String query = "SELECT STATE_DATA FROM " + stateTable + " WHERE STATE_KEY = ?";
        try (PreparedStatement statement = RecoveryTable.prepare(connection, query, key);
                ResultSet row = statement.executeQuery()) {
            byte[] state = row.next() ? row.getBytes(1) : null;
            return state == null ? Optional.empty() : Optional.of(RealTimeState.parseFrom(state));
        } catch (IOException edited) {
            return Optional.empty();
        }
    }

    private NetChanges fit(Output output) {
        Described target = described(output);
        List<Batch> fitted = output.batches().stream()
                .map(batch -> target.fitting().apply(batch, Store.REFUSE))
                .toList();
        return NetChanges.of(target.table(), target.fitting().fields(), fitted, output.inSourceOrder())
                .orElseThrow(() ->
                        new BadRows("it gives the same key of " + target.table().name() + " more than once"));
    }

    /** Targets are listed parents first, so rows are added in that order and deleted in the other. */
    private void write(List<Output> outputs, List<NetChanges> changes) {
        Connection connection = database.connection();
        int at = 0;
        try {
            Savepoint savepoint = connection.setSavepoint();
            try {
                for (; at < changes.size(); at++) {
                    changes.get(at)
                            .writeRows(
                                    database,
                                    trustInserts && described(outputs.get(at)).refusesRepeats());
                }
                while (at > 0) {
                    changes.get(--at).writeDeletes(database);
                }
            } catch (SQLException e) {
                if (!database.dialect().isAboutData(e)) {
                    throw e;
                }
                connection.rollback(savepoint);
                database.dialect().release(connection, savepoint);
                throw new BadRows(database.dialect().describe(e));
            }
            database.dialect().release(connection, savepoint);
        } catch (SQLException e) {
            TableTarget table = described(outputs.get(at)).table();
            throw database.failure(table.definition().place() + ": table " + table.name(), e);
        }
    }

    /** The table is looked at again when the rows change shape: it may have been altered to take them. */
    private Described described(Output output) {
        Described known = described.get(output.target());
        if (known == null || !known.given().equals(output.fields())) {
            described.remove(output.target());
            TableTarget table = table(output.target());
            Fitting fitting = new Fitting(table, output.fields(), output.styles(), null);
            known = new Described(
                    table,
                    refusesRepeats(table),
                    sharing(() -> table.mayAddKeysTwice(database)),
                    output.fields(),
                    fitting);
            described.put(output.target(), known);
        }
        return known;
    }

    private TableTarget table(int target) {
        Described known = described.get(target);
        TableTarget table = known != null
                ? known.table()
                : TableTarget.describe(
                        database, (Target.Table) attempt.session().targets().get(target));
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
