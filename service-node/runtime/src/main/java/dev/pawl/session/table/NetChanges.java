package dev.pawl.session.table;

import dev.pawl.definition.Target;
import dev.pawl.session.database.Database;
import dev.pawl.spi.database.RowOperation;
import dev.pawl.spi.rows.Batch;
import dev.pawl.spi.rows.Field;
import java.sql.SQLDataException;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** What a micro-batch comes to for one table: each key's last change, so that all can be applied in bulk. */
public final class NetChanges {
    private final TableTarget table;
    private final ChangesByKey changes;

    private record Seen(int batch, int row, boolean isNew) {}

    private NetChanges(TableTarget table, ChangesByKey changes) {
        this.table = table;
        this.changes = changes;
    }

    /**
     * @param batches as a {@link RowFitter} gave them
     * @param inOrder whether later rows are later changes
     * @return empty if it cannot be told which change of some key is the last; fewer rows at a time will do
     */
    public static Optional<NetChanges> of(
            Database database, TableTarget table, List<Field> fields, List<Batch> batches, boolean inOrder) {
        NetChanges net = new NetChanges(table, new ChangesByKey(database, table, fields, batches));
        return table.definition().mode() == Target.Mode.INSERT || net.fold(batches, inOrder)
                ? Optional.of(net)
                : Optional.empty();
    }

    /**
     * Applies all but the deletes.
     *
     * @param trustInserts whether a data-driven insert may skip the search for its key, because the table would refuse
     * one that it has
     */
    public void writeRows(boolean trustInserts) throws SQLException {
        if (table.definition().mode() == Target.Mode.INSERT) {
            changes.write(RowOperation.INSERT);
            return;
        }
        if (changes.haveTwins()) {
            throw new SQLDataException("it gives the same key of " + table.name() + " more than once", "22000");
        }
        changes.write(RowOperation.UPDATE);
        changes.write(
                RowOperation.UPSERT,
                own -> own == RowOperation.UPSERT || (own == RowOperation.INSERT && !trustInserts));
        if (trustInserts) {
            changes.write(RowOperation.INSERT);
        }
    }

    public void writeDeletes() throws SQLException {
        if (table.definition().mode() != Target.Mode.INSERT) {
            changes.write(RowOperation.DELETE);
        }
    }

    private boolean fold(List<Batch> batches, boolean inOrder) {
        boolean dataDriven = table.definition().mode() == Target.Mode.DATA_DRIVEN;
        Map<List<Object>, Seen> latest = new HashMap<>();
        for (int batch = 0; batch < batches.size(); batch++) {
            for (int row = 0; row < batches.get(batch).size(); row++) {
                List<Object> key = changes.looseKey(batch, row);
                if (key == null) {
                    continue;
                }
                Seen before = latest.get(key);
                if (before != null) {
                    if (!inOrder || !changes.spellAlike(batch, row, before.batch(), before.row())) {
                        return false;
                    }
                    changes.set(before.batch(), before.row(), null);
                }
                RowOperation operation = changes.operation(batch, row);
                boolean isNew = before == null ? operation == RowOperation.INSERT : before.isNew();
                latest.put(key, new Seen(batch, row, isNew));
                if (dataDriven && operation != RowOperation.DELETE) {
                    changes.set(batch, row, isNew ? RowOperation.INSERT : RowOperation.UPSERT);
                }
            }
        }
        return true;
    }
}
