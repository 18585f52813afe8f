package dev.pawl.spi.database;

import dev.pawl.spi.rows.Batch;
import java.sql.SQLException;
import java.util.BitSet;
import java.util.SortedMap;

/**
 * Tells the rows that one table refuses from the others, in a few round trips for each batch. It is used within one
 * transaction, behind a savepoint. If a call fails, it is undone and the rows are searched for by trial.
 */
public interface Sieve {
    /**
     * Inserts the rows that the table would take one after another. Gives why it refuses each other one, by its number.
     */
    SortedMap<Integer, String> insert(Batch batch) throws SQLException;

    /** The rows whose values break a constraint, as far as the catalogue tells. A wrong answer only costs time. */
    default BitSet suspects(Batch batch) throws SQLException {
        return new BitSet();
    }
}
