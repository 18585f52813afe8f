package dev.pawl.session.database;

import dev.pawl.session.rows.Batch;
import dev.pawl.session.rows.ByteSink;
import dev.pawl.session.rows.Column;
import dev.pawl.session.rows.DataType;
import dev.pawl.session.rows.ValueWriter;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import org.postgresql.PGConnection;
import org.postgresql.copy.CopyIn;

/** One COPY for any number of batches: binary, or text where a column's type has no binary form here. */
final class PostgresCopyIn implements RowWriter {
    private static final int SENT_BYTES = 128 << 10;

    private final boolean binary;
    private final CopyIn copy;
    private final ByteSink out = new ByteSink();

    PostgresCopyIn(Connection connection, Dialect dialect, String table, List<TableColumn> columns)
            throws SQLException {
        binary = columns.stream().allMatch(column -> PostgresBinary.TYPES.contains(column.nativeType()));
        copy = connection
                .unwrap(PGConnection.class)
                .getCopyAPI()
                .copyIn("COPY %s (%s) FROM STDIN (FORMAT %s)"
                        .formatted(table, dialect.quoted(columns), binary ? "binary" : "text"));
        if (binary) {
            out.put(PostgresBinary.HEADER);
        }
    }

    @Override
    public void write(Batch batch) throws SQLException {
        if (binary) {
            Column[] columns = batch.columns().toArray(Column[]::new);
            for (int row = 0; row < batch.size(); row++) {
                writeRow(columns, row);
                if (out.size() >= SENT_BYTES) {
                    send();
                }
            }
        } else {
            TabbedText.write(batch, PostgresCopyIn::spell, out);
            send();
        }
    }

    @Override
    public long finish() throws SQLException {
        if (binary) {
            out.putShort(-1);
        }
        send();
        return copy.endCopy();
    }

    @Override
    public void close() throws SQLException {
        if (copy.isActive()) {
            copy.cancelCopy();
        }
    }

    private void writeRow(Column[] columns, int row) {
        out.putShort(columns.length);
        for (Column column : columns) {
            PostgresBinary.write(column, row, out);
        }
    }

    private void send() throws SQLException {
        copy.writeToCopy(out.array(), 0, out.size());
        out.truncate(0);
    }

    private static void spell(Column column, int row, ByteSink out) {
        if (column.type().equals(DataType.BINARY)) {
            out.put('\\');
        }
        ValueWriter.PLAIN.write(column, row, out);
    }
}
