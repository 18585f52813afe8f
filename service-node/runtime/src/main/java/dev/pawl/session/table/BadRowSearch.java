package dev.pawl.session.table;

import dev.pawl.session.database.Database;
import dev.pawl.spi.SessionException;
import dev.pawl.spi.database.Dialect;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Savepoint;
import java.util.function.Function;
import java.util.function.IntBinaryOperator;
import java.util.function.ObjIntConsumer;
import org.jspecify.annotations.Nullable;

/** Finds the rows that are refused among many, where a refusal does not say which: by halves, in the rows' order. */
public final class BadRowSearch {
    /** Takes the rows from one number up to another, all or none. */
    @FunctionalInterface
    public interface Trial<E extends Exception> {
        /** Null if they were taken, and otherwise why not. */
        @Nullable
        String refusal(int from, int to) throws E;
    }

    @FunctionalInterface
    public interface Statements {
        void run() throws SQLException;
    }

    private BadRowSearch() {}

    /** @param refused takes the reason and the number of each row that is refused alone */
    public static <E extends Exception> void run(int rows, Trial<E> trial, ObjIntConsumer<String> refused) throws E {
        run(0, rows, trial, refused, (from, to) -> (to - from + 1) / 2);
    }

    /** @param part how many of the rows of a range that was refused are tried together next */
    static <E extends Exception> void run(
            int from, int to, Trial<E> trial, ObjIntConsumer<String> refused, IntBinaryOperator part) throws E {
        String refusal = from < to ? trial.refusal(from, to) : null;
        if (refusal != null && to - from == 1) {
            refused.accept(refusal, from);
        } else if (refusal != null) {
            int step = part.applyAsInt(from, to);
            for (int start = from; start < to; start += step) {
                run(start, Math.min(start + step, to), trial, refused, part);
            }
        }
    }

    /** Runs statements behind a savepoint. If the database refuses a row, it undoes them and says why. */
    public static @Nullable String refusalOf(Database database, Statements statements) throws SQLException {
        return refusalOf(
                database,
                statements,
                refusal -> new SessionException("connection "
                        + database.definition().name() + " refuses a row by ending the transaction: " + refusal));
    }

    /** @param ended what to throw if the refusal has ended the whole transaction */
    static @Nullable String refusalOf(
            Database database, Statements statements, Function<String, RuntimeException> ended) throws SQLException {
        Connection connection = database.connection();
        Dialect dialect = database.dialect();
        Savepoint savepoint = connection.setSavepoint();
        String refusal = null;
        try {
            statements.run();
        } catch (SQLException e) {
            if (!dialect.isAboutData(e)) {
                throw e;
            }
            refusal = dialect.describe(e);
            if (!dialect.rollBack(connection, savepoint)) {
                throw ended.apply(refusal);
            }
        }
        dialect.release(connection, savepoint);
        return refusal;
    }
}
