package dev.pawl.session.table;

import dev.pawl.session.database.Database;
import dev.pawl.spi.database.Dialect;
import dev.pawl.spi.database.RowOperation;
import dev.pawl.spi.database.RowWriter;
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
import java.util.TreeMap;
import java.util.function.Consumer;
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

    /** Once the catalogue has misled, it is not asked again. */
    private boolean foreseeable = true;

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
        Optional<SortedMap<Integer, String>> refused = foresee(open -> insertAsForeseen(open, batch));
        return refused.isPresent() ? refused : use(open -> open.insert(batch));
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
                ? foresee(open -> open.suspects(batch, false)).orElseGet(BitSet::new)
                : new BitSet();
    }

    /** The other rows go in bulk, and the database is only asked for its verdict on the suspects. */
    private Optional<SortedMap<Integer, String>> insertAsForeseen(Sieve open, Batch batch) throws SQLException {
        BitSet suspects = open.suspects(batch, true).orElse(null);
        if (suspects == null) {
            return Optional.empty();
        }
        Dialect dialect = database.dialect();
        long inserted;
        try (RowWriter others =
                dialect.inserter(database.connection(), table.name().sql(dialect), table.columnsOf(batch.fields()))) {
            others.write(batch.filter(row -> !suspects.get(row)));
            inserted = others.finish();
        }
        int[] rows = suspects.stream().toArray();
        SortedMap<Integer, String> refused = new TreeMap<>();
        open.insert(batch.select(rows)).forEach((row, reason) -> refused.put(rows[row], reason));
        if (inserted + refused.size() != batch.size()) {
            throw new SQLException("the table takes a suspect out of its turn");
        }
        return Optional.of(refused);
    }

    private <T> Optional<T> foresee(Use<Optional<T>> use) throws SQLException {
        return foreseeable
                ? undoneOnFailure(use, failure -> foreseeable = false).flatMap(told -> told)
                : Optional.empty();
    }

    private <T> Optional<T> use(Use<T> use) throws SQLException {
        return undoneOnFailure(use, failure -> {
            // A value that even the temporary table refuses spoils only its batch.
            unable = !database.dialect().isAboutData(failure);
            if (unable) {
                database.context()
                        .log("The refused rows of " + table.name() + " are found the slow way: "
                                + database.dialect().describe(failure));
            }
        });
    }

    private <T> Optional<T> undoneOnFailure(Use<T> use, Consumer<SQLException> failed) throws SQLException {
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
            failed.accept(e);
        }
        dialect.release(connection, savepoint);
        return result;
    }
}
