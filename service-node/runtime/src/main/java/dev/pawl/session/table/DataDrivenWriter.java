package dev.pawl.session.table;

import dev.pawl.session.database.Database;
import dev.pawl.spi.database.RowOperation;
import dev.pawl.spi.database.RowWriter;
import dev.pawl.spi.rows.Batch;
import java.sql.SQLException;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/**
 * Does with each row what its {@code _op} says. Rows are taken in rounds that end before a key comes again, so that
 * each key still sees its changes in order.
 */
final class DataDrivenWriter implements RowWriter {
    private final Database database;
    private final TableTarget target;
    private long affected;

    DataDrivenWriter(Database database, TableTarget target) {
        this.database = database;
        this.target = target;
    }

    @Override
    public void write(Batch batch) throws SQLException {
        ChangesByKey all = changes(batch);
        Set<List<Object>> keys = new HashSet<>();
        int first = 0;
        for (int row = 0; row < batch.size(); row++) {
            List<Object> key = all.looseKey(0, row);
            if (key != null && !keys.add(key)) {
                apply(batch.slice(first, row));
                first = row;
                keys = new HashSet<>(Set.of(key));
            }
        }
        apply(batch.slice(first, batch.size()));
    }

    @Override
    public long finish() {
        return affected;
    }

    @Override
    public void close() {}

    /** One row alone has no twin, so none is refused. */
    private void apply(Batch round) throws SQLException {
        BadRowSearch.run(
                round.size(),
                (from, to) -> {
                    ChangesByKey some = changes(round.slice(from, to));
                    if (some.haveTwins()) {
                        return "two keys are one";
                    }
                    for (RowOperation operation : RowOperation.values()) {
                        affected += some.write(operation);
                    }
                    return null;
                },
                (reason, row) -> {
                    throw new IllegalStateException(reason);
                });
    }

    private ChangesByKey changes(Batch batch) {
        return new ChangesByKey(database, target, batch.fields(), List.of(batch));
    }
}
