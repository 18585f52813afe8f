package dev.pawl.session.fence;

import com.google.common.collect.ObjectArrays;
import dev.pawl.session.database.Database;
import dev.pawl.spi.Outage;
import java.io.IOException;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Optional;

/**
 * A row of a recovery table through which transactions keep each other out: a load's, a table's, or the state of a
 * real-time session. All but {@link #takeOver} work in the current transaction.
 */
public record FenceRow(Database database, RecoveryTable table, String key) {
    @FunctionalInterface
    public interface Reader<T> {
        T read(ResultSet row) throws SQLException;
    }

    /**
     * Ends the connections of earlier attempts, and marks this one for its successor. That only frees their locks
     * sooner: it is the token that stops them.
     *
     * @param check fails if a later attempt has come, whose connection must not be ended
     * @param target and {@code load} make the mark
     */
    public <T> T takeOver(Database.Work<T> check, String target, String load) throws IOException {
        return database.transactOnce(tableName(), connection -> {
            T checked = check.run(connection);
            database.dialect().takeOver(connection, target, load);
            return checked;
        });
    }

    /**
     * Keeps all others from the row until the transaction ends. An update is the lock that every database has, and it
     * waits for a commit that is still under way.
     */
    public void lock() throws SQLException {
        String column = table.columns().get(table.keyColumns()).name();
        update(column + " = " + column, "");
    }

    /**
     * Says whether the row matched.
     *
     * @param condition beside the key's; it may be empty
     * @param values of the assignments, and then of the condition
     */
    public boolean update(String assignments, String condition, Object... values) throws SQLException {
        database.dialect().lockRow(database.connection(), tableName(), keyColumn(), key);
        String sql = "UPDATE %s SET %s WHERE %s%s = ?"
                .formatted(tableName(), assignments, condition.isEmpty() ? "" : condition + " AND ", keyColumn());
        return RecoveryTable.update(database.connection(), sql, ObjectArrays.concat(values, key)) == 1;
    }

    public <T> Optional<T> read(String columns, Reader<T> reader) throws SQLException {
        String query = "SELECT %s FROM %s WHERE %s = ?".formatted(columns, tableName(), keyColumn());
        try (PreparedStatement statement = RecoveryTable.prepare(database.connection(), query, key);
                ResultSet row = statement.executeQuery()) {
            return row.next() ? Optional.of(reader.read(row)) : Optional.empty();
        }
    }

    /**
     * @param values of the columns after the key
     * @throws Outage if another has made it meanwhile
     */
    public void insert(Object... values) throws SQLException {
        try {
            table.insert(database, ObjectArrays.concat(key, values));
        } catch (SQLException e) {
            if (database.dialect().isAboutData(e)) {
                throw raced();
            }
            throw e;
        }
    }

    Outage raced() {
        return new Outage(database.definition(), "another attempt came for its row in " + tableName(), Duration.ZERO);
    }

    public String tableName() {
        return table.name(database);
    }

    private String keyColumn() {
        return table.columns().get(0).name();
    }
}
