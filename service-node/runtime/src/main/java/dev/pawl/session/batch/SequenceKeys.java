package dev.pawl.session.batch;

import dev.pawl.session.database.Database;
import dev.pawl.session.fence.SharedTables;
import dev.pawl.session.table.TableTarget;
import dev.pawl.spi.SessionException;
import dev.pawl.spi.rows.Column;
import dev.pawl.spi.rows.DataType;
import java.math.BigDecimal;
import java.sql.SQLException;
import java.util.function.LongSupplier;

/**
 * Gives new rows their keys in a target's sequence column. That is done as they are loaded, under the table's lock,
 * since keys that were given any sooner could be another load's by then.
 */
final class SequenceKeys implements LongSupplier {
    private final long base;
    private long last = -1;

    /** @param base the highest key that the load's rows bring themselves */
    SequenceKeys(long base) {
        this.base = base;
    }

    static long highest(Column keys) {
        long highest = 0;
        for (int row = 0; row < keys.size(); row++) {
            if (!keys.isNull(row)) {
                long key = keys.type().kind() == DataType.Kind.DECIMAL
                        ? keys.decimal(row)
                                .min(BigDecimal.valueOf(Long.MAX_VALUE))
                                .max(BigDecimal.ZERO)
                                .longValue()
                        : keys.number(row);
                highest = Math.max(highest, key);
            }
        }
        return highest;
    }

    /** Readies it for a transaction. The table is searched only if its last key is not the one given here. */
    void begin(Database database, TableTarget table, SharedTables shared) throws SQLException {
        shared.lock();
        if (last <= 0 || shared.lastKey(table.name().written()) != last) {
            last = Math.max(base, table.highestKey(database));
        }
    }

    long last() {
        return last;
    }

    @Override
    public long getAsLong() {
        if (last == Long.MAX_VALUE) {
            throw new SessionException("the sequence has run out: its column holds " + last);
        }
        return ++last;
    }
}
