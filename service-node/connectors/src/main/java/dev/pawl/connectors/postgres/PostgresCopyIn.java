package dev.pawl.connectors.postgres;

import dev.pawl.spi.database.Dialect;
import dev.pawl.spi.database.RowWriter;
import dev.pawl.spi.database.TabbedText;
import dev.pawl.spi.database.TableColumn;
import dev.pawl.spi.rows.Batch;
import dev.pawl.spi.rows.ByteSink;
import dev.pawl.spi.rows.Column;
import dev.pawl.spi.rows.DataType;
import dev.pawl.spi.rows.Moments;
import dev.pawl.spi.rows.ValueWriter;
import java.nio.charset.StandardCharsets;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import org.postgresql.PGConnection;
import org.postgresql.copy.CopyIn;

/** One COPY for any number of batches: binary, or text where a column's type has no binary form here. */
final class PostgresCopyIn implements RowWriter {
    private static final byte[] END = {-1, -1};

    private final boolean binary;
    private final CopyIn copy;
    private final PostgresRows rows = new PostgresRows();
    private final ByteSink text = new ByteSink();

    PostgresCopyIn(Connection connection, Dialect dialect, String table, List<TableColumn> columns)
            throws SQLException {
        binary = columns.stream().allMatch(column -> PostgresBinary.TYPES.contains(column.nativeType()));
        copy = connection
                .unwrap(PGConnection.class)
                .getCopyAPI()
                .copyIn("COPY %s (%s) FROM STDIN (FORMAT %s)"
                        .formatted(table, dialect.quoted(columns), binary ? "binary" : "text"));
        if (binary) {
            copy.writeToCopy(PostgresBinary.HEADER, 0, PostgresBinary.HEADER.length);
        }
    }

    @Override
    public void write(Batch batch) throws SQLException {

        if (binary) {
            int size = rows.encode(batch);
            copy.writeToCopy(rows.bytes(), 0, size);
        } else {
            text.truncate(0);
            TabbedText.write(batch, PostgresCopyIn::escaped, text);
            copy.writeToCopy(text.array(), 0, text.size());
        }
    }

    @Override
    public long finish() throws SQLException {
        if (binary) {
            copy.writeToCopy(END, 0, END.length);
        }
        return copy.endCopy();
    }

    @Override
    public void close() throws SQLException {
        if (copy.isActive()) {
            copy.cancelCopy();
        }
    }

    /** PostgreSQL has no year 0, and no sign before a year. */
    static void spell(Column column, int row, ByteSink out) {
        DataType.Kind kind = column.type().kind();
        boolean dated =
                kind == DataType.Kind.DATE || kind == DataType.Kind.TIMESTAMP || kind == DataType.Kind.TIMESTAMPTZ;
        int start = out.size();
        ValueWriter.PLAIN.write(column, row, out);
        if (dated && (out.array()[start] <= '0') && !Moments.isInfinite(column.number(row))) {
            String iso = new String(out.array(), start, out.size() - start, StandardCharsets.US_ASCII);
            int end = iso.indexOf('-', 1);
            int year = Integer.parseInt(iso.substring(0, end));
            out.truncate(start);
            out.putDigits(year > 0 ? year : 1 - year, 4);
            out.put(iso.substring(end) + (year > 0 ? "" : " BC"));
        }
    }

    private static void escaped(Column column, int row, ByteSink out) {
        if (column.type().equals(DataType.BINARY)) {
            out.put('\\');
        }
        spell(column, row, out);
    }
}
