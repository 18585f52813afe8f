package dev.pawl.spi.database;

import dev.pawl.spi.rows.Column;
import dev.pawl.spi.rows.DataType;
import dev.pawl.spi.rows.Moments;
import dev.pawl.spi.rows.ValueReader;
import java.math.BigDecimal;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.OffsetDateTime;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Reads a plain JDBC result. */
public final class JdbcCursor implements Cursor {
    private static final int FETCHED_ROWS = 2000;

    private final Dialect dialect;
    private final PreparedStatement statement;
    private final ResultSet result;
    private final List<TableColumn> columns;
    private final boolean[] asText;

    public JdbcCursor(Dialect dialect, PreparedStatement statement, Predicate<String> wantedAsText)
            throws SQLException {
        this.dialect = dialect;
        this.statement = statement;
        statement.setFetchSize(FETCHED_ROWS);
        result = statement.executeQuery();
        columns = dialect.columns(result.getMetaData());
        asText = new boolean[columns.size()];
        for (int position = 0; position < asText.length; position++) {
            TableColumn column = columns.get(position);
            asText[position] = wantedAsText.test(column.name()) || dialect.readsAsText(column);
        }
    }

    @Override
    public List<TableColumn> columns() {
        return columns;
    }

    @Override
    public boolean next() throws SQLException {
        return result.next();
    }

    @Override
    public int take(int column, Column into) throws SQLException {
        int at = column + 1;
        int before = into.byteCount();
        switch (asText[column] && !into.type().isBytes()
                ? DataType.Kind.TEXT
                : into.type().kind()) {
            case BOOLEAN -> add(result.getBoolean(at), into, truth -> into.addNumber(truth ? 1 : 0));
            case INTEGER -> add(result.getLong(at), into, number -> into.addScaled(number, 0));
            case DECIMAL -> add(result.getBigDecimal(at), into, (BigDecimal number) -> into.addDecimal(number));
            case REAL -> add(result.getFloat(at), into, (Float number) -> into.addFloating(number));
            case DOUBLE -> add(result.getObject(at), into, number -> addFloating(number, into));
            case DATE -> add(result.getObject(at, LocalDate.class), into, date -> into.addNumber(date.toEpochDay()));
            case TIME -> add(result.getObject(at, LocalTime.class), into, time -> into.addMicros(Moments.micros(time)));
            case TIMESTAMP ->
                add(result.getObject(at, LocalDateTime.class), into, time -> into.addMicros(Moments.micros(time)));
            case TIMESTAMPTZ ->
                add(
                        result.getObject(at, OffsetDateTime.class),
                        into,
                        time -> into.addMicros(Moments.micros(time.toInstant())));
            case TEXT -> dialect.take(result, at, columns.get(column), into);
            case BINARY -> add(result.getBytes(at), into, bytes -> into.addBytes(bytes, 0, bytes.length));
        }
        return Long.BYTES + into.byteCount() - before;
    }

    @Override
    public @Nullable String show(int column) throws SQLException {
        return columns.get(column).typeOr(DataType.TEXT).equals(DataType.BINARY)
                ? "(binary)"
                : dialect.text(result, column + 1, columns.get(column));
    }

    @Override
    public void close() throws SQLException {
        statement.close();
    }

    /** SQLite keeps text in a floating-point column as it is, and {@code getDouble} would make a zero of it. */
    private static void addFloating(Object value, Column into) {
        if (value instanceof Number number) {
            into.addFloating(number.doubleValue());
        } else {
            ValueReader.PLAIN.read(value.toString(), into);
        }
    }

    private <T> void add(@Nullable T value, Column into, Consumer<T> adder) throws SQLException {
        if (value == null || result.wasNull()) {
            into.addNull();
        } else {
            adder.accept(value);
        }
    }
}
