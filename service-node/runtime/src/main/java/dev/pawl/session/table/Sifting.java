package dev.pawl.session.table;

import dev.pawl.session.database.Database;
import dev.pawl.spi.database.Dialect;
import dev.pawl.spi.database.RowOperation;
import dev.pawl.spi.database.Sieve;
import dev.pawl.spi.database.TableColumn;
import dev.pawl.spi.rows.Batch;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Savepoint;
import java.util.BitSet;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.SortedMap;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** The quicker way to the refused rows of one table, in one careful try: that of its dialect's {@link Sieve}. */
final class Sifting {
    /** A search by trial is as quick for these. */
    private static final int FEW_ROWS = 32;

    private final Database database;
    private final TableTarget table;
    private @Nullable Sieve sieve;
    private boolean unable;

    private interface Use<T> {
        T of(Sieve sieve) throws SQLException;
    }

    Sifting(Database database, TableTarget table) {
        this.database = database;
        this.table = table;
        unable = table.definition().updateSql() != null;
    }

    /** Ask it first. */
    boolean canTake(Batch batch) throws SQLException {
        if (!unable && sieve == null && batch.size() > FEW_ROWS) {
            sieve = database.dialect()
                    .sieve(database.connection(), table.name(), table.columnsOf(batch.fields()))
                    .orElse(null);
            unable = sieve == null;
        }
        return !unable && batch.size() > FEW_ROWS;
    }

    /** For a plain insert. Gives the refused rows, or nothing if it has inserted none. */
    Optional<SortedMap<Integer, String>> insert(Batch batch) throws SQLException {
        return use(open -> open.insert(batch));
    }

    /** For the other modes. Gives nothing if it has changed no row. */
    Optional<Sieve.Changed> change(Batch batch) throws SQLException {
        List<TableColumn> columns = table.columnsOf(batch.fields());
        RowOperation ofAll = table.operation();
        Sieve.ByKey changes = new Sieve.ByKey(
                table.key(),
                table.changedOf(columns),
                IntStream.range(0, batch.size())
                        .mapToObj(row -> ofAll != null
                                ? ofAll
                                : Objects.requireNonNull(RowOperation.of(batch.column(columns.size()), row)))
                        .toList());
        Batch values = batch.project(IntStream.range(0, columns.size()).toArray());
        return canTake(batch) ? use(open -> open.change(values, changes)) : Optional.empty();
    }

    /** Rows that may be left for last: of an update or an upsert, whose keys differ. */
    BitSet suspects(Batch batch) throws SQLException {
        return table.operation() == RowOperation.UPDATE || table.operation() == RowOperation.UPSERT
                ? use(open -> open.suspects(batch)).orElseGet(BitSet::new)
                : new BitSet();
    }

    private <T> Optional<T> use(Use<T> use) throws SQLException {
        Connection connection = database.connection();
        Dialect dialect = database.dialect();
        Savepoint savepoint = connection.setSavepoint();
        Optional<T> result = Optional.empty();
        try {
            result = Optional.of(use.of(Objects.requireNonNull(sieve)));
        } catch (SQLException e) {
            if (dialect.isTransient(e) || !dialect.rollBack(connection, savepoint)) {
                throw e;
            }
            // A value that even the temporary table refuses spoils only its batch.
            unable = !dialect.isAboutData(e);
            if (unable) {
                database.context()
                        .log("The refused rows of " + table.name() + " are found the slow way: " + dialect.describe(e));
            }
        }
        dialect.release(connection, savepoint);
        return result;
    }
}
