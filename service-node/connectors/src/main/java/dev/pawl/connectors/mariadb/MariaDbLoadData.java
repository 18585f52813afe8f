package dev.pawl.connectors.mariadb;

import dev.pawl.spi.database.BatchedStatement;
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
import java.io.ByteArrayInputStream;
import java.sql.Connection;
import java.sql.SQLDataException;
import java.sql.SQLException;
import java.sql.SQLWarning;
import java.util.List;
import java.util.StringJoiner;
import org.mariadb.jdbc.Statement;

/**
 * Inserts by LOAD DATA LOCAL. That never fails for a bad row, even in strict mode: it skips the row or changes the
 * value, and warns. So any warning is taken as an error here, and the rollback that follows undoes the damage.
 */
final class MariaDbLoadData implements RowWriter {
    private static final int SENT_BYTES = 4 << 20;

    /** These go by INSERT, whose verdict on a row is the final one. */
    private static final int FEW_ROWS = 16;

    private final BatchedStatement few;
    private final Statement statement;
    private final String sql;
    private final ByteSink out = new ByteSink();
    private long waiting;
    private long inserted;

    MariaDbLoadData(Connection connection, Dialect dialect, String table, List<TableColumn> columns)
            throws SQLException {
        few = new BatchedStatement(connection, dialect, BatchedStatement.insert(dialect, table, columns), columns);
        statement = connection.createStatement().unwrap(Statement.class);
        sql = ("LOAD DATA LOCAL INFILE 'rows' INTO TABLE %s CHARACTER SET utf8mb4"
                        + " FIELDS TERMINATED BY X'09' ESCAPED BY X'5C' LINES TERMINATED BY X'0A' %s")
                .formatted(table, fields(dialect, columns));
    }

    /** As text, 0 would be the year 2000, and the bits of 1 would be 49. So such fields are made numbers first. */
    private static String fields(Dialect dialect, List<TableColumn> columns) {
        StringJoiner fields = new StringJoiner(", ", "(", ")");
        StringJoiner numbers = new StringJoiner(", ", " SET ", "").setEmptyValue("");
        for (int position = 0; position < columns.size(); position++) {
            String name = dialect.quote(columns.get(position).name());
            if (List.of("bit", "year").contains(columns.get(position).nativeType())) {
                fields.add("@pawl_" + position);
                numbers.add(name + " = CAST(@pawl_" + position + " AS UNSIGNED)");
            } else {
                fields.add(name);
            }
        }
        return fields.toString() + numbers;
    }

    @Override
    public void write(Batch batch) throws SQLException {
        if (waiting == 0 && batch.size() <= FEW_ROWS) {
            few.write(batch);
            return;
        }
        TabbedText.write(batch, MariaDbLoadData::spell, out);
        waiting += batch.size();
        if (out.size() >= SENT_BYTES) {
            finish();
        }
    }

    @Override
    public long finish() throws SQLException {
        if (waiting > 0) {
            statement.setLocalInfileInputStream(new ByteArrayInputStream(out.array(), 0, out.size()));
            long taken = statement.executeLargeUpdate(sql);
            SQLWarning warning = statement.getWarnings();
            if (warning != null || taken != waiting) {
                throw new SQLDataException(warning != null ? warning.getMessage() : "a row was skipped", "22000");
            }
            inserted += taken;
            waiting = 0;
            out.truncate(0);
        }
        return inserted + few.finish();
    }

    @Override
    public void close() throws SQLException {
        try (few) {
            statement.close();
        }
    }

    private static void spell(Column column, int row, ByteSink out) {
        DataType.Kind kind = column.type().kind();
        if (kind == DataType.Kind.BOOLEAN) {
            out.putDigits(column.number(row), 1);
        } else if (kind == DataType.Kind.TIMESTAMPTZ && !Moments.isInfinite(column.number(row))) {
            ValueWriter.writeClock(column.number(row), out);
        } else {
            ValueWriter.PLAIN.write(column, row, out);
        }
    }
}
