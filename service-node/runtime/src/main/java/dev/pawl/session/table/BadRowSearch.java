package dev.pawl.session.table;

import dev.pawl.session.database.Database;
import dev.pawl.spi.SessionException;
import dev.pawl.spi.database.Dialect;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Savepoint;
import java.util.function.BiPredicate;
import java.util.function.Function;
import java.util.function.ObjIntConsumer;
import org.jspecify.annotations.Nullable;

/**
 * Finds the rows that are refused among many, where a refusal does not say which: in the rows' order, by windows about
 * as long as the runs between them, and within a window by halves. So each costs a few small trials.
 */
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
        run(rows, trial, refused, (from, to) -> false);
    }

    /** @param costly whether the rows of a range that was refused must be tried one by one */
    static <E extends Exception> void run(
            int rows, Trial<E> trial, ObjIntConsumer<String> refused, BiPredicate<Integer, Integer> costly) throws E {
        int window = rows;
        int lastRefused = -1;
        // One of the rows before the first is bad, and those before the second go singly.
        int doubted = 0;
        int single = 0;
        for (int from = 0; from < rows; ) {
            int to = from < single
                    ? from + 1
                    : from < doubted ? (from + doubted + 1) / 2 : Math.min(rows, from + window);
            String refusal = trial.refusal(from, to);
            if (refusal == null) {
                window = to > doubted ? Math.min(rows, 2 * window) : window;
                from = to;
            } else if (to - from == 1) {
                refused.accept(refusal, from);
                window = (from - lastRefused + 1) / 2;
                lastRefused = from;
                doubted = 0;
                from = to;
            } else {
                window = (to - from) / 2;
                doubted = to;
                single = costly.test(from, to) ? to : single;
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
