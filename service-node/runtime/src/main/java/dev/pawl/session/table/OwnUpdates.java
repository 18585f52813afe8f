package dev.pawl.session.table;

import dev.pawl.definition.RowCall;
import dev.pawl.session.database.Database;
import dev.pawl.spi.SessionException;
import dev.pawl.spi.Sql;
import dev.pawl.spi.database.BatchedStatement;
import dev.pawl.spi.database.RowOperation;
import dev.pawl.spi.database.RowWriter;
import dev.pawl.spi.database.TableColumn;
import dev.pawl.spi.rows.Batch;
import dev.pawl.spi.rows.Column;
import dev.pawl.spi.rows.Value;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;

/**
 * A data-driven load whose updates are the user's own statement. That may match any rows, so all changes are made in
 * their order.
 */
final class OwnUpdates implements RowWriter {
    private final Database database;
    private final TableTarget target;
    private final Sql statement;
    private long affected;

    OwnUpdates(Database database, TableTarget target, Sql statement) {
        this.database = database;
        this.target = target;
        this.statement = statement;
        database.checkFiles(statement);
    }

    @Override
    public void write(Batch batch) throws SQLException {
        List<TableColumn> columns = target.columnsOf(batch.fields());
        Column operations = batch.column(columns.size());
        int first = 0;
        for (int row = 1; row <= batch.size(); row++) {
            RowOperation operation = RowOperation.of(operations, first);
            if (row == batch.size()
                    || operation != RowOperation.of(operations, row)
                    || operation == RowOperation.UPSERT) {
                Batch rows = batch.slice(first, row);
                long updated = operation == RowOperation.UPDATE || operation == RowOperation.UPSERT
                        ? update(rows, columns)
                        : 0;
                affected += updated;
                if (operation == RowOperation.DELETE && target.key().isEmpty()) {
                    throw new SessionException(target.definition().place() + ": table " + target.name()
                            + " is sent a delete; with update-sql, key must name the columns that it matches");
                }
                if (operation != RowOperation.UPDATE && updated == 0) {
                    affected += new ChangesByKey(database, target, rows.fields(), List.of(rows))
                            .write(operation == RowOperation.DELETE ? operation : RowOperation.INSERT, any -> true);
                }
                first = row;
            }
        }
    }

    @Override
    public long finish() {
        return affected;
    }

    @Override
    public void close() {}

    /** Gives the number of the rows whose statement changed something. */
    private long update(Batch rows, List<TableColumn> columns) throws SQLException {
        List<Value> values = new ArrayList<>();
        String bound = database.context().values().bind(statement.text(), value -> {
            values.add(value);
            return ":_" + (values.size() - 1);
        });
        List<String> names = new ArrayList<>();
        String sql = RowCall.COLUMN.matcher(bound).replaceAll(part -> {
            Optional.ofNullable(part.group(3)).ifPresent(names::add);
            return part.group(3) == null ? Matcher.quoteReplacement(part.group()) : "?";
        });
        long changed = 0;
        try (PreparedStatement update = database.connection().prepareStatement(sql)) {
            for (int row = 0; row < rows.size(); row++) {
                for (int at = 0; at < names.size(); at++) {
                    String name = names.get(at);
                    if (name.matches("_\\d+")) {
                        database.dialect().bind(update, at + 1, values.get(Integer.parseInt(name.substring(1))));
                    } else {
                        TableColumn column = target.column(name);
                        if (!columns.contains(column)) {
                            throw new SessionException(statement.place() + ": update-sql names :" + name
                                    + ", which the target's rows do not have");
                        }
                        BatchedStatement.bind(
                                database.dialect(),
                                update,
                                at,
                                List.of(column),
                                rows.project(new int[] {columns.indexOf(column)}),
                                row);
                    }
                }
                changed += BatchedStatement.lastCount(update, update.execute()) > 0 ? 1 : 0;
            }
        }
        return changed;
    }
}
