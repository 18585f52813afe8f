package dev.pawl.connectors.postgres;

import dev.pawl.spi.database.Cursor;
import dev.pawl.spi.database.Dialect;
import dev.pawl.spi.database.Query;
import dev.pawl.spi.database.TableColumn;
import dev.pawl.spi.rows.BadValue;
import dev.pawl.spi.rows.Column;
import dev.pawl.spi.rows.DataType;
import dev.pawl.spi.rows.Value;
import dev.pawl.spi.rows.ValueReader;
import dev.pawl.spi.rows.ValueWriter;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.StringJoiner;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.postgresql.PGConnection;
import org.postgresql.copy.CopyOut;

/** Reads a query by binary COPY, which sends a message for each row. */
final class PostgresCopyOut implements Cursor {
    private final List<TableColumn> columns;
    private final boolean[] asText;
    private final CopyOut copy;
    private ByteBuffer row = ByteBuffer.allocate(0);
    private int skipped = PostgresBinary.HEADER.length;
    private int first;
    private int at;

    PostgresCopyOut(Connection connection, Dialect dialect, Query query, Predicate<String> wantedAsText)
            throws SQLException {
        String sql = bind(connection, query);
        try (Statement statement = connection.createStatement();
                ResultSet none = statement.executeQuery("SELECT * FROM (" + sql + "\n) q LIMIT 0")) {
            columns = new ArrayList<>(dialect.columns(none.getMetaData()));
        }
        asText = new boolean[columns.size()];
        StringJoiner selected = new StringJoiner(", ");
        StringJoiner names = new StringJoiner(", ");
        for (int position = 0; position < asText.length; position++) {
            TableColumn column = columns.get(position);
            String value = "c" + position;
            names.add(value);
            if (column.nativeType().equals("money")) {
                columns.set(
                        position, column.withType(PostgresMoney.of(connection).decimal()));
                value = "CAST(" + value + " AS numeric)";
            }
            asText[position] = wantedAsText.test(column.name()) || !PostgresBinary.TYPES.contains(column.nativeType());
            // concat spells a value as its type's output function does, which a cast to text does not for all types.
            selected.add(
                    asText[position]
                            ? "CASE WHEN num_nonnulls(%1$s) = 1 THEN concat(%1$s) END".formatted(value)
                            : value);
        }
        copy = connection
                .unwrap(PGConnection.class)
                .getCopyAPI()
                .copyOut("COPY (SELECT " + selected + " FROM (" + sql + "\n) q (" + names
                        + ")) TO STDOUT (FORMAT binary)");
    }

    @Override
    public List<TableColumn> columns() {
        return columns;
    }

    @Override
    public boolean next() throws SQLException {
        // The end is only certain when COPY has ended: an error may still follow the last row.
        for (byte[] message = copy.readFromCopy(); message != null; message = copy.readFromCopy()) {
            row = ByteBuffer.wrap(message);
            first = skipped + Short.BYTES;
            at = first;
            skipped = 0;
            if (row.getShort(first - Short.BYTES) >= 0) {
                return true;
            }
        }
        return false;
    }

    @Override
    public int take(int column, Column into) {
        int length = row.getInt(at);
        at += Integer.BYTES;
        if (length < 0) {
            into.addNull();
            return 0;
        }
        if (asText[column]) {
            ValueReader.PLAIN.read(row.array(), at, at + length, into);
        } else {
            PostgresBinary.read(row, at, length, into);
        }
        at += length;
        return length;
    }

    @Override
    public @Nullable String show(int column) {
        int start = first;
        for (int before = 0; before < column; before++) {
            start += Integer.BYTES + Math.max(row.getInt(start), 0);
        }
        int length = row.getInt(start);
        start += Integer.BYTES;
        if (length < 0 || asText[column]) {
            return length < 0 ? null : new String(row.array(), start, length, StandardCharsets.UTF_8);
        }
        try {
            Column value = new Column(columns.get(column).typeOr(DataType.TEXT), 1);
            PostgresBinary.read(row, start, length, value);
            return ValueWriter.PLAIN.text(value, 0);
        } catch (BadValue e) {
            return columns.get(column).nativeType().equals("numeric") ? "NaN" : "(after 294247)";
        }
    }

    @Override
    public void close() {}

    /** COPY takes no parameters, so the values are sent as settings of the transaction, which the query reads. */
    private static String bind(Connection connection, Query query) throws SQLException {
        for (int position = 0; position < query.values().size(); position++) {
            try (PreparedStatement setting = connection.prepareStatement("SELECT set_config(?, ?, true)")) {
                setting.setString(1, "pawl.value" + position);
                setting.setString(2, query.values().get(position).asText());
                setting.execute();
            }
        }
        return query.text((value, position) -> "CAST(%s AS %s)"
                .formatted(value.isNull() ? "NULL" : "current_setting('pawl.value" + position + "')", type(value)));
    }

    private static String type(Value value) {
        return switch (value.type()) {
            case STRING, SQL -> "varchar";
            // As for a literal, so that it can be added to a date or given to a function of an integer.
            case INTEGER -> !value.isNull() && value.asNumber().toBigInteger().bitLength() < 32 ? "integer" : "bigint";
            case DECIMAL, BOOLEAN, DATE, TIMESTAMP ->
                value.hasOffset() ? "timestamptz" : value.type().key();
        };
    }
}
